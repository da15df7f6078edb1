/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An assembler for the few x86-64 instructions that native code is made of.
 */

#pragma once

#include "util/u_dynarray.h"

/* An opcode is its last byte, with these. */
enum x86_encoding {
   X86_0F = 1 << 8,
   X86_0F38 = 2 << 8,
   X86_0F3A = 3 << 8,
   X86_66 = 1 << 10,
   X86_F3 = 2 << 10,
   X86_F2 = 3 << 10,

   /* Makes an operation on dwords one on qwords. */
   X86_WIDE = 1 << 12,

   /* An operand in memory is less than a whole vector. */
   X86_PARTIAL = 1 << 13,
   X86_IMM8 = 1 << 14,
   X86_IMM32 = 1 << 15,
   X86_VEX = 1 << 16,

   /* The field for a register holds three more bits of the opcode. */
   X86_EXTENDED = 1 << 17,
};

#define X86_DIGIT(digit) (X86_EXTENDED | (digit) << 18)

enum x86_opcode {
   /* To a register, from an operand. */
   X86_LOAD = 0x8b,
   X86_LOAD_SIGNED = X86_WIDE | 0x63,
   X86_LEA = X86_WIDE | 0x8d,
   X86_SUB = 0x2b,
   X86_AND = 0x23,
   X86_XOR = 0x33,
   X86_CMP = 0x3b,
   X86_TEST = 0x85,

   /* To an operand, from a register. */
   X86_STORE = 0x89,
   X86_STORE_BYTE = 0x88,
   X86_STORE_WORD = X86_66 | 0x89,
   X86_AND_TO = 0x21,
   X86_OR_TO = 0x09,
   X86_XOR_TO = 0x31,

   /* On an operand. */
   X86_NOT = X86_DIGIT(2) | 0xf7,
   X86_NEG = X86_DIGIT(3) | 0xf7,
   X86_CALL = X86_DIGIT(2) | 0xff,
   X86_MOV_IMM = X86_DIGIT(0) | X86_IMM32 | 0xc7,
   X86_MOV_BYTE_IMM = X86_DIGIT(0) | X86_IMM8 | 0xc6,
   X86_ADD_IMM = X86_DIGIT(0) | X86_IMM32 | 0x81,
   X86_AND_IMM = X86_DIGIT(4) | X86_IMM32 | 0x81,
   X86_SUB_IMM = X86_DIGIT(5) | X86_IMM32 | 0x81,
   X86_CMP_IMM = X86_DIGIT(7) | X86_IMM32 | 0x81,
   X86_TEST_IMM = X86_DIGIT(0) | X86_IMM32 | 0xf7,
   X86_SHL_IMM = X86_DIGIT(4) | X86_IMM8 | 0xc1,
   X86_SHR_IMM = X86_DIGIT(5) | X86_IMM8 | 0xc1,
   X86_LDMXCSR = X86_VEX | X86_DIGIT(2) | 0xae,

   /* Mask registers. */
   X86_KMOV = X86_VEX | 0x90,
   X86_KMOV_FROM_GENERAL = X86_VEX | 0x92,
   X86_KMOV_TO_GENERAL = X86_VEX | 0x93,
   X86_KORTEST = X86_VEX | 0x98,

   /* AVX-512, by Intel's names. */
   VMOVDQU32 = X86_F3 | X86_0F | 0x6f,
   VPBROADCASTB = X86_66 | X86_0F38 | X86_PARTIAL | 0x78,
   VPBROADCASTW = X86_66 | X86_0F38 | X86_PARTIAL | 0x79,
   VPBROADCASTD = X86_66 | X86_0F38 | X86_PARTIAL | 0x58,
   VPBROADCASTQ = X86_66 | X86_0F38 | X86_PARTIAL | X86_WIDE | 0x59,
   VPBROADCASTD_GENERAL = X86_66 | X86_0F38 | 0x7c,
   VPADDD = X86_66 | X86_0F | 0xfe,
   VPADDQ = X86_66 | X86_0F | X86_WIDE | 0xd4,
   VPSUBD = X86_66 | X86_0F | 0xfa,
   VPSUBQ = X86_66 | X86_0F | X86_WIDE | 0xfb,
   VPMULLD = X86_66 | X86_0F38 | 0x40,
   VPANDD = X86_66 | X86_0F | 0xdb,
   VPORD = X86_66 | X86_0F | 0xeb,
   VPXORD = X86_66 | X86_0F | 0xef,
   VPTERNLOGD = X86_66 | X86_0F3A | X86_IMM8 | 0x25,
   VPSLLVD = X86_66 | X86_0F38 | 0x47,
   VPSRLVD = X86_66 | X86_0F38 | 0x45,
   VPSRAVD = X86_66 | X86_0F38 | 0x46,
   VPROLVD = X86_66 | X86_0F38 | 0x15,
   VPRORVD = X86_66 | X86_0F38 | 0x14,
   VPSLLD = X86_66 | X86_0F | X86_DIGIT(6) | X86_IMM8 | 0x72,
   VPSRLD = X86_66 | X86_0F | X86_DIGIT(2) | X86_IMM8 | 0x72,
   VPSRAD = X86_66 | X86_0F | X86_DIGIT(4) | X86_IMM8 | 0x72,
   VPSLLQ = X86_66 | X86_0F | X86_DIGIT(6) | X86_IMM8 | X86_WIDE | 0x73,
   VPSRLQ = X86_66 | X86_0F | X86_DIGIT(2) | X86_IMM8 | X86_WIDE | 0x73,
   VPMINSD = X86_66 | X86_0F38 | 0x39,
   VPMAXSD = X86_66 | X86_0F38 | 0x3d,
   VPMINUD = X86_66 | X86_0F38 | 0x3b,
   VPMAXUD = X86_66 | X86_0F38 | 0x3f,
   VPABSD = X86_66 | X86_0F38 | 0x1e,
   VPLZCNTD = X86_66 | X86_0F38 | 0x44,
   VPCMPD = X86_66 | X86_0F3A | X86_IMM8 | 0x1f,
   VPCMPUD = X86_66 | X86_0F3A | X86_IMM8 | 0x1e,
   VPTESTMD = X86_66 | X86_0F38 | 0x27,
   VPTESTNMD = X86_F3 | X86_0F38 | 0x27,
   VPMOVM2D = X86_F3 | X86_0F38 | 0x38,
   VPBLENDMB = X86_66 | X86_0F38 | 0x66,
   VPBLENDMD = X86_66 | X86_0F38 | 0x64,
   VPERMD = X86_66 | X86_0F38 | 0x36,
   VPUNPCKLDQ = X86_66 | X86_0F | 0x62,
   VPUNPCKHDQ = X86_66 | X86_0F | 0x6a,
   VPUNPCKLQDQ = X86_66 | X86_0F | X86_WIDE | 0x6c,
   VPUNPCKHQDQ = X86_66 | X86_0F | X86_WIDE | 0x6d,
   VINSERTI32X4 = X86_66 | X86_0F3A | X86_PARTIAL | X86_IMM8 | 0x38,
   VINSERTI64X4 = X86_66 | X86_0F3A | X86_PARTIAL | X86_IMM8 | X86_WIDE | 0x3a,
   VPGATHERDD = X86_66 | X86_0F38 | X86_PARTIAL | 0x90,
   VPMOVZXBD = X86_66 | X86_0F38 | X86_PARTIAL | 0x31,
   VPMOVSXBD = X86_66 | X86_0F38 | X86_PARTIAL | 0x21,
   VPMOVZXWD = X86_66 | X86_0F38 | X86_PARTIAL | 0x33,
   VPMOVSXWD = X86_66 | X86_0F38 | X86_PARTIAL | 0x23,
   VPMOVZXDQ = X86_66 | X86_0F38 | X86_PARTIAL | 0x35,
   VPMOVSXDQ = X86_66 | X86_0F38 | X86_PARTIAL | 0x25,
   VADDPS = X86_0F | 0x58,
   VMULPS = X86_0F | 0x59,
   VSUBPS = X86_0F | 0x5c,
   VMINPS = X86_0F | 0x5d,
   VMAXPS = X86_0F | 0x5f,
   VCMPPS = X86_0F | X86_IMM8 | 0xc2,
   VRNDSCALEPS = X86_66 | X86_0F3A | X86_IMM8 | 0x08,
   VFMADD231PS = X86_66 | X86_0F38 | 0xb8,
   VFMSUB231PS = X86_66 | X86_0F38 | 0xba,
   VFNMADD231PS = X86_66 | X86_0F38 | 0xbc,
   VFNMSUB231PS = X86_66 | X86_0F38 | 0xbe,
   VCVTDQ2PS = X86_0F | 0x5b,
   VCVTUDQ2PS = X86_F2 | X86_0F | 0x7a,
   VCVTQQ2PD = X86_F3 | X86_0F | X86_WIDE | 0xe6,
   VCVTUQQ2PD = X86_F3 | X86_0F | X86_WIDE | 0x7a,
   VCVTDQ2PD = X86_F3 | X86_0F | X86_PARTIAL | 0xe6,
   VCVTPS2PD = X86_0F | X86_PARTIAL | 0x5a,
   VCVTPD2PS = X86_66 | X86_0F | X86_WIDE | 0x5a,
   VCVTPH2PS = X86_66 | X86_0F38 | X86_PARTIAL | 0x13,
   VCVTTPS2DQ = X86_F3 | X86_0F | 0x5b,
   VCVTTPS2UDQ = X86_0F | 0x78,
   VCVTTPD2QQ = X86_66 | X86_0F | X86_WIDE | 0x7a,
   VCVTTPD2UQQ = X86_66 | X86_0F | X86_WIDE | 0x78,

   /* These read the register, and write the operand. */
   VMOVDQU32_TO = X86_F3 | X86_0F | 0x7f,
   VMOVD_TO = X86_66 | X86_0F | X86_PARTIAL | 0x7e,
   VPEXTRB_TO = X86_66 | X86_0F3A | X86_PARTIAL | X86_IMM8 | 0x14,
   VPEXTRW_TO = X86_66 | X86_0F3A | X86_PARTIAL | X86_IMM8 | 0x15,
   VEXTRACTI64X4_TO =
      X86_66 | X86_0F3A | X86_PARTIAL | X86_IMM8 | X86_WIDE | 0x3b,
   VPMOVDB_TO = X86_F3 | X86_0F38 | X86_PARTIAL | 0x31,
   VPMOVDW_TO = X86_F3 | X86_0F38 | X86_PARTIAL | 0x33,
   VPMOVQD_TO = X86_F3 | X86_0F38 | X86_PARTIAL | 0x35,
   VCVTPS2PH_TO = X86_66 | X86_0F3A | X86_PARTIAL | X86_IMM8 | 0x1d,
};

/* Makes VADDPS, and the others that have no prefix, work on doubles. */
#define X86_DOUBLES (X86_66 | X86_WIDE)

/* For VPCMPD and VCMPPS. Adding X86_NOT_THAT gives the opposite. */
enum x86_comparison {
   X86_EQUAL = 0,
   X86_LESS = 1,
   X86_LESS_EQUAL = 2,
   X86_NOT_THAT = 4,
   X86_ORDERED = 7,
   X86_NOT_GREATER_EQUAL = 9,
   X86_LESS_OR_GREATER = 12,
   X86_GREATER_EQUAL = 13,
   X86_GREATER = 14,
};

enum x86_condition {
   X86_IF_BELOW = 0x2,
   X86_IF_NOT_BELOW = 0x3,
   X86_IF_ZERO = 0x4,
   X86_IF_NOT_ZERO = 0x5,
   X86_IF_GREATER = 0xf,
   X86_ALWAYS,
};

enum x86_general_register {
   RAX,
   RCX,
   RDX,
   RBX,
   RSI = 6,
   RDI,
};

/* Instructions that are bytes and nothing else. */
#define X86_PUSH_RBX   "\x53"
#define X86_POP_RBX    "\x5b"
#define X86_RET        "\xc3"
#define X86_VZEROUPPER "\xc5\xf8\x77"

struct x86_operand {
   enum {
      X86_REGISTER,
      X86_MEMORY,
      X86_INDEXED,
      X86_CONSTANT,
   } kind : 8;

   /* The register, or the base. A gather's index is a vector register. */
   uint8_t number, index;

   /* The size of an element that every lane shares, or zero. */
   uint8_t broadcast;
   int32_t offset;
};

static inline struct x86_operand
x86_register(unsigned number)
{
   return (struct x86_operand){.kind = X86_REGISTER, .number = number};
}

static inline struct x86_operand
x86_memory(enum x86_general_register base, size_t offset)
{
   return (struct x86_operand){X86_MEMORY, base, .offset = (int32_t)offset};
}

static inline struct x86_operand
x86_indexed(enum x86_general_register base, unsigned index)
{
   return (struct x86_operand){X86_INDEXED, base, index};
}

/* Code that runs rarely is kept apart, out of the way of the host's caches. */
enum x86_section {
   X86_HOT,
   X86_WARM,
   X86_COLD,
   X86_CONSTANTS,
   X86_NUM_SECTIONS,
};

struct x86 {
   struct util_dynarray sections[X86_NUM_SECTIONS], labels, references;
   enum x86_section section;
   bool out_of_memory;

   /* Where a constant with this hash was last put. */
   uint32_t recent_constants[256];

   /* After x86_link(). */
   size_t starts[X86_NUM_SECTIONS];
};

struct x86_vector {
   unsigned opcode;

   /* Of the instruction's longest operand. */
   unsigned bytes;

   /* In Intel's order. With two operands, `middle` is zero. */
   unsigned first, middle;
   struct x86_operand last;
   uint8_t imm;

   /* A mask register, or zero, and whether the lanes outside it are cleared. */
   uint8_t mask;
   bool zeroing;
};

void x86_init(struct x86 *x, void *memory_context);
void x86_plain(struct x86 *x, const char *bytes);
void x86_scalar(struct x86 *x, unsigned opcode, unsigned reg,
                struct x86_operand operand, int64_t imm);
void x86_vector(struct x86 *x, struct x86_vector inst);
void x86_set_pointer(struct x86 *x, enum x86_general_register reg,
                     uintptr_t pointer);

/* The size is a power of two. */
struct x86_operand x86_constant(struct x86 *x, const void *data, unsigned size);

/* Labels are numbered in order, from zero. */
unsigned x86_label(struct x86 *x);
void x86_place(struct x86 *x, unsigned label);
void x86_jump(struct x86 *x, enum x86_condition condition, unsigned label);

/* Returns executable memory, for munmap(), or NULL. */
uint8_t *x86_link(struct x86 *x, size_t *size);
size_t x86_label_offset(const struct x86 *x, unsigned label);
