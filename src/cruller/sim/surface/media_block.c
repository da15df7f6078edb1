/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Media block messages: a rectangle of a 2D surface's bytes, whatever its
 * format and whatever the execution mask.
 */

#include "internal.h"

#define MAX_BLOCK_BYTES 256

struct block {
   int64_t x, y;
   unsigned width, height;

   /* From one row to the next in the registers. */
   unsigned pitch;
};

/* Past an edge, the last texel repeats. */
static bool
read_block(const struct sim_send *send, const struct block *block,
           uint8_t *data)
{
   const struct sim_surface *surface = send->surface;
   const int64_t texel = surface->byte_steps[0];
   const int64_t last = (surface->extent[0] - 1) * texel;

   for (unsigned y = 0; y < block->height; y++, data += block->pitch) {
      const int64_t row = CLAMP(block->y + y, 0, surface->extent[1] - 1ll);

      for (unsigned x = 0; x < block->width; x++) {
         const int64_t byte = block->x + x;
         const int64_t within = (byte % texel + texel) % texel;

         if (!sim_surface_copy(send, CLAMP(byte - within, 0, last) + within,
                               row, &data[x], 1, false))
            return false;
      }
   }
   return true;
}

static bool
write_block(const struct sim_send *send, const struct block *block,
            const uint8_t *data)
{
   const struct sim_surface *surface = send->surface;
   const uint64_t row_bytes =
      (uint64_t)surface->extent[0] * surface->byte_steps[0];

   for (unsigned y = 0; y < block->height; y++, data += block->pitch) {
      for (unsigned x = 0; x < block->width; x++) {
         const uint64_t byte = block->x + x, row = block->y + y;
         uint8_t value = data[x];

         if (byte < row_bytes && row < surface->extent[1] &&
             !sim_surface_copy(send, byte, row, &value, 1, true))
            return false;
      }
   }
   return true;
}

bool
sim_serve_media_block(const struct sim_send *send)
{
   const struct eu_message *raw = send->raw;
   const bool write = send->message.op == ISA_MSG_MEDIA_WRITE;
   const uint32_t *header = raw->payload;

   SIM_REQUIRE(send->message.header && raw->payload_length, send->fault,
               SURFACE_MESSAGE, "a media block message needs a header");
   SIM_REQUIRE(
      send->surface->type == SIM_SURFACE_2D && send->surface->extent[2] == 1,
      send->fault, SURFACE_MESSAGE, "a media block message needs a 2D surface");

   struct block block = {
      .x = (int32_t)header[0],
      .y = (int32_t)header[1],
      .width = (header[2] & 0x3f) + 1,
      .height = (header[2] >> 16 & 0x3f) + 1,
   };
   block.pitch = MAX2(util_next_power_of_two(block.width), 4);

   const unsigned size = block.pitch * block.height;
   const unsigned registers =
      write ? raw->payload_length - 1 : raw->reply_length;
   SIM_REQUIRE(
      size <= MAX_BLOCK_BYTES && size <= registers * EU_REGISTER_SIZE,
      send->fault, SURFACE_MESSAGE,
      "a block of %u by %u bytes does not fit a message of %u registers",
      block.width, block.height, registers);
   if (!write)
      return read_block(send, &block, (uint8_t *)raw->reply);

   SIM_REQUIRE(block.x % 4 == 0, send->fault, SURFACE_MESSAGE,
               "a block must be written at a whole dword");
   send->surface->written = true;
   return write_block(send, &block,
                      (const uint8_t *)(raw->payload + SIM_REGISTER_DWORDS));
}
