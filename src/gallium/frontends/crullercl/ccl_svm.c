/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Makes and finds allocations of shared virtual memory, and enqueues commands
 * on them. The host and the GPU use the same pages, so a map only waits.
 */

#include "ccl_svm.h"

#include <string.h>

#include "util/u_inlines.h"

#include "ccl_transfer.h"

/* Allocations are whole pages. */
#define MAX_ALIGNMENT 4096

typedef void(CL_CALLBACK *free_function)(cl_command_queue, cl_uint, void **,
                                         void *);

struct release {
   struct ccl_command command;
   cl_command_queue queue;
   free_function notify;
   void *data;

   cl_uint count;
   void *pointers[];
};

/* Without a shared cache, the GPU can write only whole lines to the host. */
cl_device_svm_capabilities
ccl_svm_capabilities(cl_device_id device)
{
   if (!cruller_target_has_a64(device->info->target))
      return 0;

   return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
          (device->info->has_llc ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0);
}

static int
compare_with_pointer(const struct rb_node *node, const void *pointer)
{
   const struct _cl_mem *allocation =
      rb_node_data(struct _cl_mem, node, svm_node);
   const uintptr_t start = (uintptr_t)allocation->storage.data;

   /* The end counts as inside, and a page lies before the next allocation. */
   return (uintptr_t)pointer < start                      ? -1
          : (uintptr_t)pointer > start + allocation->size ? 1
                                                          : 0;
}

static int
compare_allocations(const struct rb_node *a, const struct rb_node *b)
{
   return compare_with_pointer(
      a, rb_node_data(struct _cl_mem, b, svm_node)->storage.data);
}

/* With the context's lock. */
static cl_mem
search(cl_context context, const void *pointer)
{
   struct rb_node *node =
      rb_tree_search(&context->svm_allocations, pointer, compare_with_pointer);

   return node ? rb_node_data(struct _cl_mem, node, svm_node) : NULL;
}

cl_mem
ccl_svm_find(cl_context context, const void *pointer)
{
   mtx_lock(&context->lock);
   cl_mem allocation = ccl_hold(search(context, pointer));
   mtx_unlock(&context->lock);
   return allocation;
}

cl_int
ccl_svm_adopt(cl_mem buffer)
{
   cl_mem allocation = ccl_svm_find(buffer->context, buffer->host.data);
   if (!allocation)
      return CL_SUCCESS;

   const size_t offset = ccl_svm_offset(allocation, buffer->host.data);
   const bool fits = buffer->size <= allocation->size - offset;

   /* A surface starts on a dword. */
   buffer->uses_svm = true;
   if (fits && offset % sizeof(uint32_t) == 0) {
      pipe_resource_reference(&buffer->resource, allocation->resource);
      buffer->offset = offset;
      buffer->storage = buffer->host;
   }

   ccl_drop(allocation);
   return fits ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE;
}

void *
clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size,
           cl_uint alignment)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return NULL;

   const bool fine_grained = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER;
   const cl_mem_flags access = flags & ~CL_MEM_SVM_FINE_GRAIN_BUFFER;
   cl_device_id device = context->device;

   if (!(ccl_svm_capabilities(device) &
         (fine_grained ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                       : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) ||
       (access & ~CCL_MEM_KERNEL_FLAGS) || !ccl_memory_flags_valid(access) ||
       size == 0 || !ccl_size_is_allowed(context, size) ||
       !util_is_power_of_two_or_zero(alignment) || alignment > MAX_ALIGNMENT)
      return NULL;

   cl_mem allocation =
      ccl_memory_create(context, CL_MEM_OBJECT_BUFFER, access, size);
   if (!allocation)
      return NULL;

   const struct pipe_resource template = ccl_buffer_template(size);
   allocation->resource =
      cruller_svm_create(device->screen, &template, fine_grained);

   uint8_t *pointer = allocation->resource
                         ? ccl_resource_address(context, allocation->resource)
                         : NULL;
   if (!pointer) {
      ccl_drop(allocation);
      return NULL;
   }

   allocation->storage.data = pointer;
   allocation->is_svm = true;
   mtx_lock(&context->lock);
   rb_tree_insert(&context->svm_allocations, &allocation->svm_node,
                  compare_allocations);
   mtx_unlock(&context->lock);
   return pointer;
}

/* Commands that use the allocation keep its pages until they end. */
void
clSVMFree(cl_context context, void *pointer)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return;

   mtx_lock(&context->lock);
   cl_mem allocation = search(context, pointer);
   const bool found = allocation && allocation->storage.data == pointer;
   if (found)
      rb_tree_remove(&context->svm_allocations, &allocation->svm_node);
   mtx_unlock(&context->lock);

   if (found)
      ccl_drop(allocation);
}

static cl_int
check_enqueue(const struct ccl_enqueue *enqueue)
{
   cl_int error = ccl_check_enqueue(enqueue);

   return !error && !ccl_svm_capabilities(enqueue->queue->context->device)
             ? CL_INVALID_OPERATION
             : error;
}

/* False if the bytes pass the end of their allocation. Either way, the caller
 * drops the place's memory.
 */
static bool
find_place(const struct ccl_enqueue *enqueue, const void *pointer, size_t size,
           struct ccl_place *place)
{
   cl_mem allocation = ccl_svm_find(enqueue->queue->context, pointer);

   *place = (struct ccl_place){allocation, {(uint8_t *)pointer, size, size}};
   return pointer &&
          (!allocation ||
           size <= allocation->size - ccl_svm_offset(allocation, pointer));
}

static bool
is_allocated(const struct ccl_enqueue *enqueue, const void *pointer,
             size_t size)
{
   struct ccl_place place;
   const bool fits = find_place(enqueue, pointer, size, &place);

   ccl_drop(place.memory);
   return fits && place.memory;
}

static void
free_pointers(struct ccl_command *command)
{
   struct release *release = (struct release *)command;

   if (release->notify) {
      release->notify(release->queue, release->count, release->pointers,
                      release->data);
      return;
   }

   for (unsigned i = 0; i < release->count; i++)
      clSVMFree(release->queue->context, release->pointers[i]);
}

cl_int
clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void **pointers,
                 free_function notify, void *data, cl_uint num_events,
                 const cl_event *events, cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_SVM_FREE, num_events,
                                       events, event_out};
   cl_int error = check_enqueue(&enqueue);
   if (error)
      return error;
   if (!count != !pointers)
      return CL_INVALID_VALUE;

   struct release *release =
      ccl_command_create(sizeof(*release) + count * sizeof(void *), 0);
   if (!release)
      return CL_OUT_OF_HOST_MEMORY;

   release->command.finish = free_pointers;
   release->queue = queue;
   release->notify = notify;
   release->data = data;
   release->count = count;
   for (unsigned i = 0; i < count; i++)
      release->pointers[i] = pointers[i];
   return ccl_enqueue(&enqueue, &release->command);
}

static cl_int
enqueue_copy(const struct ccl_enqueue *enqueue, struct ccl_place to,
             struct ccl_place from, size_t size)
{
   const uintptr_t a = (uintptr_t)to.rows.data, b = (uintptr_t)from.rows.data;

   if (MAX2(a, b) - MIN2(a, b) < size)
      return CL_MEM_COPY_OVERLAP;
   if (!size)
      return ccl_enqueue(enqueue, NULL);

   struct ccl_command *command =
      ccl_copy_command(to, from, (size_t[]){size, 1, 1});
   return command ? ccl_enqueue(enqueue, command) : CL_OUT_OF_HOST_MEMORY;
}

cl_int
clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *destination,
                   const void *source, size_t size, cl_uint num_events,
                   const cl_event *events, cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {
      queue, CL_COMMAND_SVM_MEMCPY, num_events, events, event_out, blocking};
   cl_int error = check_enqueue(&enqueue);
   if (error)
      return error;

   struct ccl_place to, from;
   bool valid = find_place(&enqueue, destination, size, &to);
   valid &= find_place(&enqueue, source, size, &from);

   error = valid ? enqueue_copy(&enqueue, to, from, size) : CL_INVALID_VALUE;
   ccl_drop(to.memory);
   ccl_drop(from.memory);
   return error;
}

cl_int
clEnqueueSVMMemFill(cl_command_queue queue, void *destination,
                    const void *pattern, size_t pattern_size, size_t size,
                    cl_uint num_events, const cl_event *events,
                    cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_SVM_MEMFILL,
                                       num_events, events, event_out};
   cl_int error = check_enqueue(&enqueue);
   if (error)
      return error;

   struct ccl_place to;
   if (!find_place(&enqueue, destination, size, &to) || !to.memory ||
       !pattern || !util_is_power_of_two_nonzero64(pattern_size) ||
       pattern_size > CRULLER_MAX_PATTERN_BYTES ||
       ((uintptr_t)destination | size) % pattern_size)
      error = CL_INVALID_VALUE;
   else if (!size)
      error = ccl_enqueue(&enqueue, NULL);
   else
      error = ccl_enqueue_fill(&enqueue, to, (size_t[]){size, 1, 1}, pattern,
                               pattern_size);

   ccl_drop(to.memory);
   return error;
}

cl_int
clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                void *pointer, size_t size, cl_uint num_events,
                const cl_event *events, cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue,  CL_COMMAND_SVM_MAP, num_events,
                                       events, event_out,          blocking};
   cl_int error = check_enqueue(&enqueue);
   if (error)
      return error;

   if (!size || !is_allocated(&enqueue, pointer, size) ||
       ((flags & ~(CL_MAP_READ | CL_MAP_WRITE)) &&
        flags != CL_MAP_WRITE_INVALIDATE_REGION))
      return CL_INVALID_VALUE;
   return ccl_enqueue(&enqueue, NULL);
}

cl_int
clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint num_events,
                  const cl_event *events, cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_SVM_UNMAP, num_events,
                                       events, event_out};
   cl_int error = check_enqueue(&enqueue);
   if (error)
      return error;

   return is_allocated(&enqueue, pointer, 0) ? ccl_enqueue(&enqueue, NULL)
                                             : CL_INVALID_VALUE;
}

cl_int
clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count,
                       const void **pointers, const size_t *sizes,
                       cl_mem_migration_flags flags, cl_uint num_events,
                       const cl_event *events, cl_event *event_out)
{
   const cl_mem_migration_flags known =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
   const struct ccl_enqueue enqueue = {queue, CL_COMMAND_SVM_MIGRATE_MEM,
                                       num_events, events, event_out};
   cl_int error = check_enqueue(&enqueue);
   if (error)
      return error;
   if (!count || !pointers || (flags & ~known))
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < count; i++) {
      if (!is_allocated(&enqueue, pointers[i], sizes ? sizes[i] : 0))
         return CL_INVALID_VALUE;
   }
   return ccl_enqueue(&enqueue, NULL);
}
