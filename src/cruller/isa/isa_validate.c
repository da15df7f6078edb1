/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The validator, and its rules for particular opcodes and registers.
 */

#include "isa_message.h"
#include "isa_rules.h"

static bool
has_modifier(const struct isa_operand *src)
{
   return src->negate || src->abs;
}

static bool
reads_arf(const struct isa_subject *s, enum isa_arf kind)
{
   for (unsigned i = 0; i < s->num_srcs; i++) {
      if (isa_is_arf(&s->inst->src[i], kind))
         return true;
   }

   return false;
}

static bool
overlap(unsigned a, unsigned a_count, unsigned b, unsigned b_count)
{
   return a_count && b_count && a < b + b_count && b < a + a_count;
}

static const char *
check_controls(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const unsigned flags = isa_opcodes[inst->opcode].flags;

   /* EU p.140, the summary of instructions */
   RULE(inst->saturate && !(flags & ISA_OPF_SATURATE),
        "the opcode cannot saturate");
   RULE(inst->condition && !(flags & ISA_OPF_CONDITION),
        "the opcode takes no condition");

   for (unsigned i = 0; i < s->num_srcs; i++) {
      RULE(has_modifier(&inst->src[i]) && !(flags & ISA_OPF_MODIFIERS),
           "the opcode takes no source modifier");
   }

   /* EU p.72; invalid_values in brw_eu_validate.c */
   RULE(inst->channel_offset % MAX2(inst->exec_size, 1),
        "the first channel must be a multiple of the execution size");
   RULE(s->isa->verx10 < 80 && inst->exec_size == 32 && inst->condition,
        "SIMD32 takes no condition on Gen7");
   return NULL;
}

static const char *
check_send(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const struct isa_operand *dst = &inst->dst, *src = inst->src;
   const bool has_src1 = s->num_srcs == 2 && src[1].file == ISA_FILE_GRF;
   const unsigned mlen = isa_send_mlen(inst), rlen = isa_send_rlen(inst);
   const unsigned ex_mlen = isa_send_ex_mlen(inst);
   struct isa_message message;

   /* EU p.217-218; send_restrictions in brw_eu_validate.c */
   RULE(src[0].file != ISA_FILE_GRF || src[0].indirect,
        "a payload must be in direct general registers");
   RULE(dst->file != ISA_FILE_GRF && !isa_is_null(dst),
        "a reply must go to general registers");
   RULE(inst->send.eot && (src[0].nr < 112 || (has_src1 && src[1].nr < 112)),
        "the last message must be sent from r112-r127");
   RULE(inst->send.eot && rlen, "the last message takes no reply");
   RULE(src[0].nr + mlen > ISA_GRF_COUNT ||
           (has_src1 && src[1].nr + ex_mlen > ISA_GRF_COUNT) ||
           (dst->file == ISA_FILE_GRF && dst->nr + rlen > ISA_GRF_COUNT),
        "a message lies past r127");
   RULE(s->isa->verx10 >= 80 && s->num_srcs == 1 && dst->file == ISA_FILE_GRF &&
           dst->nr + rlen == ISA_GRF_COUNT &&
           overlap(dst->nr, rlen, src[0].nr, mlen),
        "a reply that overlaps its payload must avoid r127");
   RULE(has_src1 && overlap(src[0].nr, mlen, src[1].nr, ex_mlen),
        "the two payloads overlap");
   RULE(ex_mlen && !has_src1, "the second payload has no register");

   if (inst->send.desc_indirect || inst->send.ex_desc_indirect)
      return NULL;

   RULE(!isa_message_of(s->isa, inst, &message), "unknown message");

   /* emit_cs_terminate in brw_fs_visitor.cpp */
   RULE(inst->send.eot != (message.op == ISA_MSG_END_THREAD),
        "a thread ends by EOT to the thread spawner, and only so");

   return isa_message_validate(s->isa, &message);
}

static const char *
check_branch(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;

   /* EU p.184 */
   RULE(inst->opcode == ISA_OP_JMPI && (inst->exec_size != 1 || !inst->no_mask),
        "jmpi must be SIMD1 and NoMask");

   /* EU p.172-173 */
   RULE(inst->predicate &&
           (inst->opcode == ISA_OP_ELSE || inst->opcode == ISA_OP_ENDIF),
        "else and endif take no predicate");

   /* EU p.161 */
   if (isa_opcode_is(inst->opcode, ISA_OPF_DST)) {
      RULE(inst->dst.subnr % 8, "a return address must be qword-aligned");
      RULE(s->isa->verx10 == 70 && inst->exec_size != 2,
           "call must be SIMD2 on Ivy Bridge");
   }

   return NULL;
}

/* EU p.222 */
static const char *
check_wait(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;

   RULE(!isa_is_arf(&inst->src[0], ISA_ARF_NOTIFY) || inst->exec_size != 1 ||
           inst->predicate,
        "wait must be SIMD1 on a notification register, with no predicate");
   RULE(s->previous && s->previous->opcode == ISA_OP_WAIT,
        "two waits cannot be adjacent");
   return NULL;
}

static const char *
check_math(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const bool divides = inst->math >= ISA_MATH_INT_DIV_BOTH &&
                        inst->math <= ISA_MATH_INT_REMAINDER;

   /* EU p.191; Gen8 allows an immediate (elk_gfx6_math in elk_eu_emit.c). */
   RULE(inst->dst.file != ISA_FILE_GRF || inst->dst.indirect,
        "math must write a direct general register");

   for (unsigned i = 0; i < s->num_srcs; i++) {
      const struct isa_operand *src = &inst->src[i];

      RULE(src->indirect || src->file == ISA_FILE_ARF ||
              (src->file == ISA_FILE_IMM && s->isa->verx10 < 80),
           "math must read direct general registers");
      RULE(divides ? !isa_is_dword_int(src->type)
                   : !isa_types[src->type].is_float ||
                        (src->type == ISA_TYPE_DF && !isa_is_math_macro(inst)),
           "the math function does not take this type");

      /* instruction_restrictions in elk_eu_validate.c */
      RULE(divides && has_modifier(src), "integer division takes no modifier");

      /* EU p.190, and IGA. Mesa does use them. */
      DISPUTED(s, !s->isa->has_math_modifiers && has_modifier(src),
               "math should take no modifier on Gen7");
   }

   RULE(divides && inst->src[0].type != inst->src[1].type,
        "integer division cannot mix signed and unsigned");

   /* get_lowered_simd_width in elk_fs.cpp */
   RULE(inst->exec_size > 8 && (divides || isa_uses_type(inst, ISA_TYPE_HF)),
        "integer division and half math are limited to SIMD8");
   return NULL;
}

/* EU p.199; instruction_restrictions in elk_eu_validate.c */
static const char *
check_mul(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const enum isa_type a = inst->src[0].type, b = inst->src[1].type;
   const bool has_dword = isa_is_dword_int(a) || isa_is_dword_int(b);

   RULE(isa_is_dword_int(b) && isa_type_bytes(a) < 4,
        "mul must have its dword in src0 and its word in src1");
   RULE(has_dword && (inst->saturate || inst->condition) &&
           isa_type_bytes(inst->dst.type) < 8,
        "a dword mul takes no saturation or condition");
   RULE(has_dword && isa_types[inst->dst.type].is_float,
        "a dword mul cannot give a float");
   RULE(reads_arf(s, ISA_ARF_ACC) &&
           (s->isa->verx10 < 80 || !isa_types[a].is_float),
        "this mul cannot read the accumulator");
   return NULL;
}

static const char *
check_accumulator(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const bool reads = reads_arf(s, ISA_ARF_ACC);
   const bool implicit =
      isa_opcode_is(inst->opcode, ISA_OPF_READS_ACC | ISA_OPF_WRITES_ACC);

   /* lower_mulh_inst in elk_fs.cpp */
   bool dwords =
      (implicit || isa_is_acc(&inst->dst)) && isa_is_dword_int(inst->dst.type);

   for (unsigned i = 0; i < s->num_srcs; i++)
      dwords |=
         isa_is_acc(&inst->src[i]) && isa_is_dword_int(inst->src[i].type);

   RULE(dwords && inst->exec_size > 8, "the dword accumulator has eight lanes");

   /* EU p.187, 189, 221 */
   RULE(reads && isa_opcode_is(inst->opcode, ISA_OPF_READS_ACC),
        "an implicit accumulator source cannot be explicit too");
   RULE(isa_is_acc(&inst->dst) &&
           isa_opcode_is(inst->opcode, ISA_OPF_WRITES_ACC),
        "an implicit accumulator destination cannot be explicit too");
   return NULL;
}

static const char *
check_opcode(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const unsigned verx10 = s->isa->verx10;

   switch (inst->opcode) {
   case ISA_OP_MATH:
      return check_math(s);
   case ISA_OP_MUL:
      return check_mul(s);
   case ISA_OP_MACH:
      /* lower_mulh_inst in elk_fs.cpp */
      RULE(verx10 >= 80 && has_modifier(&inst->src[1]),
           "mach takes no modifier on src1");
      RULE(verx10 == 70 && inst->channel_offset >= 8,
           "mach works only in the first quarter on Ivy Bridge");
      break;
   case ISA_OP_CMP:
   case ISA_OP_CMPN:
      /* EU p.164 */
      RULE(!inst->condition, "a comparison needs a condition");

      /* Beignet compares two scalars at SIMD16 (needToSplitCmp). */
      DISPUTED(s,
               verx10 == 70 && inst->exec_size > 8 && s->exec_bytes == 4 &&
                  !isa_is_null(&inst->dst),
               "a dword comparison should be SIMD8 on Ivy Bridge");
      RULE(verx10 < 80 && isa_is_null(&inst->dst) &&
              inst->thread_control != ISA_THREAD_SWITCH,
           "a comparison with no destination needs Switch on Gen7");
      break;
   case ISA_OP_SEL:
      /* instruction_restrictions in elk_eu_validate.c */
      RULE(!inst->predicate == !inst->condition,
           "sel needs a predicate or a condition, not both");
      break;
   case ISA_OP_CSEL:
      /* instruction_restrictions in elk_eu_validate.c */
      RULE(inst->predicate || !inst->condition,
           "csel needs a condition and no predicate");
      break;
   case ISA_OP_BFI1:
   case ISA_OP_BFI2:
      /* get_lowered_simd_width in elk_fs.cpp */
      RULE(verx10 == 75 && inst->exec_size > 8,
           "bfi is limited to SIMD8 on Haswell");
      break;
   default:
      break;
   }

   return NULL;
}

static bool
is_slow_math(const struct isa_inst *inst)
{
   return inst && inst->opcode == ISA_OP_MATH &&
          (inst->math == ISA_MATH_POW || inst->math == ISA_MATH_FDIV);
}

static const char *
check_operands(const struct isa_subject *s)
{
   const struct isa_inst *inst = s->inst;
   const unsigned verx10 = s->isa->verx10;

   /* sources_not_null and instruction_restrictions in elk_eu_validate.c */
   RULE(reads_arf(s, ISA_ARF_NULL), "a source is the null register");

   for (unsigned i = 0; i < s->num_srcs; i++) {
      RULE(verx10 >= 80 && inst->src[i].abs &&
              isa_opcode_is(inst->opcode, ISA_OPF_LOGIC),
           "a logic operation takes no abs");
   }

   /* EU p.22; elk_float_controls_mode in elk_eu_emit.c */
   RULE((isa_is_arf(&inst->dst, ISA_ARF_CONTROL) ||
         reads_arf(s, ISA_ARF_CONTROL)) &&
           inst->thread_control != ISA_THREAD_SWITCH,
        "access to cr0 needs Switch");

   /* generate_code in brw_generator.cpp. Beignet never separates the two. */
   DISPUTED(s,
            (verx10 == 80 || verx10 == 90) && is_slow_math(s->previous) &&
               !isa_is_null(&inst->dst) && isa_dst_registers(inst) > 1,
            "pow or fdiv should not precede a two-register write");
   return NULL;
}

static const char *
check_computation(struct isa_subject *s)
{
   static const char *(*const checks[])(const struct isa_subject *) = {
      isa_check_types,   check_operands,    check_opcode,
      check_accumulator, isa_check_regions,
   };
   const char *broken = NULL;

   s->mixed_float =
      isa_uses_type(s->inst, ISA_TYPE_HF) && isa_uses_type(s->inst, ISA_TYPE_F);
   s->exec_bytes = 2;

   for (unsigned i = 0; i < s->num_srcs; i++)
      s->exec_bytes = MAX2(s->exec_bytes, isa_type_bytes(s->inst->src[i].type));

   for (unsigned i = 0; i < ARRAY_SIZE(checks) && !broken; i++)
      broken = checks[i](s);

   return broken;
}

const char *
isa_check(const struct isa_info *isa, const struct isa_inst *inst,
          const struct isa_inst *previous, bool cautious)
{
   struct isa_subject s = {isa, inst, previous, isa_num_srcs(inst),
                           .cautious = cautious};
   struct isa_word word;

   RULE(inst->opcode == ISA_OP_ILLEGAL || !isa_has_opcode(isa, inst->opcode),
        "this GPU has no such opcode");

   if (inst->opcode == ISA_OP_NOP)
      return NULL;

   RULE(inst->exec_size == 0, "the execution size is zero");

   const char *broken = check_controls(&s);

   if (broken)
      return broken;

   if (isa_opcode_is(inst->opcode, ISA_OPF_SEND))
      broken = check_send(&s);
   else if (isa_opcode_is(inst->opcode, ISA_OPF_BRANCH))
      broken = check_branch(&s);
   else if (inst->opcode == ISA_OP_WAIT)
      broken = check_wait(&s);
   else
      broken = check_computation(&s);

   RULE(!broken && !isa_encode_word(isa, inst, &word),
        "the instruction has no encoding");
   return broken;
}

const char *
isa_validate(const struct isa_info *isa, const struct isa_inst *inst,
             const struct isa_inst *previous)
{
   return isa_check(isa, inst, previous, false);
}
