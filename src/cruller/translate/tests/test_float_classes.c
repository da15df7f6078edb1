/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* llvm.is.fpclass, which later LLVMs make of comparisons, at each class's ends.
 */

#include "harness.h"

/* The bits of the mask, from LLVM's language reference. */
enum {
   SIGNALLING,
   QUIET,
   ZERO = 6,
   SUBNORMAL,
   NORMAL,
   INFINITE,
};

static const char *const types[] = {"half", "float", "double"};

static const struct sample {
   unsigned class;
   uint64_t bits[ARRAY_SIZE(types)];
} samples[] = {
   {ZERO, {0, 0, 0}},
   {SUBNORMAL, {1, 1, 1}},
   {SUBNORMAL, {0x03ff, 0x007fffff, 0x000fffffffffffff}},
   {NORMAL, {0x0400, 0x00800000, 0x0010000000000000}},
   {NORMAL, {0x7bff, 0x7f7fffff, 0x7fefffffffffffff}},
   {INFINITE, {0x7c00, 0x7f800000, 0x7ff0000000000000}},
   {SIGNALLING, {0x7c01, 0x7f800001, 0x7ff0000000000001}},
   {SIGNALLING, {0x7dff, 0x7fbfffff, 0x7ff7ffffffffffff}},
   {QUIET, {0x7e00, 0x7fc00000, 0x7ff8000000000000}},
   {QUIET, {0x7fff, 0x7fffffff, 0x7fffffffffffffff}},
};

static void
check_mask(unsigned type, unsigned mask)
{
   const char *name = types[type];
   const unsigned width = 16 << type;
   char *text =
      ralloc_asprintf(NULL,
                      "declare i1 @llvm.is.fpclass.f%u(%s, i32)\n"
                      "define spir_kernel void @k(ptr addrspace(1) %%p) {\n"
                      "%%x = load %s, ptr addrspace(1) %%p\n"
                      "%%c = call i1 @llvm.is.fpclass.f%u(%s %%x, i32 %u)\n"
                      "%%r = zext i1 %%c to i64\n"
                      "store i64 %%r, ptr addrspace(1) %%p\n"
                      "ret void }",
                      width, name, name, width, name, mask);
   struct translation *translation = translate_text(text, NULL, 90);

   for (unsigned i = 0; i < 2 * ARRAY_SIZE(samples); i++) {
      const struct sample *sample = &samples[i / 2];
      const uint64_t negative = i % 2;

      /* Gen flushes floats, but not halves or doubles. */
      const unsigned positive =
         sample->class == SUBNORMAL && width == 32 ? ZERO : sample->class;
      const unsigned class =
         negative && positive >= ZERO ? 2 * ZERO - 1 - positive : positive;
      uint64_t data[DATA_BYTES / 8] = {sample->bits[type] | negative
                                                               << (width - 1)};

      CHECK_MSG(run_on_data(translation, 0, data) &&
                   data[0] == ((mask >> class) & 1),
                "%s, mask %#x, sample %u", name, mask, i);
   }

   ralloc_free(translation);
   ralloc_free(text);
}

int
main(void)
{
   for (unsigned mask = 1; mask < 1023; mask++)
      check_mask(mask % ARRAY_SIZE(types), mask);

   return test_result();
}
