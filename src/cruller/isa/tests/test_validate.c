/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An instruction that breaks each rule of the validator. Where a rule is a
 * generation's own, the same instruction must pass on another.
 *
 * Given the validator's source files, it also checks that no rule lacks a case.
 */

#include <stdlib.h>

#include "cruller/util/cruller_test.h"
#include "isa_message.h"
#include "operands.h"
#include "util/os_file.h"

struct test_case {
   const char *rule;
   struct cruller_target breaks_on, holds_on;
   struct isa_inst inst;

   /* If it has an op, it gives the descriptor. */
   struct isa_message message;
   struct isa_inst previous;
};

#define PER_ROW  ISA_VSTRIDE_PER_ROW
#define EQ       .condition = ISA_COND_EQ
#define MATH(f)  .math = ISA_MATH_##f
#define SEND     INST(SEND, 8, R(2, UD), {R(20, UD)})
#define LAST(nr) INST(SEND, 8, {0}, {R(nr, UD)}, .send.eot = true)
#define WAIT     INST(WAIT, 1, {0}, {ARF(NOTIFY, UD)})

#define MESSAGE(name, sent, returned, ...)                                     \
   {                                                                           \
      .op = ISA_MSG_##name, .mlen = (sent), .rlen = (returned), __VA_ARGS__    \
   }

#define READ(sent, returned, ...)                                              \
   MESSAGE(UNTYPED_READ, sent, returned, .channels = 1, __VA_ARGS__)

#define WRITE                                                                  \
   MESSAGE(UNTYPED_WRITE, 1, 0, .ex_mlen = 1, .channels = 1, .simd = 8)
#define END MESSAGE(END_THREAD, 1, 0, .keep_urb = true)

/* clang-format off */
static const struct test_case cases[] = {
   /* Controls */
   {"no such opcode", SKL, ICL, INST(ROL, 8, R(2, D), {R(4, D), R(6, D)})},
   {"size is zero", SKL, NONE, INST(MOV, 0, R(2, D), {R(4, D)})},
   {"cannot saturate", SKL, NONE, INST(NOT, 8, R(2, D), {R(4, D)}, .saturate = true)},
   {"opcode takes no condition", SKL, NONE, INST(CBIT, 8, R(2, D), {R(4, D)}, EQ)},
   {"no source modifier", SKL, NONE, INST(FBL, 8, R(2, D), {R(4, D, .abs = true)})},
   {"first channel", SKL, NONE, INST(MOV, 16, R(2, D), {R(4, D)}, .channel_offset = 8)},
   {"SIMD32 takes no", HSW, BDW, INST(MOV, 32, R(2, W), {R(4, W)}, EQ)},
   {"has no encoding", ICL, SKL,
    INST(MAD, 1, DST(2, 4, 1, F), {SCALAR(4, 0, F), SCALAR(5, 0, F), SCALAR(6, 0, F)},
         .no_mask = true)},

   /* Types */
   {"no 64-bit integers", HSW, BDW, INST(MOV, 4, R(2, Q), {R(4, D)})},
   {"no 64-bit integers", ICL, SKL, INST(MOV, 4, R(2, Q), {R(4, Q)})},
   {"no doubles", ICL, SKL, INST(MOV, 4, R(2, DF), {R(4, DF)})},
   {"no halves", HSW, BDW, INST(MOV, 8, R(2, F), {R(4, HF)})},
   {"no 64-bit immediates", HSW, BDW, INST(MOV, 1, R(2, DF), {IMM(0, DF)})},
   {"three sources must be registers", SKL, ICL,
    INST(MAD, 8, R(2, HF), {IMM(0, HF), R(4, HF), R(6, HF)})},
   {"only one immediate", ICL, NONE,
    INST(MAD, 8, R(2, HF), {IMM(0, HF), R(4, HF), IMM(0, HF)})},
   {"only the last source", SKL, NONE, INST(ADD, 8, R(2, D), {IMM(1, D), R(4, D)})},
   {"immediate needs a 16-byte", SKL, NONE, INST(MOV, 8, DST(2, 2, 1, W), {IMM(0, V)})},
   {"at least its stride", SKL, NONE, INST(MOV, 8, R(2, B), {IMM(0, V)})},
   {"no direct conversion", SKL, NONE, INST(MOV, 4, R(2, DF), {R(4, B)})},
   {"no direct conversion", SKL, NONE, INST(MOV, 4, DST(2, 0, 4, HF), {R(4, Q)})},
   {"should not widen", SKL, NONE, INST(MOV, 4, R(2, Q), {SCALAR(4, 0, UB)})},
   {"half and integer", SKL, NONE, INST(MOV, 8, R(2, HF), {R(4, W)})},
   {"Broadwell mixes", BDW, CHV, INST(ADD, 8, R(2, F), {R(4, HF), R(6, F)})},
   {"half and float is limited", SKL, NONE, INST(ADD, 16, R(2, F), {R(4, HF), R(6, F)})},
   {"packed halves", SKL, NONE, INST(MOV, 4, DST(2, 4, 1, HF), {R(4, F)})},
   {"no indirect source", SKL, NONE, INST(ADD, 8, R(2, F), {INDIRECT(4, 4, 1, HF), R(6, F)})},
   {"only a raw move", SKL, NONE, INST(ADD, 8, R(2, B), {R(4, B), R(6, B)})},
   {"must keep the execution", SKL, NONE, INST(MOV, 8, R(2, W), {R(4, D)})},
   {"must keep the execution", BDW, SKL, INST(MOV, 8, R(2, HF), {R(4, F)})},
   {"aligned to the execution", SKL, NONE, INST(MOV, 4, DST(2, 2, 2, W), {R(4, D)})},
   {"floats and integers", SKL, NONE, INST(ADD, 8, R(2, F), {R(4, F), R(6, D)})},
   {"doubles and other", SKL, NONE, INST(ADD, 4, R(2, DF), {R(4, DF), R(6, F)})},
   {"opcode does not take", SKL, NONE, INST(AND, 8, R(2, F), {R(4, F), R(6, F)})},
   {"cannot convert", SKL, NONE, INST(MAD, 8, R(2, D), {R(4, F), R(5, F), R(6, F)})},
   {"integers only on", SKL, ICL, INST(MAD, 8, R(2, D), {R(4, D), R(5, D), R(6, D)})},
   {"dim moves only", HSW, NONE, INST(DIM, 1, R(2, DF), {IMM(0, F)})},
   {"bytes only in src0", ICL, SKL, INST(ADD, 8, R(2, W), {R(4, W), R(6, B)})},

   /* Regions */
   {"no wider than the execution", SKL, NONE, INST(MOV, 2, R(2, D), {R(4, D)})},
   {"only an indirect source", SKL, NONE, INST(MOV, 8, R(2, D), {REGION(4, 0, PER_ROW, 1, 0, D)})},
   {"of one row", SKL, NONE, INST(MOV, 8, R(2, D), {REGION(4, 0, 4, 8, 1, D)})},
   {"of width 1", SKL, NONE, INST(MOV, 8, R(2, D), {REGION(4, 0, 1, 1, 1, D)})},
   {"a scalar should", SKL, NONE, INST(MOV, 1, R(2, D), {REGION(4, 0, 1, 1, 0, D)})},
   {"with no strides", SKL, NONE, INST(MOV, 8, R(2, D), {REGION(4, 0, 0, 2, 0, D)})},
   {"a row crosses", SKL, NONE, INST(MOV, 8, R(2, D), {REGION(4, 4, 8, 8, 1, D)})},
   {"narrow to one OWord", BDW, SKL, INST(MOV, 4, DST(2, 4, 1, D), {REGION(4, 0, 8, 2, 1, D)})},
   {"needs two-register sources", HSW, BDW, INST(MOV, 16, R(2, F), {R(4, UB)})},
   {"needs two-register sources", IVB, BDW, INST(ADD, 16, R(2, D), {R(4, W), R(6, W)})},
   {"from one source register", HSW, BDW, INST(MOV, 16, R(2, D), {REGION(4, 8, 4, 4, 1, W)})},
   {"cannot be indirect", BXT, SKL, INST(MOV, 4, R(2, Q), {INDIRECT(4, 4, 1, Q)})},
   {"architecture registers", CHV, BDW, INST(MOV, 4, R(2, DF), {R(4, DF)}, .acc_write = true)},
   {"no dependency control", CHV, BDW, INST(MOV, 4, R(2, Q), {R(4, Q)}, .no_dep_clear = true)},
   {"equal qword strides", BXT, SKL, INST(MOV, 4, R(2, Q), {R(4, D)})},
   {"equal offsets", BXT, SKL, INST(MOV, 4, R(2, Q), {REGION(4, 4, 8, 4, 2, D)})},
   {"register as destination", SKL, ICL, INST(MAD, 8, ARF(ACC, F), {R(4, F), R(5, F), R(6, F)})},
   {"write one register", IVB, HSW, INST(MAD, 16, R(2, F), {R(4, F), R(6, F), R(8, F)})},
   {"need a 16-byte aligned", SKL, ICL, INST(MAD, 4, DST(2, 8, 1, F), {R(4, F), R(5, F), R(6, F)})},
   {"three sources must be direct", SKL, ICL, INST(MAD, 8, R(2, F), {R(4, F), ARF(ACC, F), R(6, F)})},
   {"scalar, or packed", SKL, ICL,
    INST(MAD, 8, R(2, F), {REGION(4, 0, 8, 4, 2, F), R(6, F), R(7, F)})},
   {"dword-aligned before", CHV, SKL, INST(MAD, 8, R(2, HF), {SCALAR(4, 2, HF), R(5, HF), R(6, HF)})},
   {"replicate a double", SKL, NONE, INST(MAD, 4, R(2, DF), {SCALAR(4, 0, DF), R(5, DF), R(6, DF)})},
   {"no Align16", ICL, SKL, INST(MOV, 8, R(2, F), {R(4, F)}, .align16 = true)},
   {"this vstride", IVB, HSW, INST(MOV, 8, R(2, F), {REGION(4, 0, 2, 4, 1, F)}, .align16 = true)},
   {"destination is not aligned", SKL, NONE, INST(MOV, 4, DST(2, 2, 1, D), {R(4, D)})},
   {"destination spans more", SKL, NONE, INST(MOV, 8, DST(2, 0, 4, D), {R(8, D)})},
   {"destination lies past", SKL, NONE, INST(MOV, 16, R(127, D), {R(4, D)})},
   {"split evenly", BDW, SKL, INST(MOV, 8, DST(2, 4, 1, D), {SCALAR(4, 0, D)})},
   {"only src0 can have", SKL, NONE, INST(ADD, 8, R(2, D), {R(4, D), INDIRECT(PER_ROW, 1, 0, D)})},
   {"one-register destination", HSW, BDW, INST(MOV, 16, R(2, D), {INDIRECT(PER_ROW, 2, 1, D)})},
   {"more addresses", HSW, BDW, INST(MOV, 16, R(2, W), {INDIRECT(PER_ROW, 1, 0, W)})},
   {"source is not aligned", SKL, NONE, INST(MOV, 8, R(2, D), {SCALAR(4, 2, D)})},
   {"source spans more", SKL, NONE, INST(MOV, 8, R(2, D), {REGION(4, 0, 4, 1, 0, D)})},
   {"source lies past", SKL, NONE, INST(MOV, 16, R(2, D), {R(127, D)})},
   {"lanes take more", SKL, NONE, INST(MOV, 32, {0}, {SCALAR(4, 0, D)})},
   {"four lanes of doubles", IVB, HSW, INST(MOV, 8, R(2, DF), {R(4, DF)})},

   /* Opcodes and registers */
   {"jmpi must be", SKL, NONE, INST(JMPI, 1, {0}, .jip = 16)},
   {"take no predicate", SKL, NONE, INST(ELSE, 8, {0}, .predicate = ISA_PRED_NORMAL)},
   {"return address", SKL, NONE, INST(CALL, 2, DST(2, 4, 1, D))},
   {"call must be SIMD2", IVB, HSW, INST(CALL, 8, R(2, D))},
   {"wait must be", SKL, NONE, INST(WAIT, 8, {0}, {ARF(NOTIFY, UD)})},
   {"two waits", SKL, NONE, WAIT, .previous = WAIT},
   {"math must write", SKL, NONE, INST(MATH, 8, ARF(ACC, F), {R(4, F)}, MATH(INV))},
   {"math must read", HSW, BDW, INST(MATH, 8, R(2, F), {R(4, F), IMM(0, F)}, MATH(POW))},
   {"function does not take", SKL, NONE, INST(MATH, 4, R(2, DF), {R(4, DF)}, MATH(SQRT))},
   {"division takes no modifier", SKL, NONE,
    INST(MATH, 8, R(2, D), {R(4, D, .negate = true), R(6, D)}, MATH(INT_QUOTIENT))},
   {"math should take", HSW, BDW, INST(MATH, 8, R(2, F), {R(4, F, .abs = true)}, MATH(LOG))},
   {"signed and unsigned", SKL, NONE, INST(MATH, 8, R(2, D), {R(4, D), R(6, UD)}, MATH(INT_QUOTIENT))},
   {"half math are limited", SKL, NONE, INST(MATH, 16, R(2, D), {R(4, D), R(6, D)}, MATH(INT_REMAINDER))},
   {"half math are limited", SKL, NONE, INST(MATH, 16, R(2, HF), {R(4, HF)}, MATH(EXP))},
   {"its dword in src0", SKL, NONE, INST(MUL, 8, R(2, D), {R(4, W), R(6, D)})},
   {"no saturation or", SKL, NONE, INST(MUL, 8, R(2, D), {R(4, D), R(6, W)}, EQ)},
   {"cannot give a float", SKL, NONE, INST(MUL, 8, R(2, F), {R(4, D), R(6, W)})},
   {"cannot read the accumulator", HSW, BDW, INST(MUL, 8, R(2, F), {ARF(ACC, F), R(6, F)})},
   {"has eight lanes", SKL, NONE, INST(ADDC, 16, R(2, UD), {R(4, UD), R(6, UD)})},
   {"accumulator source", SKL, NONE, INST(MAC, 8, R(2, F), {ARF(ACC, F), R(6, F)})},
   {"accumulator destination", SKL, NONE, INST(MACH, 8, ARF(ACC, D), {R(4, D), R(6, D)})},
   {"no modifier on src1", BDW, HSW, INST(MACH, 8, R(2, D), {R(4, D), R(6, D, .negate = true)})},
   {"first quarter", IVB, HSW, INST(MACH, 8, R(2, D), {R(4, D), R(6, D)}, .channel_offset = 8)},
   {"comparison needs a condition", SKL, NONE, INST(CMP, 8, R(2, D), {R(4, D), R(6, D)})},
   {"dword comparison", IVB, HSW, INST(CMP, 16, R(2, D), {R(4, D), R(6, D)}, EQ)},
   {"needs Switch on Gen7", HSW, BDW, INST(CMP, 8, {0}, {R(4, D), R(6, D)}, EQ)},
   {"sel needs a predicate", SKL, NONE, INST(SEL, 8, R(2, D), {R(4, D), R(6, D)})},
   {"csel needs", SKL, NONE, INST(CSEL, 8, R(2, F), {R(4, F), R(5, F), R(6, F)})},
   {"bfi is limited", HSW, BDW, INST(BFI1, 16, R(2, D), {R(4, D), R(6, D)})},
   {"is the null register", SKL, NONE, INST(ADD, 8, R(2, D), {R(4, D)})},
   {"takes no abs", BDW, HSW, INST(NOT, 8, R(2, D), {R(4, D, .abs = true)})},
   {"cr0 needs Switch", SKL, NONE, INST(MOV, 1, ARF(CONTROL, UD), {IMM(0, UD)})},
   {"should not precede", SKL, ICL, INST(MOV, 16, R(2, F), {R(4, F)}),
    .previous = INST(MATH, 8, R(8, F), {R(4, F), R(6, F)}, MATH(POW))},

   /* Sends and messages */
   {"payload must be in", SKL, NONE, INST(SEND, 8, R(2, UD), {ARF(ACC, UD)})},
   {"reply must go", SKL, NONE, INST(SEND, 8, ARF(ACC, UD), {R(4, UD)})},
   {"from r112-r127", SKL, NONE, LAST(111), END},
   {"takes no reply", SKL, NONE, LAST(112), MESSAGE(END_THREAD, 1, 1)},
   {"message lies past", SKL, NONE, INST(SEND, 16, R(127, UD), {R(4, UD)}), READ(2, 2, .simd = 16)},
   {"must avoid r127", BDW, HSW, INST(SEND, 8, R(127, UD), {R(127, UD)}), READ(1, 1, .simd = 8)},
   {"payloads overlap", SKL, NONE, INST(SENDS, 8, {0}, {R(4, UD), R(4, UD)}), WRITE},
   {"has no register", SKL, NONE, SEND, WRITE},
   {"unknown message", SKL, NONE, SEND},
   {"and only so", SKL, NONE, SEND, END},
   {"URB handle", SKL, ICL, LAST(112), MESSAGE(END_THREAD, 1, 0)},
   {"block message needs a header", SKL, NONE, SEND, MESSAGE(SCRATCH_READ, 1, 1, .count = 1)},
   {"typed message needs a header", BDW, SKL, SEND, MESSAGE(TYPED_READ, 2, 1, .channels = 1)},
   {"stateless message needs a header", BDW, NONE, SEND, READ(1, 1, .simd = 8, .bti = 255)},
   {"takes no header", SKL, NONE, SEND, READ(3, 1, .simd = 8, .bti = 255, .a64 = true, .header = true)},
   {"must be stateless", SKL, NONE, SEND, READ(2, 1, .simd = 8, .a64 = true)},
   {"stateless byte message", CHV, HSW, SEND,
    MESSAGE(BYTE_READ, 2, 1, .simd = 8, .count = 1, .bti = 255, .header = true)},
   {"needs a payload", SKL, NONE, SEND, MESSAGE(BARRIER, 0, 0)},
   {"payload's length", SKL, NONE, SEND, READ(1, 2, .simd = 16)},
   {"reply's length", SKL, NONE, SEND, READ(2, 1, .simd = 16)},
   {"SIMD8 on Gen8", BDW, SKL, SEND, READ(4, 2, .simd = 16, .bti = 255, .a64 = true)},
   {"reach SLM only", SKL, ICL, SEND, MESSAGE(BLOCK_READ, 1, 1, .count = 2, .bti = 254, .header = true)},
   {"hang Bay Trail", BYT, IVB, SEND, MESSAGE(DWORD_READ, 1, 1, .simd = 8, .constant_cache = true)},
   {"only if it commits", SKL, NONE, SEND, MESSAGE(FENCE, 1, 1)},
   {"its own fence", SKL, ICL, SEND, MESSAGE(FENCE, 1, 1, .returns = true, .bti = 254)},
   {"five operands", SKL, NONE, SEND, MESSAGE(SAMPLE, 12, 8, .simd = 16)},
   {"LOD-zero", BDW, SKL, SEND, MESSAGE(SAMPLE, 2, 4, .simd = 8, .sampler_op = ISA_SAMPLER_LD_LZ)},

   /* Disputed */
   {"stateless message should", SKL, NONE, SEND, READ(1, 1, .simd = 8, .bti = 255)},
   {"should have no header", ICL, SKL, SEND, MESSAGE(TYPED_READ, 3, 1, .channels = 1, .header = true)},
   {"should commit", SKL, BDW, SEND, MESSAGE(FENCE, 1, 0, .header = true)},
   {"should not be used", BDW, SKL, INST(CSEL, 8, R(2, F), {R(4, F), R(5, F), R(6, F)}, EQ)},
   {"src1 should not", SKL, ICL, INST(ADD, 8, R(2, F), {R(4, F), ARF(ACC, F)})},
   {"should be split", ICL, SKL, INST(MUL, 8, R(2, D), {R(4, D), R(6, D)})},
};
/* clang-format on */

static const char *
judge(const struct test_case *test, struct cruller_target target)
{
   const struct isa_info *isa = isa_info_for_target(target);
   struct isa_inst inst = test->inst;

   if (test->message.op)
      CHECK_MSG(isa_message_encode(isa, &test->message, &inst), "%s",
                test->rule);

   const char *rule = isa_validate_cautiously(isa, &inst, &test->previous);

   /* The simulator lets the disputed ones pass, and no others. */
   CHECK_MSG(!isa_validate(isa, &inst, &test->previous) ==
                (!rule || strstr(rule, "should")),
             "%s", test->rule);
   return rule;
}

static char *
next_rule(const char *source)
{
   char *rule = strstr(source, "  RULE(");
   char *disputed = strstr(source, "  DISPUTED(");

   return disputed && (!rule || disputed < rule) ? disputed : rule;
}

/* A rule's text is the first string after its RULE. */
static void
check_all_have_cases(const char *path, const char *const *seen)
{
   char *source = os_read_file(path, NULL);

   for (char *at = source; CHECK(source) && (at = next_rule(at));) {
      const char *text = strchr(at, '"') + 1;
      bool found = false;

      at = strchr(text, '"');
      *at++ = '\0';

      for (unsigned i = 0; i < ARRAY_SIZE(cases); i++)
         found |= seen[i] && !strcmp(seen[i], text);

      CHECK_MSG(found, "no case breaks \"%s\"", text);
   }

   free(source);
}

int
main(int argc, char **argv)
{
   const char *seen[ARRAY_SIZE(cases)];

   for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
      const struct test_case *test = &cases[i];

      seen[i] = judge(test, test->breaks_on);
      CHECK_CONTAINS(seen[i], test->rule);

      if (test->holds_on.verx10) {
         const char *rule = judge(test, test->holds_on);

         CHECK_MSG(!rule, "\"%s\" elsewhere: %s", test->rule, rule);
      }
   }

   for (int i = 1; i < argc; i++)
      check_all_have_cases(argv[i], seen);

   return test_result();
}
