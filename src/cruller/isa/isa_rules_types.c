/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Restrictions on the types of an instruction's operands.
 */

#include "isa_rules.h"

static bool
is_vector_imm(enum isa_type type)
{
   return type == ISA_TYPE_V || type == ISA_TYPE_UV || type == ISA_TYPE_VF;
}

static const char *
check_type_exists(const struct isa_info *isa, enum isa_type type)
{
   /* elk_reg_type.c; GFX11_FEATURES in intel_device_info.c */
   RULE((type == ISA_TYPE_Q || type == ISA_TYPE_UQ) && !isa->has_int64,
        "this GPU has no 64-bit integers");
   RULE(type == ISA_TYPE_DF && !isa->has_double, "this GPU has no doubles");
   RULE(type == ISA_TYPE_HF && !isa->has_half, "this GPU has no halves");
   return NULL;
}

static const char *
check_immediate(const struct isa_subject *s, unsigned index)
{
   const struct isa_inst *inst = s->inst;
   const enum isa_type type = inst->src[index].type;

   /* EU p.71; elk_setup_imm_df in elk_fs_nir.cpp */
   RULE(isa_type_bytes(type) == 8 && !s->isa->has_imm64 &&
           inst->opcode != ISA_OP_DIM,
        "this GPU has no 64-bit immediates");

   /* EU p.93; brw_alu3 in brw_eu_emit.c */
   if (s->num_srcs == 3) {
      RULE(s->isa->has_align16, "three sources must be registers");
      RULE(index == 2 && inst->src[0].file == ISA_FILE_IMM &&
              inst->opcode == ISA_OP_MAD,
           "mad takes only one immediate");
   } else {
      RULE(index + 1 < s->num_srcs, "only the last source can be immediate");
   }

   /* vector_immediate_restrictions in elk_eu_validate.c, which also refuses
    * the wider strides that IGC uses
    */
   if (is_vector_imm(type) && !inst->align16) {
      RULE(inst->dst.subnr % 16,
           "a vector immediate needs a 16-byte aligned destination");
      RULE(isa_dst_pitch(&inst->dst) < isa_type_bytes(type),
           "a vector immediate needs a destination of at least its stride");
   }

   return NULL;
}

static const char *
check_conversion(const struct isa_subject *s, enum isa_type from)
{
   const struct isa_operand *dst = &s->inst->dst;
   const enum isa_type to = dst->type;
   const unsigned from_bytes = isa_type_bytes(from);
   const unsigned to_bytes = isa_type_bytes(to);

   /* Beignet does, from Gen8. */
   const bool widens_byte =
      from_bytes == 1 && to_bytes == 8 && !isa_types[to].is_float;
   DISPUTED(s, widens_byte, "a byte should not widen straight to a qword");

   /* general_restrictions_based_on_operand_types in elk_eu_validate.c */
   RULE(MAX2(from_bytes, to_bytes) == 8 &&
           ((MIN2(from_bytes, to_bytes) == 1 && !widens_byte) ||
            from == ISA_TYPE_HF || to == ISA_TYPE_HF) &&
           !isa_is_null(dst),
        "no direct conversion between 64-bit types and bytes or halves");

   const bool half_and_int = (to == ISA_TYPE_HF && !isa_types[from].is_float) ||
                             (from == ISA_TYPE_HF && !isa_types[to].is_float);

   RULE(half_and_int && s->inst->opcode == ISA_OP_MOV && !s->inst->align16 &&
           s->inst->exec_size > 1 &&
           (isa_dst_pitch(dst) != 4 || dst->subnr % 4),
        "conversion between half and integer needs dword-aligned results");
   return NULL;
}

/* special_restrictions_for_mixed_float_mode in brw_eu_validate.c */
static const char *
check_mixed_float(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const bool packed_half =
      inst->dst.type == ISA_TYPE_HF && inst->dst.hstride <= 1;

   if (inst->opcode != ISA_OP_MOV) {
      RULE(!s->isa->has_mixed_float,
           "Broadwell mixes half and float only in mov");
      RULE(inst->exec_size > 8 && (inst->dst.type == ISA_TYPE_F || packed_half),
           "mixed half and float is limited to SIMD8");
   }

   RULE(packed_half && inst->exec_size > 1 && inst->dst.subnr % 16,
        "packed halves from floats must be 16-byte aligned");

   for (unsigned i = 0; i < s->num_srcs; i++) {
      RULE(inst->src[i].indirect && inst->opcode != ISA_OP_MOV,
           "mixed half and float takes no indirect source");
   }

   return NULL;
}

static bool
is_raw_move(const struct isa_inst *inst)
{
   const struct isa_operand *src = &inst->src[0];

   return inst->opcode == ISA_OP_MOV && !inst->saturate && !src->negate &&
          !src->abs && isa_type_bytes(src->type) == 1;
}

/* EU p.70. Page 68 and Mesa allow no stride but the execution type's; IGC uses
 * wider ones too.
 */
static const char *
check_narrowing(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *dst = &inst->dst;
   const unsigned dst_bytes = isa_type_bytes(dst->type);

   if (inst->exec_size == 1 || inst->align16 || isa_is_null(dst) ||
       dst_bytes >= s->exec_bytes || is_raw_move(inst))
      return NULL;

   /* Mixed mode may pack its halves, where there is such a mode. */
   if (s->mixed_float && s->isa->has_mixed_float)
      return NULL;

   RULE(isa_dst_pitch(dst) == 1, "only a raw move can write packed bytes");
   RULE(isa_dst_pitch(dst) < s->exec_bytes,
        "a narrower destination must keep the execution type's stride");
   RULE(dst->subnr % s->exec_bytes > (dst_bytes == 1 ? 1 : 0),
        "a narrower destination must be aligned to the execution type");
   return NULL;
}

const char *
isa_check_types(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const char *broken = check_type_exists(s->isa, inst->dst.type);

   for (unsigned i = 0; i < s->num_srcs && !broken; i++) {
      const struct isa_operand *src = &inst->src[i];
      const bool is_float = isa_types[src->type].is_float;

      /* EU p.68 */
      RULE(is_float != isa_types[inst->src[0].type].is_float &&
              (s->isa->verx10 >= 80 || inst->opcode != ISA_OP_MUL),
           "sources cannot mix floats and integers");
      RULE((src->type == ISA_TYPE_DF) != (inst->src[0].type == ISA_TYPE_DF),
           "sources cannot mix doubles and other floats");

      /* EU p.140, the summary of instructions */
      RULE(isa_opcode_is(inst->opcode,
                         is_float ? ISA_OPF_INT_ONLY : ISA_OPF_FLOAT_ONLY),
           "the opcode does not take this type");

      /* EU p.93, 189 */
      RULE(s->num_srcs == 3 && src->type != inst->dst.type && !s->mixed_float &&
              (is_float || isa_types[inst->dst.type].is_float) &&
              src->type != ISA_TYPE_NF && inst->dst.type != ISA_TYPE_NF,
           "three sources cannot convert to or from floats");
      RULE(inst->opcode == ISA_OP_MAD && !is_float && s->isa->verx10 < 110,
           "mad takes integers only on Gen11");

      /* elk_setup_imm_df in elk_fs_nir.cpp */
      RULE(inst->opcode == ISA_OP_DIM &&
              (src->file != ISA_FILE_IMM || src->type != ISA_TYPE_DF ||
               inst->dst.type != ISA_TYPE_DF),
           "dim moves only a double immediate");

      /* general_restrictions_based_on_operand_types in brw_eu_validate.c */
      RULE(s->isa->verx10 >= 110 && i > 0 && isa_type_bytes(src->type) == 1,
           "Gen11 takes bytes only in src0");

      broken = check_type_exists(s->isa, src->type);
      if (!broken && src->file == ISA_FILE_IMM)
         broken = check_immediate(s, i);
      if (!broken)
         broken = check_conversion(s, src->type);
   }

   if (!broken && s->mixed_float)
      broken = check_mixed_float(s);

   return broken ? broken : check_narrowing(s);
}
