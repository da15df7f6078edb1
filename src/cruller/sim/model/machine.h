/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Replays what threads did, in time, on a GPU's EUs and shared units.
 */

#pragma once

#include "traffic.h"
#include "util/u_dynarray.h"

/* Instructions that ran one after another. */
struct model_stretch {
   uint32_t first, count;
};

/* All that one thread did. */
struct model_trace {
   struct util_dynarray runs;    /* struct model_stretch */
   struct util_dynarray traffic; /* struct model_traffic, one for each send */
};

/* The clocks that threads spent waiting to start an instruction. */
struct model_stalls {
   /* For registers or, at a wait, for the barrier. */
   uint64_t operands;

   /* For a unit that other threads held. */
   uint64_t unit;
};

struct model_machine;

/* `costs` and `stalls` have an entry for each instruction, and must outlive the
 * machine. NULL for want of memory.
 */
struct model_machine *model_machine_create(const struct model_timing *timing,
                                           const struct eu_dispatch *dispatch,
                                           const struct model_cost *costs,
                                           struct model_stalls *stalls);
void model_machine_destroy(struct model_machine *machine);

/* Starts the next group as soon as there is room for it. Each of its traces is
 * exchanged for an empty one.
 */
void model_machine_start_group(struct model_machine *machine,
                               struct model_trace *traces);

/* Runs until every thread has ended, and returns the clock. */
uint64_t model_machine_finish(struct model_machine *machine);
