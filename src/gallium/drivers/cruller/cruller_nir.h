/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Compute states from PIPE_SHADER_IR_NIR, which is how Rusticl passes kernels.
 */

#pragma once

#include "cruller_public.h"

struct cruller_context;
struct cruller_shader;
struct nir_shader;

void cruller_nir_init_screen(struct pipe_screen *screen);
void cruller_nir_init_context(struct pipe_context *context);

/* Frees the NIR. NULL on failure, of which the debug callback is told. */
struct cruller_shader *cruller_nir_create(struct pipe_context *context,
                                          struct nir_shader *nir);

/* Takes the arguments from constant buffer 0 and the other bound state. */
void cruller_nir_launch(struct cruller_context *context,
                        const struct cruller_shader *shader,
                        const struct pipe_grid_info *grid);
