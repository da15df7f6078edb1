/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Predicates and branches.
 *
 * Each lane has an instruction pointer of its own, and is enabled while that
 * equals the thread's. So a lane is either active, or waits at some label for
 * the thread to arrive. If a wrong JIP takes the thread past that label, the
 * lane goes on waiting, as on hardware.
 */

#include "eu_private.h"

static uint32_t
combine_groups(uint32_t flags, unsigned size, bool all)
{
   uint32_t result = 0;

   for (unsigned first = 0; first < 32; first += size) {
      const uint32_t group = BITFIELD_MASK(size) << first;

      if (all ? (flags & group) == group : (flags & group) != 0)
         result |= group;
   }
   return result;
}

static uint32_t
combine_flags(struct eu_thread *thread, enum isa_predicate predicate,
              uint32_t flags)
{
   if (predicate >= ISA_PRED_X)
      return (flags >> (predicate - ISA_PRED_X) & 0x11111111) * 0xf;

   if (predicate >= ISA_PRED_ANY2H) {
      const unsigned kind = predicate - ISA_PRED_ANY2H;

      return combine_groups(flags, 2 << kind / 2, kind % 2);
   }

   thread->flag_unread[0] = thread->flag_unread[1] = false;
   return predicate == ISA_PRED_ANYV
             ? thread->flags[0][0] | thread->flags[1][0]
             : thread->flags[0][0] & thread->flags[1][0];
}

uint32_t
eu_predicate(struct eu_thread *thread, const struct eu_op *op)
{
   const struct isa_inst *inst = eu_inst(thread, op);
   uint32_t flags = thread->flags[op->flag][0];

   if (!inst->predicate)
      return ~0u;

   if (inst->predicate != ISA_PRED_NORMAL)
      flags = combine_flags(thread, inst->predicate, flags);

   thread->flag_unread[op->flag] = false;
   return (inst->predicate_inverse ? ~flags : flags) >> op->flag_bit;
}

/* The common kinds, without a look at the instruction. */
static inline uint32_t
quick_predicate(struct eu_thread *thread, const struct eu_op *op)
{
   if (op->predicate == ISA_PRED_NORMAL)
      return eu_read_flags(thread, op);
   return op->predicate ? eu_predicate(thread, op) : ~0u;
}

const struct eu_op *
eu_run_predicate(struct eu_thread *thread, const struct eu_op *op)
{
   thread->predicated = eu_load32(eu_at(thread, op->enables)) &
                        quick_predicate(thread, op) << op->channel;
   return eu_next(thread, op);
}

static struct eu_op *
emit_predicated(struct eu_builder *builder, eu_handler *run,
                const struct isa_inst *inst)
{
   struct eu_op *op = eu_emit(builder, run);

   op->predicate = inst->predicate;
   op->invert = inst->predicate_inverse;
   return op;
}

void
eu_lower_predicate(struct eu_builder *builder, const struct isa_inst *inst)
{
   emit_predicated(builder, eu_run_predicate, inst);
}

/* The active lanes that take a branch. A scalar one speaks for them all. */
static inline uint32_t
taken_lanes(struct eu_thread *thread, const struct eu_op *op)
{
   const uint32_t predicate = quick_predicate(thread, op);

   if (op->lanes == 1 || (thread->control[0] & EU_CR0_SINGLE_FLOW))
      return predicate & 1 ? thread->active : 0;
   return thread->active & (predicate & op->lanes) << op->channel;
}

static inline void
park(struct eu_thread *thread, uint32_t slot, uint32_t lanes)
{
   thread->waiting[slot] |= lanes;
   thread->parked |= lanes;
   thread->active &= ~lanes;
}

const struct eu_op *
eu_run_merge(struct eu_thread *thread, const struct eu_op *op)
{
   const uint32_t lanes = thread->waiting[op->imm];

   thread->waiting[op->imm] = 0;
   thread->parked &= ~lanes;
   thread->active |= lanes;
   return eu_next(thread, op);
}

/* Instructions are counted here alone, by how far the index moves. */
static inline const struct eu_op *
jump_to(struct eu_thread *thread, const struct eu_op *op,
        const struct eu_op *target)
{
   const int64_t executed = thread->executed + op->inst + 1;

   thread->executed = executed - target->inst;
   if (unlikely(executed > thread->slice_end)) {
      thread->resume = target;
      return NULL;
   }
   return target;
}

static inline const struct eu_op *
jump(struct eu_thread *thread, const struct eu_op *op)
{
   return jump_to(thread, op, op + op->jump.distance);
}

static const struct eu_op *
jump_to_offset(struct eu_thread *thread, const struct eu_op *op, int64_t offset)
{
   const struct eu_kernel *kernel = thread->kernel;
   const int index = eu_kernel_find(kernel, offset);

   if (index < 0)
      return eu_thread_fault(thread, op, "no instruction is at the target");
   return jump_to(thread, op, &kernel->ops[kernel->labels[index].first_op]);
}

static uint32_t
kernel_ip(const struct eu_thread *thread)
{
   return thread->worker->job->dispatch->kernel_offset;
}

const struct eu_op *
eu_run_jump_to_ip(struct eu_thread *thread, const struct eu_op *op)
{
   if (!eu_enabled(thread, op))
      return eu_next(thread, op);
   return jump_to_offset(thread, op, thread->ip[0] - kernel_ip(thread));
}

/* endif and join. */
const struct eu_op *
eu_run_skip_if_idle(struct eu_thread *thread, const struct eu_op *op)
{
   return thread->active ? eu_next(thread, op) : jump(thread, op);
}

const struct eu_op *
eu_run_if(struct eu_thread *thread, const struct eu_op *op)
{
   park(thread, op->jump.slot, thread->active & ~taken_lanes(thread, op));
   return eu_run_skip_if_idle(thread, op);
}

const struct eu_op *
eu_run_else(struct eu_thread *thread, const struct eu_op *op)
{
   park(thread, op->jump.slot, thread->active);

   /* The lanes that failed the if wait just after the else. */
   if (thread->waiting[thread->kernel->labels[op->inst + 1].slot])
      return eu_next(thread, op);
   return jump(thread, op);
}

static inline const struct eu_op *
leave(struct eu_thread *thread, const struct eu_op *op, uint32_t lanes)
{
   park(thread, op->jump.slot, lanes);
   if (thread->active ||
       thread->waiting[thread->kernel->labels[op->inst + 1].slot])
      return eu_next(thread, op);
   return jump(thread, op);
}

/* break, cont, halt, brc, and Gen11's goto forwards. */
const struct eu_op *
eu_run_leave(struct eu_thread *thread, const struct eu_op *op)
{
   return leave(thread, op, taken_lanes(thread, op));
}

/* Through Gen9 a goto forwards is like an if: the false lanes leave. */
const struct eu_op *
eu_run_leave_unless(struct eu_thread *thread, const struct eu_op *op)
{
   const uint32_t lanes = op->lanes == 1 ? ~0u : op->lanes << op->channel;

   return leave(thread, op, thread->active & lanes & ~taken_lanes(thread, op));
}

/* while, brd, and goto backwards. */
const struct eu_op *
eu_run_repeat(struct eu_thread *thread, const struct eu_op *op)
{
   const uint32_t taken = taken_lanes(thread, op);

   if (!taken)
      return eu_next(thread, op);
   if (taken != thread->active)
      park(thread, op->jump.slot, thread->active & ~taken);
   return jump(thread, op);
}

const struct eu_op *
eu_run_jmpi(struct eu_thread *thread, const struct eu_op *op)
{
   return quick_predicate(thread, op) & 1 ? jump(thread, op)
                                          : eu_next(thread, op);
}

/* Where a jump goes, in bytes from the kernel's start. */
static int64_t
find_target(struct eu_thread *thread, const struct eu_op *op)
{
   const struct isa_inst *inst = eu_inst(thread, op);
   const uint32_t *offsets = &thread->kernel->offsets[op->inst];
   int64_t distance = inst->jip;

   if (inst->src[0].file == ISA_FILE_GRF) {
      distance = (int32_t)eu_load32(eu_at(thread, op->src[0]));

      /* Haswell's jmpi was the first to count bytes. */
      if (thread->kernel->isa->verx10 == 70)
         distance *= 8;
      if (inst->opcode == ISA_OP_JMPI)
         return offsets[1] + distance;
   }

   return inst->opcode == ISA_OP_CALLA ? distance - kernel_ip(thread)
                                       : offsets[0] + distance;
}

static const struct eu_op *
run_jmpi_indirect(struct eu_thread *thread, const struct eu_op *op)
{
   if (!(quick_predicate(thread, op) & 1))
      return eu_next(thread, op);
   return jump_to_offset(thread, op, find_target(thread, op));
}

/* Gen7 gives call and ret two lanes, one for each dword of the operand. */
static uint32_t
calling_lanes(struct eu_thread *thread, const struct eu_op *op)
{
   if (op->lanes == 3)
      return quick_predicate(thread, op) & thread->active;
   return taken_lanes(thread, op);
}

static const struct eu_op *
run_call(struct eu_thread *thread, const struct eu_op *op)
{
   const uint32_t taken = calling_lanes(thread, op);
   const int64_t target = find_target(thread, op);

   if (!taken)
      return eu_next(thread, op);

   eu_store32(eu_at(thread, op->dst),
              kernel_ip(thread) + thread->kernel->offsets[op->inst + 1]);
   eu_store32(eu_at(thread, op->dst + 4), thread->call_mask);
   thread->call_mask = taken;
   park(thread, op->jump.slot, thread->active & ~taken);
   return jump_to_offset(thread, op, target);
}

static const struct eu_op *
run_ret(struct eu_thread *thread, const struct eu_op *op)
{
   const struct eu_kernel *kernel = thread->kernel;
   const uint32_t taken = calling_lanes(thread, op);
   const uint32_t offset =
      eu_load32(eu_at(thread, op->src[0])) - kernel_ip(thread);
   const int index = eu_kernel_find(kernel, offset);

   if (index < 0 || !kernel->labels[index].slot)
      return eu_thread_fault(thread, op, "the return address follows no call");

   park(thread, kernel->labels[index].slot, taken);
   thread->call_mask &= ~taken;
   if (thread->call_mask)
      return eu_next(thread, op);

   thread->call_mask = eu_load32(eu_at(thread, op->src[0] + 4));
   return jump_to_offset(thread, op, offset);
}

bool
eu_is_jump(const struct isa_inst *inst)
{
   return inst->opcode >= ISA_OP_JMPI && inst->opcode <= ISA_OP_JOIN;
}

static int
find_label(const struct eu_kernel *kernel, unsigned index, int32_t distance)
{
   return eu_kernel_find(kernel, (int64_t)kernel->offsets[index] + distance);
}

static bool
repeats(const struct isa_inst *inst)
{
   return inst->opcode == ISA_OP_WHILE || inst->opcode == ISA_OP_BRD ||
          (inst->opcode == ISA_OP_GOTO && inst->uip <= 0);
}

int
eu_waiting_place(const struct eu_kernel *kernel, unsigned index)
{
   const struct isa_inst *inst = &kernel->insts[index];

   if (repeats(inst))
      return (int)index + 1;

   switch (inst->opcode) {
   case ISA_OP_CALL:
   case ISA_OP_CALLA:
      return (int)index + 1;
   case ISA_OP_IF:
      return find_label(kernel, index, inst->jip);
   case ISA_OP_ELSE:
      return find_label(kernel, index,
                        inst->branch_control ? inst->uip : inst->jip);
   case ISA_OP_BREAK: {
      /* UIP names the while, and the lanes come back once it falls through. */
      const int last = find_label(kernel, index, inst->uip);

      return last >= 0 && last < (int)kernel->num_insts &&
                   kernel->insts[last].opcode == ISA_OP_WHILE
                ? last + 1
                : last;
   }
   case ISA_OP_CONT:
   case ISA_OP_HALT:
   case ISA_OP_BRC:
   case ISA_OP_GOTO:
      return find_label(kernel, index, inst->uip);
   default:
      return -1;
   }
}

static eu_handler *
choose_handler(const struct isa_info *isa, const struct isa_inst *inst)
{
   if (repeats(inst))
      return eu_run_repeat;

   switch (inst->opcode) {
   case ISA_OP_JMPI:
      return inst->src[0].file == ISA_FILE_GRF ? run_jmpi_indirect
                                               : eu_run_jmpi;
   case ISA_OP_CALL:
   case ISA_OP_CALLA:
      return run_call;
   case ISA_OP_RET:
      return run_ret;
   case ISA_OP_IF:
      return eu_run_if;
   case ISA_OP_ELSE:
      return eu_run_else;
   case ISA_OP_ENDIF:
   case ISA_OP_JOIN:
      return eu_run_skip_if_idle;
   case ISA_OP_GOTO:
      return isa->verx10 < 110 ? eu_run_leave_unless : eu_run_leave;
   default:
      return eu_run_leave;
   }
}

bool
eu_has_fixed_target(eu_handler *run)
{
   return run == eu_run_jmpi || run == eu_run_if || run == eu_run_else ||
          run == eu_run_skip_if_idle || run == eu_run_leave ||
          run == eu_run_leave_unless || run == eu_run_repeat;
}

bool
eu_is_flow(eu_handler *run)
{
   return eu_has_fixed_target(run) || run == eu_run_merge ||
          run == eu_run_jump_to_ip || run == run_jmpi_indirect ||
          run == run_call || run == run_ret;
}

static bool
is_plain_register(const struct isa_operand *operand)
{
   return operand->file == ISA_FILE_GRF && !operand->indirect &&
          operand->nr < ISA_GRF_COUNT;
}

void
eu_lower_branch(struct eu_builder *builder, const struct isa_inst *inst)
{
   const struct eu_kernel *kernel = builder->kernel;
   const unsigned index = builder->common.inst;
   eu_handler *run = choose_handler(kernel->isa, inst);
   const bool by_uip = inst->opcode == ISA_OP_GOTO && repeats(inst);
   const int target = find_label(kernel, index, by_uip ? inst->uip : inst->jip);
   const int place = eu_waiting_place(kernel, index);
   const bool reads = run == run_ret || inst->src[0].file == ISA_FILE_GRF;

   if ((reads &&
        (eu_has_fixed_target(run) || !is_plain_register(&inst->src[0]))) ||
       (run == run_call && !is_plain_register(&inst->dst))) {
      eu_emit_fault(builder, "this operand of a branch is not simulated");
      return;
   }

   if ((eu_has_fixed_target(run) && target < 0) ||
       (place < 0 && (run == eu_run_leave || run == eu_run_leave_unless ||
                      run == eu_run_else))) {
      eu_emit_fault(builder, "no instruction is at the target");
      return;
   }

   struct eu_op *op = emit_predicated(builder, run, inst);

   op->jump.distance = target;
   op->jump.slot = place < 0 ? 0 : kernel->labels[place].slot;
   op->dst = eu_operand_offset(&inst->dst);
   op->src[0] = eu_operand_offset(&inst->src[0]);

   /* With no lane left, a backward goto goes on to the next join. */
   const int join = by_uip ? find_label(kernel, index, inst->jip) : -1;

   if (join > (int)index + 1) {
      eu_emit(builder, eu_run_merge)->imm = kernel->labels[index + 1].slot;
      eu_emit(builder, eu_run_skip_if_idle)->jump.distance = join;
   }
}

/* Until now, a jump's distance has held its target's index. */
void
eu_link_branches(struct eu_kernel *kernel)
{
   for (unsigned i = 0; i < kernel->num_ops; i++) {
      struct eu_op *op = &kernel->ops[i];

      if (eu_has_fixed_target(op->run)) {
         op->jump.distance =
            (int32_t)(kernel->labels[op->jump.distance].first_op - i);
      }
   }
}
