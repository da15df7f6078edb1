/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Short spellings of operands and instructions, for tables of test cases.
 */

#pragma once

#include "isa.h"

#define T(type) ISA_TYPE_##type

/* r<nr>.<byte><vstride;width,hstride>:type. A destination uses the hstride. */
#define REGION(number, byte, v, w, h, t, ...)                                  \
   {                                                                           \
      .file = ISA_FILE_GRF, .type = T(t), .nr = (number), .subnr = (byte),     \
      .vstride = (v), .width = (w), .hstride = (h), __VA_ARGS__                \
   }

#define R(nr, type, ...)     REGION(nr, 0, 4, 4, 1, type, __VA_ARGS__)
#define SCALAR(nr, at, type) REGION(nr, at, 0, 1, 0, type)
#define DST(nr, at, h, type) REGION(nr, at, 0, 0, h, type)
#define IMM(value, t)                                                          \
   {                                                                           \
      .file = ISA_FILE_IMM, .type = T(t), .imm = (value)                       \
   }
#define ARF(kind, t)                                                           \
   {                                                                           \
      .type = T(t), .nr = ISA_ARF_##kind                                       \
   }
#define INDIRECT(v, w, h, t) REGION(0, 0, v, w, h, t, .indirect = true)

/* The operands, the destination first, and then any other members. */
#define INST(op, size, ...)                                                    \
   {                                                                           \
      .opcode = ISA_OP_##op, .exec_size = (size), .dst = __VA_ARGS__           \
   }

#define IVB                                                                    \
   {                                                                           \
      70, false                                                                \
   }
#define BYT                                                                    \
   {                                                                           \
      70, true                                                                 \
   }
#define HSW                                                                    \
   {                                                                           \
      75, false                                                                \
   }
#define BDW                                                                    \
   {                                                                           \
      80, false                                                                \
   }
#define CHV                                                                    \
   {                                                                           \
      80, true                                                                 \
   }
#define SKL                                                                    \
   {                                                                           \
      90, false                                                                \
   }
#define BXT                                                                    \
   {                                                                           \
      90, true                                                                 \
   }
#define ICL                                                                    \
   {                                                                           \
      110, false                                                               \
   }
#define NONE                                                                   \
   {                                                                           \
      0, false                                                                 \
   }

static const struct cruller_target all_targets[] = {
   IVB, BYT, HSW, BDW, CHV, SKL, BXT, ICL, {110, true},
};
