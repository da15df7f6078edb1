/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Decodes and validates a kernel once, and turns it into ops.
 *
 * Nothing tells the hardware a kernel's length. Decoding goes on while some
 * instruction so far can fall or jump further. An instruction that breaks a
 * rule becomes an op that faults, if a thread gets there.
 */

#include "util/ralloc.h"

#include "eu_private.h"

/* Bounds the host's stack, should the compiler not make tail calls. */
#define LONGEST_CHAIN 128

/* Bounds the host's memory, should a whole buffer of data decode. */
#define MAX_INSTRUCTIONS (1 << 20)

struct eu_op *
eu_emit(struct eu_builder *builder, eu_handler *run)
{
   struct eu_op *op = util_dynarray_grow(&builder->ops, struct eu_op, 1);

   if (!op) {
      builder->out_of_memory = true;
      op = &builder->discarded;
   }
   *op = builder->common;
   op->run = run;
   return op;
}

static const struct eu_op *
run_fault(struct eu_thread *thread, const struct eu_op *op)
{
   return eu_thread_fault(thread, op, "%s", op->rule);
}

void
eu_emit_fault(struct eu_builder *builder, const char *rule)
{
   eu_emit(builder, run_fault)->rule = rule;
}

const struct eu_op *
eu_run_unwind(UNUSED struct eu_thread *thread, const struct eu_op *op)
{
   return op + 1;
}

static const struct eu_op *
run_observe(struct eu_thread *thread, const struct eu_op *op)
{
   struct eu_observer *observer = thread->worker->job->dispatch->observer;

   if (observer->instruction) {
      observer->instruction(observer, thread->index, op->inst,
                            eu_enabled(thread, op));
   }
   return eu_next(thread, op);
}

const char *
eu_validate(const struct eu_kernel *kernel, const struct isa_inst *inst,
            const struct isa_inst *previous)
{
   return kernel->variant & EU_VARIANT_STRICT
             ? isa_validate_cautiously(kernel->isa, inst, previous)
             : isa_validate(kernel->isa, inst, previous);
}

int
eu_kernel_find(const struct eu_kernel *kernel, int64_t offset)
{
   unsigned low = 0, high = kernel->num_insts + 1;

   while (low < high) {
      const unsigned middle = low + (high - low) / 2;

      if (kernel->offsets[middle] == offset)
         return (int)middle;
      if (kernel->offsets[middle] < offset)
         low = middle + 1;
      else
         high = middle;
   }
   return -1;
}

static bool
falls_through(const struct isa_inst *inst)
{
   if (inst->predicate)
      return true;
   if (isa_opcode_is(inst->opcode, ISA_OPF_SEND))
      return !inst->send.eot;
   return inst->opcode != ISA_OP_JMPI && inst->opcode != ISA_OP_RET &&
          !isa_is_arf(&inst->dst, ISA_ARF_IP);
}

/* INT64_MAX for a jump whose target is in a register. */
static int64_t
farthest_jump(const struct isa_inst *inst)
{
   if (isa_is_arf(&inst->dst, ISA_ARF_IP) && !eu_is_jump(inst)) {
      const bool relative = inst->opcode == ISA_OP_ADD &&
                            isa_is_arf(&inst->src[0], ISA_ARF_IP) &&
                            inst->src[1].file == ISA_FILE_IMM;

      return relative ? (int32_t)inst->src[1].imm : INT64_MAX;
   }

   if (!eu_is_jump(inst) || inst->opcode == ISA_OP_RET)
      return 0;
   if (inst->opcode == ISA_OP_CALLA || inst->src[0].file == ISA_FILE_GRF)
      return INT64_MAX;
   return MAX2(inst->jip, inst->uip);
}

static bool
decode(struct eu_kernel *kernel, const uint8_t *code, size_t available)
{
   struct util_dynarray insts, offsets;
   int64_t reach = 0;
   uint32_t offset = 0;
   bool open_ended = false;

   util_dynarray_init(&insts, kernel);
   util_dynarray_init(&offsets, kernel);

   for (;;) {
      struct isa_inst *inst = util_dynarray_grow(&insts, struct isa_inst, 1);
      uint32_t *start = util_dynarray_grow(&offsets, uint32_t, 1);
      if (!inst || !start)
         return false;

      *start = offset;
      if (offset > reach && !open_ended)
         break;
      if (kernel->num_insts == MAX_INSTRUCTIONS) {
         kernel->end_reason = "a kernel this long is not simulated";
         break;
      }

      const unsigned length =
         isa_decode(kernel->isa, code + offset, available - offset, inst);
      if (!length || inst->opcode == ISA_OP_ILLEGAL) {
         if (offset <= reach) {
            kernel->end_reason =
               length ? "the opcode is illegal" : "the encoding is unknown";
         }
         break;
      }

      const int64_t jump = farthest_jump(inst);

      if (jump == INT64_MAX)
         open_ended = true;
      else
         reach = MAX2(reach, offset + jump);

      offset += length;
      kernel->num_insts++;
      if (falls_through(inst))
         reach = MAX2(reach, offset);
   }

   kernel->insts = insts.data;
   kernel->offsets = offsets.data;
   kernel->size = offset;
   kernel->code = ralloc_memdup(kernel, code, offset);
   kernel->labels =
      rzalloc_array(kernel, struct eu_label, kernel->num_insts + 1);
   kernel->reported = rzalloc_array(kernel, atomic_uchar, kernel->num_insts);
   return kernel->code && kernel->labels && kernel->reported;
}

static void
assign_slots(struct eu_kernel *kernel)
{
   kernel->num_slots = 1;

   for (unsigned i = 0; i < kernel->num_insts; i++) {
      const int place = eu_waiting_place(kernel, i);

      if (place >= 0 && !kernel->labels[place].slot)
         kernel->labels[place].slot = kernel->num_slots++;
   }
}

static unsigned
registers_written(const struct isa_inst *inst)
{
   const struct isa_operand *dst = &inst->dst;

   if (isa_opcode_is(inst->opcode, ISA_OPF_SEND))
      return inst->send.desc_indirect ? 16 : isa_send_rlen(inst);
   if (inst->opcode == ISA_OP_MATH && inst->math == ISA_MATH_INT_DIV_BOTH)
      return 2;

   const unsigned last = (inst->exec_size - 1) * MAX2(dst->hstride, 1);

   return (dst->subnr + last * isa_type_bytes(dst->type)) / ISA_REG_BYTES + 1;
}

/* A register that no instruction writes stays poisoned from thread to thread.
 */
static void
find_written_registers(struct eu_kernel *kernel)
{
   for (unsigned i = 0; i < kernel->num_insts; i++) {
      const struct isa_inst *inst = &kernel->insts[i];

      if (inst->dst.file != ISA_FILE_GRF)
         continue;

      const unsigned first = inst->dst.indirect ? 0 : inst->dst.nr;
      const unsigned end =
         inst->dst.indirect ? UINT8_MAX : first + registers_written(inst);

      for (unsigned r = first; r < MIN2(end, ISA_GRF_COUNT); r++)
         BITSET_SET(kernel->written, r);
   }
}

static void
lower_alu(struct eu_builder *builder, const struct isa_inst *inst)
{
   const char *rule = eu_broken_alu_rule(inst);

   if (rule) {
      eu_emit_fault(builder, rule);
      return;
   }

   eu_lower_arf_reads(builder, inst);
   if (!(builder->kernel->variant & EU_VARIANT_QUICK) ||
       !eu_lower_quick(builder, inst))
      eu_emit(builder, eu_run_general);
   eu_lower_arf_write(builder, inst);
}

static void
lower_instruction(struct eu_builder *builder, unsigned index)
{
   const struct eu_kernel *kernel = builder->kernel;
   const struct isa_inst *inst = &kernel->insts[index];
   const bool observed = kernel->variant & EU_VARIANT_OBSERVED;
   const char *rule = eu_validate(kernel, inst, index ? inst - 1 : NULL);

   builder->common = (struct eu_op){
      .inst = index,
      .enables = inst->no_mask ? EU_OFFSET(all) : EU_OFFSET(active),
      .channel = inst->channel_offset,
      .lanes = BITFIELD_MASK(inst->exec_size),
      .flag = inst->flag / 2,
      .flag_bit = (inst->flag % 2 * 16 + inst->channel_offset) % 32,
   };

   if (rule) {
      eu_emit_fault(builder, rule);
      return;
   }

   if (kernel->labels[index].slot)
      eu_emit(builder, eu_run_merge)->imm = kernel->labels[index].slot;

   /* Branches and sel have other uses for a predicate. */
   if (inst->predicate && !eu_is_jump(inst) && inst->opcode != ISA_OP_SEL) {
      eu_lower_predicate(builder, inst);
      builder->common.enables = EU_OFFSET(predicated);
   }

   if (observed)
      eu_emit(builder, run_observe);

   if (eu_is_jump(inst))
      eu_lower_branch(builder, inst);
   else if (isa_opcode_is(inst->opcode, ISA_OPF_SEND))
      eu_lower_send(builder, inst);
   else if (inst->opcode == ISA_OP_WAIT)
      eu_lower_wait(builder, inst);
   else if (inst->opcode != ISA_OP_NOP)
      lower_alu(builder, inst);
}

static bool
lower(struct eu_kernel *kernel)
{
   struct eu_builder builder = {.kernel = kernel};

   util_dynarray_init(&builder.ops, kernel);

   for (unsigned i = 0; i <= kernel->num_insts; i++) {
      builder.common = (struct eu_op){.inst = i};
      kernel->labels[i].first_op =
         util_dynarray_num_elements(&builder.ops, struct eu_op);

      if (i % LONGEST_CHAIN == LONGEST_CHAIN - 1)
         eu_emit(&builder, eu_run_unwind);
      if (i < kernel->num_insts)
         lower_instruction(&builder, i);
   }

   eu_emit_fault(&builder, kernel->end_reason
                              ? kernel->end_reason
                              : "the thread runs past the kernel's end");
   if (builder.out_of_memory)
      return false;

   kernel->ops = builder.ops.data;
   kernel->num_ops = util_dynarray_num_elements(&builder.ops, struct eu_op);
   eu_link_branches(kernel);
   return true;
}

struct eu_kernel *
eu_kernel_create(const struct isa_info *isa, unsigned variant,
                 const uint8_t *code, size_t available)
{
   struct eu_kernel *kernel = rzalloc(NULL, struct eu_kernel);
   if (!kernel)
      return NULL;

   kernel->isa = isa;
   kernel->variant = variant;
   kernel->barrier_id_mask = eu_barrier_id_mask(isa);

   if (decode(kernel, code, available)) {
      assign_slots(kernel);
      find_written_registers(kernel);
      if (lower(kernel))
         return kernel;
   }

   ralloc_free(kernel);
   return NULL;
}
