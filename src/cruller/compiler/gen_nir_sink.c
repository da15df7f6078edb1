/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * For a kernel that would spill: moves values down to the block that uses them,
 * where that frees registers on the way.
 *
 * A load that nothing can change stays in its own loop. A sum of a shared value
 * and a uniform one even enters loops, since adding again in each turn costs
 * less than a fill.
 */

#include "gen_nir.h"

static bool
is_free_load(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return instr->type == nir_instr_type_tex;

   nir_intrinsic_instr *load = nir_instr_as_intrinsic(instr);

   return load->intrinsic == nir_intrinsic_load_ssbo &&
          load->def.num_components > 1 && nir_intrinsic_can_reorder(load);
}

static bool
is_cheap_sum(nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu)
      return false;

   const nir_alu_instr *alu = nir_instr_as_alu(instr);

   if (alu->op != nir_op_iadd || alu->def.bit_size != 32)
      return false;

   const nir_def *x = alu->src[0].src.ssa, *y = alu->src[1].src.ssa;

   return x->divergent != y->divergent &&
          !list_is_singular(&(x->divergent ? x : y)->uses);
}

/* The last block that all uses come after, or NULL. */
static nir_block *
block_of_uses(nir_def *def)
{
   nir_block *common = NULL;

   nir_foreach_use_including_if(use, def)
      common = nir_dominance_lca(common, nir_src_get_block(use));

   return common;
}

static bool
sink(nir_instr *instr)
{
   const bool is_load = is_free_load(instr);

   if ((!is_load && !is_cheap_sum(instr)) || !nir_instr_def(instr)->divergent)
      return false;

   nir_loop *loop = gen_nir_innermost_loop(instr->block);
   nir_block *block = block_of_uses(nir_instr_def(instr));

   if (!block || !gen_nir_is_within(block, loop))
      return false;

   while (is_load && gen_nir_innermost_loop(block) != loop)
      block = block->imm_dom;

   return block != instr->block && nir_instr_move(nir_after_phis(block), instr);
}

bool
gen_nir_sink(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   bool progress = false;

   nir_metadata_require(impl, nir_metadata_control_flow);

   nir_foreach_block_reverse(block, impl) {
      nir_foreach_instr_reverse_safe(instr, block)
         progress |= sink(instr);
   }

   nir_metadata_preserve(impl, nir_metadata_control_flow);
   return progress;
}
