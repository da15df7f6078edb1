/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* SPIRV-Tools, and the steps that use it. */

#pragma once

/* In C this defines kDefaultMaxIdBound, so each file renames that first. */
#include <spirv-tools/libspirv.h>

struct spirv_reader;

/* The ID of an operand that the validator must not see, or zero. */
uint32_t spirv_screen(struct spirv_reader *r, spv_context context);

/* These replace the reader's words, before they are indexed. */
void spirv_tidy(struct spirv_reader *r, spv_context context);
void spirv_repair(struct spirv_reader *r, spv_context context);

/* A copy for the validator alone, which has passed the module's layout. */
spv_const_binary_t spirv_allow_image_choices(struct spirv_reader *r);
