/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * ALU handlers on AVX2. See quick.h.
 */

#include "quick_vectors.h"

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

static ALWAYS_INLINE void
store_comparison(struct eu_thread *thread, const struct eu_op *op,
                 struct pair holds, unsigned lane_bytes)
{
   const uint32_t invert = -(uint32_t)op->invert;
   const uint32_t bits = gather_bits(holds.low, lane_bytes) |
                         gather_bits(holds.high, lane_bytes) << 32 / lane_bytes;

   if (op->dst != EU_NOWHERE) {
      store(thread, op, (struct pair){holds.low ^ invert, holds.high ^ invert},
            lane_bytes);
   }
   eu_write_flags(thread, op, eu_enabled(thread, op), bits ^ invert);
}

#define COMPARE_IN(mode, name, type, expression)                               \
   HANDLER(name)                                                               \
   {                                                                           \
      const unsigned size = sizeof(((type){0})[0]);                            \
                                                                               \
      ENTER(mode);                                                             \
      const struct pair x = load(thread, op, 0, size);                         \
      const struct pair y = load(thread, op, 1, size);                         \
      store_comparison(thread, op, APPLY_TO_PAIRS(type, expression, x, y),     \
                       size);                                                  \
      LEAVE(mode);                                                             \
      return eu_next(thread, op);                                              \
   }

#define COMPARE(name, type, expression)                                        \
   COMPARE_IN(mxcsr, name, type, expression)

UNARY(mov, u32x8, a)
UNARY(abs, u32x8, _mm256_abs_epi32(AS_INT(a)))
BINARY(add, u32x8, a + b)
BINARY(sub, u32x8, a - b)
BINARY(mul, u32x8, (a * b))
BINARY(and, u32x8, (a & b))
BINARY(or, u32x8, a | b)
BINARY(xor, u32x8, a ^ b)
BINARY(shl, u32x8, a << (b & 31))
BINARY(shr, u32x8, a >> (b & 31))
BINARY(asr, i32x8, a >> (b & 31))
BINARY(rol, u32x8, a << (b & 31) | a >> (-b & 31))
BINARY(ror, u32x8, a >> (b & 31) | a << (-b & 31))
BINARY(imin, u32x8, _mm256_min_epi32(AS_INT(a), AS_INT(b)))
BINARY(imax, u32x8, _mm256_max_epi32(AS_INT(a), AS_INT(b)))
BINARY(umin, u32x8, _mm256_min_epu32(AS_INT(a), AS_INT(b)))
BINARY(umax, u32x8, _mm256_max_epu32(AS_INT(a), AS_INT(b)))
COMPARE(equal, u32x8, a == b)
COMPARE(iless, i32x8, a < b)
COMPARE(uless, u32x8, a < b)

UNARY(mov64, u64x4, a)
BINARY(add64, u64x4, a + b)
BINARY(sub64, u64x4, a - b)
BINARY(mul64, u64x4, (a * b))
BINARY(and64, u64x4, (a & b))
BINARY(or64, u64x4, a | b)
BINARY(xor64, u64x4, a ^ b)
BINARY(shl64, u64x4, a << (b & 63))
BINARY(shr64, u64x4, a >> (b & 63))
BINARY(asr64, i64x4, (i64x4)((u64x4)(a ^ (a < 0)) >> (u64x4)(b & 63)) ^ (a < 0))
COMPARE(equal64, u64x4, a == b)
COMPARE(iless64, i64x4, a < b)
COMPARE(uless64, u64x4, a < b)

/* Multiplying by one flushes a denormal, if the mode says so. */
static ALWAYS_INLINE __m256
pick_number(__m256 a, __m256 b, __m256 holds)
{
   __m256 one = _mm256_set1_ps(1);

   __asm__("" : "+x"(one));
   return one *
          _mm256_blendv_ps(
             b, a, _mm256_or_ps(holds, _mm256_cmp_ps(b, b, _CMP_UNORD_Q)));
}

BINARY(fadd, __m256, a + b)
BINARY(fsub, __m256, a - b)
BINARY(fmul, __m256, (a * b))
BINARY(fmin, __m256, pick_number(a, b, _mm256_cmp_ps(a, b, _CMP_LT_OQ)))
BINARY(fmax, __m256, pick_number(a, b, _mm256_cmp_ps(a, b, _CMP_GE_OQ)))
UNARY(fsat, __m256,
      _mm256_min_ps(_mm256_max_ps(a, _mm256_setzero_ps()), _mm256_set1_ps(1)))
UNARY(frc, __m256, a - _mm256_floor_ps(a))
UNARY(rndd, __m256, _mm256_floor_ps(a))
UNARY(rndu, __m256, _mm256_ceil_ps(a))
UNARY(rnde, __m256, _mm256_round_ps(a, _MM_FROUND_NINT))
UNARY(rndz, __m256, _mm256_round_ps(a, _MM_FROUND_TRUNC))
COMPARE(fequal, __m256, a == b)
COMPARE(fless, __m256, a < b)
COMPARE(fless_equal, __m256, a <= b)

BINARY_IN(mxcsr_double, dadd, __m256d, a + b)
BINARY_IN(mxcsr_double, dmul, __m256d, (a * b))
COMPARE_IN(mxcsr_double, dequal, __m256d, a == b)
COMPARE_IN(mxcsr_double, dless, __m256d, a < b)
COMPARE_IN(mxcsr_double, dless_equal, __m256d, a <= b)

/* The op's field has the signs to flip: of the addend, and of the product. */
HANDLER(fmad)
{
   const struct pair a = load(thread, op, 0, 4), b = load(thread, op, 1, 4),
                     c = load(thread, op, 2, 4);
   const u32x8 addend = splat(op->field.mask), product = splat(op->field.sign);
   const struct pair sum = {
      (u32x8)_mm256_fmadd_ps(AS_FLOAT(b.low ^ product), AS_FLOAT(c.low),
                             AS_FLOAT(a.low ^ addend)),
      (u32x8)_mm256_fmadd_ps(AS_FLOAT(b.high ^ product), AS_FLOAT(c.high),
                             AS_FLOAT(a.high ^ addend)),
   };

   store(thread, op, sum, 4);
   return eu_next(thread, op);
}

HANDLER(dmad)
{
   ENTER(mxcsr_double);
   const struct pair a = load(thread, op, 0, 8), b = load(thread, op, 1, 8),
                     c = load(thread, op, 2, 8);
   const u32x8 addend = (u32x8)((u64x4)splat(op->field.mask) << 32);
   const u32x8 product = (u32x8)((u64x4)splat(op->field.sign) << 32);
   const struct pair sum = {
      (u32x8)_mm256_fmadd_pd(AS_DOUBLE(b.low ^ product), AS_DOUBLE(c.low),
                             AS_DOUBLE(a.low ^ addend)),
      (u32x8)_mm256_fmadd_pd(AS_DOUBLE(b.high ^ product), AS_DOUBLE(c.high),
                             AS_DOUBLE(a.high ^ addend)),
   };

   store(thread, op, sum, 8);
   LEAVE(mxcsr_double);
   return eu_next(thread, op);
}

HANDLER(math)
{
   const struct pair x = load(thread, op, 0, 4), y = load(thread, op, 1, 4);
   const uint32_t nearest = thread->mxcsr & ~_MM_ROUND_MASK;
   struct pair result = x;

   if (nearest != thread->mxcsr && !eu_check_math_rounding(thread, op))
      return NULL;

   eu_switch_mxcsr(thread->mxcsr, nearest);
   eu_math_box(op->function, eu_math_mode(thread), op->step ? 16 : 8,
               (const float *)&x, (const float *)&y, (float *)&result);
   eu_switch_mxcsr(nearest, thread->mxcsr);
   store(thread, op, result, 4);
   return op + 1;
}

static ALWAYS_INLINE const struct eu_op *
run_select(struct eu_thread *thread, const struct eu_op *op, unsigned size)
{
   const uint32_t flags = eu_read_flags(thread, op);
   const struct pair a = load(thread, op, 0, size);
   const struct pair b = load(thread, op, 1, size);
   const struct pair chosen = {
      choose(spread(flags, size), a.low, b.low),
      choose(spread(flags >> 32 / size, size), a.high, b.high),
   };

   store(thread, op, chosen, size);
   return eu_next(thread, op);
}

HANDLER(sel)
{
   return run_select(thread, op, 4);
}

HANDLER(sel64)
{
   return run_select(thread, op, 8);
}

static ALWAYS_INLINE const struct eu_op *
store_with_acc(struct eu_thread *thread, const struct eu_op *op, u32x8 result,
               struct pair acc)
{
   const uint32_t mask = eu_enabled(thread, op);
   uint8_t *low = eu_at(thread, op->src[2]);

   if (op->dst != EU_NOWHERE)
      store(thread, op, (struct pair){result, result}, 4);
   merge_vector(low, acc.low, mask, 4);
   merge_vector(low + sizeof(thread->acc), acc.high, mask, 4);
   return eu_next(thread, op);
}

HANDLER(addc)
{
   const u32x8 a = load(thread, op, 0, 4).low, b = load(thread, op, 1, 4).low;

   return store_with_acc(thread, op, a + b,
                         (struct pair){(u32x8)(a + b < a) & 1, splat(0)});
}

HANDLER(subb)
{
   const u32x8 a = load(thread, op, 0, 4).low, b = load(thread, op, 1, 4).low;

   return store_with_acc(thread, op, a - b,
                         (struct pair){(u32x8)(a < b) & 1, splat(0)});
}

/* The low and high dwords of each lane's product. */
static ALWAYS_INLINE struct pair
multiply_wide(u32x8 a, u32x8 b, enum eu_product kind)
{
   const u64x4 even = (u64x4)_mm256_mul_epu32(AS_INT(a), AS_INT(b));
   const __m256i odd =
      _mm256_mul_epu32(AS_INT((u64x4)a >> 32), AS_INT((u64x4)b >> 32));
   u32x8 high = (u32x8)_mm256_blend_epi32(AS_INT(even >> 32), odd, 0xaa);

   if (kind & EU_PRODUCT_SIGNED_0)
      high -= (u32x8)((i32x8)a >> 31) & b;
   if (kind & EU_PRODUCT_SIGNED_1)
      high -= (u32x8)((i32x8)b >> 31) & a;
   return (struct pair){a * b, high};
}

HANDLER(mul_acc)
{
   const u32x8 a = load(thread, op, 0, 4).low, b = load(thread, op, 1, 4).low;

   return store_with_acc(thread, op, a, multiply_wide(a, b, op->function));
}

HANDLER(mach)
{
   const u32x8 a = load(thread, op, 0, 4).low, b = load(thread, op, 1, 4).low;
   const uint8_t *acc = eu_at(thread, op->src[2]);
   const struct pair product = multiply_wide(a, b & 0xffff0000, op->function);
   const u32x8 low = product.low + load_vector(acc);
   const u32x8 high = product.high + load_vector(acc + sizeof(thread->acc)) -
                      (u32x8)(low < product.low);

   return store_with_acc(thread, op, high, (struct pair){low, high});
}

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

UNARY(h2f, u32x8, _mm256_cvtph_ps(to_words(a)))
UNARY_IN(mxcsr_exact, f2h, __m256,
         _mm256_cvtepu16_epi32(_mm256_cvtps_ph(a, _MM_FROUND_CUR_DIRECTION)))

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

/* Bytes or words, `shift` bytes apart. */
HANDLER(put_each)
{
   const struct pair x = load(thread, op, 0, 4);
   uint8_t *to = eu_at(thread, op->dst);
   uint32_t values[16];

   memcpy(values, &x, sizeof(values));
   u_foreach_bit(lane, eu_enabled(thread, op)) {
      if (op->field.mask == UINT8_MAX)
         to[(size_t)lane * op->shift] = values[lane];
      else
         memcpy(&to[(size_t)lane * op->shift], &values[lane], 2);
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
