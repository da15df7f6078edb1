/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

namespace clang {
class CompilerInstance;
}

/* Lets the source call the functions of cl_intel_subgroups and its kin. */
void clc_declare_intel_functions(clang::CompilerInstance &clang);
