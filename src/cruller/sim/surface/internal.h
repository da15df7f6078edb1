/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the shared functions have in common. Those that return bool or a pointer
 * give false or NULL with the fault set. All may run on many threads at once.
 */

#pragma once

#include <inttypes.h>
#include <string.h>

#include "cruller/isa/isa_message.h"
#include "fields.h"
#include "gpu_memory.h"
#include "rules.h"
#include "surface.h"
#include "util/bitscan.h"
#include "util/u_math.h"

#define SIM_REGISTER_DWORDS (EU_REGISTER_SIZE / 4)

/* One message on its way through a shared function. */
struct sim_send {
   struct sim_bindings *bindings;
   unsigned verx10;
   const struct eu_message *raw;
   struct isa_message message;
   struct sim_surface *surface;
   struct eu_fault *fault;
};

bool sim_surface_decode(const struct sim_bindings *bindings,
                        struct sim_surface *surface, struct eu_fault *fault);
bool sim_sampler_decode(const struct sim_gpu *gpu, struct sim_sampler *sampler,
                        struct eu_fault *fault);

const struct sim_sampler *sim_bindings_sampler(struct sim_bindings *bindings,
                                               uint32_t offset,
                                               struct eu_fault *fault);

/* Copies bytes of one row, which must not cross a multiple of 16 if the surface
 * is tiled. Both coordinates count from the first texel.
 */
bool sim_surface_copy(const struct sim_send *send, uint64_t byte, uint64_t row,
                      uint8_t *data, unsigned size, bool write);

/* Each lane's texel, along U, V and R. */
struct sim_places {
   int32_t index[3][SIM_MAX_LANES];
};

/* Outside the surface, a read gives zeros and a write is dropped. */
bool sim_texels_read(const struct sim_send *send, uint32_t lanes,
                     const struct sim_places *places, union sim_lanes *colors);
bool sim_texels_write(const struct sim_send *send, uint32_t lanes,
                      const struct sim_places *places,
                      const union sim_lanes *colors);

/* Of a coordinate in fixed point. */
#define SIM_FRACTION_BITS 8

/* Through Gen9, a coordinate that is nearer to zero loses its sign. */
static inline float
sim_tiny_coordinate(const struct sim_send *send)
{
   return send->verx10 <= 90 ? 0x1p-20f : 0;
}

/* What the sampler returns at U, V and R, before the channel selects. */
bool sim_filter(const struct sim_send *send, const struct sim_sampler *sampler,
                uint32_t lanes, const uint32_t *const coordinates[3],
                union sim_lanes *colors);

/* A message's coordinates and channels, as arrays of lanes. */
struct sim_access {
   /* Without one, coordinates are integers, to which the offsets are added. */
   const struct sim_sampler *sampler;
   const uint32_t *coordinates[3];
   int32_t offsets[3];
   unsigned axes;

   /* If it is not NULL, a lane whose level is not zero is outside. */
   const uint32_t *levels;

   /* What is written, or where what is read goes. Any may be NULL. */
   const uint32_t *colors[4];
   uint32_t *replies[4];

   /* The shader channel selects, or NULL. */
   const uint8_t *selects;
};

/* The common cases again, on AVX2. False, with no fault and no texel changed,
 * if the message is not among them. A write has at most eight lanes.
 */
bool sim_quick_read(const struct sim_send *send, uint32_t lanes,
                    const struct sim_access *access);
bool sim_quick_write(const struct sim_send *send, uint32_t lanes,
                     const struct sim_access *access);

bool sim_serve_sampler(const struct sim_send *send);
bool sim_serve_typed(const struct sim_send *send);
bool sim_serve_media_block(const struct sim_send *send);
