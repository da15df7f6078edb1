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

#include "util/u_math.h"

#include "general.h"
#include "quick.h"

#define FLOAT_ONE  0x3f800000u
#define DOUBLE_ONE 0x3ff0000000000000ull

struct value {
   /* An offset into the thread, perhaps with EU_SCALAR, or EU_NOWHERE. */
   uint16_t where;
   uint64_t imm;

   /* The op that made it in a temporary, plus one. */
   unsigned maker;
};

struct lowering {
   struct eu_builder *builder;
   const struct isa_inst *inst;
   const struct isa_info *isa;

   /* Whether lanes have 64 bits. */
   bool wide;
   unsigned temps;
   bool failed;
};

static struct value
immediate(uint64_t bits)
{
   return (struct value){.where = EU_NOWHERE, .imm = bits};
}

static struct value
give_up(struct lowering *l)
{
   l->failed = true;
   return immediate(0);
}

static unsigned
count_ops(const struct lowering *l)
{
   return util_dynarray_num_elements(&l->builder->ops, struct eu_op);
}

static struct eu_op *
last_op(const struct lowering *l)
{
   return l->builder->out_of_memory
             ? &l->builder->discarded
             : util_dynarray_top_ptr(&l->builder->ops, struct eu_op);
}

static struct value unary(struct lowering *l, eu_handler *run, struct value a);

/* Emits an op that fills a new temporary, in every lane. */
static struct value
binary(struct lowering *l, eu_handler *run, struct value a, struct value b)
{
   const unsigned vector_lanes = l->wide ? 4 : 8;

   if (a.where == EU_NOWHERE && b.where == EU_NOWHERE && a.imm != b.imm)
      a = unary(l, l->wide ? eu_quick_mov64 : eu_quick_mov, a);
   if (l->temps == EU_NUM_TEMPS)
      return give_up(l);

   struct eu_op *op = eu_emit(l->builder, run);

   op->dst = EU_OFFSET(temps) + 64 * (size_t)l->temps++;
   op->src[0] = a.where;
   op->src[1] = b.where;
   op->imm = a.where == EU_NOWHERE ? a.imm : b.imm;
   op->enables = EU_OFFSET(all);
   op->channel = 0;
   op->step = l->inst->exec_size > vector_lanes ? 32 : 0;
   op->lanes = BITFIELD_MASK(op->step ? 2 * vector_lanes : vector_lanes);
   return (struct value){.where = op->dst, .maker = count_ops(l)};
}

static struct value
unary(struct lowering *l, eu_handler *run, struct value a)
{
   return binary(l, run, a, a);
}

/* Gives the last op the instruction's own mask, and a destination. */
static struct eu_op *
make_final(struct lowering *l, unsigned where)
{
   struct eu_op *op = last_op(l);

   op->dst = where;
   op->enables = l->builder->common.enables;
   op->channel = l->builder->common.channel;
   op->lanes = l->builder->common.lanes;
   return op;
}

/* Takes elements of this type, `shift` bits into each lane. */
static struct value
get_field(struct lowering *l, eu_handler *run, struct value from,
          enum isa_type type, unsigned shift)
{
   const unsigned bits = MIN2(8 * isa_type_bytes(type), 32);
   const bool extends =
      isa_types[type].is_signed && !isa_types[type].is_float && bits < 32;

   /* The field takes the immediate's place. */
   if (from.where == EU_NOWHERE)
      from = unary(l, l->wide ? eu_quick_mov64 : eu_quick_mov, from);

   const struct value result = unary(l, run, from);
   struct eu_op *op = last_op(l);

   op->shift = shift;
   op->field.mask = BITFIELD_MASK(bits);
   op->field.sign = extends ? 1u << (bits - 1) : 0;
   return result;
}

/* Bytes from each lane's element to the next, or -1 if that varies. */
static int
source_stride(const struct isa_inst *inst, const struct isa_operand *src)
{
   const unsigned stride =
      inst->exec_size > 1 ? isa_src_lane_offset(src, 1) : 0;

   for (unsigned lane = 2; lane < inst->exec_size; lane++) {
      if (isa_src_lane_offset(src, lane) != lane * stride)
         return -1;
   }
   return (int)stride;
}

/* A source without its modifiers, in 64-bit lanes if its type is so wide, and
 * otherwise extended to 32-bit ones.
 */
static struct value
fetch(struct lowering *l, const struct isa_operand *src)
{
   const enum isa_type type = eu_element_type(src);
   const unsigned size = isa_type_bytes(type);
   const bool was_wide = l->wide;
   struct value result;

   if (src->file == ISA_FILE_IMM && src->type == type) {
      const bool extends = type == ISA_TYPE_W || type == ISA_TYPE_B;

      return immediate(extends ? (uint32_t)util_sign_extend(src->imm, 8 * size)
                               : src->imm);
   }

   const int stride = source_stride(l->inst, src);
   const unsigned start = eu_operand_offset(src);

   if (src->file != ISA_FILE_IMM && size >= 4) {
      if (stride == 0)
         return (struct value){.where = start | EU_SCALAR};
      if (stride == (int)size)
         return (struct value){.where = start};
   }

   const unsigned unit = stride ? stride : 4;
   const struct value aligned = {.where = (start - start % unit) |
                                          (stride ? 0 : EU_SCALAR)};

   l->wide = false;
   if (src->type == ISA_TYPE_V || src->type == ISA_TYPE_UV) {
      result = unary(l, eu_quick_nibbles, immediate(0));
      last_op(l)->field.mask = eu_vector_nibbles(l->inst, src);
      last_op(l)->field.sign = src->type == ISA_TYPE_V ? 8 : 0;
   } else if (src->file == ISA_FILE_IMM || size == 8 || unit > 8 ||
              !util_is_power_of_two_nonzero(unit) ||
              (unit == 8 && l->inst->exec_size > 8)) {
      result = give_up(l);
   } else {
      static eu_handler *const getters[] = {eu_quick_get1, eu_quick_get2,
                                            eu_quick_get4, eu_quick_get8};

      result = get_field(l, getters[util_logbase2(unit)], aligned, type,
                         8 * (start % unit));
      if (unit == 8)
         last_op(l)->step = 32;
   }
   l->wide = was_wide;
   return result;
}

static struct value
widen(struct lowering *l, eu_handler *run, struct value dwords)
{
   const struct value result = unary(l, run, dwords);

   last_op(l)->step = 0;
   return result;
}

/* From 64-bit lanes to 32-bit ones, in which the instruction then goes on. */
static struct value
narrow(struct lowering *l, eu_handler *run, struct value qwords)
{
   const struct value result = get_field(l, run, qwords, ISA_TYPE_UD, 0);

   l->wide = false;
   last_op(l)->lanes = BITFIELD_MASK(8);
   return result;
}

#define BY_WIDTH(l, name) ((l)->wide ? eu_quick_##name##64 : eu_quick_##name)

static struct value
integer_source(struct lowering *l, unsigned index, bool negate)
{
   const struct isa_operand *src = &l->inst->src[index];
   const bool is_signed = isa_types[src->type].is_signed;
   struct value value = fetch(l, src);

   if (l->wide && isa_type_bytes(src->type) < 8) {
      if (value.where != EU_NOWHERE)
         value = widen(l, is_signed ? eu_quick_i2i64 : eu_quick_u2u64, value);
      else if (is_signed)
         value.imm = (int64_t)(int32_t)value.imm;
   }

   if (src->abs && is_signed)
      value = l->wide ? give_up(l) : unary(l, eu_quick_abs, value);
   if (!negate)
      return value;

   if (isa_opcode_is(l->inst->opcode, ISA_OPF_LOGIC) && l->isa->verx10 >= 80)
      return binary(l, BY_WIDTH(l, xor), value, immediate(UINT64_MAX));
   return binary(l, BY_WIDTH(l, sub), immediate(0), value);
}

static struct value
float_source(struct lowering *l, unsigned index, bool negate)
{
   const struct isa_operand *src = &l->inst->src[index];
   const uint64_t sign = BITFIELD64_BIT(8 * isa_type_bytes(src->type) - 1);
   struct value value = fetch(l, src);

   if (src->abs && negate)
      return binary(l, BY_WIDTH(l, or), value, immediate(sign));
   if (src->abs)
      return binary(l, BY_WIDTH(l, and), value, immediate(sign - 1));
   if (negate)
      return binary(l, BY_WIDTH(l, xor), value, immediate(sign));
   return value;
}

static bool
has_modifiers(const struct isa_operand *src)
{
   return src->negate || src->abs;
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

enum order {
   ORDER_SIGNED,
   ORDER_UNSIGNED,
   ORDER_FLOAT,
};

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

/* Sets the flags under the instruction's mask, and fills a temporary. */
static struct value
compare(struct lowering *l, enum order order, struct value a, struct value b)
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

   const struct value result =
      binary(l, handlers[l->wide][order][test], swap ? b : a, swap ? a : b);

   make_final(l, result.where)->invert = invert;
   return result;
}

static struct value
select_by_flag(struct lowering *l, struct value a, struct value b)
{
   if (l->inst->predicate != ISA_PRED_NORMAL)
      return give_up(l);

   const struct value result = binary(l, BY_WIDTH(l, sel), a, b);

   last_op(l)->invert = l->inst->predicate_inverse;
   return result;
}

/* Saturates dwords to the destination's type. */
static struct value
clamp(struct lowering *l, struct value value, bool is_signed)
{
   const struct isa_type_info *type = &isa_types[l->inst->dst.type];
   const uint32_t highest = BITFIELD_MASK(8 * type->bytes - type->is_signed);

   if (!is_signed)
      return binary(l, eu_quick_umin, value, immediate(highest));

   if (type->bytes < 4)
      value = binary(l, eu_quick_imin, value, immediate(highest));
   if (type->bytes < 4 || !type->is_signed) {
      value = binary(l, eu_quick_imax, value,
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
      return widen(l, eu_quick_i2d, dwords);
   }

   if (!exact || l->wide || inst->dst.type == ISA_TYPE_HF)
      return give_up(l);

   const struct value value = integer_source(l, 0, src->negate);

   if (inst->dst.type == ISA_TYPE_F)
      return unary(l, is_signed ? eu_quick_i2f : eu_quick_u2f, value);
   return clamp(l, value, is_signed);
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

   const struct value result = binary(l, run, a, b);
   struct eu_op *op = make_final(l, result.where);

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
      b = binary(l, eu_quick_and, b, immediate(UINT16_MAX));
   if (!isa_is_arf(&inst->dst, ISA_ARF_ACC))
      return binary(l, BY_WIDTH(l, mul), a, b);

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
      return binary(l, BY_WIDTH(l, shl), a, b);
   case ISA_OP_SHR:
      return binary(l, BY_WIDTH(l, shr), a, b);
   case ISA_OP_ASR:
      if (is_exact(l, &inst->src[0], true))
         return binary(l, BY_WIDTH(l, asr), a, b);
      if (is_exact(l, &inst->src[0], false))
         return binary(l, BY_WIDTH(l, shr), a, b);
      return give_up(l);
   default:
      if (l->wide || size != 4)
         return give_up(l);
      return binary(l, inst->opcode == ISA_OP_ROL ? eu_quick_rol : eu_quick_ror,
                    a, b);
   }
}

static struct value
integer_select(struct lowering *l, struct value a, struct value b)
{
   const enum isa_condition condition = l->inst->condition;
   const bool larger = condition == ISA_COND_GT || condition == ISA_COND_GE;

   if (!condition)
      return select_by_flag(l, a, b);
   if (l->wide || condition < ISA_COND_GT || condition > ISA_COND_LE)
      return give_up(l);
   if (integer_order(l) == ORDER_SIGNED)
      return binary(l, larger ? eu_quick_imax : eu_quick_imin, a, b);
   return binary(l, larger ? eu_quick_umax : eu_quick_umin, a, b);
}

static struct value
integer_operation(struct lowering *l)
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
      return binary(l, BY_WIDTH(l, xor), integer_source(l, 0, src[0].negate),
                    immediate(UINT64_MAX));
   }
   if (isa_num_srcs(inst) != 2)
      return give_up(l);

   const bool subtracts =
      inst->opcode == ISA_OP_ADD && src[0].negate != src[1].negate;
   const struct value a = integer_source(l, 0, src[0].negate && !subtracts);
   const struct value b = integer_source(l, 1, src[1].negate && !subtracts);

   switch (inst->opcode) {
   case ISA_OP_ADD:
      if (!subtracts)
         return binary(l, BY_WIDTH(l, add), a, b);
      return src[1].negate ? binary(l, BY_WIDTH(l, sub), a, b)
                           : binary(l, BY_WIDTH(l, sub), b, a);
   case ISA_OP_MUL:
      return integer_multiply(l, a, b);
   case ISA_OP_AND:
      return binary(l, BY_WIDTH(l, and), a, b);
   case ISA_OP_OR:
      return binary(l, BY_WIDTH(l, or), a, b);
   case ISA_OP_XOR:
      return binary(l, BY_WIDTH(l, xor), a, b);
   case ISA_OP_SHL:
   case ISA_OP_SHR:
   case ISA_OP_ASR:
   case ISA_OP_ROL:
   case ISA_OP_ROR:
      return integer_shift(l, a, b);
   case ISA_OP_SEL:
      return integer_select(l, a, b);
   case ISA_OP_CMP:
      return compare(l, integer_order(l), a, b);
   case ISA_OP_ADDC:
   case ISA_OP_SUBB:
      if (!is_exact(l, &src[0], false) || !is_exact(l, &src[1], false))
         return give_up(l);
      return with_accumulator(
         l, inst->opcode == ISA_OP_ADDC ? eu_quick_addc : eu_quick_subb, a, b,
         acc);
   case ISA_OP_MACH:
      return with_accumulator(l, eu_quick_mach, a, b, acc);
   default:
      return give_up(l);
   }
}

/* Multiplying by one flushes a denormal, if the mode says so. */
static struct value
flush(struct lowering *l, struct value value)
{
   return l->wide ? binary(l, eu_quick_dmul, value, immediate(DOUBLE_ONE))
                  : binary(l, eu_quick_fmul, value, immediate(FLOAT_ONE));
}

static struct value
float_move(struct lowering *l)
{
   const struct isa_inst *inst = l->inst;
   const enum isa_type from = inst->src[0].type, to = inst->dst.type;

   l->wide = from == ISA_TYPE_DF;

   const struct value value = float_source(l, 0, inst->src[0].negate);

   if (from == to) {
      if (!has_modifiers(&inst->src[0]) && !inst->saturate)
         return value;
      return to == ISA_TYPE_HF ? give_up(l) : flush(l, value);
   }

   if (from == ISA_TYPE_F && !isa_types[to].is_float &&
       isa_type_bytes(to) < 8) {
      return to == ISA_TYPE_UD ? unary(l, eu_quick_f2u, value)
                               : clamp(l, unary(l, eu_quick_f2i, value), true);
   }

   if (inst->saturate)
      return give_up(l);
   if (from == ISA_TYPE_HF && to == ISA_TYPE_F)
      return unary(l, eu_quick_h2f, value);
   if (from == ISA_TYPE_F && to == ISA_TYPE_HF)
      return unary(l, eu_quick_f2h, value);
   if (from == ISA_TYPE_DF && to == ISA_TYPE_F && l->isa->verx10 >= 80)
      return narrow(l, eu_quick_d2f, value);
   if (from != ISA_TYPE_F || to != ISA_TYPE_DF)
      return give_up(l);

   l->wide = true;
   return widen(l, eu_quick_f2d, value);
}

static struct value
float_multiply_add(struct lowering *l)
{
   const struct isa_operand *src = l->inst->src;
   struct value values[3];

   for (unsigned i = 0; i < 3; i++) {
      values[i] = float_source(l, i, false);
      if (values[i].where == EU_NOWHERE)
         values[i] = unary(l, BY_WIDTH(l, mov), values[i]);
   }

   const struct value result =
      binary(l, l->wide ? eu_quick_dmad : eu_quick_fmad, values[0], values[1]);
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
      const struct value chosen = select_by_flag(l, a, b);

      return has_modifiers(&inst->src[0]) || has_modifiers(&inst->src[1]) ||
                   inst->saturate
                ? flush(l, chosen)
                : chosen;
   }

   if (l->wide ||
       (inst->condition != ISA_COND_LT && inst->condition != ISA_COND_GE))
      return give_up(l);
   return binary(
      l, inst->condition == ISA_COND_LT ? eu_quick_fmin : eu_quick_fmax, a, b);
}

static struct value
float_operation(struct lowering *l)
{
   static eu_handler *const roundings[ISA_OP_COUNT] = {
      [ISA_OP_FRC] = eu_quick_frc,   [ISA_OP_RNDD] = eu_quick_rndd,
      [ISA_OP_RNDU] = eu_quick_rndu, [ISA_OP_RNDE] = eu_quick_rnde,
      [ISA_OP_RNDZ] = eu_quick_rndz,
   };
   const struct isa_inst *inst = l->inst;
   const struct isa_operand *src = inst->src;
   const enum isa_type type = l->wide ? ISA_TYPE_DF : ISA_TYPE_F;

   if (inst->opcode == ISA_OP_MOV)
      return float_move(l);

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      if (src[i].type != type)
         return give_up(l);
   }
   if (inst->dst.type != type && inst->opcode != ISA_OP_CMP)
      return give_up(l);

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
         return binary(l, l->wide ? eu_quick_dadd : eu_quick_fadd, a, b);
      return src[1].negate ? binary(l, eu_quick_fsub, a, b)
                           : binary(l, eu_quick_fsub, b, a);
   case ISA_OP_MUL:
      return binary(l, l->wide ? eu_quick_dmul : eu_quick_fmul, a, b);
   case ISA_OP_SEL:
      return float_select(l, a, b);
   case ISA_OP_CMP:
      return compare(l, ORDER_FLOAT, a, b);
   case ISA_OP_MATH: {
      if (l->wide || isa_is_math_macro(inst))
         return give_up(l);

      const struct value result = binary(l, eu_quick_math, a, b);

      last_op(l)->function = inst->math;
      return result;
   }
   default:
      if (l->wide || !roundings[inst->opcode])
         return give_up(l);
      return unary(l, roundings[inst->opcode], a);
   }
}

/* Returns where the value is afterwards, in the instruction's lanes. */
static struct value
write_destination(struct lowering *l, struct value value)
{
   const struct isa_operand *dst = &l->inst->dst;
   const unsigned size = isa_type_bytes(dst->type);
   const unsigned stride =
      l->inst->exec_size > 1 ? size * MAX2(dst->hstride, 1) : size;
   const unsigned start = eu_operand_offset(dst);

   if (size >= 4 && stride == size) {
      if (value.maker != count_ops(l) || !value.maker)
         unary(l, BY_WIDTH(l, mov), value);
      make_final(l, start);
      return (struct value){.where = start};
   }

   if (size == 8 || (stride == 8 && l->inst->exec_size > 8) ||
       (size == 4 && stride > 8))
      return give_up(l);

   /* The field takes the immediate's place, and the flags must not depend on
    * a source that the destination has overwritten.
    */
   if (value.where == EU_NOWHERE || (l->inst->condition && !value.maker))
      value = unary(l, eu_quick_mov, value);

   const bool each = l->inst->exec_size == 1 || stride == 1 || stride > 8;

   unary(l,
         each          ? eu_quick_put_each
         : stride == 2 ? eu_quick_put2
         : stride == 4 ? eu_quick_put4
                       : eu_quick_put8,
         value);

   struct eu_op *op = make_final(l, each ? start : start - start % stride);

   op->shift = each ? stride : 8 * (start % stride);
   op->field.mask = BITFIELD_MASK(8 * size);
   return value;
}

static void
test_result(struct lowering *l, struct value value)
{
   const enum isa_type type = l->inst->dst.type;

   if (type == ISA_TYPE_HF)
      give_up(l);
   else if (isa_type_bytes(type) < 4)
      value = get_field(l, eu_quick_get4, value, type, 0);

   compare(l,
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
   const bool floats = isa_types[inst->src[0].type].is_float;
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

   struct value value = floats ? float_operation(l) : integer_operation(l);

   if (l->failed || (!floats && isa_is_arf(dst, ISA_ARF_ACC)))
      return;

   if (inst->opcode == ISA_OP_CMP && isa_is_null(dst)) {
      last_op(l)->dst = EU_NOWHERE;
      return;
   }

   if (inst->saturate && isa_types[dst->type].is_float) {
      value =
         dst->type == ISA_TYPE_F ? unary(l, eu_quick_fsat, value) : give_up(l);
   }

   /* Gen7 spoils the rest of the qword. */
   if (l->wide && size < 8) {
      value =
         l->isa->verx10 < 80 ? give_up(l) : narrow(l, eu_quick_get8, value);
   }

   if (!l->failed && !isa_is_null(dst))
      value = write_destination(l, value);

   if (!l->failed && inst->condition && inst->opcode != ISA_OP_CMP &&
       inst->opcode != ISA_OP_SEL)
      test_result(l, value);
}

/* The accumulator is plain memory only for dwords and floats. */
static bool
uses_plain_accumulator(const struct isa_inst *inst)
{
   const struct isa_operand *dst = &inst->dst;
   const bool implicit = inst->opcode == ISA_OP_ADDC ||
                         inst->opcode == ISA_OP_SUBB ||
                         inst->opcode == ISA_OP_MACH;

   if (inst->acc_write != implicit)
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

   if (inst->align16 || inst->dst.indirect || !uses_plain_accumulator(inst) ||
       eu_halves_collide(l.isa, inst))
      return false;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      if (inst->src[i].indirect)
         return false;
   }

   if (inst->exec_size < 32)
      lower_lanes(&l);
   else if (l.isa->verx10 >= 80 && !common.channel && !common.flag_bit)
      lower_in_halves(&l);
   else
      return false;

   builder->common = common;
   if (l.failed)
      builder->ops.size = size_before;
   return !l.failed;
}
