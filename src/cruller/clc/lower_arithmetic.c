/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The divisions, remainders, square roots and conversions that Gen lacks or
 * gets wrong. Most become calls of the library.
 */

#include <stdio.h>
#include <string.h>

#include <llvm-c/DebugInfo.h>

#include "emit.h"

struct lowering {
   struct clc_emitter e;
   LLVMValueRef instruction, x, y;
   LLVMTypeRef type;
   bool last_time;
};

static LLVMValueRef
call_library(struct lowering *l, const char *name, enum clc_scalar scalar)
{
   const struct clc_type type = {scalar, clc_width(l->type)};
   struct clc_signature signature = {
      .parameters = {type, type},
      .num_parameters = l->y ? 2 : 1,
   };

   snprintf(signature.name, sizeof(signature.name), "%s", name);
   return clc_emit_per_lane(&l->e, &signature, (LLVMValueRef[]){l->x, l->y},
                            false);
}

static LLVMValueRef
reciprocal(struct lowering *l, LLVMValueRef value)
{
   if (l->last_time && !LLVMIsConstant(value))
      return CLC_OPERATION(&l->e, "frcp", value);

   return LLVMBuildFDiv(l->e.builder, clc_float_constant(LLVMTypeOf(value), 1),
                        value, "");
}

/* The reciprocal is within 1 ULP, and so the product within 2.5, unless the
 * divisor is so large that its reciprocal is flushed to zero.
 */
static LLVMValueRef
divide_floats(struct lowering *l, bool in_range)
{
   LLVMBuilderRef b = l->e.builder;
   LLVMTypeRef type = LLVMTypeOf(l->x);
   LLVMValueRef x = l->x, y = l->y;
   LLVMValueRef one = clc_float_constant(type, 1);

   if (x == one)
      return reciprocal(l, y);

   if (!in_range) {
      /* An intrinsic would not fold here. */
      LLVMValueRef magnitude =
         LLVMIsConstant(y)
            ? LLVMBuildSelect(
                 b, LLVMBuildFCmp(b, LLVMRealOLT, y, LLVMConstNull(type), ""),
                 LLVMBuildFNeg(b, y, ""), y, "")
            : CLC_OPERATION(&l->e, "llvm.fabs", y);
      LLVMValueRef huge = LLVMBuildFCmp(b, LLVMRealOGT, magnitude,
                                        clc_float_constant(type, 0x1p124), "");
      LLVMValueRef scale =
         LLVMBuildSelect(b, huge, clc_float_constant(type, 0x1p-4), one, "");

      if (scale != one) {
         x = LLVMBuildFMul(b, x, scale, "");
         y = LLVMBuildFMul(b, y, scale, "");
      }
   }

   return LLVMBuildFMul(b, x, reciprocal(l, y), "");
}

static bool
is_converted_integer(LLVMValueRef value)
{
   return LLVMIsASIToFPInst(value) || LLVMIsAUIToFPInst(value);
}

static LLVMValueRef
lower_float_division(struct lowering *l, enum clc_scalar scalar)
{
   LLVMBuilderRef b = l->e.builder;
   const bool approximate = clc_may_approximate(l->instruction);

   if (scalar == CLC_HALF) {
      LLVMTypeRef floats = clc_llvm_type(&l->e, CLC_FLOAT, clc_width(l->type));

      l->x = LLVMBuildFPExt(b, l->x, floats, "");
      l->y = LLVMBuildFPExt(b, l->y, floats, "");
      return LLVMBuildFPTrunc(b, divide_floats(l, true), l->type, "");
   }

   if (scalar == CLC_DOUBLE ||
       (!approximate && (l->e.job->options.flags & CLC_CORRECT_ROUNDING)))
      return call_library(l, "__clc_divide", scalar);

   if (!l->last_time && l->x == clc_float_constant(l->type, 1))
      return NULL;

   return divide_floats(l, approximate || is_converted_integer(l->y));
}

static LLVMValueRef
lower_square_root(struct lowering *l, enum clc_scalar scalar)
{
   LLVMBuilderRef b = l->e.builder;

   if (scalar == CLC_HALF) {
      LLVMValueRef wide = LLVMBuildFPExt(
         b, l->x, clc_llvm_type(&l->e, CLC_FLOAT, clc_width(l->type)), "");

      return LLVMBuildFPTrunc(b, CLC_OPERATION(&l->e, "fsqrt", wide), l->type,
                              "");
   }

   if (scalar == CLC_DOUBLE || (l->e.job->options.flags & CLC_CORRECT_ROUNDING))
      return call_library(l, "__clc_square_root", scalar);

   return NULL;
}

static LLVMValueRef
lower_narrowing(struct lowering *l, enum clc_scalar from, enum clc_scalar to)
{
   if (clc_rounds_to_even(&l->e, from, to))
      return NULL;

   return clc_emit_rounded(&l->e, l->x, from, to, "");
}

static LLVMValueRef
lower_long_division(struct lowering *l, LLVMOpcode opcode)
{
   LLVMBuilderRef b = l->e.builder;
   const bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
   const bool is_remainder = opcode == LLVMURem || opcode == LLVMSRem;

   if (clc_significant_bits(l->e.job->module, l->x) <= 32 &&
       clc_significant_bits(l->e.job->module, l->y) <= 32) {
      LLVMTypeRef narrow = clc_llvm_type(&l->e, CLC_UINT, clc_width(l->type));
      LLVMValueRef result =
         LLVMBuildBinOp(b, is_remainder ? LLVMURem : LLVMUDiv,
                        LLVMBuildTrunc(b, l->x, narrow, ""),
                        LLVMBuildTrunc(b, l->y, narrow, ""), "");

      return LLVMBuildZExt(b, result, l->type, "");
   }

   /* NIR multiplies by the inverse. */
   if (LLVMIsAConstantInt(l->y) && !LLVMIsNull(l->y))
      return NULL;

   /* Thus a quotient and its remainder share one call. */
   LLVMValueRef quotient =
      call_library(l, "__clc_divide", is_signed ? CLC_LONG : CLC_ULONG);
   if (!quotient || !is_remainder)
      return quotient;

   return LLVMBuildSub(b, l->x, LLVMBuildMul(b, quotient, l->y, ""), "");
}

static enum clc_scalar
scalar_of(LLVMTypeRef type)
{
   type = clc_element_type(type);

   switch (LLVMGetTypeKind(type)) {
   case LLVMHalfTypeKind:
      return CLC_HALF;
   case LLVMFloatTypeKind:
      return CLC_FLOAT;
   case LLVMDoubleTypeKind:
      return CLC_DOUBLE;
   case LLVMIntegerTypeKind:
      return LLVMGetIntTypeWidth(type) == 64 ? CLC_ULONG : CLC_OTHER;
   default:
      return CLC_OTHER;
   }
}

static bool
may_need_lowering(LLVMValueRef instruction, unsigned sqrt_id)
{
   switch (LLVMGetInstructionOpcode(instruction)) {
   case LLVMUDiv:
   case LLVMSDiv:
   case LLVMURem:
   case LLVMSRem:
   case LLVMFDiv:
   case LLVMFRem:
   case LLVMFPTrunc:
      return true;
   case LLVMCall:
      return LLVMIsAIntrinsicInst(instruction) &&
             LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)) == sqrt_id;
   default:
      return false;
   }
}

/* NULL to keep the instruction. */
static LLVMValueRef
lower(struct lowering *l)
{
   const LLVMOpcode opcode = LLVMGetInstructionOpcode(l->instruction);
   const enum clc_scalar scalar = scalar_of(l->type);

   if (scalar == CLC_OTHER)
      return NULL;

   l->x = LLVMGetOperand(l->instruction, 0);
   l->y = LLVMIsABinaryOperator(l->instruction)
             ? LLVMGetOperand(l->instruction, 1)
             : NULL;
   LLVMPositionBuilderBefore(l->e.builder, l->instruction);
   LLVMSetCurrentDebugLocation2(l->e.builder,
                                LLVMInstructionGetDebugLoc(l->instruction));

   switch (opcode) {
   case LLVMFDiv:
      return lower_float_division(l, scalar);
   case LLVMFRem:
      return call_library(l, "fmod", scalar);
   case LLVMFPTrunc:
      return lower_narrowing(l, scalar_of(LLVMTypeOf(l->x)), scalar);
   case LLVMCall:
      return lower_square_root(l, scalar);
   default:
      return lower_long_division(l, opcode);
   }
}

bool
clc_lower_arithmetic(struct clc_job *job, LLVMValueRef function, bool last_time)
{
   const unsigned sqrt_id =
      LLVMLookupIntrinsicID("llvm.sqrt", strlen("llvm.sqrt"));
   struct lowering l = {
      .e = {job, LLVMCreateBuilderInContext(job->context)},
      .last_time = last_time,
   };
   bool progress = false;

   for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
        block = LLVMGetNextBasicBlock(block)) {
      LLVMValueRef next = LLVMGetFirstInstruction(block);

      while ((l.instruction = next)) {
         next = LLVMGetNextInstruction(next);
         l.type = LLVMTypeOf(l.instruction);

         LLVMValueRef replacement =
            may_need_lowering(l.instruction, sqrt_id) ? lower(&l) : NULL;
         if (replacement) {
            LLVMReplaceAllUsesWith(l.instruction, replacement);
            LLVMInstructionEraseFromParent(l.instruction);
            progress = true;
         }
      }
   }

   LLVMDisposeBuilder(l.e.builder);
   return progress;
}
