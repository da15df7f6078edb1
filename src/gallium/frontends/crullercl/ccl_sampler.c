/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Samplers, which reach a kernel as the flags of OpenCL C. */

#include <stdlib.h>

#include "ccl_memory.h"

uint32_t
ccl_sampler_flags(cl_sampler sampler)
{
   /* Both enumerations are in the order of the CLK_* values. */
   return (sampler->normalized ? 1 : 0) |
          (sampler->addressing - CL_ADDRESS_NONE) << 1 |
          (sampler->filter - CL_FILTER_NEAREST + 1) << 4;
}

static void
destroy_sampler(struct ccl_object *object)
{
   cl_sampler sampler = (cl_sampler)object;

   ccl_registry_remove(&sampler->context->arguments, object);
   ccl_drop(sampler->context);
   free(sampler);
}

cl_sampler
clCreateSampler(cl_context context, cl_bool normalized,
                cl_addressing_mode addressing, cl_filter_mode filter,
                cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);
   if (normalized > CL_TRUE || addressing < CL_ADDRESS_NONE ||
       addressing > CL_ADDRESS_MIRRORED_REPEAT ||
       (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
      return ccl_fail(CL_INVALID_VALUE, error_out);

   cl_sampler sampler = calloc(1, sizeof(*sampler));
   if (!sampler)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   ccl_object_init(&sampler->object, CCL_SAMPLER, destroy_sampler);
   sampler->context = ccl_hold(context);
   sampler->normalized = normalized;
   sampler->addressing = addressing;
   sampler->filter = filter;
   ccl_registry_add(&context->arguments, &sampler->object);
   return ccl_return(sampler, CL_SUCCESS, error_out);
}

cl_sampler
clCreateSamplerWithProperties(cl_context context,
                              const cl_sampler_properties *properties,
                              cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);

   /* The three names are consecutive. */
   cl_uint values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
   unsigned seen = 0, length = 0;
   for (; properties && properties[length]; length += 2) {
      cl_ulong index = properties[length] - CL_SAMPLER_NORMALIZED_COORDS;
      if (index >= ARRAY_SIZE(values) || (seen & BITFIELD_BIT(index)) ||
          properties[length + 1] > UINT32_MAX)
         return ccl_fail(CL_INVALID_VALUE, error_out);

      seen |= BITFIELD_BIT(index);
      values[index] = properties[length + 1];
   }

   cl_sampler sampler =
      clCreateSampler(context, values[0], values[1], values[2], error_out);
   if (sampler && properties) {
      sampler->num_properties = length + 1;
      for (unsigned i = 0; i < length; i++)
         sampler->properties[i] = properties[i];
   }
   return sampler;
}

cl_int
clRetainSampler(cl_sampler sampler)
{
   return ccl_retain(sampler, CCL_SAMPLER) ? CL_SUCCESS : CL_INVALID_SAMPLER;
}

cl_int
clReleaseSampler(cl_sampler sampler)
{
   return ccl_release(sampler, CCL_SAMPLER) ? CL_SUCCESS : CL_INVALID_SAMPLER;
}

cl_int
clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size,
                 void *value, size_t *size_out)
{
   if (!ccl_is(sampler, CCL_SAMPLER))
      return CL_INVALID_SAMPLER;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_SAMPLER_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(sampler));
   case CL_SAMPLER_CONTEXT:
      return CCL_ANSWER(query, cl_context, sampler->context);
   case CL_SAMPLER_NORMALIZED_COORDS:
      return CCL_ANSWER(query, cl_bool, sampler->normalized);
   case CL_SAMPLER_ADDRESSING_MODE:
      return CCL_ANSWER(query, cl_addressing_mode, sampler->addressing);
   case CL_SAMPLER_FILTER_MODE:
      return CCL_ANSWER(query, cl_filter_mode, sampler->filter);
   case CL_SAMPLER_PROPERTIES:
      return ccl_answer(query, sampler->properties,
                        sampler->num_properties *
                           sizeof(cl_sampler_properties));
   default:
      return CL_INVALID_VALUE;
   }
}
