/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Barriers, fences and atomics. */

#include "reader.h"

#define CLK_LOCAL_MEM_FENCE  1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE  4

#define ORDERED                                                                \
   (SpvMemorySemanticsAcquireReleaseMask |                                     \
    SpvMemorySemanticsSequentiallyConsistentMask)

/* OpenCL C's memory_scope. */
enum scope {
   MEMORY_SCOPE_WORK_ITEM,
   MEMORY_SCOPE_WORK_GROUP,
   MEMORY_SCOPE_DEVICE,
   MEMORY_SCOPE_ALL_DEVICES,
   MEMORY_SCOPE_SUB_GROUP,
};

/* An operand that is not constant is taken at its strongest. */
static uint32_t
constant_or(LLVMValueRef value, uint32_t strongest)
{
   return LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value)
                                    : strongest;
}

static enum scope
memory_scope(LLVMValueRef scope)
{
   switch (constant_or(scope, SpvScopeCrossDevice)) {
   case SpvScopeInvocation:
      return MEMORY_SCOPE_WORK_ITEM;
   case SpvScopeSubgroup:
      return MEMORY_SCOPE_SUB_GROUP;
   case SpvScopeWorkgroup:
      return MEMORY_SCOPE_WORK_GROUP;
   case SpvScopeDevice:
      return MEMORY_SCOPE_DEVICE;
   default:
      return MEMORY_SCOPE_ALL_DEVICES;
   }
}

static unsigned
fence_flags(uint32_t semantics)
{
   return (semantics & SpvMemorySemanticsWorkgroupMemoryMask
              ? CLK_LOCAL_MEM_FENCE
              : 0) |
          (semantics & SpvMemorySemanticsCrossWorkgroupMemoryMask
              ? CLK_GLOBAL_MEM_FENCE
              : 0) |
          (semantics & SpvMemorySemanticsImageMemoryMask ? CLK_IMAGE_MEM_FENCE
                                                         : 0);
}

/* This orders memory for the whole device. */
static LLVMValueRef
fence(struct spirv_reader *r, unsigned flags)
{
   const struct spirv_argument argument = {spirv_int(r, flags), true};

   return spirv_call_builtin(r, "mem_fence", spirv_type(r, 0), &argument, 1);
}

LLVMValueRef
spirv_fence(struct spirv_reader *r, const struct spirv_operation *op)
{
   return fence(r, fence_flags(constant_or(op->args[1], ~0u)));
}

LLVMValueRef
spirv_barrier(struct spirv_reader *r, const struct spirv_operation *op)
{
   const enum scope execution = memory_scope(op->args[0]);
   const enum scope memory = memory_scope(op->args[1]);
   const struct spirv_argument args[] = {
      {spirv_int(r, fence_flags(constant_or(op->args[2], ~0u))), true},
      {spirv_int(r, memory), .enumeration = "memory_scope"},
   };

   if (execution != MEMORY_SCOPE_WORK_GROUP &&
       execution != MEMORY_SCOPE_SUB_GROUP)
      spirv_unsupported(r, op->instruction);

   return spirv_call_builtin(
      r,
      execution == MEMORY_SCOPE_SUB_GROUP ? "sub_group_barrier"
                                          : "work_group_barrier",
      spirv_type(r, 0), args, memory == execution ? 1 : 2);
}

/* Unless it is volatile, LLVM may make it a plain load or store. */
static LLVMValueRef
modify(struct spirv_reader *r, LLVMAtomicRMWBinOp how, LLVMValueRef pointer,
       LLVMValueRef data)
{
   LLVMValueRef old = LLVMBuildAtomicRMW(r->builder, how, pointer, data,
                                         LLVMAtomicOrderingMonotonic, false);

   LLVMSetVolatile(old, true);
   return old;
}

/* The type is an integer, and the data have it. */
static LLVMValueRef
relaxed_atomic(struct spirv_reader *r, SpvOp opcode, LLVMTypeRef type,
               LLVMValueRef pointer, const LLVMValueRef data[2])
{
   static const LLVMAtomicRMWBinOp changes[] = {
      LLVMAtomicRMWBinOpAdd,  LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpMin,
      LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax,
      LLVMAtomicRMWBinOpAnd,  LLVMAtomicRMWBinOpOr,  LLVMAtomicRMWBinOpXor,
   };
   LLVMValueRef zero = LLVMConstNull(type), one = LLVMConstInt(type, 1, false);

   switch (opcode) {
   case SpvOpAtomicLoad:
      return modify(r, LLVMAtomicRMWBinOpOr, pointer, zero);
   case SpvOpAtomicStore:
   case SpvOpAtomicExchange:
      return modify(r, LLVMAtomicRMWBinOpXchg, pointer, data[0]);
   case SpvOpAtomicFlagClear:
      return modify(r, LLVMAtomicRMWBinOpXchg, pointer, zero);
   case SpvOpAtomicFlagTestAndSet:
      return LLVMBuildIsNotNull(
         r->builder, modify(r, LLVMAtomicRMWBinOpXchg, pointer, one), "");
   case SpvOpAtomicIIncrement:
      return modify(r, LLVMAtomicRMWBinOpAdd, pointer, one);
   case SpvOpAtomicIDecrement:
      return modify(r, LLVMAtomicRMWBinOpSub, pointer, one);
   case SpvOpAtomicCompareExchange:
   case SpvOpAtomicCompareExchangeWeak:
      return LLVMBuildExtractValue(
         r->builder,
         LLVMBuildAtomicCmpXchg(r->builder, pointer, data[1], data[0],
                                LLVMAtomicOrderingMonotonic,
                                LLVMAtomicOrderingMonotonic, false),
         0, "");
   default:
      return modify(r, changes[opcode - SpvOpAtomicIAdd], pointer, data[0]);
   }
}

/* The operands are the pointer, a scope, one or two semantics, and the data. */
LLVMValueRef
spirv_atomic(struct spirv_reader *r, const struct spirv_operation *op)
{
   const SpvOp opcode = op->instruction->opcode;
   const bool compares = opcode == SpvOpAtomicCompareExchange ||
                         opcode == SpvOpAtomicCompareExchangeWeak;
   const uint32_t semantics = constant_or(op->args[2], ~0u);
   const unsigned all_memory = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE;
   LLVMTypeRef target =
      spirv_type(r, spirv_definition(r, op->arg_types[0])->words[3]);
   LLVMValueRef data[2] = {NULL};

   spirv_expect(r, op->instruction,
                spirv_is_kind(target, LLVMIntegerTypeKind) ||
                   spirv_is_kind(target, LLVMFloatTypeKind));

   LLVMTypeRef bits = spirv_int_type(r, spirv_scalar_bits(r, target));
   for (unsigned i = 0; 3 + compares + i < op->num_args; i++)
      data[i] = spirv_retype(r, op->args[3 + compares + i], bits);

   if (semantics & (ORDERED | SpvMemorySemanticsReleaseMask))
      fence(r, all_memory);
   LLVMValueRef old = relaxed_atomic(r, opcode, bits, op->args[0], data);
   if (semantics & (ORDERED | SpvMemorySemanticsAcquireMask))
      fence(r, all_memory);

   return op->instruction->type
             ? spirv_retype(r, old, spirv_type(r, op->instruction->type))
             : NULL;
}
