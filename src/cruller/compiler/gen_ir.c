/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Making shaders, and questions about their instructions. */

#include "gen_ir.h"

#include <stdarg.h>

struct gen_shader *
gen_shader_create(const struct isa_info *isa, struct cruller_kernel *kernel,
                  unsigned simd_width, unsigned num_blocks)
{
   struct gen_shader *shader = rzalloc(NULL, struct gen_shader);

   shader->isa = isa;
   shader->kernel = kernel;
   shader->arena = linear_context(shader);
   shader->simd_width = simd_width;
   shader->payload_regs = 1;
   shader->blocks = rzalloc_array(shader, struct gen_block, num_blocks);
   shader->num_blocks = num_blocks;
   util_dynarray_init(&shader->values, shader);

   gen_foreach_block(shader, block) {
      list_inithead(&block->instrs);
      block->index = block - shader->blocks;
   }

   return shader;
}

unsigned
gen_add_value(struct gen_shader *shader, unsigned bytes)
{
   const struct gen_value value = {.bytes = gen_value_size(bytes)};

   util_dynarray_append(&shader->values, struct gen_value, value);
   return gen_num_values(shader) - 1;
}

void
gen_fail(struct gen_shader *shader, const char *format, ...)
{
   if (shader->error)
      return;

   va_list args;
   va_start(args, format);
   shader->error = ralloc_vasprintf(shader, format, args);
   va_end(args);
}

unsigned
gen_binding(struct cruller_kernel *kernel, enum cruller_binding_kind kind,
            void *mem_ctx)
{
   for (unsigned i = 0; i < kernel->num_bindings; i++) {
      if (kernel->bindings[i].kind == kind)
         return i;
   }

   struct cruller_binding *bindings =
      rzalloc_array(mem_ctx, struct cruller_binding, kernel->num_bindings + 1);

   for (unsigned i = 0; i < kernel->num_bindings; i++)
      bindings[i] = kernel->bindings[i];

   bindings[kernel->num_bindings].kind = kind;
   kernel->bindings = bindings;
   return kernel->num_bindings++;
}

unsigned
gen_ref_span(const struct gen_instr *instr, const struct gen_ref *ref)
{
   if (gen_is_send(instr)) {
      const struct isa_message *message = &instr->message;

      if (ref == &instr->dst)
         return message->rlen * GEN_REG;

      return (ref == instr->src ? message->mlen : message->ex_mlen) * GEN_REG;
   }

   if (gen_is_shuffle(instr) && ref != &instr->dst)
      return ref == instr->src ? 0 : instr->src[0].indirect_bytes;

   if (ref->file == GEN_FILE_INDIRECT)
      return ref->indirect_bytes;

   return (instr->exec_size - 1) * ref->stride + gen_type_bytes(*ref);
}

unsigned
gen_exec_bytes(const struct gen_instr *instr)
{
   unsigned bytes = 0;

   for (unsigned i = 0; i < ARRAY_SIZE(instr->src); i++) {
      if (instr->src[i].file != GEN_FILE_NULL)
         bytes = MAX3(bytes, gen_type_bytes(instr->src[i]), 2);
   }

   return bytes;
}

enum isa_condition
gen_swap_condition(enum isa_condition condition)
{
   switch (condition) {
   case ISA_COND_GT:
      return ISA_COND_LT;
   case ISA_COND_GE:
      return ISA_COND_LE;
   case ISA_COND_LT:
      return ISA_COND_GT;
   case ISA_COND_LE:
      return ISA_COND_GE;
   default:
      return condition;
   }
}

struct list_head *
gen_block_end(struct gen_block *block)
{
   struct list_head *end = &block->instrs;

   while (end->prev != &block->instrs &&
          gen_is_marker(list_entry(end->prev, struct gen_instr, link)))
      end = end->prev;

   return end;
}
