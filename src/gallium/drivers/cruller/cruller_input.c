/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Passes a launch's arguments: the input block and the part of it that is
 * pushed, the local IDs, the surfaces and the samplers.
 */

#include "cruller_input.h"

#include "cruller_resource.h"
#include "cruller_shader.h"
#include "cruller_surface.h"

#define SYSVAL_DWORD(field) (offsetof(struct cruller_sysvals, field) / 4)

static bool
is_buffer_arg(const struct cruller_arg *arg)
{
   return arg->kind == CRULLER_ARG_GLOBAL || arg->kind == CRULLER_ARG_CONSTANT;
}

/* A sub-buffer may end inside a cache line, and a buffer in SVM start in one.
 */
static bool
shares_lines(const union cruller_launch_arg *value)
{
   const struct cruller_resource *resource =
      cruller_resource(value->buffer.resource);

   return resource && (resource->shares_lines ||
                       (resource->is_host_memory &&
                        (value->buffer.offset | value->buffer.size) %
                           CRULLER_CACHE_LINE_BYTES));
}

/* Without surfaces, an offset into a line does not make the line another's. */
static bool
bypasses_l3(const struct cruller_launcher *launcher,
            const union cruller_launch_arg *value)
{
   union cruller_launch_arg reach = *value;

   if (launcher->shader->program->untraced_buffers) {
      reach.buffer.size += reach.buffer.offset;
      reach.buffer.offset = 0;
   }
   return shares_lines(&reach);
}

static struct cruller_address
resource_address(struct pipe_resource *base, uint32_t offset, bool writes)
{
   const struct cruller_resource *resource = cruller_resource(base);

   if (!resource)
      return (struct cruller_address){0};

   return (struct cruller_address){resource->bo, resource->offset + offset,
                                   writes};
}

static struct cruller_address
arg_address(const struct cruller_launcher *launcher, unsigned index)
{
   const union cruller_launch_arg *value = &launcher->launch->args[index];

   return resource_address(value->buffer.resource, value->buffer.offset,
                           launcher->kernel->args[index].access &
                              CRULLER_ACCESS_WRITE);
}

static struct cruller_address
constants_address(const struct cruller_launcher *launcher)
{
   const struct cruller_shader *shader = launcher->shader;

   return (struct cruller_address){shader->constants, 0,
                                   shader->program->variables_size != 0};
}

static struct cruller_address
printf_address(const struct cruller_launcher *launcher)
{
   return resource_address(launcher->launch->printf_buffer, 0, true);
}

static struct cruller_address
queue_address(const struct cruller_launcher *launcher)
{
   return resource_address(launcher->launch->queue_memory, 0, true);
}

static void
set_pointer(struct cruller_launcher *launcher, uint32_t offset,
            struct cruller_address address)
{
   uint64_t pointer = 0;

   if (address.bo) {
      pointer = address.bo->ws->relocates
                   ? (uint64_t)CRULLER_RELOCATED_POINTER_TAG << 32
                   : address.bo->address + address.offset;
      launcher->memory_bytes += address.bo->size;
   }
   memcpy(launcher->input.bytes + offset, &pointer, sizeof(pointer));
}

static void
set_sysvals(struct cruller_launcher *launcher)
{
   const struct pipe_grid_info *grid = launcher->grid;
   struct cruller_sysvals *sysvals = &launcher->input.sysvals;

   set_pointer(launcher, offsetof(struct cruller_sysvals, constants_address),
               constants_address(launcher));
   set_pointer(launcher, offsetof(struct cruller_sysvals, printf_address),
               printf_address(launcher));
   if (launcher->launch->printf_buffer)
      sysvals->printf_size = launcher->launch->printf_buffer->width0;
   set_pointer(launcher, offsetof(struct cruller_sysvals, queue_address),
               queue_address(launcher));

   sysvals->launch_id = launcher->launch->launch_id;
   sysvals->work_dim = grid->work_dim;
   for (unsigned i = 0; i < 3; i++) {
      const uint32_t last =
         grid->last_block[i] ? grid->last_block[i] : grid->block[i];

      sysvals->global_offset[i] = launcher->launch->global_offset[i];
      sysvals->global_size[i] = (grid->grid[i] - 1) * grid->block[i] + last;
      sysvals->enqueued_local_size[i] = grid->block[i];
      sysvals->num_groups[i] = grid->grid[i];
   }
}

static struct cruller_image_info
image_info(const struct cruller_image_view *view)
{
   const struct cruller_resource *resource = cruller_resource(view->resource);
   struct cruller_image_info info = view->info;

   if (resource) {
      info.row_pitch = resource->base.target == PIPE_BUFFER
                          ? view->row_pitch
                          : resource->row_pitch;
      info.slice_pitch = resource->slice_pitch;
   }
   return info;
}

static bool
set_arguments(struct cruller_launcher *launcher)
{
   const struct cruller_kernel *kernel = launcher->kernel;
   uint64_t local_bytes = kernel->static_local_size;

   for (unsigned i = 0; i < kernel->num_args; i++) {
      const struct cruller_arg *arg = &kernel->args[i];
      const union cruller_launch_arg *value = &launcher->launch->args[i];
      uint8_t *slot = launcher->input.bytes + arg->offset;

      switch (arg->kind) {
      case CRULLER_ARG_VALUE:
         memcpy(slot, value->value, arg->size);
         break;
      case CRULLER_ARG_GLOBAL:
      case CRULLER_ARG_CONSTANT:
         set_pointer(launcher, arg->offset, arg_address(launcher, i));
         launcher->state.stateless_bypasses_l3 |= bypasses_l3(launcher, value);
         break;
      case CRULLER_ARG_LOCAL:
         local_bytes =
            align64(local_bytes, MAX2(arg->alignment, CRULLER_LOCAL_ALIGNMENT));
         launcher->input.dwords[arg->offset / 4] = local_bytes;
         local_bytes += value->local_size;
         break;
      case CRULLER_ARG_IMAGE:
         *(struct cruller_image_info *)slot = image_info(&value->image);
         if (value->image.resource)
            launcher->memory_bytes +=
               cruller_resource(value->image.resource)->bo->size;
         break;
      case CRULLER_ARG_QUEUE:
         launcher->input.dwords[arg->offset / 4] = value->queue;
         break;
      case CRULLER_ARG_SAMPLER:
         launcher->input.dwords[arg->offset / 4] = value->sampler;
         break;
      }
   }

   for (unsigned i = 0; i < launcher->launch->num_indirect; i++) {
      const union cruller_launch_arg *value = &launcher->launch->indirect[i];

      launcher->memory_bytes += value->buffer.size;
      launcher->state.stateless_bypasses_l3 |= shares_lines(value);
   }

   launcher->local_bytes = local_bytes;
   return local_bytes <= CRULLER_MAX_LOCAL_BYTES;
}

bool
cruller_input_init(struct cruller_launcher *launcher)
{
   memset(&launcher->input, 0,
          MAX2(launcher->kernel->input_size, sizeof(struct cruller_sysvals)));
   set_sysvals(launcher);
   return set_arguments(launcher);
}

/* The buffer whose address starts at a dword of the input block, if any. */
static struct cruller_address
pointer_at(const struct cruller_launcher *launcher, uint32_t dword)
{
   const struct cruller_kernel *kernel = launcher->kernel;

   if (dword == SYSVAL_DWORD(constants_address))
      return constants_address(launcher);
   if (dword == SYSVAL_DWORD(printf_address))
      return printf_address(launcher);

   for (unsigned i = 0; i < kernel->num_args; i++) {
      if (kernel->args[i].offset == dword * 4 &&
          is_buffer_arg(&kernel->args[i]))
         return arg_address(launcher, i);
   }
   return (struct cruller_address){0};
}

/* Copies a dword of the input block into the batch, at `count` places. */
static void
copy_input_dword(const struct cruller_launcher *launcher, uint32_t dword,
                 uint32_t *place, unsigned count, unsigned stride)
{
   const struct cruller_address pointer = launcher->batch->screen->ws->relocates
                                             ? pointer_at(launcher, dword)
                                             : (struct cruller_address){0};

   for (unsigned i = 0; i < count; i++, place += stride) {
      *place = pointer.bo
                  ? cruller_batch_address(launcher->batch, place, pointer, 0)
                  : launcher->input.dwords[dword];
   }
}

void
cruller_input_use_buffers(const struct cruller_launcher *launcher)
{
   const struct cruller_kernel *kernel = launcher->kernel;
   struct cruller_queue *queue = &launcher->batch->queue;

   if (launcher->shader->constants)
      cruller_queue_use(queue, launcher->shader->constants,
                        constants_address(launcher).writes);
   if (launcher->launch->printf_buffer)
      cruller_queue_use(queue, printf_address(launcher).bo, true);
   if (launcher->launch->queue_memory)
      cruller_queue_use(queue, queue_address(launcher).bo, true);

   for (unsigned i = 0; i < launcher->launch->num_indirect; i++) {
      cruller_queue_use(
         queue,
         cruller_resource(launcher->launch->indirect[i].buffer.resource)->bo,
         true);
   }

   for (unsigned i = 0; i < kernel->num_args; i++) {
      if (!is_buffer_arg(&kernel->args[i]))
         continue;

      const struct cruller_address address = arg_address(launcher, i);
      if (address.bo)
         cruller_queue_use(queue, address.bo, address.writes);
   }
}

static uint32_t
input_surface(const struct cruller_launcher *launcher)
{
   struct cruller_batch *batch = launcher->batch;
   const uint32_t size = launcher->kernel->input_size;
   uint32_t offset;
   uint32_t *copy = cruller_batch_dynamic_space(batch, size, &offset);

   for (unsigned i = 0; i < size / 4; i++)
      copy_input_dword(launcher, i, &copy[i], 1, 0);

   /* The last block message of a copy may reach into the padding. */
   return cruller_raw_surface(
      batch,
      (struct cruller_address){batch->queue.open->stream,
                               CRULLER_DYNAMIC_START + offset},
      align(size, CRULLER_STATE_ALIGNMENT), false);
}

static uint32_t
buffer_surface(const struct cruller_launcher *launcher, unsigned index)
{
   const union cruller_launch_arg *value = &launcher->launch->args[index];

   if (!value->buffer.resource)
      return cruller_null_surface(launcher->batch);

   return cruller_raw_surface(launcher->batch, arg_address(launcher, index),
                              value->buffer.size, shares_lines(value));
}

static uint32_t
image_bytes_surface(const struct cruller_launcher *launcher, unsigned index)
{
   const struct cruller_image_view *view = &launcher->launch->args[index].image;
   const struct cruller_resource *resource = cruller_resource(view->resource);

   if (!resource)
      return cruller_null_surface(launcher->batch);

   const uint32_t offset =
      resource->base.target == PIPE_BUFFER ? view->offset : 0;
   return cruller_raw_surface(launcher->batch,
                              resource_address(view->resource, offset, true),
                              resource->size - offset, resource->shares_lines);
}

static uint32_t
binding_surface(const struct cruller_launcher *launcher,
                struct cruller_binding binding)
{
   struct cruller_batch *batch = launcher->batch;
   const struct cruller_kernel *kernel = launcher->kernel;
   const bool is_storage = binding.kind == CRULLER_BINDING_STORAGE_IMAGE;

   switch (binding.kind) {
   case CRULLER_BINDING_BUFFER:
      return buffer_surface(launcher, binding.arg);
   case CRULLER_BINDING_SAMPLED_IMAGE:
   case CRULLER_BINDING_STORAGE_IMAGE:
      return cruller_image_surface(
         batch, &launcher->launch->args[binding.arg].image,
         kernel->args[binding.arg].image_type, is_storage,
         is_storage && kernel->args[binding.arg].access & CRULLER_ACCESS_WRITE);
   case CRULLER_BINDING_IMAGE_BYTES:
      return image_bytes_surface(launcher, binding.arg);
   case CRULLER_BINDING_CONSTANTS:
   case CRULLER_BINDING_VARIABLES:
      return cruller_raw_surface(
         batch, constants_address(launcher),
         align(launcher->shader->program->constants_size,
               CRULLER_STATE_ALIGNMENT),
         false);
   case CRULLER_BINDING_PRINTF:
      return cruller_raw_surface(batch, printf_address(launcher),
                                 launcher->input.sysvals.printf_size, false);
   case CRULLER_BINDING_INPUT:
      return input_surface(launcher);
   case CRULLER_BINDING_PRIVATE:
      return cruller_raw_surface(
         batch,
         (struct cruller_address){launcher->context->private_memory, 0, true},
         kernel->code.private_size * batch->screen->num_thread_ids, false);
   }
   unreachable("a binding of no known kind");
}

static uint32_t
write_binding_table(const struct cruller_launcher *launcher)
{
   const struct cruller_kernel *kernel = launcher->kernel;
   uint32_t offset;
   uint32_t *table = cruller_batch_surface_space(
      launcher->batch, kernel->num_bindings * 4, &offset);

   for (unsigned i = 0; i < kernel->num_bindings; i++)
      table[i] = binding_surface(launcher, kernel->bindings[i]);
   return kernel->num_bindings ? offset : 0;
}

static uint32_t
write_samplers(const struct cruller_launcher *launcher)
{
   const struct cruller_kernel *kernel = launcher->kernel;
   uint32_t offset;
   uint8_t *state = cruller_batch_dynamic_space(
      launcher->batch, kernel->num_samplers * CRULLER_SAMPLER_BYTES, &offset);

   for (unsigned i = 0; i < kernel->num_samplers; i++) {
      const struct cruller_sampler *sampler = &kernel->samplers[i];

      launcher->batch->screen->commands->pack_sampler(
         state, sampler->arg < 0
                   ? sampler->flags
                   : launcher->launch->args[sampler->arg].sampler);
      state += CRULLER_SAMPLER_BYTES;
   }
   return kernel->num_samplers ? offset : 0;
}

/* Returns each thread's registers of local IDs, one thread after another. */
static const uint16_t *
get_local_ids(struct cruller_local_ids *cache, const struct cruller_code *code,
              const uint32_t size[3])
{
   if (cache->simd_width == code->simd_width &&
       cache->mask == code->local_id_mask &&
       !memcmp(cache->local_size, size, sizeof(cache->local_size)))
      return cache->ids;

   cache->simd_width = code->simd_width;
   cache->mask = code->local_id_mask;
   memcpy(cache->local_size, size, sizeof(cache->local_size));

   const uint32_t strides[3] = {1, size[0], size[0] * size[1]};
   const uint32_t group_size = strides[2] * size[2];
   const uint32_t padded_lanes =
      MAX2(code->simd_width, CRULLER_REGISTER_BYTES / 2);
   uint16_t *id = cache->ids;

   for (uint32_t first = 0; first < group_size; first += code->simd_width) {
      u_foreach_bit(axis, code->local_id_mask) {
         for (uint32_t lane = 0; lane < padded_lanes; lane++)
            *id++ = (first + lane) / strides[axis] % size[axis];
      }
   }
   return cache->ids;
}

static void
write_curbe(const struct cruller_launcher *launcher,
            struct cruller_walker *walker)
{
   const struct cruller_code *code = &launcher->kernel->code;
   const struct cruller_payload payload = launcher->payload;
   const uint32_t num_threads =
      DIV_ROUND_UP(walker->group_size, code->simd_width);
   const size_t dwords = CRULLER_REGISTER_BYTES / 4;

   walker->cross_thread_registers = payload.cross_thread;
   walker->per_thread_registers = payload.per_thread;
   walker->curbe_bytes =
      cruller_curbe_registers(payload, num_threads) * CRULLER_REGISTER_BYTES;

   uint32_t *curbe = cruller_batch_dynamic_space(
      launcher->batch, walker->curbe_bytes, &walker->curbe);

   for (unsigned i = 0; i < code->num_push; i++) {
      copy_input_dword(launcher, code->push[i], &curbe[i],
                       payload.cross_thread ? 1 : num_threads,
                       payload.per_thread * dwords);
   }

   const uint16_t *ids = get_local_ids(&launcher->context->local_ids, code,
                                       launcher->input.sysvals.local_size);
   for (size_t i = 0; i < num_threads; i++) {
      memcpy(curbe + (payload.push + i * payload.per_thread) * dwords,
             ids + i * payload.local_ids * dwords * 2,
             payload.local_ids * dwords * 4);
   }
}

void
cruller_input_write(const struct cruller_launcher *launcher,
                    struct cruller_walker *walker)
{
   walker->binding_table = write_binding_table(launcher);
   walker->samplers = write_samplers(launcher);
   write_curbe(launcher, walker);
}
