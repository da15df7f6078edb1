/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Builds the graph of a kernel's reachable blocks. A switch becomes a binary
 * search that ends in tests for a few targets, so that neither the time to run
 * it nor the depth of its ifs grows with the number of cases.
 */

#include "graph.h"

#define MAX_CHAINED_TARGETS 4

struct builder {
   struct translator *t;
   struct graph *graph;
   struct hash_table *skipped;
   struct util_dynarray worklist;
};

static struct edge
make_edge(struct builder *builder, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
   struct edge edge = {.from_block = from, .to_block = to};

   graph_skip_empty_blocks(builder->t, builder->skipped, &edge);
   if (!edge.to_block)
      return edge;

   struct hash_table *nodes = builder->graph->nodes;
   struct hash_entry *entry = _mesa_hash_table_search(nodes, edge.to_block);
   if (entry) {
      edge.to = entry->data;
   } else {
      edge.to = translate_array(builder->t, struct node, 1);
      edge.to->block = edge.to_block;
      _mesa_hash_table_insert(nodes, edge.to_block, edge.to);
      util_dynarray_append(&builder->worklist, struct node *, edge.to);
   }
   return edge;
}

static bool
is_never_reached(LLVMBasicBlockRef block)
{
   return LLVMIsAUnreachableInst(LLVMGetFirstInstruction(block));
}

static struct node *
make_test(struct builder *builder, enum node_kind kind, LLVMBasicBlockRef block,
          const struct switch_case *cases, unsigned num_cases)
{
   struct node *node = translate_array(builder->t, struct node, 1);

   node->kind = kind;
   node->block = block;
   node->cases = cases;
   node->num_cases = num_cases;
   node->num_edges = 2;
   return node;
}

static bool
has_few_targets(const struct switch_case *cases, unsigned count)
{
   LLVMBasicBlockRef targets[MAX_CHAINED_TARGETS];
   unsigned num_targets = 0;

   for (unsigned i = 0; i < count; i++) {
      unsigned j = 0;
      while (j < num_targets && targets[j] != cases[i].target)
         j++;

      if (j == MAX_CHAINED_TARGETS)
         return false;
      if (j == num_targets)
         targets[num_targets++] = cases[i].target;
   }
   return true;
}

/* One test for each target. */
static struct edge
chain_cases(struct builder *builder, LLVMBasicBlockRef block,
            struct switch_case *cases, unsigned count)
{
   LLVMBasicBlockRef otherwise =
      LLVMGetSwitchDefaultDest(LLVMGetBasicBlockTerminator(block));
   struct edge first;
   struct edge *link = &first;

   while (count) {
      unsigned same = 1;
      for (unsigned i = 1; i < count; i++) {
         if (cases[i].target == cases[0].target) {
            struct switch_case moved = cases[same];
            cases[same++] = cases[i];
            cases[i] = moved;
         }
      }

      if (same == count && is_never_reached(otherwise)) {
         otherwise = cases[0].target;
         break;
      }

      struct node *test = make_test(builder, NODE_CASES, block, cases, same);
      test->edges[0] = make_edge(builder, block, cases[0].target);
      *link = (struct edge){.to = test};
      link = &test->edges[1];
      cases += same;
      count -= same;
   }

   *link = make_edge(builder, block, otherwise);
   return first;
}

static struct edge
search_cases(struct builder *builder, LLVMBasicBlockRef block,
             struct switch_case *cases, unsigned count)
{
   if (has_few_targets(cases, count))
      return chain_cases(builder, block, cases, count);

   /* A copy, since chaining reorders the cases. */
   unsigned half = count / 2;
   struct switch_case *pivot =
      translate_array(builder->t, struct switch_case, 1);
   *pivot = cases[half];

   struct node *test = make_test(builder, NODE_BELOW, block, pivot, 1);
   test->edges[0] = search_cases(builder, block, cases, half);
   test->edges[1] = search_cases(builder, block, cases + half, count - half);
   return (struct edge){.to = test};
}

static int
compare_cases(const void *left, const void *right)
{
   const struct switch_case *a = left, *b = right;
   return (a->key > b->key) - (a->key < b->key);
}

static struct edge
expand_switch(struct builder *builder, LLVMBasicBlockRef block)
{
   LLVMValueRef instruction = LLVMGetBasicBlockTerminator(block);
   unsigned count = LLVMGetNumSuccessors(instruction) - 1;
   bool has_keys = LLVMGetIntTypeWidth(operand_type(instruction, 0)) <= 64;
   struct switch_case *cases =
      translate_array(builder->t, struct switch_case, count);

   for (unsigned i = 0; i < count; i++) {
      cases[i].value = LLVMGetOperand(instruction, 2 * i + 2);
      cases[i].target = LLVMGetSuccessor(instruction, i + 1);
      cases[i].key = has_keys ? LLVMConstIntGetZExtValue(cases[i].value) : 0;
   }

   if (!has_keys)
      return chain_cases(builder, block, cases, count);

   qsort(cases, count, sizeof(*cases), compare_cases);
   return search_cases(builder, block, cases, count);
}

static void
add_edges(struct builder *builder, struct node *node)
{
   LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);

   switch (LLVMGetInstructionOpcode(terminator)) {
   case LLVMBr:
      for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
         LLVMBasicBlockRef to = LLVMGetSuccessor(terminator, i);
         if (!is_never_reached(to))
            node->edges[node->num_edges++] =
               make_edge(builder, node->block, to);
      }
      break;
   case LLVMSwitch:
      node->edges[0] = expand_switch(builder, node->block);
      break;
   case LLVMRet:
   case LLVMUnreachable:
      break;
   default:
      translate_unsupported(builder->t, terminator);
   }

   /* An edge that was left as zero ends the kernel. */
   node->num_edges = MAX2(node->num_edges, 1);
}

void
graph_build(struct translator *t, struct graph *graph)
{
   struct builder builder = {
      .t = t,
      .graph = graph,
      .skipped = graph_create_skip_cache(t),
   };
   util_dynarray_init(&builder.worklist, t->mem_ctx);

   graph->nodes = _mesa_pointer_hash_table_create(t->mem_ctx);
   graph->start =
      make_edge(&builder, NULL, LLVMGetEntryBasicBlock(t->function));

   while (builder.worklist.size)
      add_edges(&builder, util_dynarray_pop(&builder.worklist, struct node *));
}
