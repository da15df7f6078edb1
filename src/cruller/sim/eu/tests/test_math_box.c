/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The math box stays within its bounds, measured against libm's doubles, and
 * comes near enough to them that a builtin which ignores them fails.
 */

#include <math.h>

#include "cruller/util/cruller_test.h"
#include "util/u_math.h"

#include "../eu_private.h"

static bool strict;

static float
box(enum isa_math function, float x, float y, bool old_trig)
{
   const struct eu_math_mode mode = {true, old_trig, strict};
   float xs[8] = {x}, ys[8] = {y}, results[8];

   eu_math_box(function, mode, 8, xs, ys, results);
   return results[0];
}

static double
inverse(double x)
{
   return 1 / x;
}

static double
inverse_root(double x)
{
   return 1 / sqrt(x);
}

enum measure {
   ULPS,
   ABSOLUTE,
   RELATIVE
};

static void
test_bounds(void)
{
   static const struct {
      enum isa_math function;
      enum measure measure;
      double (*exact)(double);
      float low, high;
      double least, most;
      bool strict;
   } cases[] = {
      {ISA_MATH_INV, ULPS, inverse, 1e-30f, 1e30f, 0.8, 1},
      {ISA_MATH_SQRT, ULPS, sqrt, 1e-30f, 1e30f, 0.8, 1},
      {ISA_MATH_RSQ, ULPS, inverse_root, 1e-30f, 1e30f, 1.7, 2},
      {ISA_MATH_EXP, ULPS, exp2, 1e-3f, 127, 0.8, 1},
      {ISA_MATH_EXP, ULPS, exp2, -1e-3f, -125, 0.8, 1},
      {ISA_MATH_LOG, ABSOLUTE, log2, 0.5f, 2, 0x1p-22, 0x1p-21},
      {ISA_MATH_LOG, RELATIVE, log2, 2, 1e38f, 0x1p-22, 0x1p-21},
      {ISA_MATH_LOG, RELATIVE, log2, 1e-37f, 0.5f, 0x1p-22, 0x1p-21},
      {ISA_MATH_SIN, ABSOLUTE, sin, 1e-3f, 314, 0x1p-13, 0x1p-11},
      {ISA_MATH_COS, ABSOLUTE, cos, -1e-3f, -314, 0x1p-13, 0x1p-11},
      {ISA_MATH_RSQ, ULPS, inverse_root, 1e-30f, 1e30f, 2.5, 3, true},
      {ISA_MATH_EXP, ULPS, exp2, 1e-3f, 127, 2.5, 3, true},
      {ISA_MATH_EXP, ULPS, exp2, -1e-8f, -1e-6f, 2.5, 3, true},
      {ISA_MATH_SIN, ABSOLUTE, sin, 1e-3f, 314, 0.0007, 0.0008, true},
   };
   uint64_t seed = 3;

   for (unsigned c = 0; c < ARRAY_SIZE(cases); c++) {
      const uint32_t low = fui(cases[c].low), high = fui(cases[c].high);
      double worst = 0;

      strict = cases[c].strict;

      for (unsigned i = 0; i < 100000; i++) {
         const float x = uif(low + test_random(&seed) % (high - low));
         const double exact = cases[c].exact(x);
         const double unit = cases[c].measure == ULPS
                                ? ldexp(1, ilogb(exact) - 23)
                             : cases[c].measure == RELATIVE ? fabs(exact)
                                                            : 1;
         const double error =
            fabs(box(cases[c].function, x, 0, false) - exact) / unit;

         worst = isnan(error) ? INFINITY : MAX2(worst, error);
      }
      CHECK_MSG(worst >= cases[c].least && worst <= cases[c].most,
                "case %u: the worst error is %g", c, worst);
   }

   strict = false;
}

/* From the tables of the Ivy Bridge PRM, volume 4 part 3, p.192-194. */
static void
test_special_values(void)
{
   static const struct {
      enum isa_math function;
      float x, y, result;
   } cases[] = {
      {ISA_MATH_INV, -0.0f, 0, -INFINITY},
      {ISA_MATH_INV, 1e-40f, 0, INFINITY},
      {ISA_MATH_INV, -INFINITY, 0, -0.0f},
      {ISA_MATH_INV, 4, 0, 0.25f},
      {ISA_MATH_LOG, -0.0f, 0, -INFINITY},
      {ISA_MATH_LOG, -1, 0, NAN},
      {ISA_MATH_LOG, INFINITY, 0, INFINITY},
      {ISA_MATH_LOG, 1, 0, 0},
      {ISA_MATH_EXP, -INFINITY, 0, 0},
      {ISA_MATH_EXP, INFINITY, 0, INFINITY},
      {ISA_MATH_EXP, 0, 0, 1},
      {ISA_MATH_EXP, NAN, 0, NAN},
      {ISA_MATH_SQRT, -0.0f, 0, -0.0f},
      {ISA_MATH_SQRT, -1, 0, NAN},
      {ISA_MATH_RSQ, -0.0f, 0, -INFINITY},
      {ISA_MATH_RSQ, INFINITY, 0, 0},
      {ISA_MATH_SIN, -0.0f, 0, -0.0f},
      {ISA_MATH_SIN, INFINITY, 0, NAN},
      {ISA_MATH_COS, 0, 0, 1},
      {ISA_MATH_COS, NAN, 0, NAN},
      {ISA_MATH_POW, 0, 0, NAN},
      {ISA_MATH_POW, 1, INFINITY, NAN},
      {ISA_MATH_POW, -2, 3, 8},
      {ISA_MATH_POW, 0, -1, INFINITY},
      {ISA_MATH_FDIV, INFINITY, INFINITY, NAN},

      /* The reciprocal is a denormal, and is flushed. */
      {ISA_MATH_FDIV, 0x1p127f, 0x1p127f, 0},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      const float result =
         box(cases[i].function, cases[i].x, cases[i].y, false);

      CHECK_MSG(isnan(cases[i].result) ? isnan(result)
                                       : fui(result) == fui(cases[i].result),
                "case %u gives %g", i, result);
   }
}

static void
test_cosine_range(void)
{
   float largest[2] = {0};

   for (unsigned i = 0; i < 2000; i++) {
      const float cosine = box(ISA_MATH_COS, (float)i * 1e-6f, 0, i % 2);

      largest[i % 2] = MAX2(largest[i % 2], cosine);
   }
   CHECK(largest[0] == 1);
   CHECK(largest[1] > 1 && largest[1] * 0.99997f <= 1);
}

int
main(void)
{
   test_bounds();
   test_special_values();
   test_cosine_range();
   return test_result();
}
