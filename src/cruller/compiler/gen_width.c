/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Chooses the SIMD width, once, from the registers that the kernel takes at 16
 * lanes. Wider threads share each instruction's issue and all uniform work
 * among more lanes, and have more loads on the way, so the widest that does not
 * spill is best, as long as its lanes are busy.
 */

#include "gen_passes.h"

/* Left for the scheduler, and for the gaps between values. */
#define SPARE_BYTES_SIMD32 (12 * GEN_REG)

/* What the scheduler can take off the pressure, or is cheaper to spill than to
 * halve the lanes for.
 */
#define EXCESS_BYTES_SIMD16 (6 * GEN_REG)

/* Under nested divergent branches. More, and idle halves cost what SIMD32
 * gains.
 */
#define MAX_SPARSE_INSTRS 600

/* What an EU's other threads compute while one waits for a load. */
#define OPERATIONS_A_LOAD 12

/* The most bytes that would be live at once with twice the lanes. */
static unsigned
doubled_pressure(struct gen_shader *shader)
{
   int *changes = rzalloc_array(NULL, int, shader->num_positions + 1);
   bool *seen = rzalloc_array(changes, bool, gen_num_values(shader));
   unsigned most = 0;
   int added = 0;

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         if (instr->dst.file != GEN_FILE_VALUE || instr->no_mask ||
             seen[instr->dst.value])
            continue;

         const struct gen_value *value = gen_value(shader, instr->dst.value);

         seen[instr->dst.value] = true;
         changes[value->start] += value->bytes;
         changes[value->end + 1] -= value->bytes;
      }
   }

   for (unsigned i = 0; i < shader->num_positions; i++) {
      added += changes[i];
      most = MAX2(most, shader->pressure[i] + added);
   }

   ralloc_free(changes);
   return most;
}

static bool
is_sparse(const struct gen_construct *construct)
{
   unsigned branches = 0;

   /* The outermost is most often a test of bounds, which few lanes fail. */
   for (; construct && branches < 2; construct = construct->parent)
      branches += construct->divergent && !construct->is_loop;

   return branches == 2;
}

/* Lanes idle in a divergent loop until the last is done. That is a loss if the
 * loop keeps the EU busy and does not wait for memory, or if its lanes contend
 * for an atomic.
 */
static bool
leaves_lanes_idle(struct gen_shader *shader)
{
   unsigned sparse = 0;
   int balance = 0;

   gen_foreach_block(shader, block) {
      const struct gen_construct *loop = gen_innermost_loop(block->construct);

      if (is_sparse(block->construct))
         sparse += list_length(&block->instrs);
      if (!loop || !loop->divergent)
         continue;

      gen_foreach_instr(block, instr) {
         if (instr->message.op == ISA_MSG_ATOMIC &&
             instr->message.atomic == ISA_ATOMIC_CMPWR)
            return true;
         if (!gen_is_marker(instr))
            balance += gen_is_send(instr) ? -OPERATIONS_A_LOAD : 1;
      }
   }

   return balance > 0 || sparse > MAX_SPARSE_INSTRS;
}

/* Whether a loop's own values are too many, so that each turn would spill. */
static bool
has_crowded_loop(struct gen_shader *shader, unsigned room)
{
   uint32_t *counted = rzalloc_array(NULL, uint32_t, gen_num_values(shader));
   const struct gen_construct *current = NULL;
   unsigned carried = 0;

   gen_foreach_block(shader, block) {
      const struct gen_construct *loop = gen_innermost_loop(block->construct);

      if (!loop || loop->max_pressure <= room)
         continue;
      if (loop != current)
         carried = 0;
      current = loop;

      gen_foreach_instr(block, instr) {
         gen_foreach_value_ref(instr, ref) {
            const struct gen_value *value = gen_value(shader, ref->value);

            if (value->start <= loop->start &&
                counted[ref->value] != loop->start)
               carried += value->bytes;
            counted[ref->value] = loop->start;
         }
      }

      if (carried > room)
         break;
   }

   ralloc_free(counted);
   return carried > room;
}

unsigned
gen_choose_width(struct gen_shader *shader, unsigned widest)
{
   const unsigned room = gen_allocatable_bytes(shader->isa);

   gen_compute_intervals(shader);

   if (shader->max_pressure > room + EXCESS_BYTES_SIMD16 ||
       has_crowded_loop(shader, room))
      return 8;

   return widest == 32 &&
                doubled_pressure(shader) + SPARE_BYTES_SIMD32 <= room &&
                !leaves_lanes_idle(shader)
             ? 32
             : 16;
}
