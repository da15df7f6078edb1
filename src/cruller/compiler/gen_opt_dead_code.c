/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Removes instructions whose results nothing reads. Selection makes many: it
 * computes each boolean in a register, and again in a flag where one is used.
 *
 * NIR has already removed dead phis, so one backward walk is enough.
 */

#include "gen_builder.h"
#include "gen_passes.h"
#include "util/bitset.h"

static bool
is_needed(const struct gen_shader *shader, const BITSET_WORD *used,
          struct gen_ref dst)
{
   if (dst.file != GEN_FILE_VALUE)
      return dst.file != GEN_FILE_NULL;

   return BITSET_TEST(used, dst.value) || gen_value(shader, dst.value)->is_web;
}

void
gen_opt_dead_code(struct gen_shader *shader)
{
   BITSET_WORD *used =
      rzalloc_array(NULL, BITSET_WORD, BITSET_WORDS(gen_num_values(shader)));

   for (unsigned i = shader->num_blocks; i-- > 0;) {
      unsigned live_flags = 0;

      gen_foreach_instr_reverse_safe(&shader->blocks[i], instr) {
         const unsigned flags = gen_flags_written(instr);

         if (!is_needed(shader, used, instr->dst) && !gen_is_marker(instr) &&
             !instr->writes && !instr->is_boundary) {
            if (!(flags & live_flags)) {
               list_del(&instr->link);
               continue;
            }

            instr->dst = gen_null(instr->dst.type);
         }

         live_flags = (live_flags & ~flags) | gen_flags_read(instr);

         gen_foreach_src(instr, ref) {
            if (ref->file == GEN_FILE_VALUE)
               BITSET_SET(used, ref->value);
         }
      }
   }

   ralloc_free(used);
}
