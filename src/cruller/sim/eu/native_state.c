/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps parts of the thread in the host's registers from one op to the next.
 *
 * A result stays in its vector register, and is stored only when the register
 * is needed, or the thread must be whole. One that is overwritten before then
 * is never stored.
 */

#include "native.h"

static bool
overlap(unsigned a, unsigned a_bytes, unsigned b, unsigned b_bytes)
{
   return a < b + b_bytes && b < a + a_bytes;
}

static void
store(struct native *n, const struct native_cache *cache, unsigned vector)
{
   const struct native_vector *held = &cache->vectors[vector];
   const unsigned opcode = held->bytes == 1   ? VPEXTRB_TO
                           : held->bytes == 2 ? VPEXTRW_TO
                           : held->bytes == 4 ? VMOVD_TO
                           : held->bytes == 8 ? VMOVD_TO | X86_WIDE
                                              : VMOVDQU32_TO;

   VECTOR(opcode, held->bytes, vector, 0, x86_memory(RBX, held->offset));
}

/* A load that is wider than the last store would have to wait for it. */
static void
load(struct native *n, unsigned vector, unsigned offset, unsigned bytes)
{
   const unsigned opcode = bytes == 1   ? VPBROADCASTB
                           : bytes == 2 ? VPBROADCASTW
                           : bytes == 4 ? VPBROADCASTD
                           : bytes == 8 ? VPBROADCASTQ
                                        : VMOVDQU32;

   VECTOR(opcode, bytes, vector, 0, x86_memory(RBX, offset));
}

static void
clean(struct native *n, unsigned vector)
{
   if (n->cache.dirty & BITFIELD_BIT(vector))
      store(n, &n->cache, vector);
   n->cache.dirty &= ~BITFIELD_BIT(vector);
}

static void
release(struct native *n, uint32_t vectors)
{
   n->cache.held &= ~vectors;
   n->cache.dirty &= ~vectors;
}

static unsigned
use(struct native *n, unsigned vector)
{
   n->pinned |= BITFIELD_BIT(vector);
   n->cache.vectors[vector].last_use = ++n->clock;
   return vector;
}

unsigned
native_vector(struct native *n)
{
   const struct native_vector *vectors = n->cache.vectors;
   const uint32_t idle = ~(n->cache.held | n->pinned);

   if (idle)
      return use(n, ffs((int)idle) - 1);

   unsigned oldest = ffs((int)~n->pinned) - 1;

   u_foreach_bit64(i, ~n->pinned) {
      if (vectors[i].last_use < vectors[oldest].last_use)
         oldest = i;
   }
   clean(n, oldest);
   release(n, BITFIELD_BIT(oldest));
   return use(n, oldest);
}

static uint32_t
find_overlapping(const struct native *n, unsigned offset, unsigned bytes)
{
   uint32_t found = 0;

   for (unsigned i = 0; i < NATIVE_VECTORS; i++) {
      const struct native_vector *held = &n->cache.vectors[i];

      found |= (uint32_t)overlap(held->offset, held->bytes, offset, bytes) << i;
   }
   return found & n->cache.held;
}

void
native_publish(struct native *n, unsigned offset, unsigned bytes)
{
   u_foreach_bit64(i, find_overlapping(n, offset, bytes))
      clean(n, i);
}

static void
forget_masks(struct native *n, unsigned offset, unsigned bytes)
{
   for (unsigned i = 0; i < NATIVE_MASKS; i++) {
      if (overlap(n->masks[i].offset, 4, offset, bytes))
         n->masks[i].lanes = 0;
   }
}

void
native_forget(struct native *n, unsigned offset, unsigned bytes)
{
   native_publish(n, offset, bytes);
   release(n, find_overlapping(n, offset, bytes));
   forget_masks(n, offset, bytes);
}

/* Instructions on 64-bit lanes take the halves of others' operands. */
static struct x86_operand
read_within_vector(struct native *n, unsigned offset, unsigned bytes)
{
   const uint32_t found = find_overlapping(n, offset, bytes);

   u_foreach_bit64(i, found) {
      const struct native_vector *held = &n->cache.vectors[i];

      if (held->offset == offset && held->bytes >= bytes)
         return x86_register(use(n, i));

      if (held->offset + 32u == offset && held->bytes >= 32 + bytes) {
         use(n, i);

         const struct x86_operand half = x86_register(native_vector(n));

         VECTOR(VEXTRACTI64X4_TO, 64, i, 0, half, 1);
         return half;
      }
   }

   u_foreach_bit64(i, found)
      clean(n, i);
   return x86_memory(RBX, offset);
}

static unsigned
to_register(struct native *n, struct x86_operand operand, unsigned bytes)
{
   if (operand.kind == X86_REGISTER)
      return operand.number;

   const unsigned vector = native_vector(n);

   load(n, vector, operand.offset, bytes);
   return vector;
}

struct x86_operand
native_read(struct native *n, unsigned offset, unsigned bytes)
{
   const uint32_t found = bytes == 64 ? find_overlapping(n, offset, bytes) : 0;

   if (!found)
      return read_within_vector(n, offset, bytes);

   const unsigned first = ffs((int)found) - 1;
   const struct native_vector *held = &n->cache.vectors[first];

   if (held->offset == offset && held->bytes == bytes)
      return x86_register(use(n, first));

   const unsigned low = to_register(n, read_within_vector(n, offset, 32), 32);
   const struct x86_operand high = read_within_vector(n, offset + 32, 32);
   const unsigned both = native_vector(n);

   VECTOR(VINSERTI64X4, 64, both, low, high, 1);
   return x86_register(both);
}

unsigned
native_load(struct native *n, unsigned offset, unsigned bytes)
{
   return to_register(n, native_read(n, offset, bytes), bytes);
}

void
native_write(struct native *n, unsigned offset, unsigned bytes, unsigned vector)
{
   const uint32_t found = find_overlapping(n, offset, bytes);

   u_foreach_bit64(i, found) {
      const struct native_vector *held = &n->cache.vectors[i];

      if (held->offset < offset || held->offset + held->bytes > offset + bytes)
         clean(n, i);
   }
   release(n, found);
   forget_masks(n, offset, bytes);

   n->cache.vectors[vector].offset = offset;
   n->cache.vectors[vector].bytes = bytes;
   n->cache.held |= BITFIELD_BIT(vector);
   n->cache.dirty |= BITFIELD_BIT(vector);
}

void
native_discard_temps(struct native *n)
{
   release(n, find_overlapping(n, EU_OFFSET(temps), EU_NUM_TEMPS * 64));
}

static void
native_save(struct native *n, const struct native_cache *cache)
{
   u_foreach_bit64(i, cache->dirty)
      store(n, cache, i);
}

void
native_restore(struct native *n)
{
   u_foreach_bit64(i, n->cache.held)
      load(n, i, n->cache.vectors[i].offset, n->cache.vectors[i].bytes);
}

void
native_forget_flags(struct native *n)
{
   memset(n->masks, 0, sizeof(n->masks));
   n->flag_unread[0] = n->flag_unread[1] = -1;
}

void
native_flush(struct native *n)
{
   native_set_mode(n, EU_OFFSET(mxcsr));
   native_save(n, &n->cache);
   release(n, UINT32_MAX);
   native_forget_flags(n);
}

/* In turn, so an op's second mask may replace its first. None has two in use
 * at once.
 */
unsigned
native_new_mask(struct native *n, unsigned offset, unsigned shift)
{
   const unsigned index = n->next_mask++ % NATIVE_MASKS;

   n->masks[index] = (struct native_mask){offset, shift, n->lanes};
   return 1 + index;
}

unsigned
native_mask(struct native *n, unsigned offset, unsigned shift)
{
   for (unsigned i = 0; i < NATIVE_MASKS; i++) {
      const struct native_mask *held = &n->masks[i];

      if (held->offset == offset && held->shift == shift &&
          held->lanes == n->lanes)
         return 1 + i;
   }

   const unsigned mask = native_new_mask(n, offset, shift);

   native_publish(n, offset, 4);
   SCALAR(X86_LOAD, RAX, x86_memory(RBX, offset));
   if (shift)
      SCALAR_IMM(X86_SHR_IMM, x86_register(RAX), shift);
   if (n->lanes < 16)
      SCALAR_IMM(X86_AND_IMM, x86_register(RAX), BITFIELD_MASK(n->lanes));
   SCALAR(X86_KMOV_FROM_GENERAL, mask, x86_register(RAX));
   return mask;
}

unsigned
native_enabled(struct native *n)
{
   return native_all_enabled(n)
             ? 0
             : native_mask(n, n->op->enables, n->op->channel);
}

void
native_set_mode(struct native *n, unsigned mode)
{
   if (!mode || mode == n->mode)
      return;

   const unsigned same = x86_label(&n->x86);

   SCALAR(X86_LOAD, RAX, x86_memory(RBX, mode));
   SCALAR(X86_CMP, RAX, x86_memory(RBX, n->mode));
   x86_jump(&n->x86, X86_IF_ZERO, same);
   SCALAR(X86_LDMXCSR, 0, x86_memory(RBX, mode));
   x86_place(&n->x86, same);
   n->mode = mode;
}

void
native_mark_flag(struct native *n, bool unread)
{
   const unsigned flag = n->op->flag;

   if (n->flag_unread[flag] != unread) {
      SCALAR_IMM(X86_MOV_BYTE_IMM,
                 x86_memory(RBX, EU_OFFSET(flag_unread) + flag), unread);
   }
   n->flag_unread[flag] = (int8_t)unread;
}

struct x86_operand
native_constant(struct native *n, uint64_t value, unsigned lane_bytes)
{
   struct x86_operand constant = x86_constant(&n->x86, &value, lane_bytes);

   constant.broadcast = lane_bytes;
   return constant;
}
