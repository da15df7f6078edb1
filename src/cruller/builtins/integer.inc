/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Division of 64-bit integers, which Gen lacks, and mad_sat. */

HELPER float
roughly(ulong x)
{
   return fma((float)as_uint2(x).hi, 0x1p32f, (float)as_uint2(x).lo);
}

/* Each trip takes 19 bits of the quotient from an estimate in floats that is
 * sure to be too small. Division by zero gives x.
 */
BUILTIN ulong
__clc_divide(ulong x, ulong y)
{
   y |= y == 0;
   if (as_uint2(x | y).hi == 0)
      return (uint)x / (uint)y;

   const float inverse = __cruller_frcp(roughly(y)) * (1 - 0x1p-20f);
   ulong quotient = 0;

   while (x >= y) {
      const float estimate = max(roughly(x) * inverse, 1.0f);
      const float high = trunc(estimate * 0x1p-32f);
      const ulong digits =
         as_ulong((uint2)((uint)fma(high, -0x1p32f, estimate), (uint)high));

      quotient += digits;
      x -= digits * y;
   }

   return quotient;
}

BUILTIN long
__clc_divide(long x, long y)
{
   const ulong quotient =
      __clc_divide(x < 0 ? -(ulong)x : (ulong)x, y < 0 ? -(ulong)y : (ulong)y);

   return (x ^ y) < 0 ? -quotient : quotient;
}

#define MAD_SAT(T, WIDE, lowest, highest)                                      \
   BUILTIN T mad_sat(T x, T y, T z)                                            \
   {                                                                           \
      return clamp((WIDE)x * y + z, (WIDE)lowest, (WIDE)highest);              \
   }

MAD_SAT(char, int, CHAR_MIN, CHAR_MAX)
MAD_SAT(uchar, uint, 0, UCHAR_MAX)
MAD_SAT(short, int, SHRT_MIN, SHRT_MAX)
MAD_SAT(ushort, uint, 0, USHRT_MAX)
MAD_SAT(int, long, INT_MIN, INT_MAX)
MAD_SAT(uint, ulong, 0, UINT_MAX)

BUILTIN long
mad_sat(long x, long y, long z)
{
   const ulong low = (ulong)x * y + z;
   const long high = __cruller_imul_high(x, y) + (z >> 63) + (low < (ulong)z);

   return high == (long)low >> 63 ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}

BUILTIN ulong
mad_sat(ulong x, ulong y, ulong z)
{
   const ulong low = x * y + z;

   return __cruller_umul_high(x, y) || low < z ? ULONG_MAX : low;
}
