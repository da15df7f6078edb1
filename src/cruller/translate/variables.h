/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Variables that become phis while structured control flow is being built.
 *
 * Each is set on the way to one place and taken there, so it is known to be
 * dead everywhere else. That needs no dominance frontiers, and keeps a value
 * that is set on only some paths from living around the enclosing loop.
 */

#pragma once

#include "translator.h"

struct variable {
   /* What it holds until it is set; NULL for undefined. */
   nir_def *initial;

   /* Where variable_bind() puts it. */
   nir_def **home;
   unsigned bit_size;

   nir_def *value;
   unsigned index;
   nir_def **sources;
};

struct variables {
   struct translator *t;

   /* Those that are set. */
   struct util_dynarray live;

   /* By the logarithm of the bit size. */
   nir_def *undefined[7];
};

struct setting {
   struct variable *variable;
   nir_def *value;
};

/* The variables at the end of a block. */
struct snapshot {
   nir_block *block;
   unsigned num_defs;
   struct setting *settings;
   unsigned count;
};

void variable_set(struct variables *all, struct variable *variable,
                  nir_def *value);

/* Returns its value and unsets it. */
nir_def *variable_take(struct variables *all, struct variable *variable);

static inline void
variable_bind(struct variables *all, struct variable *variable)
{
   *variable->home = variable_take(all, variable);
}

struct snapshot variables_save(struct variables *all);
void variables_restore(struct variables *all, struct snapshot snapshot);

/* After an if or loop, given a snapshot from before it and one for each way
 * out of it.
 */
void variables_merge(struct variables *all, const struct snapshot *before,
                     const struct snapshot *snapshots, unsigned count);
