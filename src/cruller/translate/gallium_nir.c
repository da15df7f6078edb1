/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Rusticl has inlined the builtins and laid out memory already. What is left is
 * to place its constant buffer, the system values and the images in the input
 * block. Its global pointers are addresses, and stay untraced.
 */

#include "gallium_nir.h"

#include "images.h"

/* That of a long16. */
#define BUFFER_ALIGNMENT 128

#define load_vector(b, field)                                                  \
   nir_load_kernel_input(                                                      \
      b, 3, 32, nir_imm_int(b, offsetof(struct cruller_sysvals, field)),       \
      .range = ~0u, .align_mul = 4)

struct lowering {
   struct cruller_kernel *kernel;

   /* The arguments that stand for slot zero of each kind. */
   unsigned first_texture, first_image, first_sampler;

   const char *error;
};

static void
add_args(struct cruller_kernel *kernel, unsigned count, struct cruller_arg arg)
{
   for (unsigned i = 0; i < count; i++) {
      arg.offset = align(kernel->input_size, arg.alignment);
      kernel->input_size = align(arg.offset + arg.size, 4);
      kernel->args[kernel->num_args++] = arg;
   }
}

static void
describe_kernel(const nir_shader *nir, struct cruller_program *program,
                struct lowering *l)
{
   const shader_info *info = &nir->info;
   const unsigned num_samplers = BITSET_LAST_BIT(info->samplers_used);
   struct cruller_kernel *kernel = rzalloc(program, struct cruller_kernel);
   char *none = ralloc_strdup(program, "");

   l->kernel = program->kernels = kernel;
   l->first_texture = 1;
   l->first_image = l->first_texture + info->num_textures;
   l->first_sampler = l->first_image + info->num_images;
   program->num_kernels = 1;

   *kernel = (struct cruller_kernel){
      .name = ralloc_strdup(program, info->name ? info->name : "kernel"),
      .attributes = none,
      .args = ralloc_array(program, struct cruller_arg,
                           l->first_sampler + num_samplers),
      .input_size = sizeof(struct cruller_sysvals),
      .bindings =
         ralloc_array(program, struct cruller_binding, l->first_sampler),
      .samplers = rzalloc_array(program, struct cruller_sampler, num_samplers),
      .num_samplers = num_samplers,
      .static_local_size = info->shared_size,
      .uniform_groups_only = !info->workgroup_size_variable,
   };

   for (unsigned i = 0; i < 3 && !info->workgroup_size_variable; i++)
      kernel->required_group_size[i] = info->workgroup_size[i];
   for (unsigned i = 0; i < num_samplers; i++)
      kernel->samplers[i].arg = (int32_t)(l->first_sampler + i);

   struct cruller_arg arg = {.kind = CRULLER_ARG_VALUE,
                             .size = nir->num_uniforms,
                             .alignment = BUFFER_ALIGNMENT,
                             .type_name = none,
                             .type_qualifiers = none};
   add_args(kernel, 1, arg);

   arg.kind = CRULLER_ARG_IMAGE;
   arg.size = sizeof(struct cruller_image_info);
   arg.alignment = 4;
   arg.access = CRULLER_ACCESS_READ;
   add_args(kernel, info->num_textures, arg);
   arg.access = CRULLER_ACCESS_WRITE;
   add_args(kernel, info->num_images, arg);

   arg.kind = CRULLER_ARG_SAMPLER;
   arg.size = 4;
   add_args(kernel, num_samplers, arg);
}

/* An image's type is known only from its uses. */
static struct cruller_arg *
use_image(struct lowering *l, unsigned index, enum glsl_sampler_dim dim,
          bool is_array)
{
   struct cruller_arg *image = &l->kernel->args[index];

   image->image_type =
      dim == GLSL_SAMPLER_DIM_BUF  ? CRULLER_IMAGE_1D_BUFFER
      : dim == GLSL_SAMPLER_DIM_3D ? CRULLER_IMAGE_3D
      : dim == GLSL_SAMPLER_DIM_1D
         ? (is_array ? CRULLER_IMAGE_1D_ARRAY : CRULLER_IMAGE_1D)
         : (is_array ? CRULLER_IMAGE_2D_ARRAY : CRULLER_IMAGE_2D);
   return image;
}

static unsigned
bind(struct cruller_kernel *kernel, enum cruller_binding_kind kind,
     unsigned arg)
{
   unsigned index = 0;

   while (index < kernel->num_bindings && kernel->bindings[index].arg != arg)
      index++;

   kernel->bindings[index] = (struct cruller_binding){kind, arg};
   kernel->num_bindings = MAX2(kernel->num_bindings, index + 1);
   return index;
}

static nir_def *
image_size(nir_builder *b, const struct cruller_arg *image, unsigned count)
{
   nir_def *sizes[4] = {NULL};

   for (unsigned i = 0; i < count; i++) {
      sizes[i] = image_info(b, image,
                            i < image_num_dimensions(image) ? IMAGE_WIDTH + i
                                                            : IMAGE_ARRAY_SIZE);
   }
   return nir_vec(b, sizes, count);
}

static nir_def *
surface_coordinates(nir_builder *b, const struct cruller_arg *image,
                    nir_def *given, bool is_float)
{
   nir_def *parts[4] = {NULL};

   for (unsigned i = 0; i < given->num_components; i++)
      parts[i] = nir_channel(b, given, i);
   return image_coordinates(b, image, parts, is_float, is_float);
}

static nir_def *
lower_texture(nir_builder *b, nir_tex_instr *tex, struct lowering *l)
{
   const unsigned index = l->first_texture + tex->texture_index;

   if (index >= l->first_image ||
       nir_tex_instr_src_index(tex, nir_tex_src_texture_offset) >= 0 ||
       nir_tex_instr_src_index(tex, nir_tex_src_sampler_offset) >= 0) {
      l->error = "cannot tell which image or sampler is used";
      return NULL;
   }

   const struct cruller_arg *image =
      use_image(l, index, tex->sampler_dim, tex->is_array);
   const bool samples = tex->op == nir_texop_txl;

   if (tex->op == nir_texop_txs)
      return image_size(b, image, tex->def.num_components);

   if (!samples && tex->op != nir_texop_txf) {
      l->error = "images have no mipmaps and no samples";
      return NULL;
   }

   nir_def *given =
      tex->src[nir_tex_instr_src_index(tex, nir_tex_src_coord)].src.ssa;
   const nir_alu_type type = nir_alu_type_get_base_type(tex->dest_type) | 32;
   nir_def *texel = image_fetch(
      b, image, bind(l->kernel, CRULLER_BINDING_SAMPLED_IMAGE, index),
      samples ? (int)tex->sampler_index : -1,
      surface_coordinates(b, image, given, samples), type);

   return nir_type_convert(b,
                           nir_trim_vector(b, texel, tex->def.num_components),
                           type, tex->dest_type, nir_rounding_mode_undef);
}

static nir_def *
lower_image(nir_builder *b, nir_intrinsic_instr *access, struct lowering *l)
{
   if (!nir_src_is_const(access->src[0]) ||
       nir_src_as_uint(access->src[0]) >= l->first_sampler - l->first_image) {
      l->error = "cannot tell which image is used";
      return NULL;
   }

   const unsigned index = l->first_image + nir_src_as_uint(access->src[0]);
   const enum glsl_sampler_dim dim = nir_intrinsic_image_dim(access);
   const bool is_array = nir_intrinsic_image_array(access);
   const struct cruller_arg *image = use_image(l, index, dim, is_array);

   if (access->intrinsic == nir_intrinsic_image_size)
      return image_size(b, image, access->def.num_components);

   const nir_alu_type given = nir_intrinsic_src_type(access);
   const nir_alu_type type = nir_alu_type_get_base_type(given) | 32;
   const unsigned binding =
      bind(l->kernel, CRULLER_BINDING_STORAGE_IMAGE, index);
   nir_def *where = surface_coordinates(b, image, access->src[1].ssa, false);
   nir_def *colour = nir_type_convert(b, access->src[3].ssa, given, type,
                                      nir_rounding_mode_undef);
   nir_def *zero = nir_imm_int(b, 0);

   nir_image_store(b, nir_imm_int(b, binding), nir_pad_vec4(b, where), zero,
                   nir_pad_vec4(b, colour), zero,
                   .image_dim =
                      dim == GLSL_SAMPLER_DIM_1D ? GLSL_SAMPLER_DIM_2D : dim,
                   .image_array = is_array, .src_type = type);
   return NIR_LOWER_INSTR_PROGRESS_REPLACE;
}

static nir_def *
local_index(nir_builder *b)
{
   nir_def *id = nir_load_local_invocation_id(b);
   nir_def *size = load_vector(b, local_size), *index = nir_channel(b, id, 2);

   for (unsigned i = 2; i-- > 0;) {
      index = nir_iadd(b, nir_imul(b, index, nir_channel(b, size, i)),
                       nir_channel(b, id, i));
   }
   return index;
}

/* A launch is cut into walkers, whose groups each count from zero. */
static nir_def *
system_value(nir_builder *b, nir_intrinsic_op op)
{
   switch (op) {
   case nir_intrinsic_load_workgroup_id:
      return nir_iadd(b, nir_load_workgroup_id(b),
                      load_vector(b, first_group_id));
   case nir_intrinsic_load_global_invocation_id: {
      nir_def *first =
         nir_imul(b, nir_load_workgroup_id(b), load_vector(b, local_size));

      return nir_iadd(b, nir_iadd(b, first, load_vector(b, first_global_id)),
                      nir_load_local_invocation_id(b));
   }
   case nir_intrinsic_load_local_invocation_index:
      return local_index(b);
   case nir_intrinsic_load_workgroup_size:
      return load_vector(b, local_size);
   case nir_intrinsic_load_num_workgroups:
      return load_vector(b, num_groups);
   default:
      return NULL;
   }
}

static nir_def *
lower_intrinsic(nir_builder *b, nir_intrinsic_instr *old, struct lowering *l)
{
   const nir_def *def = &old->def;

   switch (old->intrinsic) {
   case nir_intrinsic_load_kernel_input:
      return nir_load_kernel_input(
         b, def->num_components, def->bit_size,
         nir_iadd_imm(b, old->src[0].ssa,
                      nir_intrinsic_base(old) + l->kernel->args[0].offset),
         .range = ~0u,
         .align_mul = MIN2(nir_intrinsic_align(old), BUFFER_ALIGNMENT));
   case nir_intrinsic_load_global_constant:
      return nir_load_global(b, old->src[0].ssa, nir_intrinsic_align(old),
                             def->num_components, def->bit_size);
   case nir_intrinsic_image_size:
   case nir_intrinsic_image_store:
      return lower_image(b, old, l);
   case nir_intrinsic_image_load:
      l->error = "an image is both read and written";
      return NULL;
   default: {
      nir_def *value = system_value(b, old->intrinsic);

      return value ? nir_u2uN(b, value, def->bit_size) : NULL;
   }
   }
}

/* What this builds lies behind it, and so is not visited. */
static bool
lower(nir_builder *b, nir_instr *instr, void *data)
{
   b->cursor = nir_before_instr(instr);

   nir_def *value = instr->type == nir_instr_type_tex
                       ? lower_texture(b, nir_instr_as_tex(instr), data)
                    : instr->type == nir_instr_type_intrinsic
                       ? lower_intrinsic(b, nir_instr_as_intrinsic(instr), data)
                       : NULL;

   if (value == NIR_LOWER_INSTR_PROGRESS_REPLACE)
      nir_instr_remove(instr);
   else if (value)
      nir_def_replace(nir_instr_def(instr), value);
   return value;
}

bool
translate_gallium_nir(nir_shader *nir, struct cruller_program *program,
                      char **log)
{
   /* The builtin library's exact versions of these are out of reach. */
   const nir_lower_doubles_options missing = nir_lower_ddiv | nir_lower_drcp |
                                             nir_lower_dsqrt | nir_lower_drsq |
                                             nir_lower_dmod;
   struct lowering l = {0};

   describe_kernel(nir, program, &l);
   NIR_PASS(_, nir, nir_opt_constant_folding);
   NIR_PASS(_, nir, nir_shader_instructions_pass, lower,
            nir_metadata_control_flow, &l);
   if (l.error) {
      ralloc_asprintf_append(log, "error: kernel '%s': %s\n", l.kernel->name,
                             l.error);
      return false;
   }

   NIR_PASS(_, nir, translate_sampler_errata, l.kernel);
   NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);
   NIR_PASS(_, nir, nir_lower_doubles, NULL, missing);
   NIR_PASS(_, nir, nir_opt_dce);
   return true;
}
