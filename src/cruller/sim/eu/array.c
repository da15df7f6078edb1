/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Takes a dispatch: checks it, finds or decodes its kernel, and shares its
 * groups among host threads.
 *
 * The caller runs groups itself, and calls for help only once the dispatch
 * has proved long enough to repay waking other threads.
 */

#include <inttypes.h>
#include <stdlib.h>

#include "util/ralloc.h"
#include "util/u_cpu_detect.h"
#include "util/u_queue.h"

#include "eu_private.h"

#define MAX_WORKERS    64
#define CACHED_KERNELS 128
#define PREFETCH_BYTES 128

/* A subslice issues about 4 instructions a nanosecond, and i915 resets a
 * batch that has not yielded for 640 ms.
 */
#define HANG_INSTRUCTIONS 2560000000ull

/* What translating a kernel costs, in the instructions whose gain repays it. */
#define HOT_INSTRUCTIONS        20000
#define HOT_INSTRUCTIONS_PER_OP 300

struct eu_array {
   struct eu_options options;
   mtx_t lock;

   /* The most recently used first. */
   struct eu_kernel *kernels[CACHED_KERNELS];
   unsigned num_kernels;

   struct eu_worker *workers[MAX_WORKERS];
   struct util_queue_fence fences[MAX_WORKERS];
   struct util_queue queue;
};

struct eu_array *
eu_array_create(const struct eu_options *options)
{
   const struct util_cpu_caps_t *cpu = util_get_cpu_caps();
   struct eu_array *array = calloc(1, sizeof(*array));
   if (!array)
      return NULL;

   array->options = *options;
   if (!options->host_threads)
      array->options.host_threads = cpu->nr_cpus;
   array->options.host_threads =
      CLAMP(array->options.host_threads, 1, MAX_WORKERS);
   if (!options->hang_instructions)
      array->options.hang_instructions = HANG_INSTRUCTIONS;
   if (!cpu->has_avx2 || !cpu->has_fma || !cpu->has_f16c)
      array->options.engine = EU_ENGINE_REFERENCE;
   if (!cpu->has_avx512f || !cpu->has_avx512bw || !cpu->has_avx512cd ||
       !cpu->has_avx512dq || !cpu->has_avx512vl)
      array->options.engine = MAX2(array->options.engine, EU_ENGINE_QUICK);

   mtx_init(&array->lock, mtx_plain);
   for (unsigned i = 0; i < MAX_WORKERS; i++)
      util_queue_fence_init(&array->fences[i]);
   return array;
}

void
eu_array_destroy(struct eu_array *array)
{
   if (!array)
      return;

   if (util_queue_is_initialized(&array->queue))
      util_queue_destroy(&array->queue);

   for (unsigned i = 0; i < MAX_WORKERS; i++) {
      if (array->workers[i])
         free(array->workers[i]->checker);
      free(array->workers[i]);
      util_queue_fence_destroy(&array->fences[i]);
   }
   for (unsigned i = 0; i < array->num_kernels; i++)
      ralloc_free(array->kernels[i]);

   mtx_destroy(&array->lock);
   free(array);
}

void
eu_translate_if_hot(struct eu_kernel *kernel, double expected)
{
   if (kernel->until_hot && expected >= (double)kernel->until_hot) {
      kernel->until_hot = 0;
      eu_translate(kernel);
   }
}

static void
plan_translation(struct eu_kernel *kernel, enum eu_engine engine)
{
   /* An observer takes most of the time, and breaks up the code. */
   if (engine >= EU_ENGINE_QUICK || (kernel->variant & EU_VARIANT_OBSERVED))
      return;

   if (engine == EU_ENGINE_NATIVE) {
      eu_translate(kernel);
   } else {
      kernel->until_hot =
         HOT_INSTRUCTIONS + (uint64_t)kernel->num_ops * HOT_INSTRUCTIONS_PER_OP;
   }
}

static struct eu_kernel *
find_or_decode(struct eu_array *array, const struct isa_info *isa,
               unsigned variant, const uint8_t *code, size_t available)
{
   struct eu_kernel *kernel = NULL;
   unsigned place;

   /* Bytes that did not decode are not part of the copy, so such a kernel
    * serves only one dispatch.
    */
   if (array->num_kernels && array->kernels[0]->end_reason) {
      ralloc_free(array->kernels[0]);
      array->num_kernels--;
      for (place = 0; place < array->num_kernels; place++)
         array->kernels[place] = array->kernels[place + 1];
   }

   for (place = 0; place < array->num_kernels; place++) {
      kernel = array->kernels[place];

      if (kernel->isa == isa && kernel->variant == variant &&
          kernel->size <= available &&
          memcmp(kernel->code, code, kernel->size) == 0)
         break;
   }

   if (place == array->num_kernels) {
      kernel = eu_kernel_create(isa, variant, code, available);
      if (!kernel)
         return NULL;

      plan_translation(kernel, array->options.engine);
      if (place == CACHED_KERNELS)
         ralloc_free(array->kernels[--place]);
      else
         array->num_kernels++;
   }

   for (; place > 0; place--)
      array->kernels[place] = array->kernels[place - 1];
   return array->kernels[0] = kernel;
}

static bool
load_kernel(struct eu_job *job)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const struct eu_options *options = &job->array->options;
   const uint64_t address =
      (dispatch->instruction.base + dispatch->kernel_offset) & EU_ADDRESS_MASK;
   const struct eu_mapping *mapping =
      eu_find_mapping(&dispatch->memory, address);

   if (!mapping)
      return eu_fail(job->fault, "kernel 0x%" PRIx64 " is not mapped", address);

   eu_read_note(job);

   const uint64_t start = address - mapping->address;
   const unsigned variant =
      (options->engine == EU_ENGINE_REFERENCE ? 0 : EU_VARIANT_QUICK) |
      (dispatch->observer ? EU_VARIANT_OBSERVED : 0) |
      (options->strict ? EU_VARIANT_STRICT : 0) |
      (options->check ? EU_VARIANT_CHECKED : 0);

   job->kernel = find_or_decode(
      job->array, isa_info_for_target(dispatch->gpu.target), variant,
      mapping->host + start, MIN2(mapping->size - start, INT32_MAX));
   if (!job->kernel)
      return eu_fail(job->fault, "no host memory for kernel %s", job->name);

   if (dispatch->kernel_offset + job->kernel->size >
       dispatch->instruction.size) {
      return eu_fail(job->fault,
                     "kernel %s: the code passes the bound of the instruction "
                     "heap",
                     job->name);
   }

   if (!eu_find_mapping(&dispatch->memory,
                        address + job->kernel->size + PREFETCH_BYTES - 1)) {
      return eu_fail(job->fault,
                     "kernel %s: prefetch reads %u bytes past the last "
                     "instruction, which are not mapped",
                     job->name, PREFETCH_BYTES);
   }
   return true;
}

static const char *
broken_dispatch_rule(const struct eu_dispatch *dispatch)
{
   if (!dispatch->threads_per_group ||
       dispatch->threads_per_group > EU_MAX_THREADS)
      return "a group has from 1 to 64 threads";
   if (dispatch->threads_per_group > eu_thread_capacity(dispatch))
      return "a group has more threads than can run at once";
   if (1 + dispatch->cross_thread_length + dispatch->per_thread_length >
       ISA_GRF_COUNT)
      return "the payload is larger than the register file";
   if (dispatch->slm_size > CRULLER_MAX_LOCAL_BYTES)
      return "a group has at most 64 KiB of SLM";
   if (dispatch->alternate_float_mode)
      return "the alternate floating-point mode is not simulated";
   return NULL;
}

/* Numbers the groups through X, then Y, then Z. */
static bool
count_groups(struct eu_job *job)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const uint32_t *start = dispatch->group_start, *end = dispatch->group_end;
   const uint64_t plane = (uint64_t)end[0] * end[1];

   for (unsigned i = 0; i < 3; i++) {
      if (start[i] >= end[i])
         return eu_fail(job->fault, "kernel %s: a dimension is empty",
                        job->name);
   }

   if (__builtin_mul_overflow(plane, end[2], &job->end_group) ||
       job->end_group > INT64_MAX)
      return eu_fail(job->fault, "kernel %s: too many groups", job->name);

   job->first_group = start[2] * plane + (uint64_t)start[1] * end[0] + start[0];
   atomic_init(&job->next_group, job->first_group);

   const uint64_t count = job->end_group - job->first_group;

   job->num_workers =
      MIN3(job->array->options.host_threads, count,
           eu_thread_capacity(dispatch) / dispatch->threads_per_group);
   if (dispatch->observer)
      job->num_workers = 1;

   /* Neighbours share cache lines, and the counter is contended. */
   job->chunk = CLAMP(count / job->num_workers / 64, 1, 64);
   return true;
}

static struct eu_worker *
prepare_worker(struct eu_job *job, unsigned index)
{
   struct eu_worker *worker = job->array->workers[index];

   if (!worker) {
      worker = aligned_alloc(_Alignof(struct eu_worker), sizeof(*worker));
      if (!worker)
         return NULL;
      worker->checker = NULL;
      job->array->workers[index] = worker;
   }

   if (job->array->options.check && !worker->checker) {
      worker->checker = eu_checker_create();
      if (!worker->checker)
         return NULL;
   }

   worker->job = job;
   worker->index = index;
   worker->counts = (struct eu_counts){0};
   return worker;
}

static void
run_helper(void *worker, UNUSED void *global, UNUSED int thread_index)
{
   eu_work(worker);
}

void
eu_start_helpers(struct eu_job *job)
{
   struct eu_array *array = job->array;
   const unsigned wanted = job->num_workers;

   job->helpers_started = true;
   job->num_workers = 1;

   if (wanted == 1 ||
       (!util_queue_is_initialized(&array->queue) &&
        !util_queue_init(&array->queue, "eu", MAX_WORKERS,
                         array->options.host_threads - 1, 0, NULL)))
      return;

   /* The queue would add threads only as jobs pile up. */
   util_queue_adjust_num_threads(&array->queue, array->options.host_threads - 1,
                                 false);

   for (unsigned i = 1; i < wanted && prepare_worker(job, i); i++) {
      util_queue_add_job(&array->queue, array->workers[i], &array->fences[i],
                         run_helper, NULL, 0);
      job->num_workers++;
   }
}

static void
run_groups(struct eu_job *job, struct eu_counts *counts)
{
   struct eu_array *array = job->array;

   eu_work(array->workers[0]);

   for (unsigned i = 0; i < (job->helpers_started ? job->num_workers : 1);
        i++) {
      if (i > 0)
         util_queue_drop_job(&array->queue, &array->fences[i]);

      counts->threads += array->workers[i]->counts.threads;
      counts->instructions += array->workers[i]->counts.instructions;
      counts->sends += array->workers[i]->counts.sends;
   }
}

static bool
run_job(struct eu_job *job, struct eu_counts *counts)
{
   struct eu_observer *observer = job->dispatch->observer;
   const char *rule = broken_dispatch_rule(job->dispatch);

   if (!load_kernel(job))
      return false;
   if (rule)
      return eu_fail(job->fault, "kernel %s: %s", job->name, rule);
   if (!count_groups(job))
      return false;
   if (!prepare_worker(job, 0))
      return eu_fail(job->fault, "no host memory for kernel %s", job->name);

   eu_plan_start(job);

   const struct eu_kernel_view view = {
      .name = job->name,
      .insts = job->kernel->insts,
      .offsets = job->kernel->offsets,
      .num_insts = job->kernel->num_insts,
   };

   if (observer && observer->begin_dispatch)
      observer->begin_dispatch(observer, job->dispatch, &view);

   run_groups(job, counts);
   if (job->failed)
      return false;

   eu_translate_if_hot(job->kernel, (double)counts->instructions);
   if (job->kernel->until_hot)
      job->kernel->until_hot -= counts->instructions;

   if (observer && observer->end_dispatch)
      observer->end_dispatch(observer);
   return true;
}

bool
eu_run(struct eu_array *array, const struct eu_dispatch *dispatch,
       struct eu_counts *counts, struct eu_fault *fault)
{
   struct eu_job job = {
      .dispatch = dispatch,
      .array = array,
      .fault = fault,
      .hang_instructions = array->options.hang_instructions,
   };
   const uint32_t callers_mxcsr = _mm_getcsr();

   *counts = (struct eu_counts){0};

   mtx_lock(&array->lock);
   _mm_setcsr(EU_MXCSR_DEFAULT);
   const bool success = run_job(&job, counts);
   _mm_setcsr(callers_mxcsr);
   mtx_unlock(&array->lock);
   return success;
}
