/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include <stdlib.h>

#include "cruller/util/cruller_debug.h"
#include "cruller/util/cruller_test.h"

int
main(void)
{
   /* "nir" ends in "ir", which must not be taken for it. */
   setenv("CRULLER_DEBUG", "spill,nir,simd16", 1);
   CHECK_EQ(cruller_debug_flags(),
            CRULLER_DEBUG_SPILL | CRULLER_DEBUG_NIR | CRULLER_DEBUG_SIMD16);
   CHECK(CRULLER_DEBUG(SPILL));
   CHECK(!CRULLER_DEBUG(IR));
   return test_result();
}
