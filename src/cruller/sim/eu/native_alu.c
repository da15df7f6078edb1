/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The handlers of quick_alu.c, as native code.
 */

#include <smmintrin.h>

#include "util/u_math.h"

#include "native.h"

static unsigned
copy_source(struct native *n, unsigned index, unsigned lane_bytes)
{
   const struct x86_operand source = native_source(n, index, lane_bytes);
   const unsigned copy = native_vector(n);

   native_move(n, copy, source, native_bytes(n, lane_bytes));
   return copy;
}

static void
deliver(struct native *n, const struct native_rule *rule, unsigned vector)
{
   native_deliver(n, n->op->dst, native_lane_bytes(rule->opcode), vector);
}

static void
emit_move(struct native *n, const struct native_rule *rule)
{
   deliver(n, rule, copy_source(n, 0, native_lane_bytes(rule->opcode)));
}

static void
emit_unary(struct native *n, const struct native_rule *rule)
{
   const struct x86_operand a =
      native_source(n, 0, native_lane_bytes(rule->opcode));

   deliver(n, rule, native_unary(n, rule->opcode, a, rule->imm));
}

static void
emit_binary(struct native *n, const struct native_rule *rule)
{
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned a = native_source_register(n, 0, size);

   deliver(n, rule,
           native_binary(n, rule->opcode, a, native_source(n, 1, size)));
}

static void
emit_shift(struct native *n, const struct native_rule *rule)
{
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned a = native_source_register(n, 0, size);
   struct x86_operand count;

   if (n->op->src[1] == EU_NOWHERE) {
      count = native_constant(n, n->op->imm & (8 * size - 1), size);
   } else {
      const unsigned b = native_source_register(n, 1, size);

      count =
         x86_register(native_binary(n, VPANDD | (rule->opcode & X86_WIDE), b,
                                    native_constant(n, 8 * size - 1, size)));
   }
   deliver(n, rule, native_binary(n, rule->opcode, a, count));
}

/* 31, less the zeros above the lowest bit. */
static void
emit_find_lowest(struct native *n, const struct native_rule *rule)
{
   const unsigned a = native_source_register(n, 0, 4);
   const unsigned last = native_in_register(n, native_constant(n, 31, 4), 4);
   const unsigned bit = native_binary(n, VPXORD, a, x86_register(a));
   const unsigned bytes = native_bytes(n, 4);

   VECTOR(VPSUBD, bytes, bit, bit, x86_register(a));
   VECTOR(VPANDD, bytes, bit, bit, x86_register(a));
   VECTOR(VPLZCNTD, bytes, bit, 0, x86_register(bit));
   deliver(n, rule, native_binary(n, VPSUBD, last, x86_register(bit)));
}

static void
write_flags(struct native *n, unsigned bits, unsigned enabled)
{
   const struct eu_op *op = n->op;

   SCALAR(X86_KMOV_TO_GENERAL, RAX, x86_register(bits));
   if (op->flag_bit)
      SCALAR_IMM(X86_SHL_IMM, x86_register(RAX), op->flag_bit);
   SCALAR(X86_XOR, RAX, native_flags(op));

   if (enabled) {
      SCALAR(X86_KMOV_TO_GENERAL, RCX, x86_register(enabled));
      if (op->flag_bit)
         SCALAR_IMM(X86_SHL_IMM, x86_register(RCX), op->flag_bit);
      SCALAR(X86_AND, RAX, x86_register(RCX));
   } else {
      SCALAR_IMM(X86_AND_IMM, x86_register(RAX), op->lanes << op->flag_bit);
   }

   SCALAR(X86_XOR_TO, RAX, native_flags(op));
   native_mark_flag(n, true);
}

static void
emit_compare(struct native *n, const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned flags = native_flags(op).offset;
   const unsigned a = native_source_register(n, 0, size);
   const struct x86_operand b = native_source(n, 1, size);
   const unsigned enabled = native_enabled(n);

   native_forget(n, flags, 4);

   /* With every lane enabled, a selection can use the result as it is. */
   const unsigned holds =
      enabled ? SCRATCH_MASK : native_new_mask(n, flags, op->flag_bit);

   VECTOR(rule->opcode, native_bytes(n, size), holds, a, b,
          rule->imm + (op->invert ? X86_NOT_THAT : 0));
   write_flags(n, holds, enabled);

   if (op->dst != EU_NOWHERE) {
      deliver(n, rule,
              native_unary(n, VPMOVM2D | (rule->opcode & X86_WIDE),
                           x86_register(holds), 0));
   }
}

static void
emit_select(struct native *n, const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned if_clear = native_source_register(n, !op->invert, size);
   const struct x86_operand if_set = native_source(n, op->invert, size);
   const unsigned flags = native_mask(n, native_flags(op).offset, op->flag_bit);
   const unsigned result = native_vector(n);

   VECTOR(rule->opcode, native_bytes(n, size), result, if_clear, if_set,
          .mask = flags);
   native_mark_flag(n, false);
   deliver(n, rule, result);
}

/* The rule has the comparison under which the second source wins. */
static void
emit_pick_number(struct native *n, const struct native_rule *rule)
{
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned doubles = rule->opcode & X86_DOUBLES;
   const unsigned bytes = native_bytes(n, size);
   const unsigned a = native_source_register(n, 0, size);
   const unsigned b = native_source_register(n, 1, size);
   const unsigned result = native_vector(n);

   VECTOR(rule->opcode, bytes, SCRATCH_MASK, b, x86_register(b), X86_ORDERED);
   VECTOR(rule->opcode, bytes, SCRATCH_MASK, a, x86_register(b), rule->imm,
          SCRATCH_MASK);
   VECTOR(VPBLENDMD | doubles, bytes, result, a, x86_register(b),
          .mask = SCRATCH_MASK);
   VECTOR(VMULPS | doubles, bytes, result, result,
          native_constant(n, doubles ? dui(1) : fui(1), size));
   deliver(n, rule, result);
}

static void
emit_saturate(struct native *n, const struct native_rule *rule)
{
   const unsigned a = native_source_register(n, 0, 4);
   const unsigned above = native_binary(n, VMAXPS, a, native_constant(n, 0, 4));

   deliver(n, rule,
           native_binary(n, VMINPS, above, native_constant(n, fui(1), 4)));
}

static void
emit_fraction(struct native *n, const struct native_rule *rule)
{
   const unsigned a = native_source_register(n, 0, 4);
   const unsigned whole =
      native_unary(n, VRNDSCALEPS, x86_register(a), _MM_FROUND_FLOOR);

   deliver(n, rule, native_binary(n, VSUBPS, a, x86_register(whole)));
}

static void
emit_multiply_add(struct native *n, const struct native_rule *rule)
{
   static const unsigned opcodes[2][2] = {
      {VFMADD231PS, VFMSUB231PS},
      {VFNMADD231PS, VFNMSUB231PS},
   };
   const struct eu_op *op = n->op;
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned sum = copy_source(n, 0, size);

   /* Only the last operand can be in memory. */
   const unsigned last = op->src[1] & EU_SCALAR ? 1 : 2;
   const unsigned factor = native_source_register(n, 3 - last, size);
   const struct x86_operand other = native_source(n, last, size);

   VECTOR(opcodes[op->field.sign != 0][op->field.mask != 0] |
             (rule->opcode & X86_WIDE),
          native_bytes(n, size), sum, factor, other);
   deliver(n, rule, sum);
}

static unsigned
signed_source(struct native *n, unsigned index, uint32_t sign)
{
   const unsigned value = native_source_register(n, index, 4);

   return sign ? native_binary(n, VPXORD, value, native_constant(n, sign, 4))
               : value;
}

static void
emit_half_multiply_add(struct native *n, const struct native_rule *rule)
{
   const unsigned bytes = native_bytes(n, 4);
   const unsigned factor = signed_source(n, 1, n->op->field.sign);
   const unsigned a = native_binary(n, VMULPS, factor, native_source(n, 2, 4));
   const unsigned b = signed_source(n, 0, n->op->field.mask);
   const unsigned sum = native_binary(n, VADDPS, a, x86_register(b));
   const unsigned rest = native_vector(n), error = native_vector(n);
   const unsigned done = x86_label(&n->x86);

   SCALAR_IMM(X86_TEST_IMM, THREAD(control), EU_CR0_ROUNDING);
   x86_jump(&n->x86, X86_IF_NOT_ZERO, done);

   VECTOR(VSUBPS, bytes, rest, sum, x86_register(a));
   VECTOR(VSUBPS, bytes, error, sum, x86_register(rest));
   VECTOR(VSUBPS, bytes, error, a, x86_register(error));
   VECTOR(VSUBPS, bytes, rest, b, x86_register(rest));
   VECTOR(VADDPS, bytes, error, error, x86_register(rest));
   VECTOR(VCMPPS, bytes, SCRATCH_MASK, error, native_constant(n, 0, 4),
          X86_LESS_OR_GREATER);

   /* To the odd neighbour, where the sum is inexact. */
   VECTOR(VPXORD, bytes, error, error, x86_register(sum));
   VECTOR(VPSRLD, bytes, error, 0, x86_register(error), 31);
   VECTOR(VPSUBD, bytes, sum, sum, x86_register(error), .mask = SCRATCH_MASK);
   VECTOR(VPORD, bytes, sum, sum, native_constant(n, 1, 4),
          .mask = SCRATCH_MASK);

   x86_place(&n->x86, done);
   deliver(n, rule, sum);
}

static unsigned
acc_high(const struct native *n)
{
   return n->op->src[2] + EU_OFFSET(acc_high) - EU_OFFSET(acc);
}

static void
deliver_with_acc(struct native *n, unsigned result, unsigned low, unsigned high)
{
   if (n->op->dst != EU_NOWHERE)
      native_deliver(n, n->op->dst, 4, result);
   native_deliver(n, n->op->src[2], 4, low);
   native_deliver(n, acc_high(n), 4, high);
}

static void
emit_carry(struct native *n, const struct native_rule *rule)
{
   const unsigned a = native_source_register(n, 0, 4),
                  b = native_source_register(n, 1, 4);
   const unsigned result = native_binary(n, rule->opcode, a, x86_register(b));
   const unsigned zero = native_binary(n, VPXORD, a, x86_register(a));
   const unsigned carry = native_vector(n);

   VECTOR(VPCMPUD, 32, SCRATCH_MASK, rule->opcode == VPADDD ? result : a,
          x86_register(b), X86_LESS);
   VECTOR(VPBLENDMD, 32, carry, zero, native_constant(n, 1, 4),
          .mask = SCRATCH_MASK);
   deliver_with_acc(n, result, carry, zero);
}

static unsigned
wide_product(struct native *n, unsigned b)
{
   const enum eu_product kind = n->op->function;
   const unsigned a =
      native_widen(n, kind & EU_PRODUCT_SIGNED_0 ? VPMOVSXDQ : VPMOVZXDQ,
                   native_source_register(n, 0, 4));

   b = native_widen(n, kind & EU_PRODUCT_SIGNED_1 ? VPMOVSXDQ : VPMOVZXDQ, b);
   return native_binary(n, VPMULLD | X86_WIDE, a, x86_register(b));
}

static void
deliver_product(struct native *n, unsigned qwords)
{
   const unsigned low = native_narrow(n, VPMOVQD_TO, qwords, 8);
   const unsigned high = native_narrow(
      n, VPMOVQD_TO, native_unary(n, VPSRLQ, x86_register(qwords), 32), 8);

   deliver_with_acc(n, native_unary(n, VMOVDQU32, x86_register(high), 0), low,
                    high);
}

static void
emit_multiply_to_acc(struct native *n, UNUSED const struct native_rule *rule)
{
   deliver_product(n, wide_product(n, native_source_register(n, 1, 4)));
}

static unsigned
high_word_of_second(struct native *n)
{
   const unsigned b = native_source_register(n, 1, 4);

   return native_binary(n, VPANDD, b, native_constant(n, 0xffff0000, 4));
}

static void
emit_accumulate_low(struct native *n, const struct native_rule *rule)
{
   const unsigned b = high_word_of_second(n);
   const unsigned low = native_binary(n, VPMULLD, b, native_source(n, 0, 4));

   deliver(n, rule,
           native_binary(n, VPADDD, low,
                         native_read(n, n->op->src[2], 4 * n->lanes)));
}

static void
emit_accumulate_high(struct native *n, UNUSED const struct native_rule *rule)
{
   const unsigned bytes = native_bytes(n, 8);
   const unsigned sum = wide_product(n, high_word_of_second(n));
   const unsigned low =
      native_widen(n, VPMOVZXDQ, native_load(n, n->op->src[2], 4 * n->lanes));
   const unsigned high =
      native_widen(n, VPMOVZXDQ, native_load(n, acc_high(n), 4 * n->lanes));

   VECTOR(VPSLLQ, bytes, high, 0, x86_register(high), 32);
   VECTOR(VPADDQ, bytes, sum, sum, x86_register(low));
   VECTOR(VPADDQ, bytes, sum, sum, x86_register(high));
   deliver_product(n, sum);
}

#define FLOATS  EU_OFFSET(mxcsr)
#define DOUBLES EU_OFFSET(mxcsr_double)

/* clang-format off */
#define INTEGERS(name, emit, opcode, imm)                                      \
   {eu_quick_##name, emit, opcode, 0, imm},                                    \
   {eu_quick_##name##64, emit, (opcode) | X86_WIDE, 0, imm}

#define NUMBERS(name, emit, opcode, imm)                                       \
   {eu_quick_f##name, emit, opcode, FLOATS, imm},                              \
   {eu_quick_d##name, emit, (opcode) | X86_DOUBLES, DOUBLES, imm}
/* clang-format on */

const struct native_rule native_alu_rules[] = {
   INTEGERS(mov, emit_move, VMOVDQU32, 0),
   {eu_quick_add, emit_binary, VPADDD},
   {eu_quick_add64, emit_binary, VPADDQ},
   {eu_quick_sub, emit_binary, VPSUBD},
   {eu_quick_sub64, emit_binary, VPSUBQ},
   INTEGERS(mul, emit_binary, VPMULLD, 0),
   INTEGERS(and, emit_binary, VPANDD, 0),
   INTEGERS(or, emit_binary, VPORD, 0),
   INTEGERS(xor, emit_binary, VPXORD, 0),
   INTEGERS(shl, emit_shift, VPSLLVD, 0),
   INTEGERS(shr, emit_shift, VPSRLVD, 0),
   INTEGERS(asr, emit_shift, VPSRAVD, 0),
   INTEGERS(imin, emit_binary, VPMINSD, 0),
   INTEGERS(imax, emit_binary, VPMAXSD, 0),
   INTEGERS(umin, emit_binary, VPMINUD, 0),
   INTEGERS(umax, emit_binary, VPMAXUD, 0),
   INTEGERS(sel, emit_select, VPBLENDMD, 0),
   INTEGERS(equal, emit_compare, VPCMPD, X86_EQUAL),
   INTEGERS(iless, emit_compare, VPCMPD, X86_LESS),
   INTEGERS(uless, emit_compare, VPCMPUD, X86_LESS),
   {eu_quick_rol, emit_binary, VPROLVD},
   {eu_quick_ror, emit_binary, VPRORVD},
   {eu_quick_abs, emit_unary, VPABSD},
   {eu_quick_lzd, emit_unary, VPLZCNTD},
   {eu_quick_fbl, emit_find_lowest},
   {eu_quick_addc, emit_carry, VPADDD},
   {eu_quick_subb, emit_carry, VPSUBD},
   {eu_quick_mul_acc, emit_multiply_to_acc},
   {eu_quick_macl, emit_accumulate_low},
   {eu_quick_mach, emit_accumulate_high},
   NUMBERS(add, emit_binary, VADDPS, 0),
   NUMBERS(mul, emit_binary, VMULPS, 0),
   NUMBERS(mad, emit_multiply_add, VFMADD231PS, 0),
   NUMBERS(min, emit_pick_number, VCMPPS, X86_LESS + X86_NOT_THAT),
   NUMBERS(max, emit_pick_number, VCMPPS, X86_NOT_GREATER_EQUAL),
   NUMBERS(equal, emit_compare, VCMPPS, X86_EQUAL),
   NUMBERS(less, emit_compare, VCMPPS, X86_LESS),
   NUMBERS(less_equal, emit_compare, VCMPPS, X86_LESS_EQUAL),
   {eu_quick_fsub, emit_binary, VSUBPS, FLOATS},
   {eu_quick_hmad, emit_half_multiply_add, .mode = FLOATS},
   {eu_quick_fsat, emit_saturate, .mode = FLOATS},
   {eu_quick_frc, emit_fraction, .mode = FLOATS},
   {eu_quick_rndd, emit_unary, VRNDSCALEPS, FLOATS, _MM_FROUND_FLOOR},
   {eu_quick_rndu, emit_unary, VRNDSCALEPS, FLOATS, _MM_FROUND_CEIL},
   {eu_quick_rnde, emit_unary, VRNDSCALEPS, FLOATS, _MM_FROUND_NINT},
   {eu_quick_rndz, emit_unary, VRNDSCALEPS, FLOATS, _MM_FROUND_TRUNC},
   {eu_quick_i2f, emit_unary, VCVTDQ2PS},
   {eu_quick_u2f, emit_unary, VCVTUDQ2PS},
   {eu_quick_i642d, emit_unary, VCVTQQ2PD},
   {eu_quick_u642d, emit_unary, VCVTUQQ2PD},
   {0},
};
