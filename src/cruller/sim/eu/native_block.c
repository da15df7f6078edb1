/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Block reads of surfaces, and scratch messages, as native code. What
 * quick_send.c would not serve takes a detour through the op's handler.
 */

#include "native.h"

/* Of a message's header. */
#define BLOCK_OFFSET    8
#define SCRATCH_POINTER 20

static void
load_from_header(struct native *n, unsigned offset)
{
   native_publish(n, n->op->src[0] + offset, 4);
   SCALAR(X86_LOAD, RAX, x86_memory(RBX, n->op->src[0] + offset));
}

/* Each leaves in RSI where the block is. */
static void
find_block(struct native *n, unsigned detour)
{
   const struct eu_send *send = n->op->send;
   const struct x86_operand offset = x86_register(RAX);

   if (send->message.unaligned) {
      SCALAR_IMM(X86_TEST_IMM, offset, send->misaligned);
      x86_jump(&n->x86, X86_IF_NOT_ZERO, detour);
   } else {
      SCALAR_IMM(X86_SHL_IMM, offset, 4);
   }

   SCALAR(X86_LOAD | X86_WIDE, RCX, THREAD(windows));
   SCALAR(X86_SUB | X86_WIDE, RAX, WINDOW(start));
   SCALAR(X86_LOAD, RDX, WINDOW(limit));
   SCALAR(X86_CMP | X86_WIDE, RAX, x86_register(RDX));
   x86_jump(&n->x86, X86_IF_NOT_BELOW, detour);
   SCALAR(X86_LOAD | X86_WIDE, RSI, WINDOW(host));
   SCALAR(X86_LEA, RSI, x86_indexed(RSI, RAX));
}

static void
find_scratch(struct native *n, unsigned detour)
{
   const size_t offset = (size_t)n->op->send->message.offset * ISA_REG_BYTES;

   SCALAR(X86_XOR, RAX, x86_memory(RBX, EU_OFFSET(header) + SCRATCH_POINTER));
   SCALAR_IMM(X86_TEST_IMM, x86_register(RAX), -1024);
   x86_jump(&n->x86, X86_IF_NOT_ZERO, detour);
   SCALAR(X86_LOAD | X86_WIDE, RSI, THREAD(scratch));
   SCALAR(X86_TEST | X86_WIDE, RSI, x86_register(RSI));
   x86_jump(&n->x86, X86_IF_ZERO, detour);
   SCALAR(X86_LEA, RSI, x86_memory(RSI, offset));
}

bool
native_block(struct native *n)
{
   const struct eu_op *op = n->op;
   const bool scratch = op->run == eu_run_scratch;

   if ((!scratch && (op->run != eu_run_block_read || op->send->message.a64 ||
                     isa_message_is_stateless(&op->send->message))) ||
       !native_all_enabled(n))
      return false;

   const struct eu_send *send = op->send;
   const bool write = send->message.op == ISA_MSG_SCRATCH_WRITE;
   const unsigned length = MIN2(send->bytes, 64), count = send->bytes / length;
   const unsigned detour = x86_label(&n->x86);
   unsigned vectors[4];

   native_set_mode(n, EU_OFFSET(mxcsr));
   for (unsigned i = 0; i < count; i++) {
      vectors[i] = write ? native_load(n, send->data + i * length, length)
                         : native_vector(n);
   }
   load_from_header(n, scratch ? SCRATCH_POINTER : BLOCK_OFFSET);

   const struct native_cache before = n->cache;

   (scratch ? find_scratch : find_block)(n, detour);
   for (unsigned i = 0; i < count; i++) {
      VECTOR(write ? VMOVDQU32_TO : VMOVDQU32, length, vectors[i], 0,
             x86_memory(RSI, (size_t)i * length));
      if (!write)
         native_write(n, send->data + i * length, length, vectors[i]);
   }

   native_end_message(n, detour, &before);
   return true;
}
