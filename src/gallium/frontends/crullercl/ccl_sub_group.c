/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What a kernel says of its sub-groups, each of which is a hardware thread. */

#include <string.h>

#include "util/u_math.h"

#include "ccl_program.h"

/* Whether these are the bytes of a size in one, two or three dimensions. */
static bool
holds_range(size_t bytes)
{
   return bytes && bytes % sizeof(size_t) == 0 && bytes <= 3 * sizeof(size_t);
}

static cl_int
answer_count(struct ccl_query query, const size_t *local, size_t dimensions,
             size_t width)
{
   size_t total = 1;

   for (size_t i = 0; i < dimensions; i++)
      total *= local[i];
   return CCL_ANSWER(query, size_t, DIV_ROUND_UP(total, width));
}

/* The answer is zeros if no work-group has exactly so many whole sub-groups. */
static cl_int
answer_local_size(struct ccl_query query, size_t bytes, cl_kernel kernel,
                  size_t count)
{
   const uint32_t *required = kernel->info->required_group_size;
   const size_t width = kernel->info->code.simd_width;
   const size_t dimensions =
      query.value || holds_range(bytes) ? bytes / sizeof(size_t) : 3;
   size_t local[3] = {count * width, 1, 1}, total = 1;

   if (query.value && !holds_range(bytes))
      return CL_INVALID_VALUE;

   for (size_t i = 0; i < 3; i++) {
      local[i] = required[0] ? required[i] : local[i];
      total *= i < dimensions || local[i] == 1 ? local[i] : 0;
   }

   if (!count || count > kernel->max_group_size / width ||
       total != count * width)
      memset(local, 0, sizeof(local));
   return ccl_answer(query, local, dimensions * sizeof(size_t));
}

cl_int
clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                        cl_kernel_sub_group_info name, size_t input_size,
                        const void *input, size_t size, void *value,
                        size_t *size_out)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   if (device && device != kernel->program->context->device)
      return CL_INVALID_DEVICE;

   const size_t width = kernel->info->code.simd_width;
   struct ccl_query query = {size, value, size_out};

   switch (name) {
   case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return input && holds_range(input_size) ? CCL_ANSWER(query, size_t, width)
                                              : CL_INVALID_VALUE;
   case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return input && holds_range(input_size)
                ? answer_count(query, input, input_size / sizeof(size_t), width)
                : CL_INVALID_VALUE;
   case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      return input && input_size == sizeof(size_t)
                ? answer_local_size(query, size, kernel, *(const size_t *)input)
                : CL_INVALID_VALUE;
   case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return CCL_ANSWER(query, size_t,
                        DIV_ROUND_UP(kernel->max_group_size, width));
   case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return CCL_ANSWER(query, size_t, 0);
   case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return CCL_ANSWER(query, size_t, kernel->info->required_simd_width);
   default:
      return CL_INVALID_VALUE;
   }
}
