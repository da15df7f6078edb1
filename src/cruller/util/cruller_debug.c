/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The one table of debug switches. CRULLER_DEBUG=help prints it. */

#include "cruller_debug.h"

#include "util/u_debug.h"

/* clang-format off */
static const struct debug_named_value flags[] = {
   {"validate",  CRULLER_DEBUG_VALIDATE,  "Validate the IR after every pass, and the machine code"},
   {"spill",     CRULLER_DEBUG_SPILL,     "Spill as much as possible"},
   {"simd8",     CRULLER_DEBUG_SIMD8,     "Compile for SIMD8"},
   {"simd16",    CRULLER_DEBUG_SIMD16,    "Compile for SIMD16"},
   {"simd32",    CRULLER_DEBUG_SIMD32,    "Compile for SIMD32"},
   {"nosched",   CRULLER_DEBUG_NOSCHED,   "Do not schedule instructions"},
   {"nocompact", CRULLER_DEBUG_NOCOMPACT, "Do not compact instructions"},
   {"noopt",     CRULLER_DEBUG_NOOPT,     "Skip the backend's optimisations"},
   {"nir",       CRULLER_DEBUG_NIR,       "Print NIR"},
   {"ir",        CRULLER_DEBUG_IR,        "Print the backend's IR"},
   {"asm",       CRULLER_DEBUG_ASM,       "Print the machine code"},
   {"llvm",      CRULLER_DEBUG_LLVM,      "Print LLVM IR"},
   {"nocache",   CRULLER_DEBUG_NOCACHE,   "Do not use the disk cache"},
   DEBUG_NAMED_VALUE_END,
};
/* clang-format on */

DEBUG_GET_ONCE_FLAGS_OPTION(cruller, "CRULLER_DEBUG", flags, 0)

uint64_t
cruller_debug_flags(void)
{
   return debug_get_option_cruller();
}
