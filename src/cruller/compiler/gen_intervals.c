/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the positions between which each value needs a place, and so the
 * register pressure.
 *
 * A thread runs structured code in the order of its layout, both sides of a
 * divergent branch included, and only loops go back. One interval of that
 * order therefore covers a value's life along every logical and physical edge,
 * given two rules:
 *
 * - A value that lives past the end of a branch or loop is live from the start
 *   of that construct. Lanes that have left keep their results in it.
 * - A value that lives into a loop is live to its end.
 */

#include "gen_passes.h"

static uint32_t
extend_end(const struct gen_construct *construct, uint32_t start, uint32_t end)
{
   for (; construct && construct->start >= start;
        construct = construct->parent) {
      if (construct->is_loop)
         end = MAX2(end, construct->end);
   }

   return end;
}

static uint32_t
extend_start(const struct gen_construct *construct, uint32_t start,
             uint32_t end)
{
   for (; construct; construct = construct->parent) {
      if (end <
          (start < construct->middle ? construct->middle : construct->end))
         break;

      start = construct->start;
   }

   return start;
}

static void
place_marker(const struct gen_instr *marker, uint32_t position)
{
   struct gen_construct *construct = marker->construct;

   if (marker->op == GEN_OP_IF || marker->op == GEN_OP_LOOP) {
      construct->start = position;
      construct->max_pressure = 0;
   } else if (marker->op == GEN_OP_ELSE) {
      construct->middle = position;
   } else if (marker->op == GEN_OP_END_IF || marker->op == GEN_OP_END_LOOP) {
      construct->end = position;
   }
}

/* The innermost constructs of a value's first and last access. */
struct extent {
   const struct gen_construct *first, *last;
};

static void
find_accesses(struct gen_shader *shader, struct extent *values,
              struct extent *payload)
{
   uint32_t position = 0;

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         position++;
         if (gen_is_marker(instr))
            place_marker(instr, position);

         gen_foreach_ref(instr, ref) {
            if (ref->file == GEN_FILE_VALUE) {
               struct gen_value *value = gen_value(shader, ref->value);

               if (!value->start) {
                  value->start = position;
                  values[ref->value].first = block->construct;
               }

               value->end = position;
               values[ref->value].last = block->construct;
               if (ref == &instr->dst)
                  value->last_write = position;
            } else if (ref->file == GEN_FILE_FIXED ||
                       ref->file == GEN_FILE_INDIRECT) {
               const unsigned end = ref->offset + gen_ref_span(instr, ref);

               for (unsigned r = ref->offset / GEN_REG; r * GEN_REG < end;
                    r++) {
                  shader->payload_end[r] = position;
                  payload[r].last = block->construct;
               }
            }
         }
      }
   }

   shader->num_positions = position + 1;
}

static void
sum_pressure(struct gen_shader *shader)
{
   uint32_t position = 0;

   shader->max_pressure = 0;

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         position++;
         shader->pressure[position] += shader->pressure[position - 1];

         uint32_t pressure = shader->pressure[position];
         struct gen_construct *construct = block->construct;

         shader->max_pressure = MAX2(shader->max_pressure, pressure);
         if (construct && position == construct->end) {
            pressure = MAX2(pressure, construct->max_pressure);
            construct->max_pressure = pressure;
            construct = construct->parent;
         }

         if (construct)
            construct->max_pressure = MAX2(construct->max_pressure, pressure);
      }
   }
}

void
gen_compute_intervals(struct gen_shader *shader)
{
   const unsigned num_values = gen_num_values(shader);
   struct extent *extents = rzalloc_array(NULL, struct extent, num_values);
   struct extent payload[ISA_GRF_COUNT] = {0};

   memset(shader->payload_end, 0, sizeof(shader->payload_end));
   util_dynarray_foreach(&shader->values, struct gen_value, value)
      value->start = value->end = 0;

   find_accesses(shader, extents, payload);

   /* First as the change at each position. */
   ralloc_free(shader->pressure);
   shader->pressure =
      rzalloc_array(shader, uint32_t, shader->num_positions + 1);

   for (unsigned i = 0; i < num_values; i++) {
      struct gen_value *value = gen_value(shader, i);

      if (!value->start)
         continue;

      value->start = extend_start(extents[i].first, value->start, value->end);
      value->end = extend_end(extents[i].last, value->start, value->end);
      shader->pressure[value->start] += value->bytes;
      shader->pressure[value->end + 1] -= value->bytes;
   }

   /* Spills may need the header in r0 anywhere. */
   shader->payload_end[0] = shader->num_positions - 1;

   for (unsigned r = 0; r < shader->payload_regs; r++) {
      shader->payload_end[r] =
         extend_end(payload[r].last, 0, shader->payload_end[r]);
      shader->pressure[0] += GEN_REG;
      shader->pressure[shader->payload_end[r] + 1] -= GEN_REG;
   }

   sum_pressure(shader);
   ralloc_free(extents);
}
