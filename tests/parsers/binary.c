/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Program binaries, with a checksum that holds, so that the reader goes on. */

#include <stdlib.h>

#include "cruller_printf.h"
#include "cruller_program.h"
#include "parser.h"
#include "sample_binary.h"
#include "util/ralloc.h"

/* The driver launches no kernel with more. */
#define MAX_INPUT_BYTES (16 << 10)

void
parser_seeds(parser_take *take)
{
   const struct cruller_binary object = {CRULLER_BINARY_OBJECT, "BC", 2};
   const struct cruller_binary *binaries[] = {&sample_binary, &object};

   for (unsigned i = 0; i < ARRAY_SIZE(binaries); i++) {
      size_t size;
      void *stored = cruller_binary_store(NULL, binaries[i], &size);

      take(stored, size);
      ralloc_free(stored);
   }
}

/* Follows the kernel's indices as a launch does, for a sanitizer to watch. */
static void
fill_input(const struct cruller_kernel *kernel)
{
   uint32_t *input = calloc(1, kernel->input_size);

   for (unsigned i = 0; i < kernel->num_args; i++) {
      const struct cruller_arg *arg = &kernel->args[i];
      void *slot = (uint8_t *)input + arg->offset;

      if (arg->kind == CRULLER_ARG_VALUE)
         memset(slot, 0, arg->size);
      else if (arg->kind == CRULLER_ARG_IMAGE)
         *(struct cruller_image_info *)slot = (struct cruller_image_info){0};
      else
         memset(slot, 0, arg->kind <= CRULLER_ARG_CONSTANT ? 8 : 4);
   }

   for (unsigned i = 0; i < kernel->code.num_push; i++)
      CHECK_EQ(input[kernel->code.push[i]], 0);

   for (unsigned i = 0; i < kernel->num_samplers; i++) {
      const int arg = kernel->samplers[i].arg;

      CHECK(arg < 0 || kernel->args[arg].size <= kernel->input_size);
   }

   CHECK(kernel->code.local_id_mask < 8);
   free(input);
}

static void
print_records(const struct cruller_program *program)
{
   static FILE *nowhere;
   nowhere = nowhere ?: fopen("/dev/null", "w");

   for (uint32_t i = 0; i < program->num_printf_formats; i++) {
      const uint32_t buffer[32] = {sizeof(buffer), i + 1, 5, ~0u, 1, 0, 21};

      cruller_printf(nowhere, program, buffer, sizeof(buffer));
   }
}

static void
check_stable(void *mem_ctx, const struct cruller_binary *binary)
{
   size_t size, again_size;
   void *stored = cruller_binary_store(mem_ctx, binary, &size);

   binary = cruller_binary_load(mem_ctx, SAMPLE_TARGET, stored, size);
   if (CHECK(binary)) {
      void *again = cruller_binary_store(mem_ctx, binary, &again_size);

      CHECK(size == again_size && !memcmp(stored, again, size));
   }
}

bool
parser_run(const uint8_t *input, size_t size)
{
   void *mem_ctx = ralloc_context(NULL);
   uint8_t *stored = malloc(size);

   memcpy(stored, input, size);
   mend_checksum(stored, size);

   const struct cruller_binary *binary =
      cruller_binary_load(mem_ctx, SAMPLE_TARGET, stored, size);
   const struct cruller_program *program = binary ? binary->program : NULL;

   /* Nothing may point into the application's bytes. */
   free(stored);

   if (binary)
      check_stable(mem_ctx, binary);

   if (program) {
      print_records(program);

      for (unsigned i = 0; i < program->num_kernels; i++) {
         if (program->kernels[i].input_size <= MAX_INPUT_BYTES)
            fill_input(&program->kernels[i]);
      }

      for (unsigned i = 0; i < program->num_constant_pointers; i++)
         memset((char *)program->constants + program->constant_pointers[i], 0,
                8);
   }

   ralloc_free(mem_ctx);
   return binary;
}
