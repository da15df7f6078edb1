/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The one thing that the SPIR-V reader must ask of LLVM in C++. */

#include "fast_math.h"

#include <llvm/IR/IRBuilder.h>

#include "compiler/spirv/spirv.h"

void
spirv_set_fast_math(LLVMBuilderRef builder, unsigned mode)
{
   llvm::FastMathFlags flags;

   flags.setNoNaNs(mode & SpvFPFastMathModeNotNaNMask);
   flags.setNoInfs(mode & SpvFPFastMathModeNotInfMask);
   flags.setNoSignedZeros(mode & SpvFPFastMathModeNSZMask);
   flags.setAllowReciprocal(mode & SpvFPFastMathModeAllowRecipMask);
   flags.setAllowContract(mode & SpvFPFastMathModeAllowContractMask);
   flags.setAllowReassoc(mode & SpvFPFastMathModeAllowReassocMask);
   if (mode & SpvFPFastMathModeFastMask)
      flags.setFast();

   llvm::unwrap(builder)->setFastMathFlags(flags);
}
