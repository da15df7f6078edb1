/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The kernel's command parser on Gen7 and Gen7.5.
 *
 * Only a batch that it accepts may write registers. One that it refuses is
 * still submitted, and runs without privilege; one that it cannot read is an
 * error. The facts are those of i915_cmd_parser.c, version 10.
 */

#include "internal.h"
#include "streamer/commands.h"

static const struct register_range {
   uint32_t first, last;
   bool haswell_only;

   /* If not zero, the only bits that may be set, and only by an immediate. */
   uint32_t allowed_bits;
} registers[] = {
   {0x2290, 0x2294},
   {0x2300, 0x235c},
   {0x2400, 0x240c},
   {0x2420, 0x2420},
   {0x2430, 0x2440},
   {SIM_DISPATCH_DIM_X, SIM_DISPATCH_DIM_X + 8},
   {0x5200, 0x521c},
   {0x5240, 0x525c},
   {0x5280, 0x528c},
   {SIM_L3SQCREG1, SIM_L3SQCREG1},
   {SIM_L3CNTLREG2, SIM_L3CNTLREG3},
   {SIM_GPR, SIM_GPR + 0x7c, true},
   {SIM_SCRATCH1, SIM_SCRATCH1, true, SIM_SCRATCH1_NO_ATOMICS},
   {SIM_ROW_CHICKEN3, SIM_ROW_CHICKEN3, true,
    SIM_CHICKEN3_NO_ATOMICS * 0x10001},
};

/* `value` is NULL where it is not in the batch. */
static bool
register_allowed(const struct sim_gpu *gpu, uint32_t dword,
                 const uint32_t *value)
{
   const uint32_t offset = dword & SIM_REGISTER_MASK;

   for (unsigned i = 0; i < ARRAY_SIZE(registers); i++) {
      const struct register_range *range = &registers[i];

      if (offset < range->first || offset > range->last)
         continue;
      if (range->haswell_only && gpu->platform != SIM_HSW)
         return false;
      return !range->allowed_bits ||
             (value && !(*value & ~range->allowed_bits));
   }
   return false;
}

static const char *
check_command(const struct sim_gpu *gpu, const uint32_t *dw, unsigned length)
{
   const char *const unlisted = "it names a register that i915 does not list";
   const char *const global = "it addresses the global GTT";

   switch (sim_opcode(dw[0])) {
   case SIM_MI_USER_INTERRUPT:
   case SIM_MI_WAIT_FOR_EVENT:
   case SIM_MI_ARB_ON_OFF:
   case SIM_MI_SEMAPHORE_MBOX:
   case SIM_MI_SET_CONTEXT:
   case SIM_MI_STORE_DATA_INDEX:
   case SIM_MI_UPDATE_GTT:
      return "it has a command that is reserved for the kernel";

   case SIM_MI_BATCH_BUFFER_START:
      return "it chains to another batch";

   case SIM_MI_LOAD_REGISTER_IMM:
      for (unsigned i = 1; i < length; i += 2) {
         if (!register_allowed(gpu, dw[i], i + 1 < length ? &dw[i + 1] : NULL))
            return unlisted;
      }
      return NULL;

   case SIM_MI_LOAD_REGISTER_REG:
      for (unsigned i = 1; i < length; i++) {
         if (!register_allowed(gpu, dw[i], NULL))
            return unlisted;
      }
      return NULL;

   case SIM_MI_LOAD_REGISTER_MEM:
      if (!register_allowed(gpu, dw[1], NULL))
         return unlisted;
      return dw[0] & SIM_MI_GLOBAL_GTT ? global : NULL;

   case SIM_MI_STORE_REGISTER_MEM:
      if (!register_allowed(gpu, dw[1], &(uint32_t){0}))
         return unlisted;
      return dw[0] & SIM_MI_GLOBAL_GTT ? global : NULL;

   case SIM_MI_STORE_DATA_IMM:
      return dw[0] & SIM_MI_GLOBAL_GTT ? global : NULL;

   case SIM_MEDIA_VFE_STATE:
      return length < 3 || (dw[2] & 0x18)
                ? "it lets the gateway reach registers"
                : NULL;

   case SIM_PIPE_CONTROL:
      if (dw[1] & (SIM_PC_REGISTER_WRITE | SIM_PC_NOTIFY))
         return "a PIPE_CONTROL writes a register or raises an interrupt";
      return (dw[1] & SIM_PC_POST_SYNC) &&
                   (dw[1] & (SIM_PC_GLOBAL_GTT | SIM_PC_STORE_DATA_INDEX))
                ? global
                : NULL;

   default:
      return NULL;
   }
}

int
sim_parse_commands(const struct sim_gpu *gpu, const uint32_t *dwords,
                   uint64_t count, const char **refusal)
{
   *refusal = NULL;

   for (uint64_t at = 0; at < count;) {
      if (dwords[at] == (uint32_t)SIM_MI_BATCH_BUFFER_END << 16)
         return 0;

      unsigned length = sim_command_length(dwords[at]);
      if (!length || length > count - at)
         return -EINVAL;

      *refusal = check_command(gpu, &dwords[at], length);
      if (*refusal)
         return 0;
      at += length;
   }
   return -EINVAL;
}
