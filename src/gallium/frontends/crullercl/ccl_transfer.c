/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Copies and fills between places, and the calls that do them to buffers. */

#include "ccl_transfer.h"

#include <string.h>

#include "util/bitscan.h"

#include "ccl_sharing.h"

struct transfer {
   struct ccl_command command;
   struct ccl_place to, from;
   size_t size[3];

   /* A fill's. */
   unsigned pattern_size;
   uint8_t pattern[];
};

static struct cruller_rect
rect_of(struct ccl_place place)
{
   cl_mem memory = place.memory;
   return (struct cruller_rect){
      .resource = memory->resource,
      .offset = memory->offset +
                ((uintptr_t)place.rows.data - (uintptr_t)memory->storage.data),
      .row_pitch = place.rows.row_pitch,
      .slice_pitch = place.rows.slice_pitch,
   };
}

static void
transfer_on_gpu(struct ccl_command *command, struct pipe_context *pipe)
{
   const struct transfer *transfer = (struct transfer *)command;
   const uint32_t size[] = {transfer->size[0], transfer->size[1],
                            transfer->size[2]};
   const struct cruller_rect to = rect_of(transfer->to);

   if (transfer->pattern_size) {
      cruller_fill_rect(pipe, &to, size, transfer->pattern,
                        transfer->pattern_size);
   } else {
      const struct cruller_rect from = rect_of(transfer->from);
      cruller_copy_rect(pipe, &to, &from, size);
   }
}

static void
transfer_on_host(struct ccl_command *command)
{
   const struct transfer *transfer = (struct transfer *)command;
   ccl_rows_copy(transfer->to.rows, transfer->from.rows, transfer->size);
}

static void
update_on_host(struct ccl_command *command)
{
   const struct transfer *transfer = (struct transfer *)command;
   ccl_rows_update(transfer->to.rows, transfer->from.rows, transfer->size);
}

static struct transfer *
create_transfer(struct ccl_place to, const size_t size[3],
                unsigned pattern_size)
{
   struct transfer *transfer =
      ccl_command_create(sizeof(*transfer) + pattern_size, 2);
   if (transfer) {
      ccl_command_hold(&transfer->command, to.memory);
      transfer->to = to;
      transfer->pattern_size = pattern_size;
      memcpy(transfer->size, size, sizeof(transfer->size));
   }
   return transfer;
}

/* Whether it points into what CL_MEM_USE_HOST_PTR gave the object. */
static bool
is_host_pointer(cl_mem memory, const uint8_t *pointer)
{
   return memory->host.data &&
          (uintptr_t)pointer - (uintptr_t)memory->host.data < memory->size;
}

struct ccl_command *
ccl_copy_command(struct ccl_place to, struct ccl_place from,
                 const size_t size[3])
{
   struct transfer *transfer = create_transfer(to, size, 0);
   if (!transfer)
      return NULL;

   ccl_command_hold(&transfer->command, from.memory);
   transfer->from = from;
   if (to.memory && from.memory)
      transfer->command.submit = transfer_on_gpu;
   else if (from.memory && is_host_pointer(from.memory, to.rows.data))
      transfer->command.finish = update_on_host;
   else
      transfer->command.finish = transfer_on_host;
   return &transfer->command;
}

/* Rows never overlap their neighbours and come in the order of their
 * addresses, so the two sets can be merged like sorted lists.
 */
static bool
rows_overlap(struct ccl_rows a, struct ccl_rows b, const size_t size[3])
{
   size_t count = size[1] * size[2];

   for (size_t i = 0, j = 0; i < count && j < count;) {
      const uintptr_t row_a =
         (uintptr_t)ccl_rows_at(a, (size_t[]){0, i % size[1], i / size[1]})
            .data;
      const uintptr_t row_b =
         (uintptr_t)ccl_rows_at(b, (size_t[]){0, j % size[1], j / size[1]})
            .data;

      if (row_a + size[0] <= row_b)
         i++;
      else if (row_b + size[0] <= row_a)
         j++;
      else
         return true;
   }
   return false;
}

cl_int
ccl_enqueue_copy(const struct ccl_enqueue *enqueue, struct ccl_place to,
                 struct ccl_place from, const size_t size[3])
{
   if (!to.memory && !ccl_host_may(from.memory, CRULLER_ACCESS_READ))
      return CL_INVALID_OPERATION;
   if (!from.memory && !ccl_host_may(to.memory, CRULLER_ACCESS_WRITE))
      return CL_INVALID_OPERATION;
   if (size[0] == 0)
      return ccl_enqueue(enqueue, NULL);
   if (to.memory && from.memory &&
       to.memory->resource == from.memory->resource &&
       rows_overlap(to.rows, from.rows, size))
      return CL_MEM_COPY_OVERLAP;
   if ((!to.memory && ccl_import_of(from.memory)) ||
       (!from.memory && ccl_import_of(to.memory)))
      return ccl_enqueue_staged(enqueue, to, from, size);

   struct ccl_command *command = ccl_copy_command(to, from, size);
   return command ? ccl_enqueue(enqueue, command) : CL_OUT_OF_HOST_MEMORY;
}

cl_int
ccl_enqueue_fill(const struct ccl_enqueue *enqueue, struct ccl_place to,
                 const size_t size[3], const void *pattern,
                 unsigned pattern_size)
{
   struct transfer *transfer = create_transfer(to, size, pattern_size);
   if (!transfer)
      return CL_OUT_OF_HOST_MEMORY;

   memcpy(transfer->pattern, pattern, pattern_size);
   transfer->command.submit = transfer_on_gpu;
   return ccl_enqueue(enqueue, &transfer->command);
}

static cl_int
check_memory(const struct ccl_enqueue *enqueue, cl_mem memory, bool valid)
{
   cl_int error = ccl_check_enqueue(enqueue);
   if (error)
      return error;
   if (!valid)
      return CL_INVALID_MEM_OBJECT;
   return memory->context == enqueue->queue->context
             ? ccl_check_acquired(memory)
             : CL_INVALID_CONTEXT;
}

cl_int
ccl_check_buffer(const struct ccl_enqueue *enqueue, cl_mem buffer)
{
   return check_memory(enqueue, buffer, ccl_is_buffer(buffer));
}

cl_int
ccl_check_image(const struct ccl_enqueue *enqueue, cl_mem image)
{
   return check_memory(enqueue, image, ccl_is_image(image));
}

cl_int
ccl_place_rect(cl_mem buffer, const void *pointer, const size_t *origin,
               const size_t *size, size_t row_pitch, size_t slice_pitch,
               struct ccl_place *place)
{
   if ((!buffer && !pointer) || !origin || !size || !size[0] || !size[1] ||
       !size[2])
      return CL_INVALID_VALUE;

   size_t slice_size;
   row_pitch = row_pitch ? row_pitch : size[0];
   if (row_pitch < size[0] ||
       __builtin_mul_overflow(row_pitch, size[1], &slice_size))
      return CL_INVALID_VALUE;

   slice_pitch = slice_pitch ? slice_pitch : slice_size;
   if (slice_pitch < slice_size)
      return CL_INVALID_VALUE;

   const size_t pitches[] = {1, row_pitch, slice_pitch};
   size_t last_byte = 0;
   for (unsigned i = 0; i < 3; i++) {
      size_t last;
      if (__builtin_add_overflow(origin[i], size[i] - 1, &last) ||
          __builtin_mul_overflow(last, pitches[i], &last) ||
          __builtin_add_overflow(last_byte, last, &last_byte))
         return CL_INVALID_VALUE;
   }
   if (buffer && last_byte >= buffer->size)
      return CL_INVALID_VALUE;

   uint8_t *data = buffer ? buffer->storage.data : (uint8_t *)pointer;
   place->memory = buffer;
   place->rows =
      ccl_rows_at((struct ccl_rows){data, row_pitch, slice_pitch}, origin);
   return CL_SUCCESS;
}

/* One side of a transfer, as the application describes it. */
struct side {
   bool on_host;
   cl_mem buffer;
   const void *pointer;
   const size_t *origin;
   size_t row_pitch, slice_pitch;
};

static cl_int
check_sides(const struct ccl_enqueue *enqueue, struct side to, struct side from)
{
   cl_int error =
      to.on_host ? CL_SUCCESS : ccl_check_buffer(enqueue, to.buffer);
   return error || from.on_host ? error
                                : ccl_check_buffer(enqueue, from.buffer);
}

static bool
place_side(struct side side, const size_t *size, struct ccl_place *place)
{
   return !ccl_place_rect(side.buffer, side.pointer, side.origin, size,
                          side.row_pitch, side.slice_pitch, place) &&
          place->rows.slice_pitch % place->rows.row_pitch == 0;
}

static cl_int
copy_rect(struct ccl_enqueue enqueue, struct side to, struct side from,
          const size_t *size)
{
   struct ccl_place to_place, from_place;

   cl_int error = check_sides(&enqueue, to, from);
   if (error)
      return error;
   if (!place_side(to, size, &to_place) || !place_side(from, size, &from_place))
      return CL_INVALID_VALUE;
   if (to.buffer == from.buffer &&
       to_place.rows.row_pitch != from_place.rows.row_pitch &&
       to_place.rows.slice_pitch != from_place.rows.slice_pitch)
      return CL_INVALID_VALUE;

   return ccl_enqueue_copy(&enqueue, to_place, from_place, size);
}

/* Unlike a rectangle, a range may be empty. */
static bool
place_range(struct side side, size_t offset, size_t size,
            struct ccl_place *place)
{
   cl_mem buffer = side.buffer;
   if (buffer ? offset > buffer->size || size > buffer->size - offset
              : !side.pointer)
      return false;

   uint8_t *data = buffer ? buffer->storage.data : (uint8_t *)side.pointer;
   *place = (struct ccl_place){buffer,
                               ccl_rows_at((struct ccl_rows){data, size, size},
                                           (size_t[]){offset, 0, 0})};
   return true;
}

static cl_int
copy_range(struct ccl_enqueue enqueue, struct side to, size_t to_offset,
           struct side from, size_t from_offset, size_t size)
{
   struct ccl_place to_place, from_place;

   cl_int error = check_sides(&enqueue, to, from);
   if (error)
      return error;
   if (!place_range(to, to_offset, size, &to_place) ||
       !place_range(from, from_offset, size, &from_place))
      return CL_INVALID_VALUE;

   return ccl_enqueue_copy(&enqueue, to_place, from_place,
                           (size_t[]){size, 1, 1});
}

cl_int
clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                    size_t offset, size_t size, void *pointer,
                    cl_uint num_events, const cl_event *events,
                    cl_event *event_out)
{
   return copy_range((struct ccl_enqueue){queue, CL_COMMAND_READ_BUFFER,
                                          num_events, events, event_out,
                                          blocking},
                     (struct side){.on_host = true, .pointer = pointer}, 0,
                     (struct side){.buffer = buffer}, offset, size);
}

cl_int
clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                     size_t offset, size_t size, const void *pointer,
                     cl_uint num_events, const cl_event *events,
                     cl_event *event_out)
{
   return copy_range(
      (struct ccl_enqueue){queue, CL_COMMAND_WRITE_BUFFER, num_events, events,
                           event_out, blocking},
      (struct side){.buffer = buffer}, offset,
      (struct side){.on_host = true, .pointer = pointer}, 0, size);
}

cl_int
clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to,
                    size_t from_offset, size_t to_offset, size_t size,
                    cl_uint num_events, const cl_event *events,
                    cl_event *event_out)
{
   return copy_range((struct ccl_enqueue){queue, CL_COMMAND_COPY_BUFFER,
                                          num_events, events, event_out},
                     (struct side){.buffer = to}, to_offset,
                     (struct side){.buffer = from}, from_offset, size);
}

cl_int
clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t *origin, const size_t *host_origin,
                        const size_t *region, size_t row_pitch,
                        size_t slice_pitch, size_t host_row_pitch,
                        size_t host_slice_pitch, void *pointer,
                        cl_uint num_events, const cl_event *events,
                        cl_event *event_out)
{
   return copy_rect(
      (struct ccl_enqueue){queue, CL_COMMAND_READ_BUFFER_RECT, num_events,
                           events, event_out, blocking},
      (struct side){true, NULL, pointer, host_origin, host_row_pitch,
                    host_slice_pitch},
      (struct side){false, buffer, NULL, origin, row_pitch, slice_pitch},
      region);
}

cl_int
clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer,
                         cl_bool blocking, const size_t *origin,
                         const size_t *host_origin, const size_t *region,
                         size_t row_pitch, size_t slice_pitch,
                         size_t host_row_pitch, size_t host_slice_pitch,
                         const void *pointer, cl_uint num_events,
                         const cl_event *events, cl_event *event_out)
{
   return copy_rect(
      (struct ccl_enqueue){queue, CL_COMMAND_WRITE_BUFFER_RECT, num_events,
                           events, event_out, blocking},
      (struct side){false, buffer, NULL, origin, row_pitch, slice_pitch},
      (struct side){true, NULL, pointer, host_origin, host_row_pitch,
                    host_slice_pitch},
      region);
}

cl_int
clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                        const size_t *from_origin, const size_t *to_origin,
                        const size_t *region, size_t from_row_pitch,
                        size_t from_slice_pitch, size_t to_row_pitch,
                        size_t to_slice_pitch, cl_uint num_events,
                        const cl_event *events, cl_event *event_out)
{
   return copy_rect(
      (struct ccl_enqueue){queue, CL_COMMAND_COPY_BUFFER_RECT, num_events,
                           events, event_out},
      (struct side){false, to, NULL, to_origin, to_row_pitch, to_slice_pitch},
      (struct side){false, from, NULL, from_origin, from_row_pitch,
                    from_slice_pitch},
      region);
}

cl_int
clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                    size_t pattern_size, size_t offset, size_t size,
                    cl_uint num_events, const cl_event *events,
                    cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_FILL_BUFFER,
                                       num_events, events, event_out};
   cl_int error = ccl_check_buffer(&enqueue, buffer);
   if (error)
      return error;

   struct ccl_place to;
   if (!pattern || !util_is_power_of_two_nonzero64(pattern_size) ||
       pattern_size > CRULLER_MAX_PATTERN_BYTES ||
       (offset | size) % pattern_size ||
       !place_range((struct side){.buffer = buffer}, offset, size, &to))
      return CL_INVALID_VALUE;

   return size ? ccl_enqueue_fill(&enqueue, to, (size_t[]){size, 1, 1}, pattern,
                                  pattern_size)
               : ccl_enqueue(&enqueue, NULL);
}

/* The host and the GPU share all memory, so nothing has anywhere to go. */
cl_int
clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint num_objects,
                           const cl_mem *objects, cl_mem_migration_flags flags,
                           cl_uint num_events, const cl_event *events,
                           cl_event *event_out)
{
   const cl_mem_migration_flags known =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS,
                                       num_events, events, event_out};

   cl_int error = ccl_check_enqueue(&enqueue);
   if (!error && (!num_objects || !objects || (flags & ~known)))
      error = CL_INVALID_VALUE;
   for (unsigned i = 0; !error && i < num_objects; i++)
      error =
         check_memory(&enqueue, objects[i], ccl_is(objects[i], CCL_MEMORY));
   return error ? error : ccl_enqueue_holding(&enqueue, num_objects, objects);
}
