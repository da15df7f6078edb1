/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What each generation has: features, opcodes and types.
 */

#include "isa.h"
#include "util/macros.h"

#define GEN7 .has_double = true, .has_align16 = true, .address_subregs = 8

#define GEN8                                                                   \
   .has_int64 = true, .has_double = true, .has_half = true, .has_imm64 = true, \
   .has_align16 = true, .has_math_macros = true, .has_math_modifiers = true,   \
   .address_subregs = 16

#define CORE .has_dword_multiply = true
#define ATOM .atom = true, .strict_qword_regions = true

#define GEN9 .has_split_send = true, .has_mixed_float = true
#define GEN11                                                                  \
   GEN9, .has_half = true, .has_math_modifiers = true, .address_subregs = 16

static const struct isa_info generations[] = {
   {.verx10 = 70, GEN7, .doubles_count_twice = true},
   {.verx10 = 70, GEN7, .doubles_count_twice = true, .atom = true},
   {.verx10 = 75, GEN7},
   {.verx10 = 80, GEN8, CORE},
   {.verx10 = 80, GEN8, ATOM, .has_mixed_float = true},
   {.verx10 = 90, GEN8, CORE, GEN9},
   {.verx10 = 90, GEN8, ATOM, GEN9},
   {.verx10 = 110, GEN11},
   {.verx10 = 110, GEN11, .atom = true},
};

const struct isa_info *
isa_info_get(unsigned verx10, bool atom)
{
   for (unsigned i = 0; i < ARRAY_SIZE(generations); i++) {
      if (generations[i].verx10 == verx10 && generations[i].atom == atom)
         return &generations[i];
   }

   return NULL;
}

#define DST       ISA_OPF_DST
#define SAT       ISA_OPF_SATURATE
#define COND      ISA_OPF_CONDITION
#define MODS      ISA_OPF_MODIFIERS
#define INT       ISA_OPF_INT_ONLY
#define FLOAT     ISA_OPF_FLOAT_ONLY
#define COMMUTES  ISA_OPF_COMMUTATIVE
#define READS_ACC ISA_OPF_READS_ACC
#define SETS_ACC  ISA_OPF_WRITES_ACC
#define ALU       (DST | SAT | COND | MODS)
#define LOGIC     (DST | COND | MODS | INT | ISA_OPF_LOGIC)
#define JUMP      (ISA_OPF_BRANCH | ISA_OPF_JIP)
#define TWO_JUMPS (JUMP | ISA_OPF_UIP)
#define SEND      (DST | ISA_OPF_SEND)
#define SPLIT     (SEND | ISA_OPF_SPLIT_SEND)

/* clang-format off */
const struct isa_opcode_info isa_opcodes[ISA_OP_COUNT] = {
   /*                   name      code srcs first last flags */
   [ISA_OP_ILLEGAL] = {"illegal", 0x00, 0,  70, 110, 0},
   [ISA_OP_MOV]     = {"mov",     0x01, 1,  70, 110, ALU},
   [ISA_OP_SEL]     = {"sel",     0x02, 2,  70, 110, ALU},
   [ISA_OP_MOVI]    = {"movi",    0x03, 1,  70, 110, DST | SAT | MODS},
   [ISA_OP_NOT]     = {"not",     0x04, 1,  70, 110, LOGIC},
   [ISA_OP_AND]     = {"and",     0x05, 2,  70, 110, LOGIC | COMMUTES},
   [ISA_OP_OR]      = {"or",      0x06, 2,  70, 110, LOGIC | COMMUTES},
   [ISA_OP_XOR]     = {"xor",     0x07, 2,  70, 110, LOGIC | COMMUTES},
   [ISA_OP_SHR]     = {"shr",     0x08, 2,  70, 110, ALU | INT},
   [ISA_OP_SHL]     = {"shl",     0x09, 2,  70, 110, ALU | INT},
   [ISA_OP_DIM]     = {"dim",     0x0a, 1,  75,  75, DST | SAT},
   [ISA_OP_SMOV]    = {"smov",    0x0a, 2,  80, 110, DST},
   [ISA_OP_ASR]     = {"asr",     0x0c, 2,  70, 110, ALU | INT},
   [ISA_OP_ROR]     = {"ror",     0x0e, 2, 110, 110, DST | COND | INT},
   [ISA_OP_ROL]     = {"rol",     0x0f, 2, 110, 110, DST | COND | INT},
   [ISA_OP_CMP]     = {"cmp",     0x10, 2,  70, 110, DST | COND | MODS},
   [ISA_OP_CMPN]    = {"cmpn",    0x11, 2,  70, 110, DST | COND | MODS},
   [ISA_OP_CSEL]    = {"csel",    0x12, 3,  80, 110, ALU},
   [ISA_OP_F32TO16] = {"f32to16", 0x13, 1,  70,  75, ALU},
   [ISA_OP_F16TO32] = {"f16to32", 0x14, 1,  70,  75, ALU},
   [ISA_OP_BFREV]   = {"bfrev",   0x17, 1,  70, 110, DST | INT},
   [ISA_OP_BFE]     = {"bfe",     0x18, 3,  70, 110, DST | INT},
   [ISA_OP_BFI1]    = {"bfi1",    0x19, 2,  70, 110, DST | INT},
   [ISA_OP_BFI2]    = {"bfi2",    0x1a, 3,  70, 110, DST | INT},
   [ISA_OP_JMPI]    = {"jmpi",    0x20, 0,  70, 110, JUMP},
   [ISA_OP_BRD]     = {"brd",     0x21, 0,  70, 110, JUMP},
   [ISA_OP_IF]      = {"if",      0x22, 0,  70, 110, TWO_JUMPS},
   [ISA_OP_BRC]     = {"brc",     0x23, 0,  70, 110, TWO_JUMPS},
   [ISA_OP_ELSE]    = {"else",    0x24, 0,  70, 110, TWO_JUMPS},
   [ISA_OP_ENDIF]   = {"endif",   0x25, 0,  70, 110, JUMP},
   [ISA_OP_WHILE]   = {"while",   0x27, 0,  70, 110, JUMP},
   [ISA_OP_BREAK]   = {"break",   0x28, 0,  70, 110, TWO_JUMPS},
   [ISA_OP_CONT]    = {"cont",    0x29, 0,  70, 110, TWO_JUMPS},
   [ISA_OP_HALT]    = {"halt",    0x2a, 0,  70, 110, TWO_JUMPS},
   [ISA_OP_CALLA]   = {"calla",   0x2b, 0,  75, 110, JUMP | DST},
   [ISA_OP_CALL]    = {"call",    0x2c, 0,  70, 110, JUMP | DST},
   [ISA_OP_RET]     = {"ret",     0x2d, 1,  70, 110, ISA_OPF_BRANCH},
   [ISA_OP_GOTO]    = {"goto",    0x2e, 0,  80, 110, TWO_JUMPS},
   [ISA_OP_JOIN]    = {"join",    0x2f, 0,  80, 110, JUMP},
   [ISA_OP_WAIT]    = {"wait",    0x30, 1,  70, 110, 0},
   [ISA_OP_SEND]    = {"send",    0x31, 1,  70, 110, SEND},
   [ISA_OP_SENDC]   = {"sendc",   0x32, 1,  70, 110, SEND},
   [ISA_OP_SENDS]   = {"sends",   0x33, 2,  90, 110, SPLIT},
   [ISA_OP_SENDSC]  = {"sendsc",  0x34, 2,  90, 110, SPLIT},
   [ISA_OP_MATH]    = {"math",    0x38, 2,  70, 110, DST | SAT | MODS},
   [ISA_OP_ADD]     = {"add",     0x40, 2,  70, 110, ALU | COMMUTES},
   [ISA_OP_MUL]     = {"mul",     0x41, 2,  70, 110, ALU | COMMUTES},
   [ISA_OP_AVG]     = {"avg",     0x42, 2,  70, 110, ALU | INT | COMMUTES},
   [ISA_OP_FRC]     = {"frc",     0x43, 1,  70, 110, DST | COND | MODS | FLOAT},
   [ISA_OP_RNDU]    = {"rndu",    0x44, 1,  70, 110, ALU | FLOAT},
   [ISA_OP_RNDD]    = {"rndd",    0x45, 1,  70, 110, ALU | FLOAT},
   [ISA_OP_RNDE]    = {"rnde",    0x46, 1,  70, 110, ALU | FLOAT},
   [ISA_OP_RNDZ]    = {"rndz",    0x47, 1,  70, 110, ALU | FLOAT},
   [ISA_OP_MAC]     = {"mac",     0x48, 2,  70, 110, ALU | READS_ACC},
   [ISA_OP_MACH]    = {"mach",    0x49, 2,  70, 110,
                       DST | SAT | MODS | INT | READS_ACC | SETS_ACC},
   [ISA_OP_LZD]     = {"lzd",     0x4a, 1,  70, 110, ALU | INT},
   [ISA_OP_FBH]     = {"fbh",     0x4b, 1,  70, 110, DST | INT},
   [ISA_OP_FBL]     = {"fbl",     0x4c, 1,  70, 110, DST | INT},
   [ISA_OP_CBIT]    = {"cbit",    0x4d, 1,  70, 110, DST | INT},
   [ISA_OP_ADDC]    = {"addc",    0x4e, 2,  70, 110,
                       DST | COND | INT | SETS_ACC | COMMUTES},
   [ISA_OP_SUBB]    = {"subb",    0x4f, 2,  70, 110,
                       DST | SAT | COND | INT | SETS_ACC},
   [ISA_OP_SAD2]    = {"sad2",    0x50, 2,  70,  90, ALU | INT},
   [ISA_OP_SADA2]   = {"sada2",   0x51, 2,  70,  90, ALU | INT | READS_ACC},
   [ISA_OP_DP4]     = {"dp4",     0x54, 2,  70,  90, ALU | FLOAT},
   [ISA_OP_DPH]     = {"dph",     0x55, 2,  70,  90, ALU | FLOAT},
   [ISA_OP_DP3]     = {"dp3",     0x56, 2,  70,  90, ALU | FLOAT},
   [ISA_OP_DP2]     = {"dp2",     0x57, 2,  70,  90, ALU | FLOAT},
   [ISA_OP_LINE]    = {"line",    0x59, 2,  70,  90, ALU | FLOAT},
   [ISA_OP_PLN]     = {"pln",     0x5a, 2,  70,  90, ALU | FLOAT},
   [ISA_OP_MAD]     = {"mad",     0x5b, 3,  70, 110, ALU},
   [ISA_OP_LRP]     = {"lrp",     0x5c, 3,  70,  90, ALU | FLOAT},
   [ISA_OP_MADM]    = {"madm",    0x5d, 3,  80,  90, ALU | FLOAT},
   [ISA_OP_NOP]     = {"nop",     0x7e, 0,  70, 110, 0},
};

const struct isa_type_info isa_types[ISA_TYPE_COUNT] = {
   [ISA_TYPE_UD] = {"ud", 4},
   [ISA_TYPE_D]  = {"d",  4, .is_signed = true},
   [ISA_TYPE_UW] = {"uw", 2},
   [ISA_TYPE_W]  = {"w",  2, .is_signed = true},
   [ISA_TYPE_UB] = {"ub", 1},
   [ISA_TYPE_B]  = {"b",  1, .is_signed = true},
   [ISA_TYPE_DF] = {"df", 8, .is_signed = true, .is_float = true},
   [ISA_TYPE_F]  = {"f",  4, .is_signed = true, .is_float = true},
   [ISA_TYPE_UQ] = {"uq", 8},
   [ISA_TYPE_Q]  = {"q",  8, .is_signed = true},
   [ISA_TYPE_HF] = {"hf", 2, .is_signed = true, .is_float = true},
   [ISA_TYPE_UV] = {"uv", 2},
   [ISA_TYPE_V]  = {"v",  2, .is_signed = true},
   [ISA_TYPE_VF] = {"vf", 4, .is_signed = true, .is_float = true},
   [ISA_TYPE_NF] = {"nf", 4, .is_signed = true, .is_float = true},
};
/* clang-format on */
