/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * From an instruction's normal form to its 128 bits.
 *
 * The encoder refuses only what the fields cannot hold. Whether the hardware
 * would run the result is for isa_validate() to say.
 */

#include <string.h>

#include "isa_layout.h"

struct encoder {
   const struct isa_info *isa;
   const struct isa_layout *layout;
   struct isa_word word;

   /* Not zero once something did not fit. */
   uint64_t lost;
};

/* A value that no field holds. */
#define UNFIT (1ull << 63)

static inline void
put(struct encoder *e, struct isa_field field, uint64_t value)
{
   e->lost |= value >> field.bits;
   e->word.half[field.low / 64] |= value << (field.low % 64);
}

static void
put_signed(struct encoder *e, struct isa_field field, int64_t value)
{
   e->lost |= (uint64_t)(value + (1ll << (field.bits - 1))) >> field.bits;
   isa_set(&e->word, field, value);
}

static inline void
require(struct encoder *e, bool condition)
{
   e->lost |= !condition;
}

static inline uint64_t
log2_code(unsigned value, unsigned most)
{
   if (value == 0 || value > most || (value & (value - 1)))
      return UNFIT;

   return __builtin_ctz(value);
}

static inline uint64_t
stride_code(unsigned stride)
{
   return stride ? log2_code(stride, 32) + 1 : 0;
}

static inline uint64_t
type_code(const struct isa_type_codes *codes, enum isa_type type)
{
   /* The enum is in Gen8's order, which most types have everywhere. */
   if (type < codes->count && codes->types[type] == type)
      return type;

   for (unsigned code = 0; code < codes->count; code++) {
      if (codes->types[code] == type)
         return code;
   }

   return UNFIT;
}

static uint64_t
predicate_code(const struct isa_inst *inst, bool align16)
{
   if (inst->predicate <= ISA_PRED_NORMAL)
      return inst->predicate;
   if (!align16)
      return inst->predicate < ISA_PRED_X ? inst->predicate : UNFIT;
   if (inst->predicate >= ISA_PRED_X)
      return 2 + inst->predicate - ISA_PRED_X;

   return inst->predicate == ISA_PRED_ANY4H || inst->predicate == ISA_PRED_ALL4H
             ? inst->predicate
             : UNFIT;
}

static void
put_header(struct encoder *e, const struct isa_inst *inst, unsigned exec_size,
           bool align16)
{
   const struct isa_layout *layout = e->layout;
   const struct isa_opcode_info *info = &isa_opcodes[inst->opcode];
   unsigned function = inst->condition;
   bool option = inst->acc_write;

   if (info->flags & ISA_OPF_SEND) {
      function = inst->send.sfid;
      option = inst->send.no_src_dep_set;
   } else if (info->flags & ISA_OPF_BRANCH) {
      option = inst->branch_control;
   } else if (inst->opcode == ISA_OP_MATH) {
      function = inst->math;
   }

   require(e, inst->channel_offset % 4 == 0);
   put(e, ISA_F_OPCODE, info->encoding);
   put(e, ISA_F_ALIGN16, align16);
   put(e, layout->no_mask, inst->no_mask);
   put(e, layout->no_dep_clear, inst->no_dep_clear);
   put(e, layout->no_dep_check, inst->no_dep_check);
   put(e, layout->nibble, inst->channel_offset / 4 % 2);
   put(e, ISA_F_QUARTER, inst->channel_offset / 8);
   put(e, ISA_F_THREAD_CONTROL, inst->thread_control);
   put(e, ISA_F_PREDICATE, predicate_code(inst, align16));
   put(e, ISA_F_PREDICATE_NOT, inst->predicate_inverse);
   put(e, ISA_F_EXEC_SIZE, log2_code(exec_size, 32));
   put(e, ISA_F_FUNCTION, function);
   put(e, ISA_F_OPTION, option);
   put(e, ISA_F_BREAKPOINT, inst->breakpoint);
   put(e, ISA_F_SATURATE, inst->saturate);
   put(e, info->num_srcs == 3 ? layout->flag_3src : layout->flag, inst->flag);
}

/* The file, the type, and where a register operand starts. */
static inline void
put_register(struct encoder *e, const struct isa_operand_layout *at,
             const struct isa_operand *operand, bool align16)
{
   put(e, at->file, operand->file);
   put(e, at->type, type_code(&e->layout->reg_types, operand->type));

   if (operand->indirect) {
      const int offset = operand->address_offset;

      require(e, offset >= -512 && offset < 512);
      require(e, !align16 || offset % 16 == 0);
      put(e, at->indirect, true);
      put(e, at->address_subnr, operand->address_subnr);
      put(e, at->address_offset, offset & 0x1ff);
      put(e, at->address_sign, offset < 0);
   } else {
      require(e, !align16 || operand->subnr % 16 == 0);
      put(e, at->nr, operand->nr);
      put(e, at->subnr, operand->subnr);
   }
}

static void
put_dst(struct encoder *e, const struct isa_operand *dst, bool align16)
{
   const struct isa_operand_layout *at = &e->layout->dst;

   require(e, dst->file != ISA_FILE_IMM);
   put_register(e, at, dst, align16);
   put(e, at->hstride, stride_code(MAX2(dst->hstride, 1)));

   if (align16)
      put(e, at->swizzle_low, dst->swizzle);
}

static void
put_imm(struct encoder *e, unsigned index, const struct isa_operand *src)
{
   const struct isa_operand_layout *at = &e->layout->src[index];
   const bool is_word = src->type == ISA_TYPE_UW || src->type == ISA_TYPE_W ||
                        src->type == ISA_TYPE_HF;

   require(e, !src->negate && !src->abs);
   put(e, at->file, ISA_FILE_IMM);
   put(e, at->type, type_code(&e->layout->imm_types, src->type));
   put(e, ISA_F_IMM,
       is_word ? (src->imm & 0xffff) * 0x10001 : (uint32_t)src->imm);
}

static void
put_src(struct encoder *e, unsigned index, const struct isa_operand *src,
        bool align16)
{
   const struct isa_operand_layout *at = &e->layout->src[index];

   if (src->file == ISA_FILE_IMM) {
      put_imm(e, index, src);
      return;
   }

   put_register(e, at, src, align16);
   put(e, at->negate, src->negate);
   put(e, at->abs, src->abs);
   put(e, at->vstride,
       src->vstride == ISA_VSTRIDE_PER_ROW ? 15 : stride_code(src->vstride));

   if (align16) {
      put(e, at->swizzle_low, src->swizzle & 0xf);
      put(e, at->swizzle_high, src->swizzle >> 4);
   } else {
      put(e, at->width, log2_code(MAX2(src->width, 1), 16));
      put(e, at->hstride, stride_code(src->hstride));
   }
}

static void
put_one_or_two_sources(struct encoder *e, const struct isa_inst *inst)
{
   const struct isa_layout *layout = e->layout;
   const struct isa_operand *src0 = &inst->src[0];

   put_header(e, inst, inst->exec_size, inst->align16);
   put_dst(e, &inst->dst, inst->align16);

   if (src0->file != ISA_FILE_IMM) {
      put_src(e, 0, src0, inst->align16);

      if (isa_opcodes[inst->opcode].num_srcs == 2) {
         require(e, inst->src[1].file != ISA_FILE_IMM ||
                       isa_type_bytes(inst->src[1].type) < 8);
         put_src(e, 1, &inst->src[1], inst->align16);
      }
      return;
   }

   require(e, isa_num_srcs(inst) == 1);

   if (inst->opcode == ISA_OP_DIM) {
      /* Haswell has no code for a double immediate, and takes float's. */
      put_imm(e, 0, &(struct isa_operand){.type = ISA_TYPE_F});
      put(e, layout->src[1].type, ISA_TYPE_F);
      require(e, inst->flag == 0);
      e->word.half[1] = src0->imm;
   } else if (isa_type_bytes(src0->type) == 8) {
      put_imm(e, 0, src0);
      e->word.half[1] = src0->imm;
   } else {
      /* The absent src1 has the immediate's type (PRM, "Non-present
       * Operands").
       */
      put_imm(e, 0, src0);
      put(e, layout->src[1].type, type_code(&layout->imm_types, src0->type));
   }
}

/* Ivy Bridge sees a double as two lanes of a float. */
static void
double_lanes(struct encoder *e, struct isa_inst *inst)
{
   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      struct isa_operand *src = &inst->src[i];
      const int stride = isa_src_stride(src, inst->exec_size);

      if (src->file == ISA_FILE_IMM)
         continue;

      if (src->type != ISA_TYPE_DF) {
         /* Only the even lanes are read, so name each element twice. */
         require(e, stride >= 0);
         src->vstride = stride;
         src->width = stride ? 2 : 1;
         src->hstride = 0;
         continue;
      }

      if (src->width > 1 && src->hstride != 1) {
         require(e, stride >= 0);
         src->vstride = stride;
         src->width = 1;
      }

      if (src->vstride != ISA_VSTRIDE_PER_ROW)
         src->vstride *= 2;
      src->width = 2 * MAX2(src->width, 1);
      src->hstride = 1;

      /* A single row must have the vstride that would follow it. */
      if (inst->exec_size == 1 && src->vstride == 0)
         src->vstride = 2;
   }

   const unsigned dst_stride = MAX2(inst->dst.hstride, 1);
   const unsigned expected = 8 / isa_type_bytes(inst->dst.type);

   require(e, dst_stride == expected || inst->exec_size == 1 ||
                 isa_is_null(&inst->dst));
   inst->dst.hstride = MAX2(expected / 2, 1);
   inst->exec_size *= 2;
}

/* invm and rsqrtm are Align16, with their accumulators in the swizzles. */
static void
make_macro_align16(struct encoder *e, struct isa_inst *inst)
{
   require(e, e->isa->has_math_macros);
   inst->align16 = true;
   inst->dst.swizzle = inst->dst.macro_acc;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      struct isa_operand *src = &inst->src[i];

      require(e, isa_src_stride(src, inst->exec_size) == (inst->exec_size > 1));
      src->vstride = 16 / isa_type_bytes(src->type);
      src->swizzle = src->macro_acc;
   }
}

static void
put_src_3src_align16(struct encoder *e, const struct isa_inst *inst,
                     unsigned index)
{
   const struct isa_3src_layout *at = &e->layout->src_3src[index];
   const struct isa_operand *src = &inst->src[index];
   const int stride = isa_src_stride(src, inst->exec_size);
   bool replicate = inst->align16 ? src->vstride == 0 : stride == 0;
   unsigned swizzle = src->swizzle, subnr = src->subnr;

   if (inst->align16) {
      /* As it stands. */
   } else if (inst->opcode == ISA_OP_MADM) {
      swizzle = src->macro_acc;
      replicate &= inst->exec_size > 1;
   } else if (src->type == ISA_TYPE_DF && inst->exec_size == 1) {
      /* Doubles cannot be replicated: pick one with .xyxy or .zwzw. */
      swizzle = subnr % 16 ? 0xee : 0x44;
      subnr -= subnr % 16;
      replicate = false;
   } else if (!replicate) {
      swizzle = ISA_SWIZZLE_XYZW;
   }

   require(e, inst->align16 || stride == 0 || stride == 1);
   require(e, src->file == ISA_FILE_GRF && !src->indirect && subnr % 2 == 0);
   require(e, subnr % 4 == 0 || e->isa->has_mixed_float);
   put(e, at->nr, src->nr);
   put(e, at->dword, subnr / 4);
   put(e, at->upper_word, subnr / 2 % 2);
   put(e, at->replicate, replicate);
   put(e, at->swizzle, swizzle);
   put(e, at->negate, src->negate);
   put(e, at->abs, src->abs);

   /* One field gives all three types, but for halves among floats. */
   const enum isa_type first = inst->src[0].type;

   if (index && (first == ISA_TYPE_F || first == ISA_TYPE_HF)) {
      require(e, src->type == ISA_TYPE_F || src->type == ISA_TYPE_HF);
      put(e, at->half, src->type == ISA_TYPE_HF);
   } else {
      require(e, isa_type_bytes(src->type) == isa_type_bytes(first) &&
                    isa_types[src->type].is_float == isa_types[first].is_float);
   }
}

static void
put_3src_align16(struct encoder *e, const struct isa_inst *inst)
{
   const struct isa_layout *layout = e->layout;
   const struct isa_operand *dst = &inst->dst;
   const unsigned bytes = isa_type_bytes(dst->type);
   unsigned exec_size = inst->exec_size, subnr = dst->subnr, mask = 0xf;

   if (inst->align16) {
      mask = dst->swizzle;
   } else if (inst->opcode == ISA_OP_MADM) {
      mask = dst->macro_acc;
   } else if (exec_size == 1) {
      /* Compute a whole group of channels, and write one of them. */
      const unsigned group = MIN2(4 * bytes, 16);

      require(e, subnr % group == 0 || isa_ignores_channel(inst));
      exec_size = group / bytes;
      mask =
         bytes == 8 ? 3 << (subnr % group / 4) : 1 << (subnr % group / bytes);
      subnr -= subnr % group;
   }

   require(e, dst->file == ISA_FILE_GRF && !dst->indirect && subnr % 4 == 0);
   require(e, dst->hstride <= 1 || inst->exec_size == 1);
   put_header(e, inst, exec_size << isa_is_doubled(e->isa, inst), true);
   put(e, ISA_F_3SRC_DST_NR, dst->nr);
   put(e, ISA_F_3SRC_DST_SUBNR, subnr / 4);
   put(e, ISA_F_3SRC_WRITE_MASK, mask);
   put(e, layout->dst_type_3src, type_code(&layout->types_3src, dst->type));
   put(e, layout->src_type_3src,
       type_code(&layout->types_3src, inst->src[0].type));

   for (unsigned i = 0; i < 3; i++)
      put_src_3src_align16(e, inst, i);
}

static uint64_t
type_code_3src_align1(struct encoder *e, const struct isa_inst *inst,
                      enum isa_type type)
{
   const bool is_float = isa_types[inst->dst.type].is_float;

   require(e, isa_types[type].is_float == is_float);
   return type_code(is_float ? &e->layout->types_3src : &e->layout->reg_types,
                    type);
}

static void
put_src_3src_align1(struct encoder *e, const struct isa_inst *inst,
                    unsigned index)
{
   const struct isa_3src_layout *at = &e->layout->src_3src[index];
   const struct isa_operand *src = &inst->src[index];

   put(e, at->type, type_code_3src_align1(e, inst, src->type));
   put(e, at->special, src->file != ISA_FILE_GRF);
   put(e, at->negate, src->negate);
   put(e, at->abs, src->abs);

   if (src->file == ISA_FILE_IMM) {
      require(e, at->imm.bits && isa_type_bytes(src->type) == 2);
      put(e, at->imm, src->imm & 0xffff);
      return;
   }

   require(e, !src->indirect);
   require(e, src->file == ISA_FILE_GRF ||
                 (isa_is_arf(src, ISA_ARF_ACC) &&
                  (index == 1 || (index == 0 && src->type == ISA_TYPE_NF))));
   put(e, at->nr, src->nr);
   put(e, at->subnr, src->subnr);

   /* The width is implied, so only even strides can be said. */
   const int stride = isa_src_stride(src, inst->exec_size);

   require(e, stride >= 0);
   put(e, at->hstride, stride_code(stride));

   if (at->vstride.bits && stride > 0)
      put(e, at->vstride, log2_code(isa_vstride_3src(src, stride), 8));
}

static void
put_3src_align1(struct encoder *e, const struct isa_inst *inst)
{
   const struct isa_operand *dst = &inst->dst;

   require(e, !inst->align16 && !dst->indirect && dst->subnr % 8 == 0);
   require(e, dst->file != ISA_FILE_IMM);
   put_header(e, inst, inst->exec_size, false);
   put(e, ISA_F_3SRC_FLOAT, isa_types[dst->type].is_float);
   put(e, ISA_F_3SRC_DST_ACC, dst->file == ISA_FILE_ARF);
   put(e, ISA_F_3SRC_DST_NR, dst->nr);
   put(e, ISA_F_3SRC_DST_QWORD, dst->subnr / 8);
   put(e, ISA_F_3SRC_DST_STRIDE, log2_code(MAX2(dst->hstride, 1), 2));
   put(e, e->layout->dst_type_3src, type_code_3src_align1(e, inst, dst->type));

   for (unsigned i = 0; i < 3; i++)
      put_src_3src_align1(e, inst, i);
}

static void
put_send(struct encoder *e, const struct isa_inst *inst)
{
   struct isa_operand desc = {.file = ISA_FILE_IMM, .imm = inst->send.desc};

   if (inst->send.desc_indirect)
      desc = (struct isa_operand){.nr = ISA_ARF_ADDRESS};

   require(e, inst->src[0].file != ISA_FILE_IMM && !(inst->send.desc >> 31));
   require(e, !inst->send.ex_desc_indirect);
   put_header(e, inst, inst->exec_size, inst->align16);
   put_dst(e, &inst->dst, inst->align16);
   put_src(e, 1, &desc, false);
   put(e, ISA_F_EOT, inst->send.eot);

   if (!e->isa->has_split_send) {
      require(e, inst->send.ex_desc == 0);
      put_src(e, 0, &inst->src[0], inst->align16);
      return;
   }

   require(e, (inst->send.ex_desc & 0xffff) == 0);
   put_register(e, &e->layout->src[0], &inst->src[0], true);

   for (unsigned i = 0; i < ARRAY_SIZE(isa_send_ex_desc_fields); i++) {
      put(e, isa_send_ex_desc_fields[i],
          (inst->send.ex_desc >> (16 + 4 * i)) & 0xf);
   }
}

static void
put_split_send(struct encoder *e, const struct isa_inst *inst)
{
   const struct isa_layout *layout = e->layout;
   const struct isa_operand *dst = &inst->dst, *src = inst->src;

   require(e, src[0].file == ISA_FILE_GRF);
   require(e, !dst->indirect && !src[0].indirect && !src[1].indirect);
   require(e, !dst->subnr && !src[0].subnr && !src[1].subnr);
   put_header(e, inst, inst->exec_size, inst->align16);
   put(e, ISA_F_SPLIT_DST_FILE, dst->file);
   put(e, layout->dst.type, type_code(&layout->reg_types, dst->type));
   put(e, layout->dst.nr, dst->nr);
   put(e, layout->src[0].nr, src[0].nr);
   put(e, ISA_F_SPLIT_SRC1_FILE, src[1].file);
   put(e, ISA_F_SPLIT_SRC1_NR, src[1].nr);
   put(e, ISA_F_EOT, inst->send.eot);
   put(e, ISA_F_SPLIT_DESC_INDIRECT, inst->send.desc_indirect);
   put(e, ISA_F_SPLIT_EX_DESC_INDIRECT, inst->send.ex_desc_indirect);

   if (!inst->send.desc_indirect)
      put(e, ISA_F_DESC, inst->send.desc);

   if (inst->send.ex_desc_indirect) {
      put(e, ISA_F_SPLIT_EX_DESC_SUBNR, inst->send.ex_desc_subnr);
   } else {
      require(e, (inst->send.ex_desc & 0xfc3f) == 0);
      put(e, ISA_F_SPLIT_EX_MLEN, isa_send_ex_mlen(inst));
      put(e, ISA_F_SPLIT_EX_DESC_HIGH, inst->send.ex_desc >> 16);
   }
}

static void
put_jump(struct encoder *e, const struct isa_inst *inst, struct isa_field field,
         int64_t bytes)
{
   require(e, bytes % ISA_COMPACT_BYTES == 0);
   put_signed(e, field, bytes / (1 << isa_jump_shift(e->isa, inst->opcode)));
}

/* An operand that is never read. */
static struct isa_operand
filler(enum isa_arf nr, enum isa_type type, unsigned width, bool align16)
{
   return (struct isa_operand){
      .nr = nr,
      .type = type,
      .vstride = width == 1 ? 0
                 : align16  ? 4
                            : width,
      .width = width,
      .hstride = width > 1,
      .swizzle = ISA_SWIZZLE_XYZW,
   };
}

/* Most of a branch's operand fields mean nothing. Ours hold what has long run
 * on hardware: IGA's values for the branches that Mesa does not use, and Mesa's
 * for the rest.
 */
static void
branch_operands(const struct isa_info *isa, const struct isa_inst *inst,
                struct isa_operand *dst, struct isa_operand *src)
{
   *dst = filler(ISA_ARF_NULL, ISA_TYPE_D, 1, inst->align16);
   *src = filler(ISA_ARF_NULL, ISA_TYPE_D, 8, inst->align16);

   switch (inst->opcode) {
   case ISA_OP_IF:
      *src = *dst;
      break;
   case ISA_OP_JMPI:
   case ISA_OP_CONT:
      *dst = *src = filler(ISA_ARF_IP, ISA_TYPE_UD, 1, inst->align16);
      src->vstride = inst->opcode == ISA_OP_CONT ? 4 : 0;
      break;
   case ISA_OP_BRD:
   case ISA_OP_BRC:
      dst->nr = ISA_ARF_IP;
      break;
   case ISA_OP_CALL:
   case ISA_OP_CALLA:
      *dst = inst->dst;
      dst->type = ISA_TYPE_D;
      dst->hstride = 1;
      *src = filler(ISA_ARF_NULL, ISA_TYPE_UD, 2, false);
      src->width = isa->verx10 >= 110 ? 4 : 2;
      break;
   case ISA_OP_RET:
      *src = inst->src[0];
      src->type = ISA_TYPE_D;
      src->vstride = src->width = 2;
      src->hstride = 1;
      break;
   default:
      break;
   }

   dst->swizzle = 0xf;
}

static void
put_branch(struct encoder *e, const struct isa_inst *inst)
{
   const enum isa_opcode opcode = inst->opcode;
   const bool is_gen7 = e->isa->verx10 < 80;
   const unsigned target_src = isa_jump_src(e->isa, opcode);
   struct isa_operand dst, src;

   branch_operands(e->isa, inst, &dst, &src);
   put_header(e, inst, inst->exec_size, inst->align16);

   if (is_gen7 || opcode != ISA_OP_ENDIF)
      put_dst(e, &dst, inst->align16);
   if (target_src == 1)
      put_src(e, 0, &src, inst->align16);
   if (opcode == ISA_OP_RET)
      return;

   if (inst->src[0].file == ISA_FILE_GRF) {
      require(e, isa_takes_register_target(opcode));
      put_src(e, target_src, &inst->src[0], false);
      return;
   }

   const bool is_word =
      is_gen7 && (opcode == ISA_OP_IF || opcode == ISA_OP_ELSE ||
                  opcode == ISA_OP_ENDIF || opcode == ISA_OP_WHILE);
   const struct isa_operand target = {
      .file = ISA_FILE_IMM,
      .type = is_word ? ISA_TYPE_W : ISA_TYPE_D,
   };

   put_imm(e, target_src, &target);
   put_jump(e, inst, isa_jip_field(e->isa, opcode),
            (int64_t)inst->jip - (opcode == ISA_OP_JMPI ? ISA_INST_BYTES : 0));

   if (isa_has_uip(e->isa, opcode))
      put_jump(e, inst, e->layout->uip, inst->uip);
   else if (target_src == 0)
      put(e, e->layout->src[1].type, ISA_TYPE_D);
}

static void
put_wait(struct encoder *e, const struct isa_inst *inst)
{
   const struct isa_operand null =
      filler(ISA_ARF_NULL, ISA_TYPE_F, 8, inst->align16);

   put_header(e, inst, inst->exec_size, inst->align16);
   put_dst(e, inst->align16 ? &inst->dst : &inst->src[0], inst->align16);
   put_src(e, 0, &inst->src[0], inst->align16);
   put_src(e, 1, &null, inst->align16);
}

static void
put_instruction(struct encoder *e, const struct isa_inst *inst)
{
   const struct isa_opcode_info *info = &isa_opcodes[inst->opcode];

   if (info->flags & ISA_OPF_SPLIT_SEND) {
      put_split_send(e, inst);
   } else if (info->flags & ISA_OPF_SEND) {
      put_send(e, inst);
   } else if (info->flags & ISA_OPF_BRANCH) {
      put_branch(e, inst);
   } else if (info->num_srcs == 0) {
      put(e, ISA_F_OPCODE, info->encoding);
      put(e, ISA_F_BREAKPOINT, inst->breakpoint);
   } else if (info->num_srcs == 3) {
      if (e->isa->has_align16)
         put_3src_align16(e, inst);
      else
         put_3src_align1(e, inst);
   } else if (inst->opcode == ISA_OP_WAIT) {
      put_wait(e, inst);
   } else if (isa_is_math_macro(inst) && !inst->align16) {
      struct isa_inst macro = *inst;

      make_macro_align16(e, &macro);
      put_one_or_two_sources(e, &macro);
   } else if (isa_is_doubled(e->isa, inst)) {
      struct isa_inst doubled = *inst;

      double_lanes(e, &doubled);
      put_one_or_two_sources(e, &doubled);
   } else {
      put_one_or_two_sources(e, inst);
   }
}

bool
isa_encode_word(const struct isa_info *isa, const struct isa_inst *inst,
                struct isa_word *word)
{
   struct encoder e = {.isa = isa, .layout = isa_layout(isa)};

   if (!isa_has_opcode(isa, inst->opcode))
      return false;

   put_instruction(&e, inst);
   *word = e.word;
   return !e.lost;
}

bool
isa_encode(const struct isa_info *isa, const struct isa_inst *inst, void *out)
{
   struct isa_word word;

   if (!isa_encode_word(isa, inst, &word))
      return false;

   memcpy(out, &word, ISA_INST_BYTES);
   return true;
}
