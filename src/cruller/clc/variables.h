/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The parts of private memory that can become SSA values. */

#pragma once

#include <llvm/IR/Instructions.h>

struct clc_variables {
   unsigned count = 0;

   /* The variable of each load and store. All of one have the same type. */
   llvm::DenseMap<llvm::Instruction *, unsigned> accesses;

   /* What only the accesses use: allocations, each before its addresses. */
   llvm::SmallVector<llvm::Instruction *> addresses;
};

/* Copies and fills of the variables become loads and stores. */
clc_variables clc_find_variables(llvm::Function &function);
