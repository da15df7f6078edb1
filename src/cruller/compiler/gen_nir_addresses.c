/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Regroups the addresses in loops. One such as (row + k) * 4, where the row
 * differs by lane but not by turn and k the other way round, becomes
 * row * 4 + k * 4. The first product leaves the loop and the second is a
 * scalar, so one addition for all lanes is all that remains.
 */

#include "gen_nir.h"

#include "nir_builder.h"

#define MAX_TERMS 8

struct term {
   nir_scalar value;
   uint32_t factor;
};

struct sum {
   const nir_block *header;
   struct term terms[MAX_TERMS];
   unsigned count;
   uint32_t constant;

   /* Operations on all lanes that the address took in each turn. */
   unsigned cost;
};

static bool
is_invariant(const struct sum *sum, nir_scalar value)
{
   return value.def->parent_instr->block->index < sum->header->index;
}

static bool
add_terms(struct sum *sum, nir_scalar value, uint32_t factor)
{
   if (nir_scalar_is_const(value)) {
      sum->constant += nir_scalar_as_uint(value) * factor;
      return true;
   }

   if (!value.def->divergent || is_invariant(sum, value)) {
      if (sum->count == MAX_TERMS)
         return false;

      sum->terms[sum->count++] = (struct term){value, factor};
      return true;
   }

   if (!nir_scalar_is_alu(value) || ++sum->cost > MAX_TERMS)
      return false;

   const nir_op op = nir_scalar_alu_op(value);
   const nir_scalar x = nir_scalar_chase_alu_src(value, 0);

   if (op == nir_op_ineg)
      return add_terms(sum, x, -factor);
   if (op != nir_op_iadd && op != nir_op_ishl && op != nir_op_imul)
      return false;

   const nir_scalar y = nir_scalar_chase_alu_src(value, 1);

   if (op == nir_op_iadd)
      return add_terms(sum, x, factor) && add_terms(sum, y, factor);

   return nir_scalar_is_const(y) &&
          add_terms(sum, x,
                    op == nir_op_ishl ? factor << (nir_scalar_as_uint(y) & 31)
                                      : factor * nir_scalar_as_uint(y));
}

/* Of the terms that stay in the loop, or of those that leave it. */
static nir_def *
build_sum(nir_builder *b, const struct sum *sum, bool invariant)
{
   nir_def *total = nir_imm_int(b, 0);

   for (const struct term *t = sum->terms; t < sum->terms + sum->count; t++) {
      if (is_invariant(sum, t->value) == invariant) {
         nir_def *value = nir_channel(b, t->value.def, t->value.comp);

         total = nir_iadd(b, total, nir_imul_imm(b, value, t->factor));
      }
   }

   return total;
}

static bool
regroup(nir_builder *b, nir_intrinsic_instr *access, void *data)
{
   nir_src *offset = nir_get_io_offset_src(access);
   nir_cf_node *loop = &access->instr.block->cf_node;

   while (loop && loop->type != nir_cf_node_loop)
      loop = loop->parent;

   if (!loop || !offset || offset->ssa->bit_size != 32)
      return false;

   struct sum sum = {nir_loop_first_block(nir_cf_node_as_loop(loop))};

   if (!add_terms(&sum, nir_get_scalar(offset->ssa, 0), 1) ||
       sum.cost <= 1u + (sum.constant != 0))
      return false;

   b->cursor = nir_before_cf_node(loop);
   nir_def *base = build_sum(b, &sum, true);

   b->cursor = nir_before_instr(&access->instr);
   nir_def *step = build_sum(b, &sum, false);

   nir_src_rewrite(offset,
                   nir_iadd_imm(b, nir_iadd(b, base, step), sum.constant));
   return true;
}

bool
gen_nir_regroup_addresses(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   if (exec_list_is_singular(&impl->body))
      return false;

   nir_divergence_analysis(nir);
   nir_metadata_require(impl, nir_metadata_block_index);
   return nir_shader_intrinsics_pass(nir, regroup, nir_metadata_control_flow,
                                     NULL);
}
