/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * For a kernel that would spill: computes values again where they are used, if
 * several of them are a few cheap steps from the same one.
 *
 * The addresses and bounds of a tile's rows are such values. Hoisted out of a
 * loop they take a register each, and a step costs less than a fill.
 */

#include "gen_nir.h"

#include "nir_builder.h"
#include "util/u_dynarray.h"

#define MAX_STEPS 3

/* Fewer would free too little for the one value that must stay. */
#define MIN_SHARERS 3

/* The one operand of a cheap operation that differs by lane, or NULL. */
static nir_def *
step_back(const nir_def *def)
{
   if (def->parent_instr->type != nir_instr_type_alu || def->bit_size > 32)
      return NULL;

   const nir_alu_instr *alu = nir_instr_as_alu(def->parent_instr);

   if (nir_op_infos[alu->op].num_inputs != 2 ||
       (alu->op != nir_op_iadd && alu->op != nir_op_ior &&
        alu->op != nir_op_ishl && !nir_alu_instr_is_comparison(alu)))
      return NULL;

   nir_def *x = alu->src[0].src.ssa, *y = alu->src[1].src.ssa;

   return x->divergent == y->divergent ? NULL : x->divergent ? x : y;
}

static bool
is_distant(nir_src *use)
{
   nir_block *home = use->ssa->parent_instr->block;

   return (nir_src_is_if(use) ||
           nir_src_parent_instr(use)->type != nir_instr_type_phi) &&
          nir_src_get_block(use) != home &&
          gen_nir_is_within(nir_src_get_block(use),
                            gen_nir_innermost_loop(home));
}

static bool
is_candidate(nir_def *def)
{
   if (!def || !step_back(def))
      return false;

   nir_foreach_use_including_if(use, def) {
      if (is_distant(use))
         return true;
   }

   return false;
}

static nir_def *
compute_from(nir_builder *b, nir_def *origin, nir_def *def)
{
   if (def == origin)
      return def;

   nir_alu_instr *copy =
      nir_alu_instr_clone(b->shader, nir_instr_as_alu(def->parent_instr));
   nir_src *operand = &copy->src[!copy->src[0].src.ssa->divergent].src;

   *operand = nir_src_for_ssa(compute_from(b, origin, operand->ssa));
   copy->def.divergent = true;
   nir_builder_instr_insert(b, &copy->instr);
   return &copy->def;
}

static bool
recompute(nir_builder *b, nir_def *def, const unsigned *sharers)
{
   /* Others are computed from this one. */
   if (sharers[def->index] >= MIN_SHARERS)
      return false;

   nir_def *origin = step_back(def);

   for (unsigned steps = 1; sharers[origin->index] < MIN_SHARERS; steps++) {
      origin = step_back(origin);
      if (!origin || steps == MAX_STEPS)
         return false;
   }

   nir_foreach_use_including_if_safe(use, def) {
      if (is_distant(use)) {
         b->cursor = nir_before_src(use);
         nir_src_rewrite(use, compute_from(b, origin, def));
      }
   }

   return true;
}

bool
gen_nir_recompute(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder b = nir_builder_create(impl);
   unsigned *sharers = rzalloc_array(NULL, unsigned, impl->ssa_alloc);
   struct util_dynarray candidates;
   bool progress = false;

   util_dynarray_init(&candidates, sharers);
   nir_metadata_require(impl, nir_metadata_control_flow);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         nir_def *def = nir_instr_def(instr);

         if (!is_candidate(def))
            continue;

         util_dynarray_append(&candidates, nir_def *, def);
         for (unsigned i = 0; i < MAX_STEPS && (def = step_back(def)); i++)
            sharers[def->index]++;
      }
   }

   /* The last first, so that no step that is yet to be taken has changed. */
   util_dynarray_foreach_reverse(&candidates, nir_def *, def)
      progress |= recompute(&b, *def, sharers);

   ralloc_free(sharers);
   nir_metadata_preserve(impl, nir_metadata_control_flow);

   if (progress)
      nir_opt_dce(nir);

   return progress;
}
