/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads the images that a kernel also writes.
 *
 * The sampler's cache does not see the kernel's writes, and no generation has
 * typed reads of every format that OpenCL requires. But images are linear, so
 * a texel is loaded as bytes and unpacked here. The format is known only at the
 * launch; all that depends on it alone is computed once a thread. That
 * includes the sign of integers, which SPIR-V before 1.4 cannot state.
 *
 * Ivy Bridge's typed writes go through the render cache, which such loads do
 * not see either. There texels are packed and stored as bytes too.
 */

#define CL_TARGET_OPENCL_VERSION 300

#include "CL/cl.h"
#include "translator.h"

#define MAX_TEXEL_BYTES 16

struct pass {
   struct cruller_program *program;
   struct cruller_kernel *kernel;
};

struct texel {
   nir_def *binding, *offset, *bytes;

   nir_def *order, *type, *num_channels, *channel_bits;
};

#define load_info(b, image, field)                                             \
   translate_load_input(                                                       \
      b, (image)->offset + offsetof(struct cruller_image_info, field), 32)

#define TYPE_BIT(type) BITFIELD_BIT((type)-CL_SNORM_INT8)

#define TYPES_8_BIT                                                            \
   (TYPE_BIT(CL_SNORM_INT8) | TYPE_BIT(CL_UNORM_INT8) |                        \
    TYPE_BIT(CL_SIGNED_INT8) | TYPE_BIT(CL_UNSIGNED_INT8))
#define TYPES_32_BIT                                                           \
   (TYPE_BIT(CL_SIGNED_INT32) | TYPE_BIT(CL_UNSIGNED_INT32) |                  \
    TYPE_BIT(CL_FLOAT))
#define TYPES_SIGNED                                                           \
   (TYPE_BIT(CL_SNORM_INT8) | TYPE_BIT(CL_SNORM_INT16) |                       \
    TYPE_BIT(CL_SIGNED_INT8) | TYPE_BIT(CL_SIGNED_INT16) |                     \
    TYPE_BIT(CL_SIGNED_INT32))

static nir_def *
has_type(nir_builder *b, const struct texel *texel, unsigned types)
{
   nir_def *index = nir_iadd_imm(b, texel->type, -CL_SNORM_INT8);

   return nir_test_mask(b, nir_ushr(b, nir_imm_int(b, (int)types), index), 1);
}

static nir_def *
choose(nir_builder *b, nir_def *condition, int yes, nir_def *no)
{
   return nir_bcsel(b, condition, nir_imm_int(b, yes), no);
}

static unsigned
bytes_binding(const struct pass *pass, unsigned arg)
{
   struct cruller_kernel *kernel = pass->kernel;

   for (unsigned i = 0; i < kernel->num_bindings; i++) {
      if (kernel->bindings[i].kind == CRULLER_BINDING_IMAGE_BYTES &&
          kernel->bindings[i].arg == arg)
         return i;
   }

   kernel->bindings =
      reralloc(pass->program, kernel->bindings, struct cruller_binding,
               kernel->num_bindings + 1);
   kernel->bindings[kernel->num_bindings] =
      (struct cruller_binding){CRULLER_BINDING_IMAGE_BYTES, arg};
   return kernel->num_bindings++;
}

static struct texel
find_texel(nir_builder *b, const struct pass *pass, unsigned arg,
           nir_intrinsic_instr *access)
{
   const struct cruller_arg *image = &pass->kernel->args[arg];
   struct texel texel = {
      .binding = nir_imm_int(b, (int)bytes_binding(pass, arg)),
      .order = load_info(b, image, channel_order),
      .type = load_info(b, image, channel_data_type),
   };
   nir_def *is_single = nir_ior(b, nir_ieq_imm(b, texel.order, CL_R),
                                nir_ieq_imm(b, texel.order, CL_DEPTH));

   texel.num_channels = choose(
      b, is_single, 1,
      choose(b, nir_ieq_imm(b, texel.order, CL_RG), 2, nir_imm_int(b, 4)));
   texel.channel_bits = choose(
      b, has_type(b, &texel, TYPES_8_BIT), 8,
      choose(b, has_type(b, &texel, TYPES_32_BIT), 32, nir_imm_int(b, 16)));
   texel.bytes =
      nir_imul(b, texel.num_channels, nir_ushr_imm(b, texel.channel_bits, 3));

   nir_def *const pitches[] = {texel.bytes, load_info(b, image, row_pitch),
                               load_info(b, image, slice_pitch)};

   texel.offset = nir_imm_int(b, 0);
   for (unsigned i = 0; i < ARRAY_SIZE(pitches); i++) {
      if (i < nir_image_intrinsic_coord_components(access)) {
         nir_def *coordinate = nir_channel(b, access->src[1].ssa, i);
         texel.offset =
            nir_iadd(b, texel.offset, nir_imul(b, coordinate, pitches[i]));
      }
   }
   return texel;
}

/* Stores four dwords' first bytes, or with NULL loads them. */
static nir_def *
move_bytes(nir_builder *b, const struct texel *texel, nir_def *dwords,
           unsigned bytes)
{
   const unsigned count = DIV_ROUND_UP(bytes, 4), size = MIN2(bytes, 4);

   if (dwords) {
      nir_store_ssbo(b,
                     nir_u2uN(b, nir_trim_vector(b, dwords, count), size * 8),
                     texel->binding, texel->offset, .access = ACCESS_VOLATILE,
                     .align_mul = size);
      return NULL;
   }

   nir_def *data =
      nir_load_ssbo(b, count, size * 8, texel->binding, texel->offset,
                    .access = ACCESS_VOLATILE, .align_mul = size);
   return nir_pad_vector_imm_int(b, nir_u2u32(b, data), 0, 4);
}

/* The texel has at least so many bytes. */
static nir_def *
move_texel(nir_builder *b, const struct texel *texel, nir_def *dwords,
           unsigned bytes)
{
   if (bytes == MAX_TEXEL_BYTES)
      return move_bytes(b, texel, dwords, bytes);

   nir_push_if(b, nir_ieq_imm(b, texel->bytes, bytes));
   nir_def *exact = move_bytes(b, texel, dwords, bytes);
   nir_push_else(b, NULL);
   nir_def *larger = move_texel(b, texel, dwords, 2 * bytes);
   nir_pop_if(b, NULL);

   return dwords ? NULL : nir_if_phi(b, exact, larger);
}

static nir_def *
swap_red_and_blue(nir_builder *b, const struct texel *texel, nir_def *colour)
{
   return nir_bcsel(b, nir_ieq_imm(b, texel->order, CL_BGRA),
                    nir_swizzle(b, colour, (unsigned[]){2, 1, 0, 3}, 4),
                    colour);
}

/* A channel's largest value. */
static nir_def *
largest(nir_builder *b, const struct texel *texel, nir_def *is_signed)
{
   nir_def *spare_bits = nir_isub_imm(b, 32, texel->channel_bits);

   return nir_ushr(b, nir_imm_int(b, -1),
                   nir_iadd(b, spare_bits, nir_b2i32(b, is_signed)));
}

static nir_def *
extract_channel(nir_builder *b, const struct texel *texel, nir_def *dwords,
                unsigned channel, nir_def *is_signed)
{
   nir_def *first_bit = nir_imul_imm(b, texel->channel_bits, channel);
   nir_def *dword =
      nir_bcsel(b, nir_ieq_imm(b, texel->channel_bits, 32),
                nir_channel(b, dwords, channel),
                nir_bcsel(b, nir_ieq_imm(b, texel->channel_bits, 16),
                          nir_channel(b, dwords, channel / 2),
                          nir_channel(b, dwords, 0)));
   nir_def *spare_bits = nir_isub_imm(b, 32, texel->channel_bits);

   /* Shift counts have five bits. */
   nir_def *top = nir_ishl(b, dword, nir_isub(b, spare_bits, first_bit));
   return nir_bcsel(b, is_signed, nir_ishr(b, top, spare_bits),
                    nir_ushr(b, top, spare_bits));
}

static nir_def *
to_float(nir_builder *b, const struct texel *texel, nir_def *bits,
         nir_def *is_signed)
{
   /* The quotient is correctly rounded, to be the same as the sampler's. */
   nir_def *is_byte = nir_ieq_imm(b, texel->channel_bits, 8);
   nir_def *step =
      nir_bcsel(b, is_signed,
                nir_bcsel(b, is_byte, nir_imm_float(b, 1.0f / INT8_MAX),
                          nir_imm_float(b, 1.0f / INT16_MAX)),
                nir_bcsel(b, is_byte, nir_imm_float(b, 1.0f / UINT8_MAX),
                          nir_imm_float(b, 1.0f / UINT16_MAX)));
   nir_def *steps = nir_i2f32(b, bits), *rough = nir_fmul(b, steps, step);
   nir_def *error = nir_ffma(b, nir_fneg(b, rough),
                             nir_u2f32(b, largest(b, texel, is_signed)), steps);
   nir_def *normalized =
      nir_fmax(b, nir_ffma(b, error, step, rough), nir_imm_float(b, -1));

   return nir_bcsel(b, nir_ieq_imm(b, texel->type, CL_FLOAT), bits,
                    nir_bcsel(b, nir_ieq_imm(b, texel->type, CL_HALF_FLOAT),
                              nir_unpack_half_2x16_split_x(b, bits),
                              normalized));
}

static nir_def *
read_texel(nir_builder *b, const struct texel *texel, nir_alu_type type)
{
   nir_def *dwords = move_texel(b, texel, NULL, 1);
   nir_def *is_signed = has_type(b, texel, TYPES_SIGNED);
   nir_def *channels[4];

   /* The channels that it lacks were loaded as zeros. */
   for (unsigned i = 0; i < 4; i++) {
      channels[i] = extract_channel(b, texel, dwords, i, is_signed);
      if (type == nir_type_float32)
         channels[i] = to_float(b, texel, channels[i], is_signed);
   }

   channels[3] = nir_bcsel(
      b, nir_ieq_imm(b, texel->num_channels, 4), channels[3],
      type == nir_type_float32 ? nir_imm_float(b, 1) : nir_imm_int(b, 1));
   return swap_red_and_blue(b, texel, nir_vec(b, channels, 4));
}

static nir_def *
from_float(nir_builder *b, const struct texel *texel, nir_def *value,
           nir_def *is_signed)
{
   nir_def *size =
      nir_fsat(b, nir_bcsel(b, is_signed, nir_fabs(b, value), value));
   nir_def *scale = nir_u2f32(b, largest(b, texel, is_signed));
   nir_def *steps = nir_f2i32(b, nir_fround_even(b, nir_fmul(b, size, scale)));
   nir_def *normalized =
      nir_bcsel(b, nir_ilt_imm(b, value, 0), nir_ineg(b, steps), steps);
   nir_def *half = nir_pack_half_2x16_split(b, value, nir_imm_float(b, 0));

   return nir_bcsel(b, nir_ieq_imm(b, texel->type, CL_FLOAT), value,
                    nir_bcsel(b, nir_ieq_imm(b, texel->type, CL_HALF_FLOAT),
                              half, normalized));
}

static void
write_texel(nir_builder *b, const struct texel *texel, nir_def *colour,
            nir_alu_type type)
{
   nir_def *is_signed = has_type(b, texel, TYPES_SIGNED);
   nir_def *limit = largest(b, texel, is_signed);
   nir_def *mask = largest(b, texel, nir_imm_false(b));
   nir_def *dwords = nir_imm_zero(b, 4, 32);

   colour = swap_red_and_blue(b, texel, nir_pad_vec4(b, colour));
   for (unsigned i = 0; i < 4; i++) {
      nir_def *value = nir_channel(b, colour, i);
      nir_def *first_bit = nir_imul_imm(b, texel->channel_bits, i);
      nir_def *is_home = nir_ieq(b, nir_ushr_imm(b, first_bit, 5),
                                 nir_imm_ivec4(b, 0, 1, 2, 3));

      if (type == nir_type_float32)
         value = from_float(b, texel, value, is_signed);
      else
         value = nir_bcsel(b, is_signed,
                           nir_iclamp(b, value, nir_inot(b, limit), limit),
                           nir_umin(b, value, limit));

      value = nir_ishl(b, nir_iand(b, value, mask), first_bit);
      dwords = nir_bcsel(b, is_home, nir_ior(b, dwords, value), dwords);
   }

   move_texel(b, texel, dwords, 1);
}

static bool
is_read_and_written(const struct cruller_arg *arg)
{
   return arg->kind == CRULLER_ARG_IMAGE &&
          arg->access == (CRULLER_ACCESS_READ | CRULLER_ACCESS_WRITE);
}

static bool
needs_lowering(const nir_instr *instr, const void *data)
{
   const struct pass *pass = data;

   if (instr->type != nir_instr_type_intrinsic)
      return false;

   const nir_intrinsic_instr *access = nir_instr_as_intrinsic(instr);
   if (access->intrinsic != nir_intrinsic_image_load &&
       (access->intrinsic != nir_intrinsic_image_store ||
        pass->program->target.verx10 > 70))
      return false;

   /* A media block is bytes, whatever the format. */
   if (nir_intrinsic_image_dim(access) == GLSL_SAMPLER_DIM_MS)
      return false;

   const struct cruller_kernel *kernel = pass->kernel;
   return is_read_and_written(
      &kernel->args[kernel->bindings[nir_src_as_uint(access->src[0])].arg]);
}

static nir_def *
lower_access(nir_builder *b, nir_instr *instr, void *data)
{
   const struct pass *pass = data;
   nir_intrinsic_instr *access = nir_instr_as_intrinsic(instr);

   b->exact = true;

   const struct texel texel = find_texel(
      b, pass, pass->kernel->bindings[nir_src_as_uint(access->src[0])].arg,
      access);

   if (access->intrinsic == nir_intrinsic_image_load) {
      return nir_trim_vector(
         b, read_texel(b, &texel, nir_intrinsic_dest_type(access)),
         access->def.num_components);
   }

   write_texel(b, &texel, access->src[3].ssa, nir_intrinsic_src_type(access));
   return NIR_LOWER_INSTR_PROGRESS_REPLACE;
}

bool
translate_read_write_images(nir_shader *nir, struct cruller_program *program,
                            struct cruller_kernel *kernel)
{
   struct pass pass = {program, kernel};

   for (unsigned i = 0; i < kernel->num_args; i++) {
      if (is_read_and_written(&kernel->args[i]))
         return nir_shader_lower_instructions(nir, needs_lowering, lower_access,
                                              &pass);
   }
   return false;
}
