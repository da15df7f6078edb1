/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Chooses the SIMD width, once, from the registers that NIR's values will take.
 * Wider threads share each instruction's issue and all uniform work among more
 * lanes, so the widest that does not spill is best, as long as its lanes are
 * busy.
 */

#include "gen_nir.h"

#include "gen_ir.h"

/* For payloads, phis' copies and the temporaries of selection. */
#define SPARE_DWORDS 5

/* SIMD32 must leave the scheduler room: it has half as many threads' worth of
 * registers in which to wait for memory.
 */
#define SIMD32_SHARE(bytes) ((bytes)*3 / 4)

/* What an EU's other threads compute while one waits for a load. */
#define OPERATIONS_A_LOAD 12

struct pressure {
   int lane_bytes, uniform_bytes;
};

/* The last instruction of the outermost loop that holds a use but not the
 * definition, or else the use itself.
 */
static unsigned
end_of_use(const nir_def *def, nir_src *use)
{
   nir_block *block;
   unsigned end;

   if (nir_src_is_if(use)) {
      block = nir_cf_node_as_block(
         nir_cf_node_prev(&nir_src_parent_if(use)->cf_node));
      end = block->end_ip;
   } else if (nir_src_parent_instr(use)->type == nir_instr_type_phi) {
      block = list_entry(use, nir_phi_src, src)->pred;
      end = block->end_ip;
   } else {
      block = nir_src_parent_instr(use)->block;
      end = nir_src_parent_instr(use)->index;
   }

   for (nir_cf_node *node = block->cf_node.parent;
        node->type != nir_cf_node_function &&
        nir_cf_node_cf_tree_first(node)->start_ip > def->parent_instr->index;
        node = node->parent) {
      if (node->type == nir_cf_node_loop)
         end = nir_cf_node_cf_tree_last(node)->end_ip;
   }

   return end;
}

/* A vector is only a view of its components, which live as long as it does. */
static unsigned
last_use(nir_def *def)
{
   unsigned last = def->parent_instr->index;

   nir_foreach_use_including_if(use, def) {
      last = MAX2(last, end_of_use(def, use));

      nir_instr *user = nir_src_is_if(use) ? NULL : nir_src_parent_instr(use);
      if (user && user->type == nir_instr_type_alu &&
          nir_op_is_vec(nir_instr_as_alu(user)->op))
         last = MAX2(last, last_use(&nir_instr_as_alu(user)->def));
   }

   return last;
}

static bool
takes_registers(const nir_instr *instr)
{
   switch (instr->type) {
   case nir_instr_type_alu:
      return !nir_op_is_vec(nir_instr_as_alu(instr)->op);
   case nir_instr_type_intrinsic: {
      const nir_intrinsic_op op = nir_instr_as_intrinsic(instr)->intrinsic;

      return nir_intrinsic_infos[op].has_dest &&
             op != nir_intrinsic_load_push_constant &&
             op != nir_intrinsic_load_local_invocation_id;
   }
   default:
      return instr->type == nir_instr_type_phi ||
             instr->type == nir_instr_type_tex;
   }
}

/* The most bytes that are live at once, at 16 and at 32 lanes. */
static void
measure(nir_function_impl *impl, unsigned *simd16, unsigned *simd32)
{
   const unsigned count = nir_index_instrs(impl);
   struct pressure *changes = rzalloc_array(NULL, struct pressure, count + 1);
   struct pressure live = {SPARE_DWORDS * 4, 0};

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (!takes_registers(instr))
            continue;

         nir_def *def = nir_instr_def(instr);
         const int bytes = def->num_components * MAX2(def->bit_size / 8, 4);
         struct pressure *start = &changes[instr->index];
         struct pressure *end = &changes[last_use(def)];

         *(def->divergent ? &start->lane_bytes : &start->uniform_bytes) +=
            bytes;
         *(def->divergent ? &end->lane_bytes : &end->uniform_bytes) -= bytes;
      }
   }

   for (unsigned i = 0; i < count; i++) {
      live.lane_bytes += changes[i].lane_bytes;
      live.uniform_bytes += changes[i].uniform_bytes;
      *simd16 = MAX2(*simd16, live.lane_bytes * 16 + live.uniform_bytes);
      *simd32 = MAX2(*simd32, live.lane_bytes * 32 + live.uniform_bytes);
   }

   ralloc_free(changes);
}

/* Lanes idle in a divergent loop until the last is done. That is a loss only if
 * the loop keeps the EU busy, and does not wait for memory.
 */
static bool
computes_in_divergent_loop(nir_function_impl *impl)
{
   int balance = 0;

   nir_foreach_block(block, impl) {
      nir_cf_node *loop = block->cf_node.parent;

      while (loop && loop->type != nir_cf_node_loop)
         loop = loop->parent;

      if (!loop || !nir_loop_is_divergent(nir_cf_node_as_loop(loop)))
         continue;

      nir_foreach_instr(instr, block) {
         if (takes_registers(instr))
            balance += instr->type == nir_instr_type_alu   ? 1
                       : instr->type == nir_instr_type_phi ? 0
                                                           : -OPERATIONS_A_LOAD;
      }
   }

   return balance > 0;
}

unsigned
gen_nir_choose_width(nir_shader *nir, const struct gen_nir_context *context,
                     unsigned forced)
{
   const struct cruller_kernel *kernel = context->kernel;
   const uint32_t *size = kernel->required_group_size;

   /* Gen7's execution mask has 16 bits. */
   unsigned widest = context->isa->verx10 >= 80 ? 32 : 16;

   if (kernel->required_simd_width || forced)
      return MIN2(kernel->required_simd_width ?: forced, widest);

   while (widest > 8 &&
          ((size[0] && size[0] * size[1] * size[2] <= widest / 2) ||
           nir->scratch_size * widest > GEN_MAX_PRIVATE_BYTES_A_THREAD))
      widest /= 2;

   /* The header, the pushed registers and the local IDs. */
   const unsigned room = gen_allocatable_bytes(context->isa) -
                         align(kernel->code.num_push * 4, GEN_REG) -
                         4 * GEN_REG;
   unsigned simd16 = 0, simd32 = 0;

   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   measure(impl, &simd16, &simd32);

   if (widest == 32 && simd32 <= SIMD32_SHARE(room) &&
       !computes_in_divergent_loop(impl))
      return 32;

   return widest >= 16 && simd16 <= room ? 16 : 8;
}
