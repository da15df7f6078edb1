/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What LLVM's passes need to know of Gen: its costs and its address spaces. */

#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/ValueTracking.h>

#include "clc.h"
#include "llvm_version.h"

class gen_costs : public llvm::TargetTransformInfoImplCRTPBase<gen_costs> {
   using TTI = llvm::TargetTransformInfo;

 public:
   explicit gen_costs(const llvm::DataLayout &layout)
       : TargetTransformInfoImplCRTPBase(layout)
   {
   }

   bool hasBranchDivergence(const llvm::Function * = nullptr) const
   {
      return true;
   }

   /* Every function that is left is a few instructions, or will be inlined. */
   bool isLoweredToCall(const llvm::Function *) const
   {
      return false;
   }

   /* A vector is so many scalars, and taking it apart is free. */
   llvm::InstructionCost
   LLVM_INSTRUCTION_COST(const llvm::User *user,
                         llvm::ArrayRef<const llvm::Value *> operands,
                         TTI::TargetCostKind kind)
   {
      using namespace llvm;

      if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(user))
         return TTI::TCC_Free;

      const auto *call = dyn_cast<CallInst>(user);
      if (call && call->getCalledFunction() && !isa<IntrinsicInst>(call))
         return std::max(clc_library_size(wrap(call->getCalledFunction())), 1u);

      const auto *vector = dyn_cast<FixedVectorType>(user->getType());
      return TargetTransformInfoImplCRTPBase::LLVM_INSTRUCTION_COST(
                user, operands, kind) *
             (vector ? vector->getNumElements() : 1);
   }

   void getUnrollingPreferences(llvm::Loop *loop, llvm::ScalarEvolution &,
                                TTI::UnrollingPreferences &preferences,
                                llvm::OptimizationRemarkEmitter *) const
   {
      preferences.Threshold =
         indexes_private_array(*loop) ? freeing_threshold : plain_threshold;
      preferences.MaxIterationsCountToAnalyze = 0;

      preferences.Runtime = preferences.Partial = waits_for_loads(*loop);
      preferences.PartialThreshold = overlapping_threshold;
      preferences.DefaultUnrollRuntimeCount = overlapped_turns;
      if (preferences.Partial)
         preferences.MaxCount = overlapped_turns;
   }

   /* Whether the loads of several turns could be on their way together: no
    * branch lies between them, and no store that might change what they read.
    */
   static bool waits_for_loads(const llvm::Loop &loop)
   {
      using namespace llvm;

      constexpr unsigned images = 1u << 31;
      unsigned read = 0, written = 0;

      if (loop.getNumBlocks() > 1)
         return false;

      for (const Instruction &instruction : *loop.getHeader()) {
         if (const auto *load = dyn_cast<LoadInst>(&instruction)) {
            (load->isSimple() ? read : written) |=
               1u << load->getPointerAddressSpace() % 31;
         } else if (const auto *store = dyn_cast<StoreInst>(&instruction)) {
            written |= 1u << store->getPointerAddressSpace() % 31;
         } else if (instruction.mayHaveSideEffects()) {
            return false;
         } else if (const auto *call = dyn_cast<CallInst>(&instruction)) {
            if (call->getCalledOperand()->getName().contains("read_image"))
               read |= images;
         }
      }

      return read && !(read & written);
   }

 private:
   /* The instructions that a loop may have once it is fully unrolled. An array
    * that constant indices free from scratch memory is worth far more.
    */
   static constexpr unsigned plain_threshold = 320;
   static constexpr unsigned freeing_threshold = 4096;

   /* The same, of a loop that is unrolled by some turns to overlap its loads.
    */
   static constexpr unsigned overlapping_threshold = 200;
   static constexpr unsigned overlapped_turns = 4;

   /* A larger array would not fit in registers anyway. */
   static constexpr unsigned max_array_bytes = 512;

   bool indexes_private_array(const llvm::Loop &loop) const
   {
      using namespace llvm;

      for (const BasicBlock *block : loop.blocks()) {
         for (const Instruction &instruction : *block) {
            /* A vector's element is picked by a chain of selections. */
            const auto *element = dyn_cast<ExtractElementInst>(&instruction);
            if (element && !loop.isLoopInvariant(element->getIndexOperand()))
               return true;

            const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
            if (!address || loop.hasLoopInvariantOperands(address))
               continue;

            const auto *array =
               dyn_cast<AllocaInst>(getUnderlyingObject(address));
            if (array && DL.getTypeAllocSize(array->getAllocatedType()) <=
                            max_array_bytes)
               return true;
         }
      }

      return false;
   }
};

/* Private, global and local memory are disjoint, and constants never change. */
class address_space_analysis
    : public llvm::AnalysisInfoMixin<address_space_analysis> {
 public:
   struct Result : llvm_version::alias_result<Result> {
      Result() : AAResultBase()
      {
      }

      llvm::AliasResult alias(const llvm::MemoryLocation &a,
                              const llvm::MemoryLocation &b,
                              llvm::AAQueryInfo &,
                              const llvm::Instruction * = nullptr)
      {
         const bool disjoint = space(a) != space(b) &&
                               space(a) != CLC_GENERIC_SPACE &&
                               space(b) != CLC_GENERIC_SPACE;

         return disjoint ? llvm::AliasResult::NoAlias
                         : llvm::AliasResult::MayAlias;
      }

      bool pointsToConstantMemory(const llvm::MemoryLocation &location,
                                  llvm::AAQueryInfo &, bool)
      {
         return space(location) == CLC_CONSTANT_SPACE;
      }

      /* The same question, as later LLVMs put it. */
      llvm::ModRefInfo getModRefInfoMask(const llvm::MemoryLocation &location,
                                         llvm::AAQueryInfo &, bool)
      {
         return space(location) == CLC_CONSTANT_SPACE
                   ? llvm::ModRefInfo::NoModRef
                   : llvm::ModRefInfo::ModRef;
      }

      bool invalidate(llvm::Function &, const llvm::PreservedAnalyses &,
                      llvm::FunctionAnalysisManager::Invalidator &)
      {
         return false;
      }
   };

   Result run(llvm::Function &, llvm::FunctionAnalysisManager &)
   {
      return Result();
   }

   static inline llvm::AnalysisKey Key;

 private:
   static unsigned space(const llvm::MemoryLocation &location)
   {
      return location.Ptr->getType()->getPointerAddressSpace();
   }
};
