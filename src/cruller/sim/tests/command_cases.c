/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cases for the rules on commands and on the state of a dispatch.
 */

#include <stdlib.h>

#include "rule_cases.h"

#define BARRIER (1 << 21)

CASE(draw_command, UNKNOWN_COMMAND, RIG_ALL_GPUS)
{
   dispatch(rig);
   rig_emit(rig, broken ? 0x7b000000 : 0, 0);
}

CASE(walker_of_other_generation, COMMAND_LENGTH, "hsw bdw")
{
   if (broken)
      rig->walker[0] ^= (11 - 2) ^ (15 - 2);
   dispatch(rig);
}

CASE(store_past_buffer, STRAY_ACCESS, RIG_EACH_GEN)
{
   rig_store(rig, rig->data.address + rig->data.size - (broken ? 0 : 4), 1);
}

CASE(store_to_global_gtt, GLOBAL_GTT, "ivb skl")
{
   rig_store(rig, rig->data.address, 1);
   rig->batch.map[0] |= broken ? SIM_MI_GLOBAL_GTT : 0;
}

CASE(jump_to_self, ENDLESS_BATCH, "skl")
{
   rig_emit(rig, RIG_HEADER(SIM_MI_BATCH_BUFFER_START, 3) | 1 << 8,
            rig->batch.address + (broken ? 0 : 12), 0);
}

CASE(semaphore_never_set, ENDLESS_BATCH, "bdw")
{
   rig_emit(rig, RIG_HEADER(SIM_MI_SEMAPHORE_WAIT, 4) | 4 << 12, broken,
            rig->data.address, 0);
}

CASE(long_walker, TIME_LIMIT, "ivb bdw skl")
{
   setenv("CRULLER_SIM_FAULT", "yield-us@1", true);
   *rig->walker_end_x = broken ? 20000 : 2000;
   dispatch(rig);
}

CASE(astronomical_walker, TIME_LIMIT, "icl")
{
   if (broken)
      rig->walker[7] = rig->walker[10] = UINT32_MAX;
   dispatch(rig);
}

CASE(scoreboard_bits, RESERVED_BITS, "hsw icl")
{
   rig->vfe[7] = broken;
   dispatch(rig);
}

CASE(closed_register, UNPRIVILEGED_REGISTER, "hsw skl")
{
   rig_load_register(rig, broken ? 0x9400 : SIM_GPR, 1);
}

CASE(bare_stall, STALL_COMPANION, "ivb hsw bdw")
{
   rig_pipe_control(rig, broken ? SIM_PC_CS_STALL : RIG_FLUSH);
}

CASE(invalidate_state_when_busy, STALL_FOR_STATE, "ivb hsw bdw")
{
   dispatch(rig);
   rig_pipe_control(rig, SIM_PC_STATE_INVALIDATE | (broken ? 0 : RIG_FLUSH));
}

CASE(four_flushes, STALL_EVERY_FOURTH, "ivb byt")
{
   for (unsigned i = 0; i < 4; i++)
      rig_pipe_control(rig, i < 3 || broken ? SIM_PC_DATA_FLUSH : RIG_FLUSH);
}

CASE(flush_without_stall, STALL_FOR_FLUSH, "bdw chv")
{
   rig_setup(rig);
   rig_pipe_control(rig, broken ? SIM_PC_DATA_FLUSH : RIG_FLUSH);
}

CASE(textures_without_stall, STALL_FOR_TEXTURES, "skl icl")
{
   rig_setup(rig);
   rig_pipe_control(rig,
                    SIM_PC_TEXTURE_INVALIDATE | (broken ? 0 : SIM_PC_CS_STALL));
}

CASE(post_sync_without_stall, STALL_FOR_POST_SYNC, "skl bxt")
{
   rig_setup(rig);
   if (!broken)
      rig_pipe_control(rig, SIM_PC_CS_STALL);
   rig_pipe_control(rig, RIG_FLUSH | SIM_PC_WRITE_TIMESTAMP);
}

CASE(signal_without_flush, FLUSH_FOR_SIGNAL, "bdw icl")
{
   dispatch(rig);
   rig_pipe_control(rig, SIM_PC_WRITE_IMMEDIATE |
                            (broken ? SIM_PC_CS_STALL : RIG_FLUSH));
}

CASE(walkers_without_flush, FLUSH_BETWEEN_WALKERS, "skl")
{
   dispatch(rig);
   rig_pipe_control(rig, broken ? SIM_PC_CS_STALL : RIG_FLUSH);
   rig_walker(rig);
}

CASE(no_media_state_flush, MEDIA_STATE_FLUSH, "skl")
{
   dispatch(rig);
   rig->batch_length -= broken ? 2 : 0;
}

static void
dispatch_and_wait(struct rig *rig, uint32_t flags)
{
   dispatch(rig);
   if (flags)
      rig_pipe_control(rig, flags);
}

CASE(select_when_busy, BUSY_STATE_CHANGE, RIG_EACH_GEN)
{
   dispatch_and_wait(rig, broken ? 0 : RIG_FLUSH | RIG_INVALIDATE);
   rig_select(rig, 0);
}

CASE(vfe_when_busy, BUSY_STATE_CHANGE, "bdw skl icl")
{
   dispatch_and_wait(rig, broken ? 0 : RIG_FLUSH);
   rig_vfe(rig);
}

CASE(bases_when_busy, BUSY_STATE_CHANGE, RIG_EACH_GEN)
{
   dispatch_and_wait(rig, broken ? 0 : RIG_FLUSH);
   rig_bases(rig);
}

static void
drop_slm(struct rig *rig)
{
   rig_load_register(rig, rig->verx10 >= 80 ? SIM_L3CNTLREG : SIM_L3CNTLREG2,
                     rig->l3 & ~1u);
}

CASE(repartition_when_busy, BUSY_STATE_CHANGE, "ivb bdw skl")
{
   dispatch_and_wait(rig, broken ? 0 : RIG_FLUSH | RIG_INVALIDATE);
   if (!broken)
      rig_pipe_control(rig, RIG_FLUSH);
   drop_slm(rig);
}

CASE(repartition_while_invalidating, L3_SEQUENCE, "ivb hsw bdw")
{
   dispatch_and_wait(rig, RIG_FLUSH);
   rig_pipe_control(rig, RIG_INVALIDATE);
   if (!broken)
      rig_pipe_control(rig, RIG_FLUSH);
   drop_slm(rig);
}

CASE(select_without_invalidation, SELECT_SEQUENCE, "hsw skl")
{
   dispatch_and_wait(rig, RIG_FLUSH | (broken ? 0 : RIG_INVALIDATE));
   rig_select(rig, 0);
}

CASE(select_with_cc_pointer, SELECT_CC_POINTER, "bdw skl")
{
   rig_emit(rig, RIG_HEADER(SIM_3DSTATE_CC_STATE_POINTERS, 2), broken);
   rig_select(rig, 2);
}

CASE(select_without_mask, MISSING_STATE, "skl icl")
{
   dispatch(rig);
   rig->batch.map[2] &= broken ? ~0xff00u : ~0u;
}

CASE(vfe_loses_descriptors, MISSING_STATE, "ivb skl")
{
   rig_setup(rig);
   rig_vfe(rig);
   if (!broken)
      rig_loads(rig);
   rig_walker(rig);
}

CASE(bases_without_flush, BASE_FLUSH, "skl")
{
   dispatch_and_wait(rig, broken ? SIM_PC_CS_STALL : RIG_FLUSH);
   rig_bases(rig);
}

CASE(bases_without_invalidation, BASE_INVALIDATE, "bdw skl icl")
{
   rig_setup(rig);
   rig_bases(rig);
   rig_pipe_control(rig, RIG_FLUSH | (broken ? 0 : RIG_INVALIDATE));
   rig_walker(rig);
}

CASE(empty_general_state, HEAP_SIZE, "bdw chv")
{
   rig->bases[12] = broken ? 1 : rig->bases[12];
   dispatch(rig);
}

CASE(instruction_size_unmodified, HEAP_SIZE, "bdw skl")
{
   rig->bases[15] &= ~(uint32_t)broken;
   dispatch(rig);
}

CASE(curbe_past_dynamic_state, HEAP_SIZE, "skl")
{
   rig->bases[13] = (RIG_CURBE + (broken ? 0 : 0x1000)) | 1;
   dispatch(rig);
}

CASE(slm_without_low_bandwidth_urb, L3_URB_SHARE, "ivb hsw")
{
   rig->l3 &= broken ? ~0x80u : ~0u;
   dispatch(rig);
}

CASE(atomics_without_data_cache, L3_ATOMICS, "hsw")
{
   rig->l3 &= broken ? ~(0x3fu << 21) : ~0u;
   rig_load_register(rig, SIM_SCRATCH1, 0);
   dispatch(rig);
}

CASE(l3_without_bit_9, L3_ERROR_BIT, "skl icl")
{
   rig->l3 &= broken ? ~0x200u : ~0u;
   dispatch(rig);
}

CASE(hull_barrier_mode, BARRIER_MODE, "glk")
{
   *rig->descriptor_group |= BARRIER;
   rig_setup(rig);
   rig_load_register(rig, SIM_ECO_CHICKEN1, 1 << 23 | broken << 7);
   rig_walker(rig);
}

CASE(barrier_mode_before_select, BARRIER_MODE_UNSET, "glk")
{
   *rig->descriptor_group |= BARRIER;
   rig_load_register(rig, SIM_ECO_CHICKEN1, 1 << 23);
   rig_setup(rig);
   if (!broken)
      rig_load_register(rig, SIM_ECO_CHICKEN1, 1 << 23);
   rig_walker(rig);
}

CASE(thread_count_not_less_one, VFE_THREADS, "byt hsw bdw skl bxt")
{
   *rig->vfe_threads += broken << 16;
   dispatch(rig);
}

CASE(media_mode, VFE_MODE, "ivb hsw")
{
   *rig->vfe_threads ^= broken << 2;
   dispatch(rig);
}

CASE(gateway_not_bypassed, VFE_GATEWAY, "ivb bdw")
{
   *rig->vfe_threads ^= broken << 6;
   dispatch(rig);
}

CASE(urb_entries_of_other_generation, VFE_URB, "hsw bdw")
{
   *rig->vfe_threads ^= broken << 9;
   dispatch(rig);
}

CASE(odd_curbe, VFE_URB, "skl")
{
   *rig->vfe_sizes += broken;
   dispatch(rig);
}

CASE(curbe_past_urb, VFE_URB, "ivb")
{
   *rig->vfe_sizes = broken ? 2018 : 2016;
   dispatch(rig);
}

CASE(unaligned_curbe, LOAD_ALIGNMENT, "bdw skl")
{
   rig_setup(rig);
   rig_emit(rig, RIG_HEADER(SIM_MEDIA_CURBE_LOAD, 4), 0, 64,
            RIG_CURBE + (broken ? 32 : 64));
}

CASE(curbe_rewritten, LOAD_REUSE, "ivb hsw")
{
   rig_setup(rig);
   rig_store(rig, rig->state.address + RIG_CURBE, 1);
   rig_pipe_control(rig, RIG_FLUSH | (broken ? 0 : SIM_PC_VF_INVALIDATE));
   rig_loads(rig);
}

static void
set_threads(struct rig *rig, unsigned threads, unsigned registers)
{
   *rig->walker_threads = (*rig->walker_threads & ~63u) | (threads - 1);
   *rig->descriptor_group = threads;
   *rig->descriptor_payload = registers << 16;
}

CASE(long_per_thread_data, PAYLOAD_SIZE, "ivb skl")
{
   set_threads(rig, 1, broken ? 64 : 63);
   dispatch(rig);
}

CASE(group_past_curbe, PAYLOAD_SIZE, "ivb skl")
{
   set_threads(rig, broken ? 17 : 16, 8);
   dispatch(rig);
}

CASE(indirect_data_only_shared, PAYLOAD_SIZE, "skl")
{
   set_threads(rig, 1, !broken);
   rig->descriptor[7] = 1;
   rig->walker[2] = 64;
   rig->walker[3] = RIG_CURBE;
   dispatch(rig);
}

CASE(large_group, GROUP_THREADS, "byt bdw chv chv:3f,3f skl bxt icl")
{
   set_threads(rig, rig->devinfo.max_cs_workgroup_threads + broken, 1);
   dispatch(rig);
}

CASE(large_simd32_group, GROUP_THREADS, "ivb")
{
   *rig->walker_threads = 2u << 30;
   set_threads(rig, 32 + broken, 1);
   dispatch(rig);
}

CASE(descriptor_without_threads, GROUP_THREADS, "bdw skl")
{
   *rig->descriptor_group = !broken;
   dispatch(rig);
}

CASE(gen7_descriptor_without_threads, DESCRIPTOR_THREADS, "ivb hsw")
{
   *rig->descriptor_group = !broken;
   dispatch(rig);
}

CASE(empty_right_mask, EXECUTION_MASK, "ivb skl")
{
   rig->walker_masks[0] = broken ? 0 : 1;
   dispatch(rig);
}

CASE(partial_bottom_mask, EXECUTION_MASK, "ivb skl")
{
   rig->walker_masks[1] = broken ? 0xff : 0xffff;
   dispatch(rig);
}

CASE(zero_dimension, EMPTY_WALKER, "ivb bdw")
{
   *rig->walker_end_x = !broken;
   dispatch(rig);
}

CASE(far_binding_table, BINDING_TABLE_RANGE, "ivb icl")
{
   *rig->descriptor_bindings = broken ? 0x10000 : 0xffe0;
   dispatch(rig);
}

CASE(sampler_count, SAMPLER_PREFETCH, "icl ehl")
{
   *rig->descriptor_samplers |= broken << 2;
   dispatch(rig);
}

CASE(slm_of_other_generation, SLM_SIZE, "hsw bdw skl")
{
   *rig->descriptor_group |= ((rig->verx10 >= 90) == broken ? 16 : 7) << 16;
   dispatch(rig);
}

static void
dispatch_with_scratch(struct rig *rig, unsigned code, uint64_t size)
{
   rig->vfe[1] = rig_buffer(rig, size).address | code;
   dispatch(rig);
}

CASE(scratch_of_13_kib, SCRATCH_SIZE, "ivb")
{
   dispatch_with_scratch(rig, broken ? 12 : 11, 1 << 20);
}

CASE(scratch_without_holes, SCRATCH_SIZE, "hsw chv:3f,3f icl")
{
   const struct intel_device_info *devinfo = &rig->devinfo;
   const uint64_t slots = broken
                             ? devinfo->max_cs_threads * devinfo->subslice_total
                             : devinfo->max_scratch_ids[MESA_SHADER_COMPUTE];

   dispatch_with_scratch(rig, 0, slots * (rig->verx10 == 75 ? 2048 : 1024));
}

CASE(scratch_for_three_subslices, SCRATCH_HOLES, "skl")
{
   dispatch_with_scratch(rig, 0, (broken ? 3 : 4) * 56 * 1024ull);
}
