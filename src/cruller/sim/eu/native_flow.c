/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The predicates and the branches of flow.c, as native code. At a branch, all
 * state is in the thread. Lanes are in EAX.
 */

#include "native.h"

#define LANES x86_register(RAX)

/* Bit n is the predicate of the op's lane n. */
static void
load_predicate(struct native *n)
{
   const struct eu_op *op = n->op;

   if (!op->predicate) {
      SCALAR_IMM(X86_MOV_IMM, LANES, -1);
   } else if (op->predicate == ISA_PRED_NORMAL) {
      native_publish(n, native_flags(op).offset, 4);
      native_mark_flag(n, false);
      SCALAR(X86_LOAD, RAX, native_flags(op));
      if (op->invert)
         SCALAR(X86_NOT, 0, LANES);
      if (op->flag_bit)
         SCALAR_IMM(X86_SHR_IMM, LANES, op->flag_bit);
   } else {
      x86_plain(&n->x86, X86_VZEROUPPER);
      SCALAR(X86_LOAD | X86_WIDE, RDI, x86_register(RBX));
      x86_set_pointer(&n->x86, RSI, (uintptr_t)op);
      x86_set_pointer(&n->x86, RAX, (uintptr_t)eu_predicate);
      SCALAR(X86_CALL, 0, x86_register(RAX));
   }
}

bool
native_predicate(struct native *n)
{
   const struct eu_op *op = n->op;

   if (op->run != eu_run_predicate || op->predicate != ISA_PRED_NORMAL)
      return false;

   load_predicate(n);
   if (op->channel)
      SCALAR_IMM(X86_SHL_IMM, LANES, op->channel);
   SCALAR(X86_AND, RAX, x86_memory(RBX, op->enables));
   native_forget(n, EU_OFFSET(predicated), 4);
   SCALAR(X86_STORE, RAX, THREAD(predicated));
   return true;
}

static void
spread_first_lane(struct native *n)
{
   SCALAR_IMM(X86_AND_IMM, LANES, 1);
   SCALAR(X86_NEG, 0, LANES);
}

static void
load_taken_lanes(struct native *n)
{
   const struct eu_op *op = n->op;

   load_predicate(n);
   if (op->lanes == 1) {
      spread_first_lane(n);
   } else {
      const unsigned single = x86_label(&n->x86), done = x86_label(&n->x86);

      SCALAR_IMM(X86_TEST_IMM, THREAD(control), EU_CR0_SINGLE_FLOW);
      x86_jump(&n->x86, X86_IF_NOT_ZERO, single);
      SCALAR_IMM(X86_AND_IMM, LANES, op->lanes);
      if (op->channel)
         SCALAR_IMM(X86_SHL_IMM, LANES, op->channel);
      x86_place(&n->x86, done);

      n->x86.section = X86_COLD;
      x86_place(&n->x86, single);
      spread_first_lane(n);
      x86_jump(&n->x86, X86_ALWAYS, done);
      n->x86.section = X86_HOT;
   }
   SCALAR(X86_AND, RAX, THREAD(active));
}

static struct x86_operand
find_waiting(struct native *n, size_t slot)
{
   SCALAR(X86_LOAD | X86_WIDE, RCX, THREAD(waiting));
   return x86_memory(RCX, slot * sizeof(uint32_t));
}

/* The lanes are among the active ones. Sets the zero flag if none is left. */
static void
park(struct native *n)
{
   SCALAR(X86_OR_TO, RAX, find_waiting(n, n->op->jump.slot));
   SCALAR(X86_OR_TO, RAX, THREAD(parked));
   SCALAR(X86_XOR_TO, RAX, THREAD(active));
}

static unsigned
label_of(const struct native *n, const struct eu_op *op)
{
   return op - n->kernel->ops;
}

static void
go_on_if(struct native *n, enum x86_condition condition)
{
   x86_jump(&n->x86, condition, label_of(n, n->op + 1));
}

static void
go_on_if_lanes_wait(struct native *n)
{
   const uint32_t slot = n->kernel->labels[n->op->inst + 1].slot;

   SCALAR_IMM(X86_CMP_IMM, find_waiting(n, slot), 0);
   go_on_if(n, X86_IF_NOT_ZERO);
}

static void
jump(struct native *n)
{
   const struct eu_op *target = n->op + n->op->jump.distance;
   const unsigned slice_ends = x86_label(&n->x86);

   SCALAR(X86_LOAD | X86_WIDE, RAX, THREAD(executed));
   SCALAR_IMM(X86_ADD_IMM | X86_WIDE, x86_register(RAX), n->op->inst + 1);
   SCALAR(X86_LEA, RCX, x86_memory(RAX, -(size_t)target->inst));
   SCALAR(X86_STORE | X86_WIDE, RCX, THREAD(executed));
   SCALAR(X86_CMP | X86_WIDE, RAX, THREAD(slice_end));
   x86_jump(&n->x86, X86_IF_GREATER, slice_ends);
   x86_jump(&n->x86, X86_ALWAYS, label_of(n, target));

   n->x86.section = X86_COLD;
   x86_place(&n->x86, slice_ends);
   x86_set_pointer(&n->x86, RAX, (uintptr_t)target);
   SCALAR(X86_STORE | X86_WIDE, RAX, THREAD(resume));
   SCALAR(X86_XOR, RAX, x86_register(RAX));
   x86_jump(&n->x86, X86_ALWAYS, n->exit);
   n->x86.section = X86_HOT;
}

static void
merge(struct native *n)
{
   const struct x86_operand waiting = find_waiting(n, n->op->imm);

   SCALAR(X86_LOAD, RAX, waiting);
   SCALAR_IMM(X86_MOV_IMM, waiting, 0);
   SCALAR(X86_OR_TO, RAX, THREAD(active));
   SCALAR(X86_NOT, 0, LANES);
   SCALAR(X86_AND_TO, RAX, THREAD(parked));
}

static void
leave(struct native *n)
{
   park(n);
   go_on_if(n, X86_IF_NOT_ZERO);
   go_on_if_lanes_wait(n);
}

static void
repeat(struct native *n)
{
   const unsigned together = x86_label(&n->x86);

   load_taken_lanes(n);
   go_on_if(n, X86_IF_ZERO);
   SCALAR(X86_XOR, RAX, THREAD(active));
   x86_jump(&n->x86, X86_IF_ZERO, together);
   park(n);
   x86_place(&n->x86, together);
}

/* Each kind goes on to the next op if it can, and otherwise jumps. */
bool
native_branch(struct native *n)
{
   const struct eu_op *op = n->op;

   if (op->run == eu_run_merge) {
      merge(n);
      return true;
   }

   if (op->run == eu_run_skip_if_idle) {
      SCALAR_IMM(X86_CMP_IMM, THREAD(active), 0);
      go_on_if(n, X86_IF_NOT_ZERO);
   } else if (op->run == eu_run_if) {
      load_taken_lanes(n);
      SCALAR(X86_XOR, RAX, THREAD(active));
      park(n);
      go_on_if(n, X86_IF_NOT_ZERO);
   } else if (op->run == eu_run_else) {
      SCALAR(X86_LOAD, RAX, THREAD(active));
      park(n);
      go_on_if_lanes_wait(n);
   } else if (op->run == eu_run_leave) {
      load_taken_lanes(n);
      leave(n);
   } else if (op->run == eu_run_leave_unless) {
      load_taken_lanes(n);
      SCALAR(X86_XOR, RAX, THREAD(active));
      if (op->lanes != 1)
         SCALAR_IMM(X86_AND_IMM, LANES, op->lanes << op->channel);
      leave(n);
   } else if (op->run == eu_run_repeat) {
      repeat(n);
   } else if (op->run == eu_run_jmpi) {
      load_predicate(n);
      SCALAR_IMM(X86_TEST_IMM, LANES, 1);
      go_on_if(n, X86_IF_ZERO);
   } else {
      return false;
   }

   jump(n);
   return true;
}
