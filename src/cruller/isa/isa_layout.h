/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where each field lies in a 128-bit instruction, for the encoder, the decoder
 * and compaction. Gen8 moved some fields; Gen11 changed the codes of types.
 */

#pragma once

#include "isa.h"
#include "util/macros.h"

/* A field that a generation lacks has no bits: it reads as zero, and takes
 * only zero. None crosses from one half of the instruction to the other.
 */
struct isa_field {
   uint8_t low, bits;
};

#define ISA_BITS(high, low)                                                    \
   {                                                                           \
      (low), (high) - (low) + 1                                                \
   }
#define ISA_BIT(bit)                                                           \
   {                                                                           \
      (bit), 1                                                                 \
   }
#define ISA_AT(high, low) ((struct isa_field)ISA_BITS(high, low))

struct isa_word {
   uint64_t half[2];
};

static inline uint64_t
isa_get(const struct isa_word *word, struct isa_field field)
{
   return (word->half[field.low / 64] >> (field.low % 64)) &
          ((1ull << field.bits) - 1);
}

/* Keeps the bits of `value` that fit. */
static inline void
isa_set(struct isa_word *word, struct isa_field field, uint64_t value)
{
   const uint64_t mask = ((1ull << field.bits) - 1) << (field.low % 64);
   uint64_t *half = &word->half[field.low / 64];

   *half = (*half & ~mask) | ((value << (field.low % 64)) & mask);
}

/* The fields that never moved. */
#define ISA_F_OPCODE         ISA_AT(6, 0)
#define ISA_F_ALIGN16        ISA_AT(8, 8)
#define ISA_F_QUARTER        ISA_AT(13, 12)
#define ISA_F_THREAD_CONTROL ISA_AT(15, 14)
#define ISA_F_PREDICATE      ISA_AT(19, 16)
#define ISA_F_PREDICATE_NOT  ISA_AT(20, 20)
#define ISA_F_EXEC_SIZE      ISA_AT(23, 21)
#define ISA_F_COMPACT        ISA_AT(29, 29)
#define ISA_F_BREAKPOINT     ISA_AT(30, 30)
#define ISA_F_SATURATE       ISA_AT(31, 31)
#define ISA_F_IMM            ISA_AT(127, 96)

/* The condition, the math function or a send's shared function. */
#define ISA_F_FUNCTION ISA_AT(27, 24)

/* acc_write, branch_control or a send's no_src_dep_set. */
#define ISA_F_OPTION ISA_AT(28, 28)

#define ISA_F_DESC ISA_AT(126, 96)
#define ISA_F_EOT  ISA_AT(127, 127)

#define ISA_F_SPLIT_DST_FILE         ISA_AT(35, 35)
#define ISA_F_SPLIT_SRC1_FILE        ISA_AT(36, 36)
#define ISA_F_SPLIT_SRC1_NR          ISA_AT(51, 44)
#define ISA_F_SPLIT_EX_DESC_INDIRECT ISA_AT(61, 61)
#define ISA_F_SPLIT_EX_MLEN          ISA_AT(67, 64)
#define ISA_F_SPLIT_DESC_INDIRECT    ISA_AT(77, 77)
#define ISA_F_SPLIT_EX_DESC_SUBNR    ISA_AT(82, 80)
#define ISA_F_SPLIT_EX_DESC_HIGH     ISA_AT(95, 80)

/* From Gen9, where a plain send keeps each nibble of ex_desc's upper half. */
extern const struct isa_field isa_send_ex_desc_fields[4];

/* Three sources in Align16. Sub-registers count dwords. */
#define ISA_F_3SRC_WRITE_MASK ISA_AT(52, 49)
#define ISA_F_3SRC_DST_SUBNR  ISA_AT(55, 53)
#define ISA_F_3SRC_DST_NR     ISA_AT(63, 56)

/* Three sources in Align1. The destination's sub-register counts qwords. */
#define ISA_F_3SRC_FLOAT      ISA_AT(35, 35)
#define ISA_F_3SRC_DST_ACC    ISA_AT(36, 36)
#define ISA_F_3SRC_DST_STRIDE ISA_AT(49, 49)
#define ISA_F_3SRC_DST_QWORD  ISA_AT(55, 54)

struct isa_operand_layout {
   struct isa_field file, type, indirect, nr, subnr;
   struct isa_field vstride, width, hstride, negate, abs;
   struct isa_field address_subnr, address_offset, address_sign;

   /* Align16 puts these over subnr, width and hstride. */
   struct isa_field upper_oword, swizzle_low, swizzle_high;
};

struct isa_3src_layout {
   struct isa_field nr, negate, abs;

   /* Align16. `half` marks a half beside a float src0. */
   struct isa_field replicate, swizzle, dword, upper_word, half;

   /* Align1. */
   struct isa_field special, type, vstride, hstride, subnr, imm;
};

/* A list of the types in the order of their codes, ISA_TYPE_COUNT for a
 * reserved one.
 */
struct isa_type_codes {
   uint8_t count;
   uint8_t types[12];
};

struct isa_layout {
   struct isa_field no_mask, no_dep_clear, no_dep_check, nibble, flag;
   struct isa_operand_layout dst, src[2];
   struct isa_field jip, uip;

   struct isa_field flag_3src, dst_type_3src, src_type_3src;
   struct isa_3src_layout src_3src[3];

   struct isa_type_codes reg_types, imm_types;

   /* On Gen11 these are the floats, and integers have their usual codes. */
   struct isa_type_codes types_3src;
};

const struct isa_layout *isa_layout(const struct isa_info *isa);

/* log2 of the bytes in the unit of an opcode's jumps. */
static inline unsigned
isa_jump_shift(const struct isa_info *isa, enum isa_opcode opcode)
{
   const bool whole_thread =
      opcode == ISA_OP_JMPI || opcode == ISA_OP_CALL || opcode == ISA_OP_CALLA;

   return isa->verx10 >= (whole_thread ? 75 : 80) ? 0 : 3;
}

/* Whether the jump takes all of the immediate's 32 bits. */
static inline struct isa_field
isa_jip_field(const struct isa_info *isa, enum isa_opcode opcode)
{
   return isa_jump_shift(isa, opcode) ? isa_layout(isa)->jip : ISA_F_IMM;
}

static inline bool
isa_takes_register_target(enum isa_opcode opcode)
{
   return opcode == ISA_OP_JMPI || opcode == ISA_OP_CALL ||
          opcode == ISA_OP_CALLA || opcode == ISA_OP_BRD ||
          opcode == ISA_OP_BRC;
}

/* The source whose file says where a branch's target is. */
static inline unsigned
isa_jump_src(const struct isa_info *isa, enum isa_opcode opcode)
{
   return isa->verx10 < 80 || opcode == ISA_OP_JMPI || opcode == ISA_OP_CALL ||
          opcode == ISA_OP_CALLA || opcode == ISA_OP_RET;
}

static inline bool
isa_has_uip(const struct isa_info *isa, enum isa_opcode opcode)
{
   return isa_opcode_is(opcode, ISA_OPF_UIP) &&
          (opcode != ISA_OP_ELSE || isa->verx10 >= 80);
}

static inline bool
isa_has_64bit_imm(const struct isa_inst *inst)
{
   return inst->src[0].file == ISA_FILE_IMM &&
          (isa_type_bytes(inst->src[0].type) == 8 ||
           inst->opcode == ISA_OP_DIM);
}

static inline bool
isa_uses_type(const struct isa_inst *inst, enum isa_type type)
{
   bool found =
      isa_opcode_is(inst->opcode, ISA_OPF_DST) && inst->dst.type == type;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++)
      found |= inst->src[i].type == type;

   return found;
}

/* Whether the encoding counts each of the instruction's lanes twice. */
static inline bool
isa_is_doubled(const struct isa_info *isa, const struct isa_inst *inst)
{
   return isa->doubles_count_twice && !inst->align16 &&
          !isa_opcode_is(inst->opcode, ISA_OPF_SEND | ISA_OPF_BRANCH) &&
          isa_uses_type(inst, ISA_TYPE_DF);
}

/* Elements from each lane to the next, or -1 if that varies. */
static inline int
isa_src_stride(const struct isa_operand *src, unsigned exec_size)
{
   if (exec_size == 1)
      return 0;
   if (src->width <= 1)
      return src->vstride;
   if (src->width >= exec_size || src->vstride == src->width * src->hstride)
      return src->hstride;

   return src->vstride == 0 && src->hstride == 0 ? 0 : -1;
}

/* Whether it does the same on any channel: it uses no mask and no flag. */
static inline bool
isa_ignores_channel(const struct isa_inst *inst)
{
   return inst->no_mask && !inst->predicate &&
          (!inst->condition || inst->opcode == ISA_OP_CSEL);
}

/* Gen11 has vstrides of 2, 4 and 8 for three sources, and implies the width. */
static inline unsigned
isa_vstride_3src(const struct isa_operand *src, int stride)
{
   const bool fits = src->vstride > stride && src->vstride <= 8 &&
                     src->vstride == src->width * stride;

   return fits ? src->vstride : 2 * stride;
}

bool isa_encode_word(const struct isa_info *isa, const struct isa_inst *inst,
                     struct isa_word *word);

/* Saves a program for the checker, if CRULLER_CODE_DUMP_PATH asks for it. */
void isa_dump(const struct isa_info *isa, const struct isa_inst *insts,
              unsigned count, const void *code, size_t size);
