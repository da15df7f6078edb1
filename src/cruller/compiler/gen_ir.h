/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gen IR: the EU's instructions on values in place of registers.
 *
 * A value is a run of bytes. Each is written once, by instructions of one
 * block, which may each write a part. The exception is a "web", the value that
 * a phi's predecessors each copy into and the phi's block copies out of. So
 * the program is in SSA form until gen_coalesce() merges values.
 *
 * A divergent value has a dword for each lane, a qword for a 64-bit type, or
 * a word if it was computed in 16 bits.
 * A uniform value is one element, written without the execution mask. No
 * instruction has more than 16 lanes: a SIMD32 thread computes two halves.
 *
 * A scalar operand may be one lane of a divergent value. A reduction or scan
 * writes its value more than once, by instructions that follow each other.
 *
 * Flags, the accumulator and a0 are named outright and never live past the end
 * of a block.
 */

#pragma once

#include <stdio.h>

#include "cruller/isa/isa.h"
#include "cruller/isa/isa_message.h"
#include "cruller/program.h"
#include "util/compiler.h"
#include "util/list.h"
#include "util/macros.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

#define GEN_REG        ISA_REG_BYTES
#define GEN_FILE_BYTES (ISA_GRF_COUNT * GEN_REG)

enum gen_file {
   GEN_FILE_NULL,
   GEN_FILE_VALUE,
   GEN_FILE_IMM,

   /* A register that is not allocated, such as the thread's payload. */
   GEN_FILE_FIXED,

   /* Pushed registers, addressed for each lane by a0. In a shuffle, the value
    * that the move's second source names in their place.
    */
   GEN_FILE_INDIRECT,
   GEN_FILE_ARF,
};

struct gen_ref {
   uint8_t file; /* enum gen_file */
   uint8_t type; /* enum isa_type */

   /* Bytes from one lane to the next: 0 for a scalar. */
   uint8_t stride;
   bool negate : 1;
   bool abs : 1;

   /* Bytes into the value, the register file or the ARF. */
   uint16_t offset;

   /* Once allocated: the byte at which the value lies at this instruction. */
   uint16_t location;

   union {
      uint32_t value;
      uint32_t arf;
      uint32_t indirect_bytes;
      uint64_t imm;
   };
};

/* These follow enum isa_opcode, and end blocks. */
enum gen_marker {
   GEN_OP_IF = ISA_OP_COUNT,
   GEN_OP_ELSE,
   GEN_OP_END_IF,
   GEN_OP_LOOP,
   GEN_OP_END_LOOP,
   GEN_OP_BREAK,
   GEN_OP_CONTINUE,

   /* Stands for instructions that gen_outline() has moved away. */
   GEN_OP_OUTLINED,
};

/* Kinds of memory that cannot alias. */
enum gen_space {
   GEN_SPACE_GLOBAL = 1 << 0,
   GEN_SPACE_LOCAL = 1 << 1,
   GEN_SPACE_PRIVATE = 1 << 2,
   GEN_SPACE_ALL = (1 << 3) - 1,
};

struct gen_instr {
   struct list_head link;
   struct gen_ref dst, src[3];

   uint8_t op; /* enum isa_opcode or enum gen_marker */
   uint8_t exec_size;

   /* The first lane's number in the thread. */
   uint8_t group;
   uint8_t condition; /* enum isa_condition */
   uint8_t math;      /* enum isa_math */
   uint8_t flag;

   /* Of enum gen_space. An instruction that writes any is never dead. */
   uint8_t reads, writes;

   /* A marker with no_mask is a jump that every lane takes or none does. */
   bool no_mask : 1;
   bool predicated : 1;
   bool inverse : 1;
   bool saturate : 1;

   /* A move that is needless if both sides get the same place. */
   bool is_copy : 1;

   /* Part of the allocator's moving, spilling or filling of a value. */
   bool is_transfer : 1;

   /* Nothing is scheduled across it. */
   bool is_boundary : 1;

   struct isa_message message;
   uint32_t line;

   union {
      /* A marker's own construct, or the loop that it leaves or continues. */
      struct gen_construct *construct;
      struct gen_outlined *outlined;
   };
};

struct gen_outlined {
   struct list_head instrs;

   /* The machine instruction that jumps here, once it is emitted. */
   uint32_t caller;
};

/* An if or a loop. */
struct gen_construct {
   struct gen_construct *parent;
   bool is_loop;

   /* Run by the hardware's masks, and not by jumps of the whole thread. */
   bool divergent;

   /* An if that holds a break or continue of a loop around it. */
   bool has_jump;
   bool has_continue;

   /* Set by gen_compute_intervals(): the positions of its markers, and the
    * most bytes that are live within it.
    */
   uint32_t start, middle, end;
   uint32_t max_pressure;
};

struct gen_block {
   struct list_head instrs;
   unsigned index;

   /* The innermost one, or NULL. */
   struct gen_construct *construct;

   /* Logical edges, which a lane follows. */
   struct gen_block *successors[2];
   struct gen_block **predecessors;
   unsigned num_predecessors;

   /* A physical edge to the next block, which the thread follows for the sake
    * of other lanes.
    */
   bool falls_through;
};

struct gen_value {
   /* 4, 8 or whole registers. */
   uint16_t bytes;
   bool is_web;

   /* Set by gen_compute_intervals(): the first and last position at which it
    * needs a place, and the last that writes it. Zero if it is unused.
    */
   uint32_t start, end, last_write;
};

struct gen_shader {
   const struct isa_info *isa;
   struct cruller_kernel *kernel;
   linear_ctx *arena;
   unsigned simd_width;

   struct gen_block *blocks;
   unsigned num_blocks;
   struct util_dynarray values;

   /* Registers that the thread starts with. */
   unsigned payload_regs;

   /* The immediate that holds cruller_code::private_size, if there is one. */
   struct gen_ref *private_stride;

   /* Set by gen_compute_intervals(). Positions count instructions from 1. */
   uint32_t payload_end[ISA_GRF_COUNT];
   uint32_t *pressure;
   uint32_t num_positions, max_pressure;

   /* The first cause of failure. */
   const char *error;
};

#define gen_foreach_block(shader, block)                                       \
   for (struct gen_block *block = (shader)->blocks;                            \
        block < (shader)->blocks + (shader)->num_blocks; block++)

#define gen_foreach_instr(block, instr)                                        \
   list_for_each_entry(struct gen_instr, instr, &(block)->instrs, link)

#define gen_foreach_instr_safe(block, instr)                                   \
   list_for_each_entry_safe(struct gen_instr, instr, &(block)->instrs, link)

#define gen_foreach_instr_reverse_safe(block, instr)                           \
   list_for_each_entry_safe_rev(struct gen_instr, instr, &(block)->instrs, link)

#define gen_foreach_src(instr, ref)                                            \
   for (struct gen_ref *ref = (instr)->src; ref < (instr)->src + 3; ref++)

static inline struct gen_ref *
gen_next_ref(struct gen_instr *instr, struct gen_ref *ref)
{
   if (ref == &instr->dst)
      return NULL;

   return ref == &instr->src[2] ? &instr->dst : ref + 1;
}

/* The sources, then the destination. */
#define gen_foreach_ref(instr, ref)                                            \
   for (struct gen_ref *ref = (instr)->src; ref; ref = gen_next_ref(instr, ref))

#define gen_foreach_value_ref(instr, ref)                                      \
   gen_foreach_ref(instr, ref)                                                 \
      if (ref->file == GEN_FILE_VALUE)

static inline unsigned
gen_num_values(const struct gen_shader *shader)
{
   return util_dynarray_num_elements(&shader->values, struct gen_value);
}

static inline struct gen_value *
gen_value(const struct gen_shader *shader, unsigned index)
{
   return (struct gen_value *)shader->values.data + index;
}

/* NULL outside loops. */
static inline struct gen_construct *
gen_innermost_loop(struct gen_construct *construct)
{
   while (construct && !construct->is_loop)
      construct = construct->parent;

   return construct;
}

static inline bool
gen_is_marker(const struct gen_instr *instr)
{
   return instr->op >= ISA_OP_COUNT;
}

static inline bool
gen_is_send(const struct gen_instr *instr)
{
   return instr->op == ISA_OP_SEND || instr->op == ISA_OP_SENDS;
}

static inline bool
gen_is_shuffle(const struct gen_instr *instr)
{
   return instr->src[0].file == GEN_FILE_INDIRECT &&
          instr->src[1].file == GEN_FILE_VALUE;
}

static inline bool
gen_has_modifiers(struct gen_ref ref)
{
   return ref.negate || ref.abs;
}

static inline bool
gen_is_float(struct gen_ref ref)
{
   return isa_types[ref.type].is_float;
}

static inline unsigned
gen_type_bytes(struct gen_ref ref)
{
   return isa_type_bytes(ref.type);
}

static inline bool
gen_is_arf(struct gen_ref ref, enum isa_arf kind)
{
   return ref.file == GEN_FILE_ARF && (ref.arf & 0xf0) == kind;
}

/* The bytes of f0 and f1 that hold an instruction's lanes, as a mask. */
static inline unsigned
gen_flag_mask(const struct gen_instr *instr)
{
   return BITFIELD_RANGE(instr->flag * 2 + instr->group / 8,
                         DIV_ROUND_UP(instr->exec_size, 8));
}

static inline unsigned
gen_flags_read(const struct gen_instr *instr)
{
   const struct gen_ref src = instr->src[0];

   if (gen_is_arf(src, ISA_ARF_FLAG))
      return BITFIELD_RANGE(src.arf % 2 * 4 + src.offset, gen_type_bytes(src));

   return instr->predicated ? gen_flag_mask(instr) : 0;
}

static inline unsigned
gen_flags_written(const struct gen_instr *instr)
{
   return instr->condition && instr->op != ISA_OP_SEL ? gen_flag_mask(instr)
                                                      : 0;
}

/* The atoms have 64-bit integers, under region rules that cost more than
 * computing in halves does.
 */
static inline bool
gen_uses_int64(const struct isa_info *isa)
{
   return isa->has_int64 && !isa->strict_qword_regions;
}

/* Packed words compute at twice the rate of dwords. Gen7 would have to split
 * most instructions that mix the two.
 */
static inline bool
gen_packs_words(const struct isa_info *isa)
{
   return isa->has_half;
}

static inline bool
gen_uses_dword_multiply(const struct isa_info *isa)
{
   return isa->has_dword_multiply && !isa->strict_qword_regions;
}

/* The last registers are never allocated. Values pass through them to and from
 * scratch, and the message that ends the thread must come from there.
 */
static inline unsigned
gen_staging_regs(const struct isa_info *isa)
{
   return isa->has_split_send ? 1 : 3;
}

static inline unsigned
gen_allocatable_bytes(const struct isa_info *isa)
{
   return GEN_FILE_BYTES - gen_staging_regs(isa) * GEN_REG;
}

/* The size of a value that holds so many bytes. */
static inline unsigned
gen_value_size(unsigned bytes)
{
   return bytes <= 8 ? bytes : align(bytes, GEN_REG);
}

struct gen_shader *gen_shader_create(const struct isa_info *isa,
                                     struct cruller_kernel *kernel,
                                     unsigned simd_width, unsigned num_blocks);
unsigned gen_add_value(struct gen_shader *shader, unsigned bytes);
void gen_fail(struct gen_shader *shader, const char *format, ...)
   PRINTFLIKE(2, 3);

/* The index of a kernel's one binding of a kind, which is added if need be. */
unsigned gen_binding(struct cruller_kernel *kernel,
                     enum cruller_binding_kind kind, void *mem_ctx);

/* Bytes from the first that an operand touches to the end of the last. */
unsigned gen_ref_span(const struct gen_instr *instr, const struct gen_ref *ref);

/* The size of the type that an instruction computes in. */
unsigned gen_exec_bytes(const struct gen_instr *instr);

/* The condition that holds of the same sources in the other order. */
enum isa_condition gen_swap_condition(enum isa_condition condition);

/* Where an instruction goes to be the last before a block's markers. */
struct list_head *gen_block_end(struct gen_block *block);

void gen_print_instr(const struct gen_instr *instr, FILE *file);
void gen_print_shader(const struct gen_shader *shader, FILE *file);
