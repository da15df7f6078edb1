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

static void
run_slice(struct eu_thread *thread)
{
   const struct eu_op *op = thread->resume;

   thread->slice_end = thread->executed + op->inst + SLICE_INSTRUCTIONS;
   do
      op = op->run(thread, op);
   while (op);
}

static void
call_for_help(struct eu_worker *worker, uint64_t running)
{
   const uint64_t done = worker->counts.instructions + running +
                         worker->counts.threads * START_INSTRUCTIONS;

   if (worker->index == 0 && !worker->job->helpers_started &&
       done > SOLO_INSTRUCTIONS) {
      /* New threads inherit the floating-point environment. */
      const uint32_t mxcsr = _mm_getcsr();

      _mm_setcsr(EU_MXCSR_DEFAULT);
      eu_start_helpers(worker->job);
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
static bool
run_group(struct eu_worker *worker, uint32_t *mxcsr)
{
   struct eu_job *job = worker->job;
   const struct eu_dispatch *dispatch = job->dispatch;
   const unsigned count = dispatch->threads_per_group;

   eu_poison(worker->slm, dispatch->slm_size);
   worker->at_barrier = 0;
   if (worker->checker)
      eu_check_begin_group(worker);

   for (bool first = true;; first = false) {
      struct eu_thread *unfinished = NULL;
      uint64_t executed = 0, sends = 0;
      bool ran = false;

      for (unsigned i = 0; i < count; i++) {
         struct eu_thread *thread = &worker->threads[i];

         if (first)
            eu_start_thread(thread);

         if (thread->run_state == EU_THREAD_READY) {
            eu_switch_mxcsr(*mxcsr, thread->mxcsr);
            run_slice(thread);
            *mxcsr = thread->mxcsr;
            ran = true;

            if (atomic_load_explicit(&job->failed, memory_order_relaxed))
               return false;
         }

         if (thread->run_state != EU_THREAD_ENDED && !unfinished)
            unfinished = thread;
         executed += thread->executed + thread->resume->inst;
         sends += thread->sends;
      }

      if (!unfinished) {
         worker->counts.threads += count;
         worker->counts.instructions += executed;
         worker->counts.sends += sends;
         return true;
      }

      if (!ran) {
         fail_at_barrier(worker, unfinished);
         return false;
      }

      if (executed > job->hang_instructions) {
         eu_thread_fault(unfinished, unfinished->resume,
                         "hang: the work-group has not ended after %" PRIu64
                         " instructions",
                         job->hang_instructions);
         return false;
      }

      if (dispatch->cancel && *dispatch->cancel) {
         eu_thread_fault(unfinished, unfinished->resume, "cancelled");
         return false;
      }
      call_for_help(worker, executed);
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

      call_for_help(worker, 0);

      for (unsigned i = 0; i < 3 && ++id[i] == size[i]; i++)
         id[i] = 0;
   }
}

void
eu_work(struct eu_worker *worker)
{
   struct eu_job *job = worker->job;
   const struct eu_dispatch *dispatch = job->dispatch;
   const size_t slots = job->kernel->num_slots;
   uint32_t *waiting =
      calloc(slots * dispatch->threads_per_group, sizeof(*waiting));
   uint32_t mxcsr = EU_MXCSR_DEFAULT;

   if (!waiting) {
      if (!atomic_exchange(&job->failed, true))
         eu_fail(job->fault, "no host memory for kernel %s", job->name);
      return;
   }

   memset(worker->has_buffer, 0, sizeof(worker->has_buffer));
   memset(worker->windows, 0,
          MIN2(job->kernel->num_sends, EU_NUM_WINDOWS) *
             sizeof(worker->windows[0]));

   for (unsigned i = 0; i < dispatch->threads_per_group; i++) {
      eu_bind_thread(worker, i);
      worker->threads[i].waiting = waiting + i * slots;
   }

   while (!job->failed) {
      const uint64_t first = atomic_fetch_add(&job->next_group, job->chunk);
      if (first >= job->end_group)
         break;

      if (dispatch->cancel && *dispatch->cancel) {
         if (!atomic_exchange(&job->failed, true))
            eu_fail(job->fault, "kernel %s: cancelled", job->name);
         break;
      }

      run_groups(worker, first, MIN2(first + job->chunk, job->end_group),
                 &mxcsr);
   }

   _mm_setcsr(EU_MXCSR_DEFAULT);
   free(waiting);
}
