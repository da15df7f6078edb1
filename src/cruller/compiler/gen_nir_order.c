/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Orders each crowded block so that few values are live at once. Source code
 * tends to load everything first, and a vector operation does each step for all
 * components before the next. The scheduler later moves loads up again, as far
 * as there is room.
 *
 * It works from the end. Of the instructions whose users have their places, it
 * takes the one that adds the least to what is live, and of those the one that
 * came last to be ready, so that it finishes one computation before it starts
 * another. The new order is kept only if it is better.
 */

#include "gen_nir.h"

#include "gen_ir.h"

/* A lane's bytes that fit at any width. */
#define ROOMY_BYTES 64

/* How many of the ready instructions are looked at, to keep the time linear. */
#define MAX_CHOICES 48

struct node {
   /* The instruction before it that it must stay behind, if any. */
   nir_instr *fence;

   /* Instructions that must follow it and have no place yet. */
   unsigned followers;
   bool live;
};

struct order {
   nir_block *block;
   struct node *nodes;
   unsigned word_bytes;

   struct util_dynarray ready, placed;
   int bytes, peak;

   /* Whether make_live() only counts, and its result. */
   bool dry;
   int added;
};

static bool
is_movable(const nir_instr *instr)
{
   return instr->type != nir_instr_type_phi &&
          instr->type != nir_instr_type_jump;
}

/* Selection reads these from their sources' registers. */
static bool
is_view(const nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu)
      return false;

   const nir_alu_instr *alu = nir_instr_as_alu(instr);

   switch (alu->op) {
   case nir_op_fneg:
   case nir_op_fabs:
   case nir_op_ineg:
   case nir_op_u2u8:
   case nir_op_u2u16:
   case nir_op_u2u32:
   case nir_op_extract_u8:
   case nir_op_extract_u16:
   case nir_op_unpack_32_2x16_split_x:
   case nir_op_unpack_32_2x16_split_y:
   case nir_op_unpack_64_2x32_split_x:
   case nir_op_unpack_64_2x32_split_y:
      return true;
   default:
      return nir_op_is_vec_or_mov(alu->op) || nir_alu_instr_is_comparison(alu);
   }
}

static int
lane_bytes(const struct order *o, nir_instr *instr)
{
   nir_def *def = nir_instr_def(instr);

   if (!def || !def->divergent || is_view(instr))
      return 0;
   if (instr->type == nir_instr_type_alu && def->bit_size > 1)
      return (int)MAX2(def->bit_size / 8u, o->word_bytes);

   /* The sampler's reply may stop short. */
   if (instr->type == nir_instr_type_tex)
      return 4 * (nir_def_last_component_read(def) + 1);

   return def->num_components * MAX2(def->bit_size / 8, 4);
}

static bool
make_live(nir_src *src, void *data)
{
   struct order *o = data;
   nir_instr *instr = src->ssa->parent_instr;

   if (instr->block != o->block || o->nodes[instr->index].live)
      return true;

   o->nodes[instr->index].live = !o->dry;
   o->added += lane_bytes(o, instr);
   return !is_view(instr) || nir_foreach_src(instr, make_live, o);
}

/* What placing an instruction adds to the bytes that are live before it. */
static int
change(struct order *o, nir_instr *instr, bool dry)
{
   o->dry = dry;
   o->added = o->nodes[instr->index].live ? -lane_bytes(o, instr) : 0;
   nir_foreach_src(instr, make_live, o);
   return o->added;
}

static bool
is_fence(const nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return false;

   const nir_intrinsic_instr *intrinsic = nir_instr_as_intrinsic(instr);

   return !(nir_intrinsic_infos[intrinsic->intrinsic].flags &
            NIR_INTRINSIC_CAN_ELIMINATE) ||
          (nir_intrinsic_has_access(intrinsic) &&
           (nir_intrinsic_access(intrinsic) & ACCESS_VOLATILE));
}

static bool
keeps_to_fences(nir_instr *instr)
{
   return instr->type == nir_instr_type_intrinsic &&
          !nir_intrinsic_can_reorder(nir_instr_as_intrinsic(instr));
}

static bool
count_follower(nir_src *src, void *data)
{
   struct order *o = data;

   if (src->ssa->parent_instr->block == o->block)
      o->nodes[src->ssa->parent_instr->index].followers++;

   return true;
}

static void
release(struct order *o, nir_instr *instr)
{
   if (instr->block == o->block && --o->nodes[instr->index].followers == 0 &&
       is_movable(instr))
      util_dynarray_append(&o->ready, nir_instr *, instr);
}

static bool
release_source(nir_src *src, void *data)
{
   release(data, src->ssa->parent_instr);
   return true;
}

/* Makes live what is needed after the block. */
static void
start_at_end(struct order *o)
{
   nir_foreach_instr(instr, o->block)
      o->nodes[instr->index].live = false;

   o->dry = false;
   o->added = 0;

   nir_foreach_instr(instr, o->block) {
      nir_def *def = nir_instr_def(instr);

      if (!def)
         continue;

      nir_foreach_use_including_if(use, def) {
         if (nir_src_is_if(use) || !is_movable(nir_src_parent_instr(use)) ||
             nir_src_parent_instr(use)->block != o->block)
            make_live(use, o);
      }
   }

   o->bytes = o->peak = o->added;
}

static void
account(struct order *o, nir_instr *instr)
{
   o->bytes += change(o, instr, false);
   o->peak = MAX2(o->peak, o->bytes);
}

static void
find_followers(struct order *o)
{
   nir_instr *fence = NULL;

   nir_foreach_instr(instr, o->block) {
      if (!is_movable(instr))
         continue;

      nir_foreach_src(instr, count_follower, o);

      if (fence && keeps_to_fences(instr)) {
         o->nodes[instr->index].fence = fence;
         o->nodes[fence->index].followers++;
      }

      if (is_fence(instr))
         fence = instr;
   }

   fence = NULL;

   nir_foreach_instr_reverse(instr, o->block) {
      if (is_fence(instr))
         fence = instr;
      else if (fence && keeps_to_fences(instr))
         o->nodes[instr->index].followers++;
   }
}

static void
place(struct order *o, nir_instr *instr)
{
   nir_instr *fence = o->nodes[instr->index].fence;

   util_dynarray_append(&o->placed, nir_instr *, instr);
   account(o, instr);

   if (fence)
      release(o, fence);

   if (is_fence(instr)) {
      for (nir_instr *load = nir_instr_prev(instr); load != fence;
           load = nir_instr_prev(load)) {
         if (keeps_to_fences(load))
            release(o, load);
      }
   }

   nir_foreach_src(instr, release_source, o);
}

static nir_instr *
take_best(struct order *o)
{
   nir_instr **ready = o->ready.data;
   const unsigned count = util_dynarray_num_elements(&o->ready, nir_instr *);
   unsigned best = count - 1;
   int least = change(o, ready[best], true);

   for (unsigned i = best; i-- > count - MIN2(count, MAX_CHOICES);) {
      const int added = change(o, ready[i], true);

      if (added < least) {
         best = i;
         least = added;
      }
   }

   nir_instr *instr = ready[best];

   memmove(&ready[best], &ready[best + 1], (count - best - 1) * sizeof(*ready));
   o->ready.size -= sizeof(*ready);
   return instr;
}

static void
order_block(struct order *o)
{
   /* A line number holds for the instructions after it. */
   nir_foreach_instr(instr, o->block) {
      if (instr->type == nir_instr_type_debug_info)
         return;
   }

   start_at_end(o);

   nir_foreach_instr_reverse(instr, o->block) {
      if (is_movable(instr))
         account(o, instr);
   }

   const int old_peak = o->peak;
   if (old_peak <= ROOMY_BYTES)
      return;

   start_at_end(o);
   find_followers(o);
   util_dynarray_clear(&o->placed);

   nir_foreach_instr(instr, o->block) {
      if (is_movable(instr) && !o->nodes[instr->index].followers)
         util_dynarray_append(&o->ready, nir_instr *, instr);
   }

   while (o->ready.size)
      place(o, take_best(o));

   if (o->peak >= old_peak)
      return;

   /* The uses stay as they are, so only the list changes. */
   nir_instr *jump =
      nir_block_ends_in_jump(o->block) ? nir_block_last_instr(o->block) : NULL;
   struct exec_node *end =
      jump ? &jump->node : &o->block->instr_list.tail_sentinel;

   util_dynarray_foreach_reverse(&o->placed, nir_instr *, instr) {
      exec_node_remove(&(*instr)->node);
      exec_node_insert_node_before(end, &(*instr)->node);
   }
}

void
gen_nir_order(nir_shader *nir, const struct isa_info *isa)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct order o = {
      .nodes = rzalloc_array(NULL, struct node, nir_index_instrs(impl)),
      .word_bytes = gen_packs_words(isa) ? 2 : 4,
   };

   util_dynarray_init(&o.ready, o.nodes);
   util_dynarray_init(&o.placed, o.nodes);

   nir_foreach_block(block, impl) {
      o.block = block;
      order_block(&o);
   }

   ralloc_free(o.nodes);
   nir_metadata_preserve(impl, nir_metadata_control_flow);
}
