/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Architecture registers. Each is plain memory in the thread, so that any
 * handler can use it. Ops before and after the instruction add its effects.
 */

#include "eu_private.h"

int
eu_operand_offset(const struct isa_operand *operand)
{
   const unsigned number = operand->nr & 0xf;
   unsigned start, count = 1, size = ISA_REG_BYTES;

   if (operand->file == ISA_FILE_GRF) {
      return operand->nr < ISA_GRF_COUNT
                ? operand->nr * ISA_REG_BYTES + operand->subnr
                : -1;
   }

   switch (operand->nr & 0xf0) {
   case ISA_ARF_NULL:
      return EU_OFFSET(null);
   case ISA_ARF_ADDRESS:
      start = EU_OFFSET(address);
      break;
   case ISA_ARF_ACC:
      start = EU_OFFSET(acc);
      count = 2;
      break;
   case ISA_ARF_FLAG:
      start = EU_OFFSET(flags);
      count = 2;
      size = 4;
      break;
   case ISA_ARF_STATE:
      start = EU_OFFSET(state);
      size = 16;
      break;
   case ISA_ARF_CONTROL:
      start = EU_OFFSET(control);
      size = 12;
      break;
   case ISA_ARF_NOTIFY:
      start = EU_OFFSET(notify);
      size = 12;
      break;
   case ISA_ARF_IP:
      start = EU_OFFSET(ip);
      size = 4;
      break;
   case ISA_ARF_CHANNEL_ENABLE:
      start = EU_OFFSET(channel_enables);
      size = 4;
      break;
   case ISA_ARF_TIMESTAMP:
      start = EU_OFFSET(timestamp);
      size = 20;
      break;
   default:
      return -1;
   }

   if (number >= count || operand->subnr >= size)
      return -1;
   return (int)(start + number * ISA_REG_BYTES + operand->subnr);
}

void
eu_set_float_modes(struct eu_thread *thread)
{
   static const uint32_t host_rounding[] = {
      [EU_ROUND_NEAREST] = _MM_ROUND_NEAREST,
      [EU_ROUND_UP] = _MM_ROUND_UP,
      [EU_ROUND_DOWN] = _MM_ROUND_DOWN,
      [EU_ROUND_ZERO] = _MM_ROUND_TOWARD_ZERO,
   };

   /* Gen7 arithmetic always flushes floats. */
   if (thread->kernel->isa->verx10 < 80)
      thread->control[0] &= ~(EU_CR0_FLOAT_DENORMALS | EU_CR0_HALF_DENORMALS);

   const uint32_t cr0 = thread->control[0];
   const uint32_t exact = EU_MXCSR_DEFAULT | host_rounding[eu_rounding(thread)];

   thread->mxcsr_exact = exact;
   thread->mxcsr = exact | (cr0 & EU_CR0_FLOAT_DENORMALS ? 0 : EU_MXCSR_FLUSH);
   thread->mxcsr_double =
      exact | (cr0 & EU_CR0_DOUBLE_DENORMALS ? 0 : EU_MXCSR_FLUSH);
}

static const struct eu_op *
run_control_written(struct eu_thread *thread, const struct eu_op *op)
{
   const uint32_t before = thread->mxcsr;

   if (thread->control[0] & EU_CR0_ALTERNATE) {
      return eu_thread_fault(
         thread, op, "the alternate floating-point mode is not simulated");
   }
   if (thread->control[0] & EU_CR0_ACC_DISABLE) {
      return eu_thread_fault(thread, op,
                             "disabling the accumulator is not simulated");
   }

   eu_set_float_modes(thread);
   eu_switch_mxcsr(before, thread->mxcsr);
   return eu_next(thread, op);
}

static const struct eu_op *
run_state_written(struct eu_thread *thread, const struct eu_op *op)
{
   const struct eu_dispatch *dispatch = thread->worker->job->dispatch;

   thread->slm_size = dispatch->slm_partitioned && eu_has_slm_index(thread)
                         ? dispatch->slm_size
                         : 0;
   return eu_next(thread, op);
}

const struct eu_op *
eu_run_mark_flag(struct eu_thread *thread, const struct eu_op *op)
{
   thread->flag_unread[op->flag] = op->invert;
   return eu_next(thread, op);
}

static const struct eu_op *
run_fill_registers(struct eu_thread *thread, const struct eu_op *op)
{
   const uint64_t clock =
      2 * (thread->worker->counts.instructions + thread->executed + op->inst);

   /* ce0 knows nothing of the dispatch mask. */
   thread->channel_enables[0] =
      (thread->active | ~thread->dispatch_mask) >> op->channel;
   thread->timestamp[0] = clock;
   thread->timestamp[1] = clock >> 32;
   thread->timestamp[2] = 0;
   thread->ip[0] = thread->worker->job->dispatch->kernel_offset +
                   thread->kernel->offsets[op->inst];
   return eu_next(thread, op);
}

static void
mark_flag(struct eu_builder *builder, const struct isa_operand *flag,
          bool unread)
{
   struct eu_op *op = eu_emit(builder, eu_run_mark_flag);

   op->flag = flag->nr & 1;
   op->invert = unread;
}

void
eu_lower_arf_reads(struct eu_builder *builder, const struct isa_inst *inst)
{
   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      const struct isa_operand *src = &inst->src[i];

      if (isa_is_arf(src, ISA_ARF_FLAG))
         mark_flag(builder, src, false);
      else if (isa_is_arf(src, ISA_ARF_CHANNEL_ENABLE) ||
               isa_is_arf(src, ISA_ARF_TIMESTAMP) ||
               isa_is_arf(src, ISA_ARF_IP))
         eu_emit(builder, run_fill_registers);
   }
}

void
eu_lower_arf_write(struct eu_builder *builder, const struct isa_inst *inst)
{
   if (isa_is_arf(&inst->dst, ISA_ARF_FLAG))
      mark_flag(builder, &inst->dst, true);
   else if (isa_is_arf(&inst->dst, ISA_ARF_CONTROL))
      eu_emit(builder, run_control_written);
   else if (isa_is_arf(&inst->dst, ISA_ARF_STATE))
      eu_emit(builder, run_state_written);
   else if (isa_is_arf(&inst->dst, ISA_ARF_IP))
      eu_emit(builder, eu_run_jump_to_ip);
}
