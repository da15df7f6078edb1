/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The compiler module has a NIR of its own, so a shader goes to it serialised,
 * and through the disk cache like any other input.
 *
 * Nothing says which bytes of the constant buffer are pointers, yet some GPUs
 * must relocate them. They are the qwords that set_global_binding() wrote.
 */

#include "cruller_nir.h"

#include <errno.h>

#include "cruller_context.h"
#include "cruller_launch.h"
#include "cruller_program.h"
#include "cruller_shader.h"
#include "nir_serialize.h"
#include "util/u_debug.h"
#include "util/u_inlines.h"
#include "util/u_memory.h"

/* The compiler lowers again for the GPU at hand, so these only keep the front
 * end from making what it could not undo.
 */
static const void *
get_compiler_options(struct pipe_screen *screen, enum pipe_shader_ir ir,
                     enum pipe_shader_type stage)
{
   static const nir_shader_compiler_options options = {
      .lower_to_scalar = true,
      .lower_flrp16 = true,
      .lower_flrp32 = true,
      .lower_flrp64 = true,
      .lower_fmod = true,
      .has_cs_global_id = true,
      .max_unroll_iterations = 32,
   };

   return &options;
}

struct cruller_shader *
cruller_nir_create(struct pipe_context *context, nir_shader *nir)
{
   struct blob blob;
   char *log = NULL;

   blob_init(&blob);
   nir_serialize(&blob, nir, false);
   ralloc_free(nir);

   const struct cruller_input input = {CRULLER_INPUT_NIR, NULL, blob.data,
                                       blob.size};
   struct cruller_shader *shader =
      blob.out_of_memory ? NULL
                         : cruller_shader_compile(
                              cruller_screen(context->screen), &input, &log);

   if (!shader && log)
      util_debug_message(&context->debug, ERROR, "%s", log);
   free(log);
   blob_finish(&blob);
   return shader;
}

static void
get_compute_state_info(struct pipe_context *context, void *state,
                       struct pipe_compute_state_object_info *info)
{
   const struct cruller_shader *shader = state;
   const struct cruller_kernel *kernel = shader->program->kernels;
   const struct cruller_code *code = &kernel->code;

   *info = (struct pipe_compute_state_object_info){
      .max_threads = cruller_max_group_size(context->screen, kernel),
      .preferred_simd_size = code->simd_width,
      .simd_sizes = code->simd_width,
      .private_memory =
         (code->private_size + code->scratch_size) / code->simd_width,
   };
}

static void
set_constant_buffer(struct pipe_context *base, enum pipe_shader_type stage,
                    uint index, bool take_ownership,
                    const struct pipe_constant_buffer *given)
{
   struct cruller_context *context = cruller_context(base);
   struct pipe_constant_buffer *bound = &context->bindings.constants;

   /* The others would be uniform blocks, which kernels do not have. */
   if (index) {
      if (given && take_ownership)
         pipe_resource_reference(&(struct pipe_resource *){given->buffer},
                                 NULL);
      return;
   }

   free((void *)bound->user_buffer);
   util_copy_constant_buffer(bound, given, take_ownership);
   if (!bound->user_buffer)
      return;

   bound->user_buffer = mem_dup(given->user_buffer, given->buffer_size);
   if (!bound->user_buffer)
      cruller_context_fail(context, ENOMEM);
}

static void
read_constants(struct cruller_context *context, void *data, uint32_t size)
{
   const struct pipe_constant_buffer *bound = &context->bindings.constants;

   size = MIN2(size, bound->buffer_size);
   if (bound->user_buffer)
      memcpy(data, bound->user_buffer, size);
   else if (bound->buffer && size)
      pipe_buffer_read(&context->base, bound->buffer, bound->buffer_offset,
                       size, data);
}

static void
read_slots(const struct cruller_bindings *bindings,
           const struct cruller_kernel *kernel,
           union cruller_launch_arg *values)
{
   unsigned sampled = 0, storage = 0, samplers = 0;

   for (unsigned i = 1; i < kernel->num_args; i++) {
      if (kernel->args[i].kind == CRULLER_ARG_SAMPLER)
         values[i].sampler =
            bindings->samplers[samplers++ % CRULLER_MAX_SAMPLERS];
      else if (kernel->args[i].access & CRULLER_ACCESS_WRITE)
         values[i].image =
            bindings->storage[storage++ % CRULLER_MAX_STORAGE_IMAGES];
      else
         values[i].image =
            bindings->sampled[sampled++ % CRULLER_MAX_SAMPLED_IMAGES];
   }
}

/* Each pointer becomes one more argument, whose slot lies within the first. */
static void
add_pointers(const struct cruller_bindings *bindings, const uint64_t *constants,
             struct cruller_kernel *kernel, union cruller_launch_arg *values)
{
   for (uint32_t i = 0; i < kernel->args[0].size / sizeof(*constants); i++) {
      const union cruller_launch_arg value =
         cruller_bound_buffer(bindings, constants[i]);

      if (!value.buffer.resource)
         continue;

      values[kernel->num_args] = value;
      kernel->args[kernel->num_args++] = (struct cruller_arg){
         .kind = CRULLER_ARG_GLOBAL,
         .access = CRULLER_ACCESS_READ | CRULLER_ACCESS_WRITE,
         .offset = kernel->args[0].offset + i * sizeof(*constants),
         .size = sizeof(*constants),
      };
   }
}

void
cruller_nir_launch(struct cruller_context *context,
                   const struct cruller_shader *compiled,
                   const struct pipe_grid_info *grid)
{
   /* Copies, which describe this launch's pointers and local memory too. */
   struct cruller_shader shader = *compiled;
   struct cruller_program program = *shader.program;
   struct cruller_kernel kernel = program.kernels[0];

   const uint32_t size = kernel.args[0].size;
   const size_t num_qwords = size / sizeof(uint64_t) + 1;
   uint64_t *constants = calloc(num_qwords, sizeof(*constants));
   struct cruller_arg *args =
      calloc(kernel.num_args + num_qwords, sizeof(*args));
   union cruller_launch_arg *values =
      calloc(kernel.num_args + num_qwords, sizeof(*values));

   if (constants && args && values) {
      shader.program = &program;
      program.kernels = &kernel;
      kernel.args = memcpy(args, kernel.args, kernel.num_args * sizeof(*args));
      kernel.static_local_size +=
         MIN2(grid->variable_shared_mem, CRULLER_MAX_LOCAL_BYTES + 1);

      values[0].value = constants;
      read_constants(context, constants, size);
      read_slots(&context->bindings, &kernel, values);
      add_pointers(&context->bindings, constants, &kernel, values);
      cruller_launch(context, &shader, grid,
                     &(struct cruller_launch){.args = values});
   } else {
      cruller_context_fail(context, ENOMEM);
   }

   free(constants);
   free(args);
   free(values);
}

void
cruller_nir_init_screen(struct pipe_screen *screen)
{
   screen->get_compiler_options = get_compiler_options;
}

void
cruller_nir_init_context(struct pipe_context *context)
{
   context->get_compute_state_info = get_compute_state_info;
   context->set_constant_buffer = set_constant_buffer;
}
