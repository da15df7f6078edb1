/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Breaks an ALU instruction into quick ops: some that bring its sources into
 * packed lanes of 32 or 64 bits, one that computes, and some that narrow,
 * scatter or test the result. Only the last ones obey the mask. The common
 * instruction needs one op in all.
 *
 * Any step may find that it has no quick form. The ops are then taken back,
 * and the instruction runs as general_alu.c has it.
 */

#include "quick_lower.h"

struct value
quick_compare(struct lowering *l, enum order order, struct value a,
              struct value b)
{
   enum {
      EQUAL,
      LESS,
      LESS_EQUAL
   };
   static eu_handler *const handlers[2][3][3] = {
      {
         {eu_quick_equal, eu_quick_iless},
         {eu_quick_equal, eu_quick_uless},
         {eu_quick_fequal, eu_quick_fless, eu_quick_fless_equal},
      },
      {
         {eu_quick_equal64, eu_quick_iless64},
         {eu_quick_equal64, eu_quick_uless64},
         {eu_quick_dequal, eu_quick_dless, eu_quick_dless_equal},
      },
   };
   const enum isa_condition condition = l->inst->condition;
   bool swap = condition == ISA_COND_GT || condition == ISA_COND_GE;
   bool invert = condition == ISA_COND_NE;
   unsigned test = condition <= ISA_COND_NE ? EQUAL
                   : condition == ISA_COND_GT || condition == ISA_COND_LT
                      ? LESS
                      : LESS_EQUAL;

   if (condition > ISA_COND_LE)
      return give_up(l);

   if (test == LESS_EQUAL && order != ORDER_FLOAT) {
      test = LESS;
      swap = !swap;
      invert = true;
   }

   const struct value result = quick_binary(l, handlers[l->wide][order][test],
                                            swap ? b : a, swap ? a : b);

   quick_make_final(l, result.where)->invert = invert;
   return result;
}

struct value
quick_select_by_flag(struct lowering *l, struct value a, struct value b)
{
   if (l->inst->predicate != ISA_PRED_NORMAL)
      return give_up(l);

   const struct value result = quick_binary(l, BY_WIDTH(l, sel), a, b);

   last_op(l)->invert = l->inst->predicate_inverse;
   return result;
}

static void
test_result(struct lowering *l, struct value value)
{
   const enum isa_type type = l->inst->dst.type;

   if (type == ISA_TYPE_HF)
      value = quick_from_halves(l, value);
   else if (isa_type_bytes(type) < 4)
      value = quick_get_field(l, eu_quick_get4, value, type, 0);

   quick_compare(l,
                 isa_types[type].is_float    ? ORDER_FLOAT
                 : isa_types[type].is_signed ? ORDER_SIGNED
                                             : ORDER_UNSIGNED,
                 value, immediate(0));
   if (!l->failed)
      last_op(l)->dst = EU_NOWHERE;
}

static void
lower_lanes(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *dst = &inst->dst;
   const bool floats =
      isa_types[inst->src[0].type].is_float || inst->opcode == ISA_OP_F16TO32;
   const unsigned size = isa_type_bytes(dst->type);

   l->temps = 0;
   l->wide = size == 8 && inst->opcode != ISA_OP_CMP;
   for (unsigned i = 0; i < isa_num_srcs(inst); i++)
      l->wide |= isa_type_bytes(inst->src[i].type) == 8;

   if (size == 8 && !l->wide && !isa_is_null(dst))
      give_up(l);
   if ((l->wide && inst->exec_size > 8) || l->failed) {
      give_up(l);
      return;
   }

   struct value value =
      floats ? quick_float_operation(l) : quick_integer_operation(l);

   if (l->failed || (!floats && isa_is_arf(dst, ISA_ARF_ACC)))
      return;

   if (inst->opcode == ISA_OP_CMP && isa_is_null(dst)) {
      last_op(l)->dst = EU_NOWHERE;
      return;
   }

   if (inst->saturate && isa_types[dst->type].is_float) {
      value = dst->type == ISA_TYPE_F ? quick_unary(l, eu_quick_fsat, value)
                                      : give_up(l);
   }

   /* Gen7 spoils the rest of the qword. */
   if (l->wide && size < 8) {
      value = l->isa->verx10 < 80 ? give_up(l)
                                  : quick_narrow(l, eu_quick_get8, value);
   }

   if (!l->failed && !isa_is_null(dst))
      value = quick_write_destination(l, value);

   if (!l->failed && inst->condition && inst->opcode != ISA_OP_CMP &&
       inst->opcode != ISA_OP_SEL)
      test_result(l, value);
}

/* The accumulator is plain memory only for dwords and floats. */
static bool
uses_plain_accumulator(const struct isa_info *isa, const struct isa_inst *inst)
{
   const struct isa_operand *dst = &inst->dst;
   const bool implicit = inst->opcode == ISA_OP_ADDC ||
                         inst->opcode == ISA_OP_SUBB ||
                         inst->opcode == ISA_OP_MACH;

   if (inst->acc_write != implicit && !eu_is_macl(isa, inst))
      return false;

   if (isa_is_arf(dst, ISA_ARF_ACC) &&
       !(dst->type == ISA_TYPE_F ? isa_types[inst->src[0].type].is_float
                                 : inst->opcode == ISA_OP_MUL &&
                                      !isa_types[inst->src[0].type].is_float))
      return false;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      const struct isa_operand *src = &inst->src[i];

      if (!isa_is_arf(src, ISA_ARF_ACC) || src->type == ISA_TYPE_F)
         continue;

      /* Only these can do without an integer's upper dword. */
      if (src->type > ISA_TYPE_D || dst->type > ISA_TYPE_B || src->abs ||
          inst->saturate ||
          (inst->opcode != ISA_OP_MOV && inst->opcode != ISA_OP_ADD))
         return false;
   }
   return true;
}

/* Moves a copy of a SIMD32 instruction on to its second sixteen lanes. */
static bool
advance(struct isa_operand *operand, unsigned bytes)
{
   if (operand->file == ISA_FILE_IMM || isa_is_null(operand))
      return true;

   operand->nr += (operand->subnr + bytes) / ISA_REG_BYTES;
   operand->subnr = (operand->subnr + bytes) % ISA_REG_BYTES;
   return operand->file == ISA_FILE_GRF;
}

static void
lower_in_halves(struct lowering *l)
{
   struct eu_op *common = &l->builder->common;
   struct isa_inst half = *l->inst;
   struct isa_operand *dst = &half.dst;
   const unsigned dst_bytes =
      16 * MAX2(dst->hstride, 1) * isa_type_bytes(dst->type);

   half.exec_size = 16;
   l->inst = &half;
   common->lanes = UINT16_MAX;
   lower_lanes(l);

   for (unsigned i = 0; i < isa_num_srcs(&half); i++) {
      struct isa_operand *src = &half.src[i];

      l->failed |= !advance(src, isa_src_lane_offset(src, 16));
      l->failed |= src->file == ISA_FILE_GRF && dst->file == ISA_FILE_GRF &&
                   src->nr == dst->nr;
   }

   l->failed |= !advance(dst, dst_bytes);
   common->channel += 16;
   common->flag_bit += 16;
   if (!l->failed)
      lower_lanes(l);
   l->inst = NULL;
}

bool
eu_lower_quick(struct eu_builder *builder, const struct isa_inst *inst)
{
   const struct eu_op common = builder->common;
   const unsigned size_before = builder->ops.size;
   struct lowering l = {
      .builder = builder,
      .inst = inst,
      .isa = builder->kernel->isa,
   };

   if (inst->align16 || inst->dst.indirect ||
       !uses_plain_accumulator(l.isa, inst) || eu_halves_collide(inst))
      return false;

   if (inst->exec_size < 32)
      lower_lanes(&l);
   else if (l.isa->verx10 >= 80 && !common.channel && !common.flag_bit)
      lower_in_halves(&l);
   else
      return false;

   builder->common = common;
   if (l.failed)
      builder->ops.size = size_before;

   /* An instruction with no op would not be counted after a jump to it. */
   return builder->ops.size > size_before;
}
