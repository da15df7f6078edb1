/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gallium's bound state, which is how Clover and Rusticl pass arguments.
 */

#pragma once

#include "cruller_public.h"
#include "util/u_dynarray.h"

struct cruller_context;
struct cruller_shader;

struct cruller_global {
   struct pipe_resource *resource;

   /* What its handle received, in place of an address. */
   uint64_t name;
};

struct cruller_bindings {
   /* Of struct cruller_global. */
   struct util_dynarray globals;

   /* Slot zero. Its user_buffer is our own copy. */
   struct pipe_constant_buffer constants;

   struct cruller_image_view sampled[CRULLER_MAX_SAMPLED_IMAGES];
   struct cruller_image_view storage[CRULLER_MAX_STORAGE_IMAGES];
   uint32_t samplers[CRULLER_MAX_SAMPLERS];

   struct pipe_resource *printf_buffer;
};

void cruller_bindings_init_context(struct pipe_context *context);
void cruller_bindings_finish(struct cruller_bindings *bindings);

/* Its resource is NULL unless set_global_binding() gave out this very name. */
union cruller_launch_arg
cruller_bound_buffer(const struct cruller_bindings *bindings, uint64_t name);

/* Takes the arguments from the grid's input and from the bound state. If the
 * kernel prints, it waits, and writes the text to stdout.
 */
void cruller_launch_with_bindings(struct cruller_context *context,
                                  const struct cruller_shader *shader,
                                  const struct pipe_grid_info *grid);
