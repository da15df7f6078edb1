/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Making operands and instructions. */

#pragma once

#include "gen_ir.h"

struct gen_builder {
   struct gen_shader *shader;

   /* Instructions go before this. */
   struct list_head *cursor;

   uint8_t exec_size, group;
   bool no_mask;
   uint32_t line;
};

/* For instructions before another, on the same lanes. */
static inline struct gen_builder
gen_before(struct gen_shader *shader, struct gen_instr *instr)
{
   return (struct gen_builder){
      .shader = shader,
      .cursor = &instr->link,
      .exec_size = instr->exec_size,
      .group = instr->group,
      .no_mask = instr->no_mask,
      .line = instr->line,
   };
}

static inline struct gen_builder
gen_unmasked(struct gen_builder b, unsigned exec_size)
{
   b.exec_size = exec_size;
   b.group = 0;
   b.no_mask = true;
   return b;
}

static inline struct gen_builder
gen_lanes(struct gen_builder b, unsigned first, unsigned count)
{
   b.exec_size = count;
   b.group += first;
   return b;
}

static inline struct gen_ref
gen_null(enum isa_type type)
{
   return (struct gen_ref){.type = type};
}

#define GEN_NONE gen_null(ISA_TYPE_UD)

static inline struct gen_ref
gen_imm(enum isa_type type, uint64_t bits)
{
   return (struct gen_ref){.file = GEN_FILE_IMM, .type = type, .imm = bits};
}

static inline struct gen_ref
gen_ud(uint32_t bits)
{
   return gen_imm(ISA_TYPE_UD, bits);
}

static inline struct gen_ref
gen_fixed(enum isa_type type, unsigned offset, unsigned stride)
{
   return (struct gen_ref){
      .file = GEN_FILE_FIXED,
      .type = type,
      .stride = stride,
      .offset = offset,
   };
}

static inline struct gen_ref
gen_r0(void)
{
   return gen_fixed(ISA_TYPE_UD, 0, 4);
}

static inline struct gen_ref
gen_arf(unsigned arf, enum isa_type type, unsigned offset, unsigned stride)
{
   return (struct gen_ref){
      .file = GEN_FILE_ARF,
      .type = type,
      .stride = stride,
      .offset = offset,
      .arf = arf,
   };
}

/* Of each lane's element, the part that has this type and index. */
static inline struct gen_ref
gen_part(struct gen_ref ref, enum isa_type type, unsigned index)
{
   const unsigned bytes = isa_type_bytes(type);

   if (ref.file == GEN_FILE_IMM)
      ref.imm = (ref.imm >> (index * bytes * 8)) & BITFIELD64_MASK(bytes * 8);
   else
      ref.offset += index * bytes;

   ref.type = type;
   return ref;
}

static inline struct gen_ref
gen_retype(struct gen_ref ref, enum isa_type type)
{
   return gen_part(ref, type, 0);
}

static inline struct gen_ref
gen_from_lane(struct gen_ref ref, unsigned lane)
{
   ref.offset += lane * ref.stride;
   return ref;
}

static inline struct gen_ref
gen_lane(struct gen_ref ref, unsigned lane)
{
   ref = gen_from_lane(ref, lane);
   ref.stride = 0;
   return ref;
}

static inline struct gen_ref
gen_negate(struct gen_ref ref)
{
   ref.negate = !ref.negate;
   return ref;
}

static inline struct gen_ref
gen_abs(struct gen_ref ref)
{
   ref.negate = false;
   ref.abs = true;
   return ref;
}

/* The type whose moves keep all the bits of an element this large. */
static inline enum isa_type
gen_raw_type(const struct isa_info *isa, unsigned bytes)
{
   if (bytes == 8)
      return !gen_uses_int64(isa) && isa->has_double ? ISA_TYPE_DF
                                                     : ISA_TYPE_UQ;

   return bytes == 1 ? ISA_TYPE_UB : bytes == 2 ? ISA_TYPE_UW : ISA_TYPE_UD;
}

static inline struct gen_ref
gen_new_value(struct gen_builder b, enum isa_type type, unsigned stride,
              unsigned bytes)
{
   return (struct gen_ref){
      .file = GEN_FILE_VALUE,
      .type = type,
      .stride = b.exec_size == 1 ? 0 : stride,
      .value = gen_add_value(b.shader, bytes),
   };
}

static inline struct gen_ref
gen_temp_strided(struct gen_builder b, enum isa_type type, unsigned stride)
{
   return gen_new_value(b, type, stride, b.exec_size * stride);
}

static inline struct gen_ref
gen_temp(struct gen_builder b, enum isa_type type)
{
   return gen_temp_strided(b, type, MAX2(isa_type_bytes(type), 4));
}

static inline struct gen_instr *
gen_instr3(struct gen_builder b, unsigned op, struct gen_ref dst,
           struct gen_ref src0, struct gen_ref src1, struct gen_ref src2)
{
   struct gen_instr *instr = linear_alloc(b.shader->arena, struct gen_instr);

   *instr = (struct gen_instr){
      .dst = dst,
      .src = {src0, src1, src2},
      .op = op,
      .exec_size = b.exec_size,
      .group = b.group,
      .no_mask = b.no_mask,
      .line = b.line,
   };
   list_addtail(&instr->link, b.cursor);
   return instr;
}

static inline struct gen_instr *
gen_instr2(struct gen_builder b, unsigned op, struct gen_ref dst,
           struct gen_ref src0, struct gen_ref src1)
{
   return gen_instr3(b, op, dst, src0, src1, GEN_NONE);
}

static inline struct gen_instr *
gen_mov(struct gen_builder b, struct gen_ref dst, struct gen_ref src)
{
   return gen_instr2(b, ISA_OP_MOV, dst, src, GEN_NONE);
}

/* These two compute a new value. */
static inline struct gen_ref
gen_alu2(struct gen_builder b, unsigned op, enum isa_type type,
         struct gen_ref src0, struct gen_ref src1)
{
   return gen_instr2(b, op, gen_temp(b, type), src0, src1)->dst;
}

static inline struct gen_ref
gen_alu1(struct gen_builder b, unsigned op, enum isa_type type,
         struct gen_ref src)
{
   return gen_alu2(b, op, type, src, GEN_NONE);
}

/* Moves the bits of src to dst, in a dword at least unless dst is packed. */
static inline void
gen_copy(struct gen_builder b, struct gen_ref dst, struct gen_ref src)
{
   const struct isa_info *isa = b.shader->isa;
   const unsigned bytes = gen_type_bytes(src);

   dst.type = gen_raw_type(isa, MAX2(bytes, dst.stride == 2 ? 2 : 4));
   src.type = gen_raw_type(isa, bytes);
   gen_mov(b, dst, src)->is_copy = true;
}

/* The FFTID in r0, which sets a thread apart from all that are running. */
static inline void
gen_thread_id(struct gen_builder b, struct gen_ref dst)
{
   gen_instr2(b, ISA_OP_AND, dst, gen_lane(gen_r0(), 5),
              gen_ud(b.shader->isa->verx10 >= 80 ? 0x3ff : 0x1ff));
}

static inline struct gen_instr *
gen_send(struct gen_builder b, struct isa_message message, struct gen_ref reply,
         struct gen_ref payload, struct gen_ref second_payload)
{
   struct gen_instr *send =
      gen_instr2(b, message.ex_mlen ? ISA_OP_SENDS : ISA_OP_SEND, reply,
                 payload, second_payload);

   send->message = message;
   return send;
}

static inline struct gen_instr *
gen_clone_before(struct gen_shader *shader, struct gen_instr *instr)
{
   struct gen_instr *clone = linear_alloc(shader->arena, struct gen_instr);

   *clone = *instr;
   list_addtail(&clone->link, &instr->link);
   return clone;
}
