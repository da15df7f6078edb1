/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns a small switch that only picks among cheap values into selects.
 *
 * Its branches would cost more than its arithmetic, and in a helper that is
 * inlined thousands of times its blocks are most of what every later pass
 * walks.
 */

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

#include "clc.h"

using namespace llvm;

namespace {

/* The most operations and selects that may take a switch's place. */
constexpr unsigned max_cost = 16;

unsigned
lanes(const Value &value)
{
   const auto *vector = dyn_cast<FixedVectorType>(value.getType());

   return vector ? vector->getNumElements() : 1;
}

bool
is_cheap(const Instruction &instruction)
{
   return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst>(
             instruction) &&
          !instruction.isIntDivRem() &&
          instruction.getOpcode() != Instruction::FDiv &&
          instruction.getOpcode() != Instruction::FRem;
}

/* Where a successor leads, if it is a case that could always run. */
BasicBlock *
end_of(BasicBlock *successor)
{
   Instruction *last = successor->getTerminator();
   const bool is_case =
      successor->getUniquePredecessor() && isa<BranchInst>(last) &&
      successor->getSingleSuccessor() &&
      all_of(make_range(successor->begin(), last->getIterator()), is_cheap);

   return is_case ? successor->getSingleSuccessor() : successor;
}

bool
flatten(SwitchInst &choice)
{
   BasicBlock *const start = choice.getParent();
   if (!choice.getNumCases() || choice.getNumCases() > max_cost)
      return false;

   /* A default that cannot happen may as well be the first case. */
   BasicBlock *const first = choice.case_begin()->getCaseSuccessor();
   BasicBlock *const otherwise =
      isa<UnreachableInst>(choice.getDefaultDest()->front())
         ? first
         : choice.getDefaultDest();
   BasicBlock *const merge = end_of(first);

   SmallSetVector<BasicBlock *, 8> targets;
   unsigned cost = 0, selects = 0;

   targets.insert(otherwise);
   for (const auto &label : choice.cases()) {
      targets.insert(label.getCaseSuccessor());
      selects += label.getCaseSuccessor() != otherwise;
   }

   for (BasicBlock *target : targets) {
      if (end_of(target) != merge)
         return false;
      if (target != merge) {
         for (const Instruction &instruction : *target)
            cost += instruction.isTerminator() ? 0 : lanes(instruction);
      }
   }

   /* Selects would hide what memory a pointer is in. */
   for (const PHINode &phi : merge->phis()) {
      cost += selects * lanes(phi);
      if (cost > max_cost || phi.getType()->isPointerTy())
         return false;
   }

   if (cost > max_cost)
      return false;

   for (BasicBlock *target : targets) {
      while (target != merge && !target->front().isTerminator())
         target->front().moveBefore(&choice);
   }

   IRBuilder<> builder(&choice);

   for (PHINode &phi : merge->phis()) {
      const auto value_of = [&](BasicBlock *target) {
         return phi.getIncomingValueForBlock(target == merge ? start : target);
      };
      Value *value = value_of(otherwise);

      for (const auto &label : choice.cases()) {
         if (label.getCaseSuccessor() != otherwise) {
            value =
               builder.CreateSelect(builder.CreateICmpEQ(choice.getCondition(),
                                                         label.getCaseValue()),
                                    value_of(label.getCaseSuccessor()), value);
         }
      }

      while (phi.getBasicBlockIndex(start) >= 0)
         phi.removeIncomingValue(start, false);
      phi.addIncoming(value, start);
   }

   builder.CreateBr(merge);
   choice.eraseFromParent();
   return true;
}

} // namespace

bool
clc_flatten_switches(LLVMValueRef function)
{
   bool changed = false;

   for (BasicBlock &block : *unwrap<Function>(function)) {
      if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
         changed |= flatten(*choice);
   }

   return changed;
}
