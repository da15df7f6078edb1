/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * One launch while it is recorded. The launcher cuts it into walkers; the
 * functions here write what each of them reads.
 */

#pragma once

#include "cruller_commands.h"
#include "cruller_context.h"

#define CRULLER_MAX_INPUT_BYTES (16 << 10)

/* How a kernel's CURBE is laid out, in registers. */
struct cruller_payload {
   uint32_t push, local_ids;

   /* Ivy Bridge has no cross-thread part, and repeats the push. */
   uint32_t cross_thread, per_thread;
};

struct cruller_launcher {
   struct cruller_context *context;
   struct cruller_batch *batch;
   const struct cruller_shader *shader;
   const struct cruller_kernel *kernel;
   const struct pipe_grid_info *grid;
   const struct cruller_launch *launch;

   struct cruller_payload payload;
   struct cruller_pipeline_state state;
   uint32_t local_bytes;

   /* Of the buffers that it uses. */
   uint64_t memory_bytes;

   /* The job that its last piece went into. */
   uint32_t job_number;

   /* On Gen7 its pointers hold nothing until they are relocated. */
   union {
      struct cruller_sysvals sysvals;
      uint8_t bytes[CRULLER_MAX_INPUT_BYTES];
      uint32_t dwords[CRULLER_MAX_INPUT_BYTES / 4];
   } input;
};

static inline uint32_t
cruller_curbe_registers(struct cruller_payload payload, uint32_t num_threads)
{
   return align(payload.cross_thread + payload.per_thread * num_threads, 2);
}

/* Fills in what all walkers share. False if the local arguments do not fit. */
bool cruller_input_init(struct cruller_launcher *launcher);

/* Adds the buffers that the kernel can reach through a pointer to the batch. */
void cruller_input_use_buffers(const struct cruller_launcher *launcher);

/* Writes a walker's binding table, samplers and CURBE into the batch. */
void cruller_input_write(const struct cruller_launcher *launcher,
                         struct cruller_walker *walker);
