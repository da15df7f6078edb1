/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Quick ops that move operands between their regions and packed lanes.
 */

#include "util/ralloc.h"

#include "quick_lower.h"

struct value
quick_binary(struct lowering *l, eu_handler *run, struct value a,
             struct value b)
{
   const unsigned vector_lanes = l->wide ? 4 : 8;

   if (a.where == EU_NOWHERE && b.where == EU_NOWHERE && a.imm != b.imm)
      a = quick_unary(l, l->wide ? eu_quick_mov64 : eu_quick_mov, a);
   if (l->temps == EU_NUM_TEMPS)
      return give_up(l);

   struct eu_op *op = eu_emit(l->builder, run);

   op->dst = EU_OFFSET(temps) + 64 * (size_t)l->temps++;
   op->src[0] = a.where;
   op->src[1] = b.where;
   op->imm = a.where == EU_NOWHERE ? a.imm : b.imm;
   op->enables = EU_OFFSET(all);
   op->channel = 0;
   op->step = l->inst->exec_size > vector_lanes ? 32 : 0;
   op->lanes = BITFIELD_MASK(op->step ? 2 * vector_lanes : vector_lanes);
   return (struct value){.where = op->dst, .maker = count_ops(l)};
}

struct value
quick_unary(struct lowering *l, eu_handler *run, struct value a)
{
   return quick_binary(l, run, a, a);
}

struct eu_op *
quick_make_final(struct lowering *l, unsigned where)
{
   struct eu_op *op = last_op(l);

   op->dst = where;
   op->enables = l->builder->common.enables;
   op->channel = l->builder->common.channel;
   op->lanes = l->builder->common.lanes;
   return op;
}

struct value
quick_get_field(struct lowering *l, eu_handler *run, struct value from,
                enum isa_type type, unsigned shift)
{
   const unsigned bits = MIN2(8 * isa_type_bytes(type), 32);
   const bool extends =
      isa_types[type].is_signed && !isa_types[type].is_float && bits < 32;

   /* The field takes the immediate's place. */
   if (from.where == EU_NOWHERE)
      from = quick_unary(l, l->wide ? eu_quick_mov64 : eu_quick_mov, from);

   const struct value result = quick_unary(l, run, from);
   struct eu_op *op = last_op(l);

   op->shift = shift;
   op->field.mask = BITFIELD_MASK(bits);
   op->field.sign = extends ? 1u << (bits - 1) : 0;
   return result;
}

/* Bytes from each lane's element to the next, or -1 if that varies. */
static int
source_stride(const struct isa_inst *inst, const struct isa_operand *src)
{
   const unsigned stride =
      inst->exec_size > 1 ? isa_src_lane_offset(src, 1) : 0;

   for (unsigned lane = 2; lane < inst->exec_size; lane++) {
      if (isa_src_lane_offset(src, lane) != lane * stride)
         return -1;
   }
   return (int)stride;
}

/* Dwords, with an address for each lane or one for all. */
static struct value
gather(struct lowering *l, const struct isa_operand *src)
{
   const bool each = src->vstride == ISA_VSTRIDE_PER_ROW && src->width == 1;
   const unsigned addresses = each ? l->inst->exec_size : 1;

   /* The handler falls back on the general one for the whole instruction. */
   if (l->inst->opcode != ISA_OP_MOV || l->inst->dst.type != src->type ||
       l->inst->exec_size > 16 || l->isa->verx10 < 80 ||
       isa_type_bytes(src->type) != 4 ||
       (!each &&
        (src->vstride == ISA_VSTRIDE_PER_ROW || source_stride(l->inst, src))) ||
       src->address_subnr + addresses > l->isa->address_subregs)
      return give_up(l);

   const struct value result =
      quick_unary(l, eu_quick_gather, immediate((int64_t)src->address_offset));
   struct eu_op *op = quick_make_final(l, result.where);

   op->src[1] = EU_OFFSET(address) + 2 * (size_t)src->address_subnr;
   op->invert = each;
   return result;
}

/* Any region of elements that are at most dwords. */
static struct value
fetch_each(struct lowering *l, const struct isa_operand *src)
{
   const unsigned start = eu_operand_offset(src);
   struct eu_region *region = rzalloc(l->builder->kernel, struct eu_region);

   if (!region)
      return give_up(l);

   for (unsigned lane = 0; lane < l->inst->exec_size; lane++) {
      const unsigned offset =
         start % ISA_REG_BYTES + isa_src_lane_offset(src, lane);

      if (offset >= 2 * ISA_REG_BYTES)
         return give_up(l);
      region->offsets[lane] = offset;
   }

   const struct value result = quick_get_field(
      l, eu_quick_get_each,
      (struct value){.where = start - start % ISA_REG_BYTES}, src->type, 0);
   struct eu_op *op = last_op(l);

   region->mask = op->field.mask;
   region->sign = op->field.sign;
   op->region = region;
   return result;
}

struct value
quick_fetch(struct lowering *l, const struct isa_operand *src)
{
   const enum isa_type type = eu_element_type(src);
   const unsigned size = isa_type_bytes(type);
   const bool was_wide = l->wide;
   struct value result;

   if (src->file == ISA_FILE_IMM && src->type == type) {
      const bool extends = type == ISA_TYPE_W || type == ISA_TYPE_B;

      return immediate(extends ? (uint32_t)util_sign_extend(src->imm, 8 * size)
                               : src->imm);
   }

   if (src->indirect)
      return gather(l, src);

   const int stride = source_stride(l->inst, src);
   const unsigned start = eu_operand_offset(src);

   if (src->file != ISA_FILE_IMM && size >= 4) {
      if (stride == 0)
         return (struct value){.where = start | EU_SCALAR};
      if (stride == (int)size)
         return (struct value){.where = start};
   }

   const unsigned unit = stride ? stride : 4;
   const struct value aligned = {.where = (start - start % unit) |
                                          (stride ? 0 : EU_SCALAR)};

   l->wide = false;
   if (src->type == ISA_TYPE_V || src->type == ISA_TYPE_UV) {
      result = quick_unary(l, eu_quick_nibbles, immediate(0));
      last_op(l)->field.mask = eu_vector_nibbles(l->inst, src);
      last_op(l)->field.sign = src->type == ISA_TYPE_V ? 8 : 0;
   } else if (src->file == ISA_FILE_IMM || size == 8) {
      result = give_up(l);
   } else if (unit > 8 || !util_is_power_of_two_nonzero(unit) ||
              (unit == 8 && l->inst->exec_size > 8)) {
      result = fetch_each(l, src);
   } else {
      static eu_handler *const getters[] = {eu_quick_get1, eu_quick_get2,
                                            eu_quick_get4, eu_quick_get8};

      result = quick_get_field(l, getters[util_logbase2(unit)], aligned, type,
                               8 * (start % unit));
      if (unit == 8)
         last_op(l)->step = 32;
   }
   l->wide = was_wide;
   return result;
}

struct value
quick_widen(struct lowering *l, eu_handler *run, struct value dwords)
{
   const struct value result = quick_unary(l, run, dwords);

   last_op(l)->step = 0;
   return result;
}

struct value
quick_narrow(struct lowering *l, eu_handler *run, struct value qwords)
{
   const struct value result = quick_get_field(l, run, qwords, ISA_TYPE_UD, 0);

   l->wide = false;
   last_op(l)->lanes = BITFIELD_MASK(8);
   return result;
}

struct value
quick_write_destination(struct lowering *l, struct value value)
{
   const struct isa_operand *dst = &l->inst->dst;
   const unsigned size = isa_type_bytes(dst->type);
   const unsigned stride =
      l->inst->exec_size > 1 ? size * MAX2(dst->hstride, 1) : size;
   const unsigned start = eu_operand_offset(dst);

   if (size >= 4 && stride == size) {
      if (value.maker != count_ops(l) || !value.maker)
         quick_unary(l, BY_WIDTH(l, mov), value);
      quick_make_final(l, start);
      return (struct value){.where = start};
   }

   if (size == 8 || (stride == 8 && l->inst->exec_size > 8))
      return give_up(l);

   /* The field takes the immediate's place, and the flags must not depend on
    * a source that the destination has overwritten.
    */
   if (value.where == EU_NOWHERE || (l->inst->condition && !value.maker))
      value = quick_unary(l, eu_quick_mov, value);

   const bool each = l->inst->exec_size == 1 || stride == 1 || stride > 8;

   quick_unary(l,
               each          ? eu_quick_put_each
               : stride == 2 ? eu_quick_put2
               : stride == 4 ? eu_quick_put4
                             : eu_quick_put8,
               value);

   struct eu_op *op =
      quick_make_final(l, each ? start : start - start % stride);

   op->shift = each ? stride : 8 * (start % stride);
   op->field.mask = BITFIELD_MASK(8 * size);
   return value;
}
