/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selects conversions, and operations that pack or unpack bits. */

#include "gen_select.h"

#define FLOAT_ONE 0x3f800000

/* A narrowing result keeps the stride of its source. */
static struct gen_ref
move_as(struct gen_builder b, enum isa_type type, struct gen_ref x)
{
   const unsigned stride = MAX3(isa_type_bytes(type), gen_type_bytes(x), 4);

   return gen_mov(b, gen_temp_strided(b, type, stride), x)->dst;
}

static struct gen_ref
half_to_float(struct gen_select *s, struct gen_ref x)
{
   if (s->isa->has_half)
      return move_as(s->b, ISA_TYPE_F, gen_retype(x, ISA_TYPE_HF));

   return gen_alu1(s->b, ISA_OP_F16TO32, ISA_TYPE_F, gen_retype(x, ISA_TYPE_W));
}

static struct gen_ref
float_to_half(struct gen_select *s, struct gen_ref x)
{
   if (s->isa->has_half)
      return move_as(s->b, ISA_TYPE_HF, x);

   return gen_alu1(s->b, ISA_OP_F32TO16, ISA_TYPE_W, x);
}

/* The EU converts directly only if one side is a dword, or both are qwords. */
static struct gen_ref
convert(struct gen_select *s, enum isa_type type, struct gen_ref x)
{
   const struct isa_type_info to = isa_types[type];

   if (!to.is_float && !gen_is_float(x) && to.bytes <= gen_type_bytes(x))
      return gen_retype(x, type);

   if (x.type == ISA_TYPE_HF)
      x = half_to_float(s, x);

   if (type == ISA_TYPE_HF)
      return float_to_half(s, convert(s, ISA_TYPE_F, x));

   if (x.type == type)
      return x;

   if (to.bytes == 8 && gen_type_bytes(x) < 4)
      x = move_as(s->b, isa_types[x.type].is_signed ? ISA_TYPE_D : ISA_TYPE_UD,
                  x);

   if (to.bytes < 4)
      type = to.is_signed ? ISA_TYPE_D : ISA_TYPE_UD;

   return move_as(s->b, type, x);
}

static struct gen_ref
pack_qword(struct gen_builder b, struct gen_ref low, struct gen_ref high)
{
   const bool adjacent =
      (low.file == GEN_FILE_VALUE || low.file == GEN_FILE_FIXED) &&
      low.file == high.file && low.value == high.value &&
      low.stride == high.stride && low.stride % 8 == 0 && low.offset % 8 == 0 &&
      high.offset == low.offset + 4;

   if (adjacent)
      return gen_retype(low, ISA_TYPE_UQ);

   const struct gen_ref result = gen_temp(b, ISA_TYPE_UQ);
   gen_mov(b, gen_part(result, ISA_TYPE_UD, 0), low);
   gen_mov(b, gen_part(result, ISA_TYPE_UD, 1), high);
   return result;
}

static struct gen_ref
pack_words(struct gen_builder b, struct gen_ref low, struct gen_ref high)
{
   const struct gen_ref result = gen_temp(b, ISA_TYPE_UD);

   gen_mov(b, gen_part(result, ISA_TYPE_UW, 0), gen_retype(low, ISA_TYPE_UW));
   gen_mov(b, gen_part(result, ISA_TYPE_UW, 1), gen_retype(high, ISA_TYPE_UW));
   return result;
}

static struct gen_ref
pack_bytes(struct gen_select *s, const nir_alu_instr *alu)
{
   const struct gen_ref result = gen_temp(s->b, ISA_TYPE_UD);

   for (unsigned i = 0; i < 4; i++)
      gen_mov(s->b, gen_part(result, ISA_TYPE_UB, i),
              gen_get_alu_src(s, alu, i));

   return result;
}

static struct gen_ref
extract(struct gen_select *s, const nir_alu_instr *alu, enum isa_type part)
{
   const unsigned index = nir_alu_src_as_uint(alu->src[1]);

   return convert(
      s, gen_type_for(nir_op_infos[alu->op].output_type, alu->def.bit_size),
      gen_part(gen_get_alu_src(s, alu, 0), part, index));
}

static struct gen_ref
select_boolean(struct gen_select *s, enum isa_type type, struct gen_ref x)
{
   if (type == ISA_TYPE_F)
      return gen_alu2(s->b, ISA_OP_AND, ISA_TYPE_UD, x, gen_ud(FLOAT_ONE));

   return convert(s, type, move_as(s->b, ISA_TYPE_D, gen_negate(x)));
}

struct gen_ref
gen_select_conversion(struct gen_select *s, nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];
   const enum isa_type type =
      gen_type_for(info->output_type, alu->def.bit_size);
   const struct gen_ref x = gen_get_alu_src(s, alu, 0);

   switch (alu->op) {
   case nir_op_unpack_64_2x32_split_x:
   case nir_op_unpack_32_2x16_split_x:
      return gen_part(x, type, 0);
   case nir_op_unpack_64_2x32_split_y:
   case nir_op_unpack_32_2x16_split_y:
      return gen_part(x, type, 1);

   case nir_op_pack_64_2x32_split:
      return pack_qword(s->b, x, gen_get_alu_src(s, alu, 1));
   case nir_op_pack_32_2x16_split:
      return pack_words(s->b, x, gen_get_alu_src(s, alu, 1));
   case nir_op_pack_32_4x8_split:
      return pack_bytes(s, alu);

   case nir_op_unpack_half_2x16_split_x:
      return half_to_float(s, gen_part(x, ISA_TYPE_UW, 0));
   case nir_op_unpack_half_2x16_split_y:
      return half_to_float(s, gen_part(x, ISA_TYPE_UW, 1));
   case nir_op_pack_half_2x16_split: {
      const struct gen_ref y = gen_get_alu_src(s, alu, 1);
      const struct gen_ref low = float_to_half(s, x);

      if (y.file == GEN_FILE_IMM && !y.imm)
         return move_as(s->b, ISA_TYPE_UD, gen_retype(low, ISA_TYPE_UW));

      return pack_words(s->b, low, float_to_half(s, y));
   }

   case nir_op_extract_u8:
      return extract(s, alu, ISA_TYPE_UB);
   case nir_op_extract_i8:
      return extract(s, alu, ISA_TYPE_B);
   case nir_op_extract_u16:
      return extract(s, alu, ISA_TYPE_UW);
   case nir_op_extract_i16:
      return extract(s, alu, ISA_TYPE_W);

   case nir_op_f2f16_rtz:
      return GEN_NONE;

   default:
      if (!info->is_conversion)
         return GEN_NONE;

      return nir_src_bit_size(alu->src[0].src) == 1 ? select_boolean(s, type, x)
                                                    : convert(s, type, x);
   }
}
