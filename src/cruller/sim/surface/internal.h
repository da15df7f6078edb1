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

static inline bool
sim_surface_holds(const struct sim_surface *surface, const int32_t at[3])
{
   return (uint32_t)at[0] < surface->extent[0] &&
          (uint32_t)at[1] < surface->extent[1] &&
          (uint32_t)at[2] < surface->extent[2];
}

/* Copies bytes of one row, which must not cross a multiple of 16 if the surface
 * is tiled. Both coordinates count from the first texel.
 */
bool sim_surface_copy(const struct sim_send *send, uint64_t byte, uint64_t row,
                      uint8_t *data, unsigned size, bool write);

/* Outside the surface, a read gives zeros and a write is dropped. */
bool sim_texel_read(const struct sim_send *send, const int32_t at[3],
                    union sim_color *color);
bool sim_texel_write(const struct sim_send *send, const int32_t at[3],
                     union sim_color color);

/* What the sampler returns at U, V and R, before the channel selects. */
bool sim_filter(const struct sim_send *send, const struct sim_sampler *sampler,
                const float coordinates[3], union sim_color *color);

bool sim_serve_sampler(const struct sim_send *send);
bool sim_serve_typed(const struct sim_send *send);
bool sim_serve_media_block(const struct sim_send *send);
