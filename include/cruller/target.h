/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Every kernel runs with groups this large, on every GPU and at any width. */
#define CRULLER_MAX_GROUP_SIZE 256

#define CRULLER_MAX_LOCAL_BYTES (64 * 1024)

/* For each work-item. */
#define CRULLER_MAX_PRIVATE_BYTES (128 * 1024)

/* All that machine code depends on. GPUs with equal targets share binaries. */
struct cruller_target {
   /* 70, 75, 80, 90 or 110. */
   uint8_t verx10;

   /* Bay Trail, Cherryview, Broxton, Gemini Lake or Elkhart Lake. */
   bool atom;
};

static inline bool
cruller_target_has_fp64(struct cruller_target target)
{
   return target.verx10 < 110;
}

static inline bool
cruller_target_has_fp16(struct cruller_target target)
{
   return target.verx10 >= 80;
}

/* The most lanes of a thread, and so of a sub-group. Gen7's execution mask has
 * 16 bits.
 */
static inline unsigned
cruller_target_max_simd_width(struct cruller_target target)
{
   return target.verx10 >= 80 ? 32 : 16;
}

/* 64-bit addresses in messages, which 64-bit atomics need too. */
static inline bool
cruller_target_has_a64(struct cruller_target target)
{
   return target.verx10 >= 80;
}
