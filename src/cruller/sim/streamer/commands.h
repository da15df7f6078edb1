/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The numbers of the render engine's commands and registers.
 */

#pragma once

#include <stdint.h>

/* The upper half of a command's first dword, less its flags. */
enum sim_opcode {
   SIM_MI_NOOP = 0x00 << 7,
   SIM_MI_USER_INTERRUPT = 0x02 << 7,
   SIM_MI_WAIT_FOR_EVENT = 0x03 << 7,
   SIM_MI_ARB_CHECK = 0x05 << 7,
   SIM_MI_ARB_ON_OFF = 0x08 << 7,
   SIM_MI_BATCH_BUFFER_END = 0x0a << 7,
   SIM_MI_SEMAPHORE_MBOX = 0x16 << 7,
   SIM_MI_SET_CONTEXT = 0x18 << 7,
   SIM_MI_MATH = 0x1a << 7,
   SIM_MI_SEMAPHORE_WAIT = 0x1c << 7,
   SIM_MI_STORE_DATA_IMM = 0x20 << 7,
   SIM_MI_STORE_DATA_INDEX = 0x21 << 7,
   SIM_MI_LOAD_REGISTER_IMM = 0x22 << 7,
   SIM_MI_UPDATE_GTT = 0x23 << 7,
   SIM_MI_STORE_REGISTER_MEM = 0x24 << 7,
   SIM_MI_LOAD_REGISTER_MEM = 0x29 << 7,
   SIM_MI_LOAD_REGISTER_REG = 0x2a << 7,
   SIM_MI_BATCH_BUFFER_START = 0x31 << 7,

   SIM_STATE_BASE_ADDRESS = 0x6101,
   SIM_STATE_SIP = 0x6102,
   SIM_GPGPU_CSR_BASE_ADDRESS = 0x6104,
   SIM_PIPELINE_SELECT = 0x6904,
   SIM_MEDIA_VFE_STATE = 0x7000,
   SIM_MEDIA_CURBE_LOAD = 0x7001,
   SIM_MEDIA_INTERFACE_DESCRIPTOR_LOAD = 0x7002,
   SIM_MEDIA_STATE_FLUSH = 0x7004,
   SIM_GPGPU_WALKER = 0x7105,
   SIM_3DSTATE_CC_STATE_POINTERS = 0x780e,
   SIM_PIPE_CONTROL = 0x7a00,
};

#define SIM_MAX_COMMAND_LENGTH 257

static inline unsigned
sim_opcode(uint32_t header)
{
   return header >> 29 ? header >> 16 : (header >> 16) & 0xff80;
}

/* In dwords. Zero if the command is not for this engine. */
static inline unsigned
sim_command_length(uint32_t header)
{
   switch (header >> 29) {
   case 0:
      return header >> 23 < 0x10 ? 1 : (header & 0xff) + 2;
   case 3:
      return (header >> 27 & 3) == 1 ? 1 : (header & 0xff) + 2;
   default:
      return 0;
   }
}

#define SIM_MI_GLOBAL_GTT (1u << 22)

/* The second dword of PIPE_CONTROL. */
enum {
   SIM_PC_DEPTH_FLUSH = 1 << 0,
   SIM_PC_SCOREBOARD_STALL = 1 << 1,
   SIM_PC_STATE_INVALIDATE = 1 << 2,
   SIM_PC_CONSTANT_INVALIDATE = 1 << 3,
   SIM_PC_VF_INVALIDATE = 1 << 4,
   SIM_PC_DATA_FLUSH = 1 << 5,
   SIM_PC_NOTIFY = 1 << 8,
   SIM_PC_TEXTURE_INVALIDATE = 1 << 10,
   SIM_PC_INSTRUCTION_INVALIDATE = 1 << 11,
   SIM_PC_RENDER_FLUSH = 1 << 12,
   SIM_PC_DEPTH_STALL = 1 << 13,
   SIM_PC_WRITE_IMMEDIATE = 1 << 14,
   SIM_PC_WRITE_TIMESTAMP = 3 << 14,
   SIM_PC_POST_SYNC = 3 << 14,
   SIM_PC_CS_STALL = 1 << 20,
   SIM_PC_STORE_DATA_INDEX = 1 << 21,
   SIM_PC_REGISTER_WRITE = 1 << 23,
   SIM_PC_GLOBAL_GTT = 1 << 24,
};

#define SIM_REGISTER_MASK 0x7ffffc

enum {
   SIM_TIMESTAMP = 0x2358,
   SIM_CONTEXT_TIMESTAMP = 0x23a8,
   SIM_DISPATCH_DIM_X = 0x2500,
   SIM_CS_CHICKEN1 = 0x2580,
   SIM_GPR = 0x2600,
   SIM_L3CNTLREG = 0x7034,
   SIM_ECO_CHICKEN1 = 0x731c,
   SIM_L3SQCREG1 = 0xb010,
   SIM_L3CNTLREG2 = 0xb020,
   SIM_L3CNTLREG3 = 0xb024,
   SIM_SCRATCH1 = 0xb038,
   SIM_ROW_CHICKEN3 = 0xe49c,
};

#define SIM_SCRATCH1_NO_ATOMICS (1u << 27)
#define SIM_CHICKEN3_NO_ATOMICS (1u << 6)

/* Where a walker can be preempted, in CS_CHICKEN1. */
#define SIM_YIELD_LEVEL            0x6
#define SIM_YIELD_BETWEEN_GROUPS   0x2
#define SIM_YIELD_BETWEEN_COMMANDS 0x4
