/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The render engine's command streamer, as the virtual i915 sees it.
 */

#pragma once

#include "commands.h"
#include "eu/eu.h"
#include "gpus.h"

struct sim_mapping_use {
   /* By EXEC_OBJECT_WRITE or a relocation. */
   bool declared_written;

   /* The pages are the application's, which may use the rest of a line. */
   bool userptr;
};

struct sim_batch {
   uint64_t address;
   struct eu_memory memory;

   /* One for each mapping. */
   const struct sim_mapping_use *uses;

   /* Why Gen7 runs it without privilege, or NULL. */
   const char *refusal;
};

/* What the hardware saves in a context image. Release it with free(). */
struct sim_state *sim_state_create(const struct sim_gpu *gpu);
void sim_state_reset(struct sim_state *state, const struct sim_gpu *gpu);

/* An engine lasts as long as the process. */
struct sim_engine *sim_engine_create(const struct sim_gpu *gpu);
uint64_t sim_engine_timestamp(const struct sim_engine *engine);

/* Runs a batch to its end. Calls for one engine must not overlap. */
bool sim_engine_run(struct sim_engine *engine, struct sim_state *state,
                    const struct sim_batch *batch, struct eu_fault *fault);
