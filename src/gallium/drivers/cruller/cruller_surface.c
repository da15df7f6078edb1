/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Fills surface states through isl.
 */

#include "cruller_surface.h"

#include <errno.h>

#include "CL/cl.h"
#include "cruller_commands.h"
#include "cruller_resource.h"
#include "util/format/u_format.h"

struct format {
   uint16_t channel_order, channel_data_type;
};

#define COLOR_FORMATS(bits, kind, type)                                        \
   [PIPE_FORMAT_R##bits##_##kind] = {CL_R, type},                              \
   [PIPE_FORMAT_R##bits##G##bits##_##kind] = {CL_RG, type},                    \
   [PIPE_FORMAT_R##bits##G##bits##B##bits##A##bits##_##kind] = {CL_RGBA, type}

/* Every generation can filter each of these, or load it if it is an integer
 * format, and can write it with a typed message.
 */
static const struct format formats[PIPE_FORMAT_COUNT] = {
   COLOR_FORMATS(8, UNORM, CL_UNORM_INT8),
   COLOR_FORMATS(8, SNORM, CL_SNORM_INT8),
   COLOR_FORMATS(8, UINT, CL_UNSIGNED_INT8),
   COLOR_FORMATS(8, SINT, CL_SIGNED_INT8),
   COLOR_FORMATS(16, UNORM, CL_UNORM_INT16),
   COLOR_FORMATS(16, SNORM, CL_SNORM_INT16),
   COLOR_FORMATS(16, UINT, CL_UNSIGNED_INT16),
   COLOR_FORMATS(16, SINT, CL_SIGNED_INT16),
   COLOR_FORMATS(16, FLOAT, CL_HALF_FLOAT),
   COLOR_FORMATS(32, UINT, CL_UNSIGNED_INT32),
   COLOR_FORMATS(32, SINT, CL_SIGNED_INT32),
   COLOR_FORMATS(32, FLOAT, CL_FLOAT),
   [PIPE_FORMAT_B8G8R8A8_UNORM] = {CL_BGRA, CL_UNORM_INT8},
   [PIPE_FORMAT_Z16_UNORM] = {CL_DEPTH, CL_UNORM_INT16},
   [PIPE_FORMAT_Z32_FLOAT] = {CL_DEPTH, CL_FLOAT},
};

bool
cruller_is_format_supported(struct pipe_screen *screen, enum pipe_format format,
                            enum pipe_texture_target target, unsigned samples,
                            unsigned storage_samples, unsigned bindings)
{
   const unsigned known = PIPE_BIND_SAMPLER_VIEW | PIPE_BIND_SHADER_IMAGE |
                          PIPE_BIND_COMPUTE_RESOURCE | PIPE_BIND_GLOBAL |
                          PIPE_BIND_LINEAR | PIPE_BIND_SHARED;

   if (samples > 1 || storage_samples > 1 || bindings & ~known)
      return false;

   if (format == PIPE_FORMAT_NV12)
      return target == PIPE_TEXTURE_2D && !(bindings & PIPE_BIND_SHADER_IMAGE);

   if (formats[format].channel_order == CL_DEPTH)
      return target == PIPE_TEXTURE_2D || target == PIPE_TEXTURE_2D_ARRAY;

   return formats[format].channel_order && target != PIPE_TEXTURE_CUBE &&
          target != PIPE_TEXTURE_CUBE_ARRAY;
}

void
cruller_describe_format(enum pipe_format format,
                        struct cruller_image_info *info)
{
   info->channel_order = formats[format].channel_order;
   info->channel_data_type = formats[format].channel_data_type;
}

struct state {
   void *map;
   uint32_t offset;
   uint64_t address;
   uint32_t mocs;
};

static struct state
allocate_state(struct cruller_batch *batch, struct cruller_address address)
{
   const struct isl_device *isl = &batch->screen->isl;
   struct state state;

   state.map = cruller_batch_surface_space(batch, isl->ss.size, &state.offset);
   state.address = cruller_batch_address(
      batch, (uint8_t *)state.map + isl->ss.addr_offset, address, 0);

   /* A display may read a shared buffer past the last-level cache. */
   state.mocs = address.bo && p_atomic_read(&address.bo->is_shared)
                   ? isl->mocs.external
                   : isl->mocs.internal;
   return state;
}

static uint32_t
finish_state(const struct cruller_batch *batch, struct state state,
             bool bypass_l3)
{
   if (bypass_l3)
      batch->screen->commands->bypass_l3(&batch->screen->isl, state.map);
   return state.offset;
}

uint32_t
cruller_null_surface(struct cruller_batch *batch)
{
   const struct state state =
      allocate_state(batch, (struct cruller_address){0});

   isl_null_fill_state(&batch->screen->isl, state.map,
                       .size = isl_extent3d(1, 1, 1));
   return state.offset;
}

uint32_t
cruller_raw_surface(struct cruller_batch *batch, struct cruller_address address,
                    uint32_t size, bool bypass_l3)
{
   if (!size)
      return cruller_null_surface(batch);

   const struct state state = allocate_state(batch, address);

   /* A dword that is only partly inside would read as zero. */
   isl_buffer_fill_state(&batch->screen->isl, state.map,
                         .address = state.address, .size_B = align64(size, 4),
                         .mocs = state.mocs, .format = ISL_FORMAT_RAW,
                         .swizzle = ISL_SWIZZLE_IDENTITY, .stride_B = 1);
   return finish_state(batch, state, bypass_l3);
}

/* Broadwell's sampler gives some formats that lack alpha the border colour's,
 * which is zero, where OpenCL wants one.
 */
static struct isl_swizzle
choose_swizzle(const struct intel_device_info *devinfo, enum isl_format format,
               bool storage)
{
   struct isl_swizzle swizzle = ISL_SWIZZLE_IDENTITY;

   if (devinfo->ver == 8 && !storage &&
       !isl_format_get_layout(format)->channels.a.bits)
      swizzle.a = ISL_CHANNEL_SELECT_ONE;

   return swizzle;
}

/* isl has described the luma, and knows no more. These fields have the same
 * place on every generation that has them.
 */
static void
make_planar(const struct isl_device *isl, uint32_t *state, uint32_t chroma_row)
{
   state[0] ^= (ISL_FORMAT_R8_UNORM ^ ISL_FORMAT_PLANAR_420_8) << 18;
   state[6] = chroma_row;
   if (isl->info->verx10 >= 75) {
      state[7] = ISL_CHANNEL_SELECT_RED << 25 | ISL_CHANNEL_SELECT_GREEN << 22 |
                 ISL_CHANNEL_SELECT_BLUE << 19 | ISL_CHANNEL_SELECT_ONE << 16;
   }
}

uint32_t
cruller_image_surface(struct cruller_batch *batch,
                      const struct cruller_image_view *view,
                      enum cruller_image_type type, bool storage, bool writes)
{
   if (!view->resource)
      return cruller_null_surface(batch);

   const struct isl_device *isl = &batch->screen->isl;
   const struct cruller_resource *resource = cruller_resource(view->resource);
   const bool is_buffer = view->resource->target == PIPE_BUFFER;
   const enum isl_format format = cruller_surface_format(view->format);
   const struct isl_swizzle swizzle =
      choose_swizzle(isl->info, format, storage);
   const bool bypass_l3 = resource->shares_lines;
   const struct state state = allocate_state(
      batch, (struct cruller_address){
                .bo = resource->bo,
                .offset = resource->offset + (is_buffer ? view->offset : 0),
                .writes = writes,
             });

   if (is_buffer && type == CRULLER_IMAGE_1D_BUFFER) {
      const unsigned texel_bytes = util_format_get_blocksize(view->format);

      isl_buffer_fill_state(isl, state.map, .address = state.address,
                            .size_B = (uint64_t)view->info.width * texel_bytes,
                            .mocs = state.mocs, .format = format,
                            .swizzle = swizzle, .stride_B = texel_bytes);
      return finish_state(batch, state, bypass_l3);
   }

   const struct isl_surf *surf = &resource->surf;
   struct isl_surf over_buffer;
   if (is_buffer) {
      const struct isl_surf_init_info info = {
         .dim = ISL_SURF_DIM_2D,
         .format = format,
         .width = view->info.width,
         .height = MAX2(view->info.height, 1),
         .depth = 1,
         .array_len = 1,
         .row_pitch_B = view->row_pitch,
      };

      if (!cruller_surf_init(isl, &over_buffer, ISL_TILING_LINEAR, info)) {
         cruller_queue_fail(&batch->queue, EINVAL);
         return state.offset;
      }
      surf = &over_buffer;
   }

   const struct isl_view whole = {
      .usage =
         storage ? ISL_SURF_USAGE_STORAGE_BIT : ISL_SURF_USAGE_TEXTURE_BIT,
      .format = format,
      .levels = 1,
      .array_len =
         MAX2(surf->logical_level0_px.depth, surf->logical_level0_px.array_len),
      .swizzle = swizzle,
   };
   isl_surf_fill_state(isl, state.map, .surf = surf, .view = &whole,
                       .address = state.address, .mocs = state.mocs);
   if (view->format == PIPE_FORMAT_NV12)
      make_planar(isl, state.map, cruller_chroma_row(resource));
   return finish_state(batch, state, bypass_l3);
}
