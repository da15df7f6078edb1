/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lets calls that are inlined one after another share their private memory, as
 * they would a stack's.
 *
 * Variables that are joined can no longer be promoted. So it is done only to
 * those that are too large for registers, and only if they add up to much.
 */

#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

class call_frames {
 public:
   /* Takes a call's variables, and the offset at which its caller's frame ends.
    * Returns the end of its own.
    */
   uint64_t add(llvm::ArrayRef<llvm::AllocaInst *> variables, uint64_t end)
   {
      for (llvm::AllocaInst *variable : variables) {
         const uint64_t bytes =
            variable->getModule()->getDataLayout().getTypeAllocSize(
               variable->getAllocatedType());

         if (bytes <= register_bytes || bytes > UINT32_MAX ||
             variable->isArrayAllocation())
            continue;

         end = llvm::alignTo(end, variable->getAlign());
         places.emplace_back(variable, end);
         end += bytes;

         unshared_bytes += bytes;
         shared_bytes = std::max(shared_bytes, end);
         alignment = std::max(alignment, variable->getAlign());
      }

      return end;
   }

   void share(llvm::Function &caller)
   {
      if (unshared_bytes < shared_bytes + min_saved_bytes)
         return;

      llvm::IRBuilder<> builder(&caller.front().front());
      llvm::AllocaInst *stack = builder.CreateAlloca(
         llvm::ArrayType::get(builder.getInt8Ty(), shared_bytes));
      stack->setAlignment(alignment);

      /* Promotion looks for variables only at the very start. */
      while (llvm::isa<llvm::AllocaInst>(*builder.GetInsertPoint()))
         builder.SetInsertPoint(builder.GetInsertPoint()->getNextNode());

      for (const auto &[variable, offset] : places) {
         variable->replaceAllUsesWith(builder.CreateConstInBoundsGEP1_64(
            builder.getInt8Ty(), stack, offset));
         variable->eraseFromParent();
      }
   }

 private:
   static constexpr uint64_t register_bytes = 512;
   static constexpr uint64_t min_saved_bytes = 16 << 10;

   std::vector<std::pair<llvm::AllocaInst *, uint64_t>> places;
   uint64_t unshared_bytes = 0, shared_bytes = 0;
   llvm::Align alignment;
};
