/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Quick ops for instructions with integer sources. Lanes wrap at 32 or 64
 * bits, so whatever needs more of the exact result has no quick form.
 */

#include "quick_lower.h"

static struct value
integer_source(struct lowering *l, unsigned index, bool negate)
{
   const struct isa_operand *src = &l->inst->src[index];
   const bool is_signed = isa_types[src->type].is_signed;
   struct value value = quick_fetch(l, src);

   if (l->wide && isa_type_bytes(src->type) < 8) {
      if (value.where != EU_NOWHERE)
         value =
            quick_widen(l, is_signed ? eu_quick_i2i64 : eu_quick_u2u64, value);
      else if (is_signed)
         value.imm = (int64_t)(int32_t)value.imm;
   }

   if (src->abs && is_signed)
      value = l->wide ? give_up(l) : quick_unary(l, eu_quick_abs, value);
   if (!negate)
      return value;

   if (isa_opcode_is(l->inst->opcode, ISA_OPF_LOGIC) && l->isa->verx10 >= 80)
      return quick_binary(l, BY_WIDTH(l, xor), value, immediate(UINT64_MAX));
   return quick_binary(l, BY_WIDTH(l, sub), immediate(0), value);
}

/* Whether a source's lanes, read as signed or unsigned, are its true values.
 */
static bool
is_exact(const struct lowering *l, const struct isa_operand *src,
         bool as_signed)
{
   const struct isa_type_info *type = &isa_types[eu_element_type(src)];
   const bool narrower = type->bytes < (l->wide ? 8 : 4);

   if (has_modifiers(src))
      return as_signed && narrower;
   if (src->file == ISA_FILE_IMM && src->type < ISA_TYPE_UV &&
       !(src->imm >> (8 * type->bytes - 1)))
      return true;
   return type->is_signed == as_signed || (as_signed && narrower);
}

static enum order
integer_order(struct lowering *l)
{
   const struct isa_operand *src = l->inst->src;

   if (is_exact(l, &src[0], true) && is_exact(l, &src[1], true))
      return ORDER_SIGNED;
   if (!is_exact(l, &src[0], false) || !is_exact(l, &src[1], false))
      give_up(l);
   return ORDER_UNSIGNED;
}

struct value
quick_clamp(struct lowering *l, struct value value, bool is_signed)
{
   const struct isa_type_info *type = &isa_types[l->inst->dst.type];
   const uint32_t highest = BITFIELD_MASK(8 * type->bytes - type->is_signed);

   if (!is_signed)
      return quick_binary(l, eu_quick_umin, value, immediate(highest));

   if (type->bytes < 4)
      value = quick_binary(l, eu_quick_imin, value, immediate(highest));
   if (type->bytes < 4 || !type->is_signed) {
      value = quick_binary(l, eu_quick_imax, value,
                           immediate(type->is_signed ? ~highest : 0));
   }
   return value;
}

static struct value
integer_move(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *src = &inst->src[0];
   const bool is_signed = is_exact(l, src, true);
   const bool exact = is_signed || is_exact(l, src, false);

   if (!isa_types[inst->dst.type].is_float && !inst->saturate)
      return integer_source(l, 0, src->negate);

   if (inst->dst.type == ISA_TYPE_DF) {
      l->wide = false;

      const struct value dwords =
         is_exact(l, src, true) && isa_type_bytes(src->type) < 8
            ? integer_source(l, 0, src->negate)
            : give_up(l);

      l->wide = true;
      return quick_widen(l, eu_quick_i2d, dwords);
   }

   if (!exact || l->wide || inst->dst.type == ISA_TYPE_HF)
      return give_up(l);

   const struct value value = integer_source(l, 0, src->negate);

   if (inst->dst.type == ISA_TYPE_F)
      return quick_unary(l, is_signed ? eu_quick_i2f : eu_quick_u2f, value);
   return quick_clamp(l, value, is_signed);
}

/* For instructions that use the accumulator at this offset too. */
static struct value
with_accumulator(struct lowering *l, eu_handler *run, struct value a,
                 struct value b, unsigned acc)
{
   const struct isa_inst *inst = l->inst;

   if (l->wide || inst->exec_size > 8 || has_modifiers(&inst->src[0]) ||
       has_modifiers(&inst->src[1]) || isa_type_bytes(inst->dst.type) != 4)
      return give_up(l);

   const struct value result = quick_binary(l, run, a, b);
   struct eu_op *op = quick_make_final(l, result.where);

   op->src[2] = acc;
   op->function =
      (isa_types[inst->src[0].type].is_signed ? EU_PRODUCT_SIGNED_0 : 0) |
      (isa_types[inst->src[1].type].is_signed ? EU_PRODUCT_SIGNED_1 : 0);
   return result;
}

static struct value
integer_multiply(struct lowering *l, struct value a, struct value b)
{
   const struct isa_inst *inst = l->inst;
   const bool low_word = eu_multiplies_low_word(l->isa, inst);

   if (low_word)
      b = quick_binary(l, eu_quick_and, b, immediate(UINT16_MAX));
   if (!isa_is_arf(&inst->dst, ISA_ARF_ACC))
      return quick_binary(l, BY_WIDTH(l, mul), a, b);

   if (inst->condition || inst->dst.hstride > 1)
      return give_up(l);

   with_accumulator(l, eu_quick_mul_acc, a, b, eu_operand_offset(&inst->dst));
   if (!l->failed)
      last_op(l)->dst = EU_NOWHERE;
   return immediate(0);
}

static struct value
integer_shift(struct lowering *l, struct value a, struct value b)
{
   const struct isa_inst *inst = l->inst;
   const unsigned size = isa_type_bytes(inst->src[0].type);

   if (l->wide && size < 8 && isa_type_bytes(inst->dst.type) < 8)
      return give_up(l);

   switch (inst->opcode) {
   case ISA_OP_SHL:
      return quick_binary(l, BY_WIDTH(l, shl), a, b);
   case ISA_OP_SHR:
      return quick_binary(l, BY_WIDTH(l, shr), a, b);
   case ISA_OP_ASR:
      if (is_exact(l, &inst->src[0], true))
         return quick_binary(l, BY_WIDTH(l, asr), a, b);
      if (is_exact(l, &inst->src[0], false))
         return quick_binary(l, BY_WIDTH(l, shr), a, b);
      return give_up(l);
   default:
      if (l->wide || size != 4)
         return give_up(l);
      return quick_binary(
         l, inst->opcode == ISA_OP_ROL ? eu_quick_rol : eu_quick_ror, a, b);
   }
}

static struct value
integer_select(struct lowering *l, struct value a, struct value b)
{
   const enum isa_condition condition = l->inst->condition;
   const bool larger = condition == ISA_COND_GT || condition == ISA_COND_GE;

   if (!condition)
      return quick_select_by_flag(l, a, b);
   if (condition < ISA_COND_GT || condition > ISA_COND_LE)
      return give_up(l);
   if (integer_order(l) == ORDER_SIGNED)
      return quick_binary(l, larger ? BY_WIDTH(l, imax) : BY_WIDTH(l, imin), a,
                          b);
   return quick_binary(l, larger ? BY_WIDTH(l, umax) : BY_WIDTH(l, umin), a, b);
}

static struct value
count_bits(struct lowering *l)
{
   static eu_handler *const handlers[ISA_OP_COUNT] = {
      [ISA_OP_LZD] = eu_quick_lzd,
      [ISA_OP_FBL] = eu_quick_fbl,
      [ISA_OP_CBIT] = eu_quick_cbit,
   };
   const struct isa_operand *src = &l->inst->src[0];

   if (!handlers[l->inst->opcode] || l->wide || isa_type_bytes(src->type) != 4)
      return give_up(l);
   return quick_unary(l, handlers[l->inst->opcode],
                      integer_source(l, 0, src->negate));
}

static struct value
integer_divide(struct lowering *l, struct value a, struct value b)
{
   if (l->wide || l->inst->math == ISA_MATH_INT_DIV_BOTH)
      return give_up(l);

   const bool is_signed = integer_order(l) == ORDER_SIGNED;
   const struct value result =
      quick_binary(l, is_signed ? eu_quick_idiv : eu_quick_udiv, a, b);

   last_op(l)->function = l->inst->math;
   return result;
}

struct value
quick_integer_operation(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *src = inst->src;
   const unsigned acc =
      EU_OFFSET(acc) + 4 * (size_t)eu_implicit_acc_channel(inst);

   if (inst->opcode == ISA_OP_MOV)
      return integer_move(l);
   if (inst->saturate ||
       (isa_types[inst->dst.type].is_float && inst->opcode != ISA_OP_CMP))
      return give_up(l);

   if (inst->opcode == ISA_OP_NOT) {
      return quick_binary(l, BY_WIDTH(l, xor),
                          integer_source(l, 0, src[0].negate),
                          immediate(UINT64_MAX));
   }
   if (isa_num_srcs(inst) != 2)
      return count_bits(l);

   const bool subtracts =
      inst->opcode == ISA_OP_ADD && src[0].negate != src[1].negate;
   const struct value a = integer_source(l, 0, src[0].negate && !subtracts);
   const struct value b = integer_source(l, 1, src[1].negate && !subtracts);

   switch (inst->opcode) {
   case ISA_OP_ADD:
      if (!subtracts)
         return quick_binary(l, BY_WIDTH(l, add), a, b);
      return src[1].negate ? quick_binary(l, BY_WIDTH(l, sub), a, b)
                           : quick_binary(l, BY_WIDTH(l, sub), b, a);
   case ISA_OP_MUL:
      return integer_multiply(l, a, b);
   case ISA_OP_AND:
      return quick_binary(l, BY_WIDTH(l, and), a, b);
   case ISA_OP_OR:
      return quick_binary(l, BY_WIDTH(l, or), a, b);
   case ISA_OP_XOR:
      return quick_binary(l, BY_WIDTH(l, xor), a, b);
   case ISA_OP_SHL:
   case ISA_OP_SHR:
   case ISA_OP_ASR:
   case ISA_OP_ROL:
   case ISA_OP_ROR:
      return integer_shift(l, a, b);
   case ISA_OP_SEL:
      return integer_select(l, a, b);
   case ISA_OP_CMP:
      return quick_compare(l, integer_order(l), a, b);
   case ISA_OP_ADDC:
   case ISA_OP_SUBB:
      if (!is_exact(l, &src[0], false) || !is_exact(l, &src[1], false))
         return give_up(l);
      return with_accumulator(
         l, inst->opcode == ISA_OP_ADDC ? eu_quick_addc : eu_quick_subb, a, b,
         acc);
   case ISA_OP_MATH:
      return integer_divide(l, a, b);
   case ISA_OP_MACH:
      return with_accumulator(
         l, eu_is_macl(l->isa, inst) ? eu_quick_macl : eu_quick_mach, a, b,
         acc);
   default:
      return give_up(l);
   }
}
