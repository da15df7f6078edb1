/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * ALU handlers on AVX2. See quick.h.
 */

#include "util/u_math.h"

#include "quick_vectors.h"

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

/* For what AVX2 has no instruction. */
#define EACH_LANE(name, expression)                                            \
   HANDLER(name)                                                               \
   {                                                                           \
      union {                                                                  \
         struct pair vectors;                                                  \
         uint32_t lanes[16];                                                   \
      } x = {load(thread, op, 0, 4)};                                          \
                                                                               \
      u_foreach_bit(lane, eu_enabled(thread, op)) {                            \
         const uint32_t a = x.lanes[lane];                                     \
         x.lanes[lane] = expression;                                           \
      }                                                                        \
      store(thread, op, x.vectors, 4);                                         \
      return op + 1;                                                           \
   }

EACH_LANE(lzd, 32 - util_last_bit(a))
EACH_LANE(fbl, ffs((int)a) - 1)
EACH_LANE(bfrev, util_bitreverse(a))
EACH_LANE(cbit, util_bitcount(a))

static ALWAYS_INLINE __m128i
divide_four(__m128i a, __m128i b, bool is_signed)
{
   /* Unsigned dwords pass through the signed conversions, moved down. */
   const __m128i flip = _mm_set1_epi32(is_signed ? 0 : INT32_MIN);
   const double bias = is_signed ? 0 : 0x1p31;
   const __m256d quotient = (_mm256_cvtepi32_pd(a ^ flip) + bias) /
                            (_mm256_cvtepi32_pd(b ^ flip) + bias);

   return _mm256_cvttpd_epi32(_mm256_round_pd(quotient, _MM_FROUND_TRUNC) -
                              bias) ^
          flip;
}

/* No rounding takes a quotient of dwords, as a double, to the next integer. */
static ALWAYS_INLINE u32x8
divide(const struct eu_op *op, u32x8 a, u32x8 b, bool is_signed)
{
   const u32x8 quotient = (u32x8)_mm256_set_m128i(
      divide_four(high_half(a), high_half(b), is_signed),
      divide_four(low_half(a), low_half(b), is_signed));

   return choose((u32x8)(b == 0), splat(EU_POISON),
                 op->function == ISA_MATH_INT_REMAINDER ? a - quotient * b
                                                        : quotient);
}

BINARY(idiv, u32x8, divide(op, a, b, true))
BINARY(udiv, u32x8, divide(op, a, b, false))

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
BINARY(imin64, i64x4, choose((u32x8)(a < b), (u32x8)a, (u32x8)b))
BINARY(imax64, i64x4, choose((u32x8)(a < b), (u32x8)b, (u32x8)a))
BINARY(umin64, u64x4, choose((u32x8)(a < b), (u32x8)a, (u32x8)b))
BINARY(umax64, u64x4, choose((u32x8)(a < b), (u32x8)b, (u32x8)a))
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

static ALWAYS_INLINE __m256d
pick_double(__m256d a, __m256d b, i64x4 holds)
{
   __m256d one = _mm256_set1_pd(1);

   __asm__("" : "+x"(one));
   return one *
          _mm256_blendv_pd(
             b, a,
             _mm256_or_pd(AS_DOUBLE(holds), _mm256_cmp_pd(b, b, _CMP_UNORD_Q)));
}

BINARY_IN(mxcsr_double, dmin, __m256d, pick_double(a, b, (i64x4)(a < b)))
BINARY_IN(mxcsr_double, dmax, __m256d, pick_double(a, b, (i64x4)(a >= b)))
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

/* Rounds to odd, so that rounding to the nearest half afterwards is right. */
static ALWAYS_INLINE u32x8
add_for_half(const struct eu_thread *thread, __m256 a, __m256 b)
{
   const __m256 sum = a + b, from_b = sum - a;
   const __m256 error = (a - (sum - from_b)) + (b - from_b);
   const u32x8 inexact =
      (u32x8)_mm256_cmp_ps(error, _mm256_setzero_ps(), _CMP_NEQ_OQ) & 1;

   if (eu_rounding(thread) != EU_ROUND_NEAREST)
      return (u32x8)sum;
   return ((u32x8)sum - (((u32x8)sum ^ (u32x8)error) >> 31 & inexact)) |
          inexact;
}

HANDLER(hmad)
{
   const struct pair a = load(thread, op, 0, 4), b = load(thread, op, 1, 4),
                     c = load(thread, op, 2, 4);
   const u32x8 addend = splat(op->field.mask), product = splat(op->field.sign);
   const struct pair sum = {
      add_for_half(thread, AS_FLOAT(b.low ^ product) * AS_FLOAT(c.low),
                   AS_FLOAT(a.low ^ addend)),
      add_for_half(thread, AS_FLOAT(b.high ^ product) * AS_FLOAT(c.high),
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

HANDLER(macl)
{
   const u32x8 a = load(thread, op, 0, 4).low, b = load(thread, op, 1, 4).low;
   const u32x8 low =
      a * (b & 0xffff0000) + load_vector(eu_at(thread, op->src[2]));

   store(thread, op, (struct pair){low, low}, 4);
   return eu_next(thread, op);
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
