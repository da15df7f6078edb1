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

/* Returns the FFTID, and sets sr0.0. */
static unsigned
place_thread(struct eu_seat *seat, const struct eu_job *job, unsigned rank)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const struct eu_gpu *gpu = &dispatch->gpu;
   const struct generation *gen = find_generation(job->kernel->isa);

   /* Gen7 hands out IDs from a pool, as large as the VFE state says. */
   const unsigned place =
      (gen->verx10 == 70 ? eu_thread_capacity(dispatch) : count_places(gpu)) -
      1 - rank;
   const unsigned per_subslice = gpu->eus_per_subslice * gpu->threads_per_eu;
   const unsigned slot = place % gpu->threads_per_eu;
   const unsigned eu = place % per_subslice / gpu->threads_per_eu;
   const unsigned subslice = place / per_subslice % gpu->subslices_per_slice;
   const unsigned slice = place / per_subslice / gpu->subslices_per_slice;

   seat->state[0] = slot | eu << gen->eu_shift |
                    subslice << gen->subslice_shift | slice << gen->slice_shift;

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
fill_header(struct eu_seat *seat, const struct eu_job *job, unsigned worker,
            unsigned index)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const struct isa_info *isa = job->kernel->isa;
   const unsigned id =
      place_thread(seat, job, worker * dispatch->threads_per_group + index);
   const uint32_t slm_blocks = DIV_ROUND_UP(dispatch->slm_size, 4096);
   const uint32_t scratch =
      dispatch->scratch_size
         ? dispatch->scratch_offset + (uint64_t)id * dispatch->scratch_size
         : 0;
   uint32_t *header = seat->header;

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
find_scratch(const struct eu_seat *seat, const struct eu_job *job)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const uint64_t start = seat->header[5] & ~1023u;
   const uint64_t address = (dispatch->general.base + start) & EU_ADDRESS_MASK;
   const struct eu_mapping *mapping =
      eu_find_mapping(&dispatch->memory, address);

   /* The first message reports what is amiss. */
   if (!mapping || mapping->read_only ||
       address - mapping->address + dispatch->scratch_size > mapping->size ||
       start + dispatch->scratch_size > dispatch->general.size ||
       job->kernel->scratch_extent > dispatch->scratch_size)
      return NULL;
   return mapping->host + (address - mapping->address);
}

void
eu_assign_seats(struct eu_worker *worker)
{
   const struct eu_job *job = worker->job;
   const struct eu_dispatch *dispatch = job->dispatch;

   for (unsigned i = 0; i < dispatch->threads_per_group; i++) {
      struct eu_seat *seat = &worker->seats[i];

      *seat = (struct eu_seat){0};
      fill_header(seat, job, worker->index, i);
      if (job->kernel->scratch_extent)
         seat->scratch = find_scratch(seat, job);

      /* Haswell leaves the SLM index for the kernel to copy. */
      const uint32_t slm_index =
         job->kernel->isa->verx10 == 75 ? ~seat->header[0] : seat->header[0];

      seat->state[1] = seat->header[5] << 24 | (slm_index >> 16 & 0xf00);

      /* A group is one row, which is both the first and the bottom one. */
      seat->state[2] = seat->state[3] =
         BITFIELD_MASK(dispatch->simd_width) & dispatch->bottom_mask &
         (i == dispatch->threads_per_group - 1 ? dispatch->right_mask : ~0u);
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
eu_plan_start(struct eu_job *job)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const BITSET_WORD *written = job->kernel->written;
   const unsigned cross = dispatch->cross_thread_length;
   const unsigned own = dispatch->per_thread_length;
   struct eu_start *start = &job->start;

   start->cross_thread = 1 + (dispatch->per_thread_first ? own : 0);
   start->per_thread = 1 + (dispatch->per_thread_first ? 0 : cross);

   for (unsigned r = 1 + cross + own; r < ISA_GRF_COUNT; r++) {
      if (BITSET_TEST(written, r))
         start->registers[start->num_registers++] = r;
   }

   start->num_poisoned = start->num_registers;
   for (unsigned r = start->cross_thread; r < start->cross_thread + cross;
        r++) {
      if (BITSET_TEST(written, r))
         start->registers[start->num_registers++] = r;
   }

   start->control = first_control(dispatch);
   if (dispatch->slm_partitioned && job->kernel->isa->verx10 != 75)
      start->slm_size = dispatch->slm_size;
}

/* Sets what stays the same from thread to thread. */
static void
bind_thread(struct eu_worker *worker, unsigned place)
{
   const struct eu_job *job = worker->job;
   const struct eu_dispatch *dispatch = job->dispatch;
   struct eu_thread *thread = &worker->threads[place];

   eu_poison(thread, EU_OFFSET(active));
   memset(eu_at(thread, EU_OFFSET(active)), 0,
          sizeof(*thread) - EU_OFFSET(active));

   if (dispatch->cross_thread_length) {
      memcpy(eu_at(thread, job->start.cross_thread * ISA_REG_BYTES),
             dispatch->cross_thread,
             (size_t)dispatch->cross_thread_length * ISA_REG_BYTES);
   }

   thread->worker = worker;
   thread->kernel = job->kernel;
   thread->windows = worker->windows;
   thread->waiting = worker->waiting + (size_t)place * job->kernel->num_slots;
   thread->all = ~0u;
}

/* A register that is stored whole can be loaded again without a stall. */
typedef uint32_t whole_register
   __attribute__((vector_size(ISA_REG_BYTES), aligned(1), may_alias));

static ALWAYS_INLINE void
load_registers(struct eu_thread *thread, const struct eu_seat *seat)
{
   const struct eu_job *job = thread->worker->job;
   const struct eu_start *start = &job->start;
   const uint32_t *group = thread->worker->group;
   const unsigned own_length = job->dispatch->per_thread_length;
   const whole_register *cross = job->dispatch->cross_thread;
   const whole_register *own = job->dispatch->per_thread;
   const whole_register poison = (whole_register){0} + EU_POISON;
   const whole_register header = *(const whole_register *)seat->header;
   whole_register *grf = (whole_register *)thread->grf;

   *(whole_register *)thread->header = header;
   grf[0] =
      header | (whole_register){0, group[0], 0, 0, 0, 0, group[1], group[2]};

   for (unsigned i = 0, first = thread->index * own_length; i < own_length; i++)
      grf[start->per_thread + i] = own[first + i];

#pragma GCC unroll 4
   for (unsigned i = 0, count = start->num_poisoned; i < count; i++)
      grf[start->registers[i]] = poison;

   for (unsigned i = start->num_poisoned; i < start->num_registers; i++) {
      const unsigned r = start->registers[i];

      grf[r] = cross[r - start->cross_thread];
   }

   ((whole_register *)thread->acc)[0] = poison;
   ((whole_register *)thread->acc)[1] = poison;
   *(whole_register *)thread->address = poison;
}

EU_CLONES("avx2")
static void
reset_thread(struct eu_thread *thread, const struct eu_seat *seat)
{
   const struct eu_start *start = &thread->worker->job->start;
   const uint32_t noise =
      (thread->worker->group[0] + thread->index + 1) * 0x9e3779b1u;

   load_registers(thread, seat);

   thread->flags[0][0] = noise;
   thread->flags[1][0] = ~noise;
   thread->flag_unread[0] = thread->flag_unread[1] = false;
   thread->notify[0] = 0;
   memcpy(thread->state, seat->state, sizeof(seat->state));
   thread->control[1] = thread->control[2] = 0;
   thread->slm_size = start->slm_size;
   thread->scratch = seat->scratch;

   thread->active = thread->call_mask = thread->dispatch_mask = seat->state[2];
   thread->parked = 0;
   thread->executed = 0;
   thread->sends = 0;
   thread->at_barrier = false;
   thread->resume = thread->kernel->ops;
   thread->run_state = EU_THREAD_READY;
}

void
eu_start_thread(struct eu_worker *worker, unsigned place, unsigned index)
{
   const struct eu_job *job = worker->job;
   const struct eu_seat *seat = &worker->seats[index];
   struct eu_thread *thread = &worker->threads[place];

   if (place == worker->num_bound)
      bind_thread(worker, worker->num_bound++);

   if (seat->scratch)
      eu_poison(seat->scratch, job->kernel->scratch_extent);
   if (thread->parked)
      memset(thread->waiting, 0, job->kernel->num_slots * sizeof(uint32_t));

   /* A thread that has just been bound has poison here. */
   if (thread->control[0] != job->start.control) {
      thread->control[0] = job->start.control;
      eu_set_float_modes(thread);
   }

   thread->index = index;
   reset_thread(thread, seat);
}
