/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Branches, barriers, the dispatcher, and kernels that never end.
 */

#include <stdlib.h>

#include "machine.h"

static void
flag_where_id(struct machine *m, enum isa_condition condition,
              struct isa_operand other)
{
   EMIT(m, CMP, 16, R(40, W), LOCAL_ID, other)->condition = condition;
}

static void
add_to_total(struct machine *m, unsigned amount)
{
   EMIT(m, ADD, 16, R(1, UD), R(1, UD), IMM(amount, UD));
}

static void
test_if_else(void)
{
   const struct cruller_target targets[] = {IVB, HSW, BDW, SKL, ICL};

   for (unsigned t = 0; t < ARRAY_SIZE(targets); t++) {
      struct machine *m = machine_start(targets[t]);

      flag_where_id(m, ISA_COND_LT, IMM(3, UW));
      BRANCH(m, IF, true, 7, 8);
      flag_where_id(m, ISA_COND_EQ, IMM(1, UW));
      BRANCH(m, IF, true, 2, 2);
      add_to_total(m, 100);
      BRANCH(m, ENDIF, false, 2, 0);
      add_to_total(m, 1);
      BRANCH(m, ELSE, false, 2, targets[t].verx10 >= 80 ? 2 : 0);
      add_to_total(m, 10);
      BRANCH(m, ENDIF, false, 1, 0);
      add_to_total(m, 1000);
      CHECK_RUNS(m);
      CHECK_DWORDS(&m->out[1], 1001, 1101, 1001, 1010, 1010);
   }
}

/* for (i = 1;; i++) { if (id < i) break; if (id == 3) continue; total++; } */
static void
test_loop(void)
{
   struct machine *m = machine_start(HSW);

   m->dispatch.right_mask = 0x1f;
   EMIT(m, ADD, 16, R(3, UW), R(3, UW), IMM(1, UW));
   flag_where_id(m, ISA_COND_LT, R(3, UW));
   BRANCH(m, BREAK, true, 4, 4);
   flag_where_id(m, ISA_COND_EQ, IMM(3, UW));
   BRANCH(m, CONT, true, 2, 2);
   add_to_total(m, 1);
   BRANCH(m, WHILE, false, -6, 0);
   add_to_total(m, 100);
   machine_finish(m);
   CHECK_MSG(machine_dispatch(m), "%s", m->fault.text);
   CHECK_DWORDS(&m->out[1], 100, 101, 102, 100, 104, 0);

   /* Four whole turns, and one that leaves by the break and the while. */
   CHECK_EQ(m->counts.instructions, m->num_insts - 7 + 4 * 7 + 4);
   CHECK_EQ(m->counts.sends, MACHINE_OUT_REGISTERS / 4 + 1);
}

static void
check_goto(struct cruller_target target, enum isa_condition leaves)
{
   struct machine *m = machine_start(target);

   flag_where_id(m, leaves, IMM(4, UW));
   BRANCH(m, GOTO, true, 7, 7);
   add_to_total(m, 1);
   EMIT(m, ADD, 16, R(3, UW), R(3, UW), IMM(1, UW));
   flag_where_id(m, ISA_COND_GE, R(3, UW));
   BRANCH(m, GOTO, true, 1, -3)->branch_control = true;
   BRANCH(m, JOIN, false, 2, 0);
   add_to_total(m, 10);
   BRANCH(m, JOIN, false, 1, 0);
   add_to_total(m, 100);
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[1], 111, 112, 113, 114, 100);
}

/* Through Gen9, the lanes whose predicate is false are the ones that jump
 * forwards (gotoJumpOnTrue in IGC's HWCaps.inc).
 */
static void
test_goto(void)
{
   check_goto(SKL, ISA_COND_LT);
   check_goto(ICL, ISA_COND_GE);
}

/* A JIP that passes the label where lanes wait leaves them waiting. */
static void
test_lost_lanes(void)
{
   struct machine *m = machine_start(ICL);

   flag_where_id(m, ISA_COND_EQ, IMM(0, UW));
   BRANCH(m, GOTO, true, 3, 3);
   BRANCH(m, GOTO, false, 3, 3);
   add_to_total(m, 10);
   BRANCH(m, JOIN, false, 1, 0);
   BRANCH(m, JOIN, false, 1, 0);
   add_to_total(m, 1);
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[1], 0, 1, 1);
}

static void
jump(struct machine *m, bool predicated, int distance)
{
   struct isa_inst *inst = BRANCH(m, JMPI, predicated, distance, 0);

   inst->exec_size = 1;
   inst->no_mask = true;
}

static void
test_call(void)
{
   struct machine *m = machine_start(SKL);
   struct isa_operand link = R(50, UD);

   link.width = link.vstride = 2;
   flag_where_id(m, ISA_COND_LT, IMM(2, UW));
   BRANCH(m, CALL, true, 3, 0)->dst = link;
   BRANCH(m, CALL, false, 2, 0)->dst = link;
   jump(m, false, 6);

   /* The function: lane 0 leaves early. */
   add_to_total(m, 1);
   flag_where_id(m, ISA_COND_EQ, IMM(0, UW));
   BRANCH(m, RET, true, 0, 0)->src[0] = link;
   add_to_total(m, 10);
   BRANCH(m, RET, false, 0, 0)->src[0] = link;

   add_to_total(m, 100);
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[1], 102, 122, 111);
}

static void
test_ip(void)
{
   struct machine *m = machine_start(IVB);

   EMIT(m, ADD, 1, ARF_SCALAR(IP, 0, UD), ARF_SCALAR(IP, 0, UD), IMM(32, D))
      ->no_mask = true;
   add_to_total(m, 1);
   add_to_total(m, 10);
   CHECK_RUNS(m);
   CHECK_EQ(m->out[1].ud[0], 10);

   m = machine_start(IVB);
   EMIT(m, ADD, 1, ARF_SCALAR(IP, 0, UD), ARF_SCALAR(IP, 0, UD), IMM(24, D))
      ->no_mask = true;
   CHECK_FAULTS(m, "no instruction is at the target");
}

static void
test_bad_code(void)
{
   struct machine *m = machine_start(SKL);

   jump(m, false, 0);
   CHECK_FAULTS(m, "hang: the work-group has not ended");

   m = machine_start(SKL);
   add_to_total(m, 1);
   CHECK(!machine_dispatch(m));
   CHECK_CONTAINS(m->fault.text, "the opcode is illegal");

   /* A static rule, named with its instruction. */
   m = machine_start(SKL);
   EMIT(m, MOV, 16, R(20, DF), R(1, DF));
   CHECK_FAULTS(m, "kernel 0x10040, work-items 0-15 of group (0, 0, 0), "
                   "instruction at 0x0 `mov (16|M0) r20.0<1>:df");

   m = machine_start(SKL);
   machine_end_thread(m);
   m->mappings[0].size = 64 + 32 + 127;
   CHECK(!machine_dispatch(m));
   CHECK_CONTAINS(m->fault.text, "prefetch");

   m = machine_start(SKL);
   m->dispatch.instruction.size = 64;
   CHECK_FAULTS(m, "bound of the instruction heap");

   m = machine_start(SKL);
   m->dispatch.instruction.base = 0;
   CHECK_FAULTS(m, "is not mapped");
}

static void
test_endless_code(void)
{
   const size_t size = 17 << 20;
   struct machine *m = machine_start(SKL);

   /* It is slow, and every engine has the same decoder. */
   if (m->options.engine != EU_ENGINE_REFERENCE)
      return;

   uint8_t *code = malloc(size);

   CHECK(isa_encode(m->isa, &(struct isa_inst){ISA_OP_NOP}, code));
   for (size_t at = ISA_INST_BYTES; at < size; at += ISA_INST_BYTES)
      memcpy(code + at, code, ISA_INST_BYTES);

   m->mappings[0] = (struct eu_mapping){CODE_ADDRESS, size, code};
   m->dispatch.memory.num_mappings = 1;
   m->dispatch.instruction.size = size;
   CHECK(!machine_dispatch(m));
   CHECK_CONTAINS(m->fault.text, "a kernel this long");
   free(code);
}

/* Whatever the bytes are, the dispatch ends and the host lives. */
static void
test_random_code(void)
{
   const struct cruller_target targets[] = {IVB, HSW, BDW, CHV, SKL, ICL};
   uint64_t seed = 5;
   unsigned survivors = 0;

   for (unsigned i = 0; i < 6000; i++) {
      struct machine *m = machine_start(targets[i % ARRAY_SIZE(targets)]);

      m->options.hang_instructions = 1000;
      flag_where_id(m, ISA_COND_LT, IMM(3, UW));
      BRANCH(m, IF, true, 3, 3);
      EMIT(m, MAD, 8, R(20, F), R(1, F), R(2, F), R(3, F));
      SEND(m, 20, 1, UNTYPED_READ, .simd = 16, .channels = 3);
      BRANCH(m, ENDIF, false, 1, 0);
      machine_end_thread(m);
      if (i % 100 == 0)
         CHECK_MSG(machine_dispatch(m), "%s", m->fault.text);

      uint32_t offsets[16];
      const size_t size = isa_assemble(m->isa, m->insts, m->num_insts, false,
                                       m->code + 64, offsets);

      for (unsigned flips = 0; flips < 1 + i % 5; flips++) {
         const unsigned bit = test_random(&seed) % (8 * size);

         m->code[64 + bit / 8] ^= 1 << bit % 8;
      }
      m->num_insts = 0;
      survivors += machine_dispatch(m);
   }
   CHECK(survivors > 0 && survivors < 6000);
}

static void
test_thread_end(void)
{
   struct machine *m = machine_start(SKL);

   EMIT(m, MOV, 8, R(0, UD), IMM(0, UD));
   CHECK_FAULTS(m, "a copy of r0");

   const struct cruller_target targets[] = {CHV, SKL, BDW};

   for (unsigned i = 0; i < 6; i++) {
      m = machine_start(targets[i / 2]);
      m->options.strict = true;
      flag_where_id(m, ISA_COND_LT, IMM(3, UW));
      if (i % 2)
         EMIT(m, MOV, 1, ARF_SCALAR(NULL, 0, UW), ARF_SCALAR(FLAG, 0, UW));

      if (i % 2 || i >= 4)
         CHECK_RUNS(m);
      else
         CHECK_FAULTS(m, "every flag register written must be read");
   }
}

static struct machine *
start_group(struct cruller_target target)
{
   struct machine *m = machine_start(target);

   m->dispatch.threads_per_group = 4;
   return m;
}

static void
test_barrier(void)
{
   const struct cruller_target targets[] = {IVB, BDW, SKL, ICL};

   for (unsigned t = 0; t < ARRAY_SIZE(targets); t++) {
      struct machine *m = start_group(targets[t]);

      /* buffer[id] = slm[63 - id], which another thread wrote. */
      EMIT(m, MOV, 16, R(22, UD), LOCAL_ID);
      EMIT(m, SHL, 16, R(20, UD), R(22, UD), IMM(2, UD));
      SEND(m, 0, 20, UNTYPED_WRITE, .simd = 16, .channels = 1,
           .bti = ISA_BTI_SLM);
      machine_barrier(m);
      EMIT(m, ADD, 16, R(24, D), negated(R(20, D)), IMM(252, D));
      SEND(m, 22, 24, UNTYPED_READ, .simd = 16, .channels = 1,
           .bti = ISA_BTI_SLM);
      SEND(m, 0, 20, UNTYPED_WRITE, .simd = 16, .channels = 1);
      machine_barrier(m);
      CHECK_RUNS(m);
      for (unsigned i = 0; i < 64; i++)
         CHECK_EQ(m->buffer[i], 63 - i);
   }
}

static void
test_barrier_rules(void)
{
   struct machine *m = start_group(SKL);

   machine_barrier(m);
   m->insts[0].src[1].imm = 0x0f000000;
   CHECK_FAULTS(m, "barrier ID");

   m = start_group(ICL);
   machine_barrier(m);
   m->insts[0].src[1].imm = 0x8f000000;
   CHECK_FAULTS(m, "barrier ID");

   m = start_group(BDW);
   machine_barrier(m);
   m->insts[0].src[1].imm = 0xffffffff;
   CHECK_FAULTS(m, "barrier ID");

   m = start_group(SKL);
   m->dispatch.barrier_enable = false;
   machine_barrier(m);
   CHECK_FAULTS(m, "gives the group no barrier");

   m = start_group(SKL);
   machine_barrier(m);
   m->num_insts--;
   CHECK_FAULTS(m, "ends without waiting");

   m = start_group(SKL);
   machine_barrier(m);
   m->insts[2] = m->insts[1];
   CHECK_FAULTS(m, "between two barrier messages");

   m = start_group(SKL);
   machine_barrier(m);
   m->insts[1] = m->insts[0];
   CHECK_FAULTS(m, "without having sent");

   m = start_group(SKL);
   flag_where_id(m, ISA_COND_EQ, IMM(16, UW));
   jump(m, true, 4);
   machine_barrier(m);
   CHECK_FAULTS(m, "only part of the work-group reaches this barrier (3 of");
}

/* The first thread spins until the last one stores. */
static void
test_spinning(void)
{
   struct machine *m = start_group(SKL);

   flag_where_id(m, ISA_COND_EQ, IMM(48, UW));
   SEND(m, 0, 1, ATOMIC, .simd = 8, .atomic = ISA_ATOMIC_INC)->predicate = true;
   SEND(m, 20, 1, UNTYPED_READ, .simd = 8, .channels = 1);
   EMIT(m, CMP, 8, ARF(NULL, D), R(20, D), IMM(0, D))->condition = ISA_COND_EQ;
   jump(m, true, -2);
   CHECK_RUNS(m);
}

static void
test_walker(void)
{
   struct machine *m = start_group(SKL);

   /* Each lane counts itself at (z * 100 + y * 10 + x) % 1024. */
   m->options.host_threads = 3;
   m->dispatch.right_mask = 0x7;
   SET(m->dispatch.group_start, 7, 2, 1);
   SET(m->dispatch.group_end, 10, 10, 10);
   EMIT(m, MUL, 16, R(20, UD), SCALAR(0, 7, UD), IMM(400, UW));
   EMIT(m, MUL, 16, R(22, UD), SCALAR(0, 6, UD), IMM(40, UW));
   EMIT(m, ADD, 16, R(20, UD), R(20, UD), R(22, UD));
   EMIT(m, SHL, 16, R(22, UD), SCALAR(0, 1, UD), IMM(2, UD));
   EMIT(m, ADD, 16, R(20, UD), R(20, UD), R(22, UD));
   SEND(m, 0, 20, ATOMIC, .simd = 16, .atomic = ISA_ATOMIC_INC);
   machine_end_thread(m);
   CHECK_MSG(machine_dispatch(m), "%s", m->fault.text);
   CHECK_EQ(m->counts.threads, 4L * (1000 - 127));
   for (unsigned i = 0; i < 1024; i++)
      CHECK_EQ(m->buffer[i], i >= 127 && i < 1000 ? 3 * 16 + 3 : 0);

   m = machine_start(SKL);
   m->dispatch.per_thread_first = true;
   m->in[1].ud[0] = 77;
   CHECK_RUNS(m);
   CHECK_EQ(m->out[1].uw[5], 5);
   CHECK_EQ(m->out[2].ud[0], 77);

   m = machine_start(SKL);
   m->dispatch.group_end[1] = 0;
   CHECK_FAULTS(m, "a dimension is empty");

   m = start_group(SKL);
   m->dispatch.max_threads = 3;
   CHECK_FAULTS(m, "more threads than can run at once");
}

/* The largest ID lies past the number of threads where there are holes, and
 * always below Mesa's max_scratch_ids.
 */
static void
test_thread_ids(void)
{
   const struct {
      struct eu_gpu gpu;
      unsigned max_threads, largest, position;
   } cases[] = {
      {{IVB, 1, 2, 8, 8}, 64, 63, 0x0707},
      {{HSW, 1, 2, 10, 7}, 140, 128 + 9 * 8 + 6, 0x1906},
      {{BDW, 1, 3, 8, 7}, 168, 167, 0x2706},
      {{CHV, 1, 2, 6, 7}, 84, 56 + 41, 0x1506},
      {{SKL, 2, 3, 8, 7}, 336, 6 * 56 + 55, 0x6706},
      {{ICL, 1, 8, 8, 7}, 448, 510, 0x0776},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      struct machine *m = machine_start(cases[i].gpu.target);

      m->dispatch.gpu = cases[i].gpu;
      m->dispatch.max_threads = cases[i].max_threads;
      m->dispatch.scratch_size = 2048;
      EMIT(m, MOV, 8, R(20, UD), R(0, UD));
      EMIT(m, MOV, 1, SCALAR(21, 0, UD), ARF_SCALAR(STATE, 0, UD))
         ->thread_control = ISA_THREAD_SWITCH;
      CHECK_RUNS(m);
      CHECK_EQ(m->out[20].ud[5], cases[i].largest * 2049L);
      CHECK_EQ(m->out[21].ud[0], cases[i].position);
   }
}

int
main(void)
{
   static void (*const tests[])(void) = {
      test_if_else,    test_loop,       test_goto,          test_lost_lanes,
      test_call,       test_ip,         test_bad_code,      test_random_code,
      test_thread_end, test_barrier,    test_barrier_rules, test_spinning,
      test_walker,     test_thread_ids, test_endless_code,
   };

   return machine_main(tests, ARRAY_SIZE(tests));
}
