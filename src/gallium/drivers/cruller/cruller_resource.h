/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers and textures. Both are linear, so that a map is only a pointer and
 * any copy is a copy of rows.
 */

#pragma once

#include "pipe/p_state.h"
#include "isl/isl.h"

#define CRULLER_MAX_IMAGE_SIZE  16384
#define CRULLER_MAX_IMAGE_DEPTH 2048

struct cruller_bo;

#define CRULLER_CACHE_LINE_BYTES 64

struct cruller_resource {
   struct pipe_resource base;
   struct cruller_bo *bo;

   /* Its bytes within the buffer object. */
   uint32_t offset, size;

   /* Host memory that shares a cache line with other data. The GPU's L3 would
    * write the whole line back, so it must not hold it.
    */
   bool shares_lines;

   /* Then a sub-buffer that ends within a line shares that line too. */
   bool is_host_memory;

   /* Of a texture. */
   struct isl_surf surf;
   uint32_t row_pitch, slice_pitch;
};

static inline struct cruller_resource *
cruller_resource(struct pipe_resource *resource)
{
   return (struct cruller_resource *)resource;
}

/* Completes a description of a linear surface; a row pitch of zero picks one.
 * 1D images are 2D surfaces, which have the same layout on every generation.
 */
bool cruller_linear_surf_init(const struct isl_device *isl,
                              struct isl_surf *surf,
                              struct isl_surf_init_info info);

void cruller_resource_init_screen(struct pipe_screen *screen);
void cruller_resource_init_context(struct pipe_context *context);
