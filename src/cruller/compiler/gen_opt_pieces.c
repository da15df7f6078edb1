/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Computes a value in the pieces that messages want. Some messages take only
 * eight lanes, so a value of sixteen is copied to two payloads. If nothing else
 * reads it, each copy becomes that part of the instruction which made it.
 */

#include "gen_builder.h"
#include "gen_passes.h"

/* Its sources live this many more instructions at the most. */
#define MAX_DISTANCE 64

struct candidate {
   struct gen_instr *def, *copies[2];
   unsigned position, num_accesses;
};

static bool
can_move(const struct gen_instr *instr)
{
   bool plain = instr->exec_size == 16 && !instr->no_mask &&
                instr->dst.stride == 4 && gen_type_bytes(instr->dst) == 4 &&
                !gen_is_send(instr) && instr->op != ISA_OP_MATH &&
                !instr->is_copy && !gen_flags_read(instr) &&
                !gen_flags_written(instr);

   for (unsigned i = 0; i < ARRAY_SIZE(instr->src); i++)
      plain &= instr->src[i].file < GEN_FILE_INDIRECT;

   return plain;
}

static void
note_copy(struct candidate *candidate, struct gen_instr *copy)
{
   const struct gen_instr *def = candidate->def;
   const unsigned first = copy->group - def->group;

   if (copy->exec_size == 8 && !copy->no_mask && copy->dst.stride == 4 &&
       (first == 0 || first == 8) && copy->src[0].stride == 4 &&
       gen_type_bytes(copy->src[0]) == 4 &&
       copy->src[0].offset == gen_from_lane(def->dst, first).offset)
      candidate->copies[first / 8] = copy;
}

static void
replace_copy(struct gen_instr *copy, const struct gen_instr *def)
{
   struct gen_instr piece = *def;

   piece.link = copy->link;
   piece.dst = gen_retype(copy->dst, def->dst.type);
   piece.exec_size = copy->exec_size;
   piece.group = copy->group;

   gen_foreach_src(&piece, ref)
      *ref = gen_from_lane(*ref, copy->group - def->group);

   *copy = piece;
}

void
gen_opt_pieces(struct gen_shader *shader)
{
   const unsigned num_values = gen_num_values(shader);
   struct candidate *candidates =
      rzalloc_array(NULL, struct candidate, num_values);
   unsigned position = 0;

   gen_foreach_block(shader, block) {
      position += MAX_DISTANCE;

      gen_foreach_instr(block, instr) {
         position++;

         gen_foreach_value_ref(instr, ref) {
            struct candidate *candidate = &candidates[ref->value];

            candidate->num_accesses++;

            if (ref == &instr->dst && can_move(instr)) {
               candidate->def = instr;
               candidate->position = position;
            } else if (instr->is_copy && ref == instr->src && candidate->def &&
                       position - candidate->position < MAX_DISTANCE) {
               note_copy(candidate, instr);
            }
         }
      }
   }

   for (struct candidate *c = candidates; c < candidates + num_values; c++) {
      if (c->num_accesses == 3 && c->copies[0] && c->copies[1]) {
         replace_copy(c->copies[0], c->def);
         replace_copy(c->copies[1], c->def);
         list_del(&c->def->link);
      }
   }

   ralloc_free(candidates);
}
