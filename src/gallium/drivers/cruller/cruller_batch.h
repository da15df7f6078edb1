/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The batch being recorded, and the hardware state that it has set so far.
 *
 * A batch is one buffer: commands, then surface states with their binding
 * tables, then dynamic state. It relies on no state from the batch before and
 * chains to no other, which Gen7's command parser would not follow.
 *
 * The caller holds the winsys's lock.
 */

#pragma once

#include "cruller_screen.h"

#define CRULLER_COMMAND_BYTES (32 << 10)

/* Binding tables must lie within 64 KiB of the surface state base. */
#define CRULLER_SURFACE_START CRULLER_COMMAND_BYTES
#define CRULLER_SURFACE_BYTES (64 << 10)

#define CRULLER_DYNAMIC_START (CRULLER_SURFACE_START + CRULLER_SURFACE_BYTES)
#define CRULLER_DYNAMIC_BYTES (160 << 10)

/* Dynamic state starts with zeroes, which any layout of border colour reads as
 * transparent black.
 */
#define CRULLER_BORDER_COLOR_BYTES 128

/* Of every piece of state. */
#define CRULLER_STATE_ALIGNMENT 64

struct cruller_address {
   struct cruller_bo *bo;
   uint32_t offset;
   bool writes;
};

/* What may change only while no thread runs. */
struct cruller_pipeline_state {
   const struct intel_l3_config *l3;
   bool stateless_bypasses_l3;
   uint32_t curbe_registers;

   /* Bytes a thread: zero, or a size that the generation can encode. */
   uint32_t scratch_size;
   struct cruller_bo *scratch;
};

struct cruller_batch {
   struct cruller_queue queue;
   struct cruller_screen *screen;

   /* NULL until the open job's preamble is written. */
   uint8_t *map;
   uint32_t command_bytes, surface_bytes, dynamic_bytes;

   /* Its L3 configuration is NULL before the first dispatch. */
   struct cruller_pipeline_state state;

   /* A walker may be running, or its writes may be in a cache. */
   bool needs_barrier;

   uint64_t num_threads;
};

bool cruller_batch_init(struct cruller_batch *batch,
                        struct cruller_screen *screen);

/* Makes room for the commands of one dispatch and for this much state, in a
 * new batch if need be. False once the context is lost. It may drop the lock.
 */
bool cruller_batch_reserve(struct cruller_batch *batch, uint32_t surface_bytes,
                           uint32_t dynamic_bytes);

void cruller_batch_flush(struct cruller_batch *batch);

/* Work recorded after this sees all that was written before it. */
void cruller_batch_barrier(struct cruller_batch *batch);

void cruller_batch_set_state(struct cruller_batch *batch,
                             const struct cruller_pipeline_state *state);

static inline uint32_t *
cruller_batch_command_space(struct cruller_batch *batch, unsigned dwords)
{
   uint32_t *space = (uint32_t *)(batch->map + batch->command_bytes);

   batch->command_bytes += dwords * 4;
   assert(batch->command_bytes <= CRULLER_COMMAND_BYTES);
   return space;
}

/* These two also give the offset from their state base. */

static inline void *
cruller_batch_surface_space(struct cruller_batch *batch, uint32_t size,
                            uint32_t *offset)
{
   *offset = batch->surface_bytes;
   batch->surface_bytes += align(size, CRULLER_STATE_ALIGNMENT);
   assert(batch->surface_bytes <= CRULLER_SURFACE_BYTES);
   return batch->map + CRULLER_SURFACE_START + *offset;
}

static inline void *
cruller_batch_dynamic_space(struct cruller_batch *batch, uint32_t size,
                            uint32_t *offset)
{
   *offset = batch->dynamic_bytes;
   batch->dynamic_bytes += align(size, CRULLER_STATE_ALIGNMENT);
   assert(batch->dynamic_bytes <= CRULLER_DYNAMIC_BYTES);
   return batch->map + CRULLER_DYNAMIC_START + *offset;
}

/* What to store at a place in the batch: the address plus some low bits. */
static inline uint64_t
cruller_batch_address(struct cruller_batch *batch, const void *place,
                      struct cruller_address address, uint32_t low_bits)
{
   if (!address.bo)
      return address.offset + low_bits;

   return cruller_queue_address(&batch->queue, place, address.bo,
                                address.offset + low_bits, address.writes);
}
