/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The builtins of half that are not just float's, lane by lane, rounded. */

BUILTIN half
nan(ushort code)
{
   return as_half((ushort)(code | 0x7e00));
}

BUILTIN half
fract(half x, private half *whole)
{
   float below;
   const float fraction = fract((float)x, &below);

   *whole = below;
   return fraction > 1 - 0x1p-11f ? 1 - 0x1p-11f : fraction;
}

BUILTIN half
nextafter(half x, half y)
{
   const float from = x, to = y;
   const ushort bits = from == 0                   ? (as_ushort(y) & 0x8000) | 1
                       : (to > from) == (from > 0) ? as_ushort(x) + 1
                                                   : as_ushort(x) - 1;

   return isnan(from) ? x : isnan(to) || from == to ? y : as_half(bits);
}

#define WIDEN(n, p) __builtin_convertvector(p, float##n)

/* A float holds any sum of squares of halves. */
#define HALF_GEOMETRY(n)                                                       \
   BUILTIN half dot(half##n p, half##n q)                                      \
   {                                                                           \
      return dot(WIDEN(n, p), WIDEN(n, q));                                    \
   }                                                                           \
                                                                               \
   BUILTIN half length(half##n p)                                              \
   {                                                                           \
      return fast_length(WIDEN(n, p));                                         \
   }                                                                           \
                                                                               \
   BUILTIN half distance(half##n p, half##n q)                                 \
   {                                                                           \
      return fast_distance(WIDEN(n, p), WIDEN(n, q));                          \
   }                                                                           \
                                                                               \
   BUILTIN half##n normalize(half##n p)                                        \
   {                                                                           \
      return __builtin_convertvector(normalize(WIDEN(n, p)), half##n);         \
   }

#define HALF_CROSS(n)                                                          \
   BUILTIN half##n cross(half##n p, half##n q)                                 \
   {                                                                           \
      return __builtin_convertvector(cross(WIDEN(n, p), WIDEN(n, q)),          \
                                     half##n);                                 \
   }

HALF_GEOMETRY(2)
HALF_GEOMETRY(3)
HALF_GEOMETRY(4)
HALF_CROSS(3)
HALF_CROSS(4)
