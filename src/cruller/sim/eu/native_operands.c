/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An op's sources and destination as operands of host instructions, and the
 * common shapes of those.
 */

#include "native.h"

static unsigned
broadcast_opcode(unsigned lane_bytes)
{
   return lane_bytes == 8 ? VPBROADCASTQ : VPBROADCASTD;
}

struct x86_operand
native_source(struct native *n, unsigned index, unsigned lane_bytes)
{
   const unsigned where = n->op->src[index];

   if (where == EU_NOWHERE)
      return native_constant(n, n->op->imm, lane_bytes);
   if (!(where & EU_SCALAR))
      return native_read(n, where, n->lanes * lane_bytes);

   struct x86_operand scalar = native_read(n, where - EU_SCALAR, lane_bytes);

   if (scalar.kind == X86_MEMORY) {
      scalar.broadcast = lane_bytes;
   } else if (n->lanes > 1) {
      scalar =
         x86_register(native_unary(n, broadcast_opcode(lane_bytes), scalar, 0));
   }
   return scalar;
}

void
native_move(struct native *n, unsigned to, struct x86_operand from,
            unsigned bytes)
{
   const unsigned opcode =
      from.broadcast ? broadcast_opcode(from.broadcast) : VMOVDQU32;

   from.broadcast = 0;
   VECTOR(opcode, bytes, to, 0, from);
}

unsigned
native_in_register(struct native *n, struct x86_operand operand,
                   unsigned lane_bytes)
{
   if (operand.kind == X86_REGISTER)
      return operand.number;

   const unsigned vector = native_vector(n);

   native_move(n, vector, operand, native_bytes(n, lane_bytes));
   return vector;
}

unsigned
native_source_register(struct native *n, unsigned index, unsigned lane_bytes)
{
   return native_in_register(n, native_source(n, index, lane_bytes),
                             lane_bytes);
}

unsigned
native_unary(struct native *n, unsigned opcode, struct x86_operand a,
             uint8_t imm)
{
   const unsigned result = native_vector(n);

   VECTOR(opcode, native_bytes(n, native_lane_bytes(opcode)), result, 0, a,
          imm);
   return result;
}

unsigned
native_binary(struct native *n, unsigned opcode, unsigned a,
              struct x86_operand b)
{
   const unsigned result = native_vector(n);

   VECTOR(opcode, native_bytes(n, native_lane_bytes(opcode)), result, a, b);
   return result;
}

unsigned
native_widen(struct native *n, unsigned opcode, unsigned dwords)
{
   const unsigned result = native_vector(n);

   VECTOR(opcode, native_bytes(n, 8), result, 0, x86_register(dwords));
   return result;
}

unsigned
native_narrow(struct native *n, unsigned opcode, unsigned vector,
              unsigned lane_bytes)
{
   const unsigned result = native_vector(n);

   VECTOR(opcode, native_bytes(n, lane_bytes), vector, 0, x86_register(result));
   return result;
}

void
native_deliver(struct native *n, unsigned offset, unsigned lane_bytes,
               unsigned vector)
{
   const unsigned bytes = n->lanes * lane_bytes;
   const unsigned mask = native_enabled(n);

   if (mask) {
      const unsigned old = native_load(n, offset, bytes);
      const unsigned blend =
         (lane_bytes < 4 ? VPBLENDMB : VPBLENDMD) |
         (lane_bytes == 2 || lane_bytes == 8 ? X86_WIDE : 0);

      VECTOR(blend, bytes, vector, old, x86_register(vector), .mask = mask);
   }
   native_write(n, offset, bytes, vector);
}
