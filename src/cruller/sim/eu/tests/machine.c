/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * See machine.h.
 */

#include "machine.h"

#include <stdlib.h>

#include "util/bitscan.h"

#define OUT_ADDRESS 0x100000
#define OUT_INDEX   1

static enum eu_engine engine = EU_ENGINE_NATIVE;

static bool
get_buffer(void *context, unsigned index, struct eu_buffer *buffer,
           struct eu_fault *fault)
{
   const struct machine *m = context;

   if (index > OUT_INDEX)
      return eu_fail(fault, "nothing is bound at %u", index);

   *buffer = index == OUT_INDEX
                ? (struct eu_buffer){OUT_ADDRESS, sizeof(m->out), true}
                : m->surface;
   return true;
}

static bool
no_images(UNUSED void *context, UNUSED const struct eu_message *message,
          struct eu_fault *fault)
{
   return eu_fail(fault, "the machine has no images");
}

struct machine *
machine_start(struct cruller_target target)
{
   static struct machine machine;
   struct machine *m = &machine;

   memset(m, 0, offsetof(struct machine, general));
   m->isa = isa_info_for_target(target);
   m->options = (struct eu_options){
      .host_threads = 1,
      .hang_instructions = 1000000,
      .engine = engine,
   };

   m->mappings[0] = (struct eu_mapping){CODE_ADDRESS, sizeof(m->code), m->code};
   m->mappings[1] =
      (struct eu_mapping){OUT_ADDRESS, sizeof(m->out), m->out->ub};
   m->mappings[2] =
      (struct eu_mapping){GENERAL_ADDRESS, sizeof(m->general), m->general};
   m->mappings[3] = (struct eu_mapping){BUFFER_ADDRESS, sizeof(m->buffer),
                                        (uint8_t *)m->buffer};
   m->surface = (struct eu_buffer){BUFFER_ADDRESS, sizeof(m->buffer), true};

   for (unsigned i = 0; i < 64 * 16; i++)
      m->local_ids[i / 16][i % 16] = i;

   m->dispatch = (struct eu_dispatch){
      .gpu = {target, 1, 3, 8, 7},
      .memory = {m->mappings, ARRAY_SIZE(m->mappings)},
      .shared = {m, get_buffer, no_images},
      .general = {GENERAL_ADDRESS, sizeof(m->general)},
      .instruction = {CODE_ADDRESS, sizeof(m->code)},
      .kernel_offset = 64,
      .barrier_enable = true,
      .slm_size = 4096,
      .slm_partitioned = true,
      .max_threads = 168,
      .simd_width = 16,
      .threads_per_group = 1,
      .group_end = {1, 1, 1},
      .right_mask = ~0u,
      .bottom_mask = ~0u,
      .cross_thread = &m->in[1],
      .cross_thread_length = 16,
      .per_thread = m->local_ids,
      .per_thread_length = 1,
   };
   return m;
}

struct isa_inst *
machine_emit(struct machine *m, struct isa_inst inst)
{
   for (unsigned i = 0; i < 3; i++) {
      if (inst.src[i].width > inst.exec_size) {
         inst.src[i].width = inst.exec_size;
         inst.src[i].vstride = inst.exec_size * inst.src[i].hstride;
      }
   }
   inst.dst.hstride = MAX2(inst.dst.hstride, 1);

   m->insts[m->num_insts] = inst;
   return &m->insts[m->num_insts++];
}

static unsigned
data_length(const struct isa_message *message)
{
   const unsigned vector = message->simd / 8;

   switch (message->op) {
   case ISA_MSG_UNTYPED_READ:
   case ISA_MSG_UNTYPED_WRITE:
      return vector * util_bitcount(message->channels);
   case ISA_MSG_DWORD_READ:
   case ISA_MSG_DWORD_WRITE:
      return vector * message->count;
   case ISA_MSG_QWORD_READ:
   case ISA_MSG_QWORD_WRITE:
      return 2 * vector * message->count;
   case ISA_MSG_BLOCK_READ:
   case ISA_MSG_BLOCK_WRITE:
      return DIV_ROUND_UP(message->count, 2);
   case ISA_MSG_SCRATCH_READ:
   case ISA_MSG_SCRATCH_WRITE:
      return message->count;
   default:
      return vector << (message->qword || message->count == 8);
   }
}

struct isa_inst *
machine_send(struct machine *m, struct isa_message message, unsigned dst,
             unsigned payload)
{
   const unsigned data = data_length(&message);
   const unsigned operands =
      message.op == ISA_MSG_ATOMIC ? isa_atomic_num_srcs(message.atomic) : !dst;

   message.mlen +=
      message.header + (message.simd / 8 << message.a64) + operands * data;
   message.rlen = dst ? data : 0;

   struct isa_inst *send =
      EMIT(m, SEND, message.simd ? message.simd : 8,
           dst ? R(dst, UD) : ARF(NULL, UD), R(payload, UD));

   CHECK(isa_message_encode(m->isa, &message, send));
   return send;
}

void
machine_barrier(struct machine *m)
{
   const uint32_t mask = m->isa->verx10 == 110  ? 0x7f000000
                         : m->isa->verx10 == 90 ? 0x8f000000
                                                : 0x0f000000;

   EMIT(m, AND, 8, R(100, UD), SCALAR(0, 2, UD), IMM(mask, UD))->no_mask = true;
   SEND(m, 0, 100, BARRIER, .mlen = 1)->no_mask = true;
   EMIT(m, WAIT, 1, ARF_SCALAR(NOTIFY, 0, UD), ARF_SCALAR(NOTIFY, 0, UD))
      ->no_mask = true;
}

void
machine_end_thread(struct machine *m)
{
   EMIT(m, MOV, 8, R(127, UD), R(0, UD))->no_mask = true;

   struct isa_inst *send =
      SEND(m, 0, 127, END_THREAD, .mlen = 1, .keep_urb = m->isa->verx10 < 110);

   send->no_mask = send->send.eot = true;
}

void
machine_finish(struct machine *m)
{
   const unsigned first = m->num_insts;

   for (unsigned nr = 1; nr < ARRAY_SIZE(m->out); nr += 4) {
      EMIT(m, MOV, 8, R(110, UD), IMM(2L * nr, UD));
      EMIT(m, MOV, 16, R(111, UD), R(nr, UD));
      EMIT(m, MOV, 16, R(113, UD), R(nr + 2, UD));
      SEND(m, 0, 110, BLOCK_WRITE, .header = true, .count = 8,
           .bti = OUT_INDEX);
   }
   for (unsigned i = first; i < m->num_insts; i++)
      m->insts[i].no_mask = true;
   machine_end_thread(m);
}

bool
machine_dispatch(struct machine *m)
{
   uint32_t offsets[ARRAY_SIZE(m->insts) + 1];

   if (m->num_insts &&
       !isa_assemble(m->isa, m->insts, m->num_insts, false,
                     m->code + m->dispatch.kernel_offset, offsets))
      return eu_fail(&m->fault, "the test's kernel has no encoding");

   struct eu_array *array = eu_array_create(&m->options);
   const bool success = eu_run(array, &m->dispatch, &m->counts, &m->fault);

   eu_array_destroy(array);
   return success;
}

bool
machine_run(struct machine *m)
{
   machine_finish(m);
   return machine_dispatch(m);
}

int
machine_main(void (*const tests[])(void), unsigned count)
{
   for (engine = EU_ENGINE_NATIVE; engine <= EU_ENGINE_REFERENCE; engine++) {
      for (unsigned i = 0; i < count; i++)
         tests[i]();
   }
   return test_result();
}
