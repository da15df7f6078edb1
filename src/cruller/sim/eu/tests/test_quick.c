/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random valid instructions and messages give the same registers, flags and
 * memory with the quick handlers as with the general ones.
 *
 * Usage: test_quick [CASES]
 */

#include <math.h>
#include <stdlib.h>

#include "util/u_math.h"

#include "machine.h"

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

static void
emit_random_alu(struct machine *m)
{
   for (;;) {
      const struct isa_inst *inst = machine_emit(m, random_alu());
      uint8_t code[ISA_INST_BYTES];

      if (!isa_validate(m->isa, inst, NULL) && isa_encode(m->isa, inst, code))
         return;
      m->num_insts--;
   }
}

/* Twice, since the first run of a message only opens its window. */
static void
emit_random_message(struct machine *m)
{
   const bool write = below(2), a64 = m->isa->verx10 >= 90 && below(2);
   const unsigned kind = below(3);
   const unsigned pitch = PICK(0, 1, 2, 4, 4, 8, 16, 20);
   const uint32_t first = below(5) ? 4 * below(64) : 4096 - 4 * below(64);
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

   for (unsigned lane = 0; lane < message.simd; lane++) {
      const uint32_t offset =
         first + (pitch == 20 ? 4 * below(9) : lane * pitch);

      if (a64)
         m->in[1 + lane / 4].uq[lane % 4] = BUFFER_ADDRESS + offset;
      else
         m->in[1 + lane / 8].ud[lane % 8] = kind == 2 ? offset / 4 : offset;
   }

   for (unsigned i = 0; i < ARRAY_SIZE(m->buffer); i++)
      m->buffer[i] = i * 0x9e3779b1;

   m->dispatch.group_end[0] = 2;
   machine_send(m, message, write ? 0 : 22, 1)->predicate = below(2);
   if (write && message.bti == ISA_BTI_SLM) {
      SEND(m, 22, 1, BYTE_READ, .simd = message.simd, .count = 4,
           .bti = ISA_BTI_SLM);
   }
}

static void
emit_setup(struct machine *m)
{
   const unsigned first = m->num_insts;
   const uint32_t modes = below(2) ? 0x4c0 : test_random(&seed) & 0x4f0;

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
same_registers(const uint8_t *a, const uint8_t *b, size_t size,
               enum isa_type type)
{
   const unsigned bytes = isa_type_bytes(type);

   for (size_t i = 0; i < size; i += bytes) {
      if (memcmp(a + i, b + i, bytes) != 0 &&
          !(isa_types[type].is_float && is_nan(a + i, type) &&
            is_nan(b + i, type))) {
         fprintf(stderr, "r%zu, byte %zu, differs\n", i / 32, i % 32);
         return false;
      }
   }
   return true;
}

static bool
run_case(unsigned number)
{
   const struct cruller_target targets[] = {IVB, HSW, BDW, CHV, SKL, SKL, ICL};
   struct machine *m = machine_start(targets[below(ARRAY_SIZE(targets))]);
   union machine_register out[ARRAY_SIZE(m->out)];
   uint32_t before[ARRAY_SIZE(m->buffer)], after[ARRAY_SIZE(m->buffer)];
   char text[ISA_TEXT_BYTES];

   for (unsigned i = 0; i < 8 * ARRAY_SIZE(m->in); i++)
      m->in[i / 8].ud[i % 8] = random_dword();
   m->dispatch.simd_width = 32;
   m->dispatch.right_mask = below(2) ? ~0u : test_random(&seed);

   emit_setup(m);
   const struct isa_inst *inst = &m->insts[m->num_insts];

   if (below(8))
      emit_random_alu(m);
   else
      emit_random_message(m);
   emit_readout(m);
   machine_finish(m);

   memcpy(before, m->buffer, sizeof(before));
   const bool quick_ran = machine_dispatch(m);

   memcpy(out, m->out, sizeof(out));
   memcpy(after, m->buffer, sizeof(after));
   memcpy(m->buffer, before, sizeof(before));
   m->options.reference = true;

   isa_format(m->isa, inst, 0, text);
   CHECK_MSG(
      machine_dispatch(m) == quick_ran &&
         same_registers(out->ub, m->out->ub, sizeof(out), inst->dst.type) &&
         memcmp(after, m->buffer, sizeof(after)) == 0,
      "case %u, Gen%u, cr0 %#x: %s", number, m->isa->verx10,
      (unsigned)m->insts[0].src[0].imm, text);
   return quick_ran;
}

int
main(int argc, char **argv)
{
   const unsigned cases = argc > 1 ? strtoul(argv[1], NULL, 10) : 10000;
   unsigned ran = 0;

   for (unsigned i = 0; i < cases && test_failures < 20; i++)
      ran += run_case(i);

   /* The rest fault alike, on a misaligned address for one. */
   CHECK_MSG(ran > cases * 0.9, "only %u cases ran", ran);
   return test_result();
}
