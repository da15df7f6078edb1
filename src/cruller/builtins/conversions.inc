/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The conversions to floating point that may round in another mode than the
 * hardware's. The mode is always a constant, so most of each folds away.
 */

#include "rounding.h"

HELPER bool
rounds_outwards(int mode, bool negative)
{
   return mode == (negative ? ROUND_DOWN : ROUND_UP);
}

/* Cuts the magnitude to what converts exactly, then steps out if need be. */
#define FROM_INTEGER(name, T, BITS, precision, S, U, clz)                      \
   HELPER T name(U magnitude, bool negative, int mode)                         \
   {                                                                           \
      const int excess =                                                       \
         max(8 * (int)sizeof(U) - precision - (int)clz(magnitude | 1), 0);     \
      const U kept = magnitude >> excess << excess;                            \
      const bool step = kept != magnitude && rounds_outwards(mode, negative);  \
      const T result = as_##T(as_##BITS((T)kept) + step);                      \
                                                                               \
      return negative ? -result : result;                                      \
   }                                                                           \
                                                                               \
   BUILTIN T name(U x, int mode)                                               \
   {                                                                           \
      return name(x, false, mode);                                             \
   }                                                                           \
                                                                               \
   BUILTIN T name(S x, int mode)                                               \
   {                                                                           \
      return name(x < 0 ? -(U)x : (U)x, x < 0, mode);                          \
   }

FROM_INTEGER(__clc_round_to_f32, float, uint, 24, int, uint, __builtin_clz)
FROM_INTEGER(__clc_round_to_f32, float, uint, 24, long, ulong, __builtin_clzl)
FROM_INTEGER(__clc_round_to_f64, double, ulong, 53, long, ulong, __builtin_clzl)

/* The bits of the float next to x towards zero. NaN is exact. */
HELPER uint
truncate_to_float(double x, private bool *inexact)
{
   const float near = roughly(x);
   const double back = near;

   *inexact = back < x || back > x;
   return as_uint(near) - (fabs(back) > fabs(x));
}

/* For Gen7: rounds among the doubles, so that truncating loses nothing. */
HELPER float
nearest_float(double x)
{
   const ulong unit = 1ul << (DBL_MANT_DIG - FLT_MANT_DIG);
   const ulong biased = as_ulong(x) + (unit / 2 - 1 + !!(as_ulong(x) & unit));
   const double rounded = isnan(x) ? x : as_double(biased & -unit);
   const float result = roughly(rounded);

   return fabs(rounded) > FLT_MAX ? result * INFINITY : result;
}

BUILTIN float
__clc_round_to_f32(double x, int mode)
{
   if (mode == ROUND_TO_EVEN)
      return nearest_float(x);

   bool inexact;
   const uint bits = truncate_to_float(x, &inexact);
   const bool step = inexact && rounds_outwards(mode, x < 0);

   /* Denormal results are flushed, but the smallest normal is not one. */
   if (fabs(x) < FLT_MIN) {
      const bool normal = step && fabs(x) > FLT_MIN - 0x1p-149;

      return copysign(normal ? FLT_MIN : 0, as_float(top_word(x)));
   }

   return as_float(bits + step);
}

BUILTIN ushort
__clc_round_to_f16(float x, int mode)
{
   const uint nearest = __cruller_pack_half_2x16_split(x, 0);

   if (mode == ROUND_TO_EVEN)
      return nearest;

   /* As integers, which see the denormals that float comparisons do not. */
   const uint wanted = as_uint(x) << 1;
   const uint got = as_uint(__cruller_unpack_half_2x16_split_x(nearest)) << 1;
   const int step =
      rounds_outwards(mode, as_int(x) < 0) ? got < wanted : -(got > wanted);

   return isnan(x) ? nearest : nearest + step;
}

/* An odd last bit keeps, for the second rounding, that the first was inexact.
 */
BUILTIN ushort
__clc_round_to_f16(double x, int mode)
{
   bool inexact;
   const uint bits = truncate_to_float(x, &inexact);

   return __clc_round_to_f16(as_float(bits | inexact), mode);
}
