/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Maps and unmaps. The host can see most memory objects, so these only take
 * their place in the queue. But a host pointer that the GPU could not use, or
 * an import's staging buffer, has to be brought up to date, and read back.
 */

#include "ccl_sharing.h"

#define WRITE_FLAGS (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)

struct mapping {
   /* What the application sees. It holds a staging buffer, if there is one. */
   struct ccl_place place;
   struct ccl_box box;
   bool writes;
};

static cl_int
place_mapping(cl_mem memory, const struct ccl_box *box, struct ccl_place *place)
{
   if (ccl_import_of(memory))
      return ccl_place_staging(memory->context, box->size, place);

   place->rows = ccl_rows_at(memory->host.data ? memory->host : memory->storage,
                             box->origin);
   return CL_SUCCESS;
}

static cl_int
enqueue_update(const struct ccl_enqueue *enqueue, cl_mem memory,
               const struct mapping *mapping, bool needed)
{
   const struct ccl_box *box = &mapping->box;
   struct ccl_place host = mapping->place;
   struct ccl_place storage = {memory,
                               ccl_rows_at(memory->storage, box->origin)};
   if (!needed || host.rows.data == storage.rows.data)
      return ccl_enqueue_holding(enqueue, 2, (cl_mem[]){memory, host.memory});

   struct ccl_command *command =
      enqueue->type == CL_COMMAND_UNMAP_MEM_OBJECT
         ? ccl_copy_command(storage, host, box->size)
         : ccl_copy_command(host, storage, box->size);
   return command ? ccl_enqueue(enqueue, command) : CL_OUT_OF_HOST_MEMORY;
}

static bool
add_mapping(cl_mem memory, const struct mapping *mapping)
{
   simple_mtx_lock(&memory->lock);
   struct mapping *slot =
      util_dynarray_grow(&memory->mappings, struct mapping, 1);
   if (slot) {
      *slot = *mapping;
      p_atomic_inc(&memory->num_mappings);
   }
   simple_mtx_unlock(&memory->lock);
   return slot != NULL;
}

static bool
take_mapping(cl_mem memory, const void *pointer, struct mapping *taken)
{
   bool found = false;

   simple_mtx_lock(&memory->lock);
   util_dynarray_foreach_reverse(&memory->mappings, struct mapping, mapping) {
      if (mapping->place.rows.data == pointer) {
         *taken = *mapping;
         *mapping = util_dynarray_pop(&memory->mappings, struct mapping);
         p_atomic_dec(&memory->num_mappings);
         found = true;
         break;
      }
   }
   simple_mtx_unlock(&memory->lock);
   return found;
}

void
ccl_drop_mappings(cl_mem memory)
{
   util_dynarray_foreach(&memory->mappings, struct mapping, mapping)
      ccl_drop(mapping->place.memory);
   util_dynarray_fini(&memory->mappings);
}

static void *
map(const struct ccl_enqueue *enqueue, cl_mem memory, cl_map_flags flags,
    const struct ccl_box *box, struct ccl_rows *rows, cl_int *error_out)
{
   bool invalidates = flags & CL_MAP_WRITE_INVALIDATE_REGION;
   if ((flags & ~(CL_MAP_READ | WRITE_FLAGS)) ||
       (invalidates && flags != CL_MAP_WRITE_INVALIDATE_REGION))
      return ccl_fail(CL_INVALID_VALUE, error_out);
   if (!ccl_host_may(memory,
                     (flags & CL_MAP_READ ? CRULLER_ACCESS_READ : 0) |
                        (flags & WRITE_FLAGS ? CRULLER_ACCESS_WRITE : 0)))
      return ccl_fail(CL_INVALID_OPERATION, error_out);

   struct mapping mapping = {.box = *box, .writes = flags != CL_MAP_READ};
   cl_int error = place_mapping(memory, box, &mapping.place);
   if (error)
      return ccl_fail(error, error_out);

   *rows = mapping.place.rows;
   if (add_mapping(memory, &mapping)) {
      error = enqueue_update(enqueue, memory, &mapping, !invalidates);
      if (!error)
         return ccl_return(rows->data, CL_SUCCESS, error_out);
      take_mapping(memory, rows->data, &mapping);
   }

   ccl_drop(mapping.place.memory);
   return ccl_fail(error ? error : CL_OUT_OF_HOST_MEMORY, error_out);
}

void *
clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                   cl_map_flags flags, size_t offset, size_t size,
                   cl_uint num_events, const cl_event *events,
                   cl_event *event_out, cl_int *error_out)
{
   const struct ccl_enqueue enqueue = {
      queue, CL_COMMAND_MAP_BUFFER, num_events, events, event_out, blocking};
   const struct ccl_box box = {{offset, 0, 0}, {size, 1, 1}};

   cl_int error = ccl_check_buffer(&enqueue, buffer);
   if (error)
      return ccl_fail(error, error_out);
   if (!size || offset > buffer->size || size > buffer->size - offset)
      return ccl_fail(CL_INVALID_VALUE, error_out);

   return map(&enqueue, buffer, flags, &box, &(struct ccl_rows){0}, error_out);
}

void *
clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                  cl_map_flags flags, const size_t *origin,
                  const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                  cl_uint num_events, const cl_event *events,
                  cl_event *event_out, cl_int *error_out)
{
   const struct ccl_enqueue enqueue = {
      queue, CL_COMMAND_MAP_IMAGE, num_events, events, event_out, blocking};
   struct ccl_box box;

   cl_int error = ccl_check_image(&enqueue, image);
   if (!error)
      error = ccl_image_box(image, origin, region, &box);
   if (error)
      return ccl_fail(error, error_out);
   if (!row_pitch || (!slice_pitch && ccl_has_slices(image->type)))
      return ccl_fail(CL_INVALID_VALUE, error_out);

   struct ccl_rows rows = {0};
   void *pointer = map(&enqueue, image, flags, &box, &rows, error_out);

   *row_pitch = rows.row_pitch;
   if (slice_pitch)
      *slice_pitch = ccl_has_slices(image->type) ? rows.slice_pitch : 0;
   return pointer;
}

cl_int
clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                        cl_uint num_events, const cl_event *events,
                        cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_UNMAP_MEM_OBJECT,
                                       num_events, events, event_out};
   struct mapping mapping;

   cl_int error = ccl_is_image(memory) ? ccl_check_image(&enqueue, memory)
                                       : ccl_check_buffer(&enqueue, memory);
   if (error)
      return error;
   if (!take_mapping(memory, pointer, &mapping))
      return CL_INVALID_VALUE;

   error = enqueue_update(&enqueue, memory, &mapping, mapping.writes);

   /* After a failure the region is still mapped, and its bytes are kept. */
   if (!error || !add_mapping(memory, &mapping))
      ccl_drop(mapping.place.memory);
   return error;
}
