/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gives each instruction operands that the hardware accepts, by reordering
 * them or by copying them first. Selection and the optimiser need then know of
 * no such rule. Rules on execution size are gen_split()'s.
 */

#include "gen_builder.h"
#include "gen_passes.h"
#include "util/hash_table.h"

/* Constants are shared, and kept outside loops, only so far: each takes room in
 * the registers from its load to its last use.
 */
#define MAX_HOISTED_CONSTANTS 96
#define MAX_CONSTANT_DISTANCE 500

struct constant {
   struct gen_ref ref;
   const struct gen_block *block;
   unsigned last_use;
};

struct legalize {
   struct gen_shader *shader;
   struct gen_block *block;
   unsigned position;

   /* For 4 and 8 bytes: from the bits to a struct constant. */
   struct hash_table_u64 *constants[2];

   /* The open branches and loop bodies, as the first block of each. */
   unsigned *scopes, depth;

   /* For each block seen, its depth and the first block of its scope. */
   unsigned *block_depth, *block_scope;

   /* The block before the outermost open loop. */
   struct gen_block *preheader;
   unsigned num_hoisted;
};

static void
split_qword_move(struct gen_shader *shader, struct gen_instr *move)
{
   for (unsigned i = 0; i < 2; i++) {
      gen_mov(gen_before(shader, move), gen_part(move->dst, ISA_TYPE_UD, i),
              gen_part(move->src[0], ISA_TYPE_UD, i));
   }

   list_del(&move->link);
}

static bool
dominates(const struct legalize *l, const struct gen_block *block)
{
   const unsigned depth = l->block_depth[block->index];

   return depth <= l->depth && l->scopes[depth] == l->block_scope[block->index];
}

static struct gen_ref
load_constant(struct legalize *l, struct gen_instr *user, struct gen_ref imm)
{
   const bool is_qword = gen_type_bytes(imm) == 8;
   struct constant *constant =
      _mesa_hash_table_u64_search(l->constants[is_qword], imm.imm);

   if (!constant || !dominates(l, constant->block) ||
       l->position - constant->last_use > MAX_CONSTANT_DISTANCE) {
      const struct isa_info *isa = l->shader->isa;
      const enum isa_type type = gen_raw_type(isa, is_qword ? 8 : 4);
      struct gen_builder b = gen_unmasked(gen_before(l->shader, user), 1);

      constant = linear_alloc(l->shader->arena, struct constant);
      constant->block = l->block;

      if (l->preheader && l->num_hoisted++ < MAX_HOISTED_CONSTANTS) {
         constant->block = l->preheader;
         b.cursor = gen_block_end(l->preheader);
      }

      constant->ref = gen_temp(b, type);
      struct gen_instr *move =
         gen_mov(b, constant->ref, gen_imm(type, imm.imm));
      if (is_qword && !isa->has_imm64)
         split_qword_move(l->shader, move);

      _mesa_hash_table_u64_insert(l->constants[is_qword], imm.imm, constant);
   }

   constant->last_use = l->position;
   return gen_retype(constant->ref, imm.type);
}

/* An immediate has no modifiers, and no byte type. */
static void
normalize_immediate(const struct gen_instr *instr, struct gen_ref *ref)
{
   const unsigned bits = gen_type_bytes(*ref) * 8;
   const uint64_t sign = BITFIELD64_BIT(bits - 1);

   if (gen_is_float(*ref)) {
      ref->imm &= ref->abs ? ~sign : ~0ull;
      ref->imm ^= ref->negate ? sign : 0;
   } else if (ref->negate != (ref->abs && (ref->imm & sign))) {
      ref->imm = -ref->imm & BITFIELD64_MASK(bits);
   }

   ref->negate = ref->abs = false;

   if (gen_type_bytes(instr->dst) == 1)
      return;

   if (ref->type == ISA_TYPE_B)
      *ref = gen_imm(ISA_TYPE_W, (uint16_t)(int8_t)ref->imm);
   else if (ref->type == ISA_TYPE_UB)
      ref->type = ISA_TYPE_UW;

   /* A second source has room for a dword, which the EU extends. */
   if (bits == 64 && !gen_is_float(*ref) && ref == &instr->src[1] &&
       gen_type_bytes(instr->src[0]) == 8) {
      if (ref->imm <= INT32_MAX)
         ref->type = ref->type == ISA_TYPE_Q ? ISA_TYPE_D : ISA_TYPE_UD;
      else if (ref->type == ISA_TYPE_Q &&
               (int32_t)ref->imm == (int64_t)ref->imm)
         *ref = gen_retype(*ref, ISA_TYPE_D);
   }
}

static void
move_immediate_last(struct gen_instr *instr)
{
   if (instr->src[0].file != GEN_FILE_IMM || instr->src[1].file == GEN_FILE_IMM)
      return;

   if (instr->op == ISA_OP_CMP)
      instr->condition = gen_swap_condition(instr->condition);
   else if (instr->op == ISA_OP_SEL)
      instr->inverse ^= instr->predicated;
   else if (!isa_opcode_is(instr->op, ISA_OPF_COMMUTATIVE) ||
            (instr->op == ISA_OP_MUL && !gen_is_float(instr->dst)))
      return;

   const struct gen_ref imm = instr->src[0];
   instr->src[0] = instr->src[1];
   instr->src[1] = imm;
}

static bool
takes_immediate(const struct gen_instr *instr, const struct gen_ref *ref)
{
   if (instr->op == ISA_OP_MOV)
      return gen_type_bytes(*ref) == 8 ? ref->type == instr->dst.type
                                       : gen_type_bytes(*ref) > 1;

   return ref == &instr->src[1] && gen_type_bytes(*ref) < 8 &&
          instr->op != ISA_OP_MATH && isa_opcodes[instr->op].num_srcs == 2;
}

/* The stride that a source must have, or 0 if the one that it has will do. */
static unsigned
required_stride(const struct isa_info *isa, const struct gen_instr *instr,
                struct gen_ref ref)
{
   const unsigned bytes = gen_type_bytes(ref);
   const bool three_sources = isa_opcodes[instr->op].num_srcs == 3;
   unsigned stride = 0;

   /* Align16 cannot replicate a qword, nor on Gen8 the upper half of a dword.
    */
   if (ref.stride == 0) {
      return three_sources && instr->exec_size > 1 &&
                   (bytes == 8 || (ref.offset % 4 && isa->verx10 < 90))
                ? bytes
                : 0;
   }

   if (three_sources || instr->op == ISA_OP_MATH)
      stride = bytes;
   else if (isa->strict_qword_regions && gen_type_bytes(instr->dst) == 8)
      stride = 8;

   return ref.stride == stride && ref.offset % GEN_REG == 0 ? 0 : stride;
}

static void
restride(struct gen_shader *shader, struct gen_instr *instr,
         struct gen_ref *ref, unsigned stride)
{
   const struct gen_builder b = gen_before(shader, instr);
   struct gen_ref copy = gen_temp_strided(b, ref->type, stride);
   struct gen_ref source = *ref;

   source.negate = source.abs = false;
   gen_copy(b, copy, source);

   copy.negate = ref->negate;
   copy.abs = ref->abs;
   *ref = copy;
}

/* Gen11 takes a byte in the first source only. */
static void
widen_second_byte(struct gen_shader *shader, struct gen_instr *instr)
{
   struct gen_ref *ref = &instr->src[1];

   if (!shader->isa->has_align16 && gen_type_bytes(*ref) == 1)
      *ref = gen_alu1(gen_before(shader, instr), ISA_OP_MOV, ISA_TYPE_W, *ref);
}

static void
legalize_instr(struct legalize *l, struct gen_instr *instr)
{
   const struct isa_info *isa = l->shader->isa;

   move_immediate_last(instr);

   gen_foreach_src(instr, ref) {
      if (ref->file == GEN_FILE_IMM) {
         normalize_immediate(instr, ref);

         if (!takes_immediate(instr, ref))
            *ref = load_constant(l, instr, *ref);
      }

      if (ref->file == GEN_FILE_VALUE || ref->file == GEN_FILE_FIXED) {
         const unsigned stride = required_stride(isa, instr, *ref);

         if (stride)
            restride(l->shader, instr, ref, stride);
      }
   }

   widen_second_byte(l->shader, instr);

   if (instr->op == ISA_OP_MOV && gen_type_bytes(instr->src[0]) == 8 &&
       (instr->src[0].file == GEN_FILE_IMM
           ? !isa->has_imm64
           : !isa->has_int64 && !isa->has_double))
      split_qword_move(l->shader, instr);
}

static void
track_scope(struct legalize *l, const struct gen_instr *marker)
{
   switch (marker->op) {
   case GEN_OP_LOOP:
      if (!l->preheader) {
         l->preheader = l->block;
         l->num_hoisted = 0;
      }
      FALLTHROUGH;
   case GEN_OP_IF:
      l->depth++;
      FALLTHROUGH;
   case GEN_OP_ELSE:
      l->scopes[l->depth] = l->block->index + 1;
      break;

   case GEN_OP_END_LOOP:
   case GEN_OP_END_IF:
      l->depth--;
      if (l->preheader && l->block_depth[l->preheader->index] == l->depth)
         l->preheader = NULL;
      break;

   default:
      break;
   }
}

void
gen_legalize(struct gen_shader *shader)
{
   void *mem_ctx = ralloc_context(NULL);
   struct legalize l = {
      .shader = shader,
      .constants = {_mesa_hash_table_u64_create(mem_ctx),
                    _mesa_hash_table_u64_create(mem_ctx)},
      .scopes = rzalloc_array(mem_ctx, unsigned, shader->num_blocks),
      .block_depth = ralloc_array(mem_ctx, unsigned, shader->num_blocks),
      .block_scope = ralloc_array(mem_ctx, unsigned, shader->num_blocks),
   };

   gen_foreach_block(shader, block) {
      l.block = block;
      l.block_depth[block->index] = l.depth;
      l.block_scope[block->index] = l.scopes[l.depth];

      gen_foreach_instr_safe(block, instr) {
         l.position++;

         if (gen_is_marker(instr))
            track_scope(&l, instr);
         else if (!gen_is_send(instr))
            legalize_instr(&l, instr);
      }
   }

   ralloc_free(mem_ctx);
}
