/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A compute-only context: one hardware context, and the batch for it.
 */

#pragma once

#include "cruller_batch.h"
#include "cruller_bindings.h"
#include "pipe/p_context.h"

/* Each thread's local IDs, for the shape of group that was last launched. */
struct cruller_local_ids {
   uint32_t local_size[3], simd_width, mask;
   uint16_t ids[3 * 2 * CRULLER_MAX_GROUP_SIZE];
};

struct cruller_context {
   struct pipe_context base;
   struct cruller_shader *shader;
   struct cruller_bindings bindings;

   /* The winsys's lock guards the rest. */
   struct cruller_batch batch;
   struct cruller_local_ids local_ids;

   /* Each has a slot for every hardware thread, and only grows. */
   struct cruller_bo *scratch, *private_memory;

   struct cruller_bo *timestamps;
   uint32_t next_timestamp;
};

static inline struct cruller_context *
cruller_context(struct pipe_context *context)
{
   return (struct cruller_context *)context;
}

struct pipe_context *cruller_context_create(struct pipe_screen *screen,
                                            void *private_data, unsigned flags);

/* Loses the context, with an errno. Takes the lock. */
void cruller_context_fail(struct cruller_context *context, int error);
