/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instructions whose results the PRMs spell out, on values at the edges.
 */

#include <fenv.h>
#include <math.h>

#include "util/u_math.h"

#include "machine.h"

static void
set_control(struct machine *m, uint32_t modes)
{
   struct isa_inst *inst =
      EMIT(m, MOV, 1, ARF_SCALAR(CONTROL, 0, UD), IMM(modes, UD));

   inst->thread_control = ISA_THREAD_SWITCH;
   inst->no_mask = true;
}

static void
test_garbage(void)
{
   struct machine *m = machine_start(SKL);

   /* The second group must not find what the first one left. */
   m->dispatch.group_end[0] = 2;
   EMIT(m, MOV, 8, R(20, UD), R(40, UD));
   EMIT(m, MOV, 8, R(21, UD), R(41, UD));
   EMIT(m, MOV, 8, R(22, F), ARF(ACC, F));
   EMIT(m, MOV, 8, R(40, UD), IMM(0, UD));
   EMIT(m, MOV, 8, ARF(ACC, F), IMM(0, F));
   CHECK_RUNS(m);
   for (unsigned nr = 20; nr <= 22; nr++)
      CHECK_EQ(m->out[nr].ud[7], POISON);
}

static void
test_conversions(void)
{
   struct machine *m = machine_start(SKL);

   SET(m->in[1].f, NAN, INFINITY, -INFINITY, 3e9f, -1.9f, 1.9f, 300, -0.5f);
   SET(m->in[2].d, -1, INT32_MIN, 0x1000001, 0x1000003, 255, 256, -129, 127);
   EMIT(m, MOV, 8, R(20, D), R(1, F));
   EMIT(m, MOV, 8, R(21, UD), R(1, F));
   EMIT(m, MOV, 8, R(22, F), R(2, UD));
   EMIT(m, MOV, 8, STRIDED(23, 0, 4, B), R(2, D))->saturate = true;
   EMIT(m, MOV, 8, R(23, D), STRIDED(23, 0, 4, B));
   EMIT(m, MOV, 8, R(24, F), R(1, F))->saturate = true;
   EMIT(m, MOV, 8, R(25, W), IMM(0xf8765210, V));
   EMIT(m, MOV, 4, R(27, UD), IMM(0x0c080400, UV));
   EMIT(m, MOV, 4, R(26, F), IMM(0x7fb03000, VF));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], 0, INT32_MAX, INT32_MIN, INT32_MAX, -1, 1, 300, 0);
   CHECK_DWORDS(&m->out[21], 0, UINT32_MAX, 0, 3000000000, 0, 1, 300, 0);
   CHECK_DWORDS(&m->out[22], 0x4f800000, 0x4f000000, 0x4b800000, 0x4b800002);
   CHECK_DWORDS(&m->out[23], -1, -128, 127, 127, 127, 127, -128, 127);
   CHECK_DWORDS(&m->out[24], 0, 0x3f800000, 0, 0x3f800000, 0);
   CHECK_DWORDS(&m->out[25], 0x00010000, 0x00050002, 0x00070006, 0xfffffff8);
   CHECK_DWORDS(&m->out[27], 0, 4, 8, 12);
   CHECK_DWORDS(&m->out[26], 0, fui(1), fui(-1), fui(31));
}

static void
test_rounding_modes(void)
{
   static const uint32_t sums[4][2] = {
      {0x3f800000, 0xbf800000},
      {0x3f800001, 0xbf800000},
      {0x3f800000, 0xbf800001},
      {0x3f800000, 0xbf800000},
   };
   static const uint16_t halves[4][4] = {
      {0x7c00, 0xfc00, 0x3c02, 0x0000},
      {0x7c00, 0xfbff, 0x3c02, 0x0001},
      {0x7bff, 0xfc00, 0x3c01, 0x0000},
      {0x7bff, 0xfbff, 0x3c01, 0x0000},
   };

   for (unsigned mode = 0; mode < 4; mode++) {
      struct machine *m = machine_start(BDW);

      SET(m->in[1].f, 1, -1);
      SET(m->in[2].f, 0x1p-30f, -0x1p-30f);
      SET(m->in[3].f, 65520, -65520, 1 + 0x3p-11f, 0x1p-25f);
      set_control(m, mode << 4);
      EMIT(m, ADD, 8, R(20, F), R(1, F), R(2, F));
      EMIT(m, MOV, 8, STRIDED(21, 0, 2, HF), R(3, F));
      CHECK_RUNS(m);
      CHECK_DWORDS(&m->out[20], sums[mode][0], sums[mode][1]);
      for (size_t i = 0; i < 4; i++)
         CHECK_EQ(m->out[21].uw[2 * i], halves[mode][i]);
   }
}

static void
test_denormals(void)
{
   const struct {
      struct cruller_target target;
      uint32_t modes;
      bool floats, doubles;
   } cases[] = {
      {SKL, 0x00, false, false},
      {SKL, 0x80, true, false},
      {SKL, 0x40, false, true},
      {HSW, 0xc0, false, true},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      struct machine *m = machine_start(cases[i].target);

      m->in[1].ud[0] = 3;
      set_control(m, cases[i].modes);
      EMIT(m, ADD, 8, R(20, F), R(1, F), R(1, F));
      EMIT(m, ADD, 4, R(21, DF), R(1, DF), R(1, DF));
      EMIT(m, SEL, 8, R(22, F), R(1, F), R(2, F))->condition = ISA_COND_GE;
      EMIT(m, MOV, 8, R(23, F), R(1, F));
      CHECK_RUNS(m);
      CHECK_EQ(m->out[20].ud[0], cases[i].floats ? 6 : 0);
      CHECK_EQ(m->out[21].ud[0], cases[i].doubles ? 6 : 0);
      CHECK_EQ(m->out[22].ud[0], cases[i].floats ? 3 : 0);
      CHECK_EQ(m->out[23].ud[0], 3);
   }
}

static void
test_host_environment(void)
{
   struct machine *m = machine_start(SKL);

   SET(m->in[1].f, 1, 0, INFINITY);
   SET(m->in[2].f, 0x1p-30f, 0, -INFINITY);
   EMIT(m, ADD, 8, R(20, F), R(1, F), R(2, F));
   set_control(m, 0x20);

   feclearexcept(FE_ALL_EXCEPT);
   fesetround(FE_UPWARD);
   feenableexcept(FE_INVALID);
   const unsigned before = __builtin_ia32_stmxcsr();

   CHECK_RUNS(m);
   CHECK_EQ(__builtin_ia32_stmxcsr(), before);
   fesetenv(FE_DFL_ENV);
   CHECK_EQ(m->out[20].ud[0], fui(1));
}

static void
test_multiplication(void)
{
   const struct cruller_target targets[] = {IVB, HSW, BDW, SKL, ICL};

   for (unsigned t = 0; t < ARRAY_SIZE(targets); t++) {
      struct machine *m = machine_start(targets[t]);
      const bool gen7 = targets[t].verx10 < 80;

      SET(m->in[1].d, -3, INT32_MIN, 0x12345678, -1, INT32_MAX);
      SET(m->in[2].d, 0x10005, INT32_MIN, -0x7abcdef, -1, INT32_MAX);
      EMIT(m, MUL, 8, ARF(ACC, D), R(1, D), STRIDED(2, 0, 2, UW));
      EMIT(m, MACH, 8, R(20, D), R(1, D), R(2, D))->acc_write = true;
      EMIT(m, MOV, 8, R(21, D), ARF(ACC, D));
      EMIT(m, MUL, 8, ARF(ACC, UD), R(1, UD), STRIDED(2, 0, 2, UW));
      EMIT(m, MACH, 8, R(22, UD), R(1, UD), R(2, UD))->acc_write = true;
      EMIT(m, ADDC, 8, R(23, UD), R(1, UD), R(2, UD))->acc_write = true;
      EMIT(m, MOV, 8, R(24, UD), ARF(ACC, UD));
      if (targets[t].verx10 < 110) {
         EMIT(m, MUL, 8, R(25, D), R(1, D), R(2, D));
      } else {
         EMIT(m, MUL, 8, ARF(ACC, D), R(1, D), STRIDED(2, 0, 2, UW));
         EMIT(m, MACH, 8, R(25, D), R(1, D), R(2, D));
      }
      CHECK_RUNS(m);

      for (unsigned i = 0; i < 8; i++) {
         const uint32_t a = m->in[1].ud[i], b = m->in[2].ud[i];

         CHECK_EQ(m->out[20].d[i], (int64_t)(int32_t)a * (int32_t)b >> 32);
         CHECK_EQ(m->out[21].ud[i], (uint32_t)(a * b));
         CHECK_EQ(m->out[22].ud[i], (uint64_t)a * b >> 32);
         CHECK_EQ(m->out[24].ud[i], ((uint64_t)a + b) >> 32);
         CHECK_EQ(m->out[25].ud[i], (uint32_t)(a * (gen7 ? b & 0xffff : b)));
      }
   }
}

static void
test_bits(void)
{
   struct machine *m = machine_start(SKL);

   SET(m->in[1].ud, 0, 1, 0xf0, 0x80000000, ~0u);
   SET(m->in[2].ud, 0, 1, 4, 8, 31);
   SET(m->in[3].ud, 5, 33, 4, 28, 17);
   EMIT(m, LZD, 8, R(20, UD), R(1, UD));
   EMIT(m, FBH, 8, R(21, UD), R(1, D));
   EMIT(m, FBL, 8, R(22, UD), R(1, UD));
   EMIT(m, CBIT, 8, R(23, UD), R(1, UD));
   EMIT(m, BFREV, 8, R(24, UD), R(1, UD));
   EMIT(m, BFE, 8, R(25, D), R(2, D), R(3, D), R(1, D));
   EMIT(m, BFI1, 8, R(26, UD), R(2, UD), R(3, UD));
   EMIT(m, BFI2, 8, R(27, UD), R(26, UD), R(3, UD), R(1, UD));
   EMIT(m, SHL, 8, R(28, UD), R(1, UD), R(3, UD));
   EMIT(m, AND, 8, R(29, UD), R(1, UD), negated(R(2, UD)));
   EMIT(m, SHL, 8, R(30, UW), STRIDED(1, 0, 2, UW), IMM(17, UW));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], 32, 31, 24, 0, 0);
   CHECK_DWORDS(&m->out[21], -1, 31, 24, 1, -1);
   CHECK_DWORDS(&m->out[22], -1, 0, 4, 31, 0);
   CHECK_DWORDS(&m->out[23], 0, 1, 4, 1, 32);
   CHECK_DWORDS(&m->out[24], 0, 0x80000000, 0x0f000000, 1, -1);
   CHECK_DWORDS(&m->out[25], 0, 0, -1, -8, -1);
   CHECK_DWORDS(&m->out[26], 0, 2, 0xf0, 0xf0000000, 0xfffe0000);
   CHECK_DWORDS(&m->out[27], 0, 3, 0x40, 0xc0000000, 0x0023ffff);
   CHECK_DWORDS(&m->out[28], 0, 2, 0xf00, 0, 0xfffe0000);
   CHECK_DWORDS(&m->out[29], 0, 0, 0xf0, 0x80000000, 0xffffffe0);
   CHECK_DWORDS(&m->out[30], 0, 0, 0, 0);
}

static void
test_comparisons(void)
{
   struct machine *m = machine_start(SKL);

   SET(m->in[1].f, NAN, 1, NAN, -0.0f);
   SET(m->in[2].f, 2, NAN, NAN, 0);
   SET(m->in[3].d, -1, 1);
   EMIT(m, CMP, 4, R(20, F), R(1, F), R(2, F))->condition = ISA_COND_NE;
   EMIT(m, CMP, 4, R(21, F), R(1, F), R(2, F))->condition = ISA_COND_GE;
   EMIT(m, CMPN, 4, R(22, F), R(1, F), R(2, F))->condition = ISA_COND_LT;
   EMIT(m, SEL, 2, R(23, F), R(1, F), R(2, F))->condition = ISA_COND_LT;
   EMIT(m, CMP, 2, R(24, D), R(3, D), R(3, UD))->condition = ISA_COND_LT;

   /* Disabled lanes keep their flags. */
   m->dispatch.right_mask = 0x00ff;
   EMIT(m, MOV, 1, ARF_SCALAR(FLAG, 0, UD), IMM(0xaaaaaaaa, UD));
   EMIT(m, CMP, 16, ARF(NULL, UW), LOCAL_ID, IMM(3, UW))->condition =
      ISA_COND_LT;
   EMIT(m, MOV, 1, SCALAR(25, 0, UD), ARF_SCALAR(FLAG, 0, UD));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], -1, -1, -1, 0);
   CHECK_DWORDS(&m->out[21], 0, 0, 0, -1);
   CHECK_DWORDS(&m->out[22], 0, -1, -1, 0);
   CHECK_DWORDS(&m->out[23], fui(2), fui(1));
   CHECK_DWORDS(&m->out[24], -1, 0);
   CHECK_DWORDS(&m->out[25], 0xaaaaaa07);
}

static void
test_gen7_oddities(void)
{
   struct machine *m = machine_start(HSW);

   SET(m->in[1].df, 1 + 0x1.fp-24, -1e300);
   SET(m->in[2].f, 1.5f, 0x1p-24f);
   m->dispatch.right_mask = 0x00ff;
   EMIT(m, MOV, 8, R(20, UD), IMM(0, UD));
   EMIT(m, MOV, 4, STRIDED(20, 0, 2, F), R(1, DF));
   EMIT(m, F32TO16, 8, STRIDED(21, 0, 2, W), R(2, F));
   EMIT(m, F16TO32, 8, R(22, F), STRIDED(21, 0, 2, W));
   EMIT(m, MOV, 32, R(23, UW), IMM(1, UW));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], fui(1), POISON, 0xff7fffff, POISON);
   CHECK_DWORDS(&m->out[21], 0x7ff53e00, 0x7ff50001);
   CHECK_DWORDS(&m->out[22], fui(1.5f), fui(0x1p-24f));

   /* SIMD32 uses the low sixteen bits of the mask twice. */
   CHECK_DWORDS(&m->out[24], 0x10001, 0x10001, 0x10001, 0x10001, POISON);
}

static void
test_halves_collide(void)
{
   struct machine *m = machine_start(SKL);

   m->in[1].d[0] = 1;
   m->in[2].d[0] = 2;
   m->in[5].d[0] = 10;
   EMIT(m, ADD, 16, R(2, D), R(1, D), IMM(100, D));
   EMIT(m, ADD, 16, R(5, D), SCALAR(5, 0, D), IMM(1, D));
   EMIT(m, MOV, 16, R(17, D), LOCAL_ID);
   CHECK_RUNS(m);
   CHECK_EQ(m->out[3].d[0], 201);
   CHECK_EQ(m->out[6].d[0], 12);
   CHECK_DWORDS(&m->out[18], 8, 9, 10, 11, 12, 13, 14, 15);
}

static struct isa_operand
indirect(struct isa_operand operand, int offset)
{
   operand.indirect = true;
   operand.nr = 0;
   operand.address_offset = (int16_t)offset;
   return operand;
}

static struct machine *
gather(struct cruller_target target, unsigned last_address, int offset)
{
   struct machine *m = machine_start(target);
   struct isa_operand each = indirect(SCALAR(0, 0, UD), offset);

   each.vstride = ISA_VSTRIDE_PER_ROW;
   SET(m->in[1].uw, 64, 68, 124, 96, 64, 64, 64, last_address);
   for (unsigned i = 0; i < 24; i++)
      m->in[2 + i / 8].ud[i % 8] = 100 + i;

   EMIT(m, MOV, 8, ARF(ADDRESS, UW), R(1, UW));
   EMIT(m, MOV, 8, R(20, UD), each);
   return m;
}

static void
test_indirect(void)
{
   struct machine *m = gather(SKL, 72, 4);

   EMIT(m, MOV, 16, R(21, UD), indirect(R(0, UD), 0));
   EMIT(m, MOV, 8, indirect(R(0, UD), 256), R(3, UD));
   EMIT(m, SMOV, 8, indirect(R(0, UD), 288), R(3, UD), IMM(0x2, UW));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[11], 0, 109, 0);
   CHECK_DWORDS(&m->out[20], 101, 102, 116, 109, 101, 101, 101, 103);
   CHECK_DWORDS(&m->out[22], 108, 109);
   CHECK_DWORDS(&m->out[10], 108, 109);

   /* The sum does not carry into the register number. */
   m = gather(HSW, 72, 4);
   CHECK_RUNS(m);
   CHECK_EQ(m->out[20].ud[2], 108);

   m = gather(SKL, 4096, 0);
   CHECK_FAULTS(m, "work-item 7 of group (0, 0, 0), instruction at 0x10");
   CHECK_CONTAINS(m->fault.text, "outside the register file");

   m = gather(SKL, 66, 0);
   CHECK_FAULTS(m, "not aligned to its type");

   m = gather(SKL, 64, 0);
   EMIT(m, MOV, 8, R(21, UD), indirect(R(0, UD), 24));
   CHECK_FAULTS(m, "crosses a register");

   /* A disabled lane's address does not matter. */
   m = gather(SKL, 4096, 0);
   m->dispatch.right_mask = 0x7f;
   CHECK_RUNS(m);
}

static void
test_align16(void)
{
   struct machine *m = machine_start(HSW);
   struct isa_inst *move = EMIT(m, MOV, 8, R(20, F), R(1, F));
   struct isa_inst *dot = EMIT(m, DP3, 8, R(21, F), R(1, F), R(1, F));

   SET(m->in[1].f, 1, 2, 3, 4, 5, 6, 7, 8);
   move->align16 = dot->align16 = true;
   move->src[0].swizzle = 0x1b;
   move->dst.swizzle = 0x5;
   dot->src[0].swizzle = dot->src[1].swizzle = ISA_SWIZZLE_XYZW;
   dot->dst.swizzle = 0x8;
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], fui(4), POISON, fui(2), POISON, fui(8));
   CHECK_DWORDS(&m->out[21].f[3], fui(14), POISON, POISON, POISON, fui(110));
}

static struct isa_inst *
macro(struct isa_inst *inst)
{
   inst->dst.macro_acc = ISA_MACRO_ACC_NONE;
   for (unsigned i = 0; i < isa_num_srcs(inst); i++)
      inst->src[i].macro_acc = ISA_MACRO_ACC_NONE;
   return inst;
}

/* Markstein's division, as the PRM's macro has it. */
static void
test_division_macro(void)
{
   uint64_t seed = 7;

   for (unsigned round = 0; round < 100; round++) {
      struct machine *m = machine_start(SKL);
      const struct isa_operand a = R(1, F), b = R(2, F), y = R(20, F),
                               q = R(21, F), e = R(22, F), r = R(23, F);

      for (unsigned i = 0; i < 8; i++) {
         const uint32_t range = i < 2 ? 0xffffffff : 0x83ffffff;

         m->in[1].ud[i] = (test_random(&seed) & range) ^ 0x40000000;
         m->in[2].ud[i] = (test_random(&seed) & range) ^ 0x40000000;
         m->in[3].f[i] = 1;
      }

      set_control(m, 0x4c0);
      macro(EMIT(m, MOV, 8, y, a, b))->opcode = ISA_OP_MATH;
      m->insts[1].math = ISA_MATH_INVM;
      macro(&m->insts[1]);
      BRANCH(m, IF, true, 8, 8)->predicate_inverse = true;
      m->insts[2].exec_size = 8;
      macro(EMIT(m, MADM, 8, q, R(4, F), a, y));
      macro(EMIT(m, MADM, 8, e, R(3, F), negated(b), y));
      macro(EMIT(m, MADM, 8, y, y, e, y));
      macro(EMIT(m, MADM, 8, r, a, negated(b), q));
      macro(EMIT(m, MADM, 8, q, q, r, y));
      macro(EMIT(m, MADM, 8, r, a, negated(b), q));
      macro(EMIT(m, MADM, 8, y, q, r, y));
      BRANCH(m, ENDIF, false, 1, 0)->exec_size = 8;
      CHECK_RUNS(m);

      for (unsigned i = 0; i < 8; i++) {
         const float quotient = m->in[1].f[i] / m->in[2].f[i];

         CHECK(isnan(quotient) || m->out[20].ud[i] == fui(quotient));
      }
   }
}

static void
test_math_rules(void)
{
   struct machine *m = machine_start(SKL);

   SET(m->in[1].d, 7, -7, 7, 1);
   SET(m->in[2].d, 2, 2, -2, 0);
   EMIT(m, MATH, 8, R(20, D), R(1, D), R(2, D))->math = ISA_MATH_INT_DIV_BOTH;
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], 3, -3, -3, POISON);
   CHECK_DWORDS(&m->out[21], 1, -1, 1);

   m = machine_start(IVB);
   set_control(m, 0x30);
   EMIT(m, MATH, 8, R(20, F), R(1, F))->math = ISA_MATH_INV;
   CHECK_FAULTS(m, "round to nearest");

   m = machine_start(HSW);
   set_control(m, 0x30);
   EMIT(m, MATH, 8, R(20, D), R(1, D), R(2, D))->math = ISA_MATH_INT_QUOTIENT;
   CHECK_FAULTS(m, "round to nearest");
}

/* The exact results reach the top of 127 bits. */
static void
test_widest_results(void)
{
   struct machine *m = machine_start(SKL);

   m->in[1].uq[0] = UINT64_MAX;
   m->in[2].uq[0] = 63;
   m->in[3].uq[0] = 1ull << 63;
   EMIT(m, SHL, 4, R(20, Q), R(1, UQ), R(2, UQ));
   EMIT(m, MUL, 4, R(21, Q), R(1, UQ), R(3, UQ));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], 0, 0x80000000);
   CHECK_DWORDS(&m->out[21], 0, 0x80000000);
}

static void
test_neighbouring_lanes(void)
{
   struct machine *m = machine_start(SKL);

   m->dispatch.right_mask = 1;
   SET(m->in[1].f, 1, 2, 3, 4);
   EMIT(m, DP4, 4, R(20, F), R(1, F), R(1, F));
   CHECK_RUNS(m);
   CHECK_DWORDS(&m->out[20], fui(30), POISON);

   m = machine_start(SKL);
   EMIT(m, DP4, 2, R(20, F), R(1, F), R(1, F));
   CHECK_FAULTS(m, "combines more lanes");

   m = machine_start(SKL);
   EMIT(m, SAD2, 1, R(20, W), SCALAR(1, 0, UB), SCALAR(2, 0, UB));
   CHECK_FAULTS(m, "combines more lanes");

   m = machine_start(SKL);
   EMIT(m, LINE, 8, R(20, F), SCALAR(0, 0, F), R(1, F))->src[0].indirect = true;
   CHECK_FAULTS(m, "direct src0");
}

int
main(void)
{
   static void (*const tests[])(void) = {
      test_garbage,
      test_conversions,
      test_rounding_modes,
      test_denormals,
      test_host_environment,
      test_multiplication,
      test_bits,
      test_comparisons,
      test_gen7_oddities,
      test_halves_collide,
      test_indirect,
      test_align16,
      test_division_macro,
      test_math_rules,
      test_widest_results,
      test_neighbouring_lanes,
   };

   return machine_main(tests, ARRAY_SIZE(tests));
}
