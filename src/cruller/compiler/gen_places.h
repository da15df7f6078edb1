/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where each value is, at the point that the allocator has reached: in the
 * registers, in scratch or in both. Each change emits the code that makes it.
 *
 * That code ignores the execution mask. It keeps the lanes that wait elsewhere
 * as well as the active ones, so it is right anywhere in a program.
 */

#pragma once

#include "gen_builder.h"

/* The registers are handed out in dwords. */
#define GEN_UNIT       4
#define GEN_FILE_UNITS (GEN_FILE_BYTES / GEN_UNIT)
#define GEN_REG_UNITS  (GEN_REG / GEN_UNIT)

/* Owners of a unit that are not values. */
#define GEN_OWNER_FREE     UINT32_MAX
#define GEN_OWNER_RESERVED (UINT32_MAX - 1)

/* The largest value, in registers. */
#define GEN_MAX_VALUE_REGS 16

struct gen_place {
   /* The first unit, or 0, which is r0's, if it is not in the registers. */
   uint16_t unit;

   /* Whether scratch holds what it now is. */
   bool saved;

   /* An operand of the instruction at hand, which stays where it is. */
   bool pinned;

   /* Its first register in scratch plus one, or 0. */
   uint32_t slot;

   /* A scalar's byte within that register. */
   uint8_t slot_offset;

   uint32_t next_access;
};

struct gen_places {
   struct gen_shader *shader;
   struct gen_builder b;
   uint32_t position;

   struct gen_place *values;
   struct gen_rival **rivals;
   uint32_t owners[GEN_FILE_UNITS];

   /* For each register, its units that have an owner. */
   uint8_t taken[ISA_GRF_COUNT];
   unsigned num_regs;

   /* With registers to spare, searches go on from where the last one ended, so
    * that a payload is not overwritten while its message is on the way.
    */
   bool rotate;
   unsigned next_reg;

   /* Slots of scratch that are free again, by their size in registers. */
   struct util_dynarray free_slots[GEN_MAX_VALUE_REGS + 1];
   unsigned scratch_regs;

   /* The size of the live values that are in scratch alone. */
   unsigned spilled_bytes;
};

static inline bool
gen_owner_is_value(uint32_t owner)
{
   return owner < GEN_OWNER_RESERVED;
}

static inline unsigned
gen_value_units(const struct gen_places *p, unsigned value)
{
   return gen_value(p->shader, value)->bytes / GEN_UNIT;
}

void gen_places_set_owner(struct gen_places *p, unsigned unit, unsigned count,
                          uint32_t owner);

/* Lists the values in the registers, and returns how many they are. */
unsigned gen_places_list(const struct gen_places *p,
                         uint32_t values[GEN_FILE_UNITS]);

/* The first unit of a free place for a value, or 0. */
unsigned gen_places_find(struct gen_places *p, unsigned value);

/* The same, made free at the least cost if none is. 0 if pinned values leave no
 * such place.
 */
unsigned gen_places_make(struct gen_places *p, unsigned value);

/* Frees a place: its values move if there is room, and are spilled if not. */
void gen_places_clear(struct gen_places *p, unsigned unit, unsigned units);

/* Puts a value in a free place, bringing its contents if it has any yet. */
void gen_places_put(struct gen_places *p, unsigned value, unsigned unit);

/* Leaves a value in scratch alone. */
void gen_places_spill(struct gen_places *p, unsigned value);

/* Starts a value with no contents in scratch. */
void gen_places_start_spilled(struct gen_places *p, unsigned value);

void gen_places_release(struct gen_places *p, unsigned value);

void gen_banks_find_rivals(struct gen_places *p, void *mem_ctx);

/* Positive if a value should start in an odd register, negative if even. */
int gen_banks_preference(const struct gen_places *p, unsigned value);
