/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cycle model's constants, and what they make each instruction cost.
 */

#pragma once

#include "cruller/isa/isa_message.h"

#define MODEL_LINE_BYTES 64

/* Latencies are in clocks. timing.c gives the source of each. */
struct model_timing {
   uint8_t verx10;
   bool atom;

   unsigned alu_latency;
   unsigned branch_clocks;
   unsigned doubles_per_clock;

   /* Of one slice. */
   unsigned l3_banks, l3_data_kib;

   /* The rest is the same on every GPU. */
   unsigned l3_latency, memory_latency, constant_latency;
   unsigned sampler_latency, gateway_latency;
   double memory_bytes_per_clock;

   /* Of one subslice. */
   unsigned texels_per_clock;
   unsigned slm_bytes, slm_banks, barriers;
};

const struct model_timing *model_timing_get(struct cruller_target target);

enum model_unit {
   /* Either of the EU's two pipes, or the one that has doubles. */
   MODEL_UNIT_FPU,
   MODEL_UNIT_WIDE_FPU,
   MODEL_UNIT_MATH,
   MODEL_UNIT_SEND,
   MODEL_UNIT_WAIT,
   MODEL_UNIT_NONE,
};

/* What a thread's scoreboard tracks, after the general registers. */
enum model_register {
   MODEL_REG_ACC = ISA_GRF_COUNT,
   MODEL_REG_ADDRESS = MODEL_REG_ACC + 2,
   MODEL_REG_FLAG,
   MODEL_REG_COUNT = MODEL_REG_FLAG + 4,
};

struct model_range {
   uint8_t first, count;
};

struct model_cost {
   uint8_t unit; /* enum model_unit */

   /* Clocks until its thread may issue again, and that its unit is busy. */
   uint8_t issue, occupancy;

   /* Clocks from then until its result, and until its flag, can be read. */
   uint8_t latency, flag_latency;
   bool bank_conflict;

   /* The registers that must be ready before it starts. */
   uint8_t num_awaited;
   struct model_range awaited[9];
   struct model_range result, accumulator, flag;
};

struct model_cost model_cost_of(const struct model_timing *timing,
                                const struct isa_inst *inst);
