/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Restrictions on which bytes of which registers an instruction touches.
 */

#include "isa_rules.h"

static bool
is_scalar(const struct isa_operand *src)
{
   return src->vstride == 0 && (src->width <= 1 || src->hstride == 0);
}

/* The register, counted from the source's first, that holds a lane. */
static unsigned
src_register(const struct isa_operand *src, unsigned lane)
{
   return (src->subnr + isa_src_lane_offset(src, lane)) / ISA_REG_BYTES;
}

static unsigned
dst_byte(const struct isa_operand *dst, unsigned lane)
{
   return dst->subnr + lane * isa_dst_pitch(dst);
}

static unsigned
lanes_below(const struct isa_inst *inst, unsigned byte)
{
   unsigned lanes = 0;

   while (lanes < inst->exec_size && dst_byte(&inst->dst, lanes) < byte)
      lanes++;

   return lanes;
}

/* EU p.69 */
static const char *
check_parameters(const struct isa_subject *s, const struct isa_operand *src)
{
   const struct isa_inst *inst = s->inst;
   const unsigned width = MAX2(src->width, 1);

   /* Beignet reads one lane of a whole register's region. */
   DISPUTED(s, width > inst->exec_size,
            "a region should be no wider than the execution size");

   if (src->vstride == ISA_VSTRIDE_PER_ROW) {
      RULE(!src->indirect, "only an indirect source has an address a row");
      return NULL;
   }

   /* Beignet's mul_hi has <8;8,2>. No lane depends on these strides. */
   DISPUTED(s,
            width == inst->exec_size && src->hstride &&
               src->vstride != width * src->hstride,
            "a region of one row should have vstride = width * hstride");
   RULE(width == 1 && src->hstride, "a region of width 1 needs hstride 0");
   DISPUTED(s, inst->exec_size == 1 && src->vstride,
            "a scalar should have vstride 0");
   RULE(!src->vstride && !src->hstride && width != 1,
        "a region with no strides needs width 1");

   for (unsigned lane = 0; lane < inst->exec_size && !src->indirect;
        lane += width) {
      RULE(src_register(src, lane) !=
              src_register(src, MIN2(lane + width, inst->exec_size) - 1),
           "a row crosses a register boundary");
   }

   return NULL;
}

/* EU p.69-70; region_alignment_rules in elk_eu_validate.c */
static const char *
check_halves(const struct isa_subject *s, unsigned index)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *dst = &inst->dst, *src = &inst->src[index];
   const unsigned lanes = inst->exec_size;
   const bool src_spans = src_register(src, lanes - 1) > 0;

   if (isa_dst_registers(inst) == 1) {
      const unsigned low = lanes_below(inst, ISA_REG_BYTES / 2);

      RULE(s->isa->verx10 <= 80 && src_spans && low % lanes && low * 2 != lanes,
           "two registers must narrow to one OWord or evenly to both");
      return NULL;
   }

   if (s->isa->verx10 >= 80 || is_scalar(src))
      return NULL;

   const bool widens_words =
      index == 0 && isa_src_stride(src, lanes) == 1 &&
      (src->type == ISA_TYPE_W || src->type == ISA_TYPE_UW) &&
      isa_type_bytes(dst->type) == 4 && isa_dst_pitch(dst) == 4;

   RULE(!src_spans && !widens_words,
        "a two-register destination needs two-register sources");
   RULE(src_spans && (src_register(src, lanes / 2 - 1) != 0 ||
                      src_register(src, lanes / 2) != 1),
        "each destination register must come from one source register");
   return NULL;
}

/* special_requirements_for_handling_double_precision_data_types in
 * elk_eu_validate.c
 */
static const char *
check_qword_lanes(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *dst = &inst->dst;
   bool indirect = dst->indirect;
   bool arf = inst->acc_write || inst->opcode == ISA_OP_MAC ||
              (dst->file == ISA_FILE_ARF && !isa_is_null(dst));

   for (unsigned i = 0; i < s->num_srcs; i++) {
      indirect |= inst->src[i].indirect;
      arf |= inst->src[i].file == ISA_FILE_ARF;
   }

   RULE(indirect, "a 64-bit operation on Atom cannot be indirect");
   RULE(arf, "a 64-bit operation on Atom cannot use architecture registers");
   RULE(inst->no_dep_check || inst->no_dep_clear,
        "a 64-bit operation on Atom takes no dependency control");

   for (unsigned i = 0; i < s->num_srcs && !inst->align16; i++) {
      const struct isa_operand *src = &inst->src[i];
      const int pitch =
         isa_src_stride(src, inst->exec_size) * (int)isa_type_bytes(src->type);

      if (src->file == ISA_FILE_IMM || is_scalar(src) || isa_is_null(dst))
         continue;

      RULE(pitch % 8 || pitch != (int)isa_dst_pitch(dst),
           "a 64-bit operation on Atom needs equal qword strides");
      RULE(src->subnr != dst->subnr,
           "a 64-bit operation on Atom needs equal offsets");
   }

   return NULL;
}

/* EU p.72, 93; get_fpu_lowered_simd_width in elk_fs.cpp */
static const char *
check_3src_align16(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *dst = &inst->dst;

   RULE(dst->file != ISA_FILE_GRF || dst->indirect,
        "three sources need a direct general register as destination");
   RULE(s->isa->verx10 == 70 && isa_dst_registers(inst) > 1,
        "three sources write one register on Ivy Bridge");
   RULE(dst->subnr % 16 && !inst->align16 &&
           (inst->exec_size > 1 || !isa_ignores_channel(inst)),
        "three sources need a 16-byte aligned destination");

   for (unsigned i = 0; i < s->num_srcs && !inst->align16; i++) {
      const struct isa_operand *src = &inst->src[i];
      const int stride = isa_src_stride(src, inst->exec_size);

      RULE(src->file != ISA_FILE_GRF || src->indirect,
           "three sources must be direct general registers");
      RULE(stride != 0 && (stride != 1 || src->subnr % 16),
           "three sources must be scalar, or packed and 16-byte aligned");

      /* IGA has no bit for it on Gen8, and Mesa never sets Cherryview's. */
      RULE(src->subnr % 4 && s->isa->verx10 < 90,
           "three sources must be dword-aligned before Gen9");

      /* can_take_stride in elk_fs_copy_propagation.cpp */
      RULE(stride == 0 && src->type == ISA_TYPE_DF && inst->exec_size > 1,
           "three sources cannot replicate a double");
   }

   return NULL;
}

static const char *
check_align16(const struct isa_subject *s)
{
   /* invalid_values in brw_eu_validate.c */
   RULE(!s->isa->has_align16, "this GPU has no Align16 mode");

   /* general_restrictions_on_region_parameters in elk_eu_validate.c */
   for (unsigned i = 0; i < s->num_srcs; i++) {
      const unsigned vstride = s->inst->src[i].vstride;

      RULE(vstride != 0 && vstride != 4 &&
              (vstride != 2 || s->isa->verx10 == 70),
           "Align16 does not have this vstride");
   }

   return NULL;
}

static const char *
check_dst(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *dst = &inst->dst;
   const unsigned registers = isa_dst_registers(inst);

   if (isa_is_null(dst))
      return NULL;

   /* EU p.69 */
   RULE(dst->subnr % isa_type_bytes(dst->type),
        "the destination is not aligned to its type");
   RULE(registers > 2, "the destination spans more than two registers");
   RULE(dst->file == ISA_FILE_GRF && dst->nr + registers > ISA_GRF_COUNT,
        "the destination lies past r127");

   /* region_alignment_rules in elk_eu_validate.c. Beignet writes the upper
    * words of eight dwords that start in mid-register.
    */
   DISPUTED(s,
            (s->isa->verx10 <= 80 || inst->opcode == ISA_OP_MATH) &&
               registers == 2 &&
               lanes_below(inst, ISA_REG_BYTES) * 2 != inst->exec_size,
            "lanes should split evenly between two destination registers");
   return NULL;
}

static const char *
check_src(const struct isa_subject *s, unsigned index)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *src = &inst->src[index];
   const char *broken = s->num_srcs < 3 ? check_parameters(s, src) : NULL;

   if (broken)
      return broken;

   /* EU p.72 */
   if (src->vstride == ISA_VSTRIDE_PER_ROW) {
      RULE(index > 0, "only src0 can have an address a row");
      RULE(s->isa->verx10 < 80 && isa_dst_registers(inst) > 1,
           "an address a row needs a one-register destination");
      RULE(src->address_subnr + inst->exec_size / MAX2(src->width, 1) >
              s->isa->address_subregs,
           "the rows need more addresses than a0 has");
   }

   if (src->indirect)
      return NULL;

   /* EU p.69 */
   const unsigned last = src_register(src, inst->exec_size - 1);

   RULE(src->subnr % isa_type_bytes(src->type),
        "a source is not aligned to its type");
   RULE(last > 1, "a source spans more than two registers");
   RULE(src->file == ISA_FILE_GRF && src->nr + last >= ISA_GRF_COUNT,
        "a source lies past r127");

   return s->num_srcs < 3 && !isa_is_null(&inst->dst) ? check_halves(s, index)
                                                      : NULL;
}

const char *
isa_check_regions(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const unsigned widest = MAX2(s->exec_bytes, isa_type_bytes(inst->dst.type));
   const char *broken = inst->align16 ? check_align16(s) : check_dst(s);

   /* EU p.68 */
   RULE(!inst->align16 && inst->exec_size * widest > 2 * ISA_REG_BYTES,
        "the lanes take more than two registers");

   /* get_fpu_lowered_simd_width in elk_fs.cpp */
   RULE(isa_is_doubled(s->isa, inst) && inst->exec_size > 4 && !inst->no_mask,
        "Ivy Bridge masks at most four lanes of doubles");

   if (!broken && s->num_srcs == 3 && s->isa->has_align16)
      broken = check_3src_align16(s);

   for (unsigned i = 0; i < s->num_srcs && !broken && !inst->align16; i++) {
      if (inst->src[i].file != ISA_FILE_IMM)
         broken = check_src(s, i);
   }

   /* Mesa holds a dword multiplication to these too, but Beignet packs it. */
   if (!broken && s->isa->strict_qword_regions && s->num_srcs < 3 &&
       widest == 8)
      broken = check_qword_lanes(s);

   return broken;
}
