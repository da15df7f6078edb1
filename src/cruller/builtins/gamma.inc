/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The gamma function of T. libclc's exp(lgamma(x)) is thousands of ULP off. */

/* The recurrence leads to 1 + z with |z| <= 1/2, through exact factors. */
HELPER T
gamma_by_recurrence(T x)
{
   const T whole = rint(x), z = x - whole;

   /* A minimax fit of (1 / gamma(1 + z) - 1) / z. */
#if IS_DOUBLE
   const double tail = POLYNOMIAL(
      z, 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2ep-1, -0x1.5815e8fa2707p-5,
      0x1.5512320b43fc1p-3, -0x1.59af103c33359p-5, -0x1.3b4af284847bfp-7,
      0x1.d919c52722686p-8, -0x1.317112cdc1248p-10, -0x1.c364fccf40fcep-13,
      0x1.0c8a789b1e709p-13, -0x1.51cef9e3bc3d5p-16, -0x1.4fac828ae268fp-20,
      0x1.3045d662c7b1dp-20, -0x1.b9b2454533d06p-23, 0x1.537297492010dp-28,
      0x1.5f2f08e8f094bp-28);
#else
   const float tail = POLYNOMIAL(
      z, 0x1.2788dp-1f, -0x1.4fcf42p-1f, -0x1.581936p-5f, 0x1.551338p-3f,
      -0x1.597e7ap-5f, -0x1.3bf5d2p-7f, 0x1.d0f81ep-8f, -0x1.1ae3d8p-10f);
#endif
   const T inverse = fma(z, tail, (T)1);

   T product = 1;
   for (T k = min(whole, (T)1); k < max(whole, (T)1); k += 1)
      product *= k == whole ? x : z + k;

   return (whole > 0 ? product : 1) / (whole > 0 ? inverse : inverse * product);
}

/* Stirling's series, and the reflection formula. The power comes in two
 * halves, since the whole would overflow before the result does.
 */
HELPER T
gamma_by_series(T x)
{
   const T magnitude = min(fabs(x), IS_DOUBLE ? (T)200 : (T)42);
   const T inverse = 1 / magnitude, square = inverse * inverse;

#if IS_DOUBLE
   const double sum =
      POLYNOMIAL(square, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400);
#else
   const float sum = POLYNOMIAL(square, 1.0f / 12, -1.0f / 360, 1.0f / 1260);
#endif
   const T exponent = sum * inverse;
   const T correction =
      exponent * POLYNOMIAL(exponent, 1, 0.5, 1.0 / 6, 1.0 / 24, 1.0 / 120,
                            1.0 / 720, 1.0 / 5040);
   const T root_two_pi = 2.5066282746310005024;
   const T half_power = powr(magnitude, fma(magnitude, (T)0.5, (T)-0.25));
   const T rest = fma(root_two_pi, correction, root_two_pi) *
                  (exp(-magnitude) * half_power);

   if (x > 0)
      return rest * half_power;

   return (T)M_PI / (sinpi(x) * magnitude * rest) / half_power;
}

BUILTIN T
tgamma(T x)
{
   if (isnan(x) || (x < 0 && x == floor(x)))
      return NAN;

   return fabs(x) < 10 ? gamma_by_recurrence(x) : gamma_by_series(x);
}
