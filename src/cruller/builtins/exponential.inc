/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Exponentials, logarithms and powers of floats. Only the math box's exp2 is
 * exact enough for OpenCL, with nothing to spare. The rest are minimax
 * polynomials, and need no table.
 */

/* A value and the error that rounding left in it. */
typedef struct {
   float high, low;
} extended;

HELPER extended
multiply(extended x, extended y)
{
   const float high = x.high * y.high;
   const float low = fma(x.high, y.low, fma(x.high, y.high, -high));

   return (extended){high, fma(x.low, y.high, low)};
}

/* Adding this leaves an integer, rounded, in a float's lowest bits. */
#define ROUNDER 0x1.8p23f

/* For |x| <= 1/2. */
HELPER float
small_exp2(float x)
{
   return POLYNOMIAL(x, 1, 0x1.62e43p-1f, 0x1.ebfbdcp-3f, 0x1.c6aed8p-5f,
                     0x1.3b2d66p-7f, 0x1.5f472cp-10f, 0x1.41f7d6p-13f);
}

/* Outside the bounds, the result is no normal number. */
HELPER float
exponential(float x, extended log2_base, float lowest, float highest)
{
   const float rounded = fma(x, log2_base.high, ROUNDER);
   const float fraction =
      fma(x, log2_base.low, fma(x, log2_base.high, ROUNDER - rounded));
   const float result =
      as_float(as_uint(small_exp2(fraction)) + (as_uint(rounded) << 23));

   return x < lowest ? 0 : x <= highest ? result : x + INFINITY;
}

BUILTIN float
exp(float x)
{
   return exponential(x, (extended){0x1.715476p+0f, 0x1.4ae0cp-26f},
                      -0x1.5d589ep+6f, 0x1.62e42ep+6f);
}

BUILTIN float
exp10(float x)
{
   return exponential(x, (extended){0x1.a934fp+1f, 0x1.2f346ep-24f},
                      -0x1.2f703p+5f, 0x1.344134p+5f);
}

BUILTIN float
exp2(float x)
{
   return __cruller_fexp2(x);
}

/* x is (1 + result) * 2^exponent, with 1 + result in [sqrt(1/2), sqrt(2)). */
HELPER float
split_near_one(float x, private float *exponent)
{
   const int twos = (as_int(x) - as_int(M_SQRT1_2_F)) & 0xff800000;

   *exponent = twos >> 23;
   return as_float(as_int(x) - twos) - 1;
}

HELPER bool
is_positive_normal(float x)
{
   return as_uint(x) - as_uint(FLT_MIN) < as_uint(INFINITY) - as_uint(FLT_MIN);
}

/* The scales are the logarithms of e and of 2. */
HELPER float
logarithm(float x, float e_scale, float two_scale)
{
   float exponent;
   const float f = split_near_one(x, &exponent);
   const float tail = POLYNOMIAL(
      f, -0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.000496p-2f, 0x1.98d2a8p-3f,
      -0x1.535decp-3f, 0x1.3186e4p-3f, -0x1.24ffc4p-3f, 0x1.65b13ap-4f);
   const float natural = fma(f * tail, f, f);
   const float result = two_scale == 1
                           ? fma(natural, e_scale, exponent)
                           : fma(exponent, two_scale, natural * e_scale);

   return is_positive_normal(x) ? result : __cruller_flog2(x);
}

BUILTIN float
log(float x)
{
   return logarithm(x, 1, M_LN2_F);
}

BUILTIN float
log2(float x)
{
   return logarithm(x, M_LOG2E_F, 1);
}

BUILTIN float
log10(float x)
{
   return logarithm(x, M_LOG10E_F, (float)(M_LN2 / M_LN10));
}

/* To 29 bits, as 2 atanh(s) / ln 2 with s = f / (2 + f). */
HELPER extended
extended_log2(float x)
{
   const extended scale = {0x1.715476p+1f, 0x1.4ae0cp-25f};
   float exponent;
   const float f = split_near_one(x, &exponent);
   const float inverse = __cruller_frcp(f + 2);
   const float s = f * inverse;
   const float s_low = inverse * fma(-s, f, fma(-2.0f, s, f));

   const float square = s * s;
   const float tail = square * POLYNOMIAL(square, 0x1.ec70d2p-1f,
                                          0x1.274c44p-1f, 0x1.b94efap-2f);
   const float high = fma(s, scale.high, exponent);
   float low = fma(s, scale.high, exponent - high);

   low = fma(s_low, fma(3.0f, tail, scale.high), low);
   low = fma(s, tail + scale.low, low);

   const float sum = high + low;
   return (extended){is_positive_normal(x) ? sum : __cruller_flog2(x),
                     (high - sum) + low};
}

/* NaN where the product of y and the logarithm is. */
HELPER float
power(float x, extended y)
{
   const extended exponent = multiply(extended_log2(x), y);
   const float bounded = clamp(exponent.high, -160.0f, 160.0f);
   const float whole = rint(bounded);
   const float fraction =
      (bounded - whole) + (bounded == exponent.high ? exponent.low : 0);
   const int n = (int)whole;
   const float result =
      as_float(as_int(small_exp2(fraction)) + (n >> 1 << 23)) *
      as_float((n - (n >> 1) + 127) << 23);

   return isnan(exponent.high) ? NAN : result;
}

HELPER float
with_sign_if(float magnitude, float x, bool odd)
{
   return odd ? copysign(magnitude, x) : magnitude;
}

BUILTIN float
powr(float x, float y)
{
   return power(x, (extended){y, 0});
}

BUILTIN float
pow(float x, float y)
{
   const float result = with_sign_if(powr(fabs(x), y), x, is_odd(y));
   const bool is_one = y == 0 || x == 1 || (x == -1 && isinf(y));
   const bool is_complex = x < 0 && x > -INFINITY && y != floor(y);

   return is_one ? 1 : is_complex ? NAN : result;
}

BUILTIN float
pown(float x, int n)
{
   const float high = n & ~0xff, low = n & 0xff, sum = high + low;
   const float result = power(fabs(x), (extended){sum, (high - sum) + low});

   return n == 0 ? 1 : with_sign_if(result, x, n & 1);
}

BUILTIN float
rootn(float x, int n)
{
   const float inverse = __cruller_frcp(n);
   const float error = inverse * fma(-(float)n, inverse, 1.0f);
   const float result = power(fabs(x), (extended){inverse, error});

   return n == 0 || (x < 0 && !(n & 1)) ? NAN : with_sign_if(result, x, n & 1);
}

BUILTIN float
__clc_relaxed_pow(float x, float y)
{
   const float result = __cruller_fexp2(y * __cruller_flog2(fabs(x)));

   return y == 0 ? 1 : with_sign_if(result, x, is_odd(y));
}
