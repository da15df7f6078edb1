/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Carries values along the edges that the structurizer routes: the operands of
 * phis, and what a loop computes for the code after it. Both travel in
 * variables, since NIR's graph has paths that LLVM's did not.
 */

#include "structurizer.h"

#define foreach_phi(phi, block)                                                \
   for (LLVMValueRef phi = LLVMGetFirstInstruction(block);                     \
        LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))

static struct value *
phi_value(struct translator *t, LLVMValueRef phi, unsigned *count)
{
   LLVMTypeRef type = LLVMTypeOf(phi);
   struct value *value = translate_value(t, phi);

   *count = type_num_parts(t, type);
   if (value->variables)
      return value;

   value->parts = translate_zero(t, type);
   value->variables = translate_array(t, struct variable, *count);
   for (unsigned i = 0; i < *count; i++) {
      value->variables[i].home = &value->parts[i];
      value->variables[i].bit_size = type_is_pointer(type)
                                        ? pointer_bit_size(t, phi)
                                        : value->parts[i]->bit_size;
   }
   return value;
}

static void
add_inputs(struct translator *t, struct node_state *state,
           LLVMBasicBlockRef block)
{
   foreach_phi(phi, block) {
      unsigned count;
      struct value *value = phi_value(t, phi, &count);

      for (unsigned i = 0; i < count; i++)
         util_dynarray_append(&state->inputs, struct variable *,
                              &value->variables[i]);
   }
}

struct node_state *
structurizer_state(struct structurizer *s, struct node *node)
{
   if (node->state)
      return node->state;

   struct node_state *state = translate_array(s->t, struct node_state, 1);
   node->state = state;
   state->reached = (struct variable){.initial = s->no, .bit_size = 1};
   state->leaving = state->reached;
   util_dynarray_init(&state->inputs, s->t->mem_ctx);
   util_dynarray_init(&state->breaks, s->t->mem_ctx);
   util_dynarray_init(&state->exports, s->t->mem_ctx);

   if (node->kind == NODE_BLOCK && !node->is_entry)
      add_inputs(s->t, state, node->block);

   if (node->kind == NODE_LOOP) {
      for (unsigned i = 0; i < node->num_entries; i++)
         add_inputs(s->t, state, node->entries[i]->block);

      if (node->num_entries > 1) {
         state->entry_variable.home = &state->entry;
         state->entry_variable.bit_size = 32;
         util_dynarray_append(&state->inputs, struct variable *,
                              &state->entry_variable);
      }
   }
   return state;
}

static LLVMValueRef
incoming_value(struct structurizer *s, struct node_state *state,
               LLVMValueRef phi, LLVMBasicBlockRef from)
{
   unsigned count = LLVMCountIncoming(phi), index = 0;

   /* The phis of a block nearly always list its predecessors in one order. */
   if (count > 16) {
      if (!state->incoming) {
         state->incoming = _mesa_pointer_hash_table_create(s->t->mem_ctx);
         for (uintptr_t i = 0; i < count; i++)
            _mesa_hash_table_insert(state->incoming,
                                    LLVMGetIncomingBlock(phi, i), (void *)i);
      }

      struct hash_entry *entry = _mesa_hash_table_search(state->incoming, from);
      index = entry ? (uintptr_t)entry->data % count : 0;
   }

   while (LLVMGetIncomingBlock(phi, index) != from)
      index = (index + 1) % count;

   return LLVMGetIncomingValue(phi, index);
}

void
structurizer_set_inputs(struct structurizer *s, const struct edge *edge)
{
   if (!edge->to || !edge->to_block)
      return;

   struct translator *t = s->t;
   struct node_state *state = structurizer_state(s, edge->to);

   foreach_phi(phi, edge->to_block) {
      unsigned count;
      struct value *value = phi_value(t, phi, &count);
      LLVMValueRef source = incoming_value(s, state, phi, edge->from_block);
      nir_def **parts = type_is_pointer(LLVMTypeOf(phi))
                           ? translate_single(t, pointer_get_as(t, source, phi))
                           : translate_get(t, source);

      for (unsigned i = 0; i < count; i++)
         variable_set(&s->variables, &value->variables[i], parts[i]);
   }

   if (state->entry_variable.home)
      variable_set(&s->variables, &state->entry_variable,
                   nir_imm_int(s->b, edge->entry));
}

/* A value that is used after its loop, which more than one break may end. */
struct exported {
   struct variable variable;

   /* How many loops are around its uses. */
   unsigned loop_depth;
};

/* How many of the loops around a node are around a user of its values too. */
static unsigned
shared_loop_depth(struct structurizer *s, struct node *node, LLVMValueRef user)
{
   /* The last steps of a switch may be outside the loop of its block. */
   if (LLVMIsASwitchInst(user))
      return 0;

   struct hash_entry *entry =
      _mesa_hash_table_search(s->graph.nodes, LLVMGetInstructionParent(user));
   if (!entry)
      return node->loop_depth;

   /* The phis of a shared entry are the outer loop's too. */
   struct node *other = entry->data;
   if (other->is_entry && LLVMIsAPHINode(user) && other->loop->loop &&
       other->loop->loop->shares_entry)
      other = other->loop;

   while (node->loop != other->loop) {
      if (node->loop_depth > other->loop_depth)
         node = node->loop;
      else
         other = other->loop;
   }
   return node->loop_depth;
}

static void
export_value(struct structurizer *s, struct node *node,
             LLVMValueRef instruction)
{
   struct translator *t = s->t;
   unsigned depth = node->loop_depth;

   translate_foreach_use(use, instruction) {
      unsigned shared = shared_loop_depth(s, node, LLVMGetUser(use));
      depth = MIN2(depth, shared);
   }
   if (depth == node->loop_depth)
      return;

   struct value *value = translate_value(t, instruction);
   if (!value->parts)
      return;

   /* The parts get a new home, since other values may share the old one. */
   unsigned count = type_num_parts(t, LLVMTypeOf(instruction));
   struct exported *exports = translate_array(t, struct exported, count);
   nir_def **parts = translate_parts(t, count);

   for (unsigned i = 0; i < count; i++) {
      parts[i] = value->parts[i];
      exports[i].variable.home = &parts[i];
      exports[i].variable.bit_size = parts[i]->bit_size;
      exports[i].loop_depth = depth;
      variable_set(&s->variables, &exports[i].variable, parts[i]);
      util_dynarray_append(&node->loop->state->exports, struct exported *,
                           &exports[i]);
   }
   value->parts = parts;
}

/* With one break each, loops keep what dominates their exits dominant. */
static bool
needs_exports(const struct node *node)
{
   for (const struct node *loop = node->loop; loop; loop = loop->loop) {
      if (loop->num_out > 1)
         return true;
   }
   return false;
}

void
structurizer_export(struct structurizer *s, struct node *node)
{
   if (!needs_exports(node))
      return;

   translate_foreach_instruction(instruction, node->block)
      export_value(s, node, instruction);
}

void
structurizer_import(struct structurizer *s, struct node *loop)
{
   util_dynarray_foreach(&loop->state->exports, struct exported *, entry) {
      struct variable *variable = &(*entry)->variable;

      variable_bind(&s->variables, variable);
      if ((*entry)->loop_depth < loop->loop_depth) {
         variable_set(&s->variables, variable, *variable->home);
         util_dynarray_append(&loop->loop->state->exports, struct exported *,
                              *entry);
      }
   }
}
