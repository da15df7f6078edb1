/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * cl_intel_planar_yuv. A kernel can read an NV12 image whole; all else is done
 * to images of its two planes, which are ordinary ones.
 */

#include "util/u_inlines.h"

#include "ccl_sharing.h"

cl_int
ccl_check_planar(cl_mem_flags flags, const cl_image_desc *description)
{
   if (!(flags & CL_MEM_HOST_NO_ACCESS))
      return CL_INVALID_VALUE;
   if (description->image_type != CL_MEM_OBJECT_IMAGE2D ||
       description->mem_object ||
       (description->image_width | description->image_height) % 4)
      return CL_INVALID_IMAGE_DESCRIPTOR;
   return description->image_height > CRULLER_MAX_PLANAR_HEIGHT
             ? CL_INVALID_IMAGE_SIZE
             : CL_SUCCESS;
}

cl_int
ccl_describe_plane(const cl_image_format *format, cl_image_desc *description)
{
   const size_t *extent = description->mem_object->image.extent;
   const size_t plane = description->image_depth;

   if (description->image_type != CL_MEM_OBJECT_IMAGE2D || plane > 1)
      return CL_INVALID_IMAGE_DESCRIPTOR;
   if (!format || format->image_channel_order != (plane ? CL_RG : CL_R) ||
       (format->image_channel_data_type != CL_UNORM_INT8 &&
        format->image_channel_data_type != CL_UNSIGNED_INT8))
      return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;

   description->image_width = extent[0] >> plane;
   description->image_height = extent[1] >> plane;
   description->image_row_pitch = description->mem_object->image.row_pitch;
   return CL_SUCCESS;
}

void
ccl_place_in_plane(cl_mem image, cl_mem parent, unsigned plane)
{
   const size_t below_luma[] = {0, parent->image.extent[1], 0};

   ccl_memory_share(image, parent, 0);
   if (plane == 0)
      return;

   pipe_resource_reference(&image->resource, parent->resource->next);
   image->storage = ccl_rows_at(parent->storage, below_luma);
   if (parent->host.data)
      image->host = ccl_rows_at(parent->host, below_luma);
}
