/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The steps that quick_lower*.c share.
 */

#pragma once

#include "util/u_math.h"

#include "general.h"
#include "quick.h"

struct value {
   /* An offset into the thread, perhaps with EU_SCALAR, or EU_NOWHERE. */
   uint16_t where;
   uint64_t imm;

   /* The op that made it in a temporary, plus one. */
   unsigned maker;
};

struct lowering {
   struct eu_builder *builder;
   const struct isa_inst *inst;
   const struct isa_info *isa;

   /* Whether lanes have 64 bits. */
   bool wide;
   unsigned temps;
   bool failed;
};

static inline struct value
immediate(uint64_t bits)
{
   return (struct value){.where = EU_NOWHERE, .imm = bits};
}

static inline struct value
give_up(struct lowering *l)
{
   l->failed = true;
   return immediate(0);
}

static inline unsigned
count_ops(const struct lowering *l)
{
   return util_dynarray_num_elements(&l->builder->ops, struct eu_op);
}

static inline struct eu_op *
last_op(const struct lowering *l)
{
   return l->builder->out_of_memory
             ? &l->builder->discarded
             : util_dynarray_top_ptr(&l->builder->ops, struct eu_op);
}

#define BY_WIDTH(l, name) ((l)->wide ? eu_quick_##name##64 : eu_quick_##name)

static inline bool
has_modifiers(const struct isa_operand *src)
{
   return src->negate || src->abs;
}

enum order {
   ORDER_SIGNED,
   ORDER_UNSIGNED,
   ORDER_FLOAT,
};

/* Emits an op that fills a new temporary, in every lane. */
struct value quick_binary(struct lowering *l, eu_handler *run, struct value a,
                          struct value b);

struct value quick_unary(struct lowering *l, eu_handler *run, struct value a);

/* Gives the last op the instruction's own mask, and a destination. */
struct eu_op *quick_make_final(struct lowering *l, unsigned where);

/* Takes elements of this type, `shift` bits into each lane. */
struct value quick_get_field(struct lowering *l, eu_handler *run,
                             struct value from, enum isa_type type,
                             unsigned shift);

/* A source without its modifiers, in 64-bit lanes if its type is so wide, and
 * otherwise extended to 32-bit ones.
 */
struct value quick_fetch(struct lowering *l, const struct isa_operand *src);

struct value quick_widen(struct lowering *l, eu_handler *run,
                         struct value dwords);

/* From 64-bit lanes to 32-bit ones, in which the instruction then goes on. */
struct value quick_narrow(struct lowering *l, eu_handler *run,
                          struct value qwords);

/* Sets the flags under the instruction's mask, and fills a temporary. */
struct value quick_compare(struct lowering *l, enum order order, struct value a,
                           struct value b);

struct value quick_select_by_flag(struct lowering *l, struct value a,
                                  struct value b);

struct value quick_from_halves(struct lowering *l, struct value halves);

/* Saturates lanes to the destination's type. */
struct value quick_clamp(struct lowering *l, struct value value,
                         bool is_signed);

struct value quick_integer_operation(struct lowering *l);

struct value quick_float_operation(struct lowering *l);

/* Returns where the value is afterwards, in the instruction's lanes. */
struct value quick_write_destination(struct lowering *l, struct value value);
