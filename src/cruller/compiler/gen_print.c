/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Gen IR as text. An operand is %value+offset<stride>:type, in bytes. */

#include <inttypes.h>

#include "gen_ir.h"

static const char *const marker_names[] = {
   "if", "else", "end_if", "loop", "end_loop", "break", "continue", "outlined",
};

static const char *const condition_names[] = {
   [ISA_COND_EQ] = "eq", [ISA_COND_NE] = "ne", [ISA_COND_GT] = "gt",
   [ISA_COND_GE] = "ge", [ISA_COND_LT] = "lt", [ISA_COND_LE] = "le",
};

static void
print_ref(struct gen_ref ref, FILE *file)
{
   fprintf(file, " %s%s", ref.negate ? "-" : "", ref.abs ? "(abs)" : "");

   switch (ref.file) {
   case GEN_FILE_NULL:
      fputs("null", file);
      return;
   case GEN_FILE_IMM:
      fprintf(file, "%#" PRIx64 ":%s", ref.imm, isa_types[ref.type].name);
      return;
   case GEN_FILE_VALUE:
      fprintf(file, "%%%u", ref.value);
      if (ref.location)
         fprintf(file, "@r%u.%u", ref.location / GEN_REG,
                 ref.location % GEN_REG);
      break;
   case GEN_FILE_FIXED:
      fprintf(file, "r%u", ref.offset / GEN_REG);
      ref.offset %= GEN_REG;
      break;
   case GEN_FILE_INDIRECT:
      fputs("r[a0]", file);
      break;
   default:
      fprintf(file, "arf%#x", ref.arf);
      break;
   }

   if (ref.offset)
      fprintf(file, "+%u", ref.offset);

   fprintf(file, "<%u>:%s", ref.stride, isa_types[ref.type].name);
}

void
gen_print_instr(const struct gen_instr *instr, FILE *file)
{
   if (instr->no_mask)
      fputs("(W) ", file);
   if (instr->predicated)
      fprintf(file, "(%sf%u) ", instr->inverse ? "~" : "", instr->flag);

   if (gen_is_marker(instr)) {
      fputs(marker_names[instr->op - GEN_OP_IF], file);
      return;
   }

   fputs(isa_opcodes[instr->op].name, file);
   if (gen_is_send(instr))
      fprintf(file, ".%s", isa_message_name(instr->message.op));
   if (instr->math)
      fprintf(file, ".%u", instr->math);
   if (instr->saturate)
      fputs(".sat", file);
   if (instr->condition)
      fprintf(file, ".%s", condition_names[instr->condition]);
   if (gen_flags_written(instr))
      fprintf(file, ".f%u", instr->flag);

   fprintf(file, " (%u|M%u)", instr->exec_size, instr->group);
   print_ref(instr->dst, file);

   for (unsigned i = 0; i < ARRAY_SIZE(instr->src); i++) {
      if (instr->src[i].file != GEN_FILE_NULL)
         print_ref(instr->src[i], file);
   }
}

void
gen_print_shader(const struct gen_shader *shader, FILE *file)
{
   fprintf(file, "kernel %s, SIMD%u\n", shader->kernel->name,
           shader->simd_width);

   gen_foreach_block(shader, block) {
      fprintf(file, "block %u:\n", block->index);

      gen_foreach_instr(block, instr) {
         fputs("   ", file);
         gen_print_instr(instr, file);
         fputc('\n', file);
      }
   }
}
