/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What a front must know of a SPIR-V module without loading the compiler. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The versions from 1.0 to 1.this are read. */
#define CRULLER_SPIRV_LAST_MINOR 6

#define CRULLER_SPIRV_HEADER_WORDS 5

/* Whether the bytes have the header of such a version, then whole
 * instructions. They may have either byte order and any alignment.
 */
bool cruller_spirv_is_module(const void *data, size_t size);

/* Such a module's words in the host's order, on a ralloc context. */
uint32_t *cruller_spirv_copy(void *mem_ctx, const void *data, size_t size);

enum cruller_spirv_outcome {
   CRULLER_SPIRV_DONE,
   CRULLER_SPIRV_NO_SUCH_CONSTANT,
   CRULLER_SPIRV_WRONG_SIZE,
};

/* Changes the default of a specialisation constant in such a copy. A boolean
 * takes one byte.
 */
enum cruller_spirv_outcome
cruller_spirv_specialize(uint32_t *words, size_t num_words,
                         uint32_t constant_id, const void *value, size_t size);
