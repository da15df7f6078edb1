/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Fast-math flags, which LLVM 15's C interface cannot set. */

#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For all that is built from now on. The mode is a SpvFPFastMathModeMask. */
void spirv_set_fast_math(LLVMBuilderRef builder, unsigned mode);

#ifdef __cplusplus
}
#endif
