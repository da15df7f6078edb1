/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Image formats, and the surface states that a binding table points to.
 */

#pragma once

#include "cruller_batch.h"

bool cruller_is_format_supported(struct pipe_screen *screen,
                                 enum pipe_format format,
                                 enum pipe_texture_target target,
                                 unsigned samples, unsigned storage_samples,
                                 unsigned bindings);

/* Sets the channel order and data type. */
void cruller_describe_format(enum pipe_format format,
                             struct cruller_image_info *info);

/* Each writes a state into the batch and returns its offset. */

uint32_t cruller_null_surface(struct cruller_batch *batch);

/* With no buffer object, the offset is the address. */
uint32_t cruller_raw_surface(struct cruller_batch *batch,
                             struct cruller_address address, uint32_t size,
                             bool bypass_l3);

uint32_t cruller_image_surface(struct cruller_batch *batch,
                               const struct cruller_image_view *view,
                               enum cruller_image_type type, bool storage,
                               bool writes);
