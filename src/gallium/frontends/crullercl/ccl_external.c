/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * cl_khr_external_memory for dma-bufs, and what all imports have in common.
 *
 * i915 orders every batch that uses a dma-buf against its other users. So an
 * acquire only has to wait, and a release only has to submit.
 */

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drm-uapi/drm_fourcc.h"
#include "frontend/winsys_handle.h"
#include "util/u_inlines.h"

#include "ccl_sharing.h"

struct properties {
   int fd;

   /* With the terminator. */
   size_t count;
};

static cl_int
parse_properties(cl_context context, const cl_mem_properties *list,
                 struct properties *parsed)
{
   const cl_mem_properties *next = list;
   bool has_devices = false;

   parsed->fd = -1;
   for (; next[0]; next++) {
      const cl_mem_properties name = *next++;

      if (name == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR && parsed->fd < 0 &&
          *next <= INT_MAX) {
         parsed->fd = (int)*next;
      } else if (name == CL_MEM_DEVICE_HANDLE_LIST_KHR && !has_devices &&
                 *next) {
         has_devices = true;
         for (; *next != CL_MEM_DEVICE_HANDLE_LIST_END_KHR; next++) {
            if (*next != (uintptr_t)context->device)
               return CL_INVALID_DEVICE;
         }
      } else {
         return CL_INVALID_PROPERTY;
      }
   }

   parsed->count = next - list + 1;
   return parsed->fd < 0 ? CL_INVALID_PROPERTY : CL_SUCCESS;
}

cl_int
ccl_check_properties(cl_context context, const cl_mem_properties *properties,
                     cl_mem_flags flags)
{
   struct properties parsed;

   if (!properties || !properties[0])
      return CL_SUCCESS;

   cl_int error = parse_properties(context, properties, &parsed);
   return !error && (flags & CCL_MEM_POINTER_FLAGS) ? CL_INVALID_VALUE : error;
}

cl_int
ccl_import_handle(cl_mem memory, struct winsys_handle *handle)
{
   struct pipe_screen *screen = memory->context->device->screen;
   const bool is_buffer = ccl_is_buffer(memory);
   const struct pipe_resource template = is_buffer
                                            ? ccl_buffer_template(memory->size)
                                            : ccl_image_template(memory);

   errno = 0;
   memory->resource =
      screen->resource_from_handle(screen, &template, handle, 0);
   if (!memory->resource)
      return errno == ENOMEM ? CL_OUT_OF_RESOURCES : CL_INVALID_VALUE;

   if (!is_buffer) {
      const struct cruller_rect rect =
         cruller_texture_rect(memory->resource, 0, 0, 0);

      memory->storage.row_pitch = memory->image.row_pitch = rect.row_pitch;
      memory->storage.slice_pitch = memory->size = rect.slice_pitch;
   }
   return CL_SUCCESS;
}

static bool
is_dma_buf(cl_context context, struct winsys_handle *handle)
{
   struct pipe_screen *screen = context->device->screen;
   const struct pipe_resource template = ccl_buffer_template(1);
   struct pipe_resource *byte =
      screen->resource_from_handle(screen, &template, handle, 0);
   const bool imported = byte != NULL;

   pipe_resource_reference(&byte, NULL);
   return imported;
}

cl_int
ccl_import_dma_buf(cl_mem memory, const cl_mem_properties *properties,
                   size_t row_pitch)
{
   struct properties parsed;

   if ((ccl_is_image(memory) && memory->type != CL_MEM_OBJECT_IMAGE1D &&
        memory->type != CL_MEM_OBJECT_IMAGE2D) ||
       row_pitch > CRULLER_MAX_ROW_PITCH)
      return CL_INVALID_IMAGE_DESCRIPTOR;

   cl_int error = parse_properties(memory->context, properties, &parsed);
   if (error)
      return error;

   const size_t bytes = parsed.count * sizeof(*properties);
   memory->import = calloc(1, sizeof(*memory->import) + bytes);
   if (!memory->import)
      return CL_OUT_OF_HOST_MEMORY;
   memory->import->num_properties = parsed.count;
   memcpy(memory->import->properties, properties, bytes);

   struct winsys_handle handle = {
      .type = WINSYS_HANDLE_TYPE_FD,
      .handle = parsed.fd,
      .stride = row_pitch,
      .modifier = DRM_FORMAT_MOD_INVALID,
   };
   error = ccl_import_handle(memory, &handle);
   if (error == CL_INVALID_VALUE) {
      return !is_dma_buf(memory->context, &handle) ? CL_INVALID_PROPERTY
             : ccl_is_buffer(memory)               ? CL_INVALID_BUFFER_SIZE
                                                   : CL_INVALID_IMAGE_SIZE;
   }

   /* The descriptor has become ours. */
   if (!error)
      close(parsed.fd);
   return error;
}

cl_int
ccl_place_staging(cl_context context, const size_t size[3],
                  struct ccl_place *place)
{
   /* The GPU copies fastest between whole dwords. */
   const size_t row_pitch = ALIGN_POT(size[0], sizeof(uint32_t));
   const size_t slice_pitch = row_pitch * size[1];

   place->memory =
      clCreateBuffer(context, 0, slice_pitch * size[2], NULL, NULL);
   if (!place->memory)
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;

   place->rows =
      (struct ccl_rows){place->memory->storage.data, row_pitch, slice_pitch};
   return CL_SUCCESS;
}

/* The host's half has to wait for earlier commands like any other, so each half
 * is a command. The application sees the second one's event.
 */
cl_int
ccl_enqueue_staged(const struct ccl_enqueue *enqueue, struct ccl_place to,
                   struct ccl_place from, const size_t size[3])
{
   struct ccl_enqueue first = *enqueue, second = *enqueue;
   struct ccl_place staged;
   cl_event between;

   cl_int error = ccl_place_staging(enqueue->queue->context, size, &staged);
   if (error)
      return error;

   first.event_out = &between;
   first.blocking = false;
   second.num_events = 1;
   second.events = &between;

   struct ccl_command *command = ccl_copy_command(staged, from, size);
   error = command ? ccl_enqueue(&first, command) : CL_OUT_OF_HOST_MEMORY;
   if (!error) {
      command = ccl_copy_command(to, staged, size);
      error = command ? ccl_enqueue(&second, command) : CL_OUT_OF_HOST_MEMORY;
      clReleaseEvent(between);
   }

   ccl_drop(staged.memory);
   return error;
}

static cl_int
check_dma_bufs(const struct ccl_enqueue *enqueue, cl_uint count,
               const cl_mem *objects)
{
   cl_int error = ccl_check_enqueue(enqueue);
   if (error)
      return error;
   if (!count != !objects)
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < count; i++) {
      if (!ccl_is(objects[i], CCL_MEMORY) || !objects[i]->import ||
          !objects[i]->import->num_properties)
         return CL_INVALID_MEM_OBJECT;
      if (objects[i]->context != enqueue->queue->context)
         return CL_INVALID_COMMAND_QUEUE;
   }
   return CL_SUCCESS;
}

static void
wait_for_writers(struct ccl_command *command, struct pipe_context *pipe)
{
   for (unsigned i = 0; i < command->num_held; i++)
      cruller_wait_for_writers(pipe, ((cl_mem)command->held[i])->resource);
}

cl_int
clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                      const cl_mem *objects, cl_uint num_events,
                                      const cl_event *events,
                                      cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {
      queue, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, num_events, events,
      event_out};

   cl_int error = check_dma_bufs(&enqueue, count, objects);
   if (error)
      return error;

   struct ccl_command *command = ccl_holding_command(count, objects);
   if (!command)
      return CL_OUT_OF_HOST_MEMORY;

   command->submit = wait_for_writers;
   return ccl_enqueue(&enqueue, command);
}

cl_int
clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue queue, cl_uint count,
                                      const cl_mem *objects, cl_uint num_events,
                                      const cl_event *events,
                                      cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {
      queue, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, num_events, events,
      event_out};

   cl_int error = check_dma_bufs(&enqueue, count, objects);
   if (!error)
      error = ccl_enqueue_holding(&enqueue, count, objects);
   if (!error)
      ccl_queue_flush(queue);
   return error;
}

cl_int
ccl_answer_handle_types(struct ccl_query query)
{
   return CCL_ANSWER(query, cl_external_memory_handle_type_khr,
                     CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR);
}

cl_int
ccl_get_sharing_info(cl_device_id device, cl_device_info name,
                     struct ccl_query query)
{
   switch (name) {
   case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
   case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR:
      return ccl_answer_handle_types(query);
   case CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL:
      return CCL_ANSWER(query, size_t, device->max_image_2d);
   case CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL:
      return CCL_ANSWER(query, size_t, CRULLER_MAX_PLANAR_HEIGHT);
   default:
      return CL_INVALID_VALUE;
   }
}
