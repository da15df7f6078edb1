/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Chosen group sizes are legal, and keep the lanes busy where they can. */

#include "cruller/util/cruller_test.h"
#include "util/u_math.h"

#include "../ccl_group_size.h"

static void
check_choice(bool uniform, const uint32_t global[3], const uint32_t expected[3])
{
   uint32_t local[3];
   ccl_choose_group_size((struct ccl_group_limits){256, 16, 3, uniform}, global,
                         local);
   for (unsigned i = 0; i < 3; i++)
      CHECK_EQ(local[i], expected[i]);
}

static void
check_random(uint64_t *seed)
{
   const struct ccl_group_limits limits = {
      .max_size = 32 << test_random(seed) % 4,
      .simd_width = 8 << test_random(seed) % 3,
      .min_groups = 1 + test_random(seed) % 8,
      .uniform = test_random(seed) % 2,
   };
   uint32_t global[3], local[3];
   for (unsigned i = 0; i < 3; i++)
      global[i] = 1 + (test_random(seed) >> (33 + test_random(seed) % 31));

   ccl_choose_group_size(limits, global, local);
   for (unsigned i = 0; i < 3; i++) {
      CHECK(local[i] >= 1 && local[i] <= global[i]);
      CHECK(!limits.uniform || global[i] % local[i] == 0);
   }

   unsigned total = local[0] * local[1] * local[2];
   CHECK(total <= limits.max_size);
   if (!limits.uniform && global[0] >= limits.max_size * limits.min_groups * 32)
      CHECK(total * 8 >= align(total, limits.simd_width) * 7);
}

int
main(void)
{
   check_choice(true, (uint32_t[]){1 << 20, 1, 1}, (uint32_t[]){256, 1, 1});
   check_choice(true, (uint32_t[]){1920, 1080, 1}, (uint32_t[]){64, 4, 1});
   check_choice(true, (uint32_t[]){128, 1, 1}, (uint32_t[]){32, 1, 1});
   check_choice(true, (uint32_t[]){10007, 1, 1}, (uint32_t[]){1, 1, 1});
   check_choice(false, (uint32_t[]){10007, 1, 1}, (uint32_t[]){256, 1, 1});

   uint64_t seed = 1;
   for (int i = 0; i < 20000; i++)
      check_random(&seed);
   return test_result();
}
