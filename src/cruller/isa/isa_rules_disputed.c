/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Restrictions that a document or Mesa states, and that a driver which has run
 * on silicon breaks. The simulator cannot hold them against a program, but our
 * own code has never met a GPU and obeys them all.
 */

#include "isa_message.h"
#include "isa_rules.h"

static const char *
check_message(const struct isa_info *isa, const struct isa_message *m)
{
   const bool is_typed = m->op == ISA_MSG_TYPED_READ ||
                         m->op == ISA_MSG_TYPED_WRITE ||
                         m->op == ISA_MSG_TYPED_ATOMIC;

   /* lower_hdc_memory_logical_send in brw_lower_logical_sends.cpp */
   RULE(isa_message_is_stateless(m) && !m->a64 && !m->header,
        "a 32-bit stateless message should have a header");
   RULE(is_typed && m->header && isa->verx10 >= 110,
        "a typed message should have no header on Gen11");

   /* The fence's lowering in brw_fs_nir.cpp */
   RULE(m->op == ISA_MSG_FENCE && !m->returns && isa->verx10 >= 90,
        "a fence should commit from Gen9");
   return NULL;
}

const char *
isa_validate_cautiously(const struct isa_info *isa, const struct isa_inst *inst,
                        const struct isa_inst *previous)
{
   const char *broken = isa_check(isa, inst, previous, true);
   struct isa_message message;

   if (broken)
      return broken;

   /* BDW-WA p.12 */
   RULE(inst->opcode == ISA_OP_CSEL && isa->verx10 == 80 && !isa->atom,
        "csel should not be used on Broadwell");

   /* IGA's decoder refuses it. */
   RULE(isa_num_srcs(inst) == 2 && inst->src[1].file == ISA_FILE_ARF &&
           !isa_opcode_is(inst->opcode, ISA_OPF_SEND) && isa->verx10 < 110,
        "src1 should not be an architecture register");

   /* lower_mul_dword_inst in elk_fs.cpp. On Gen7 the instruction is sound, and
    * reads 16 bits of src1.
    */
   RULE(isa_is_dword_multiply(inst) && isa->verx10 >= 80 &&
           !isa->has_dword_multiply && isa_type_bytes(inst->dst.type) < 8,
        "a dword multiplication should be split on this GPU");

   return isa_message_of(isa, inst, &message) ? check_message(isa, &message)
                                              : NULL;
}
