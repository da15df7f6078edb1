/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Floating-point instructions and intrinsics. */

#include <math.h>

#include "fast_math.h"
#include "integers.h"

#define MAX_FUSED_USES 8

/* Tells NIR what it may change about the operations that are built next. It
 * has one permission for all inexact changes, so that needs all the flags.
 */
void
translate_float_mode(struct translator *t, LLVMValueRef instruction)
{
   LLVMTypeKind kind = LLVMGetTypeKind(type_element(LLVMTypeOf(instruction)));
   LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

   t->b->exact = false;
   t->b->fp_fast_math = 0;

   if (kind != LLVMHalfTypeKind && kind != LLVMFloatTypeKind &&
       kind != LLVMDoubleTypeKind && opcode != LLVMFCmp &&
       opcode != LLVMFPToSI && opcode != LLVMFPToUI)
      return;

   unsigned flags = translate_fast_math_flags(instruction);
   t->b->exact = flags != FAST_MATH_ALL;

#define PRESERVE(what)                                                         \
   (FLOAT_CONTROLS_##what##_PRESERVE_FP16 |                                    \
    FLOAT_CONTROLS_##what##_PRESERVE_FP32 |                                    \
    FLOAT_CONTROLS_##what##_PRESERVE_FP64)
   t->b->fp_fast_math =
      (flags & FAST_MATH_NO_NANS ? 0 : PRESERVE(NAN)) |
      (flags & FAST_MATH_NO_INFINITIES ? 0 : PRESERVE(INF)) |
      (flags & FAST_MATH_NO_SIGNED_ZEROS ? 0 : PRESERVE(SIGNED_ZERO));
#undef PRESERVE
}

static void
require_width(struct translator *t, unsigned width)
{
   if (width == 64 && !cruller_target_has_fp64(t->target))
      translate_fail(t, "this GPU has no arithmetic on doubles");
   if (width == 16 && !cruller_target_has_fp16(t->target))
      translate_fail(t, "this GPU has no arithmetic on halves");
}

nir_def *
float_resize(struct translator *t, nir_def *value, unsigned bit_size)
{
   nir_builder *b = t->b;

   if (value->bit_size == bit_size)
      return value;

   if (!cruller_target_has_fp16(t->target)) {
      if (value->bit_size == 16)
         return float_resize(
            t, nir_unpack_half_2x16_split_x(b, nir_u2u32(b, value)), bit_size);
      if (value->bit_size == 32 && bit_size == 16)
         return nir_u2u16(
            b, nir_pack_half_2x16_split(b, value, nir_imm_int(b, 0)));
   }

   require_width(t, value->bit_size);
   require_width(t, bit_size);
   return bit_size == 16 ? nir_f2f16_rtne(b, value)
                         : nir_f2fN(b, value, bit_size);
}

static nir_def *
compare(nir_builder *b, LLVMRealPredicate predicate, nir_def *x, nir_def *y)
{
   switch (predicate) {
   case LLVMRealPredicateFalse:
      return nir_imm_false(b);
   case LLVMRealOEQ:
      return nir_feq(b, x, y);
   case LLVMRealOGT:
      return nir_flt(b, y, x);
   case LLVMRealOGE:
      return nir_fge(b, x, y);
   case LLVMRealOLT:
      return nir_flt(b, x, y);
   case LLVMRealOLE:
      return nir_fge(b, y, x);
   case LLVMRealONE:
      return nir_ior(b, nir_flt(b, x, y), nir_flt(b, y, x));
   case LLVMRealORD:
      return nir_iand(b, nir_feq(b, x, x), nir_feq(b, y, y));
   case LLVMRealUNO:
      return nir_ior(b, nir_fneu(b, x, x), nir_fneu(b, y, y));
   case LLVMRealUNE:
      return nir_fneu(b, x, y);
   default:
      /* A predicate is a mask of the outcomes that make it true. */
      return nir_inot(b, compare(b, predicate ^ LLVMRealPredicateTrue, x, y));
   }
}

static struct integer
to_integer(struct translator *t, nir_def *x, unsigned width, bool is_signed)
{
   unsigned bit_size = width <= 32 ? 32 : 64;

   if (width > 64)
      translate_fail(t, "cannot convert floats to integers of %u bits", width);

   require_width(t, x->bit_size);
   x = is_signed ? nir_f2iN(t->b, x, bit_size) : nir_f2uN(t->b, x, bit_size);
   return integer_resize(t, integer_from_def(t, x), width, is_signed);
}

static nir_def *
from_integer(struct translator *t, struct integer x, unsigned width,
             bool is_signed)
{
   if (x.width > 64)
      translate_fail(t, "cannot convert integers of %u bits to floats",
                     x.width);

   require_width(t, width);
   x = integer_resize(t, x, MAX2(integer_part_size(x.width), 8), is_signed);
   return is_signed ? nir_i2fN(t->b, x.parts[0], width)
                    : nir_u2fN(t->b, x.parts[0], width);
}

static bool
may_contract(LLVMValueRef value, LLVMOpcode opcode)
{
   return value_opcode(value) == opcode &&
          (translate_fast_math_flags(value) & FAST_MATH_CONTRACT);
}

/* The multiplication that made a term, if each use of it can be fused. */
static nir_alu_instr *
fusable_product(LLVMValueRef term, nir_def *def)
{
   unsigned num_uses = 0;

   if (!may_contract(term, LLVMFMul) ||
       def->parent_instr->type != nir_instr_type_alu)
      return NULL;

   translate_foreach_use(use, term) {
      LLVMValueRef user = LLVMGetUser(use);

      if (++num_uses > MAX_FUSED_USES ||
          !(may_contract(user, LLVMFAdd) || may_contract(user, LLVMFSub)))
         return NULL;
   }
   return nir_instr_as_alu(def->parent_instr);
}

/* NIR fuses only what is not exact. */
static nir_def *
add(nir_builder *b, LLVMValueRef sum, nir_def *x, nir_def *y)
{
   const bool subtracts = value_opcode(sum) == LLVMFSub;
   nir_def *terms[] = {x, subtracts ? nir_fneg(b, y) : y};

   for (unsigned i = 0; i < 2 && b->exact; i++) {
      nir_alu_instr *product =
         fusable_product(LLVMGetOperand(sum, i), i ? y : x);

      if (product) {
         nir_def *factor = nir_ssa_for_alu_src(b, product, 0);

         if (i && subtracts)
            factor = nir_fneg(b, factor);
         return nir_ffma(b, factor, nir_ssa_for_alu_src(b, product, 1),
                         terms[!i]);
      }
   }
   return nir_fadd(b, terms[0], terms[1]);
}

static nir_def *
arithmetic(struct translator *t, LLVMValueRef value, nir_def *x, nir_def *y)
{
   require_width(t, x->bit_size);

   switch (value_opcode(value)) {
   case LLVMFAdd:
   case LLVMFSub:
      return add(t->b, value, x, y);
   case LLVMFMul:
      return nir_fmul(t->b, x, y);
   case LLVMFCmp:
      return compare(t->b, LLVMGetFCmpPredicate(value), x, y);
   default:
      if (x->bit_size == 64)
         translate_unsupported(t, value);
      return nir_fdiv(t->b, x, y);
   }
}

nir_def **
translate_float_expression(struct translator *t, LLVMValueRef value)
{
   LLVMOpcode opcode = value_opcode(value);
   unsigned length = type_length(LLVMTypeOf(value));
   unsigned width = type_width(t, LLVMTypeOf(value));
   unsigned from = type_width(t, operand_type(value, 0));
   nir_def **x = translate_operand(t, value, 0);
   nir_def **y =
      LLVMGetNumOperands(value) > 1 ? translate_operand(t, value, 1) : x;
   nir_def **parts = translate_parts(t, length);

   for (unsigned i = 0; i < length; i++) {
      switch (opcode) {
      case LLVMFNeg:
         require_width(t, width);
         parts[i] = nir_fneg(t->b, x[i]);
         break;
      case LLVMFPTrunc:
      case LLVMFPExt:
         parts[i] = float_resize(t, x[i], width);
         break;
      case LLVMFPToUI:
      case LLVMFPToSI:
         parts[i] = to_integer(t, x[i], width, opcode == LLVMFPToSI).parts[0];
         break;
      case LLVMUIToFP:
      case LLVMSIToFP:
         parts[i] = from_integer(t, integer_at(x, from, i), width,
                                 opcode == LLVMSIToFP);
         break;
      default:
         parts[i] = arithmetic(t, value, x[i], y[i]);
      }
   }
   return parts;
}

static nir_def *
copy_sign(nir_builder *b, nir_def *x, nir_def *y)
{
   uint64_t sign = BITFIELD64_BIT(x->bit_size - 1);
   return nir_ior(b, nir_iand_imm(b, x, ~sign), nir_iand_imm(b, y, sign));
}

static nir_def *
build_copysign(struct translator *t, nir_def **x, unsigned width)
{
   return copy_sign(t->b, x[0], x[1]);
}

/* Adds the float just below a half, as a half itself would round that up. */
static nir_def *
build_round(struct translator *t, nir_def **x, unsigned width)
{
   nir_builder *b = t->b;
   nir_def *half = nir_iadd_imm(b, nir_imm_floatN_t(b, 0.5, width), -1);

   b->exact = true;
   return nir_ftrunc(b, nir_fadd(b, x[0], copy_sign(b, half, x[0])));
}

static nir_def *
build_canonicalize(struct translator *t, nir_def **x, unsigned width)
{
   return nir_fmul(t->b, x[0], nir_imm_floatN_t(t->b, 1, width));
}

static nir_def *
build_exp(struct translator *t, nir_def **x, unsigned width)
{
   return nir_fexp2(t->b, nir_fmul_imm(t->b, x[0], M_LOG2E));
}

static nir_def *
build_log(struct translator *t, nir_def **x, unsigned width)
{
   return nir_fmul_imm(t->b, nir_flog2(t->b, x[0]), M_LN2);
}

static nir_def *
build_log10(struct translator *t, nir_def **x, unsigned width)
{
   return nir_fmul_imm(t->b, nir_flog2(t->b, x[0]), M_LN2 / M_LN10);
}

static nir_def *
build_ldexp(struct translator *t, nir_def **x, unsigned width)
{
   return nir_ldexp(t->b, x[0], nir_i2i32(t->b, x[1]));
}

static nir_def *
build_resize(struct translator *t, nir_def **x, unsigned width)
{
   return float_resize(t, x[0], width);
}

static nir_def *
saturate(struct translator *t, nir_def *x, unsigned width, bool is_signed)
{
   nir_builder *b = t->b;

   /* Halves cannot hold the limits. */
   b->exact = true;
   x = float_resize(t, x, MAX2(x->bit_size, 32));

   struct integer result = to_integer(t, x, width, is_signed);
   unsigned bits = width - is_signed;
   double limit = ldexp(1, (int)bits);
   nir_def *above = nir_fge_imm(b, x, limit);
   nir_def *below = nir_flt_imm(b, x, is_signed ? -limit : 0);

   result = integer_select(
      t, above, integer_constant(t, width, BITFIELD64_MASK(bits)), result);
   result = integer_select(
      t, below, integer_constant(t, width, ~BITFIELD64_MASK(bits)), result);
   result = integer_select(t, nir_fneu(b, x, x), integer_constant(t, width, 0),
                           result);
   return result.parts[0];
}

static nir_def *
build_signed(struct translator *t, nir_def **x, unsigned width)
{
   return saturate(t, x[0], width, true);
}

static nir_def *
build_unsigned(struct translator *t, nir_def **x, unsigned width)
{
   return saturate(t, x[0], width, false);
}

static const struct intrinsic {
   const char *name;
   nir_op op;

   /* The math box has no doubles. */
   bool math_box;

   /* In place of the opcode. The width is the result's. */
   nir_def *(*build)(struct translator *t, nir_def **x, unsigned width);
} intrinsics[] = {
   {"fmuladd", nir_op_ffma},
   {"fma", nir_op_ffma},
   {"fabs", nir_op_fabs},
   {"minnum", nir_op_fmin},
   {"maxnum", nir_op_fmax},
   {"floor", nir_op_ffloor},
   {"ceil", nir_op_fceil},
   {"trunc", nir_op_ftrunc},
   {"rint", nir_op_fround_even},
   {"nearbyint", nir_op_fround_even},
   {"roundeven", nir_op_fround_even},
   {"sqrt", nir_op_fsqrt, true},
   {"exp2", nir_op_fexp2, true},
   {"log2", nir_op_flog2, true},
   {"sin", nir_op_fsin, true},
   {"cos", nir_op_fcos, true},
   {"pow", nir_op_fpow, true},
   {"exp", .math_box = true, .build = build_exp},
   {"log", .math_box = true, .build = build_log},
   {"log10", .math_box = true, .build = build_log10},
   {"ldexp", .build = build_ldexp},
   {"copysign", .build = build_copysign},
   {"round", .build = build_round},
   {"canonicalize", .build = build_canonicalize},
   {"convert.to.fp16", .build = build_resize},
   {"convert.from.fp16", .build = build_resize},
   {"fptosi.sat", .build = build_signed},
   {"fptoui.sat", .build = build_unsigned},
};

static const struct intrinsic *
find_intrinsic(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(intrinsics); i++) {
      if (intrinsic_is(name, intrinsics[i].name))
         return &intrinsics[i];
   }
   return NULL;
}

/* As unsigned integers, the floats of one sign and class are a range, and so
 * are those of neighbouring classes.
 */
static nir_def *
is_in_classes(nir_builder *b, nir_def *x, unsigned mask)
{
   /* LLVM's bits for zeros, subnormals, normals, infinities, and signalling
    * and quiet NaNs: the positive ones, then the negative.
    */
   static const uint8_t bits[12] = {6, 7, 8, 9, 0, 1, 5, 4, 3, 2, 0, 1};

   const unsigned width = x->bit_size;
   const uint64_t sign = BITFIELD64_BIT(width - 1);
   const uint64_t normal = BITFIELD64_BIT(width == 16   ? 10
                                          : width == 32 ? 23
                                                        : 52);
   const uint64_t infinity = sign - normal;
   const uint64_t starts[6] = {
      0, 1, normal, infinity, infinity + 1, infinity + normal / 2};
   unsigned wanted = 0;

   for (unsigned i = 0; i < ARRAY_SIZE(bits); i++)
      wanted |= ((mask >> bits[i]) & 1) << i;

   /* The test stands for comparisons, to which a subnormal float is zero. */
   if (width == 32) {
      const unsigned zeros = BITFIELD_BIT(0) | BITFIELD_BIT(6);

      wanted = (wanted & ~(zeros << 1)) | (wanted & zeros) << 1;
   }

   if (wanted >> 6 == wanted % 64) {
      wanted %= 64;
      x = nir_iand_imm(b, x, sign - 1);
   }

   nir_def *result = nir_imm_false(b);
   while (wanted) {
      int first, count;
      u_bit_scan_consecutive_range(&wanted, &first, &count);

      const int next = first + count;
      const uint64_t start = first / 6 * sign + starts[first % 6];
      const uint64_t end = next / 6 * sign + starts[next % 6];

      result = nir_ior(b, result,
                       nir_ult_imm(b, nir_iadd_imm(b, x, -start), end - start));
   }
   return result;
}

static nir_def **
test_class(struct translator *t, LLVMValueRef call)
{
   unsigned length = type_length(LLVMTypeOf(call));
   unsigned mask = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
   nir_def **x = translate_operand(t, call, 0);
   nir_def **parts = translate_parts(t, length);

   for (unsigned i = 0; i < length; i++)
      parts[i] = is_in_classes(t->b, x[i], mask);
   return parts;
}

/* Returns NULL if the call is of some other intrinsic. */
nir_def **
translate_float_intrinsic(struct translator *t, LLVMValueRef call)
{
   if (intrinsic_is(callee_name(call), "is.fpclass"))
      return test_class(t, call);

   const struct intrinsic *intrinsic = find_intrinsic(callee_name(call));
   if (!intrinsic)
      return NULL;

   unsigned length = type_length(LLVMTypeOf(call));
   unsigned width = type_width(t, LLVMTypeOf(call));
   unsigned count = MIN2(LLVMGetNumArgOperands(call), 3);
   nir_def **parts = translate_parts(t, length), **operands[3];

   if (intrinsic->math_box && width == 64)
      translate_unsupported(t, call);
   if (intrinsic->build != build_resize)
      require_width(t, type_width(t, operand_type(call, 0)));

   for (unsigned j = 0; j < count; j++)
      operands[j] = translate_operand(t, call, j);

   for (unsigned i = 0; i < length; i++) {
      nir_def *x[3];

      for (unsigned j = 0; j < count; j++)
         x[j] = operands[j][i];
      parts[i] = intrinsic->build
                    ? intrinsic->build(t, x, width)
                    : nir_build_alu_src_arr(t->b, intrinsic->op, x);
   }
   return parts;
}
