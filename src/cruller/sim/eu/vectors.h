/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Vectors of eight dwords, for the files built with AVX2.
 */

#pragma once

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#include "util/macros.h"

typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef int32_t i32x8 __attribute__((vector_size(32)));
typedef uint64_t u64x4 __attribute__((vector_size(32)));
typedef int64_t i64x4 __attribute__((vector_size(32)));

#define AS_INT(vector)    ((__m256i)(vector))
#define AS_FLOAT(vector)  ((__m256)(vector))
#define AS_DOUBLE(vector) ((__m256d)(vector))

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

static ALWAYS_INLINE __m128i
low_half(u32x8 vector)
{
   return _mm256_castsi256_si128(AS_INT(vector));
}

static ALWAYS_INLINE __m128i
high_half(u32x8 vector)
{
   return _mm256_extracti128_si256(AS_INT(vector), 1);
}

static ALWAYS_INLINE __m128i
to_words(u32x8 dwords)
{
   return _mm_packus_epi32(low_half(dwords & 0xffff),
                           high_half(dwords & 0xffff));
}

static ALWAYS_INLINE void
merge_vector(void *to, u32x8 value, uint32_t mask, unsigned lane_bytes)
{
   store_vector(to, choose(spread(mask, lane_bytes), value, load_vector(to)));
}

static ALWAYS_INLINE uint32_t
load_bytes(const uint8_t *from, unsigned bytes)
{
   uint32_t value = 0;

   memcpy(&value, from, bytes);
   return value;
}

/* Swaps rows and columns, in each 128-bit half. */
static ALWAYS_INLINE void
transpose(u32x8 rows[4])
{
   const __m256i a = _mm256_unpacklo_epi32(AS_INT(rows[0]), AS_INT(rows[1]));
   const __m256i b = _mm256_unpacklo_epi32(AS_INT(rows[2]), AS_INT(rows[3]));
   const __m256i c = _mm256_unpackhi_epi32(AS_INT(rows[0]), AS_INT(rows[1]));
   const __m256i d = _mm256_unpackhi_epi32(AS_INT(rows[2]), AS_INT(rows[3]));

   rows[0] = (u32x8)_mm256_unpacklo_epi64(a, b);
   rows[1] = (u32x8)_mm256_unpackhi_epi64(a, b);
   rows[2] = (u32x8)_mm256_unpacklo_epi64(c, d);
   rows[3] = (u32x8)_mm256_unpackhi_epi64(c, d);
}

static ALWAYS_INLINE __m128i
load_row(const uint8_t *from, unsigned bytes)
{
   if (bytes == 16)
      return _mm_loadu_si128((const void *)from);
   if (bytes == 8)
      return _mm_loadu_si64(from);
   return _mm_insert_epi32(_mm_loadu_si64(from), (int)load_bytes(from + 8, 4),
                           2);
}

/* Eight lanes of 8 to 16 bytes. Each dword of a lane goes to a vector of its
 * own.
 */
static ALWAYS_INLINE void
gather_rows(const uint8_t *host, u32x8 offsets, unsigned bytes, u32x8 rows[4])
{
#pragma GCC unroll 4
   for (unsigned i = 0; i < 4; i++) {
      rows[i] = (u32x8)_mm256_set_m128i(load_row(host + offsets[i + 4], bytes),
                                        load_row(host + offsets[i], bytes));
   }
   transpose(rows);
}

/* Eight lanes of up to four bytes. Gather instructions are slower. */
static ALWAYS_INLINE u32x8
gather_elements(const uint8_t *host, u32x8 offsets, unsigned bytes)
{
#define LANE(i) load_bytes(host + offsets[i], bytes)
   return (u32x8){LANE(0), LANE(1), LANE(2), LANE(3),
                  LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
}
