/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random copies and fills against memcpy(), queued on two contexts without a
 * wait between them; and textures, user memory and timestamps.
 */

#include <sys/mman.h>

#include "client.h"
#include "cruller/util/cruller_test.h"

#define BUFFER_BYTES (64 << 10)
#define NUM_BUFFERS  3
#define PAGE_BYTES   4096

static uint64_t seed = 1;

static uint32_t
below(uint32_t limit)
{
   return test_random(&seed) % limit;
}

static void
randomize(uint8_t *bytes, size_t size)
{
   for (size_t i = 0; i < size; i++)
      bytes[i] = below(256);
}

static struct cruller_rect
random_rect(struct pipe_resource *buffer, const uint32_t size[3],
            uint32_t alignment)
{
   struct cruller_rect rect = {.resource = buffer};

   rect.row_pitch = align(size[0] + below(40), alignment);
   rect.slice_pitch = align(rect.row_pitch * size[1] + below(40), alignment);
   rect.offset = ROUND_DOWN_TO(
      below(BUFFER_BYTES - rect.slice_pitch * size[2] + 1), alignment);
   return rect;
}

static size_t
byte_of(const struct cruller_rect *rect, uint32_t x, uint32_t y, uint32_t z)
{
   return rect->offset + x + y * rect->row_pitch + z * rect->slice_pitch;
}

static void
random_transfer(struct pipe_context *context, struct pipe_resource **buffers,
                uint8_t models[][BUFFER_BYTES])
{
   const unsigned to = below(NUM_BUFFERS), from = (to + 1) % NUM_BUFFERS;
   const bool fills = below(2), is_flat = below(2);
   const uint32_t pattern_size = fills ? 1 << below(8) : 1;
   const uint32_t alignment = MAX2(pattern_size, below(2) ? 4 : 1);
   const uint32_t size[3] = {
      align(1 + below(is_flat ? 20000 : 300), pattern_size),
      is_flat ? 1 : 1 + below(20),
      is_flat ? 1 : 1 + below(4),
   };
   const struct cruller_rect destination =
      random_rect(buffers[to], size, alignment);
   const struct cruller_rect source =
      random_rect(buffers[from], size, alignment);
   uint8_t pattern[128];

   randomize(pattern, sizeof(pattern));
   if (fills)
      cruller_fill_rect(context, &destination, size, pattern, pattern_size);
   else
      cruller_copy_rect(context, &destination, &source, size);

   for (uint32_t i = 0; i < size[0] * size[1] * size[2]; i++) {
      const uint32_t x = i % size[0], y = i / size[0] % size[1];
      const uint32_t z = i / size[0] / size[1];

      models[to][byte_of(&destination, x, y, z)] =
         fills ? pattern[x % pattern_size]
               : models[from][byte_of(&source, x, y, z)];
   }
}

static void
test_random_transfers(struct pipe_context *context)
{
   static uint8_t models[NUM_BUFFERS][BUFFER_BYTES];
   struct pipe_context *other =
      context->screen->context_create(context->screen, NULL, 0);
   struct pipe_resource *buffers[NUM_BUFFERS];

   for (unsigned i = 0; i < NUM_BUFFERS; i++) {
      randomize(models[i], BUFFER_BYTES);
      buffers[i] = client_buffer(context, BUFFER_BYTES, models[i]);
   }

   /* The first round overflows a batch; the second, the jobs in flight. */
   for (unsigned round = 0; round < 8; round++) {
      for (unsigned i = 0; i < (round < 2 ? 300 : 10); i++)
         random_transfer(round && below(2) ? other : context, buffers, models);

      for (unsigned i = 0; i < NUM_BUFFERS; i++) {
         CHECK_MSG(
            !memcmp(client_map(context, buffers[i]), models[i], BUFFER_BYTES),
            "buffer %u differs after round %u", i, round);
      }
   }

   CHECK_EQ(client_finish(context), 0);
   CHECK_EQ(client_finish(other), 0);
   other->destroy(other);
   for (unsigned i = 0; i < NUM_BUFFERS; i++)
      client_release(buffers[i]);
}

static void
test_texture(struct pipe_context *context, enum pipe_texture_target target,
             uint32_t height, uint32_t layers)
{
   const uint32_t size[3] = {13, height, layers};
   const uint16_t texel = 0xbeef, zero = 0;
   struct pipe_resource *first =
      client_texture(context->screen, target, PIPE_FORMAT_R16_UINT, size);
   struct pipe_resource *second =
      client_texture(context->screen, target, PIPE_FORMAT_R16_UINT, size);
   struct pipe_box whole, corner;

   u_box_3d(0, 0, 0, 13, (int)height, (int)layers, &whole);
   u_box_3d(10, (int)height - 1, (int)layers - 1, 3, 1, 1, &corner);
   context->clear_texture(context, first, 0, &whole, &zero);
   context->clear_texture(context, first, 0, &corner, &texel);
   context->resource_copy_region(context, second, 0, 0, 0, 0, first, 0, &whole);

   struct pipe_transfer *transfer;
   const uint8_t *map = context->texture_map(context, second, 0, PIPE_MAP_READ,
                                             &whole, &transfer);
   for (size_t i = 0; i < (size_t)13 * height * layers; i++) {
      const size_t x = i % 13, y = i / 13 % height, z = i / 13 / height;
      uint16_t value;

      memcpy(&value,
             map + x * 2 + y * transfer->stride + z * transfer->layer_stride,
             2);
      CHECK_EQ(value,
               x >= 10 && y == height - 1 && z == layers - 1 ? texel : 0);
   }

   context->texture_unmap(context, transfer);
   client_release(first);
   client_release(second);
}

static void
test_user_memory(struct pipe_context *context)
{
   struct pipe_screen *screen = context->screen;
   const struct pipe_resource templat = {.target = PIPE_BUFFER, .width0 = 5001};
   const size_t size = (size_t)3 * PAGE_BYTES;
   uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
   struct pipe_resource *buffer =
      screen->resource_from_user_memory(screen, &templat, memory + 4092);

   if (CHECK(buffer)) {
      context->clear_buffer(context, buffer, 0, 5001, "x", 1);
      CHECK(client_map(context, buffer) == memory + 4092);
      CHECK_EQ(strlen((char *)memory + 4092), 5001);
      CHECK_EQ(memory[4091], 0);
      client_release(buffer);
      CHECK_EQ(client_finish(context), 0);
   }

   CHECK(!screen->resource_from_user_memory(screen, &templat, memory + 1));
   mprotect(memory, size, PROT_READ);
   CHECK(!screen->resource_from_user_memory(screen, &templat, memory));
   munmap(memory, size);
}

static void
test_limits(struct pipe_context *context)
{
   struct pipe_screen *screen = context->screen;
   uint64_t largest;

   screen->get_compute_param(screen, PIPE_SHADER_IR_NATIVE,
                             PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE, &largest);
   CHECK(!client_buffer(context, largest + 1, NULL));
   CHECK(!client_texture(screen, PIPE_TEXTURE_2D, PIPE_FORMAT_R8_UINT,
                         (uint32_t[]){16385, 1, 1}));

   struct pipe_resource *buffer = client_buffer(context, largest, NULL);
   if (CHECK(buffer)) {
      context->clear_buffer(context, buffer, largest - 4, 4, "end", 4);
      CHECK_STR((char *)client_map(context, buffer) + largest - 4, "end");
      client_release(buffer);
   }
}

/* More of them than one page holds. */
static void
test_timestamps(struct pipe_context *context)
{
   struct pipe_query *queries[600];
   uint64_t previous = context->screen->get_timestamp(context->screen);

   for (unsigned i = 0; i < ARRAY_SIZE(queries); i++) {
      queries[i] = context->create_query(context, PIPE_QUERY_TIMESTAMP, 0);
      context->end_query(context, queries[i]);
   }

   for (unsigned i = 0; i < ARRAY_SIZE(queries); i++) {
      union pipe_query_result result = {0};

      CHECK(context->get_query_result(context, queries[i], true, &result));
      CHECK(result.u64 >= previous);
      previous = result.u64;
      context->destroy_query(context, queries[i]);
   }
   CHECK(context->screen->get_timestamp(context->screen) >= previous);
}

int
main(void)
{
   struct pipe_screen *screen;

   if (!CHECK_EQ(cruller_drm_probe(&screen, 1), 1))
      return test_result();

   struct pipe_context *context = screen->context_create(screen, NULL, 0);

   test_random_transfers(context);
   test_texture(context, PIPE_TEXTURE_1D, 1, 1);
   test_texture(context, PIPE_TEXTURE_1D_ARRAY, 1, 5);
   test_texture(context, PIPE_TEXTURE_2D, 7, 1);
   test_texture(context, PIPE_TEXTURE_2D_ARRAY, 7, 3);
   test_texture(context, PIPE_TEXTURE_3D, 7, 3);
   test_user_memory(context);
   test_limits(context);
   test_timestamps(context);
   CHECK_EQ(client_finish(context), 0);

   context->destroy(context);
   screen->destroy(screen);
   return test_result();
}
