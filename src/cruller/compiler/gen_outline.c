/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps Gen7's branches within the reach of their 16 bits.
 *
 * The contents of a construct that is too long move behind the end of the
 * program, and the whole thread jumps there and back. Only breaks, continues
 * and the ifs around them must stay, near the ends that they aim at.
 */

#include "gen_builder.h"
#include "gen_passes.h"

/* A branch reaches 16,384 instructions, and emission adds a few. */
#define MAX_CONSTRUCT_LENGTH 15000

/* A shorter run is not worth two jumps. */
#define MIN_RUN_LENGTH 8

struct run {
   struct gen_instr *first;
   unsigned length;
};

static struct gen_instr *
next(const struct gen_instr *instr)
{
   return list_entry(instr->link.next, struct gen_instr, link);
}

/* Moves the run that ends before an instruction. */
static void
outline(struct gen_shader *shader, struct run *run, struct gen_instr *end)
{
   if (run->length >= MIN_RUN_LENGTH) {
      struct gen_outlined *outlined =
         linear_alloc(shader->arena, struct gen_outlined);
      struct gen_instr *stub =
         gen_instr2(gen_before(shader, run->first), GEN_OP_OUTLINED, GEN_NONE,
                    GEN_NONE, GEN_NONE);

      list_inithead(&outlined->instrs);
      stub->outlined = outlined;

      while (next(stub) != end)
         list_move_to(&next(stub)->link, outlined->instrs.prev);
   }

   *run = (struct run){0};
}

/* Returns the marker that ends the sequence, or the list's head. */
static struct gen_instr *
visit_sequence(struct gen_shader *shader, struct gen_instr *instr, bool far)
{
   struct run run = {0};

   for (; &instr->link != &shader->blocks->instrs && instr->op != GEN_OP_ELSE &&
          instr->op != GEN_OP_END_IF && instr->op != GEN_OP_END_LOOP;
        instr = next(instr)) {
      const bool opens = instr->op == GEN_OP_IF || instr->op == GEN_OP_LOOP;
      const struct gen_construct *construct = instr->construct;
      const unsigned length = opens ? construct->end - construct->start : 1;

      if (gen_is_marker(instr) && (!opens || construct->has_jump)) {
         outline(shader, &run, instr);
      } else if (far) {
         run.first = run.first ? run.first : instr;
         run.length += length;
      }

      if (!opens)
         continue;

      do {
         instr = visit_sequence(shader, next(instr),
                                length > MAX_CONSTRUCT_LENGTH ||
                                   (far && construct->has_jump));
      } while (instr->op == GEN_OP_ELSE);
   }

   outline(shader, &run, instr);
   return instr;
}

void
gen_outline(struct gen_shader *shader)
{
   uint32_t position = 0;

   if (shader->isa->verx10 >= 80)
      return;

   gen_foreach_instr(shader->blocks, instr) {
      if (instr->op == GEN_OP_IF || instr->op == GEN_OP_LOOP)
         instr->construct->start = position;
      else if (instr->op == GEN_OP_END_IF || instr->op == GEN_OP_END_LOOP)
         instr->construct->end = position;

      position++;
   }

   if (position > MAX_CONSTRUCT_LENGTH)
      visit_sequence(
         shader,
         list_first_entry(&shader->blocks->instrs, struct gen_instr, link),
         false);
}
