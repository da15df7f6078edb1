/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An op's operands, and the shapes of handlers, for the files built with AVX2.
 */

#pragma once

#include "quick.h"
#include "vectors.h"

/* An instruction's lanes: the first register's worth, and the second's. */
struct pair {
   u32x8 low, high;
};

#define HANDLER(name)                                                          \
   const struct eu_op *eu_quick_##name(struct eu_thread *thread,               \
                                       const struct eu_op *op)

static ALWAYS_INLINE struct pair
load(struct eu_thread *thread, const struct eu_op *op, unsigned index,
     unsigned lane_bytes)
{
   const unsigned where = op->src[index];

   if (where & EU_SCALAR) {
      const void *from = where == EU_NOWHERE ? (const void *)&op->imm
                                             : eu_at(thread, where - EU_SCALAR);
      const u32x8 value = lane_bytes == 8 ? (u32x8)_mm256_broadcast_sd(from)
                                          : splat(eu_load32(from));

      return (struct pair){value, value};
   }

   const uint8_t *from = eu_at(thread, where);

   return (struct pair){load_vector(from), load_vector(from + op->step)};
}

static ALWAYS_INLINE void
store(struct eu_thread *thread, const struct eu_op *op, struct pair value,
      unsigned lane_bytes)
{
   const unsigned lanes = 32 / lane_bytes;
   const uint32_t mask = eu_enabled(thread, op);
   uint8_t *to = eu_at(thread, op->dst);

   if (likely(mask == BITFIELD_MASK(2 * lanes))) {
      store_vector(to, value.low);
      store_vector(to + 32, value.high);
   } else if (mask == 1) {
      const uint64_t first = ((u64x4)value.low)[0];

      memcpy(to, &first, lane_bytes);
   } else if (mask == BITFIELD_MASK(lanes)) {
      store_vector(to, value.low);
   } else {
      merge_vector(to, value.low, mask, lane_bytes);
      if (mask >> lanes)
         merge_vector(to + 32, value.high, mask >> lanes, lane_bytes);
   }
}

/* `expression` sees its sources as a and b, of the given vector type. */
#define APPLY(type, expression, x, y)                                          \
   ({                                                                          \
      UNUSED const type a = (type)(x), b = (type)(y);                          \
      (u32x8)(expression);                                                     \
   })

#define APPLY_TO_PAIRS(type, expression, x, y)                                 \
   (struct pair)                                                               \
   {                                                                           \
      APPLY(type, expression, (x).low, (y).low),                               \
         APPLY(type, expression, (x).high, (y).high)                           \
   }

/* `mode` is the member of the thread that has the floating-point mode. */
#define BINARY_IN(mode, name, type, expression)                                \
   HANDLER(name)                                                               \
   {                                                                           \
      const unsigned size = sizeof(((type){0})[0]);                            \
                                                                               \
      ENTER(mode);                                                             \
      const struct pair x = load(thread, op, 0, size);                         \
      const struct pair y = load(thread, op, 1, size);                         \
      store(thread, op, APPLY_TO_PAIRS(type, expression, x, y), size);         \
      LEAVE(mode);                                                             \
      return eu_next(thread, op);                                              \
   }

#define ENTER(mode) eu_switch_mxcsr_if(mode, thread->mxcsr, thread->mode)
#define LEAVE(mode) eu_switch_mxcsr_if(mode, thread->mode, thread->mxcsr)
#define eu_switch_mxcsr_if(mode, from, to)                                     \
   if (EU_OFFSET(mode) != EU_OFFSET(mxcsr))                                    \
   eu_switch_mxcsr(from, to)

#define BINARY(name, type, expression) BINARY_IN(mxcsr, name, type, expression)

#define UNARY_IN(mode, name, type, expression)                                 \
   HANDLER(name)                                                               \
   {                                                                           \
      const unsigned size = sizeof(((type){0})[0]);                            \
                                                                               \
      ENTER(mode);                                                             \
      const struct pair x = load(thread, op, 0, size);                         \
      store(thread, op, APPLY_TO_PAIRS(type, expression, x, x), size);         \
      LEAVE(mode);                                                             \
      return eu_next(thread, op);                                              \
   }

#define UNARY(name, type, expression) UNARY_IN(mxcsr, name, type, expression)
