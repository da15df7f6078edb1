/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Surfaces and samplers, and the shared functions that read and write images.
 */

#pragma once

#include <pthread.h>

#include "eu/eu.h"
#include "format.h"
#include "gpus.h"
#include "tiling.h"

#define SIM_MAX_SURFACES 240
#define SIM_MAX_SAMPLERS 128
#define SIM_SAMPLER_SIZE 16

enum sim_surface_type {
   SIM_SURFACE_1D = 0,
   SIM_SURFACE_2D = 1,
   SIM_SURFACE_3D = 2,
   SIM_SURFACE_BUFFER = 4,
   SIM_SURFACE_NULL = 7,
};

enum sim_select {
   SIM_SELECT_ONE = 1,
   SIM_SELECT_RED = 4,
};

struct sim_surface {
   uint32_t dwords[16];
   enum sim_surface_type type;
   bool array;
   unsigned mocs;

   /* NULL if it is raw, or a null surface. */
   const struct sim_format *format;

   /* The size is in bytes, up to the end of the last row. */
   uint64_t address, size;

   /* Along U, V and R, where one of them may count layers. */
   uint32_t extent[3];

   enum sim_tiling tiling;
   uint32_t pitch;

   /* The steps, in bytes along a row and in rows, for each of U, V and R; and
    * where the first texel is.
    */
   uint32_t byte_steps[3], row_steps[3];
   uint64_t first_byte, first_row;

   /* Where a planar surface's chroma starts; zero for any other. */
   uint32_t chroma_row;

   /* The mapping that the address falls in, if any. */
   const struct eu_mapping *mapping;

   /* The shader channel selects. */
   uint8_t selects[4];

   /* By the sampler, and by a typed or media message. */
   atomic_bool sampled, written;
};

enum sim_address_mode {
   SIM_ADDRESS_WRAP = 0,
   SIM_ADDRESS_MIRROR = 1,
   SIM_ADDRESS_EDGE = 2,
   SIM_ADDRESS_BORDER = 4,
   SIM_ADDRESS_MIRROR_ONCE = 5,
};

struct sim_sampler {
   uint32_t dwords[4];

   /* In dynamic state. */
   uint32_t offset, border_offset;

   enum sim_address_mode modes[3];
   bool rounds[3];
   bool linear, unnormalized;
};

/* What one dispatch can reach. State is decoded when it is first used. */
struct sim_bindings {
   const struct sim_gpu *gpu;
   const struct eu_memory *memory;
   struct eu_heap surface_heap, dynamic_heap;
   uint32_t table_offset, sampler_offset;

   /* Held to add to the two lists. */
   pthread_mutex_t lock;
   struct sim_surface *_Atomic surfaces[SIM_MAX_SURFACES];
   struct sim_sampler *samplers[SIM_MAX_SAMPLERS];
   atomic_uint num_samplers;
};

struct eu_shared_functions
sim_bindings_functions(struct sim_bindings *bindings);
void sim_bindings_finish(struct sim_bindings *bindings);
