/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * memcpy, memmove and memset: loads and stores in a row where they are short,
 * and a loop over chunks where they are long or their size is not constant.
 */

#include "integers.h"

#define CHUNK_BYTES        16
#define MAX_UNROLLED_BYTES 256

struct copy {
   struct access to, from;

   /* A byte to store, in place of what is read. */
   nir_def *fill;
};

static struct access
advance(struct translator *t, struct access access, nir_def *offset,
        unsigned multiple)
{
   nir_def *def = access.pointer.def;

   access.pointer.whole = NULL;
   access.pointer.def =
      nir_iadd(t->b, def, nir_u2uN(t->b, offset, def->bit_size));
   access.alignment = MIN2(access.alignment, multiple);
   return access;
}

/* A piece is less than a dword, or up to a chunk of whole dwords. */
static nir_def *
read_piece(struct translator *t, const struct copy *copy, unsigned offset,
           unsigned size)
{
   nir_builder *b = t->b;
   unsigned unit = size < 4 ? 1 : 4;

   if (copy->fill) {
      nir_def *fill = copy->fill;
      if (unit == 4)
         fill = nir_imul_imm(b, nir_u2u32(b, fill), 0x01010101);
      return nir_replicate(b, fill, size / unit);
   }

   struct access from = copy->from;
   from.offset += offset;
   return memory_load(t, from, size / unit, 8 * unit);
}

/* With overlap, all is read before any is written. */
static void
copy_unrolled(struct translator *t, const struct copy *copy, unsigned size,
              bool may_overlap)
{
   nir_def *pieces[MAX_UNROLLED_BYTES / CHUNK_BYTES + 2];
   unsigned num_read = 0, num_written = 0;
   struct access to = copy->to;

   for (unsigned offset = 0; offset < size;) {
      unsigned left = size - offset;
      unsigned piece = left < 4 ? left : MIN2(left & ~3u, CHUNK_BYTES);

      pieces[num_read++] = read_piece(t, copy, offset, piece);
      offset += piece;

      while (num_written < num_read && (!may_overlap || offset == size)) {
         nir_def *data = pieces[num_written++];
         memory_store(t, to, data);
         to.offset += data->num_components * data->bit_size / 8;
      }
   }
}

/* Copies from start to end in steps; from the end if downwards is true. */
static void
copy_in_loop(struct translator *t, const struct copy *copy, nir_def *start,
             nir_def *end, unsigned step, nir_def *downwards)
{
   nir_builder *b = t->b;
   nir_phi_instr *phi = nir_phi_instr_create(b->shader);
   nir_loop *loop = nir_push_loop(b);

   nir_def_init(&phi->instr, &phi->def, 1, 32);
   nir_phi_instr_add_src(phi, block_before(loop), start);
   nir_break_if(b, nir_uge(b, &phi->def, end));

   nir_def *offset = &phi->def, *next = nir_iadd_imm(b, offset, step);
   if (downwards)
      offset = nir_bcsel(b, downwards,
                         nir_isub(b, nir_iadd(b, start, end), next), offset);

   struct copy piece = *copy;
   piece.to = advance(t, copy->to, offset, step);
   if (!copy->fill)
      piece.from = advance(t, copy->from, offset, step);
   copy_unrolled(t, &piece, step, true);

   nir_phi_instr_add_src(phi, nir_loop_last_block(loop), next);
   nir_instr_insert(nir_before_block(nir_loop_first_block(loop)), &phi->instr);
   nir_pop_loop(b, loop);
}

static void
emit_copy(struct translator *t, struct copy copy, nir_def *size,
          bool may_overlap)
{
   nir_builder *b = t->b;
   nir_src source = nir_src_for_ssa(size);
   bool is_constant = nir_src_is_const(source);
   uint32_t constant = is_constant ? nir_src_as_uint(source) : 0;

   if (is_constant && constant <= MAX_UNROLLED_BYTES) {
      copy_unrolled(t, &copy, constant, may_overlap);
      return;
   }

   nir_def *zero = nir_imm_int(b, 0);
   size = nir_u2u32(b, size);

   if (may_overlap) {
      /* The addresses compare only if both have their tags, or neither. */
      copy.to.pointer.is_generic = copy.from.pointer.is_generic =
         copy.to.pointer.is_generic || copy.from.pointer.is_generic;

      nir_def *to = pointer_address(t, copy.to.pointer);
      nir_def *from = pointer_address(t, copy.from.pointer);
      bool dwords = is_constant && constant % 4 == 0;

      copy_in_loop(t, &copy, zero, size, dwords ? 4 : 1, nir_ult(b, from, to));
      return;
   }

   nir_def *chunks = nir_iand_imm(b, size, ~(CHUNK_BYTES - 1u));
   copy_in_loop(t, &copy, zero, chunks, CHUNK_BYTES, NULL);

   if (is_constant) {
      copy.to.offset = copy.from.offset = constant - constant % CHUNK_BYTES;
      copy_unrolled(t, &copy, constant % CHUNK_BYTES, false);
   } else {
      copy_in_loop(t, &copy, chunks, size, 1, NULL);
   }
}

void
memory_copy(struct translator *t, struct access to, struct access from,
            nir_def *size)
{
   emit_copy(t, (struct copy){to, from}, size, false);
}

static struct access
operand_access(struct translator *t, LLVMValueRef call, unsigned index)
{
   LLVMAttributeRef aligned = LLVMGetCallSiteEnumAttribute(
      call, index + 1, LLVMGetEnumAttributeKindForName("align", 5));

   return (struct access){
      .pointer = pointer_get(t, LLVMGetOperand(call, index)),
      .alignment = aligned ? MIN2(LLVMGetEnumAttributeValue(aligned), 4096) : 1,
      .is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3)),
   };
}

void
translate_memory_intrinsic(struct translator *t, LLVMValueRef call)
{
   const char *name = callee_name(call);
   struct copy copy = {.to = operand_access(t, call, 0)};
   struct integer size = integer_get(t, LLVMGetOperand(call, 2));

   if (intrinsic_is(name, "memset"))
      copy.fill = translate_operand(t, call, 1)[0];
   else
      copy.from = operand_access(t, call, 1);

   if (!integer_is_native(size.width))
      size = integer_resize(t, size, 32, false);

   emit_copy(t, copy, size.parts[0],
             intrinsic_is(name, "memmove") &&
                copy.from.pointer.base.kind != BASE_INPUT);
}
