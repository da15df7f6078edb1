/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * usage: test_nir KERNELS.spv
 *
 * Plays Rusticl's part: lowers nir_kernels.cl with the passes that it runs, in
 * its order, and launches the result through Gallium's bound state.
 */

#include "client.h"
#include "compiler/spirv/nir_spirv.h"
#include "cruller/util/cruller_test.h"
#include "nir_builder.h"
#include "util/os_file.h"

/* Rusticl appends uniforms for what a driver has no system value for. */
enum {
   GLOBAL_OFFSET = 8,
   GLOBAL_SIZE,
   NUM_LOCATIONS,
};

struct kernel {
   void *state;
   uint32_t static_local_size;

   /* Constant buffer 0, and each argument's place in it. */
   uint8_t input[256];
   unsigned offsets[NUM_LOCATIONS];
};

static struct pipe_context *context;
static char *module;
static size_t module_size;

static void
optimize(nir_shader *nir)
{
   for (bool progress = true; progress;) {
      progress = false;
      NIR_PASS(progress, nir, nir_copy_prop);
      NIR_PASS(progress, nir, nir_opt_copy_prop_vars);
      NIR_PASS(progress, nir, nir_opt_dead_write_vars);
      NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);
      NIR_PASS(_, nir, nir_lower_phis_to_scalar, false);
      NIR_PASS(progress, nir, nir_opt_deref);
      NIR_PASS(progress, nir, nir_opt_dce);
      NIR_PASS(progress, nir, nir_opt_undef);
      NIR_PASS(progress, nir, nir_opt_constant_folding);
      NIR_PASS(progress, nir, nir_opt_cse);
      NIR_PASS(_, nir, nir_split_var_copies);
      NIR_PASS(progress, nir, nir_lower_var_copies);
      NIR_PASS(progress, nir, nir_lower_vars_to_ssa);
      NIR_PASS(progress, nir, nir_opt_algebraic);
      NIR_PASS(progress, nir, nir_opt_if, nir_opt_if_optimize_phi_true_false);
      NIR_PASS(progress, nir, nir_opt_dead_cf);
      NIR_PASS(progress, nir, nir_opt_remove_phis);
      NIR_PASS(progress, nir, nir_opt_peephole_select, 8, true, true);
      NIR_PASS(progress, nir, nir_opt_loop_unroll);
   }
}

static nir_shader *
read_kernel(const char *name)
{
   const struct spirv_to_nir_options options = {
      .environment = NIR_SPIRV_OPENCL,
      .constant_addr_format = nir_address_format_64bit_global,
      .global_addr_format = nir_address_format_64bit_global,
      .shared_addr_format = nir_address_format_32bit_offset_as_64bit,
      .temp_addr_format = nir_address_format_32bit_offset_as_64bit,
   };
   struct pipe_screen *screen = context->screen;
   nir_shader *nir =
      spirv_to_nir((const uint32_t *)module, module_size / 4, NULL, 0,
                   MESA_SHADER_KERNEL, name, &options,
                   screen->get_compiler_options(screen, PIPE_SHADER_IR_NIR,
                                                PIPE_SHADER_COMPUTE));

   nir->info.workgroup_size_variable = true;
   NIR_PASS(_, nir, nir_lower_returns);
   NIR_PASS(_, nir, nir_inline_functions);
   nir_remove_non_entrypoints(nir);
   optimize(nir);
   return nir;
}

static bool
use_uniforms(nir_builder *b, nir_intrinsic_instr *load, void *data)
{
   nir_def *value;

   b->cursor = nir_before_instr(&load->instr);
   if (load->intrinsic == nir_intrinsic_load_base_global_invocation_id ||
       load->intrinsic == nir_intrinsic_load_global_size) {
      const bool is_size = load->intrinsic == nir_intrinsic_load_global_size;

      value = nir_load_var(b, nir_find_variable_with_location(
                                 b->shader, nir_var_uniform,
                                 is_size ? GLOBAL_SIZE : GLOBAL_OFFSET));
   } else if (load->intrinsic == nir_intrinsic_load_global_invocation_id &&
              load->def.bit_size == 64) {
      value = nir_u2u64(b, nir_load_global_invocation_id(b, 32));
   } else {
      return false;
   }

   nir_def_replace(&load->def, value);
   return true;
}

static void
lower(nir_shader *nir)
{
   const nir_lower_compute_system_values_options system_values = {
      .has_base_global_invocation_id = true,
      .has_global_size = true,
   };
   const nir_variable_mode laid_out =
      nir_var_mem_shared | nir_var_function_temp | nir_var_uniform;

   NIR_PASS(_, nir, nir_remove_dead_variables,
            nir_var_mem_shared | nir_var_function_temp, NULL);
   NIR_PASS(_, nir, nir_lower_readonly_images_to_tex, true);
   NIR_PASS(_, nir, nir_lower_cl_images, true, true);
   NIR_PASS(_, nir, nir_lower_system_values);
   NIR_PASS(_, nir, nir_lower_compute_system_values, &system_values);

   for (int location = GLOBAL_OFFSET; location < NUM_LOCATIONS; location++) {
      nir_variable_create(nir, nir_var_uniform,
                          glsl_vector_type(GLSL_TYPE_UINT64, 3), NULL)
         ->data.location = location;
   }

   NIR_PASS(_, nir, nir_lower_vars_to_explicit_types,
            laid_out | nir_var_mem_global | nir_var_mem_constant,
            glsl_get_cl_type_size_align);
   NIR_PASS(_, nir, nir_lower_memcpy);
   NIR_PASS(_, nir, nir_lower_explicit_io,
            nir_var_mem_global | nir_var_mem_constant,
            nir_address_format_64bit_global);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, use_uniforms,
            nir_metadata_control_flow, NULL);
   NIR_PASS(_, nir, nir_lower_explicit_io, laid_out,
            nir_address_format_32bit_offset_as_64bit);
   NIR_PASS(_, nir, nir_lower_convert_alu_types, NULL);
   optimize(nir);
}

static struct kernel
bind_kernel(const char *name)
{
   nir_shader *nir = read_kernel(name);
   struct kernel kernel = {NULL};
   struct pipe_compute_state_object_info info;

   lower(nir);
   nir_foreach_uniform_variable(variable, nir)
      kernel.offsets[variable->data.location] = variable->data.driver_location;

   kernel.static_local_size = nir->info.shared_size;
   kernel.state = context->create_compute_state(
      context, &(struct pipe_compute_state){.ir_type = PIPE_SHADER_IR_NIR,
                                            .prog = nir,
                                            .static_shared_mem =
                                               kernel.static_local_size});
   if (!CHECK_MSG(kernel.state, "%s was refused", name))
      exit(test_result());

   context->get_compute_state_info(context, kernel.state, &info);
   CHECK(info.max_threads >= 64 && info.preferred_simd_size >= 8);
   context->bind_compute_state(context, kernel.state);
   return kernel;
}

#define SET(kernel, location, ...)                                             \
   memcpy((kernel).input + (kernel).offsets[location],                         \
          (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void
bind_buffer(struct kernel *kernel, unsigned location,
            struct pipe_resource *buffer, uint64_t offset)
{
   uint32_t *handle = SET(*kernel, location, offset);

   context->set_global_binding(context, location, 1, &buffer, &handle);
}

/* The constants are in a resource, or else the caller's. */
static void
launch(struct kernel *kernel, struct pipe_grid_info grid, bool in_resource)
{
   const uint32_t size = sizeof(kernel->input);
   const struct pipe_constant_buffer constants = {
      .buffer =
         in_resource ? client_buffer(context, size, kernel->input) : NULL,
      .user_buffer = in_resource ? NULL : kernel->input,
      .buffer_size = size,
   };

   context->set_constant_buffer(context, PIPE_SHADER_COMPUTE, 0, true,
                                &constants);
   memset(kernel->input, 0xff, size);
   context->launch_grid(context, &grid);
   context->bind_compute_state(context, NULL);
   context->delete_compute_state(context, kernel->state);
   CHECK_EQ(client_finish(context), 0);
}

/* The record's values are no pointers, whatever they look like. */
static void
test_identify(void)
{
   struct kernel kernel = bind_kernel("identify");
   struct pipe_resource *buffer = client_buffer(context, 64 + 15 * 8 * 4, NULL);

   bind_buffer(&kernel, 0, buffer, 64);
   SET(kernel, 1, 0, 1ull << 32 | 64, 2ull << 32);
   SET(kernel, GLOBAL_OFFSET, 1, 2, 0);
   SET(kernel, GLOBAL_SIZE, 15, 8, 1);
   launch(&kernel,
          (struct pipe_grid_info){.block = {5, 4, 1}, .grid = {3, 2, 1}},
          false);

   const uint32_t *out = (uint32_t *)client_map(context, buffer) + 16;
   for (unsigned i = 0; i < 15 * 8; i++) {
      const unsigned x = i % 15, y = i / 15;

      CHECK_EQ(out[i], x % 5 + 10 * (y % 4) + 100 * (x / 5) + 1000 * (y / 4) +
                          50000 + 100000 * (1 + i % 2));
   }
   client_release(buffer);
}

static void
test_gather(void)
{
   struct kernel kernel = bind_kernel("gather");
   int32_t in[65] = {40}, expected = 0;

   for (int i = 0; i < 64; i++)
      in[1 + i] = i * 7 % 40;
   for (int i = 0; i < 64; i++)
      expected += 3 * i * in[64 - (i ^ 1)] * in[64 - (i ^ 1)];

   struct pipe_resource *total = client_buffer(context, 4, &(int32_t){0});
   struct pipe_resource *table = client_buffer(context, sizeof(in), in);

   bind_buffer(&kernel, 0, total, 0);
   bind_buffer(&kernel, 1, table, 0);
   SET(kernel, 2, kernel.static_local_size);
   launch(&kernel,
          (struct pipe_grid_info){.block = {64, 1, 1},
                                  .grid = {3, 1, 1},
                                  .variable_shared_mem = 256},
          true);

   CHECK_EQ(*(int32_t *)client_map(context, total), expected);
   client_release(total);
   client_release(table);
}

static struct pipe_resource *
texture(enum pipe_texture_target target, int rows, const float *texels)
{
   struct pipe_resource *resource = client_texture(
      context->screen, target, PIPE_FORMAT_R32_FLOAT, (uint32_t[]){3, rows, 1});
   const struct pipe_box whole = {.width = 3, .height = rows, .depth = 1};

   context->texture_subdata(context, resource, 0, 0, &whole, texels,
                            3 * sizeof(*texels), 0);
   return resource;
}

static void
test_blend(void)
{
   struct kernel kernel = bind_kernel("blend");
   struct pipe_resource *textures[] = {
      texture(PIPE_TEXTURE_2D, 2, (float[]){1, 2, 3, 4, 5, 6}),
      texture(PIPE_TEXTURE_1D, 1, (float[]){10, 20, 30}),
      texture(PIPE_TEXTURE_2D, 2, (float[6]){0}),
   };
   const struct pipe_sampler_view whole = {.format = PIPE_FORMAT_R32_FLOAT};
   struct pipe_sampler_view *views[] = {
      context->create_sampler_view(context, textures[0], &whole),
      context->create_sampler_view(context, textures[1], &whole),
   };
   void *sampler = context->create_sampler_state(
      context,
      &(struct pipe_sampler_state){.wrap_s = PIPE_TEX_WRAP_CLAMP_TO_BORDER,
                                   .unnormalized_coords = true});
   const struct pipe_image_view image = {textures[2], PIPE_FORMAT_R32_FLOAT};
   const float expected[2][3] = {{2310, 2321, 2332}, {2310, 2324, 2335}};

   context->bind_sampler_states(context, PIPE_SHADER_COMPUTE, 0, 1, &sampler);
   context->set_sampler_views(context, PIPE_SHADER_COMPUTE, 0, 2, 0, true,
                              views);
   context->set_shader_images(context, PIPE_SHADER_COMPUTE, 0, 1, 0, &image);
   launch(&kernel,
          (struct pipe_grid_info){.block = {3, 1, 1}, .grid = {1, 2, 1}},
          false);

   const char *rows = client_map(context, textures[2]);
   const size_t pitch = cruller_texture_rect(textures[2], 0, 0, 0).row_pitch;

   for (size_t i = 0; i < 6; i++)
      CHECK_EQ(((const float *)(rows + i / 3 * pitch))[i % 3],
               expected[i / 3][i % 3]);
   for (unsigned i = 0; i < ARRAY_SIZE(textures); i++)
      client_release(textures[i]);
}

int
main(int argc, char **argv)
{
   struct pipe_screen *screen;

   module = os_read_file(argv[1], &module_size);
   if (!CHECK(module) || !CHECK_EQ(cruller_drm_probe(&screen, 1), 1))
      return test_result();

   CHECK(screen->get_shader_param(screen, PIPE_SHADER_COMPUTE,
                                  PIPE_SHADER_CAP_SUPPORTED_IRS) &
         1 << PIPE_SHADER_IR_NIR);

   glsl_type_singleton_init_or_ref();
   context = screen->context_create(screen, NULL, 0);
   test_identify();
   test_gather();
   test_blend();
   context->destroy(context);
   screen->destroy(screen);
   return test_result();
}
