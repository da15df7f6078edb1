/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Describes the type T for the sources that serve both float and double.
 * Floats have no denormals: the hardware flushes them.
 */

#undef T
#undef BITS
#undef MANTISSA_BITS
#undef EXPONENT_BIAS
#undef HAS_DENORMALS
#undef SMALLEST_NORMAL

#if IS_DOUBLE
#define T               double
#define BITS            ulong
#define MANTISSA_BITS   52
#define EXPONENT_BIAS   1023
#define HAS_DENORMALS   1
#define SMALLEST_NORMAL DBL_MIN
#else
#define T               float
#define BITS            uint
#define MANTISSA_BITS   23
#define EXPONENT_BIAS   127
#define HAS_DENORMALS   0
#define SMALLEST_NORMAL FLT_MIN
#endif

/* Within the top word. */
#define EXPONENT_SHIFT (MANTISSA_BITS % 32)
#define EXPONENT_MASK  ((2 * EXPONENT_BIAS + 1u) << EXPONENT_SHIFT)

/* For the exponents of normal numbers. */
#define TWO_TO_THE(n)                                                          \
   with_top_word((T)0, (uint)((n) + EXPONENT_BIAS) << EXPONENT_SHIFT)

#define EXPONENT_FIELD(x) (int)((top_word(x) & EXPONENT_MASK) >> EXPONENT_SHIFT)
