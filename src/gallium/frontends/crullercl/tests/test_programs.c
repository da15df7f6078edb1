/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Building, binaries, the disk cache, and what kernels tell and print. */

#include <ftw.h>
#include <unistd.h>

#include "util/os_file.h"

#include "fixture.h"

static size_t
get_binary(cl_program program, unsigned char **binary)
{
   size_t size =
      INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
   *binary = malloc(size);
   CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(*binary),
                             binary, NULL));
   return size;
}

static cl_program
load_binary(const unsigned char *binary, size_t size, cl_int *error)
{
   return clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL,
                                    error);
}

static cl_program
by_way_of_binary(cl_program program)
{
   unsigned char *binary;
   size_t size = get_binary(program, &binary);
   cl_program loaded = MAKE(load_binary(binary, size, &error));
   free(binary);
   return loaded;
}

static cl_int
result_of(cl_kernel kernel)
{
   cl_int result = 0;
   run_on(kernel, 1, sizeof(result), &result);
   return result;
}

static cl_program_binary_type
binary_type(cl_program program)
{
   return INFO(cl_program_binary_type, clGetProgramBuildInfo, program, device,
               CL_PROGRAM_BINARY_TYPE);
}

static void
test_link(void)
{
   cl_program header = make_program("int twice(int); enum { BASE = 21 };");
   cl_program user =
      make_program("#include \"lib/twice.h\"\n"
                   "kernel void k(global int *p) { *p = twice(BASE); }");
   cl_program helper = make_program("int twice(int x) { return 2 * x; }");
   const char *name = "lib/twice.h";

   CHECK_CL(
      clCompileProgram(user, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
   CHECK_CL(clCompileProgram(helper, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
   CHECK_EQ(binary_type(user), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
   CHECK_REFUSED(clCreateKernel(user, "k", &error),
                 CL_INVALID_PROGRAM_EXECUTABLE);

   cl_int status;
   cl_program broken =
      clLinkProgram(context, 0, NULL, NULL, 1, &user, NULL, NULL, &status);
   CHECK_EQ(status, CL_LINK_PROGRAM_FAILURE);
   CHECK_CONTAINS(build_log(broken), "twice");

   cl_program library = MAKE(clLinkProgram(context, 0, NULL, "-create-library",
                                           1, &helper, NULL, NULL, &error));
   const cl_program parts[] = {by_way_of_binary(user),
                               by_way_of_binary(library)};
   CHECK_EQ(binary_type(parts[1]), CL_PROGRAM_BINARY_TYPE_LIBRARY);

   cl_program whole =
      MAKE(clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, &error));
   CHECK_EQ(result_of(MAKE(clCreateKernel(whole, "k", &error))), 42);
   CHECK_EQ(result_of(kernel_of(by_way_of_binary(whole), NULL)), 42);
}

/* A launch that is still waiting keeps the code that it was given. */
static void
test_rebuild(void)
{
   cl_program program =
      make_program("kernel void k(global int *p) { *p = *p * 10 + DIGIT; }");
   cl_event gate = MAKE(clCreateUserEvent(context, &error));
   cl_mem value = make_buffer(4, NULL);
   const char *const options[] = {"-DDIGIT=1", "-DDIGIT=2"};

   for (unsigned i = 0; i < ARRAY_SIZE(options); i++) {
      CHECK_CL(clRetainProgram(program));
      cl_kernel kernel = kernel_of(program, options[i]);
      SET_ARG(kernel, 0, cl_mem, value);
      CHECK_CL(clEnqueueTask(queue, kernel, 1, &gate, NULL));
      CHECK_CL(clReleaseKernel(kernel));
   }
   CHECK_CL(clReleaseProgram(program));
   CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
   CHECK_EQ(read_int(value), 12);
}

static void
test_argument_info(void)
{
   cl_program program = make_program(
      "__attribute__((reqd_work_group_size(4, 2, 1)))"
      "kernel void k(global const float4 *restrict in, write_only image2d_t to,"
      "              local uint *shared) {}");
   CHECK_CL(
      clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
   cl_kernel kernel = kernel_of(by_way_of_binary(program), NULL);
   char text[64];

   CHECK_CL(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof(text),
                               text, NULL));
   CHECK_STR(text, "in");
   CHECK_CL(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof(text),
                               text, NULL));
   CHECK_STR(text, "float4*");
   CHECK_EQ(INFO(cl_bitfield, clGetKernelArgInfo, kernel, 0,
                 CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
   CHECK_EQ(INFO(cl_uint, clGetKernelArgInfo, kernel, 1,
                 CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
   CHECK_EQ(INFO(cl_uint, clGetKernelArgInfo, kernel, 2,
                 CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            CL_KERNEL_ARG_ADDRESS_LOCAL);
   CHECK_CL(
      clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof(text), text, NULL));
   CHECK_STR(text, "reqd_work_group_size(4,2,1)");

   CHECK_CL(clSetKernelArg(kernel, 2, 1000, NULL));
   cl_kernel clone = MAKE(clCloneKernel(kernel, &error));
   CHECK_EQ(INFO(cl_ulong, clGetKernelWorkGroupInfo, clone, NULL,
                 CL_KERNEL_LOCAL_MEM_SIZE),
            1000);
}

static void
test_non_uniform(void)
{
   enum {
      WIDTH = 37,
      HEIGHT = 11,
      GROUP_WIDTH = 16,
      GROUP_HEIGHT = 4
   };
   cl_kernel kernel =
      make_kernel(SOURCE(kernel void k(global uint4 * out) {
                     local uint members;
                     if (get_local_linear_id() == 0)
                        members = 0;
                     barrier(CLK_LOCAL_MEM_FENCE);
                     atomic_inc(&members);
                     barrier(CLK_LOCAL_MEM_FENCE);
                     out[get_global_linear_id()] =
                        (uint4)(members, get_global_id(0), get_group_id(1),
                                get_enqueued_local_size(0));
                  }),
                  "-cl-std=CL3.0");
   cl_uint out[HEIGHT][WIDTH][4];
   cl_mem buffer = make_buffer(sizeof(out), NULL);

   SET_ARG(kernel, 0, cl_mem, buffer);
   CHECK_CL(clEnqueueNDRangeKernel(
      queue, kernel, 2, (size_t[]){100, 7}, (size_t[]){WIDTH, HEIGHT},
      (size_t[]){GROUP_WIDTH, GROUP_HEIGHT}, NO_EVENTS));
   read_buffer(buffer, sizeof(out), out);

   for (unsigned y = 0; y < HEIGHT; y++) {
      for (unsigned x = 0; x < WIDTH; x++) {
         unsigned members =
            (x < 32 ? GROUP_WIDTH : 5) * (y < 8 ? GROUP_HEIGHT : 3);
         CHECK_EQ(out[y][x][0], members);
         CHECK_EQ(out[y][x][1], 100 + x);
         CHECK_EQ(out[y][x][2], y / GROUP_HEIGHT);
         CHECK_EQ(out[y][x][3], GROUP_WIDTH);
      }
   }
}

static void
print_twice(void)
{
   cl_kernel kernel = make_kernel(
      "kernel void k(int n) { printf(\"%s %03d %.1v2hlf %v2hhd\\n\", \"n\", n,"
      "                              (float2)(n, 0.5f), (char2)(-n, n)); }",
      NULL);
   for (int n = 1; n <= 2; n++) {
      SET_ARG(kernel, 0, cl_int, n);
      CHECK_CL(clEnqueueTask(queue, kernel, NO_EVENTS));
   }
   CHECK_CL(clFinish(queue));
}

static void
test_printf(void)
{
   CHECK_STR(run_case("print-twice", NULL, NULL),
             "n 001 1.0,0.5 -1,1\nn 002 2.0,0.5 -2,2\n");
}

static bool
compiler_is_loaded(void)
{
   return is_loaded("cruller_compiler") || is_loaded("libLLVM") ||
          is_loaded("libclang");
}

/* Prints the result, and whether the compiler was needed for it. */
static void
build_with_header(void)
{
   char text[1024];
   for (cl_device_info name = CL_DEVICE_TYPE; name < CL_DEVICE_TYPE + 0x80;
        name++)
      clGetDeviceInfo(device, name, sizeof(text), text, NULL);
   CHECK(!compiler_is_loaded());

   const char *more = getenv("CRULLER_TEST_OPTIONS");
   snprintf(text, sizeof(text), "-I \"%s\" %s", scratch_path(""),
            more ? more : "-DMORE=0");
   cl_kernel kernel =
      make_kernel("#include \"value.h\"\n"
                  "kernel void k(global int *p) { *p = VALUE + MORE; }",
                  text);

   cl_program program =
      INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
   CHECK_EQ(result_of(kernel_of(by_way_of_binary(program), NULL)),
            result_of(kernel));
   printf("%d %s\n", result_of(kernel),
          compiler_is_loaded() ? "compiled" : "cached");
}

static int
cut_entry(const char *path, const struct stat *status, int type,
          struct FTW *walk)
{
   bool is_entry = type == FTW_F && !strstr(path + walk->base, "index");
   return is_entry ? truncate(path, status->st_size / 2) : 0;
}

static void
test_light_start(void)
{
   write_file(scratch_path("value.h"), "#define VALUE 1\n");
   CHECK_STR(run_case("build-with-header", NULL, NULL), "1 compiled\n");
   CHECK_STR(run_case("build-with-header", NULL, NULL), "1 cached\n");
   CHECK_STR(run_case("build-with-header", "CRULLER_TEST_OPTIONS", "-DMORE=2"),
             "3 compiled\n");
   CHECK_STR(run_case("build-with-header", "CRULLER_SIM_GPU", "bdw"),
             "1 compiled\n");

   write_file(scratch_path("value.h"), "#define VALUE 2\n");
   CHECK_STR(run_case("build-with-header", NULL, NULL), "2 compiled\n");
   CHECK_STR(run_case("build-with-header", NULL, NULL), "2 cached\n");

   CHECK_EQ(nftw(scratch_path("cache"), cut_entry, 16, FTW_PHYS), 0);
   CHECK_STR(run_case("build-with-header", NULL, NULL), "2 compiled\n");
}

static const char answer_source[] = "kernel void k(global int *p) { *p = 42; }";

static void
save_binary(void)
{
   cl_program program = make_program(answer_source);
   CHECK_CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));

   unsigned char *binary;
   size_t size = get_binary(program, &binary);
   FILE *file = fopen(scratch_path("binary"), "w");
   CHECK(file && fwrite(binary, size, 1, file) == 1 && fclose(file) == 0);
   free(binary);
}

/* Machine code for another GPU is as stale as that of another release. */
static void
test_stale_binary(void)
{
   run_case("save-binary", "CRULLER_SIM_GPU", "bdw");
   open_device("Cruller");

   size_t size;
   unsigned char *binary =
      (unsigned char *)os_read_file(scratch_path("binary"), &size);
   if (!CHECK(binary))
      return;
   CHECK_EQ(result_of(kernel_of(MAKE(load_binary(binary, size, &error)), NULL)),
            42);

   for (size_t i = 1; i < size; i += 1 + i / 16) {
      CHECK_REFUSED(load_binary(binary, i, &error), CL_INVALID_BINARY);

      /* A change may be harmless, as one to the release's name is. */
      cl_int error;
      binary[i] ^= 0x10;
      cl_program program = load_binary(binary, size, &error);
      binary[i] ^= 0x10;
      if (program)
         CHECK_EQ(result_of(kernel_of(program, NULL)), 42);
      else
         CHECK_EQ(error, CL_INVALID_BINARY);
   }
   free(binary);
}

const struct test_case program_cases[] = {
   {"link", test_link},
   {"rebuild", test_rebuild},
   {"argument-info", test_argument_info},
   {"non-uniform", test_non_uniform},
   {"printf", test_printf, true},
   {"print-twice", print_twice},
   {"light-start", test_light_start, true},
   {"build-with-header", build_with_header},
   {"stale-binary", test_stale_binary, true},
   {"save-binary", save_binary},
   {0},
};
