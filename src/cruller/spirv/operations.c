/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Sorts a function's instructions into those for spirv_to_nir(), the
 * operations, and those that are refused. Handles the simplest operations.
 */

#include "reader.h"

/* spirv_to_nir() would turn pointers into integers, and split vectors. */
static LLVMValueRef
cast(struct spirv_reader *r, const struct spirv_operation *op)
{
   LLVMTypeRef type = spirv_type(r, op->instruction->type);

   switch (op->instruction->opcode) {
   case SpvOpConvertPtrToU:
      return LLVMBuildPtrToInt(r->builder, op->args[0], type, "");
   case SpvOpConvertUToPtr:
      return LLVMBuildIntToPtr(r->builder, op->args[0], type, "");
   default:
      return spirv_retype(r, op->args[0], type);
   }
}

static LLVMValueRef
compare_pointers(struct spirv_reader *r, const struct spirv_operation *op)
{
   return LLVMBuildICmp(r->builder,
                        op->instruction->opcode == SpvOpPtrEqual ? LLVMIntEQ
                                                                 : LLVMIntNE,
                        op->args[0], op->args[1], "");
}

/* spirv_to_nir() would count in elements without their padding. */
static LLVMValueRef
subtract_pointers(struct spirv_reader *r, const struct spirv_operation *op)
{
   LLVMTypeRef element =
      spirv_type(r, spirv_definition(r, op->arg_types[0])->words[3]);

   spirv_expect(r, op->instruction, LLVMTypeIsSized(element));
   return LLVMBuildIntCast2(
      r->builder,
      LLVMBuildPtrDiff2(r->builder, element, op->args[0], op->args[1], ""),
      spirv_type(r, op->instruction->type), true, "");
}

static LLVMValueRef
cast_explicitly(struct spirv_reader *r, const struct spirv_operation *op)
{
   const SpvStorageClass storage = op->instruction->words[4];
   const char *symbol = storage == SpvStorageClassCrossWorkgroup ? "__to_global"
                        : storage == SpvStorageClassWorkgroup    ? "__to_local"
                                                              : "__to_private";

   return spirv_call(r, symbol, spirv_type(r, op->instruction->type), op->args,
                     1);
}

static LLVMValueRef
memory_semantics(struct spirv_reader *r, const struct spirv_operation *op)
{
   LLVMValueRef flags =
      spirv_call(r, "_Z9get_fencePU3AS4v", spirv_int_type(r, 32), op->args, 1);

   /* The flags for local and global memory are in the same order. */
   return LLVMBuildMul(r->builder, flags,
                       spirv_int(r, SpvMemorySemanticsWorkgroupMemoryMask), "");
}

static LLVMValueRef
dot(struct spirv_reader *r, const struct spirv_operation *op)
{
   return spirv_forward(r, op, "dot", "s");
}

/* NIR cannot say that a division may be inexact. */
static LLVMValueRef
relaxed_arithmetic(struct spirv_reader *r, const struct spirv_operation *op)
{
   const SpvOp opcode = op->instruction->opcode;

   return LLVMBuildBinOp(r->builder,
                         opcode == SpvOpFAdd   ? LLVMFAdd
                         : opcode == SpvOpFSub ? LLVMFSub
                         : opcode == SpvOpFMul ? LLVMFMul
                                               : LLVMFDiv,
                         op->args[0], op->args[1], "");
}

/* NIR has this for 32 bits alone. */
static LLVMValueRef
reverse_bits(struct spirv_reader *r, const struct spirv_operation *op)
{
   return spirv_intrinsic(r, "llvm.bitreverse", op->args[0], NULL);
}

static LLVMValueRef
image_of_pair(struct spirv_reader *r, const struct spirv_operation *op)
{
   return op->args[0];
}

/* The first range that holds an opcode counts. */
static const struct {
   SpvOp first, last;
   spirv_handler *handler;
} ranges[] = {
   {SpvOpLabel, SpvOpLabel, spirv_label},
   {SpvOpPhi, SpvOpPhi, spirv_phi},
   {SpvOpBranch, SpvOpSwitch, spirv_terminator},
   {SpvOpReturn, SpvOpUnreachable, spirv_terminator},

   {SpvOpConvertPtrToU, SpvOpConvertPtrToU, cast},
   {SpvOpConvertUToPtr, SpvOpGenericCastToPtr, cast},
   {SpvOpBitcast, SpvOpBitcast, cast},
   {SpvOpGenericCastToPtrExplicit, SpvOpGenericCastToPtrExplicit,
    cast_explicitly},
   {SpvOpGenericPtrMemSemantics, SpvOpGenericPtrMemSemantics, memory_semantics},
   {SpvOpPtrEqual, SpvOpPtrNotEqual, compare_pointers},
   {SpvOpPtrDiff, SpvOpPtrDiff, subtract_pointers},

   {SpvOpExtInst, SpvOpExtInst, spirv_extended},
   {SpvOpDot, SpvOpDot, dot},
   {SpvOpBitReverse, SpvOpBitReverse, reverse_bits},

   {SpvOpImageSampleExplicitLod, SpvOpImageSampleExplicitLod, spirv_read_image},
   {SpvOpImageRead, SpvOpImageRead, spirv_read_image},
   {SpvOpImageWrite, SpvOpImageWrite, spirv_write_image},
   {SpvOpImage, SpvOpImage, image_of_pair},
   {SpvOpImageQueryFormat, SpvOpImageQuerySize, spirv_query_image},

   {SpvOpControlBarrier, SpvOpControlBarrier, spirv_barrier},
   {SpvOpMemoryBarrier, SpvOpMemoryBarrier, spirv_fence},
   {SpvOpAtomicLoad, SpvOpAtomicXor, spirv_atomic},
   {SpvOpAtomicFlagTestAndSet, SpvOpAtomicFlagClear, spirv_atomic},

   {SpvOpGroupAsyncCopy, SpvOpGroupSMax, spirv_group},
   {SpvOpGroupNonUniformElect, SpvOpGroupNonUniformLogicalXor, spirv_group},
   {SpvOpSubgroupShuffleINTEL, SpvOpSubgroupImageMediaBlockWriteINTEL,
    spirv_intel_group},
   {SpvOpReadPipe, SpvOpGroupCommitWritePipe, spirv_pipe},

   /* For spirv_to_nir(). */
   {SpvOpUndef, SpvOpUndef},
   {SpvOpFunctionCall, SpvOpFunctionCall},
   {SpvOpLoad, SpvOpPtrAccessChain},
   {SpvOpInBoundsPtrAccessChain, SpvOpInBoundsPtrAccessChain},
   {SpvOpVectorExtractDynamic, SpvOpCopyObject},
   {SpvOpConvertFToU, SpvOpFConvert},
   {SpvOpSatConvertSToU, SpvOpSatConvertUToS},
   {SpvOpSNegate, SpvOpVectorTimesScalar},
   {SpvOpIAddCarry, SpvOpNot},
   {SpvOpBitCount, SpvOpBitCount},
   {SpvOpCopyLogical, SpvOpCopyLogical},
};

spirv_handler *
spirv_find_handler(struct spirv_reader *r,
                   const struct spirv_instruction *instruction)
{
   const SpvOp opcode = instruction->opcode;

   if ((opcode == SpvOpFAdd || opcode == SpvOpFSub || opcode == SpvOpFMul ||
        opcode == SpvOpFDiv) &&
       spirv_decoration(r, instruction->result, SpvDecorationFPFastMathMode))
      return relaxed_arithmetic;

   for (unsigned i = 0; i < ARRAY_SIZE(ranges); i++) {
      if (opcode >= ranges[i].first && opcode <= ranges[i].last)
         return ranges[i].handler;
   }
   spirv_unsupported(r, instruction);
}
