/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The data port: layouts, bounds, and the rules that a message can break.
 */

#include "machine.h"

#define DWORDS .simd = 8, .channels = 1
#define FLAT   .a64 = true, .bti = ISA_BTI_STATELESS

/* Two groups, so that quick handlers run with their windows open. */
static struct machine *
start(struct cruller_target target)
{
   struct machine *m = machine_start(target);

   m->dispatch.group_end[0] = 2;
   for (unsigned i = 0; i < ARRAY_SIZE(m->buffer); i++)
      m->buffer[i] = 1000 + i;
   return m;
}

static void
set_addresses(struct machine *m, unsigned pitch)
{
   for (unsigned i = 0; i < 8; i++)
      m->in[1 + i / 4].uq[i % 4] = BUFFER_ADDRESS + (uint64_t)i * pitch;
}

static void
test_surface_reads(void)
{
   struct machine *m = start(HSW);

   /* The last dword is cut short, and so is out of bounds. */
   m->surface.size = 43;
   m->dispatch.right_mask = 0x1f;
   SET(m->in[1].ud, 8, 0, 32, 40, 0xfffffffc);
   SET(m->in[2].ud, 1, 4, 39, 40, 2);
   SEND(m, 20, 1, UNTYPED_READ, .simd = 8, .channels = 0x5);
   SEND(m, 22, 2, BYTE_READ, .simd = 8, .count = 1);
   SEND(m, 23, 2, BYTE_READ, .simd = 8, .count = 2);
   SEND(m, 24, 2, DWORD_READ, .simd = 8, .count = 1);
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], 1002, 1000, 1008, 0, 0, POISON);
   CHECK_DWORDS(&m->out[21], 1004, 1002, 0, 0, 0, POISON);
   CHECK_DWORDS(&m->out[22], 0x7ff57f03, 0x7ff57fe9, 0x7ff57f00, 0x7ff57f00);
   CHECK_DWORDS(&m->out[23], 0x7ff50003, 0x7ff503e9);
   CHECK_DWORDS(&m->out[24], 1001, 1004, 0, 0, 1002);
}

static void
test_surface_writes(void)
{
   struct machine *m = start(IVB);

   m->surface.size = 20;
   m->dispatch.right_mask = 0xf;
   SET(m->in[1].ud, 0, 0, 8, 16, 24);
   SET(m->in[2].ud, 1, 2, 3, 4, 5);
   SET(m->in[3].ud, 6, 7, 8, 9, 10);
   SEND(m, 0, 1, UNTYPED_WRITE, .simd = 8, .channels = 3);
   CHECK_RUNS(m);
   CHECK_DWORDS(m->buffer, 1, 6, 3, 8, 4, 1005, 1006);

   /* The header's pixel mask turns lanes off. */
   m = start(BDW);
   m->in[1].ud[7] = 0x2;
   SET(m->in[2].ud, 0, 4, 8);
   SEND(m, 0, 1, UNTYPED_WRITE, DWORDS, .header = true);
   CHECK_RUNS(m);
   CHECK_DWORDS(m->buffer, 1000, 0, 1002);
}

static void
test_flat(void)
{
   struct machine *m = start(SKL);

   set_addresses(m, 16);
   m->in[1].uq[1] |= 0xffffull << 48;
   SEND(m, 20, 1, UNTYPED_READ, .simd = 8, .channels = 3, FLAT);
   SEND(m, 22, 1, QWORD_READ, .simd = 8, .count = 2, FLAT);
   SEND(m, 26, 1, DWORD_READ, .simd = 8, .count = 2, FLAT);
   SEND(m, 29, 1, BYTE_READ, .simd = 8, .count = 8, FLAT);
   SEND(m, 28, 2, BLOCK_READ, .header = true, .count = 2, FLAT);
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[21], 1001, 1005, 1009);
   CHECK_DWORDS(&m->out[22], 1000, 1001, 1004, 1005);
   CHECK_DWORDS(&m->out[24], 1002, 1003, 1006, 1007);
   CHECK_DWORDS(&m->out[29], 1000, 1001, 1004, 1005);
   CHECK_DWORDS(&m->out[27], 1001, 1005, 1009);
   CHECK_DWORDS(&m->out[28], 1016, 1017, 1018, 1019, 1020);

   m = start(SKL);
   m->in[1].ud[5] = 2048;
   m->in[1].ud[7] = 0xffff;
   SET(m->in[2].ud, 4, 8, 8, 8, 8, 8, 8, 8);
   m->in[3].ud[0] = 77;
   SEND(m, 0, 1, UNTYPED_WRITE, DWORDS, .header = true,
        .bti = ISA_BTI_STATELESS);
   CHECK_RUNS(m);
   CHECK_DWORDS(m->general + 2052, 77);
}

static void
test_blocks(void)
{
   struct machine *m = start(SKL);

   m->dispatch.right_mask = 0x05;
   m->in[1].ud[2] = 4;
   m->in[5].ud[2] = 20;
   m->in[9].ud[4] = 77;
   SEND(m, 20, 1, BLOCK_READ, .header = true, .count = 2);
   SEND(m, 9, 1, BLOCK_READ, .header = true, .count = 1, .unaligned = true);
   SEND(m, 0, 5, BLOCK_WRITE, .header = true, .count = 2);
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], 1016, 1017, 1018, 1019, 1020, 1021, 1022, 1023);
   CHECK_DWORDS(&m->out[9], 1001, 1002, 1003, 1004, 77);
   CHECK_DWORDS(&m->buffer[80], 0, 1081, 0, 1083, 1084);
}

static void
test_atomics(void)
{
   static const struct {
      enum isa_atomic operation;
      uint32_t old, a, b, stored;
   } cases[] = {
      {ISA_ATOMIC_AND, 6, 3, 0, 2},
      {ISA_ATOMIC_OR, 6, 3, 0, 7},
      {ISA_ATOMIC_XOR, 6, 3, 0, 5},
      {ISA_ATOMIC_MOV, 6, 3, 0, 3},
      {ISA_ATOMIC_INC, 6, 3, 0, 7},
      {ISA_ATOMIC_DEC, 0, 3, 0, ~0u},
      {ISA_ATOMIC_ADD, 6, 3, 0, 9},
      {ISA_ATOMIC_SUB, 6, 2, 0, 4},
      {ISA_ATOMIC_REVSUB, 6, 9, 0, 3},
      {ISA_ATOMIC_IMAX, 6, ~0u, 0, 6},
      {ISA_ATOMIC_IMIN, 6, ~0u, 0, ~0u},
      {ISA_ATOMIC_UMAX, 6, ~0u, 0, ~0u},
      {ISA_ATOMIC_UMIN, 6, ~0u, 0, 6},
      {ISA_ATOMIC_CMPWR, 6, 6, 8, 8},
      {ISA_ATOMIC_CMPWR, 6, 8, 9, 6},
      {ISA_ATOMIC_PREDEC, 6, 0, 0, 5},
      {ISA_ATOMIC_FMAX, 0xc0000000, 0xbf800000, 0, 0xbf800000},
      {ISA_ATOMIC_FMIN, 0x7fc00000, 0x3f800000, 0, 0x3f800000},
      {ISA_ATOMIC_FCMPWR, 0x80000000, 0, 9, 9},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      struct machine *m = machine_start(SKL);

      m->dispatch.right_mask = 1;
      m->buffer[0] = cases[i].old;
      m->in[2].ud[0] = cases[i].a;
      m->in[3].ud[0] = cases[i].b;
      SEND(m, 20, 1, ATOMIC, .simd = 8, .atomic = cases[i].operation,
           .returns = true);
      CHECK_RUNS(m);
      CHECK_EQ(m->buffer[0], cases[i].stored);
      CHECK_EQ(m->out[20].ud[0], cases[i].operation == ISA_ATOMIC_PREDEC
                                    ? cases[i].stored
                                    : cases[i].old);
   }

   struct machine *m = machine_start(BDW);

   m->options.host_threads = 4;
   m->dispatch.group_end[0] = 5000;
   set_addresses(m, 0);
   for (unsigned i = 0; i < 8; i++)
      m->in[3 + i / 4].uq[i % 4] = 0x80000001;
   SEND(m, 0, 1, ATOMIC, .simd = 8, .atomic = ISA_ATOMIC_ADD, .qword = true,
        FLAT);
   machine_end_thread(m);
   CHECK_MSG(machine_dispatch(m), "%s", m->fault.text);
   CHECK_DWORDS(m->buffer, 40000, 20000);
}

static struct machine *
start_slm(struct cruller_target target)
{
   struct machine *m = start(target);

   SET(m->in[1].ud, 0, 0x10000ffc, 4096);
   SEND(m, 20, 1, UNTYPED_READ, DWORDS, .bti = ISA_BTI_SLM);
   SEND(m, 0, 1, UNTYPED_WRITE, DWORDS, .bti = ISA_BTI_SLM);
   return m;
}

static void
test_slm(void)
{
   struct machine *m = start_slm(SKL);

   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], POISON, POISON, 0);

   m = start_slm(SKL);
   m->dispatch.slm_partitioned = false;
   CHECK_FAULTS(m, "L3 partition");

   m = start_slm(SKL);
   m->dispatch.slm_size = 0;
   CHECK_FAULTS(m, "gives the group no SLM");

   m = start_slm(BDW);
   m->dispatch.general.size = 0;
   CHECK_FAULTS(m, "general state size of zero");

   m = start_slm(HSW);
   CHECK_FAULTS(m, "sr0.1[11:8]");

   m = start(HSW);
   EMIT(m, MOV, 1, ARF_SCALAR(STATE, 2, UW), SCALAR(0, 1, UW))->thread_control =
      ISA_THREAD_SWITCH;
   SEND(m, 20, 1, UNTYPED_READ, DWORDS, .bti = ISA_BTI_SLM);
   CHECK_RUNS(m);
}

static struct machine *
start_scratch(unsigned header, unsigned offset)
{
   struct machine *m = start(BDW);

   m->dispatch.scratch_size = 1024;
   m->dispatch.right_mask = 0x3;
   SET(m->in[2].ud, 1, 2, 3);
   EMIT(m, MOV, 8, R(1, UD), R(header, UD))->no_mask = true;
   SEND(m, 20, 1, SCRATCH_READ, .header = true, .count = 1, .offset = offset)
      ->no_mask = true;
   SEND(m, 0, 1, SCRATCH_WRITE, .header = true, .count = 1, .offset = offset,
        .dword_channels = true);
   SEND(m, 21, 1, SCRATCH_READ, .header = true, .count = 1, .offset = offset)
      ->no_mask = true;
   return m;
}

static void
test_scratch(void)
{
   struct machine *m = start_scratch(0, 31);

   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], POISON, POISON, POISON);
   CHECK_DWORDS(&m->out[21], 1, 2, POISON);

   m = start_scratch(0, 32);
   CHECK_FAULTS(m, "1024 bytes of scratch space");

   m = start_scratch(5, 0);
   CHECK_FAULTS(m, "needs r0.5 in its header");

   /* Space for fewer threads than there are IDs. */
   m = start_scratch(0, 0);
   m->mappings[2].size = 100L * 1024;
   CHECK_FAULTS(m, "nothing is mapped there");
}

static void
test_rules(void)
{
   struct machine *m = start(SKL);

   m->in[1].ud[3] = 2;
   SEND(m, 20, 1, UNTYPED_READ, DWORDS);
   CHECK_FAULTS(m, "not aligned to 4 bytes");
   CHECK_CONTAINS(m->fault.text, "work-item 3 of");

   m = start(SKL);
   m->surface.raw = false;
   m->options.strict = true;
   SEND(m, 20, 1, UNTYPED_READ, DWORDS);
   CHECK_FAULTS(m, "format RAW");

   m = start(SKL);
   SEND(m, 20, 1, UNTYPED_READ, DWORDS, .bti = 9);
   CHECK_FAULTS(m, "nothing is bound at 9");

   m = start(SKL);
   set_addresses(m, 1024);
   SEND(m, 0, 1, UNTYPED_WRITE, DWORDS, FLAT);
   CHECK_FAULTS(m, "nothing is mapped there");

   m = start(SKL);
   m->surface.size *= 2;
   m->in[1].ud[0] = sizeof(m->buffer);
   SEND(m, 20, 1, UNTYPED_READ, DWORDS);
   CHECK_FAULTS(m, "nothing is mapped there");

   m = start(SKL);
   m->mappings[3].read_only = true;
   SEND(m, 0, 1, UNTYPED_WRITE, DWORDS);
   CHECK_FAULTS(m, "read-only");
   CHECK_EQ(m->buffer[0], 1000);

   m = start(SKL);
   set_addresses(m, 4);
   SEND(m, 0, 1, ATOMIC, .simd = 8, .atomic = ISA_ATOMIC_INC, .qword = true,
        FLAT);
   CHECK_FAULTS(m, "not aligned to 8 bytes");

   m = start(SKL);
   m->in[1].uq[0] = BUFFER_ADDRESS + 4;
   SEND(m, 20, 1, BLOCK_READ, .header = true, .count = 2, FLAT);
   CHECK_FAULTS(m, "not aligned to 16 bytes");

   m = start(SKL);
   m->dispatch.general.size = 4096;
   m->in[1].ud[0] = 4096;
   SEND(m, 20, 1, UNTYPED_READ, DWORDS, .bti = ISA_BTI_STATELESS);
   CHECK_FAULTS(m, "bound of general state");
}

static void
test_indirect_descriptor(void)
{
   for (unsigned broken = 0; broken < 2; broken++) {
      struct machine *m = start(SKL);
      struct isa_inst *move =
         EMIT(m, MOV, 1, ARF_SCALAR(ADDRESS, 0, UD), IMM(0, UD));
      struct isa_inst *send = SEND(m, 20, 1, UNTYPED_READ, DWORDS);

      move->src[0].imm = send->send.desc + (broken << 20);
      send->send.desc = 0;
      send->send.desc_indirect = true;
      if (broken) {
         CHECK_FAULTS(m, "the descriptor is 0x");
      } else {
         CHECK_RUNS(m);
         CHECK_EQ(m->out[20].ud[0], 1000);
      }
   }
}

int
main(void)
{
   static void (*const tests[])(void) = {
      test_surface_reads, test_surface_writes, test_flat,
      test_blocks,        test_atomics,        test_slm,
      test_scratch,       test_rules,          test_indirect_descriptor,
   };

   return machine_main(tests, ARRAY_SIZE(tests));
}
