/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instructions with floating-point sources.
 *
 * Values travel as doubles, under the thread's rounding mode. A sum or product
 * of floats or halves may be rounded to a double first, which cannot change
 * the result; a fused multiply-add of floats may not.
 */

#include <float.h>
#include <math.h>

#include "util/half_float.h"
#include "util/u_math.h"

#include "general.h"

static double
smallest_normal(enum isa_type type)
{
   return type == ISA_TYPE_DF   ? DBL_MIN
          : type == ISA_TYPE_HF ? 0x1p-14
                                : FLT_MIN;
}

static bool
flushes(const struct eu_thread *thread, enum isa_type type)
{
   const uint32_t keep = type == ISA_TYPE_DF   ? EU_CR0_DOUBLE_DENORMALS
                         : type == ISA_TYPE_HF ? EU_CR0_HALF_DENORMALS
                                               : EU_CR0_FLOAT_DENORMALS;

   return !(thread->control[0] & keep);
}

static double
flush(const struct eu_thread *thread, enum isa_type type, double value)
{
   return flushes(thread, type) && fabs(value) < smallest_normal(type)
             ? copysign(0, value)
             : value;
}

static double
from_bits(uint64_t bits, enum isa_type type)
{
   if (type == ISA_TYPE_DF)
      return uid(bits);
   return type == ISA_TYPE_HF ? _mesa_half_to_float_slow(bits) : uif(bits);
}

static uint16_t
to_half(double value, enum eu_rounding rounding)
{
   const uint16_t sign = signbit(value) ? 0x8000 : 0;
   int exponent;

   if (isnan(value))
      return sign | 0x7e00 | (dui(value) >> 42 & 0x1ff);
   if (isinf(value))
      return sign | 0x7c00;

   frexp(MAX2(fabs(value), 0x1p-14), &exponent);

   /* A fraction that rounds up to 2048 carries into the exponent. */
   const double units = ldexp(fabs(value), 11 - exponent);
   const bool away = rounding == (sign ? EU_ROUND_DOWN : EU_ROUND_UP);
   const double rounded = rounding == EU_ROUND_NEAREST ? roundeven(units)
                          : away                       ? ceil(units)
                                                       : floor(units);
   const int bits = (exponent + 13) * 1024 + (int)rounded;

   return sign |
          MIN2(bits, away || rounding == EU_ROUND_NEAREST ? 0x7c00 : 0x7bff);
}

static uint64_t
to_bits(const struct eu_lanes *lanes, double value, enum isa_type type)
{
   if (type == ISA_TYPE_DF)
      return dui(value);
   if (type == ISA_TYPE_HF)
      return to_half(value, eu_rounding(lanes->thread));

   const float rounded = (float)value;

   /* Gen7 truncates a double, whatever the mode (EU p.27). */
   if (lanes->thread->kernel->isa->verx10 < 80 &&
       lanes->inst->src[0].type == ISA_TYPE_DF && fabsf(rounded) > fabs(value))
      return fui(rounded) - 1;
   return fui(rounded);
}

/* Gen7 has no half type, and its two conversions name words. */
static enum isa_type
float_type(const struct isa_inst *inst, const struct isa_operand *operand)
{
   if (inst->opcode ==
       (operand == &inst->dst ? ISA_OP_F32TO16 : ISA_OP_F16TO32))
      return ISA_TYPE_HF;
   return eu_element_type(operand);
}

static eu_integer
to_integer(double value, const struct isa_type_info *type)
{
   const eu_integer range = (eu_integer)1 << 8 * type->bytes;
   const eu_integer lowest = type->is_signed ? -range / 2 : 0;

   if (isnan(value))
      return 0;
   if (fabs(value) < 0x1p63)
      return CLAMP((eu_integer)(int64_t)value, lowest, lowest + range - 1);
   if (value < 0)
      return lowest;
   return MIN2(value < 0x1p64 ? (eu_integer)(uint64_t)value : range,
               lowest + range - 1);
}

void
eu_deliver_float(struct eu_lanes *lanes, unsigned lane, double value,
                 bool may_flush)
{
   const struct isa_inst *inst = lanes->inst;
   const enum isa_type type = float_type(inst, &inst->dst);

   if (!isa_types[type].is_float) {
      eu_deliver_integer(lanes, lane, to_integer(value, &isa_types[type]));
      return;
   }

   if (inst->saturate)
      value = value > 0 ? MIN2(value, 1) : 0;

   uint64_t bits = to_bits(lanes, value, type);
   double result = from_bits(bits, type);

   if (may_flush && flushes(lanes->thread, type) &&
       fabs(result) < smallest_normal(type)) {
      result = copysign(0, result);
      bits = to_bits(lanes, result, type);
   }

   const double tested = flush(lanes->thread, type, result);
   const bool holds =
      inst->condition == ISA_COND_OVERFLOW
         ? isinf(result) && !isinf(value)
         : eu_condition_holds(inst->condition, (tested > 0) - (tested < 0),
                              isnan(tested));

   lanes->dst[lane] = lanes->acc[lane] = bits;
   lanes->condition |= (uint32_t)holds << lane;
}

/* Conversions and plain selections keep denormals, whatever the mode. */
static bool
is_arithmetic(const struct isa_inst *inst)
{
   const struct isa_operand *src = inst->src;

   switch (inst->opcode) {
   case ISA_OP_MOV:
   case ISA_OP_MOVI:
      return eu_element_type(src) == inst->dst.type &&
             (src->negate || src->abs || inst->saturate);
   case ISA_OP_SEL:
      return inst->condition || inst->saturate || src[0].negate || src[0].abs ||
             src[1].negate || src[1].abs;
   case ISA_OP_DIM:
   case ISA_OP_SMOV:
   case ISA_OP_F16TO32:
   case ISA_OP_F32TO16:
      return false;
   default:
      return true;
   }
}

static double
source(const struct eu_lanes *lanes, unsigned index, unsigned lane)
{
   const struct isa_operand *src = &lanes->inst->src[index];
   const enum isa_type type = float_type(lanes->inst, src);
   double value = from_bits(lanes->src[index][lane], type);

   if (is_arithmetic(lanes->inst))
      value = flush(lanes->thread, type, value);
   if (src->abs)
      value = fabs(value);
   return src->negate ? -value : value;
}

static double
fused(const struct isa_inst *inst, double a, double b, double c)
{
   if (eu_element_type(&inst->dst) == ISA_TYPE_F)
      return fmaf((float)a, (float)b, (float)c);
   return fma(a, b, c);
}

static bool
compare(enum isa_condition condition, double a, double b)
{
   return eu_condition_holds(condition, (a > b) - (a < b), isunordered(a, b));
}

/* cmpn, min and max side with the source that is a number. */
static bool
compare_numbers(enum isa_condition condition, double a, double b)
{
   return isnan(b) ? condition != ISA_COND_NE : compare(condition, a, b);
}

static bool
selects_first(const struct eu_lanes *lanes, unsigned lane, const double *src)
{
   const enum isa_condition condition = lanes->inst->condition;

   if (lanes->inst->opcode == ISA_OP_CSEL)
      return compare(condition, src[2], 0);
   if (!condition)
      return lanes->predicate >> lane & 1;
   if (condition == ISA_COND_LT || condition == ISA_COND_GE)
      return compare_numbers(condition, src[0], src[1]);
   return compare(condition, src[0], src[1]);
}

static double
dot_product(const struct eu_lanes *lanes, unsigned lane)
{
   const enum isa_opcode opcode = lanes->inst->opcode;
   const unsigned first = lane & ~3u;
   const unsigned count = opcode == ISA_OP_DP2   ? 2
                          : opcode == ISA_OP_DP4 ? 4
                                                 : 3;
   double sum = opcode == ISA_OP_DPH ? source(lanes, 1, first + 3) : 0;

   for (unsigned i = first; i < first + count; i++)
      sum += source(lanes, 0, i) * source(lanes, 1, i);
   return sum;
}

/*
 * The first step of a correctly rounded division or square root. Hardware
 * keeps two more bits of exponent for each value of the madm sequence that
 * follows, and sets the flag when it has the final result at once. We set it
 * too wherever those bits could matter, so that madm is a plain mad.
 */
static double
start_macro(struct eu_lanes *lanes, unsigned lane, double a, double b)
{
   const bool divide = lanes->inst->math == ISA_MATH_INVM;
   const double limit = lanes->inst->dst.type == ISA_TYPE_DF ? 0x1p256 : 0x1p32;
   const double x = divide ? fabs(a) : a, y = divide ? fabs(b) : 1;

   if (!(x > 1 / limit && x < limit && y > 1 / limit && y < limit)) {
      lanes->condition |= 1u << lane;
      return divide ? a / b : sqrt(a);
   }

   const double estimate = divide ? 1 / b : 1 / sqrt(a);

   return lanes->inst->dst.type == ISA_TYPE_DF
             ? uid(dui(estimate) & ~BITFIELD64_MASK(29))
             : estimate;
}

static void
run_math_box(const struct eu_lanes *lanes, float result[32])
{
   const struct isa_inst *inst = lanes->inst;
   struct eu_thread *thread = lanes->thread;
   float src[2][32] = {0};

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      u_foreach_bit64(lane, lanes->mask)
         src[i][lane] = (float)source(lanes, i, lane);
   }

   eu_switch_mxcsr(thread->mxcsr_exact, EU_MXCSR_DEFAULT);
   eu_math_box(inst->math, eu_math_mode(thread), align(inst->exec_size, 8),
               src[0], src[1], result);
   eu_switch_mxcsr(EU_MXCSR_DEFAULT, thread->mxcsr_exact);
}

static double
compute(struct eu_lanes *lanes, unsigned lane, const double *src)
{
   const struct isa_inst *inst = lanes->inst;
   const double a = src[0], b = src[1], c = src[2];

   switch (inst->opcode) {
   case ISA_OP_SEL:
   case ISA_OP_CSEL:
      return selects_first(lanes, lane, src) ? a : b;
   case ISA_OP_ADD:
      return a + b;
   case ISA_OP_MUL:
      return a * b;
   case ISA_OP_MAD:
   case ISA_OP_MADM:
      return fused(inst, b, c, a);
   case ISA_OP_MAC:
      return fused(inst, a, b,
                   from_bits(lanes->acc[lane], eu_element_type(&inst->dst)));
   case ISA_OP_LRP:
      return a * b + (1 - a) * c;
   case ISA_OP_LINE: {
      const unsigned fourth = eu_operand_offset(&inst->src[0]) + 12;
      const float base = uif(eu_load32(eu_at(lanes->thread, fourth)));

      return fused(inst, a, b, inst->src[0].negate ? -base : base);
   }
   case ISA_OP_DP2:
   case ISA_OP_DP3:
   case ISA_OP_DP4:
   case ISA_OP_DPH:
      return dot_product(lanes, lane);
   case ISA_OP_FRC:
      return a - floor(a);
   case ISA_OP_RNDD:
      return floor(a);
   case ISA_OP_RNDU:
      return ceil(a);
   case ISA_OP_RNDE:
      return roundeven(a);
   case ISA_OP_RNDZ:
      return trunc(a);
   case ISA_OP_MATH:
      return start_macro(lanes, lane, a, b);
   default:
      return a;
   }
}

void
eu_compute_float(struct eu_lanes *lanes)
{
   const struct isa_inst *inst = lanes->inst;
   const unsigned count = isa_num_srcs(inst);
   const bool arithmetic = is_arithmetic(inst);
   float boxed[32];

   if (inst->opcode == ISA_OP_MATH && !isa_is_math_macro(inst)) {
      run_math_box(lanes, boxed);
      u_foreach_bit64(lane, lanes->mask)
         eu_deliver_float(lanes, lane, boxed[lane], true);
      return;
   }

   u_foreach_bit64(lane, lanes->mask) {
      double src[3] = {0};

      for (unsigned i = 0; i < count; i++)
         src[i] = source(lanes, i, lane);

      if (inst->opcode == ISA_OP_CMP) {
         eu_deliver_comparison(lanes, lane,
                               compare(inst->condition, src[0], src[1]));
      } else if (inst->opcode == ISA_OP_CMPN) {
         eu_deliver_comparison(
            lanes, lane, compare_numbers(inst->condition, src[0], src[1]));
      } else if (inst->opcode == ISA_OP_SEL && !arithmetic &&
                 inst->src[0].type == inst->dst.type &&
                 inst->src[1].type == inst->dst.type) {
         /* Even a signalling NaN keeps its bits. */
         lanes->dst[lane] = lanes->acc[lane] =
            lanes->src[!selects_first(lanes, lane, src)][lane];
      } else {
         eu_deliver_float(lanes, lane, compute(lanes, lane, src), arithmetic);
      }
   }
}
