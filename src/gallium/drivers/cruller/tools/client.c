/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "client.h"

#include "cruller_program.h"
#include "util/os_time.h"

struct pipe_resource *
client_buffer(struct pipe_context *context, uint32_t size, const void *data)
{
   struct pipe_resource *buffer = pipe_buffer_create(
      context->screen, PIPE_BIND_GLOBAL, PIPE_USAGE_DEFAULT, size);

   if (buffer && data)
      pipe_buffer_write(context, buffer, 0, size, data);
   return buffer;
}

struct pipe_resource *
client_texture(struct pipe_screen *screen, enum pipe_texture_target target,
               enum pipe_format format, const uint32_t size[3])
{
   const bool is_3d = target == PIPE_TEXTURE_3D;
   const struct pipe_resource templat = {
      .target = target,
      .format = format,
      .width0 = size[0],
      .height0 = size[1],
      .depth0 = is_3d ? size[2] : 1,
      .array_size = is_3d ? 1 : size[2],
      .bind = PIPE_BIND_SAMPLER_VIEW | PIPE_BIND_SHADER_IMAGE,
   };

   return screen->resource_create(screen, &templat);
}

void *
client_map(struct pipe_context *context, struct pipe_resource *resource)
{
   const struct pipe_box origin = {.width = 1, .height = 1, .depth = 1};
   struct pipe_transfer *transfer;
   void *map = context->texture_map(context, resource, 0, PIPE_MAP_READ_WRITE,
                                    &origin, &transfer);

   if (map)
      context->texture_unmap(context, transfer);
   return map;
}

void
client_release(struct pipe_resource *resource)
{
   pipe_resource_reference(&resource, NULL);
}

int
client_finish(struct pipe_context *context)
{
   struct pipe_screen *screen = context->screen;
   struct pipe_fence_handle *fence = NULL;

   context->flush(context, &fence, 0);
   screen->fence_finish(screen, NULL, fence, OS_TIMEOUT_INFINITE);

   const int error = cruller_fence_error(fence);
   screen->fence_reference(screen, &fence, NULL);
   return error;
}

const struct cruller_program *
client_compile(struct pipe_screen *screen, const char *source, void *mem_ctx,
               const char **log)
{
   const struct cruller_input input = {
      .kind = CRULLER_INPUT_SOURCE,
      .data = source,
      .size = strlen(source),
   };
   const struct cruller_request request = {
      .target = cruller_screen_device_info(screen)->target,
      .type = CRULLER_BINARY_EXECUTABLE,
      .inputs = &input,
      .num_inputs = 1,
      .options = "-cl-std=CL3.0",
   };
   struct cruller_result result;

   cruller_build(NULL, &request, mem_ctx, &result);
   *log = result.log;
   return result.binary ? result.binary->program : NULL;
}

bool
client_launch(struct pipe_context *context,
              const struct cruller_program *program,
              const struct cruller_launch *launch,
              const uint32_t global_size[3], const uint32_t local_size[3])
{
   const struct cruller_compute_program native = {.program = program};
   void *state = context->create_compute_state(
      context, &(struct pipe_compute_state){.ir_type = PIPE_SHADER_IR_NATIVE,
                                            .prog = &native});
   struct pipe_grid_info grid = {.input = launch};

   if (!state)
      return false;

   for (unsigned i = 0; i < 3; i++) {
      grid.work_dim += global_size[i] != 0;
      grid.block[i] = MAX2(local_size[i], 1);
      grid.grid[i] = DIV_ROUND_UP(MAX2(global_size[i], 1), grid.block[i]);
      grid.last_block[i] = global_size[i] % grid.block[i];
   }

   context->bind_compute_state(context, state);
   context->launch_grid(context, &grid);
   context->bind_compute_state(context, NULL);
   context->delete_compute_state(context, state);
   return true;
}
