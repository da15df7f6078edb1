/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * GPGPU_WALKER: checks it against the state in force, and gathers both into a
 * dispatch for the EUs.
 */

#include "internal.h"
#include "util/bitscan.h"

#define MAX_GROUP_THREADS 64
#define MAX_PER_THREAD    63
#define MAX_CROSS_THREAD  127

#define WALKER(name) sim_field(stream->gpu, dispatch->walker, SIM_WALKER_##name)
#define DESCRIPTOR(name)                                                       \
   sim_field(stream->gpu, dispatch->descriptor, SIM_DESCRIPTOR_##name)
#define VFE(name) sim_field(stream->gpu, stream->state->vfe, SIM_VFE_##name)

static bool
decode_descriptor(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   const struct sim_state *state = stream->state;
   struct eu_fault *fault = stream->fault;
   struct eu_dispatch *eu = &dispatch->eu;

   eu->descriptor_index = WALKER(descriptor);
   SIM_REQUIRE(state->gpgpu && eu->descriptor_index < state->num_descriptors,
               fault, MISSING_STATE,
               "interface descriptor %u has not been loaded",
               eu->descriptor_index);
   memcpy(dispatch->descriptor, state->descriptors[eu->descriptor_index],
          sizeof(dispatch->descriptor));

   eu->kernel_offset = DESCRIPTOR(kernel_offset);
   eu->binding_table_offset = DESCRIPTOR(binding_offset);
   eu->sampler_state_offset = DESCRIPTOR(sampler_offset);
   eu->barrier_enable = DESCRIPTOR(barrier);
   eu->single_program_flow = DESCRIPTOR(single_flow);
   eu->alternate_float_mode = DESCRIPTOR(alternate_float);
   eu->retain_denormals = DESCRIPTOR(denormals);
   eu->rounding_mode = DESCRIPTOR(rounding);

   SIM_REQUIRE(eu->binding_table_offset <= UINT16_MAX, fault,
               BINDING_TABLE_RANGE, "the binding table at 0x%x is past 64 KiB",
               eu->binding_table_offset);
   SIM_REQUIRE(stream->verx10 < 110 || !DESCRIPTOR(sampler_count), fault,
               SAMPLER_PREFETCH, "the descriptor prefetches samplers");

   const unsigned slm = DESCRIPTOR(slm_size);
   SIM_REQUIRE(stream->verx10 >= 90 ? slm <= 7
                                    : util_is_power_of_two_or_zero(slm),
               fault, SLM_SIZE, "%u is no size of SLM", slm);
   eu->slm_size = stream->verx10 < 90 ? slm * 4096 : slm ? 512u << slm : 0;

   return sim_structure_check(stream->gpu, SIM_DESCRIPTOR, dispatch->descriptor,
                              fault);
}

/* A group lives in one subslice, so the fullest one sets the limit. */
static unsigned
max_group_threads(const struct sim_gpu *gpu, unsigned simd_width)
{
   unsigned eus = 0;

   for (unsigned i = 0; i < SIM_MAX_SLICES; i++) {
      for (unsigned j = 0; j < SIM_MAX_SUBSLICES; j++)
         eus = MAX2(eus, util_bitcount(gpu->eu_masks[i][j]));
   }
   return MIN2(
      eus * gpu->threads_per_eu,
      gpu->target.verx10 == 70 && simd_width == 32 ? 32 : MAX_GROUP_THREADS);
}

static bool
decode_group(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   struct eu_fault *fault = stream->fault;
   struct eu_dispatch *eu = &dispatch->eu;

   eu->simd_width = 8 << WALKER(simd);
   eu->threads_per_group = WALKER(last_column) + 1;
   eu->right_mask = WALKER(right_mask);
   eu->bottom_mask = WALKER(bottom_mask);
   eu->max_threads = VFE(last_thread) + 1;

   SIM_REQUIRE(
      eu->simd_width <= 32 && !WALKER(last_row) && !WALKER(last_layer) &&
         !WALKER(predicated),
      fault, UNKNOWN_COMMAND,
      "only unpredicated rows of SIMD8, 16 or 32 threads are simulated");

   const unsigned threads = eu->threads_per_group, told = DESCRIPTOR(threads);
   const unsigned limit =
      MIN2(max_group_threads(stream->gpu, eu->simd_width), eu->max_threads);
   SIM_REQUIRE(threads <= limit, fault, GROUP_THREADS,
               "a group has %u threads, of at most %u", threads, limit);

   /* Gen7 uses the count for nothing but the barrier. */
   SIM_REQUIRE(told == threads || (stream->verx10 < 80 && !eu->barrier_enable),
               fault, GROUP_THREADS,
               "a group has %u threads, but its descriptor says %u", threads,
               told);
   SIM_REQUIRE(told == threads, fault, DESCRIPTOR_THREADS,
               "the descriptor's count of threads is %u, not %u", told,
               threads);

   const uint32_t lanes = BITFIELD_MASK(eu->simd_width);
   SIM_REQUIRE((eu->right_mask & lanes) && (eu->bottom_mask & lanes) == lanes,
               fault, EXECUTION_MASK,
               "the right mask is 0x%x and the bottom mask 0x%x",
               eu->right_mask, eu->bottom_mask);

   for (unsigned i = 0; i < 3; i++) {
      eu->group_start[i] =
         sim_field(stream->gpu, dispatch->walker, SIM_WALKER_start_x + i);
      eu->group_end[i] =
         WALKER(indirect_size)
            ? sim_register_read(stream, SIM_DISPATCH_DIM_X + 4 * i)
            : sim_field(stream->gpu, dispatch->walker, SIM_WALKER_end_x + i);
      SIM_REQUIRE(eu->group_start[i] < eu->group_end[i], fault, EMPTY_WALKER,
                  "dimension %u runs from %u up to %u", i, eu->group_start[i],
                  eu->group_end[i]);
   }
   return true;
}

static bool
gather_payload(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   const struct sim_state *state = stream->state;
   struct eu_fault *fault = stream->fault;
   struct eu_dispatch *eu = &dispatch->eu;
   const unsigned cross = eu->cross_thread_length = DESCRIPTOR(cross_thread);
   const unsigned own = eu->per_thread_length = DESCRIPTOR(per_thread);
   const unsigned length = cross + own * eu->threads_per_group;
   const size_t size = (size_t)length * EU_REGISTER_SIZE;
   const unsigned indirect_size = WALKER(data_length);

   SIM_REQUIRE(own <= MAX_PER_THREAD && cross + own <= MAX_CROSS_THREAD, fault,
               PAYLOAD_SIZE,
               "a thread cannot take %u registers of its own and %u shared",
               own, cross);

   uint8_t *payload = dispatch->payload = malloc(size + 1);
   if (!payload)
      return eu_fail(fault, "the simulator is out of memory");
   eu->cross_thread = payload;
   eu->per_thread = payload + (size_t)cross * EU_REGISTER_SIZE;

   if (!indirect_size) {
      const unsigned first = DESCRIPTOR(read_offset);

      SIM_REQUIRE(!length || first + length <= state->curbe_length, fault,
                  PAYLOAD_SIZE,
                  "a group reads %u registers of the CURBE, which holds %u",
                  first + length, state->curbe_length);
      if (length)
         memcpy(payload, state->curbe[first], size);
      return true;
   }

   SIM_REQUIRE(own, fault, PAYLOAD_SIZE,
               "indirect data needs a part for each thread");
   SIM_REQUIRE(size <= indirect_size && length <= VFE(urb_entry_size), fault,
               PAYLOAD_SIZE,
               "a group reads %zu bytes, which pass the indirect data's %u or "
               "a URB entry",
               size, indirect_size);
   eu->per_thread_first = true;
   return sim_heap_read(&stream->batch->memory,
                        sim_heap(stream, SIM_HEAP_INDIRECT),
                        WALKER(data_offset), payload, size, fault);
}

/* Slots are numbered by a thread's place on the die. With `every_hole`, count
 * those past the last subslice that is present too, as Mesa does.
 */
static unsigned
scratch_slots(const struct sim_gpu *gpu, unsigned max_threads, bool every_hole)
{
   if (!gpu->scratch_slots)
      return max_threads;

   const unsigned slices = util_last_bit(sim_gpu_slice_mask(gpu));
   unsigned subslices = (slices - 1) * gpu->max_subslices +
                        util_last_bit(sim_gpu_subslice_mask(gpu, slices - 1));
   if (every_hole && gpu->target.verx10 >= 90)
      subslices = slices * (gpu->target.verx10 >= 110 ? 8 : 4);
   return subslices * gpu->scratch_slots;
}

static bool
decode_scratch(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   const struct eu_memory *memory = &stream->batch->memory;
   struct eu_dispatch *eu = &dispatch->eu;
   const unsigned code = VFE(scratch_size);
   const uint64_t size = stream->verx10 == 70   ? 1024 * (code + 1)
                         : stream->verx10 == 75 ? 2048 << code
                                                : 1024 << code;

   eu->scratch_offset = VFE(scratch_offset);
   eu->scratch_size = size;
   SIM_REQUIRE(size <= (stream->verx10 == 70 ? 12 : 2048) * 1024ull,
               stream->fault, SCRATCH_SIZE, "%u is no size of scratch", code);

   /* No field says that there is no scratch, and a context keeps the pointer
    * of an earlier batch. So only what the batch maps is held to its size.
    */
   const uint64_t start = eu->general.base + eu->scratch_offset;
   if (!eu->scratch_offset || !eu_find_mapping(memory, start))
      return true;

   unsigned slots = scratch_slots(stream->gpu, eu->max_threads, false);
   SIM_REQUIRE(sim_memory_is_mapped(memory, start, slots * size), stream->fault,
               SCRATCH_SIZE, "scratch needs %u slots of %" PRIu64 " bytes",
               slots, size);
   slots = scratch_slots(stream->gpu, eu->max_threads, true);
   SIM_REQUIRE(sim_memory_is_mapped(memory, start, slots * size), stream->fault,
               SCRATCH_HOLES,
               "scratch needs %u slots of %" PRIu64 " bytes, holes included",
               slots, size);
   return true;
}

static struct eu_gpu
describe_gpu(const struct sim_gpu *gpu)
{
   const unsigned slices = util_bitcount(sim_gpu_slice_mask(gpu));
   const unsigned subslices = sim_gpu_num_subslices(gpu);

   return (struct eu_gpu){
      .target = gpu->target,
      .slices = slices,
      .subslices_per_slice = subslices / slices,
      .eus_per_subslice = sim_gpu_num_eus(gpu) / subslices,
      .threads_per_eu = gpu->threads_per_eu,
      .trig_exceeds_one = gpu->platform != SIM_KBL &&
                          gpu->platform != SIM_CFL && gpu->target.verx10 < 110,
   };
}

static bool
decode(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   struct eu_fault *fault = stream->fault;
   struct eu_dispatch *eu = &dispatch->eu;

   eu->gpu = describe_gpu(stream->gpu);
   eu->memory = stream->batch->memory;
   eu->general = sim_heap(stream, SIM_HEAP_GENERAL);
   eu->instruction = sim_heap(stream, SIM_HEAP_INSTRUCTION);

   if (!decode_descriptor(stream, dispatch) ||
       !decode_group(stream, dispatch) || !gather_payload(stream, dispatch) ||
       !decode_scratch(stream, dispatch) || !sim_registers_check(stream, eu) ||
       !sim_structure_check(stream->gpu, SIM_WALKER, dispatch->walker, fault))
      return false;

   SIM_REQUIRE(stream->verx10 != 80 || eu->general.size, fault, HEAP_SIZE,
               "general state has size zero, which puts SLM and A64 accesses "
               "out of bounds");
   SIM_REQUIRE(!stream->stale, fault, BASE_INVALIDATE,
               "the state, texture and constant caches were not all "
               "invalidated after STATE_BASE_ADDRESS");
   SIM_REQUIRE(stream->busy || !stream->dirty, fault, FLUSH_BETWEEN_WALKERS,
               "it waits for an earlier walker, but not for a flush of the "
               "data cache");

   dispatch->bindings = (struct sim_bindings){
      .gpu = stream->gpu,
      .memory = &stream->batch->memory,
      .surface_heap = sim_heap(stream, SIM_HEAP_SURFACE),
      .dynamic_heap = sim_heap(stream, SIM_HEAP_DYNAMIC),
      .table_offset = eu->binding_table_offset,
      .sampler_offset = eu->sampler_state_offset,
      .lock = PTHREAD_MUTEX_INITIALIZER,
   };
   eu->shared = sim_bindings_functions(&dispatch->bindings);
   return true;
}

bool
sim_gpgpu_walker(struct sim_stream *stream, const uint32_t *dw)
{
   struct sim_dispatch *dispatch = calloc(1, sizeof(*dispatch));
   if (!dispatch)
      return eu_fail(stream->fault, "the simulator is out of memory");

   dispatch->address = stream->address;
   memcpy(dispatch->walker, dw, 4ull * sim_command_length(dw[0]));
   if (decode(stream, dispatch))
      return sim_dispatch_start(stream, dispatch);

   sim_dispatch_free(dispatch);
   return false;
}
