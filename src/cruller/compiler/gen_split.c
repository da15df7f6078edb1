/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Splits each instruction that has more lanes than the hardware allows for its
 * operands. From here on, an instruction of the IR is one of the machine's.
 */

#include "gen_builder.h"
#include "gen_passes.h"

static bool
converts_half(const struct gen_instr *instr)
{
   return (instr->dst.type == ISA_TYPE_HF) !=
          (instr->src[0].type == ISA_TYPE_HF);
}

static unsigned
opcode_limit(const struct isa_info *isa, const struct gen_instr *instr)
{
   const unsigned bytes =
      MAX2(gen_exec_bytes(instr), gen_type_bytes(instr->dst));

   if (bytes == 8)
      return isa->doubles_count_twice ? 4 : 8;

   if (converts_half(instr) ||
       (instr->op == ISA_OP_MATH && !gen_is_float(instr->dst)))
      return 8;

   if (isa->verx10 == 70 &&
       (instr->op == ISA_OP_CMP || isa_opcodes[instr->op].num_srcs == 3))
      return 8;

   return 16;
}

static unsigned
regs_spanned(struct gen_ref ref, unsigned lanes)
{
   if (ref.file == GEN_FILE_NULL || ref.file == GEN_FILE_IMM)
      return 0;

   return DIV_ROUND_UP(ref.offset % GEN_REG + (lanes - 1) * ref.stride +
                          gen_type_bytes(ref),
                       GEN_REG);
}

/* Gen7 runs an instruction that writes two registers as two halves of 8 lanes,
 * or 4 for doubles, and steps each source by one register between them.
 */
static bool
gen7_can_compress(const struct gen_instr *instr, unsigned lanes)
{
   if (lanes != (gen_exec_bytes(instr) == 8 ? 8 : 16))
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(instr->src); i++) {
      const struct gen_ref src = instr->src[i];
      const bool packed_words = i == 0 && gen_type_bytes(src) == 2 &&
                                src.stride == 2 &&
                                gen_type_bytes(instr->dst) == 4;

      if (src.stride && regs_spanned(src, lanes) == 1 && !packed_words)
         return false;
   }

   return true;
}

static bool
regions_fit(const struct isa_info *isa, struct gen_instr *instr, unsigned lanes)
{
   gen_foreach_ref(instr, ref) {
      if (regs_spanned(*ref, lanes) > 2)
         return false;
   }

   const bool compressed = regs_spanned(instr->dst, lanes) == 2 || lanes == 16;
   return isa->verx10 >= 80 || !compressed || gen7_can_compress(instr, lanes);
}

/* A split send's payloads may not overlap, as they do where an address is also
 * among the data that it stores.
 */
static void
separate_payloads(struct gen_shader *shader, struct gen_instr *send)
{
   const struct gen_ref first = send->src[0], second = send->src[1];
   const unsigned bytes = gen_ref_span(send, &send->src[0]);

   if (first.file != second.file || first.value != second.value ||
       first.offset + bytes <= second.offset ||
       second.offset + gen_ref_span(send, &send->src[1]) <= first.offset)
      return;

   const struct gen_builder b = gen_unmasked(gen_before(shader, send), 8);
   struct gen_ref from = gen_retype(first, ISA_TYPE_UD);

   from.stride = 4;
   send->src[0] = gen_new_value(b, ISA_TYPE_UD, 4, bytes);
   for (unsigned dword = 0; dword < bytes / 4; dword += b.exec_size)
      gen_mov(b, gen_from_lane(send->src[0], dword),
              gen_from_lane(from, dword));
}

void
gen_split(struct gen_shader *shader)
{
   gen_foreach_block(shader, block) {
      gen_foreach_instr_safe(block, instr) {
         if (instr->op == ISA_OP_SENDS)
            separate_payloads(shader, instr);
         if (gen_is_marker(instr) || gen_is_send(instr))
            continue;

         unsigned lanes =
            MIN2(instr->exec_size, opcode_limit(shader->isa, instr));
         while (lanes > 1 && !regions_fit(shader->isa, instr, lanes))
            lanes /= 2;

         if (lanes == instr->exec_size)
            continue;

         for (unsigned first = 0; first < instr->exec_size; first += lanes) {
            struct gen_instr *piece = gen_clone_before(shader, instr);

            piece->exec_size = lanes;
            piece->group += first;
            gen_foreach_ref(piece, ref)
               *ref = gen_from_lane(*ref, first);
         }

         list_del(&instr->link);
      }
   }
}
