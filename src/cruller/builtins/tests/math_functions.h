/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Each math function: a name, its call in OpenCL C, its value by the host's
 * libm in long double, the bounds in ULP for float and for double from the
 * OpenCL C specification, and flags.
 *
 * x, y and z are of the type T under test, and n is an int. A bound of 0.5
 * means correctly rounded. Halves are held to 1 ULP, or to 0.5 as floats are.
 */

F(acos, acos(x), acosl(x), 4, 4)
F(acosh, acosh(x), acoshl(x), 4, 4)
F(acospi, acospi(x), acosl(x) / M_PIl, 5, 5)
F(asin, asin(x), asinl(x), 4, 4)
F(asinh, asinh(x), asinhl(x), 4, 4)
F(asinpi, asinpi(x), asinl(x) / M_PIl, 5, 5)
F(atan, atan(x), atanl(x), 5, 5)
F(atan2, atan2(x, y), atan2l(x, y), 6, 6)
F(atan2pi, atan2pi(x, y), atan2l(x, y) / M_PIl, 6, 6)
F(atanh, atanh(x), atanhl(x), 5, 5)
F(atanpi, atanpi(x), atanl(x) / M_PIl, 5, 5)
F(cbrt, cbrt(x), cbrtl(x), 2, 2)
F(ceil, ceil(x), ceill(x), 0, 0)
F(copysign, copysign(x, y), isnan(y) ? SKIP : copysignl(x, y), 0, 0)
F(cos, cos(x), cosl(x), 4, 4)
F(cosh, cosh(x), coshl(x), 4, 4)
F(cospi, cospi(x), cos_pi(x), 4, 4)
F(degrees, degrees(x), x * (180 / M_PIl), 2, 2)
F(divide, x / y, is_double ? (double)x / (double)y : x / y, 2.5, 0)
F(divide_exactly, x / y, round_to(type, x / y), 0, 0, ROUNDED | ONLY_FLOAT)
F(erf, erf(x), erfl(x), 16, 16)
F(erfc, erfc(x), erfcl(x), 16, 16)
F(exp, exp(x), expl(x), 3, 3)
F(exp10, exp10(x), exp10l(x), 3, 3)
F(exp2, exp2(x), exp2l(x), 3, 3)
F(expm1, expm1(x), expm1l(x), 3, 3)
F(fabs, fabs(x), fabsl(x), 0, 0)
F(fdim, fdim(x, y), fdiml(x, y), 0.5, 0.5)
F(floor, floor(x), floorl(x), 0, 0)
F(fma, fma(x, y, z), fmal(x, y, z), 0.5, 0.5)
F(fmax, fmax(x, y), fmaxl(x, y), 0, 0, ANY_ZERO)
F(fmin, fmin(x, y), fminl(x, y), 0, 0, ANY_ZERO)
F(fmod, fmod(x, y), fmodl(x, y), 0, 0)
F(fract, fract(x, &y), fraction(type, x), 0.5, 0.5)
F(fract_whole, (fract(x, &y), y), floorl(x), 0, 0)
F(frexp, frexp(x, &n), frexpl(x, &n), 0, 0)
F(frexp_exponent, (frexp(x, &n), TO_T(n)), (frexpl(x, &n), n), 0, 0)
F(hypot, hypot(x, y), hypotl(x, y), 4, 4)
F(ilogb, TO_T(clamp(ilogb(x), -2000, 2000)),
  isnan(x) ? 2000 : CLAMP(logbl(x), -2000, 2000), 0, 0)
F(ldexp, ldexp(x, n), ldexpl(x, CLAMP(n, -5000, 5000)), 0.5, 0.5)
F(lgamma, lgamma(x), x < 3 && x != floorl(x) ? SKIP : lgammal(x), 16, 16,
  ANY_ZERO)
F(lgamma_sign, (lgamma_r(x, &n), TO_T(n)),
  isnan(x) || (x <= 0 && x == floorl(x)) ? SKIP : (lgammal_r(x, &n), n), 0, 0)
F(log, log(x), logl(x), 3, 3)
F(log10, log10(x), log10l(x), 3, 3)
F(log1p, log1p(x), log1pl(x), 2, 2)
F(log2, log2(x), log2l(x), 3, 3)
F(logb, logb(x), logbl(x), 0, 0)
F(maxmag, maxmag(x, y),
  fabsl(x) > fabsl(y)   ? x
  : fabsl(y) > fabsl(x) ? y
                        : fmaxl(x, y),
  0, 0, ANY_ZERO)
F(minmag, minmag(x, y),
  fabsl(x) < fabsl(y)   ? x
  : fabsl(y) < fabsl(x) ? y
                        : fminl(x, y),
  0, 0, ANY_ZERO)
F(modf, modf(x, &y), modfl(x, &y), 0, 0)
F(modf_whole, (modf(x, &y), y), truncl(x), 0, 0)
F(nextafter, nextafter(x, y), next_after(type, x, y), 0, 0)
F(pow, pow(x, y), powl(x, y), 16, 16)
F(pown, pown(x, n), powl(x, n), 16, 16)
F(powr, powr(x, y), x < 0 || isnan(y * logl(x)) ? NAN : powl(fabsl(x), y), 16,
  16)
F(radians, radians(x), x *(M_PIl / 180), 2, 2)
F(reciprocal, 1 / x, is_double ? 1 / (double)x : 1 / x, 2.5, 0)
F(remainder, remainder(x, y), remainderl(x, y), 0, 0)
F(remquo, remquo(x, y, &n), remainderl(x, y), 0, 0)
F(remquo_quotient, (remquo(x, y, &n), TO_T(n % 8)),
  isnan(remquol(x, y, &n)) ? 0 : n % 8, 0, 0)
F(rint, rint(x), rintl(x), 0, 0)
F(rootn, rootn(x, n), root(x, n), 16, 16)
F(round, round(x), roundl(x), 0, 0)
F(rsqrt, rsqrt(x), 1 / sqrtl(x), 2, 2)
F(sign, sign(x), isnan(x) ? 0 : x == 0 ? x : copysignl(1, x), 0, 0)
F(sin, sin(x), sinl(x), 4, 4)
F(sincos, sincos(x, &y), sinl(x), 4, 4)
F(sincos_cosine, (sincos(x, &y), y), cosl(x), 4, 4)
F(sinh, sinh(x), sinhl(x), 4, 4)
F(sinpi, sinpi(x), sin_pi(x), 4, 4)
F(sqrt, sqrt(x), is_double ? sqrt((double)x) : sqrtl(x), 3, 0)
F(sqrt_exactly, sqrt(x), round_to(type, sqrtl(x)), 0, 0, ROUNDED | ONLY_FLOAT)
F(step, step(x, y), y < x ? 0 : 1, 0, 0)
F(tan, tan(x), tanl(x), 5, 5)
F(tanh, tanh(x), tanhl(x), 5, 5)
F(tanpi, tanpi(x), sin_pi(x) / cos_pi(x), 6, 6)
F(tgamma, tgamma(x), tgammal(x), 16, 16)
F(trunc, trunc(x), truncl(x), 0, 0)

F(length, length((T3)(x, y, z)),
  isnan(x + y + z) ? SKIP : sqrtl(x *x + y * y + z * z), 4.25, 8.5, SCALAR)
F(normalize, normalize((T3)(x, y, z)).x, normalized(x, y, z), 5, 7.5,
  SCALAR | ANY_ZERO)

F(half_cos, half_cos(x), cosl(x), 8192, 0, ONLY_FLOAT)
F(half_divide, half_divide(x, y), x / y, 8192, 0, ONLY_FLOAT)
F(half_exp, half_exp(x), expl(x), 8192, 0, ONLY_FLOAT)
F(half_exp10, half_exp10(x), exp10l(x), 8192, 0, ONLY_FLOAT)
F(half_log, half_log(x), logl(x), 8192, 0, ONLY_FLOAT)
F(half_recip, half_recip(x), 1 / x, 8192, 0, ONLY_FLOAT)
F(half_rsqrt, half_rsqrt(x), 1 / sqrtl(x), 8192, 0, ONLY_FLOAT)
F(half_sqrt, half_sqrt(x), sqrtl(x), 8192, 0, ONLY_FLOAT)

/* Adding 3 makes a bound in ULP of the absolute one, 2^-11. */
F(relaxed_cos, cos(x) + 3, fabsl(x) <= M_PIl ? cosl(x) + 3 : SKIP, 2048, 0,
  RELAXED | ONLY_FLOAT)
F(relaxed_sin, sin(x) + 3, fabsl(x) <= M_PIl ? sinl(x) + 3 : SKIP, 2048, 0,
  RELAXED | ONLY_FLOAT)
F(relaxed_exp, exp(x), fabsl(x) < 8 ? expl(x) : SKIP, 3 + 2 * 8, 0,
  RELAXED | ONLY_FLOAT)
F(relaxed_log, log(x), x > 2 && isfinite(x) ? logl(x) : SKIP, 3, 0,
  RELAXED | ONLY_FLOAT)
F(relaxed_pow, pow(x, y),
  fabsl(y) <= 64 && isnormal((float)x) && isnormal((float)powl(x, y))
     ? powl(x, y)
     : SKIP,
  8192, 0, RELAXED | ONLY_FLOAT)
