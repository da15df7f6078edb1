/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The rounding modes of conversions, for both the library and its callers. */

#pragma once

enum builtins_rounding {
   ROUND_TO_EVEN,
   ROUND_TO_ZERO,
   ROUND_UP,
   ROUND_DOWN,
};
