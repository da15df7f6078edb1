/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Assigns registers and spills, in one walk that cannot fail.
 *
 * A value gets a place when its interval starts and gives it up when that ends.
 * If no place is free, the values needed last make room: they move if they can
 * and go to scratch if not.
 *
 * The hardware jumps over a branch that no lane takes, and no code can be put
 * on such an edge. Hence the invariant: wherever the thread can enter, leave or
 * repeat a construct, each value is where it was when the construct began. A
 * break or continue can take the thread through the ends of all the ifs around
 * it, so these ifs also begin with their loop's values in their loop's places.
 *
 * Spills go before a construct that will need them, when they can.
 */

#include "gen_passes.h"
#include "gen_places.h"

/* Kept free in a construct, since free registers are not all adjacent. */
#define SLACK_BYTES (2 * GEN_REG)

struct entry {
   uint32_t value;
   uint16_t unit;
   bool saved;
};

/* The values that were in registers when an open construct began. */
struct snapshot {
   struct snapshot *parent;
   const struct gen_construct *construct;
   unsigned count;
   struct entry entries[];
};

struct allocate {
   struct gen_places p;
   struct snapshot *snapshot;
   bool starved;

   /* For each operand of each position, the value's next access. */
   uint32_t (*next_access)[4];

   /* Lists through the values, plus one: those that start at each position,
    * and those that end at it.
    */
   uint32_t *starting, *next_starting, *ending, *next_ending;

   /* Zero, except while a snapshot is restored. */
   uint16_t *targets;
};

static unsigned
operand_index(const struct gen_instr *instr, const struct gen_ref *ref)
{
   return ref == &instr->dst ? 3 : ref - instr->src;
}

static void
index_values(struct allocate *a)
{
   struct gen_shader *shader = a->p.shader;
   uint32_t position = shader->num_positions;

   for (unsigned i = 0; i < gen_num_values(shader); i++) {
      const struct gen_value *value = gen_value(shader, i);

      a->p.values[i].next_access = value->end + 1;
      a->next_starting[i] = a->starting[value->start];
      a->next_ending[i] = a->ending[value->end];
      a->starting[value->start] = a->ending[value->end] = i + 1;
   }

   for (unsigned i = shader->num_blocks; i-- > 0;) {
      gen_foreach_instr_reverse_safe(&shader->blocks[i], instr) {
         position--;

         gen_foreach_value_ref(instr, ref) {
            a->next_access[position][operand_index(instr, ref)] =
               a->p.values[ref->value].next_access;
         }

         gen_foreach_value_ref(instr, ref)
            a->p.values[ref->value].next_access = position;
      }
   }
}

static bool
is_free(const struct gen_places *p, unsigned unit, unsigned units)
{
   for (unsigned i = unit; i < unit + units; i++) {
      if (p->owners[i] != GEN_OWNER_FREE)
         return false;
   }

   return true;
}

/* Returns one of the entries whose places are still taken, if there is any. */
static const struct entry *
fill_free_targets(struct gen_places *p, const struct snapshot *snapshot)
{
   const struct entry *blocked;
   bool progress;

   do {
      blocked = NULL;
      progress = false;

      for (unsigned i = 0; i < snapshot->count; i++) {
         const struct entry *entry = &snapshot->entries[i];

         if (p->values[entry->value].unit == entry->unit ||
             gen_value(p->shader, entry->value)->end < p->position)
            continue;

         if (is_free(p, entry->unit, gen_value_units(p, entry->value))) {
            gen_places_put(p, entry->value, entry->unit);
            progress = true;
         } else {
            blocked = entry;
         }
      }
   } while (progress && blocked);

   return blocked;
}

static void
restore(struct allocate *a)
{
   struct gen_places *p = &a->p;
   const struct snapshot *snapshot = a->snapshot;
   const struct entry *end = snapshot->entries + snapshot->count;
   uint32_t resident[GEN_FILE_UNITS];
   const unsigned count = gen_places_list(p, resident);

   for (const struct entry *entry = snapshot->entries; entry < end; entry++)
      a->targets[entry->value] = entry->unit;

   for (unsigned i = 0; i < count; i++) {
      if (!a->targets[resident[i]] &&
          gen_value(p->shader, resident[i])->start <=
             snapshot->construct->start)
         gen_places_spill(p, resident[i]);
   }

   for (const struct entry *entry; (entry = fill_free_targets(p, snapshot));) {
      gen_places_clear(p, entry->unit, gen_value_units(p, entry->value));
      gen_places_put(p, entry->value, entry->unit);
   }

   for (const struct entry *entry = snapshot->entries; entry < end; entry++) {
      a->targets[entry->value] = 0;
      p->values[entry->value].saved &= entry->saved;
   }
}

static int
excess_bytes(const struct gen_places *p, const struct gen_construct *construct)
{
   return (int)(construct->max_pressure + SLACK_BYTES) -
          (int)(p->spilled_bytes + p->num_regs * GEN_REG);
}

/* Spills values that a construct does not use, until the rest fit. */
static void
spill_unused(struct gen_places *p, const struct gen_construct *construct)
{
   const uint32_t fixed = construct->has_jump ? construct->parent->start : 0;

   while (excess_bytes(p, construct) > 0) {
      uint32_t resident[GEN_FILE_UNITS], furthest = construct->end, victim = 0;
      const unsigned count = gen_places_list(p, resident);

      for (unsigned i = 0; i < count; i++) {
         const struct gen_value *value = gen_value(p->shader, resident[i]);
         const uint32_t next = p->values[resident[i]].next_access;

         if (next > furthest && value->start > fixed &&
             value->bytes >= GEN_REG) {
            furthest = next;
            victim = resident[i];
         }
      }

      if (furthest == construct->end)
         break;

      gen_places_spill(p, victim);
   }
}

/* Fills values that a loop uses once before it, as far as they fit. */
static void
fill_used(struct gen_places *p, const struct gen_construct *loop,
          struct gen_block *block)
{
   for (uint32_t position = loop->start; position < loop->end; block++) {
      gen_foreach_instr(block, instr) {
         position++;

         gen_foreach_value_ref(instr, ref) {
            const struct gen_place *place = &p->values[ref->value];
            const unsigned units = gen_value_units(p, ref->value);

            if (place->unit || !place->saved ||
                excess_bytes(p, loop) + (int)(units * GEN_UNIT) > 0)
               continue;

            const unsigned unit = gen_places_find(p, ref->value);
            if (unit)
               gen_places_put(p, ref->value, unit);
         }
      }
   }
}

static void
begin_construct(struct allocate *a, const struct gen_construct *construct,
                struct gen_block *first_block)
{
   struct gen_places *p = &a->p;

   if (construct->has_jump)
      restore(a);

   spill_unused(p, construct);

   for (uint32_t i = a->starting[p->position]; i; i = a->next_starting[i - 1]) {
      const unsigned unit = construct->has_jump ? gen_places_find(p, i - 1)
                                                : gen_places_make(p, i - 1);

      if (unit)
         gen_places_put(p, i - 1, unit);
      else
         gen_places_start_spilled(p, i - 1);
   }

   if (construct->is_loop && p->spilled_bytes)
      fill_used(p, construct, first_block);

   uint32_t resident[GEN_FILE_UNITS];
   const unsigned count = gen_places_list(p, resident);
   struct snapshot *snapshot =
      ralloc_size(a->targets, sizeof(*snapshot) + count * sizeof(struct entry));

   *snapshot = (struct snapshot){a->snapshot, construct, count};
   a->snapshot = snapshot;

   for (unsigned i = 0; i < count; i++) {
      struct gen_place *place = &p->values[resident[i]];

      place->saved &=
         gen_value(p->shader, resident[i])->last_write < construct->start;
      snapshot->entries[i] =
         (struct entry){resident[i], place->unit, place->saved};
   }
}

static void
visit_marker(struct allocate *a, struct gen_block *block,
             const struct gen_instr *marker)
{
   if (marker->op == GEN_OP_IF || marker->op == GEN_OP_LOOP) {
      begin_construct(a, marker->construct, block + 1);
      return;
   }

   restore(a);

   if (marker->op == GEN_OP_END_IF || marker->op == GEN_OP_END_LOOP) {
      struct snapshot *closed = a->snapshot;

      a->snapshot = closed->parent;
      ralloc_free(closed);
   }
}

static bool
place_operands(struct gen_places *p, struct gen_instr *instr)
{
   bool placed = true;

   gen_foreach_value_ref(instr, ref)
      p->values[ref->value].pinned = true;

   gen_foreach_value_ref(instr, ref) {
      if (!p->values[ref->value].unit) {
         const unsigned unit = gen_places_make(p, ref->value);

         if (unit)
            gen_places_put(p, ref->value, unit);
         else
            placed = false;
      }
   }

   gen_foreach_value_ref(instr, ref)
      p->values[ref->value].pinned = false;

   return placed;
}

static void
visit_instr(struct allocate *a, struct gen_instr *instr)
{
   struct gen_places *p = &a->p;

   /* The operands can lie so that they leave no gap wide enough for another.
    * In empty registers they all fit.
    */
   if (!place_operands(p, instr)) {
      uint32_t resident[GEN_FILE_UNITS];

      for (unsigned i = gen_places_list(p, resident); i-- > 0;)
         gen_places_spill(p, resident[i]);

      p->next_reg = 0;
      if (!place_operands(p, instr))
         gen_fail(p->shader, "internal error: operands exceed the registers");
   }

   gen_foreach_value_ref(instr, ref) {
      struct gen_place *place = &p->values[ref->value];

      ref->location = place->unit * GEN_UNIT;
      place->next_access =
         a->next_access[p->position][operand_index(instr, ref)];
      place->saved &= ref != &instr->dst;
   }
}

static void
release_ended(struct allocate *a, const struct gen_instr *instr)
{
   struct gen_places *p = &a->p;
   bool reads_payload = !instr || instr->op == GEN_OP_END_LOOP;

   for (uint32_t i = a->ending[p->position]; instr && i;
        i = a->next_ending[i - 1])
      gen_places_release(p, i - 1);

   for (unsigned i = 0; instr && i < ARRAY_SIZE(instr->src); i++) {
      reads_payload |= instr->src[i].file == GEN_FILE_FIXED ||
                       instr->src[i].file == GEN_FILE_INDIRECT;
   }

   if (!reads_payload || a->starved)
      return;

   for (unsigned r = 1; r < p->shader->payload_regs; r++) {
      if (p->shader->payload_end[r] == p->position)
         gen_places_set_owner(p, r * GEN_REG_UNITS, GEN_REG_UNITS,
                              GEN_OWNER_FREE);
   }
}

/* What the hungriest instruction needs, with the gaps that alignment leaves. */
static unsigned
fewest_regs(struct gen_shader *shader)
{
   unsigned most = 0;

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         unsigned regs = 0;

         gen_foreach_value_ref(instr, ref) {
            const unsigned bytes = gen_value(shader, ref->value)->bytes;

            regs += align(DIV_ROUND_UP(bytes, GEN_REG), 2);
         }

         most = MAX2(most, regs);
      }
   }

   /* Banks can cost a register at each end, and scalars one between. */
   return shader->payload_regs + most + 3;
}

void
gen_allocate(struct gen_shader *shader, bool starved)
{
   gen_compute_intervals(shader);

   const unsigned num_values = gen_num_values(shader);
   const unsigned capacity = gen_allocatable_bytes(shader->isa);
   struct allocate *a = rzalloc(NULL, struct allocate);
   struct gen_places *p = &a->p;

   a->starved = starved;
   a->next_access =
      ralloc_array_size(a, sizeof(*a->next_access), shader->num_positions);
   a->starting = rzalloc_array(a, uint32_t, shader->num_positions);
   a->ending = rzalloc_array(a, uint32_t, shader->num_positions);
   a->next_starting = ralloc_array(a, uint32_t, num_values);
   a->next_ending = ralloc_array(a, uint32_t, num_values);
   a->targets = rzalloc_array(a, uint16_t, num_values);

   p->shader = shader;
   p->values = rzalloc_array(a, struct gen_place, num_values);
   p->num_regs = capacity / GEN_REG;
   if (starved)
      p->num_regs = MIN2(p->num_regs, fewest_regs(shader));
   p->rotate = shader->max_pressure < p->num_regs * GEN_REG * 2 / 3;

   for (unsigned i = 0; i < ARRAY_SIZE(p->free_slots); i++)
      util_dynarray_init(&p->free_slots[i], a);

   const unsigned payload_units = shader->payload_regs * GEN_REG_UNITS;
   gen_places_set_owner(p, 0, GEN_FILE_UNITS, GEN_OWNER_RESERVED);
   gen_places_set_owner(p, payload_units,
                        p->num_regs * GEN_REG_UNITS - payload_units,
                        GEN_OWNER_FREE);
   gen_banks_find_rivals(p, a);
   index_values(a);
   release_ended(a, NULL);

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         p->position++;
         p->b = gen_before(shader, instr);

         if (gen_is_marker(instr))
            visit_marker(a, block, instr);
         else
            visit_instr(a, instr);

         release_ended(a, instr);
      }
   }

   shader->kernel->code.stats.registers =
      MIN2(DIV_ROUND_UP(shader->max_pressure, GEN_REG), p->num_regs);
   shader->kernel->code.scratch_size = p->scratch_regs * GEN_REG;
   ralloc_free(a);
}
