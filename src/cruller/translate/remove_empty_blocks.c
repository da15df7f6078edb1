/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps blocks that only jump or return out of the graph, by moving each edge
 * on to the first block that does something. Left in, they would look like
 * separate exits of a loop or joins of an if, and cost routing booleans.
 *
 * The edge remembers the last block that it passed, since the phis at its end
 * know it by that name.
 *
 * A loop's header stays, or the loop could merge with an inner one. Lanes would
 * then no longer meet between the two, where there may be a barrier.
 */

#include "graph.h"

/* Its terminator, if the block is empty. */
static LLVMValueRef
sole_jump(LLVMBasicBlockRef block)
{
   LLVMValueRef first = LLVMGetFirstInstruction(block);

   while (translate_is_hint(first))
      first = LLVMGetNextInstruction(first);

   if (LLVMIsAReturnInst(first) ||
       (LLVMIsABranchInst(first) && !LLVMIsConditional(first)))
      return first;

   return NULL;
}

struct step {
   LLVMBasicBlockRef block;
   unsigned next_successor;
};

/* Headers are the blocks to which a depth-first search leads back. */
struct hash_table *
graph_create_skip_cache(struct translator *t)
{
   struct hash_table *cache = _mesa_pointer_hash_table_create(t->mem_ctx);
   struct hash_table *on_path = _mesa_pointer_hash_table_create(t->mem_ctx);
   const struct step first = {LLVMGetEntryBasicBlock(t->function)};
   struct util_dynarray path;

   util_dynarray_init(&path, on_path);
   util_dynarray_append(&path, struct step, first);

   while (path.size) {
      struct step *step = util_dynarray_top_ptr(&path, struct step);
      LLVMValueRef terminator = LLVMGetBasicBlockTerminator(step->block);

      if (step->next_successor == LLVMGetNumSuccessors(terminator)) {
         _mesa_hash_table_insert(on_path, step->block, NULL);
         (void)util_dynarray_pop(&path, struct step);
         continue;
      }

      const struct step next = {
         LLVMGetSuccessor(terminator, step->next_successor++)};
      const struct hash_entry *seen =
         _mesa_hash_table_search(on_path, next.block);
      if (!seen) {
         _mesa_hash_table_insert(on_path, next.block, next.block);
         util_dynarray_append(&path, struct step, next);
      } else if (seen->data) {
         _mesa_hash_table_insert(cache, next.block, NULL);
      }
   }

   ralloc_free(on_path);
   return cache;
}

void
graph_skip_empty_blocks(struct translator *t, struct hash_table *cache,
                        struct edge *edge)
{
   /* Shared by the whole chain, so that each block is passed only once. */
   struct edge *end = NULL;
   LLVMValueRef jump;

   while (edge->to_block && (jump = sole_jump(edge->to_block))) {
      struct hash_entry *known = _mesa_hash_table_search(cache, edge->to_block);
      if (known) {
         if (known->data)
            *edge = *(struct edge *)known->data;
         break;
      }

      if (!end)
         end = translate_array(t, struct edge, 1);
      _mesa_hash_table_insert(cache, edge->to_block, end);

      edge->from_block = edge->to_block;
      edge->to_block =
         LLVMIsAReturnInst(jump) ? NULL : LLVMGetSuccessor(jump, 0);
   }

   if (end)
      *end = *edge;
}
