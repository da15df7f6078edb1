/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Seeded random instructions that the validator accepts must decode to what
 * was encoded, compact or not, and a program's jumps must survive compaction.
 *
 * test_iga.py runs this too, and has iga64 read the programs that it assembles.
 */

#include "cruller/util/cruller_test.h"
#include "isa_layout.h"
#include "operands.h"

#define PROGRAM_LENGTH 3000

static uint64_t seed = 1;

static unsigned
below(unsigned limit)
{
   return test_random(&seed) % limit;
}

/* Mostly zero, as the compaction tables expect. */
static unsigned
rarely(unsigned limit)
{
   return below(6) ? 0 : below(limit);
}

static struct isa_operand
random_register(enum isa_type type, unsigned exec_size)
{
   const unsigned bytes = isa_type_bytes(type), stride = 1 << rarely(3);
   const unsigned width =
      MIN3(exec_size, 8 >> rarely(4), 32 / (bytes * stride));
   struct isa_operand operand = {
      .file = ISA_FILE_GRF,
      .type = type,
      .nr = below(126),
      .subnr = rarely(32 / bytes) * bytes,
      .vstride = width * stride,
      .width = width,
      .hstride = width > 1 ? stride : 0,
   };

   if (exec_size == 1 || !below(4)) {
      operand.vstride = operand.hstride = 0;
      operand.width = 1;
   }

   if (!below(20)) {
      operand.indirect = true;
      operand.nr = operand.subnr = 0;
      operand.address_subnr = below(8);
      operand.address_offset = (int16_t)(below(128) * 8 - 512);
   }

   return operand;
}

static struct isa_operand
random_src(enum isa_type type, unsigned exec_size)
{
   struct isa_operand src = random_register(type, exec_size);
   const unsigned bits = 8 * isa_type_bytes(type);

   if (!below(4)) {
      const uint64_t value =
         below(2) ? test_random(&seed) : below(8192) - 4096ll;

      return (struct isa_operand){
         .file = ISA_FILE_IMM,
         .type = type,
         .imm = value & BITFIELD64_MASK(bits),
      };
   }

   if (src.indirect && exec_size > 1 && below(2))
      src.vstride = ISA_VSTRIDE_PER_ROW;

   src.negate = rarely(2);
   src.abs = rarely(2);
   return src;
}

static enum isa_type
random_type(void)
{
   static const uint8_t usual[] = {ISA_TYPE_F, ISA_TYPE_D, ISA_TYPE_UD};

   return below(2) ? usual[below(3)] : below(ISA_TYPE_HF + 1);
}

static void
make_computation(struct isa_inst *inst)
{
   const enum isa_type type = random_type();

   inst->dst =
      random_register(rarely(2) ? random_type() : type, inst->exec_size);
   inst->dst.hstride = 1 << rarely(3);
   inst->saturate = rarely(2);
   inst->acc_write = rarely(2);

   if (inst->opcode == ISA_OP_MATH) {
      inst->math = 1 + below(14);
      inst->math += inst->math >= 8;
   } else {
      inst->condition = rarely(7);
   }

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      const bool differs = isa_num_srcs(inst) == 2 && rarely(2);

      inst->src[i] =
         random_src(differs ? random_type() : type, inst->exec_size);
   }

   if (isa_is_math_macro(inst)) {
      inst->dst = (struct isa_operand)R(below(120), F, .macro_acc = below(9));
      inst->exec_size = 8;
      inst->condition = ISA_COND_NONE;

      for (unsigned i = 0; i < isa_num_srcs(inst); i++)
         inst->src[i] =
            (struct isa_operand)R(below(120), F, .macro_acc = below(9));
   }
}

static void
make_send(struct isa_inst *inst)
{
   const bool split = isa_opcode_is(inst->opcode, ISA_OPF_SPLIT_SEND);

   /* An untyped write of one channel. */
   inst->exec_size = 8;
   inst->src[0] = (struct isa_operand)R(below(60), UD);
   inst->src[1] = (struct isa_operand)R(64 + below(60), UD);
   inst->send.sfid = ISA_SFID_DATA_CACHE_1;
   inst->send.desc = (split ? 0x02026e00 : 0x04026e00) | below(240);
   inst->send.ex_desc = split << 6;
   inst->send.desc_indirect = rarely(2);
}

static struct isa_inst
random_inst(unsigned index)
{
   static const uint8_t usual[] = {ISA_OP_MOV, ISA_OP_ADD, ISA_OP_MAD,
                                   ISA_OP_MATH};
   struct isa_inst inst = {
      .opcode = below(2) ? usual[below(4)] : below(ISA_OP_COUNT),
      .exec_size = below(2) ? 8 << below(2) : 1 << below(6),
      .no_mask = below(2),
      .predicate = rarely(ISA_PRED_ALL32H + 1),
   };

   /* No OpenCL compiler emits these, and IGA has its own ideas about them. */
   if (inst.opcode == ISA_OP_BRD || inst.opcode == ISA_OP_BRC ||
       inst.opcode == ISA_OP_MOVI || inst.opcode == ISA_OP_PLN)
      inst.opcode = ISA_OP_MOV;

   inst.predicate_inverse = inst.predicate && below(2);
   inst.flag = rarely(4);

   if (isa_opcode_is(inst.opcode, ISA_OPF_SEND)) {
      make_send(&inst);
   } else if (isa_opcode_is(inst.opcode, ISA_OPF_BRANCH)) {
      const int from = inst.opcode == ISA_OP_CALLA ? 0 : (int)index;

      inst.jip = ((int)below(PROGRAM_LENGTH) - from) * ISA_INST_BYTES;
      inst.uip = ((int)below(PROGRAM_LENGTH) - (int)index) * ISA_INST_BYTES;
      inst.dst = (struct isa_operand)R(below(128), D);

      if (inst.opcode == ISA_OP_RET)
         inst.src[0] = inst.dst;
   } else if (inst.opcode == ISA_OP_WAIT) {
      inst.src[0] = (struct isa_operand)ARF(NOTIFY, UD);
   } else if (inst.opcode == ISA_OP_NOP) {
      inst = (struct isa_inst){.opcode = ISA_OP_NOP};
   } else {
      make_computation(&inst);
      inst.no_dep_clear = !below(30);
      inst.no_dep_check = !below(30);
      inst.thread_control = below(30) ? ISA_THREAD_NORMAL : ISA_THREAD_SWITCH;
   }

   if (inst.exec_size && inst.opcode != ISA_OP_JMPI &&
       inst.opcode != ISA_OP_WAIT)
      inst.channel_offset = rarely(32) & -MAX2(inst.exec_size, 4);

   return inst;
}

/* Ivy Bridge has one spelling for a double's region, so compare elements. */
static void
adopt_equal_regions(struct isa_inst *meant, const struct isa_inst *decoded)
{
   for (unsigned i = 0; i < isa_num_srcs(meant); i++) {
      struct isa_operand *src = &meant->src[i];
      bool equal = true;

      for (unsigned lane = 0; lane < meant->exec_size; lane++) {
         equal &= isa_src_lane_offset(src, lane) ==
                  isa_src_lane_offset(&decoded->src[i], lane);
      }

      if (equal) {
         src->vstride = decoded->src[i].vstride;
         src->width = decoded->src[i].width;
         src->hstride = decoded->src[i].hstride;
      }
   }

   if (meant->exec_size == 1)
      meant->dst.hstride = decoded->dst.hstride;
}

static int32_t
moved(int32_t jump, unsigned from, const uint32_t *offsets)
{
   return (int32_t)(offsets[(int)from + jump / ISA_INST_BYTES] - offsets[from]);
}

static void
test_program(const struct isa_info *isa, const struct isa_inst *insts,
             bool compact)
{
   static uint8_t code[PROGRAM_LENGTH * ISA_INST_BYTES];
   static uint32_t offsets[PROGRAM_LENGTH + 1];
   const size_t size =
      isa_assemble(isa, insts, PROGRAM_LENGTH, compact, code, offsets);

   if (!CHECK(size && size == offsets[PROGRAM_LENGTH]))
      return;

   CHECK_EQ(size < sizeof(code), compact);

   for (unsigned i = 0; i < PROGRAM_LENGTH; i++) {
      char expected[ISA_TEXT_BYTES], text[ISA_TEXT_BYTES];
      struct isa_inst meant = insts[i], decoded;

      meant.jip =
         moved(meant.jip, meant.opcode == ISA_OP_CALLA ? 0 : i, offsets);
      meant.uip = moved(meant.uip, i, offsets);
      CHECK_EQ(isa_decode(isa, code + offsets[i], size - offsets[i], &decoded),
               offsets[i + 1] - offsets[i]);

      if (isa_is_doubled(isa, &meant))
         adopt_equal_regions(&meant, &decoded);

      isa_format(isa, &meant, offsets[i], expected);
      isa_format(isa, &decoded, offsets[i], text);
      CHECK_STR(text, expected);
   }
}

static void
test_random_program(const struct isa_info *isa)
{
   static struct isa_inst insts[PROGRAM_LENGTH];

   for (unsigned i = 0; i < PROGRAM_LENGTH; i++) {
      do
         insts[i] = random_inst(i);
      while (isa_validate_cautiously(isa, &insts[i], i ? &insts[i - 1] : NULL));
   }

   test_program(isa, insts, false);
   test_program(isa, insts, true);
}

/* The simulator decodes whatever a buffer holds. */
static void
test_random_bytes(const struct isa_info *isa)
{
   for (unsigned i = 0; i < 20000; i++) {
      const uint64_t bytes[2] = {test_random(&seed), test_random(&seed)};
      char text[ISA_TEXT_BYTES];
      struct isa_inst inst;
      const unsigned length = isa_decode(isa, bytes, sizeof(bytes), &inst);

      if (length) {
         isa_validate(isa, &inst, NULL);
         isa_format(isa, &inst, 0, text);
         CHECK(strlen(text) < ISA_TEXT_BYTES - 1);
         CHECK_EQ(isa_decode(isa, bytes, length - 1, &inst), 0);
      }
   }
}

/* The PRM's example, and elk_fs_generator.cpp's conversions. */
static void
test_ivy_bridge_doubles(void)
{
   static const struct isa_inst pairs[][2] = {
      {INST(MOV, 4, R(10, DF), {R(11, DF)}),
       INST(MOV, 8, R(10, DF), {REGION(11, 0, 8, 8, 1, DF)})},
      {INST(MOV, 4, R(10, DF), {SCALAR(11, 8, DF)}),
       INST(MOV, 8, R(10, DF), {REGION(11, 8, 0, 2, 1, DF)})},
      {INST(MOV, 1, R(10, DF), {SCALAR(11, 8, DF)}),
       INST(MOV, 2, R(10, DF), {REGION(11, 8, 2, 2, 1, DF)})},
      {INST(MOV, 4, R(10, DF), {R(11, F)}),
       INST(MOV, 8, R(10, DF), {REGION(11, 0, 1, 2, 0, F)})},
      {INST(MOV, 4, DST(10, 0, 2, F), {R(11, DF)}),
       INST(MOV, 8, R(10, F), {REGION(11, 0, 8, 8, 1, DF)})},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(pairs); i++) {
      uint8_t doubled[ISA_INST_BYTES], literal[ISA_INST_BYTES];

      CHECK(isa_encode(isa_info_get(70, false), &pairs[i][0], doubled));
      CHECK(isa_encode(isa_info_get(75, false), &pairs[i][1], literal));
      CHECK(!memcmp(doubled, literal, sizeof(literal)));
   }
}

static void
test_jump_limits(void)
{
   struct isa_inst far = INST(WHILE, 8, {0}, .jip = -8 * 32768);
   uint8_t code[ISA_INST_BYTES];
   uint32_t offsets[2];

   CHECK(isa_encode(isa_info_get(75, false), &far, code));
   far.jip -= ISA_INST_BYTES;
   CHECK(!isa_encode(isa_info_get(75, false), &far, code));
   CHECK(isa_encode(isa_info_get(80, false), &far, code));

   /* It would leave the program. */
   CHECK(!isa_assemble(isa_info_get(80, false), &far, 1, true, code, offsets));
}

int
main(void)
{
   for (unsigned i = 0; i < ARRAY_SIZE(all_targets); i++) {
      test_random_program(isa_info_for_target(all_targets[i]));
      test_random_bytes(isa_info_for_target(all_targets[i]));
   }

   test_ivy_bridge_doubles();
   test_jump_limits();
   return test_result();
}
