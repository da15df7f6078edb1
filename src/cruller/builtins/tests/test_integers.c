/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The integer functions and division, against the host's 128-bit integers. */

#include <stdlib.h>

#include "cruller/util/cruller_test.h"

#include "harness.h"

#define LENGTH 4096

typedef __int128 wide;
typedef unsigned __int128 unsigned_wide;

struct operands {
   wide x, y, z, low, high;
   unsigned bits;
   uint64_t mask;
};

/* The one product that is too large is that of two ulongs. */
static wide
high_half(struct operands o)
{
   return o.low ? o.x * o.y >> o.bits
                : (wide)((unsigned_wide)o.x * (unsigned_wide)o.y >> o.bits);
}

static wide
rotated(struct operands o)
{
   const unsigned_wide shifted = (unsigned_wide)(o.x & o.mask)
                                 << (o.y & (o.bits - 1));

   return (wide)(shifted | shifted >> o.bits);
}

static wide
leading_zeros(struct operands o)
{
   const uint64_t bits = o.x & o.mask;

   return bits ? __builtin_clzll(bits) - (64 - o.bits) : o.bits;
}

#define SATURATED(value) CLAMP(value, o.low, o.high)

/* Division by zero and its overflow are not specified. */
#define DIVISOR      "(y == 0 || y == -1 && y < 0 && x == LOW ? (T)1 : y)"
#define HOST_DIVISOR (o.y == 0 || (o.y == -1 && o.x == o.low) ? 1 : o.y)

#define EACH_FUNCTION(F)                                                       \
   F(abs, "abs(x)", o.x < 0 ? -o.x : o.x)                                      \
   F(abs_diff, "abs_diff(x, y)", o.x < o.y ? o.y - o.x : o.x - o.y)            \
   F(add_sat, "add_sat(x, y)", SATURATED(o.x + o.y))                           \
   F(sub_sat, "sub_sat(x, y)", SATURATED(o.x - o.y))                           \
   F(hadd, "hadd(x, y)", (o.x + o.y) >> 1)                                     \
   F(rhadd, "rhadd(x, y)", (o.x + o.y + 1) >> 1)                               \
   F(clamp, "clamp(x, min(y, z), max(y, z))",                                  \
     CLAMP(o.x, MIN2(o.y, o.z), MAX2(o.y, o.z)))                               \
   F(clz, "clz(x)", leading_zeros(o))                                          \
   F(popcount, "popcount(x)", __builtin_popcountll(o.x &o.mask))               \
   F(mul_hi, "mul_hi(x, y)", high_half(o))                                     \
   F(mad_hi, "mad_hi(x, y, z)", high_half(o) + o.z)                            \
   F(mad_sat, "mad_sat(x, y, z)",                                              \
     !o.low && high_half(o) ? o.high : SATURATED(o.x * o.y + o.z))             \
   F(rotate, "rotate(x, y)", rotated(o))                                       \
   F(bitselect, "bitselect(x, y, z)", (o.x & ~o.z) | (o.y & o.z))              \
   F(divide, "x / " DIVISOR, o.x / HOST_DIVISOR)                               \
   F(remainder, "x % " DIVISOR, o.x % HOST_DIVISOR)                            \
   F(divide_by_constant, "x / 7", o.x / 7)

#define REFERENCE(name, call, value)                                           \
   static wide reference_##name(struct operands o)                             \
   {                                                                           \
      return value;                                                            \
   }
EACH_FUNCTION(REFERENCE)

static const struct {
   const char *call;
   wide (*reference)(struct operands);
} functions[] = {
#define ENTRY(name, call, value) {call, reference_##name},
   EACH_FUNCTION(ENTRY)};

static bool
evaluate(const struct type *type, struct array in, struct array out)
{
   char *source;
   size_t size;
   FILE *stream = open_memstream(&source, &size);

   fprintf(stream,
           "typedef %s T;\n"
           "#define LOW (T)(1ul << (8 * sizeof(T) - 1))\n"
           "kernel void test(global T *in, global T *out) {\n"
           "   size_t i = get_global_id(0);\n"
           "   T x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];\n",
           type->name);
   for (unsigned f = 0; f < ARRAY_SIZE(functions); f++)
      fprintf(stream, "   out[i + %u] = %s;\n", f * LENGTH, functions[f].call);
   fputs("}\n", stream);
   fclose(stream);

   const bool ran =
      run_kernel(source, "", LENGTH, (struct array[]){in, out}, 2);
   free(source);
   return ran;
}

static void
check_function(unsigned f, struct array in, struct array out)
{
   const struct type *type = in.type;

   for (size_t i = 0; i < LENGTH; i++) {
      const struct operands o = {
         .x = (wide)array_get(in, 3 * i),
         .y = (wide)array_get(in, 3 * i + 1),
         .z = (wide)array_get(in, 3 * i + 2),
         .low = (wide)lowest_of(type),
         .high = (wide)highest_of(type),
         .bits = 8 * type->bytes,
         .mask = BITFIELD64_MASK(8 * type->bytes),
      };
      const uint64_t expected = functions[f].reference(o) & o.mask;
      const uint64_t actual =
         (wide)array_get(out, (size_t)f * LENGTH + i) & o.mask;

      if (!CHECK_MSG(actual == expected,
                     "%s %s of %.0Lf, %.0Lf, %.0Lf is %#" PRIx64
                     ", not %#" PRIx64,
                     type->name, functions[f].call, (long double)o.x,
                     (long double)o.y, (long double)o.z, actual, expected))
         return;
   }
}

int
main(void)
{
   for (const struct type *type = types; !type->precision; type++) {
      const struct array in = array_create(type, 3ul * LENGTH);
      const struct array out =
         array_create(type, ARRAY_SIZE(functions) * LENGTH);
      const unsigned edges = num_edge_values(type);
      uint64_t seed = 3;

      for (unsigned i = 0; i < LENGTH; i++) {
         for (unsigned j = 0, pick = i; j < 3; j++, pick /= edges) {
            array_set(in, 3 * i + j,
                      i < edges * edges * edges ? edge_value(type, pick)
                                                : random_value(type, &seed));
         }
      }

      if (evaluate(type, in, out)) {
         for (unsigned f = 0; f < ARRAY_SIZE(functions); f++)
            check_function(f, in, out);
      }

      free(in.data);
      free(out.data);
   }

   return test_result();
}
