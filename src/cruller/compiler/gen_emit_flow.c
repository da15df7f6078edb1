/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns markers into branch instructions and aims them.
 *
 * A uniform construct is plain jmpi. In a divergent one, UIP is where the lanes
 * that leave will wait, and JIP is where the thread goes if none stays: the
 * next instruction at which some may be waiting.
 */

#include "gen_emit.h"

#define NONE UINT32_MAX

struct frame {
   /* An if's own branches, or a loop's first instruction. */
   uint32_t start, middle;

   /* How many jumps were already waiting when it began. */
   unsigned to_join, to_loop_end;
};

static int32_t
distance(uint32_t from, uint32_t to)
{
   return ((int32_t)to - (int32_t)from) * ISA_INST_BYTES;
}

static uint32_t
emit_branch(struct gen_emitter *e, const struct gen_instr *marker,
            enum isa_opcode opcode)
{
   const bool divergent = marker->construct->divergent;

   return gen_emit_inst(e, &(struct isa_inst){
                              .opcode = divergent ? opcode : ISA_OP_JMPI,
                              .exec_size = marker->exec_size,
                              .no_mask = !divergent,
                              .predicate = marker->predicated,
                              .predicate_inverse = marker->inverse,
                              .flag = marker->flag,
                              .jip = ISA_INST_BYTES,
                           });
}

static void
aim_at_join(struct gen_emitter *e, const struct frame *frame, uint32_t join)
{
   while (e->to_join.size > frame->to_join) {
      const uint32_t jump = util_dynarray_pop(&e->to_join, uint32_t);

      gen_emitted(e, jump)->jip = distance(jump, join);
   }
}

static void
end_divergent_if(struct gen_emitter *e, const struct frame *frame,
                 const struct gen_instr *marker)
{
   const unsigned verx10 = e->shader->isa->verx10;

   /* Wa_220160235: an else that jumps straight to its endif can land past it,
    * and run on with no lanes.
    */
   const bool needs_nop = frame->middle != NONE && verx10 >= 80 && verx10 < 110;
   if (needs_nop)
      gen_emit_inst(e,
                    &(struct isa_inst){.opcode = ISA_OP_NOP, .exec_size = 1});

   const uint32_t end = emit_branch(e, marker, ISA_OP_ENDIF);
   struct isa_inst *start = gen_emitted(e, frame->start);

   aim_at_join(e, frame, end);
   util_dynarray_append(&e->to_join, uint32_t, end);
   start->jip = start->uip = distance(frame->start, end);

   if (frame->middle != NONE) {
      struct isa_inst *middle = gen_emitted(e, frame->middle);

      start->jip = distance(frame->start, frame->middle + 1);
      middle->jip = distance(frame->middle, end - needs_nop);
      middle->uip = verx10 >= 80 ? distance(frame->middle, end) : 0;
      middle->branch_control = needs_nop;
   }
}

static void
end_uniform_if(struct gen_emitter *e, const struct frame *frame)
{
   const uint32_t end = gen_emit_count(e);
   const bool has_else = frame->middle != NONE;
   struct isa_inst *start = gen_emitted(e, frame->start);

   start->predicate_inverse = !start->predicate_inverse;
   start->jip = distance(frame->start, has_else ? frame->middle + 1 : end);

   if (has_else)
      gen_emitted(e, frame->middle)->jip = distance(frame->middle, end);
}

static void
end_loop(struct gen_emitter *e, const struct frame *frame,
         const struct gen_instr *marker)
{
   const bool divergent = marker->construct->divergent;

   /* A jump to itself is a distance of zero, which the EU does not take. */
   if (frame->start == gen_emit_count(e))
      gen_emit_inst(e,
                    &(struct isa_inst){.opcode = ISA_OP_NOP, .exec_size = 1});

   const uint32_t end = emit_branch(e, marker, ISA_OP_WHILE);
   gen_emitted(e, end)->jip = distance(end, frame->start);

   if (divergent)
      aim_at_join(e, frame, end);

   while (e->to_loop_end.size > frame->to_loop_end) {
      const uint32_t jump = util_dynarray_pop(&e->to_loop_end, uint32_t);

      if (divergent)
         gen_emitted(e, jump)->uip = distance(jump, end);
      else
         gen_emitted(e, jump)->jip = distance(jump, end + 1);
   }
}

static void
emit_jump(struct gen_emitter *e, const struct gen_instr *marker)
{
   const bool is_break = marker->op == GEN_OP_BREAK;
   const uint32_t jump =
      emit_branch(e, marker, is_break ? ISA_OP_BREAK : ISA_OP_CONT);

   if (marker->construct->divergent)
      util_dynarray_append(&e->to_join, uint32_t, jump);

   if (marker->construct->divergent || is_break)
      util_dynarray_append(&e->to_loop_end, uint32_t, jump);
   else
      gen_emitted(e, jump)->jip = distance(jump, marker->construct->start);
}

/* Even Ivy Bridge's jmpi has only 16 bits, so this adds to the IP itself. */
static struct isa_inst
far_jump(uint32_t from, uint32_t to)
{
   const struct isa_operand ip = {.nr = ISA_ARF_IP, .width = 1};

   return (struct isa_inst){
      .opcode = ISA_OP_ADD,
      .exec_size = 1,
      .no_mask = true,
      .dst = ip,
      .src = {ip,
              {.file = ISA_FILE_IMM,
               .type = ISA_TYPE_D,
               .imm = (uint32_t)distance(from, to)}},
   };
}

void
gen_emit_enter(struct gen_emitter *e, const struct gen_outlined *outlined)
{
   *gen_emitted(e, outlined->caller) =
      far_jump(outlined->caller, gen_emit_count(e));
}

void
gen_emit_leave(struct gen_emitter *e, const struct gen_outlined *outlined)
{
   const struct isa_inst jump =
      far_jump(gen_emit_count(e), outlined->caller + 1);

   gen_emit_inst(e, &jump);
}

void
gen_emit_marker(struct gen_emitter *e, const struct gen_instr *marker)
{
   struct gen_construct *construct = marker->construct;

   switch (marker->op) {
   case GEN_OP_OUTLINED:
      marker->outlined->caller = gen_emit_inst(e, &(struct isa_inst){0});
      util_dynarray_append(&e->outlined, struct gen_outlined *,
                           marker->outlined);
      break;
   case GEN_OP_IF:
   case GEN_OP_LOOP: {
      const struct frame frame = {gen_emit_count(e), NONE, e->to_join.size,
                                  e->to_loop_end.size};

      util_dynarray_append(&e->frames, struct frame, frame);
      construct->start = frame.start;
      if (marker->op == GEN_OP_IF)
         emit_branch(e, marker, ISA_OP_IF);
      break;
   }

   case GEN_OP_ELSE: {
      struct frame *frame = util_dynarray_top_ptr(&e->frames, struct frame);

      frame->middle = emit_branch(e, marker, ISA_OP_ELSE);
      if (construct->divergent)
         aim_at_join(e, frame, frame->middle);
      break;
   }

   case GEN_OP_END_IF:
   case GEN_OP_END_LOOP: {
      const struct frame frame = util_dynarray_pop(&e->frames, struct frame);

      if (construct->is_loop)
         end_loop(e, &frame, marker);
      else if (construct->divergent)
         end_divergent_if(e, &frame, marker);
      else
         end_uniform_if(e, &frame);
      break;
   }

   default:
      emit_jump(e, marker);
      break;
   }
}
