/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Checks the invariants of gen_ir.h that hold between any two passes. */

#include "gen_passes.h"
#include "util/bitset.h"

static const char *
check_ref(const struct gen_shader *shader, const struct gen_instr *instr,
          const struct gen_ref *ref, const BITSET_WORD *written)
{
   if (ref->value >= gen_num_values(shader))
      return "a value does not exist";
   if (ref->offset + gen_ref_span(instr, ref) >
       gen_value(shader, ref->value)->bytes)
      return "an operand reaches past its value";
   if (gen_is_send(instr) && ref->offset % GEN_REG)
      return "a payload does not start a register";
   if (ref->offset % gen_type_bytes(*ref))
      return "an operand is misaligned";
   if (ref != &instr->dst && !BITSET_TEST(written, ref->value))
      return "a value is read before it is written";
   if (ref == &instr->dst && gen_has_modifiers(*ref))
      return "a destination has modifiers";

   return NULL;
}

static const char *
check_block(const struct gen_shader *shader, struct gen_block *block,
            BITSET_WORD *written)
{
   unsigned flags = 0;
   bool after_marker = false;

   gen_foreach_instr(block, instr) {
      if (gen_flags_read(instr) & ~flags)
         return "a flag is read that its block has not written";
      flags |= gen_flags_written(instr);

      if (after_marker && !gen_is_marker(instr) && !instr->is_transfer)
         return "an instruction follows a marker";
      after_marker |= gen_is_marker(instr);

      if (instr->exec_size == 1 && !instr->no_mask)
         return "a scalar instruction is masked";

      gen_foreach_value_ref(instr, ref) {
         const char *error =
            instr->is_transfer ? NULL : check_ref(shader, instr, ref, written);
         if (error)
            return error;
      }

      if (instr->dst.file == GEN_FILE_VALUE)
         BITSET_SET(written, instr->dst.value);
   }

   return NULL;
}

void
gen_validate(struct gen_shader *shader, const char *after)
{
   BITSET_WORD *written =
      rzalloc_array(NULL, BITSET_WORD, BITSET_WORDS(gen_num_values(shader)));

   gen_foreach_block(shader, block) {
      const char *error = check_block(shader, block, written);

      if (error)
         gen_fail(shader, "internal error: after %s, in block %u, %s", after,
                  block->index, error);
   }

   ralloc_free(written);
}
