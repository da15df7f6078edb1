/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The handlers of quick_convert.c, as native code.
 */

#include <smmintrin.h>

#include "util/u_math.h"

#include "native.h"

#define EXACT EU_OFFSET(mxcsr_exact)

/* For VPTERNLOGD: the first operand where the last has ones, else the second.
 */
#define INSERT_BITS 0xe4

static void
emit_widen(struct native *n, const struct native_rule *rule)
{
   const unsigned dwords = native_source_register(n, 0, 4);

   native_deliver(n, n->op->dst, 8, native_widen(n, rule->opcode, dwords));
}

static void
emit_narrow(struct native *n, const struct native_rule *rule)
{
   const struct x86_operand qwords = native_source(n, 0, 8);

   native_deliver(n, n->op->dst, 4, native_unary(n, rule->opcode, qwords, 0));
}

/* Lanes that fail the rule's comparison with zero give zero. */
static unsigned
truncate_lanes(struct native *n, const struct native_rule *rule, unsigned x)
{
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned bytes = native_bytes(n, size);
   const unsigned result = native_vector(n);

   VECTOR(VCMPPS | (size == 8 ? X86_DOUBLES : 0), bytes, SCRATCH_MASK, x,
          native_constant(n, 0, size), rule->imm);
   VECTOR(rule->opcode, bytes, result, 0, x86_register(x), .mask = SCRATCH_MASK,
          .zeroing = true);
   return result;
}

/* What does not fit comes out as the largest value. */
static void
emit_to_unsigned(struct native *n, const struct native_rule *rule)
{
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned x = native_source_register(n, 0, size);

   native_deliver(n, n->op->dst, size, truncate_lanes(n, rule, x));
}

/* What does not fit comes out as the smallest value. */
static void
emit_to_signed(struct native *n, const struct native_rule *rule)
{
   const unsigned size = native_lane_bytes(rule->opcode);
   const unsigned doubles = size == 8 ? X86_DOUBLES : 0;
   const unsigned bytes = native_bytes(n, size);
   const unsigned x = native_source_register(n, 0, size);
   const unsigned result = truncate_lanes(n, rule, x);

   VECTOR(VCMPPS | doubles, bytes, SCRATCH_MASK, x,
          native_constant(n, doubles ? dui(0x1p63) : fui(0x1p31f), size),
          X86_GREATER_EQUAL);
   VECTOR(VPBLENDMD | doubles, bytes, result, result,
          native_constant(n, u_intN_max(8 * size), size), .mask = SCRATCH_MASK);
   native_deliver(n, n->op->dst, size, result);
}

static unsigned
flush_halves(struct native *n, unsigned halves)
{
   if (!n->op->invert)
      return halves;

   const unsigned result = native_unary(n, VMOVDQU32, x86_register(halves), 0);
   const unsigned bytes = native_bytes(n, 4);
   const unsigned kept = x86_label(&n->x86);

   SCALAR_IMM(X86_TEST_IMM, THREAD(control), EU_CR0_HALF_DENORMALS);
   x86_jump(&n->x86, X86_IF_NOT_ZERO, kept);
   VECTOR(VPTESTNMD, bytes, SCRATCH_MASK, result,
          native_constant(n, 0x7c00, 4));
   VECTOR(VPANDD, bytes, result, result, native_constant(n, 0x8000, 4),
          .mask = SCRATCH_MASK);
   x86_place(&n->x86, kept);
   return result;
}

static void
emit_from_half(struct native *n, UNUSED const struct native_rule *rule)
{
   const unsigned halves = flush_halves(n, native_source_register(n, 0, 4));
   const unsigned words = native_narrow(n, VPMOVDW_TO, halves, 4);

   native_deliver(n, n->op->dst, 4,
                  native_unary(n, VCVTPH2PS, x86_register(words), 0));
}

static void
emit_to_half(struct native *n, UNUSED const struct native_rule *rule)
{
   /* What arithmetic gives has been flushed already, if the mode says so. */
   if (!n->op->invert)
      native_set_mode(n, EXACT);

   const unsigned x = native_source_register(n, 0, 4);
   const struct x86_operand words = x86_register(native_vector(n));

   VECTOR(VCVTPS2PH_TO, native_bytes(n, 4), x, 0, words,
          _MM_FROUND_CUR_DIRECTION);
   native_deliver(n, n->op->dst, 4,
                  flush_halves(n, native_unary(n, VPMOVZXWD, words, 0)));
}

/* Extends the bits of each dword that start at `shift`. */
static void
deliver_field(struct native *n, struct x86_operand dwords, unsigned shift,
              uint32_t mask, bool is_signed)
{
   const unsigned spare = 32 - util_bitcount(mask);

   if (spare > shift)
      dwords = x86_register(native_unary(n, VPSLLD, dwords, spare - shift));
   native_deliver(n, n->op->dst, 4,
                  native_unary(n, is_signed ? VPSRAD : VPSRLD, dwords, spare));
}

/* From bytes or words, whose size the rule has. */
static void
emit_get_narrow(struct native *n, const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   const struct x86_operand elements =
      native_read(n, op->src[0], n->lanes * rule->imm);
   const bool whole = op->field.mask == BITFIELD_MASK(8 * rule->imm);
   const unsigned extend = rule->imm == 1 ? VPMOVSXBD : VPMOVSXWD;
   const unsigned dwords = native_unary(
      n, whole && op->field.sign ? extend : rule->opcode, elements, 0);

   if (whole) {
      native_deliver(n, op->dst, 4, dwords);
   } else {
      deliver_field(n, x86_register(dwords), op->shift, op->field.mask,
                    op->field.sign);
   }
}

static void
emit_get4(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_op *op = n->op;

   deliver_field(n, native_source(n, 0, 4), op->shift, op->field.mask,
                 op->field.sign);
}

static void
emit_get8(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   const unsigned qwords =
      op->shift ? native_unary(n, VPSRLQ, native_source(n, 0, 8), op->shift)
                : native_source_register(n, 0, 8);
   const unsigned dwords = native_narrow(n, VPMOVQD_TO, qwords, 8);

   if (op->field.mask == UINT32_MAX)
      native_deliver(n, op->dst, 4, dwords);
   else
      deliver_field(n, x86_register(dwords), 0, op->field.mask, op->field.sign);
}

static void
emit_get_each(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_region *region = n->op->region;
   const struct x86_operand both = native_read(n, n->op->src[0], 64);
   const unsigned dwords = native_vector(n);
   uint32_t indices[16], shifts[16];

   for (unsigned lane = 0; lane < 16; lane++) {
      indices[lane] = region->offsets[lane] / 4;
      shifts[lane] = region->offsets[lane] % 4 * 8;
   }

   native_move(n, dwords, x86_constant(&n->x86, indices, 64), 64);
   VECTOR(VPERMD, 64, dwords, dwords, both);
   VECTOR(VPSRLVD, native_bytes(n, 4), dwords, dwords,
          x86_constant(&n->x86, shifts, 64));
   deliver_field(n, x86_register(dwords), 0, region->mask, region->sign);
}

/* Keeps the bits of the destination's lanes that are outside the field, which
 * is given for a dword, or for a qword if the lanes are so wide.
 */
static void
deliver_into_field(struct native *n, unsigned vector, unsigned lane_bytes,
                   uint64_t field)
{
   const unsigned bytes = n->lanes * lane_bytes;

   if (field != BITFIELD64_MASK(lane_bytes == 8 ? 64 : 32)) {
      const unsigned old = native_load(n, n->op->dst, bytes);

      VECTOR(VPTERNLOGD | (lane_bytes == 8 ? X86_WIDE : 0), bytes, vector, old,
             native_constant(n, field, MAX2(lane_bytes, 4)), INSERT_BITS);
   }
   native_deliver(n, n->op->dst, lane_bytes, vector);
}

static void
emit_put2(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   const unsigned dwords =
      op->shift ? native_unary(n, VPSLLD, native_source(n, 0, 4), op->shift)
                : native_source_register(n, 0, 4);

   deliver_into_field(n, native_narrow(n, VPMOVDW_TO, dwords, 4), 2,
                      (uint64_t)op->field.mask * 0x10001 << op->shift);
}

static void
emit_put4(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_op *op = n->op;

   deliver_into_field(
      n, native_unary(n, VPSLLD, native_source(n, 0, 4), op->shift), 4,
      op->field.mask << op->shift);
}

static void
emit_put8(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   const unsigned qwords =
      native_widen(n, VPMOVZXDQ, native_source_register(n, 0, 4));

   if (op->shift) {
      VECTOR(VPSLLQ, native_bytes(n, 8), qwords, 0, x86_register(qwords),
             op->shift);
   }
   deliver_into_field(n, qwords, 8, (uint64_t)op->field.mask << op->shift);
}

static void
emit_put_each(struct native *n, UNUSED const struct native_rule *rule)
{
   const unsigned stride = n->op->shift;

   if (stride > 2) {
      native_call_handler(n);
      return;
   }

   const unsigned dwords = native_source_register(n, 0, 4);

   native_deliver(
      n, n->op->dst, stride,
      native_narrow(n, stride == 1 ? VPMOVDB_TO : VPMOVDW_TO, dwords, 4));
}

static void
emit_nibbles(struct native *n, UNUSED const struct native_rule *rule)
{
   const struct eu_op *op = n->op;
   uint32_t values[16];

   for (unsigned lane = 0; lane < 16; lane++) {
      const uint32_t nibble = op->field.mask >> lane % 8 * 4 & 0xf;

      values[lane] = (nibble ^ op->field.sign) - op->field.sign;
   }
   native_deliver(
      n, op->dst, 4,
      native_unary(n, VMOVDQU32, x86_constant(&n->x86, values, 64), 0));
}

const struct native_rule native_convert_rules[] = {
   {eu_quick_get1, emit_get_narrow, VPMOVZXBD, .imm = 1},
   {eu_quick_get2, emit_get_narrow, VPMOVZXWD, .imm = 2},
   {eu_quick_get4, emit_get4},
   {eu_quick_get8, emit_get8},
   {eu_quick_get_each, emit_get_each},
   {eu_quick_put2, emit_put2},
   {eu_quick_put4, emit_put4},
   {eu_quick_put8, emit_put8},
   {eu_quick_put_each, emit_put_each},
   {eu_quick_nibbles, emit_nibbles},
   {eu_quick_i2i64, emit_widen, VPMOVSXDQ},
   {eu_quick_u2u64, emit_widen, VPMOVZXDQ},
   {eu_quick_i2d, emit_widen, VCVTDQ2PD},
   {eu_quick_f2d, emit_widen, VCVTPS2PD, EXACT},
   {eu_quick_d2f, emit_narrow, VCVTPD2PS, EXACT},
   {eu_quick_i642f, emit_narrow, VCVTDQ2PS | X86_WIDE},
   {eu_quick_u642f, emit_narrow, VCVTUDQ2PS | X86_WIDE},
   {eu_quick_f2i, emit_to_signed, VCVTTPS2DQ, .imm = X86_ORDERED},
   {eu_quick_d2i64, emit_to_signed, VCVTTPD2QQ, .imm = X86_ORDERED},
   {eu_quick_f2u, emit_to_unsigned, VCVTTPS2UDQ, .imm = X86_GREATER},
   {eu_quick_d2u64, emit_to_unsigned, VCVTTPD2UQQ, .imm = X86_GREATER},
   {eu_quick_h2f, emit_from_half},
   {eu_quick_f2h, emit_to_half},
   {0},
};
