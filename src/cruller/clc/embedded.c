/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "embedded.h"

/* Its hash makes this file stale when the library changes. */
#include "cruller/builtins/builtins_bitcode.h"

#define EMBED(name, path)                                                      \
   __asm__(".pushsection .rodata\n"                                            \
           ".globl " #name ", " #name "_end\n"                                 \
           ".hidden " #name ", " #name "_end\n"                                \
           ".balign 16\n" #name ": .incbin \"" path "\"\n" #name               \
           "_end: .byte 0\n"                                                   \
           ".popsection")

EMBED(clc_base_header, CLC_BASE_HEADER_PATH);
EMBED(clc_library_bitcode, BUILTINS_BITCODE_PATH);

const char clc_library_hash[] = BUILTINS_BITCODE_HASH;
