/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * usage: test_math VALUES WIDTH [FUNCTION...]
 *
 * Holds the math functions to the specification's bounds, on every pair of
 * edge cases and on so many seeded values, and prints the worst error of each.
 */

#include <math.h>
#include <stdlib.h>

#include "cruller/util/cruller_test.h"

#include "harness.h"

enum {
   /* The sign of a zero result is not specified. */
   ANY_ZERO = 1 << 0,

   ONLY_FLOAT = 1 << 1,
   SCALAR = 1 << 2,

   /* Build options. */
   ROUNDED = 1 << 3,
   RELAXED = 1 << 4,
};

/* The reference's way to say that the specification asks nothing. */
#define SKIP 0x1.2345p-9999L

struct operands {
   long double x, y, z;
   int n;
};

/* The argument is reduced exactly, so that zeros are exact too. */
static long double
sin_pi(long double x)
{
   long double rest = remainderl(x, 2);

   if (fabsl(rest) > 0.5)
      rest = copysignl(1, rest) - rest;
   return rest == 0 ? copysignl(0, x) : sinl(rest * M_PIl);
}

static long double
cos_pi(long double x)
{
   return sin_pi(0.5 - fabsl(remainderl(x, 2)));
}

static long double
fraction(const struct type *type, long double x)
{
   if (x == 0 || !isfinite(x))
      return isinf(x) ? copysignl(0, x) : x;

   return fminl(x - floorl(x), 1 - ldexpl(1, -type->precision));
}

static long double
root(long double x, int n)
{
   if (n == 0 || (x < 0 && n % 2 == 0))
      return NAN;

   return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static long double
normalized(long double x, long double y, long double z)
{
   if (isnan(x) || isnan(y) || isnan(z))
      return NAN;
   if (isinf(x) || isinf(y) || isinf(z))
      return normalized(isinf(x) ? copysignl(1, x) : 0, !!isinf(y), !!isinf(z));

   return x == 0 ? x : x / sqrtl(x * x + y * y + z * z);
}

static long double
ulp_at(const struct type *type, long double value)
{
   const long double magnitude =
      CLAMP(fabsl(value), smallest_normal(type), highest_of(type));

   return ldexpl(1, ilogbl(magnitude) + 1 - type->precision);
}

static long double
next_after(const struct type *type, long double x, long double y)
{
   if (isnan(x) || isnan(y) || x == y)
      return isnan(x) ? x : y;
   if (isinf(x))
      return copysignl(highest_of(type), x);

   const long double step = ulp_at(type, nextafterl(x, y));
   const long double next = round_to(type, x + (y > x ? step : -step));
   return next == 0 ? copysignl(0, x) : next;
}

#define F(name, call, value, ...)                                              \
   static long double reference_##name(const struct type *type,                \
                                       struct operands operands)               \
   {                                                                           \
      UNUSED long double x = operands.x, y = operands.y, z = operands.z;       \
      UNUSED int n = operands.n;                                               \
      UNUSED const bool is_double = type == &types[DOUBLE];                    \
      return value;                                                            \
   }
#include "math_functions.h"
#undef F

static const struct function {
   const char *name, *call;
   long double (*reference)(const struct type *, struct operands);
   double float_bound, double_bound;
   unsigned flags;
} functions[] = {
#define F(name, call, value, ...) {#name, #call, reference_##name, __VA_ARGS__},
#include "math_functions.h"
};

static long double
error_in_ulp(const struct function *function, const struct type *type,
             long double actual, long double expected)
{
   if (expected == SKIP)
      return 0;
   if (isnan(actual) || isnan(expected))
      return isnan(actual) && isnan(expected) ? 0 : INFINITY;
   if (actual == 0 && expected == 0 && !(function->flags & ANY_ZERO))
      return signbit(actual) == signbit(expected) ? 0 : INFINITY;
   if (isinf(expected))
      return actual == expected ? 0 : INFINITY;

   /* Infinity stands where the next exponent would begin. */
   const long double end = ldexpl(1, type->max_exponent);
   return fabsl(CLAMP(actual, -end, end) - CLAMP(expected, -end, end)) /
          ulp_at(type, expected);
}

static double
bound_of(const struct function *function, const struct type *type)
{
   return type == &types[DOUBLE]  ? function->double_bound
          : type == &types[FLOAT] ? function->float_bound
                                  : MIN2(function->float_bound, 1);
}

/* A float denormal, be it an operand or the result, may count as zero. */
static long double
least_error(const struct function *function, const struct type *type,
            struct operands operands, long double actual)
{
   const long double small = smallest_normal(type);
   const double bound = bound_of(function, type);
   long double least = INFINITY;

   for (unsigned flushed = 0; flushed < 8 && least > bound; flushed++) {
      struct operands seen = operands;
      long double *values[] = {&seen.x, &seen.y, &seen.z};
      bool changed = false;

      for (unsigned i = 0; i < 3; i++) {
         if (flushed >> i & 1 && *values[i] != 0 && fabsl(*values[i]) < small) {
            *values[i] = copysignl(0, *values[i]);
            changed = true;
         }
      }

      const long double expected = function->reference(type, seen);
      least = fminl(least, error_in_ulp(function, type, actual, expected));
      if (type != &types[FLOAT])
         break;

      if (actual == 0 && (expected != 0 || changed) &&
          fabsl(expected) < small + MAX2(bound, 0.5) * ulp_at(type, 0))
         return 0;
   }

   return least;
}

enum {
   X,
   Y,
   Z,
   N,
   RESULT,
   NUM_ARRAYS
};

static void
fill_operands(struct array *arrays)
{
   const struct type *type = arrays[X].type;
   const unsigned edges = num_edge_values(type);
   uint64_t seed = 1;

   for (size_t i = 0; i < arrays[X].length; i++) {
      const bool edge = i < (size_t)edges * edges;
      const unsigned picks[] = {i % edges, i / edges, test_random(&seed)};

      for (unsigned j = X; j <= Z; j++) {
         array_set(arrays[j], i,
                   edge ? edge_value(type, picks[j])
                        : random_value(type, &seed));
      }

      const int spread = i % 3 ? 12 : 4 * type->max_exponent;
      array_set(arrays[N], i,
                edge     ? edge_value(&types[INT], picks[1])
                : i % 16 ? (int)(test_random(&seed) % spread) - spread / 2
                         : random_value(&types[INT], &seed));
   }
}

static bool
evaluate(const struct function *function, unsigned width, struct array *arrays)
{
   const char *name = arrays[X].type->name;
   char suffix[16] = "", source[1024];

   if (width > 1)
      snprintf(suffix, sizeof(suffix), "%u", width);

   snprintf(source, sizeof(source),
            "typedef %1$s%2$s T; typedef int%2$s I; typedef %1$s3 T3;\n"
            "#define TO_T convert_%1$s%2$s\n"
            "kernel void test(global T *xs, global T *ys, global T *zs,\n"
            "                 global I *ns, global T *results) {\n"
            "   size_t i = get_global_id(0);\n"
            "   T x = xs[i], y = ys[i], z = zs[i]; I n = ns[i];\n"
            "   results[i] = %3$s;\n"
            "}",
            name, suffix, function->call);

   return run_kernel(source,
                     function->flags & ROUNDED
                        ? "-cl-fp32-correctly-rounded-divide-sqrt"
                     : function->flags & RELAXED ? "-cl-fast-relaxed-math"
                                                 : "",
                     arrays[X].length / width, arrays, NUM_ARRAYS);
}

static void
test_function(const struct function *function, unsigned width,
              struct array *arrays)
{
   const struct type *type = arrays[X].type;
   struct operands worst_operands = {0};
   long double worst = -1, worst_actual = 0;

   if (!evaluate(function, function->flags & SCALAR ? 1 : width, arrays))
      return;

   for (size_t i = 0; i < arrays[X].length; i++) {
      const struct operands operands = {
         array_get(arrays[X], i), array_get(arrays[Y], i),
         array_get(arrays[Z], i), (int)array_get(arrays[N], i)};
      const long double actual = array_get(arrays[RESULT], i);
      const long double error = least_error(function, type, operands, actual);

      if (error > worst) {
         worst = error;
         worst_operands = operands;
         worst_actual = actual;
      }
   }

   printf("%s %s %.2Lf\n", type->name, function->name, worst);
   CHECK_MSG(worst <= bound_of(function, type),
             "%s %s is %.3Lg ULP off: x %a, y %a, z %a, n %d give %a, not %a",
             type->name, function->name, worst, (double)worst_operands.x,
             (double)worst_operands.y, (double)worst_operands.z,
             worst_operands.n, (double)worst_actual,
             (double)function->reference(type, worst_operands));
}

static bool
is_selected(const char *name, int argc, char **argv)
{
   for (int i = 3; i < argc; i++) {
      if (strcmp(argv[i], name) == 0)
         return true;
   }

   return argc == 3;
}

int
main(int argc, char **argv)
{
   if (!CHECK(argc >= 3))
      return test_result();

   const size_t length = ALIGN_POT(strtoul(argv[1], NULL, 10) + 1200, 1024);
   const unsigned width = strtoul(argv[2], NULL, 10);

   for (unsigned t = HALF; t <= DOUBLE; t++) {
      struct array arrays[NUM_ARRAYS];

      if (!device_has(&types[t]))
         continue;

      for (unsigned i = 0; i < NUM_ARRAYS; i++)
         arrays[i] = array_create(&types[i == N ? INT : t], length);
      fill_operands(arrays);

      for (unsigned i = 0; i < ARRAY_SIZE(functions); i++) {
         if (is_selected(functions[i].name, argc, argv) &&
             (t == FLOAT || !(functions[i].flags & ONLY_FLOAT)))
            test_function(&functions[i], width, arrays);
      }

      for (unsigned i = 0; i < NUM_ARRAYS; i++)
         free(arrays[i].data);
   }

   return test_result();
}
