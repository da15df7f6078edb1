/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Sine, cosine and tangent of floats. The math box's are off by 0.0008, which
 * is too much even for fast math, so these are minimax polynomials.
 */

/* The bits of 2 / pi, after a word of zeros. */
static constant uint two_over_pi[] = {
   0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
   0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
};

/* Three floats that sum to pi / 2. */
#define HALF_PI_HIGH   0x1.921fb6p+0f
#define HALF_PI_MIDDLE (-0x1.777a5cp-25f)
#define HALF_PI_LOW    (-0x1.ee59dap-50f)

/* An angle is the rest, of at most about pi / 4, plus so many right angles. */
typedef struct {
   float rest;
   uint quadrant;
} reduced_angle;

/* Payne and Hanek: only 96 bits of 2 / pi matter to the product's fraction. */
HELPER reduced_angle
reduce_large(float x)
{
   const uint mantissa = (as_uint(x) & 0x7fffff) | 0x800000;
   const uint position = (as_uint(x) >> 23) - 120;
   constant uint *words = &two_over_pi[position / 32];
   const uint shift = position % 32;
   uint window[3];

   for (int i = 0; i < 3; i++)
      window[i] = words[i] << shift | words[i + 1] >> 1 >> (31 - shift);

   const uint carried = __cruller_umul_high(mantissa, window[2]);
   const uint low = mantissa * window[1] + carried;
   const uint high = mantissa * window[0] +
                     __cruller_umul_high(mantissa, window[1]) + (low < carried);

   /* In units of 2^-30 right angles. */
   const int fraction = (int)(high << 2) >> 2;
   const float head = fraction;
   const float tail = fma((float)low, 0x1p-32f, (float)(fraction - (int)head));
   const float rest =
      fma(head, HALF_PI_HIGH, fma(tail, HALF_PI_HIGH, head * HALF_PI_MIDDLE));

   /* The last term makes a NaN of infinity and of NaN. */
   return (reduced_angle){fma(rest, 0x1p-30f, x * 0), (high - fraction) >> 30};
}

/* For x >= 0. */
HELPER reduced_angle
reduce(float x)
{
   const float rounded = fma(x, M_2_PI_F, ROUNDER), turns = ROUNDER - rounded;
   reduced_angle angle = {
      fma(turns, HALF_PI_LOW,
          fma(turns, HALF_PI_MIDDLE, fma(turns, HALF_PI_HIGH, x))),
      as_uint(rounded),
   };

   if (x > 0x1p16f)
      angle = reduce_large(x);
   return angle;
}

HELPER float
small_sin(float x)
{
   const float square = x * x;

   return fma(
      x * square,
      POLYNOMIAL(square, -0x1.555544p-3f, 0x1.1106a4p-7f, -0x1.990dd2p-13f), x);
}

HELPER float
small_cos(float x)
{
   const float square = x * x;

   return POLYNOMIAL(square, 1, -0.5f, 0x1.55553ap-5f, -0x1.6c06cap-10f,
                     0x1.98d26p-16f);
}

HELPER float
flip_by_top_bit(float x, uint bits)
{
   return as_float(as_uint(x) ^ (bits & 0x80000000));
}

HELPER float
sine_of(float rest, uint quadrant, uint sign)
{
   const float sine = small_sin(rest), cosine = small_cos(rest);

   return flip_by_top_bit(quadrant & 1 ? cosine : sine, quadrant << 30 ^ sign);
}

BUILTIN float
sincos(float x, private float *cosine)
{
   const reduced_angle angle = reduce(fabs(x));

   *cosine = sine_of(angle.rest, angle.quadrant + 1, 0);
   return sine_of(angle.rest, angle.quadrant, as_uint(x));
}

BUILTIN float
sin(float x)
{
   float cosine;

   return sincos(x, &cosine);
}

BUILTIN float
cos(float x)
{
   float cosine;

   sincos(x, &cosine);
   return cosine;
}

BUILTIN float
tan(float x)
{
   const reduced_angle angle = reduce(fabs(x));
   const float sine = small_sin(angle.rest), cosine = small_cos(angle.rest);
   const float above = angle.quadrant & 1 ? -cosine : sine;
   const float below = angle.quadrant & 1 ? sine : cosine;
   const float inverse = __cruller_frcp(below), ratio = above * inverse;

   return flip_by_top_bit(fma(fma(-ratio, below, above), inverse, ratio),
                          as_uint(x));
}

/* In whole turns, between -1/2 and 1/2. */
HELPER float
relaxed_reduce(float x)
{
   const float turns = x * (0.5f * M_1_PI_F);

   return turns - rint(turns);
}

BUILTIN float
__clc_relaxed_sin(float x)
{
   const float turns = relaxed_reduce(x), square = turns * turns;

   return turns * POLYNOMIAL(square, 0x1.921e2ap+2f, -0x1.4aa964p+5f,
                             0x1.458b18p+6f, -0x1.2a494cp+6f, 0x1.078232p+5f);
}

BUILTIN float
__clc_relaxed_cos(float x)
{
   const float turns = relaxed_reduce(x), square = turns * turns;

   return POLYNOMIAL(square, 1, -0x1.3bd326p+4f, 0x1.03b89ap+6f,
                     -0x1.5525b2p+6f, 0x1.d6d1aap+5f, -0x1.5298e2p+4f);
}

BUILTIN float
__clc_relaxed_sincos(float x, private float *cosine)
{
   *cosine = __clc_relaxed_cos(x);
   return __clc_relaxed_sin(x);
}

BUILTIN float
__clc_relaxed_tan(float x)
{
   return __clc_relaxed_sin(x) * __cruller_frcp(__clc_relaxed_cos(x));
}
