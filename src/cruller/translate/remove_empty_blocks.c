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
 * know it by that name. Of a cycle of empty blocks one stays, as the loop.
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
         if (known->data != end)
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
