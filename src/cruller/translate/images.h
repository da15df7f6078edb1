/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What the files that deal with images share. */

#pragma once

#include "translator.h"

/* A sampler's flags, as OpenCL C has them. */
#define CLK_NORMALIZED_COORDS_TRUE 0x1
#define CLK_ADDRESS_MASK           0xe
#define CLK_ADDRESS_NONE           0x0
#define CLK_ADDRESS_CLAMP          0x4
#define CLK_FILTER_LINEAR          0x20

nir_def *image_info(nir_builder *b, const struct cruller_arg *image,
                    enum image_query query);

/* Emits the code for each image or sampler that a value may be. */
nir_def *image_for_each(struct translator *t, LLVMValueRef value,
                        enum cruller_arg_kind kind, translate_case *emit,
                        void *data);

/* The surface's coordinates: floats for the sampler, or else integers. */
nir_def *image_coordinates(nir_builder *b, const struct cruller_arg *image,
                           nir_def **given, bool is_float, bool for_sampler);

/* Reads with no sampler, if that is negative. */
nir_def *image_fetch(nir_builder *b, const struct cruller_arg *image,
                     unsigned binding, int sampler, nir_def *coordinates,
                     nir_alu_type type);

/* How many of the coordinates that the source gives are not a layer. */
unsigned image_num_dimensions(const struct cruller_arg *image);
