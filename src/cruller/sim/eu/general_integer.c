/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instructions with integer sources.
 */

#include "util/u_math.h"

#include "general.h"

static eu_integer
source(const struct eu_lanes *lanes, unsigned index, unsigned lane)
{
   const struct isa_operand *src = &lanes->inst->src[index];
   const uint64_t bits = lanes->src[index][lane];
   eu_integer value = (int64_t)bits;

   if (src->type == ISA_TYPE_UQ)
      value = bits;
   if (src->abs && value < 0)
      value = -value;
   if (!src->negate)
      return value;

   return isa_opcode_is(lanes->inst->opcode, ISA_OPF_LOGIC) &&
                lanes->thread->kernel->isa->verx10 >= 80
             ? ~value
             : -value;
}

/* Rounds once, in the present mode, to what the destination can hold. */
static double
to_float(eu_integer value, enum isa_type type)
{
   if (value > INT64_MAX || value < INT64_MIN) {
      /* The bit that is shifted out can only break a tie. */
      const int64_t quarter = (int64_t)(value >> 2) | ((value & 3) != 0);

      return 4 * (type == ISA_TYPE_F ? (float)quarter : (double)quarter);
   }
   return type == ISA_TYPE_F ? (float)(int64_t)value : (double)(int64_t)value;
}

void
eu_deliver_integer(struct eu_lanes *lanes, unsigned lane, eu_integer value)
{
   const struct isa_inst *inst = lanes->inst;
   const struct isa_type_info *type = &isa_types[inst->dst.type];

   if (type->is_float) {
      eu_deliver_float(lanes, lane, to_float(value, inst->dst.type), false);
      return;
   }

   const eu_integer range = (eu_integer)1 << 8 * type->bytes;
   const eu_integer lowest = type->is_signed ? -range / 2 : 0;
   const eu_integer wrapped =
      (((value & (range - 1)) - lowest) & (range - 1)) + lowest;
   const eu_integer result =
      inst->saturate ? CLAMP(value, lowest, lowest + range - 1) : wrapped;
   const bool holds =
      inst->condition == ISA_COND_OVERFLOW
         ? wrapped != value
         : eu_condition_holds(inst->condition, (result > 0) - (result < 0),
                              false);

   lanes->dst[lane] = result;
   lanes->acc[lane] = inst->saturate ? result : value;
   lanes->condition |= (uint32_t)holds << lane;
}

/* A product of qwords can pass even 127 bits. */
static eu_integer
multiply_add(eu_integer a, eu_integer b, eu_integer c)
{
   return (eu_integer)((unsigned __int128)a * b + c);
}

static eu_integer
shift(const struct isa_inst *inst, eu_integer a, eu_integer b)
{
   const unsigned src_bits = 8 * isa_type_bytes(inst->src[0].type);
   const bool wide = src_bits == 64 || isa_type_bytes(inst->dst.type) == 8;
   const unsigned count = (unsigned)b & (wide ? 63 : 31);
   const uint64_t field = (uint64_t)a & BITFIELD64_MASK(src_bits);
   const unsigned turn = count % src_bits, back = (src_bits - turn) % src_bits;

   switch (inst->opcode) {
   case ISA_OP_SHL:
      return multiply_add(a, (eu_integer)1 << count, 0);
   case ISA_OP_SHR:
      return ((uint64_t)a & BITFIELD64_MASK(wide ? 64 : 32)) >> count;
   case ISA_OP_ROL:
      return (field << turn | field >> back) & BITFIELD64_MASK(src_bits);
   case ISA_OP_ROR:
      return (field >> turn | field << back) & BITFIELD64_MASK(src_bits);
   default:
      return a >> count;
   }
}

static eu_integer
extract_field(unsigned width, unsigned offset, uint32_t value, bool is_signed)
{
   if (!width)
      return 0;

   width = MIN2(width, 32 - offset);
   value = value >> offset & BITFIELD_MASK(width);
   return is_signed ? util_sign_extend(value, width) : value;
}

static eu_integer
bit_operation(const struct isa_inst *inst, uint32_t a, uint32_t b, uint32_t c)
{
   switch (inst->opcode) {
   case ISA_OP_BFREV:
      return util_bitreverse(a);
   case ISA_OP_BFE:
      return extract_field(a & 31, b & 31, c, inst->dst.type == ISA_TYPE_D);
   case ISA_OP_BFI1:
      return ((1u << (a & 31)) - 1) << (b & 31);
   case ISA_OP_BFI2:
      return (a ? b << (ffs((int)a) - 1) & a : 0) | (c & ~a);
   case ISA_OP_LZD:
      return 32 - util_last_bit(a);
   case ISA_OP_FBH:
      if (inst->src[0].type == ISA_TYPE_D && (int32_t)a < 0)
         a = ~a;
      return a ? 32 - util_last_bit(a) : UINT32_MAX;
   case ISA_OP_FBL:
      return (uint32_t)(ffs((int)a) - 1);
   default:
      return util_bitcount(
         a & BITFIELD64_MASK(8 * isa_type_bytes(inst->src[0].type)));
   }
}

static eu_integer
difference(const struct eu_lanes *lanes, unsigned lane)
{
   const eu_integer value = source(lanes, 0, lane) - source(lanes, 1, lane);

   return value < 0 ? -value : value;
}

static eu_integer
compute(const struct eu_lanes *lanes, unsigned lane, const eu_integer *src)
{
   const struct isa_inst *inst = lanes->inst;
   const eu_integer a = src[0], b = src[1], c = src[2];

   switch (inst->opcode) {
   case ISA_OP_MOV:
   case ISA_OP_MOVI:
   case ISA_OP_SMOV:
      return a;
   case ISA_OP_SEL:
      if (inst->condition)
         return eu_condition_holds(inst->condition, (a > b) - (a < b), false)
                   ? a
                   : b;
      return lanes->predicate >> lane & 1 ? a : b;
   case ISA_OP_CSEL:
      return eu_condition_holds(inst->condition, (c > 0) - (c < 0), false) ? a
                                                                           : b;
   case ISA_OP_NOT:
      return ~a;
   case ISA_OP_AND:
      return a & b;
   case ISA_OP_OR:
      return a | b;
   case ISA_OP_XOR:
      return a ^ b;
   case ISA_OP_SHL:
   case ISA_OP_SHR:
   case ISA_OP_ASR:
   case ISA_OP_ROL:
   case ISA_OP_ROR:
      return shift(inst, a, b);
   case ISA_OP_ADD:
   case ISA_OP_ADDC:
      return a + b;
   case ISA_OP_SUBB:
      return a - b;
   case ISA_OP_AVG:
      return (a + b + 1) >> 1;
   case ISA_OP_MUL:
      if (eu_multiplies_low_word(lanes->thread->kernel->isa, inst))
         return a * (b & 0xffff);
      return multiply_add(a, b, 0);
   case ISA_OP_MAC:
      return multiply_add(a, b, (int64_t)lanes->acc[lane]);
   case ISA_OP_MACH:
      /* The product with src1's low word is in the accumulator already. */
      return multiply_add(a, b & ~(eu_integer)0xffff,
                          (int64_t)lanes->acc[lane]);
   case ISA_OP_MAD:
      return multiply_add(b, c, a);
   case ISA_OP_SAD2:
   case ISA_OP_SADA2:
      if (lane % 2)
         return EU_POISON;
      return difference(lanes, lane) + difference(lanes, lane + 1) +
             (inst->opcode == ISA_OP_SADA2 ? (int64_t)lanes->acc[lane] : 0);
   case ISA_OP_MATH:
      if (!b)
         return EU_POISON;
      return inst->math == ISA_MATH_INT_REMAINDER ? (int64_t)a % (int64_t)b
                                                  : (int64_t)a / (int64_t)b;
   default:
      return bit_operation(inst, a, b, c);
   }
}

void
eu_compute_integer(struct eu_lanes *lanes)
{
   const struct isa_inst *inst = lanes->inst;
   const unsigned count = isa_num_srcs(inst);
   const bool high = inst->opcode == ISA_OP_MACH &&
                     !eu_is_macl(lanes->thread->kernel->isa, inst);

   u_foreach_bit64(lane, lanes->mask) {
      eu_integer src[3] = {0};

      for (unsigned i = 0; i < count; i++)
         src[i] = source(lanes, i, lane);

      if (inst->opcode == ISA_OP_CMP || inst->opcode == ISA_OP_CMPN) {
         const int order = (src[0] > src[1]) - (src[0] < src[1]);

         eu_deliver_comparison(
            lanes, lane, eu_condition_holds(inst->condition, order, false));
         continue;
      }

      const eu_integer value = compute(lanes, lane, src);

      eu_deliver_integer(lanes, lane, high ? value >> 32 : value);

      if (inst->opcode == ISA_OP_MACH)
         lanes->acc[lane] = value;
      else if (inst->opcode == ISA_OP_ADDC || inst->opcode == ISA_OP_SUBB)
         lanes->acc[lane] = value >> 32 & 1;
      else if (inst->opcode == ISA_OP_MATH)
         lanes->acc[lane] = src[0] - value * src[1];
   }
}
