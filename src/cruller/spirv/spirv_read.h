/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * SPIR-V in, the LLVM module that Clang would have made out.
 *
 * From there a SPIR-V program takes the way of source: it links with any other
 * object, is stored as bitcode, and gets the same builtins and optimiser.
 */

#pragma once

#include "cruller/clc/clc.h"

/* Fills an empty module, whose data layout is set. On failure the log names
 * the cause.
 */
bool spirv_read(struct clc_job *job, const struct cruller_input *input,
                LLVMModuleRef module);
