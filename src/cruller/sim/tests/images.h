/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Images for the rig, laid out and described by Mesa's isl.
 */

#pragma once

#include "rig.h"
#include "isl/isl.h"

/* Dword 3 of a sampler, with one address mode on every axis. */
#define SAMPLER_MODE(mode)   ((mode)*0111)
#define SAMPLER_WRAP         SAMPLER_MODE(0)
#define SAMPLER_MIRROR       SAMPLER_MODE(1)
#define SAMPLER_EDGE         SAMPLER_MODE(2)
#define SAMPLER_BORDER       SAMPLER_MODE(4)
#define SAMPLER_UNNORMALIZED (1 << 10)

/* Dword 0. */
#define SAMPLER_LINEAR (1 << 14 | 1 << 17)

struct image {
   struct isl_surf surf;
   struct rig_buffer buffer;
   bool swizzled;
};

/* Binds it as surface 1. `depth` counts layers unless the image is 3D. */
struct image image_create(struct rig *rig, enum isl_surf_dim dim,
                          enum isl_format format, enum isl_tiling tiling,
                          unsigned width, unsigned height, unsigned depth);

static inline struct image
image_create_2d(struct rig *rig, enum isl_format format, unsigned width,
                unsigned height)
{
   return image_create(rig, ISL_SURF_DIM_2D, format, ISL_TILING_LINEAR, width,
                       height, 1);
}

/* SIMD8 messages on surface 1. Sampling takes U, V and R. A typed message's
 * header goes into the payload, and its three coordinates follow.
 */
struct isa_message image_sample(enum isa_sampler_op op);
struct isa_message image_typed(struct rig *rig, bool write);
