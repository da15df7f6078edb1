/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Past a limit comes an error that names it, and the queue goes on working.
 * Caps on the process show that it comes without a vain attempt.
 */

#include <sys/resource.h>
#include <unistd.h>

#include "util/os_file.h"

#include "fixture.h"

/* The compiler reserves a stack of 512 MiB. */
#define SPARE_BYTES (1280ul << 20)
#define CPU_SECONDS 20

/* The machine is small, so that its limits are too. */
static const char *
run_capped(const char *name)
{
   setenv("CRULLER_SIM_MEMORY", "256", true);
   setenv("CRULLER_SIM_THREADS", "1", true);
   return run_case(name, NULL, NULL);
}

/* What is mapped already does not count: under a sanitizer it is terabytes. */
static void
set_caps(void)
{
   char *pages = os_read_file("/proc/self/statm", NULL);
   const rlim_t bytes = strtoul(pages, NULL, 10) * getpagesize() + SPARE_BYTES;

   CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
   CHECK_EQ(setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS}),
            0);
   free(pages);
}

static void
check_queue_works(void)
{
   check_int("kernel void k(global int *p) { ++*p; }", NULL, 1, 2);
   CHECK_STR(take_reports(), "");
}

static void
pass_private(void)
{
   static const char source[] =
      "kernel void k(global int *p)"
      "{ volatile char own[BYTES]; own[*p] = 7; *p = own[*p]; }";
   const char *const too_large[] = {"-DBYTES=131073", "-DBYTES=(1l<<32)"};

   set_caps();
   for (unsigned i = 0; i < ARRAY_SIZE(too_large); i++) {
      cl_program program = make_program(source);

      CHECK_EQ(clBuildProgram(program, 0, NULL, too_large[i], NULL, NULL),
               CL_BUILD_PROGRAM_FAILURE);
      CHECK_CONTAINS(build_log(program), "private memory");
      CHECK_CONTAINS(build_log(program), "limit is 131072");
   }

   /* This builds, but the machine has too little memory for it. */
   cl_kernel kernel = make_kernel(source, "-DBYTES=131072");
   SET_ARG(kernel, 0, cl_mem, make_buffer(4, NULL));
   CHECK_EQ(clEnqueueTask(queue, kernel, NO_EVENTS), CL_OUT_OF_RESOURCES);
   CHECK_CONTAINS(take_reports(), "private memory");

   check_int(source, "-DBYTES=8192", 8191, 7);
}

static void
test_private(void)
{
   CHECK_STR(run_capped("pass-private"), "");
}

/* It prints how many calls succeeded, after a line for each of them. */
static void
pass_printf(void)
{
   const size_t limit =
      INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_PRINTF_BUFFER_SIZE);
   cl_int printed = 0;

   set_caps();
   run_on(make_kernel("kernel void k(global int *printed)"
                      "{ if (!printf(\"%v16lx\\n\", (ulong16)7))"
                      "     atomic_inc(printed); }",
                      NULL),
          limit / 16, sizeof(printed), &printed);
   CHECK_CONTAINS(take_reports(), "CL_DEVICE_PRINTF_BUFFER_SIZE is 1048576");
   CHECK(printed > limit / 256 && printed <= limit / 128);
   printf("%d\n", printed);

   check_int("kernel void k(global int *p) { *p = printf(\"again\\n\"); }",
             NULL, 1, 0);
   CHECK_STR(take_reports(), "");
}

static void
test_printf(void)
{
   static const char line[] = "7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7\n";
   const char *output = run_capped("pass-printf");
   char end[32];
   int lines = 0;

   for (; !strncmp(output, line, strlen(line)); output += strlen(line))
      lines++;
   snprintf(end, sizeof(end), "%d\nagain\n", lines);
   CHECK_STR(output, end);
}

static void
pass_buffers(void)
{
   const cl_image_format format = {CL_RGBA, CL_FLOAT};
   const size_t limit =
      INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
   const size_t too_large[] = {limit + 1, (1ul << 32) + 4, SIZE_MAX};
   const bool has_svm =
      INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES);
   char name[64];

   set_caps();
   snprintf(name, sizeof(name), "CL_DEVICE_MAX_MEM_ALLOC_SIZE is %zu", limit);
   for (unsigned i = 0; i < ARRAY_SIZE(too_large); i++) {
      CHECK_REFUSED(clCreateBuffer(context, 0, too_large[i], NULL, &error),
                    CL_INVALID_BUFFER_SIZE);
      CHECK_CONTAINS(take_reports(), name);
      CHECK(!clSVMAlloc(context, 0, too_large[i], 0));
      CHECK_CONTAINS(take_reports(), has_svm ? name : "");
   }

   CHECK_REFUSED(
      clCreateImage2D(context, 0, &format, 16384, 16384, 0, NULL, &error),
      CL_MEM_OBJECT_ALLOCATION_FAILURE);
   CHECK_CONTAINS(take_reports(), name);
   CHECK_REFUSED(clCreatePipe(context, 0, 1024, 1 << 22, NULL, &error),
                 CL_MEM_OBJECT_ALLOCATION_FAILURE);
   CHECK_CONTAINS(take_reports(), name);

   /* Buffers of the largest size work, until they meet the cap. */
   cl_mem buffers[64];
   cl_int error = CL_SUCCESS, last = 0;
   unsigned count = 0;

   while (count < ARRAY_SIZE(buffers) &&
          (buffers[count] = clCreateBuffer(context, 0, limit, NULL, &error)))
      count++;
   CHECK_EQ(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
   if (!CHECK(count > 1))
      return;

   while (count > 1)
      CHECK_CL(clReleaseMemObject(buffers[--count]));
   CHECK_CL(clEnqueueFillBuffer(queue, buffers[0], &(cl_int){9}, 4, limit - 4,
                                4, NO_EVENTS));
   CHECK_CL(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, limit - 4, 4, &last,
                                NO_EVENTS));
   CHECK_EQ(last, 9);
   CHECK_CL(clReleaseMemObject(buffers[0]));
   check_queue_works();
}

static void
test_buffers(void)
{
   CHECK_STR(run_capped("pass-buffers"), "");
}

static void
test_arguments(void)
{
   static const char bytes[20000];
   cl_mem out = make_buffer(4, NULL);
   cl_kernel kernel = make_kernel("struct big { char bytes[20000]; };"
                                  "kernel void k(global int *p, struct big big)"
                                  "{ *p = big.bytes[19999]; }",
                                  NULL);

   SET_ARG(kernel, 0, cl_mem, out);
   CHECK_CL(clSetKernelArg(kernel, 1, sizeof(bytes), bytes));
   CHECK_EQ(clEnqueueTask(queue, kernel, NO_EVENTS), CL_OUT_OF_RESOURCES);
   CHECK_CONTAINS(take_reports(), "arguments");

   /* Their sum is the limit, but the second starts on a dword. */
   kernel = make_kernel("kernel void k(local char *a, local char *b) {}", NULL);
   CHECK_CL(clSetKernelArg(kernel, 0, 1, NULL));
   CHECK_CL(clSetKernelArg(kernel, 1, 65535, NULL));
   CHECK_EQ(clEnqueueTask(queue, kernel, NO_EVENTS), CL_OUT_OF_RESOURCES);
   CHECK_CONTAINS(take_reports(), "CL_DEVICE_LOCAL_MEM_SIZE is 65536");
   CHECK_CL(clSetKernelArg(kernel, 1, 65532, NULL));
   CHECK_CL(clEnqueueTask(queue, kernel, NO_EVENTS));
   check_queue_works();
}

const struct test_case stress_limit_cases[] = {
   {"limit-private", test_private, true}, {"pass-private", pass_private},
   {"limit-printf", test_printf, true},   {"pass-printf", pass_printf},
   {"limit-buffers", test_buffers, true}, {"pass-buffers", pass_buffers},
   {"limit-arguments", test_arguments},   {0},
};
