/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps the factors of a mad apart. Even and odd registers are in separate
 * banks, and a mad whose factors share one runs at two thirds of its rate. Of
 * two such values, the one that is placed second picks its bank to suit.
 *
 * At SIMD8 a loaded vector's components lie in both banks, so no place suits a
 * factor that multiplies them all, as in a product of matrices. The odd ones
 * are then copied out.
 */

#include "gen_passes.h"
#include "gen_places.h"
#include "util/hash_table.h"

/* Enough to tell, and it keeps the time linear for a value that is refilled. */
#define MAX_VOTES 32

/* Half of them would conflict, at a clock each, and a copy takes two. */
#define MIN_USES_OF_A_COPY 6

struct gen_rival {
   struct gen_rival *next;
   const struct gen_ref *own, *other;
   int weight;
};

/* A factor of one register, in a value of several. */
static bool
is_component(const struct gen_shader *shader, const struct gen_instr *mad,
             const struct gen_ref *ref)
{
   return mad->op == ISA_OP_MAD && ref->file == GEN_FILE_VALUE && ref->stride &&
          ref->offset % GEN_REG == 0 && gen_ref_span(mad, ref) == GEN_REG &&
          gen_value(shader, ref->value)->bytes > GEN_REG;
}

static uint64_t
key_of(const struct gen_ref *ref)
{
   return (uint64_t)ref->value * GEN_MAX_VALUE_REGS + ref->offset / GEN_REG;
}

/* A factor, and the value that holds the other. */
static uint64_t
pair_of(const struct gen_instr *mad, unsigned own)
{
   return key_of(&mad->src[3 - own]) << 32 | mad->src[own].value;
}

struct component {
   unsigned num_uses;
   struct gen_ref copy;
};

enum stage {
   FIND_EVEN,
   COUNT_ODD,
   COPY_ODD,
};

struct separate {
   struct gen_shader *shader;
   struct hash_table_u64 *even_pairs, *components;
};

static void
visit_factor(struct separate *s, enum stage stage, struct gen_instr *mad,
             unsigned own)
{
   struct gen_ref *ref = &mad->src[own];

   if (ref->offset / GEN_REG % 2 == 0) {
      if (stage == FIND_EVEN)
         _mesa_hash_table_u64_insert(s->even_pairs, pair_of(mad, own), mad);
      return;
   }

   struct component *component =
      _mesa_hash_table_u64_search(s->components, key_of(ref));

   if (stage == FIND_EVEN && !component) {
      _mesa_hash_table_u64_insert(
         s->components, key_of(ref),
         linear_zalloc(s->shader->arena, struct component));
   } else if (stage == COUNT_ODD) {
      component->num_uses +=
         !!_mesa_hash_table_u64_search(s->even_pairs, pair_of(mad, own));
   } else if (stage == COPY_ODD && component->num_uses >= MIN_USES_OF_A_COPY) {
      const struct gen_builder b = gen_before(s->shader, mad);
      struct gen_ref bits =
         gen_retype(*ref, gen_raw_type(s->shader->isa, ref->stride));

      bits.negate = bits.abs = false;
      if (component->copy.file == GEN_FILE_NULL)
         component->copy =
            gen_mov(b, gen_temp_strided(b, bits.type, bits.stride), bits)->dst;

      ref->value = component->copy.value;
      ref->offset = 0;
   }
}

void
gen_banks_separate(struct gen_shader *shader)
{
   struct separate s = {shader, _mesa_hash_table_u64_create(shader),
                        _mesa_hash_table_u64_create(shader)};

   gen_foreach_block(shader, block) {
      if (!gen_innermost_loop(block->construct))
         continue;

      for (enum stage stage = FIND_EVEN; stage <= COPY_ODD; stage++) {
         gen_foreach_instr(block, instr) {
            for (unsigned own = 1; own <= 2; own++) {
               if (is_component(shader, instr, &instr->src[own]) &&
                   !instr->no_mask && gen_type_bytes(instr->dst) <= 4)
                  visit_factor(&s, stage, instr, own);
            }
         }
      }

      _mesa_hash_table_u64_clear(s.even_pairs);
      _mesa_hash_table_u64_clear(s.components);
   }
}

static void
add_rival(struct gen_places *p, const struct gen_ref *own,
          const struct gen_ref *other, int loops, uint32_t last_loop_end)
{
   if (own->file != GEN_FILE_VALUE)
      return;

   /* Many of a loop's sums in one bank would leave it no adjacent registers. */
   if (!loops && gen_value(p->shader, own->value)->start < last_loop_end)
      return;

   struct gen_rival *rival = linear_alloc(p->shader->arena, struct gen_rival);

   *rival =
      (struct gen_rival){p->rivals[own->value], own, other, 1 + 8 * loops};
   p->rivals[own->value] = rival;
}

void
gen_banks_find_rivals(struct gen_places *p, void *mem_ctx)
{
   uint32_t position = 0, last_loop_end = 0;
   int loops = 0;

   p->rivals =
      rzalloc_array(mem_ctx, struct gen_rival *, gen_num_values(p->shader));

   gen_foreach_block(p->shader, block) {
      gen_foreach_instr(block, instr) {
         loops += (instr->op == GEN_OP_LOOP) - (instr->op == GEN_OP_END_LOOP);

         position++;

         if (instr->op == GEN_OP_END_LOOP) {
            last_loop_end = position;
         } else if (instr->op == ISA_OP_MAD) {
            add_rival(p, &instr->src[1], &instr->src[2], loops, last_loop_end);
            add_rival(p, &instr->src[2], &instr->src[1], loops, last_loop_end);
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
