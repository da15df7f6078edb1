/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What memory objects share, and the making of buffers and sub-buffers. */

#include "ccl_memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/u_inlines.h"

#include "ccl_sharing.h"
#include "ccl_svm.h"

static void
copy_rows(struct ccl_rows to, struct ccl_rows from, const size_t size[3],
          bool only_changes)
{
   /* Reading a buffer into its own host pointer is allowed, and common. */
   if (to.data == from.data && to.row_pitch == from.row_pitch &&
       to.slice_pitch == from.slice_pitch)
      return;

   for (size_t z = 0; z < size[2]; z++) {
      for (size_t y = 0; y < size[1]; y++) {
         const size_t origin[] = {0, y, z};
         uint8_t *row = ccl_rows_at(to, origin).data;
         const uint8_t *source = ccl_rows_at(from, origin).data;

         if (!only_changes || memcmp(row, source, size[0]) != 0)
            memmove(row, source, size[0]);
      }
   }
}

void
ccl_rows_copy(struct ccl_rows to, struct ccl_rows from, const size_t size[3])
{
   copy_rows(to, from, size, false);
}

void
ccl_rows_update(struct ccl_rows to, struct ccl_rows from, const size_t size[3])
{
   copy_rows(to, from, size, true);
}

bool
ccl_memory_flags_valid(cl_mem_flags flags)
{
   const cl_mem_flags known = CCL_MEM_KERNEL_FLAGS | CCL_MEM_POINTER_FLAGS |
                              CCL_MEM_HOST_FLAGS |
                              CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL;

   return !(flags & ~known) &&
          util_is_power_of_two_or_zero(flags & CCL_MEM_KERNEL_FLAGS) &&
          util_is_power_of_two_or_zero(flags & CCL_MEM_HOST_FLAGS) &&
          (!(flags & CL_MEM_USE_HOST_PTR) ||
           (flags & CCL_MEM_POINTER_FLAGS) == CL_MEM_USE_HOST_PTR);
}

cl_int
ccl_check_host_pointer(cl_mem_flags flags, const void *pointer)
{
   bool needed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
   return needed == (pointer != NULL) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

bool
ccl_inherit_flags(cl_mem parent, cl_mem_flags *flags)
{
   cl_mem_flags kernel = *flags & CCL_MEM_KERNEL_FLAGS;
   cl_mem_flags host = *flags & CCL_MEM_HOST_FLAGS;
   cl_mem_flags limits = parent->flags & CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL
                            ? 0
                            : parent->flags;
   cl_mem_flags parent_kernel = limits & CCL_MEM_KERNEL_FLAGS;
   cl_mem_flags parent_host = limits & CCL_MEM_HOST_FLAGS;

   if (*flags & CCL_MEM_POINTER_FLAGS)
      return false;
   if ((kernel & ~CL_MEM_NO_ACCESS_INTEL) &&
       (parent_kernel & ~CL_MEM_READ_WRITE) && kernel != parent_kernel)
      return false;
   if ((host & ~CL_MEM_HOST_NO_ACCESS) && parent_host && host != parent_host)
      return false;

   *flags = (kernel ? kernel : parent_kernel) | (host ? host : parent_host) |
            (parent->flags & CCL_MEM_POINTER_FLAGS);
   return true;
}

bool
ccl_host_may(cl_mem memory, unsigned access)
{
   cl_mem_flags forbidding = access ? CL_MEM_HOST_NO_ACCESS : 0;
   if (access & CRULLER_ACCESS_READ)
      forbidding |= CL_MEM_HOST_WRITE_ONLY;
   if (access & CRULLER_ACCESS_WRITE)
      forbidding |= CL_MEM_HOST_READ_ONLY;
   return !(memory->flags & forbidding);
}

bool
ccl_size_is_allowed(cl_context context, uint64_t size)
{
   const uint64_t limit = context->device->max_allocation;

   if (size > limit) {
      ccl_context_report(context,
                         "%" PRIu64 " bytes do not fit in one object: "
                         "CL_DEVICE_MAX_MEM_ALLOC_SIZE is %" PRIu64,
                         size, limit);
   }
   return size <= limit;
}

static void
destroy_memory(struct ccl_object *object)
{
   cl_mem memory = (cl_mem)object;

   ccl_registry_remove(&memory->context->arguments, object);

   /* A callback may free the host's memory, so let go of that first. */
   pipe_resource_reference(&memory->resource, NULL);
   while (memory->destructors) {
      struct ccl_destructor *top = memory->destructors;
      memory->destructors = top->next;
      top->memory(memory, top->data);
      free(top);
   }

   ccl_drop_mappings(memory);
   free(memory->import);
   simple_mtx_destroy(&memory->lock);
   ccl_drop(memory->parent);
   ccl_drop(memory->context);
   free(memory);
}

cl_mem
ccl_memory_create(cl_context context, cl_mem_object_type type,
                  cl_mem_flags flags, size_t size)
{
   cl_mem memory = calloc(1, sizeof(*memory));
   if (!memory)
      return NULL;

   ccl_object_init(&memory->object, CCL_MEMORY, destroy_memory);
   memory->context = ccl_hold(context);
   memory->type = type;
   memory->flags = flags;
   memory->size = size;
   simple_mtx_init(&memory->lock, mtx_plain);
   util_dynarray_init(&memory->mappings, NULL);
   memory->serial = ccl_registry_add(&context->arguments, &memory->object);
   return memory;
}

struct pipe_resource
ccl_buffer_template(size_t size)
{
   return (struct pipe_resource){
      .target = PIPE_BUFFER,
      .format = PIPE_FORMAT_R8_UNORM,
      .bind =
         PIPE_BIND_GLOBAL | PIPE_BIND_SAMPLER_VIEW | PIPE_BIND_SHADER_IMAGE,
      .width0 = size,
      .height0 = 1,
      .depth0 = 1,
      .array_size = 1,
   };
}

void *
ccl_resource_address(cl_context context, struct pipe_resource *resource)
{
   const unsigned usage = PIPE_MAP_READ_WRITE | PIPE_MAP_UNSYNCHRONIZED |
                          PIPE_MAP_PERSISTENT | PIPE_MAP_COHERENT;
   const struct pipe_box first = {.width = 1, .height = 1, .depth = 1};
   struct pipe_context *pipe = context->pipe;
   struct pipe_transfer *transfer;
   bool is_buffer = resource->target == PIPE_BUFFER;

   void *address = (is_buffer ? pipe->buffer_map : pipe->texture_map)(
      pipe, resource, 0, usage, &first, &transfer);
   if (address)
      (is_buffer ? pipe->buffer_unmap : pipe->texture_unmap)(pipe, transfer);
   return address;
}

bool
ccl_memory_allocate(cl_mem memory, const struct pipe_resource *template)
{
   struct pipe_screen *screen = memory->context->device->screen;

   memory->resource = screen->resource_create(screen, template);
   if (!memory->resource)
      return false;

   if (template->target != PIPE_BUFFER) {
      struct cruller_rect rect =
         cruller_texture_rect(memory->resource, 0, 0, 0);
      memory->offset = rect.offset;
      memory->storage.row_pitch = rect.row_pitch;
      memory->storage.slice_pitch = rect.slice_pitch;
   }
   memory->storage.data =
      ccl_resource_address(memory->context, memory->resource);
   return memory->storage.data != NULL;
}

bool
ccl_memory_use_host(cl_mem memory)
{
   struct pipe_screen *screen = memory->context->device->screen;
   struct pipe_resource template = ccl_buffer_template(memory->size);

   if (!memory->host.data || (uintptr_t)memory->host.data % sizeof(uint32_t))
      return false;

   memory->resource =
      screen->resource_from_user_memory(screen, &template, memory->host.data);
   if (memory->resource)
      memory->storage = memory->host;
   return memory->resource != NULL;
}

void
ccl_memory_share(cl_mem memory, cl_mem parent, size_t offset)
{
   const size_t origin[] = {offset, 0, 0};

   memory->parent = ccl_hold(parent);
   memory->uses_svm = parent->uses_svm;
   pipe_resource_reference(&memory->resource, parent->resource);
   memory->offset = parent->offset + offset;
   memory->storage = ccl_rows_at(parent->storage, origin);
   if (parent->host.data)
      memory->host = ccl_rows_at(parent->host, origin);
}

cl_mem
clCreateBufferWithProperties(cl_context context,
                             const cl_mem_properties *properties,
                             cl_mem_flags flags, size_t size, void *pointer,
                             cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);

   cl_int error = ccl_check_properties(context, properties, flags);
   if (error)
      return ccl_fail(error, error_out);
   if (!ccl_memory_flags_valid(flags))
      return ccl_fail(CL_INVALID_VALUE, error_out);
   if (size == 0 || !ccl_size_is_allowed(context, size))
      return ccl_fail(CL_INVALID_BUFFER_SIZE, error_out);
   if (ccl_check_host_pointer(flags, pointer))
      return ccl_fail(CL_INVALID_HOST_PTR, error_out);

   cl_mem buffer =
      ccl_memory_create(context, CL_MEM_OBJECT_BUFFER, flags, size);
   if (!buffer)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   buffer->has_properties = properties != NULL;
   if (flags & CL_MEM_USE_HOST_PTR) {
      buffer->host.data = pointer;
      error = ccl_svm_adopt(buffer);
   }

   if (properties && properties[0]) {
      error = ccl_import_dma_buf(buffer, properties, 0);
   } else if (!error && !buffer->resource && !ccl_memory_use_host(buffer)) {
      struct pipe_resource template = ccl_buffer_template(size);
      if (!ccl_memory_allocate(buffer, &template))
         error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
      else if (pointer)
         memcpy(buffer->storage.data, pointer, size);
   }
   if (error) {
      ccl_drop(buffer);
      return ccl_fail(error, error_out);
   }
   return ccl_return(buffer, CL_SUCCESS, error_out);
}

cl_mem
clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size,
               void *pointer, cl_int *error_out)
{
   return clCreateBufferWithProperties(context, NULL, flags, size, pointer,
                                       error_out);
}

cl_mem
clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                  const void *info, cl_int *error_out)
{
   const cl_buffer_region *region = info;

   if (!ccl_is_buffer(parent) || parent->parent)
      return ccl_fail(CL_INVALID_MEM_OBJECT, error_out);
   if (!ccl_memory_flags_valid(flags) || !ccl_inherit_flags(parent, &flags) ||
       type != CL_BUFFER_CREATE_TYPE_REGION || !region)
      return ccl_fail(CL_INVALID_VALUE, error_out);
   if (region->size == 0)
      return ccl_fail(CL_INVALID_BUFFER_SIZE, error_out);
   if (region->origin > parent->size ||
       region->size > parent->size - region->origin)
      return ccl_fail(CL_INVALID_VALUE, error_out);
   if (region->origin % CCL_BUFFER_ALIGNMENT)
      return ccl_fail(CL_MISALIGNED_SUB_BUFFER_OFFSET, error_out);

   cl_mem buffer = ccl_memory_create(parent->context, CL_MEM_OBJECT_BUFFER,
                                     flags, region->size);
   if (!buffer)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   ccl_memory_share(buffer, parent, region->origin);
   return ccl_return(buffer, CL_SUCCESS, error_out);
}

cl_int
clRetainMemObject(cl_mem memory)
{
   return ccl_retain(memory, CCL_MEMORY) ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

cl_int
clReleaseMemObject(cl_mem memory)
{
   return ccl_release(memory, CCL_MEMORY) ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

cl_int
clSetMemObjectDestructorCallback(cl_mem memory,
                                 void(CL_CALLBACK *notify)(cl_mem, void *),
                                 void *data)
{
   if (!ccl_is(memory, CCL_MEMORY))
      return CL_INVALID_MEM_OBJECT;
   if (!notify)
      return CL_INVALID_VALUE;

   return ccl_push_destructor(
      &memory->destructors,
      (struct ccl_destructor){.memory = notify, .data = data});
}

cl_int
clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t size, void *value,
                   size_t *size_out)
{
   if (!ccl_is(memory, CCL_MEMORY))
      return CL_INVALID_MEM_OBJECT;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_MEM_TYPE:
      return CCL_ANSWER(query, cl_mem_object_type, memory->type);
   case CL_MEM_FLAGS:
      return CCL_ANSWER(query, cl_mem_flags, memory->flags);
   case CL_MEM_SIZE:
      return CCL_ANSWER(query, size_t, memory->size);
   case CL_MEM_HOST_PTR:
      return CCL_ANSWER(query, void *, memory->host.data);
   case CL_MEM_MAP_COUNT:
      return CCL_ANSWER(query, cl_uint, p_atomic_read(&memory->num_mappings));
   case CL_MEM_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(memory));
   case CL_MEM_CONTEXT:
      return CCL_ANSWER(query, cl_context, memory->context);
   case CL_MEM_ASSOCIATED_MEMOBJECT:
      return CCL_ANSWER(query, cl_mem, memory->parent);
   case CL_MEM_OFFSET:
      return CCL_ANSWER(query, size_t,
                        ccl_is_buffer(memory) && memory->parent
                           ? memory->offset - memory->parent->offset
                           : 0);
   case CL_MEM_USES_SVM_POINTER:
      return CCL_ANSWER(query, cl_bool, memory->uses_svm);
   case CL_MEM_VA_API_MEDIA_SURFACE_INTEL:
      return ccl_get_surface_info(memory, name, query);
   case CL_MEM_PROPERTIES:
      if (memory->import) {
         return ccl_answer(query, memory->import->properties,
                           memory->import->num_properties *
                              sizeof(cl_mem_properties));
      }
      return ccl_answer(query, &(cl_mem_properties){0},
                        memory->has_properties ? sizeof(cl_mem_properties) : 0);
   default:
      return CL_INVALID_VALUE;
   }
}
