/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A list scheduler that hides latency as far as free registers allow.
 *
 * It starts from the given order, whose pressure is known at every position.
 * Issuing an instruction ahead of its turn adds its result to the positions
 * that it passes, and is allowed only if all of those have room. So scheduling
 * never causes a spill, and where registers are short it prefers instructions
 * that free some.
 *
 * Blocks are taken in windows, to keep the time linear.
 */

#include "gen_passes.h"

/* A loop's loads are worth looking further ahead for. */
#define WINDOW       800
#define SHORT_WINDOW 200

/* Left unused, so that the allocator finds runs of registers without moves. */
#define SLACK_BYTES (14 * GEN_REG)

/* What instructions can depend on. The registers of values follow these. */
enum resource {
   RESOURCE_FLAGS = 0,
   RESOURCE_SPACES = 8,
   RESOURCE_ACC = 11,
   RESOURCE_ADDRESS,
   RESOURCE_VALUES,
};

/* A send's payloads and reply, its flags and the memory spaces. */
#define MAX_ACCESSES 80

struct access {
   uint32_t resource;
   bool write;
};

struct edge {
   struct edge *next;
   uint16_t node, latency;
};

struct node {
   struct gen_instr *instr;
   struct edge *edges;
   unsigned num_parents;

   /* Cycles of the longest chain that it starts, and when it can issue. */
   unsigned height, ready;
   bool done;
};

struct schedule {
   struct gen_shader *shader;
   linear_ctx *edges;

   /* For each value: its first resource, the accesses to it in the window that
    * are yet to be issued, and whether any has been.
    */
   uint32_t *resources, *remaining;
   bool *started;

   /* For each resource, a writer: its node plus the stamp of that walk. */
   uint32_t *writers, stamp;

   struct node nodes[WINDOW];
   unsigned count;

   /* The position of the window's first node, and the pressure at each. */
   uint32_t position;
   int pressure[WINDOW];
};

/* Cycles until the result can be read, after IGC's latency table. */
static unsigned
latency(const struct gen_instr *instr)
{
   if (!gen_is_send(instr))
      return instr->op == ISA_OP_MATH ? 22 : 14;

   return instr->message.bti == ISA_BTI_SLM ? 60 : 300;
}

static unsigned
issue_cycles(const struct gen_instr *instr)
{
   const unsigned bytes =
      MAX2(gen_exec_bytes(instr), gen_type_bytes(instr->dst));

   return 2 * DIV_ROUND_UP(instr->exec_size * bytes, GEN_REG);
}

static unsigned
list_accesses(const struct schedule *s, struct gen_instr *instr,
              struct access *accesses)
{
   struct access *next = accesses;

   u_foreach_bit(i, gen_flags_read(instr) | instr->reads << RESOURCE_SPACES)
      *next++ = (struct access){i, false};

   if (instr->op == ISA_OP_MACH)
      *next++ = (struct access){RESOURCE_ACC, true};

   gen_foreach_ref(instr, ref) {
      const bool write = ref == &instr->dst;

      if (ref->file == GEN_FILE_VALUE) {
         const unsigned end = ref->offset + gen_ref_span(instr, ref);

         for (unsigned r = ref->offset / GEN_REG; r * GEN_REG < end; r++)
            *next++ = (struct access){s->resources[ref->value] + r, write};
      } else if (gen_is_arf(*ref, ISA_ARF_ACC)) {
         *next++ = (struct access){RESOURCE_ACC, write};
      } else if (gen_is_arf(*ref, ISA_ARF_ADDRESS) ||
                 ref->file == GEN_FILE_INDIRECT) {
         *next++ = (struct access){RESOURCE_ADDRESS, write};
      }
   }

   u_foreach_bit(i, gen_flags_written(instr) | instr->writes << RESOURCE_SPACES)
      *next++ = (struct access){i, true};

   return next - accesses;
}

static void
add_edge(struct schedule *s, unsigned from, unsigned to, unsigned cycles)
{
   struct node *parent = &s->nodes[from];

   if (from == to)
      return;

   if (parent->edges && parent->edges->node == to) {
      parent->edges->latency = MAX2(parent->edges->latency, cycles);
      return;
   }

   struct edge *edge = linear_alloc(s->edges, struct edge);
   *edge = (struct edge){parent->edges, to, cycles};
   parent->edges = edge;
   s->nodes[to].num_parents++;
}

/* Forwards, each access follows the write before it. Backwards, each read
 * precedes the write after it.
 */
static void
add_dependencies(struct schedule *s, bool forwards)
{
   s->stamp += WINDOW;

   for (unsigned step = 0; step < s->count; step++) {
      const unsigned i = forwards ? step : s->count - 1 - step;
      struct access accesses[MAX_ACCESSES];
      const unsigned count = list_accesses(s, s->nodes[i].instr, accesses);

      for (const struct access *a = accesses; a < accesses + count; a++) {
         if (s->writers[a->resource] >= s->stamp) {
            const unsigned writer = s->writers[a->resource] - s->stamp;
            const bool is_memory =
               a->resource >= RESOURCE_SPACES && a->resource < RESOURCE_ACC;

            if (forwards)
               add_edge(s, writer, i,
                        is_memory ? 0 : latency(s->nodes[writer].instr));
            else if (!a->write)
               add_edge(s, i, writer, 0);
         }

         if (a->write)
            s->writers[a->resource] = s->stamp + i;
      }
   }
}

static void
compute_heights(struct schedule *s)
{
   for (unsigned i = s->count; i-- > 0;) {
      struct node *node = &s->nodes[i];

      node->height = node->instr->dst.file == GEN_FILE_VALUE ||
                           gen_flags_written(node->instr)
                        ? latency(node->instr)
                        : 0;

      for (const struct edge *edge = node->edges; edge; edge = edge->next)
         node->height =
            MAX2(node->height, edge->latency + s->nodes[edge->node].height);
   }
}

static bool
starts_here(const struct schedule *s, unsigned value)
{
   return !s->started[value] &&
          gen_value(s->shader, value)->start >= s->position;
}

static bool
ends_here(const struct schedule *s, unsigned value)
{
   return gen_value(s->shader, value)->end < s->position + s->count;
}

/* The bytes that issuing an instruction now would add to those live. */
static int
pressure_change(const struct schedule *s, struct gen_instr *instr)
{
   int change = 0;

   gen_foreach_value_ref(instr, ref) {
      const int bytes = gen_value(s->shader, ref->value)->bytes;

      if (starts_here(s, ref->value))
         change += bytes;
      else if (s->remaining[ref->value] == 1 && ends_here(s, ref->value))
         change -= bytes;
   }

   return change;
}

static bool
is_better(const struct node *a, const struct node *b, unsigned now)
{
   const unsigned a_start = MAX2(a->ready, now), b_start = MAX2(b->ready, now);

   return a_start != b_start ? a_start < b_start : a->height > b->height;
}

/* `front` is the first node not yet issued, which can always go. */
static struct node *
choose(struct schedule *s, unsigned front, unsigned now)
{
   const int limit = (int)gen_allocatable_bytes(s->shader->isa) - SLACK_BYTES;
   struct node *best = &s->nodes[front];
   int peak = s->pressure[front];

   for (unsigned i = front + 1; i < s->count; i++) {
      struct node *node = &s->nodes[i];

      if (!node->done && !node->num_parents) {
         const bool better = is_better(node, best, now);
         const int change =
            better || peak > limit ? pressure_change(s, node->instr) : 0;

         if (peak > limit && change < 0)
            return node;
         if (better && (change <= 0 || peak + change <= limit))
            best = node;
      }

      peak = MAX2(peak, s->pressure[i]);
   }

   return best;
}

static void
account(struct schedule *s, struct gen_instr *instr, unsigned front)
{
   gen_foreach_value_ref(instr, ref) {
      const struct gen_value *value = gen_value(s->shader, ref->value);

      if (starts_here(s, ref->value)) {
         for (unsigned i = front; s->position + i < value->start; i++)
            s->pressure[i] += value->bytes;
      }

      s->started[ref->value] = true;

      if (--s->remaining[ref->value] == 0 && ends_here(s, ref->value)) {
         for (unsigned i = front; s->position + i <= value->end; i++)
            s->pressure[i] -= value->bytes;
      }
   }
}

static void
schedule_window(struct schedule *s)
{
   if (!s->count)
      return;

   struct list_head *after = s->nodes[s->count - 1].instr->link.next;

   for (unsigned i = 0; i < s->count; i++) {
      s->pressure[i] = (int)s->shader->pressure[s->position + i];
      list_del(&s->nodes[i].instr->link);

      gen_foreach_value_ref(s->nodes[i].instr, ref)
         s->remaining[ref->value]++;
   }

   s->edges = linear_context(s);
   add_dependencies(s, true);
   add_dependencies(s, false);
   compute_heights(s);

   for (unsigned front = 0, now = 0; front < s->count;) {
      struct node *node = choose(s, front, now);

      now = MAX2(now, node->ready);
      for (const struct edge *edge = node->edges; edge; edge = edge->next) {
         struct node *child = &s->nodes[edge->node];

         child->ready = MAX2(child->ready, now + edge->latency);
         child->num_parents--;
      }

      now += issue_cycles(node->instr);
      node->done = true;
      list_addtail(&node->instr->link, after);
      account(s, node->instr, front);

      while (front < s->count && s->nodes[front].done)
         front++;
   }

   linear_free_context(s->edges);
   s->position += s->count;
   s->count = 0;
}

void
gen_schedule(struct gen_shader *shader)
{
   const unsigned num_values = gen_num_values(shader);
   struct schedule *s = rzalloc(NULL, struct schedule);
   unsigned num_resources = RESOURCE_VALUES;

   gen_compute_intervals(shader);

   s->shader = shader;
   s->position = 1;
   s->resources = ralloc_array(s, uint32_t, num_values);
   s->remaining = rzalloc_array(s, uint32_t, num_values);
   s->started = rzalloc_array(s, bool, num_values);

   for (unsigned i = 0; i < num_values; i++) {
      s->resources[i] = num_resources;
      num_resources += DIV_ROUND_UP(gen_value(shader, i)->bytes, GEN_REG);
   }

   s->writers = rzalloc_array(s, uint32_t, num_resources);

   gen_foreach_block(shader, block) {
      const unsigned window =
         gen_innermost_loop(block->construct) ? WINDOW : SHORT_WINDOW;

      gen_foreach_instr_safe(block, instr) {
         if (gen_is_marker(instr) || instr->is_boundary) {
            schedule_window(s);
            s->position++;
            continue;
         }

         s->nodes[s->count++] = (struct node){.instr = instr};
         if (s->count == window)
            schedule_window(s);
      }

      schedule_window(s);
   }

   ralloc_free(s);
}
