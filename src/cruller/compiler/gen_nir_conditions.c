/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * In "(varying && a) && b", as tests of bounds are written, takes "a && b" out
 * of the loop.
 */

#include "gen_nir.h"

#include "nir_builder.h"

static bool
is_invariant(const nir_def *def, nir_loop *loop)
{
   return def->parent_instr->block->index < nir_loop_first_block(loop)->index;
}

static bool
hoist_conditions(nir_builder *b, nir_alu_instr *outer, nir_loop *loop)
{
   for (unsigned i = 0; i < 2; i++) {
      nir_alu_instr *inner = nir_src_as_alu_instr(outer->src[i].src);

      if (!inner || inner->op != outer->op || is_invariant(&inner->def, loop) ||
          !is_invariant(outer->src[!i].src.ssa, loop) ||
          !list_is_singular(&inner->def.uses))
         continue;

      for (unsigned j = 0; j < 2; j++) {
         if (!is_invariant(inner->src[j].src.ssa, loop))
            continue;

         b->cursor = nir_before_cf_node(&loop->cf_node);
         nir_def *both =
            nir_build_alu2(b, outer->op, nir_ssa_for_alu_src(b, inner, j),
                           nir_ssa_for_alu_src(b, outer, !i));

         b->cursor = nir_before_instr(&outer->instr);
         nir_def_replace(&outer->def,
                         nir_build_alu2(b, outer->op,
                                        nir_ssa_for_alu_src(b, inner, !j),
                                        both));
         return true;
      }
   }

   return false;
}

static bool
visit(nir_builder *b, nir_alu_instr *alu, void *data)
{
   if (alu->def.bit_size != 1 ||
       (alu->op != nir_op_iand && alu->op != nir_op_ior))
      return false;

   nir_loop *loop = gen_nir_innermost_loop(alu->instr.block);

   return loop && hoist_conditions(b, alu, loop);
}

bool
gen_nir_hoist_conditions(nir_shader *nir)
{
   nir_metadata_require(nir_shader_get_entrypoint(nir),
                        nir_metadata_block_index);
   return nir_shader_alu_pass(nir, visit, nir_metadata_control_flow, NULL);
}
