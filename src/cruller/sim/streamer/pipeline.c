/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Stalls, flushes, and the state that no walker may be running under when it
 * changes.
 *
 * Caches hold no data here. The stream records which of them would be dirty,
 * filled or stale, and the rules are stated on that.
 */

#include "internal.h"

#define PIPELINE_GPGPU 2
#define MODIFY         1u

#define INVALIDATIONS                                                          \
   (SIM_PC_STATE_INVALIDATE | SIM_PC_CONSTANT_INVALIDATE |                     \
    SIM_PC_VF_INVALIDATE | SIM_PC_TEXTURE_INVALIDATE |                         \
    SIM_PC_INSTRUCTION_INVALIDATE)
#define FLUSHES (SIM_PC_DEPTH_FLUSH | SIM_PC_DATA_FLUSH | SIM_PC_RENDER_FLUSH)

static bool
check_stalls(struct sim_stream *stream, uint32_t flags)
{
   struct eu_fault *fault = stream->fault;
   const unsigned verx10 = stream->verx10;
   const bool stalls = flags & SIM_PC_CS_STALL, gpgpu = stream->state->gpgpu;

   if (verx10 <= 80) {
      SIM_REQUIRE(
         !stalls || (flags & (FLUSHES | SIM_PC_POST_SYNC | SIM_PC_DEPTH_STALL |
                              SIM_PC_SCOREBOARD_STALL)),
         fault, STALL_COMPANION,
         "a CS stall needs a flush, a post-sync write or another stall");
      SIM_REQUIRE(!(flags & SIM_PC_STATE_INVALIDATE) || stalls || !stream->busy,
                  fault, STALL_FOR_STATE,
                  "the state cache is invalidated under a running walker");
   }

   if (verx10 == 70) {
      if (stalls)
         stream->pipe_controls_without_stall = 0;
      else if (flags & ~INVALIDATIONS)
         stream->pipe_controls_without_stall++;
      SIM_REQUIRE(stream->pipe_controls_without_stall < 4, fault,
                  STALL_EVERY_FOURTH, "it is the fourth without a CS stall");
   }

   if (verx10 == 80 && gpgpu) {
      SIM_REQUIRE(stalls || !(flags & (FLUSHES | SIM_PC_POST_SYNC |
                                       SIM_PC_DEPTH_STALL | SIM_PC_NOTIFY)),
                  fault, STALL_FOR_FLUSH,
                  "a flush or a post-sync write needs a CS stall");
   }
   if (verx10 >= 90 && gpgpu) {
      SIM_REQUIRE(stalls || !(flags & SIM_PC_TEXTURE_INVALIDATE), fault,
                  STALL_FOR_TEXTURES,
                  "a texture invalidation needs a CS stall");
   }
   if (verx10 == 90 && gpgpu && (flags & SIM_PC_POST_SYNC)) {
      SIM_REQUIRE(stream->previous_opcode == SIM_PIPE_CONTROL &&
                     (stream->previous_pipe_control & SIM_PC_CS_STALL),
                  fault, STALL_FOR_POST_SYNC,
                  "a post-sync write needs a separate CS stall before it");
   }
   return true;
}

static bool
post_sync_write(struct sim_stream *stream, const uint32_t *dw)
{
   const unsigned data = stream->verx10 >= 80 ? 4 : 3;
   const uint64_t address = sim_command_address(stream, &dw[2]);

   SIM_REQUIRE(!(dw[1] & (SIM_PC_GLOBAL_GTT | SIM_PC_STORE_DATA_INDEX |
                          SIM_PC_REGISTER_WRITE)),
               stream->fault, GLOBAL_GTT,
               "its post-sync write leaves the context's address space");

   if ((dw[1] & SIM_PC_POST_SYNC) == SIM_PC_WRITE_IMMEDIATE) {
      SIM_REQUIRE(!stream->dirty, stream->fault, FLUSH_FOR_SIGNAL,
                  "it signals before a walker's writes have been flushed");
      return sim_memory_write(
         &stream->batch->memory, address & ~3ull, &dw[data],
         4ull * (sim_command_length(dw[0]) - data), stream->fault);
   }

   /* The other kind counts pixels. */
   const uint64_t value = (dw[1] & SIM_PC_POST_SYNC) == SIM_PC_WRITE_TIMESTAMP
                             ? sim_engine_timestamp(stream->engine)
                             : 0;
   return sim_memory_write(&stream->batch->memory, address & ~7ull, &value, 8,
                           stream->fault);
}

bool
sim_pipe_control(struct sim_stream *stream, const uint32_t *dw)
{
   const uint32_t flags = dw[1];

   if (!check_stalls(stream, flags))
      return false;
   stream->previous_pipe_control = flags;

   if ((flags & (SIM_PC_CS_STALL | SIM_PC_POST_SYNC)) &&
       !sim_dispatch_drain(stream))
      return false;
   if (flags & SIM_PC_CS_STALL)
      stream->busy = false;
   if ((flags & SIM_PC_DATA_FLUSH) && !stream->busy) {
      stream->dirty = false;
      stream->invalidating &= !(flags & SIM_PC_CS_STALL);
   }

   /* A running walker would fill the caches again. */
   stream->stale &= ~flags;
   if (!stream->busy) {
      stream->invalidating |= (stream->filled & flags) != 0;
      stream->filled &= ~flags;
      if (flags & SIM_PC_TEXTURE_INVALIDATE)
         util_dynarray_clear(&stream->textures);
   }
   if (flags & SIM_PC_VF_INVALIDATE)
      util_dynarray_clear(&stream->fetched);

   return !(flags & SIM_PC_POST_SYNC) || post_sync_write(stream, dw);
}

bool
sim_cc_state_pointers(struct sim_stream *stream, const uint32_t *dw)
{
   stream->state->cc_pointer_cleared = !(dw[1] & 1);
   return true;
}

bool
sim_pipeline_select(struct sim_stream *stream, const uint32_t *dw)
{
   struct sim_state *state = stream->state;
   const bool gpgpu = (dw[0] & 3) == PIPELINE_GPGPU;

   /* From Gen9, a field changes only if its mask bits are set. */
   if (stream->verx10 >= 90 && (dw[0] >> 8 & 3) != 3)
      return true;

   SIM_REQUIRE(gpgpu == state->gpgpu || !stream->busy, stream->fault,
               BUSY_STATE_CHANGE,
               "the pipeline changes under a running walker");
   SIM_REQUIRE(!stream->dirty && !stream->filled, stream->fault,
               SELECT_SEQUENCE,
               "it must follow a stalling flush, and then an invalidation");
   if (gpgpu && !state->gpgpu) {
      SIM_REQUIRE(stream->verx10 < 80 || stream->verx10 > 90 ||
                     state->cc_pointer_cleared,
                  stream->fault, SELECT_CC_POINTER,
                  "3DSTATE_CC_STATE_POINTERS has not been marked invalid");
      state->barrier_mode_set = false;
   }
   state->gpgpu = gpgpu;
   return true;
}

/* The dwords of each heap's base and limit, on Gen7 and from Gen8. */
static const struct {
   uint8_t base, limit;
} heap_dwords[2][SIM_HEAP_COUNT] = {
   {{1, 6}, {2, 0}, {3, 7}, {4, 8}, {5, 9}},
   {{1, 12}, {4, 0}, {6, 13}, {8, 14}, {10, 15}},
};

bool
sim_state_base_address(struct sim_stream *stream, const uint32_t *dw)
{
   struct sim_state *state = stream->state;
   const unsigned verx10 = stream->verx10;
   const bool wide = verx10 >= 80;
   const unsigned length = verx10 >= 110 ? 22 : verx10 >= 90 ? 19 : 16;

   SIM_REQUIRE(!wide || sim_command_length(dw[0]) == length, stream->fault,
               COMMAND_LENGTH, "it must be %u dwords long", length);
   SIM_REQUIRE(!stream->busy, stream->fault, BUSY_STATE_CHANGE,
               "the bases change under a running walker");
   SIM_REQUIRE(!stream->dirty, stream->fault, BASE_FLUSH,
               "no flush of the data cache comes before it");
   SIM_REQUIRE(!wide || verx10 > 90 || !dw[15] || (dw[15] & MODIFY),
               stream->fault, HEAP_SIZE,
               "the instruction heap has a size without its modify bit");

   for (unsigned i = 0; i < SIM_HEAP_COUNT; i++) {
      const uint32_t *base = &dw[heap_dwords[wide][i].base];
      const unsigned limit = heap_dwords[wide][i].limit;

      if (*base & MODIFY) {
         state->heap_bases[i] = sim_command_address(stream, base) & ~0xfffull;
         state->heap_mocs[i] = wide ? *base >> 4 & 0x7f : *base >> 8 & 0xf;
      }
      if (limit && (dw[limit] & MODIFY))
         state->heap_limits[i] = dw[limit] & ~0xfffu;
   }
   state->stateless_mocs = wide ? dw[3] >> 16 & 0x7f : dw[1] >> 4 & 0xf;
   state->has_bases = true;

   if (wide) {
      stream->stale = SIM_PC_STATE_INVALIDATE | SIM_PC_TEXTURE_INVALIDATE |
                      SIM_PC_CONSTANT_INVALIDATE;
   }
   return true;
}

struct eu_heap
sim_heap(const struct sim_stream *stream, enum sim_heap heap)
{
   const uint64_t base = stream->state->heap_bases[heap];
   const uint64_t limit = stream->state->heap_limits[heap];

   if (heap == SIM_HEAP_SURFACE)
      return (struct eu_heap){base, UINT64_MAX};
   if (stream->verx10 >= 80)
      return (struct eu_heap){base, limit};

   /* Gen7 takes a bound of zero for none. */
   return (struct eu_heap){base, limit ? MAX2(limit, base) - base : UINT64_MAX};
}
