/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Picks the size of work-groups where the application leaves it open. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ccl_group_limits {
   unsigned max_size, simd_width;

   /* With fewer groups than this, part of the GPU is idle. */
   unsigned min_groups;

   /* The size has to divide the global size. */
   bool uniform;
};

/* No dimension of the global size is zero. */
void ccl_choose_group_size(struct ccl_group_limits limits,
                           const uint32_t global[3], uint32_t local[3]);
