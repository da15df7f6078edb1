/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Integers of any width, on the widths that NIR has.
 *
 * One bit is a boolean. Up to 64 bits are one part of the next size that NIR
 * has; more are 32-bit words, lowest first. Spare bits are always zero.
 */

#pragma once

#include "translator.h"

#define INTEGER_MAX_WIDTH 16384

struct integer {
   unsigned width;
   nir_def **parts;
};

static inline bool
integer_is_native(unsigned width)
{
   return width == 8 || width == 16 || width == 32 || width == 64;
}

static inline unsigned
integer_num_words(unsigned width)
{
   return DIV_ROUND_UP(width, 32);
}

static inline unsigned
integer_num_parts(unsigned width)
{
   return width <= 64 ? 1 : integer_num_words(width);
}

static inline unsigned
integer_part_size(unsigned width)
{
   if (width == 1)
      return 1;
   return width <= 64 ? MAX2(util_next_power_of_two(width), 8) : 32;
}

/* An element of a vector of them. */
static inline struct integer
integer_at(nir_def **parts, unsigned width, unsigned index)
{
   return (struct integer){width,
                           parts + (size_t)index * integer_num_parts(width)};
}

static inline void
integer_put(nir_def **parts, unsigned index, struct integer value)
{
   unsigned count = integer_num_parts(value.width);

   for (unsigned i = 0; i < count; i++)
      parts[index * count + i] = value.parts[i];
}

/* integers.c */
struct integer integer_get(struct translator *t, LLVMValueRef value);
struct integer integer_from_def(struct translator *t, nir_def *def);
struct integer integer_constant(struct translator *t, unsigned width,
                                uint64_t value);
nir_def **integer_words(struct translator *t, struct integer a);
struct integer integer_from_words(struct translator *t, unsigned width,
                                  nir_def **words);
struct integer integer_resize(struct translator *t, struct integer a,
                              unsigned width, bool is_signed);
struct integer integer_binary(struct translator *t, LLVMOpcode opcode,
                              struct integer x, struct integer y);
nir_def *integer_compare(struct translator *t, LLVMIntPredicate predicate,
                         struct integer x, struct integer y);
struct integer integer_select(struct translator *t, nir_def *condition,
                              struct integer x, struct integer y);
nir_def *integer_is_negative(struct translator *t, struct integer a);
struct integer integer_negate_if(struct translator *t, nir_def *condition,
                                 struct integer a);

/* wide_integers.c */
struct integer integer_wide_binary(struct translator *t, LLVMOpcode opcode,
                                   struct integer x, struct integer y);

/* bitcasts.c: a scalar or vector as one integer, and back. */
struct integer integer_pack(struct translator *t, LLVMTypeRef type,
                            nir_def **parts);
nir_def **integer_unpack(struct translator *t, LLVMTypeRef type,
                         struct integer bits);
