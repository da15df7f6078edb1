/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Every conversion, in every rounding mode, with and without saturation, and
 * vstore_half. The host's own conversions give the expected values.
 */

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

#include "cruller/util/cruller_test.h"

#include "harness.h"

#define LENGTH 1024

static const struct {
   const char *suffix;
   int mode;
} roundings[] = {
   {"", -1},
   {"_rte", FE_TONEAREST},
   {"_rtz", FE_TOWARDZERO},
   {"_rtp", FE_UPWARD},
   {"_rtn", FE_DOWNWARD},
};

#define NUM_ROUNDINGS ARRAY_SIZE(roundings)

/* False if the result is not specified. */
static bool
convert(const struct type *to, unsigned variant, long double *value)
{
   const int mode = roundings[variant % NUM_ROUNDINGS].mode;
   const bool saturate = variant >= NUM_ROUNDINGS;

   fesetround(mode >= 0 ? mode : to->precision ? FE_TONEAREST : FE_TOWARDZERO);
   const volatile long double rounded =
      to->precision ? round_to(to, *value) : rintl(*value);
   fesetround(FE_TONEAREST);

   *value = rounded;
   if (to->precision)
      return true;

   *value = isnan(rounded) ? 0 : CLAMP(rounded, lowest_of(to), highest_of(to));
   return saturate || *value == rounded;
}

static bool
is_flushed(const struct type *type, long double value)
{
   return type == &types[FLOAT] && value != 0 &&
          fabsl(value) < smallest_normal(type);
}

static void
check_variant(struct array in, struct array out, unsigned variant)
{
   for (size_t i = 0; i < LENGTH; i++) {
      const long double value = array_get(in, i);
      const long double actual = array_get(out, (size_t)variant * LENGTH + i);
      long double expected = value;

      if (!convert(out.type, variant, &expected) ||
          (actual == 0 &&
           (is_flushed(in.type, value) || is_flushed(out.type, expected))))
         continue;

      const bool same =
         isnan(expected)
            ? isnan(actual)
            : actual == expected &&
                 (!out.type->precision || signbit(actual) == signbit(expected));

      if (!CHECK_MSG(
             same, "%s %La to %s%s%s is %La, not %La", in.type->name, value,
             out.type->name, variant >= NUM_ROUNDINGS ? "_sat" : "",
             roundings[variant % NUM_ROUNDINGS].suffix, actual, expected))
         return;
   }
}

/* Two lanes, so that both the vector form and what it is made of are used. */
static void
test_pair(struct array in, const struct type *to, bool by_store)
{
   const unsigned variants = NUM_ROUNDINGS * (to->precision ? 1 : 2);
   struct array out = array_create(to, (size_t)variants * LENGTH);
   char *source;
   size_t size;
   FILE *stream = open_memstream(&source, &size);

   fprintf(stream,
           "kernel void test(global %s2 *in, global %s%s *out) {\n"
           "   size_t i = get_global_id(0);\n",
           in.type->name, to->name, by_store ? "" : "2");

   for (unsigned v = 0; v < variants; v++) {
      const char *suffix = roundings[v % NUM_ROUNDINGS].suffix;

      if (by_store) {
         fprintf(stream, "   vstore_half2%s(in[i], i + %u, out);\n", suffix,
                 v * LENGTH / 2);
      } else {
         fprintf(stream, "   out[i + %u] = convert_%s2%s%s(in[i]);\n",
                 v * LENGTH / 2, to->name, v >= NUM_ROUNDINGS ? "_sat" : "",
                 suffix);
      }
   }

   fputs("}\n", stream);
   fclose(stream);

   if (run_kernel(source, "", LENGTH / 2, (struct array[]){in, out}, 2)) {
      for (unsigned v = 0; v < variants; v++)
         check_variant(in, out, v);
   }

   free(source);
   free(out.data);
}

/* The source's edges, the neighbours of every other type's, and the rest. */
static void
fill(struct array in)
{
   const struct type *type = in.type;
   uint64_t seed = 2;

   for (size_t i = 0; i < LENGTH; i++) {
      const struct type *other = &types[test_random(&seed) % ARRAY_SIZE(types)];
      const long double wobble = (int)(test_random(&seed) % 5) - 2;
      long double value = edge_value(other, test_random(&seed));

      value = i % 2 ? value + wobble / 2
                    : value * (1 + ldexpl(wobble, -other->precision - 1));

      if (i < num_edge_values(type))
         value = edge_value(type, i);
      else if (i % 4 < 2 ||
               !(value >= lowest_of(type) && value <= highest_of(type)))
         value = random_value(type, &seed);

      array_set(in, i, value);
   }
}

int
main(void)
{
   for (unsigned from = 0; from < ARRAY_SIZE(types); from++) {
      if (!device_has(&types[from]))
         continue;

      struct array in = array_create(&types[from], LENGTH);
      fill(in);

      for (unsigned to = 0; to < ARRAY_SIZE(types); to++) {
         if (device_has(&types[to]))
            test_pair(in, &types[to], false);
      }

      if (from == FLOAT || from == DOUBLE)
         test_pair(in, &types[HALF], true);
      free(in.data);
   }

   return test_result();
}
