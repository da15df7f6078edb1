/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An event-driven replay of a dispatch.
 *
 * The EUs run one group after another, but hardware runs many at once. So each
 * group's traces are kept until it has been replayed beside the groups that
 * would share the GPU with it, and no longer.
 *
 * The thread that can go on soonest always goes next. Requests thus reach each
 * unit in order of time, and all that a unit needs is the clock at which it is
 * next free.
 */

#include "machine.h"

#include <limits.h>

#include "util/ralloc.h"

struct eu {
   uint64_t fpu_free[2], math_free;
   unsigned num_threads;
};

struct subslice {
   struct eu *eus;
   uint64_t port_free, sampler_free;
   unsigned num_threads, num_groups;
};

struct thread {
   struct model_trace trace;
   struct subslice *subslice;
   struct eu *eu;

   /* What runs next: the rest of this run, and then the others. */
   struct model_stretch run;
   const struct model_stretch *next_run;
   const struct model_traffic *next_traffic;

   /* When it could issue, were its operands ready. */
   uint64_t clock;
   uint64_t ready[MODEL_REG_COUNT];
   uint64_t messages_done;

   /* The threads of its group that have not ended, in a ring. */
   struct thread *next, *previous;

   /* It has told the gateway; it sleeps until the others have. */
   bool at_barrier, asleep;
   uint64_t barrier_opens;
};

struct event {
   uint64_t clock;
   struct thread *thread;
};

struct model_machine {
   const struct model_timing *timing;
   const struct model_cost *costs;
   struct model_stalls *stalls;

   struct subslice *subslices;
   unsigned num_subslices, eus_per_subslice;

   /* Threads that share a barrier or SLM start together, on one subslice.
    * Others start one by one.
    */
   unsigned threads_per_group, threads_together;
   unsigned threads_per_subslice, groups_per_subslice;

   double l3_free, l3_clocks_per_line;
   double memory_free;

   struct thread *threads, **idle;
   unsigned num_threads, num_idle;

   /* A binary heap of the threads that are awake, the soonest first. */
   struct event *events;
   unsigned num_events;

   /* Of the latest event, and of the end of all that has been issued. */
   uint64_t now, end;
};

static void
push_event(struct model_machine *machine, struct event event)
{
   unsigned at = machine->num_events++;

   while (at && machine->events[(at - 1) / 2].clock > event.clock) {
      machine->events[at] = machine->events[(at - 1) / 2];
      at = (at - 1) / 2;
   }

   machine->events[at] = event;
}

static struct event
pop_event(struct model_machine *machine)
{
   struct event *events = machine->events;
   const struct event soonest = events[0];
   const unsigned count = --machine->num_events;
   unsigned at = 0;

   for (unsigned child = 1; child < count; child = 2 * at + 1) {
      child += events[child + 1].clock < events[child].clock;
      if (events[child].clock >= events[count].clock)
         break;

      events[at] = events[child];
      at = child;
   }

   events[at] = events[count];
   return soonest;
}

/* Queues the thread for when its next instruction's operands are ready. */
static void
schedule(struct model_machine *machine, struct thread *thread)
{
   const struct model_cost *cost = &machine->costs[thread->run.first];
   uint64_t clock = thread->clock;

   if (cost->unit == MODEL_UNIT_WAIT) {
      thread->asleep = thread->at_barrier;
      if (thread->asleep)
         return;

      clock = MAX2(clock, thread->barrier_opens);
   }

   for (unsigned i = 0; i < cost->num_awaited; i++) {
      const uint64_t *ready = &thread->ready[cost->awaited[i].first];

      for (unsigned j = 0; j < cost->awaited[i].count; j++)
         clock = MAX2(clock, ready[j]);
   }

   push_event(machine, (struct event){clock, thread});
}

static void
open_barrier_if_full(struct model_machine *machine, struct thread *member,
                     uint64_t clock)
{
   struct thread *thread = member;

   do {
      if (!thread->at_barrier)
         return;
   } while ((thread = thread->next) != member);

   do {
      thread->at_barrier = false;
      thread->barrier_opens = clock;
      if (thread->asleep)
         schedule(machine, thread);
   } while ((thread = thread->next) != member);
}

static void
end_thread(struct model_machine *machine, struct thread *thread)
{
   machine->end = MAX3(machine->end, thread->clock, thread->messages_done);
   machine->idle[machine->num_idle++] = thread;
   thread->eu->num_threads--;
   thread->subslice->num_threads--;

   if (thread->next == thread) {
      thread->subslice->num_groups--;
      return;
   }

   thread->previous->next = thread->next;
   thread->next->previous = thread->previous;
   open_barrier_if_full(machine, thread->next, thread->clock);
}

/* Holds a unit for some clocks, from as soon as it is free. Returns that. */
static uint64_t
book(uint64_t *free_at, uint64_t clock, unsigned clocks)
{
   const uint64_t start = MAX2(*free_at, clock);

   *free_at = start + clocks;
   return start;
}

/* The same, of a unit that serves in fractions of a clock. */
static uint64_t
book_bandwidth(double *free_at, uint64_t clock, double clocks)
{
   if (clocks == 0)
      return clock;

   *free_at = MAX2(*free_at, (double)clock) + clocks;
   return (uint64_t)*free_at;
}

static void
set_ready(struct thread *thread, struct model_range range, uint64_t clock)
{
   for (unsigned i = 0; i < range.count; i++)
      thread->ready[range.first + i] = clock;
}

/* Returns when the message leaves the thread. */
static uint64_t
send_message(struct model_machine *machine, struct thread *thread,
             const struct model_cost *cost, uint64_t clock)
{
   const struct model_traffic *traffic = thread->next_traffic++;
   struct subslice *subslice = thread->subslice;
   uint64_t start = clock, served = clock;

   switch (traffic->route) {
   case MODEL_ROUTE_PORT: {
      const uint64_t from_l3 =
         book_bandwidth(&machine->l3_free, clock,
                        traffic->lines * machine->l3_clocks_per_line);
      const uint64_t from_memory =
         book_bandwidth(&machine->memory_free, clock,
                        traffic->transfers * MODEL_LINE_BYTES /
                           machine->timing->memory_bytes_per_clock);

      start = book(&subslice->port_free, clock, traffic->clocks);
      served = MAX3(subslice->port_free, from_l3, from_memory);
      break;
   }
   case MODEL_ROUTE_SAMPLER:
      start = book(&subslice->sampler_free, clock, traffic->clocks);
      served = subslice->sampler_free;
      break;
   case MODEL_ROUTE_FENCE:
      set_ready(thread, cost->result,
                MAX2(clock + traffic->latency, thread->messages_done));
      return start;
   case MODEL_ROUTE_BARRIER:
      thread->at_barrier = true;
      open_barrier_if_full(machine, thread, clock + traffic->latency);
      return start;
   default:
      return start;
   }

   const uint64_t done = served + traffic->latency;
   const struct model_range reply = {
      cost->result.first,
      MIN2(traffic->reply_length, ISA_GRF_COUNT - cost->result.first),
   };

   set_ready(thread, reply, done);
   thread->messages_done = MAX2(thread->messages_done, done);
   return start;
}

/* Returns when the instruction starts. */
static uint64_t
compute(struct thread *thread, const struct model_cost *cost, uint64_t clock)
{
   struct eu *eu = thread->eu;
   uint64_t *unit = &eu->fpu_free[1];

   if (cost->unit == MODEL_UNIT_MATH)
      unit = &eu->math_free;
   else if (cost->unit == MODEL_UNIT_FPU &&
            eu->fpu_free[0] <= MAX2(*unit, clock))
      unit = &eu->fpu_free[0];

   const uint64_t start = book(unit, clock, cost->occupancy);

   set_ready(thread, cost->result, *unit + cost->latency);
   set_ready(thread, cost->accumulator, *unit + cost->latency);
   set_ready(thread, cost->flag, *unit + cost->flag_latency);
   return start;
}

static void
step(struct model_machine *machine)
{
   const struct event event = pop_event(machine);
   struct thread *thread = event.thread;
   const struct model_cost *cost = &machine->costs[thread->run.first];
   struct model_stalls *stalls = &machine->stalls[thread->run.first];
   uint64_t start = event.clock;

   if (cost->unit == MODEL_UNIT_SEND)
      start = send_message(machine, thread, cost, event.clock);
   else if (cost->unit <= MODEL_UNIT_MATH)
      start = compute(thread, cost, event.clock);

   machine->now = MAX2(machine->now, event.clock);
   stalls->operands += event.clock - thread->clock;
   stalls->unit += start - event.clock;
   thread->clock = start + cost->issue;
   thread->run.first++;

   if (--thread->run.count == 0) {
      if (thread->next_run == util_dynarray_end(&thread->trace.runs)) {
         end_thread(machine, thread);
         return;
      }

      thread->run = *thread->next_run++;
   }

   schedule(machine, thread);
}

/* The emptiest subslice that has room, or NULL. */
static struct subslice *
find_room(const struct model_machine *machine)
{
   struct subslice *best = NULL;

   if (machine->num_idle < machine->threads_together)
      return NULL;

   for (unsigned i = 0; i < machine->num_subslices; i++) {
      struct subslice *subslice = &machine->subslices[i];

      if (subslice->num_groups < machine->groups_per_subslice &&
          subslice->num_threads + machine->threads_together <=
             machine->threads_per_subslice &&
          (!best || subslice->num_threads < best->num_threads))
         best = subslice;
   }

   return best;
}

static struct thread *
start_thread(struct model_machine *machine, struct subslice *subslice,
             struct model_trace *trace)
{
   struct thread *thread = machine->idle[--machine->num_idle];
   const struct model_trace spare = thread->trace;
   const struct model_stretch *runs = trace->runs.data;
   struct eu *eu = subslice->eus;

   for (unsigned i = 1; i < machine->eus_per_subslice; i++) {
      if (subslice->eus[i].num_threads < eu->num_threads)
         eu = &subslice->eus[i];
   }

   *thread = (struct thread){
      .trace = *trace,
      .subslice = subslice,
      .eu = eu,
      .run = runs[0],
      .next_run = runs + 1,
      .next_traffic = trace->traffic.data,
      .clock = machine->now,
      .next = thread,
      .previous = thread,
   };
   eu->num_threads++;
   subslice->num_threads++;

   *trace = spare;
   util_dynarray_clear(&trace->runs);
   util_dynarray_clear(&trace->traffic);
   schedule(machine, thread);
   return thread;
}

static void
start_together(struct model_machine *machine, struct model_trace *traces)
{
   struct subslice *subslice;

   while (!(subslice = find_room(machine)))
      step(machine);

   struct thread *first = start_thread(machine, subslice, &traces[0]);

   for (unsigned i = 1; i < machine->threads_together; i++) {
      struct thread *thread = start_thread(machine, subslice, &traces[i]);

      thread->next = first;
      thread->previous = first->previous;
      first->previous->next = thread;
      first->previous = thread;
   }

   subslice->num_groups++;
}

void
model_machine_start_group(struct model_machine *machine,
                          struct model_trace *traces)
{
   for (unsigned i = 0; i < machine->threads_per_group;
        i += machine->threads_together)
      start_together(machine, traces + i);
}

uint64_t
model_machine_finish(struct model_machine *machine)
{
   while (machine->num_events)
      step(machine);

   return machine->end;
}

static void
limit_occupancy(struct model_machine *machine,
                const struct eu_dispatch *dispatch)
{
   const struct model_timing *timing = machine->timing;
   const struct eu_gpu *gpu = &dispatch->gpu;
   const bool shares = dispatch->barrier_enable || dispatch->slm_size;

   machine->threads_per_group = dispatch->threads_per_group;
   machine->threads_together = shares ? dispatch->threads_per_group : 1;
   machine->threads_per_subslice = MAX2(
      gpu->eus_per_subslice * gpu->threads_per_eu, machine->threads_together);
   machine->groups_per_subslice = shares ? timing->barriers : UINT_MAX;

   if (dispatch->slm_size) {
      machine->groups_per_subslice =
         CLAMP(timing->slm_bytes / dispatch->slm_size, 1, timing->barriers);
   }

   machine->num_threads =
      CLAMP(dispatch->max_threads, machine->threads_together,
            machine->num_subslices * machine->threads_per_subslice);
}

struct model_machine *
model_machine_create(const struct model_timing *timing,
                     const struct eu_dispatch *dispatch,
                     const struct model_cost *costs,
                     struct model_stalls *stalls)
{
   const struct eu_gpu *gpu = &dispatch->gpu;
   struct model_machine *machine = rzalloc(NULL, struct model_machine);

   if (!machine)
      return NULL;

   machine->timing = timing;
   machine->costs = costs;
   machine->stalls = stalls;
   machine->num_subslices = gpu->slices * gpu->subslices_per_slice;
   machine->eus_per_subslice = gpu->eus_per_subslice;
   machine->l3_clocks_per_line = 1.0 / (gpu->slices * timing->l3_banks);
   limit_occupancy(machine, dispatch);

   const unsigned subslices = machine->num_subslices;
   const unsigned threads = machine->num_threads;
   struct eu *eus =
      rzalloc_array(machine, struct eu, subslices * gpu->eus_per_subslice);

   machine->subslices = rzalloc_array(machine, struct subslice, subslices);
   machine->threads = rzalloc_array(machine, struct thread, threads);
   machine->idle = ralloc_array(machine, struct thread *, threads);
   machine->events = ralloc_array(machine, struct event, threads);

   if (!eus || !machine->subslices || !machine->threads || !machine->idle ||
       !machine->events) {
      ralloc_free(machine);
      return NULL;
   }

   for (unsigned i = 0; i < subslices; i++, eus += gpu->eus_per_subslice)
      machine->subslices[i].eus = eus;

   for (unsigned i = 0; i < threads; i++)
      machine->idle[machine->num_idle++] = &machine->threads[i];

   return machine;
}

void
model_machine_destroy(struct model_machine *machine)
{
   for (unsigned i = 0; machine && i < machine->num_threads; i++) {
      util_dynarray_fini(&machine->threads[i].trace.runs);
      util_dynarray_fini(&machine->threads[i].trace.traffic);
   }

   ralloc_free(machine);
}
