/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers and textures. Unless they are made for sharing, both are linear, so
 * that a map is only a pointer.
 */

#pragma once

#include "pipe/p_state.h"
#include "isl/isl.h"

#define CRULLER_MAX_IMAGE_SIZE  16384
#define CRULLER_MAX_IMAGE_DEPTH 2048

struct cruller_bo;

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

   /* Of a texture. An NV12 one's describes its luma. */
   struct isl_surf surf;
   uint32_t row_pitch, slice_pitch;
};

static inline struct cruller_resource *
cruller_resource(struct pipe_resource *resource)
{
   return (struct cruller_resource *)resource;
}

static inline bool
cruller_resource_is_tiled(const struct cruller_resource *resource)
{
   return resource->surf.tiling != ISL_TILING_LINEAR;
}

static inline enum isl_format
cruller_surface_format(enum pipe_format format)
{
   return format == PIPE_FORMAT_NV12 ? ISL_FORMAT_R8_UNORM
                                     : isl_format_for_pipe_format(format);
}

/* An NV12 texture's rows before its chroma. */
static inline uint32_t
cruller_chroma_row(const struct cruller_resource *luma)
{
   return (cruller_resource(luma->base.next)->offset - luma->offset) /
          luma->row_pitch;
}

/* Completes a description of a surface; a row pitch of zero picks one.
 * 1D images are 2D surfaces, which have the same layout on every generation.
 */
bool cruller_surf_init(const struct isl_device *isl, struct isl_surf *surf,
                       enum isl_tiling tiling, struct isl_surf_init_info info);

/* Lays a resource out from offset zero, or gives NULL. Its size counts an NV12
 * texture's chroma too.
 */
struct cruller_resource *
cruller_resource_lay_out(struct pipe_screen *screen,
                         const struct pipe_resource *templat,
                         enum isl_tiling tiling, uint32_t row_pitch);

/* Puts it at an offset, and takes the reference to the buffer object. With
 * none, it frees the resource and gives NULL.
 */
struct pipe_resource *cruller_resource_place(struct cruller_resource *resource,
                                             struct cruller_bo *bo,
                                             uint32_t offset);

void cruller_resource_init_screen(struct pipe_screen *screen);
void cruller_resource_init_context(struct pipe_context *context);
void cruller_sharing_init_screen(struct pipe_screen *screen);
