/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A compute state: a program whose code and constants are in GPU memory.
 */

#pragma once

#include "cruller_screen.h"
#include "util/mesa-sha1.h"

/* Also a ralloc context, for whatever it owns. */
struct cruller_shader {
   struct pipe_reference reference;
   const struct cruller_program *program;

   struct cruller_bo *code, *constants;
   uint32_t *kernel_offsets;

   /* It came from Clover, as bitcode with this hash. */
   bool from_bitcode;
   uint8_t hash[SHA1_DIGEST_LENGTH];
};

/* The program must outlive the shader. */
struct cruller_shader *
cruller_shader_create(struct cruller_screen *screen,
                      const struct cruller_program *program);
void cruller_shader_unref(struct cruller_shader *shader);

/* The high dword of a pointer to a relocated buffer. Gen7's messages never see
 * it; it keeps a buffer that lands at address zero from being NULL.
 */
#define CRULLER_RELOCATED_POINTER_TAG 1

void cruller_shader_init_screen(struct pipe_screen *screen);
void cruller_shader_init_context(struct pipe_context *context);
