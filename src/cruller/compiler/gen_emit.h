/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The machine's instructions, while they are being listed. */

#pragma once

#include "gen_ir.h"

struct gen_emitter {
   struct gen_shader *shader;

   /* Of struct isa_inst, and of each one's source line. */
   struct util_dynarray insts, lines;
   uint32_t line;

   /* The constructs that are open, and the jumps that wait for a target. */
   struct util_dynarray frames, to_join, to_loop_end;

   /* Of struct gen_outlined pointers: what is yet to be listed. */
   struct util_dynarray outlined;
};

static inline unsigned
gen_emit_count(const struct gen_emitter *e)
{
   return util_dynarray_num_elements(&e->insts, struct isa_inst);
}

static inline struct isa_inst *
gen_emitted(const struct gen_emitter *e, unsigned index)
{
   return (struct isa_inst *)e->insts.data + index;
}

/* Returns the instruction's index. */
static inline unsigned
gen_emit_inst(struct gen_emitter *e, const struct isa_inst *inst)
{
   util_dynarray_append(&e->insts, struct isa_inst, *inst);
   util_dynarray_append(&e->lines, uint32_t, e->line);
   return gen_emit_count(e) - 1;
}

void gen_emit_marker(struct gen_emitter *e, const struct gen_instr *marker);

/* Around outlined instructions: aims the jump to them, and jumps back. */
void gen_emit_enter(struct gen_emitter *e, const struct gen_outlined *outlined);
void gen_emit_leave(struct gen_emitter *e, const struct gen_outlined *outlined);
