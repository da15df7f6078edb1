/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A compute state: a program whose code and constants are in GPU memory.
 */

#pragma once

#include "cruller/compiler.h"
#include "cruller_screen.h"
#include "util/mesa-sha1.h"

/* Also a ralloc context, for whatever it owns. */
struct cruller_shader {
   struct pipe_reference reference;
   const struct cruller_program *program;

   struct cruller_bo *code, *constants;
   uint32_t *kernel_offsets;

   /* The last two were compiled here, from an input with this hash. */
   enum {
      CRULLER_FROM_PROGRAM,
      CRULLER_FROM_BITCODE,
      CRULLER_FROM_NIR,
   } origin;
   uint8_t hash[SHA1_DIGEST_LENGTH];
};

/* The program must outlive the shader. */
struct cruller_shader *
cruller_shader_create(struct cruller_screen *screen,
                      const struct cruller_program *program);

/* Of Clover's bitcode or of NIR. The log, if any, is the caller's to free(). */
struct cruller_shader *cruller_shader_compile(struct cruller_screen *screen,
                                              const struct cruller_input *input,
                                              char **log);

void cruller_shader_unref(struct cruller_shader *shader);

/* The high dword of a pointer to a relocated buffer. Gen7's messages never see
 * it; it keeps a buffer that lands at address zero from being NULL.
 */
#define CRULLER_RELOCATED_POINTER_TAG 1

void cruller_shader_init_screen(struct pipe_screen *screen);
void cruller_shader_init_context(struct pipe_context *context);
