/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The functions that take a T apart, or put one together. */

BUILTIN T
round(T x)
{
   const T whole = trunc(x);

   return whole + copysign(fabs(x - whole) >= (T)0.5 ? (T)1 : (T)0, x);
}

BUILTIN T
fract(T x, private T *whole)
{
   const T below_one = 1 - TWO_TO_THE(-MANTISSA_BITS - 1);
   const T below = floor(x);
   const T fraction = min(x - below, below_one);

   *whole = below;
   return isnan(x)     ? x
          : below == x ? copysign((T)0, isinf(x) || x == 0 ? x : 1)
                       : fraction;
}

BUILTIN T
modf(T x, private T *whole)
{
   *whole = trunc(x);
   return copysign(isinf(x) ? 0 : x - *whole, x);
}

BUILTIN T
frexp(T x, private int *exponent)
{
   const bool denormal = HAS_DENORMALS && fabs(x) < SMALLEST_NORMAL;
   const T normal = denormal ? x * (T)0x1p64 : x;
   const bool ordinary = isfinite(x) && x != 0;
   const uint word = (top_word(normal) & ~EXPONENT_MASK) | top_word((T)0.5);

   *exponent = ordinary ? EXPONENT_FIELD(normal) - (EXPONENT_BIAS - 1) -
                             (denormal ? 64 : 0)
                        : 0;
   return with_top_word(normal, ordinary ? word : top_word(flushed(x)));
}

BUILTIN T
ldexp(T x, int n)
{
   int exponent;
   const T mantissa = frexp(x, &exponent);
   const int limit = EXPONENT_BIAS + 64;

   /* The first product is exact, so the result is rounded once. */
   n = clamp(exponent + clamp(n, -3 * limit, 3 * limit), -limit, limit);
   return mantissa * TWO_TO_THE(n >> 1) * TWO_TO_THE(n - (n >> 1));
}

BUILTIN int
ilogb(T x)
{
   int exponent;

   frexp(x, &exponent);
   return x == 0 ? FP_ILOGB0 : isfinite(x) ? exponent - 1 : INT_MAX;
}

BUILTIN T
logb(T x)
{
   int exponent;

   frexp(x, &exponent);
   return x == 0 ? -INFINITY : isfinite(x) ? exponent - 1 : fabs(x);
}

BUILTIN T
nan(BITS code)
{
   const T payload = __builtin_astype(code, T);

   return with_top_word(payload, top_word(payload) | top_word((T)NAN));
}

/* In integers, which see the denormals that float comparisons do not. */
BUILTIN T
nextafter(T x, T y)
{
   const BITS sign = __builtin_astype(-(T)0, BITS);
   const BITS from = __builtin_astype(x, BITS), to = __builtin_astype(y, BITS);
   const bool from_zero = (from & ~sign) == 0;
   const bool outwards = ((from ^ to) & sign) == 0 && to > from;
   const BITS step = from_zero  ? (to & sign) | 1
                     : outwards ? from + 1
                                : from - 1;
   const bool equal = from == to || ((from | to) & ~sign) == 0;

   return isnan(x) || isnan(y) ? x + y : __builtin_astype(equal ? to : step, T);
}
