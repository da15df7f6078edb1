/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Image formats: which OpenCL defines, and which of those a device has. */

#include <string.h>

#include "ccl_memory.h"

#define FORMATS(order, bits8, bits16, bits32)                                  \
   {{order, CL_UNORM_INT8}, PIPE_FORMAT_##bits8##_UNORM},                      \
      {{order, CL_UNORM_INT16}, PIPE_FORMAT_##bits16##_UNORM},                 \
      {{order, CL_SNORM_INT8}, PIPE_FORMAT_##bits8##_SNORM},                   \
      {{order, CL_SNORM_INT16}, PIPE_FORMAT_##bits16##_SNORM},                 \
      {{order, CL_SIGNED_INT8}, PIPE_FORMAT_##bits8##_SINT},                   \
      {{order, CL_SIGNED_INT16}, PIPE_FORMAT_##bits16##_SINT},                 \
      {{order, CL_SIGNED_INT32}, PIPE_FORMAT_##bits32##_SINT},                 \
      {{order, CL_UNSIGNED_INT8}, PIPE_FORMAT_##bits8##_UINT},                 \
      {{order, CL_UNSIGNED_INT16}, PIPE_FORMAT_##bits16##_UINT},               \
      {{order, CL_UNSIGNED_INT32}, PIPE_FORMAT_##bits32##_UINT},               \
      {{order, CL_HALF_FLOAT}, PIPE_FORMAT_##bits16##_FLOAT},                  \
   {                                                                           \
      {order, CL_FLOAT}, PIPE_FORMAT_##bits32##_FLOAT                          \
   }

static const struct format {
   cl_image_format format;
   enum pipe_format pipe_format;
} formats[] = {
   FORMATS(CL_R, R8, R16, R32),
   FORMATS(CL_RG, R8G8, R16G16, R32G32),
   FORMATS(CL_RGBA, R8G8B8A8, R16G16B16A16, R32G32B32A32),
   {{CL_BGRA, CL_UNORM_INT8}, PIPE_FORMAT_B8G8R8A8_UNORM},
   {{CL_DEPTH, CL_UNORM_INT16}, PIPE_FORMAT_R16_UNORM},
   {{CL_DEPTH, CL_FLOAT}, PIPE_FORMAT_R32_FLOAT},
   {{CL_NV12_INTEL, CL_UNORM_INT8}, PIPE_FORMAT_NV12},
};

/* Zero for a packed type, or for no type at all. */
static unsigned
channel_size(cl_channel_type type)
{
   switch (type) {
   case CL_SNORM_INT8:
   case CL_UNORM_INT8:
   case CL_SIGNED_INT8:
   case CL_UNSIGNED_INT8:
      return 1;
   case CL_SNORM_INT16:
   case CL_UNORM_INT16:
   case CL_SIGNED_INT16:
   case CL_UNSIGNED_INT16:
   case CL_HALF_FLOAT:
      return 2;
   case CL_SIGNED_INT32:
   case CL_UNSIGNED_INT32:
   case CL_FLOAT:
      return 4;
   default:
      return 0;
   }
}

unsigned
ccl_format_pixel_size(const cl_image_format *format)
{
   cl_channel_type type = format->image_channel_data_type;
   unsigned size = channel_size(type);

   switch (format->image_channel_order) {
   case CL_R:
   case CL_A:
   case CL_INTENSITY:
   case CL_LUMINANCE:
      return size;
   case CL_DEPTH:
      return type == CL_UNORM_INT16 || type == CL_FLOAT ? size : 0;
   case CL_NV12_INTEL:
      return type == CL_UNORM_INT8 ? size : 0;
   case CL_Rx:
   case CL_RG:
   case CL_RA:
      return 2 * size;
   case CL_RGx:
      return 3 * size;
   case CL_RGBA:
      return type == CL_UNORM_INT_101010_2 ? 4 : 4 * size;
   case CL_ARGB:
   case CL_BGRA:
   case CL_ABGR:
      return size == 1 ? 4 : 0;
   case CL_sRGB:
      return type == CL_UNORM_INT8 ? 3 : 0;
   case CL_sRGBx:
   case CL_sRGBA:
   case CL_sBGRA:
      return type == CL_UNORM_INT8 ? 4 : 0;
   case CL_RGB:
   case CL_RGBx:
      if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555)
         return 2;
      return type == CL_UNORM_INT_101010 ? 4 : 0;
   default:
      return 0;
   }
}

static bool
is_supported(cl_device_id device, const struct format *format,
             cl_mem_object_type type, cl_mem_flags flags)
{
   bool reads = !(flags & CL_MEM_WRITE_ONLY);
   bool writes = !(flags & (CL_MEM_READ_ONLY | CL_MEM_NO_ACCESS_INTEL));

   if (format->pipe_format == PIPE_FORMAT_NV12 && type != CL_MEM_OBJECT_IMAGE2D)
      return false;
   if (format->format.image_channel_order == CL_DEPTH &&
       ((type != CL_MEM_OBJECT_IMAGE2D &&
         type != CL_MEM_OBJECT_IMAGE2D_ARRAY) ||
        !ccl_names_contain(&device->extensions, "cl_khr_depth_images")))
      return false;

   return device->screen->is_format_supported(
      device->screen, format->pipe_format,
      type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? PIPE_BUFFER : PIPE_TEXTURE_2D, 0,
      0,
      (reads ? PIPE_BIND_SAMPLER_VIEW : 0) |
         (writes ? PIPE_BIND_SHADER_IMAGE : 0));
}

enum pipe_format
ccl_format_lookup(cl_device_id device, const cl_image_format *format,
                  cl_mem_object_type type, cl_mem_flags flags)
{
   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      if (memcmp(&formats[i].format, format, sizeof(*format)) == 0 &&
          is_supported(device, &formats[i], type, flags))
         return formats[i].pipe_format;
   }
   return PIPE_FORMAT_NONE;
}

cl_int
clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                           cl_mem_object_type type, cl_uint num_entries,
                           cl_image_format *entries, cl_uint *count_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return CL_INVALID_CONTEXT;
   if (!ccl_memory_flags_valid(flags & ~CL_MEM_KERNEL_READ_AND_WRITE) ||
       type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
       (entries && !num_entries))
      return CL_INVALID_VALUE;

   unsigned count = 0;
   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      if (!is_supported(context->device, &formats[i], type, flags))
         continue;
      if (entries && count < num_entries)
         entries[count] = formats[i].format;
      count++;
   }

   if (count_out)
      *count_out = count;
   return CL_SUCCESS;
}
