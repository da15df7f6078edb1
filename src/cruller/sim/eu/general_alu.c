/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs any ALU instruction: reads its sources, computes, and writes the
 * destination, the accumulator and the flags.
 */

#include "general.h"

/* Some instructions read lanes beside the ones that they write. */
static unsigned
lanes_combined(const struct isa_inst *inst)
{
   switch (inst->opcode) {
   case ISA_OP_SAD2:
   case ISA_OP_SADA2:
      return 2;
   case ISA_OP_DP2:
   case ISA_OP_DP3:
   case ISA_OP_DP4:
   case ISA_OP_DPH:
      return 4;
   default:
      return 1;
   }
}

const char *
eu_broken_alu_rule(const struct isa_inst *inst)
{
   if (inst->opcode == ISA_OP_PLN)
      return "the opcode is not simulated";

   if (inst->opcode == ISA_OP_SMOV &&
       (inst->predicate || inst->src[1].file != ISA_FILE_IMM))
      return "smov is simulated only with an immediate mask and no predicate";

   if ((inst->opcode == ISA_OP_F16TO32 &&
        isa_type_bytes(inst->src[0].type) != 2) ||
       (inst->opcode == ISA_OP_F32TO16 && isa_type_bytes(inst->dst.type) != 2))
      return "Gen7 keeps a half in a word";

   if (inst->exec_size < lanes_combined(inst))
      return "the opcode combines more lanes than the instruction has";

   if (inst->opcode == ISA_OP_LINE && inst->src[0].indirect)
      return "line is simulated only with a direct src0";

   if (!eu_operand_exists(inst, &inst->dst))
      return "the destination is in no register that the simulator has";

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      if (!eu_operand_exists(inst, &inst->src[i]))
         return "a source is in no register that the simulator has";
   }

   if (inst->opcode == ISA_OP_MATH && inst->math == ISA_MATH_INT_DIV_BOTH &&
       (inst->dst.file != ISA_FILE_GRF || inst->dst.nr + 1 >= ISA_GRF_COUNT))
      return "the remainder goes to the register after the quotient's";
   return NULL;
}

static bool
is_raw_move(const struct isa_inst *inst)
{
   const struct isa_operand *src = &inst->src[0];

   return (inst->opcode == ISA_OP_MOV || inst->opcode == ISA_OP_MOVI ||
           inst->opcode == ISA_OP_SMOV) &&
          eu_element_type(src) == inst->dst.type && !src->negate && !src->abs &&
          !inst->saturate && !inst->condition;
}

static bool
writes_flags(const struct isa_inst *inst)
{
   if (inst->opcode == ISA_OP_MATH)
      return isa_is_math_macro(inst);
   return inst->condition && inst->opcode != ISA_OP_SEL &&
          inst->opcode != ISA_OP_CSEL;
}

static bool
run_lanes(struct eu_lanes *lanes, uint32_t mask)
{
   const struct isa_inst *inst = lanes->inst;
   struct eu_thread *thread = lanes->thread;

   lanes->condition = 0;
   lanes->mask =
      lanes_combined(inst) > 1 ? BITFIELD_MASK(inst->exec_size) : mask;
   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      if (!eu_read_source(lanes, i))
         return false;
   }

   lanes->mask = mask;
   if (isa_opcode_is(inst->opcode, ISA_OPF_READS_ACC))
      eu_read_implicit_acc(lanes);

   if (is_raw_move(inst)) {
      u_foreach_bit64(lane, mask)
         lanes->dst[lane] = lanes->acc[lane] = lanes->src[0][lane];
   } else {
      eu_switch_mxcsr(thread->mxcsr, thread->mxcsr_exact);
      if (isa_types[inst->src[0].type].is_float ||
          inst->opcode == ISA_OP_F16TO32)
         eu_compute_float(lanes);
      else
         eu_compute_integer(lanes);
      eu_switch_mxcsr(thread->mxcsr_exact, thread->mxcsr);
   }

   if (!eu_write_destination(lanes))
      return false;
   if (inst->acc_write)
      eu_write_implicit_acc(lanes);
   if (writes_flags(inst))
      eu_write_flags(thread, lanes->op, mask, lanes->condition);

   if (inst->opcode == ISA_OP_MATH && inst->math == ISA_MATH_INT_DIV_BOTH) {
      const unsigned start = eu_operand_offset(&inst->dst) + ISA_REG_BYTES;

      u_foreach_bit64(lane, mask)
         eu_store32(eu_at(thread, start + 4 * lane), lanes->acc[lane]);
   }
   return true;
}

static uint32_t
enabled_lanes(struct eu_thread *thread, const struct eu_op *op,
              const struct isa_inst *inst)
{
   uint32_t mask = eu_enabled(thread, op);

   if (inst->exec_size == 32 && thread->kernel->isa->verx10 < 80)
      mask = (mask & 0xffff) * 0x10001;

   if (inst->opcode == ISA_OP_SMOV)
      mask &= inst->src[1].imm;

   if (inst->align16) {
      const unsigned channels = inst->dst.swizzle & 0xf;

      if (isa_type_bytes(inst->dst.type) == 8)
         mask &= ((channels & 1) | (channels >> 1 & 2)) * 0x55555555u;
      else
         mask &= channels * 0x11111111u;
   }
   return mask;
}

static bool
run_instruction(struct eu_thread *thread, const struct eu_op *op)
{
   const struct isa_inst *inst = eu_inst(thread, op);
   const uint32_t mask = enabled_lanes(thread, op, inst);
   const uint32_t first_half = BITFIELD_MASK(inst->exec_size / 2);
   struct eu_lanes lanes;

   lanes.thread = thread;
   lanes.op = op;
   lanes.inst = inst;
   lanes.predicate = inst->opcode == ISA_OP_SEL ? eu_predicate(thread, op) : 0;

   if (inst->opcode == ISA_OP_MATH && !eu_check_math_rounding(thread, op))
      return false;

   if (eu_halves_collide(inst)) {
      return run_lanes(&lanes, mask & first_half) &&
             run_lanes(&lanes, mask & ~first_half);
   }
   return run_lanes(&lanes, mask);
}

bool
eu_check_math_rounding(struct eu_thread *thread, const struct eu_op *op)
{
   /* Later generations ignore the mode. */
   if (eu_rounding(thread) != EU_ROUND_NEAREST &&
       thread->kernel->isa->verx10 < 80) {
      eu_thread_fault(thread, op, "math needs cr0 to round to nearest");
      return false;
   }
   return true;
}

const struct eu_op *
eu_run_general(struct eu_thread *thread, const struct eu_op *op)
{
   return run_instruction(thread, op) ? op + 1 : NULL;
}
