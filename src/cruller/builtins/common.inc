/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The common functions, and the math functions that only compare. For T. */

HELPER bool
is_odd(T x)
{
   const T halved = fabs(x) / 2;

   return halved - floor(halved) == (T)0.5;
}

/* Arithmetic flushes a denormal float, but choosing between values does not. */
HELPER T
flushed(T x)
{
   return !HAS_DENORMALS && x == 0 ? copysign((T)0, x) : x;
}

BUILTIN T
degrees(T x)
{
   return x * (T)(180 / M_PI);
}

BUILTIN T
radians(T x)
{
   return x * (T)(M_PI / 180);
}

BUILTIN T
sign(T x)
{
   return isnan(x) ? 0 : copysign(x == 0 ? (T)0 : (T)1, x);
}

BUILTIN T
step(T edge, T x)
{
   return x < edge ? 0 : 1;
}

BUILTIN T
smoothstep(T low, T high, T x)
{
   const T t = clamp((x - low) / (high - low), (T)0, (T)1);

   return t * t * fma(t, (T)-2, (T)3);
}

BUILTIN T
fdim(T x, T y)
{
   return x <= y ? 0 : x - y;
}

BUILTIN T
maxmag(T x, T y)
{
   const T larger = max(x, y);

   return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : larger;
}

BUILTIN T
minmag(T x, T y)
{
   const T smaller = min(x, y);

   return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : smaller;
}
