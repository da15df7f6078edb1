/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The edge cases that libclc gets wrong, for T. build_library.py renames each
 * function of libclc's that is defined here too.
 */

PURE T __libclc_cospi(T x);
PURE T __libclc_sinpi(T x);
PURE T __libclc_tanpi(T x);
PURE T __libclc_lgamma(T x);
BUILTIN T __libclc_lgamma_r(T x, private int *sign);

BUILTIN T
cospi(T x)
{
   /* The sum makes any zero positive. */
   return __libclc_cospi(x) + 0;
}

BUILTIN T
sinpi(T x)
{
   const T result = __libclc_sinpi(x);

   return result == 0 ? copysign((T)0, x) : result;
}

BUILTIN T
tanpi(T x)
{
   const T result = __libclc_tanpi(x);

   return result == 0 ? copysign((T)0, is_odd(x) ? -x : x) : result;
}

BUILTIN T
lgamma(T x)
{
   return __libclc_lgamma(isinf(x) ? INFINITY : x);
}

BUILTIN T
lgamma_r(T x, private int *sign)
{
   return __libclc_lgamma_r(isinf(x) ? INFINITY : x, sign);
}

#if IS_DOUBLE
#define KEEP_SIGN_OF_ZERO(name)                                                \
   PURE double __libclc_##name(double x);                                      \
                                                                               \
   BUILTIN double name(double x)                                               \
   {                                                                           \
      const double result = __libclc_##name(x);                                \
                                                                               \
      return x == 0 ? x : result;                                              \
   }

KEEP_SIGN_OF_ZERO(atan)
KEEP_SIGN_OF_ZERO(atanpi)
KEEP_SIGN_OF_ZERO(erf)
KEEP_SIGN_OF_ZERO(expm1)
KEEP_SIGN_OF_ZERO(sin)
KEEP_SIGN_OF_ZERO(tan)

BUILTIN double __libclc_sincos(double x, private double *cosine);

BUILTIN double
sincos(double x, private double *cosine)
{
   const double sine = __libclc_sincos(x, cosine);

   return x == 0 ? x : sine;
}
#endif
