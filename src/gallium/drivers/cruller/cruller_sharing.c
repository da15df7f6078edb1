/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Resources that are dma-bufs too: imports, exports and their modifiers.
 *
 * The CPU never maps what is imported. Its exporter may not allow that, its
 * caching is not ours to change, and only the GPU's work is ordered after that
 * of its other users: i915 does so for every batch that lists it.
 */

#include "cruller_context.h"
#include "cruller_resource.h"
#include "drm-uapi/drm_fourcc.h"
#include "frontend/winsys_handle.h"

/* The best first. The compressed layouts of Gen9 are for render targets. */
static const struct layout {
   uint64_t modifier;
   enum isl_tiling tiling;
} layouts[] = {
   {I915_FORMAT_MOD_Y_TILED, ISL_TILING_Y0},
   {I915_FORMAT_MOD_X_TILED, ISL_TILING_X},
   {DRM_FORMAT_MOD_LINEAR, ISL_TILING_LINEAR},
};

static const struct layout *
find_layout(uint64_t modifier)
{
   for (unsigned i = 0; i < ARRAY_SIZE(layouts); i++) {
      if (layouts[i].modifier == modifier)
         return &layouts[i];
   }
   return NULL;
}

static uint64_t
modifier_of(enum isl_tiling tiling)
{
   for (unsigned i = 0; i < ARRAY_SIZE(layouts); i++) {
      if (layouts[i].tiling == tiling)
         return layouts[i].modifier;
   }
   return DRM_FORMAT_MOD_INVALID;
}

static bool
is_shareable(struct pipe_screen *screen, enum pipe_format format)
{
   return screen->is_format_supported(screen, format, PIPE_TEXTURE_2D, 0, 0, 0);
}

/* A modifier says nothing of where layers lie. */
static bool
is_one_image(struct pipe_screen *screen, const struct pipe_resource *templat)
{
   return (templat->target == PIPE_TEXTURE_1D ||
           templat->target == PIPE_TEXTURE_2D) &&
          templat->array_size <= 1 && is_shareable(screen, templat->format);
}

static void
query_dmabuf_modifiers(struct pipe_screen *screen, enum pipe_format format,
                       int max, uint64_t *modifiers, unsigned *external_only,
                       int *count)
{
   const int known = is_shareable(screen, format) ? ARRAY_SIZE(layouts) : 0;

   *count = max ? MIN2(max, known) : known;
   for (int i = 0; i < MIN2(max, known); i++) {
      modifiers[i] = layouts[i].modifier;
      if (external_only)
         external_only[i] = false;
   }
}

static bool
is_dmabuf_modifier_supported(struct pipe_screen *screen, uint64_t modifier,
                             enum pipe_format format, bool *external_only)
{
   if (external_only)
      *external_only = false;
   return is_shareable(screen, format) && find_layout(modifier);
}

static struct pipe_resource *
resource_create_with_modifiers(struct pipe_screen *screen,
                               const struct pipe_resource *templat,
                               const uint64_t *modifiers, int count)
{
   const struct layout *best = NULL;

   for (int i = 0; i < count; i++) {
      const struct layout *layout = find_layout(modifiers[i]);

      if (layout && (!best || layout < best))
         best = layout;
   }
   if (!best || !is_one_image(screen, templat))
      return NULL;

   struct cruller_resource *resource =
      cruller_resource_lay_out(screen, templat, best->tiling, 0);
   if (!resource)
      return NULL;

   struct cruller_bo *bo = cruller_bo_create(
      cruller_screen(screen)->ws, resource->size, CRULLER_BO_UNMAPPED);
   return cruller_resource_place(resource, bo, 0);
}

static struct cruller_resource *
lay_out_import(struct pipe_screen *screen, const struct pipe_resource *templat,
               const struct winsys_handle *handle, const struct cruller_bo *bo)
{
   /* Every surface starts on a dword. */
   if (handle->offset % 4)
      return NULL;
   if (templat->target == PIPE_BUFFER)
      return cruller_resource_lay_out(screen, templat, ISL_TILING_LINEAR, 0);

   const struct layout *layout = find_layout(
      handle->modifier == DRM_FORMAT_MOD_INVALID
         ? modifier_of(isl_tiling_from_i915_tiling(cruller_bo_i915_tiling(bo)))
         : handle->modifier);
   if (!layout || !is_one_image(screen, templat))
      return NULL;

   const bool is_linear = layout->tiling == ISL_TILING_LINEAR;
   const unsigned texel_bytes =
      isl_format_get_layout(cruller_surface_format(templat->format))->bpb / 8;
   const uint32_t row_pitch = handle->stride || !is_linear
                                 ? handle->stride
                                 : templat->width0 * texel_bytes;

   if (handle->offset % (is_linear ? texel_bytes : CRULLER_PAGE_SIZE) ||
       row_pitch % texel_bytes || row_pitch > CRULLER_MAX_ROW_PITCH)
      return NULL;
   return cruller_resource_lay_out(screen, templat, layout->tiling, row_pitch);
}

static struct pipe_resource *
resource_from_handle(struct pipe_screen *screen,
                     const struct pipe_resource *templat,
                     struct winsys_handle *handle, unsigned usage)
{
   if (handle->type != WINSYS_HANDLE_TYPE_FD)
      return NULL;

   struct cruller_bo *bo =
      cruller_bo_import(cruller_screen(screen)->ws, (int)handle->handle);
   if (!bo)
      return NULL;

   struct cruller_resource *resource =
      lay_out_import(screen, templat, handle, bo);
   if (resource &&
       (uint64_t)handle->offset + resource->size <= MIN2(bo->size, UINT32_MAX))
      return cruller_resource_place(resource, bo, handle->offset);

   cruller_bo_unref(bo);
   return resource ? cruller_resource_place(resource, NULL, 0) : NULL;
}

static bool
resource_get_handle(struct pipe_screen *screen, struct pipe_context *context,
                    struct pipe_resource *base, struct winsys_handle *handle,
                    unsigned usage)
{
   for (unsigned i = 0; base && i < handle->plane; i++)
      base = base->next;
   if (!base || handle->type != WINSYS_HANDLE_TYPE_FD)
      return false;

   const struct cruller_resource *resource = cruller_resource(base);
   const enum isl_tiling tiling = resource->surf.tiling;
   const int fd = cruller_bo_export(
      resource->bo, isl_tiling_to_i915_tiling(tiling), resource->row_pitch);
   if (fd < 0)
      return false;

   handle->handle = fd;
   handle->stride = resource->row_pitch;
   handle->offset = resource->offset + handle->layer * resource->slice_pitch;
   handle->format = base->format;
   handle->modifier = modifier_of(tiling);
   handle->size = resource->bo->size;
   return true;
}

void
cruller_wait_for_writers(struct pipe_context *context,
                         struct pipe_resource *resource)
{
   struct cruller_batch *batch = &cruller_context(context)->batch;

   simple_mtx_lock(&batch->screen->ws->lock);
   if (cruller_batch_reserve(batch, 0, 0))
      cruller_queue_use(&batch->queue, cruller_resource(resource)->bo, false);
   simple_mtx_unlock(&batch->screen->ws->lock);
}

void
cruller_sharing_init_screen(struct pipe_screen *screen)
{
   screen->query_dmabuf_modifiers = query_dmabuf_modifiers;
   screen->is_dmabuf_modifier_supported = is_dmabuf_modifier_supported;
   screen->resource_create_with_modifiers = resource_create_with_modifiers;
   screen->resource_from_handle = resource_from_handle;
   screen->resource_get_handle = resource_get_handle;
}
