/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The thread dispatcher: where a thread runs, and what it starts with.
 *
 * Threads take the GPU's last places first. Those have the highest IDs, so a
 * driver that allocates scratch space for too few is caught at once.
 */

#include "util/u_math.h"

#include "eu_private.h"

struct generation {
   uint8_t verx10;
   bool atom;

   /* The FFTID's strides, where they leave holes (Mesa's
    * init_max_scratch_ids).
    */
   uint8_t ids_per_eu, ids_per_subslice, subslices_per_slice;

   /* sr0.0's fields. */
   uint8_t eu_shift, subslice_shift, slice_shift;
   uint32_t barrier_id_mask;
};

static const struct generation generations[] = {
   {70, false, 0, 0, 0, 8, 12, 13, 0x0f000000},
   {75, false, 8, 128, 0, 8, 12, 13, 0x0f000000},
   {80, false, 0, 0, 0, 8, 12, 14, 0x0f000000},
   {80, true, 0, 56, 0, 8, 12, 14, 0x0f000000},
   {90, false, 0, 0, 4, 8, 12, 14, 0x8f000000},
   {110, false, 8, 64, 0, 4, 8, 12, 0x7f000000},
};

static const struct generation *
find_generation(const struct isa_info *isa)
{
   const struct generation *found = NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(generations); i++) {
      if (generations[i].verx10 == isa->verx10 &&
          (!generations[i].atom || isa->atom))
         found = &generations[i];
   }
   return found;
}

uint32_t
eu_barrier_id_mask(const struct isa_info *isa)
{
   return find_generation(isa)->barrier_id_mask;
}

static unsigned
count_places(const struct eu_gpu *gpu)
{
   return gpu->slices * gpu->subslices_per_slice * gpu->eus_per_subslice *
          gpu->threads_per_eu;
}

unsigned
eu_thread_capacity(const struct eu_dispatch *dispatch)
{
   return MIN2(count_places(&dispatch->gpu), dispatch->max_threads);
}

/* Returns the FFTID. */
static unsigned
place_thread(struct eu_thread *thread, const struct eu_dispatch *dispatch,
             unsigned rank)
{
   const struct eu_gpu *gpu = &dispatch->gpu;
   const struct generation *gen = find_generation(thread->kernel->isa);

   /* Gen7 hands out IDs from a pool, as large as the VFE state says. */
   const unsigned place =
      (gen->verx10 == 70 ? eu_thread_capacity(dispatch) : count_places(gpu)) -
      1 - rank;
   const unsigned per_subslice = gpu->eus_per_subslice * gpu->threads_per_eu;
   const unsigned slot = place % gpu->threads_per_eu;
   const unsigned eu = place % per_subslice / gpu->threads_per_eu;
   const unsigned subslice = place / per_subslice % gpu->subslices_per_slice;
   const unsigned slice = place / per_subslice / gpu->subslices_per_slice;

   thread->position = slot | eu << gen->eu_shift |
                      subslice << gen->subslice_shift |
                      slice << gen->slice_shift;

   return (slice * MAX2(gen->subslices_per_slice, gpu->subslices_per_slice) +
           subslice) *
             MAX2(gen->ids_per_subslice, per_subslice) +
          eu * MAX2(gen->ids_per_eu, gpu->threads_per_eu) + slot;
}

static uint32_t
scratch_size_code(unsigned verx10, uint32_t size)
{
   if (!size)
      return 0;
   if (verx10 == 70)
      return size / 1024 - 1;
   return util_logbase2(size) - (verx10 == 75 ? 11 : 10);
}

static void
fill_header(struct eu_thread *thread, const struct eu_dispatch *dispatch)
{
   const struct isa_info *isa = thread->kernel->isa;
   const unsigned worker = thread->worker->index;
   const unsigned id = place_thread(
      thread, dispatch, worker * dispatch->threads_per_group + thread->index);
   const uint32_t slm_blocks = DIV_ROUND_UP(dispatch->slm_size, 4096);
   const uint32_t scratch =
      dispatch->scratch_size
         ? dispatch->scratch_offset + (uint64_t)id * dispatch->scratch_size
         : 0;
   uint32_t *header = thread->header;

   /* The last blocks of SLM, and a URB handle. */
   header[0] = (16 - slm_blocks) % 16 << 24 | (id + 1);

   /* The barrier's ID has its top bits set, to show a mask that is too narrow.
    * Below it is a running count of dispatches.
    */
   header[2] = (eu_barrier_id_mask(isa) ^ (worker % 8) << 24) | 0x5a << 16 |
               dispatch->descriptor_index << 4;
   if (isa->verx10 < 80)
      header[2] |= dispatch->barrier_enable << 29 | (slm_blocks > 0) << 28;

   header[3] = dispatch->sampler_state_offset |
               scratch_size_code(isa->verx10, dispatch->scratch_size);
   header[4] = dispatch->binding_table_offset;
   header[5] = scratch | id;
}

static uint8_t *
find_scratch(const struct eu_thread *thread, const struct eu_dispatch *dispatch)
{
   const uint64_t start = thread->header[5] & ~1023u;
   const uint64_t address = (dispatch->general.base + start) & EU_ADDRESS_MASK;
   const struct eu_mapping *mapping =
      eu_find_mapping(&dispatch->memory, address);

   /* The first message reports what is amiss. */
   if (!mapping || mapping->read_only ||
       address - mapping->address + dispatch->scratch_size > mapping->size ||
       start + dispatch->scratch_size > dispatch->general.size ||
       thread->kernel->scratch_extent > dispatch->scratch_size)
      return NULL;
   return mapping->host + (address - mapping->address);
}

void
eu_bind_thread(struct eu_worker *worker, unsigned index)
{
   const struct eu_dispatch *dispatch = worker->job->dispatch;
   struct eu_thread *thread = &worker->threads[index];

   eu_poison(thread, EU_OFFSET(active));
   memset(eu_at(thread, EU_OFFSET(active)), 0,
          sizeof(*thread) - EU_OFFSET(active));

   thread->worker = worker;
   thread->kernel = worker->job->kernel;
   thread->index = index;
   thread->all = ~0u;

   /* A group is one row, which is both the first and the bottom one. */
   thread->dispatch_mask =
      BITFIELD_MASK(dispatch->simd_width) & dispatch->bottom_mask;
   if (index == dispatch->threads_per_group - 1)
      thread->dispatch_mask &= dispatch->right_mask;

   fill_header(thread, dispatch);
   if (thread->kernel->scratch_extent)
      thread->scratch = find_scratch(thread, dispatch);
}

static void
load_payload(struct eu_thread *thread, const struct eu_dispatch *dispatch)
{
   const size_t cross = (size_t)dispatch->cross_thread_length * ISA_REG_BYTES;
   const size_t own = (size_t)dispatch->per_thread_length * ISA_REG_BYTES;
   uint8_t *payload = thread->grf + ISA_REG_BYTES;

   memcpy(thread->grf, thread->header, sizeof(thread->header));
   eu_store32(thread->grf + 4, thread->worker->group[0]);
   eu_store32(thread->grf + 24, thread->worker->group[1]);
   eu_store32(thread->grf + 28, thread->worker->group[2]);

   if (cross) {
      memcpy(payload + (dispatch->per_thread_first ? own : 0),
             dispatch->cross_thread, cross);
   }
   if (own) {
      memcpy(payload + (dispatch->per_thread_first ? 0 : cross),
             (const uint8_t *)dispatch->per_thread + thread->index * own, own);
   }
}

static uint32_t
first_control(const struct eu_dispatch *dispatch)
{
   uint32_t cr0 = dispatch->rounding_mode << EU_CR0_ROUNDING_SHIFT;

   if (dispatch->single_program_flow)
      cr0 |= EU_CR0_SINGLE_FLOW;

   /* The descriptor either flushes floats alone, or leaves all three modes
    * for the kernel to set (BXT2c, "Denorm Mode").
    */
   if (dispatch->gpu.target.verx10 >= 80 && !dispatch->retain_denormals)
      cr0 |= EU_CR0_DOUBLE_DENORMALS | EU_CR0_HALF_DENORMALS;
   return cr0;
}

void
eu_start_thread(struct eu_thread *thread)
{
   const struct eu_dispatch *dispatch = thread->worker->job->dispatch;
   const struct eu_kernel *kernel = thread->kernel;
   const uint32_t noise =
      (thread->worker->group[0] + thread->index + 1) * 0x9e3779b1u;

   for (unsigned i = 0; i < kernel->num_written; i++) {
      eu_poison(thread->grf + (size_t)kernel->written[i].first * ISA_REG_BYTES,
                (size_t)kernel->written[i].count * ISA_REG_BYTES);
   }
   if (thread->scratch)
      eu_poison(thread->scratch, kernel->scratch_extent);
   if (thread->parked)
      memset(thread->waiting, 0, kernel->num_slots * sizeof(uint32_t));

   load_payload(thread, dispatch);

   for (unsigned i = 0; i < 16; i++) {
      thread->acc[i] = EU_POISON;
      thread->address[i] = (uint16_t)EU_POISON;
   }
   thread->flags[0][0] = noise;
   thread->flags[1][0] = ~noise;
   thread->flag_unread[0] = thread->flag_unread[1] = false;
   thread->notify[0] = 0;

   thread->state[0] = thread->position;
   thread->state[1] = thread->header[5] << 24;
   thread->state[2] = thread->state[3] = thread->dispatch_mask;
   thread->slm_size = dispatch->slm_partitioned ? dispatch->slm_size : 0;

   /* Haswell leaves the SLM index for the kernel to copy. */
   if (kernel->isa->verx10 == 75) {
      thread->state[1] |= ~thread->header[0] >> 16 & 0xf00;
      thread->slm_size = 0;
   } else {
      thread->state[1] |= thread->header[0] >> 16 & 0xf00;
   }

   thread->control[0] = first_control(dispatch);
   thread->control[1] = thread->control[2] = 0;
   eu_set_float_modes(thread);

   thread->active = thread->call_mask = thread->dispatch_mask;
   thread->parked = 0;
   thread->executed = 0;
   thread->sends = 0;
   thread->at_barrier = false;
   thread->resume = kernel->ops;
   thread->run_state = EU_THREAD_READY;
}
