/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selects the integer operations that take more than one instruction. */

#include "gen_select.h"

/* The multiplier is 32 by 16 bits: anything wider takes it two passes. */
static struct gen_ref
narrow_factor(struct gen_ref factor)
{
   if (factor.file != GEN_FILE_IMM)
      return factor;
   if (factor.imm <= UINT16_MAX)
      return gen_retype(factor, ISA_TYPE_UW);
   if ((int16_t)factor.imm == (int32_t)factor.imm)
      return gen_retype(factor, ISA_TYPE_W);

   return factor;
}

static struct gen_ref
multiply(struct gen_select *s, struct gen_ref x, struct gen_ref y)
{
   const struct gen_builder b = s->b;

   y = narrow_factor(y);
   if (gen_type_bytes(y) <= 2 || gen_uses_dword_multiply(s->isa))
      return gen_alu2(b, ISA_OP_MUL, ISA_TYPE_D, x, y);

   const struct gen_ref low =
      gen_alu2(b, ISA_OP_MUL, ISA_TYPE_D, x, gen_part(y, ISA_TYPE_UW, 0));
   const struct gen_ref high =
      gen_alu2(b, ISA_OP_MUL, ISA_TYPE_D, x, gen_part(y, ISA_TYPE_UW, 1));

   return gen_alu2(b, ISA_OP_ADD, ISA_TYPE_D, low,
                   gen_alu2(b, ISA_OP_SHL, ISA_TYPE_D, high, gen_ud(16)));
}

static struct gen_ref
multiply_wide(struct gen_select *s, struct gen_ref x, struct gen_ref y)
{
   return gen_alu2(s->b, ISA_OP_MUL,
                   x.type == ISA_TYPE_D ? ISA_TYPE_Q : ISA_TYPE_UQ, x, y);
}

/* The accumulator has eight lanes. Ivy Bridge's has them only for the first
 * quarter of the mask, so there every piece runs unmasked.
 */
static struct gen_ref
multiply_high(struct gen_select *s, const nir_def *def, struct gen_ref x,
              struct gen_ref y)
{
   if (gen_uses_int64(s->isa))
      return gen_part(multiply_wide(s, x, y), x.type, 1);

   const unsigned lanes = MIN2(s->b.exec_size, 8);
   const struct gen_ref acc = gen_arf(ISA_ARF_ACC, x.type, 0, 4);

   /* A result's place in its register picks its lane of the accumulator. */
   const struct gen_ref result =
      gen_new_value(s->b, x.type, 4, MAX2(s->b.exec_size, 8) * 4);

   for (unsigned first = 0; first < s->b.exec_size; first += lanes) {
      const struct gen_builder b = s->isa->verx10 == 70
                                      ? gen_unmasked(s->b, lanes)
                                      : gen_lanes(s->b, first, lanes);
      const struct gen_ref xs = gen_from_lane(x, first);
      const struct gen_ref ys = gen_from_lane(y, first);

      gen_instr2(b, ISA_OP_MUL, acc, xs,
                 s->isa->verx10 >= 80 ? gen_retype(ys, ISA_TYPE_UW) : ys);
      gen_instr2(b, ISA_OP_MACH, gen_from_lane(result, first), xs, ys);
   }

   /* No phi keeps an invariant for the lanes that have left its loop. */
   if (s->isa->verx10 == 70 && def->divergent && def->loop_invariant)
      return gen_alu1(s->b, ISA_OP_MOV, x.type, result);

   return result;
}

static struct gen_ref
add_saturated(struct gen_builder b, struct gen_ref x, struct gen_ref y)
{
   struct gen_instr *add = gen_instr2(b, ISA_OP_ADD, gen_temp(b, x.type), x, y);

   add->saturate = true;
   return add->dst;
}

/* The least integer has no negation, so it is subtracted in two halves. */
static struct gen_ref
subtract_saturated(struct gen_builder b, struct gen_ref x, struct gen_ref y)
{
   const struct gen_ref half = gen_alu2(b, ISA_OP_ASR, y.type, y, gen_ud(1));
   const struct gen_ref rest =
      gen_alu2(b, ISA_OP_ADD, y.type, y, gen_negate(half));

   return add_saturated(b, add_saturated(b, x, gen_negate(half)),
                        gen_negate(rest));
}

struct gen_ref
gen_select_integer(struct gen_select *s, nir_alu_instr *alu)
{
   const struct gen_builder b = s->b;
   struct gen_ref x = gen_get_alu_src(s, alu, 0), y = GEN_NONE;

   if (nir_op_infos[alu->op].num_inputs > 1) {
      const bool swap =
         x.file == GEN_FILE_IMM && (nir_op_infos[alu->op].algebraic_properties &
                                    NIR_OP_IS_2SRC_COMMUTATIVE);

      x = gen_get_alu_src(s, alu, swap);
      y = gen_get_alu_src(s, alu, !swap);
   }

   switch (alu->op) {
   case nir_op_imul:
      if (alu->def.bit_size == 32)
         return multiply(s, x, y);

      return gen_instr2(b, ISA_OP_MUL,
                        gen_select_result(s, &alu->def, nir_type_int), x, y)
         ->dst;

   case nir_op_umul_32x16:
      return multiply(s, x, gen_retype(y, ISA_TYPE_UW));

   case nir_op_imul_2x32_64:
   case nir_op_umul_2x32_64:
      return multiply_wide(s, x, y);

   case nir_op_imul_high:
   case nir_op_umul_high:
      return multiply_high(s, &alu->def, x, y);

   case nir_op_iadd_sat:
   case nir_op_uadd_sat:
      return add_saturated(b, x, y);

   case nir_op_isub_sat:
      return subtract_saturated(b, x, y);

   case nir_op_find_lsb:
      return gen_alu1(b, ISA_OP_FBL, ISA_TYPE_UD, gen_retype(x, ISA_TYPE_UD));

   default:
      return GEN_NONE;
   }
}
