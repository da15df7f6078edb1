/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The math box, with errors as large as a kernel must expect, so that builtins
 * cannot lean on the host's libm. Each function is worked out almost exactly,
 * and then moved by an amount that depends only on the operand's bits.
 *
 * The loops are free of branches, for the compiler to vectorise, and use only
 * IEEE operations, so that every host gets the same bits.
 */

#include <math.h>

#include "util/u_math.h"

#include "eu_private.h"

/* Just under half an ULP at any significand: with the final rounding, the
 * error stays below 1 ULP and exact results stay exact.
 */
#define HALF_ULP 0x1.fp-26

/* The documented errors are 3 ULP for rsq and exp, and 0.0008 for the sine and
 * cosine (EU p.192-194). Strict mode has those. NEO's and Beignet's builtins
 * use these functions bare where OpenCL allows less, so otherwise they do
 * better.
 */
struct errors {
   double rsq, exp, trig;
};

static const struct errors documented = {5 * HALF_ULP, 5 * HALF_ULP, 0.00079};
static const struct errors relied_on = {3 * HALF_ULP, HALF_ULP, 0x1p-12};

/* Absolute from 0.5 to 2 and relative elsewhere; with the final rounding,
 * within the documented 2^-21.
 */
#define LOG_ERROR 0x1.8p-22

/* The largest cosine seen before Kaby Lake (Mesa's trig workaround). */
#define TRIG_OVERSHOOT 1.000027f

/* Adding this leaves the nearest integer in the low bits of a double. */
#define ROUNDER 0x1.8p52

/* From -1 to 1. */
static ALWAYS_INLINE double
noise(float x)
{
   uint32_t bits = (fui(x) & 0x7fffffff) * 0x9e3779b1u;

   bits = (bits ^ bits >> 15) * 0x85ebca6bu;
   return (int32_t)bits * 0x1p-31;
}

static ALWAYS_INLINE float
flush(float x, uint32_t smallest)
{
   return uif((fui(x) & 0x7fffffff) < smallest ? fui(x) & 0x80000000 : fui(x));
}

/* Past the next power of two, rounding would add a whole ULP and not a half,
 * and so break the documented bound.
 */
static ALWAYS_INLINE double
moved(double exact, double error)
{
   const double ceiling = 2 * uid(dui(exact) & dui(INFINITY));
   const double value = exact * (1 + error);

   return value > ceiling ? ceiling : value;
}

static ALWAYS_INLINE float
inverse(float x)
{
   return (float)((1 + noise(x) * HALF_ULP) / x);
}

static ALWAYS_INLINE float
square_root(float x)
{
   return (float)((1 + noise(x) * HALF_ULP) * sqrt((double)x));
}

static ALWAYS_INLINE float
inverse_root(float x, double most)
{
   const double error = fui(x) & 0x7fffff ? noise(x) * most : 0;

   return (float)moved(1 / sqrt((double)x), error);
}

static ALWAYS_INLINE float
exponential(float x, double most)
{
   const float above = x < -160 ? -160 : x;
   const double clamped = above > 160 ? 160 : above;
   const double shifted = clamped + ROUNDER;
   const double t = (clamped - (shifted - ROUNDER)) * M_LN2;
   const double series =
      1 +
      t * (1 +
           t * (1. / 2 +
                t * (1. / 6 +
                     t * (1. / 24 +
                          t * (1. / 120 + t * (1. / 720 + t * (1. / 5040 +
                                                               t / 40320)))))));

   return (float)(moved(series, noise(x) * most) *
                  uid((dui(shifted) + 1023) << 52));
}

static ALWAYS_INLINE float
logarithm(float x)
{
   const bool denormal = x < 0x1p-126f;
   const uint32_t bits = fui(x * (denormal ? 0x1p32f : 1));

   /* The significand runs from the root of a half to the root of 2. */
   const int32_t exponent = (int32_t)(bits - 0x3f3504f3) >> 23;
   const double m = uif(bits - ((uint32_t)exponent << 23));
   const double s = (m - 1) / (m + 1), z = s * s;
   const double exact =
      (exponent - (denormal ? 32 : 0)) +
      2 * M_LOG2E * s *
         (1 + z * (1. / 3 + z * (1. / 5 + z * (1. / 7 + z * (1. / 9)))));
   const float size = fabsf((float)exact);
   const float scale = bits & 0x7fffff ? (size > 1 ? size : 1) : 0;
   const float finite = (float)(exact + noise(x) * LOG_ERROR * scale);
   const float positive = x < INFINITY ? finite : x;
   const float other = x == 0 ? -INFINITY : NAN;

   return x > 0 ? positive : other;
}

/* `phase` is in half turns. */
static ALWAYS_INLINE float
sine(float x, double phase, float limit, double most)
{
   /* Far out, nothing is promised but the range. */
   const float near = fabsf(x) > 0x1p40f ? x * 0 : x;
   const double turns = near * M_1_PI + phase;
   const double shifted = turns + ROUNDER;
   const double t = (turns - (shifted - ROUNDER)) * M_PI, z = t * t;
   const double series =
      t * (1 - z * (1. / 6 - z * (1. / 120 - z * (1. / 5040 - z / 362880))));
   const float inexact =
      (float)(uid(dui(series) ^ dui(shifted) << 63) + noise(x) * most);
   const float above = inexact < -limit ? -limit : inexact;
   const float at_zero = phase == 0 ? x : 1;

   return x == 0 ? at_zero : above > limit ? limit : above;
}

static ALWAYS_INLINE void
run_lanes(enum isa_math function, struct eu_math_mode mode, unsigned lanes,
          const float *restrict x, const float *restrict y,
          float *restrict result)
{
   const uint32_t smallest = mode.flush ? 0x00800000 : 0;
   const float limit = mode.trig_exceeds_one ? TRIG_OVERSHOOT : 1;
   const struct errors most = mode.strict ? documented : relied_on;

#define EACH_LANE(expression)                                                  \
   for (unsigned i = 0; i < lanes; i++) {                                      \
      const float a = flush(x[i], smallest);                                   \
      UNUSED const float b = flush(y[i], smallest);                            \
      result[i] = flush(expression, smallest);                                 \
   }                                                                           \
   break

   switch (function) {
   case ISA_MATH_INV:
      EACH_LANE(inverse(a));
   case ISA_MATH_LOG:
      EACH_LANE(logarithm(a));
   case ISA_MATH_EXP:
      EACH_LANE(exponential(a, most.exp));
   case ISA_MATH_SQRT:
      EACH_LANE(square_root(a));
   case ISA_MATH_RSQ:
      EACH_LANE(inverse_root(a, most.rsq));
   case ISA_MATH_SIN:
      EACH_LANE(sine(a, 0, limit, most.trig));
   case ISA_MATH_COS:
      EACH_LANE(sine(a, 0.5, limit, most.trig));
   case ISA_MATH_FDIV:
      EACH_LANE(a * flush(inverse(b), smallest));
   default:
      EACH_LANE(exponential(b * logarithm(fabsf(a)), most.exp));
   }
}

/* A lane's steps wait for each other, so the more lanes at once the better. */
EU_CLONES("avx512f", "avx2")
static void
run_sixteen(enum isa_math function, struct eu_math_mode mode,
            const float *restrict x, const float *restrict y,
            float *restrict result)
{
   run_lanes(function, mode, 16, x, y, result);
}

EU_CLONES("avx2")
static void
run_eight(enum isa_math function, struct eu_math_mode mode,
          const float *restrict x, const float *restrict y,
          float *restrict result)
{
   run_lanes(function, mode, 8, x, y, result);
}

void
eu_math_box(enum isa_math function, struct eu_math_mode mode, unsigned lanes,
            const float *x, const float *y, float *result)
{
   if (lanes == 8) {
      run_eight(function, mode, x, y, result);
      return;
   }

   for (unsigned i = 0; i < lanes; i += 16)
      run_sixteen(function, mode, x + i, y + i, result + i);
}
