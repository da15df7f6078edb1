/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Works around the sampler's faults. The tests of a constant sampler's flags
 * fold away, and for a sampler argument they are uniform.
 *
 * - It rounds coordinates to fixed point before it picks the nearest texel, so
 *   a tiny negative one reads the edge and not the border. Unnormalized ones
 *   are floored first, and negative normalized ones are moved well outside.
 * - It reads the border of an integer image wrongly. Such reads become loads,
 *   and the border is chosen here.
 */

#define CL_TARGET_OPENCL_VERSION 300

#include "CL/cl.h"
#include "images.h"

struct read {
   nir_tex_instr *tex;
   const struct cruller_arg *image;
   nir_def *coordinates;
   nir_def *normalized, *nearest, *has_border;
};

static nir_def *
lacks_alpha(nir_builder *b, const struct cruller_arg *image)
{
   static const unsigned orders[] = {CL_R, CL_RG, CL_RGB, CL_LUMINANCE};
   nir_def *order = image_info(b, image, IMAGE_CHANNEL_ORDER);
   nir_def *any = nir_imm_false(b);

   for (unsigned i = 0; i < ARRAY_SIZE(orders); i++)
      any = nir_ior(b, any, nir_ieq_imm(b, order, orders[i]));
   return any;
}

static bool
is_whole_number(nir_scalar scalar)
{
   scalar = nir_scalar_chase_movs(scalar);
   return nir_scalar_is_alu(scalar) &&
          nir_scalar_alu_op(scalar) == nir_op_i2f32;
}

static nir_def *
settle_coordinates(nir_builder *b, const struct read *read)
{
   nir_def *result = read->coordinates;

   for (unsigned i = 0; i < image_num_dimensions(read->image); i++) {
      if (is_whole_number(nir_get_scalar(result, i)))
         continue;

      nir_def *x = nir_channel(b, result, i);
      nir_def *outside = nir_iand(b, read->has_border, nir_flt_imm(b, x, 0));
      nir_def *moved = nir_bcsel(b, outside, nir_imm_float(b, -1), x);
      nir_def *settled =
         nir_bcsel(b, read->normalized, moved, nir_ffloor(b, x));

      result = nir_vector_insert_imm(
         b, result, nir_bcsel(b, read->nearest, settled, x), i);
   }
   return result;
}

static nir_def *
sample(nir_builder *b, const struct read *read)
{
   return image_fetch(b, read->image, read->tex->texture_index,
                      (int)read->tex->sampler_index,
                      settle_coordinates(b, read), read->tex->dest_type);
}

static nir_def *
load_with_border(nir_builder *b, const struct read *read)
{
   unsigned count = read->coordinates->num_components;
   nir_def *inside = nir_imm_true(b), *parts[4];

   for (unsigned i = 0; i < count; i++) {
      nir_def *x = nir_channel(b, read->coordinates, i);

      if (i >= image_num_dimensions(read->image)) {
         parts[i] = nir_f2i32(b, x);
         continue;
      }

      nir_def *size = image_info(b, read->image, IMAGE_WIDTH + i);
      nir_def *scaled = nir_fmul(b, x, nir_u2f32(b, size));

      x = nir_bcsel(b, read->normalized, scaled, x);
      parts[i] = nir_f2i32(b, nir_ffloor(b, x));
      inside = nir_iand(b, inside, nir_ult(b, parts[i], size));
   }

   nir_def *texel = image_fetch(b, read->image, read->tex->texture_index, -1,
                                nir_vec(b, parts, count), read->tex->dest_type);
   nir_def *zero = nir_imm_int(b, 0);
   nir_def *alpha = nir_b2i32(b, lacks_alpha(b, read->image));

   for (unsigned i = 0; i < 4; i++)
      parts[i] =
         nir_bcsel(b, inside, nir_channel(b, texel, i), i < 3 ? zero : alpha);
   return nir_vec(b, parts, 4);
}

static nir_def *
read_integers(nir_builder *b, const struct read *read)
{
   nir_push_if(b, read->has_border);
   nir_def *loaded = load_with_border(b, read);
   nir_push_else(b, NULL);
   nir_def *sampled = sample(b, read);
   nir_pop_if(b, NULL);
   return nir_if_phi(b, loaded, sampled);
}

static nir_def *
lower_read(nir_builder *b, nir_tex_instr *tex,
           const struct cruller_kernel *kernel)
{
   struct cruller_sampler sampler = kernel->samplers[tex->sampler_index];
   nir_def *flags =
      sampler.arg < 0
         ? nir_imm_int(b, sampler.flags)
         : translate_load_input(b, kernel->args[sampler.arg].offset, 32);
   struct read read = {
      .tex = tex,
      .image = &kernel->args[kernel->bindings[tex->texture_index].arg],
      .coordinates = tex->src[0].src.ssa,
   };

   read.normalized = nir_test_mask(b, flags, CLK_NORMALIZED_COORDS_TRUE);
   read.nearest = nir_inot(b, nir_test_mask(b, flags, CLK_FILTER_LINEAR));
   read.has_border = nir_ieq_imm(b, nir_iand_imm(b, flags, CLK_ADDRESS_MASK),
                                 CLK_ADDRESS_CLAMP);

   return tex->dest_type == nir_type_float32 ? sample(b, &read)
                                             : read_integers(b, &read);
}

bool
translate_sampler_errata(nir_shader *nir, const struct cruller_kernel *kernel)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct util_dynarray reads;

   if (!kernel->num_samplers)
      return false;

   /* Gathered first, since each is replaced by reads of the same kind. */
   util_dynarray_init(&reads, NULL);
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_tex &&
             nir_instr_as_tex(instr)->op == nir_texop_txl)
            util_dynarray_append(&reads, nir_tex_instr *,
                                 nir_instr_as_tex(instr));
      }
   }

   util_dynarray_foreach(&reads, nir_tex_instr *, tex) {
      nir_builder b = nir_builder_at(nir_before_instr(&(*tex)->instr));

      b.exact = true;
      nir_def_replace(&(*tex)->def, lower_read(&b, *tex, kernel));
   }

   util_dynarray_fini(&reads);
   nir_metadata_preserve(impl, nir_metadata_none);
   return true;
}
