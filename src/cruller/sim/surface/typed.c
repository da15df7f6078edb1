/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Typed reads and writes: the data port's access to an image's texels.
 *
 * A message covers eight lanes. After the header come as many of U, V, R and
 * the level as its length has room for, and then a write's channels.
 */

#include "internal.h"

#define PIXEL_MASK_DWORD 7

static bool
check_format(const struct sim_send *send, bool write)
{
   const struct sim_format *format = send->surface->format;

   SIM_REQUIRE(!format || send->verx10 >=
                             (write ? format->typed_write : format->typed_read),
               send->fault, TYPED_FORMAT, "this GPU has no typed %s of %s",
               write ? "write" : "read", format->name);
   return true;
}

static uint32_t
active_lanes(const struct sim_send *send)
{
   const struct eu_message *raw = send->raw;
   const unsigned shift = send->message.high ? 8 : 0;
   uint32_t lanes = raw->exec_size > 8 ? raw->mask >> shift : raw->mask;

   if (send->message.header)
      lanes &= raw->payload[PIXEL_MASK_DWORD] >> shift;
   return lanes & 0xff;
}

static bool
move_texels(const struct sim_send *send, uint32_t lanes,
            const struct sim_access *access, bool write)
{
   struct sim_places places = {0};
   union sim_lanes colors = {0};

   for (unsigned i = 0; i < access->axes; i++)
      memcpy(places.index[i], access->coordinates[i], EU_REGISTER_SIZE);
   u_foreach_bit(lane, access->levels ? lanes : 0) {
      if (access->levels[lane])
         places.index[0][lane] = -1;
   }

   if (write) {
      u_foreach_bit(i, send->message.channels)
         memcpy(colors.u[i], access->colors[i], EU_REGISTER_SIZE);
      return sim_texels_write(send, lanes, &places, &colors);
   }

   if (!sim_texels_read(send, lanes, &places, &colors))
      return false;
   u_foreach_bit(i, send->message.channels) {
      u_foreach_bit(lane, lanes)
         access->replies[i][lane] = colors.u[i][lane];
   }
   return true;
}

bool
sim_serve_typed(const struct sim_send *send)
{
   const struct isa_message *message = &send->message;
   const struct eu_message *raw = send->raw;
   struct sim_surface *surface = send->surface;
   const bool write = message->op == ISA_MSG_TYPED_WRITE;
   const unsigned channels = util_bitcount(message->channels);
   const unsigned coordinates =
      raw->payload_length - message->header - (write ? channels : 0);

   SIM_REQUIRE(coordinates >= 1 && coordinates <= 4 &&
                  raw->reply_length == (write ? 0 : channels),
               send->fault, SURFACE_MESSAGE,
               "a typed message of %u channels cannot send %u registers and "
               "get %u",
               channels, raw->payload_length, raw->reply_length);
   if (!check_format(send, write))
      return false;
   if (write && !surface->written)
      surface->written = true;

   const uint32_t(*addresses)[SIM_REGISTER_DWORDS] =
      (const uint32_t(*)[SIM_REGISTER_DWORDS])raw->payload + message->header;
   const unsigned axes = surface->type == SIM_SURFACE_BUFFER
                            ? 1
                            : MIN2(surface->type + 1 + surface->array, 3);

   struct sim_access access = {.axes = MIN2(axes, coordinates)};
   size_t slot = 0;

   for (unsigned i = 0; i < access.axes; i++)
      access.coordinates[i] = addresses[i];
   if (coordinates == 4 && surface->type != SIM_SURFACE_BUFFER)
      access.levels = addresses[3];

   u_foreach_bit(i, message->channels) {
      if (write)
         access.colors[i] = addresses[coordinates + slot++];
      else
         access.replies[i] = raw->reply + SIM_REGISTER_DWORDS * slot++;
   }

   const uint32_t lanes = active_lanes(send);

   if (raw->quick &&
       (write ? sim_quick_write : sim_quick_read)(send, lanes, &access))
      return true;
   return move_texels(send, lanes, &access, write);
}
