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

#define FRACTION_BITS 8
#define ONE           (1 << FRACTION_BITS)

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

/* The two texels along one axis, and the weight of the second. */
struct span {
   int32_t index[2];
   unsigned weight;
};

static struct span
find_span(const struct sim_send *send, const struct sim_sampler *sampler,
          unsigned axis, float coordinate)
{
   const uint32_t size = send->surface->extent[axis];

   /* Through Gen9, the sign of a tiny coordinate is lost. */
   if (isnan(coordinate) ||
       (send->verx10 <= 90 && fabsf(coordinate) < 0x1p-20f))
      coordinate = 0;
   if (!sampler->unnormalized)
      coordinate *= (float)size;

   const double scaled = (double)CLAMP(coordinate, -FAR, FAR) * ONE;
   int64_t fixed =
      (int64_t)floor(sampler->rounds[axis] ? scaled + 0.5 : scaled);
   if (sampler->linear)
      fixed -= ONE / 2;

   const int64_t first = fixed >> FRACTION_BITS;
   return (struct span){
      .index = {apply_mode(sampler->modes[axis], first, size),
                apply_mode(sampler->modes[axis], first + 1, size)},
      .weight = sampler->linear ? fixed & (ONE - 1) : 0,
   };
}

static bool
fetch(const struct sim_send *send, const struct sim_sampler *sampler,
      const struct span spans[3], unsigned corner, union sim_color *color)
{
   const int32_t at[3] = {
      spans[0].index[corner & 1],
      spans[1].index[corner >> 1 & 1],
      spans[2].index[corner >> 2],
   };

   return (at[0] | at[1] | at[2]) < 0 ? border_color(send, sampler, color)
                                      : sim_texel_read(send, at, color);
}

bool
sim_filter(const struct sim_send *send, const struct sim_sampler *sampler,
           const float coordinates[3], union sim_color *color)
{
   const struct sim_surface *surface = send->surface;
   const unsigned axes = surface->type - SIM_SURFACE_1D + 1;
   struct span spans[3] = {0};

   for (unsigned i = 0; i < axes; i++)
      spans[i] = find_span(send, sampler, i, coordinates[i]);
   if (surface->array && axes < 3) {
      spans[axes].index[0] = (int32_t)fminf(fmaxf(rintf(coordinates[axes]), 0),
                                            (float)surface->extent[axes] - 1);
   }

   if (!spans[0].weight && !spans[1].weight && !spans[2].weight)
      return fetch(send, sampler, spans, 0, color);

   double sum[4] = {0};
   for (unsigned corner = 0; corner < 1u << axes; corner++) {
      double weight = 1;

      for (unsigned i = 0; i < axes; i++) {
         weight *= (corner >> i & 1 ? spans[i].weight : ONE - spans[i].weight) /
                   (double)ONE;
      }
      if (weight == 0)
         continue;
      if (!fetch(send, sampler, spans, corner, color))
         return false;
      for (unsigned i = 0; i < 4; i++)
         sum[i] += weight * color->f[i];
   }
   for (unsigned i = 0; i < 4; i++)
      color->f[i] = (float)sum[i];
   return true;
}
