/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Packs commands with genxml. This file is compiled once for each generation,
 * and holds every workaround that concerns the command streamer.
 *
 * On Gen7, one command or register that i915's parser does not admit makes the
 * batch run unprivileged, and its L3 set-up is then dropped in silence.
 */

#include "cruller_commands.h"

#include "common/intel_compute_slm.h"
#include "common/intel_l3_config.h"

#define __gen_address_type    struct cruller_address
#define __gen_user_data       struct cruller_batch
#define __gen_combine_address cruller_batch_address

#include "genxml/genX_pack.h"
#include "genxml/gen_macros.h"

#define PASTE_(a, b) a##b
#define PASTE(a, b)  PASTE_(a, b)

/* Packs a command from designated initialisers. */
#define EMIT(batch, name, ...)                                                 \
   PASTE(GENX(name), _pack)                                                    \
   (batch, cruller_batch_command_space(batch, PASTE(GENX(name), _length)),     \
    &(struct GENX(name)){PASTE(GENX(name), _header), __VA_ARGS__})

#define PACK(destination, name, ...)                                           \
   PASTE(GENX(name), _pack)                                                    \
   (NULL, destination, &(struct GENX(name)){__VA_ARGS__})

#define EMIT_REGISTER(batch, name, ...)                                        \
   do {                                                                        \
      uint32_t value;                                                          \
      PACK(&value, name, __VA_ARGS__);                                         \
      load_register(batch, PASTE(GENX(name), _num), value);                    \
   } while (0)

static void
load_register(struct cruller_batch *batch, uint32_t offset, uint32_t value)
{
   EMIT(batch, MI_LOAD_REGISTER_IMM, .RegisterOffset = offset,
        .DataDWord = value);
}

/* Every PIPE_CONTROL stalls the command streamer. Each generation demands that
 * of some kinds, and none is emitted while walkers should overlap. A stall
 * needs a companion: a flush, a write or a stall at the scoreboard.
 */
#define STALL(batch, ...)                                                      \
   EMIT(batch, PIPE_CONTROL, .CommandStreamerStallEnable = true, __VA_ARGS__)

/* Gen7's typed writes go through the render cache. */
static void
flush_writes(struct cruller_batch *batch)
{
   STALL(batch, .DCFlushEnable = true,
         .RenderTargetCacheFlushEnable = GFX_VER == 7);
}

static void
flush_all(struct cruller_batch *batch)
{
   STALL(batch, .DCFlushEnable = true, .RenderTargetCacheFlushEnable = true,
         .DepthCacheFlushEnable = true);
}

/* Caches are invalidated as the command is parsed, before its own stall, so
 * this must follow a flush. Gen7 reads the CURBE and the descriptors through
 * the vertex-fetch cache.
 */
static void
invalidate_all(struct cruller_batch *batch)
{
   STALL(batch, .StallAtPixelScoreboard = true,
         .TextureCacheInvalidationEnable = true,
         .ConstantCacheInvalidationEnable = true,
         .StateCacheInvalidationEnable = true,
         .InstructionCacheInvalidateEnable = true,
         .VFCacheInvalidationEnable = GFX_VER == 7);
}

static void
barrier(struct cruller_batch *batch)
{
   flush_writes(batch);
   STALL(batch, .StallAtPixelScoreboard = true,
         .TextureCacheInvalidationEnable = true,
         .ConstantCacheInvalidationEnable = true);
}

static void
select_pipeline(struct cruller_batch *batch)
{
#if GFX_VER == 8 || GFX_VER == 9
   /* The colour calculator's state must not be valid in GPGPU mode. */
   EMIT(batch, 3DSTATE_CC_STATE_POINTERS, .ColorCalcStatePointerValid = false);
#endif

   flush_all(batch);
   invalidate_all(batch);

#if GFX_VER >= 9
   EMIT(batch, PIPELINE_SELECT, .PipelineSelection = GPGPU, .MaskBits = 3);
#else
   EMIT(batch, PIPELINE_SELECT, .PipelineSelection = GPGPU);
#endif

#if GFX_VER == 9
   if (batch->screen->devinfo->platform == INTEL_PLATFORM_GLK) {
      EMIT_REGISTER(batch, SLICE_COMMON_ECO_CHICKEN1,
                    .GLKBarrierMode = GLK_BARRIER_MODE_GPGPU,
                    .GLKBarrierModeMask = true);
   }
#elif GFX_VER == 11
   /* By default, a context that can be preempted needs sampler headers. */
   EMIT_REGISTER(batch, SAMPLER_MODE,
                 .HeaderlessMessageforPreemptableContexts = true,
                 .HeaderlessMessageforPreemptableContextsMask = true);
   EMIT_REGISTER(batch, HALF_SLICE_CHICKEN7,
                 .EnabledTexelOffsetPrecisionFix = true,
                 .EnabledTexelOffsetPrecisionFixMask = true);
#endif
}

#if GFX_VER == 7
static void
write_l3_registers(struct cruller_batch *batch, const unsigned *ways)
{
   const bool is_bay_trail =
      batch->screen->devinfo->platform == INTEL_PLATFORM_BYT;
   const bool has_read_only = ways[INTEL_L3P_RO];

   /* A client with no ways must not be cached. */
   EMIT_REGISTER(batch, L3SQCREG1, .ConvertDC_UC = !ways[INTEL_L3P_DC],
                 .ConvertIS_UC = !has_read_only && !ways[INTEL_L3P_IS],
                 .ConvertC_UC = !has_read_only && !ways[INTEL_L3P_C],
                 .ConvertT_UC = !has_read_only && !ways[INTEL_L3P_T],
#if GFX_VERx10 == 70
                 .L3SQGeneralPriorityCreditInitialization =
                    is_bay_trail ? BYT_SQGPCI_DEFAULT : SQGPCI_DEFAULT,
#else
                 .L3SQGeneralPriorityCreditInitialization = SQGPCI_DEFAULT,
#endif
                 .L3SQHighPriorityCreditInitialization = SQHPCI_DEFAULT);

   /* SLM takes its ways from half of the banks, and the URB the same ways of
    * the other half. Bay Trail has one bank, and counts URB ways from 32.
    */
   EMIT_REGISTER(batch, L3CNTLREG2, .SLMEnable = ways[INTEL_L3P_SLM] > 0,
                 .URBLowBandwidth = ways[INTEL_L3P_SLM] && !is_bay_trail,
                 .URBAllocation = ways[INTEL_L3P_URB] - (is_bay_trail ? 32 : 0),
                 .ROAllocation = ways[INTEL_L3P_RO],
                 .DCAllocation = ways[INTEL_L3P_DC]);
   EMIT_REGISTER(batch, L3CNTLREG3, .ISAllocation = ways[INTEL_L3P_IS],
                 .CAllocation = ways[INTEL_L3P_C],
                 .TAllocation = ways[INTEL_L3P_T]);

#if GFX_VERx10 == 75
   /* i915 turns L3 atomics off, since they hang without a data partition. */
   EMIT_REGISTER(batch, SCRATCH1, .L3AtomicDisable = !ways[INTEL_L3P_DC]);
   EMIT_REGISTER(batch, CHICKEN3, .L3AtomicDisable = !ways[INTEL_L3P_DC],
                 .L3AtomicDisableMask = true);
#endif
}
#else
static void
write_l3_registers(struct cruller_batch *batch, const unsigned *ways)
{
   uint32_t value;

   PACK(&value, L3CNTLREG,
#if GFX_VER == 11
        .UseFullWays = true,
#else
        .SLMEnable = ways[INTEL_L3P_SLM] > 0,
#endif
        .URBAllocation = ways[INTEL_L3P_URB],
        .ROAllocation = ways[INTEL_L3P_RO], .DCAllocation = ways[INTEL_L3P_DC],
        .AllAllocation = ways[INTEL_L3P_ALL]);

   value |= CRULLER_L3_GPGPU_CREDIT_MODE;
   if (GFX_VER >= 9)
      value |= CRULLER_L3_ERROR_DETECTION;

   load_register(batch, GENX(L3CNTLREG_num), value);
}
#endif

static void
partition_l3(struct cruller_batch *batch, const struct intel_l3_config *config)
{
   /* The second flush waits for the invalidation. */
   flush_writes(batch);
   invalidate_all(batch);
   flush_writes(batch);
   write_l3_registers(batch, config->n);
}

#define SURFACE_MOCS_BIT   (GFX_VER == 7 ? 176 : 56)
#define STATELESS_MOCS_BIT (GFX_VER == 7 ? 36 : 112)

/* The uncached MOCS is zero on most parts, which genxml refuses to pack. So
 * the field is packed as cached, and changed here.
 */
static void
make_uncached(const struct isl_device *isl, uint32_t *dwords, unsigned bit)
{
   dwords[bit / 32] ^= (isl->mocs.internal ^ isl->mocs.uncached) << bit % 32;
}

static void
bypass_l3(const struct isl_device *isl, void *surface_state)
{
   make_uncached(isl, surface_state, SURFACE_MOCS_BIT);
}

/* Instructions and scratch are addressed from zero, and so need no new bases
 * when the program changes.
 */
static void
set_base_addresses(struct cruller_batch *batch, bool stateless_bypasses_l3)
{
   const struct isl_device *isl = &batch->screen->isl;
   struct cruller_bo *stream = batch->queue.open->stream;
   const uint32_t mocs = isl->mocs.internal;

   struct GENX(STATE_BASE_ADDRESS) bases = {
      GENX(STATE_BASE_ADDRESS_header),
      .StatelessDataPortAccessMOCS = mocs,
      .GeneralStateBaseAddressModifyEnable = true,
      .GeneralStateMOCS = mocs,
      .SurfaceStateBaseAddress = {stream, CRULLER_SURFACE_START},
      .SurfaceStateBaseAddressModifyEnable = true,
      .SurfaceStateMOCS = mocs,
      .DynamicStateBaseAddress = {stream, CRULLER_DYNAMIC_START},
      .DynamicStateBaseAddressModifyEnable = true,
      .DynamicStateMOCS = mocs,
      .IndirectObjectBaseAddressModifyEnable = true,
      .IndirectObjectMOCS = mocs,
      .InstructionBaseAddressModifyEnable = true,
      .InstructionMOCS = mocs,
   };

#if GFX_VER == 7
   /* A bound of zero means none, except to the border colour's pointer. */
   bases.GeneralStateAccessUpperBoundModifyEnable = true;
   bases.DynamicStateAccessUpperBound.offset = 0xfffff000;
   bases.DynamicStateAccessUpperBoundModifyEnable = true;
   bases.IndirectObjectAccessUpperBoundModifyEnable = true;
   bases.InstructionAccessUpperBoundModifyEnable = true;
#else
   const uint32_t all_pages = 0xfffff;

   bases.GeneralStateBufferSize = all_pages;
   bases.GeneralStateBufferSizeModifyEnable = true;
   bases.DynamicStateBufferSize = CRULLER_DYNAMIC_BYTES / CRULLER_PAGE_SIZE;
   bases.DynamicStateBufferSizeModifyEnable = true;
   bases.IndirectObjectBufferSize = all_pages;
   bases.IndirectObjectBufferSizeModifyEnable = true;
   bases.InstructionBufferSize = all_pages;
   bases.InstructionBuffersizeModifyEnable = true;
#endif
#if GFX_VER >= 9
   bases.BindlessSurfaceStateMOCS = mocs;
#endif
#if GFX_VER >= 11
   bases.BindlessSamplerStateMOCS = mocs;
#endif

   flush_all(batch);

   uint32_t *dwords =
      cruller_batch_command_space(batch, GENX(STATE_BASE_ADDRESS_length));
   GENX(STATE_BASE_ADDRESS_pack)(batch, dwords, &bases);
   if (stateless_bypasses_l3)
      make_uncached(isl, dwords, STATELESS_MOCS_BIT);

   invalidate_all(batch);
}

/* Ivy Bridge counts KiB up to 12. The others double from their smallest. */
#define MIN_SCRATCH_BYTES (GFX_VERx10 == 75 ? 2048 : 1024)
#define MAX_SCRATCH_BYTES (GFX_VERx10 == 70 ? 12 << 10 : 2 << 20)

static uint32_t
round_scratch_size(uint32_t bytes)
{
   if (bytes > MAX_SCRATCH_BYTES)
      return 0;

   bytes = align(bytes, MIN_SCRATCH_BYTES);
   return GFX_VERx10 == 70 ? bytes : util_next_power_of_two(bytes);
}

static uint32_t
encode_scratch_size(uint32_t bytes)
{
   const uint32_t units = MAX2(bytes / MIN_SCRATCH_BYTES, 1);

   return GFX_VERx10 == 70 ? units - 1 : util_logbase2(units);
}

static void
set_front_end(struct cruller_batch *batch,
              const struct cruller_pipeline_state *state)
{
   /* GPGPU threads use no URB entries, but from Gen8 zero is not allowed. */
   const uint32_t urb_entries = GFX_VER >= 8 ? 2 : 0;

   struct GENX(MEDIA_VFE_STATE) front_end = {
      GENX(MEDIA_VFE_STATE_header),
      .ScratchSpaceBasePointer = {state->scratch, 0, true},
      .PerThreadScratchSpace = encode_scratch_size(state->scratch_size),
      .MaximumNumberofThreads = batch->screen->num_threads - 1,
      .NumberofURBEntries = urb_entries,
      .URBEntryAllocationSize = urb_entries,
      .CURBEAllocationSize = state->curbe_registers,
   };

#if GFX_VER == 7
   front_end.GPGPUMode = true;
#endif
#if GFX_VER <= 8
   front_end.BypassGatewayControl = true;
#endif
#if GFX_VER <= 9
   front_end.ResetGatewayTimer =
      Resettingrelativetimerandlatchingtheglobaltimestamp;
#endif

   flush_writes(batch);
   GENX(MEDIA_VFE_STATE_pack)
   (batch, cruller_batch_command_space(batch, GENX(MEDIA_VFE_STATE_length)),
    &front_end);

   /* A descriptor is loaded only after one of these. */
   EMIT(batch, MEDIA_STATE_FLUSH, .InterfaceDescriptorOffset = 0);
}

static void
load_descriptor(struct cruller_batch *batch,
                const struct cruller_walker *walker, uint32_t num_threads)
{
   uint32_t offset;
   uint32_t *map =
      cruller_batch_dynamic_space(batch, CRULLER_DESCRIPTOR_BYTES, &offset);

   /* The counts only prefetch. That of samplers must be zero on Gen11. */
   PACK(map, INTERFACE_DESCRIPTOR_DATA,
        .KernelStartPointer =
           cruller_batch_address(batch, map, walker->code, 0),
        .FloatingPointMode = IEEE754, .RoundingMode = RTNE,
#if GFX_VER >= 8
        .DenormMode = SetByKernel,
#endif
#if GFX_VERx10 >= 75
        .CrossThreadConstantDataReadLength = walker->cross_thread_registers,
#endif
        .ConstantURBEntryReadLength = walker->per_thread_registers,
        .SamplerStatePointer = walker->samplers,
        .BindingTablePointer = walker->binding_table,
        .BindingTableEntryCount = MIN2(walker->num_bindings, 31),
        .SamplerCount =
           GFX_VER == 11 ? 0 : DIV_ROUND_UP(MIN2(walker->num_samplers, 16), 4),
        .NumberofThreadsinGPGPUThreadGroup = num_threads,
        .SharedLocalMemorySize =
           intel_compute_slm_encode_size(GFX_VER, walker->local_bytes),
        .BarrierEnable = walker->uses_barrier);

   EMIT(batch, MEDIA_INTERFACE_DESCRIPTOR_LOAD,
        .InterfaceDescriptorTotalLength =
           GENX(INTERFACE_DESCRIPTOR_DATA_length) * 4,
        .InterfaceDescriptorDataStartAddress = offset);
}

static void
walk(struct cruller_batch *batch, const struct cruller_walker *walker)
{
   const uint32_t width = walker->simd_width;
   const uint32_t num_threads = DIV_ROUND_UP(walker->group_size, width);
   const uint32_t last_lanes = walker->group_size - (num_threads - 1) * width;

   if (walker->curbe_bytes) {
      EMIT(batch, MEDIA_CURBE_LOAD, .CURBETotalDataLength = walker->curbe_bytes,
           .CURBEDataStartAddress = walker->curbe);
   }

   load_descriptor(batch, walker, num_threads);

   EMIT(batch, GPGPU_WALKER, .SIMDSize = width / 16,
        .ThreadWidthCounterMaximum = num_threads - 1,
        .ThreadGroupIDXDimension = walker->num_groups[0],
        .ThreadGroupIDYDimension = walker->num_groups[1],
        .ThreadGroupIDZDimension = walker->num_groups[2],
        .RightExecutionMask = BITFIELD_MASK(last_lanes),
        .BottomExecutionMask = UINT32_MAX);
   EMIT(batch, MEDIA_STATE_FLUSH, .InterfaceDescriptorOffset = 0);
}

/* From Gen9, a post-sync write needs a stall in a command of its own. */
static void
write_timestamp(struct cruller_batch *batch, struct cruller_address address)
{
   flush_writes(batch);
   STALL(batch, .PostSyncOperation = WriteTimestamp, .Address = address);
}

static void
end_batch(struct cruller_batch *batch, struct cruller_address address,
          uint32_t tag)
{
   flush_writes(batch);
   STALL(batch, .PostSyncOperation = WriteImmediateData, .Address = address,
         .ImmediateData = tag);
   EMIT(batch, MI_BATCH_BUFFER_END, );

   /* i915 wants a whole number of qwords. */
   if (batch->command_bytes % 8)
      EMIT(batch, MI_NOOP, );
}

static uint32_t
address_mode(uint32_t flags)
{
   const uint32_t mode = flags & CRULLER_SAMPLER_ADDRESS_MASK;

   if (mode == CRULLER_SAMPLER_CLAMP)
      return TCM_CLAMP_BORDER;

   /* Unnormalised coordinates can only be clamped. */
   if (flags & CRULLER_SAMPLER_NORMALIZED) {
      if (mode == CRULLER_SAMPLER_REPEAT)
         return TCM_WRAP;
      if (mode == CRULLER_SAMPLER_MIRRORED_REPEAT)
         return TCM_MIRROR;
   }

   return TCM_CLAMP;
}

static void
pack_sampler(void *state, uint32_t flags)
{
   const bool linear = flags & CRULLER_SAMPLER_LINEAR;
   const uint32_t filter = linear ? MAPFILTER_LINEAR : MAPFILTER_NEAREST;
   const uint32_t mode = address_mode(flags);

   PACK(state, SAMPLER_STATE, .MinModeFilter = filter, .MagModeFilter = filter,
        .MipModeFilter = MIPFILTER_NONE, .TCXAddressControlMode = mode,
        .TCYAddressControlMode = mode, .TCZAddressControlMode = mode,
#if GFX_VER >= 8
        .LODPreClampMode = CLAMP_MODE_OGL,
#else
        .LODPreClampEnable = true,
#endif
        .NonnormalizedCoordinateEnable = !(flags & CRULLER_SAMPLER_NORMALIZED),
        .UAddressMinFilterRoundingEnable = linear,
        .UAddressMagFilterRoundingEnable = linear,
        .VAddressMinFilterRoundingEnable = linear,
        .VAddressMagFilterRoundingEnable = linear,
        .RAddressMinFilterRoundingEnable = linear,
        .RAddressMagFilterRoundingEnable = linear);
}

const struct cruller_commands genX(cruller_commands) = {
   .select_pipeline = select_pipeline,
   .partition_l3 = partition_l3,
   .set_base_addresses = set_base_addresses,
   .set_front_end = set_front_end,
   .walk = walk,
   .barrier = barrier,
   .write_timestamp = write_timestamp,
   .end_batch = end_batch,
   .bypass_l3 = bypass_l3,
   .pack_sampler = pack_sampler,
   .round_scratch_size = round_scratch_size,
};
