/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs hand-written kernels on the EUs, with no driver or command streamer.
 *
 * Each thread starts with `in` in r1 to r16, and its lanes' local IDs as words
 * in r17. machine_run() appends code that copies r1 to r56 to `out`.
 */

#pragma once

#include "cruller/util/cruller_test.h"

#include "../eu.h"
#include "isa_message.h"

#define POISON 0x7ff57ff5u

/* GPU addresses. The binding table has `buffer` at index 0. */
#define CODE_ADDRESS    0x10000
#define BUFFER_ADDRESS  0x7f0000200000ull
#define GENERAL_ADDRESS 0x400000

#define MACHINE_OUT_REGISTERS 57
#define MACHINE_BUFFER_DWORDS 1024

#define IVB ((struct cruller_target){70, false})
#define HSW ((struct cruller_target){75, false})
#define BDW ((struct cruller_target){80, false})
#define CHV ((struct cruller_target){80, true})
#define SKL ((struct cruller_target){90, false})
#define ICL ((struct cruller_target){110, false})

union machine_register {
   uint8_t ub[32];
   uint16_t uw[16];
   uint32_t ud[8];
   int32_t d[8];
   uint64_t uq[4];
   float f[8];
   double df[4];
};

struct machine {
   const struct isa_info *isa;
   struct eu_options options;
   struct eu_dispatch dispatch;
   struct eu_mapping mappings[4];
   struct eu_buffer surface;

   struct isa_inst insts[384];
   unsigned num_insts;

   /* Both are indexed by register number. */
   union machine_register in[17], out[MACHINE_OUT_REGISTERS];
   uint16_t local_ids[64][16];

   _Alignas(64) uint32_t buffer[MACHINE_BUFFER_DWORDS];
   uint8_t code[8192];
   uint8_t general[1 << 20];

   struct eu_counts counts;
   struct eu_fault fault;
};

/* The one machine, reset to one group of one SIMD16 thread. */
struct machine *machine_start(struct cruller_target target);

/* Sets a thread's ending after the code, but does not run it. */
void machine_finish(struct machine *m);
bool machine_dispatch(struct machine *m);

/* Both of those. */
bool machine_run(struct machine *m);

#define CHECK_RUNS(m) CHECK_MSG(machine_run(m), "%s", (m)->fault.text)
#define CHECK_FAULTS(m, part)                                                  \
   CHECK_CONTAINS(machine_run(m) ? "success" : (m)->fault.text, part)

struct isa_inst *machine_emit(struct machine *m, struct isa_inst inst);

/* Fills in the lengths that a message of this kind has. */
struct isa_inst *machine_send(struct machine *m, struct isa_message message,
                              unsigned dst, unsigned payload);
void machine_barrier(struct machine *m);
void machine_end_thread(struct machine *m);

#define EMIT(m, op, lanes, to, ...)                                            \
   machine_emit(m, (struct isa_inst){.opcode = ISA_OP_##op,                    \
                                     .exec_size = (lanes),                     \
                                     .dst = to,                                \
                                     .src = {__VA_ARGS__}})

/* Distances count instructions. */
#define BRANCH(m, op, if_flag, to_jip, to_uip)                                 \
   machine_emit(m, (struct isa_inst){.opcode = ISA_OP_##op,                    \
                                     .exec_size = 16,                          \
                                     .predicate = (if_flag),                   \
                                     .jip = (to_jip)*ISA_INST_BYTES,           \
                                     .uip = (to_uip)*ISA_INST_BYTES})

#define SEND(m, dst, payload, kind, ...)                                       \
   machine_send(m, (struct isa_message){.op = ISA_MSG_##kind, __VA_ARGS__},    \
                dst, payload)

static inline struct isa_operand
machine_region(enum isa_file file, enum isa_type type, unsigned nr,
               unsigned element, unsigned stride)
{
   const unsigned bytes = isa_type_bytes(type);
   const unsigned width = stride ? MIN2(32 / bytes / stride, 4) : 1;

   return (struct isa_operand){
      .file = file,
      .type = type,
      .nr = nr,
      .subnr = element * bytes,
      .vstride = width * stride,
      .width = width,
      .hstride = stride,
   };
}

static inline struct isa_operand
negated(struct isa_operand operand)
{
   operand.negate = true;
   return operand;
}

#define STRIDED(nr, element, stride, t)                                        \
   machine_region(ISA_FILE_GRF, ISA_TYPE_##t, nr, element, stride)
#define R(nr, t)               STRIDED(nr, 0, 1, t)
#define SCALAR(nr, element, t) STRIDED(nr, element, 0, t)
#define ARF(name, t)                                                           \
   machine_region(ISA_FILE_ARF, ISA_TYPE_##t, ISA_ARF_##name, 0, 1)
#define ARF_SCALAR(name, element, t)                                           \
   machine_region(ISA_FILE_ARF, ISA_TYPE_##t, ISA_ARF_##name, element, 0)
#define IMM(bits, t)                                                           \
   ((struct isa_operand){                                                      \
      .file = ISA_FILE_IMM, .type = ISA_TYPE_##t, .imm = (bits)})
#define LOCAL_ID R(17, UW)

/* Compares the first dwords of something with a list. */
#define CHECK_DWORDS(actual, ...)                                              \
   do {                                                                        \
      const int64_t wanted[] = {__VA_ARGS__};                                  \
      for (unsigned i_ = 0; i_ < ARRAY_SIZE(wanted); i_++) {                   \
         uint32_t found;                                                       \
         memcpy(&found, (const char *)(actual) + sizeof(found) * i_, 4);       \
         CHECK_MSG(found == (uint32_t)wanted[i_], "dword %u is %#x, not %#x",  \
                   i_, found, (uint32_t)wanted[i_]);                           \
      }                                                                        \
   } while (0)

#define SET(array, ...)                                                        \
   do {                                                                        \
      const __typeof__((array)[0]) values[] = {__VA_ARGS__};                   \
      memcpy(array, values, sizeof(values));                                   \
   } while (0)

/* Runs the tests on each engine. */
int machine_main(void (*const tests[])(void), unsigned count);
