/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Answers at compile time which address space a generic pointer is in.
 *
 * The library asks with __translate_address_tag(), on which to_local(),
 * get_fence() and the atomics' fences are built. Once that is a constant,
 * LLVM's passes leave a plain cast, through which the translator traces the
 * pointer.
 */

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "cruller/builtins/address_tags.h"

#include "clc.h"

using namespace llvm;

namespace {

constexpr int unknown = -1;

int
tag_of_space(unsigned space)
{
   switch (space) {
   case CLC_PRIVATE_SPACE:
      return CRULLER_TAG_PRIVATE;
   case CLC_GLOBAL_SPACE:
      return CRULLER_TAG_GLOBAL;
   case CLC_LOCAL_SPACE:
      return CRULLER_TAG_LOCAL;
   default:
      return unknown;
   }
}

/* Every answer is right for NULL, which is in all spaces. */
int
known_tag(const Value *pointer)
{
   SmallVector<const Value *> objects;
   int tag = unknown;

   getUnderlyingObjects(pointer, objects, nullptr, 0);
   for (const Value *object : objects) {
      if (isa<ConstantPointerNull, UndefValue>(object))
         continue;

      const int own = tag_of_space(object->getType()->getPointerAddressSpace());
      if (own == unknown || (tag != unknown && tag != own))
         return unknown;
      tag = own;
   }
   return tag;
}

} // namespace

bool
clc_resolve_address_tags(LLVMValueRef function)
{
   Function &kernel = *unwrap<Function>(function);
   Function *query = kernel.getParent()->getFunction("__translate_address_tag");
   bool progress = false;

   if (!query)
      return false;

   for (User *user : make_early_inc_range(query->users())) {
      auto *call = dyn_cast<CallInst>(user);
      if (!call || call->getFunction() != &kernel || call->arg_size() != 1 ||
          !call->getArgOperand(0)->getType()->isPointerTy() ||
          !call->getType()->isIntegerTy(64))
         continue;

      const int tag = known_tag(call->getArgOperand(0));
      if (tag == unknown)
         continue;

      call->replaceAllUsesWith(ConstantInt::get(call->getType(), tag));
      call->eraseFromParent();
      progress = true;
   }
   return progress;
}
