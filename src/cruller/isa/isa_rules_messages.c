/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Restrictions on messages: their lengths, their headers, and the forms that a
 * generation can encode but not serve.
 */

#include "isa_message.h"
#include "isa_rules.h"
#include "util/compiler.h"

/* Registers of a message, its header apart. */
struct lengths {
   unsigned least_sent, most_sent, returned;
};

static bool
is_write(enum isa_message_op op)
{
   return op == ISA_MSG_UNTYPED_WRITE || op == ISA_MSG_BYTE_WRITE ||
          op == ISA_MSG_DWORD_WRITE || op == ISA_MSG_QWORD_WRITE ||
          op == ISA_MSG_BLOCK_WRITE || op == ISA_MSG_SCRATCH_WRITE ||
          op == ISA_MSG_TYPED_WRITE;
}

/* False if the descriptor alone does not tell. */
static bool
expected_lengths(const struct isa_message *m, struct lengths *lengths)
{
   const unsigned per_dword = m->simd / 8;
   const unsigned channels = __builtin_popcount(m->channels);
   unsigned addresses = per_dword << m->a64, optional = 0, data;

   switch (m->op) {
   case ISA_MSG_TYPED_READ:
   case ISA_MSG_TYPED_WRITE:
      optional = 3;
      FALLTHROUGH;
   case ISA_MSG_UNTYPED_READ:
   case ISA_MSG_UNTYPED_WRITE:
      data = channels * per_dword;
      break;
   case ISA_MSG_BYTE_READ:
   case ISA_MSG_BYTE_WRITE:
      data = m->count == 8 ? 2 * per_dword : per_dword;
      break;
   case ISA_MSG_DWORD_READ:
   case ISA_MSG_DWORD_WRITE:
      data = m->count * per_dword;
      break;
   case ISA_MSG_QWORD_READ:
   case ISA_MSG_QWORD_WRITE:
      data = 2 * m->count * per_dword;
      break;
   case ISA_MSG_BLOCK_READ:
   case ISA_MSG_BLOCK_WRITE:
      data = DIV_ROUND_UP(m->count, 2);
      break;
   case ISA_MSG_SCRATCH_READ:
   case ISA_MSG_SCRATCH_WRITE:
      data = m->count;
      break;
   case ISA_MSG_TYPED_ATOMIC:
      optional = 3;
      FALLTHROUGH;
   case ISA_MSG_ATOMIC:
      data = per_dword << (m->qword || m->atomic == ISA_ATOMIC_CMPWR8B);
      addresses += data * isa_atomic_num_srcs(m->atomic);
      data *= m->returns;
      break;
   default:
      return false;
   }

   lengths->least_sent = addresses + (is_write(m->op) ? data : 0);
   lengths->most_sent = lengths->least_sent + optional;
   lengths->returned = is_write(m->op) ? 0 : data;
   return true;
}

static const char *
check_header(const struct isa_info *isa, const struct isa_message *m)
{
   const bool stateless = isa_message_is_stateless(m);

   switch (m->op) {
   case ISA_MSG_BLOCK_READ:
   case ISA_MSG_BLOCK_WRITE:
   case ISA_MSG_SCRATCH_READ:
   case ISA_MSG_SCRATCH_WRITE:
   case ISA_MSG_MEDIA_READ:
   case ISA_MSG_MEDIA_WRITE:
      /* elk_gfx7_block_read_scratch in elk_eu_emit.c */
      RULE(!m->header, "a block message needs a header");
      break;
   case ISA_MSG_TYPED_READ:
   case ISA_MSG_TYPED_WRITE:
   case ISA_MSG_TYPED_ATOMIC:
      /* lower_surface_logical_send in elk_lower_logical_sends.cpp */
      RULE(!m->header && isa->verx10 <= 80,
           "a typed message needs a header through Gen8");
      break;
   case ISA_MSG_UNTYPED_READ:
   case ISA_MSG_UNTYPED_WRITE:
   case ISA_MSG_BYTE_READ:
   case ISA_MSG_BYTE_WRITE:
   case ISA_MSG_DWORD_READ:
   case ISA_MSG_DWORD_WRITE:
   case ISA_MSG_QWORD_READ:
   case ISA_MSG_QWORD_WRITE:
   case ISA_MSG_ATOMIC:
      /* The same, and lower_a64_logical_send beside it. From Gen9, IGC sends
       * stateless messages with no header.
       */
      RULE(!m->header && stateless && !m->a64 && isa->verx10 < 90,
           "a 32-bit stateless message needs a header through Gen8");
      RULE(m->header && m->a64, "a scattered A64 message takes no header");
      break;
   default:
      break;
   }

   /* brw_dp_a64_untyped_surface_rw_desc in brw_eu.h */
   RULE(m->a64 && !stateless, "an A64 message must be stateless");

   /* BDW-WA p.12 */
   RULE(isa->verx10 == 80 && stateless && !m->a64 &&
           (m->op == ISA_MSG_BYTE_READ || m->op == ISA_MSG_BYTE_WRITE),
        "Gen8 has no 32-bit stateless byte message");
   return NULL;
}

const char *
isa_message_validate(const struct isa_info *isa, const struct isa_message *m)
{
   const unsigned sent = m->mlen + m->ex_mlen;
   const char *broken = check_header(isa, m);
   struct lengths lengths;

   if (broken)
      return broken;

   /* EU p.217 */
   RULE(m->mlen == 0, "a message needs a payload");

   /* The layouts in vISA's documentation of each message */
   if (expected_lengths(m, &lengths)) {
      RULE(sent < m->header + lengths.least_sent ||
              sent > m->header + lengths.most_sent,
           "the payload's length does not fit the message");
      RULE(m->rlen != lengths.returned,
           "the reply's length does not fit the message");
   }

   /* get_lowered_simd_width in elk_fs.cpp */
   RULE(m->a64 && m->simd == 16 && isa->verx10 == 80,
        "A64 messages are SIMD8 on Gen8");

   /* lower_hdc_memory_logical_send in brw_lower_logical_sends.cpp */
   RULE((m->op == ISA_MSG_BLOCK_READ || m->op == ISA_MSG_BLOCK_WRITE) &&
           m->bti == ISA_BTI_SLM && (isa->verx10 < 110 || m->unaligned),
        "block messages reach SLM only on Gen11, and only aligned");

   /* setDWordScatterMessgae in Beignet's gen_encoder.cpp */
   RULE(m->op == ISA_MSG_DWORD_READ && m->constant_cache && isa->verx10 == 70 &&
           isa->atom,
        "dword gathers from the constant cache hang Bay Trail");

   /* The fence's lowering in elk_fs_nir.cpp and brw_fs_nir.cpp */
   if (m->op == ISA_MSG_FENCE) {
      RULE(m->rlen != m->returns, "a fence replies only if it commits");
      RULE(m->bti == ISA_BTI_SLM && isa->verx10 < 110,
           "SLM has its own fence only on Gen11");
   }

   /* emit_cs_terminate in brw_fs_visitor.cpp */
   RULE(m->op == ISA_MSG_END_THREAD && !m->keep_urb && isa->verx10 < 110,
        "a thread must leave its URB handle alone through Gen9");

   /* get_sampler_lowered_simd_width in elk_fs.cpp */
   if (m->op == ISA_MSG_SAMPLE) {
      RULE(m->simd == 16 && sent - m->header > 10,
           "a SIMD16 sampler message takes at most five operands");
      RULE(isa->verx10 < 90 && (m->sampler_op == ISA_SAMPLER_SAMPLE_LZ ||
                                m->sampler_op == ISA_SAMPLER_LD_LZ),
           "the sampler's LOD-zero messages start on Gen9");
   }

   return NULL;
}
