/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The exact remainders of T, by long division with many bits a step. */

/* The quotient is rounded towards zero, or to nearest even. Its low bits go to
 * *low_bits, without the sign.
 */
HELPER T
divide_exactly(T x, T y, bool to_nearest, private uint *low_bits)
{
   int x_exponent, y_exponent;
   T rest = frexp(fabs(x), &x_exponent);
   const T divisor = frexp(fabs(y), &y_exponent);
   const int shift = x_exponent - y_exponent;

   /* A step may take as many bits as the inverse has right. */
   const int step = IS_DOUBLE ? 29 : 18;
   T inverse = __cruller_frcp(roughly(divisor));
   if (IS_DOUBLE)
      inverse = fma(fma(-divisor, inverse, (T)1), inverse, inverse);

   uint quotient = 0;
   rest = shift < 0 ? rest / 2 : rest;

   for (int left = shift; left >= 0; left -= step) {
      const int bits = min(left, step);
      const T scaled = rest * TWO_TO_THE(bits);
      const T digit = rint(scaled * inverse);

      rest = fma(-digit, divisor, scaled);
      quotient = (quotient << bits) + (int)digit;
   }

   quotient -= rest < 0;
   rest = rest < 0 ? rest + divisor : rest;

   if (to_nearest) {
      const bool up =
         2 * rest > divisor || (2 * rest == divisor && quotient % 2);

      quotient += up;
      rest = up ? rest - divisor : rest;
   }

   rest = rest * TWO_TO_THE(y_exponent >> 1) *
          TWO_TO_THE(y_exponent - (y_exponent >> 1));
   rest = with_top_word(rest, top_word(rest) ^ (top_word(x) & 0x80000000));

   const bool invalid = !isfinite(x) || !(fabs(y) > 0);
   const bool unchanged = shift < -1 || isinf(y);

   *low_bits = invalid || unchanged ? 0 : quotient;
   return invalid ? NAN : unchanged ? x : rest;
}

BUILTIN T
fmod(T x, T y)
{
   uint quotient;

   return divide_exactly(x, y, false, &quotient);
}

BUILTIN T
remainder(T x, T y)
{
   uint quotient;

   return divide_exactly(x, y, true, &quotient);
}

BUILTIN T
remquo(T x, T y, private int *low_bits)
{
   uint quotient;
   const T rest = divide_exactly(x, y, true, &quotient);
   const int magnitude = quotient & 0x7f;

   *low_bits = (int)(top_word(x) ^ top_word(y)) < 0 ? -magnitude : magnitude;
   return rest;
}
