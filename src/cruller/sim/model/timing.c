/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cycle model's constants, each with its source:
 *
 * "Config" is a platform's Configurations volume of Intel's PRMs; "L3" and
 * "GPGPU" are Ivy Bridge's volume 1 part 7 and volume 2 part 2. "Mesa" is
 * instruction_desc() in elk_ir_performance.cpp and brw_ir_performance.cpp, and
 * "IGC" is visa/LocalScheduler/LatencyTable.h. "Measured" is section 2 of
 * docs/performance-model.md in kprzybys/gen9-gpu-blas, taken on a UHD 620.
 */

#include "timing.h"

#include "util/macros.h"

/* Mesa. With two pipes, that makes Config's 8 floats or 16 halves a clock. */
#define CLOCKS_PER_REGISTER 2

/* Mesa: what these add to the ALU's latency, and those of the math box. */
#define WIDE_LATENCY   4
#define FLAG_LATENCY   4
#define MATH_LATENCY   16
#define POW_LATENCY    24
#define DIVIDE_LATENCY 28

/* Skylake's Config p.12: half as many for pow and for division. */
#define MATH_LANES_PER_CLOCK 2

/* clang-format off */
#define COMMON                                                                 \
   .l3_latency = 147,              /* Measured; SLM lives in L3 too */         \
   .memory_latency = 440,          /* Measured */                              \
   .memory_bytes_per_clock = 24.5, /* Measured: 27 GB/s at 1.1 GHz */          \
   .constant_latency = 60,         /* IGC */                                   \
   .sampler_latency = 300,         /* IGC */                                   \
   .gateway_latency = 200,         /* IGC */                                   \
   .texels_per_clock = 4,          /* Skylake's Config p.12 */                 \
   .slm_bytes = 64 * 1024,         /* Skylake's Config p.11 */                 \
   .slm_banks = 16,                /* L3 p.15 */                               \
   .barriers = 16                  /* GPGPU p.37 */

/* ALU latency and branches: Mesa. Doubles: Config, where Bay Trail's stands for
 * all of Gen7. L3: Config, and before Gen8 L3 p.5, with the two thirds for data
 * that Skylake has; for Gen11, intel_device_info.c and intel_l3_config.c.
 */
static const struct model_timing timings[] = {
   /*          ALU branch doubles banks KiB */
   { 70, false, 14,  2,     1,     4,   341, COMMON},
   { 70, true,  14,  2,     1,     1,   128, COMMON},
   { 75, false, 12,  6,     1,     4,   341, COMMON},
   { 80, false,  8,  8,     2,     4,   512, COMMON},
   { 80, true,   8,  8,     1,     2,   256, COMMON},
   { 90, false,  8,  8,     2,     4,   512, COMMON},
   { 90, true,   8,  8,     1,     2,   256, COMMON},
   {110, false, 10,  8,     1,     8,  2048, COMMON},
   {110, true,  10,  8,     1,     4,  1024, COMMON},
};
/* clang-format on */

const struct model_timing *
model_timing_get(struct cruller_target target)
{
   for (unsigned i = 0; i < ARRAY_SIZE(timings); i++) {
      if (timings[i].verx10 == target.verx10 && timings[i].atom == target.atom)
         return &timings[i];
   }

   return NULL;
}

static struct model_range
general_registers(unsigned first, unsigned count)
{
   first = MIN2(first, ISA_GRF_COUNT);
   return (struct model_range){first, MIN2(count, ISA_GRF_COUNT - first)};
}

/* `span` is the bytes from the operand's first element to its last. */
static struct model_range
registers_of(const struct isa_operand *operand, unsigned span)
{
   const unsigned count = (operand->subnr + span) / ISA_REG_BYTES + 1;

   if (operand->indirect || isa_is_arf(operand, ISA_ARF_ADDRESS))
      return (struct model_range){MODEL_REG_ADDRESS, 1};
   if (operand->file == ISA_FILE_GRF)
      return general_registers(operand->nr, count);
   if (isa_is_arf(operand, ISA_ARF_ACC))
      return (struct model_range){MODEL_REG_ACC + operand->nr % 2, 1};

   if (isa_is_arf(operand, ISA_ARF_FLAG)) {
      const bool whole = isa_type_bytes(operand->type) > 2;
      const unsigned half = whole ? 0 : operand->subnr / 2 % 2;

      return (struct model_range){MODEL_REG_FLAG + operand->nr % 2 * 2 + half,
                                  1 + whole};
   }

   return (struct model_range){0};
}

static void
await(struct model_cost *cost, struct model_range range)
{
   if (range.count)
      cost->awaited[cost->num_awaited++] = range;
}

static struct model_range
flag_of(const struct isa_inst *inst)
{
   if (inst->exec_size == 32)
      return (struct model_range){MODEL_REG_FLAG + (inst->flag & 2), 2};

   return (struct model_range){
      MODEL_REG_FLAG + (inst->flag | inst->channel_offset / 16), 1};
}

static void
cost_send(struct model_cost *cost, const struct isa_inst *inst)
{
   cost->unit = MODEL_UNIT_SEND;
   await(cost,
         general_registers(inst->src[0].nr, MAX2(isa_send_mlen(inst), 1)));
   await(cost, general_registers(inst->src[1].nr, isa_send_ex_mlen(inst)));

   if (inst->send.desc_indirect || inst->send.ex_desc_indirect)
      await(cost, (struct model_range){MODEL_REG_ADDRESS, 1});

   /* The message itself says how long an indirect one's reply is. */
   if (inst->dst.file == ISA_FILE_GRF)
      cost->result = general_registers(inst->dst.nr, isa_send_rlen(inst));

   await(cost, cost->result);
}

/* Measured: src1 and src2 in registers of one parity cost half as much again.
 * From Gen9 a register that is named twice is read once
 * (is_conflict_optimized_out in Mesa's pass for bank conflicts).
 */
static bool
has_bank_conflict(const struct model_timing *timing,
                  const struct isa_inst *inst)
{
   const struct isa_operand *src = inst->src;

   if (isa_num_srcs(inst) < 3 || src[1].file != ISA_FILE_GRF ||
       src[2].file != ISA_FILE_GRF || src[1].nr % 2 != src[2].nr % 2)
      return false;

   const bool src0_repeats = src[0].file == ISA_FILE_GRF &&
                             (src[0].nr == src[1].nr || src[0].nr == src[2].nr);

   return timing->verx10 < 90 || !(src0_repeats || src[1].nr == src[2].nr);
}

static void
cost_math(struct model_cost *cost, const struct isa_inst *inst)
{
   const bool divides = inst->math >= ISA_MATH_INT_DIV_BOTH &&
                        inst->math <= ISA_MATH_INT_REMAINDER;
   const bool is_slow = isa_num_srcs(inst) == 2;

   cost->unit = MODEL_UNIT_MATH;
   cost->occupancy =
      DIV_ROUND_UP(inst->exec_size << is_slow, MATH_LANES_PER_CLOCK);
   cost->latency = divides   ? DIVIDE_LATENCY
                   : is_slow ? POW_LATENCY
                             : MATH_LATENCY;
}

static void
cost_alu(struct model_cost *cost, const struct model_timing *timing,
         const struct isa_inst *inst)
{
   unsigned bytes = MAX2(isa_type_bytes(inst->dst.type), 2);
   bool all_dwords = true;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      const enum isa_type type = inst->src[i].type;

      bytes = MAX2(bytes, isa_type_bytes(type));
      all_dwords &= type == ISA_TYPE_D || type == ISA_TYPE_UD;
   }

   const unsigned registers =
      DIV_ROUND_UP(inst->exec_size * bytes, ISA_REG_BYTES);

   cost->bank_conflict = has_bank_conflict(timing, inst);
   cost->issue = registers * (CLOCKS_PER_REGISTER + cost->bank_conflict);
   cost->occupancy = cost->issue;
   cost->unit = MODEL_UNIT_FPU;
   cost->latency = timing->alu_latency;

   if (inst->opcode == ISA_OP_MATH) {
      cost_math(cost, inst);
   } else if (bytes == 8) {
      /* Measured, section 1: only one pipe has doubles. */
      cost->unit = MODEL_UNIT_WIDE_FPU;
      cost->occupancy =
         MAX2(cost->issue, inst->exec_size / timing->doubles_per_clock);
      cost->latency += WIDE_LATENCY;
   } else if (inst->opcode == ISA_OP_MUL && all_dwords) {
      /* Measured: dwords multiply at half rate. */
      cost->occupancy *= 2;
   }

   cost->flag_latency = cost->latency + FLAG_LATENCY;
}

static void
find_registers(struct model_cost *cost, const struct isa_inst *inst)
{
   const unsigned last = inst->exec_size - 1;
   const struct model_range acc = {MODEL_REG_ACC, 1};

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      const struct isa_operand *src = &inst->src[i];

      await(cost, registers_of(src, isa_src_lane_offset(src, last)));
   }

   if (isa_opcode_is(inst->opcode, ISA_OPF_READS_ACC))
      await(cost, acc);
   if (inst->acc_write || isa_opcode_is(inst->opcode, ISA_OPF_WRITES_ACC))
      cost->accumulator = acc;

   if (inst->condition && inst->opcode != ISA_OP_SEL &&
       inst->opcode != ISA_OP_CSEL)
      cost->flag = flag_of(inst);

   if (!isa_opcode_is(inst->opcode, ISA_OPF_DST))
      return;

   const struct model_range dst = registers_of(
      &inst->dst, last * inst->dst.hstride * isa_type_bytes(inst->dst.type));

   /* The scoreboard knows whole registers, so a write awaits the last one. */
   if (!inst->no_dep_check)
      await(cost, dst);
   if (!inst->dst.indirect)
      cost->result = dst;
}

struct model_cost
model_cost_of(const struct model_timing *timing, const struct isa_inst *inst)
{
   struct model_cost cost = {
      .unit = MODEL_UNIT_NONE,
      .issue = CLOCKS_PER_REGISTER,
   };

   if (inst->predicate)
      await(&cost, flag_of(inst));

   if (isa_opcode_is(inst->opcode, ISA_OPF_SEND)) {
      cost_send(&cost, inst);
   } else if (isa_opcode_is(inst->opcode, ISA_OPF_BRANCH)) {
      cost.issue = timing->branch_clocks;
   } else if (inst->opcode == ISA_OP_WAIT) {
      cost.unit = MODEL_UNIT_WAIT;
   } else if (isa_opcode_is(inst->opcode, ISA_OPF_DST)) {
      cost_alu(&cost, timing, inst);
      find_registers(&cost, inst);
   }

   return cost;
}
