/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instruction selection: NIR to Gen IR.
 *
 * Each component of a NIR value maps to an operand. Vectors, swizzles and
 * narrowing conversions therefore cost nothing: they are other views of the
 * same bytes. A value under 32 bits must be read with its own size. A boolean
 * is a dword of zeros or of ones.
 */

#pragma once

#include "gen_builder.h"
#include "nir.h"

/* What a flag holds, within one block. */
struct gen_flag {
   nir_scalar condition;
   bool per_lane;
};

/* The index of the last shuffle, as the bytes that its lanes read. */
struct gen_shuffle {
   const nir_def *index;
   const struct gen_block *block;
   struct gen_ref offsets;
};

struct gen_select {
   struct gen_shader *shader;
   const struct isa_info *isa;

   /* For the NIR instruction at hand: one half of the lanes, or one unmasked
    * lane if it is uniform.
    */
   struct gen_builder b;
   unsigned half, num_halves;

   struct gen_block *block;
   struct gen_construct *construct;

   /* By NIR index: its components, for one half and then the other. */
   struct gen_ref **defs;

   /* By the NIR index of a phi, for each half. */
   struct gen_ref (*webs)[2];

   /* By the index of an if's first block: whether it holds a jump. */
   bool *jumps;

   struct gen_flag flags[4];
   unsigned next_flag;
   struct gen_shuffle shuffles[2];

   /* Where the local IDs are in the payload. */
   unsigned local_ids[3];
   bool uses_images;

   /* The bytes of private memory that a lane has, and where its thread's start.
    */
   unsigned private_bytes;
   struct gen_ref private_base;
};

/* The flag, and the sense of it, in which a condition holds. */
struct gen_predicate {
   uint8_t flag;
   bool inverse;
};

/* A message with operands for each lane. */
struct gen_request {
   struct isa_message message;
   unsigned max_lanes;

   /* Of enum gen_space. */
   unsigned reads, writes;

   /* A register of dwords, if message.header is set. */
   struct gen_ref header;

   /* The data may go in a payload of its own. */
   struct gen_ref addresses[5], data[4];
   unsigned num_addresses, num_data;

   unsigned num_results;
   enum isa_type result_type;
};

struct gen_shader *gen_select(nir_shader *nir, const struct isa_info *isa,
                              struct cruller_kernel *kernel,
                              unsigned simd_width);

enum isa_type gen_type_for(nir_alu_type base_type, unsigned bit_size);

/* A component's operand, with the given base type and its own size. */
struct gen_ref gen_get(const struct gen_select *s, nir_scalar scalar,
                       nir_alu_type base_type);

static inline struct gen_ref
gen_get_src(const struct gen_select *s, nir_src src, unsigned component)
{
   return gen_get(s, nir_get_scalar(src.ssa, component), nir_type_uint);
}

/* With the type that the opcode gives it. */
struct gen_ref gen_get_alu_src(const struct gen_select *s,
                               const nir_alu_instr *alu, unsigned index);

void gen_set(struct gen_select *s, const nir_def *def, unsigned component,
             struct gen_ref ref);

/* Points the builder at one half of the lanes, or at a uniform value. */
void gen_select_lanes(struct gen_select *s, bool divergent, unsigned half);

#define gen_foreach_half(s)                                                    \
   for (unsigned half_ = 0;                                                    \
        half_ < (s)->num_halves && (gen_select_lanes(s, true, half_), true);   \
        half_++)

/* A new value for a result: a dword for each lane at least, unless it is better
 * packed.
 */
struct gen_ref gen_select_result(const struct gen_select *s, nir_def *def,
                                 nir_alu_type base_type);

void gen_select_alu(struct gen_select *s, nir_alu_instr *alu);

/* These two return a null operand for an opcode that is not theirs. */
struct gen_ref gen_select_conversion(struct gen_select *s, nir_alu_instr *alu);
struct gen_ref gen_select_integer(struct gen_select *s, nir_alu_instr *alu);

/* A comparison's result in a register; a null operand for other opcodes. */
struct gen_ref gen_select_comparison(struct gen_select *s, nir_alu_instr *alu);

/* Puts a boolean in a flag: in each lane's bit, or in the first bit alone. */
struct gen_predicate gen_select_predicate(struct gen_select *s,
                                          nir_scalar condition, bool per_lane);

/* A flag for all the thread's lanes, which is free until the next is taken. */
unsigned gen_select_spare_flag(struct gen_select *s);

/* These return false for an intrinsic that is not theirs. */
bool gen_select_subgroup(struct gen_select *s, nir_intrinsic_instr *intrinsic);
bool gen_select_block(struct gen_select *s, nir_intrinsic_instr *intrinsic);
bool gen_select_memory(struct gen_select *s, nir_intrinsic_instr *intrinsic);
bool gen_select_image(struct gen_select *s, nir_intrinsic_instr *intrinsic);
bool gen_select_thread(struct gen_select *s, nir_intrinsic_instr *intrinsic);

void gen_select_texture(struct gen_select *s, nir_tex_instr *tex);

/* Lays out the payload, and sets up the thread as the kernel needs it. */
void gen_select_prologue(struct gen_select *s, nir_shader *nir);

/* Gives a request a header that changes nothing, for messages that need one. */
void gen_add_header(struct gen_builder b, struct gen_request *request);

/* Sends a request for the builder's lanes, in as many messages as that takes.
 */
void gen_send_request(struct gen_builder b, const struct gen_request *request,
                      struct gen_ref *results);
