/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What bin/run runs when given no program: an ordinary OpenCL application that
 * multiplies two matrices in tiles of local memory, and checks the product.
 */

#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define SIZE 128
#define TILE 16

static const char *source =
   "#define TILE 16\n"
   "kernel void multiply(global const float *a, global const float *b,\n"
   "                     global float *product, int size)\n"
   "{\n"
   "   local float a_tile[TILE][TILE], b_tile[TILE][TILE];\n"
   "   int x = get_local_id(0), column = get_global_id(0);\n"
   "   int y = get_local_id(1), row = get_global_id(1);\n"
   "   float sum = 0;\n"
   "\n"
   "   for (int start = 0; start < size; start += TILE) {\n"
   "      a_tile[y][x] = a[row * size + start + x];\n"
   "      b_tile[y][x] = b[(start + y) * size + column];\n"
   "      barrier(CLK_LOCAL_MEM_FENCE);\n"
   "      for (int i = 0; i < TILE; i++)\n"
   "         sum += a_tile[y][i] * b_tile[i][x];\n"
   "      barrier(CLK_LOCAL_MEM_FENCE);\n"
   "   }\n"
   "   product[row * size + column] = sum;\n"
   "}\n";

static float a[SIZE][SIZE], b[SIZE][SIZE], product[SIZE][SIZE];

static void
check(cl_int status, const char *what)
{
   if (status != CL_SUCCESS) {
      fprintf(stderr, "%s failed with error %d\n", what, status);
      exit(EXIT_FAILURE);
   }
}

static cl_kernel
build_kernel(cl_context context, cl_device_id device)
{
   cl_int status;
   cl_program program =
      clCreateProgramWithSource(context, 1, &source, NULL, &status);
   check(status, "clCreateProgramWithSource");

   status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
   if (status != CL_SUCCESS) {
      static char log[1 << 16];
      clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log),
                            log, NULL);
      fputs(log, stderr);
   }
   check(status, "clBuildProgram");

   cl_kernel kernel = clCreateKernel(program, "multiply", &status);
   check(status, "clCreateKernel");
   clReleaseProgram(program);
   return kernel;
}

static void
multiply(cl_device_id device)
{
   cl_int status;
   cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
   check(status, "clCreateContext");
   cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
   check(status, "clCreateCommandQueue");
   cl_kernel kernel = build_kernel(context, device);

   void *matrices[] = {a, b, product};
   cl_mem buffers[3];
   for (int i = 0; i < 3; i++) {
      buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(a),
                                  matrices[i], &status);
      check(status, "clCreateBuffer");
      check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]),
            "clSetKernelArg");
   }
   check(clSetKernelArg(kernel, 3, sizeof(cl_int), &(cl_int){SIZE}),
         "clSetKernelArg");

   check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIZE, SIZE},
                                (size_t[]){TILE, TILE}, 0, NULL, NULL),
         "clEnqueueNDRangeKernel");
   check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof(product),
                             product, 0, NULL, NULL),
         "clEnqueueReadBuffer");

   for (int i = 0; i < 3; i++)
      clReleaseMemObject(buffers[i]);
   clReleaseKernel(kernel);
   clReleaseCommandQueue(queue);
   clReleaseContext(context);
}

int
main(void)
{
   cl_platform_id platform;
   cl_device_id device;
   char name[256];

   check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
   check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL),
         "clGetDeviceIDs");
   check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL),
         "clGetDeviceInfo");

   /* Small integers, so that every sum is exact in any order. */
   for (int y = 0; y < SIZE; y++) {
      for (int x = 0; x < SIZE; x++) {
         a[y][x] = (float)((y * 7 + x * 3) % 31 - 15);
         b[y][x] = (float)((y * 5 + x * x) % 29 - 14);
      }
   }

   multiply(device);

   int right = 0;
   for (int y = 0; y < SIZE; y++) {
      for (int x = 0; x < SIZE; x++) {
         float sum = 0;
         for (int i = 0; i < SIZE; i++)
            sum += a[y][i] * b[i][x];
         right += product[y][x] == sum;
      }
   }

   printf("Multiplied two %dx%d matrices on %s: %d of %d values are right\n",
          SIZE, SIZE, name, right, SIZE * SIZE);
   return right == SIZE * SIZE ? EXIT_SUCCESS : EXIT_FAILURE;
}
