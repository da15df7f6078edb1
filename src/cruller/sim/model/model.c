/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The observer of a dispatch: counts, keeps traces for the machine to replay,
 * and reports.
 */

#include "model.h"

#include <ctype.h>
#include <inttypes.h>

#include "coverage.h"
#include "machine.h"
#include "util/bitscan.h"
#include "util/ralloc.h"

/* About 1 GiB. A group that hangs would otherwise fill the host's memory. */
#define MAX_GROUP_ENTRIES 100000000

/* Of one instruction, over all threads. */
struct tally {
   uint64_t runs, lanes;
   bool message_covered;
};

struct watcher {
   struct eu_observer observer;
   const struct model_options *options;
   const struct eu_dispatch *dispatch;
   const struct model_timing *timing;
   const char *gpu;

   /* An entry for each instruction. */
   struct eu_kernel_view kernel;
   struct tally *tallies;
   struct model_cost *costs;
   struct model_stalls *stalls;

   /* The instruction that is running. */
   unsigned index;

   /* Only if the dispatch is timed. A trace for each thread of the group. */
   struct model_machine *machine;
   struct model_cache *cache;
   struct model_trace *traces;
   unsigned group_entries;

   uint64_t groups, instructions, sends, message_registers, lines, transfers;
   bool out_of_memory;
};

static struct watcher *
watcher_of(struct eu_observer *observer)
{
   return container_of(observer, struct watcher, observer);
}

static bool
start_timing(struct watcher *watcher)
{
   const struct eu_dispatch *dispatch = watcher->dispatch;
   const unsigned count = watcher->kernel.num_insts;

   watcher->costs = ralloc_array(watcher, struct model_cost, count);
   watcher->stalls = rzalloc_array(watcher, struct model_stalls, count);
   watcher->traces =
      rzalloc_array(watcher, struct model_trace, dispatch->threads_per_group);
   watcher->cache =
      model_cache_create(dispatch->gpu.slices * watcher->timing->l3_data_kib);

   if (!watcher->costs || !watcher->stalls || !watcher->traces ||
       !watcher->cache)
      return false;

   for (unsigned i = 0; i < count; i++)
      watcher->costs[i] =
         model_cost_of(watcher->timing, &watcher->kernel.insts[i]);

   watcher->machine = model_machine_create(watcher->timing, dispatch,
                                           watcher->costs, watcher->stalls);
   return watcher->machine;
}

static void
begin_dispatch(struct eu_observer *observer, const struct eu_dispatch *dispatch,
               const struct eu_kernel_view *kernel)
{
   struct watcher *watcher = watcher_of(observer);
   const bool timed = watcher->options->stats || watcher->options->profile;

   watcher->kernel = *kernel;
   watcher->tallies = rzalloc_array(watcher, struct tally, kernel->num_insts);
   watcher->out_of_memory =
      !watcher->tallies || (timed && !start_timing(watcher));
}

static void *
add_entry(struct watcher *watcher, struct util_dynarray *array, size_t size)
{
   void *entry = ++watcher->group_entries <= MAX_GROUP_ENTRIES
                    ? util_dynarray_grow_bytes(array, 1, size)
                    : NULL;

   watcher->out_of_memory |= !entry;
   return entry;
}

static void
see_instruction(struct eu_observer *observer, unsigned thread, unsigned index,
                uint32_t mask)
{
   struct watcher *watcher = watcher_of(observer);

   if (watcher->out_of_memory)
      return;

   watcher->index = index;
   watcher->instructions++;
   watcher->tallies[index].runs++;
   watcher->tallies[index].lanes += util_bitcount(mask);

   if (!watcher->machine)
      return;

   struct model_trace *trace = &watcher->traces[thread];
   struct model_stretch *run = NULL;

   /* A send that no lane runs may send no message. */
   if (watcher->costs[index].unit == MODEL_UNIT_SEND) {
      struct model_traffic *traffic =
         add_entry(watcher, &trace->traffic, sizeof(*traffic));

      if (traffic)
         *traffic = (struct model_traffic){.route = MODEL_ROUTE_NONE};
   }

   if (trace->runs.size)
      run = util_dynarray_top_ptr(&trace->runs, struct model_stretch);

   if (run && run->first + run->count == index)
      run->count++;
   else if ((run = add_entry(watcher, &trace->runs, sizeof(*run))))
      *run = (struct model_stretch){index, 1};
}

static void
see_message(struct eu_observer *observer, unsigned thread,
            const struct eu_observed_message *observed)
{
   struct watcher *watcher = watcher_of(observer);

   if (watcher->out_of_memory)
      return;

   struct tally *tally = &watcher->tallies[watcher->index];

   if (watcher->options->coverage && !tally->message_covered) {
      model_cover_message(watcher->options->coverage,
                          watcher->dispatch->gpu.target, observed->message);
      tally->message_covered = true;
   }

   if (watcher->machine) {
      struct model_traffic *traffic = util_dynarray_top_ptr(
         &watcher->traces[thread].traffic, struct model_traffic);

      *traffic = model_traffic_of(watcher->timing, watcher->cache, observed);
      watcher->sends++;
      watcher->message_registers += observed->message->mlen +
                                    observed->message->ex_mlen +
                                    observed->message->rlen;
      watcher->lines += traffic->lines;
      watcher->transfers += traffic->transfers;
   }
}

static void
end_group(struct eu_observer *observer)
{
   struct watcher *watcher = watcher_of(observer);

   watcher->groups++;
   watcher->group_entries = 0;
   if (watcher->machine && !watcher->out_of_memory)
      model_machine_start_group(watcher->machine, watcher->traces);
}

/* A kernel's name comes from GPU memory, so it may hold anything. */
static void
print_name(FILE *file, const char *name)
{
   for (; *name; name++)
      fputc(isascii(*name) && isprint(*name) && !strchr("\"\\", *name) ? *name
                                                                       : '?',
            file);
}

static void
append_stats(const struct watcher *watcher, uint64_t cycles)
{
   const struct eu_dispatch *dispatch = watcher->dispatch;
   FILE *file = fopen(watcher->options->stats, "ae");
   uint64_t lanes = 0;

   if (!file)
      return;

   for (unsigned i = 0; i < watcher->kernel.num_insts; i++)
      lanes += watcher->tallies[i].lanes;

   fputs("{\"kernel\": \"", file);
   print_name(file, watcher->kernel.name);
   fprintf(file,
           "\", \"gpu\": \"%s\", \"simd\": %u, \"groups\": %" PRIu64
           ", \"threads\": %" PRIu64 ", \"instructions\": %" PRIu64
           ", \"lane_instructions\": %" PRIu64 ", \"sends\": %" PRIu64
           ", \"message_bytes\": %" PRIu64 ", \"l3_bytes\": %" PRIu64
           ", \"memory_bytes\": %" PRIu64 ", \"cycles\": %" PRIu64 "}\n",
           watcher->gpu, dispatch->simd_width, watcher->groups,
           watcher->groups * dispatch->threads_per_group, watcher->instructions,
           lanes, watcher->sends, watcher->message_registers * ISA_REG_BYTES,
           watcher->lines * MODEL_LINE_BYTES,
           watcher->transfers * MODEL_LINE_BYTES, cycles);
   fclose(file);
}

static void
print_profile_line(const struct watcher *watcher, const struct isa_info *isa,
                   unsigned index)
{
   const struct isa_inst *inst = &watcher->kernel.insts[index];
   const struct tally *tally = &watcher->tallies[index];
   const struct model_stalls *stalls = &watcher->stalls[index];
   const uint32_t offset = watcher->kernel.offsets[index];
   const uint64_t lanes = tally->runs * inst->exec_size;
   struct isa_message message;
   const bool has_message = isa_message_of(isa, inst, &message);
   char text[ISA_TEXT_BYTES];

   isa_format(isa, inst, offset, text);
   fprintf(stderr,
           "%6u %10" PRIu64 " %4" PRIu64 "%% %12" PRIu64 " %12" PRIu64
           "  %s%s%s%s\n",
           offset, tally->runs, lanes ? 100 * tally->lanes / lanes : 0,
           stalls->operands, stalls->unit, text, has_message ? " // " : "",
           has_message ? isa_message_name(message.op) : "",
           watcher->costs[index].bank_conflict ? " // bank conflict" : "");
}

static void
print_profile(const struct watcher *watcher, uint64_t cycles)
{
   const struct eu_dispatch *dispatch = watcher->dispatch;

   fputs("Profile of ", stderr);
   print_name(stderr, watcher->kernel.name);
   fprintf(stderr,
           " on %s: SIMD%u, %" PRIu64 " threads, %" PRIu64 " modelled cycles\n"
           "offset       runs lanes data stalls  unit stalls\n",
           watcher->gpu, dispatch->simd_width,
           watcher->groups * dispatch->threads_per_group, cycles);

   for (unsigned i = 0; i < watcher->kernel.num_insts; i++)
      print_profile_line(watcher, isa_info_for_target(dispatch->gpu.target), i);
}

static void
end_dispatch(struct eu_observer *observer)
{
   struct watcher *watcher = watcher_of(observer);
   const struct model_options *options = watcher->options;

   if (watcher->out_of_memory)
      return;

   for (unsigned i = 0; options->coverage && i < watcher->kernel.num_insts;
        i++) {
      if (watcher->tallies[i].runs) {
         model_cover_instruction(options->coverage,
                                 watcher->dispatch->gpu.target,
                                 &watcher->kernel.insts[i]);
      }
   }

   if (!watcher->machine)
      return;

   const uint64_t cycles = model_machine_finish(watcher->machine);

   if (options->stats)
      append_stats(watcher, cycles);
   if (options->profile)
      print_profile(watcher, cycles);
}

static void
destroy_watcher(struct watcher *watcher)
{
   for (unsigned i = 0;
        watcher->traces && i < watcher->dispatch->threads_per_group; i++) {
      util_dynarray_fini(&watcher->traces[i].runs);
      util_dynarray_fini(&watcher->traces[i].traffic);
   }

   model_machine_destroy(watcher->machine);
   free(watcher->cache);
   ralloc_free(watcher);
}

bool
model_run(const struct model_options *options, const char *gpu,
          struct eu_array *array, const struct eu_dispatch *dispatch,
          struct eu_counts *counts, struct eu_fault *fault)
{
   if (!options->stats && !options->profile && !options->coverage)
      return eu_run(array, dispatch, counts, fault);

   struct watcher *watcher = ralloc(NULL, struct watcher);
   struct eu_dispatch observed = *dispatch;

   if (!watcher)
      return eu_fail(fault, "the cycle model ran out of memory");

   *watcher = (struct watcher){
      .observer.begin_dispatch = begin_dispatch,
      .observer.instruction = see_instruction,
      .observer.message = see_message,
      .observer.end_group = end_group,
      .observer.end_dispatch = end_dispatch,
      .options = options,
      .dispatch = dispatch,
      .timing = model_timing_get(dispatch->gpu.target),
      .gpu = gpu,
   };
   observed.observer = &watcher->observer;

   bool ran = eu_run(array, &observed, counts, fault);

   if (ran && watcher->out_of_memory)
      ran = eu_fail(fault, "the cycle model ran out of memory");

   destroy_watcher(watcher);
   return ran;
}
