/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a device says of itself. Limits come from the driver, and extensions
 * and features from the compiler's table, so that only what they offer is
 * advertised. Nothing here loads the compiler.
 */

#include "ccl_device.h"

#include <stdio.h>
#include <string.h>

#include "util/bitscan.h"
#include "util/os_time.h"
#include "util/ralloc.h"

#include "ccl_program.h"
#include "ccl_sharing.h"

/* Any buffer will do, but programs allocate as much as this says. */
#define MAX_CONSTANT_BUFFER_SIZE (16 * 1024 * 1024)

/* The extensions that need nothing of the compiler. */
static const char *const api_extensions[] = {
   "cl_intel_planar_yuv",
   "cl_intel_va_api_media_sharing",
   "cl_khr_create_command_queue",
   "cl_khr_device_uuid",
   "cl_khr_extended_versioning",
   "cl_khr_external_memory",
   "cl_khr_external_memory_dma_buf",
   "cl_khr_icd",
   "cl_khr_il_program",
   "cl_khr_image2d_from_buffer",
   "cl_khr_pci_bus_info",
   "cl_khr_spir",
   "cl_khr_spirv_linkonce_odr",
   "cl_khr_spirv_no_integer_wrap_decoration",
   "cl_khr_suggested_local_work_size",
   NULL,
};

bool
ccl_names_contain(const struct ccl_names *names, const char *name)
{
   for (unsigned i = 0; i < names->count; i++) {
      if (strcmp(names->entries[i].name, name) == 0)
         return true;
   }
   return false;
}

static bool
add_names(struct ccl_names *names, const char *const *list, cl_version version)
{
   for (; *list; list++) {
      if (ccl_names_contain(names, *list))
         continue;

      names->entries =
         reralloc(NULL, names->entries, cl_name_version, names->count + 1);
      if (!names->entries ||
          !ralloc_asprintf_append(&names->joined, "%s%s",
                                  names->count ? " " : "", *list))
         return false;

      cl_name_version *entry = &names->entries[names->count++];
      *entry = (cl_name_version){.version = version};
      snprintf(entry->name, sizeof(entry->name), "%s", *list);
   }
   return true;
}

/* Caps have 32 or 64 bits, and the host is little-endian. */
static uint64_t
compute_cap(cl_device_id device, enum pipe_compute_cap cap)
{
   uint64_t value = 0;
   device->screen->get_compute_param(device->screen, PIPE_SHADER_IR_NATIVE, cap,
                                     &value);
   return value;
}

bool
ccl_device_init(cl_device_id device, cl_platform_id platform,
                struct pipe_screen *screen)
{
   *device = (struct _cl_device_id){
      .platform = platform,
      .screen = screen,
      .info = cruller_screen_device_info(screen),
      .max_image_2d = screen->caps.max_texture_2d_size,
      .max_image_3d = (size_t)1 << (screen->caps.max_texture_3d_levels - 1),
      .max_image_layers = screen->caps.max_texture_array_layers,
      .max_image_buffer = screen->caps.max_texel_buffer_elements,
   };
   ccl_object_init(&device->object, CCL_DEVICE, NULL);
   device->memory_size = compute_cap(device, PIPE_COMPUTE_CAP_MAX_GLOBAL_SIZE);
   device->max_allocation =
      compute_cap(device, PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE);

   struct cruller_target target = device->info->target;
   struct cruller_names extensions = cruller_target_extensions(target);
   struct cruller_names features = cruller_target_features(target);
   return add_names(&device->extensions, extensions.names,
                    CL_MAKE_VERSION(1, 0, 0)) &&
          add_names(&device->extensions, api_extensions,
                    CL_MAKE_VERSION(1, 0, 0)) &&
          add_names(&device->features, features.names,
                    CL_MAKE_VERSION(3, 0, 0));
}

static cl_int
answer_names(struct ccl_query query, const struct ccl_names *names)
{
   return ccl_answer(query, names->entries,
                     names->count * sizeof(cl_name_version));
}

/* Clients key their own caches of binaries on this. */
static cl_int
answer_driver_version(struct ccl_query query)
{
   const char *compiler = cruller_compiler_id();
   char version[64];
   snprintf(version, sizeof(version), "%s (%s)", CRULLER_VERSION,
            compiler ? compiler : "no compiler");
   return ccl_answer_string(query, version);
}

static cl_int
answer_uuid(struct ccl_query query, struct pipe_screen *screen,
            void (*get_uuid)(struct pipe_screen *, char *))
{
   char uuid[CL_UUID_SIZE_KHR];

   get_uuid(screen, uuid);
   return ccl_answer(query, uuid, sizeof(uuid));
}

static cl_int
get_identity(cl_device_id device, cl_device_info name, struct ccl_query query)
{
   struct pipe_screen *screen = device->screen;
   const struct cruller_device_info *info = device->info;

   switch (name) {
   case CL_DEVICE_TYPE:
      return CCL_ANSWER(query, cl_device_type, CL_DEVICE_TYPE_GPU);
   case CL_DEVICE_PLATFORM:
      return CCL_ANSWER(query, cl_platform_id, device->platform);
   case CL_DEVICE_NAME:
      return ccl_answer_string(query, screen->get_name(screen));
   case CL_DEVICE_VENDOR:
      return ccl_answer_string(query, "Intel");
   case CL_DEVICE_VENDOR_ID:
      return CCL_ANSWER(query, cl_uint, screen->caps.vendor_id);
   case CL_DEVICE_PROFILE:
      return ccl_answer_string(query, "FULL_PROFILE");
   case CL_DEVICE_VERSION:
      return ccl_answer_string(query, "OpenCL 3.0 Cruller");
   case CL_DEVICE_NUMERIC_VERSION:
      return CCL_ANSWER(query, cl_version, CL_MAKE_VERSION(3, 0, 0));
   case CL_DRIVER_VERSION:
      return answer_driver_version(query);
   case CL_DEVICE_OPENCL_C_VERSION:
      return ccl_answer_string(query, "OpenCL C 1.2 ");
   case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
      return CCL_ANSWER(query, cl_version, CL_MAKE_VERSION(1, 2, 0));
   case CL_DEVICE_OPENCL_C_FEATURES:
      return answer_names(query, &device->features);
   case CL_DEVICE_EXTENSIONS:
      return ccl_answer_string(query, device->extensions.joined);
   case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return answer_names(query, &device->extensions);
   case CL_DEVICE_IL_VERSION:
   case CL_DEVICE_ILS_WITH_VERSION:
   case CL_DEVICE_SPIR_VERSIONS:
      return ccl_answer_ils(query, name);
   case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
      /* None has been submitted to Khronos. */
      return ccl_answer_string(query, "v0000-01-01-00");
   case CL_DEVICE_UUID_KHR:
      return answer_uuid(query, screen, screen->get_device_uuid);
   case CL_DRIVER_UUID_KHR:
      return answer_uuid(query, screen, screen->get_driver_uuid);
   case CL_DEVICE_LUID_KHR:
      return ccl_answer(query, (cl_uchar[CL_LUID_SIZE_KHR]){0},
                        CL_LUID_SIZE_KHR);
   case CL_DEVICE_LUID_VALID_KHR:
   case CL_DEVICE_NODE_MASK_KHR:
      return CCL_ANSWER(query, cl_uint, 0);
   case CL_DEVICE_PCI_BUS_INFO_KHR: {
      const cl_device_pci_bus_info_khr address = {
         info->pci_domain, info->pci_bus, info->pci_device, info->pci_function};
      return ccl_answer(query, &address, sizeof(address));
   }
   case CL_DEVICE_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, 1);
   case CL_DEVICE_AVAILABLE:
      return CCL_ANSWER(query, cl_bool, CL_TRUE);
   case CL_DEVICE_COMPILER_AVAILABLE:
   case CL_DEVICE_LINKER_AVAILABLE:
      return CCL_ANSWER(query, cl_bool, cruller_compiler_id() != NULL);
   default:
      return CL_INVALID_VALUE;
   }
}

static cl_int
answer_sub_group_sizes(struct ccl_query query, cl_device_id device)
{
   size_t sizes[32], count = 0;

   u_foreach_bit(i, compute_cap(device, PIPE_COMPUTE_CAP_SUBGROUP_SIZES))
      sizes[count++] = (size_t)1 << i;
   return ccl_answer(query, sizes, count * sizeof(*sizes));
}

static cl_int
get_execution(cl_device_id device, cl_device_info name, struct ccl_query query)
{
   static const size_t max_sizes[] = {
      CRULLER_MAX_GROUP_SIZE, CRULLER_MAX_GROUP_SIZE, CRULLER_MAX_GROUP_SIZE};

   switch (name) {
   case CL_DEVICE_MAX_COMPUTE_UNITS:
      return CCL_ANSWER(query, cl_uint, device->info->eu_count);
   case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return CCL_ANSWER(
         query, cl_uint,
         compute_cap(device, PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY));
   case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
      return CCL_ANSWER(query, cl_uint, ARRAY_SIZE(max_sizes));
   case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return ccl_answer(query, max_sizes, sizeof(max_sizes));
   case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return CCL_ANSWER(query, size_t, CRULLER_MAX_GROUP_SIZE);
   case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return CCL_ANSWER(query, size_t,
                        1u << util_logbase2(compute_cap(
                           device, PIPE_COMPUTE_CAP_SUBGROUP_SIZES)));
   case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return CCL_ANSWER(query, cl_uint,
                        compute_cap(device, PIPE_COMPUTE_CAP_MAX_SUBGROUPS));
   case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return answer_sub_group_sizes(query, device);
   case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
   case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
   case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
   case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
      return CCL_ANSWER(query, cl_bool, CL_TRUE);
   case CL_DEVICE_EXECUTION_CAPABILITIES:
      return CCL_ANSWER(query, cl_bitfield, CL_EXEC_KERNEL);
   case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return CCL_ANSWER(query, cl_bitfield, CCL_QUEUE_PROPERTIES);
   case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
      return CCL_ANSWER(query, size_t, device->screen->caps.timer_resolution);
   case CL_DEVICE_MAX_PARAMETER_SIZE:
      return CCL_ANSWER(query, size_t, 1024);
   case CL_DEVICE_PRINTF_BUFFER_SIZE:
      return CCL_ANSWER(query, size_t, CCL_PRINTF_BUFFER_SIZE);
   default:
      return CL_INVALID_VALUE;
   }
}

static cl_int
get_arithmetic(cl_device_id device, cl_device_info name, struct ccl_query query)
{
   const cl_device_fp_config basic = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
   bool fp16 = ccl_names_contain(&device->extensions, "cl_khr_fp16");
   bool fp64 = ccl_names_contain(&device->extensions, "cl_khr_fp64");

   switch (name) {
   /* Work-items are the lanes, so vectors gain nothing. */
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return CCL_ANSWER(query, cl_uint, 1);
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
      return CCL_ANSWER(query, cl_uint, fp16);
   case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
   case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return CCL_ANSWER(query, cl_uint, fp64);
   case CL_DEVICE_HALF_FP_CONFIG:
      return CCL_ANSWER(query, cl_bitfield, fp16 ? basic : 0);
   case CL_DEVICE_SINGLE_FP_CONFIG:
      return CCL_ANSWER(query, cl_bitfield,
                        basic | CL_FP_FMA |
                           CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
   case CL_DEVICE_DOUBLE_FP_CONFIG:
      return CCL_ANSWER(query, cl_bitfield,
                        fp64 ? basic | CL_FP_DENORM | CL_FP_FMA |
                                  CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF
                             : 0);
   default:
      return CL_INVALID_VALUE;
   }
}

static cl_int
get_memory(cl_device_id device, cl_device_info name, struct ccl_query query)
{
   switch (name) {
   case CL_DEVICE_ADDRESS_BITS:
      return CCL_ANSWER(query, cl_uint, 64);
   case CL_DEVICE_ENDIAN_LITTLE:
   case CL_DEVICE_HOST_UNIFIED_MEMORY:
   case CL_DEVICE_IMAGE_SUPPORT:
      return CCL_ANSWER(query, cl_bool, CL_TRUE);
   case CL_DEVICE_GLOBAL_MEM_SIZE:
      return CCL_ANSWER(query, cl_ulong, device->memory_size);
   case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return CCL_ANSWER(query, cl_ulong, device->max_allocation);
   case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return CCL_ANSWER(query, cl_ulong, MAX_CONSTANT_BUFFER_SIZE);
   case CL_DEVICE_MAX_CONSTANT_ARGS:
      return CCL_ANSWER(query, cl_uint, 8);
   case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return CCL_ANSWER(query, cl_uint, CCL_BUFFER_ALIGNMENT * 8);
   case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
      return CCL_ANSWER(query, cl_uint, CCL_BUFFER_ALIGNMENT);
   case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
      return CCL_ANSWER(query, cl_uint, CL_READ_WRITE_CACHE);
   case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
   case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
   case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
   case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
      return CCL_ANSWER(query, cl_uint, CRULLER_CACHE_LINE_BYTES);
   case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
      return CCL_ANSWER(query, cl_ulong, device->info->cache_bytes);
   case CL_DEVICE_LOCAL_MEM_TYPE:
      return CCL_ANSWER(query, cl_uint, CL_LOCAL);
   case CL_DEVICE_LOCAL_MEM_SIZE:
      return CCL_ANSWER(query, cl_ulong, CRULLER_MAX_LOCAL_BYTES);
   case CL_DEVICE_MAX_READ_IMAGE_ARGS:
      return CCL_ANSWER(query, cl_uint, CRULLER_MAX_SAMPLED_IMAGES);
   case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
      return CCL_ANSWER(query, cl_uint, CRULLER_MAX_STORAGE_IMAGES);
   case CL_DEVICE_MAX_SAMPLERS:
      return CCL_ANSWER(query, cl_uint, CRULLER_MAX_SAMPLERS);
   case CL_DEVICE_IMAGE2D_MAX_WIDTH:
   case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
      return CCL_ANSWER(query, size_t, device->max_image_2d);
   case CL_DEVICE_IMAGE3D_MAX_WIDTH:
   case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
   case CL_DEVICE_IMAGE3D_MAX_DEPTH:
      return CCL_ANSWER(query, size_t, device->max_image_3d);
   case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
      return CCL_ANSWER(query, size_t, device->max_image_layers);
   case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
      return CCL_ANSWER(query, size_t, device->max_image_buffer);
   case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
   case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
      /* In pixels, the smallest of which is a byte. */
      return CCL_ANSWER(query, cl_uint, CRULLER_IMAGE_ALIGNMENT);
   default:
      return CL_INVALID_VALUE;
   }
}

/* The optional features that are not offered. */
static cl_int
get_absence(cl_device_info name, struct ccl_query query)
{
   switch (name) {
   case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
   case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return CCL_ANSWER(query, cl_uint, 0);
   case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
      return CCL_ANSWER(query, cl_bitfield, 0);
   case CL_DEVICE_PARENT_DEVICE:
      return CCL_ANSWER(query, cl_device_id, NULL);
   case CL_DEVICE_PARTITION_PROPERTIES:
   case CL_DEVICE_PARTITION_TYPE:
      return CCL_ANSWER(query, cl_device_partition_property, 0);
   case CL_DEVICE_BUILT_IN_KERNELS:
      return ccl_answer_string(query, "");
   case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
      return ccl_answer(query, NULL, 0);
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size,
                void *value, size_t *size_out)
{
   if (!ccl_is(device, CCL_DEVICE))
      return CL_INVALID_DEVICE;

   struct ccl_query query = {size, value, size_out};
   bool answered = get_identity(device, name, query) == CL_SUCCESS ||
                   get_execution(device, name, query) == CL_SUCCESS ||
                   get_arithmetic(device, name, query) == CL_SUCCESS ||
                   get_memory(device, name, query) == CL_SUCCESS ||
                   ccl_get_sharing_info(device, name, query) == CL_SUCCESS ||
                   ccl_get_language_info(device, name, query) == CL_SUCCESS ||
                   get_absence(name, query) == CL_SUCCESS;
   return answered ? CL_SUCCESS : CL_INVALID_VALUE;
}

/* There are only root devices, which are not counted. */
cl_int
clRetainDevice(cl_device_id device)
{
   return ccl_is(device, CCL_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int
clReleaseDevice(cl_device_id device)
{
   return clRetainDevice(device);
}

cl_int
clGetHostTimer(cl_device_id device, cl_ulong *host_time)
{
   if (!ccl_is(device, CCL_DEVICE))
      return CL_INVALID_DEVICE;
   if (!host_time)
      return CL_INVALID_VALUE;

   *host_time = os_time_get_nano();
   return CL_SUCCESS;
}

cl_int
clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time,
                        cl_ulong *host_time)
{
   cl_int error = clGetHostTimer(device, device_time ? host_time : NULL);
   if (!error)
      *device_time = device->screen->get_timestamp(device->screen);
   return error;
}
