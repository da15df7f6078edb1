/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A kernel's control flow, as the structurizer wants it: no node has more than
 * two successors, and each loop is entered and repeated through one node.
 */

#pragma once

#include "translator.h"

struct edge {
   /* NULL where the kernel ends. */
   struct node *to;

   /* The LLVM edge whose phi operands this one carries, if any. */
   LLVMBasicBlockRef from_block, to_block;

   /* Which of a loop's entries it is meant for. */
   unsigned entry;

   /* The node that it starts from, or the outermost loop that it leaves. */
   struct node *source;
   struct edge *next_in;
};

enum node_kind {
   NODE_BLOCK,

   /* Steps of a switch: whether it is one of the cases; below the first. */
   NODE_CASES,
   NODE_BELOW,

   /* Its edge leads to the body. */
   NODE_LOOP,

   /* Whether the loop is to go on at an entry below num_entries. */
   NODE_ENTRIES,
};

struct switch_case {
   LLVMValueRef value;
   LLVMBasicBlockRef target;
   uint64_t key;
};

struct node {
   enum node_kind kind;

   /* The first is taken if the node's condition holds. */
   struct edge edges[2];
   unsigned num_edges;

   LLVMBasicBlockRef block;

   const struct switch_case *cases;
   unsigned num_cases;

   /* Of a loop: the blocks whose phis it carries. */
   struct node **entries;
   unsigned num_entries;

   /* Of a loop: how many edges leave it. */
   unsigned num_out;

   /* Of a loop: its entry heads an inner loop too. */
   bool shares_entry;

   /* Of a block: it is an entry of a loop. */
   bool is_entry;

   /* The innermost loop around it, and how many there are. */
   struct node *loop;
   unsigned loop_depth;

   /* The dominator tree of one loop's body, in which an inner loop is one
    * node. Children are in topological order.
    */
   struct node *parent, *first_child, *last_child, *next_sibling;
   unsigned order;

   /* Without back edges. */
   struct edge *first_in;
   unsigned num_in;

   /* For the searches of find_loops.c. */
   unsigned visit, low, next_edge;
   bool on_stack, before_barrier;

   /* For the structurizer. */
   struct node_state *state;
};

struct graph {
   struct edge start;

   /* LLVM block -> node. */
   struct hash_table *nodes;
};

void graph_build(struct translator *t, struct graph *graph);

/* Maps a block to what becomes of an edge to it, or to NULL if it stays. */
struct hash_table *graph_create_skip_cache(struct translator *t);

/* Moves an edge on past the empty blocks that it leads to. */
void graph_skip_empty_blocks(struct translator *t, struct hash_table *cache,
                             struct edge *edge);

void graph_find_loops(struct translator *t, struct graph *graph);
