/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a send instruction asks of a shared function, as plain data.
 *
 * Which unit serves a message, and where its descriptor keeps each field,
 * differ by generation. An isa_message hides both. Payload layouts are the
 * business of whoever builds or serves the message.
 */

#pragma once

#include "isa.h"

/* Binding table indices that name no surface. */
#define ISA_BTI_STATELESS_NON_COHERENT 253
#define ISA_BTI_SLM                    254
#define ISA_BTI_STATELESS              255

/* Each with the fields that it uses. Data-port messages all use `bti`. */
enum isa_message_op {
   ISA_MSG_INVALID,

   /* simd, channels, a64 */
   ISA_MSG_UNTYPED_READ,
   ISA_MSG_UNTYPED_WRITE,

   /* simd, count (1, 2 or 4 bytes a lane, each lane in a dword; or with a64
    * 8, in a qword), a64
    */
   ISA_MSG_BYTE_READ,
   ISA_MSG_BYTE_WRITE,

   /* simd, count (dwords a lane: 1, or with a64 also 2, 4 or 8), a64,
    * constant_cache. Surface offsets count dwords.
    */
   ISA_MSG_DWORD_READ,
   ISA_MSG_DWORD_WRITE,

   /* simd, count (qwords a lane); a64 only */
   ISA_MSG_QWORD_READ,
   ISA_MSG_QWORD_WRITE,

   /* count (1, 2, 4 or 8 OWords), high (a single OWord is in the register's
    * upper half), unaligned (reads), a64, constant_cache (reads)
    */
   ISA_MSG_BLOCK_READ,
   ISA_MSG_BLOCK_WRITE,

   /* simd, atomic, returns, a64, qword (with a64) */
   ISA_MSG_ATOMIC,

   /* count (1, 2, 4 or from Gen8 8 registers), offset (in registers),
    * dword_channels; no bti
    */
   ISA_MSG_SCRATCH_READ,
   ISA_MSG_SCRATCH_WRITE,

   /* Always SIMD8. channels, high (the slot group: lanes 8 to 15 of the
    * pixel mask); the atomic has atomic and returns in place of channels
    */
   ISA_MSG_TYPED_READ,
   ISA_MSG_TYPED_WRITE,
   ISA_MSG_TYPED_ATOMIC,

   /* The header says all else. */
   ISA_MSG_MEDIA_READ,
   ISA_MSG_MEDIA_WRITE,

   /* returns (commit), flushes, render_cache (Gen7's fence for images) */
   ISA_MSG_FENCE,

   /* The gateway's. */
   ISA_MSG_BARRIER,

   /* The thread spawner's: keep_urb */
   ISA_MSG_END_THREAD,

   /* simd, bti, sampler, sampler_op, half_return */
   ISA_MSG_SAMPLE,

   ISA_MSG_COUNT,
};

enum isa_atomic {
   ISA_ATOMIC_CMPWR8B = 0,
   ISA_ATOMIC_AND = 1,
   ISA_ATOMIC_OR = 2,
   ISA_ATOMIC_XOR = 3,
   ISA_ATOMIC_MOV = 4,
   ISA_ATOMIC_INC = 5,
   ISA_ATOMIC_DEC = 6,
   ISA_ATOMIC_ADD = 7,
   ISA_ATOMIC_SUB = 8,
   ISA_ATOMIC_REVSUB = 9,
   ISA_ATOMIC_IMAX = 10,
   ISA_ATOMIC_IMIN = 11,
   ISA_ATOMIC_UMAX = 12,
   ISA_ATOMIC_UMIN = 13,
   ISA_ATOMIC_CMPWR = 14,
   ISA_ATOMIC_PREDEC = 15,

   /* From Gen9. */
   ISA_ATOMIC_FMAX = 17,
   ISA_ATOMIC_FMIN = 18,
   ISA_ATOMIC_FCMPWR = 19,
};

enum isa_sampler_op {
   ISA_SAMPLER_SAMPLE = 0,
   ISA_SAMPLER_SAMPLE_L = 2,
   ISA_SAMPLER_LD = 7,
   ISA_SAMPLER_RESINFO = 10,
   ISA_SAMPLER_SAMPLEINFO = 11,

   /* From Gen9. */
   ISA_SAMPLER_SAMPLE_LZ = 24,
   ISA_SAMPLER_LD_LZ = 26,
};

/* Fields that an op does not use are zero. */
struct isa_message {
   uint8_t op; /* enum isa_message_op */

   /* Registers of the payload (header included), of a split send's second
    * payload, and of the reply. Every op uses these four.
    */
   uint8_t mlen, ex_mlen, rlen;
   bool header;

   uint8_t bti;

   /* 8 or 16; or 2 for the sampler's SIMD4x2, through Gen8. */
   uint8_t simd;

   /* A bit for each of R, G, B and A that is present. */
   uint8_t channels;
   uint8_t count;
   uint8_t atomic; /* enum isa_atomic */

   /* The sampler's index, and an enum isa_sampler_op. */
   uint8_t sampler, sampler_op;

   /* The caches that a fence also flushes, from Gen8: descriptor bits 12:8. */
   uint8_t flushes;
   uint16_t offset;

   bool a64;
   bool qword;
   bool returns;
   bool high;
   bool unaligned;
   bool constant_cache;
   bool render_cache;
   bool dword_channels;
   bool keep_urb;
   bool half_return;

   /* Of dword, block and scratch reads: a hint to drop the line. */
   bool invalidate;
};

/* Whether it addresses memory with no surface. */
static inline bool
isa_message_is_stateless(const struct isa_message *message)
{
   return message->op <= ISA_MSG_ATOMIC &&
          (message->bti == ISA_BTI_STATELESS ||
           message->bti == ISA_BTI_STATELESS_NON_COHERENT);
}

/* Sets the sfid, desc and ex_desc of a send. False if the generation has no
 * such message.
 */
bool isa_message_encode(const struct isa_info *isa,
                        const struct isa_message *message,
                        struct isa_inst *send);

/* False for an unknown message or a reserved value. */
bool isa_message_decode(const struct isa_info *isa, enum isa_sfid sfid,
                        uint32_t desc, uint32_t ex_desc,
                        struct isa_message *message);

/* The same, of a send whose descriptors are immediate. */
static inline bool
isa_message_of(const struct isa_info *isa, const struct isa_inst *inst,
               struct isa_message *message)
{
   return isa_opcode_is(inst->opcode, ISA_OPF_SEND) &&
          !inst->send.desc_indirect && !inst->send.ex_desc_indirect &&
          isa_message_decode(isa, inst->send.sfid, inst->send.desc,
                             inst->send.ex_desc, message);
}

/* NULL, or the first rule that the message breaks (its lengths among them),
 * as a static string. isa_validate() calls it for immediate descriptors.
 */
const char *isa_message_validate(const struct isa_info *isa,
                                 const struct isa_message *message);

/* Such as "untyped_read". */
const char *isa_message_name(enum isa_message_op op);

/* The data operands that follow an atomic's addresses: 0, 1 or 2. */
unsigned isa_atomic_num_srcs(enum isa_atomic atomic);
