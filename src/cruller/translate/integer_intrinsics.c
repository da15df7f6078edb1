/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * LLVM's intrinsics on integers: one NIR operation at the widths that have it,
 * and plain arithmetic at any other.
 */

#include "integers.h"

struct intrinsic;

typedef struct integer build_intrinsic(struct translator *t,
                                       const struct intrinsic *intrinsic,
                                       const struct integer *x);

struct intrinsic {
   const char *name;
   build_intrinsic *build;

   /* At native widths, unless it is mov. */
   nir_op op;

   LLVMOpcode opcode;
   LLVMIntPredicate predicate;
   bool is_signed;
};

static struct integer
with_constant(struct translator *t, LLVMOpcode opcode, struct integer x,
              uint64_t constant)
{
   return integer_binary(t, opcode, x, integer_constant(t, x.width, constant));
}

static struct integer
from_count(struct translator *t, nir_def *count, unsigned width)
{
   return integer_resize(t, integer_from_def(t, count), width, false);
}

static struct integer
build_binary(struct translator *t, const struct intrinsic *intrinsic,
             const struct integer *x)
{
   return integer_binary(t, intrinsic->opcode, x[0], x[1]);
}

static struct integer
build_extreme(struct translator *t, const struct intrinsic *intrinsic,
              const struct integer *x)
{
   nir_def *first = integer_compare(t, intrinsic->predicate, x[0], x[1]);
   return integer_select(t, first, x[0], x[1]);
}

static struct integer
build_abs(struct translator *t, const struct intrinsic *intrinsic,
          const struct integer *x)
{
   return integer_negate_if(t, integer_is_negative(t, x[0]), x[0]);
}

static struct integer
build_ctpop(struct translator *t, const struct intrinsic *intrinsic,
            const struct integer *x)
{
   nir_def **words = integer_words(t, x[0]);
   nir_def *count = nir_bit_count(t->b, words[0]);

   for (unsigned i = 1; i < integer_num_words(x->width); i++)
      count = nir_iadd(t->b, count, nir_bit_count(t->b, words[i]));
   return from_count(t, count, x->width);
}

static struct integer
build_ctlz(struct translator *t, const struct intrinsic *intrinsic,
           const struct integer *x)
{
   nir_builder *b = t->b;
   nir_def **words = integer_words(t, x[0]);
   nir_def *count = NULL;

   for (unsigned i = 0; i < integer_num_words(x->width); i++) {
      nir_def *own =
         nir_iadd_imm(b, nir_uclz(b, words[i]), x->width - 32 * (i + 1));
      count = i ? nir_bcsel(b, nir_ine_imm(b, words[i], 0), own, count) : own;
   }
   return from_count(t, count, x->width);
}

/* find_lsb gives all ones for zero. */
static struct integer
build_cttz(struct translator *t, const struct intrinsic *intrinsic,
           const struct integer *x)
{
   nir_builder *b = t->b;
   nir_def **words = integer_words(t, x[0]);
   nir_def *count = nir_imm_int(b, x->width);

   for (unsigned i = 0; i < integer_num_words(x->width); i++)
      count = nir_umin(b, count,
                       nir_ior_imm(b, nir_find_lsb(b, words[i]), 32ull * i));
   return from_count(t, count, x->width);
}

static nir_def *
swap_bytes(nir_builder *b, nir_def *word)
{
   nir_def *even = nir_iand_imm(b, word, 0x00ff00ff);
   nir_def *odd = nir_iand_imm(b, word, 0xff00ff00);

   return nir_ior(b, nir_uror(b, even, nir_imm_int(b, 8)),
                  nir_urol(b, odd, nir_imm_int(b, 8)));
}

static struct integer
reverse(struct translator *t, struct integer x,
        nir_def *(*reverse_word)(nir_builder *b, nir_def *word))
{
   unsigned count = integer_num_words(x.width);
   nir_def **words = integer_words(t, x),
           **reversed = translate_parts(t, count);

   for (unsigned i = 0; i < count; i++)
      reversed[i] = reverse_word(t->b, words[count - 1 - i]);

   struct integer whole = integer_from_words(t, 32 * count, reversed);
   if (whole.width > x.width)
      whole = with_constant(t, LLVMLShr, whole, whole.width - x.width);
   return integer_resize(t, whole, x.width, false);
}

static struct integer
build_bswap(struct translator *t, const struct intrinsic *intrinsic,
            const struct integer *x)
{
   return reverse(t, x[0], swap_bytes);
}

static struct integer
build_bitreverse(struct translator *t, const struct intrinsic *intrinsic,
                 const struct integer *x)
{
   return reverse(t, x[0], nir_bitfield_reverse);
}

static struct integer
build_funnel(struct translator *t, const struct intrinsic *intrinsic,
             const struct integer *x)
{
   bool left = intrinsic->opcode == LLVMShl;
   LLVMOpcode against = left ? LLVMLShr : LLVMShl;
   struct integer kept = x[!left], entering = x[left], amount;
   unsigned width = x->width;

   if (width == 1)
      return kept;

   if (width == 32 && kept.parts[0] == entering.parts[0])
      return integer_from_def(
         t, nir_build_alu2(t->b, left ? nir_op_urol : nir_op_uror,
                           kept.parts[0], x[2].parts[0]));

   nir_src source = nir_src_for_ssa(x[2].parts[0]);
   if (width <= 64 && nir_src_is_const(source)) {
      unsigned constant = nir_src_as_uint(source) % width;
      if (!constant)
         return kept;

      amount = integer_constant(t, width, constant);
      entering = with_constant(t, against, entering, width - constant);
   } else {
      amount = util_is_power_of_two_nonzero(width)
                  ? with_constant(t, LLVMAnd, x[2], width - 1)
                  : with_constant(t, LLVMURem, x[2], width);

      /* In two steps, since the whole width would be no shift at all. */
      struct integer rest = integer_binary(
         t, LLVMSub, integer_constant(t, width, width - 1), amount);
      entering = integer_binary(t, against,
                                with_constant(t, against, entering, 1), rest);
   }

   return integer_binary(
      t, LLVMOr, integer_binary(t, intrinsic->opcode, kept, amount), entering);
}

/* The result, at a width at which it cannot overflow. */
static struct integer
exact_result(struct translator *t, const struct intrinsic *intrinsic,
             const struct integer *x)
{
   unsigned width = intrinsic->opcode == LLVMMul ? 2 * x->width : x->width + 1;

   if (width <= 64)
      width = MAX2(integer_part_size(width), 32);

   struct integer left = integer_resize(t, x[0], width, intrinsic->is_signed);
   struct integer right = integer_resize(t, x[1], width, intrinsic->is_signed);
   return integer_binary(t, intrinsic->opcode, left, right);
}

static nir_def *
overflows(struct translator *t, const struct intrinsic *intrinsic,
          const struct integer *x, struct integer result)
{
   if (intrinsic->opcode == LLVMAdd && !intrinsic->is_signed)
      return integer_compare(t, LLVMIntULT, result, x[0]);
   if (intrinsic->opcode == LLVMSub && !intrinsic->is_signed)
      return integer_compare(t, LLVMIntULT, x[0], x[1]);

   struct integer exact = exact_result(t, intrinsic, x);
   return integer_compare(
      t, LLVMIntNE, exact,
      integer_resize(t, result, exact.width, intrinsic->is_signed));
}

static struct integer
build_saturating(struct translator *t, const struct intrinsic *intrinsic,
                 const struct integer *x)
{
   struct integer result = build_binary(t, intrinsic, x);
   struct integer limit = integer_constant(t, x->width, 0);
   struct integer ones = with_constant(t, LLVMSub, limit, 1);

   if (intrinsic->is_signed) {
      /* A result that overflows has the wrong sign. */
      struct integer largest =
         x->width > 1 ? with_constant(t, LLVMLShr, ones, 1) : limit;
      limit = integer_select(t, integer_is_negative(t, result), largest,
                             integer_binary(t, LLVMXor, largest, ones));
   } else if (intrinsic->opcode == LLVMAdd) {
      limit = ones;
   }
   return integer_select(t, overflows(t, intrinsic, x, result), limit, result);
}

/* The last five serve only reductions; those with no builder give a flag. */
static const struct intrinsic intrinsics[] = {
   {"smin", build_extreme, nir_op_imin, .predicate = LLVMIntSLT},
   {"smax", build_extreme, nir_op_imax, .predicate = LLVMIntSGT},
   {"umin", build_extreme, nir_op_umin, .predicate = LLVMIntULT},
   {"umax", build_extreme, nir_op_umax, .predicate = LLVMIntUGT},
   {"abs", build_abs, nir_op_iabs},
   {"ctpop", build_ctpop, nir_op_mov},
   {"ctlz", build_ctlz, nir_op_mov},
   {"cttz", build_cttz, nir_op_mov},
   {"bswap", build_bswap, nir_op_mov},
   {"bitreverse", build_bitreverse, nir_op_mov},
   {"fshl", build_funnel, nir_op_mov, LLVMShl},
   {"fshr", build_funnel, nir_op_mov, LLVMLShr},
   {"uadd.sat", build_saturating, nir_op_uadd_sat, LLVMAdd},
   {"usub.sat", build_saturating, nir_op_usub_sat, LLVMSub},
   {"sadd.sat", build_saturating, nir_op_iadd_sat, LLVMAdd, .is_signed = true},
   {"ssub.sat", build_saturating, nir_op_isub_sat, LLVMSub, .is_signed = true},
   {"uadd.with.overflow", .opcode = LLVMAdd},
   {"usub.with.overflow", .opcode = LLVMSub},
   {"umul.with.overflow", .opcode = LLVMMul},
   {"sadd.with.overflow", .opcode = LLVMAdd, .is_signed = true},
   {"ssub.with.overflow", .opcode = LLVMSub, .is_signed = true},
   {"smul.with.overflow", .opcode = LLVMMul, .is_signed = true},
   {"add", build_binary, nir_op_mov, LLVMAdd},
   {"mul", build_binary, nir_op_mov, LLVMMul},
   {"and", build_binary, nir_op_mov, LLVMAnd},
   {"or", build_binary, nir_op_mov, LLVMOr},
   {"xor", build_binary, nir_op_mov, LLVMXor},
};

static struct integer
build(struct translator *t, const struct intrinsic *intrinsic,
      const struct integer *x)
{
   if (intrinsic->op == nir_op_mov || !integer_is_native(x->width))
      return intrinsic->build(t, intrinsic, x);

   nir_def *operands[2] = {x[0].parts[0], x[1].parts[0]};
   return integer_from_def(
      t, nir_build_alu_src_arr(t->b, intrinsic->op, operands));
}

static nir_def **
reduce(struct translator *t, const struct intrinsic *intrinsic,
       LLVMValueRef call)
{
   unsigned width = type_width(t, LLVMTypeOf(call));
   nir_def **vector = translate_operand(t, call, 0);
   struct integer x[3] = {integer_at(vector, width, 0)};

   for (unsigned i = 1; i < type_length(operand_type(call, 0)); i++) {
      x[1] = x[2] = integer_at(vector, width, i);
      x[0] = build(t, intrinsic, x);
   }
   return x[0].parts;
}

static nir_def **
map(struct translator *t, const struct intrinsic *intrinsic, LLVMValueRef call)
{
   LLVMTypeRef type = operand_type(call, 0);
   unsigned width = type_width(t, type);
   nir_def **parts = translate_parts(t, type_num_parts(t, LLVMTypeOf(call)));
   nir_def **operands[3] = {translate_operand(t, call, 0)};

   /* Operands of another type only say what is poison. */
   for (unsigned j = 1; j < 3; j++) {
      operands[j] =
         j < LLVMGetNumArgOperands(call) && operand_type(call, j) == type
            ? translate_operand(t, call, j)
            : operands[0];
   }

   for (unsigned i = 0; i < type_length(type); i++) {
      struct integer x[3], result;

      for (unsigned j = 0; j < 3; j++)
         x[j] = integer_at(operands[j], width, i);

      if (intrinsic->build) {
         result = build(t, intrinsic, x);
      } else {
         result = build_binary(t, intrinsic, x);
         parts[type_num_parts(t, type) + i] =
            overflows(t, intrinsic, x, result);
      }
      integer_put(parts, i, result);
   }
   return parts;
}

/* Returns NULL if the call is of some other intrinsic. */
nir_def **
translate_integer_intrinsic(struct translator *t, LLVMValueRef call)
{
   static const char reduction[] = "llvm.vector.reduce.";
   const char *name = callee_name(call);
   bool reduces = starts_with(name, reduction);

   name += strlen(reduces ? reduction : "llvm.");
   for (unsigned i = 0; i < ARRAY_SIZE(intrinsics); i++) {
      const struct intrinsic *intrinsic = &intrinsics[i];

      if (starts_with(name, intrinsic->name) &&
          name[strlen(intrinsic->name)] == '.')
         return reduces ? reduce(t, intrinsic, call) : map(t, intrinsic, call);
   }
   return NULL;
}
