/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * One screen exports textures and another imports them. Both change them at
 * random, and the dma-buf's bytes are held to isl's own detiling.
 */

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"
#include "cruller/util/cruller_test.h"
#include "cruller_screen.h"
#include "drm-uapi/dma-buf.h"
#include "drm-uapi/drm_fourcc.h"
#include "frontend/winsys_handle.h"
#include "util/format/u_format.h"

/* More than one tile each way, and not whole ones. */
#define ROW_BYTES 624
#define ROWS      44

static uint64_t seed = 1;
static struct pipe_context *contexts[2];

static uint32_t
below(uint32_t limit)
{
   return test_random(&seed) % limit;
}

static struct pipe_resource
describe(enum pipe_format format, uint32_t width)
{
   return (struct pipe_resource){
      .target = PIPE_TEXTURE_2D,
      .format = format,
      .width0 = width,
      .height0 = ROWS,
      .depth0 = 1,
      .array_size = 1,
   };
}

static struct pipe_resource *
create(const struct pipe_resource *templat, uint64_t modifier)
{
   struct pipe_screen *screen = contexts[0]->screen;

   return screen->resource_create_with_modifiers(screen, templat, &modifier, 1);
}

static struct winsys_handle export(struct pipe_resource *resource,
                                   unsigned plane)
{
   struct winsys_handle handle = {WINSYS_HANDLE_TYPE_FD, .plane = plane};

   CHECK(resource->screen->resource_get_handle(resource->screen, NULL, resource,
                                               &handle, 0));
   return handle;
}

static struct pipe_resource *
import(struct pipe_context *context, struct pipe_resource templat,
       struct winsys_handle handle)
{
   return context->screen->resource_from_handle(context->screen, &templat,
                                                &handle, 0);
}

/* As another process would read it. */
static void
read_dma_buf(const struct winsys_handle *handle, uint8_t rows[][ROW_BYTES])
{
   const int fd = (int)handle->handle;
   const struct isl_device *isl = &cruller_screen(contexts[0]->screen)->isl;
   const enum isl_tiling tiling =
      isl_drm_modifier_get_info(handle->modifier)->tiling;
   char *bytes = mmap(NULL, handle->size, PROT_READ, MAP_SHARED, fd, 0);

   CHECK(!ioctl(fd, DMA_BUF_IOCTL_SYNC,
                &(struct dma_buf_sync){DMA_BUF_SYNC_READ}));
   if (tiling == ISL_TILING_LINEAR) {
      for (size_t y = 0; y < ROWS; y++)
         memcpy(rows[y], bytes + y * handle->stride, ROW_BYTES);
   } else {
      isl_memcpy_tiled_to_linear(0, ROW_BYTES, 0, ROWS, (char *)rows, bytes,
                                 ROW_BYTES, handle->stride,
                                 isl->has_bit6_swizzling, tiling, ISL_MEMCPY);
   }
   munmap(bytes, handle->size);
}

static struct pipe_box
random_box(uint32_t width, uint32_t rows)
{
   struct pipe_box box = {.x = (int)below(width), .depth = 1};

   box.x &= below(2) ? ~15 : ~0;
   box.y = (int)below(rows);
   box.width = 1 + (int)below(width - box.x);
   box.height = 1 + (int)below(rows - box.y);
   return box;
}

static void
change_at_random(struct pipe_context *context, struct pipe_resource *texture,
                 uint8_t model[][ROW_BYTES])
{
   const size_t texel = util_format_get_blocksize(texture->format);
   const unsigned kind = below(3);
   const struct pipe_box box =
      random_box(texture->width0, kind == 2 ? ROWS / 2 : ROWS);
   const size_t first = box.x * texel, length = box.width * texel;
   const size_t x = below(texture->width0 - box.width + 1);
   const uint64_t pattern[2] = {test_random(&seed), test_random(&seed)};
   struct pipe_transfer *transfer;

   if (kind == 0) {
      uint8_t *row = context->texture_map(context, texture, 0,
                                          PIPE_MAP_READ_WRITE, &box, &transfer);
      for (int y = box.y; y < box.y + box.height; y++) {
         CHECK(!memcmp(row, &model[y][first], length));
         for (size_t i = 0; i < length; i++)
            row[i] = model[y][first + i] = below(256);
         row += transfer->stride;
      }
      context->texture_unmap(context, transfer);
   } else if (kind == 1) {
      context->clear_texture(context, texture, 0, &box, pattern);
      for (int y = box.y; y < box.y + box.height; y++) {
         for (size_t i = 0; i < length; i += texel)
            memcpy(&model[y][first + i], pattern, texel);
      }
   } else {
      context->resource_copy_region(context, texture, 0, x, box.y + ROWS / 2, 0,
                                    texture, 0, &box);
      for (int y = box.y; y < box.y + box.height; y++)
         memcpy(&model[y + ROWS / 2][x * texel], &model[y][first], length);
   }
   context->flush(context, NULL, 0);
}

static void
test_transfers(enum pipe_format format, uint64_t modifier)
{
   static uint8_t model[ROWS][ROW_BYTES], seen[ROWS][ROW_BYTES];
   const struct pipe_resource templat =
      describe(format, ROW_BYTES / util_format_get_blocksize(format));
   const struct pipe_box whole = {
      .width = (int)templat.width0, .height = ROWS, .depth = 1};
   struct pipe_resource *textures[2] = {create(&templat, modifier)};
   const struct winsys_handle handle = export(textures[0], 0);
   struct winsys_handle implicit = handle;

   CHECK(handle.modifier == modifier);
   implicit.modifier = DRM_FORMAT_MOD_INVALID;
   textures[1] = import(contexts[1], templat, below(2) ? handle : implicit);

   for (size_t i = 0; i < sizeof(model); i++)
      model[i / ROW_BYTES][i % ROW_BYTES] = below(256);
   contexts[1]->texture_subdata(contexts[1], textures[1], 0, 0, &whole, model,
                                ROW_BYTES, 0);
   contexts[1]->flush(contexts[1], NULL, 0);

   for (unsigned i = 0; i < 12; i++) {
      change_at_random(contexts[i % 2], textures[i % 2], model);
      read_dma_buf(&handle, seen);
      CHECK_MSG(!memcmp(seen, model, sizeof(model)),
                "%s with modifier %#" PRIx64 " differs after step %u",
                util_format_name(format), modifier, i);
   }

   close((int)handle.handle);
   client_release(textures[0]);
   client_release(textures[1]);
}

/* A mapped buffer's exporter waits for the importer's writes, and does not use
 * the memory again for something else.
 */
static void
test_buffer(void)
{
   struct pipe_resource *buffer = client_buffer(contexts[0], 4096, NULL);
   const struct winsys_handle handle = export(buffer, 0);
   struct pipe_resource *first = import(contexts[1], *buffer, handle);
   struct pipe_resource *second = import(contexts[1], *buffer, handle);
   uint32_t value = 0;

   /* Both imports have one handle, which must outlive either. */
   client_release(first);
   contexts[1]->clear_buffer(contexts[1], second, 8, 4, &(uint32_t){77}, 4);
   contexts[1]->flush(contexts[1], NULL, 0);
   pipe_buffer_read(contexts[0], buffer, 8, 4, &value);
   CHECK_EQ(value, 77);

   client_release(buffer);
   client_release(client_buffer(contexts[0], 4096, (uint8_t[4096]){0}));
   pipe_buffer_read(contexts[1], second, 8, 4, &value);
   CHECK_EQ(value, 77);
   client_release(second);
}

static void
test_planes(void)
{
   const struct pipe_resource templat = describe(PIPE_FORMAT_NV12, 200);
   struct pipe_resource *frame = create(&templat, I915_FORMAT_MOD_Y_TILED);
   const struct winsys_handle luma = export(frame, 0),
                              chroma = export(frame, 1);

   CHECK_EQ(luma.stride, 256);
   CHECK_EQ(luma.offset, 0);
   CHECK_EQ(chroma.stride, 256);
   CHECK_EQ(chroma.offset, 256 * 64ll);
   CHECK_EQ(chroma.size, 256 * 96ll);
   client_release(frame);
}

static void
test_refusals(void)
{
   const struct pipe_resource templat = describe(PIPE_FORMAT_R8_UNORM, 200);
   struct pipe_resource *texture = create(&templat, I915_FORMAT_MOD_Y_TILED);
   const struct winsys_handle good = export(texture, 0);
   struct winsys_handle bad[6] = {good, good, good, good, good, good};

   bad[0].handle = STDERR_FILENO;
   bad[1].modifier = I915_FORMAT_MOD_Y_TILED_CCS;
   bad[2].stride = 200;
   bad[3].stride = 384;
   bad[4].offset = 4096;
   bad[5].modifier = DRM_FORMAT_MOD_LINEAR;
   bad[5].offset = 2;
   for (unsigned i = 0; i < ARRAY_SIZE(bad); i++)
      CHECK_MSG(!import(contexts[1], templat, bad[i]), "%u was imported", i);

   CHECK(!create(&templat, I915_FORMAT_MOD_Yf_TILED));
   client_release(texture);
}

int
main(void)
{
   static const enum pipe_format formats[] = {
      PIPE_FORMAT_R8_UNORM,
      PIPE_FORMAT_R16G16_UNORM,
      PIPE_FORMAT_R32G32B32A32_FLOAT,
   };
   struct pipe_screen *screen;

   for (unsigned i = 0; i < 2; i++) {
      if (!CHECK_EQ(cruller_drm_probe(&screen, 1), 1))
         return test_result();
      contexts[i] = screen->context_create(screen, NULL, 0);
   }

   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      uint64_t modifiers[4];
      int count;

      screen->query_dmabuf_modifiers(screen, formats[i], 4, modifiers, NULL,
                                     &count);
      CHECK_EQ(count, 3);
      while (count--)
         test_transfers(formats[i], modifiers[count]);
   }
   test_buffer();
   test_planes();
   test_refusals();

   for (unsigned i = 0; i < 2; i++)
      CHECK_EQ(client_finish(contexts[i]), 0);
   return test_result();
}
