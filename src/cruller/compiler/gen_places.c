/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Finds places in the registers and in scratch, and moves values among them. */

#include "gen_places.h"

#include <math.h>

/* The most that one move or one scratch message is given. */
#define CHUNK_BYTES (2 * GEN_REG)

void
gen_places_set_owner(struct gen_places *p, unsigned unit, unsigned count,
                     uint32_t owner)
{
   for (unsigned i = unit; i < unit + count; i++) {
      const uint8_t bit = 1 << (i % GEN_REG_UNITS);

      p->owners[i] = owner;
      if (owner == GEN_OWNER_FREE)
         p->taken[i / GEN_REG_UNITS] &= ~bit;
      else
         p->taken[i / GEN_REG_UNITS] |= bit;
   }
}

unsigned
gen_places_list(const struct gen_places *p, uint32_t values[GEN_FILE_UNITS])
{
   unsigned count = 0;

   for (unsigned unit = 0; unit < GEN_FILE_UNITS;) {
      const uint32_t owner = p->owners[unit];

      if (gen_owner_is_value(owner)) {
         values[count++] = owner;
         unit += gen_value_units(p, owner);
      } else {
         unit += p->taken[unit / GEN_REG_UNITS] ? 1 : GEN_REG_UNITS;
      }
   }

   return count;
}

/* Scalars gather at the top, and fill a register before they start another. */
static unsigned
find_scalar(const struct gen_places *p, unsigned units)
{
   unsigned empty = 0;

   for (unsigned reg = p->num_regs; reg-- > 0;) {
      if (!p->taken[reg]) {
         empty = MAX2(empty, reg);
      } else if (p->taken[reg] != UINT8_MAX) {
         for (unsigned i = 0; i < GEN_REG_UNITS; i += units) {
            if (!(p->taken[reg] & BITFIELD_RANGE(i, units)))
               return reg * GEN_REG_UNITS + i;
         }
      }
   }

   return empty * GEN_REG_UNITS;
}

/* Tries every `step`-th register, up or down, as the first of a run. */
static unsigned
find_regs(const struct gen_places *p, int first, int step, int regs)
{
   for (int reg = first; reg >= 0 && reg + regs <= (int)p->num_regs;
        reg += step) {
      int free = 0;

      while (free < regs && !p->taken[reg + free])
         free++;

      if (free == regs)
         return reg;
   }

   return 0;
}

unsigned
gen_places_find(struct gen_places *p, unsigned value)
{
   const unsigned units = gen_value_units(p, value);

   if (units < GEN_REG_UNITS)
      return find_scalar(p, units);

   /* Pairs leave no single registers between them if those that start even
    * gather at the bottom, and those that start odd at the top.
    */
   const int regs = (int)units / GEN_REG_UNITS;
   const int preference = gen_banks_preference(p, value);
   const int step = regs % 2 && !preference ? 1 : 2;
   unsigned reg = 0;

   if (preference > 0)
      reg = find_regs(p, ((int)p->num_regs - regs - 1) | 1, -2, regs);
   if (!reg && p->rotate)
      reg = find_regs(p, (int)align(p->next_reg, step), step, regs);
   if (!reg)
      reg = find_regs(p, 0, step, regs);
   if (!reg)
      reg = find_regs(p, 0, 1, regs);

   if (preference <= 0)
      p->next_reg = reg + regs;

   return reg * GEN_REG_UNITS;
}

/* Values that are small, already saved and not needed soon cost the least. */
static float
clearing_cost(const struct gen_places *p, unsigned unit, unsigned units)
{
   float cost = 0;

   for (unsigned i = unit; i < unit + units;) {
      const uint32_t owner = p->owners[i];

      if (owner == GEN_OWNER_FREE) {
         i++;
         continue;
      }

      if (owner == GEN_OWNER_RESERVED || p->values[owner].pinned)
         return INFINITY;

      const struct gen_place *place = &p->values[owner];
      const unsigned size = gen_value_units(p, owner);

      cost += (float)(MAX2(size, GEN_REG_UNITS) * (place->saved ? 2 : 3)) /
              (float)(place->next_access - p->position + 1);
      i = place->unit + size;
   }

   return cost;
}

unsigned
gen_places_make(struct gen_places *p, unsigned value)
{
   const unsigned units = gen_value_units(p, value);
   unsigned best = gen_places_find(p, value);
   float best_cost = INFINITY;

   if (best)
      return best;

   for (unsigned unit = 0; unit + units <= p->num_regs * GEN_REG_UNITS;
        unit += MIN2(units, GEN_REG_UNITS)) {
      const float cost = clearing_cost(p, unit, units);

      if (cost < best_cost) {
         best = unit;
         best_cost = cost;
      }
   }

   if (best)
      gen_places_clear(p, best, units);

   return best;
}

static void
replace_owner(struct gen_places *p, unsigned unit, unsigned units, uint32_t old,
              uint32_t new)
{
   for (unsigned i = unit; i < unit + units; i++) {
      if (p->owners[i] == old)
         gen_places_set_owner(p, i, 1, new);
   }
}

void
gen_places_clear(struct gen_places *p, unsigned unit, unsigned units)
{
   for (unsigned i = unit; i < unit + units; i++) {
      const uint32_t owner = p->owners[i];

      if (!gen_owner_is_value(owner))
         continue;

      replace_owner(p, unit, units, GEN_OWNER_FREE, GEN_OWNER_RESERVED);

      const unsigned elsewhere = gen_places_find(p, owner);
      if (elsewhere)
         gen_places_put(p, owner, elsewhere);
      else
         gen_places_spill(p, owner);
   }

   gen_places_set_owner(p, unit, units, GEN_OWNER_FREE);
}

static void
emit_move(struct gen_places *p, unsigned to, unsigned from, unsigned bytes)
{
   for (unsigned done = 0; done < bytes; done += CHUNK_BYTES) {
      const unsigned lanes = MIN2(bytes - done, CHUNK_BYTES) / GEN_UNIT;

      gen_mov(gen_unmasked(p->b, lanes),
              gen_fixed(ISA_TYPE_UD, to + done, GEN_UNIT),
              gen_fixed(ISA_TYPE_UD, from + done, GEN_UNIT))
         ->is_transfer = true;
   }
}

static unsigned
staging(const struct gen_places *p)
{
   return gen_allocatable_bytes(p->shader->isa);
}

static void
emit_scratch(struct gen_places *p, bool write, unsigned slot, unsigned offset,
             unsigned bytes)
{
   struct cruller_code_stats *stats = &p->shader->kernel->code.stats;

   for (unsigned done = 0; done < bytes; done += CHUNK_BYTES) {
      const unsigned regs = MIN2(bytes - done, CHUNK_BYTES) / GEN_REG;
      const struct gen_builder b = gen_unmasked(p->b, regs * GEN_REG_UNITS);
      const struct gen_ref data = gen_fixed(ISA_TYPE_UD, offset + done, 4);
      struct isa_message message = {
         .op = write ? ISA_MSG_SCRATCH_WRITE : ISA_MSG_SCRATCH_READ,
         .header = true,
         .mlen = 1,
         .count = regs,
         .offset = slot - 1 + done / GEN_REG,
      };
      struct gen_instr *send;

      if (!write) {
         message.rlen = regs;
         send = gen_send(b, message, data, gen_r0(), GEN_NONE);
      } else if (p->shader->isa->has_split_send) {
         message.ex_mlen = regs;
         send = gen_send(b, message, GEN_NONE, gen_r0(), data);
      } else {
         emit_move(p, staging(p), 0, GEN_REG);
         emit_move(p, staging(p) + GEN_REG, data.offset, regs * GEN_REG);
         message.mlen += regs;
         send = gen_send(b, message, GEN_NONE,
                         gen_fixed(ISA_TYPE_UD, staging(p), 4), GEN_NONE);
      }

      send->is_transfer = true;
      stats->spills += write;
      stats->fills += !write;
   }
}

static unsigned
value_regs(const struct gen_places *p, unsigned value)
{
   return DIV_ROUND_UP(gen_value(p->shader, value)->bytes, GEN_REG);
}

static void
assign_slot(struct gen_places *p, unsigned value)
{
   struct gen_place *place = &p->values[value];
   struct util_dynarray *free_slots = &p->free_slots[value_regs(p, value)];

   if (place->slot)
      return;

   place->slot_offset = place->unit % GEN_REG_UNITS * GEN_UNIT;

   if (free_slots->size) {
      place->slot = util_dynarray_pop(free_slots, uint32_t);
   } else {
      place->slot = p->scratch_regs + 1;
      p->scratch_regs += value_regs(p, value);
   }
}

void
gen_places_put(struct gen_places *p, unsigned value, unsigned unit)
{
   struct gen_place *place = &p->values[value];
   const unsigned bytes = gen_value(p->shader, value)->bytes;

   if (place->unit) {
      emit_move(p, unit * GEN_UNIT, place->unit * GEN_UNIT, bytes);
      gen_places_set_owner(p, place->unit, bytes / GEN_UNIT, GEN_OWNER_FREE);
   } else if (place->saved) {
      p->spilled_bytes -= bytes;

      if (bytes < GEN_REG) {
         emit_scratch(p, false, place->slot, staging(p), GEN_REG);
         emit_move(p, unit * GEN_UNIT, staging(p) + place->slot_offset, bytes);
      } else {
         emit_scratch(p, false, place->slot, unit * GEN_UNIT, bytes);
      }
   }

   place->unit = unit;
   gen_places_set_owner(p, unit, bytes / GEN_UNIT, value);
}

/* Sees that scratch holds a value that is in the registers. */
static void
save(struct gen_places *p, unsigned value)
{
   struct gen_place *place = &p->values[value];
   const unsigned bytes = gen_value(p->shader, value)->bytes;
   unsigned from = place->unit * GEN_UNIT;

   if (place->saved)
      return;

   assign_slot(p, value);

   /* A scalar goes with its whole register, and always at the same byte. */
   if (from % GEN_REG != place->slot_offset) {
      emit_move(p, GEN_FILE_BYTES - GEN_REG + place->slot_offset, from, bytes);
      from = GEN_FILE_BYTES - GEN_REG;
   }

   emit_scratch(p, true, place->slot, from - from % GEN_REG,
                align(bytes, GEN_REG));
   place->saved = true;
}

void
gen_places_spill(struct gen_places *p, unsigned value)
{
   struct gen_place *place = &p->values[value];

   save(p, value);
   gen_places_set_owner(p, place->unit, gen_value_units(p, value),
                        GEN_OWNER_FREE);
   place->unit = 0;
   p->spilled_bytes += gen_value(p->shader, value)->bytes;
}

void
gen_places_start_spilled(struct gen_places *p, unsigned value)
{
   assign_slot(p, value);
   p->values[value].saved = true;
   p->spilled_bytes += gen_value(p->shader, value)->bytes;
}

void
gen_places_release(struct gen_places *p, unsigned value)
{
   const struct gen_place *place = &p->values[value];

   if (place->unit)
      gen_places_set_owner(p, place->unit, gen_value_units(p, value),
                           GEN_OWNER_FREE);
   else
      p->spilled_bytes -= gen_value(p->shader, value)->bytes;

   if (place->slot)
      util_dynarray_append(&p->free_slots[value_regs(p, value)], uint32_t,
                           place->slot);

   p->values[value] = (struct gen_place){0};
}
