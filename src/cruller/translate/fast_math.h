/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* An instruction's fast-math flags, which LLVM 15's C interface hides. */

#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum fast_math_flags {
   FAST_MATH_CONTRACT = 1 << 0,
   FAST_MATH_NO_NANS = 1 << 1,
   FAST_MATH_NO_INFINITIES = 1 << 2,
   FAST_MATH_NO_SIGNED_ZEROS = 1 << 3,
   FAST_MATH_REASSOCIATE = 1 << 4,

   FAST_MATH_ALL = (1 << 5) - 1,
};

unsigned translate_fast_math_flags(LLVMValueRef instruction);

#ifdef __cplusplus
}
#endif
