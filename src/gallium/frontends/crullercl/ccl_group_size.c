/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A good group fills the lanes of its threads, is large, and runs along X far
 * enough to use whole cache lines. A size that divides the NDRange takes one
 * dispatch, so it is preferred unless it leaves many lanes idle.
 */

#include "ccl_group_size.h"

#include <string.h>

#include "cruller/target.h"
#include "util/u_math.h"

/* Past this width, more rows serve neighbouring reads better. */
#define PREFERRED_WIDTH 64

/* The share of busy lanes is counted in eighths. */
#define FULL 8

/* The fewest that any GPU has. Until they are all taken, idle lanes are free.
 */
#define THREADS_A_SUBSLICE 32

static unsigned
occupancy(unsigned size, unsigned simd_width)
{
   return size * FULL / align(size, simd_width);
}

static unsigned
score(const uint32_t size[3], unsigned simd_width)
{
   unsigned total = size[0] * size[1] * size[2];
   unsigned width = size[0] <= PREFERRED_WIDTH ? size[0] : PREFERRED_WIDTH - 1;
   return occupancy(total, simd_width) << 24 | total << 12 | width;
}

/* Ends the list with zero. */
static void
list_divisors(uint32_t number, unsigned limit, uint16_t *divisors)
{
   for (unsigned i = 1; i <= MIN2(number, limit); i++) {
      if (number % i == 0)
         *divisors++ = i;
   }
   *divisors = 0;
}

static void
choose_uniform(const uint32_t global[3], unsigned limit, unsigned simd_width,
               uint32_t local[3])
{
   uint16_t divisors[3][CRULLER_MAX_GROUP_SIZE + 1];
   for (unsigned i = 0; i < 3; i++)
      list_divisors(global[i], limit, divisors[i]);

   unsigned best = 0;
   for (const uint16_t *z = divisors[2]; *z; z++) {
      for (const uint16_t *y = divisors[1]; *y; y++) {
         for (const uint16_t *x = divisors[0]; *x && *x * *y * *z <= limit;
              x++) {
            const uint32_t size[] = {*x, *y, *z};
            if (score(size, simd_width) > best) {
               best = score(size, simd_width);
               memcpy(local, size, sizeof(size));
            }
         }
      }
   }
}

void
ccl_choose_group_size(struct ccl_group_limits limits, const uint32_t global[3],
                      uint32_t local[3])
{
   double items = (double)global[0] * global[1] * global[2];
   unsigned limit = MIN2(limits.max_size, CRULLER_MAX_GROUP_SIZE);
   while (limit / 2 >= limits.simd_width && items < limit * limits.min_groups)
      limit /= 2;

   choose_uniform(global, limit, limits.simd_width, local);

   unsigned total = local[0] * local[1] * local[2];
   if (limits.uniform || occupancy(total, limits.simd_width) >= FULL - 1 ||
       items / total <= limits.min_groups * THREADS_A_SUBSLICE)
      return;

   bool is_flat = global[1] == 1 && global[2] == 1;
   local[0] = MIN2(global[0], is_flat ? limit : MIN2(limit, PREFERRED_WIDTH));
   local[1] = MIN2(global[1], limit / local[0]);
   local[2] = MIN2(global[2], limit / (local[0] * local[1]));
}
