/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where a byte of a tiled surface lies. A tile is 4 KiB, and bit 6 is never
 * swizzled.
 */

#pragma once

#include <stdint.h>

enum sim_tiling {
   SIM_TILING_LINEAR,

   /* 8 rows of 512 bytes. */
   SIM_TILING_X,

   /* 8 columns, each of 32 rows of 16 bytes. */
   SIM_TILING_Y,
};

/* x and the pitch count bytes. */
static inline uint64_t
sim_tiled_offset(enum sim_tiling tiling, uint64_t pitch, uint64_t x, uint64_t y)
{
   switch (tiling) {
   case SIM_TILING_X:
      return y / 8 * 8 * pitch + x / 512 * 4096 + y % 8 * 512 + x % 512;
   case SIM_TILING_Y:
      return y / 32 * 32 * pitch + x / 16 * 512 + y % 32 * 16 + x % 16;
   default:
      return y * pitch + x;
   }
}
