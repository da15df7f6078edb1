/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where a byte of a tiled surface lies. A tile is 4 KiB.
 */

#pragma once

#include <stdint.h>

#include "gpus.h"

enum sim_tiling {
   SIM_TILING_LINEAR,

   /* 8 rows of 512 bytes. */
   SIM_TILING_X,

   /* 8 columns, each of 32 rows of 16 bytes. */
   SIM_TILING_Y,

   /* Bit 9 of an address flips bit 6, and in an X tile so does bit 10. */
   SIM_TILING_X_SWIZZLED,
   SIM_TILING_Y_SWIZZLED,
};

static inline enum sim_tiling
sim_tiling_for(const struct sim_gpu *gpu, bool x_major, bool y_major)
{
   if (x_major)
      return sim_gpu_swizzles(gpu) ? SIM_TILING_X_SWIZZLED : SIM_TILING_X;
   if (y_major)
      return sim_gpu_swizzles(gpu) ? SIM_TILING_Y_SWIZZLED : SIM_TILING_Y;
   return SIM_TILING_LINEAR;
}

/* x and the pitch count bytes. */
static inline uint64_t
sim_tiled_offset(enum sim_tiling tiling, uint64_t pitch, uint64_t x, uint64_t y)
{
   uint64_t offset;

   switch (tiling) {
   case SIM_TILING_X:
   case SIM_TILING_X_SWIZZLED:
      offset = y / 8 * 8 * pitch + x / 512 * 4096 + y % 8 * 512 + x % 512;
      return tiling == SIM_TILING_X
                ? offset
                : offset ^ ((offset >> 3 ^ offset >> 4) & 64);
   case SIM_TILING_Y:
   case SIM_TILING_Y_SWIZZLED:
      offset = y / 32 * 32 * pitch + x / 16 * 512 + y % 32 * 16 + x % 16;
      return tiling == SIM_TILING_Y ? offset : offset ^ (offset >> 3 & 64);
   default:
      return y * pitch + x;
   }
}
