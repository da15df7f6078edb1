/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The error functions of floats. libclc's erfc is over 50 ULP off near 8. */

/* For x >= 0. */
HELPER float
upper_tail(float x)
{
   /* The result is zero from here on. */
   x = x > 10 ? 10 : x;

   /* A minimax fit of (1 + 2x) exp(x^2) erfc(x), which is nearly flat. */
   const float t = (x - 2) * __cruller_frcp(x + 2);
   const float fit = POLYNOMIAL(
      t, 0x1.46e80ep+0f, -0x1.7bf616p-4f, -0x1.540848p-3f, 0x1.4ffc4p-3f,
      -0x1.bc0a78p-5f, -0x1.081abcp-7f, 0x1.1ad278p-7f, 0x1.583ac2p-10f,
      -0x1.4228f6p-10f, -0x1.a333c8p-12f);
   const float square = x * x;
   const float rough = fit * __cruller_frcp(fma(2.0f, x, 1.0f)) * exp(-square);

   /* The exponential magnifies what the square lost. */
   return fma(rough, fma(-x, x, square), rough);
}

BUILTIN float
erfc(float x)
{
   const float tail = upper_tail(fabs(x));

   return x < 0 ? 2 - tail : tail;
}

BUILTIN float
erf(float x)
{
   const float square = x * x;

   if (square < 1)
      return x * POLYNOMIAL(square, 0x1.20dd74p+0f, -0x1.81273ep-2f,
                            0x1.ce2d2p-4f, -0x1.b7fbb2p-6f, 0x1.5419e8p-8f,
                            -0x1.a48596p-11f, 0x1.4ae3e8p-14f);

   return copysign(1 - upper_tail(fabs(x)), x);
}
