/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Instructions as text that Intel's assembler, IGA, reads back.
 *
 * IGA has no syntax for Align16. What has no normal form is printed with its
 * swizzles and an {Align16} option, for people only.
 */

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "isa_layout.h"
#include "isa_message.h"

struct printer {
   const struct isa_info *isa;
   const struct isa_inst *inst;
   char *text;
   size_t length;
};

static void PRINTFLIKE(2, 3) say(struct printer *p, const char *format, ...)
{
   va_list args;

   va_start(args, format);
   const int length =
      vsnprintf(p->text + p->length, ISA_TEXT_BYTES - p->length, format, args);
   va_end(args);
   p->length = MIN2(p->length + length, ISA_TEXT_BYTES - 1);
}

/* At least one space, and on to the column. */
static void
tab(struct printer *p, unsigned column)
{
   say(p, "%*s", p->length < column ? (int)(column - p->length) : 1, "");
}

static void
say_flag(struct printer *p)
{
   say(p, "f%u.%u", p->inst->flag / 2, p->inst->flag % 2);
}

static void
say_predicate(struct printer *p)
{
   static const char *const modes[] = {
      "",        "",        ".anyv",  ".allv",  ".any2h",  ".all2h",
      ".any4h",  ".all4h",  ".any8h", ".all8h", ".any16h", ".all16h",
      ".any32h", ".all32h", ".x",     ".y",     ".z",      ".w",
   };
   const struct isa_inst *inst = p->inst;

   if (!inst->predicate) {
      say(p, "%s", inst->no_mask ? "(W)" : "");
      return;
   }

   say(p, "(%s%s", inst->no_mask ? "W&" : "",
       inst->predicate_inverse ? "~" : "");
   say_flag(p);
   say(p, "%s)", modes[inst->predicate]);
}

const char *
isa_math_name(enum isa_math math)
{
   static const char *const functions[16] = {
      "?", "inv",  "log", "exp",  "sqt",  "rsqt", "sin",  "cos",
      "?", "fdiv", "pow", "idiv", "iqot", "irem", "invm", "rsqtm",
   };

   return functions[math];
}

static void
say_mnemonic(struct printer *p)
{
   const struct isa_inst *inst = p->inst;

   say(p, "%s", isa_opcodes[inst->opcode].name);

   if (inst->opcode == ISA_OP_MATH)
      say(p, ".%s", isa_math_name(inst->math));
   if (inst->branch_control)
      say(p, ".b");

   if (inst->opcode != ISA_OP_JMPI && inst->opcode != ISA_OP_WAIT &&
       inst->opcode != ISA_OP_NOP && inst->opcode != ISA_OP_ILLEGAL)
      say(p, " (%u|M%u)", inst->exec_size, inst->channel_offset);
}

static void
say_condition(struct printer *p)
{
   static const char *const names[] = {
      "", "eq", "ne", "gt", "ge", "lt", "le", "?", "ov", "un",
   };
   const struct isa_inst *inst = p->inst;
   const bool early_out =
      inst->opcode == ISA_OP_MATH && isa_is_math_macro(inst);

   if (inst->condition || early_out) {
      say(p, " (%s)", early_out ? "eo" : names[inst->condition]);
      say_flag(p);
   }
}

static void
say_register_name(struct printer *p, const struct isa_operand *operand)
{
   static const char *const kinds[16] = {
      "null", "a", "acc", "f",   "ce", "msg", "sp", "sr",
      "cr",   "n", "ip",  "tdr", "tm", "fc",  "?",  "dbg",
   };
   const unsigned kind = operand->nr & 0xf0, index = operand->nr & 0xf;

   if (operand->indirect && operand->address_offset) {
      say(p, "r[a0.%u,%d]", operand->address_subnr, operand->address_offset);
   } else if (operand->indirect) {
      say(p, "r[a0.%u]", operand->address_subnr);
   } else if (operand->file == ISA_FILE_GRF) {
      say(p, "r%u", operand->nr);
   } else if (kind == ISA_ARF_ACC && index >= 2) {
      say(p, "mme%u", index - 2);
   } else if (kind == ISA_ARF_NULL || kind == ISA_ARF_IP ||
              kind == ISA_ARF_CHANNEL_ENABLE || kind == ISA_ARF_STACK_POINTER) {
      say(p, "%s", kinds[kind >> 4]);
   } else {
      say(p, "%s%u", kinds[kind >> 4], index);
   }
}

static void
say_register(struct printer *p, const struct isa_operand *operand)
{
   const bool whole = operand->indirect || isa_is_null(operand) ||
                      isa_is_arf(operand, ISA_ARF_IP);

   say_register_name(p, operand);

   if (!whole)
      say(p, ".%u", operand->subnr / isa_type_bytes(operand->type));
}

static void
say_macro_operand(struct printer *p, const struct isa_operand *operand)
{
   say_register_name(p, operand);

   if (operand->macro_acc == ISA_MACRO_ACC_NONE)
      say(p, ".nomme");
   else
      say(p, ".mme%u", operand->macro_acc);
}

static void
say_dst(struct printer *p)
{
   const struct isa_operand *dst = &p->inst->dst;
   const bool has_stride = isa_num_srcs(p->inst) < 3 || !p->isa->has_align16;

   if (p->inst->saturate)
      say(p, "(sat)");

   if (isa_is_math_macro(p->inst)) {
      say_macro_operand(p, dst);
   } else {
      say_register(p, dst);
      say(p, "<%u>", has_stride ? MAX2(dst->hstride, 1) : 1);
   }

   if (p->inst->align16 && dst->swizzle != 0xf) {
      say(p, ".");
      for (unsigned i = 0; i < 4; i++)
         say(p, "%.*s", (dst->swizzle >> i) & 1, &"xyzw"[i]);
   }

   say(p, ":%s", isa_types[dst->type].name);
}

/* In decimal if a few digits say it exactly, else as bits. The digits are put
 * together here, since the host's locale may have a decimal comma.
 */
static void
say_float(struct printer *p, double value, uint64_t bits)
{
   const double scaled = fabs(value) * 256;

   if (scaled < 1e9 && scaled == (uint32_t)scaled) {
      uint32_t fraction = (uint32_t)scaled % 256;

      say(p, "%s%u.", signbit(value) ? "-" : "", (uint32_t)scaled / 256);
      do {
         say(p, "%u", fraction * 10 / 256);
         fraction = fraction * 10 % 256;
      } while (fraction);
   } else {
      say(p, "0x%" PRIX64, bits);
   }
}

static void
say_imm(struct printer *p, const struct isa_operand *src)
{
   const uint32_t dword = src->imm;
   float single;
   double wide;

   switch (src->type) {
   case ISA_TYPE_W:
      say(p, "%d", (int16_t)dword);
      break;
   case ISA_TYPE_D:
      say(p, "%d", (int32_t)dword);
      break;
   case ISA_TYPE_Q:
      say(p, "%" PRId64, (int64_t)src->imm);
      break;
   case ISA_TYPE_UQ:
      say(p, "0x%" PRIX64, src->imm);
      break;
   case ISA_TYPE_UW:
   case ISA_TYPE_HF:
      say(p, "0x%X", dword & 0xffff);
      break;
   case ISA_TYPE_F:
      memcpy(&single, &dword, sizeof(single));
      say_float(p, single, dword);
      break;
   case ISA_TYPE_DF:
      memcpy(&wide, &src->imm, sizeof(wide));
      say_float(p, wide, src->imm);
      break;
   default:
      say(p, "0x%X", dword);
      break;
   }
}

/* IGA writes three-source regions as Gen11 encodes them. */
static void
say_region_3src(struct printer *p, const struct isa_operand *src,
                unsigned index)
{
   const int stride = isa_src_stride(src, p->inst->exec_size);

   if (index == 2)
      say(p, "<%d>", stride);
   else if (p->isa->has_align16)
      say(p, "<%d;%d>", 2 * stride, stride);
   else
      say(p, "<%u;%d>", isa_vstride_3src(src, stride), stride);
}

static void
say_region(struct printer *p, const struct isa_operand *src, unsigned index)
{
   if (p->inst->align16) {
      say(p, "<%u>.", src->vstride);
      for (unsigned i = 0; i < 4; i++)
         say(p, "%c", "xyzw"[(src->swizzle >> (2 * i)) & 3]);
   } else if (isa_num_srcs(p->inst) == 3) {
      say_region_3src(p, src, index);
   } else if (src->vstride == ISA_VSTRIDE_PER_ROW) {
      say(p, "<%u,%u>", MAX2(src->width, 1), src->hstride);
   } else {
      say(p, "<%u;%u,%u>", src->vstride, MAX2(src->width, 1), src->hstride);
   }
}

static void
say_src(struct printer *p, unsigned index)
{
   const struct isa_operand *src = &p->inst->src[index];
   const bool inverts =
      isa_opcode_is(p->inst->opcode, ISA_OPF_LOGIC) && p->isa->verx10 >= 80;

   if (src->negate)
      say(p, "%c", inverts ? '~' : '-');
   if (src->abs)
      say(p, "(abs)");

   if (src->file == ISA_FILE_IMM) {
      say_imm(p, src);
   } else if (isa_is_math_macro(p->inst)) {
      say_macro_operand(p, src);
   } else {
      say_register(p, src);
      say_region(p, src, index);
   }

   say(p, ":%s", isa_types[src->type].name);
}

static void
say_send(struct printer *p)
{
   const struct isa_inst *inst = p->inst;

   say_register_name(p, &inst->dst);
   say(p, ":%s", isa_types[inst->dst.type].name);

   for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
      say(p, " ");
      say_register_name(p, &inst->src[i]);

      if (!isa_opcode_is(inst->opcode, ISA_OPF_SPLIT_SEND))
         say(p, ":%s", isa_types[inst->src[i].type].name);
   }

   if (inst->send.ex_desc_indirect)
      say(p, " a0.%u", inst->send.ex_desc_subnr);
   else
      say(p, " 0x%X",
          inst->send.ex_desc | inst->send.eot << 5 | inst->send.sfid);

   if (inst->send.desc_indirect)
      say(p, " a0.0");
   else
      say(p, " 0x%08X", inst->send.desc);
}

static int64_t
jip_target(const struct isa_inst *inst, uint32_t offset)
{
   return (int64_t)inst->jip + (inst->opcode == ISA_OP_CALLA ? 0 : offset);
}

static void
say_branch(struct printer *p, uint32_t offset)
{
   const struct isa_inst *inst = p->inst;

   if (isa_opcode_is(inst->opcode, ISA_OPF_DST)) {
      say_register_name(p, &inst->dst);
      say(p, ".%u ", inst->dst.subnr / 4);
   }

   if (inst->src[0].file == ISA_FILE_GRF || inst->opcode == ISA_OP_RET) {
      say_register_name(p, &inst->src[0]);
      say(p, ".%u", inst->src[0].subnr / 4);
      return;
   }

   say(p, "L%" PRId64, jip_target(inst, offset));

   if (isa_has_uip(p->isa, inst->opcode))
      say(p, " L%" PRId64, (int64_t)inst->uip + offset);
}

static void
say_options(struct printer *p)
{
   const struct isa_inst *inst = p->inst;
   const struct {
      bool set;
      const char *name;
   } options[] = {
      {inst->acc_write, "AccWrEn"},
      {inst->align16, "Align16"},
      {inst->thread_control == ISA_THREAD_ATOMIC, "Atomic"},
      {inst->breakpoint, "Breakpoint"},
      {inst->send.eot, "EOT"},
      {inst->no_dep_check, "NoDDChk"},
      {inst->no_dep_clear, "NoDDClr"},
      {inst->thread_control == ISA_THREAD_NO_PREEMPT, "NoPreempt"},
      {inst->send.no_src_dep_set, "NoSrcDepSet"},
      {inst->thread_control == ISA_THREAD_SWITCH, "Switch"},
   };
   bool any = false;

   for (unsigned i = 0; i < ARRAY_SIZE(options); i++) {
      if (options[i].set) {
         say(p, "%s%s", any ? "," : " {", options[i].name);
         any = true;
      }
   }

   if (any)
      say(p, "}");
}

void
isa_format(const struct isa_info *isa, const struct isa_inst *inst,
           uint32_t offset, char text[ISA_TEXT_BYTES])
{
   struct printer p = {.isa = isa, .inst = inst, .text = text};

   text[0] = '\0';
   say_predicate(&p);
   tab(&p, 10);
   say_mnemonic(&p);
   say_condition(&p);

   if (isa_opcode_is(inst->opcode, ISA_OPF_SEND)) {
      tab(&p, 34);
      say_send(&p);
   } else if (isa_opcode_is(inst->opcode, ISA_OPF_BRANCH)) {
      tab(&p, 34);
      say_branch(&p, offset);
   } else {
      if (isa_opcode_is(inst->opcode, ISA_OPF_DST)) {
         tab(&p, 34);
         say_dst(&p);
      }

      for (unsigned i = 0; i < isa_num_srcs(inst); i++) {
         tab(&p, 48 + 18 * i);
         say_src(&p, i);
      }
   }

   say_options(&p);
}

static void
mark_label(bool *labels, size_t size, int64_t target)
{
   if (target >= 0 && target <= (int64_t)size)
      labels[target / ISA_COMPACT_BYTES] = true;
}

bool
isa_disassemble(const struct isa_info *isa, const void *code, size_t size,
                FILE *file)
{
   const uint8_t *bytes = code;
   bool *labels = calloc(size / ISA_COMPACT_BYTES + 1, sizeof(*labels));
   struct isa_inst inst;
   unsigned length;
   size_t at;

   if (!labels)
      return false;

   for (at = 0; (length = isa_decode(isa, bytes + at, size - at, &inst));
        at += length) {
      if (isa_opcode_is(inst.opcode, ISA_OPF_JIP))
         mark_label(labels, size, jip_target(&inst, at));
      if (isa_opcode_is(inst.opcode, ISA_OPF_UIP))
         mark_label(labels, size, (int64_t)at + inst.uip);
   }

   for (at = 0;; at += length) {
      char text[ISA_TEXT_BYTES];
      struct isa_message message;

      if (labels[at / ISA_COMPACT_BYTES])
         fprintf(file, "L%zu:\n", at);

      length = isa_decode(isa, bytes + at, size - at, &inst);
      if (!length)
         break;

      isa_format(isa, &inst, at, text);
      fputs(text, file);

      if (isa_message_of(isa, &inst, &message))
         fprintf(file, " // %s", isa_message_name(message.op));

      fputc('\n', file);
   }

   free(labels);
   return at == size;
}
