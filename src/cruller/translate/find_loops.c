/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the loops of a graph and the dominator tree of each one's body.
 *
 * A loop is a strongly connected component. It gets a node of its own, to
 * which all edges to its entries are turned; the inner loops are the
 * components that remain. A loop with several entries, which is what makes a
 * graph irreducible, starts with a search for the entry that was meant. That
 * keeps every definition ahead of its uses and copies no code.
 */

#include "graph.h"

struct finder {
   struct translator *t;

   /* The loop whose body is being searched; NULL for the whole kernel. */
   struct node *region;

   /* Components in reverse topological order, each after a NULL. */
   struct util_dynarray components;

   struct util_dynarray path, stack, loops;
   unsigned visits, order;
};

#define foreach_edge(edge_, node)                                              \
   for (struct edge *edge_ = (node)->edges;                                    \
        edge_ < (node)->edges + (node)->num_edges; edge_++)

static void
push(struct util_dynarray *array, struct node *node)
{
   util_dynarray_append(array, struct node *, node);
}

static bool
in_region(const struct finder *f, const struct node *node)
{
   return node && node->loop == f->region;
}

static void
visit(struct finder *f, struct node *node)
{
   node->visit = node->low = ++f->visits;
   node->next_edge = node->num_edges;
   node->on_stack = true;
   push(&f->path, node);
   push(&f->stack, node);
}

/* Tarjan's algorithm, without recursion. */
static void
find_components(struct finder *f, struct node *root)
{
   unsigned earlier_visits = f->visits;

   util_dynarray_clear(&f->components);
   visit(f, root);

   while (f->path.size) {
      struct node *node = util_dynarray_top(&f->path, struct node *);

      if (node->next_edge) {
         struct node *to = node->edges[--node->next_edge].to;
         if (!in_region(f, to))
            continue;

         if (to->visit <= earlier_visits)
            visit(f, to);
         else if (to->on_stack)
            node->low = MIN2(node->low, to->visit);
         continue;
      }

      (void)util_dynarray_pop(&f->path, struct node *);
      if (node->low < node->visit) {
         struct node *from = util_dynarray_top(&f->path, struct node *);
         from->low = MIN2(from->low, node->low);
         continue;
      }

      push(&f->components, NULL);
      while (node->on_stack) {
         struct node *member = util_dynarray_pop(&f->stack, struct node *);
         member->on_stack = false;
         push(&f->components, member);
      }
   }
}

static void
add_in_edge(struct edge *edge, struct node *source)
{
   edge->source = source;
   edge->next_in = edge->to->first_in;
   edge->to->first_in = edge;
   edge->to->num_in++;
}

static bool
has_barrier(const struct node *node)
{
   if (node->kind != NODE_BLOCK)
      return false;

   translate_foreach_instruction(instruction, node->block) {
      if (translate_is_barrier(instruction))
         return true;
   }
   return false;
}

/* Gives the mark to all that the stack's nodes lead to in one trip. Marking
 * nodes as before_barrier stops at a barrier.
 */
static void
spread_mark(struct finder *f, struct node *loop, bool before_barrier)
{
   while (f->stack.size) {
      struct node *node = util_dynarray_pop(&f->stack, struct node *);
      if (node->before_barrier == before_barrier ||
          (before_barrier && has_barrier(node)))
         continue;

      node->before_barrier = before_barrier;
      foreach_edge(edge, node) {
         if (edge->to && edge->to->loop == loop && edge->to != loop->entries[0])
            push(&f->stack, edge->to);
      }
   }
}

static bool
marks_split_back_edges(struct node *loop, struct node **members, unsigned count)
{
   bool inner = false, outer = false;

   for (unsigned i = 0; i < count; i++) {
      foreach_edge(edge, members[i]) {
         inner |= edge->to == loop->entries[0] && members[i]->before_barrier;
         outer |= edge->to == loop->entries[0] && !members[i]->before_barrier;
      }
   }
   return inner && outer;
}

/* LLVM may give two nested loops one header. If only the outer has a barrier,
 * lanes that are done with the inner must wait for the others before it. So
 * where a barrier lies on every path to some back edges but not to all, the
 * others make an inner loop. Failing that, so do the back edges to which no
 * barrier leads. Their nodes are those marked before_barrier.
 */
static bool
hides_inner_loop(struct finder *f, struct node *loop, struct node **members,
                 unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      members[i]->before_barrier = false;

   push(&f->stack, loop->entries[0]);
   spread_mark(f, loop, true);
   if (marks_split_back_edges(loop, members, count))
      return true;

   for (unsigned i = 0; i < count; i++) {
      if (!members[i]->before_barrier)
         push(&f->stack, members[i]);
      members[i]->before_barrier = true;
   }

   spread_mark(f, loop, false);
   return marks_split_back_edges(loop, members, count);
}

static struct edge
search_entries(struct finder *f, struct node *loop, unsigned first,
               unsigned count)
{
   if (count == 1)
      return (struct edge){.to = loop->entries[first]};

   unsigned half = count / 2;
   struct node *test = translate_array(f->t, struct node, 1);

   test->kind = NODE_ENTRIES;
   test->loop = loop;
   test->num_entries = first + half;
   test->num_edges = 2;
   test->edges[0] = search_entries(f, loop, first, half);
   test->edges[1] = search_entries(f, loop, first + half, count - half);
   return (struct edge){.to = test};
}

static struct node *
make_loop(struct finder *f, struct node **members, unsigned count)
{
   struct node *loop = translate_array(f->t, struct node, 1);

   loop->kind = NODE_LOOP;
   loop->loop = f->region;
   loop->entries = translate_array(f->t, struct node *, count);

   /* Only edges from outside have been recorded so far. Until the next search
    * an entry's next_edge is its number.
    */
   for (unsigned i = 0; i < count; i++) {
      members[i]->loop = loop;
      if (members[i]->first_in) {
         members[i]->next_edge = loop->num_entries;
         loop->entries[loop->num_entries++] = members[i];
      }
   }

   for (unsigned i = 0; i < count; i++) {
      foreach_edge(edge, members[i])
         loop->num_out += !edge->to || edge->to->loop != loop;
   }

   loop->shares_entry =
      loop->num_entries == 1 && hides_inner_loop(f, loop, members, count);

   for (unsigned i = 0; i < count; i++) {
      if (loop->shares_entry && members[i]->before_barrier)
         continue;

      foreach_edge(edge, members[i]) {
         if (edge->to && edge->to->loop == loop && edge->to->first_in) {
            edge->entry = edge->to->next_edge;
            edge->to = loop;
         }
      }
   }

   for (unsigned i = 0; i < loop->num_entries; i++) {
      struct node *entry = loop->entries[i];

      while (entry->first_in) {
         struct edge *edge = entry->first_in;
         entry->first_in = edge->next_in;
         edge->entry = i;
         edge->to = loop;
         add_in_edge(edge, edge->source);
      }
      entry->num_in = 0;
      entry->is_entry = true;
   }

   loop->num_edges = 1;
   loop->edges[0] = search_entries(f, loop, 0, loop->num_entries);
   push(&f->loops, loop);
   return loop;
}

static struct node *
common_dominator(struct node *a, struct node *b)
{
   while (a != b) {
      if (a->order > b->order)
         a = a->parent;
      else
         b = b->parent;
   }
   return a;
}

static void
add_to_tree(struct finder *f, struct node *node)
{
   struct node *parent = node->first_in->source;

   for (struct edge *edge = node->first_in; edge; edge = edge->next_in)
      parent = common_dominator(parent, edge->source);

   node->order = ++f->order;
   node->loop_depth = f->region ? f->region->loop_depth + 1 : 0;
   if (parent == f->region)
      return;

   node->parent = parent;
   if (parent->last_child)
      parent->last_child->next_sibling = node;
   else
      parent->first_child = node;
   parent->last_child = node;
}

static void
add_component(struct finder *f, struct node **members, unsigned count)
{
   struct node *node = members[0];
   bool is_loop = count > 1;

   foreach_edge(edge, node)
      is_loop |= edge->to == node;

   if (is_loop)
      node = make_loop(f, members, count);
   add_to_tree(f, node);

   for (unsigned i = 0; i < count; i++) {
      foreach_edge(edge, members[i]) {
         if (in_region(f, edge->to) && edge->to != node)
            add_in_edge(edge, node);
      }
   }
}

static void
search_region(struct finder *f, struct node *region, struct edge *start)
{
   f->region = region;
   add_in_edge(start, region);
   find_components(f, start->to);

   struct node **nodes = f->components.data;
   unsigned end = util_dynarray_num_elements(&f->components, struct node *);

   for (unsigned i = end; i-- > 0;) {
      if (!nodes[i]) {
         add_component(f, nodes + i + 1, end - i - 1);
         end = i;
      }
   }
}

void
graph_find_loops(struct translator *t, struct graph *graph)
{
   struct finder f = {.t = t};

   util_dynarray_init(&f.components, t->mem_ctx);
   util_dynarray_init(&f.path, t->mem_ctx);
   util_dynarray_init(&f.stack, t->mem_ctx);
   util_dynarray_init(&f.loops, t->mem_ctx);

   search_region(&f, NULL, &graph->start);
   while (f.loops.size) {
      struct node *loop = util_dynarray_pop(&f.loops, struct node *);
      search_region(&f, loop, &loop->edges[0]);
   }
}
