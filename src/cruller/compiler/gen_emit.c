/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lists allocated IR as the machine's instructions, with the workarounds that
 * depend on their final order, and assembles them.
 */

#include "gen_emit.h"

#include "gen_builder.h"
#include "gen_passes.h"

static struct isa_operand
operand(const struct gen_ref *ref)
{
   const unsigned address = ref->location + ref->offset;
   struct isa_operand out = {
      .type = ref->type,
      .negate = ref->negate,
      .abs = ref->abs,
   };

   switch (ref->file) {
   case GEN_FILE_NULL:
      break;
   case GEN_FILE_IMM:
      out.file = ISA_FILE_IMM;
      out.imm = ref->imm;
      break;
   case GEN_FILE_ARF:
      out.nr = ref->arf;
      out.subnr = ref->offset;
      break;
   case GEN_FILE_INDIRECT:
      out.file = ISA_FILE_GRF;
      out.indirect = true;
      break;
   default:
      out.file = ISA_FILE_GRF;
      out.nr = address / GEN_REG;
      out.subnr = address % GEN_REG;
      break;
   }

   return out;
}

static bool
rows_would_cross(const struct gen_instr *instr, const struct gen_ref *ref)
{
   const unsigned start = (ref->location + ref->offset) % GEN_REG;

   return start >= ref->stride && start + gen_ref_span(instr, ref) > GEN_REG;
}

static struct isa_operand
source(const struct gen_instr *instr, const struct gen_ref *ref)
{
   const unsigned step = ref->stride / gen_type_bytes(*ref);
   struct isa_operand out = operand(ref);

   if (ref->file == GEN_FILE_IMM)
      return out;

   out.width = 1;
   if (instr->exec_size == 1)
      return out;

   if (ref->file == GEN_FILE_INDIRECT) {
      out.vstride = ISA_VSTRIDE_PER_ROW;
   } else if (step > 4 || (step && rows_would_cross(instr, ref))) {
      out.vstride = step;
   } else if (step) {
      /* A row never crosses a register. */
      out.width = MIN2(instr->exec_size, GEN_REG / ref->stride);
      out.hstride = step;
      out.vstride = out.width * step;
   }

   return out;
}

static void
emit_send(struct gen_emitter *e, const struct gen_instr *instr,
          struct isa_inst *inst)
{
   inst->dst = operand(&instr->dst);
   inst->dst.type = instr->exec_size == 16 ? ISA_TYPE_UW : ISA_TYPE_UD;
   inst->dst.hstride = 1;

   for (unsigned i = 0; i < (instr->op == ISA_OP_SENDS ? 2 : 1); i++) {
      inst->src[i] = operand(&instr->src[i]);
      inst->src[i].type = ISA_TYPE_UD;
      inst->src[i].width = 1;
   }

   inst->send.eot = instr->message.op == ISA_MSG_END_THREAD;
   e->shader->kernel->code.stats.sends++;

   if (!isa_message_encode(e->shader->isa, &instr->message, inst))
      gen_fail(e->shader, "this GPU has no such %s message",
               isa_message_name(instr->message.op));
}

/* On Gen8 and Gen9, a write of two registers must not follow a pow. */
static void
separate_from_pow(struct gen_emitter *e, const struct gen_instr *instr)
{
   const unsigned verx10 = e->shader->isa->verx10, count = gen_emit_count(e);

   if ((verx10 == 80 || verx10 == 90) && count &&
       gen_emitted(e, count - 1)->math == ISA_MATH_POW &&
       gen_ref_span(instr, &instr->dst) > GEN_REG)
      gen_emit_inst(e,
                    &(struct isa_inst){.opcode = ISA_OP_NOP, .exec_size = 1});
}

static void
emit_instr(struct gen_emitter *e, const struct gen_instr *instr)
{
   struct isa_inst inst = {
      .opcode = instr->op,
      .exec_size = instr->exec_size,
      .channel_offset = instr->group,
      .no_mask = instr->no_mask,
      .predicate = instr->predicated,
      .predicate_inverse = instr->inverse,
      .flag = instr->flag,
      .condition = instr->condition,
      .math = instr->math,
      .saturate = instr->saturate,
      .acc_write = instr->op == ISA_OP_MACH,
   };

   if (gen_is_send(instr)) {
      emit_send(e, instr, &inst);
   } else {
      const unsigned bytes = gen_type_bytes(instr->dst);

      inst.dst = operand(&instr->dst);
      inst.dst.hstride =
         instr->dst.stride == 1
            ? 1
            : MAX3(instr->dst.stride, gen_exec_bytes(instr), bytes) / bytes;

      for (unsigned i = 0; i < isa_num_srcs(&inst); i++)
         inst.src[i] = source(instr, &instr->src[i]);
   }

   if (gen_is_arf(instr->dst, ISA_ARF_CONTROL) ||
       (e->shader->isa->verx10 < 80 && instr->op == ISA_OP_CMP &&
        instr->dst.file == GEN_FILE_NULL))
      inst.thread_control = ISA_THREAD_SWITCH;

   separate_from_pow(e, instr);
   gen_emit_inst(e, &inst);
}

static void
emit_list(struct gen_emitter *e, const struct list_head *instrs)
{
   list_for_each_entry(struct gen_instr, instr, instrs, link) {
      e->line = instr->line;

      if (gen_is_marker(instr))
         gen_emit_marker(e, instr);
      else if (instr->op != ISA_OP_NOP)
         emit_instr(e, instr);
   }
}

/* The flags that some path may write and then leave unread. */
static unsigned
unread_flags(struct gen_block *block)
{
   unsigned unread = 0, pending = 0;

   gen_foreach_instr(block, instr) {
      pending = (pending & ~gen_flags_read(instr)) | gen_flags_written(instr);

      if (gen_is_marker(instr)) {
         unread |= pending;
         pending = 0;
      }
   }

   return unread | pending;
}

static void
append_end_of_thread(struct gen_shader *shader)
{
   const struct isa_info *isa = shader->isa;
   const struct gen_builder b = {shader, &shader->blocks->instrs};
   const struct gen_ref header =
      gen_fixed(ISA_TYPE_UD, GEN_FILE_BYTES - GEN_REG, 4);

   /* These hang if a thread ends while a flag's write is in flight. */
   if (isa->verx10 == 90 || (isa->verx10 == 80 && isa->atom)) {
      const unsigned unread = unread_flags(shader->blocks);

      for (unsigned i = 0; i < 2; i++) {
         if (unread & BITFIELD_RANGE(4 * i, 4))
            gen_mov(gen_unmasked(b, 1), GEN_NONE,
                    gen_arf(ISA_ARF_FLAG + i, ISA_TYPE_UD, 0, 0));
      }
   }

   const struct isa_message message = {
      .op = ISA_MSG_END_THREAD,
      .mlen = 1,
      .keep_urb = isa->verx10 < 110,
   };

   gen_mov(gen_unmasked(b, 8), header, gen_r0());
   gen_send(gen_unmasked(b, 8), message, GEN_NONE, header, GEN_NONE);
}

static void
validate_insts(const struct gen_emitter *e)
{
   for (unsigned i = 0; i < gen_emit_count(e); i++) {
      const char *rule = isa_validate_cautiously(
         e->shader->isa, gen_emitted(e, i), i ? gen_emitted(e, i - 1) : NULL);

      if (rule) {
         char text[ISA_TEXT_BYTES];

         isa_format(e->shader->isa, gen_emitted(e, i), i * ISA_INST_BYTES,
                    text);
         gen_fail(e->shader, "internal error: %s: %s", rule, text);
      }
   }
}

static void
record_lines(const struct gen_emitter *e, const uint32_t *offsets,
             void *mem_ctx)
{
   struct cruller_code *code = &e->shader->kernel->code;
   const uint32_t *lines = e->lines.data;
   struct util_dynarray table;

   util_dynarray_init(&table, mem_ctx);

   for (unsigned i = 0; i < gen_emit_count(e); i++) {
      if (lines[i] != (i ? lines[i - 1] : 0))
         util_dynarray_append(&table, struct cruller_line,
                              ((struct cruller_line){offsets[i], lines[i]}));
   }

   code->lines = table.data;
   code->num_lines = util_dynarray_num_elements(&table, struct cruller_line);
}

void
gen_emit(struct gen_shader *shader, void *mem_ctx, bool compact, bool validate)
{
   struct cruller_code *code = &shader->kernel->code;
   struct gen_emitter e = {.shader = shader};

   util_dynarray_init(&e.insts, shader);
   util_dynarray_init(&e.lines, shader);
   util_dynarray_init(&e.frames, shader);
   util_dynarray_init(&e.to_join, shader);
   util_dynarray_init(&e.to_loop_end, shader);
   util_dynarray_init(&e.outlined, shader);
   append_end_of_thread(shader);

   emit_list(&e, &shader->blocks->instrs);

   /* The assembler cannot mend jumps that are additions. */
   compact &= !e.outlined.size;

   while (e.outlined.size) {
      const struct gen_outlined *outlined =
         util_dynarray_pop(&e.outlined, struct gen_outlined *);

      gen_emit_enter(&e, outlined);
      emit_list(&e, &outlined->instrs);
      gen_emit_leave(&e, outlined);
   }

   if (validate)
      validate_insts(&e);

   const unsigned count = gen_emit_count(&e);
   uint32_t *offsets = ralloc_array(shader, uint32_t, count + 1);

   code->data = ralloc_array_size(mem_ctx, ISA_INST_BYTES, count);
   code->size = isa_assemble(shader->isa, e.insts.data, count, compact,
                             code->data, offsets);
   code->simd_width = shader->simd_width;
   code->stats.instructions = count;

   if (code->size)
      record_lines(&e, offsets, mem_ctx);
   else
      gen_fail(shader, "a branch is too long for this GPU, or an instruction "
                       "has no encoding");
}
