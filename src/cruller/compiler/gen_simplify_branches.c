/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Shortens control flow once the allocator has put in all its moves, when it is
 * known which branches are empty.
 */

#include "gen_passes.h"

/* A longer branch is worth jumping over when no lane takes it. */
#define MAX_PREDICATED 6

/* Each is checked against its whole branch. */
#define MAX_HOISTED 32

static struct gen_instr *
previous(struct gen_block *block, const struct gen_instr *instr)
{
   return instr->link.prev == &block->instrs
             ? NULL
             : list_entry(instr->link.prev, struct gen_instr, link);
}

static bool
is_jump(const struct gen_instr *instr)
{
   return instr->op == GEN_OP_BREAK || instr->op == GEN_OP_CONTINUE;
}

static void
take_predicate(struct gen_instr *instr, const struct gen_instr *from)
{
   instr->predicated = true;
   instr->flag = from->flag;
   instr->inverse = from->inverse;
}

/* An unmasked result is harmless if nothing outside the branch sees it. */
static bool
can_predicate(const struct gen_instr *instr)
{
   return !gen_is_marker(instr) && !instr->predicated && !instr->condition &&
          !instr->is_boundary && instr->op != ISA_OP_MACH &&
          !(instr->no_mask && gen_is_send(instr));
}

static void
predicate_branch(struct gen_block *block, struct gen_instr *end)
{
   struct gen_instr *start = previous(block, end);

   for (unsigned i = 0; i < MAX_PREDICATED && can_predicate(start); i++)
      start = previous(block, start);

   if (start->op != GEN_OP_IF)
      return;

   for (struct gen_instr *instr = previous(block, end); instr != start;
        instr = previous(block, instr)) {
      if (!instr->no_mask)
         take_predicate(instr, start);
   }

   list_del(&start->link);
   list_del(&end->link);
}

static bool
sets_constant(const struct gen_instr *instr)
{
   return instr->op == ISA_OP_MOV && instr->src[0].file == GEN_FILE_IMM &&
          instr->dst.file == GEN_FILE_VALUE && !instr->no_mask &&
          can_predicate(instr);
}

/* Whether an operand leaves alone what a move has put in the lanes that wait:
 * it lies elsewhere, or has each lane in the same place and obeys the mask.
 */
static bool
spares(const struct gen_instr *instr, const struct gen_ref *ref,
       const struct gen_instr *move)
{
   if (ref->file != GEN_FILE_VALUE && ref->file != GEN_FILE_FIXED)
      return ref->file != GEN_FILE_INDIRECT;

   const unsigned first = ref->location + ref->offset;
   const unsigned moved = move->dst.location + move->dst.offset;

   if (first + gen_ref_span(instr, ref) <= moved ||
       moved + gen_ref_span(move, &move->dst) <= first)
      return true;

   if (instr->no_mask || instr->group != move->group ||
       instr->exec_size != move->exec_size || ref->stride != move->dst.stride)
      return false;

   if (!gen_is_send(instr))
      return first == moved;

   return ref == &instr->dst && ref->stride == 4 && moved >= first &&
          (moved - first) % (instr->exec_size * 4) == 0;
}

static bool
can_pass(struct gen_block *block, const struct gen_instr *move,
         const struct gen_instr *start, const struct gen_instr *middle)
{
   for (struct gen_instr *instr = previous(block, middle); instr != start;
        instr = previous(block, instr)) {
      gen_foreach_ref(instr, ref) {
         if (!spares(instr, ref, move))
            return false;
      }
   }

   return true;
}

/* In "c ? load : 0", the zero goes to the register that the load has yet to
 * fill, and so would wait for memory. It is written before the branch instead.
 */
static void
hoist_constant_else(struct gen_block *block, struct gen_instr *end)
{
   struct gen_instr *middle = previous(block, end);

   while (sets_constant(middle))
      middle = previous(block, middle);

   if (middle->op != GEN_OP_ELSE)
      return;

   struct gen_instr *start = previous(block, middle);

   while (!gen_is_marker(start))
      start = previous(block, start);

   if (start->op != GEN_OP_IF)
      return;

   for (unsigned i = 0; i < MAX_HOISTED && middle->link.next != &end->link;
        i++) {
      struct gen_instr *move =
         list_entry(middle->link.next, struct gen_instr, link);

      if (!can_pass(block, move, start, middle))
         return;

      take_predicate(move, start);
      move->inverse = !move->inverse;
      list_del(&move->link);
      list_addtail(&move->link, &start->link);
   }
}

static void
simplify_if(struct gen_block *block, struct gen_instr *end)
{
   if (end->construct->divergent)
      hoist_constant_else(block, end);

   struct gen_instr *last = previous(block, end);

   if (last->op == GEN_OP_ELSE) {
      list_del(&last->link);
      last = previous(block, end);
   }

   if (last->op == GEN_OP_IF) {
      list_del(&last->link);
      list_del(&end->link);
   } else if (is_jump(last) && !last->predicated &&
              previous(block, last)->op == GEN_OP_IF) {
      struct gen_instr *start = previous(block, last);

      take_predicate(last, start);
      list_del(&start->link);
      list_del(&end->link);
   } else if (end->construct->divergent && !end->construct->has_jump) {
      predicate_branch(block, end);
   }
}

static void
simplify_loop(struct gen_block *block, struct gen_instr *end)
{
   struct gen_instr *last = previous(block, end);

   /* Lanes that have continued rejoin at the end, without having the flag. */
   if (last->op == GEN_OP_BREAK && last->predicated &&
       !(end->construct->divergent && end->construct->has_continue)) {
      take_predicate(end, last);
      end->inverse = !end->inverse;
      list_del(&last->link);
   }
}

void
gen_simplify_branches(struct gen_shader *shader)
{
   struct gen_block *block = shader->blocks;

   for (unsigned i = 1; i < shader->num_blocks; i++)
      list_splicetail(&shader->blocks[i].instrs, &block->instrs);

   shader->num_blocks = 1;

   gen_foreach_instr_safe(block, instr) {
      struct gen_instr *before = previous(block, instr);

      if (instr->op == GEN_OP_ELSE && before->op == GEN_OP_IF) {
         before->inverse = !before->inverse;
         list_del(&instr->link);
      } else if (instr->op == GEN_OP_END_IF) {
         simplify_if(block, instr);
      } else if (instr->op == GEN_OP_END_LOOP) {
         simplify_loop(block, instr);
      }
   }
}
