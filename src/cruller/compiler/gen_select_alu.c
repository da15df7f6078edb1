/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selects ALU operations: those that map to one instruction, and floats. */

#include "gen_select.h"

struct direct {
   uint8_t op;
   uint8_t condition;
   uint8_t math;
};

static const struct direct direct_ops[nir_num_opcodes] = {
   [nir_op_fadd] = {ISA_OP_ADD},
   [nir_op_fmul] = {ISA_OP_MUL},
   [nir_op_ffract] = {ISA_OP_FRC},
   [nir_op_ffloor] = {ISA_OP_RNDD},
   [nir_op_ftrunc] = {ISA_OP_RNDZ},
   [nir_op_fround_even] = {ISA_OP_RNDE},
   [nir_op_fmin] = {ISA_OP_SEL, ISA_COND_LT},
   [nir_op_fmax] = {ISA_OP_SEL, ISA_COND_GE},

   [nir_op_frcp] = {ISA_OP_MATH, .math = ISA_MATH_INV},
   [nir_op_frsq] = {ISA_OP_MATH, .math = ISA_MATH_RSQ},
   [nir_op_fsqrt] = {ISA_OP_MATH, .math = ISA_MATH_SQRT},
   [nir_op_fexp2] = {ISA_OP_MATH, .math = ISA_MATH_EXP},
   [nir_op_flog2] = {ISA_OP_MATH, .math = ISA_MATH_LOG},
   [nir_op_fsin] = {ISA_OP_MATH, .math = ISA_MATH_SIN},
   [nir_op_fcos] = {ISA_OP_MATH, .math = ISA_MATH_COS},
   [nir_op_fpow] = {ISA_OP_MATH, .math = ISA_MATH_POW},
   [nir_op_idiv] = {ISA_OP_MATH, .math = ISA_MATH_INT_QUOTIENT},
   [nir_op_udiv] = {ISA_OP_MATH, .math = ISA_MATH_INT_QUOTIENT},
   [nir_op_irem] = {ISA_OP_MATH, .math = ISA_MATH_INT_REMAINDER},
   [nir_op_umod] = {ISA_OP_MATH, .math = ISA_MATH_INT_REMAINDER},

   [nir_op_iadd] = {ISA_OP_ADD},
   [nir_op_imin] = {ISA_OP_SEL, ISA_COND_LT},
   [nir_op_umin] = {ISA_OP_SEL, ISA_COND_LT},
   [nir_op_imax] = {ISA_OP_SEL, ISA_COND_GE},
   [nir_op_umax] = {ISA_OP_SEL, ISA_COND_GE},

   [nir_op_inot] = {ISA_OP_NOT},
   [nir_op_iand] = {ISA_OP_AND},
   [nir_op_ior] = {ISA_OP_OR},
   [nir_op_ixor] = {ISA_OP_XOR},
   [nir_op_ishl] = {ISA_OP_SHL},
   [nir_op_ishr] = {ISA_OP_ASR},
   [nir_op_ushr] = {ISA_OP_SHR},
   [nir_op_urol] = {ISA_OP_ROL},
   [nir_op_uror] = {ISA_OP_ROR},
   [nir_op_uclz] = {ISA_OP_LZD},
   [nir_op_bit_count] = {ISA_OP_CBIT},
   [nir_op_bitfield_reverse] = {ISA_OP_BFREV},
};

static struct gen_ref
new_result(const struct gen_select *s, nir_alu_instr *alu)
{
   return gen_select_result(s, &alu->def, nir_op_infos[alu->op].output_type);
}

/* Whether the instruction for a float operation can do its only user's work. */
static bool
absorbs_saturate(const nir_alu_instr *alu)
{
   if (!alu ||
       (alu->op != nir_op_fadd && alu->op != nir_op_fmul &&
        alu->op != nir_op_ffma) ||
       !list_is_singular(&alu->def.uses))
      return false;

   nir_src *use = list_first_entry(&alu->def.uses, nir_src, use_link);
   nir_instr *user = nir_src_parent_instr(use);

   return user->type == nir_instr_type_alu &&
          nir_instr_as_alu(user)->op == nir_op_fsat;
}

static struct gen_ref
select_direct(struct gen_select *s, nir_alu_instr *alu)
{
   const struct direct direct = direct_ops[alu->op];
   struct gen_instr *instr = gen_instr2(
      s->b, direct.op, new_result(s, alu), gen_get_alu_src(s, alu, 0),
      nir_op_infos[alu->op].num_inputs > 1 ? gen_get_alu_src(s, alu, 1)
                                           : GEN_NONE);

   instr->condition = direct.condition;
   instr->math = direct.math;
   instr->saturate = absorbs_saturate(alu);
   return instr->dst;
}

static struct gen_ref
select_fma(struct gen_select *s, nir_alu_instr *alu)
{
   const enum isa_type type = gen_type_for(nir_type_float, alu->def.bit_size);
   const bool is_uniform = s->b.exec_size == 1;

   /* Three sources write packed lanes. Align16 cannot mask off all but one
    * half, and Gen11 aligns a scalar to 8 bytes.
    */
   const struct gen_builder b =
      is_uniform && type == ISA_TYPE_HF ? gen_unmasked(s->b, 8) : s->b;
   const struct gen_ref dst = gen_temp_strided(
      b, type,
      b.exec_size == 1 && !s->isa->has_align16 ? 8 : isa_type_bytes(type));
   struct gen_instr *mad =
      gen_instr3(b, ISA_OP_MAD, dst, gen_get_alu_src(s, alu, 2),
                 gen_get_alu_src(s, alu, 0), gen_get_alu_src(s, alu, 1));

   mad->saturate = absorbs_saturate(alu);
   return is_uniform ? gen_lane(dst, 0) : dst;
}

static struct gen_ref
select_bcsel(struct gen_select *s, nir_alu_instr *alu)
{
   const struct gen_predicate predicate = gen_select_predicate(
      s, nir_scalar_chase_alu_src(nir_get_scalar(&alu->def, 0), 0),
      alu->def.divergent);
   struct gen_instr *sel =
      gen_instr2(s->b, ISA_OP_SEL, new_result(s, alu),
                 gen_get_alu_src(s, alu, 1), gen_get_alu_src(s, alu, 2));

   sel->predicated = true;
   sel->flag = predicate.flag;
   sel->inverse = predicate.inverse;
   return sel->dst;
}

static struct gen_ref
select_scalar(struct gen_select *s, nir_alu_instr *alu)
{
   const struct gen_ref x = gen_get_alu_src(s, alu, 0);
   struct gen_ref result;

   if (direct_ops[alu->op].op)
      return select_direct(s, alu);

   switch (alu->op) {
   case nir_op_ffma:
      return select_fma(s, alu);

   case nir_op_bcsel:
      return select_bcsel(s, alu);

   case nir_op_fneg:
   case nir_op_ineg:
      return gen_mov(s->b, new_result(s, alu), gen_negate(x))->dst;

   case nir_op_fabs:
   case nir_op_iabs:
      return gen_mov(s->b, new_result(s, alu), gen_abs(x))->dst;

   case nir_op_fceil:
      result = gen_alu1(s->b, ISA_OP_RNDD, x.type, gen_negate(x));
      return gen_alu1(s->b, ISA_OP_MOV, x.type, gen_negate(result));

   case nir_op_fsat:
      if (absorbs_saturate(nir_src_as_alu_instr(alu->src[0].src)))
         return x;

      result = new_result(s, alu);
      gen_mov(s->b, result, x)->saturate = true;
      return result;

   default:
      result = gen_select_comparison(s, alu);
      if (result.file == GEN_FILE_NULL)
         result = gen_select_conversion(s, alu);
      if (result.file == GEN_FILE_NULL)
         result = gen_select_integer(s, alu);
      if (result.file == GEN_FILE_NULL)
         gen_fail(s->shader, "the operation %s is not supported at %u bits",
                  nir_op_infos[alu->op].name, alu->def.bit_size);
      return result;
   }
}

void
gen_select_alu(struct gen_select *s, nir_alu_instr *alu)
{
   if (!nir_op_is_vec_or_mov(alu->op)) {
      gen_set(s, &alu->def, 0, select_scalar(s, alu));
      return;
   }

   for (unsigned i = 0; i < alu->def.num_components; i++) {
      const nir_alu_src *src = &alu->src[alu->op == nir_op_mov ? 0 : i];

      gen_set(
         s, &alu->def, i,
         gen_get_src(s, src->src, src->swizzle[alu->op == nir_op_mov ? i : 0]));
   }
}
