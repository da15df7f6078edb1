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

#include "integers.h"
#include "structurizer.h"

/* NIR's passes recurse on the nesting. */
#define MAX_NESTING 4096

static void emit_tree(struct structurizer *s, struct node *node);

/* Gives a node's phis their values. Returns whether the lane came for it. */
static nir_def *
arrive(struct structurizer *s, struct node *node)
{
   struct node_state *state = structurizer_state(s, node);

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

   structurizer_set_inputs(s, edge);

   for (; leaves(edge, loop); loop = loop->loop) {
      if (left)
         variable_set(&s->variables, &loop->state->leaving, s->yes);
      left = loop;
   }

   if (edge->to && edge->to != loop) {
      struct node_state *state = structurizer_state(s, edge->to);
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
   variables_merge(&s->variables, &open->before, open->sides, 2);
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

static void
emit_block(struct structurizer *s, struct node *node)
{
   s->t->line = 0;
   translate_foreach_instruction(instruction, node->block)
      translate_instruction(s->t, instruction);

   structurizer_export(s, node);
}

static void
after_loop(struct structurizer *s, struct node *loop)
{
   struct node *outer = loop->loop;

   structurizer_import(s, loop);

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
   structurizer_state(s, loop->edges[0].to);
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
      variables_merge(&s->variables, &before, state->breaks.data, num_breaks);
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
      if (structurizer_state(s, child)->emitted)
         continue;

      nir_def *reached = arrive(s, child);
      if (s->num_pending == earlier && !child->next_sibling)
         return child;

      /* Where all the other lanes wait for the next, one boolean does. */
      struct node *other = child->next_sibling;
      if (other && !structurizer_state(s, other)->emitted &&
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
   structurizer_set_inputs(&s, &s.graph.start);
   arrive(&s, s.graph.start.to);
   emit_tree(&s, s.graph.start.to);
}
