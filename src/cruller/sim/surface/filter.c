/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Sampler state, and the way from a coordinate to a filtered colour.
 *
 * Like the hardware, this works on coordinates in fixed point, so that a linear
 * filter's weights are multiples of 1/256.
 */

#include <math.h>

#include "internal.h"
#include "util/rounding.h"

#define ONE (1 << SIM_FRACTION_BITS)

/* A coordinate far enough out to be outside any surface. */
#define FAR 0x1p40f

#define FILTER_LINEAR 1
#define MODE_CUBE     3

/* What Ivy Bridge is made to return for an integer format's border. */
#define POISON 0xdeadbeef

#define FIELD(name) sim_field(gpu, sampler->dwords, SIM_SAMPLER_##name)

bool
sim_sampler_decode(const struct sim_gpu *gpu, struct sim_sampler *sampler,
                   struct eu_fault *fault)
{
   SIM_REQUIRE(!FIELD(disable), fault, SAMPLER_STATE, "it is disabled");
   SIM_REQUIRE(FIELD(mag_filter) <= FILTER_LINEAR &&
                  FIELD(min_filter) == FIELD(mag_filter) && !FIELD(byte_border),
               fault, SAMPLER_STATE,
               "only one nearest or linear filter, with a border of 32-bit "
               "channels, is simulated");

   sampler->linear = FIELD(mag_filter) == FILTER_LINEAR;
   sampler->unnormalized = FIELD(unnormalized);
   sampler->border_offset = FIELD(border_offset);

   for (unsigned i = 0; i < 3; i++) {
      const unsigned mode =
         sim_field(gpu, sampler->dwords, SIM_SAMPLER_mode_u + i);

      SIM_REQUIRE(mode != MODE_CUBE && mode <= SIM_ADDRESS_MIRROR_ONCE, fault,
                  SAMPLER_STATE, "address mode %u is not simulated", mode);
      SIM_REQUIRE(!sampler->unnormalized || mode == SIM_ADDRESS_EDGE ||
                     mode == SIM_ADDRESS_BORDER,
                  fault, UNNORMALIZED,
                  "unnormalized coordinates allow only the clamping modes");
      sampler->modes[i] = mode;
      sampler->rounds[i] = FIELD(rounding) >> (5 - 2 * i) & 1;
   }
   return sim_structure_check(gpu, SIM_SAMPLER, sampler->dwords, fault);
}

/* Haswell keeps an integer border apart, in the layout of its format. */
static void
haswell_integer_border(const struct sim_format *format, const uint32_t *dwords,
                       union sim_color *color)
{
   uint8_t bytes[SIM_MAX_TEXEL_BYTES] = {0};

   if (format->bits[0] == 16) {
      memcpy(bytes, &dwords[0], 4);
      memcpy(bytes + 4, &dwords[2], 4);
   } else {
      memcpy(bytes, dwords, sizeof(bytes));
      if (format->bits[0] == 32 && strcmp(format->channels, "RG") == 0)
         memcpy(bytes + 4, &dwords[2], 4);
   }
   *color = sim_format_unpack(format, bytes);
}

/* BDW-WA: these take alpha from the border, where it should be one. */
static bool
leaks_border_alpha(const struct sim_gpu *gpu, const struct sim_format *format)
{
   return gpu->platform == SIM_BDW &&
          (strcmp(format->name, "R32_FLOAT") == 0 ||
           strcmp(format->name, "R32G32_FLOAT") == 0 ||
           strcmp(format->name, "R8G8_UNORM") == 0);
}

static bool
border_color(const struct sim_send *send, const struct sim_sampler *sampler,
             union sim_color *color)
{
   const struct sim_bindings *bindings = send->bindings;
   const struct sim_format *format = send->surface->format;
   const bool integer = sim_format_is_integer(format);
   const bool apart = integer && send->verx10 == 75;
   uint8_t bytes[SIM_MAX_TEXEL_BYTES];
   union sim_color stored;

   SIM_REQUIRE(bindings->dynamic_heap.size != UINT64_MAX, send->fault,
               BORDER_BOUND,
               "a border colour needs an upper bound on dynamic state");
   SIM_REQUIRE(!integer || send->verx10 > 90, send->fault, INTEGER_BORDER,
               "the border of an integer format is sampled");
   if (integer && send->verx10 == 70) {
      *color = (union sim_color){.u = {POISON, POISON, POISON, POISON}};
      return true;
   }

   if (!sim_heap_read(bindings->memory, bindings->dynamic_heap,
                      sampler->border_offset + (apart ? 64ull : 0), &stored,
                      sizeof(stored), send->fault))
      return sim_fault_within(send->fault, "the border colour");
   if (apart) {
      haswell_integer_border(format, stored.u, color);
      return true;
   }

   for (unsigned i = 0; !integer && i < 4; i++) {
      if (fpclassify(stored.f[i]) == FP_SUBNORMAL)
         stored.f[i] = 0;
   }
   sim_format_pack(format, stored, bytes);
   *color = sim_format_unpack(format, bytes);
   if (leaks_border_alpha(bindings->gpu, format))
      color->f[3] = stored.f[3];
   return true;
}

/* The texel's index, or -1 for the border. */
static int32_t
apply_mode(enum sim_address_mode mode, int64_t index, int64_t size)
{
   if (index >= 0 && index < size)
      return (int32_t)index;

   switch (mode) {
   case SIM_ADDRESS_WRAP:
      return (int32_t)((index % size + size) % size);
   case SIM_ADDRESS_MIRROR:
      index = (index < 0 ? ~index : index) % (2 * size);
      return (int32_t)(index < size ? index : 2 * size - 1 - index);
   case SIM_ADDRESS_MIRROR_ONCE:
      return (int32_t)MIN2(index < 0 ? ~index : index, size - 1);
   case SIM_ADDRESS_EDGE:
      return index < 0 ? 0 : (int32_t)size - 1;
   default:
      return -1;
   }
}

/* The two texels along each axis, and the weight of the second. */
struct spans {
   struct sim_places ends[2];
   unsigned weight[3][SIM_MAX_LANES];

   /* The lanes that have any weight. */
   uint32_t blended;
};

static int64_t
round_down(double value)
{
   const int64_t truncated = (int64_t)value;
   return truncated - ((double)truncated > value);
}

static void
find_spans(const struct sim_send *send, const struct sim_sampler *sampler,
           uint32_t lanes, unsigned axis, const uint32_t *coordinates,
           struct spans *spans)
{
   const enum sim_address_mode mode = sampler->modes[axis];
   const uint32_t size = send->surface->extent[axis];
   const float scale = sampler->unnormalized ? 1 : (float)size;
   const double rounding = sampler->rounds[axis] ? 0.5 : 0;
   const float tiny = sim_tiny_coordinate(send);

   u_foreach_bit(lane, lanes) {
      const float given = uif(coordinates[lane]);
      const float coordinate = fabsf(given) >= tiny ? given * scale : 0;
      const int64_t fixed =
         round_down((double)CLAMP(coordinate, -FAR, FAR) * ONE + rounding) -
         (sampler->linear ? ONE / 2 : 0);
      const int64_t first = fixed >> SIM_FRACTION_BITS;

      spans->ends[0].index[axis][lane] = apply_mode(mode, first, size);
      if (sampler->linear && fixed % ONE) {
         spans->ends[1].index[axis][lane] = apply_mode(mode, first + 1, size);
         spans->weight[axis][lane] = fixed & (ONE - 1);
         spans->blended |= 1u << lane;
      }
   }
}

static bool
fetch(const struct sim_send *send, const struct sim_sampler *sampler,
      uint32_t lanes, const struct sim_places *places, union sim_lanes *colors)
{
   uint32_t outside = 0;
   union sim_color border = {0};

   u_foreach_bit(lane, lanes) {
      const int32_t signs = places->index[0][lane] | places->index[1][lane] |
                            places->index[2][lane];
      outside |= (signs < 0) << lane;
   }

   if (!sim_texels_read(send, lanes, places, colors) ||
       (outside && !border_color(send, sampler, &border)))
      return false;
   u_foreach_bit(lane, outside)
      sim_lanes_set(colors, lane, border);
   return true;
}

/* The colours come in as those of the first corner. */
static bool
blend(const struct sim_send *send, const struct sim_sampler *sampler,
      unsigned axes, const struct spans *spans, union sim_lanes *colors)
{
   double sums[4][SIM_MAX_LANES] = {0};

   for (unsigned corner = 0; corner < 1u << axes; corner++) {
      struct sim_places places;
      double weights[SIM_MAX_LANES];
      union sim_lanes texels = *colors;
      uint32_t lanes = 0;

      for (unsigned i = 0; i < 3; i++) {
         memcpy(places.index[i], spans->ends[corner >> i & 1].index[i],
                sizeof(places.index[i]));
      }
      u_foreach_bit(lane, spans->blended) {
         unsigned product = 1;

         for (unsigned i = 0; i < 3; i++) {
            product *= corner >> i & 1 ? spans->weight[i][lane]
                                       : ONE - spans->weight[i][lane];
         }
         weights[lane] = product / (double)(ONE * ONE * ONE);
         lanes |= (product != 0) << lane;
      }

      if (corner && !fetch(send, sampler, lanes, &places, &texels))
         return false;
      u_foreach_bit(lane, lanes) {
         for (unsigned i = 0; i < 4; i++)
            sums[i][lane] += weights[lane] * texels.f[i][lane];
      }
   }

   u_foreach_bit(lane, spans->blended) {
      for (unsigned i = 0; i < 4; i++)
         colors->f[i][lane] = (float)sums[i][lane];
   }
   return true;
}

bool
sim_filter(const struct sim_send *send, const struct sim_sampler *sampler,
           uint32_t lanes, const uint32_t *const coordinates[3],
           union sim_lanes *colors)
{
   const struct sim_surface *surface = send->surface;
   const unsigned axes = surface->type - SIM_SURFACE_1D + 1;
   struct spans spans = {0};

   for (unsigned i = 0; i < axes; i++)
      find_spans(send, sampler, lanes, i, coordinates[i], &spans);
   if (surface->array && axes < 3) {
      const float last = (float)surface->extent[axes] - 1;

      u_foreach_bit(lane, lanes) {
         const float layer = uif(coordinates[axes][lane]);
         spans.ends[0].index[axes][lane] =
            (int32_t)_mesa_lroundevenf(CLAMP(layer, 0, last));
      }
   }

   return fetch(send, sampler, lanes, &spans.ends[0], colors) &&
          (!spans.blended || blend(send, sampler, axes, &spans, colors));
}
