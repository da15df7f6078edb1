/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The switches of CRULLER_DEBUG. cruller_debug.c says what each one does. */

#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum cruller_debug_flag {
   CRULLER_DEBUG_VALIDATE = 1 << 0,
   CRULLER_DEBUG_SPILL = 1 << 1,
   CRULLER_DEBUG_SIMD8 = 1 << 2,
   CRULLER_DEBUG_SIMD16 = 1 << 3,
   CRULLER_DEBUG_SIMD32 = 1 << 4,
   CRULLER_DEBUG_NOSCHED = 1 << 5,
   CRULLER_DEBUG_NOCOMPACT = 1 << 6,
   CRULLER_DEBUG_NOOPT = 1 << 7,
   CRULLER_DEBUG_NIR = 1 << 8,
   CRULLER_DEBUG_IR = 1 << 9,
   CRULLER_DEBUG_ASM = 1 << 10,
   CRULLER_DEBUG_LLVM = 1 << 11,
   CRULLER_DEBUG_NOCACHE = 1 << 13,
};

/* The environment is read once. */
uint64_t cruller_debug_flags(void);

#define CRULLER_DEBUG(flag)                                                    \
   ((cruller_debug_flags() & CRULLER_DEBUG_##flag) != 0)

#ifdef __cplusplus
}
#endif
