/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Quick ops for instructions with integer sources. Lanes wrap at 32 or 64
 * bits, so whatever needs more of the exact result takes several ops, or has
 * no quick form.
 */

#include "quick_lower.h"

#define APPLY(name, a, b) quick_binary(l, BY_WIDTH(l, name), a, b)

static struct value
absolute(struct lowering *l, struct value value)
{
   return l->wide ? APPLY(imax, value, APPLY(sub, immediate(0), value))
                  : quick_unary(l, eu_quick_abs, value);
}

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
      value = absolute(l, value);
   if (!negate)
      return value;

   if (isa_opcode_is(l->inst->opcode, ISA_OPF_LOGIC) && l->isa->verx10 >= 80)
      return APPLY(xor, value, immediate(UINT64_MAX));
   return APPLY(sub, immediate(0), value);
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
      return as_signed ? narrower : !src->negate;
   if (src->file == ISA_FILE_IMM && src->type < ISA_TYPE_UV &&
       !(src->imm >> (8 * type->bytes - 1)))
      return true;
   return type->is_signed == as_signed || (as_signed && narrower);
}

static enum order
order_of(struct lowering *l, const struct isa_operand src[2])
{
   if (is_exact(l, &src[0], true) && is_exact(l, &src[1], true))
      return ORDER_SIGNED;
   if (!is_exact(l, &src[0], false) || !is_exact(l, &src[1], false))
      give_up(l);
   return ORDER_UNSIGNED;
}

static enum order
integer_order(struct lowering *l)
{
   return order_of(l, l->inst->src);
}

struct value
quick_clamp(struct lowering *l, struct value value, bool is_signed)
{
   const struct isa_type_info *type = &isa_types[l->inst->dst.type];
   const uint64_t highest = BITFIELD64_MASK(8 * type->bytes - type->is_signed);
   const bool narrower = type->bytes < (l->wide ? 8 : 4);

   if (!is_signed) {
      return narrower || type->is_signed
                ? APPLY(umin, value, immediate(highest))
                : value;
   }

   if (narrower)
      value = APPLY(imin, value, immediate(highest));
   if (narrower || !type->is_signed)
      value = APPLY(imax, value, immediate(type->is_signed ? ~highest : 0));
   return value;
}

static struct value
integer_to_float(struct lowering *l)
{
   const struct isa_operand *src = &l->inst->src[0];
   const enum isa_type to = l->inst->dst.type;

   /* The host converts signed dwords to doubles, but not unsigned ones. */
   l->wide = false;
   l->wide = isa_type_bytes(src->type) == 8 ||
             (to == ISA_TYPE_DF && !is_exact(l, src, true));

   const bool is_signed = is_exact(l, src, true);
   struct value value = is_signed || is_exact(l, src, false)
                           ? integer_source(l, 0, src->negate)
                           : give_up(l);

   if (to == ISA_TYPE_DF && l->wide)
      return quick_unary(l, is_signed ? eu_quick_i642d : eu_quick_u642d, value);
   if (to == ISA_TYPE_DF) {
      l->wide = true;
      return quick_widen(l, eu_quick_i2d, value);
   }

   value =
      l->wide
         ? quick_narrow(l, is_signed ? eu_quick_i642f : eu_quick_u642f, value)
         : quick_unary(l, is_signed ? eu_quick_i2f : eu_quick_u2f, value);

   /* What the first step rounds is too large for a half anyway. */
   return to == ISA_TYPE_HF ? quick_unary(l, eu_quick_f2h, value) : value;
}

static struct value
integer_move(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *src = &inst->src[0];
   const bool is_signed = is_exact(l, src, true);

   if (isa_types[inst->dst.type].is_float)
      return integer_to_float(l);
   if (!inst->saturate)
      return integer_source(l, 0, src->negate);
   if (!is_signed && !is_exact(l, src, false))
      return give_up(l);
   return quick_clamp(l, integer_source(l, 0, src->negate), is_signed);
}

/* Limits b first, so that the result cannot leave the lane's range. */
static struct value
add_in_range(struct lowering *l, enum order order, bool subtracts,
             struct value a, struct value b)
{
   const uint64_t largest = l->wide ? INT64_MAX : INT32_MAX;
   const struct value highest = immediate(largest);
   const struct value lowest = immediate(~largest);
   const struct value ones = immediate(UINT64_MAX);

   if (order == ORDER_UNSIGNED) {
      b = APPLY(umin, b, subtracts ? a : APPLY(xor, a, ones));
   } else if (subtracts) {
      b = APPLY(imax, b, APPLY(sub, APPLY(imax, a, ones), highest));
      b = APPLY(imin, b, APPLY(sub, APPLY(imin, a, ones), lowest));
   } else {
      b = APPLY(imax, b, APPLY(sub, lowest, APPLY(imin, a, immediate(0))));
      b = APPLY(imin, b, APPLY(sub, highest, APPLY(imax, a, immediate(0))));
   }
   return subtracts ? APPLY(sub, a, b) : APPLY(add, a, b);
}

static struct value
saturating_add(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const struct isa_type_info *to = &isa_types[inst->dst.type];
   const unsigned lane_bytes = l->wide ? 8 : 4;
   const bool subtracts = inst->src[0].negate != inst->src[1].negate;
   const unsigned first = subtracts && inst->src[0].negate;
   struct isa_operand src[2] = {inst->src[first], inst->src[!first]};

   src[1].negate &= !subtracts;

   const struct value a = integer_source(l, first, src[0].negate);
   const struct value b = integer_source(l, !first, src[1].negate);

   if (isa_type_bytes(src[0].type) < lane_bytes &&
       isa_type_bytes(src[1].type) < lane_bytes) {
      return quick_clamp(l, subtracts ? APPLY(sub, a, b) : APPLY(add, a, b),
                         true);
   }

   /* The destination's range must lie within the lane's. */
   const enum order order = order_of(l, src);

   if (order == ORDER_SIGNED ? !to->is_signed && to->bytes == lane_bytes
                             : to->is_signed && subtracts)
      return give_up(l);
   return quick_clamp(l, add_in_range(l, order, subtracts, a, b),
                      order == ORDER_SIGNED);
}

/* Only where a lane holds the whole product. */
static struct value
saturating_multiply(struct lowering *l)
{
   const struct isa_operand *src = l->inst->src;
   bool is_signed = false;

   for (unsigned i = 0; i < 2; i++) {
      if (isa_type_bytes(src[i].type) > (l->wide ? 4 : 2) || src[i].negate)
         return give_up(l);
      is_signed |= isa_types[src[i].type].is_signed;
   }

   const struct value a = integer_source(l, 0, false);

   return quick_clamp(l, APPLY(mul, a, integer_source(l, 1, false)), is_signed);
}

static struct value
average(struct lowering *l, struct value a, struct value b)
{
   const struct value differing = APPLY(xor, a, b);
   const struct value half = integer_order(l) == ORDER_SIGNED
                                ? APPLY(asr, differing, immediate(1))
                                : APPLY(shr, differing, immediate(1));

   return APPLY(sub, APPLY(or, a, b), half);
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
      return APPLY(mul, a, b);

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
      return APPLY(shl, a, b);
   case ISA_OP_SHR:
      return APPLY(shr, a, b);
   case ISA_OP_ASR:
      if (is_exact(l, &inst->src[0], true))
         return APPLY(asr, a, b);
      if (is_exact(l, &inst->src[0], false))
         return APPLY(shr, a, b);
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
      [ISA_OP_BFREV] = eu_quick_bfrev,
   };
   const struct isa_operand *src = &l->inst->src[0];

   if (!handlers[l->inst->opcode] || l->wide || isa_type_bytes(src->type) != 4)
      return give_up(l);
   return quick_unary(l, handlers[l->inst->opcode],
                      integer_source(l, 0, src->negate));
}

static const struct eu_op *
run_check_rounding(struct eu_thread *thread, const struct eu_op *op)
{
   return eu_check_math_rounding(thread, op) ? eu_next(thread, op) : NULL;
}

static struct value
integer_divide(struct lowering *l, struct value a, struct value b)
{
   if (l->wide || l->inst->math == ISA_MATH_INT_DIV_BOTH)
      return give_up(l);

   if (l->isa->verx10 < 80)
      eu_emit(l->builder, run_check_rounding);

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
   if (isa_types[inst->dst.type].is_float && inst->opcode != ISA_OP_CMP)
      return give_up(l);

   if (inst->saturate) {
      if (isa_is_arf(&inst->dst, ISA_ARF_ACC))
         return give_up(l);
      return inst->opcode == ISA_OP_ADD   ? saturating_add(l)
             : inst->opcode == ISA_OP_MUL ? saturating_multiply(l)
                                          : give_up(l);
   }

   if (inst->opcode == ISA_OP_NOT) {
      return APPLY(xor, integer_source(l, 0, src[0].negate),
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
         return APPLY(add, a, b);
      return src[1].negate ? APPLY(sub, a, b) : APPLY(sub, b, a);
   case ISA_OP_MUL:
      return integer_multiply(l, a, b);
   case ISA_OP_AVG:
      return average(l, a, b);
   case ISA_OP_AND:
      return APPLY(and, a, b);
   case ISA_OP_OR:
      return APPLY(or, a, b);
   case ISA_OP_XOR:
      return APPLY(xor, a, b);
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
