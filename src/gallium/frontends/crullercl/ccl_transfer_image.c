/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The calls that read, write, copy and fill images. */

#include <string.h>

#include "util/format/u_format.h"

#include "ccl_sharing.h"

static cl_int
place_image(const struct ccl_enqueue *enqueue, cl_mem image,
            const size_t *origin, const size_t *region, struct ccl_box *box,
            struct ccl_place *place)
{
   cl_int error = ccl_check_image(enqueue, image);
   if (!error && ccl_is_planar(image))
      error = CL_INVALID_OPERATION;
   if (!error)
      error = ccl_image_box(image, origin, region, box);
   if (!error)
      *place =
         (struct ccl_place){image, ccl_rows_at(image->storage, box->origin)};
   return error;
}

static cl_int
transfer_with_host(struct ccl_enqueue enqueue, cl_mem image,
                   const size_t *origin, const size_t *region, size_t row_pitch,
                   size_t slice_pitch, const void *pointer)
{
   struct ccl_box box;
   struct ccl_place pixels, host;

   cl_int error = place_image(&enqueue, image, origin, region, &box, &pixels);
   if (error)
      return error;

   /* Programs pass a 2D image's size here, and other drivers let them. */
   error = ccl_place_rect(NULL, pointer, (size_t[3]){0}, box.size, row_pitch,
                          ccl_has_slices(image->type) ? slice_pitch : 0, &host);
   if (error)
      return error;

   return enqueue.type == CL_COMMAND_READ_IMAGE
             ? ccl_enqueue_copy(&enqueue, host, pixels, box.size)
             : ccl_enqueue_copy(&enqueue, pixels, host, box.size);
}

cl_int
clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                   const size_t *origin, const size_t *region, size_t row_pitch,
                   size_t slice_pitch, void *pointer, cl_uint num_events,
                   const cl_event *events, cl_event *event_out)
{
   return transfer_with_host(
      (struct ccl_enqueue){queue, CL_COMMAND_READ_IMAGE, num_events, events,
                           event_out, blocking},
      image, origin, region, row_pitch, slice_pitch, pointer);
}

cl_int
clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                    const size_t *origin, const size_t *region,
                    size_t row_pitch, size_t slice_pitch, const void *pointer,
                    cl_uint num_events, const cl_event *events,
                    cl_event *event_out)
{
   return transfer_with_host(
      (struct ccl_enqueue){queue, CL_COMMAND_WRITE_IMAGE, num_events, events,
                           event_out, blocking},
      image, origin, region, row_pitch, slice_pitch, pointer);
}

cl_int
clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to,
                   const size_t *from_origin, const size_t *to_origin,
                   const size_t *region, cl_uint num_events,
                   const cl_event *events, cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_COPY_IMAGE, num_events,
                                       events, event_out};
   struct ccl_box from_box, to_box;
   struct ccl_place from_place, to_place;

   cl_int error =
      place_image(&enqueue, from, from_origin, region, &from_box, &from_place);
   if (!error)
      error = place_image(&enqueue, to, to_origin, region, &to_box, &to_place);
   if (error)
      return error;
   if (memcmp(&from->image.format, &to->image.format,
              sizeof(cl_image_format)) != 0)
      return CL_IMAGE_FORMAT_MISMATCH;

   /* The layers of a 1D array meet the rows of another type of image. */
   if (from_box.size[1] < to_box.size[1]) {
      from_place.rows.row_pitch = from_place.rows.slice_pitch;
      from_box = to_box;
   } else if (to_box.size[1] < from_box.size[1]) {
      to_place.rows.row_pitch = to_place.rows.slice_pitch;
   }
   return ccl_enqueue_copy(&enqueue, to_place, from_place, from_box.size);
}

static cl_int
transfer_with_buffer(struct ccl_enqueue enqueue, cl_mem image,
                     const size_t *origin, const size_t *region, cl_mem buffer,
                     size_t offset)
{
   struct ccl_box box;
   struct ccl_place pixels, bytes;

   cl_int error = ccl_check_buffer(&enqueue, buffer);
   if (!error)
      error = place_image(&enqueue, image, origin, region, &box, &pixels);
   if (!error && image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER &&
       image->parent == buffer)
      error = CL_INVALID_MEM_OBJECT;
   if (!error)
      error = ccl_place_rect(buffer, NULL, (size_t[]){offset, 0, 0}, box.size,
                             0, 0, &bytes);
   if (error)
      return error;

   return enqueue.type == CL_COMMAND_COPY_IMAGE_TO_BUFFER
             ? ccl_enqueue_copy(&enqueue, bytes, pixels, box.size)
             : ccl_enqueue_copy(&enqueue, pixels, bytes, box.size);
}

cl_int
clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                           const size_t *origin, const size_t *region,
                           size_t offset, cl_uint num_events,
                           const cl_event *events, cl_event *event_out)
{
   return transfer_with_buffer(
      (struct ccl_enqueue){queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, num_events,
                           events, event_out},
      image, origin, region, buffer, offset);
}

cl_int
clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                           size_t offset, const size_t *origin,
                           const size_t *region, cl_uint num_events,
                           const cl_event *events, cl_event *event_out)
{
   return transfer_with_buffer(
      (struct ccl_enqueue){queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, num_events,
                           events, event_out},
      image, origin, region, buffer, offset);
}

cl_int
clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color,
                   const size_t *origin, const size_t *region,
                   cl_uint num_events, const cl_event *events,
                   cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_FILL_IMAGE, num_events,
                                       events, event_out};
   struct ccl_box box;
   struct ccl_place to;

   cl_int error = place_image(&enqueue, image, origin, region, &box, &to);
   if (error)
      return error;
   if (!color)
      return CL_INVALID_VALUE;

   /* A depth is one float, where a colour has four channels. */
   bool is_depth = image->image.format.image_channel_order == CL_DEPTH;
   uint32_t channels[4] = {0}, pixel[4];
   memcpy(channels, color, is_depth ? sizeof(float) : sizeof(channels));
   util_format_pack_rgba(image->image.pipe_format, pixel, channels, 1);
   return ccl_enqueue_fill(&enqueue, to, box.size, pixel,
                           image->image.pixel_size);
}
