/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * For the tests that reach a driver, ours or another's, through OpenCL.
 */

#pragma once

#include <CL/cl.h>

#include "cruller/util/cruller_test.h"

struct opencl_client {
   cl_context context;
   cl_command_queue queue;
   cl_program program;
};

static inline bool
opencl_client_init(struct opencl_client *client, const char *source)
{
   cl_platform_id platform;
   cl_device_id device;

   if (!CHECK_EQ(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS) ||
       !CHECK_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL),
                 CL_SUCCESS))
      return false;

   client->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
   client->queue = clCreateCommandQueue(client->context, device, 0, NULL);
   client->program =
      clCreateProgramWithSource(client->context, 1, &source, NULL, NULL);

   return CHECK_EQ(clBuildProgram(client->program, 0, NULL, "", NULL, NULL),
                   CL_SUCCESS);
}

static inline void
opencl_client_finish(struct opencl_client *client)
{
   clReleaseProgram(client->program);
   clReleaseCommandQueue(client->queue);
   clReleaseContext(client->context);
}

/* Enqueues a kernel whose arguments are all memory objects. */
static inline cl_event
opencl_client_launch(struct opencl_client *client, const char *name,
                     const cl_mem *args, unsigned num_args, size_t global_size,
                     size_t local_size)
{
   cl_kernel kernel = clCreateKernel(client->program, name, NULL);
   cl_event event = NULL;

   for (unsigned i = 0; i < num_args; i++)
      CHECK_EQ(clSetKernelArg(kernel, i, sizeof(cl_mem), &args[i]), CL_SUCCESS);

   CHECK_EQ(clEnqueueNDRangeKernel(client->queue, kernel, 1, NULL, &global_size,
                                   &local_size, 0, NULL, &event),
            CL_SUCCESS);
   clReleaseKernel(kernel);
   return event;
}
