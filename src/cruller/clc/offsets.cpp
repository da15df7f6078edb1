/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * InstCombine turns a sum into an "or" where no bits can carry. In an index
 * that hides which accesses are neighbours, so this turns it back.
 */

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "clc.h"

using namespace llvm;

static bool
is_linear(const Instruction &instruction)
{
   switch (instruction.getOpcode()) {
   case Instruction::Add:
   case Instruction::Sub:
   case Instruction::Mul:
   case Instruction::Shl:
   case Instruction::Or:
   case Instruction::ZExt:
   case Instruction::SExt:
   case Instruction::Trunc:
   case Instruction::GetElementPtr:
      return true;
   default:
      return false;
   }
}

void
clc_restore_sums(LLVMValueRef value)
{
   Function &kernel = *unwrap<Function>(value);
   const DataLayout &layout = kernel.getParent()->getDataLayout();
   SmallSetVector<Instruction *, 32> parts;

   for (Instruction &instruction : instructions(kernel)) {
      if (isa<GetElementPtrInst>(instruction))
         parts.insert(&instruction);
   }

   for (size_t i = 0; i < parts.size(); i++) {
      for (Value *operand : parts[i]->operands()) {
         auto *part = dyn_cast<Instruction>(operand);

         if (part && is_linear(*part))
            parts.insert(part);
      }
   }

   for (Instruction *part : parts) {
      if (part->getOpcode() != Instruction::Or)
         continue;

      Value *x = part->getOperand(0), *y = part->getOperand(1);

      if (haveNoCommonBitsSet(x, y, layout)) {
         part->replaceAllUsesWith(
            IRBuilder<>(part).CreateAdd(x, y, "", true, true));
         part->eraseFromParent();
      }
   }
}
