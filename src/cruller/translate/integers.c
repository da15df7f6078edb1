/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Integer operations at any width. LLVM makes odd ones from small structs,
 * vector casts, switches and closed forms of loops.
 */

#include "integers.h"

struct integer
integer_get(struct translator *t, LLVMValueRef value)
{
   return (struct integer){type_width(t, LLVMTypeOf(value)),
                           translate_get(t, value)};
}

struct integer
integer_from_def(struct translator *t, nir_def *def)
{
   return (struct integer){def->bit_size, translate_single(t, def)};
}

struct integer
integer_constant(struct translator *t, unsigned width, uint64_t value)
{
   unsigned count = integer_num_parts(width);
   struct integer result = {width, translate_parts(t, count)};

   value &= BITFIELD64_MASK(MIN2(width, 64));
   for (unsigned i = 0; i < count; i++)
      result.parts[i] = nir_imm_intN_t(t->b, i < 2 ? value >> (32 * i) : 0,
                                       integer_part_size(width));
   return result;
}

/* The low bits of a value of 8 bits or more. */
static struct integer
cut(struct translator *t, nir_def *def, unsigned width)
{
   nir_builder *b = t->b;

   if (width == 1)
      return integer_from_def(t, nir_i2b(b, nir_iand_imm(b, def, 1)));

   def = nir_u2uN(b, def, integer_part_size(width));
   def = nir_iand_imm(b, def, BITFIELD64_MASK(width));
   return (struct integer){width, translate_single(t, def)};
}

static nir_def *
fill_with_sign(nir_builder *b, nir_def *def, unsigned width)
{
   unsigned spare = def->bit_size - width;
   return nir_ishr_imm(b, nir_ishl_imm(b, def, spare), spare);
}

/* An integer of up to 64 bits, extended or cut to 8 bits or more. */
static nir_def *
extend(struct translator *t, struct integer a, unsigned bit_size,
       bool is_signed)
{
   nir_builder *b = t->b;
   nir_def *def = a.parts[0];

   if (a.width == 1) {
      def = nir_b2iN(b, def, bit_size);
      return is_signed ? nir_ineg(b, def) : def;
   }
   if (is_signed)
      return nir_i2iN(b, fill_with_sign(b, def, a.width), bit_size);
   return nir_u2uN(b, def, bit_size);
}

nir_def **
integer_words(struct translator *t, struct integer a)
{
   if (a.width > 64)
      return a.parts;
   if (a.width <= 32)
      return translate_single(t, extend(t, a, 32, false));

   nir_def **words = translate_parts(t, 2);
   words[0] = nir_unpack_64_2x32_split_x(t->b, a.parts[0]);
   words[1] = nir_unpack_64_2x32_split_y(t->b, a.parts[0]);
   return words;
}

struct integer
integer_from_words(struct translator *t, unsigned width, nir_def **words)
{
   if (width <= 32)
      return cut(t, words[0], width);
   if (width <= 64)
      return cut(t, nir_pack_64_2x32_split(t->b, words[0], words[1]), width);

   unsigned last = integer_num_words(width) - 1;
   struct integer result = {width, translate_parts(t, last + 1)};

   for (unsigned i = 0; i < last; i++)
      result.parts[i] = words[i];
   result.parts[last] =
      nir_iand_imm(t->b, words[last], BITFIELD_MASK(width - 32 * last));
   return result;
}

struct integer
integer_resize(struct translator *t, struct integer a, unsigned width,
               bool is_signed)
{
   nir_builder *b = t->b;

   if (width == a.width)
      return a;

   if (width <= 64 && a.width <= 64) {
      unsigned bit_size = MAX2(integer_part_size(width), 8);
      return cut(t, extend(t, a, bit_size, is_signed && width > a.width),
                 width);
   }

   nir_def **old = integer_words(t, a);
   if (width < a.width)
      return integer_from_words(t, width, old);

   unsigned last = integer_num_words(a.width) - 1;
   nir_def **words = translate_parts(t, integer_num_words(width));
   nir_def *top =
      is_signed ? fill_with_sign(b, old[last], a.width - 32 * last) : old[last];
   nir_def *fill = is_signed ? nir_ishr_imm(b, top, 31) : nir_imm_int(b, 0);

   for (unsigned i = 0; i < integer_num_words(width); i++)
      words[i] = i < last ? old[i] : fill;
   words[last] = top;
   return integer_from_words(t, width, words);
}

struct integer
integer_binary(struct translator *t, LLVMOpcode opcode, struct integer x,
               struct integer y)
{
   static const struct {
      nir_op op;
      bool is_signed, is_shift, is_bitwise;
   } operations[] = {
      [LLVMAdd] = {nir_op_iadd},
      [LLVMSub] = {nir_op_isub},
      [LLVMMul] = {nir_op_imul},
      [LLVMUDiv] = {nir_op_udiv},
      [LLVMSDiv] = {nir_op_idiv, .is_signed = true},
      [LLVMURem] = {nir_op_umod},
      [LLVMSRem] = {nir_op_irem, .is_signed = true},
      [LLVMShl] = {nir_op_ishl, .is_shift = true},
      [LLVMLShr] = {nir_op_ushr, .is_shift = true},
      [LLVMAShr] = {nir_op_ishr, .is_signed = true, .is_shift = true},
      [LLVMAnd] = {nir_op_iand, .is_bitwise = true},
      [LLVMOr] = {nir_op_ior, .is_bitwise = true},
      [LLVMXor] = {nir_op_ixor, .is_bitwise = true},
   };
   nir_op op = operations[opcode].op;

   if (operations[opcode].is_bitwise) {
      unsigned count = integer_num_parts(x.width);
      struct integer result = {x.width, translate_parts(t, count)};

      for (unsigned i = 0; i < count; i++)
         result.parts[i] = nir_build_alu2(t->b, op, x.parts[i], y.parts[i]);
      return result;
   }

   if (x.width > 64)
      return integer_wide_binary(t, opcode, x, y);

   unsigned bit_size = MAX2(integer_part_size(x.width), 8);
   bool is_signed = operations[opcode].is_signed;
   nir_def *left = extend(t, x, bit_size, is_signed);
   nir_def *right = operations[opcode].is_shift
                       ? extend(t, y, 32, false)
                       : extend(t, y, bit_size, is_signed);

   /* Later passes look for constant shift counts. */
   nir_src count = nir_src_for_ssa(y.parts[0]);
   if (operations[opcode].is_shift && nir_src_is_const(count))
      right = nir_imm_int(t->b, nir_src_as_uint(count) & (bit_size - 1));

   return cut(t, nir_build_alu2(t->b, op, left, right), x.width);
}

static nir_def *
equal(struct translator *t, nir_op op, struct integer x, struct integer y)
{
   nir_op join = op == nir_op_ieq ? nir_op_iand : nir_op_ior;
   nir_def *result = nir_build_alu2(t->b, op, x.parts[0], y.parts[0]);

   for (unsigned i = 1; i < integer_num_parts(x.width); i++)
      result = nir_build_alu2(t->b, join, result,
                              nir_build_alu2(t->b, op, x.parts[i], y.parts[i]));
   return result;
}

/* The operation is one of ilt, ige, ult and uge. */
static nir_def *
order(struct translator *t, nir_op op, struct integer x, struct integer y)
{
   nir_builder *b = t->b;
   bool is_signed = op == nir_op_ilt || op == nir_op_ige;

   if (x.width <= 64) {
      unsigned bit_size = MAX2(integer_part_size(x.width), 8);
      nir_def *left = extend(t, x, bit_size, is_signed);
      return nir_build_alu2(b, op, left, extend(t, y, bit_size, is_signed));
   }

   unsigned count = integer_num_words(x.width);
   nir_def **left = integer_resize(t, x, 32 * count, is_signed).parts;
   nir_def **right = integer_resize(t, y, 32 * count, is_signed).parts;
   nir_def *less = nir_ult(b, left[0], right[0]);

   for (unsigned i = 1; i < count; i++) {
      nir_op word_op = is_signed && i == count - 1 ? nir_op_ilt : nir_op_ult;
      nir_def *same = nir_ieq(b, left[i], right[i]);
      less = nir_bcsel(b, same, less,
                       nir_build_alu2(b, word_op, left[i], right[i]));
   }
   return op == nir_op_ilt || op == nir_op_ult ? less : nir_inot(b, less);
}

nir_def *
integer_compare(struct translator *t, LLVMIntPredicate predicate,
                struct integer x, struct integer y)
{
   switch (predicate) {
   case LLVMIntEQ:
      return equal(t, nir_op_ieq, x, y);
   case LLVMIntNE:
      return equal(t, nir_op_ine, x, y);
   case LLVMIntULT:
      return order(t, nir_op_ult, x, y);
   case LLVMIntUGT:
      return order(t, nir_op_ult, y, x);
   case LLVMIntUGE:
      return order(t, nir_op_uge, x, y);
   case LLVMIntULE:
      return order(t, nir_op_uge, y, x);
   case LLVMIntSLT:
      return order(t, nir_op_ilt, x, y);
   case LLVMIntSGT:
      return order(t, nir_op_ilt, y, x);
   case LLVMIntSGE:
      return order(t, nir_op_ige, x, y);
   case LLVMIntSLE:
      return order(t, nir_op_ige, y, x);
   }
   unreachable("LLVM has no other predicate");
}

struct integer
integer_select(struct translator *t, nir_def *condition, struct integer x,
               struct integer y)
{
   unsigned count = integer_num_parts(x.width);
   struct integer result = {x.width, translate_parts(t, count)};

   for (unsigned i = 0; i < count; i++)
      result.parts[i] = nir_bcsel(t->b, condition, x.parts[i], y.parts[i]);
   return result;
}

nir_def *
integer_is_negative(struct translator *t, struct integer a)
{
   return integer_compare(t, LLVMIntSLT, a, integer_constant(t, a.width, 0));
}

struct integer
integer_negate_if(struct translator *t, nir_def *condition, struct integer a)
{
   struct integer zero = integer_constant(t, a.width, 0);
   return integer_select(t, condition, integer_binary(t, LLVMSub, zero, a), a);
}
