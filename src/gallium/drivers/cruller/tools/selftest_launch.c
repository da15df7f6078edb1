/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gives a check's kernel its arguments, runs it and compares its output.
 */

#include "selftest.h"

#include "cruller_surface.h"

#define LOCAL_ARGUMENT_BYTES 1024

struct data {
   uint32_t size[3];
   uint32_t bytes;
   struct pipe_resource *input, *output;

   /* Copied to the output after the launch. */
   struct pipe_resource *output_image;
};

/* Zeroed host memory that starts inside a cache line. */
static struct pipe_resource *
share_memory(struct selftest_run *run, uint32_t size)
{
   struct pipe_screen *screen = run->context->screen;
   const struct pipe_resource templat = {.target = PIPE_BUFFER, .width0 = size};
   uint8_t *memory = selftest_allocate(run, size + 4);

   return screen->resource_from_user_memory(screen, &templat, memory + 4);
}

static void
copy_image(struct selftest_run *run, const struct data *data,
           struct pipe_resource *image, bool to_image)
{
   const uint32_t size[3] = {data->size[0] * 4, data->size[1], data->size[2]};
   const struct cruller_rect texels = cruller_texture_rect(image, 0, 0, 0);
   const struct cruller_rect packed = {
      .resource = to_image ? data->input : data->output,
      .row_pitch = size[0],
      .slice_pitch = (uint64_t)size[0] * size[1],
   };

   cruller_copy_rect(run->context, to_image ? &texels : &packed,
                     to_image ? &packed : &texels, size);
}

static bool
make_image(struct selftest_run *run, struct data *data,
           const struct cruller_arg *arg, struct cruller_image_view *view)
{
   const enum pipe_texture_target target =
      arg->image_type == CRULLER_IMAGE_3D         ? PIPE_TEXTURE_3D
      : arg->image_type == CRULLER_IMAGE_2D_ARRAY ? PIPE_TEXTURE_2D_ARRAY
                                                  : PIPE_TEXTURE_2D;

   *view = (struct cruller_image_view){
      .resource = data->input,
      .format = PIPE_FORMAT_R8G8B8A8_UNORM,
      .info = {data->size[0], data->size[1], data->size[2], data->size[2]},
   };
   cruller_describe_format(view->format, &view->info);
   if (arg->image_type == CRULLER_IMAGE_1D_BUFFER)
      return true;

   view->resource =
      selftest_keep(run, client_texture(run->context->screen, target,
                                        view->format, data->size));
   if (!view->resource)
      return false;

   if (arg->access & CRULLER_ACCESS_WRITE)
      data->output_image = view->resource;
   else
      copy_image(run, data, view->resource, true);
   return true;
}

static bool
make_argument(struct selftest_run *run, struct data *data, unsigned index,
              union cruller_launch_arg *value)
{
   const struct cruller_arg *arg = &run->program->kernels[0].args[index];

   switch (arg->kind) {
   case CRULLER_ARG_VALUE:
      value->value = client_map(run->context, data->input);
      return true;
   case CRULLER_ARG_LOCAL:
      value->local_size = LOCAL_ARGUMENT_BYTES;
      return true;
   case CRULLER_ARG_IMAGE:
      return make_image(run, data, arg, &value->image);
   default:
      value->buffer.resource = index ? data->input : data->output;
      value->buffer.size = data->bytes;
      return true;
   }
}

bool
selftest_run_kernel(struct selftest_run *run,
                    const struct selftest_check *check)
{
   struct pipe_context *context = run->context;
   const char *log;

   run->program =
      client_compile(context->screen, check->source, run->mem_ctx, &log);
   if (!run->program)
      return selftest_fail(run, "it did not compile:\n%s", log);

   struct data data = {.bytes = 4};
   for (unsigned i = 0; i < 3; i++) {
      data.size[i] = MAX2(check->global_size[i], 1);
      data.bytes *= data.size[i];
   }

   uint32_t *values = selftest_allocate(run, data.bytes);
   data.output =
      selftest_keep(run, check->output_shares_lines
                            ? share_memory(run, data.bytes)
                            : client_buffer(context, data.bytes, values));
   for (uint32_t i = 0; i < data.bytes / 4; i++)
      values[i] = selftest_input(i);
   data.input = selftest_keep(run, client_buffer(context, data.bytes, values));
   if (!data.input || !data.output)
      return false;

   const unsigned num_args = run->program->kernels[0].num_args;
   union cruller_launch_arg *args =
      selftest_allocate(run, num_args * sizeof(*args));
   for (unsigned i = 0; i < num_args; i++) {
      if (!make_argument(run, &data, i, &args[i]))
         return false;
   }

   struct cruller_launch launch = {.args = args};
   memcpy(launch.global_offset, check->global_offset,
          sizeof(launch.global_offset));
   if (!client_launch(context, run->program, &launch, check->global_size,
                      check->local_size))
      return selftest_fail(run, "there was no memory for the code");
   if (data.output_image)
      copy_image(run, &data, data.output_image, false);

   for (uint32_t i = 0; i < data.bytes / 4; i++)
      values[i] = check->expect(i);

   return selftest_finish(run) &&
          selftest_compare(run, client_map(context, data.output), values,
                           data.bytes);
}
