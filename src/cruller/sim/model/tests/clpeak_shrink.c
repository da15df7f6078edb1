/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Preloaded into clpeak, which would keep a simulator busy for days.
 *
 * The model is deterministic and a kernel soon settles, so each runs once, on
 * a few GPU-loads of work-items. A line before its own in the file of --stats
 * says which it is and how many there are.
 */

#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORK_ITEMS ((size_t)84 * 256)

/* Still many times L3. clpeak sizes its buffers by it. */
#define MOST_BYTES (32 << 20)

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

cl_int
clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size,
                void *value, size_t *size_ret)
{
   const cl_int status =
      NEXT(clGetDeviceInfo)(device, name, size, value, size_ret);

   if (status == CL_SUCCESS && value && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
      *(cl_ulong *)value = MOST_BYTES;

   return status;
}

cl_int
clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                       cl_uint work_dim, const size_t *offset,
                       const size_t *global, const size_t *local,
                       cl_uint num_events, const cl_event *events,
                       cl_event *event)
{
   static char last[128];
   char name[sizeof(last)] = "";
   const size_t items = *global < MOST_WORK_ITEMS ? *global : MOST_WORK_ITEMS;
   const char *path = getenv("CRULLER_SIM_STATS");

   clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
   if (!strcmp(name, last))
      return CL_SUCCESS;

   memcpy(last, name, sizeof(last));
   clFinish(queue);

   FILE *stats = path ? fopen(path, "a") : NULL;

   if (!stats)
      return CL_INVALID_OPERATION;

   fprintf(stats, "{\"launch\": \"%s\", \"items\": %zu}\n", name, items);
   fclose(stats);
   return NEXT(clEnqueueNDRangeKernel)(queue, kernel, work_dim, offset, &items,
                                       local, num_events, events, event);
}
