/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The builtins that are an operation or a few, on whole vectors. The optimiser
 * sees through these, and most kernels need no others.
 */

#include <math.h>
#include <string.h>

#include "emit.h"

struct builtin;

/* The first argument's type tells the overloads apart. */
struct context {
   struct clc_emitter *e;
   LLVMBuilderRef b;
   const struct builtin *builtin;
   struct clc_call *call;

   LLVMValueRef x, y, z;
   LLVMTypeRef type;
   enum clc_scalar scalar;
};

struct builtin {
   const char *name;
   unsigned num_args;

   enum {
      FLOATS = 1 << 0,
      INTEGERS = 1 << 1,

      /* Otherwise scalars are spread, and all arguments then have one type. */
      MIXED_TYPES = 1 << 2,
   } takes;

   LLVMValueRef (*emit)(struct context *c);

   /* Operations: the first for floats, or for both kinds of integers unless
    * there is a second for unsigned ones.
    */
   const char *operations[2];

   LLVMRealPredicate predicate;
};

static LLVMValueRef
emit_operation(struct context *c)
{
   const char *const *names = c->builtin->operations;

   return clc_emit_operation(c->e, names[names[1] && !clc_is_signed(c->scalar)],
                             c->call->args, c->builtin->num_args);
}

static LLVMValueRef
emit_min_max(struct context *c, bool maximum, LLVMValueRef x, LLVMValueRef y)
{
   static const char *const names[][2] = {{"llvm.minnum", "llvm.maxnum"},
                                          {"llvm.smin", "llvm.smax"},
                                          {"llvm.umin", "llvm.umax"}};
   const unsigned kind =
      clc_is_float(c->scalar) ? 0 : 2 - clc_is_signed(c->scalar);

   return CLC_OPERATION(c->e, names[kind][maximum], x, y);
}

static LLVMValueRef
emit_min(struct context *c)
{
   return emit_min_max(c, false, c->x, c->y);
}

static LLVMValueRef
emit_max(struct context *c)
{
   return emit_min_max(c, true, c->x, c->y);
}

static LLVMValueRef
emit_clamp(struct context *c)
{
   return emit_min_max(c, false, emit_max(c), c->z);
}

static LLVMValueRef
emit_mix(struct context *c)
{
   return CLC_OPERATION(c->e, "llvm.fmuladd",
                        LLVMBuildFSub(c->b, c->y, c->x, ""), c->z, c->x);
}

/* For the intrinsics that ask whether an edge case may give poison. */
static LLVMValueRef
emit_total(struct context *c)
{
   LLVMValueRef no = LLVMConstNull(LLVMInt1TypeInContext(c->e->job->context));

   return CLC_OPERATION(c->e, c->builtin->operations[0], c->x, no);
}

static LLVMValueRef
emit_abs(struct context *c)
{
   return clc_is_signed(c->scalar) ? emit_total(c) : c->x;
}

static LLVMValueRef
emit_abs_diff(struct context *c)
{
   return LLVMBuildSub(c->b, emit_max(c), emit_min(c), "");
}

static LLVMValueRef
emit_rotate(struct context *c)
{
   return CLC_OPERATION(c->e, "llvm.fshl", c->x, c->x, c->y);
}

/* Gen has no 24-bit multiplier, and LLVM reasons best about a plain product. */
static LLVMValueRef
emit_mul24(struct context *c)
{
   LLVMValueRef product = LLVMBuildMul(c->b, c->x, c->y, "");

   return c->z ? LLVMBuildAdd(c->b, product, c->z, "") : product;
}

static LLVMValueRef
emit_mad_hi(struct context *c)
{
   const char *name = c->builtin->operations[!clc_is_signed(c->scalar)];

   return LLVMBuildAdd(c->b, CLC_OPERATION(c->e, name, c->x, c->y), c->z, "");
}

static LLVMValueRef
emit_upsample(struct context *c)
{
   if (clc_bits(c->scalar) == 64)
      return NULL;

   LLVMTypeRef wide = clc_vector_type(
      LLVMIntTypeInContext(c->e->job->context, 2 * clc_bits(c->scalar)),
      clc_width(c->type));
   LLVMValueRef high =
      LLVMBuildShl(c->b, LLVMBuildZExt(c->b, c->x, wide, ""),
                   clc_int_constant(wide, clc_bits(c->scalar)), "");
   return LLVMBuildOr(c->b, high, LLVMBuildZExt(c->b, c->y, wide, ""), "");
}

static LLVMValueRef
scaled(struct context *c, LLVMValueRef value, double factor)
{
   return LLVMBuildFMul(c->b, value, clc_float_constant(c->type, factor), "");
}

static LLVMValueRef
emit_native_exp10(struct context *c)
{
   return CLC_OPERATION(c->e, "llvm.exp2", scaled(c, c->x, M_LN10 / M_LN2));
}

/* It is for any divisor, even one whose reciprocal is flushed to zero. */
static LLVMValueRef
emit_half_divide(struct context *c)
{
   return LLVMBuildFDiv(c->b, c->x, c->y, "");
}

static LLVMValueRef
emit_native_divide(struct context *c)
{
   return LLVMBuildFMul(c->b, c->x, CLC_OPERATION(c->e, "frcp", c->y), "");
}

static LLVMValueRef
emit_native_tan(struct context *c)
{
   c->y = CLC_OPERATION(c->e, "llvm.cos", c->x);
   c->x = CLC_OPERATION(c->e, "llvm.sin", c->x);
   return emit_native_divide(c);
}

/* True is 1 in a scalar, and all ones in a vector. */
static LLVMValueRef
truth(struct context *c, LLVMValueRef condition)
{
   if (clc_width(c->type) == 1)
      return LLVMBuildZExt(c->b, condition, clc_llvm_type(c->e, CLC_INT, 1),
                           "");

   return LLVMBuildSExt(c->b, condition, clc_bits_type(c->e, c->type), "");
}

static LLVMValueRef
emit_compare(struct context *c)
{
   return truth(c, LLVMBuildFCmp(c->b, c->builtin->predicate, c->x,
                                 c->y ? c->y : c->x, ""));
}

static LLVMValueRef
emit_compare_infinity(struct context *c)
{
   c->x = CLC_OPERATION(c->e, "llvm.fabs", c->x);
   c->y = clc_float_constant(c->type, INFINITY);
   return emit_compare(c);
}

static LLVMValueRef
emit_isnormal(struct context *c)
{
   const double smallest = c->scalar == CLC_HALF    ? 0x1p-14
                           : c->scalar == CLC_FLOAT ? 0x1p-126
                                                    : 0x1p-1022;
   LLVMValueRef magnitude = CLC_OPERATION(c->e, "llvm.fabs", c->x);
   LLVMValueRef above = LLVMBuildFCmp(
      c->b, LLVMRealOGE, magnitude, clc_float_constant(c->type, smallest), "");
   LLVMValueRef below = LLVMBuildFCmp(
      c->b, LLVMRealOLT, magnitude, clc_float_constant(c->type, INFINITY), "");

   return truth(c, LLVMBuildAnd(c->b, above, below, ""));
}

static LLVMValueRef
as_bits(struct context *c, LLVMValueRef value)
{
   return LLVMBuildBitCast(c->b, value, clc_bits_type(c->e, LLVMTypeOf(value)),
                           "");
}

static LLVMValueRef
top_bit(struct context *c, LLVMValueRef value)
{
   value = as_bits(c, value);
   return LLVMBuildICmp(c->b, LLVMIntSLT, value,
                        LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef
emit_signbit(struct context *c)
{
   return truth(c, top_bit(c, c->x));
}

static LLVMValueRef
reduce_top_bits(struct context *c, LLVMOpcode opcode)
{
   LLVMValueRef bits = clc_get_lane(c->e, c->x, 0);

   for (unsigned lane = 1; lane < clc_width(c->type); lane++) {
      bits =
         LLVMBuildBinOp(c->b, opcode, bits, clc_get_lane(c->e, c->x, lane), "");
   }

   return LLVMBuildZExt(c->b, top_bit(c, bits), clc_llvm_type(c->e, CLC_INT, 1),
                        "");
}

static LLVMValueRef
emit_any(struct context *c)
{
   return reduce_top_bits(c, LLVMOr);
}

static LLVMValueRef
emit_all(struct context *c)
{
   return reduce_top_bits(c, LLVMAnd);
}

static LLVMValueRef
emit_bitselect(struct context *c)
{
   LLVMValueRef x = as_bits(c, c->x);
   LLVMValueRef changes = LLVMBuildAnd(
      c->b, LLVMBuildXor(c->b, x, as_bits(c, c->y), ""), as_bits(c, c->z), "");

   return LLVMBuildBitCast(c->b, LLVMBuildXor(c->b, x, changes, ""), c->type,
                           "");
}

static LLVMValueRef
emit_select(struct context *c)
{
   if (LLVMTypeOf(c->y) != c->type ||
       LLVMTypeOf(c->z) != clc_bits_type(c->e, c->type))
      return NULL;

   LLVMValueRef condition = clc_width(c->type) == 1
                               ? LLVMBuildIsNotNull(c->b, c->z, "")
                               : top_bit(c, c->z);
   return LLVMBuildSelect(c->b, condition, c->y, c->x, "");
}

static LLVMValueRef
emit_shuffle(struct context *c)
{
   LLVMValueRef mask = c->z ? c->z : c->y;
   LLVMTypeRef mask_type = LLVMTypeOf(mask);
   const unsigned width = clc_width(c->type);

   if (width == 1 || mask_type != clc_bits_type(c->e, mask_type) ||
       (c->z && LLVMTypeOf(c->y) != c->type))
      return NULL;

   LLVMTypeRef index_type = clc_llvm_type(c->e, CLC_UINT, 1);
   LLVMValueRef result = LLVMGetPoison(
      clc_vector_type(clc_element_type(c->type), clc_width(mask_type)));

   for (unsigned lane = 0; lane < clc_width(mask_type); lane++) {
      LLVMValueRef choice = LLVMBuildIntCast2(
         c->b, clc_get_lane(c->e, mask, lane), index_type, false, "");
      LLVMValueRef index = LLVMBuildAnd(
         c->b, choice, clc_int_constant(index_type, width - 1), "");
      LLVMValueRef value = LLVMBuildExtractElement(c->b, c->x, index, "");

      if (c->z) {
         LLVMValueRef second =
            LLVMBuildAnd(c->b, choice, clc_int_constant(index_type, width), "");

         value =
            LLVMBuildSelect(c->b, LLVMBuildIsNull(c->b, second, ""), value,
                            LLVMBuildExtractElement(c->b, c->y, index, ""), "");
      }

      result = clc_set_lane(c->e, result, lane, value);
   }

   return result;
}

#define ANY (FLOATS | INTEGERS)

static const struct builtin builtins[] = {
   {"ceil", 1, FLOATS, emit_operation, {"llvm.ceil"}},
   {"copysign", 2, FLOATS, emit_operation, {"llvm.copysign"}},
   {"fabs", 1, FLOATS, emit_operation, {"llvm.fabs"}},
   {"floor", 1, FLOATS, emit_operation, {"llvm.floor"}},
   {"fma", 3, FLOATS, emit_operation, {"llvm.fma"}},
   {"fmax", 2, FLOATS, emit_max},
   {"fmin", 2, FLOATS, emit_min},
   {"half_divide", 2, FLOATS, emit_half_divide},
   {"mad", 3, FLOATS, emit_operation, {"llvm.fmuladd"}},
   {"mix", 3, FLOATS, emit_mix},
   {"rint", 1, FLOATS, emit_operation, {"llvm.rint"}},
   {"sqrt", 1, FLOATS, emit_operation, {"llvm.sqrt"}},
   {"trunc", 1, FLOATS, emit_operation, {"llvm.trunc"}},

   {"native_cos", 1, FLOATS, emit_operation, {"llvm.cos"}},
   {"native_divide", 2, FLOATS, emit_native_divide},
   {"native_exp", 1, FLOATS, emit_operation, {"llvm.exp"}},
   {"native_exp10", 1, FLOATS, emit_native_exp10},
   {"native_exp2", 1, FLOATS, emit_operation, {"llvm.exp2"}},
   {"native_log", 1, FLOATS, emit_operation, {"llvm.log"}},
   {"native_log10", 1, FLOATS, emit_operation, {"llvm.log10"}},
   {"native_log2", 1, FLOATS, emit_operation, {"llvm.log2"}},
   {"native_powr", 2, FLOATS, emit_operation, {"fpow"}},
   {"native_recip", 1, FLOATS, emit_operation, {"frcp"}},
   {"native_rsqrt", 1, FLOATS, emit_operation, {"frsq"}},
   {"native_sin", 1, FLOATS, emit_operation, {"llvm.sin"}},
   {"native_sqrt", 1, FLOATS, emit_operation, {"fsqrt"}},
   {"native_tan", 1, FLOATS, emit_native_tan},

   {"clamp", 3, ANY, emit_clamp},
   {"max", 2, ANY, emit_max},
   {"min", 2, ANY, emit_min},

   {"abs", 1, INTEGERS, emit_abs, {"llvm.abs"}},
   {"abs_diff", 2, INTEGERS, emit_abs_diff},
   {"add_sat", 2, INTEGERS, emit_operation, {"llvm.sadd.sat", "llvm.uadd.sat"}},
   {"clz", 1, INTEGERS, emit_total, {"llvm.ctlz"}},
   {"ctz", 1, INTEGERS, emit_total, {"llvm.cttz"}},
   {"hadd", 2, INTEGERS, emit_operation, {"ihadd", "uhadd"}},
   {"mad24", 3, INTEGERS, emit_mul24},
   {"mad_hi", 3, INTEGERS, emit_mad_hi, {"imul_high", "umul_high"}},
   {"mul24", 2, INTEGERS, emit_mul24},
   {"mul_hi", 2, INTEGERS, emit_operation, {"imul_high", "umul_high"}},
   {"popcount", 1, INTEGERS, emit_operation, {"llvm.ctpop"}},
   {"rhadd", 2, INTEGERS, emit_operation, {"irhadd", "urhadd"}},
   {"rotate", 2, INTEGERS, emit_rotate},
   {"sub_sat", 2, INTEGERS, emit_operation, {"llvm.ssub.sat", "llvm.usub.sat"}},
   {"upsample", 2, INTEGERS, emit_upsample},

   {"isequal", 2, FLOATS, emit_compare, .predicate = LLVMRealOEQ},
   {"isfinite", 1, FLOATS, emit_compare_infinity, .predicate = LLVMRealOLT},
   {"isgreater", 2, FLOATS, emit_compare, .predicate = LLVMRealOGT},
   {"isgreaterequal", 2, FLOATS, emit_compare, .predicate = LLVMRealOGE},
   {"isinf", 1, FLOATS, emit_compare_infinity, .predicate = LLVMRealOEQ},
   {"isless", 2, FLOATS, emit_compare, .predicate = LLVMRealOLT},
   {"islessequal", 2, FLOATS, emit_compare, .predicate = LLVMRealOLE},
   {"islessgreater", 2, FLOATS, emit_compare, .predicate = LLVMRealONE},
   {"isnan", 1, FLOATS, emit_compare, .predicate = LLVMRealUNO},
   {"isnormal", 1, FLOATS, emit_isnormal},
   {"isnotequal", 2, FLOATS, emit_compare, .predicate = LLVMRealUNE},
   {"isordered", 2, FLOATS, emit_compare, .predicate = LLVMRealORD},
   {"isunordered", 2, FLOATS, emit_compare, .predicate = LLVMRealUNO},
   {"signbit", 1, FLOATS, emit_signbit},

   {"all", 1, INTEGERS, emit_all},
   {"any", 1, INTEGERS, emit_any},
   {"bitselect", 3, ANY, emit_bitselect},
   {"select", 3, ANY | MIXED_TYPES, emit_select},
   {"shuffle", 2, ANY | MIXED_TYPES, emit_shuffle},
   {"shuffle2", 3, ANY | MIXED_TYPES, emit_shuffle},
};

/* A program may declare an overload that does not exist. */
static bool
prepare_args(struct clc_emitter *e, const struct builtin *builtin,
             struct clc_call *call)
{
   const struct clc_signature *signature = &call->signature;
   const struct clc_type *first = &signature->parameters[0];

   if (signature->num_parameters != builtin->num_args ||
       !(builtin->takes & (clc_is_float(first->scalar) ? FLOATS : INTEGERS)))
      return false;

   for (unsigned i = 0; i < builtin->num_args; i++) {
      if (signature->parameters[i].is_pointer ||
          !signature->parameters[i].scalar)
         return false;

      if (builtin->takes & MIXED_TYPES)
         continue;

      call->args[i] = clc_splat(e, call->args[i], first->width);
      if (LLVMTypeOf(call->args[i]) != LLVMTypeOf(call->args[0]))
         return false;
   }

   return true;
}

LLVMValueRef
clc_emit_simple(struct clc_emitter *e, struct clc_call *call)
{
   for (unsigned i = 0; i < ARRAY_SIZE(builtins); i++) {
      const struct builtin *builtin = &builtins[i];

      if (strcmp(builtin->name, call->signature.name) != 0)
         continue;

      if (!prepare_args(e, builtin, call))
         return NULL;

      return builtin->emit(&(struct context){
         .e = e,
         .b = e->builder,
         .builtin = builtin,
         .call = call,
         .x = call->args[0],
         .y = call->args[1],
         .z = call->args[2],
         .type = LLVMTypeOf(call->args[0]),
         .scalar = call->signature.parameters[0].scalar,
      });
   }

   return NULL;
}
