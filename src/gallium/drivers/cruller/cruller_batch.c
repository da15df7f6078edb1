/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Starts and ends batches, and keeps state from being set twice.
 */

#include "cruller_batch.h"

#include "cruller_commands.h"

/* More than one dispatch with every change of state, and the batch's end. */
#define RESERVED_COMMAND_BYTES 1024

static void
flush_queue(struct cruller_queue *queue)
{
   cruller_batch_flush(container_of(queue, struct cruller_batch, queue));
}

bool
cruller_batch_init(struct cruller_batch *batch, struct cruller_screen *screen)
{
   *batch = (struct cruller_batch){.screen = screen};
   return cruller_queue_init(&batch->queue, screen->ws, flush_queue);
}

static void
begin_batch(struct cruller_batch *batch)
{
   uint32_t offset;

   batch->map = batch->queue.open->stream->map;
   batch->command_bytes = 0;
   batch->surface_bytes = 0;
   batch->dynamic_bytes = 0;
   batch->state = (struct cruller_pipeline_state){0};
   batch->needs_barrier = false;
   batch->num_threads = 0;

   memset(
      cruller_batch_dynamic_space(batch, CRULLER_BORDER_COLOR_BYTES, &offset),
      0, CRULLER_BORDER_COLOR_BYTES);
   batch->screen->commands->select_pipeline(batch);
}

bool
cruller_batch_reserve(struct cruller_batch *batch, uint32_t surface_bytes,
                      uint32_t dynamic_bytes)
{
   for (;;) {
      if (!cruller_queue_open(&batch->queue,
                              CRULLER_DYNAMIC_START + CRULLER_DYNAMIC_BYTES))
         return false;

      if (!batch->map)
         begin_batch(batch);

      if (batch->command_bytes + RESERVED_COMMAND_BYTES <=
             CRULLER_COMMAND_BYTES &&
          batch->surface_bytes + surface_bytes <= CRULLER_SURFACE_BYTES &&
          batch->dynamic_bytes + dynamic_bytes <= CRULLER_DYNAMIC_BYTES)
         return true;

      cruller_batch_flush(batch);
   }
}

void
cruller_batch_flush(struct cruller_batch *batch)
{
   const struct cruller_screen *screen = batch->screen;
   const struct cruller_job *job = batch->queue.open;

   if (!job)
      return;

   if (batch->map) {
      /* The next client may inherit the L3's partitions, and expect no SLM. */
      if (!screen->devinfo->has_context_isolation && batch->state.l3 &&
          batch->state.l3 != screen->l3_configs[false])
         screen->commands->partition_l3(batch, screen->l3_configs[false]);

      screen->commands->end_batch(
         batch,
         (struct cruller_address){batch->queue.tags,
                                  cruller_queue_tag_offset(job), true},
         job->number);
   }

   batch->map = NULL;
   cruller_queue_submit(&batch->queue, batch->command_bytes);
}

void
cruller_batch_barrier(struct cruller_batch *batch)
{
   if (batch->needs_barrier)
      batch->screen->commands->barrier(batch);
   batch->needs_barrier = false;
}

void
cruller_batch_set_state(struct cruller_batch *batch,
                        const struct cruller_pipeline_state *state)
{
   const struct cruller_commands *commands = batch->screen->commands;
   struct cruller_pipeline_state *current = &batch->state;
   const bool new_l3 = state->l3 != current->l3;
   const bool new_bases = !current->l3 || state->stateless_bypasses_l3 !=
                                             current->stateless_bypasses_l3;

   /* A kernel that needs no scratch can leave another's in place. */
   const bool new_scratch =
      state->scratch_size && (state->scratch_size != current->scratch_size ||
                              state->scratch != current->scratch);

   if (!new_l3 && !new_bases && !new_scratch &&
       state->curbe_registers <= current->curbe_registers)
      return;

   *current = *state;
   if (new_l3)
      commands->partition_l3(batch, state->l3);
   if (new_bases)
      commands->set_base_addresses(batch, state->stateless_bypasses_l3);
   commands->set_front_end(batch, state);
}
