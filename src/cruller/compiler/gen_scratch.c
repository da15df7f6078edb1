/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Fits spills to the hardware's scratch. Ivy Bridge gives a thread only 12 KiB,
 * so more than that goes behind the thread's private memory.
 */

#include "gen_builder.h"
#include "gen_passes.h"

/* The reach of a scratch message's offset. */
#define MAX_SCRATCH_BYTES (128 * 1024)

#define MAX_SCRATCH_BYTES_GEN7 (12 * 1024)

#define OWORD 16

/* A thread's private memory is counted in these, to fit a 16-bit factor. */
#define STRIDE_UNIT 64

/* A write's header is in the staging register already, and a read's is r0. */
static void
move_to_private(struct gen_shader *shader, struct gen_instr *send,
                unsigned binding, unsigned offset)
{
   const struct gen_builder b = gen_unmasked(gen_before(shader, send), 1);
   const struct gen_ref header =
      gen_fixed(ISA_TYPE_UD, gen_allocatable_bytes(shader->isa), 4);
   const struct gen_ref address = gen_lane(header, 2);
   const struct isa_message old = send->message;
   const bool write = old.op == ISA_MSG_SCRATCH_WRITE;

   if (!write)
      gen_mov(gen_unmasked(b, 8), header, gen_r0());

   gen_thread_id(b, address);
   gen_instr2(
      b, ISA_OP_MUL, address, address,
      gen_imm(ISA_TYPE_UW, shader->kernel->code.private_size / STRIDE_UNIT));
   gen_instr2(b, ISA_OP_SHL, address, address,
              gen_ud(util_logbase2(STRIDE_UNIT / OWORD)));
   gen_instr2(b, ISA_OP_ADD, address, address, gen_ud(offset / OWORD));

   send->src[0] = header;
   send->message = (struct isa_message){
      .op = write ? ISA_MSG_BLOCK_WRITE : ISA_MSG_BLOCK_READ,
      .bti = binding,
      .header = true,
      .mlen = old.mlen,
      .rlen = old.rlen,
      .count = old.count * GEN_REG / OWORD,
   };
}

void
gen_fit_scratch(struct gen_shader *shader, void *mem_ctx)
{
   struct cruller_code *code = &shader->kernel->code;

   if (code->scratch_size > MAX_SCRATCH_BYTES) {
      gen_fail(shader,
               "too many values are live at once: they need %u bytes of "
               "scratch a thread, and the limit is %u",
               code->scratch_size, MAX_SCRATCH_BYTES);
      return;
   }

   if (shader->isa->verx10 > 70 || code->scratch_size <= MAX_SCRATCH_BYTES_GEN7)
      return;

   const unsigned start = code->private_size;
   const unsigned binding =
      gen_binding(shader->kernel, CRULLER_BINDING_PRIVATE, mem_ctx);

   code->private_size = align(start + code->scratch_size, STRIDE_UNIT);
   code->scratch_size = 0;

   if (shader->private_stride)
      shader->private_stride->imm = code->private_size;

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         if (instr->is_transfer && gen_is_send(instr))
            move_to_private(shader, instr, binding,
                            start + instr->message.offset * GEN_REG);
      }
   }
}
