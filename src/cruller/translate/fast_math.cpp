/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The one question that the translator must put to LLVM in C++. */

#include "fast_math.h"

#include <llvm/IR/Operator.h>

unsigned
translate_fast_math_flags(LLVMValueRef instruction)
{
   auto *op = llvm::dyn_cast<llvm::FPMathOperator>(llvm::unwrap(instruction));
   if (!op)
      return 0;

   return (op->hasAllowContract() ? FAST_MATH_CONTRACT : 0) |
          (op->hasNoNaNs() ? FAST_MATH_NO_NANS : 0) |
          (op->hasNoInfs() ? FAST_MATH_NO_INFINITIES : 0) |
          (op->hasNoSignedZeros() ? FAST_MATH_NO_SIGNED_ZEROS : 0) |
          (op->hasAllowReassoc() ? FAST_MATH_REASSOCIATE : 0);
}
