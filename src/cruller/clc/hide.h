/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

/* A copy of the value that LLVM may move or drop, but cannot see through. */
inline llvm::CallInst *
hide(llvm::Value *value, const char *prefix, llvm::Instruction &before)
{
   llvm::Type *type = value->getType();
   std::string name = prefix;
   llvm::raw_string_ostream(name) << *type;

   llvm::FunctionCallee callee =
      before.getModule()->getOrInsertFunction(name, type, type);
   auto *function = llvm::cast<llvm::Function>(callee.getCallee());

   function->setDoesNotAccessMemory();
   function->setDoesNotThrow();
   function->setWillReturn();
   function->setSpeculatable();
   return llvm::IRBuilder<>(&before).CreateCall(callee, value);
}
