/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lowers NIR's subgroup operations to the few that selection has: shuffle,
 * ballot, 32-bit reductions and scans, and block accesses of one message.
 *
 * A sub-group is a thread, and its size is a constant from here on.
 */

#include "gen_nir.h"

#include "nir_builder.h"

#define OWORD           16
#define MAX_BLOCK_BYTES (8 * OWORD)

struct lowering {
   const struct isa_info *isa;
   unsigned width;
   nir_def *subgroup_id;
};

static bool
sees_subgroup(const nir_intrinsic_instr *intrinsic)
{
   switch (intrinsic->intrinsic) {
   case nir_intrinsic_barrier:
      return nir_intrinsic_execution_scope(intrinsic) == SCOPE_SUBGROUP;

   case nir_intrinsic_load_num_subgroups:
   case nir_intrinsic_load_subgroup_id:
   case nir_intrinsic_load_subgroup_invocation:
   case nir_intrinsic_load_subgroup_size:
   case nir_intrinsic_load_subgroup_eq_mask:
   case nir_intrinsic_load_subgroup_ge_mask:
   case nir_intrinsic_load_subgroup_gt_mask:
   case nir_intrinsic_load_subgroup_le_mask:
   case nir_intrinsic_load_subgroup_lt_mask:
   case nir_intrinsic_ballot:
   case nir_intrinsic_ballot_bit_count_exclusive:
   case nir_intrinsic_ballot_bit_count_inclusive:
   case nir_intrinsic_ballot_bit_count_reduce:
   case nir_intrinsic_ballot_bitfield_extract:
   case nir_intrinsic_ballot_find_lsb:
   case nir_intrinsic_ballot_find_msb:
   case nir_intrinsic_inverse_ballot:
   case nir_intrinsic_elect:
   case nir_intrinsic_vote_all:
   case nir_intrinsic_vote_any:
   case nir_intrinsic_vote_feq:
   case nir_intrinsic_vote_ieq:
   case nir_intrinsic_read_first_invocation:
   case nir_intrinsic_read_invocation:
   case nir_intrinsic_rotate:
   case nir_intrinsic_shuffle:
   case nir_intrinsic_shuffle_down:
   case nir_intrinsic_shuffle_up:
   case nir_intrinsic_shuffle_xor:
   case nir_intrinsic_reduce:
   case nir_intrinsic_exclusive_scan:
   case nir_intrinsic_inclusive_scan:
   case nir_intrinsic_load_global_block_intel:
   case nir_intrinsic_load_ssbo_block_intel:
   case nir_intrinsic_store_global_block_intel:
   case nir_intrinsic_store_ssbo_block_intel:
      return true;

   default:
      return false;
   }
}

bool
gen_nir_uses_subgroups(nir_shader *nir)
{
   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_intrinsic &&
             sees_subgroup(nir_instr_as_intrinsic(instr)))
            return true;
      }
   }

   return false;
}

static nir_def *
local_size(nir_builder *b, unsigned dimension)
{
   const unsigned offset = offsetof(struct cruller_sysvals, local_size) +
                           dimension * sizeof(uint32_t);

   if (!b->shader->info.workgroup_size_variable)
      return nir_imm_int(b, b->shader->info.workgroup_size[dimension]);

   return nir_load_kernel_input(b, 1, 32, nir_imm_int(b, (int)offset),
                                .range = ~0u, .align_mul = 4);
}

static nir_def *
in_first_lane(nir_builder *b, nir_def *value)
{
   return nir_shuffle(b, value, nir_imm_int(b, 0));
}

/* Only at the kernel's start is the first lane sure to be active. */
static nir_def *
subgroup_id(nir_function_impl *impl, unsigned width)
{
   nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
   const shader_info *info = &b->shader->info;
   nir_def *ids = nir_load_local_invocation_id(b), *index = nir_imm_int(b, 0);

   for (unsigned i = 3; i-- > 0;) {
      if (info->workgroup_size_variable || info->workgroup_size[i] > 1) {
         index = nir_imul(b, index, local_size(b, i));
         index = nir_iadd(b, index, in_first_lane(b, nir_channel(b, ids, i)));
      }
   }

   return nir_udiv_imm(b, index, width);
}

static nir_def *
num_subgroups(nir_builder *b, unsigned width)
{
   nir_def *size = nir_imm_int(b, 1);

   for (unsigned i = 0; i < 3; i++)
      size = nir_imul(b, size, local_size(b, i));

   return nir_udiv_imm(b, nir_iadd_imm(b, size, width - 1), width);
}

static nir_intrinsic_op
scattered_op(nir_intrinsic_op op)
{
   switch (op) {
   case nir_intrinsic_load_global_block_intel:
      return nir_intrinsic_load_global;
   case nir_intrinsic_load_ssbo_block_intel:
      return nir_intrinsic_load_ssbo;
   case nir_intrinsic_store_global_block_intel:
      return nir_intrinsic_store_global;
   default:
      return nir_intrinsic_store_ssbo;
   }
}

/* Does a block access to some components, as a block or lane by lane. Either
 * way a store's data is the first source, and the address is the last.
 */
static nir_def *
access_part(nir_builder *b, const nir_intrinsic_instr *whole,
            nir_intrinsic_op op, nir_def *address, unsigned first,
            unsigned count)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   nir_intrinsic_instr *part = nir_intrinsic_instr_create(b->shader, op);
   const nir_def *data = info->has_dest ? &whole->def : whole->src[0].ssa;

   for (unsigned i = 0; i < info->num_srcs; i++)
      part->src[i] =
         nir_src_for_ssa(i + 1 < info->num_srcs ? whole->src[i].ssa : address);

   part->num_components = count;
   nir_intrinsic_set_access(part, nir_intrinsic_access(whole));
   nir_intrinsic_set_align(part, data->bit_size / 8, 0);

   if (info->has_dest) {
      nir_def_init(&part->instr, &part->def, count, data->bit_size);
   } else {
      part->src[0] = nir_src_for_ssa(
         nir_channels(b, whole->src[0].ssa, BITFIELD_RANGE(first, count)));
      nir_intrinsic_set_write_mask(part, BITFIELD_MASK(count));
   }

   nir_builder_instr_insert(b, &part->instr);
   return info->has_dest ? &part->def : NULL;
}

static nir_def *
split_block(nir_builder *b, const struct lowering *l,
            const nir_intrinsic_instr *block)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[block->intrinsic];
   const nir_def *data = info->has_dest ? &block->def : block->src[0].ssa;
   const unsigned element = data->bit_size / 8, row = element * l->width;
   nir_def *start = in_first_lane(b, block->src[info->num_srcs - 1].ssa);
   const bool has_message =
      element <= 4 && (start->bit_size == 32 || l->isa->verx10 >= 80);
   nir_def *results[NIR_MAX_VEC_COMPONENTS];

   for (unsigned first = 0, count; first < data->num_components;
        first += count) {
      nir_def *address = nir_iadd_imm(b, start, (uint64_t)first * row);
      nir_intrinsic_op op = block->intrinsic;

      count = MIN2(1u << util_logbase2(data->num_components - first),
                   MAX_BLOCK_BYTES / row);

      if (!has_message || count * row < OWORD) {
         nir_def *lane =
            nir_imul_imm(b, nir_load_subgroup_invocation(b), element);

         address = nir_iadd(b, address, nir_u2uN(b, lane, address->bit_size));
         op = scattered_op(op);
         count = 1;
      }

      nir_def *part = access_part(b, block, op, address, first, count);

      for (unsigned i = 0; part && i < count; i++)
         results[first + i] = nir_channel(b, part, i);
   }

   return info->has_dest ? nir_vec(b, results, data->num_components) : NULL;
}

static bool
lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intrinsic, void *data)
{
   struct lowering *l = data;
   nir_def *value;

   b->cursor = nir_before_instr(&intrinsic->instr);

   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_subgroup_id:
      if (!l->subgroup_id)
         l->subgroup_id = subgroup_id(b->impl, l->width);
      value = l->subgroup_id;
      break;

   case nir_intrinsic_load_num_subgroups:
      value = num_subgroups(b, l->width);
      break;

   case nir_intrinsic_read_invocation:
      value = nir_shuffle(b, intrinsic->src[0].ssa, intrinsic->src[1].ssa);
      break;

   case nir_intrinsic_vote_any:
      value = nir_ine_imm(b, nir_ballot(b, 1, 32, intrinsic->src[0].ssa), 0);
      break;

   case nir_intrinsic_vote_all:
      value = nir_ballot(b, 1, 32, nir_inot(b, intrinsic->src[0].ssa));
      value = nir_ieq_imm(b, value, 0);
      break;

   case nir_intrinsic_load_global_block_intel:
   case nir_intrinsic_load_ssbo_block_intel:
   case nir_intrinsic_store_global_block_intel:
   case nir_intrinsic_store_ssbo_block_intel:
      value = split_block(b, l, intrinsic);
      break;

   default:
      return false;
   }

   if (value)
      nir_def_rewrite_uses(&intrinsic->def, value);

   nir_instr_remove(&intrinsic->instr);
   return true;
}

static const nir_intrinsic_instr *
as_reduction(const nir_instr *instr)
{
   return instr->type == nir_instr_type_intrinsic &&
                nir_intrinsic_has_reduction_op(nir_instr_as_intrinsic(instr))
             ? nir_instr_as_intrinsic(instr)
             : NULL;
}

static unsigned
reduction_size(const nir_instr *instr, void *data)
{
   const nir_intrinsic_instr *reduction = as_reduction(instr);

   return reduction && (reduction->def.bit_size & (8 | 16)) ? 32 : 0;
}

/* Regions serve an operation that is one instruction on every GPU. */
static bool
needs_shuffles(const nir_instr *instr, const void *width)
{
   const nir_intrinsic_instr *reduction = as_reduction(instr);

   if (!reduction)
      return false;

   const unsigned cluster = nir_intrinsic_has_cluster_size(reduction)
                               ? nir_intrinsic_cluster_size(reduction)
                               : 0;

   return reduction->def.bit_size != 32 ||
          nir_intrinsic_reduction_op(reduction) == nir_op_imul ||
          (cluster && cluster < *(const unsigned *)width);
}

void
gen_nir_lower_subgroups(nir_shader *nir, const struct isa_info *isa,
                        unsigned width)
{
   struct lowering l = {isa, width};
   const nir_lower_subgroups_options options = {
      .subgroup_size = width,
      .ballot_bit_size = 32,
      .ballot_components = 1,
      .lower_to_scalar = true,
      .lower_vote_eq = true,
      .lower_vote_bool_eq = true,
      .lower_first_invocation_to_ballot = true,
      .lower_read_first_invocation = true,
      .lower_subgroup_masks = true,
      .lower_relative_shuffle = true,
      .lower_shuffle_to_32bit = true,
      .lower_quad_vote = true,
      .lower_elect = true,
      .lower_rotate_to_shuffle = true,
      .lower_inverse_ballot = true,
   };
   nir_lower_subgroups_options by_shuffles = options;

   by_shuffles.lower_reduce = true;
   by_shuffles.filter = needs_shuffles;
   by_shuffles.filter_data = &width;

   NIR_PASS(_, nir, nir_lower_bit_size, reduction_size, NULL);
   NIR_PASS(_, nir, nir_lower_subgroups, &by_shuffles);
   NIR_PASS(_, nir, nir_lower_subgroups, &options);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_intrinsic,
            nir_metadata_control_flow, &l);
   NIR_PASS(_, nir, nir_lower_subgroups, &options);
}
