/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gathers Clover's arguments into a cruller_launch.
 *
 * Its input buffer has them in order, each naturally aligned: a value as
 * itself, a sampler as nothing, and the rest as 64 bits. After them come the
 * number of dimensions and the global offsets, as 32 bits each.
 */

#include "cruller_bindings.h"

#include <errno.h>

#include "cruller_commands.h"
#include "cruller_launch.h"
#include "cruller_printf.h"
#include "cruller_resource.h"
#include "cruller_shader.h"
#include "cruller_surface.h"
#include "util/u_debug.h"
#include "util/u_inlines.h"
#include "util/u_memory.h"

#define PRINTF_BUFFER_BYTES (1 << 20)

/* No other argument is likely to hold this: as half of a double, and as a
 * float, it is a NaN that nothing computes.
 */
#define FIRST_NAME 0xfff5a700u

static struct cruller_bindings *
bindings_of(struct pipe_context *context)
{
   return &cruller_context(context)->bindings;
}

/* A relocated buffer has no address yet, so the one that a handle receives is
 * a name: FIRST_NAME plus the slot, above the offset that it already holds.
 */
static void
set_global_binding(struct pipe_context *context, unsigned first, unsigned count,
                   struct pipe_resource **resources, uint32_t **handles)
{
   struct util_dynarray *globals = &bindings_of(context)->globals;

   while (util_dynarray_num_elements(globals, struct cruller_global) <
          first + count) {
      struct cruller_global *slot =
         util_dynarray_grow(globals, struct cruller_global, 1);
      if (!slot) {
         cruller_context_fail(cruller_context(context), ENOMEM);
         return;
      }
      *slot = (struct cruller_global){NULL};
   }

   for (unsigned i = 0; i < count; i++) {
      struct cruller_global *slot =
         util_dynarray_element(globals, struct cruller_global, first + i);

      pipe_resource_reference(&slot->resource, resources ? resources[i] : NULL);
      if (slot->resource) {
         handles[i][1] = FIRST_NAME + first + i;
         memcpy(&slot->name, handles[i], sizeof(slot->name));
      }
   }
}

/* The offset and the size matter only for a buffer. */
static void
bind_image(struct cruller_image_view *slot, struct pipe_resource *resource,
           enum pipe_format format, uint32_t offset, uint32_t size)
{
   pipe_resource_reference(&slot->resource, resource);
   if (!resource)
      return;

   slot->format = format;
   slot->offset = offset;
   slot->info = (struct cruller_image_info){
      .width = resource->target == PIPE_BUFFER
                  ? size / util_format_get_blocksize(format)
                  : resource->width0,
      .height = resource->height0,
      .depth = resource->depth0,
      .array_size = resource->array_size,
   };
   cruller_describe_format(format, &slot->info);
}

static struct pipe_sampler_view *
create_sampler_view(struct pipe_context *context, struct pipe_resource *texture,
                    const struct pipe_sampler_view *templat)
{
   struct pipe_sampler_view *view = CALLOC_STRUCT_CL(pipe_sampler_view);

   if (view) {
      *view = *templat;
      view->context = context;
      view->texture = NULL;
      pipe_reference_init(&view->reference, 1);
      pipe_resource_reference(&view->texture, texture);
   }
   return view;
}

static void
sampler_view_destroy(struct pipe_context *context,
                     struct pipe_sampler_view *view)
{
   pipe_resource_reference(&view->texture, NULL);
   FREE_CL(view);
}

static void
set_sampler_views(struct pipe_context *context, enum pipe_shader_type stage,
                  unsigned first, unsigned count, unsigned num_unbound,
                  bool take_ownership, struct pipe_sampler_view **views)
{
   const unsigned end =
      MIN2(first + count + num_unbound, CRULLER_MAX_SAMPLED_IMAGES);

   for (unsigned i = 0; first + i < end; i++) {
      struct pipe_sampler_view *view = views && i < count ? views[i] : NULL;
      struct cruller_image_view *slot =
         &bindings_of(context)->sampled[first + i];

      if (view)
         bind_image(slot, view->texture, view->format, view->u.buf.offset,
                    view->u.buf.size);
      else
         pipe_resource_reference(&slot->resource, NULL);

      if (take_ownership)
         pipe_sampler_view_reference(&view, NULL);
   }
}

static void
set_shader_images(struct pipe_context *context, enum pipe_shader_type stage,
                  unsigned first, unsigned count, unsigned num_unbound,
                  const struct pipe_image_view *views)
{
   const unsigned end =
      MIN2(first + count + num_unbound, CRULLER_MAX_STORAGE_IMAGES);

   for (unsigned i = 0; first + i < end; i++) {
      const struct pipe_image_view *view =
         views && i < count ? &views[i] : NULL;
      struct cruller_image_view *slot =
         &bindings_of(context)->storage[first + i];

      if (view)
         bind_image(slot, view->resource, view->format, view->u.buf.offset,
                    view->u.buf.size);
      else
         pipe_resource_reference(&slot->resource, NULL);
   }
}

static void *
create_sampler_state(struct pipe_context *context,
                     const struct pipe_sampler_state *state)
{
   static const uint8_t address_flags[8] = {
      [PIPE_TEX_WRAP_REPEAT] = CRULLER_SAMPLER_REPEAT,
      [PIPE_TEX_WRAP_CLAMP_TO_EDGE] = CRULLER_SAMPLER_CLAMP_TO_EDGE,
      [PIPE_TEX_WRAP_CLAMP_TO_BORDER] = CRULLER_SAMPLER_CLAMP,
      [PIPE_TEX_WRAP_MIRROR_REPEAT] = CRULLER_SAMPLER_MIRRORED_REPEAT,
   };

   /* The flags are the whole state, and are never zero. */
   const uintptr_t flags =
      address_flags[state->wrap_s] |
      (state->unnormalized_coords ? 0 : CRULLER_SAMPLER_NORMALIZED) |
      (state->mag_img_filter == PIPE_TEX_FILTER_LINEAR
          ? CRULLER_SAMPLER_LINEAR
          : CRULLER_SAMPLER_NEAREST);

   return (void *)flags;
}

static void
bind_sampler_states(struct pipe_context *context, enum pipe_shader_type stage,
                    unsigned first, unsigned count, void **states)
{
   for (unsigned i = 0; i < count && first + i < CRULLER_MAX_SAMPLERS; i++)
      bindings_of(context)->samplers[first + i] =
         states ? (uintptr_t)states[i] : 0;
}

static void
delete_sampler_state(struct pipe_context *context, void *state)
{
}

/* Constant buffers are global bindings here, so the list is always empty. */
static void
set_compute_resources(struct pipe_context *context, unsigned first,
                      unsigned count, struct pipe_surface **resources)
{
}

void
cruller_bindings_init_context(struct pipe_context *context)
{
   context->set_global_binding = set_global_binding;
   context->set_compute_resources = set_compute_resources;
   context->create_sampler_view = create_sampler_view;
   context->sampler_view_destroy = sampler_view_destroy;
   context->set_sampler_views = set_sampler_views;
   context->set_shader_images = set_shader_images;
   context->create_sampler_state = create_sampler_state;
   context->bind_sampler_states = bind_sampler_states;
   context->delete_sampler_state = delete_sampler_state;
}

void
cruller_bindings_finish(struct cruller_bindings *bindings)
{
   util_dynarray_foreach(&bindings->globals, struct cruller_global, global)
      pipe_resource_reference(&global->resource, NULL);
   util_dynarray_fini(&bindings->globals);
   pipe_resource_reference(&bindings->constants.buffer, NULL);
   free((void *)bindings->constants.user_buffer);

   for (unsigned i = 0; i < ARRAY_SIZE(bindings->sampled); i++)
      pipe_resource_reference(&bindings->sampled[i].resource, NULL);
   for (unsigned i = 0; i < ARRAY_SIZE(bindings->storage); i++)
      pipe_resource_reference(&bindings->storage[i].resource, NULL);
   pipe_resource_reference(&bindings->printf_buffer, NULL);
}

struct reader {
   const uint8_t *input;
   uint32_t offset;
};

static const void *
read_bytes(struct reader *reader, uint32_t size, uint32_t alignment)
{
   const uint32_t start = align(reader->offset, alignment);

   reader->offset = start + size;
   return reader->input + start;
}

static uint64_t
read_qword(struct reader *reader)
{
   uint64_t value;

   memcpy(&value, read_bytes(reader, 8, 8), sizeof(value));
   return value;
}

union cruller_launch_arg
cruller_bound_buffer(const struct cruller_bindings *bindings, uint64_t name)
{
   const struct cruller_global *globals = bindings->globals.data;
   const uint32_t slot = (name >> 32) - FIRST_NAME, offset = name;

   if (slot >= util_dynarray_num_elements(&bindings->globals,
                                          struct cruller_global) ||
       !globals[slot].resource || globals[slot].name != name)
      return (union cruller_launch_arg){.buffer.resource = NULL};

   struct pipe_resource *resource = globals[slot].resource;
   return (union cruller_launch_arg){
      .buffer = {resource, offset, cruller_resource(resource)->size - offset},
   };
}

static struct cruller_image_view
bound_image(const struct cruller_bindings *bindings,
            const struct cruller_arg *arg, uint64_t index)
{
   return arg->access & CRULLER_ACCESS_WRITE
             ? bindings->storage[index % CRULLER_MAX_STORAGE_IMAGES]
             : bindings->sampled[index % CRULLER_MAX_SAMPLED_IMAGES];
}

static void
read_arguments(const struct cruller_bindings *bindings,
               const struct cruller_kernel *kernel,
               const struct pipe_grid_info *grid, struct reader *reader,
               union cruller_launch_arg *values)
{
   union cruller_launch_arg *last_local = NULL;
   uint32_t last_local_offset = 0, num_samplers = 0;

   for (unsigned i = 0; i < kernel->num_args; i++) {
      const struct cruller_arg *arg = &kernel->args[i];

      switch (arg->kind) {
      case CRULLER_ARG_VALUE:
         values[i].value = read_bytes(reader, arg->size, arg->alignment);
         break;
      case CRULLER_ARG_GLOBAL:
      case CRULLER_ARG_CONSTANT:
         values[i] = cruller_bound_buffer(bindings, read_qword(reader));
         break;
      case CRULLER_ARG_LOCAL: {
         /* Only offsets are given: each reaches to the next. */
         const uint32_t offset = read_qword(reader);

         if (last_local)
            last_local->local_size = offset - last_local_offset;
         last_local = &values[i];
         last_local_offset = offset;
         last_local->local_size = grid->variable_shared_mem - offset;
         break;
      }
      case CRULLER_ARG_IMAGE:
         values[i].image = bound_image(bindings, arg, read_qword(reader));
         break;
      case CRULLER_ARG_SAMPLER:
         values[i].sampler =
            bindings->samplers[num_samplers++ % CRULLER_MAX_SAMPLERS];
         break;
      case CRULLER_ARG_QUEUE:
         /* Clover has no device queues. */
         break;
      }
   }
}

static uint8_t *
map_printf_buffer(struct pipe_resource *buffer)
{
   struct cruller_bo *bo = cruller_resource(buffer)->bo;

   cruller_bo_wait(bo, true);
   return bo->map;
}

static struct pipe_resource *
empty_printf_buffer(struct cruller_context *context)
{
   struct pipe_resource **buffer = &context->bindings.printf_buffer;

   if (!*buffer) {
      *buffer = pipe_buffer_create(context->base.screen, PIPE_BIND_GLOBAL,
                                   PIPE_USAGE_STAGING, PRINTF_BUFFER_BYTES);
      if (*buffer)
         memset(map_printf_buffer(*buffer), 0, PRINTF_BUFFER_BYTES);
   }
   return *buffer;
}

static void
print_and_clear(struct cruller_context *context,
                const struct cruller_program *program)
{
   uint8_t *map = map_printf_buffer(context->bindings.printf_buffer);
   uint32_t size;

   cruller_printf(stdout, program, map, PRINTF_BUFFER_BYTES);

   memcpy(&size, map, sizeof(size));
   if (sizeof(size) + size >= PRINTF_BUFFER_BYTES) {
      util_debug_message(&context->base.debug, ERROR,
                         "A kernel filled the printf buffer of %d bytes",
                         PRINTF_BUFFER_BYTES);
   }
   memset(map, 0, MIN2(sizeof(size) + size, PRINTF_BUFFER_BYTES));
}

void
cruller_launch_with_bindings(struct cruller_context *context,
                             const struct cruller_shader *shader,
                             const struct pipe_grid_info *grid)
{
   const struct cruller_kernel *kernel = &shader->program->kernels[grid->pc];
   union cruller_launch_arg *values =
      calloc(kernel->num_args + 1, sizeof(*values));
   struct cruller_launch launch = {
      .args = values,
      .printf_buffer =
         kernel->uses_printf ? empty_printf_buffer(context) : NULL,
   };

   if (!values || (kernel->uses_printf && !launch.printf_buffer)) {
      cruller_context_fail(context, ENOMEM);
      free(values);
      return;
   }

   struct reader reader = {.input = grid->input};
   read_arguments(&context->bindings, kernel, grid, &reader, values);
   read_bytes(&reader, sizeof(grid->work_dim), 4);
   memcpy(launch.global_offset,
          read_bytes(&reader, sizeof(launch.global_offset), 4),
          sizeof(launch.global_offset));

   cruller_launch(context, shader, grid, &launch);
   free(values);

   if (kernel->uses_printf)
      print_and_clear(context, shader->program);
}
