/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * All that differs between LLVM 15 and LLVM 19. No other file tests the
 * version.
 */

#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace llvm_version {

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 19

inline void
use_opaque_pointers(LLVMContext &)
{
}

/* Empty for any other type. */
inline StringRef
target_type_name(const Type *type)
{
   return type->isTargetExtTy() ? type->getTargetExtName() : "";
}

inline SROAPass
sroa()
{
   return {SROAOptions::PreserveCFG};
}

inline InstCombinePass
combine_once()
{
   return InstCombinePass(InstCombineOptions().setMaxIterations(1));
}

inline InlineResult
inline_call(CallBase &call, InlineFunctionInfo &info)
{
   return InlineFunction(call, info, false, nullptr, false);
}

template <typename Derived> using alias_result = AAResultBase;

#define LLVM_INSTRUCTION_COST getInstructionCost

#else

inline void
use_opaque_pointers(LLVMContext &context)
{
   context.setOpaquePointers(true);
}

inline StringRef
target_type_name(const Type *)
{
   return "";
}

inline SROAPass
sroa()
{
   return {};
}

inline InstCombinePass
combine_once()
{
   return InstCombinePass(1);
}

inline InlineResult
inline_call(CallBase &call, InlineFunctionInfo &info)
{
   return InlineFunction(call, info, nullptr, false);
}

template <typename Derived> using alias_result = AAResultBase<Derived>;

#define LLVM_INSTRUCTION_COST getUserCost

#endif

} // namespace llvm_version
