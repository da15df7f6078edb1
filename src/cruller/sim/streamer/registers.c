/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The registers that a batch can reach, and the rules on the L3's partitions.
 */

#include "internal.h"

#define L3_SLM_ENABLE        (1u << 0)
#define L3_URB_LOW_BANDWIDTH (1u << 7)
#define L3_ERROR_BIT         (1u << 9)
#define BARRIER_MODE_HULL    (1u << 7)

/* What SLM takes of an Ivy Bridge's or a Haswell's L3, in ways. */
#define SLM_WAYS 16

/* Beside the L3's partitions and the general purpose registers, those that
 * hardware or i915 opens to a batch from Gen8 on.
 */
static const struct open_register {
   uint32_t offset;
   uint8_t first_verx10, last_verx10;

   /* Its upper half says which bits of the lower half to change. */
   bool masked;
} open_registers[] = {
   {0x20d8, 80, 110, true},  /* CS_DEBUG_MODE2 */
   {0x2248, 80, 110, false}, /* CTX_PREEMPT_REG */
   {SIM_DISPATCH_DIM_X, 70, 110, false},
   {SIM_DISPATCH_DIM_X + 4, 70, 110, false},
   {SIM_DISPATCH_DIM_X + 8, 70, 110, false},
   {SIM_CS_CHICKEN1, 90, 110, true},
   {0x7000, 80, 110, true}, /* CACHE_MODE_0 */
   {0x7004, 80, 110, true}, /* CACHE_MODE_1 */
   {SIM_L3CNTLREG, 80, 110, false},
   {0x7304, 90, 90, true}, /* HDC_CHICKEN1 */
   {SIM_ECO_CHICKEN1, 90, 110, true},
   {0xb0a4, 110, 110, false}, /* TCCNTLREG */
   {0xb118, 80, 110, false},  /* L3SQCREG4 */
   {0xe18c, 110, 110, true},  /* SAMPLER_MODE */
   {0xe194, 110, 110, true},  /* HALF_SLICE_CHICKEN7 */
   {SIM_ROW_CHICKEN3, 75, 75, true},
};

struct sim_state *
sim_state_create(const struct sim_gpu *gpu)
{
   struct sim_state *state = malloc(sizeof(*state));

   if (state)
      sim_state_reset(state, gpu);
   return state;
}

void
sim_state_reset(struct sim_state *state, const struct sim_gpu *gpu)
{
   memset(state, 0, sizeof(*state));

   /* i915 starts Haswell with its L3 atomics off. */
   if (gpu->platform == SIM_HSW) {
      state->registers[state->num_registers++] =
         (struct sim_register){SIM_SCRATCH1, SIM_SCRATCH1_NO_ATOMICS};
      state->registers[state->num_registers++] =
         (struct sim_register){SIM_ROW_CHICKEN3, SIM_CHICKEN3_NO_ATOMICS};
   }
   if (gpu->target.verx10 >= 90) {
      state->registers[state->num_registers++] = (struct sim_register){
         SIM_CS_CHICKEN1,
         gpu->target.verx10 == 90 ? SIM_YIELD_BETWEEN_COMMANDS
                                  : SIM_YIELD_BETWEEN_GROUPS,
      };
   }
}

static struct sim_register *
find_register(struct sim_state *state, uint32_t offset)
{
   for (unsigned i = 0; i < state->num_registers; i++) {
      if (state->registers[i].offset == offset)
         return &state->registers[i];
   }
   return NULL;
}

uint32_t
sim_register_read(const struct sim_stream *stream, uint32_t offset)
{
   offset &= SIM_REGISTER_MASK;
   if (offset == SIM_TIMESTAMP || offset == SIM_CONTEXT_TIMESTAMP)
      return sim_engine_timestamp(stream->engine);
   if (offset == SIM_TIMESTAMP + 4)
      return sim_engine_timestamp(stream->engine) >> 32;

   const struct sim_register *known = find_register(stream->state, offset);
   return known ? known->value : 0;
}

static const struct open_register *
find_open_register(unsigned verx10, uint32_t offset)
{
   for (unsigned i = 0; i < ARRAY_SIZE(open_registers); i++) {
      const struct open_register *open = &open_registers[i];

      if (open->offset == offset && verx10 >= open->first_verx10 &&
          verx10 <= open->last_verx10)
         return open;
   }
   return NULL;
}

static bool
check_repartition(struct sim_stream *stream)
{
   SIM_REQUIRE(!stream->dirty, stream->fault, BUSY_STATE_CHANGE,
               "the L3 is repartitioned without a stalling flush since the "
               "last walker");
   SIM_REQUIRE(!stream->filled && !stream->invalidating, stream->fault,
               L3_SEQUENCE,
               "the L3 is repartitioned without an invalidation of the "
               "read-only caches, and a stalling flush after it");
   return true;
}

bool
sim_register_write(struct sim_stream *stream, uint32_t offset, uint32_t value)
{
   struct sim_state *state = stream->state;

   offset &= SIM_REGISTER_MASK;
   const struct open_register *open =
      find_open_register(stream->verx10, offset);
   const uint32_t old = sim_register_read(stream, offset);

   /* Silicon drops the write. */
   if (stream->verx10 < 80 ? stream->batch->refusal != NULL
                           : !open && offset - SIM_GPR >= 0x80) {
      SIM_REQUIRE(false, stream->fault, UNPRIVILEGED_REGISTER,
                  "the batch has no right to write register 0x%x", offset);
      return true;
   }

   if (open && open->masked) {
      if (offset == SIM_ECO_CHICKEN1 && (value >> 16 & BARRIER_MODE_HULL))
         state->barrier_mode_set = true;
      value = (old & ~(value >> 16)) | (value & value >> 16);
   }
   if (value != old &&
       (offset == SIM_L3CNTLREG || offset == SIM_L3CNTLREG2 ||
        offset == SIM_L3CNTLREG3) &&
       !check_repartition(stream))
      return false;

   struct sim_register *known = find_register(state, offset);
   if (!known && state->num_registers < SIM_MAX_REGISTERS)
      known = &state->registers[state->num_registers++];
   if (known)
      *known = (struct sim_register){offset, value};
   return true;
}

bool
sim_registers_check(struct sim_stream *stream, struct eu_dispatch *dispatch)
{
   const enum sim_platform platform = stream->gpu->platform;
   const uint32_t l3 = sim_register_read(
      stream, stream->verx10 >= 80 ? SIM_L3CNTLREG : SIM_L3CNTLREG2);

   dispatch->slm_partitioned = stream->verx10 >= 110 || (l3 & L3_SLM_ENABLE);

   if ((platform == SIM_IVB || platform == SIM_HSW) && (l3 & L3_SLM_ENABLE)) {
      SIM_REQUIRE((l3 & L3_URB_LOW_BANDWIDTH) && (l3 >> 1 & 0x3f) == SLM_WAYS,
                  stream->fault, L3_URB_SHARE,
                  "L3CNTLREG2 is 0x%08x: SLM needs an equal, low-bandwidth "
                  "share for the URB",
                  l3);
   }
   if (platform == SIM_HSW) {
      const bool has_data_cache = l3 >> 21 & 0x3f;

      SIM_REQUIRE(has_data_cache || (sim_register_read(stream, SIM_SCRATCH1) &
                                     SIM_SCRATCH1_NO_ATOMICS),
                  stream->fault, L3_ATOMICS,
                  "L3 atomics are on without a partition for the data cache");
   }
   if ((platform == SIM_SKL || stream->verx10 >= 110) && l3) {
      SIM_REQUIRE(l3 & L3_ERROR_BIT, stream->fault, L3_ERROR_BIT,
                  "L3CNTLREG is 0x%08x, without bit 9", l3);
   }
   if (platform == SIM_GLK && dispatch->barrier_enable) {
      SIM_REQUIRE(
         !(sim_register_read(stream, SIM_ECO_CHICKEN1) & BARRIER_MODE_HULL),
         stream->fault, BARRIER_MODE, "barriers are in the hull shader's mode");
      SIM_REQUIRE(stream->state->barrier_mode_set, stream->fault,
                  BARRIER_MODE_UNSET,
                  "the barrier mode was not set after PIPELINE_SELECT");
   }
   return true;
}
