/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Emits a kernel's graph as NIR's ifs, loops and breaks.
 *
 * Each node is emitted once, nested in its dominator and after all its
 * predecessors. So lanes meet again as early as they can, barriers stay
 * convergent, and a definition is translated before its uses whatever the
 * order of the blocks in the function.
 *
 * A branch becomes an if, with a successor inside it where no other edge leads
 * there. Any other forward edge is left "pending": its lanes fall out of the
 * ifs until they come to their target. A target that all pending edges lead
 * to follows as it is. Only otherwise does it get an if on a routing boolean.
 * Edges out of a loop are breaks, and are pending after it; back edges are
 * pending to the end of the body, so there is no continue.
 */

#include "graph.h"
#include "integers.h"
#include "variables.h"

/* NIR's passes recurse on the nesting, on the application's stack. */
#define MAX_NESTING 4096

/* A value that is used after its loop, which more than one break may end. */
struct exported {
   struct variable variable;

   /* How many loops are around its uses. */
   unsigned loop_depth;
};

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

static void emit_tree(struct structurizer *s, struct node *node);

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

static struct node_state *
state_of(struct structurizer *s, struct node *node)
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

static void
set_inputs(struct structurizer *s, const struct edge *edge)
{
   if (!edge->to || !edge->to_block)
      return;

   struct translator *t = s->t;
   struct node_state *state = state_of(s, edge->to);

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

/* Gives a node's phis their values. Returns whether the lane came for it. */
static nir_def *
arrive(struct structurizer *s, struct node *node)
{
   struct node_state *state = state_of(s, node);

   util_dynarray_foreach(&state->inputs, struct variable *, variable)
      variable_bind(&s->variables, *variable);

   state->emitted = true;
   s->num_pending -= state->num_pending;
   return variable_take(&s->variables, &state->reached);
}

static bool
leaves(const struct edge *edge, const struct node *loop)
{
   return loop && !(edge->to && (edge->to == loop || edge->to->loop == loop));
}

static void
emit_break(struct structurizer *s, struct node *loop)
{
   struct snapshot snapshot = variables_save(&s->variables);

   util_dynarray_append(&loop->state->breaks, struct snapshot, snapshot);
   nir_jump(s->b, nir_jump_break);
}

static void
emit_edge(struct structurizer *s, struct node *from, const struct edge *edge)
{
   struct node *left = NULL, *loop = from->loop;

   set_inputs(s, edge);

   for (; leaves(edge, loop); loop = loop->loop) {
      if (left)
         variable_set(&s->variables, &loop->state->leaving, s->yes);
      left = loop;
   }

   if (edge->to && edge->to != loop) {
      struct node_state *state = state_of(s, edge->to);
      variable_set(&s->variables, &state->reached, s->yes);
      state->num_pending++;
   }

   if (left) {
      left->state->num_exits++;
      emit_break(s, from->loop);
   } else {
      s->num_pending++;
   }
}

struct open_if {
   nir_if *nif;
   struct snapshot before, sides[2];
};

static struct open_if
begin_if(struct structurizer *s, nir_def *condition)
{
   struct open_if open = {.before = variables_save(&s->variables)};

   open.nif = nir_push_if(s->b, condition);
   s->t->line = 0;
   return open;
}

static void
begin_else(struct structurizer *s, struct open_if *open)
{
   open->sides[0] = variables_save(&s->variables);
   variables_restore(&s->variables, open->before);
   nir_push_else(s->b, open->nif);
}

static void
end_if(struct structurizer *s, struct open_if *open)
{
   open->sides[1] = variables_save(&s->variables);
   nir_pop_if(s->b, open->nif);
   variables_merge(&s->variables, open->sides, 2);
}

/* Ends an if whose first side ended in a break. */
static void
end_breaking_if(struct structurizer *s, struct open_if *open)
{
   nir_pop_if(s->b, open->nif);
   variables_restore(&s->variables, open->before);
}

static nir_def *
emit_condition(struct structurizer *s, const struct node *node)
{
   struct translator *t = s->t;

   if (node->kind == NODE_ENTRIES)
      return nir_ult_imm(s->b, node->loop->state->entry, node->num_entries);

   LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
   if (node->kind == NODE_BLOCK)
      return translate_get(t, LLVMGetCondition(terminator))[0];

   struct integer subject = integer_get(t, LLVMGetOperand(terminator, 0));
   nir_def *any = NULL;

   for (unsigned i = 0; i < node->num_cases; i++) {
      nir_def *holds =
         integer_compare(t, node->kind == NODE_BELOW ? LLVMIntULT : LLVMIntEQ,
                         subject, integer_get(t, node->cases[i].value));
      any = any ? nir_ior(s->b, any, holds) : holds;
   }
   return any;
}

static void
emit_side(struct structurizer *s, struct node *node, const struct edge *edge)
{
   emit_edge(s, node, edge);

   if (edge->to && edge->to->parent == node && edge->to->num_in == 1) {
      arrive(s, edge->to);
      emit_tree(s, edge->to);
   }
}

static void
emit_branch(struct structurizer *s, struct node *node)
{
   if (node->num_edges == 1) {
      emit_edge(s, node, &node->edges[0]);
      return;
   }

   nir_def *condition = emit_condition(s, node);

   /* At most one edge leaves, or the node would not be in the loop. */
   for (unsigned i = 0; i < 2; i++) {
      if (leaves(&node->edges[i], node->loop)) {
         struct open_if open =
            begin_if(s, i ? nir_inot(s->b, condition) : condition);
         emit_edge(s, node, &node->edges[i]);
         end_breaking_if(s, &open);
         emit_edge(s, node, &node->edges[!i]);
         return;
      }
   }

   struct open_if open = begin_if(s, condition);
   emit_side(s, node, &node->edges[0]);
   begin_else(s, &open);
   emit_side(s, node, &node->edges[1]);
   end_if(s, &open);
}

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

static void
emit_block(struct structurizer *s, struct node *node)
{
   s->t->line = 0;

   translate_foreach_instruction(instruction, node->block) {
      translate_instruction(s->t, instruction);
      if (node->loop)
         export_value(s, node, instruction);
   }
}

static void
after_loop(struct structurizer *s, struct node *loop)
{
   struct node *outer = loop->loop;

   util_dynarray_foreach(&loop->state->exports, struct exported *, entry) {
      struct variable *variable = &(*entry)->variable;

      variable_bind(&s->variables, variable);
      if ((*entry)->loop_depth < loop->loop_depth) {
         variable_set(&s->variables, variable, *variable->home);
         util_dynarray_append(&outer->state->exports, struct exported *,
                              *entry);
      }
   }

   if (outer && outer->state->leaving.value) {
      struct open_if open =
         begin_if(s, variable_take(&s->variables, &outer->state->leaving));
      emit_break(s, outer);
      end_breaking_if(s, &open);
   }
}

static void
emit_loop(struct structurizer *s, struct node *loop)
{
   struct node_state *state = loop->state;
   struct variable **inputs = state->inputs.data;
   unsigned count =
      util_dynarray_num_elements(&state->inputs, struct variable *);
   nir_phi_instr **phis = translate_array(s->t, nir_phi_instr *, count);
   struct snapshot before = variables_save(&s->variables);
   unsigned num_pending = s->num_pending;
   nir_loop *nloop = nir_push_loop(s->b);

   for (unsigned i = 0; i < count; i++) {
      phis[i] = nir_phi_instr_create(s->b->shader);
      nir_def_init(&phis[i]->instr, &phis[i]->def, 1, inputs[i]->bit_size);
      nir_phi_instr_add_src(phis[i], block_before(nloop), *inputs[i]->home);
      *inputs[i]->home = &phis[i]->def;
   }

   /* A shared entry's inner loop finds its first values in their homes. */
   state_of(s, loop->edges[0].to);
   emit_tree(s, loop->edges[0].to);

   for (unsigned i = 0; i < count; i++) {
      nir_phi_instr_add_src(phis[i], nir_loop_last_block(nloop),
                            variable_take(&s->variables, inputs[i]));
      nir_instr_insert(nir_after_phis(nir_loop_first_block(nloop)),
                       &phis[i]->instr);
   }
   nir_pop_loop(s->b, nloop);

   unsigned num_breaks =
      util_dynarray_num_elements(&state->breaks, struct snapshot);
   if (num_breaks)
      variables_merge(&s->variables, state->breaks.data, num_breaks);
   else
      variables_restore(&s->variables, before);

   s->num_pending = num_pending + state->num_exits;
   after_loop(s, loop);
}

/* Emits the children that need a routing boolean. Returns the last child if it
 * needs none. Edges beyond the first "earlier" come from the node's subtree.
 */
static struct node *
emit_children(struct structurizer *s, struct node *node, unsigned earlier)
{
   for (struct node *child = node->first_child; child;
        child = child->next_sibling) {
      if (state_of(s, child)->emitted)
         continue;

      nir_def *reached = arrive(s, child);
      if (s->num_pending == earlier && !child->next_sibling)
         return child;

      /* Where all the other lanes wait for the next, one boolean does. */
      struct node *other = child->next_sibling;
      if (other && !state_of(s, other)->emitted &&
          other->state->num_pending == other->num_in &&
          s->num_pending == earlier + other->num_in)
         arrive(s, other);
      else
         other = NULL;

      struct open_if open = begin_if(s, reached);
      emit_tree(s, child);
      begin_else(s, &open);
      if (other)
         emit_tree(s, other);
      end_if(s, &open);
   }
   return NULL;
}

static void
emit_tree(struct structurizer *s, struct node *node)
{
   unsigned earlier = s->num_pending;

   if (++s->nesting > MAX_NESTING)
      translate_fail(s->t, "control flow is nested more than %u deep",
                     MAX_NESTING);

   while (node) {
      if (node->kind == NODE_LOOP) {
         emit_loop(s, node);
      } else {
         if (node->kind == NODE_BLOCK)
            emit_block(s, node);
         emit_branch(s, node);
      }
      node = emit_children(s, node, earlier);
   }
   s->nesting--;
}

void
translate_body(struct translator *t)
{
   struct structurizer s = {
      .t = t,
      .b = t->b,
      .variables.t = t,
      .yes = nir_imm_true(t->b),
      .no = nir_imm_false(t->b),
   };
   util_dynarray_init(&s.variables.live, t->mem_ctx);

   graph_build(t, &s.graph);
   if (!s.graph.start.to)
      return;

   graph_find_loops(t, &s.graph);
   set_inputs(&s, &s.graph.start);
   arrive(&s, s.graph.start.to);
   emit_tree(&s, s.graph.start.to);
}
