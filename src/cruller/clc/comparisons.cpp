/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * InstCombine takes "x > y ? y : x" for a minimum, and may write it again with
 * the tie going the other way. Between 0.0 and -0.0 that is another result, so
 * it is not shown which comparison a select depends on.
 */

#include <llvm/IR/InstIterator.h>

#include "clc.h"
#include "hide.h"

using namespace llvm;

static constexpr char prefix[] = "cruller.comparison.";

void
clc_hide_comparisons(LLVMValueRef function)
{
   for (Instruction &at : instructions(*unwrap<Function>(function))) {
      const auto *comparison = dyn_cast<FCmpInst>(&at);

      if (!comparison || comparison->isCommutative() || at.hasNoSignedZeros())
         continue;

      CallInst *copy = hide(&at, prefix, *at.getNextNode());
      at.replaceUsesWithIf(copy,
                           [&](Use &use) { return use.getUser() != copy; });
   }
}

void
clc_reveal_comparisons(LLVMValueRef function)
{
   for (Instruction &at :
        make_early_inc_range(instructions(*unwrap<Function>(function)))) {
      const auto *call = dyn_cast<CallInst>(&at);

      if (call && call->getCalledOperand()->getName().take_front(
                     sizeof(prefix) - 1) == prefix) {
         at.replaceAllUsesWith(call->getArgOperand(0));
         at.eraseFromParent();
      }
   }
}
