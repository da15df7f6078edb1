/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Handlers on AVX2 that change the type or the layout of lanes. See quick.h.
 */

#include "quick_vectors.h"

static ALWAYS_INLINE u32x8
float_to_signed(__m256 x)
{
   /* What does not fit comes out as INT32_MIN. */
   return ((u32x8)_mm256_cvttps_epi32(x) ^ (u32x8)(x >= 0x1p31f)) &
          (u32x8)_mm256_cmp_ps(x, x, _CMP_ORD_Q);
}

static ALWAYS_INLINE u32x8
float_to_unsigned(__m256 x)
{
   const u32x8 small = (u32x8)_mm256_cvttps_epi32(x);
   const u32x8 large = (u32x8)_mm256_cvttps_epi32(x - 0x1p31f) | 0x80000000;

   return (choose((u32x8)(x < 0x1p31f), small, large) | (u32x8)(x >= 0x1p32f)) &
          (u32x8)(x > 0);
}

UNARY(i2f, u32x8, _mm256_cvtepi32_ps(AS_INT(a)))
UNARY(u2f, u32x8,
      _mm256_cvtepi32_ps(AS_INT(a >> 16)) * 65536 +
         _mm256_cvtepi32_ps(AS_INT(a & 0xffff)))
UNARY(f2i, __m256, float_to_signed(a))
UNARY(f2u, __m256, float_to_unsigned(a))

/* Arithmetic on halves, marked by `invert`, may flush them. */
static ALWAYS_INLINE u32x8
flush_halves(const struct eu_thread *thread, const struct eu_op *op,
             u32x8 halves)
{
   if (!op->invert || (thread->control[0] & EU_CR0_HALF_DENORMALS))
      return halves;
   return halves & ((u32x8)((halves & 0x7c00) != 0) | 0x8000);
}

UNARY(h2f, u32x8, _mm256_cvtph_ps(to_words(flush_halves(thread, op, a))))
UNARY_IN(mxcsr_exact, f2h, __m256,
         flush_halves(thread, op,
                      (u32x8)_mm256_cvtepu16_epi32(
                         _mm256_cvtps_ph(a, _MM_FROUND_CUR_DIRECTION))))

/* From eight dwords to eight qwords. */
#define WIDEN(mode, name, type, convert)                                       \
   HANDLER(name)                                                               \
   {                                                                           \
      ENTER(mode);                                                             \
      const u32x8 x = load(thread, op, 0, 4).low;                              \
      store(thread, op,                                                        \
            (struct pair){(u32x8)convert((type)low_half(x)),                   \
                          (u32x8)convert((type)high_half(x))},                 \
            8);                                                                \
      LEAVE(mode);                                                             \
      return eu_next(thread, op);                                              \
   }

WIDEN(mxcsr, i2i64, __m128i, _mm256_cvtepi32_epi64)
WIDEN(mxcsr, u2u64, __m128i, _mm256_cvtepu32_epi64)
WIDEN(mxcsr, i2d, __m128i, _mm256_cvtepi32_pd)
WIDEN(mxcsr_exact, f2d, __m128, _mm256_cvtps_pd)

HANDLER(d2f)
{
   ENTER(mxcsr_exact);
   const struct pair x = load(thread, op, 0, 8);
   const u32x8 floats = (u32x8)_mm256_set_m128(
      _mm256_cvtpd_ps(AS_DOUBLE(x.high)), _mm256_cvtpd_ps(AS_DOUBLE(x.low)));

   store(thread, op, (struct pair){floats, floats}, 4);
   LEAVE(mxcsr_exact);
   return eu_next(thread, op);
}

static ALWAYS_INLINE int64_t
double_to_signed(double x)
{
   if (x >= 0x1p63)
      return INT64_MAX;
   return x > -0x1p63 ? (int64_t)x : x < 0 ? INT64_MIN : 0;
}

static ALWAYS_INLINE uint64_t
double_to_unsigned(double x)
{
   return x >= 0x1p64 ? UINT64_MAX : x > 0 ? (uint64_t)x : 0;
}

/* From eight qwords, for which AVX2 has no conversions. */
#define EACH_QWORD(name, from, to, convert)                                    \
   HANDLER(name)                                                               \
   {                                                                           \
      const union {                                                            \
         struct pair vectors;                                                  \
         from lanes[8];                                                        \
      } x = {load(thread, op, 0, 8)};                                          \
      union {                                                                  \
         struct pair vectors;                                                  \
         to lanes[8];                                                          \
      } result = {x.vectors};                                                  \
                                                                               \
      for (unsigned lane = 0; lane < 8; lane++)                                \
         result.lanes[lane] = convert(x.lanes[lane]);                          \
      store(thread, op, result.vectors, sizeof(to));                           \
      return op + 1;                                                           \
   }

EACH_QWORD(i642f, int64_t, float, (float))
EACH_QWORD(u642f, uint64_t, float, (float))
EACH_QWORD(i642d, int64_t, double, (double))
EACH_QWORD(u642d, uint64_t, double, (double))
EACH_QWORD(d2i64, double, int64_t, double_to_signed)
EACH_QWORD(d2u64, double, uint64_t, double_to_unsigned)

static ALWAYS_INLINE const struct eu_op *
store_field(struct eu_thread *thread, const struct eu_op *op, struct pair x,
            unsigned shift)
{
   const u32x8 mask = splat(op->field.mask), sign = splat(op->field.sign);

   store(thread, op,
         APPLY_TO_PAIRS(u32x8, ((a >> shift & mask) ^ sign) - sign, x, x), 4);
   return eu_next(thread, op);
}

HANDLER(get1)
{
   const uint8_t *from = eu_at(thread, op->src[0]);
   const struct pair x = {
      (u32x8)_mm256_cvtepu8_epi32(_mm_loadu_si64(from)),
      (u32x8)_mm256_cvtepu8_epi32(_mm_loadu_si64(from + op->step / 4)),
   };

   return store_field(thread, op, x, 0);
}

HANDLER(get2)
{
   const __m128i *from = (const void *)eu_at(thread, op->src[0]);
   const struct pair x = {
      (u32x8)_mm256_cvtepu16_epi32(_mm_loadu_si128(from)),
      (u32x8)_mm256_cvtepu16_epi32(_mm_loadu_si128(from + op->step / 32)),
   };

   return store_field(thread, op, x, op->shift);
}

HANDLER(get4)
{
   return store_field(thread, op, load(thread, op, 0, 4), op->shift);
}

HANDLER(get8)
{
   const struct pair x = load(thread, op, 0, 8);
   const u32x8 dwords = even_dwords((u32x8)((u64x4)x.low >> op->shift),
                                    (u32x8)((u64x4)x.high >> op->shift));

   return store_field(thread, op, (struct pair){dwords, dwords}, 0);
}

HANDLER(get_each)
{
   const struct eu_region *region = op->region;
   const uint8_t *from = eu_at(thread, op->src[0]);
   const u32x8 mask = splat(region->mask), sign = splat(region->sign);
   union {
      struct pair vectors;
      uint32_t lanes[16];
   } x;

   for (unsigned lane = 0; lane < 16; lane++)
      x.lanes[lane] = eu_load32(from + region->offsets[lane]);

   store(
      thread, op,
      APPLY_TO_PAIRS(u32x8, ((a & mask) ^ sign) - sign, x.vectors, x.vectors),
      4);
   return op + 1;
}

static ALWAYS_INLINE void
merge_words(uint8_t *to, u32x8 value, u32x8 field)
{
   __m128i *words = (void *)to;

   _mm_storeu_si128(words, _mm_blendv_epi8(_mm_loadu_si128(words),
                                           to_words(value), to_words(field)));
}

HANDLER(put2)
{
   const struct pair x = load(thread, op, 0, 4);
   const uint32_t mask = eu_enabled(thread, op);
   const u32x8 field = splat(op->field.mask << op->shift);
   uint8_t *to = eu_at(thread, op->dst);

   merge_words(to, x.low << op->shift, field & spread(mask, 4));
   if (mask >> 8)
      merge_words(to + 16, x.high << op->shift, field & spread(mask >> 8, 4));
   return eu_next(thread, op);
}

HANDLER(put4)
{
   const struct pair x = load(thread, op, 0, 4);
   const uint8_t *to = eu_at(thread, op->dst);
   const struct pair old = {load_vector(to), load_vector(to + op->step)};
   const u32x8 field = splat(op->field.mask << op->shift);

   store(thread, op,
         APPLY_TO_PAIRS(u32x8, choose(field, a << op->shift, b), x, old), 4);
   return eu_next(thread, op);
}

HANDLER(put8)
{
   const u32x8 dwords = load(thread, op, 0, 4).low;
   const uint8_t *to = eu_at(thread, op->dst);
   const struct pair x = {
      (u32x8)((u64x4)_mm256_cvtepu32_epi64(low_half(dwords)) << op->shift),
      (u32x8)((u64x4)_mm256_cvtepu32_epi64(high_half(dwords)) << op->shift),
   };
   const struct pair old = {load_vector(to), load_vector(to + 32)};
   const u32x8 field = (u32x8)_mm256_set1_epi64x(
      (int64_t)((uint64_t)op->field.mask << op->shift));

   store(thread, op, APPLY_TO_PAIRS(u32x8, choose(field, a, b), x, old), 8);
   return eu_next(thread, op);
}

/* Bytes, words or dwords, `shift` bytes apart. */
HANDLER(put_each)
{
   const struct pair x = load(thread, op, 0, 4);
   uint8_t *to = eu_at(thread, op->dst);
   uint32_t values[16];

   memcpy(values, &x, sizeof(values));
   u_foreach_bit(lane, eu_enabled(thread, op)) {
      if (op->field.mask == UINT8_MAX)
         to[(size_t)lane * op->shift] = values[lane];
      else if (op->field.mask == UINT16_MAX)
         memcpy(&to[(size_t)lane * op->shift], &values[lane], 2);
      else
         memcpy(&to[(size_t)lane * op->shift], &values[lane], 4);
   }
   return op + 1;
}

/* A vector immediate, in the field's mask. */
HANDLER(nibbles)
{
   const u32x8 shifts = {0, 4, 8, 12, 16, 20, 24, 28};
   const u32x8 sign = splat(op->field.sign);
   const u32x8 values = ((splat(op->field.mask) >> shifts & 0xf) ^ sign) - sign;

   store(thread, op, (struct pair){values, values}, 4);
   return eu_next(thread, op);
}

/* Faults, and so the rules, are the general handler's. */
HANDLER(gather)
{
   const uint16_t *addresses = (const void *)eu_at(thread, op->src[1]);
   union {
      struct pair vectors;
      uint32_t lanes[16];
   } values = {0};

   u_foreach_bit(lane, eu_enabled(thread, op)) {
      const uint32_t offset = addresses[op->invert ? lane : 0] + op->imm;

      if (offset >= EU_GRF_BYTES || offset % 4)
         return eu_run_general(thread, op);
      values.lanes[lane] = eu_load32(thread->grf + offset);
   }

   store(thread, op, values.vectors, 4);
   return op + 1;
}
