/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs work-groups on one host thread. A group's threads take turns: each runs
 * until it ends, waits at the barrier, or has looped for a whole slice, so
 * that one which spins on another's store lets that one run.
 */

#include <inttypes.h>
#include <stdlib.h>

#include "eu_private.h"

#define SLICE_INSTRUCTIONS (1 << 16)

/* About as long as waking a host thread takes. */
#define SOLO_INSTRUCTIONS 10000

/* What starting a thread costs, in instructions. */
#define START_INSTRUCTIONS 20

/* While the first worker is alone, it may translate the kernel, and then call
 * for help. `running` counts the instructions of a group that has not ended.
 */
static void
review_progress(struct eu_worker *worker, uint64_t running)
{
   struct eu_job *job = worker->job;

   if (worker->index > 0 || (job->helpers_started && job->num_workers > 1))
      return;

   const uint64_t done = worker->counts.instructions + running;
   const uint64_t threads = worker->counts.threads;

   if (job->kernel->until_hot) {
      const uint64_t groups = threads / job->dispatch->threads_per_group;

      eu_translate_if_hot(job->kernel,
                          (double)done / (double)(groups + (running > 0)) *
                             (double)(job->end_group - job->first_group));
   }

   if (!job->helpers_started &&
       done + threads * START_INSTRUCTIONS > SOLO_INSTRUCTIONS) {
      /* New threads inherit the floating-point environment. */
      const uint32_t mxcsr = _mm_getcsr();

      _mm_setcsr(EU_MXCSR_DEFAULT);
      eu_start_helpers(job);
      _mm_setcsr(mxcsr);
   }
}

static void
fail_at_barrier(struct eu_worker *worker, struct eu_thread *waiter)
{
   const unsigned count = worker->job->dispatch->threads_per_group;

   if (!waiter->at_barrier) {
      eu_thread_fault(waiter, waiter->resume,
                      "hang: the thread waits on n0 without having sent a "
                      "barrier message");
   } else {
      eu_thread_fault(waiter, waiter->resume,
                      "hang: only part of the work-group reaches this barrier "
                      "(%u of its %u threads)",
                      worker->at_barrier, count);
   }
}

/* `mxcsr` follows the host's register, which is slow to write. */
static ALWAYS_INLINE bool
take_turn(struct eu_thread *thread, uint32_t *mxcsr)
{
   const struct eu_op *op = thread->resume;

   eu_switch_mxcsr(*mxcsr, thread->mxcsr);
   thread->slice_end = thread->executed + op->inst + SLICE_INSTRUCTIONS;
   do
      op = op->run(thread, op);
   while (op);

   *mxcsr = thread->mxcsr;
   return !atomic_load_explicit(&thread->worker->job->failed,
                                memory_order_relaxed);
}

static void
add_counts(struct eu_counts *counts, const struct eu_thread *thread)
{
   counts->instructions += thread->executed + thread->resume->inst;
   counts->sends += thread->sends;
}

/* Gives each thread its first turn. Returns how many places they then hold,
 * or -1 after a fault. `gone` counts the work of those that hold none.
 */
static int
start_threads(struct eu_worker *worker, struct eu_counts *gone, uint32_t *mxcsr)
{
   const struct eu_dispatch *dispatch = worker->job->dispatch;

   /* A thread that has ended gives its place, which is in the host's cache, to
    * the next. The gateway and the checker look threads up by index.
    */
   const bool reuse = !dispatch->barrier_enable && !worker->checker;
   int places = 0;

   for (unsigned i = 0; i < dispatch->threads_per_group; i++) {
      struct eu_thread *thread = &worker->threads[places];

      eu_start_thread(worker, places, i);
      if (!take_turn(thread, mxcsr))
         return -1;

      if (reuse && thread->run_state == EU_THREAD_ENDED)
         add_counts(gone, thread);
      else
         places++;
   }
   return places;
}

static bool
run_group(struct eu_worker *worker, uint32_t *mxcsr)
{
   struct eu_job *job = worker->job;
   const struct eu_dispatch *dispatch = job->dispatch;
   struct eu_counts gone = {0};

   if (dispatch->slm_size)
      eu_poison(worker->slm, dispatch->slm_size);
   worker->at_barrier = 0;
   if (worker->checker)
      eu_check_begin_group(worker);

   const int places = start_threads(worker, &gone, mxcsr);
   if (places < 0)
      return false;

   for (bool first = true;; first = false) {
      struct eu_thread *unfinished = NULL;
      struct eu_counts counts = gone;
      bool ran = first;

      for (int i = 0; i < places; i++) {
         struct eu_thread *thread = &worker->threads[i];

         if (!first && thread->run_state == EU_THREAD_READY) {
            if (!take_turn(thread, mxcsr))
               return false;
            ran = true;
         }

         if (thread->run_state != EU_THREAD_ENDED && !unfinished)
            unfinished = thread;
         add_counts(&counts, thread);
      }

      if (!unfinished) {
         worker->counts.threads += dispatch->threads_per_group;
         worker->counts.instructions += counts.instructions;
         worker->counts.sends += counts.sends;
         return true;
      }

      if (!ran) {
         fail_at_barrier(worker, unfinished);
         return false;
      }

      if (counts.instructions > job->hang_instructions) {
         eu_thread_fault(unfinished, unfinished->resume,
                         "hang: the work-group has not ended after %" PRIu64
                         " instructions",
                         job->hang_instructions);
         return false;
      }

      review_progress(worker, counts.instructions);
   }
}

static void
run_groups(struct eu_worker *worker, uint64_t first, uint64_t end,
           uint32_t *mxcsr)
{
   const struct eu_dispatch *dispatch = worker->job->dispatch;
   struct eu_observer *observer = dispatch->observer;
   const uint32_t *size = dispatch->group_end;
   uint32_t *id = worker->group;

   id[0] = first % size[0];
   id[1] = first / size[0] % size[1];
   id[2] = first / size[0] / size[1];

   for (uint64_t group = first; group < end; group++) {
      if (observer && observer->begin_group)
         observer->begin_group(observer);

      if (!run_group(worker, mxcsr))
         return;

      if (observer && observer->end_group) {
         eu_switch_mxcsr(*mxcsr, EU_MXCSR_DEFAULT);
         *mxcsr = EU_MXCSR_DEFAULT;
         observer->end_group(observer);
      }

      review_progress(worker, 0);

      for (unsigned i = 0; i < 3 && ++id[i] == size[i]; i++)
         id[i] = 0;
   }
}

static void
take_groups(struct eu_worker *worker)
{
   struct eu_job *job = worker->job;
   uint32_t mxcsr = EU_MXCSR_DEFAULT;

   while (!job->failed) {
      const uint64_t first = atomic_fetch_add(&job->next_group, job->chunk);
      if (first >= job->end_group)
         break;

      run_groups(worker, first, MIN2(first + job->chunk, job->end_group),
                 &mxcsr);
   }
}

void
eu_work(struct eu_worker *worker)
{
   struct eu_job *job = worker->job;
   const size_t slots = job->kernel->num_slots;

   memset(worker->has_buffer, 0, sizeof(worker->has_buffer));
   worker->num_bound = 0;
   worker->windows =
      calloc(MAX2(job->kernel->num_sends, 1), sizeof(*worker->windows));
   worker->waiting = calloc(slots * job->dispatch->threads_per_group,
                            sizeof(*worker->waiting));

   if (worker->windows && worker->waiting) {
      _mm_setcsr(EU_MXCSR_DEFAULT);
      eu_assign_seats(worker);
      take_groups(worker);
      _mm_setcsr(EU_MXCSR_DEFAULT);
   } else if (!atomic_exchange(&job->failed, true)) {
      eu_fail(job->fault, "no host memory for kernel %s", job->name);
   }

   free(worker->windows);
   free(worker->waiting);
}
