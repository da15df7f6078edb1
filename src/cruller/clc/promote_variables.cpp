/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Puts plain local variables into SSA form, ahead of SROA.
 *
 * For each variable that is written more than once, LLVM's own promotion walks
 * all the blocks that come after. That is quadratic in a long function, so
 * there such variables go through SSAUpdater, which walks only where they live.
 */

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "clc.h"

using namespace llvm;

namespace {

constexpr size_t long_function_blocks = 100;

/* The loads and stores are in the order of the function. */
void
promote(AllocaInst &variable, ArrayRef<Instruction *> accesses)
{
   SSAUpdater updater;
   updater.Initialize(variable.getAllocatedType(), "");

   for (Instruction *access : accesses) {
      if (auto *store = dyn_cast<StoreInst>(access))
         updater.AddAvailableValue(store->getParent(), store->getOperand(0));
   }

   /* A stored value can be one of the loads, so none is replaced yet. */
   SmallVector<std::pair<Instruction *, WeakTrackingVH>> loads;
   const BasicBlock *block = nullptr;
   Value *current = nullptr;

   for (Instruction *access : accesses) {
      if (isa<StoreInst>(access))
         current = access->getOperand(0);
      else if (access->getParent() != block)
         current = updater.GetValueInMiddleOfBlock(access->getParent());

      block = access->getParent();
      if (isa<LoadInst>(access))
         loads.emplace_back(access, current);
   }

   /* Only in unreachable code can a load be its own value. */
   for (auto &[load, value] : loads) {
      load->replaceAllUsesWith(value == load ? UndefValue::get(load->getType())
                                             : static_cast<Value *>(value));
   }

   for (Instruction *access : accesses)
      access->eraseFromParent();
   variable.eraseFromParent();
}

bool
is_written_again(const AllocaInst &variable)
{
   unsigned stores = 0;

   for (const User *user : variable.users()) {
      if (!isa<LoadInst, StoreInst>(user))
         return false;
      stores += isa<StoreInst>(user);
   }

   return stores > 1;
}

} // namespace

void
clc_promote_variables(LLVMValueRef value)
{
   Function &function = *unwrap<Function>(value);
   const bool is_long = function.size() > long_function_blocks;
   MapVector<Value *, SmallVector<Instruction *>> ours;
   SmallVector<AllocaInst *> others;

   for (Instruction &instruction : function.front()) {
      auto *variable = dyn_cast<AllocaInst>(&instruction);

      if (!variable || !variable->getAllocatedType()->isSingleValueType() ||
          variable->isArrayAllocation() || !isAllocaPromotable(variable))
         continue;

      if (is_long && is_written_again(*variable))
         ours[variable] = {};
      else
         others.push_back(variable);
   }

   for (Instruction &instruction : instructions(function)) {
      const auto found = ours.find(getLoadStorePointerOperand(&instruction));

      if (found != ours.end())
         found->second.push_back(&instruction);
   }

   for (auto &[variable, accesses] : ours)
      promote(*cast<AllocaInst>(variable), accesses);

   DominatorTree dominators(function);
   PromoteMemToReg(others, dominators);
}
