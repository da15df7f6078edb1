/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Quick ops for instructions with floating-point sources.
 */

#include "quick_lower.h"

#define FLOAT_ONE  0x3f800000u
#define DOUBLE_ONE 0x3ff0000000000000ull

/* Halves are computed as floats, which hold their products exactly. */
struct value
quick_from_halves(struct lowering *l, struct value halves)
{
   const struct value floats = quick_unary(l, eu_quick_h2f, halves);

   last_op(l)->invert = true;
   return floats;
}

static struct value
to_halves(struct lowering *l, struct value floats)
{
   const struct value halves = quick_unary(l, eu_quick_f2h, floats);

   last_op(l)->invert = true;
   return halves;
}

static struct value
float_source(struct lowering *l, unsigned index, bool negate)
{
   const struct isa_operand *src = &l->inst->src[index];
   const bool halves =
      src->type == ISA_TYPE_HF && l->inst->opcode != ISA_OP_MOV;
   const uint64_t sign =
      BITFIELD64_BIT(halves ? 31 : 8 * isa_type_bytes(src->type) - 1);
   struct value value = quick_fetch(l, src);

   if (halves)
      value = quick_from_halves(l, value);

   if (src->abs && negate)
      return quick_binary(l, BY_WIDTH(l, or), value, immediate(sign));
   if (src->abs)
      return quick_binary(l, BY_WIDTH(l, and), value, immediate(sign - 1));
   if (negate)
      return quick_binary(l, BY_WIDTH(l, xor), value, immediate(sign));
   return value;
}

/* Multiplying by one flushes a denormal, if the mode says so. */
static struct value
flush(struct lowering *l, struct value value)
{
   return l->wide ? quick_binary(l, eu_quick_dmul, value, immediate(DOUBLE_ONE))
                  : quick_binary(l, eu_quick_fmul, value, immediate(FLOAT_ONE));
}

static struct value
float_to_integer(struct lowering *l, struct value value, enum isa_type from)
{
   const enum isa_type to = l->inst->dst.type;

   if (from == ISA_TYPE_HF)
      value = quick_unary(l, eu_quick_h2f, value);

   if (!l->wide && isa_type_bytes(to) == 8) {
      l->wide = true;
      value = quick_widen(l, eu_quick_f2d, value);
   }

   if (to == (l->wide ? ISA_TYPE_UQ : ISA_TYPE_UD))
      return quick_unary(l, l->wide ? eu_quick_d2u64 : eu_quick_f2u, value);
   return quick_clamp(
      l, quick_unary(l, l->wide ? eu_quick_d2i64 : eu_quick_f2i, value), true);
}

static struct value
float_move(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const enum isa_type from =
      inst->opcode == ISA_OP_F16TO32 ? ISA_TYPE_HF : inst->src[0].type;
   const enum isa_type to =
      inst->opcode == ISA_OP_F32TO16 ? ISA_TYPE_HF : inst->dst.type;

   if (inst->opcode == ISA_OP_F32TO16 && inst->condition)
      return give_up(l);

   l->wide = from == ISA_TYPE_DF;

   const struct value value = float_source(l, 0, inst->src[0].negate);

   if (from == to) {
      if (!has_modifiers(&inst->src[0]) && !inst->saturate)
         return value;
      return to == ISA_TYPE_HF ? to_halves(l, quick_from_halves(l, value))
                               : flush(l, value);
   }

   if (!isa_types[to].is_float)
      return float_to_integer(l, value, from);

   if (inst->saturate)
      return give_up(l);
   if (from == ISA_TYPE_HF && to == ISA_TYPE_F)
      return quick_unary(l, eu_quick_h2f, value);
   if (from == ISA_TYPE_F && to == ISA_TYPE_HF)
      return quick_unary(l, eu_quick_f2h, value);
   if (from == ISA_TYPE_DF && to == ISA_TYPE_F && l->isa->verx10 >= 80)
      return quick_narrow(l, eu_quick_d2f, value);
   if (from != ISA_TYPE_F || to != ISA_TYPE_DF)
      return give_up(l);

   l->wide = true;
   return quick_widen(l, eu_quick_f2d, value);
}

static struct value
float_multiply_add(struct lowering *l)
{
   const struct isa_operand *src = l->inst->src;
   struct value values[3];

   for (unsigned i = 0; i < 3; i++) {
      values[i] = float_source(l, i, false);
      if (values[i].where == EU_NOWHERE)
         values[i] = quick_unary(l, BY_WIDTH(l, mov), values[i]);
   }

   const struct value result =
      quick_binary(l,
                   l->wide                    ? eu_quick_dmad
                   : src->type == ISA_TYPE_HF ? eu_quick_hmad
                                              : eu_quick_fmad,
                   values[0], values[1]);
   struct eu_op *op = last_op(l);

   op->src[2] = values[2].where;
   op->field.mask = (uint32_t)src[0].negate << 31;
   op->field.sign = (uint32_t)(src[1].negate != src[2].negate) << 31;
   return result;
}

static struct value
float_select(struct lowering *l, struct value a, struct value b)
{
   const struct isa_inst *inst = l->inst;

   if (!inst->condition) {
      const struct value chosen = quick_select_by_flag(l, a, b);

      return has_modifiers(&inst->src[0]) || has_modifiers(&inst->src[1]) ||
                   inst->saturate
                ? flush(l, chosen)
                : chosen;
   }

   if (inst->condition != ISA_COND_LT && inst->condition != ISA_COND_GE)
      return give_up(l);
   if (l->wide)
      return quick_binary(
         l, inst->condition == ISA_COND_LT ? eu_quick_dmin : eu_quick_dmax, a,
         b);
   return quick_binary(
      l, inst->condition == ISA_COND_LT ? eu_quick_fmin : eu_quick_fmax, a, b);
}

static struct value
float_arithmetic(struct lowering *l)
{
   static eu_handler *const roundings[ISA_OP_COUNT] = {
      [ISA_OP_FRC] = eu_quick_frc,   [ISA_OP_RNDD] = eu_quick_rndd,
      [ISA_OP_RNDU] = eu_quick_rndu, [ISA_OP_RNDE] = eu_quick_rnde,
      [ISA_OP_RNDZ] = eu_quick_rndz,
   };
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *src = inst->src;

   if (inst->opcode == ISA_OP_MAD || inst->opcode == ISA_OP_MADM)
      return float_multiply_add(l);

   const bool subtracts =
      inst->opcode == ISA_OP_ADD && !l->wide && src[0].negate != src[1].negate;
   const struct value a = float_source(l, 0, src[0].negate && !subtracts);
   const struct value b = isa_num_srcs(inst) > 1
                             ? float_source(l, 1, src[1].negate && !subtracts)
                             : a;

   switch (inst->opcode) {
   case ISA_OP_ADD:
      if (!subtracts)
         return quick_binary(l, l->wide ? eu_quick_dadd : eu_quick_fadd, a, b);
      return src[1].negate ? quick_binary(l, eu_quick_fsub, a, b)
                           : quick_binary(l, eu_quick_fsub, b, a);
   case ISA_OP_MUL:
      return quick_binary(l, l->wide ? eu_quick_dmul : eu_quick_fmul, a, b);
   case ISA_OP_SEL:
      return float_select(l, a, b);
   case ISA_OP_CMP:
      return quick_compare(l, ORDER_FLOAT, a, b);
   case ISA_OP_MATH: {
      if (l->wide || isa_is_math_macro(inst))
         return give_up(l);

      const struct value result = quick_binary(l, eu_quick_math, a, b);

      last_op(l)->function = inst->math;
      return result;
   }
   default:
      if (src->type != ISA_TYPE_F || !roundings[inst->opcode])
         return give_up(l);
      return quick_unary(l, roundings[inst->opcode], a);
   }
}

struct value
quick_float_operation(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *src = inst->src;
   const enum isa_type type = src->type;

   if (inst->opcode == ISA_OP_MOV || inst->opcode == ISA_OP_F16TO32 ||
       inst->opcode == ISA_OP_F32TO16)
      return float_move(l);

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      if (src[i].type != type || eu_element_type(&src[i]) != type)
         return give_up(l);
   }
   if (inst->opcode == ISA_OP_CMP)
      return float_arithmetic(l);
   if (inst->dst.type != type)
      return give_up(l);
   if (type != ISA_TYPE_HF)
      return float_arithmetic(l);

   if (inst->opcode == ISA_OP_SEL && !inst->condition &&
       !has_modifiers(&src[0]) && !has_modifiers(&src[1])) {
      const struct value a = quick_fetch(l, &src[0]);

      return quick_select_by_flag(l, a, quick_fetch(l, &src[1]));
   }
   return to_halves(l, float_arithmetic(l));
}
