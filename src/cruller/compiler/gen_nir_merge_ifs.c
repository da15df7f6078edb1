/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Joins neighbouring ifs that test the same condition, as a row of
 * "x = c ? load : 0" makes them. Their loads can then be on their way together.
 * NIR's own pass gives up at the first phi.
 */

#include "gen_nir.h"

#include "nir_builder.h"
#include "nir_control_flow.h"

/* The instructions between two ifs, which must move above the first. */
#define MAX_BETWEEN 8

struct branch {
   /* The block between the ifs, and the end of this side of the first. */
   nir_block *between, *end;
};

static bool
is_no_phi_of(nir_src *src, void *block)
{
   const nir_instr *instr = src->ssa->parent_instr;

   return instr->block != block || instr->type != nir_instr_type_phi;
}

static bool
can_clear(nir_block *between)
{
   unsigned count = 0;

   nir_foreach_instr(instr, between) {
      if (instr->type == nir_instr_type_phi ||
          instr->type == nir_instr_type_load_const)
         continue;

      if (instr->type != nir_instr_type_alu || ++count > MAX_BETWEEN ||
          !nir_foreach_src(instr, is_no_phi_of, between))
         return false;
   }

   return true;
}

static bool
can_merge(nir_if *first, nir_if *second, nir_block *between)
{
   if (first->condition.ssa != second->condition.ssa ||
       nir_block_ends_in_jump(nir_if_last_then_block(first)) ||
       nir_block_ends_in_jump(nir_if_last_else_block(first)) ||
       !can_clear(between))
      return false;

   nir_foreach_block_in_cf_node(block, &second->cf_node) {
      if (nir_block_ends_in_jump(block))
         return false;
   }

   return true;
}

static bool
skip_phi(nir_src *src, void *data)
{
   const struct branch *branch = data;

   if (!is_no_phi_of(src, branch->between)) {
      nir_phi_instr *phi = nir_instr_as_phi(src->ssa->parent_instr);

      nir_src_rewrite(src,
                      nir_phi_get_src_from_block(phi, branch->end)->src.ssa);
   }

   return true;
}

/* Makes one side of the second if read what the same side of the first made. */
static void
skip_phis(struct branch branch, nir_block *first, nir_block *last)
{
   for (nir_block *block = first;; block = nir_block_cf_tree_next(block)) {
      nir_if *inner = nir_block_get_following_if(block);

      nir_foreach_instr(instr, block)
         nir_foreach_src(instr, skip_phi, &branch);

      if (inner)
         skip_phi(&inner->condition, &branch);
      if (block == last)
         break;
   }

   nir_foreach_phi(phi, last->successors[0])
      skip_phi(&nir_phi_get_src_from_block(phi, last)->src, &branch);
}

static void
append(struct exec_list *to, struct exec_list *from)
{
   nir_cf_list list;

   nir_cf_list_extract(&list, from);
   nir_cf_reinsert(&list, nir_after_cf_list(to));
}

static void
merge(nir_if *first, nir_if *second, nir_block *between)
{
   nir_block *then_end = nir_if_last_then_block(first);
   nir_block *else_end = nir_if_last_else_block(first);
   nir_block *second_then_end = nir_if_last_then_block(second);

   nir_foreach_instr_safe(instr, between) {
      if (instr->type != nir_instr_type_phi)
         nir_instr_move(nir_before_cf_node(&first->cf_node), instr);
   }

   skip_phis((struct branch){between, then_end},
             nir_if_first_then_block(second), second_then_end);
   skip_phis((struct branch){between, else_end},
             nir_if_first_else_block(second), nir_if_last_else_block(second));

   nir_foreach_phi_safe(phi, second_then_end->successors[0]) {
      nir_foreach_phi_src(src, phi)
         src->pred = src->pred == second_then_end ? then_end : else_end;

      nir_instr_move(nir_before_block(between), &phi->instr);
   }

   append(&first->then_list, &second->then_list);
   append(&first->else_list, &second->else_list);
   nir_cf_node_remove(&second->cf_node);
}

bool
gen_nir_merge_ifs(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   bool progress = false;

   nir_foreach_block(block, impl) {
      for (nir_if *first = nir_block_get_following_if(block); first;) {
         nir_block *between = nir_cf_node_cf_tree_next(&first->cf_node);
         nir_if *second = nir_block_get_following_if(between);

         if (!second || !can_merge(first, second, between))
            break;

         merge(first, second, between);
         progress = true;
      }
   }

   nir_metadata_preserve(impl, progress ? nir_metadata_none : nir_metadata_all);
   return progress;
}
