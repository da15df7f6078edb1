/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * --check: mistakes of a kernel's author, which hardware lets pass.
 *
 * Each byte of SLM remembers who last wrote it and who read it, and between
 * which barriers. Two work-items race if both touch a byte with no barrier in
 * between, unless both read, both use atomics, or both store the same value.
 * Each instruction reports each kind of mistake once.
 */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "eu_private.h"

enum mistake {
   OUT_OF_BOUNDS = 1 << 0,
   UNINITIALISED = 1 << 1,
   RACE = 1 << 2,
   PARTIAL_BARRIER = 1 << 3,
};

struct visit {
   uint64_t phase;
   uint32_t inst;
   uint8_t thread;

   /* Negative if the thread acted for all its lanes. */
   int8_t lane;
   bool atomic;
};

struct byte_history {
   /* Two readers that differ are enough for any writer to differ from one. */
   struct visit write, reads[2];
};

struct eu_checker {
   /* A phase ends at each barrier and with each group. */
   uint64_t phase, group_phase;
   uint32_t barrier_inst;
   struct byte_history bytes[CRULLER_MAX_LOCAL_BYTES];
};

struct eu_checker *
eu_checker_create(void)
{
   return calloc(1, sizeof(struct eu_checker));
}

static void PRINTFLIKE(5, 6)
   report(const struct eu_thread *thread, const struct eu_op *op, int lane,
          enum mistake mistake, const char *format, ...)
{
   char place[512], text[768];
   va_list args;

   if (atomic_fetch_or(&thread->kernel->reported[op->inst], mistake) & mistake)
      return;

   va_start(args, format);
   vsnprintf(text, sizeof(text), format, args);
   va_end(args);

   eu_describe_place(thread, op->inst, lane, place, sizeof(place));
   fprintf(stderr, "cruller-sim: check: %s: %s\n", place, text);
}

/* A message that ignores the mask has no work-item to a lane. */
static int
work_item_lane(const struct eu_request *request, int lane)
{
   if (lane < 0 || eu_inst(request->thread, request->op)->no_mask)
      return -1;
   return lane + request->op->channel;
}

void
eu_check_begin_group(struct eu_worker *worker)
{
   worker->checker->group_phase = ++worker->checker->phase;
}

void
eu_check_barrier(struct eu_thread *thread, const struct eu_op *op)
{
   struct eu_worker *worker = thread->worker;
   struct eu_checker *checker = worker->checker;
   const uint32_t absent = thread->dispatch_mask & ~thread->active;

   if (absent) {
      report(thread, op, ffs((int)absent) - 1, PARTIAL_BARRIER,
             "only part of the work-group reaches this barrier, and this "
             "work-item does not");
   } else if (worker->at_barrier && checker->barrier_inst != op->inst) {
      report(thread, op, -1, PARTIAL_BARRIER,
             "only part of the work-group reaches this barrier: others wait "
             "at the one at 0x%x",
             thread->kernel->offsets[checker->barrier_inst]);
   }

   checker->barrier_inst = op->inst;
   if (worker->at_barrier + 1 == worker->job->dispatch->threads_per_group)
      checker->phase++;
}

void
eu_check_out_of_bounds(const struct eu_request *request, int lane,
                       enum eu_access access, uint64_t offset, uint64_t size)
{
   char what[48] = "local memory";

   if (!request->slm)
      snprintf(what, sizeof(what), "the buffer at binding %u",
               request->message->bti);

   report(request->thread, request->op, work_item_lane(request, lane),
          OUT_OF_BOUNDS,
          "out-of-bounds %s at offset %d of %s, which has %" PRIu64 " bytes",
          eu_access_name(access), (int32_t)offset, what, size);
}

static bool
concurrent(const struct eu_job *job, const struct visit *a,
           const struct visit *b)
{
   if (a->phase != b->phase || (a->atomic && b->atomic))
      return false;
   if (a->thread != b->thread)
      return true;

   /* Compilers drop the barriers of a group that must fit in one thread, and
    * all those of sub-groups.
    */
   if ((job->dispatch->threads_per_group == 1 && !job->has_note) ||
       job->uses_sub_group_barrier)
      return false;
   return a->lane >= 0 && b->lane >= 0 && a->lane != b->lane;
}

static void
check_race(const struct eu_request *request, enum eu_access access,
           uint32_t offset, const struct visit *now, const struct visit *before,
           const char *deed)
{
   const struct eu_worker *worker = request->thread->worker;
   char other[512];

   if (!concurrent(worker->job, now, before) ||
       (worker->job->kernel->reported[now->inst] & RACE))
      return;

   eu_describe_place(&worker->threads[before->thread], before->inst,
                     before->lane, other, sizeof(other));
   report(request->thread, request->op, now->lane, RACE,
          "race on local memory: this %s at offset %u has no barrier between "
          "it and a %s by %s",
          eu_access_name(access), offset, deed, other);
}

void
eu_check_slm(const struct eu_request *request, int lane, enum eu_access access,
             uint32_t offset, unsigned bytes, const void *data)
{
   const struct eu_worker *worker = request->thread->worker;
   struct eu_checker *checker = worker->checker;
   const struct visit now = {
      .phase = checker->phase,
      .inst = request->op->inst,
      .thread = request->thread->index,
      .lane = (int8_t)work_item_lane(request, lane),
      .atomic = access == EU_ACCESS_ATOMIC,
   };
   const bool overwrites =
      access == EU_ACCESS_WRITE ||
      (now.atomic && request->message->atomic == ISA_ATOMIC_MOV);
   const bool same_value = access == EU_ACCESS_WRITE &&
                           memcmp(worker->slm + offset, data, bytes) == 0;
   bool initialised = false;

   for (unsigned i = 0; i < bytes; i++) {
      struct byte_history *byte = &checker->bytes[offset + i];

      initialised |= byte->write.phase >= checker->group_phase;
      if (!same_value)
         check_race(request, access, offset, &now, &byte->write, "write");

      if (access == EU_ACCESS_READ) {
         byte->reads[concurrent(worker->job, &now, &byte->reads[0])] = now;
      } else {
         check_race(request, access, offset, &now, &byte->reads[0], "read");
         check_race(request, access, offset, &now, &byte->reads[1], "read");
         byte->write = now;
      }
   }

   /* Compilers widen loads, so a dword counts if any of it was written. */
   if (!initialised && !overwrites) {
      report(request->thread, request->op, now.lane, UNINITIALISED,
             "%s of uninitialised local memory at offset %u",
             eu_access_name(access), offset);
   }
}
