/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What structurize.c and carry_values.c share. */

#pragma once

#include "graph.h"
#include "variables.h"

struct node_state {
   /* Whether the lane is on its way here. */
   struct variable reached;
   unsigned num_pending;
   bool emitted;

   /* The variables of its phis. */
   struct util_dynarray inputs;

   /* Predecessor -> index among the first phi's operands. */
   struct hash_table *incoming;

   /* The rest is for loops. */
   struct variable entry_variable;
   nir_def *entry;

   /* Whether the lane leaves this loop as soon as an inner one has ended. */
   struct variable leaving;

   /* Edges that leave it but not the next loop around it. */
   unsigned num_exits;
   struct util_dynarray breaks, exports;
};

struct structurizer {
   struct translator *t;
   nir_builder *b;
   struct graph graph;
   struct variables variables;
   nir_def *yes, *no;
   unsigned num_pending, nesting;
};

/* Made at the first call. */
struct node_state *structurizer_state(struct structurizer *s,
                                      struct node *node);

/* Sets the variables of the phis at the edge's end. */
void structurizer_set_inputs(struct structurizer *s, const struct edge *edge);

/* After a block, for those of its values that are used beyond its loop. */
void structurizer_export(struct structurizer *s, struct node *node);

/* After a loop, takes up what its blocks exported. */
void structurizer_import(struct structurizer *s, struct node *loop);
