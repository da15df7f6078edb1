/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Arithmetic on integers of more than 64 bits, word by word. */

#include "integers.h"

/* Multiplication and division take the square of the width in instructions. */
#define MAX_PRODUCT_WIDTH  1024
#define MAX_QUOTIENT_WIDTH 256

/* Returns x + y + *carry, and sets the carry. */
static nir_def *
add_words(nir_builder *b, nir_def *x, nir_def *y, nir_def **carry)
{
   nir_def *sum = nir_iadd(b, x, y);
   nir_def *total = nir_iadd(b, sum, *carry);
   nir_def *first = nir_b2i32(b, nir_ult(b, sum, x));

   *carry = nir_iadd(b, first, nir_b2i32(b, nir_ult(b, total, sum)));
   return total;
}

static struct integer
add(struct translator *t, struct integer x, struct integer y, bool subtract)
{
   nir_builder *b = t->b;
   unsigned count = integer_num_words(x.width);
   nir_def **words = translate_parts(t, count);
   nir_def *carry = nir_imm_int(b, subtract);

   for (unsigned i = 0; i < count; i++)
      words[i] =
         add_words(b, x.parts[i],
                   subtract ? nir_inot(b, y.parts[i]) : y.parts[i], &carry);

   return integer_from_words(t, x.width, words);
}

static struct integer
multiply(struct translator *t, struct integer x, struct integer y)
{
   nir_builder *b = t->b;
   unsigned count = integer_num_words(x.width);
   nir_def **words = integer_constant(t, x.width, 0).parts;

   if (x.width > MAX_PRODUCT_WIDTH)
      translate_fail(t, "cannot multiply integers of %u bits", x.width);

   for (unsigned i = 0; i < count; i++) {
      nir_def *carry = nir_imm_int(b, 0);

      for (unsigned j = 0; i + j < count; j++) {
         nir_def *low = nir_imul(b, x.parts[i], y.parts[j]);
         nir_def *high = nir_umul_high(b, x.parts[i], y.parts[j]);

         words[i + j] = add_words(b, words[i + j], low, &carry);
         carry = nir_iadd(b, carry, high);
      }
   }
   return integer_from_words(t, x.width, words);
}

/* Moves the words up, or down by a negative step. */
static nir_def **
move_words(struct translator *t, nir_def **words, int count, int step,
           nir_def *fill)
{
   nir_def **moved = translate_parts(t, count);

   for (int i = 0; i < count; i++)
      moved[i] = i - step >= 0 && i - step < count ? words[i - step] : fill;
   return moved;
}

static struct integer
shift(struct translator *t, LLVMOpcode opcode, struct integer x,
      nir_def *amount)
{
   nir_builder *b = t->b;
   int count = integer_num_words(x.width);
   int direction = opcode == LLVMShl ? 1 : -1;
   nir_def **words = integer_resize(t, x, 32 * count, opcode == LLVMAShr).parts;
   nir_def *fill = opcode == LLVMAShr ? nir_ishr_imm(b, words[count - 1], 31)
                                      : nir_imm_int(b, 0);
   nir_src source = nir_src_for_ssa(amount);
   bool is_constant = nir_src_is_const(source);
   unsigned constant = is_constant ? nir_src_as_uint(source) % x.width : 0;

   words = move_words(t, words, count, direction * (int)(constant / 32), fill);
   if (is_constant && constant % 32 == 0)
      return integer_from_words(t, x.width, words);

   for (int step = 1; step < count && !is_constant; step *= 2) {
      nir_def *moves = nir_test_mask(b, amount, 32ull * step);
      nir_def **moved = move_words(t, words, count, direction * step, fill);

      for (int i = 0; i < count; i++)
         words[i] = nir_bcsel(b, moves, moved[i], words[i]);
   }

   /* The neighbour goes by 1 and then by 31 - amount, as 32 would be none. */
   nir_def **neighbours = move_words(t, words, count, direction, fill);
   nir_op with = opcode == LLVMShl ? nir_op_ishl : nir_op_ushr;
   nir_op against = opcode == LLVMShl ? nir_op_ushr : nir_op_ishl;
   nir_def *one = nir_imm_int(b, 1), *rest = nir_inot(b, amount);

   for (int i = 0; i < count; i++) {
      nir_def *entering = nir_build_alu2(b, against, neighbours[i], one);
      entering = nir_build_alu2(b, against, entering, rest);
      words[i] =
         nir_ior(b, nir_build_alu2(b, with, words[i], amount), entering);
   }
   return integer_from_words(t, x.width, words);
}

/* Long division, a bit at a time. */
static struct integer
divide(struct translator *t, struct integer x, struct integer y,
       bool wants_remainder)
{
   nir_builder *b = t->b;

   if (x.width > MAX_QUOTIENT_WIDTH)
      translate_fail(t, "cannot divide integers of %u bits", x.width);

   struct integer quotient = integer_constant(t, x.width, 0);
   struct integer remainder = integer_constant(t, x.width, 0);

   for (unsigned bit = x.width; bit-- > 0;) {
      nir_def *next = nir_ushr_imm(b, x.parts[bit / 32], bit % 32);

      remainder = add(t, remainder, remainder, false);
      remainder.parts[0] =
         nir_ior(b, remainder.parts[0], nir_iand_imm(b, next, 1));

      nir_def *fits = integer_compare(t, LLVMIntUGE, remainder, y);
      remainder =
         integer_select(t, fits, add(t, remainder, y, true), remainder);
      quotient.parts[bit / 32] =
         nir_ior(b, quotient.parts[bit / 32],
                 nir_ishl_imm(b, nir_b2i32(b, fits), bit % 32));
   }
   return wants_remainder ? remainder : quotient;
}

static struct integer
divide_signed(struct translator *t, struct integer x, struct integer y,
              bool wants_remainder)
{
   nir_def *x_negative = integer_is_negative(t, x);
   nir_def *y_negative = integer_is_negative(t, y);

   x = integer_negate_if(t, x_negative, x);
   y = integer_negate_if(t, y_negative, y);

   struct integer result = divide(t, x, y, wants_remainder);
   return integer_negate_if(
      t, wants_remainder ? x_negative : nir_ixor(t->b, x_negative, y_negative),
      result);
}

struct integer
integer_wide_binary(struct translator *t, LLVMOpcode opcode, struct integer x,
                    struct integer y)
{
   switch (opcode) {
   case LLVMAdd:
   case LLVMSub:
      return add(t, x, y, opcode == LLVMSub);
   case LLVMMul:
      return multiply(t, x, y);
   case LLVMUDiv:
   case LLVMURem:
      return divide(t, x, y, opcode == LLVMURem);
   case LLVMSDiv:
   case LLVMSRem:
      return divide_signed(t, x, y, opcode == LLVMSRem);
   default:
      return shift(t, opcode, x, y.parts[0]);
   }
}
