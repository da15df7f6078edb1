/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "sample_binary.h"

#include <string.h>

#include "util/crc32.h"

/* As docs/binary-format.md has them. */
#define CHECKSUM_AT  8
#define CHECKED_FROM 12

#define SLOT(offset) (sizeof(struct cruller_sysvals) + (offset))

static struct cruller_arg args[] = {
   {CRULLER_ARG_GLOBAL, .offset = SLOT(0), 8, 4, "out", "int*", "const"},
   {CRULLER_ARG_VALUE, .offset = SLOT(8), 2, 2, NULL, "short", ""},
   {CRULLER_ARG_LOCAL, .offset = SLOT(12), 4, 16, "tile", "int4*", ""},
   {CRULLER_ARG_SAMPLER, .offset = SLOT(16), 4, 1, "how", "sampler_t", ""},
   {CRULLER_ARG_IMAGE, CRULLER_IMAGE_2D, .offset = SLOT(20), 32, 1, "in"},
};

static struct cruller_kernel kernel = {
   .name = "k",
   .attributes = "",
   .args = args,
   .num_args = 5,
   .input_size = SLOT(52),
   .bindings = (struct cruller_binding[]){{CRULLER_BINDING_BUFFER, 0},
                                          {CRULLER_BINDING_SAMPLED_IMAGE, 4},
                                          {CRULLER_BINDING_PRINTF}},
   .num_bindings = 3,
   .samplers = (struct cruller_sampler[]){{3}, {-1, 0x10}},
   .num_samplers = 2,
   .code.data = "code",
   .code.size = 4,
   .code.simd_width = 16,
   .code.push = (uint16_t[]){0, SLOT(8) / 4},
   .code.num_push = 2,
   .code.local_id_mask = 1,
   .code.lines = (struct cruller_line[]){{0, 7}},
   .code.num_lines = 1,
};

static char format[] = "%-5d %v2hhx %.3f %s\n\0word";

static struct cruller_program program = {
   .target = {90},
   .kernels = &kernel,
   .num_kernels = 1,
   .constants = "sixteen bytes...",
   .constants_size = 16,
   .constant_pointers = (uint32_t[]){8},
   .num_constant_pointers = 1,
   .printf_formats =
      &(struct cruller_printf_format){4, (uint32_t[]){4, 2, 8, 8},
                                      sizeof(format), format},
   .num_printf_formats = 1,
};

const struct cruller_binary sample_binary = {CRULLER_BINARY_EXECUTABLE, "BC", 2,
                                             &program};

void
mend_checksum(uint8_t *stored, size_t size)
{
   if (size < CHECKED_FROM)
      return;

   const uint32_t checksum =
      util_hash_crc32(stored + CHECKED_FROM, size - CHECKED_FROM);
   memcpy(stored + CHECKSUM_AT, &checksum, sizeof(checksum));
}
