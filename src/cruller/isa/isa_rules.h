/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the validator's files share.
 *
 * The hardware raises no exception for an illegal instruction, so each
 * restriction is one RULE here, under its source. "EU p.N" is a page of the Ivy
 * Bridge PRM, volume 4 part 3; "BDW-WA" is Broadwell's volume of workarounds;
 * file names are Mesa's, which quote the later PRMs.
 */

#pragma once

#include "isa_layout.h"

#define RULE(broken, text)                                                     \
   do {                                                                        \
      if (broken)                                                              \
         return (text);                                                        \
   } while (0)

/* A restriction that a driver which has run on silicon breaks. Its text says
 * "should". Only isa_validate_cautiously() holds a program to it.
 */
#define DISPUTED(s, broken, text) RULE((s)->cautious && (broken), text)

/* An instruction, and the facts about it that several rules need. */
struct isa_subject {
   const struct isa_info *isa;
   const struct isa_inst *inst;
   const struct isa_inst *previous;
   unsigned num_srcs;

   /* The widest source; bytes are computed as words. */
   unsigned exec_bytes;

   /* It has both half and float operands. */
   bool mixed_float;

   bool cautious;
};

const char *isa_check(const struct isa_info *isa, const struct isa_inst *inst,
                      const struct isa_inst *previous, bool cautious);

static inline bool
isa_is_dword_int(enum isa_type type)
{
   return type == ISA_TYPE_D || type == ISA_TYPE_UD;
}

static inline bool
isa_is_acc(const struct isa_operand *operand)
{
   return isa_is_arf(operand, ISA_ARF_ACC);
}

static inline bool
isa_is_dword_multiply(const struct isa_inst *inst)
{
   return inst->opcode == ISA_OP_MUL && isa_is_dword_int(inst->src[0].type) &&
          isa_is_dword_int(inst->src[1].type);
}

/* Bytes from a destination's first element to its next. */
static inline unsigned
isa_dst_pitch(const struct isa_operand *dst)
{
   return MAX2(dst->hstride, 1) * isa_type_bytes(dst->type);
}

/* Registers from a destination's first element to its last. */
static inline unsigned
isa_dst_registers(const struct isa_inst *inst)
{
   const unsigned last =
      inst->dst.subnr + (inst->exec_size - 1) * isa_dst_pitch(&inst->dst);

   return last / ISA_REG_BYTES + 1;
}

/* For instructions that compute: not for sends or branches. */
const char *isa_check_types(const struct isa_subject *s);
const char *isa_check_regions(const struct isa_subject *s);
