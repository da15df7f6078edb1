/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Message descriptors, against the words that Mesa's helpers and IGC produce.
 */

#include "cruller/util/cruller_test.h"
#include "isa_message.h"
#include "operands.h"

#define MESSAGE(name, sent, returned, ...)                                     \
   {                                                                           \
      .op = ISA_MSG_##name, .mlen = (sent), .rlen = (returned), __VA_ARGS__    \
   }

#define A64    .a64 = true, .bti = 255
#define HEADER .header = true

static const struct {
   struct cruller_target target;
   unsigned sfid;
   uint32_t desc;
   struct isa_message message;
} known[] = {
   /* clang-format off */
   /* Mesa's assembler tests */
   {IVB, 10, 0x0411bb00, MESSAGE(ATOMIC, 2, 1, .simd = 8, .returns = true, .atomic = ISA_ATOMIC_IMIN)},
   {IVB, 5, 0x06194e01, MESSAGE(TYPED_READ, 3, 1, HEADER, .bti = 1, .simd = 8, .channels = 1)},
   {IVB, 5, 0x080b4e01, MESSAGE(TYPED_WRITE, 4, 0, HEADER, .bti = 1, .simd = 8, .channels = 1)},
   {IVB, 5, 0x06098501, MESSAGE(TYPED_ATOMIC, 3, 0, HEADER, .bti = 1, .simd = 8, .atomic = ISA_ATOMIC_INC)},
   {IVB, 10, 0x0219e000, MESSAGE(FENCE, 1, 1, HEADER, .returns = true)},
   {IVB, 2, 0x08420001, MESSAGE(SAMPLE, 4, 4, .bti = 1, .simd = 8)},
   {HSW, 12, 0x0410b201, MESSAGE(ATOMIC, 2, 1, .bti = 1, .simd = 8, .returns = true, .atomic = ISA_ATOMIC_OR)},

   /* By hand, from gfx7_set_dp_scratch_message and elk_eu.h */
   {IVB, 10, 0x024c3005, MESSAGE(SCRATCH_READ, 1, 4, HEADER, .count = 4, .offset = 5)},
   {BDW, 10, 0x0a0e2fff, MESSAGE(SCRATCH_WRITE, 5, 0, HEADER, .count = 4, .offset = 4095)},
   {IVB, 10, 0x04215e03, MESSAGE(UNTYPED_READ, 2, 2, .bti = 3, .simd = 16, .channels = 1)},
   {HSW, 9, 0x02280302, MESSAGE(BLOCK_READ, 1, 2, HEADER, .bti = 2, .count = 4, .constant_cache = true)},
   {SKL, 12, 0x04146eff, MESSAGE(UNTYPED_READ, 2, 1, A64, .simd = 8, .channels = 1)},

   /* IGC */
   {BDW, 12, 0x04405a00, MESSAGE(UNTYPED_READ, 2, 4, .simd = 16, .channels = 5)},
   {BDW, 12, 0x0c025c00, MESSAGE(UNTYPED_WRITE, 6, 0, .simd = 16, .channels = 3)},
   {BDW, 10, 0x0a0b0500, MESSAGE(BYTE_WRITE, 5, 0, HEADER, .simd = 16, .count = 2)},
   {BDW, 12, 0x041400ff, MESSAGE(BYTE_READ, 2, 1, A64, .simd = 8, .count = 1)},
   {BDW, 12, 0x044409ff, MESSAGE(DWORD_READ, 2, 4, A64, .simd = 8, .count = 4)},
   {BDW, 12, 0x08048eff, MESSAGE(ATOMIC, 4, 0, A64, .simd = 8, .atomic = ISA_ATOMIC_CMPWR)},
   {BDW, 12, 0x0e0b5002, MESSAGE(TYPED_WRITE, 7, 0, HEADER, .bti = 2, .simd = 8, .channels = 15)},
   {BDW, 2, 0x0c842000, MESSAGE(SAMPLE, 6, 8, .simd = 16, .sampler_op = ISA_SAMPLER_SAMPLE_L)},
   {SKL, 12, 0x084412ff, MESSAGE(QWORD_READ, 4, 4, A64, .simd = 16, .count = 1)},
   {SKL, 12, 0x080695ff, MESSAGE(DWORD_WRITE, 4, 0, A64, .ex_mlen = 4, .simd = 16, .count = 2)},
   {SKL, 3, 0x02000004, MESSAGE(BARRIER, 1, 0)},
   {SKL, 7, 0x02000010, MESSAGE(END_THREAD, 1, 0, .keep_urb = true)},
   {ICL, 10, 0x0219e0fe, MESSAGE(FENCE, 1, 1, HEADER, .bti = 254, .returns = true)},
   {ICL, 2, 0x0485a000, MESSAGE(SAMPLE, 2, 8, .ex_mlen = 2, .simd = 16, .sampler_op = ISA_SAMPLER_LD_LZ)},
   /* clang-format on */
};

static void
test_known(void)
{
   for (unsigned i = 0; i < ARRAY_SIZE(known); i++) {
      const struct isa_info *isa = isa_info_for_target(known[i].target);
      struct isa_message decoded;
      struct isa_inst send = {0};

      CHECK(isa_message_encode(isa, &known[i].message, &send));
      CHECK_EQ(send.send.sfid, known[i].sfid);
      CHECK_EQ(send.send.desc, known[i].desc);
      CHECK(isa_message_decode(isa, known[i].sfid, known[i].desc,
                               send.send.ex_desc, &decoded));
      CHECK_MSG(!memcmp(&decoded, &known[i].message, sizeof(decoded)),
                "%#x decodes to another message", known[i].desc);
      CHECK_MSG(!isa_message_validate(isa, &decoded), "%#x: %s", known[i].desc,
                isa_message_validate(isa, &decoded));
   }
}

static void
test_missing(void)
{
   static const struct {
      struct cruller_target target;
      struct isa_message message;
   } missing[] = {
      {HSW, MESSAGE(UNTYPED_READ, 2, 1, .simd = 8, .channels = 1, A64)},
      {SKL, MESSAGE(UNTYPED_READ, 1, 1, .simd = 8)},
      {SKL, MESSAGE(UNTYPED_READ, 4, 4, .simd = 32, .channels = 1)},
      {SKL, MESSAGE(BYTE_READ, 1, 1, .simd = 8, .count = 3)},
      {SKL, MESSAGE(DWORD_READ, 1, 2, .simd = 8, .count = 2)},
      {SKL, MESSAGE(ATOMIC, 6, 0, .simd = 16, .atomic = ISA_ATOMIC_OR, A64)},
      {SKL, MESSAGE(ATOMIC, 3, 0, .simd = 8, .qword = true)},
      {BDW, MESSAGE(ATOMIC, 2, 0, .simd = 8, .atomic = ISA_ATOMIC_FMAX)},
      {HSW, MESSAGE(SCRATCH_READ, 1, 8, .count = 8)},
      {SKL, MESSAGE(SCRATCH_READ, 1, 1, .count = 1, .offset = 4096)},
      {SKL, MESSAGE(SCRATCH_WRITE, 16, 0, .count = 8)},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(missing); i++) {
      struct isa_inst send;

      CHECK_MSG(!isa_message_encode(isa_info_for_target(missing[i].target),
                                    &missing[i].message, &send),
                "missing message %u was encoded", i);
   }
}

/* Whatever decodes must encode, to a descriptor that means the same. */
static void
test_every_descriptor(const struct isa_info *isa)
{
   unsigned count = 0, wrong = 0;

   for (unsigned sfid = 0; sfid < 16; sfid++) {
      for (uint32_t bits = 0; bits < 1 << 11; bits++) {
         const uint32_t desc = 0x04300007 | bits << 8;
         struct isa_message first, second;
         struct isa_inst send = {.opcode = ISA_OP_SEND};

         if (isa_message_decode(isa, sfid, desc, 0, &first)) {
            count++;
            wrong += !isa_message_encode(isa, &first, &send) ||
                     !isa_message_of(isa, &send, &second) ||
                     memcmp(&first, &second, sizeof(first)) != 0;
         }
      }
   }

   CHECK(count > 0);
   CHECK_EQ(wrong, 0);
}

int
main(void)
{
   test_known();
   test_missing();

   for (unsigned i = 0; i < ARRAY_SIZE(all_targets); i++)
      test_every_descriptor(isa_info_for_target(all_targets[i]));

   return test_result();
}
