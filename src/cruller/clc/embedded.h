/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The files that the module carries, so that it depends on no path. */

#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Clang's opencl-c-base.h, with a terminator at its end. */
extern const char clc_base_header[], clc_base_header_end[];

extern const char clc_library_bitcode[], clc_library_bitcode_end[];

#ifdef __cplusplus
}
#endif
