/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Machine code, through the decoder, the printer and the validator. The first
 * byte chooses the GPU.
 */

#include "cruller/isa/isa.h"
#include "parser.h"

static struct isa_operand
floats(unsigned nr)
{
   return (struct isa_operand){ISA_FILE_GRF, ISA_TYPE_F, nr, 0, 8, 8, 1};
}

void
parser_seeds(parser_take *take)
{
   const struct isa_operand one = {ISA_FILE_IMM, ISA_TYPE_F, .imm = 0x3f800000};
   const struct isa_inst insts[] = {
      {ISA_OP_MOV, 8, .dst = floats(2), {floats(4)}},
      {ISA_OP_ADD, 16, .dst = floats(2), {floats(4), one}},
      {ISA_OP_MAD, 8, .dst = floats(2), {floats(4), floats(6), floats(8)}},
      {ISA_OP_MATH, 8, .math = ISA_MATH_EXP, .dst = floats(2), {floats(4)}},
      {ISA_OP_IF, 16, .predicate = ISA_PRED_NORMAL, .jip = 16, .uip = 16},
      {ISA_OP_SEND, 8, .src = {floats(127)},
       .send = {ISA_SFID_THREAD_SPAWNER, .eot = true, .desc = 0x2000010}},
   };
   uint8_t input[1 + ARRAY_SIZE(insts) * ISA_INST_BYTES];
   uint32_t offsets[ARRAY_SIZE(insts) + 1];

   for (unsigned i = 0; i < 2 * PARSER_NUM_TARGETS; i++) {
      input[0] = i / 2;
      take(input,
           1 + isa_assemble(isa_info_for_target(parser_target(i / 2)), insts,
                            ARRAY_SIZE(insts), i % 2, input + 1, offsets));
   }
}

/* The encoder may respell a valid instruction, but only once. */
static void
check_round_trip(const struct isa_info *isa, const struct isa_inst *inst)
{
   uint8_t first[ISA_INST_BYTES], second[ISA_INST_BYTES];
   char text[ISA_TEXT_BYTES];
   struct isa_inst again;

   isa_format(isa, inst, 0, text);

   /* Only other drivers write these, so they are only ever decoded. */
   if (!inst->align16 && isa_encode(isa, inst, first)) {
      CHECK_MSG(isa_decode(isa, first, sizeof(first), &again) &&
                   isa_encode(isa, &again, second) &&
                   !memcmp(first, second, sizeof(first)),
                "%s", text);
   }
}

bool
parser_run(const uint8_t *input, size_t size)
{
   static FILE *nowhere;
   nowhere = nowhere ?: fopen("/dev/null", "w");

   if (!size)
      return false;

   const struct isa_info *isa = isa_info_for_target(parser_target(input[0]));
   struct isa_inst inst, previous;
   size_t at = 1;

   for (unsigned length;
        (length = isa_decode(isa, input + at, size - at, &inst));
        at += length) {
      if (!isa_validate(isa, &inst, at > 1 ? &previous : NULL))
         check_round_trip(isa, &inst);

      isa_validate_cautiously(isa, &inst, at > 1 ? &previous : NULL);
      previous = inst;
   }

   CHECK_EQ(isa_disassemble(isa, input + 1, size - 1, nowhere), at == size);
   return at == size;
}
