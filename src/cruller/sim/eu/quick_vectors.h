/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Loads and masked stores of host vectors, for the files built with AVX2.
 */

#pragma once

#include <immintrin.h>

#include "quick.h"

typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef int32_t i32x8 __attribute__((vector_size(32)));
typedef uint64_t u64x4 __attribute__((vector_size(32)));
typedef int64_t i64x4 __attribute__((vector_size(32)));

#define AS_INT(vector)    ((__m256i)(vector))
#define AS_FLOAT(vector)  ((__m256)(vector))
#define AS_DOUBLE(vector) ((__m256d)(vector))

/* An instruction's lanes: the first register's worth, and the second's. */
struct pair {
   u32x8 low, high;
};

static ALWAYS_INLINE u32x8
load_vector(const void *from)
{
   return (u32x8)_mm256_loadu_si256(from);
}

static ALWAYS_INLINE void
store_vector(void *to, u32x8 value)
{
   _mm256_storeu_si256(to, AS_INT(value));
}

static ALWAYS_INLINE u32x8
splat(uint32_t value)
{
   return (u32x8)_mm256_set1_epi32((int)value);
}

static ALWAYS_INLINE u32x8
choose(u32x8 mask, u32x8 if_set, u32x8 if_clear)
{
   return (u32x8)_mm256_blendv_epi8(AS_INT(if_clear), AS_INT(if_set),
                                    AS_INT(mask));
}

/* From a bit a lane to all the bits of a lane, and back. */
static ALWAYS_INLINE u32x8
spread(uint32_t bits, unsigned lane_bytes)
{
   const u32x8 dwords = {1, 2, 4, 8, 16, 32, 64, 128};
   const u32x8 qwords = {1, 1, 2, 2, 4, 4, 8, 8};
   const u32x8 places = lane_bytes == 8 ? qwords : dwords;

   return (u32x8)((splat(bits) & places) == places);
}

static ALWAYS_INLINE uint32_t
gather_bits(u32x8 mask, unsigned lane_bytes)
{
   return lane_bytes == 8 ? _mm256_movemask_pd(AS_DOUBLE(mask))
                          : _mm256_movemask_ps(AS_FLOAT(mask));
}

/* The low dwords of eight qwords. */
static ALWAYS_INLINE u32x8
even_dwords(u32x8 low, u32x8 high)
{
   const __m256 mixed = _mm256_shuffle_ps(AS_FLOAT(low), AS_FLOAT(high), 0x88);

   return (u32x8)_mm256_permute4x64_epi64(AS_INT(mixed), 0xd8);
}

static ALWAYS_INLINE void
merge_vector(void *to, u32x8 value, uint32_t mask, unsigned lane_bytes)
{
   store_vector(to, choose(spread(mask, lane_bytes), value, load_vector(to)));
}
