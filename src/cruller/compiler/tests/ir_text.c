/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "ir_text.h"

#include <stdlib.h>

#include "gen_builder.h"
#include "util/memstream.h"

#define MAX_BLOCKS 512

static bool
skip(const char **text, const char *prefix)
{
   const bool found = !strncmp(*text, prefix, strlen(prefix));

   *text += found ? strlen(prefix) : 0;
   return found;
}

static bool
skip_word(const char **text, const char *word)
{
   return word && strcspn(*text, " .;") == strlen(word) && skip(text, word);
}

static uint64_t
number(const char **text)
{
   return strtoull(*text, (char **)text, 0);
}

static struct gen_ref
parse_ref(const char **text)
{
   struct gen_ref ref = {0};

   ref.negate = skip(text, "-");
   ref.abs = skip(text, "(abs)");

   if (skip(text, "null"))
      return ref;

   if (skip(text, "%")) {
      ref.file = GEN_FILE_VALUE;
      ref.value = number(text);
   } else if (skip(text, "r")) {
      ref.file = GEN_FILE_FIXED;
      ref.offset = number(text) * GEN_REG;
   } else {
      ref = gen_imm(ISA_TYPE_UD, number(text));
   }

   ref.offset += skip(text, "+") ? number(text) : 0;
   ref.stride = skip(text, "<") ? number(text) : 0;
   *text = strchr(*text, ':') + 1;

   while (!skip_word(text, isa_types[ref.type].name))
      ref.type++;

   return ref;
}

static void
parse_opcode(const char **text, struct gen_instr *instr)
{
   static const char *const markers[] = {
      "if", "else", "end_if", "loop", "end_loop", "break", "continue",
   };
   static const char *const conditions[] = {".eq", ".ne", ".gt",
                                            ".ge", ".lt", ".le"};

   for (unsigned i = 0; i < ARRAY_SIZE(markers); i++) {
      if (skip_word(text, markers[i])) {
         instr->op = GEN_OP_IF + i;
         return;
      }
   }

   instr->is_copy = skip_word(text, "copy");
   instr->op = ISA_OP_MOV;
   while (!instr->is_copy && !skip_word(text, isa_opcodes[instr->op].name))
      instr->op++;

   if (skip(text, ".untyped_read")) {
      instr->message = (struct isa_message){ISA_MSG_UNTYPED_READ, 2, 0, 2};
      instr->reads = GEN_SPACE_GLOBAL;
   } else if (skip(text, ".untyped_write")) {
      instr->message = (struct isa_message){ISA_MSG_UNTYPED_WRITE, 2, 2};
      instr->writes = GEN_SPACE_GLOBAL;
   }

   instr->saturate = skip(text, ".sat");
   for (unsigned i = 0; i < ARRAY_SIZE(conditions); i++)
      instr->condition += skip(text, conditions[i]) ? ISA_COND_EQ + i : 0;

   if (skip(text, ".f"))
      instr->flag = number(text);
}

static struct gen_instr *
parse_instr(struct gen_builder b, const char **text)
{
   struct gen_instr *instr = gen_mov(b, GEN_NONE, GEN_NONE);

   instr->no_mask = skip(text, "(W) ");
   if (skip(text, "(")) {
      instr->predicated = true;
      instr->inverse = skip(text, "~");
      skip(text, "f");
      instr->flag = number(text);
      skip(text, ") ");
   }

   parse_opcode(text, instr);

   if (skip(text, " (")) {
      instr->exec_size = number(text);
      skip(text, "|M");
      instr->group = number(text);
      skip(text, ") ");
      instr->dst = parse_ref(text);
   }

   for (unsigned i = 0; skip(text, " "); i++)
      instr->src[i] = parse_ref(text);

   skip(text, ";");
   return instr;
}

static void
size_values(struct gen_shader *shader, struct gen_instr *instr)
{
   gen_foreach_ref(instr, ref) {
      const unsigned end = ref->offset + gen_ref_span(instr, ref);

      if (ref->file == GEN_FILE_FIXED)
         shader->payload_regs =
            MAX2(shader->payload_regs, DIV_ROUND_UP(end, GEN_REG));
      if (ref->file != GEN_FILE_VALUE)
         continue;

      while (gen_num_values(shader) <= ref->value)
         gen_add_value(shader, 4);

      struct gen_value *value = gen_value(shader, ref->value);
      value->bytes = MAX2(value->bytes, align(end, end <= 8 ? 4 : GEN_REG));
      value->is_web = ref->value / 100 == 1;
   }
}

static void
add_edge(struct gen_shader *shader, unsigned from, unsigned to)
{
   struct gen_block *a = &shader->blocks[from], *b = &shader->blocks[to];

   a->successors[a->successors[0] != NULL] = b;
   b->predecessors = reralloc(shader, b->predecessors, struct gen_block *,
                              b->num_predecessors + 1);
   b->predecessors[b->num_predecessors++] = a;
}

/* Until the passes give them positions, a construct's start, middle and end are
 * the blocks that follow its markers.
 */
static void
link_block(struct gen_shader *shader, struct gen_block *block)
{
   const struct gen_instr *marker =
      list_entry(gen_block_end(block), struct gen_instr, link);
   const struct gen_construct *construct = marker->construct;
   const unsigned op = marker->op;

   block->falls_through =
      construct->divergent && op != GEN_OP_IF && op != GEN_OP_LOOP;
   add_edge(shader, block->index,
            op == GEN_OP_BREAK || op == GEN_OP_ELSE || op == GEN_OP_END_IF
               ? construct->end
               : construct->start);

   if (op == GEN_OP_IF)
      add_edge(shader, block->index, construct->middle);
}

/* Returns the construct that is open after the marker. */
static struct gen_construct *
place_marker(struct gen_shader *shader, struct gen_instr *marker,
             struct gen_construct *open)
{
   if (marker->op == GEN_OP_BREAK || marker->op == GEN_OP_CONTINUE) {
      for (marker->construct = open; !marker->construct->is_loop;
           marker->construct = marker->construct->parent)
         marker->construct->has_jump = true;

      marker->construct->has_continue |= marker->op == GEN_OP_CONTINUE;
      return open;
   }

   const unsigned next = shader->num_blocks++;

   if (marker->op == GEN_OP_IF || marker->op == GEN_OP_LOOP) {
      marker->construct = linear_alloc(shader->arena, struct gen_construct);
      *marker->construct = (struct gen_construct){
         .parent = open,
         .is_loop = marker->op == GEN_OP_LOOP,
         .divergent = !marker->no_mask,
         .start = next,
      };
      return marker->construct;
   }

   marker->construct = open;
   *(marker->op == GEN_OP_ELSE ? &open->middle : &open->end) = next;
   return marker->op == GEN_OP_ELSE ? open : open->parent;
}

struct gen_shader *
ir_parse(unsigned verx10, bool atom, const char *text)
{
   struct gen_shader *shader =
      gen_shader_create(isa_info_get(verx10, atom), NULL, 16, MAX_BLOCKS);
   struct gen_construct *open = NULL;

   shader->kernel = rzalloc(shader, struct cruller_kernel);
   shader->num_blocks = 1;

   while (*text) {
      struct gen_block *block = &shader->blocks[shader->num_blocks - 1];
      struct gen_instr *instr =
         parse_instr((struct gen_builder){shader, &block->instrs, 16}, &text);

      block->construct = open;
      size_values(shader, instr);
      if (gen_is_marker(instr))
         open = place_marker(shader, instr, open);
   }

   for (unsigned i = 0; i + 1 < shader->num_blocks; i++)
      link_block(shader, &shader->blocks[i]);

   return shader;
}

char *
ir_text(struct gen_shader *shader)
{
   struct u_memstream stream;
   char *text;
   size_t size;

   u_memstream_open(&stream, &text, &size);

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         gen_print_instr(instr, u_memstream_get(&stream));
         fputc(';', u_memstream_get(&stream));
      }
   }

   u_memstream_close(&stream);
   char *copy = ralloc_strdup(shader, text);
   free(text);
   return copy;
}
