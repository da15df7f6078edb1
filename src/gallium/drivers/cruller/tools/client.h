/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The least that a program needs to use the driver through Gallium alone. The
 * self-test and the driver's tests are built on it, so that no front end
 * stands between a failure and its cause.
 */

#pragma once

#include "cruller_public.h"
#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "util/u_inlines.h"

/* Filled with a copy of the data, if there is any. */
struct pipe_resource *client_buffer(struct pipe_context *context, uint32_t size,
                                    const void *data);

/* The third size is the depth or the number of layers. */
struct pipe_resource *client_texture(struct pipe_screen *screen,
                                     enum pipe_texture_target target,
                                     enum pipe_format format,
                                     const uint32_t size[3]);

/* Waits for the GPU; the pointer lasts as long as the resource. */
void *client_map(struct pipe_context *context, struct pipe_resource *resource);

void client_release(struct pipe_resource *resource);

/* Waits for all of the context's work, and returns zero or an errno. */
int client_finish(struct pipe_context *context);

/* The program, or NULL, and the log are children of mem_ctx. */
const struct cruller_program *client_compile(struct pipe_screen *screen,
                                             const char *source, void *mem_ctx,
                                             const char **log);

/* Launches the program's first kernel. Sizes left at zero count as one. */
bool client_launch(struct pipe_context *context,
                   const struct cruller_program *program,
                   const struct cruller_launch *launch,
                   const uint32_t global_size[3], const uint32_t local_size[3]);
