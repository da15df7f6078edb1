/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Watches dispatches for --stats, --profile and the record of coverage.
 *
 * The cycle model sees instructions, masks and addresses, and nothing of who
 * compiled the code. It changes no result. With all three off, a dispatch goes
 * straight to the EUs.
 */

#pragma once

#include "cruller/sim/eu/eu.h"

struct model_options {
   /* Files to append to, or NULL. */
   const char *stats, *coverage;

   /* Print each dispatch's annotated listing on stderr. */
   bool profile;
};

/* eu_run(), timed as on the GPU with this short name, such as "skl". */
bool model_run(const struct model_options *options, const char *gpu,
               struct eu_array *array, const struct eu_dispatch *dispatch,
               struct eu_counts *counts, struct eu_fault *fault);

/* Records that this generation's command streamer ran a command. `name` is
 * one word, such as "PIPE_CONTROL". Any thread may call it.
 */
void model_cover_command(const struct model_options *options,
                         struct cruller_target target, const char *name);

/* The same for a layout of surface that a kernel used, such as "y_tiled". */
void model_cover_surface(const struct model_options *options,
                         struct cruller_target target, const char *name);
