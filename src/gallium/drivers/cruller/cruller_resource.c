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
cruller_surf_init(const struct isl_device *isl, struct isl_surf *surf,
                  enum isl_tiling tiling, struct isl_surf_init_info info)
{
   info.levels = 1;
   info.samples = 1;
   info.tiling_flags = 1 << tiling;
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
                struct cruller_resource *texture, enum isl_tiling tiling,
                uint32_t row_pitch)
{
   const struct pipe_resource *base = &texture->base;
   const bool is_3d = base->target == PIPE_TEXTURE_3D;
   const struct isl_surf_init_info info = {
      .dim = is_3d ? ISL_SURF_DIM_3D : ISL_SURF_DIM_2D,
      .format = cruller_surface_format(base->format),
      .width = base->width0,
      .height = MAX2(base->height0, 1),
      .depth = is_3d ? base->depth0 : 1,
      .array_len = MAX2(base->array_size, 1),
      .row_pitch_B = row_pitch,
   };

   if (info.format == ISL_FORMAT_UNSUPPORTED || base->last_level ||
       !info.width || !info.depth ||
       MAX2(info.width, info.height) > CRULLER_MAX_IMAGE_SIZE ||
       MAX2(info.depth, info.array_len) > CRULLER_MAX_IMAGE_DEPTH ||
       !cruller_surf_init(&screen->isl, &texture->surf, tiling, info))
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
   return resource->target == PIPE_BUFFER ||
                resource->format == PIPE_FORMAT_NV12
             ? 1
             : util_format_get_blocksize(resource->format);
}

/* The chroma starts on a new row of tiles, as in the decoders' surfaces. */
static uint64_t
lay_out_chroma(struct cruller_resource *luma)
{
   struct pipe_resource templat = luma->base;

   if ((templat.width0 | templat.height0) % 4 ||
       templat.height0 > CRULLER_MAX_PLANAR_HEIGHT)
      return 0;

   templat.format = PIPE_FORMAT_R8G8_UNORM;
   templat.width0 /= 2;
   templat.height0 /= 2;

   struct cruller_resource *chroma = cruller_resource_lay_out(
      templat.screen, &templat, luma->surf.tiling, luma->row_pitch);
   if (!chroma)
      return 0;

   luma->base.next = &chroma->base;
   chroma->offset = luma->surf.size_B;
   return luma->surf.size_B + chroma->size;
}

static void
free_planes(struct cruller_resource *resource)
{
   if (resource->base.format == PIPE_FORMAT_NV12)
      FREE_CL(resource->base.next);
   FREE_CL(resource);
}

struct cruller_resource *
cruller_resource_lay_out(struct pipe_screen *base,
                         const struct pipe_resource *templat,
                         enum isl_tiling tiling, uint32_t row_pitch)
{
   const struct cruller_screen *screen = cruller_screen(base);
   const bool is_buffer = templat->target == PIPE_BUFFER;
   const bool is_planar = templat->format == PIPE_FORMAT_NV12;

   if (is_planar && (templat->target != PIPE_TEXTURE_2D || templat->next))
      return NULL;

   struct cruller_resource *resource = CALLOC_STRUCT_CL(cruller_resource);
   if (!resource)
      return NULL;

   resource->base = *templat;
   resource->base.screen = base;
   pipe_reference_init(&resource->base.reference, 1);

   /* A texture's padding may take it past the size that is advertised. */
   const uint64_t limit =
      is_buffer ? screen->max_resource_bytes : screen->isl.max_buffer_size;
   uint64_t size = is_buffer
                      ? templat->width0
                      : lay_out_texture(screen, resource, tiling, row_pitch);
   if (size && is_planar)
      size = lay_out_chroma(resource);

   if (!size || size > MIN2(limit, UINT32_MAX - CRULLER_PAGE_SIZE)) {
      free_planes(resource);
      return NULL;
   }

   resource->size = size;
   return resource;
}

struct pipe_resource *
cruller_resource_place(struct cruller_resource *resource, struct cruller_bo *bo,
                       uint32_t offset)
{
   if (!bo) {
      free_planes(resource);
      return NULL;
   }

   resource->bo = bo;
   resource->offset = offset;
   if (resource->base.format == PIPE_FORMAT_NV12) {
      struct cruller_resource *chroma = cruller_resource(resource->base.next);

      chroma->bo = cruller_bo_ref(bo);
      chroma->offset += offset;
   }
   return &resource->base;
}

static void
resource_destroy(struct pipe_screen *screen, struct pipe_resource *resource)
{
   cruller_bo_unref(cruller_resource(resource)->bo);
   FREE_CL(resource);
}

static struct pipe_resource *
resource_create(struct pipe_screen *screen, const struct pipe_resource *templat)
{
   struct cruller_resource *resource =
      cruller_resource_lay_out(screen, templat, ISL_TILING_LINEAR, 0);
   if (!resource)
      return NULL;

   struct cruller_bo *bo = cruller_bo_create(
      cruller_screen(screen)->ws, resource->size,
      templat->bind & PIPE_BIND_SHARED ? CRULLER_BO_UNMAPPED : 0);
   return cruller_resource_place(resource, bo, 0);
}

static struct pipe_resource *
resource_from_user_memory(struct pipe_screen *screen,
                          const struct pipe_resource *templat, void *memory)
{
   const uintptr_t address = (uintptr_t)memory;

   /* Surfaces start on a dword. */
   if (templat->target != PIPE_BUFFER || address % 4)
      return NULL;

   struct cruller_resource *resource =
      cruller_resource_lay_out(screen, templat, ISL_TILING_LINEAR, 0);
   if (!resource)
      return NULL;

   resource->is_host_memory = true;
   resource->shares_lines =
      (address | resource->size) % CRULLER_CACHE_LINE_BYTES;

   struct cruller_bo *bo = cruller_bo_from_user_memory(
      cruller_screen(screen)->ws, memory, resource->size);
   return cruller_resource_place(resource, bo, address % CRULLER_PAGE_SIZE);
}

bool
cruller_is_linear(struct pipe_resource *resource)
{
   return !cruller_resource_is_tiled(cruller_resource(resource));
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

struct transfer {
   struct pipe_transfer base;

   /* What the CPU is given in place of a resource that has no map. */
   struct pipe_resource *staging;
};

static void
copy_staged(struct pipe_context *context, const struct transfer *transfer,
            bool to_staging)
{
   const struct pipe_transfer *base = &transfer->base;
   const struct cruller_rect box = box_rect(base->resource, &base->box);
   const struct cruller_rect staged = {transfer->staging, 0, base->stride,
                                       base->layer_stride};
   const uint32_t size[3] = {base->box.width * element_bytes(base->resource),
                             base->box.height, base->box.depth};

   cruller_copy_rect(context, to_staging ? &staged : &box,
                     to_staging ? &box : &staged, size);
}

static void *
map_staged(struct pipe_context *context, struct transfer *transfer)
{
   struct pipe_transfer *base = &transfer->base;

   if (base->usage & (PIPE_MAP_DIRECTLY | PIPE_MAP_PERSISTENT))
      return NULL;

   base->stride = align(base->box.width * element_bytes(base->resource), 4);
   base->layer_stride = (uintptr_t)base->stride * base->box.height;
   transfer->staging =
      pipe_buffer_create(context->screen, 0, PIPE_USAGE_STAGING,
                         base->layer_stride * base->box.depth);
   if (!transfer->staging)
      return NULL;

   struct cruller_bo *bo = cruller_resource(transfer->staging)->bo;
   if (!(base->usage &
         (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE))) {
      copy_staged(context, transfer, true);
      cruller_bo_wait(bo, false);
   }
   return bo->map;
}

static void *
map_directly(struct pipe_transfer *transfer)
{
   struct cruller_resource *resource = cruller_resource(transfer->resource);

   transfer->stride = resource->row_pitch;
   transfer->layer_stride = resource->slice_pitch;
   if (!(transfer->usage & PIPE_MAP_UNSYNCHRONIZED)) {
      cruller_bo_wait(resource->bo, transfer->usage & (PIPE_MAP_WRITE |
                                                       PIPE_MAP_DISCARD_RANGE));
   }

   return resource->bo->map + resource->offset +
          box_rect(&resource->base, &transfer->box).offset;
}

static void
resource_unmap(struct pipe_context *context, struct pipe_transfer *base)
{
   struct transfer *transfer = (struct transfer *)base;

   if (transfer->staging && base->usage & PIPE_MAP_WRITE)
      copy_staged(context, transfer, false);

   pipe_resource_reference(&transfer->staging, NULL);
   pipe_resource_reference(&base->resource, NULL);
   free(transfer);
}

static void *
resource_map(struct pipe_context *context, struct pipe_resource *base,
             unsigned level, unsigned usage, const struct pipe_box *box,
             struct pipe_transfer **result)
{
   const struct cruller_resource *resource = cruller_resource(base);
   struct transfer *transfer = calloc(1, sizeof(*transfer));

   *result = NULL;
   if (!transfer)
      return NULL;

   pipe_resource_reference(&transfer->base.resource, base);
   transfer->base.usage = usage;
   transfer->base.box = *box;

   void *pointer = resource->bo->map && !cruller_resource_is_tiled(resource)
                      ? map_directly(&transfer->base)
                      : map_staged(context, transfer);
   if (pointer)
      *result = &transfer->base;
   else
      resource_unmap(context, &transfer->base);
   return pointer;
}

/* A fence covers all that others need: no resource is compressed. */
static void
flush_resource(struct pipe_context *context, struct pipe_resource *resource)
{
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
   context->flush_resource = flush_resource;
   context->clear_buffer = clear_buffer;
   context->clear_texture = clear_texture;
}
