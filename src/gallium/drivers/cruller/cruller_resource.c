/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Creates, lays out and maps resources.
 */

#include "cruller_resource.h"

#include "cruller_screen.h"
#include "pipe/p_context.h"
#include "util/format/u_format.h"
#include "util/u_inlines.h"
#include "util/u_memory.h"
#include "util/u_transfer.h"

bool
cruller_linear_surf_init(const struct isl_device *isl, struct isl_surf *surf,
                         struct isl_surf_init_info info)
{
   info.levels = 1;
   info.samples = 1;
   info.tiling_flags = ISL_TILING_LINEAR_BIT;
   info.usage = ISL_SURF_USAGE_TEXTURE_BIT | ISL_SURF_USAGE_STORAGE_BIT |
                ISL_SURF_USAGE_DISABLE_AUX_BIT;

   if (!isl_surf_init_s(isl, surf, &info))
      return false;
   if (info.row_pitch_B)
      return true;

   info.row_pitch_B = align(surf->row_pitch_B, CRULLER_IMAGE_ALIGNMENT);
   return isl_surf_init_s(isl, surf, &info);
}

/* Returns the size, or zero. */
static uint64_t
lay_out_texture(const struct cruller_screen *screen,
                struct cruller_resource *texture)
{
   const struct pipe_resource *base = &texture->base;
   const bool is_3d = base->target == PIPE_TEXTURE_3D;
   const struct isl_surf_init_info info = {
      .dim = is_3d ? ISL_SURF_DIM_3D : ISL_SURF_DIM_2D,
      .format = isl_format_for_pipe_format(base->format),
      .width = base->width0,
      .height = MAX2(base->height0, 1),
      .depth = is_3d ? base->depth0 : 1,
      .array_len = MAX2(base->array_size, 1),
   };

   if (info.format == ISL_FORMAT_UNSUPPORTED || base->last_level ||
       !info.width || !info.depth ||
       MAX2(info.width, info.height) > CRULLER_MAX_IMAGE_SIZE ||
       MAX2(info.depth, info.array_len) > CRULLER_MAX_IMAGE_DEPTH ||
       !cruller_linear_surf_init(&screen->isl, &texture->surf, info))
      return 0;

   uint32_t x, rows = info.height, z, layer;
   if (info.depth > 1 || info.array_len > 1) {
      isl_surf_get_image_offset_el(&texture->surf, 0, !is_3d, is_3d, &x, &rows,
                                   &z, &layer);
   }

   texture->row_pitch = texture->surf.row_pitch_B;
   texture->slice_pitch = rows * texture->row_pitch;

   /* Front ends count a 1D array's layers in Y or in Z. */
   if (base->target == PIPE_TEXTURE_1D_ARRAY)
      texture->row_pitch = texture->slice_pitch;

   return texture->surf.size_B;
}

static unsigned
element_bytes(const struct pipe_resource *resource)
{
   return resource->target == PIPE_BUFFER
             ? 1
             : util_format_get_blocksize(resource->format);
}

static struct cruller_resource *
new_resource(struct pipe_screen *base, const struct pipe_resource *templat)
{
   const struct cruller_screen *screen = cruller_screen(base);
   struct cruller_resource *resource = CALLOC_STRUCT_CL(cruller_resource);
   if (!resource)
      return NULL;

   resource->base = *templat;
   resource->base.screen = base;
   pipe_reference_init(&resource->base.reference, 1);

   /* A texture's padding may take it past the size that is advertised. */
   const bool is_buffer = templat->target == PIPE_BUFFER;
   const uint64_t limit =
      is_buffer ? screen->max_resource_bytes : screen->isl.max_buffer_size;
   const uint64_t size =
      is_buffer ? templat->width0 : lay_out_texture(screen, resource);

   if (!size || size > MIN2(limit, UINT32_MAX - CRULLER_PAGE_SIZE)) {
      FREE_CL(resource);
      return NULL;
   }

   resource->size = size;
   return resource;
}

static void
resource_destroy(struct pipe_screen *screen, struct pipe_resource *resource)
{
   cruller_bo_unref(cruller_resource(resource)->bo);
   FREE_CL(resource);
}

static struct pipe_resource *
with_bo(struct cruller_resource *resource, struct cruller_bo *bo)
{
   if (!bo) {
      FREE_CL(resource);
      return NULL;
   }

   resource->bo = bo;
   return &resource->base;
}

static struct pipe_resource *
resource_create(struct pipe_screen *screen, const struct pipe_resource *templat)
{
   struct cruller_resource *resource = new_resource(screen, templat);
   if (!resource)
      return NULL;

   return with_bo(resource, cruller_bo_create(cruller_screen(screen)->ws,
                                              resource->size, 0));
}

static struct pipe_resource *
resource_from_user_memory(struct pipe_screen *screen,
                          const struct pipe_resource *templat, void *memory)
{
   const uintptr_t address = (uintptr_t)memory;

   /* Surfaces start on a dword. */
   if (templat->target != PIPE_BUFFER || address % 4)
      return NULL;

   struct cruller_resource *resource = new_resource(screen, templat);
   if (!resource)
      return NULL;

   resource->offset = address % CRULLER_PAGE_SIZE;
   resource->is_host_memory = true;
   resource->shares_lines =
      (address | resource->size) % CRULLER_CACHE_LINE_BYTES;

   return with_bo(resource,
                  cruller_bo_from_user_memory(cruller_screen(screen)->ws,
                                              memory, resource->size));
}

struct cruller_rect
cruller_texture_rect(struct pipe_resource *base, unsigned x, unsigned y,
                     unsigned z)
{
   const struct cruller_resource *resource = cruller_resource(base);

   return (struct cruller_rect){
      .resource = base,
      .offset = (uint64_t)x * element_bytes(base) +
                (uint64_t)y * resource->row_pitch +
                (uint64_t)z * resource->slice_pitch,
      .row_pitch = resource->row_pitch,
      .slice_pitch = resource->slice_pitch,
   };
}

static struct cruller_rect
box_rect(struct pipe_resource *resource, const struct pipe_box *box)
{
   return cruller_texture_rect(resource, box->x, box->y, box->z);
}

static void *
resource_map(struct pipe_context *context, struct pipe_resource *base,
             unsigned level, unsigned usage, const struct pipe_box *box,
             struct pipe_transfer **result)
{
   struct cruller_resource *resource = cruller_resource(base);
   struct pipe_transfer *transfer = calloc(1, sizeof(*transfer));

   *result = transfer;
   if (!transfer)
      return NULL;

   pipe_resource_reference(&transfer->resource, base);
   transfer->usage = usage;
   transfer->box = *box;
   transfer->stride = resource->row_pitch;
   transfer->layer_stride = resource->slice_pitch;

   if (!(usage & PIPE_MAP_UNSYNCHRONIZED)) {
      cruller_bo_wait(resource->bo,
                      usage & (PIPE_MAP_WRITE | PIPE_MAP_DISCARD_RANGE));
   }

   return resource->bo->map + resource->offset + box_rect(base, box).offset;
}

static void
resource_unmap(struct pipe_context *context, struct pipe_transfer *transfer)
{
   pipe_resource_reference(&transfer->resource, NULL);
   free(transfer);
}

static void
resource_copy_region(struct pipe_context *context,
                     struct pipe_resource *destination,
                     unsigned destination_level, unsigned x, unsigned y,
                     unsigned z, struct pipe_resource *source,
                     unsigned source_level, const struct pipe_box *box)
{
   const struct cruller_rect to = cruller_texture_rect(destination, x, y, z);
   const struct cruller_rect from = box_rect(source, box);
   const uint32_t size[3] = {box->width * element_bytes(source), box->height,
                             box->depth};

   cruller_copy_rect(context, &to, &from, size);
}

static void
clear_buffer(struct pipe_context *context, struct pipe_resource *buffer,
             unsigned offset, unsigned size, const void *pattern,
             int pattern_size)
{
   const struct cruller_rect to = {.resource = buffer, .offset = offset};

   cruller_fill_rect(context, &to, (uint32_t[]){size, 1, 1}, pattern,
                     pattern_size);
}

static void
clear_texture(struct pipe_context *context, struct pipe_resource *texture,
              unsigned level, const struct pipe_box *box, const void *texel)
{
   const struct cruller_rect to = box_rect(texture, box);
   const unsigned bytes = element_bytes(texture);
   const uint32_t size[3] = {box->width * bytes, box->height, box->depth};

   cruller_fill_rect(context, &to, size, texel, bytes);
}

void
cruller_resource_init_screen(struct pipe_screen *screen)
{
   screen->resource_create = resource_create;
   screen->resource_from_user_memory = resource_from_user_memory;
   screen->resource_destroy = resource_destroy;
}

void
cruller_resource_init_context(struct pipe_context *context)
{
   context->buffer_map = resource_map;
   context->texture_map = resource_map;
   context->buffer_unmap = resource_unmap;
   context->texture_unmap = resource_unmap;
   context->transfer_flush_region = u_default_transfer_flush_region;
   context->buffer_subdata = u_default_buffer_subdata;
   context->texture_subdata = u_default_texture_subdata;
   context->resource_copy_region = resource_copy_region;
   context->clear_buffer = clear_buffer;
   context->clear_texture = clear_texture;
}
