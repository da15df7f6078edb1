/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the library's sources share. They see none of OpenCL C's builtins but
 * the ones that are declared here.
 *
 * Nothing is fused unless it is written as fma(), and the "/" operator is the
 * language's own: within 2.5 ULP for floats, correctly rounded for doubles.
 */

#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

#define BUILTIN __attribute__((overloadable))
#define HELPER  static inline __attribute__((overloadable))
#define PURE    __attribute__((overloadable, const))

#define PASTE_(a, b) a##b
#define PASTE(a, b)  PASTE_(a, b)

/* The math box. */
PURE float __cruller_frcp(float x);
PURE float __cruller_frsq(float x);
PURE float __cruller_fsqrt(float x);
PURE float __cruller_fexp2(float x);
PURE float __cruller_flog2(float x);

/* To nearest, except on Gen7, which truncates. */
PURE float __cruller_f2f32(double x);

PURE uint __cruller_umul_high(uint x, uint y);
PURE long __cruller_imul_high(long x, long y);
PURE ulong __cruller_umul_high(ulong x, ulong y);
PURE uint __cruller_pack_half_2x16_split(float low, float high);
PURE float __cruller_unpack_half_2x16_split_x(uint bits);

/* Of the library or of libclc, and called from another file. */
#define DECLARE(T)                                                             \
   PURE T exp(T x);                                                            \
   PURE T ldexp(T x, int n);                                                   \
   PURE T powr(T x, T y);                                                      \
   PURE T rsqrt(T x);                                                          \
   PURE T sinpi(T x);                                                          \
   BUILTIN T frexp(T x, private int *exponent);
DECLARE(float)
DECLARE(double)
#undef DECLARE

#define min(x, y)           __builtin_elementwise_min(x, y)
#define max(x, y)           __builtin_elementwise_max(x, y)
#define clamp(x, low, high) min(max(x, low), high)
#define isnan(x)            __builtin_isnan(x)
#define isinf(x)            (fabs(x) == INFINITY)
#define isfinite(x)         (fabs(x) < INFINITY)

#define OPERATIONS(T, suffix)                                                  \
   HELPER T fabs(T x)                                                          \
   {                                                                           \
      return __builtin_fabs##suffix(x);                                        \
   }                                                                           \
   HELPER T copysign(T x, T y)                                                 \
   {                                                                           \
      return __builtin_copysign##suffix(x, y);                                 \
   }                                                                           \
   HELPER T fma(T x, T y, T z)                                                 \
   {                                                                           \
      return __builtin_fma##suffix(x, y, z);                                   \
   }                                                                           \
   HELPER T floor(T x)                                                         \
   {                                                                           \
      return __builtin_floor##suffix(x);                                       \
   }                                                                           \
   HELPER T rint(T x)                                                          \
   {                                                                           \
      return __builtin_rint##suffix(x);                                        \
   }                                                                           \
   HELPER T trunc(T x)                                                         \
   {                                                                           \
      return __builtin_trunc##suffix(x);                                       \
   }                                                                           \
   HELPER T sqrt(T x)                                                          \
   {                                                                           \
      return __builtin_sqrt##suffix(x);                                        \
   }                                                                           \
                                                                               \
   /* The first coefficient is the constant one. */                            \
   HELPER T horner(T x, const T *coefficients, int count)                      \
   {                                                                           \
      T sum = coefficients[count - 1];                                         \
      for (int i = count - 2; i >= 0; i--)                                     \
         sum = fma(sum, x, coefficients[i]);                                   \
      return sum;                                                              \
   }
OPERATIONS(float, f)
OPERATIONS(double, )
#undef OPERATIONS

#define POLYNOMIAL(x, ...)                                                     \
   ({                                                                          \
      const __typeof__(x) c_[] = {__VA_ARGS__};                                \
      horner(x, c_, sizeof(c_) / sizeof(c_[0]));                               \
   })

HELPER float
roughly(float x)
{
   return x;
}

HELPER float
roughly(double x)
{
   return __cruller_f2f32(x);
}

/* The dword with the sign and the exponent. Gen7 has no wider integers. */
HELPER uint
top_word(float x)
{
   return as_uint(x);
}

HELPER uint
top_word(double x)
{
   return as_uint2(x).hi;
}

HELPER float
with_top_word(float x, uint word)
{
   return as_float(word);
}

HELPER double
with_top_word(double x, uint word)
{
   return as_double((uint2)(as_uint2(x).lo, word));
}
