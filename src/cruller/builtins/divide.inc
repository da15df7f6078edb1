/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Correctly rounded division and square root of T, by Newton's method from the
 * math box's estimates, and the reciprocal square root.
 */

/* For operands so moderate that y fits a float and no residual underflows. */
HELPER T
moderate_quotient(T x, T y)
{
   T inverse = __cruller_frcp(roughly(y));
   const T error = fma(-y, inverse, (T)1);

   inverse = fma(fma(error, error, error), inverse, inverse);
   T quotient = x * inverse;
   quotient = fma(fma(-y, quotient, x), inverse, quotient);

   /* Markstein: given a quotient within 1 ULP and the correctly rounded
    * inverse, one more step rounds correctly. The iteration finds that inverse
    * for every mantissa but the one of all ones.
    */
   const BITS mantissa = ((BITS)1 << MANTISSA_BITS) - 1;
   const bool all_ones = (~__builtin_astype(y, BITS) & mantissa) == 0;

   inverse = fma(fma(-y, inverse, (T)1), inverse, inverse);
   inverse = __builtin_astype(__builtin_astype(inverse, BITS) | all_ones, T);
   return fma(fma(-y, quotient, x), inverse, quotient);
}

/* Rounds x / y, which rounded to the quotient, to where a denormal result
 * would have its last bit, which is where the grid has its own.
 */
HELPER T
round_to_grid(T x, T y, T quotient, T grid)
{
   const T rounded = (quotient + grid) - grid;
   const T dropped = quotient - rounded;
   const T residual = fma(-y, quotient, x);
   const bool false_tie =
      fabs(dropped) == grid * TWO_TO_THE(-MANTISSA_BITS - 1);

   return false_tie && dropped * residual > 0 ? quotient + dropped : rounded;
}

BUILTIN T
__clc_divide(T x, T y)
{
   const T range = IS_DOUBLE ? 0x1p120 : 0x1p40;
   const bool moderate =
      max(fabs(x), fabs(y)) < range && min(fabs(x), fabs(y)) > 1 / range;
   int x_exponent = 0, y_exponent = 0;

   if (!moderate) {
      x = frexp(x, &x_exponent);
      y = frexp(y, &y_exponent);
   }

   T quotient = moderate_quotient(x, y);

   if (!moderate) {
      const int limit = EXPONENT_BIAS + 64;
      const int n = clamp(x_exponent - y_exponent, -limit, limit);
      const T grid = TWO_TO_THE(max(1 - EXPONENT_BIAS - n, -2));

      if (HAS_DENORMALS && fabs(quotient) < grid) {
         quotient = copysign(
            round_to_grid(fabs(x), fabs(y), fabs(quotient), grid), quotient);
      }

      /* Floats know what to do with zeros, infinities and NaNs. */
      const float rough = roughly(x) * __cruller_frcp(roughly(y));
      quotient = isfinite(rough) && rough != 0 ? quotient : rough;
      quotient = quotient * TWO_TO_THE(n >> 1) * TWO_TO_THE(n - (n >> 1));
   }

   return quotient;
}

/* A positive x is the result, which is in [1, 4), times 4 to the exponent. */
HELPER T
split_fours(T x, private int *exponent)
{
   const bool denormal = HAS_DENORMALS && x < SMALLEST_NORMAL;
   const T normal = denormal ? x * (T)0x1p64 : x;
   const int fours = (EXPONENT_FIELD(normal) - EXPONENT_BIAS) >> 1;

   *exponent = fours - (denormal ? 32 : 0);
   return with_top_word(normal, top_word(normal) -
                                   ((uint)fours << (EXPONENT_SHIFT + 1)));
}

#if IS_DOUBLE
/* One step of third order, from 21 bits to all of them. */
HELPER double
moderate_inverse_root(double x)
{
   const double estimate = __cruller_frsq(roughly(x));
   const double error = fma(-x * estimate, estimate, 1.0);

   return fma(estimate * error, fma(error, 0.375, 0.5), estimate);
}

BUILTIN double
rsqrt(double x)
{
   int exponent;
   const double root = moderate_inverse_root(split_fours(x, &exponent));
   const double special = x == 0  ? copysign((double)INFINITY, x)
                          : x > 0 ? 0
                                  : NAN;

   return x > 0 && x < INFINITY ? root * TWO_TO_THE(-exponent) : special;
}
#else
BUILTIN float
rsqrt(float x)
{
   const float estimate = __cruller_frsq(x);
   const float error = fma(-x * estimate, estimate, 1.0f);

   return isnan(error) ? estimate : fma(0.5f * estimate, error, estimate);
}
#endif

BUILTIN T
__clc_square_root(T x)
{
   int exponent;
   const T reduced = split_fours(x, &exponent);

#if IS_DOUBLE
   const double inverse = moderate_inverse_root(reduced);
#else
   const float inverse = __cruller_frsq(reduced);
#endif
   T root = reduced * inverse;
   root = fma(fma(-root, root, reduced), inverse / 2, root);

   /* Tuckerman: the root is right if x lies between its products with its two
    * neighbours.
    */
   const T nudge = (T)0.625 * TWO_TO_THE(-MANTISSA_BITS);
   const T above = fma(root, nudge, root), below = fma(root, -nudge, root);

   root = fma(-root, above, reduced) > 0    ? above
          : fma(-root, below, reduced) <= 0 ? below
                                            : root;

   return x > 0 && x < INFINITY ? root * TWO_TO_THE(exponent)
          : x < 0               ? NAN
                                : flushed(x);
}
