/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The EU's instructions, Gen7 to Gen11, as plain data.
 *
 * An isa_inst says what an instruction does, in one normal form for every
 * generation: Align1 regions in elements, true lanes, jumps in bytes. The
 * encoder translates to what the hardware wants (Align16 for three sources
 * and math macros through Gen9, doubled lanes for Ivy Bridge's doubles), and
 * the decoder translates back. A zeroed field is always the default.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "cruller/target.h"

#define ISA_REG_BYTES     32
#define ISA_GRF_COUNT     128
#define ISA_INST_BYTES    16
#define ISA_COMPACT_BYTES 8

/* What a generation's EU has, and what it must not be given. */
struct isa_info {
   uint8_t verx10;
   bool atom;

   bool has_int64;
   bool has_double;
   bool has_half;
   bool has_imm64;

   /* Halves beside floats, in more than mov. */
   bool has_mixed_float;

   /* Without Align16, three-source instructions take regions and 16-bit
    * immediates.
    */
   bool has_align16;
   bool has_split_send;

   /* madm, invm and rsqrtm. */
   bool has_math_macros;

   /* Whether math is documented to take source modifiers. */
   bool has_math_modifiers;

   /* MUL reads all 32 bits of both sources. */
   bool has_dword_multiply;

   /* Doubles count twice in the encoding; masked ones have four lanes. */
   bool doubles_count_twice;

   /* 64-bit operations and dword multiplies keep each lane in its qword. */
   bool strict_qword_regions;

   /* Words in a0. */
   uint8_t address_subregs;
};

/* NULL for a generation that we do not know. */
const struct isa_info *isa_info_get(unsigned verx10, bool atom);

static inline const struct isa_info *
isa_info_for_target(struct cruller_target target)
{
   return isa_info_get(target.verx10, target.atom);
}

enum isa_opcode {
   ISA_OP_ILLEGAL,
   ISA_OP_MOV,
   ISA_OP_SEL,
   ISA_OP_MOVI,
   ISA_OP_NOT,
   ISA_OP_AND,
   ISA_OP_OR,
   ISA_OP_XOR,
   ISA_OP_SHR,
   ISA_OP_SHL,
   ISA_OP_DIM,
   ISA_OP_SMOV,
   ISA_OP_ASR,
   ISA_OP_ROR,
   ISA_OP_ROL,
   ISA_OP_CMP,
   ISA_OP_CMPN,
   ISA_OP_CSEL,
   ISA_OP_F32TO16,
   ISA_OP_F16TO32,
   ISA_OP_BFREV,
   ISA_OP_BFE,
   ISA_OP_BFI1,
   ISA_OP_BFI2,
   ISA_OP_JMPI,
   ISA_OP_BRD,
   ISA_OP_IF,
   ISA_OP_BRC,
   ISA_OP_ELSE,
   ISA_OP_ENDIF,
   ISA_OP_WHILE,
   ISA_OP_BREAK,
   ISA_OP_CONT,
   ISA_OP_HALT,
   ISA_OP_CALLA,
   ISA_OP_CALL,
   ISA_OP_RET,
   ISA_OP_GOTO,
   ISA_OP_JOIN,
   ISA_OP_WAIT,
   ISA_OP_SEND,
   ISA_OP_SENDC,
   ISA_OP_SENDS,
   ISA_OP_SENDSC,
   ISA_OP_MATH,
   ISA_OP_ADD,
   ISA_OP_MUL,
   ISA_OP_AVG,
   ISA_OP_FRC,
   ISA_OP_RNDU,
   ISA_OP_RNDD,
   ISA_OP_RNDE,
   ISA_OP_RNDZ,
   ISA_OP_MAC,
   ISA_OP_MACH,
   ISA_OP_LZD,
   ISA_OP_FBH,
   ISA_OP_FBL,
   ISA_OP_CBIT,
   ISA_OP_ADDC,
   ISA_OP_SUBB,
   ISA_OP_SAD2,
   ISA_OP_SADA2,
   ISA_OP_DP4,
   ISA_OP_DPH,
   ISA_OP_DP3,
   ISA_OP_DP2,
   ISA_OP_LINE,
   ISA_OP_PLN,
   ISA_OP_MAD,
   ISA_OP_LRP,
   ISA_OP_MADM,
   ISA_OP_NOP,
   ISA_OP_COUNT,
};

enum isa_opcode_flag {
   ISA_OPF_DST = 1 << 0,
   ISA_OPF_JIP = 1 << 1,
   ISA_OPF_UIP = 1 << 2,
   ISA_OPF_BRANCH = 1 << 3,
   ISA_OPF_SEND = 1 << 4,
   ISA_OPF_SPLIT_SEND = 1 << 5,
   ISA_OPF_COMMUTATIVE = 1 << 6,

   /* From Gen8, negating a source inverts its bits. */
   ISA_OPF_LOGIC = 1 << 7,

   /* What it accepts. */
   ISA_OPF_SATURATE = 1 << 8,
   ISA_OPF_CONDITION = 1 << 9,
   ISA_OPF_MODIFIERS = 1 << 10,
   ISA_OPF_INT_ONLY = 1 << 11,
   ISA_OPF_FLOAT_ONLY = 1 << 12,

   /* Implicit use of the accumulator. */
   ISA_OPF_READS_ACC = 1 << 13,
   ISA_OPF_WRITES_ACC = 1 << 14,
};

struct isa_opcode_info {
   const char *name;
   uint8_t encoding;

   /* The most that it takes: see isa_num_srcs(). */
   uint8_t num_srcs;
   uint8_t first_verx10, last_verx10;
   uint16_t flags;
};

extern const struct isa_opcode_info isa_opcodes[ISA_OP_COUNT];

enum isa_type {
   ISA_TYPE_UD,
   ISA_TYPE_D,
   ISA_TYPE_UW,
   ISA_TYPE_W,
   ISA_TYPE_UB,
   ISA_TYPE_B,
   ISA_TYPE_DF,
   ISA_TYPE_F,
   ISA_TYPE_UQ,
   ISA_TYPE_Q,
   ISA_TYPE_HF,

   /* Immediates only: eight nibbles, or four 8-bit floats. */
   ISA_TYPE_UV,
   ISA_TYPE_V,
   ISA_TYPE_VF,

   /* Gen11's accumulator at its native precision. */
   ISA_TYPE_NF,
   ISA_TYPE_COUNT,
};

struct isa_type_info {
   const char *name;

   /* Of one element: a vector immediate has that of the type it expands to. */
   uint8_t bytes;
   bool is_float;
   bool is_signed;
};

extern const struct isa_type_info isa_types[ISA_TYPE_COUNT];

enum isa_file {
   ISA_FILE_ARF = 0,
   ISA_FILE_GRF = 1,
   ISA_FILE_IMM = 3,
};

/* An architecture register's number is its kind plus its index. */
enum isa_arf {
   ISA_ARF_NULL = 0x00,
   ISA_ARF_ADDRESS = 0x10,
   ISA_ARF_ACC = 0x20,
   ISA_ARF_FLAG = 0x30,
   ISA_ARF_CHANNEL_ENABLE = 0x40,
   ISA_ARF_MESSAGE = 0x50,
   ISA_ARF_STACK_POINTER = 0x60,
   ISA_ARF_STATE = 0x70,
   ISA_ARF_CONTROL = 0x80,
   ISA_ARF_NOTIFY = 0x90,
   ISA_ARF_IP = 0xa0,
   ISA_ARF_THREAD_DEPENDENCY = 0xb0,
   ISA_ARF_TIMESTAMP = 0xc0,
   ISA_ARF_FLOW_CONTROL = 0xd0,
   ISA_ARF_DEBUG = 0xf0,
};

enum isa_predicate {
   ISA_PRED_NONE,
   ISA_PRED_NORMAL,
   ISA_PRED_ANYV,
   ISA_PRED_ALLV,
   ISA_PRED_ANY2H,
   ISA_PRED_ALL2H,
   ISA_PRED_ANY4H,
   ISA_PRED_ALL4H,
   ISA_PRED_ANY8H,
   ISA_PRED_ALL8H,
   ISA_PRED_ANY16H,
   ISA_PRED_ALL16H,
   ISA_PRED_ANY32H,
   ISA_PRED_ALL32H,

   /* Align16 only: one channel's flag for its group of four. */
   ISA_PRED_X,
   ISA_PRED_Y,
   ISA_PRED_Z,
   ISA_PRED_W,
};

enum isa_condition {
   ISA_COND_NONE = 0,
   ISA_COND_EQ = 1,
   ISA_COND_NE = 2,
   ISA_COND_GT = 3,
   ISA_COND_GE = 4,
   ISA_COND_LT = 5,
   ISA_COND_LE = 6,
   ISA_COND_OVERFLOW = 8,
   ISA_COND_UNORDERED = 9,
};

enum isa_math {
   ISA_MATH_INV = 1,
   ISA_MATH_LOG = 2,
   ISA_MATH_EXP = 3,
   ISA_MATH_SQRT = 4,
   ISA_MATH_RSQ = 5,
   ISA_MATH_SIN = 6,
   ISA_MATH_COS = 7,
   ISA_MATH_FDIV = 9,
   ISA_MATH_POW = 10,
   ISA_MATH_INT_DIV_BOTH = 11,
   ISA_MATH_INT_QUOTIENT = 12,
   ISA_MATH_INT_REMAINDER = 13,

   /* These two set the instruction's flag where the result is final. */
   ISA_MATH_INVM = 14,
   ISA_MATH_RSQRTM = 15,
};

enum isa_thread_control {
   ISA_THREAD_NORMAL,
   ISA_THREAD_ATOMIC,
   ISA_THREAD_SWITCH,
   ISA_THREAD_NO_PREEMPT,
};

enum isa_sfid {
   ISA_SFID_NULL = 0,
   ISA_SFID_SAMPLER = 2,
   ISA_SFID_GATEWAY = 3,
   ISA_SFID_SAMPLER_CACHE = 4,
   ISA_SFID_RENDER_CACHE = 5,
   ISA_SFID_URB = 6,
   ISA_SFID_THREAD_SPAWNER = 7,
   ISA_SFID_MOTION_ESTIMATION = 8,
   ISA_SFID_CONSTANT_CACHE = 9,
   ISA_SFID_DATA_CACHE_0 = 10,
   ISA_SFID_PIXEL_INTERPOLATOR = 11,
   ISA_SFID_DATA_CACHE_1 = 12,
   ISA_SFID_CHECK_AND_REFINE = 13,
};

/* The vstride of an indirect source with an address for each row. */
#define ISA_VSTRIDE_PER_ROW 0xff

#define ISA_SWIZZLE_XYZW 0xe4

/* The `macro_acc` of an operand that has no extra precision. */
#define ISA_MACRO_ACC_NONE 8

/* Zeroed, it is the null register. */
struct isa_operand {
   uint8_t file; /* enum isa_file */
   uint8_t type; /* enum isa_type */
   uint8_t nr;

   /* In bytes. */
   uint8_t subnr;

   /* In elements. A destination has only hstride, where 0 encodes as 1. */
   uint8_t vstride, width, hstride;

   bool negate, abs;

   /* r[a0.address_subnr + address_offset], in place of nr and subnr. */
   bool indirect;
   uint8_t address_subnr;

   /* Only if the instruction is `align16`: a source's four 2-bit selectors,
    * or the destination's write mask.
    */
   uint8_t swizzle;
   int16_t address_offset;

   /* Only in math macros: 0 to 7 for acc2 to acc9, or ISA_MACRO_ACC_NONE. */
   uint8_t macro_acc;

   /* The bits, zero-extended. The encoder repeats a 16-bit value. */
   uint64_t imm;
};

struct isa_inst {
   uint8_t opcode; /* enum isa_opcode */

   /* 1 to 32 lanes, from this channel of the masks: a multiple of 4. */
   uint8_t exec_size;
   uint8_t channel_offset;
   bool no_mask;

   uint8_t predicate; /* enum isa_predicate */
   bool predicate_inverse;

   /* For predicate and condition: 0 to 3 for f0.0, f0.1, f1.0, f1.1. */
   uint8_t flag;
   uint8_t condition; /* enum isa_condition */
   uint8_t math;      /* enum isa_math */

   bool saturate;
   bool acc_write;
   uint8_t thread_control; /* enum isa_thread_control */
   bool no_dep_clear, no_dep_check;
   bool breakpoint;

   /* Of if, else and goto, from Gen8. */
   bool branch_control;

   /* An Align16 instruction with no Align1 equivalent. Its sources have width
    * 4, hstride 1 and a swizzle (or are <0;1,0>, a three-source replicate),
    * and Ivy Bridge's doubles stay as encoded.
    */
   bool align16;

   /* Three-source operands are ordinary regions: contiguous or <0;1,0>
    * through Gen9. There a scalar one (exec_size 1) with its destination off
    * a 16-byte boundary must be no_mask, with no predicate or condition.
    */
   struct isa_operand dst;
   struct isa_operand src[3];

   /* Bytes from the start of this instruction, for jmpi and call too; calla's
    * is absolute. A branch has no operands, except that call's dst and ret's
    * src[0] hold the return address, and that a GRF in src[0] of jmpi, call,
    * calla, brd or brc replaces jip (jmpi's then counts from the next one).
    */
   int32_t jip, uip;

   /* src[0] is the payload, and src[1] a split send's second one. */
   struct {
      uint8_t sfid; /* enum isa_sfid */
      bool eot;

      /* Read a0.0 in place of desc, or dword ex_desc_subnr of a0 in place of
       * ex_desc.
       */
      bool desc_indirect, ex_desc_indirect;
      uint8_t ex_desc_subnr;
      bool no_src_dep_set;

      /* Lengths included; ex_desc's bits 5:0 (sfid, eot) stay zero. */
      uint32_t desc, ex_desc;
   } send;
};

static inline unsigned
isa_type_bytes(enum isa_type type)
{
   return isa_types[type].bytes;
}

static inline bool
isa_opcode_is(enum isa_opcode opcode, unsigned flags)
{
   return isa_opcodes[opcode].flags & flags;
}

static inline bool
isa_has_opcode(const struct isa_info *isa, enum isa_opcode opcode)
{
   return isa->verx10 >= isa_opcodes[opcode].first_verx10 &&
          isa->verx10 <= isa_opcodes[opcode].last_verx10;
}

static inline bool
isa_is_arf(const struct isa_operand *operand, enum isa_arf kind)
{
   return operand->file == ISA_FILE_ARF && (operand->nr & 0xf0) == kind;
}

static inline bool
isa_is_null(const struct isa_operand *operand)
{
   return isa_is_arf(operand, ISA_ARF_NULL);
}

static inline bool
isa_is_math_macro(const struct isa_inst *inst)
{
   return inst->opcode == ISA_OP_MADM ||
          (inst->opcode == ISA_OP_MATH && inst->math >= ISA_MATH_INVM);
}

static inline unsigned
isa_num_srcs(const struct isa_inst *inst)
{
   if (inst->opcode == ISA_OP_MATH)
      return inst->math < ISA_MATH_FDIV || inst->math == ISA_MATH_RSQRTM ? 1
                                                                         : 2;

   return isa_opcodes[inst->opcode].num_srcs;
}

/* Registers of the payload, the reply and the second payload. */
static inline unsigned
isa_send_mlen(const struct isa_inst *inst)
{
   return (inst->send.desc >> 25) & 0xf;
}

static inline unsigned
isa_send_rlen(const struct isa_inst *inst)
{
   return (inst->send.desc >> 20) & 0x1f;
}

static inline unsigned
isa_send_ex_mlen(const struct isa_inst *inst)
{
   return (inst->send.ex_desc >> 6) & 0xf;
}

/* Bytes from an Align1 source's first element to that of a lane. */
static inline unsigned
isa_src_lane_offset(const struct isa_operand *src, unsigned lane)
{
   const unsigned width = src->width ? src->width : 1;

   return (lane / width * src->vstride + lane % width * src->hstride) *
          isa_type_bytes(src->type);
}

/* Writes ISA_INST_BYTES. False if the encoding has no room for something. */
bool isa_encode(const struct isa_info *isa, const struct isa_inst *inst,
                void *out);

/* Reads one instruction, compacted or not, from `size` bytes. Returns its
 * length, or 0 if it is cut short or has a reserved encoding.
 */
unsigned isa_decode(const struct isa_info *isa, const void *code, size_t size,
                    struct isa_inst *inst);

/* Between the two forms of an instruction, leaving jump distances alone. */
bool isa_compact(const struct isa_info *isa, const void *native, void *compact);
bool isa_uncompact(const struct isa_info *isa, const void *compact,
                   void *native);

/* Encodes a program whose jumps count ISA_INST_BYTES for each instruction,
 * compacts what it can if asked to, and mends the jumps. `code` has room for
 * count * ISA_INST_BYTES. `offsets` receives count + 1 entries: where each
 * instruction starts, and where the last ends. Returns the size, or 0
 * if an instruction has no encoding.
 */
size_t isa_assemble(const struct isa_info *isa, const struct isa_inst *insts,
                    unsigned count, bool compact, void *code,
                    uint32_t *offsets);

/* As IGA spells it, such as "sqt". */
const char *isa_math_name(enum isa_math math);

/* Room for any instruction's text. */
#define ISA_TEXT_BYTES 256

/* IGA's syntax, with no newline. Jumps name the label "L<byte offset>", given
 * that this instruction is at `offset`.
 */
void isa_format(const struct isa_info *isa, const struct isa_inst *inst,
                uint32_t offset, char text[ISA_TEXT_BYTES]);

/* A listing with labels. False if it stopped at an unknown encoding. */
bool isa_disassemble(const struct isa_info *isa, const void *code, size_t size,
                     FILE *file);

/* NULL, or the first rule that the instruction breaks, as a static string.
 * `previous` is the one laid out before it, or NULL.
 */
const char *isa_validate(const struct isa_info *isa,
                         const struct isa_inst *inst,
                         const struct isa_inst *previous);

/* For our own code: also the rules that other drivers break with no harm. */
const char *isa_validate_cautiously(const struct isa_info *isa,
                                    const struct isa_inst *inst,
                                    const struct isa_inst *previous);
