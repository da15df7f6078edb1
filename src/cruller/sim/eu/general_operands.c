/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads and writes operands of any form: regions, Align16 swizzles, indirect
 * addressing, vector immediates and the accumulator.
 */

#include "util/u_math.h"

#include "general.h"

enum isa_type
eu_element_type(const struct isa_operand *operand)
{
   switch (operand->type) {
   case ISA_TYPE_UV:
      return ISA_TYPE_UW;
   case ISA_TYPE_V:
      return ISA_TYPE_W;
   case ISA_TYPE_VF:
   case ISA_TYPE_NF:
      return ISA_TYPE_F;
   default:
      return operand->type;
   }
}

static uint64_t
extend(uint64_t bits, enum isa_type type)
{
   const unsigned size = 8 * isa_type_bytes(type);

   bits &= BITFIELD64_MASK(size);
   return isa_types[type].is_signed && !isa_types[type].is_float
             ? (uint64_t)util_sign_extend(bits, size)
             : bits;
}

/* The nibbles are eight words that line up with the destination's bytes, so
 * dwords take every other one. IGC spreads its constants to suit.
 */
uint32_t
eu_vector_nibbles(const struct isa_inst *inst, const struct isa_operand *src)
{
   const unsigned words = DIV_ROUND_UP(
      isa_type_bytes(inst->dst.type) * MAX2(inst->dst.hstride, 1), 2);
   uint32_t nibbles = 0;

   for (unsigned lane = 0; lane < 8; lane++)
      nibbles |= (src->imm >> lane * words % 8 * 4 & 0xf) << lane * 4;
   return nibbles;
}

static uint64_t
immediate_element(const struct isa_inst *inst, const struct isa_operand *src,
                  unsigned lane)
{
   const uint32_t nibble = eu_vector_nibbles(inst, src) >> lane % 8 * 4 & 0xf;
   const uint32_t byte = src->imm >> lane % 4 * 8 & 0xff;

   switch (src->type) {
   case ISA_TYPE_UV:
      return nibble;
   case ISA_TYPE_V:
      return util_sign_extend(nibble, 4);
   case ISA_TYPE_VF:
      /* A sign, three bits of exponent biased by 3, and four of fraction. */
      return (byte & 0x80) << 24 |
             (byte & 0x7f ? ((byte & 0x7f) << 19) + (124 << 23) : 0);
   default:
      return extend(src->imm, src->type);
   }
}

/* Words have a channel each, as dwords do. */
static uint64_t
read_acc(const struct eu_thread *thread, enum isa_type type, size_t channel)
{
   if (type == ISA_TYPE_DF) {
      channel = 2 * channel % EU_ACC_CHANNELS;
      return thread->acc[channel] | (uint64_t)thread->acc[channel + 1] << 32;
   }

   channel %= EU_ACC_CHANNELS;
   if (isa_types[type].is_float)
      return extend(thread->acc[channel], type);
   return thread->acc[channel] | (uint64_t)thread->acc_high[channel] << 32;
}

static void
write_acc(struct eu_thread *thread, enum isa_type type, size_t channel,
          uint64_t value)
{
   if (type == ISA_TYPE_DF) {
      channel = 2 * channel % EU_ACC_CHANNELS;
      thread->acc[channel + 1] = value >> 32;
   } else if (!isa_types[type].is_float) {
      thread->acc_high[channel % EU_ACC_CHANNELS] = value >> 32;
   }
   thread->acc[channel % EU_ACC_CHANNELS] = value;
}

unsigned
eu_implicit_acc_channel(const struct isa_inst *inst)
{
   const struct isa_operand *dst = &inst->dst;
   const unsigned size = isa_type_bytes(dst->type);

   /* The channels line up with the destination's place in its register (IGC's
    * HWConformity aligns it for this reason). Quarter control selects acc1,
    * which only floats have.
    */
   unsigned channel = dst->subnr / (size * MAX2(dst->hstride, 1));

   if (dst->type == ISA_TYPE_F && inst->exec_size <= 8)
      channel += inst->channel_offset & 8;
   return channel;
}

void
eu_read_implicit_acc(struct eu_lanes *lanes)
{
   const struct isa_inst *inst = lanes->inst;
   const unsigned first = eu_implicit_acc_channel(inst);

   u_foreach_bit64(lane, lanes->mask) {
      lanes->acc[lane] =
         read_acc(lanes->thread, eu_element_type(&inst->dst), first + lane);
   }
}

void
eu_write_implicit_acc(struct eu_lanes *lanes)
{
   const struct isa_inst *inst = lanes->inst;
   const unsigned first = eu_implicit_acc_channel(inst);

   u_foreach_bit64(lane, lanes->mask) {
      write_acc(lanes->thread, eu_element_type(&inst->dst), first + lane,
                lanes->acc[lane]);
   }
}

/* Bytes from the operand's start to a lane's element. */
static unsigned
lane_offset(const struct isa_inst *inst, const struct isa_operand *operand,
            unsigned lane)
{
   const unsigned size = isa_type_bytes(eu_element_type(operand));

   if (operand == &inst->dst)
      return lane * MAX2(operand->hstride, 1) * size;

   if (!inst->align16 || operand->width != 4) {
      const unsigned width = MAX2(operand->width, 1);
      const unsigned rows =
         operand->vstride == ISA_VSTRIDE_PER_ROW ? 0 : lane / width;

      return (rows * operand->vstride + lane % width * operand->hstride) * size;
   }

   /* Swizzles pick dwords, so that a row of doubles has two lanes. */
   if (size == 8) {
      return lane / 2 * MIN2(operand->vstride, 2) * size +
             (operand->swizzle >> lane % 2 * 4 & 2) * 4;
   }

   return (lane / 4 * operand->vstride +
           (operand->swizzle >> lane % 4 * 2 & 3)) *
          size;
}

/* Where a lane's element of an indirect operand is, or -1 after a fault. */
static int
locate_indirect(struct eu_lanes *lanes, const struct isa_operand *operand,
                unsigned lane)
{
   const struct isa_inst *inst = lanes->inst;
   const struct isa_info *isa = lanes->thread->kernel->isa;
   const unsigned size = isa_type_bytes(operand->type);
   const bool is_dst = operand == &inst->dst;
   const unsigned width = is_dst ? inst->exec_size : MAX2(operand->width, 1);
   const unsigned half = inst->exec_size / 2;
   unsigned index = operand->address_subnr, element = lane;

   if (inst->opcode == ISA_OP_MOVI && !is_dst) {
      index += lane;
      element = 0;
   } else if (!is_dst && operand->vstride == ISA_VSTRIDE_PER_ROW) {
      index += lane / width;
   } else if (isa->verx10 < 80 && lane >= half &&
              lane_offset(inst, &inst->dst, half) >= ISA_REG_BYTES &&
              lane_offset(inst, operand, half) > 0) {
      /* On Gen7, the second register has an address of its own. */
      index++;
      element -= half;
   }

   if (index >= isa->address_subregs) {
      eu_lane_fault(lanes->thread, lanes->op, (int)lane,
                    "indirect addressing reads past the end of a0");
      return -1;
   }

   const int address = lanes->thread->address[index];
   int start = address + operand->address_offset;

   /* On Gen7, the subregister's sum does not carry into the register. */
   if (isa->verx10 < 80)
      start = (address & ~31) + (operand->address_offset & ~31) + (start & 31);

   const int offset = start + (int)lane_offset(inst, operand, element);
   const int row =
      start + (int)lane_offset(inst, operand, element - element % width);
   const char *rule = NULL;

   if (start < 0 || offset + size > EU_GRF_BYTES)
      rule = "an indirect operand lies outside the register file";
   else if (offset % size)
      rule = "an indirect operand is not aligned to its type";
   else if (!is_dst && row / ISA_REG_BYTES != offset / ISA_REG_BYTES)
      rule = "a row of an indirect source crosses a register";
   else if (offset / ISA_REG_BYTES > start / ISA_REG_BYTES + 1)
      rule = "an indirect operand spans more than two registers";

   if (rule) {
      eu_lane_fault(lanes->thread, lanes->op, (int)lane, "%s (a0.%u is 0x%x)",
                    rule, index, address);
      return -1;
   }
   return offset;
}

/* `start` is that of a direct operand. */
static inline uint8_t *
locate(struct eu_lanes *lanes, const struct isa_operand *operand, int start,
       unsigned lane)
{
   const int offset = operand->indirect
                         ? locate_indirect(lanes, operand, lane)
                         : start + (int)lane_offset(lanes->inst, operand, lane);

   return offset < 0 ? NULL : eu_at(lanes->thread, offset);
}

static unsigned
acc_channel(const struct isa_inst *inst, const struct isa_operand *operand,
            unsigned lane)
{
   const unsigned start = (operand->nr & 1) * ISA_REG_BYTES + operand->subnr;

   return (start + lane_offset(inst, operand, lane)) /
          isa_type_bytes(eu_element_type(operand));
}

/* memcpy() is slow when it does not know the size. */
static inline void
copy_element(void *to, const void *from, unsigned size)
{
   if (size == 4)
      memcpy(to, from, 4);
   else if (size == 2)
      memcpy(to, from, 2);
   else if (size == 8)
      memcpy(to, from, 8);
   else
      memcpy(to, from, 1);
}

bool
eu_read_source(struct eu_lanes *lanes, unsigned index)
{
   const struct isa_inst *inst = lanes->inst;
   const struct isa_operand *src = &inst->src[index];
   const enum isa_type type = eu_element_type(src);
   const int start = eu_operand_offset(src);
   uint64_t *values = lanes->src[index];

   u_foreach_bit64(lane, lanes->mask) {
      if (src->file == ISA_FILE_IMM) {
         values[lane] = immediate_element(inst, src, lane);
      } else if (isa_is_arf(src, ISA_ARF_ACC)) {
         values[lane] =
            read_acc(lanes->thread, type, acc_channel(inst, src, lane));
      } else {
         const uint8_t *element = locate(lanes, src, start, lane);
         uint64_t bits = 0;

         if (!element)
            return false;
         copy_element(&bits, element, isa_type_bytes(type));
         values[lane] = extend(bits, type);
      }
   }
   return true;
}

bool
eu_write_destination(struct eu_lanes *lanes)
{
   const struct isa_inst *inst = lanes->inst;
   const struct isa_operand *dst = &inst->dst;
   const enum isa_type type = eu_element_type(dst);
   const int start = eu_operand_offset(dst);

   /* On Gen7, narrowing a double writes the whole qword. */
   const bool clobbers = lanes->thread->kernel->isa->verx10 < 80 &&
                         inst->src[0].type == ISA_TYPE_DF &&
                         isa_type_bytes(type) == 4 && dst->hstride == 2;

   if (isa_is_null(dst))
      return true;

   u_foreach_bit64(lane, lanes->mask) {
      if (isa_is_arf(dst, ISA_ARF_ACC)) {
         write_acc(lanes->thread, type, acc_channel(inst, dst, lane),
                   lanes->acc[lane]);
         continue;
      }

      uint8_t *element = locate(lanes, dst, start, lane);

      if (!element)
         return false;
      copy_element(element, &lanes->dst[lane], isa_type_bytes(type));
      if (clobbers)
         eu_store32(element + 4, EU_POISON);
   }
   return true;
}

/* Bytes from a direct operand's start to the end of its last element. */
static unsigned
extent(const struct isa_inst *inst, const struct isa_operand *operand)
{
   unsigned last = 0;

   for (unsigned lane = 0; lane < inst->exec_size; lane++)
      last = MAX2(last, lane_offset(inst, operand, lane));
   return last + isa_type_bytes(eu_element_type(operand));
}

bool
eu_operand_exists(const struct isa_inst *inst,
                  const struct isa_operand *operand)
{
   if (operand->file == ISA_FILE_IMM)
      return true;
   if (operand->indirect)
      return operand->file == ISA_FILE_GRF;

   const int start = eu_operand_offset(operand);
   const unsigned size = extent(inst, operand);

   if (start < 0)
      return false;
   if (operand->file == ISA_FILE_GRF)
      return start + size <= EU_GRF_BYTES;
   if (isa_is_null(operand))
      return operand == &inst->dst || size <= 2 * ISA_REG_BYTES;
   if (isa_is_arf(operand, ISA_ARF_ACC))
      return start + size <= EU_OFFSET(acc_high);
   return operand->subnr + size <= ISA_REG_BYTES;
}

bool
eu_halves_collide(const struct isa_inst *inst)
{
   const struct isa_operand *dst = &inst->dst;
   const unsigned half = inst->exec_size / 2;

   if (dst->file != ISA_FILE_GRF || dst->indirect ||
       dst->subnr + lane_offset(inst, dst, half) < ISA_REG_BYTES)
      return false;

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      const struct isa_operand *src = &inst->src[i];

      if (src->file != ISA_FILE_GRF || src->indirect)
         continue;

      const unsigned second = lane_offset(inst, src, half);

      /* A vector in one register is read once: IGC widens words in place, and
       * Beignet does on Gen7 too.
       */
      if (second > 0 && src->subnr + second < ISA_REG_BYTES)
         continue;

      if (src->nr + (src->subnr + second) / ISA_REG_BYTES == dst->nr)
         return true;
   }
   return false;
}
