/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * In OpenCL C, dividing by zero or INT_MIN by -1 gives an unspecified value. To
 * LLVM it cannot happen: one such lane spoils a whole vector, and a branch on
 * the result may go either way.
 *
 * So a divisor is hidden behind a call until it is known to be harmless, or
 * until the passes that would draw such conclusions are done.
 */

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

#include "clc.h"
#include "hide.h"

using namespace llvm;

namespace {

constexpr char prefix[] = "cruller.divisor.";

bool
is_signed(const Instruction &division)
{
   return division.getOpcode() == Instruction::SDiv ||
          division.getOpcode() == Instruction::SRem;
}

/* Gives the lanes that would do harm a divisor of one. */
bool
mend_constant(Instruction &division, Value *divisor)
{
   auto *constant = dyn_cast<Constant>(divisor);

   if (!constant || isa<ConstantExpr>(constant) ||
       constant->containsConstantExpression())
      return false;

   IRBuilder<> builder(division.getNextNode());
   Type *type = divisor->getType();
   Constant *one = ConstantInt::get(type, 1);
   Constant *minus_one = Constant::getAllOnesValue(type);

   divisor = Constant::replaceUndefsWith(
      constant, ConstantInt::get(type->getScalarType(), 1));
   divisor = builder.CreateSelect(builder.CreateIsNull(divisor), one, divisor);

   if (is_signed(division)) {
      Value *negates = builder.CreateICmpEQ(divisor, minus_one);

      divisor = builder.CreateSelect(negates, one, divisor);
      if (division.getOpcode() == Instruction::SDiv &&
          !cast<Constant>(negates)->isNullValue()) {
         Value *quotient = builder.CreateMul(
            &division, builder.CreateSelect(negates, minus_one, one));

         division.replaceUsesWithIf(
            quotient, [&](Use &use) { return use.getUser() != quotient; });
      }
   }

   division.setOperand(1, divisor);
   return true;
}

bool
is_harmless(const Instruction &division, const Value *divisor)
{
   const DataLayout &layout = division.getModule()->getDataLayout();

   return isKnownNonZero(divisor, layout) &&
          (!is_signed(division) ||
           !computeKnownBits(divisor, layout).Zero.isZero());
}

} // namespace

bool
clc_hides_divisor(LLVMValueRef function)
{
   return unwrap(function)->getName().take_front(sizeof(prefix) - 1) == prefix;
}

void
clc_hide_divisors(LLVMModuleRef module)
{
   for (Function &function : *unwrap(module)) {
      for (Instruction &division : instructions(function)) {
         if (!division.isIntDivRem() ||
             mend_constant(division, division.getOperand(1)))
            continue;

         division.setOperand(1, hide(division.getOperand(1), prefix, division));
      }
   }
}

bool
clc_reveal_divisors(LLVMValueRef function, bool all)
{
   SmallVector<CallInst *> calls;
   bool changed = false;

   for (Instruction &instruction : instructions(*unwrap<Function>(function))) {
      auto *call = dyn_cast<CallInst>(&instruction);

      if (call && clc_hides_divisor(wrap(call->getCalledOperand())))
         calls.push_back(call);
   }

   for (CallInst *call : calls) {
      Value *divisor = call->getArgOperand(0);

      for (User *user : SmallVector<User *>(call->users())) {
         auto &division = *cast<Instruction>(user);

         if (!division.isIntDivRem() || division.getOperand(1) != call)
            continue;

         if (!mend_constant(division, divisor) &&
             is_harmless(division, divisor))
            division.setOperand(1, divisor);
      }

      /* The optimiser may have given it other users. */
      if (all || call->use_empty()) {
         call->replaceAllUsesWith(divisor);
         call->eraseFromParent();
         changed = true;
      }
   }

   return changed;
}
