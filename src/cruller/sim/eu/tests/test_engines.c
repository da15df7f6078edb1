/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random valid instructions and messages, alone and in programs, give the same
 * registers, flags, memory and counts on every engine.
 *
 * Usage: test_engines [CASES]
 */

#include <math.h>
#include <stdlib.h>

#include "util/u_math.h"

#include "../eu_observer.h"
#include "machine.h"

#define PROGRAM_EVERY 32

static uint64_t seed = 1;

static unsigned
below(unsigned limit)
{
   return test_random(&seed) % limit;
}

#define PICK(...)                                                              \
   ({                                                                          \
      const unsigned choices[] = {__VA_ARGS__};                                \
      choices[below(ARRAY_SIZE(choices))];                                     \
   })

static uint32_t
random_dword(void)
{
   switch (below(5)) {
   case 0:
      return PICK(0, 1, ~0u, 0x80000000, 0x7fffffff, 0x7f800000, 0xff800000,
                  0x007fffff, 0x00800000, 0x3f800000, 0x4f000000, 0x4f800000,
                  0xcf000000, 0x8000, 0xffff, 0x3ff00000, 0x00100000);
   case 1:
      return below(70) - 5;
   case 2:
      return fui(((float)below(4000) - 2000) / 8);
   default:
      return test_random(&seed);
   }
}

static struct isa_operand
random_operand(enum isa_type type, unsigned lanes, bool is_dst)
{
   const unsigned bytes = isa_type_bytes(type);
   const unsigned stride = lanes == 1 ? is_dst
                           : is_dst   ? PICK(1, 1, 1, 2, 4)
                                      : PICK(0, 1, 1, 1, 2, 4);
   struct isa_operand operand =
      machine_region(ISA_FILE_GRF, type, 1 + below(12),
                     below(3) ? 0 : below(32 / bytes), stride);

   if (!below(12)) {
      operand.file = ISA_FILE_ARF;
      operand.nr = is_dst ? PICK(ISA_ARF_NULL, ISA_ARF_ACC) : ISA_ARF_ACC;
   }
   if (!is_dst) {
      operand.negate = !below(6);
      operand.abs = !below(10);
   }
   if (!is_dst && stride && !below(10)) {
      operand.width = PICK(1, 2, 4);
      operand.hstride = operand.width > 1 ? PICK(0, 1, 2) : 0;
      operand.vstride = PICK(0, 1, 2, 4, 8, 16);
   }
   return operand;
}

static enum isa_type
random_type(bool floats)
{
   return floats ? PICK(ISA_TYPE_F, ISA_TYPE_F, ISA_TYPE_F, ISA_TYPE_DF,
                        ISA_TYPE_HF)
                 : PICK(ISA_TYPE_D, ISA_TYPE_D, ISA_TYPE_UD, ISA_TYPE_UD,
                        ISA_TYPE_W, ISA_TYPE_UW, ISA_TYPE_B, ISA_TYPE_UB,
                        ISA_TYPE_Q, ISA_TYPE_UQ);
}

static void
make_immediate(struct isa_operand *src)
{
   const uint64_t bits = random_dword() | (uint64_t)random_dword() << 32;
   const enum isa_type type =
      src->type == ISA_TYPE_W && below(2) ? ISA_TYPE_V : src->type;

   *src = (struct isa_operand){
      .file = ISA_FILE_IMM,
      .type = type,
      .imm = bits & BITFIELD64_MASK(
                       type == ISA_TYPE_V ? 32 : 8 * isa_type_bytes(type)),
   };
}

static struct isa_inst
random_alu(void)
{
   struct isa_inst inst = {
      .opcode = PICK(
         ISA_OP_MOV, ISA_OP_MOV, ISA_OP_MOV, ISA_OP_SEL, ISA_OP_NOT, ISA_OP_AND,
         ISA_OP_OR, ISA_OP_XOR, ISA_OP_SHR, ISA_OP_SHL, ISA_OP_ASR, ISA_OP_ROL,
         ISA_OP_ROR, ISA_OP_CMP, ISA_OP_CMP, ISA_OP_MATH, ISA_OP_ADD,
         ISA_OP_MUL, ISA_OP_FRC, ISA_OP_RNDU, ISA_OP_RNDD, ISA_OP_RNDE,
         ISA_OP_RNDZ, ISA_OP_MACH, ISA_OP_ADDC, ISA_OP_SUBB, ISA_OP_MAD,
         ISA_OP_MAD, ISA_OP_LZD, ISA_OP_CBIT, ISA_OP_CSEL, ISA_OP_FBL,
         ISA_OP_F16TO32, ISA_OP_F32TO16, ISA_OP_ADD, ISA_OP_AVG, ISA_OP_BFREV),
      .exec_size = PICK(1, 2, 4, 8, 8, 16, 16, 32),
      .no_mask = !below(4),
      .predicate = PICK(0, 0, 0, ISA_PRED_NORMAL, ISA_PRED_ANY4H),
      .flag = below(4),
      .saturate = !below(6),
   };
   const bool floats = below(2);
   const enum isa_type type = random_type(floats);

   inst.predicate_inverse = inst.predicate && below(2);
   inst.channel_offset = inst.exec_size == 8 ? 8 * below(2) : 0;
   inst.acc_write = isa_opcode_is(inst.opcode, ISA_OPF_WRITES_ACC);
   if (inst.opcode == ISA_OP_MATH)
      inst.math = 1 + below(ISA_MATH_INT_REMAINDER);
   else if (inst.opcode == ISA_OP_CMP || !below(3))
      inst.condition = 1 + below(6);

   inst.dst = random_operand(below(3) ? type : random_type(below(2)),
                             inst.exec_size, true);
   for (unsigned i = 0; i < isa_num_srcs(&inst); i++) {
      inst.src[i] = random_operand(below(3) ? type : random_type(floats),
                                   inst.exec_size, false);
   }
   if (!below(4))
      make_immediate(&inst.src[isa_num_srcs(&inst) - 1]);
   return inst;
}

/* In a program, each float type keeps to registers of its own, so that the
 * bits of a NaN reach nothing else.
 */
static const struct {
   enum isa_type type;
   unsigned first;
} float_registers[] = {{ISA_TYPE_F, 33}, {ISA_TYPE_DF, 41}, {ISA_TYPE_HF, 49}};

#define FLOAT_REGISTERS 8

static bool
keep_floats_apart(struct isa_inst *inst)
{
   for (unsigned i = 0; i <= isa_num_srcs(inst); i++) {
      struct isa_operand *operand = i ? &inst->src[i - 1] : &inst->dst;

      for (unsigned j = 0; j < ARRAY_SIZE(float_registers); j++) {
         if (operand->type != float_registers[j].type)
            continue;
         if (operand->file == ISA_FILE_GRF)
            operand->nr = float_registers[j].first + below(FLOAT_REGISTERS - 2);
         if (isa_is_arf(operand, ISA_ARF_ACC))
            return false;
      }
   }
   return inst->opcode != ISA_OP_F16TO32 && inst->opcode != ISA_OP_F32TO16;
}

static void
emit_random_alu(struct machine *m, bool in_program)
{
   for (;;) {
      struct isa_inst *inst = machine_emit(m, random_alu());
      uint8_t code[ISA_INST_BYTES];

      if ((!in_program || keep_floats_apart(inst)) &&
          !isa_validate(m->isa, inst, NULL) && isa_encode(m->isa, inst, code))
         return;
      m->num_insts--;
   }
}

static bool
in_dwords(const struct isa_message *message)
{
   return message->op == ISA_MSG_DWORD_READ ||
          message->op == ISA_MSG_DWORD_WRITE;
}

static struct isa_message
random_message(bool write, bool a64)
{
   const unsigned kind = below(3);
   struct isa_message message = {
      .op = (kind == 0   ? ISA_MSG_UNTYPED_READ
             : kind == 1 ? ISA_MSG_BYTE_READ
                         : ISA_MSG_DWORD_READ) +
            write,
      .simd = PICK(8, 16),
      .channels = kind == 0 ? PICK(1, 3, 7, 15) : 0,
      .count = kind == 0   ? 0
               : kind == 1 ? PICK(1, 2, 4)
                           : 1,
      .a64 = a64,
      .bti = a64 ? ISA_BTI_STATELESS : PICK(0, ISA_BTI_SLM),
   };

   if (kind == 0 && !below(3)) {
      message.op = ISA_MSG_ATOMIC;
      message.simd = a64 ? 8 : message.simd;
      message.channels = 0;
      message.atomic = 1 + below(ISA_ATOMIC_PREDEC);
      message.returns = !write;
   }
   return message;
}

static void
emit_random_message(struct machine *m)
{
   const bool write = below(2), a64 = m->isa->verx10 >= 90 && below(2);
   const unsigned pitch = PICK(0, 1, 2, 4, 4, 8, 16, 20);
   const uint32_t first = below(5) ? 4 * below(64) : 4096 - 4 * below(64);
   const struct isa_message message = random_message(write, a64);

   for (unsigned lane = 0; lane < message.simd; lane++) {
      const uint32_t offset =
         first + (pitch == 20 ? 4 * below(9) : lane * pitch);

      if (a64)
         m->in[1 + lane / 4].uq[lane % 4] = BUFFER_ADDRESS + offset;
      else
         m->in[1 + lane / 8].ud[lane % 8] =
            offset >> (in_dwords(&message) ? 2 : 0);
   }

   machine_send(m, message, write ? 0 : 22, 1)->predicate = below(2);
   if (write && message.bti == ISA_BTI_SLM) {
      SEND(m, 22, 1, BYTE_READ, .simd = message.simd, .count = 4,
           .bti = ISA_BTI_SLM);
   }
}

/* Its addresses are adjacent or at random, and a few are out of bounds. */
static void
emit_program_message(struct machine *m)
{
   const bool write = below(2);
   const struct isa_message message = random_message(write, false);

   if (below(2))
      EMIT(m, SHL, 16, R(60, UD), LOCAL_ID,
           IMM(in_dwords(&message) ? 0 : 2, UD));
   else
      EMIT(m, AND, 16, R(60, UD), R(1 + below(12), UD),
           IMM(PICK(0x3fc, 0xffc), UD));

   for (unsigned nr = 62; nr < 70; nr += 2)
      EMIT(m, MOV, 16, R(nr, UD), R(1 + below(12), UD));
   machine_send(m, message, write ? 0 : 1 + below(6), 60)->predicate =
      !below(3);
}

/* The header is r0, with an offset that may be misaligned or out of bounds. */
static void
emit_block_message(struct machine *m)
{
   const bool write = below(2);
   struct isa_message message = {.header = true, .count = PICK(1, 2, 4)};

   if (below(2)) {
      message.op = write ? ISA_MSG_SCRATCH_WRITE : ISA_MSG_SCRATCH_READ;
      message.offset = below(4);
      message.dword_channels = true;
   } else {
      message.op = ISA_MSG_BLOCK_READ;
      message.count = PICK(1, 2, 4, 8);
      message.unaligned = below(2);
   }

   EMIT(m, MOV, 8, R(61, UD), R(0, UD))->no_mask = true;
   EMIT(m, AND, 1, SCALAR(61, 2, UD), SCALAR(1 + below(12), 0, UD),
        IMM(message.unaligned ? 0xffc : 0x10f, UD))
      ->no_mask = true;
   machine_send(m, message,
                message.op == ISA_MSG_SCRATCH_WRITE ? 0 : 1 + below(8), 61)
      ->no_mask = below(2);
}

static void
emit_statements(struct machine *m, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      if (below(10))
         emit_random_alu(m, true);
      else if (!below(3))
         emit_block_message(m);
      else
         emit_program_message(m);
   }
}

static int32_t
bytes_to_next(const struct machine *m, const struct isa_inst *from)
{
   return (int32_t)(&m->insts[m->num_insts] - from) * ISA_INST_BYTES;
}

static void
emit_if_else(struct machine *m)
{
   struct isa_inst *opening = BRANCH(m, IF, ISA_PRED_NORMAL, 0, 0);

   opening->flag = below(4);
   opening->predicate_inverse = below(2);
   emit_statements(m, below(10));

   struct isa_inst *middle = BRANCH(m, ELSE, ISA_PRED_NONE, 0, 0);

   opening->jip = bytes_to_next(m, opening);
   emit_statements(m, below(10));
   opening->uip = bytes_to_next(m, opening);
   middle->jip = bytes_to_next(m, middle);
   middle->uip = m->isa->verx10 >= 80 ? middle->jip : 0;
   BRANCH(m, ENDIF, ISA_PRED_NONE, 1, 0);
}

/* Each lane goes round up to three times. */
static void
emit_loop(struct machine *m)
{
   EMIT(m, AND, 16, R(58, D), R(1, D), IMM(3, D));

   const struct isa_inst *top = &m->insts[m->num_insts];

   emit_statements(m, below(10));
   emit_if_else(m);
   EMIT(m, ADD, 16, R(58, D), R(58, D), IMM(UINT32_MAX, D))->condition =
      ISA_COND_GT;

   const int32_t length = bytes_to_next(m, top);

   BRANCH(m, WHILE, ISA_PRED_NORMAL, 0, 0)->jip = -length;
}

static void
emit_random_program(struct machine *m)
{
   for (unsigned i = 0; i < ARRAY_SIZE(float_registers) * FLOAT_REGISTERS;
        i++) {
      EMIT(m, MOV, 8, R(float_registers[0].first + i, UD), R(1 + below(16), UD))
         ->no_mask = true;
   }

   emit_statements(m, 40);
   emit_loop(m);
   emit_statements(m, 10);
}

static void
emit_setup(struct machine *m, bool in_program)
{
   const unsigned first = m->num_insts;

   /* Gen7's math would fault in another rounding mode. */
   const uint32_t choices = in_program && m->isa->verx10 < 80 ? 0x4c0 : 0x4f0;
   const uint32_t modes = below(2) ? 0x4c0 : test_random(&seed) & choices;

   EMIT(m, MOV, 1, ARF_SCALAR(CONTROL, 0, UD), IMM(modes, UD))->thread_control =
      ISA_THREAD_SWITCH;
   EMIT(m, MOV, 16, ARF(ACC, F), R(14, F));
   EMIT(m, MUL, 8, ARF(ACC, D), R(15, D), STRIDED(16, 0, 2, UW));
   EMIT(m, MOV, 1, ARF_SCALAR(STATE, 2, UW), SCALAR(0, 1, UW))->thread_control =
      ISA_THREAD_SWITCH;
   for (unsigned i = 0; i < 2; i++)
      EMIT(m, MOV, 1, ARF_SCALAR(FLAG, 0, UD), SCALAR(14, i, UD))->dst.nr += i;

   for (unsigned i = first; i < m->num_insts; i++)
      m->insts[i].no_mask = true;
}

static void
emit_readout(struct machine *m)
{
   const unsigned first = m->num_insts;

   EMIT(m, MOV, 16, R(18, F), ARF(ACC, F));
   EMIT(m, MACH, 8, R(20, D), R(15, D), IMM(0, D))->acc_write = true;
   for (unsigned i = 0; i < 2; i++)
      EMIT(m, MOV, 1, SCALAR(21, i, UD), ARF_SCALAR(FLAG, 0, UD))->src[0].nr +=
         i;

   for (unsigned i = first; i < m->num_insts; i++)
      m->insts[i].no_mask = true;
}

static bool
is_nan(const uint8_t *bytes, enum isa_type type)
{
   union machine_register value;

   memcpy(&value, bytes, isa_type_bytes(type));
   return type == ISA_TYPE_F    ? isnan(value.f[0])
          : type == ISA_TYPE_DF ? isnan(value.df[0])
                                : (value.uw[0] & 0x7fff) > 0x7c00;
}

/* Which NaN comes out is not defined. */
static bool
same_register(const uint8_t *a, const uint8_t *b, enum isa_type type)
{
   const unsigned bytes = isa_type_bytes(type);

   for (size_t i = 0; i < ISA_REG_BYTES; i += bytes) {
      if (memcmp(a + i, b + i, bytes) != 0 &&
          !(isa_types[type].is_float && is_nan(a + i, type) &&
            is_nan(b + i, type)))
         return false;
   }
   return true;
}

static enum isa_type
type_in_program(unsigned nr)
{
   for (unsigned i = 0; i < ARRAY_SIZE(float_registers); i++) {
      if (nr - float_registers[i].first < FLOAT_REGISTERS)
         return float_registers[i].type;
   }
   return ISA_TYPE_UD;
}

/* Of all that the observer is told of messages. */
static uint64_t digest;

static void
see_message(UNUSED struct eu_observer *observer, UNUSED unsigned thread,
            const struct eu_observed_message *seen)
{
   digest =
      31 * digest + seen->message->op + 64L * seen->bytes_each + seen->slm;
   for (unsigned i = 0; i < seen->num_addresses; i++)
      digest = 31 * digest + seen->addresses[i];
}

struct outcome {
   uint64_t digest;
   bool ran;
   struct eu_counts counts;
   union machine_register out[MACHINE_OUT_REGISTERS];
   uint32_t buffer[MACHINE_BUFFER_DWORDS];
};

static void
run_on(struct machine *m, enum eu_engine engine, struct outcome *outcome)
{
   for (unsigned i = 0; i < ARRAY_SIZE(m->buffer); i++)
      m->buffer[i] = i * 0x9e3779b1;
   memset(m->out, 0, sizeof(m->out));

   m->options.engine = engine;
   digest = 0;
   outcome->ran = machine_dispatch(m);
   outcome->digest = digest;
   outcome->counts = m->counts;
   memcpy(outcome->out, m->out, sizeof(m->out));
   memcpy(outcome->buffer, m->buffer, sizeof(m->buffer));
}

/* NULL, or what differs. `inst` is NULL for a program. */
static const char *
find_difference(const struct outcome *a, const struct outcome *b,
                const struct isa_inst *inst)
{
   static char name[8];

   if (a->ran != b->ran)
      return "success";
   if (memcmp(&a->counts, &b->counts, sizeof(a->counts)) != 0)
      return "a count";
   if (a->digest != b->digest)
      return "what is observed";
   if (memcmp(a->buffer, b->buffer, sizeof(a->buffer)) != 0)
      return "memory";

   for (unsigned nr = 0; nr < ARRAY_SIZE(a->out); nr++) {
      if (!same_register(a->out[nr].ub, b->out[nr].ub,
                         inst ? inst->dst.type : type_in_program(nr))) {
         snprintf(name, sizeof(name), "r%u", nr);
         return name;
      }
   }
   return NULL;
}

static bool
run_case(unsigned number, bool is_program)
{
   const struct cruller_target targets[] = {IVB, HSW, BDW, CHV, SKL, SKL, ICL};
   struct machine *m = machine_start(targets[below(ARRAY_SIZE(targets))]);
   char text[ISA_TEXT_BYTES] = "a program";
   static struct eu_observer observer = {.message = see_message};
   struct outcome expected, found;

   for (unsigned i = 0; i < 8 * ARRAY_SIZE(m->in); i++)
      m->in[i / 8].ud[i % 8] = random_dword();
   m->dispatch.simd_width = is_program ? 16 : 32;
   m->dispatch.right_mask = below(2) ? ~0u : test_random(&seed);

   /* Native code serves a message only once its window is open. */
   m->dispatch.group_end[0] = 2;
   m->dispatch.scratch_size = 2048;
   m->dispatch.observer = below(8) ? NULL : &observer;

   emit_setup(m, is_program);
   const struct isa_inst *inst = is_program ? NULL : &m->insts[m->num_insts];

   if (is_program)
      emit_random_program(m);
   else if (below(8))
      emit_random_alu(m, false);
   else
      emit_random_message(m);
   emit_readout(m);
   machine_finish(m);

   if (inst)
      isa_format(m->isa, inst, 0, text);

   run_on(m, EU_ENGINE_REFERENCE, &expected);
   for (int engine = EU_ENGINE_NATIVE; engine < EU_ENGINE_REFERENCE; engine++) {
      run_on(m, engine, &found);

      const char *difference = find_difference(&expected, &found, inst);

      CHECK_MSG(!difference, "case %u, engine %d, Gen%u, cr0 %#x: %s after %s",
                number, engine, m->isa->verx10,
                (unsigned)m->insts[0].src[0].imm, difference, text);
   }
   return expected.ran;
}

int
main(int argc, char **argv)
{
   const unsigned cases = argc > 1 ? strtoul(argv[1], NULL, 10) : 8000;
   unsigned ran = 0, programs_ran = 0;

   for (unsigned i = 0; i < cases && test_failures < 20; i++) {
      const bool is_program = i % PROGRAM_EVERY == 0;

      *(is_program ? &programs_ran : &ran) += run_case(i, is_program);
   }

   /* The rest fault alike, on a misaligned address for one. */
   CHECK_MSG(ran > cases * 0.85, "only %u cases ran", ran);
   CHECK_MSG(programs_ran * PROGRAM_EVERY > cases * 0.7, "only %u programs ran",
             programs_ran);
   return test_result();
}
