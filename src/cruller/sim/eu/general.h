/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The reference semantics of ALU instructions, a lane at a time. They serve
 * whatever has no quick handler, and the tests compare the two.
 */

#pragma once

#include "eu_private.h"

/* Integer arithmetic keeps every bit until the destination takes its part. */
typedef __int128 eu_integer;

/* One run of up to 32 lanes through an instruction. */
struct eu_lanes {
   struct eu_thread *thread;
   const struct eu_op *op;
   const struct isa_inst *inst;
   uint32_t mask;

   /* The bits of each source, sign-extended if its type is a signed integer.
    * An integer in the accumulator has 64.
    */
   uint64_t src[3][32];
   uint64_t dst[32];

   /* The implicit accumulator, before and after. */
   uint64_t acc[32];

   /* For sel, and for the conditional modifier. */
   uint32_t predicate, condition;
};

/* general_operands.c: false after a fault. */
bool eu_read_source(struct eu_lanes *lanes, unsigned index);
bool eu_write_destination(struct eu_lanes *lanes);
void eu_read_implicit_acc(struct eu_lanes *lanes);
void eu_write_implicit_acc(struct eu_lanes *lanes);

/* The type of a source's elements, vector immediates expanded. */
enum isa_type eu_element_type(const struct isa_operand *operand);

/* The nibble of a vector immediate that each of eight lanes takes. */
uint32_t eu_vector_nibbles(const struct isa_inst *inst,
                           const struct isa_operand *src);

/* general_integer.c and general_float.c each fill `dst`, `acc` and `condition`
 * for the lanes in the mask, by the kind of the sources.
 */
void eu_compute_integer(struct eu_lanes *lanes);
void eu_compute_float(struct eu_lanes *lanes);

/* Each converts a result to the destination's type, and tests it. */
void eu_deliver_integer(struct eu_lanes *lanes, unsigned lane,
                        eu_integer value);
void eu_deliver_float(struct eu_lanes *lanes, unsigned lane, double value,
                      bool flush);

/* For anything that compares: `order` is negative, zero or positive. */
static inline bool
eu_condition_holds(enum isa_condition condition, int order, bool unordered)
{
   switch (condition) {
   case ISA_COND_EQ:
      return !unordered && order == 0;
   case ISA_COND_NE:
      return unordered || order != 0;
   case ISA_COND_GT:
      return !unordered && order > 0;
   case ISA_COND_GE:
      return !unordered && order >= 0;
   case ISA_COND_LT:
      return !unordered && order < 0;
   case ISA_COND_LE:
      return !unordered && order <= 0;
   case ISA_COND_UNORDERED:
      return unordered;
   default:
      return false;
   }
}

static inline void
eu_deliver_comparison(struct eu_lanes *lanes, unsigned lane, bool holds)
{
   lanes->dst[lane] = lanes->acc[lane] = holds ? UINT64_MAX : 0;
   lanes->condition |= (uint32_t)holds << lane;
}
