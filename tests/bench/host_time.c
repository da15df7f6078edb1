/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * usage: host_time enqueue
 *        host_time build SOURCE OPTIONS
 *
 * Prints the CPU seconds, over all threads, that a driver takes to enqueue and
 * flush a small kernel, or to make a file's kernels.
 *
 * Time inside ioctl() is left out. With CRULLER_SIM_THREADS=1, that is where
 * the simulator does all its work.
 */

#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "util/os_file.h"

#define ROUNDS   10
#define LAUNCHES 500
#define ITEMS    16

static _Atomic int64_t ioctl_nanoseconds;
static cl_device_id device;
static cl_context context;

static int64_t
nanoseconds(clockid_t clock)
{
   struct timespec now;

   clock_gettime(clock, &now);
   return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int
ioctl(int fd, unsigned long request, ...)
{
   const int64_t start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
   __typeof__(ioctl) *next = dlsym(RTLD_NEXT, "ioctl");
   va_list args;

   va_start(args, request);
   const int result = next(fd, request, va_arg(args, void *));
   va_end(args);

   ioctl_nanoseconds += nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
   return result;
}

static double
seconds(void)
{
   return (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - ioctl_nanoseconds) * 1e-9;
}

/* A creation that fails shows in the next call that takes its object. */
#define CALL(function, ...)                                                    \
   do {                                                                        \
      const cl_int status = function(__VA_ARGS__);                             \
      if (status != CL_SUCCESS)                                                \
         errx(EXIT_FAILURE, #function " gave %d", status);                     \
   } while (0)

static cl_kernel
build_kernels(const char *source, const char *options)
{
   cl_program program =
      clCreateProgramWithSource(context, 1, &source, NULL, NULL);
   cl_kernel kernels[256] = {0};

   CALL(clBuildProgram, program, 1, &device, options, NULL, NULL);
   CALL(clCreateKernelsInProgram, program, 256, kernels, NULL);
   return kernels[0];
}

static double
time_build(const char *path, const char *options)
{
   const char *source = os_read_file(path, NULL);

   if (!source)
      err(EXIT_FAILURE, "%s", path);

   const double start = seconds();

   build_kernels(source, options);
   return seconds() - start;
}

static double
time_enqueue(void)
{
   cl_kernel kernel =
      build_kernels("kernel void add(global uint *sums, uint value)"
                    "{ sums[get_global_id(0)] += value; }",
                    "");
   cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
   cl_uint sums[ITEMS] = {0}, expected = 0;
   cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(sums), sums, NULL);
   const size_t items = ITEMS;
   double best = INFINITY;

   CALL(clSetKernelArg, kernel, 0, sizeof(buffer), &buffer);

   for (unsigned round = 0; round < ROUNDS; round++) {
      const double start = seconds();

      for (cl_uint i = 0; i < LAUNCHES; i++) {
         CALL(clSetKernelArg, kernel, 1, sizeof(i), &i);
         CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &items, NULL, 0,
              NULL, NULL);
         CALL(clFlush, queue);
         expected += i;
      }
      CALL(clFinish, queue);

      const double each = (seconds() - start) / LAUNCHES;
      best = each < best ? each : best;
   }

   CALL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, sizeof(sums), sums, 0,
        NULL, NULL);
   for (unsigned i = 0; i < ITEMS; i++) {
      if (sums[i] != expected)
         errx(EXIT_FAILURE, "sum %u is %u, not %u", i, sums[i], expected);
   }

   return best;
}

int
main(int argc, char **argv)
{
   cl_platform_id platform;

   CALL(clGetPlatformIDs, 1, &platform, NULL);
   CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
   context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);

   if (argc == 2 && !strcmp(argv[1], "enqueue"))
      printf("%g\n", time_enqueue());
   else if (argc == 4 && !strcmp(argv[1], "build"))
      printf("%g\n", time_build(argv[2], argv[3]));
   else
      errx(EXIT_FAILURE, "takes 'enqueue', or 'build SOURCE OPTIONS'");

   return EXIT_SUCCESS;
}
