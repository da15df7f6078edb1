/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * From machine code, whoever compiled it, to an instruction's normal form.
 */

#include <string.h>

#include "isa_layout.h"

struct decoder {
   const struct isa_info *isa;
   const struct isa_layout *layout;
   struct isa_word word;
   bool reserved;
};

static inline unsigned
get(const struct decoder *d, struct isa_field field)
{
   return isa_get(&d->word, field);
}

static inline void
require(struct decoder *d, bool condition)
{
   d->reserved |= !condition;
}

static enum isa_type
get_type(struct decoder *d, const struct isa_type_codes *codes,
         struct isa_field field)
{
   const unsigned code = get(d, field);

   if (code < codes->count && codes->types[code] < ISA_TYPE_COUNT)
      return codes->types[code];

   d->reserved = true;
   return ISA_TYPE_UD;
}

static unsigned
get_stride(struct decoder *d, struct isa_field field)
{
   const unsigned code = get(d, field);

   if (code == 15)
      return ISA_VSTRIDE_PER_ROW;

   require(d, code <= 6);
   return (1 << code) >> 1;
}

static enum isa_opcode
get_opcode(struct decoder *d)
{
   for (unsigned opcode = 0; opcode < ISA_OP_COUNT; opcode++) {
      if (isa_opcodes[opcode].encoding == get(d, ISA_F_OPCODE) &&
          isa_has_opcode(d->isa, opcode))
         return opcode;
   }

   d->reserved = true;
   return ISA_OP_ILLEGAL;
}

static void
get_header(struct decoder *d, struct isa_inst *inst)
{
   const struct isa_layout *layout = d->layout;
   const struct isa_opcode_info *info = &isa_opcodes[inst->opcode];
   const unsigned function = get(d, ISA_F_FUNCTION);
   const unsigned predicate = get(d, ISA_F_PREDICATE);

   require(d, get(d, ISA_F_EXEC_SIZE) <= 5);
   inst->exec_size = 1 << get(d, ISA_F_EXEC_SIZE);
   inst->align16 = get(d, ISA_F_ALIGN16);
   inst->no_mask = get(d, layout->no_mask);
   inst->no_dep_clear = get(d, layout->no_dep_clear);
   inst->no_dep_check = get(d, layout->no_dep_check);
   inst->channel_offset =
      8 * get(d, ISA_F_QUARTER) + 4 * get(d, layout->nibble);
   inst->thread_control = get(d, ISA_F_THREAD_CONTROL);
   inst->predicate_inverse = get(d, ISA_F_PREDICATE_NOT);
   inst->saturate = get(d, ISA_F_SATURATE);
   inst->flag = get(d, info->num_srcs == 3 ? layout->flag_3src : layout->flag);

   require(d, predicate <= (inst->align16 ? ISA_PRED_ALL4H : ISA_PRED_ALL32H));
   inst->predicate = inst->align16 && predicate >= 2 && predicate <= 5
                        ? ISA_PRED_X + predicate - 2
                        : predicate;

   if (info->flags & ISA_OPF_SEND) {
      inst->send.sfid = function;
      inst->send.no_src_dep_set = get(d, ISA_F_OPTION);
      inst->send.eot = get(d, ISA_F_EOT);
   } else if (info->flags & ISA_OPF_BRANCH) {
      /* IGC sets it on while too, where it means nothing. */
      inst->branch_control =
         get(d, ISA_F_OPTION) &&
         (inst->opcode == ISA_OP_IF || inst->opcode == ISA_OP_ELSE ||
          inst->opcode == ISA_OP_GOTO);
   } else if (inst->opcode == ISA_OP_MATH) {
      require(d, function != 0 && function != 8);
      require(d, function < ISA_MATH_INVM || d->isa->has_math_macros);
      inst->math = function;
      inst->acc_write = get(d, ISA_F_OPTION);
   } else {
      require(d, function != 7 && function <= ISA_COND_UNORDERED);
      inst->condition = function;
      inst->acc_write = get(d, ISA_F_OPTION);
   }
}

static void
get_register(struct decoder *d, const struct isa_operand_layout *at,
             struct isa_operand *operand, bool align16)
{
   const unsigned alignment = align16 ? ~15u : ~0u;

   operand->file = get(d, at->file);
   operand->type = get_type(d, &d->layout->reg_types, at->type);
   operand->indirect = get(d, at->indirect);
   require(d, operand->file <= ISA_FILE_GRF);

   if (operand->indirect) {
      operand->address_subnr = get(d, at->address_subnr);
      operand->address_offset =
         (int16_t)((int)(get(d, at->address_offset) & alignment) -
                   (get(d, at->address_sign) ? 512 : 0));
   } else {
      operand->nr = get(d, at->nr);
      operand->subnr = get(d, at->subnr) & alignment;
   }
}

static void
get_dst(struct decoder *d, struct isa_operand *dst, bool align16)
{
   const struct isa_operand_layout *at = &d->layout->dst;

   get_register(d, at, dst, align16);
   dst->hstride = get_stride(d, at->hstride);

   if (align16) {
      dst->swizzle = get(d, at->swizzle_low);
      dst->hstride = 1;
   }
}

static void
get_src(struct decoder *d, unsigned index, struct isa_operand *src,
        bool align16)
{
   const struct isa_operand_layout *at = &d->layout->src[index];

   if (get(d, at->file) == ISA_FILE_IMM) {
      src->file = ISA_FILE_IMM;
      src->type = get_type(d, &d->layout->imm_types, at->type);
      src->width = 1;
      src->imm = get(d, ISA_F_IMM);

      if (src->type == ISA_TYPE_UW || src->type == ISA_TYPE_W ||
          src->type == ISA_TYPE_HF)
         src->imm &= 0xffff;

      /* src1 has room for 32 bits, which Beignet still calls a qword. */
      if (index && (src->type == ISA_TYPE_UQ || src->type == ISA_TYPE_Q))
         src->type = ISA_TYPE_UD;

      require(d, index == 0 || isa_type_bytes(src->type) < 8);
      return;
   }

   get_register(d, at, src, align16);
   src->negate = get(d, at->negate);
   src->abs = get(d, at->abs);
   src->vstride = get_stride(d, at->vstride);

   if (align16) {
      src->width = 4;
      src->hstride = 1;
      src->swizzle = get(d, at->swizzle_low) | get(d, at->swizzle_high) << 4;
   } else {
      require(d, get(d, at->width) <= 4);
      src->width = 1 << get(d, at->width);
      src->hstride = get_stride(d, at->hstride);
   }
}

/* The usual region for evenly spaced elements. */
static void
set_stride(struct isa_operand *src, unsigned exec_size, unsigned stride)
{
   if (exec_size == 1 || stride == 0) {
      src->vstride = src->hstride = 0;
      src->width = 1;
      return;
   }

   src->width =
      MIN3(exec_size, 8, ISA_REG_BYTES / (stride * isa_type_bytes(src->type)));
   src->vstride = src->width * stride;
   src->hstride = stride;
}

/* Ivy Bridge sees a double as two lanes of a float. */
static void
halve_lanes(struct decoder *d, struct isa_inst *inst)
{
   require(d, inst->exec_size > 1);
   inst->exec_size /= 2;

   if (inst->dst.type != ISA_TYPE_DF)
      inst->dst.hstride *= 2;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      struct isa_operand *src = &inst->src[i];

      if (src->file == ISA_FILE_IMM)
         continue;

      if (src->type == ISA_TYPE_DF) {
         require(d, src->width > 1 && src->hstride == 1 && src->vstride != 1);
         if (src->vstride != ISA_VSTRIDE_PER_ROW)
            src->vstride /= 2;
         src->width /= 2;
      } else if (src->width > 1) {
         /* Only the even lanes are read. */
         src->width /= 2;
         src->hstride *= 2;
      } else if (src->vstride != ISA_VSTRIDE_PER_ROW) {
         src->vstride *= 2;
      }

      if (src->width == 1)
         src->hstride = 0;
      if (inst->exec_size == 1 && src->vstride != ISA_VSTRIDE_PER_ROW)
         src->vstride = 0;
   }
}

static void
take_macro_acc(struct decoder *d, struct isa_operand *operand)
{
   operand->macro_acc = operand->swizzle & 0xf;
   operand->swizzle = 0;
   require(d, operand->macro_acc <= ISA_MACRO_ACC_NONE);
}

static void
normalise_macro(struct decoder *d, struct isa_inst *inst)
{
   require(d, inst->align16 && inst->predicate < ISA_PRED_X);
   inst->align16 = false;
   take_macro_acc(d, &inst->dst);

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      take_macro_acc(d, &inst->src[i]);
      set_stride(&inst->src[i], inst->exec_size, inst->src[i].vstride != 0);
   }
}

static void
get_one_or_two_sources(struct decoder *d, struct isa_inst *inst)
{
   get_dst(d, &inst->dst, inst->align16);
   get_src(d, 0, &inst->src[0], inst->align16);

   if (inst->src[0].file == ISA_FILE_IMM)
      require(d, isa_num_srcs(inst) == 1);
   else if (isa_opcodes[inst->opcode].num_srcs == 2)
      get_src(d, 1, &inst->src[1], inst->align16);

   if (isa_has_64bit_imm(inst)) {
      inst->src[0].imm = d->word.half[1];

      if (inst->opcode == ISA_OP_DIM) {
         inst->src[0].type = ISA_TYPE_DF;
         inst->flag = 0;
      }
   }

   if (inst->dst.hstride == 0)
      require(d, isa_is_null(&inst->dst) || inst->opcode == ISA_OP_WAIT);

   if (isa_is_math_macro(inst))
      normalise_macro(d, inst);
   else if (isa_is_doubled(d->isa, inst))
      halve_lanes(d, inst);
}

/* One channel of a group, computed from scalars, is a scalar instruction. */
static bool
normalise_scalar_3src(struct isa_inst *inst, unsigned exec_size)
{
   const unsigned bytes = isa_type_bytes(inst->dst.type);
   const unsigned mask = inst->dst.swizzle;
   const unsigned first = mask ? __builtin_ctz(mask) : 0;
   const bool is_one_channel =
      bytes == 8 ? mask == 0x3 || mask == 0xc : mask == 1u << first;

   const bool is_group = exec_size == (bytes == 8 ? 2 : 4) && is_one_channel &&
                         (first == 0 || isa_ignores_channel(inst));

   if (!is_group && !(exec_size == 1 && mask == 0xf))
      return false;

   for (unsigned i = 0; i < 3; i++) {
      const struct isa_operand *src = &inst->src[i];
      const bool picks_double =
         bytes == 8 && (src->swizzle == 0x44 || src->swizzle == 0xee);

      if (src->vstride && !picks_double)
         return false;
   }

   for (unsigned i = 0; i < 3; i++) {
      struct isa_operand *src = &inst->src[i];

      if (src->vstride) {
         src->subnr += src->swizzle == 0xee ? 8 : 0;
         src->swizzle = 0;
         set_stride(src, 1, 0);
      }
   }

   inst->dst.subnr += first * MIN2(bytes, 4);
   inst->exec_size = 1;
   return true;
}

static bool
normalise_vector_3src(struct isa_inst *inst, unsigned exec_size)
{
   if (inst->dst.swizzle != 0xf)
      return false;

   for (unsigned i = 0; i < 3; i++) {
      if (inst->src[i].vstride && inst->src[i].swizzle != ISA_SWIZZLE_XYZW)
         return false;
   }

   for (unsigned i = 0; i < 3; i++) {
      if (inst->src[i].vstride) {
         inst->src[i].swizzle = 0;
         set_stride(&inst->src[i], exec_size, 1);
      }
   }

   inst->exec_size = exec_size;
   return true;
}

static void
get_3src_align16(struct decoder *d, struct isa_inst *inst)
{
   const struct isa_layout *layout = d->layout;
   const enum isa_type type =
      get_type(d, &layout->types_3src, layout->src_type_3src);

   require(d, inst->align16);
   inst->dst = (struct isa_operand){
      .file = ISA_FILE_GRF,
      .type = get_type(d, &layout->types_3src, layout->dst_type_3src),
      .nr = get(d, ISA_F_3SRC_DST_NR),
      .subnr = 4 * get(d, ISA_F_3SRC_DST_SUBNR),
      .hstride = 1,
      .swizzle = get(d, ISA_F_3SRC_WRITE_MASK),
   };

   const bool mixes =
      (type == ISA_TYPE_F || type == ISA_TYPE_HF) && d->isa->has_mixed_float;

   for (unsigned i = 0; i < 3; i++) {
      const struct isa_3src_layout *at = &layout->src_3src[i];
      const bool replicate = get(d, at->replicate);

      inst->src[i] = (struct isa_operand){
         .file = ISA_FILE_GRF,
         .type = type,
         .nr = get(d, at->nr),
         .subnr = 4 * get(d, at->dword) + 2 * get(d, at->upper_word),
         .vstride = replicate ? 0 : 4,
         .width = replicate ? 1 : 4,
         .hstride = !replicate,
         .negate = get(d, at->negate),
         .abs = get(d, at->abs),
         .swizzle = get(d, at->swizzle),
      };

      if (mixes && at->half.bits)
         inst->src[i].type = get(d, at->half) ? ISA_TYPE_HF : ISA_TYPE_F;
   }

   if (inst->opcode == ISA_OP_MADM) {
      normalise_macro(d, inst);
      return;
   }

   const bool doubled = d->isa->doubles_count_twice && type == ISA_TYPE_DF;
   const unsigned exec_size = inst->exec_size >> doubled;

   if (exec_size && inst->predicate < ISA_PRED_X &&
       (normalise_scalar_3src(inst, exec_size) ||
        normalise_vector_3src(inst, exec_size))) {
      inst->align16 = false;
      inst->dst.swizzle = 0;
   }
}

static void
get_3src_align1(struct decoder *d, struct isa_inst *inst)
{
   const struct isa_layout *layout = d->layout;
   const struct isa_type_codes *codes =
      get(d, ISA_F_3SRC_FLOAT) ? &layout->types_3src : &layout->reg_types;

   require(d, !inst->align16);
   inst->dst = (struct isa_operand){
      .file = get(d, ISA_F_3SRC_DST_ACC) ? ISA_FILE_ARF : ISA_FILE_GRF,
      .type = get_type(d, codes, layout->dst_type_3src),
      .nr = get(d, ISA_F_3SRC_DST_NR),
      .subnr = 8 * get(d, ISA_F_3SRC_DST_QWORD),
      .hstride = 1 << get(d, ISA_F_3SRC_DST_STRIDE),
   };

   for (unsigned i = 0; i < 3; i++) {
      const struct isa_3src_layout *at = &layout->src_3src[i];
      struct isa_operand *src = &inst->src[i];

      src->type = get_type(d, codes, at->type);
      src->negate = get(d, at->negate);
      src->abs = get(d, at->abs);

      if (get(d, at->special) && at->imm.bits && src->type != ISA_TYPE_NF) {
         require(d, isa_type_bytes(src->type) == 2);
         src->file = ISA_FILE_IMM;
         src->width = 1;
         src->imm = get(d, at->imm);
         continue;
      }

      const unsigned hstride = get_stride(d, at->hstride);
      const unsigned vstride = (1 << get(d, at->vstride)) & ~1u;

      src->file = get(d, at->special) ? ISA_FILE_ARF : ISA_FILE_GRF;
      src->nr = get(d, at->nr);
      src->subnr = get(d, at->subnr);

      /* The width is implied: a row ends where the next begins. */
      if (hstride && vstride > hstride) {
         src->vstride = vstride;
         src->width = vstride / hstride;
         src->hstride = hstride;
      } else if (vstride) {
         src->vstride = vstride;
         src->width = 1;
      } else {
         set_stride(src, inst->exec_size, hstride);
      }
   }
}

static void
get_send(struct decoder *d, struct isa_inst *inst)
{
   get_dst(d, &inst->dst, inst->align16);

   /* Beignet's Gen8 fence leaves the file unset, and silicon runs it. */
   if (get(d, d->layout->src[1].file) == ISA_FILE_IMM ||
       get(d, d->layout->src[1].nr) != ISA_ARF_ADDRESS)
      inst->send.desc = get(d, ISA_F_DESC);
   else
      inst->send.desc_indirect = true;

   if (!d->isa->has_split_send) {
      get_src(d, 0, &inst->src[0], inst->align16);
      require(d, inst->src[0].file != ISA_FILE_IMM);
      return;
   }

   get_register(d, &d->layout->src[0], &inst->src[0], true);
   inst->src[0].width = 1;

   for (unsigned i = 0; i < ARRAY_SIZE(isa_send_ex_desc_fields); i++)
      inst->send.ex_desc |= get(d, isa_send_ex_desc_fields[i]) << (16 + 4 * i);
}

static void
get_split_send(struct decoder *d, struct isa_inst *inst)
{
   const struct isa_layout *layout = d->layout;

   require(d,
           !get(d, layout->dst.indirect) && !get(d, layout->src[0].indirect));
   inst->dst = (struct isa_operand){
      .file = get(d, ISA_F_SPLIT_DST_FILE),
      .type = get_type(d, &layout->reg_types, layout->dst.type),
      .nr = get(d, layout->dst.nr),
      .hstride = 1,
   };
   inst->src[0] = (struct isa_operand){
      .file = ISA_FILE_GRF,
      .nr = get(d, layout->src[0].nr),
      .width = 1,
   };
   inst->src[1] = (struct isa_operand){
      .file = get(d, ISA_F_SPLIT_SRC1_FILE),
      .nr = get(d, ISA_F_SPLIT_SRC1_NR),
      .width = 1,
   };

   inst->send.desc_indirect = get(d, ISA_F_SPLIT_DESC_INDIRECT);
   inst->send.ex_desc_indirect = get(d, ISA_F_SPLIT_EX_DESC_INDIRECT);

   if (!inst->send.desc_indirect)
      inst->send.desc = get(d, ISA_F_DESC);

   if (inst->send.ex_desc_indirect) {
      inst->send.ex_desc_subnr = get(d, ISA_F_SPLIT_EX_DESC_SUBNR);
   } else {
      inst->send.ex_desc = get(d, ISA_F_SPLIT_EX_MLEN) << 6 |
                           get(d, ISA_F_SPLIT_EX_DESC_HIGH) << 16;
   }
}

static int32_t
get_jump(const struct decoder *d, const struct isa_inst *inst,
         struct isa_field field)
{
   const uint32_t value = get(d, field);
   const int32_t units = field.bits == 16 ? (int16_t)value : (int32_t)value;

   return units * (1 << isa_jump_shift(d->isa, inst->opcode));
}

static void
get_branch(struct decoder *d, struct isa_inst *inst, unsigned length)
{
   const struct isa_layout *layout = d->layout;
   const unsigned target_src = isa_jump_src(d->isa, inst->opcode);

   if (inst->opcode == ISA_OP_RET) {
      get_src(d, 0, &inst->src[0], false);
      return;
   }

   if (isa_opcode_is(inst->opcode, ISA_OPF_DST))
      get_dst(d, &inst->dst, false);

   if (isa_takes_register_target(inst->opcode) &&
       get(d, layout->src[target_src].file) == ISA_FILE_GRF) {
      get_src(d, target_src, &inst->src[0], false);
      return;
   }

   inst->jip = get_jump(d, inst, isa_jip_field(d->isa, inst->opcode));

   if (inst->opcode == ISA_OP_JMPI)
      inst->jip = (int32_t)((uint32_t)inst->jip + length);

   if (isa_has_uip(d->isa, inst->opcode))
      inst->uip = get_jump(d, inst, layout->uip);
   else if (isa_opcode_is(inst->opcode, ISA_OPF_UIP))
      inst->uip = inst->jip;
}

unsigned
isa_decode(const struct isa_info *isa, const void *code, size_t size,
           struct isa_inst *inst)
{
   struct decoder d = {.isa = isa, .layout = isa_layout(isa)};

   memset(inst, 0, sizeof(*inst));
   memcpy(&d.word, code, MIN2(size, ISA_INST_BYTES));

   const bool compact = get(&d, ISA_F_COMPACT);
   const unsigned length = compact ? ISA_COMPACT_BYTES : ISA_INST_BYTES;

   if (size < length || (compact && !isa_uncompact(isa, code, &d.word)))
      return 0;

   inst->opcode = get_opcode(&d);
   inst->breakpoint = get(&d, ISA_F_BREAKPOINT);
   inst->exec_size = 1;

   if (inst->opcode == ISA_OP_NOP || inst->opcode == ISA_OP_ILLEGAL)
      return d.reserved ? 0 : length;

   const struct isa_opcode_info *info = &isa_opcodes[inst->opcode];

   get_header(&d, inst);

   if (info->flags & ISA_OPF_SPLIT_SEND)
      get_split_send(&d, inst);
   else if (info->flags & ISA_OPF_SEND)
      get_send(&d, inst);
   else if (info->flags & ISA_OPF_BRANCH)
      get_branch(&d, inst, length);
   else if (info->num_srcs < 3)
      get_one_or_two_sources(&d, inst);
   else if (isa->has_align16)
      get_3src_align16(&d, inst);
   else
      get_3src_align1(&d, inst);

   return d.reserved ? 0 : length;
}
