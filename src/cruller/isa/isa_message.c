/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Message descriptors, from one table for both directions.
 *
 * The data-port chapters of the PRMs are the authority. The rows agree with
 * Mesa's brw_eu.h and elk_eu.h, and with IGC's MessageDecoderHDC.cpp.
 */

#include <string.h>

#include "isa_message.h"
#include "util/macros.h"

/* A member of isa_message, one byte wide, and its bits in the descriptor. */
struct field {
   uint8_t member;
   uint8_t low, bits;

   /* The member's value for each code, or NULL if it is the code itself. */
   const uint8_t *values;
};

#define RESERVED 0xff

static const uint8_t simd_8_16[] = {8, 16};
static const uint8_t simd_16_8[] = {16, 8};
static const uint8_t simd_untyped[] = {RESERVED, 16, 8, RESERVED};
static const uint8_t simd_sampler[] = {2, 8, 16, RESERVED};
static const uint8_t slot_groups[] = {RESERVED, false, true, RESERVED};
static const uint8_t byte_counts[] = {1, 2, 4, RESERVED};
static const uint8_t powers_of_two[] = {1, 2, 4, 8};
static const uint8_t gen7_scratch_counts[] = {1, 2, RESERVED, 4};
static const uint8_t oword_counts[] = {1, RESERVED, 2,        4,
                                       8, RESERVED, RESERVED, RESERVED};
static const uint8_t float_atomics[] = {RESERVED, ISA_ATOMIC_FMAX,
                                        ISA_ATOMIC_FMIN, ISA_ATOMIC_FCMPWR};

/* The descriptor marks the channels that are absent. */
static const uint8_t channel_masks[] = {15, 14, 13, 12, 11, 10, 9, 8,
                                        7,  6,  5,  4,  3,  2,  1, RESERVED};

struct form {
   uint8_t first_verx10, last_verx10;
   uint8_t sfid;

   /* The bits that tell this form from the others of its unit. */
   uint32_t mask, match;

   /* The members that the form implies, the op among them. */
   struct isa_message implied;
   struct field fields[5];
};

#define FIELD(name, high, low, values)                                         \
   {                                                                           \
      offsetof(struct isa_message, name), low, (high) - (low) + 1, values      \
   }

#define BTI            FIELD(bti, 7, 0, NULL)
#define CHANNELS       FIELD(channels, 11, 8, channel_masks)
#define RETURNS        FIELD(returns, 13, 13, NULL)
#define INVALIDATE     FIELD(invalidate, 13, 13, NULL)
#define INT_ATOMIC     FIELD(atomic, 11, 8, NULL)
#define FLOAT_ATOMIC   FIELD(atomic, 9, 8, float_atomics)
#define OWORDS         FIELD(count, 10, 8, oword_counts)
#define SIMD_SCATTERED FIELD(simd, 8, 8, simd_8_16)
#define SIMD_ATOMIC    FIELD(simd, 12, 12, simd_16_8)
#define UNTYPED                                                                \
   {                                                                           \
      BTI, CHANNELS, FIELD(simd, 13, 12, simd_untyped)                         \
   }
#define BYTES                                                                  \
   {                                                                           \
      BTI, SIMD_SCATTERED, FIELD(count, 11, 10, byte_counts)                   \
   }
#define GEN7_TYPED                                                             \
   {                                                                           \
      BTI, CHANNELS, FIELD(high, 13, 13, NULL)                                 \
   }
#define TYPED                                                                  \
   {                                                                           \
      BTI, CHANNELS, FIELD(high, 13, 12, slot_groups)                          \
   }
#define TYPED_ATOMIC                                                           \
   {                                                                           \
      BTI, INT_ATOMIC, RETURNS, FIELD(high, 12, 12, NULL)                      \
   }

#define A64_SCATTERED(counts)                                                  \
   {                                                                           \
      BTI, FIELD(count, 11, 10, counts), FIELD(simd, 12, 12, simd_8_16),       \
         INVALIDATE                                                            \
   }

#define SCRATCH(counts)                                                        \
   {                                                                           \
      FIELD(count, 13, 12, counts), FIELD(invalidate, 15, 15, NULL),           \
         FIELD(dword_channels, 16, 16, NULL)                                   \
   }

#define SCRATCH_OFFSET_MASK 0xfff

/* A data port's message type, alone or with some of the bits 13:8. */
#define TYPE(type) SUBTYPE(type, 0, 0)
#define SUBTYPE(type, mask, match)                                             \
   0x7c000 | (mask) << 8, (type) << 14 | (match) << 8

#define ALL     70, 110
#define IVB     70, 70
#define GEN7    70, 75
#define HSW_UP  75, 110
#define GEN8_UP 80, 110
#define GEN9_UP 90, 110

#define DC0      ISA_SFID_DATA_CACHE_0
#define DC1      ISA_SFID_DATA_CACHE_1
#define RENDER   ISA_SFID_RENDER_CACHE
#define CONSTANT ISA_SFID_CONSTANT_CACHE

#define OP(name, ...)                                                          \
   {                                                                           \
      .op = ISA_MSG_##name, __VA_ARGS__                                        \
   }
#define A64         .a64 = true
#define CONST       .constant_cache = true
#define UNALIGNED   .unaligned = true
#define UPPER_OWORD .count = 1, .high = true
#define SIMD8       .simd = 8

/* clang-format off */
static const struct form forms[] = {
   {HSW_UP, DC1, TYPE(0x01), OP(UNTYPED_READ), UNTYPED},
   {HSW_UP, DC1, TYPE(0x09), OP(UNTYPED_WRITE), UNTYPED},
   {IVB, DC0, TYPE(0x05), OP(UNTYPED_READ), UNTYPED},
   {IVB, DC0, TYPE(0x0d), OP(UNTYPED_WRITE), UNTYPED},
   {GEN8_UP, DC1, TYPE(0x11), OP(UNTYPED_READ, A64), UNTYPED},
   {GEN8_UP, DC1, TYPE(0x19), OP(UNTYPED_WRITE, A64), UNTYPED},

   {ALL, DC0, TYPE(0x04), OP(BYTE_READ), BYTES},
   {ALL, DC0, TYPE(0x0c), OP(BYTE_WRITE), BYTES},
   {ALL, DC0, SUBTYPE(0x03, 2, 2), OP(DWORD_READ, .count = 1),
    {BTI, SIMD_SCATTERED, INVALIDATE}},
   {ALL, DC0, SUBTYPE(0x0b, 2, 2), OP(DWORD_WRITE, .count = 1),
    {BTI, SIMD_SCATTERED}},
   {ALL, CONSTANT, SUBTYPE(0x03, 2, 2), OP(DWORD_READ, CONST, .count = 1),
    {BTI, SIMD_SCATTERED, INVALIDATE}},
   {GEN8_UP, DC1, SUBTYPE(0x10, 3, 0), OP(BYTE_READ, A64),
    A64_SCATTERED(powers_of_two)},
   {GEN8_UP, DC1, SUBTYPE(0x1a, 3, 0), OP(BYTE_WRITE, A64),
    A64_SCATTERED(powers_of_two)},
   {GEN8_UP, DC1, SUBTYPE(0x10, 3, 1), OP(DWORD_READ, A64),
    A64_SCATTERED(powers_of_two)},
   {GEN8_UP, DC1, SUBTYPE(0x1a, 3, 1), OP(DWORD_WRITE, A64),
    A64_SCATTERED(powers_of_two)},
   {GEN8_UP, DC1, SUBTYPE(0x10, 3, 2), OP(QWORD_READ, A64),
    A64_SCATTERED(powers_of_two)},
   {GEN8_UP, DC1, SUBTYPE(0x1a, 3, 2), OP(QWORD_WRITE, A64),
    A64_SCATTERED(powers_of_two)},

   {ALL, DC0, TYPE(0x00), OP(BLOCK_READ), {BTI, OWORDS, INVALIDATE}},
   {ALL, DC0, TYPE(0x01), OP(BLOCK_READ, UNALIGNED), {BTI, OWORDS}},
   {ALL, DC0, TYPE(0x08), OP(BLOCK_WRITE), {BTI, OWORDS}},
   {ALL, CONSTANT, TYPE(0x00), OP(BLOCK_READ, CONST),
    {BTI, OWORDS, INVALIDATE}},
   {ALL, CONSTANT, TYPE(0x01), OP(BLOCK_READ, CONST, UNALIGNED), {BTI, OWORDS}},
   {GEN8_UP, DC1, SUBTYPE(0x14, 0x10, 0), OP(BLOCK_READ, A64),
    {BTI, OWORDS, INVALIDATE, FIELD(unaligned, 11, 11, NULL)}},
   {GEN8_UP, DC1, SUBTYPE(0x15, 0x10, 0), OP(BLOCK_WRITE, A64),
    {BTI, OWORDS, FIELD(unaligned, 11, 11, NULL)}},
   {ALL, DC0, SUBTYPE(0x00, 7, 1), OP(BLOCK_READ, UPPER_OWORD), {BTI}},
   {ALL, DC0, SUBTYPE(0x01, 7, 1), OP(BLOCK_READ, UPPER_OWORD, UNALIGNED),
    {BTI}},
   {ALL, DC0, SUBTYPE(0x08, 7, 1), OP(BLOCK_WRITE, UPPER_OWORD), {BTI}},

   {HSW_UP, DC1, TYPE(0x02), OP(ATOMIC),
    {BTI, INT_ATOMIC, SIMD_ATOMIC, RETURNS}},
   {IVB, DC0, TYPE(0x06), OP(ATOMIC), {BTI, INT_ATOMIC, SIMD_ATOMIC, RETURNS}},
   {GEN9_UP, DC1, TYPE(0x1b), OP(ATOMIC),
    {BTI, FLOAT_ATOMIC, SIMD_ATOMIC, RETURNS}},
   {GEN8_UP, DC1, TYPE(0x12), OP(ATOMIC, A64, SIMD8),
    {BTI, INT_ATOMIC, RETURNS, FIELD(qword, 12, 12, NULL)}},
   {GEN9_UP, DC1, TYPE(0x1d), OP(ATOMIC, A64, SIMD8),
    {BTI, FLOAT_ATOMIC, RETURNS}},

   {GEN7, DC0, 0x60000, 0x40000, OP(SCRATCH_READ), SCRATCH(gen7_scratch_counts)},
   {GEN7, DC0, 0x60000, 0x60000, OP(SCRATCH_WRITE),
    SCRATCH(gen7_scratch_counts)},
   {GEN8_UP, DC0, 0x60000, 0x40000, OP(SCRATCH_READ), SCRATCH(powers_of_two)},
   {GEN8_UP, DC0, 0x60000, 0x60000, OP(SCRATCH_WRITE), SCRATCH(powers_of_two)},

   {HSW_UP, DC1, TYPE(0x05), OP(TYPED_READ, SIMD8), TYPED},
   {HSW_UP, DC1, TYPE(0x0d), OP(TYPED_WRITE, SIMD8), TYPED},
   {HSW_UP, DC1, TYPE(0x06), OP(TYPED_ATOMIC, SIMD8), TYPED_ATOMIC},
   {HSW_UP, DC1, TYPE(0x04), OP(MEDIA_READ), {BTI}},
   {HSW_UP, DC1, TYPE(0x0a), OP(MEDIA_WRITE), {BTI}},
   {IVB, RENDER, TYPE(0x05), OP(TYPED_READ, SIMD8), GEN7_TYPED},
   {IVB, RENDER, TYPE(0x0d), OP(TYPED_WRITE, SIMD8), GEN7_TYPED},
   {IVB, RENDER, TYPE(0x06), OP(TYPED_ATOMIC, SIMD8), TYPED_ATOMIC},
   {IVB, RENDER, TYPE(0x04), OP(MEDIA_READ), {BTI}},
   {IVB, RENDER, TYPE(0x0a), OP(MEDIA_WRITE), {BTI}},

   /* The sampler cache reads media blocks too. Only decoding gets here. */
   {ALL, ISA_SFID_SAMPLER_CACHE, TYPE(0x04), OP(MEDIA_READ), {BTI}},

   {ALL, DC0, TYPE(0x07), OP(FENCE),
    {BTI, RETURNS, FIELD(flushes, 12, 8, NULL)}},
   {GEN7, RENDER, TYPE(0x07), OP(FENCE, .render_cache = true), {BTI, RETURNS}},

   {ALL, ISA_SFID_GATEWAY, 0x7, 0x4, OP(BARRIER)},
   {ALL, ISA_SFID_THREAD_SPAWNER, 0x1, 0x0, OP(END_THREAD),
    {FIELD(keep_urb, 4, 4, NULL)}},
   {ALL, ISA_SFID_SAMPLER, 1 << 29, 0, OP(SAMPLE),
    {BTI, FIELD(sampler, 11, 8, NULL), FIELD(sampler_op, 16, 12, NULL),
     FIELD(simd, 18, 17, simd_sampler), FIELD(half_return, 30, 30, NULL)}},
};
/* clang-format on */

static bool
is_scratch(enum isa_message_op op)
{
   return op == ISA_MSG_SCRATCH_READ || op == ISA_MSG_SCRATCH_WRITE;
}

static bool
has_form(const struct isa_info *isa, const struct form *form)
{
   return isa->verx10 >= form->first_verx10 && isa->verx10 <= form->last_verx10;
}

static bool
decode_form(const struct form *form, uint32_t desc, struct isa_message *message)
{
   *message = form->implied;

   for (unsigned i = 0; i < ARRAY_SIZE(form->fields); i++) {
      const struct field *field = &form->fields[i];
      const unsigned code = (desc >> field->low) & BITFIELD_MASK(field->bits);

      if (field->values && field->values[code] == RESERVED)
         return false;

      if (field->bits) {
         ((uint8_t *)message)[field->member] =
            field->values ? field->values[code] : code;
      }
   }

   if (is_scratch(message->op))
      message->offset = desc & SCRATCH_OFFSET_MASK;

   message->header = (desc >> 19) & 1;
   message->rlen = (desc >> 20) & 0x1f;
   message->mlen = (desc >> 25) & 0xf;
   return true;
}

bool
isa_message_decode(const struct isa_info *isa, enum isa_sfid sfid,
                   uint32_t desc, uint32_t ex_desc, struct isa_message *message)
{
   for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms);
        form++) {
      if (form->sfid == sfid && (desc & form->mask) == form->match &&
          has_form(isa, form) && decode_form(form, desc, message)) {
         message->ex_mlen = (ex_desc >> 6) & 0xf;
         return true;
      }
   }

   memset(message, 0, sizeof(*message));
   return false;
}

static bool
encode_form(const struct form *form, const struct isa_message *message,
            uint32_t *desc)
{
   *desc = form->match | message->header << 19 | message->rlen << 20 |
           message->mlen << 25;

   for (unsigned i = 0; i < ARRAY_SIZE(form->fields); i++) {
      const struct field *field = &form->fields[i];
      const unsigned codes = 1 << field->bits;
      const unsigned value = ((const uint8_t *)message)[field->member];
      unsigned code = field->values ? 0 : value;

      if (!field->bits)
         break;

      while (field->values && code < codes && field->values[code] != value)
         code++;

      if (code >= codes)
         return false;

      *desc |= code << field->low;
   }

   if (is_scratch(message->op))
      *desc |= message->offset;

   return true;
}

/* Whether the members that a form leaves no choice in are as wanted. One that
 * the message left zero is taken to mean the only value that there is.
 */
static bool
is_same_kind(const struct isa_message *wanted, const struct isa_message *got)
{
   return wanted->a64 == got->a64 && wanted->qword == got->qword &&
          wanted->high == got->high && wanted->unaligned == got->unaligned &&
          wanted->constant_cache == got->constant_cache &&
          wanted->render_cache == got->render_cache &&
          (!wanted->simd || !got->simd || wanted->simd == got->simd) &&
          (!wanted->count || !got->count || wanted->count == got->count);
}

bool
isa_message_encode(const struct isa_info *isa,
                   const struct isa_message *message, struct isa_inst *send)
{
   if (message->mlen > 15 || message->ex_mlen > 15 || message->rlen > 31 ||
       message->offset > SCRATCH_OFFSET_MASK)
      return false;

   for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms);
        form++) {
      struct isa_message got;
      uint32_t desc;

      if (form->implied.op == message->op && has_form(isa, form) &&
          encode_form(form, message, &desc) && decode_form(form, desc, &got) &&
          is_same_kind(message, &got)) {
         send->send.sfid = form->sfid;
         send->send.desc = desc;
         send->send.ex_desc = message->ex_mlen << 6;
         return true;
      }
   }

   return false;
}

const char *
isa_message_name(enum isa_message_op op)
{
   static const char *const names[ISA_MSG_COUNT] = {
      [ISA_MSG_INVALID] = "invalid",
      [ISA_MSG_UNTYPED_READ] = "untyped_read",
      [ISA_MSG_UNTYPED_WRITE] = "untyped_write",
      [ISA_MSG_BYTE_READ] = "byte_read",
      [ISA_MSG_BYTE_WRITE] = "byte_write",
      [ISA_MSG_DWORD_READ] = "dword_read",
      [ISA_MSG_DWORD_WRITE] = "dword_write",
      [ISA_MSG_QWORD_READ] = "qword_read",
      [ISA_MSG_QWORD_WRITE] = "qword_write",
      [ISA_MSG_BLOCK_READ] = "block_read",
      [ISA_MSG_BLOCK_WRITE] = "block_write",
      [ISA_MSG_ATOMIC] = "atomic",
      [ISA_MSG_SCRATCH_READ] = "scratch_read",
      [ISA_MSG_SCRATCH_WRITE] = "scratch_write",
      [ISA_MSG_TYPED_READ] = "typed_read",
      [ISA_MSG_TYPED_WRITE] = "typed_write",
      [ISA_MSG_TYPED_ATOMIC] = "typed_atomic",
      [ISA_MSG_MEDIA_READ] = "media_read",
      [ISA_MSG_MEDIA_WRITE] = "media_write",
      [ISA_MSG_FENCE] = "fence",
      [ISA_MSG_BARRIER] = "barrier",
      [ISA_MSG_END_THREAD] = "end_thread",
      [ISA_MSG_SAMPLE] = "sample",
   };

   return names[op];
}

unsigned
isa_atomic_num_srcs(enum isa_atomic atomic)
{
   switch (atomic) {
   case ISA_ATOMIC_INC:
   case ISA_ATOMIC_DEC:
   case ISA_ATOMIC_PREDEC:
      return 0;
   case ISA_ATOMIC_CMPWR8B:
   case ISA_ATOMIC_CMPWR:
   case ISA_ATOMIC_FCMPWR:
      return 2;
   default:
      return 1;
   }
}
