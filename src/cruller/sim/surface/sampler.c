/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The sampler's messages: their header, operands and reply.
 */

#include "internal.h"
#include "util/half_float.h"

/* The bits of the header's third dword that are simulated. */
#define HEADER_OFFSETS  0x0fff
#define HEADER_DISABLES 0xf000

enum operand {
   END,
   U,
   V,
   R,
   LOD,

   /* The layer of a cube array. */
   UNUSED_LAYER,
   NUM_OPERANDS,
};

static const struct layout {
   enum isa_sampler_op op;
   uint8_t first_verx10, last_verx10;
   uint8_t operands[6];
} layouts[] = {
   {ISA_SAMPLER_SAMPLE, 70, 110, {U, V, R, UNUSED_LAYER}},
   {ISA_SAMPLER_SAMPLE_L, 70, 110, {LOD, U, V, R, UNUSED_LAYER}},
   {ISA_SAMPLER_SAMPLE_LZ, 90, 110, {U, V, R, UNUSED_LAYER}},
   {ISA_SAMPLER_LD, 70, 80, {U, LOD, V, R}},
   {ISA_SAMPLER_LD, 90, 110, {U, V, LOD, R}},
   {ISA_SAMPLER_LD_LZ, 90, 110, {U, V, R}},
   {ISA_SAMPLER_RESINFO, 70, 110, {LOD}},
};

struct request {
   const struct sim_sampler *sampler;

   /* Each operand's lanes. */
   const uint32_t *operands[NUM_OPERANDS];
   int32_t offsets[3];

   /* Where each channel goes, or NULL. */
   uint32_t *replies[4];
};

static bool
find_operands(const struct sim_send *send, struct request *request)
{
   static const uint32_t zeros[16];
   const struct isa_message *message = &send->message;
   const unsigned stride = message->simd;
   const struct layout *layout = NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(layouts); i++) {
      if (layouts[i].op == message->sampler_op &&
          send->verx10 >= layouts[i].first_verx10 &&
          send->verx10 <= layouts[i].last_verx10)
         layout = &layouts[i];
   }
   SIM_REQUIRE(layout && (stride == 8 || stride == 16), send->fault,
               SURFACE_MESSAGE, "SIMD%u sampler message %u is not simulated",
               stride, message->sampler_op);

   for (unsigned i = 0; i < NUM_OPERANDS; i++)
      request->operands[i] = zeros;

   const uint32_t *payload = send->raw->payload;
   const unsigned end = send->raw->payload_length * SIM_REGISTER_DWORDS;
   unsigned at = message->header ? SIM_REGISTER_DWORDS : 0;
   for (const uint8_t *next = layout->operands; *next && at + stride <= end;
        at += stride)
      request->operands[*next++] = payload + at;

   SIM_REQUIRE(at == end, send->fault, SURFACE_MESSAGE,
               "%u registers are no payload of sampler message %u",
               send->raw->payload_length, message->sampler_op);
   return true;
}

static bool
find_replies(const struct sim_send *send, unsigned disabled,
             struct request *request)
{
   const struct isa_message *message = &send->message;
   const unsigned stride =
      message->half_return ? SIM_REGISTER_DWORDS : message->simd;
   const unsigned room = send->raw->reply_length * SIM_REGISTER_DWORDS;

   /* Before Gen9, a SIMD8 reply keeps a disabled channel's place. */
   const bool packed = send->verx10 >= 90 || message->simd == 16;
   unsigned at = 0, needed = 0;

   for (unsigned i = 0; i < 4; i++) {
      if (!(disabled >> i & 1)) {
         if (at < room)
            request->replies[i] = send->raw->reply + at;
         needed = at += stride;
      } else if (!packed) {
         at += stride;
      }
   }

   /* From Gen9, a short reply leaves out the last channels. */
   SIM_REQUIRE(needed && room && room % stride == 0 && room <= at &&
                  (room >= needed || send->verx10 >= 90),
               send->fault, SURFACE_MESSAGE,
               "a reply of %u registers does not fit channels 0x%x",
               send->raw->reply_length, ~disabled & 0xf);
   return true;
}

static bool
is_filtered(enum isa_sampler_op op)
{
   return op == ISA_SAMPLER_SAMPLE || op == ISA_SAMPLER_SAMPLE_L ||
          op == ISA_SAMPLER_SAMPLE_LZ;
}

static bool
find_sampler(const struct sim_send *send, uint32_t table,
             struct request *request)
{
   const struct sim_surface *surface = send->surface;
   const struct sim_sampler *sampler = request->sampler = sim_bindings_sampler(
      send->bindings, table + send->message.sampler * SIM_SAMPLER_SIZE,
      send->fault);
   if (!sampler)
      return false;

   SIM_REQUIRE(surface->type != SIM_SURFACE_BUFFER, send->fault,
               SURFACE_MESSAGE, "a buffer can be loaded from, but not sampled");
   SIM_REQUIRE(!sampler->linear || !sim_format_is_integer(surface->format),
               send->fault, SAMPLER_STATE, "%s cannot be filtered",
               surface->format->name);
   SIM_REQUIRE(!sampler->linear || !surface->chroma_row, send->fault,
               SAMPLER_STATE, "filtering a planar surface is not simulated");
   SIM_REQUIRE(!sampler->unnormalized || surface->type != SIM_SURFACE_1D,
               send->fault, UNNORMALIZED,
               "unnormalized coordinates need a 2D or 3D surface");
   return true;
}

static bool
decode_request(const struct sim_send *send, struct request *request)
{
   const uint32_t *header = send->message.header ? send->raw->payload : NULL;

   if (!find_operands(send, request))
      return false;

   const uint32_t control = header ? header[2] : 0;
   const bool filtered = is_filtered(send->message.sampler_op);
   SIM_REQUIRE(
      !(control & ~(HEADER_DISABLES | (filtered ? 0 : HEADER_OFFSETS))),
      send->fault, SURFACE_MESSAGE,
      "dword 2 of the sampler's header is 0x%08x: a copy of r0 must clear it",
      control);
   for (unsigned i = 0; i < 3; i++)
      request->offsets[i] = util_mask_sign_extend(control >> (8 - 4 * i), 4);

   if (!find_replies(send, control >> 12, request))
      return false;
   return !filtered || !send->surface->format ||
          find_sampler(
             send, header ? header[3] & ~31u : send->bindings->sampler_offset,
             request);
}

static bool
load(const struct sim_send *send, const struct request *request, uint32_t lanes,
     union sim_lanes *colors)
{
   const struct sim_surface *surface = send->surface;
   const bool buffer = surface->type == SIM_SURFACE_BUFFER;
   const unsigned axes = buffer ? 1 : surface->type + 1;
   struct sim_places places = {0};

   for (unsigned i = 0; i < MIN2(axes + surface->array, 3); i++) {
      const int32_t offset = i < axes ? request->offsets[i] : 0;

      u_foreach_bit(lane, lanes) {
         places.index[i][lane] =
            (int32_t)(request->operands[U + i][lane] + offset);
      }
   }
   u_foreach_bit(lane, buffer ? 0 : lanes) {
      if (request->operands[LOD][lane])
         places.index[0][lane] = -1;
   }
   return sim_texels_read(send, lanes, &places, colors);
}

static union sim_color
describe(const struct sim_surface *surface, uint32_t level)
{
   union sim_color info = {.u[3] = 1};

   if (surface->type == SIM_SURFACE_BUFFER) {
      info.u[0] = surface->extent[0];
   } else if (!level) {
      for (unsigned i = 0; i < 3 && i <= surface->type + surface->array; i++)
         info.u[i] = surface->extent[i];
   }
   return info;
}

static void
select_channels(const struct sim_surface *surface,
                const union sim_lanes *colors, union sim_lanes *selected)
{
   const uint32_t one = sim_format_is_integer(surface->format) ? 1 : fui(1);

   for (unsigned i = 0; i < 4; i++) {
      const unsigned select = surface->selects[i];

      if (select >= SIM_SELECT_RED) {
         memcpy(selected->u[i], colors->u[select - SIM_SELECT_RED],
                sizeof(selected->u[i]));
      } else {
         for (unsigned lane = 0; lane < SIM_MAX_LANES; lane++)
            selected->u[i][lane] = select == SIM_SELECT_ONE ? one : 0;
      }
   }
}

static bool
answer(const struct sim_send *send, const struct request *request,
       uint32_t lanes, union sim_lanes *answers)
{
   const struct sim_surface *surface = send->surface;
   union sim_lanes colors;

   if (!surface->format) {
      *answers = (union sim_lanes){0};
      return true;
   }
   if (send->message.sampler_op == ISA_SAMPLER_RESINFO) {
      u_foreach_bit(lane, lanes) {
         sim_lanes_set(answers, lane,
                       describe(surface, request->operands[LOD][lane]));
      }
      return true;
   }

   if (!(request->sampler ? sim_filter(send, request->sampler, lanes,
                                       &request->operands[U], &colors)
                          : load(send, request, lanes, &colors)))
      return false;
   select_channels(surface, &colors, answers);
   return true;
}

static void
store_half(const struct sim_send *send, uint32_t *reply, unsigned lane,
           uint32_t value)
{
   const struct sim_format *format = send->surface->format;
   const bool integer = !format || sim_format_is_integer(format) ||
                        send->message.sampler_op == ISA_SAMPLER_RESINFO;
   const uint16_t half = integer ? value : _mesa_float_to_half_slow(uif(value));

   memcpy((uint8_t *)reply + lane * sizeof(half), &half, sizeof(half));
}

/* SIMD4x2 has two slots of four lanes. Each sends U, V, R and the level, and
 * gets the four channels.
 */
static bool
load_4x2(const struct sim_send *send)
{
   const struct eu_message *raw = send->raw;

   SIM_REQUIRE(send->verx10 < 90 &&
                  send->message.sampler_op == ISA_SAMPLER_LD &&
                  raw->payload_length == 1 && !send->message.header &&
                  raw->reply_length == 1,
               send->fault, SURFACE_MESSAGE,
               "of SIMD4x2, only a plain load before Gen9 is simulated");

   for (unsigned lane = 0; lane < SIM_REGISTER_DWORDS; lane += 4) {
      struct request request = {0};
      union sim_lanes answers;

      if (!(raw->mask >> lane & 0xf))
         continue;
      for (unsigned i = 0; i < 4; i++)
         request.operands[U + i] = raw->payload + i;
      if (!answer(send, &request, 1u << lane, &answers))
         return false;
      for (unsigned i = 0; i < 4; i++)
         raw->reply[lane + i] = answers.u[i][lane];
   }
   return true;
}

static bool
answer_quickly(const struct sim_send *send, const struct request *request,
               uint32_t lanes)
{
   const struct sim_surface *surface = send->surface;
   const bool buffer = surface->type == SIM_SURFACE_BUFFER;
   const unsigned axes = buffer ? 1 : surface->type + 1;
   struct sim_access access = {
      .sampler = request->sampler,
      .axes = MIN2(axes + surface->array, 3),
      .levels = buffer || request->sampler ? NULL : request->operands[LOD],
      .selects = surface->selects,
   };

   for (unsigned i = 0; i < 3; i++) {
      access.coordinates[i] = request->operands[U + i];
      access.offsets[i] = i < axes ? request->offsets[i] : 0;
   }
   for (unsigned i = 0; i < 4; i++)
      access.replies[i] = request->replies[i];

   return send->raw->quick && !send->message.half_return &&
          send->message.sampler_op != ISA_SAMPLER_RESINFO &&
          sim_quick_read(send, lanes, &access);
}

bool
sim_serve_sampler(const struct sim_send *send)
{
   struct request request = {0};

   if (send->surface->format && !send->surface->sampled &&
       send->message.sampler_op != ISA_SAMPLER_RESINFO)
      send->surface->sampled = true;
   if (send->message.simd == 2)
      return load_4x2(send);

   const uint32_t all = BITFIELD_MASK(send->message.simd);
   const uint32_t lanes = send->raw->mask & all;
   union sim_lanes answers;

   if (!decode_request(send, &request))
      return false;
   if (answer_quickly(send, &request, lanes))
      return true;
   if (!answer(send, &request, lanes, &answers))
      return false;

   for (unsigned i = 0; i < 4; i++) {
      uint32_t *reply = request.replies[i];

      if (reply && send->message.half_return) {
         u_foreach_bit(lane, lanes)
            store_half(send, reply, lane, answers.u[i][lane]);
      } else if (reply && lanes == all) {
         memcpy(reply, answers.u[i], send->message.simd * sizeof(*reply));
      } else if (reply) {
         u_foreach_bit(lane, lanes)
            reply[lane] = answers.u[i][lane];
      }
   }
   return true;
}
