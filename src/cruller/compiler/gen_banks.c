/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps the factors of a mad apart. Even and odd registers are in separate
 * banks, and a mad whose factors share one runs at two thirds of its rate. Of
 * two such values, the one that is placed second picks its bank to suit.
 */

#include "gen_places.h"

/* Enough to tell, and it keeps the time linear for a value that is refilled. */
#define MAX_VOTES 32

struct gen_rival {
   struct gen_rival *next;
   const struct gen_ref *own, *other;
   int weight;
};

static void
add_rival(struct gen_places *p, const struct gen_ref *own,
          const struct gen_ref *other, int weight)
{
   if (own->file != GEN_FILE_VALUE)
      return;

   struct gen_rival *rival = linear_alloc(p->shader->arena, struct gen_rival);

   *rival = (struct gen_rival){p->rivals[own->value], own, other, weight};
   p->rivals[own->value] = rival;
}

void
gen_banks_find_rivals(struct gen_places *p, void *mem_ctx)
{
   int loops = 0;

   p->rivals =
      rzalloc_array(mem_ctx, struct gen_rival *, gen_num_values(p->shader));

   gen_foreach_block(p->shader, block) {
      gen_foreach_instr(block, instr) {
         loops += (instr->op == GEN_OP_LOOP) - (instr->op == GEN_OP_END_LOOP);

         if (instr->op == ISA_OP_MAD) {
            add_rival(p, &instr->src[1], &instr->src[2], 1 + 8 * loops);
            add_rival(p, &instr->src[2], &instr->src[1], 1 + 8 * loops);
         }
      }
   }
}

int
gen_banks_preference(const struct gen_places *p, unsigned value)
{
   const struct gen_rival *rival = p->rivals[value];
   int odd = 0;

   for (unsigned i = 0; rival && i < MAX_VOTES; i++, rival = rival->next) {
      const struct gen_ref *other = rival->other;
      unsigned address = other->offset;

      if (other->file == GEN_FILE_VALUE) {
         if (other->value == value || !p->values[other->value].unit)
            continue;

         address += p->values[other->value].unit * GEN_UNIT;
      }

      odd += (address / GEN_REG + rival->own->offset / GEN_REG) % 2
                ? -rival->weight
                : rival->weight;
   }

   return odd;
}
