/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Selects what reads across lanes: shuffles, ballots, reductions and scans.
 *
 * A shuffle by a constant is a view of one lane, and costs nothing. Any other
 * is an indirect move. Reductions and scans run unmasked on regions of a copy
 * in which the inactive lanes hold the identity.
 */

#include "gen_passes.h"
#include "gen_select.h"

static const struct {
   uint8_t op, condition;
} combiners[nir_num_opcodes] = {
   [nir_op_iadd] = {ISA_OP_ADD},
   [nir_op_fadd] = {ISA_OP_ADD},
   [nir_op_fmul] = {ISA_OP_MUL},
   [nir_op_iand] = {ISA_OP_AND},
   [nir_op_ior] = {ISA_OP_OR},
   [nir_op_ixor] = {ISA_OP_XOR},
   [nir_op_imin] = {ISA_OP_SEL, ISA_COND_LT},
   [nir_op_umin] = {ISA_OP_SEL, ISA_COND_LT},
   [nir_op_fmin] = {ISA_OP_SEL, ISA_COND_LT},
   [nir_op_imax] = {ISA_OP_SEL, ISA_COND_GE},
   [nir_op_umax] = {ISA_OP_SEL, ISA_COND_GE},
   [nir_op_fmax] = {ISA_OP_SEL, ISA_COND_GE},
};

static void
set_uniform(struct gen_select *s, const nir_def *def, struct gen_ref ref)
{
   gen_select_lanes(s, false, 0);
   gen_set(s, def, 0, ref);
}

static struct gen_ref
new_dwords(struct gen_select *s, enum isa_type type, unsigned count)
{
   return gen_new_value(gen_unmasked(s->b, 8), type, 4, MAX2(count, 8) * 4);
}

static void
select_lane_number(struct gen_select *s, const nir_def *def)
{
   const struct gen_builder b = gen_unmasked(s->b, 8);
   const struct gen_ref lanes = gen_new_value(b, ISA_TYPE_UW, 2, GEN_REG);

   gen_mov(b, lanes, gen_imm(ISA_TYPE_UV, 0x76543210));
   if (s->shader->simd_width > 8)
      gen_mov(b, gen_from_lane(lanes, 8), gen_imm(ISA_TYPE_UV, 0xfedcba98));

   gen_foreach_half(s) {
      gen_set(s, def, 0,
              s->half ? gen_alu2(s->b, ISA_OP_ADD, ISA_TYPE_UD, lanes,
                                 gen_ud(s->b.group))
                      : gen_alu1(s->b, ISA_OP_MOV, ISA_TYPE_UD, lanes));
   }
}

/* An inactive lane keeps its bit of the flag, so all are cleared first. */
static void
select_ballot(struct gen_select *s, const nir_intrinsic_instr *ballot)
{
   const unsigned flag = gen_select_spare_flag(s);
   const enum isa_type bits = s->num_halves > 1 ? ISA_TYPE_UD : ISA_TYPE_UW;

   gen_foreach_half(s) {
      struct gen_instr *clear =
         gen_instr2(gen_lanes(gen_unmasked(s->b, 16), s->b.group, 16),
                    ISA_OP_CMP, GEN_NONE, gen_lane(gen_r0(), 0), gen_ud(0));
      struct gen_instr *test =
         gen_instr2(s->b, ISA_OP_CMP, gen_null(ISA_TYPE_D),
                    gen_get_src(s, ballot->src[0], 0), gen_imm(ISA_TYPE_D, 0));

      clear->condition = ISA_COND_LT;
      test->condition = ISA_COND_NE;
      test->predicated = test->inverse = true;
      clear->flag = test->flag = flag;
   }

   set_uniform(
      s, &ballot->def,
      gen_alu1(gen_unmasked(s->b, 1), ISA_OP_MOV, ISA_TYPE_UD,
               gen_arf(ISA_ARF_FLAG + flag / 2, bits, flag % 2 * 2, 0)));
}

/* The whole thread's elements as consecutive dwords. */
static struct gen_ref
side_by_side(struct gen_select *s, nir_src value)
{
   gen_select_lanes(s, true, 0);

   const struct gen_ref first = gen_get_src(s, value, 0);

   if (s->num_halves == 1 && first.file == GEN_FILE_VALUE &&
       first.stride == 4 && first.offset % 4 == 0)
      return gen_retype(first, ISA_TYPE_UD);

   const struct gen_ref all = new_dwords(s, ISA_TYPE_UD, s->shader->simd_width);

   gen_foreach_half(s)
      gen_copy(s->b, gen_from_lane(all, s->b.group), gen_get_src(s, value, 0));

   return all;
}

/* The byte that each lane reads, which a vector's components share. Gen11 wants
 * an address within the registers even of an inactive lane.
 */
static struct gen_ref
shuffle_offsets(struct gen_select *s, nir_src index)
{
   struct gen_shuffle *last = &s->shuffles[s->half];
   const struct gen_builder b = gen_unmasked(s->b, s->b.exec_size);
   const unsigned stride = b.exec_size == 1 ? 4 : 2;

   if (last->index == index.ssa && last->block == s->block)
      return last->offsets;

   const struct gen_ref lanes = gen_temp_strided(b, ISA_TYPE_UW, stride);
   const struct gen_ref offsets = gen_temp_strided(b, ISA_TYPE_UW, stride);

   gen_instr2(b, ISA_OP_AND, lanes,
              gen_retype(gen_get_src(s, index, 0), ISA_TYPE_UW),
              gen_imm(ISA_TYPE_UW, s->shader->simd_width - 1));
   gen_instr2(b, ISA_OP_SHL, offsets, lanes, gen_imm(ISA_TYPE_UW, 2));

   *last = (struct gen_shuffle){index.ssa, s->block, offsets};
   return offsets;
}

static struct gen_ref
move_indirect(struct gen_select *s, struct gen_ref all, struct gen_ref offsets)
{
   const unsigned lanes = MIN2(s->b.exec_size, s->isa->address_subregs);
   const struct gen_ref result = gen_temp(s->b, ISA_TYPE_UD);
   const struct gen_ref element = {
      .file = GEN_FILE_INDIRECT,
      .indirect_bytes = s->shader->simd_width * 4,
   };

   for (unsigned lane = 0; lane < s->b.exec_size; lane += lanes) {
      gen_instr2(gen_unmasked(s->b, lanes), ISA_OP_ADD,
                 gen_arf(ISA_ARF_ADDRESS, ISA_TYPE_UW, 0, 2),
                 gen_from_lane(offsets, lane), gen_imm(ISA_TYPE_UW, 0));
      gen_instr2(gen_lanes(s->b, lane, lanes), ISA_OP_MOV,
                 gen_from_lane(result, lane), element, gen_lane(all, 0));
   }

   return result;
}

void
gen_resolve_shuffles(struct gen_shader *shader)
{
   struct gen_instr *address = NULL;

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         if (gen_is_arf(instr->dst, ISA_ARF_ADDRESS))
            address = instr;
         else if (address && gen_is_shuffle(instr))
            address->src[1].imm = instr->src[1].location + instr->src[1].offset;
      }
   }
}

static void
select_shuffle(struct gen_select *s, const nir_intrinsic_instr *shuffle)
{
   const nir_src value = shuffle->src[0], index = shuffle->src[1];
   const nir_def *def = &shuffle->def;

   if (!value.ssa->divergent || nir_src_is_const(index)) {
      const unsigned lane = value.ssa->divergent
                               ? nir_src_as_uint(index) % s->shader->simd_width
                               : 0;

      gen_select_lanes(s, true, lane / 16);
      set_uniform(s, def, gen_lane(gen_get_src(s, value, 0), lane % 16));
      return;
   }

   const struct gen_ref all = side_by_side(s, value);

   for (unsigned half = 0; half < (def->divergent ? s->num_halves : 1);
        half++) {
      gen_select_lanes(s, def->divergent, half);
      gen_set(s, def, 0, move_indirect(s, all, shuffle_offsets(s, index)));
   }
}

static struct gen_ref
combine(struct gen_builder b, nir_op op, struct gen_ref dst, struct gen_ref x,
        struct gen_ref y)
{
   gen_instr2(b, combiners[op].op, dst, x, y)->condition =
      combiners[op].condition;
   return dst;
}

/* Every lane's operand, or the identity, after `margin` more identities. */
static struct gen_ref
gather_operands(struct gen_select *s, const nir_intrinsic_instr *reduction,
                unsigned margin)
{
   const nir_op op = nir_intrinsic_reduction_op(reduction);
   const unsigned count = margin + s->shader->simd_width;
   const struct gen_ref all = new_dwords(s, ISA_TYPE_UD, count);

   for (unsigned i = 0; i < count; i += 16)
      gen_mov(gen_unmasked(s->b, MIN2(count - i, 16)), gen_from_lane(all, i),
              gen_ud(nir_alu_binop_identity(op, 32).u32));

   /* A move would be taken for the value's only definition, and folded. */
   gen_foreach_half(s) {
      gen_instr2(s->b, ISA_OP_OR, gen_from_lane(all, margin + s->b.group),
                 gen_get_src(s, reduction->src[0], 0), gen_ud(0));
   }

   return gen_retype(gen_from_lane(all, margin),
                     gen_type_for(nir_op_infos[op].output_type, 32));
}

static void
select_reduce(struct gen_select *s, const nir_intrinsic_instr *reduce)
{
   struct gen_ref x = gather_operands(s, reduce, 0);

   for (unsigned lanes = s->shader->simd_width / 2; lanes; lanes /= 2) {
      const struct gen_builder b = gen_unmasked(s->b, lanes);
      const struct gen_ref y = gen_from_lane(x, lanes);
      const nir_op op = nir_intrinsic_reduction_op(reduce);

      x = lanes > 1 ? combine(b, op, new_dwords(s, x.type, lanes), x, y)
                    : combine(b, op, gen_temp(b, x.type), gen_lane(x, 0),
                              gen_lane(y, 0));
   }

   set_uniform(s, &reduce->def, x);
}

/* Combines element `from` into `to`, in every run of `period` elements. */
static void
scan_runs(struct gen_select *s, nir_op op, struct gen_ref x, unsigned period,
          unsigned from, unsigned to)
{
   const unsigned width = s->shader->simd_width;

   /* Gen7 writes two registers only with 16 lanes. */
   const unsigned span = s->isa->verx10 >= 80 ? MIN2(width, 16) : 8;

   for (unsigned first = 0; first < width; first += span) {
      struct gen_ref src = gen_from_lane(x, first + from);
      struct gen_ref dst = gen_from_lane(x, first + to);

      src.stride = dst.stride = period * 4;
      combine(gen_unmasked(s->b, span / period), op, dst, src, dst);
   }
}

/* Sklansky's network: each step adds the total of a run's lower half to all of
 * its upper half.
 */
static void
select_scan(struct gen_select *s, const nir_intrinsic_instr *scan)
{
   const nir_op op = nir_intrinsic_reduction_op(scan);
   const bool exclusive = scan->intrinsic == nir_intrinsic_exclusive_scan;
   const unsigned width = s->shader->simd_width;

   /* NIR knows when an operation gives a uniform operand back. */
   if (!scan->def.divergent) {
      set_uniform(s, &scan->def, gen_get_src(s, scan->src[0], 0));
      return;
   }

   struct gen_ref x = gather_operands(s, scan, exclusive ? 8 : 0);

   scan_runs(s, op, x, 2, 0, 1);
   scan_runs(s, op, x, 4, 1, 2);
   scan_runs(s, op, x, 4, 1, 3);

   for (unsigned lanes = 4; lanes < width; lanes *= 2) {
      for (unsigned first = lanes; first < width; first += 2 * lanes) {
         const struct gen_ref upper = gen_from_lane(x, first);

         combine(gen_unmasked(s->b, lanes), op, upper, gen_lane(x, first - 1),
                 upper);
      }
   }

   x = gen_retype(x, ISA_TYPE_UD);
   x.offset -= exclusive ? x.stride : 0;

   gen_foreach_half(s) {
      const struct gen_ref own = gen_from_lane(x, s->b.group);

      gen_set(s, &scan->def, 0,
              exclusive ? gen_alu2(s->b, ISA_OP_OR, ISA_TYPE_UD, own, gen_ud(0))
                        : own);
   }
}

bool
gen_select_subgroup(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   /* Each of these does both halves of the thread, in the first one's turn. */
   const bool is_due = !s->half;

   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_subgroup_invocation:
      if (is_due)
         select_lane_number(s, &intrinsic->def);
      return true;

   case nir_intrinsic_ballot:
      select_ballot(s, intrinsic);
      return true;

   case nir_intrinsic_shuffle:
      if (is_due)
         select_shuffle(s, intrinsic);
      return true;

   case nir_intrinsic_reduce:
      select_reduce(s, intrinsic);
      return true;

   case nir_intrinsic_inclusive_scan:
   case nir_intrinsic_exclusive_scan:
      if (is_due)
         select_scan(s, intrinsic);
      return true;

   default:
      return gen_select_block(s, intrinsic);
   }
}
