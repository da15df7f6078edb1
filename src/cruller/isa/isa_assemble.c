/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lays out a program: compacts what it can, then encodes the branches, whose
 * distances are known only by then.
 *
 * Branches keep their full length, so that one pass settles every offset.
 */

#include <string.h>

#include "isa_layout.h"

/* Returns the length, or 0. */
static unsigned
emit(const struct isa_info *isa, const struct isa_inst *inst, bool compact,
     uint8_t *out)
{
   struct isa_word word;

   if (!isa_encode_word(isa, inst, &word))
      return 0;

   /* A split send's fields are not where the tables expect them. */
   if (compact && !isa_opcode_is(inst->opcode, ISA_OPF_BRANCH | ISA_OPF_SEND) &&
       inst->opcode != ISA_OP_DIM && isa_compact(isa, &word, out))
      return ISA_COMPACT_BYTES;

   memcpy(out, &word, ISA_INST_BYTES);
   return ISA_INST_BYTES;
}

static bool
move_jump(int32_t *jump, unsigned from, const uint32_t *offsets, unsigned count)
{
   const int64_t to = (int64_t)from + *jump / ISA_INST_BYTES;

   if (*jump % ISA_INST_BYTES || to < 0 || to > count)
      return false;

   *jump = (int32_t)(offsets[to] - offsets[from]);
   return true;
}

static bool
emit_branch(const struct isa_info *isa, struct isa_inst inst, unsigned index,
            const uint32_t *offsets, unsigned count, uint8_t *code)
{
   const unsigned from = inst.opcode == ISA_OP_CALLA ? 0 : index;

   return move_jump(&inst.jip, from, offsets, count) &&
          move_jump(&inst.uip, index, offsets, count) &&
          isa_encode(isa, &inst, code + offsets[index]);
}

size_t
isa_assemble(const struct isa_info *isa, const struct isa_inst *insts,
             unsigned count, bool compact, void *code, uint32_t *offsets)
{
   uint8_t *bytes = code;
   size_t size = 0;

   for (unsigned i = 0; i < count; i++) {
      const unsigned length = isa_opcode_is(insts[i].opcode, ISA_OPF_JIP)
                                 ? ISA_INST_BYTES
                                 : emit(isa, &insts[i], compact, bytes + size);
      if (!length)
         return 0;

      offsets[i] = size;
      size += length;
   }

   offsets[count] = size;

   for (unsigned i = 0; i < count; i++) {
      if (isa_opcode_is(insts[i].opcode, ISA_OPF_JIP) &&
          !emit_branch(isa, insts[i], i, offsets, count, bytes))
         return 0;
   }

   isa_dump(isa, insts, count, code, size);
   return size;
}
