/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* SPIR 1.2's differences from Clang's bitcode. Neither step changes Clang's. */

#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Moves the kernels' metadata and renames the builtins, before linking. */
void clc_upgrade_spir(LLVMModuleRef module);

/* Makes pointers of samplers that are integers, once calls are inlined and
 * variables promoted.
 */
void clc_lower_integer_samplers(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif
