/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The builtin library: scalar functions, and the geometric ones. The compiler
 * makes the vector and half overloads out of these, and emits the builtins
 * that are only an operation or a few. build_library.py lists what comes from
 * libclc.
 */

#include "library.h"

#define IS_DOUBLE 0
#include "real.h"

#include "common.inc"
#include "divide.inc"
#include "gamma.inc"
#include "geometric.inc"
#include "libclc_edges.inc"
#include "parts.inc"
#include "remainder.inc"

#undef IS_DOUBLE
#define IS_DOUBLE 1
#include "real.h"

#include "common.inc"
#include "divide.inc"
#include "gamma.inc"
#include "geometric.inc"
#include "libclc_edges.inc"
#include "parts.inc"
#include "remainder.inc"

#include "conversions.inc"
#include "error_function.inc"
#include "exponential.inc"
#include "group.inc"
#include "half.inc"
#include "integer.inc"
#include "trigonometric.inc"
