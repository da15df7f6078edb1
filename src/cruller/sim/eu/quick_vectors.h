/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Loads, masked stores and the shapes of handlers, for the files built with
 * AVX2.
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

#define HANDLER(name)                                                          \
   const struct eu_op *eu_quick_##name(struct eu_thread *thread,               \
                                       const struct eu_op *op)

static ALWAYS_INLINE struct pair
load(struct eu_thread *thread, const struct eu_op *op, unsigned index,
     unsigned lane_bytes)
{
   const unsigned where = op->src[index];

   if (where & EU_SCALAR) {
      const void *from = where == EU_NOWHERE ? (const void *)&op->imm
                                             : eu_at(thread, where - EU_SCALAR);
      const u32x8 value = lane_bytes == 8 ? (u32x8)_mm256_broadcast_sd(from)
                                          : splat(eu_load32(from));

      return (struct pair){value, value};
   }

   const uint8_t *from = eu_at(thread, where);

   return (struct pair){load_vector(from), load_vector(from + op->step)};
}

static ALWAYS_INLINE void
store(struct eu_thread *thread, const struct eu_op *op, struct pair value,
      unsigned lane_bytes)
{
   const unsigned lanes = 32 / lane_bytes;
   const uint32_t mask = eu_enabled(thread, op);
   uint8_t *to = eu_at(thread, op->dst);

   if (likely(mask == BITFIELD_MASK(2 * lanes))) {
      store_vector(to, value.low);
      store_vector(to + 32, value.high);
   } else if (mask == 1) {
      const uint64_t first = ((u64x4)value.low)[0];

      memcpy(to, &first, lane_bytes);
   } else if (mask == BITFIELD_MASK(lanes)) {
      store_vector(to, value.low);
   } else {
      merge_vector(to, value.low, mask, lane_bytes);
      if (mask >> lanes)
         merge_vector(to + 32, value.high, mask >> lanes, lane_bytes);
   }
}

/* `expression` sees its sources as a and b, of the given vector type. */
#define APPLY(type, expression, x, y)                                          \
   ({                                                                          \
      UNUSED const type a = (type)(x), b = (type)(y);                          \
      (u32x8)(expression);                                                     \
   })

#define APPLY_TO_PAIRS(type, expression, x, y)                                 \
   (struct pair)                                                               \
   {                                                                           \
      APPLY(type, expression, (x).low, (y).low),                               \
         APPLY(type, expression, (x).high, (y).high)                           \
   }

/* `mode` is the member of the thread that has the floating-point mode. */
#define BINARY_IN(mode, name, type, expression)                                \
   HANDLER(name)                                                               \
   {                                                                           \
      const unsigned size = sizeof(((type){0})[0]);                            \
                                                                               \
      ENTER(mode);                                                             \
      const struct pair x = load(thread, op, 0, size);                         \
      const struct pair y = load(thread, op, 1, size);                         \
      store(thread, op, APPLY_TO_PAIRS(type, expression, x, y), size);         \
      LEAVE(mode);                                                             \
      return eu_next(thread, op);                                              \
   }

#define ENTER(mode) eu_switch_mxcsr_if(mode, thread->mxcsr, thread->mode)
#define LEAVE(mode) eu_switch_mxcsr_if(mode, thread->mode, thread->mxcsr)
#define eu_switch_mxcsr_if(mode, from, to)                                     \
   if (EU_OFFSET(mode) != EU_OFFSET(mxcsr))                                    \
   eu_switch_mxcsr(from, to)

#define BINARY(name, type, expression) BINARY_IN(mxcsr, name, type, expression)

#define UNARY_IN(mode, name, type, expression)                                 \
   HANDLER(name)                                                               \
   {                                                                           \
      const unsigned size = sizeof(((type){0})[0]);                            \
                                                                               \
      ENTER(mode);                                                             \
      const struct pair x = load(thread, op, 0, size);                         \
      store(thread, op, APPLY_TO_PAIRS(type, expression, x, x), size);         \
      LEAVE(mode);                                                             \
      return eu_next(thread, op);                                              \
   }

#define UNARY(name, type, expression) UNARY_IN(mxcsr, name, type, expression)
