/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The geometric functions, for T and its vectors. */

#define T2 PASTE(T, 2)
#define T3 PASTE(T, 3)
#define T4 PASTE(T, 4)

BUILTIN T
dot(T p, T q)
{
   return p * q;
}

BUILTIN T
dot(T2 p, T2 q)
{
   return fma(p.y, q.y, p.x * q.x);
}

BUILTIN T
dot(T3 p, T3 q)
{
   return fma(p.z, q.z, dot(p.xy, q.xy));
}

BUILTIN T
dot(T4 p, T4 q)
{
   return fma(p.w, q.w, dot(p.xyz, q.xyz));
}

BUILTIN T3
cross(T3 p, T3 q)
{
   return (T3)(fma(p.y, q.z, -p.z * q.y), fma(p.z, q.x, -p.x * q.z),
               fma(p.x, q.y, -p.y * q.x));
}

BUILTIN T4
cross(T4 p, T4 q)
{
   return (T4)(cross(p.xyz, q.xyz), 0);
}

/* Scaled by the larger one's power of two, which must have a normal inverse. */
BUILTIN T
hypot(T x, T y)
{
   const T larger = max(fabs(x), fabs(y));
   const uint one = 1u << EXPONENT_SHIFT, twice_bias = 2 * EXPONENT_BIAS * one;
   const uint power = clamp(top_word(larger) & EXPONENT_MASK, one, twice_bias - one);
   const T inverse = with_top_word((T)0, twice_bias - power);
   const T root = sqrt(dot((T2)(x, y) * inverse, (T2)(x, y) * inverse));

   return larger == INFINITY ? larger : root * with_top_word((T)0, power);
}

/* A power of two that keeps the sum of squares from overflow and underflow,
 * or its inverse.
 */
HELPER T
length_scale(T squares, bool inverse)
{
   const T large = IS_DOUBLE ? TWO_TO_THE(600) : TWO_TO_THE(86);
   const T small = IS_DOUBLE ? TWO_TO_THE(-600) : TWO_TO_THE(-86);

   return squares < SMALLEST_NORMAL * TWO_TO_THE(MANTISSA_BITS + 2)
             ? (inverse ? small : large)
          : squares == INFINITY ? (inverse ? large : small)
                                : 1;
}

#define LENGTHS(V)                                                             \
   BUILTIN T length(V p)                                                       \
   {                                                                           \
      const V scaled = p * length_scale(dot(p, p), false);                     \
                                                                               \
      return sqrt(dot(scaled, scaled)) * length_scale(dot(p, p), true);        \
   }                                                                           \
                                                                               \
   BUILTIN V normalize(V p)                                                    \
   {                                                                           \
      const T scale = length_scale(dot(p, p), false);                          \
                                                                               \
      if (scale == 1)                                                          \
         return p * rsqrt(dot(p, p));                                          \
                                                                               \
      if (dot(p * scale, p * scale) == INFINITY)                               \
         p = (p == INFINITY    ? (V)1                                          \
              : p == -INFINITY ? (V)-1                                         \
                               : p * 0) *                                      \
             length_scale((T)INFINITY, true);                                  \
                                                                               \
      /* Scaling down comes last, or small parts would be lost. */             \
      const T squares = dot(p * scale, p * scale);                             \
      return p * max(scale, (T)1) * rsqrt(squares == 0 ? 1 : squares) *        \
             min(scale, (T)1);                                                 \
   }

LENGTHS(T2)
LENGTHS(T3)
LENGTHS(T4)

BUILTIN T
length(T p)
{
   return fabs(p);
}

BUILTIN T
normalize(T p)
{
   return fabs(p) > 0 ? copysign((T)1, p) : p;
}

#define DISTANCE(V)                                                            \
   BUILTIN T distance(V p, V q)                                                \
   {                                                                           \
      return length(p - q);                                                    \
   }

DISTANCE(T)
DISTANCE(T2)
DISTANCE(T3)
DISTANCE(T4)

#if !IS_DOUBLE
#define FAST_LENGTHS(V)                                                        \
   BUILTIN float fast_length(V p)                                              \
   {                                                                           \
      return __cruller_fsqrt(dot(p, p));                                       \
   }                                                                           \
                                                                               \
   BUILTIN float fast_distance(V p, V q)                                       \
   {                                                                           \
      return fast_length(p - q);                                               \
   }                                                                           \
                                                                               \
   BUILTIN V fast_normalize(V p)                                               \
   {                                                                           \
      return p * (dot(p, p) == 0 ? 1 : __cruller_frsq(dot(p, p)));             \
   }

FAST_LENGTHS(float)
FAST_LENGTHS(float2)
FAST_LENGTHS(float3)
FAST_LENGTHS(float4)
#endif
