/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The device that clients see while they are recorded: a Skylake GT2 with plain
 * OpenCL 1.2.
 *
 * Clients choose their kernels, options and sizes by these answers. Fixing them
 * keeps the driver below, and its compiler's choices, out of the corpus.
 */

#include <stdlib.h>
#include <string.h>

#include "recorder.h"

#define GROUP_SIZE 256

static cl_int
answer(const void *data, size_t bytes, size_t room, void *value, size_t *size)
{
   if (value && room < bytes)
      return CL_INVALID_VALUE;
   if (value)
      memcpy(value, data, bytes);
   if (size)
      *size = bytes;
   return CL_SUCCESS;
}

#define TEXT(text) answer(text, strlen(text) + 1, room, value, size)
#define VALUES(type, ...)                                                      \
   answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, value,   \
          size)

static cl_int
get_platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
                  void *value, size_t *size)
{
   switch (name) {
   case CL_PLATFORM_VENDOR:
      return TEXT("Intel(R) Corporation");
   case CL_PLATFORM_VERSION:
      return TEXT("OpenCL 1.2 ");
   default:
      return recorder_next->clGetPlatformInfo(platform, name, room, value,
                                              size);
   }
}

static cl_int
get_device_info(cl_device_id device, cl_device_info name, size_t room,
                void *value, size_t *size)
{
   const char *extensions = getenv("RECORDER_EXTENSIONS");

   switch (name) {
   case CL_DEVICE_NAME:
      return TEXT("Intel(R) HD Graphics Skylake ULT GT2");
   case CL_DEVICE_VENDOR:
      return TEXT("Intel(R) Corporation");
   case CL_DEVICE_VERSION:
      return TEXT("OpenCL 1.2 ");
   case CL_DEVICE_OPENCL_C_VERSION:
      return TEXT("OpenCL C 1.2 ");
   case CL_DEVICE_EXTENSIONS:
      return TEXT(extensions ? extensions : "");
   case CL_DEVICE_DOUBLE_FP_CONFIG:
   case CL_DEVICE_HALF_FP_CONFIG:
      return VALUES(cl_device_fp_config, 0);
   case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return VALUES(size_t, GROUP_SIZE);
   case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return VALUES(size_t, GROUP_SIZE, GROUP_SIZE, GROUP_SIZE);
   case CL_DEVICE_LOCAL_MEM_SIZE:
      return VALUES(cl_ulong, 64 << 10);
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
      return VALUES(cl_uint, 16);
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
      return VALUES(cl_uint, 8);
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
      return VALUES(cl_uint, 4);
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return VALUES(cl_uint, 1);
   case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return VALUES(cl_ulong, strtoull(getenv("RECORDER_MOST_BYTES"), NULL, 0));
   default:
      return recorder_next->clGetDeviceInfo(device, name, room, value, size);
   }
}

static cl_int
get_work_group_info(cl_kernel kernel, cl_device_id device,
                    cl_kernel_work_group_info name, size_t room, void *value,
                    size_t *size)
{
   switch (name) {
   case CL_KERNEL_WORK_GROUP_SIZE:
      return VALUES(size_t, GROUP_SIZE);
   case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return VALUES(size_t, 32);
   case CL_KERNEL_PRIVATE_MEM_SIZE:
      return VALUES(cl_ulong, 0);
   default:
      return recorder_next->clGetKernelWorkGroupInfo(kernel, device, name, room,
                                                     value, size);
   }
}

void
recorder_describe_device(cl_icd_dispatch *layer)
{
   layer->clGetPlatformInfo = get_platform_info;
   layer->clGetDeviceInfo = get_device_info;
   layer->clGetKernelWorkGroupInfo = get_work_group_info;
}
