/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* A binary comes back as it was stored, and no other bytes pass for one. */

#include "util/crc32.h"

#include "building.h"

/* From docs/binary-format.md. */
#define CHECKSUM_OFFSET 8
#define HEADER_SIZE     24

static const char source[] =
   "constant int table[] = {1, 2, 3}; constant int *constant at = &table[1];"
   "constant sampler_t nearest = CLK_FILTER_NEAREST;"
   "kernel void first(global int *out, local int *slm, read_only image2d_t in) {"
   "   *slm = table[*out]; barrier(CLK_LOCAL_MEM_FENCE);"
   "   printf(\"%d %f\\n\", slm[1], read_imagef(in, nearest, (float2)1).x); }"
   "kernel __attribute__((reqd_work_group_size(2, 3, 4))) void second() {}";

static void
mend_checksum(uint8_t *data, size_t size)
{
   const size_t start = CHECKSUM_OFFSET + sizeof(uint32_t);
   const uint32_t checksum = util_hash_crc32(data + start, size - start);

   memcpy(data + CHECKSUM_OFFSET, &checksum, sizeof(checksum));
}

static void
test_round_trip(void *ctx, const struct cruller_binary *binary,
                const uint8_t *data, size_t size)
{
   uint8_t *unaligned = (uint8_t *)ralloc_size(ctx, size + 1) + 1;

   memcpy(unaligned, data, size);
   const struct cruller_binary *loaded =
      cruller_binary_load(ctx, SKYLAKE, unaligned, size);
   if (!CHECK(loaded && loaded->program))
      return;

   const struct cruller_kernel *kernels = loaded->program->kernels;
   const struct cruller_code *code = &binary->program->kernels[0].code;

   CHECK_EQ(loaded->program->num_kernels, 2);
   CHECK_STR(kernels[0].args[1].name, "slm");
   CHECK_EQ(kernels[0].args[2].kind, CRULLER_ARG_IMAGE);
   CHECK(kernels[0].uses_printf && kernels[0].code.uses_barrier);
   CHECK_EQ(kernels[0].num_samplers, 1);
   CHECK_EQ(kernels[1].required_group_size[2], 4);
   CHECK_STR(loaded->program->printf_formats[0].strings, "%d %f\n");
   CHECK(kernels[0].code.size == code->size &&
         memcmp(kernels[0].code.data, code->data, code->size) == 0);

   size_t again_size;
   const void *again = cruller_binary_store(ctx, loaded, &again_size);
   CHECK(again_size == size && memcmp(again, data, size) == 0);
}

static void
test_rebuilding(void *ctx, const uint8_t *data, size_t size, size_t code_offset)
{
   const struct cruller_target haswell = {75};
   uint8_t *older = ralloc_memdup(ctx, data, size);

   /* Another release's name. */
   older[code_offset] ^= 1;
   mend_checksum(older, size);

   const struct cruller_binary *stale =
      cruller_binary_load(ctx, SKYLAKE, older, size);
   const struct cruller_binary *foreign =
      cruller_binary_load(ctx, haswell, data, size);
   if (!CHECK(stale && !stale->program && foreign && !foreign->program))
      return;

   const struct cruller_input input = {CRULLER_INPUT_BITCODE, NULL,
                                       foreign->bitcode, foreign->bitcode_size};
   const struct built built =
      build_inputs(ctx, haswell, CRULLER_BINARY_EXECUTABLE, &input, 1, NULL);
   CHECK(built.result.binary && built.result.binary->program->num_kernels == 2);
}

static void
test_damage(const uint8_t *data, size_t size, size_t code_offset)
{
   uint64_t seed = 4;
   unsigned refused = 0;

   for (size_t i = 0; i < size; i++) {
      void *ctx = ralloc_context(NULL);
      uint8_t *copy = ralloc_memdup(ctx, data, size);

      CHECK(!cruller_binary_load(ctx, SKYLAKE, copy, i));
      copy[i] ^= 1 << test_random(&seed) % 8;
      CHECK(!cruller_binary_load(ctx, SKYLAKE, copy, size));

      /* Past the checksum, the reader's own checks must hold. */
      if (i >= code_offset) {
         copy[i] = 0xff;
         mend_checksum(copy, size);
         refused += !cruller_binary_load(ctx, SKYLAKE, copy, size);

         copy[i] = data[i];
         mend_checksum(copy, i);
         const struct cruller_binary *cut =
            cruller_binary_load(ctx, SKYLAKE, copy, i);
         CHECK(!cut || !cut->program);
      }

      ralloc_free(ctx);
   }

   CHECK(refused > 0);
}

int
main(void)
{
   void *ctx = ralloc_context(NULL);
   const struct built built =
      build_source(ctx, source, "-g -cl-kernel-arg-info");
   const struct cruller_binary *binary = built.result.binary;

   if (CHECK_MSG(binary, "%s", built.result.log)) {
      const size_t code_offset = HEADER_SIZE + binary->bitcode_size;
      size_t size;
      const uint8_t *data = cruller_binary_store(ctx, binary, &size);

      test_round_trip(ctx, binary, data, size);
      test_rebuilding(ctx, data, size, code_offset);
      test_damage(data, size, code_offset);
   }

   ralloc_free(ctx);
   return test_result();
}
