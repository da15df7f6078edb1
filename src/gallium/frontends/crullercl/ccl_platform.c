/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the GPUs, once, and offers each as a platform. With none there is no
 * platform, so that programs which take the first one get another vendor's.
 */

#include <string.h>

#include "ccl_sharing.h"

#define MAX_PLATFORMS 8

static struct _cl_platform_id platforms[MAX_PLATFORMS];
static unsigned num_platforms;

static void
probe(void)
{
   struct pipe_screen *screens[MAX_PLATFORMS];
   unsigned num_screens = cruller_drm_probe(screens, MAX_PLATFORMS);

   for (unsigned i = 0; i < num_screens; i++) {
      cl_platform_id platform = &platforms[num_platforms];
      ccl_object_init(&platform->object, CCL_PLATFORM, NULL);
      if (ccl_device_init(&platform->device, platform, screens[i]))
         num_platforms++;
      else
         screens[i]->destroy(screens[i]);
   }
}

static unsigned
count_platforms(void)
{
   static once_flag once = ONCE_FLAG_INIT;
   call_once(&once, probe);
   return num_platforms;
}

cl_platform_id
ccl_platform(cl_platform_id platform)
{
   /* A context property can hold any number, so compare and do not read. */
   unsigned count = count_platforms();
   for (unsigned i = 0; i < count; i++) {
      if (!platform || platform == &platforms[i])
         return &platforms[i];
   }
   return NULL;
}

PUBLIC cl_int
clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *entries,
                       cl_uint *count_out)
{
   if (entries ? num_entries == 0 : !count_out)
      return CL_INVALID_VALUE;

   unsigned count = count_platforms();
   for (unsigned i = 0; entries && i < MIN2(count, num_entries); i++)
      entries[i] = &platforms[i];
   if (count_out)
      *count_out = count;
   return count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

PUBLIC cl_int
clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size,
                  void *value, size_t *size_out)
{
   platform = ccl_platform(platform);
   if (!platform)
      return CL_INVALID_PLATFORM;

   const struct ccl_names *extensions = &platform->device.extensions;
   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_PLATFORM_PROFILE:
      return ccl_answer_string(query, "FULL_PROFILE");
   case CL_PLATFORM_VERSION:
      return ccl_answer_string(query, "OpenCL 3.0 Cruller");
   case CL_PLATFORM_NUMERIC_VERSION:
      return CCL_ANSWER(query, cl_version, CL_MAKE_VERSION(3, 0, 0));
   case CL_PLATFORM_NAME:
      return ccl_answer_string(query, "Cruller");
   case CL_PLATFORM_VENDOR:
      return ccl_answer_string(query, "The Cruller Authors");
   case CL_PLATFORM_EXTENSIONS:
      return ccl_answer_string(query, extensions->joined);
   case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return ccl_answer(query, extensions->entries,
                        extensions->count * sizeof(cl_name_version));
   case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return CCL_ANSWER(query, cl_ulong, 1);
   case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
      return ccl_answer_handle_types(query);
   case CL_PLATFORM_ICD_SUFFIX_KHR:
      return ccl_answer_string(query, "CRULLER");
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clGetDeviceIDs(cl_platform_id platform, cl_device_type type,
               cl_uint num_entries, cl_device_id *entries, cl_uint *count_out)
{
   const cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
   const cl_device_type known = ours | CL_DEVICE_TYPE_CPU |
                                CL_DEVICE_TYPE_ACCELERATOR |
                                CL_DEVICE_TYPE_CUSTOM;

   platform = ccl_platform(platform);
   if (!platform)
      return CL_INVALID_PLATFORM;
   if (type != CL_DEVICE_TYPE_ALL && (!type || (type & ~known)))
      return CL_INVALID_DEVICE_TYPE;
   if (entries ? num_entries == 0 : !count_out)
      return CL_INVALID_VALUE;

   if (count_out)
      *count_out = (type & ours) ? 1 : 0;
   if (!(type & ours))
      return CL_DEVICE_NOT_FOUND;
   if (entries)
      entries[0] = &platform->device;
   return CL_SUCCESS;
}

/* Unloading is a hint, and LLVM does not survive dlclose(). */
cl_int
clUnloadPlatformCompiler(cl_platform_id platform)
{
   return ccl_is(platform, CCL_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int
clUnloadCompiler(void)
{
   return CL_SUCCESS;
}

PUBLIC void *
clGetExtensionFunctionAddress(const char *name)
{
   static const struct {
      const char *name;
      void *function;
   } functions[] = {
      {"clIcdGetPlatformIDsKHR", clIcdGetPlatformIDsKHR},
      {"clCreateCommandQueueWithPropertiesKHR",
       clCreateCommandQueueWithProperties},
      {"clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo},
      {"clCreateProgramWithILKHR", clCreateProgramWithIL},
      {"clGetKernelSuggestedLocalWorkSizeKHR",
       clGetKernelSuggestedLocalWorkSizeKHR},
      {"clEnqueueAcquireExternalMemObjectsKHR",
       clEnqueueAcquireExternalMemObjectsKHR},
      {"clEnqueueReleaseExternalMemObjectsKHR",
       clEnqueueReleaseExternalMemObjectsKHR},
      {"clGetDeviceIDsFromVA_APIMediaAdapterINTEL",
       clGetDeviceIDsFromVA_APIMediaAdapterINTEL},
      {"clCreateFromVA_APIMediaSurfaceINTEL",
       clCreateFromVA_APIMediaSurfaceINTEL},
      {"clEnqueueAcquireVA_APIMediaSurfacesINTEL",
       clEnqueueAcquireVA_APIMediaSurfacesINTEL},
      {"clEnqueueReleaseVA_APIMediaSurfacesINTEL",
       clEnqueueReleaseVA_APIMediaSurfacesINTEL},
   };

   for (unsigned i = 0; name && i < ARRAY_SIZE(functions); i++) {
      if (strcmp(name, functions[i].name) == 0)
         return functions[i].function;
   }
   return NULL;
}

void *
clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                         const char *name)
{
   return ccl_is(platform, CCL_PLATFORM) ? clGetExtensionFunctionAddress(name)
                                         : NULL;
}
