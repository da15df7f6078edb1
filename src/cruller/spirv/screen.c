/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the operands of builtins on which the validator would crash: any that
 * has no type, and a first one that is no number where it asks for its width.
 *
 * The module has not been validated, so only its grammar is trusted.
 */

#define kDefaultMaxIdBound spirv_screen_id_bound

#include "compiler/spirv/OpenCL.std.h"
#include "reader.h"
#include "tools.h"
#include "util/hash_table.h"

struct demand {
   struct hash_table_u64 *set;
   uint32_t id;
};

struct screen {
   /* Sets of IDs. Numbers are scalars and vectors, and their types. */
   struct hash_table_u64 *values, *numbers;

   /* Checked at the end, since blocks may be out of order. */
   struct util_dynarray demands;
};

static void
add_demands(struct screen *s, const spv_parsed_instruction_t *parsed)
{
   /* After the type, the result, the set and the instruction. */
   const unsigned first = 4;
   const bool starts_with_pointer = parsed->words[4] == OpenCLstd_Printf ||
                                    parsed->words[4] == OpenCLstd_Prefetch;

   for (unsigned i = first; i < parsed->num_operands; i++) {
      const struct demand demand = {
         i == first && !starts_with_pointer ? s->numbers : s->values,
         parsed->words[parsed->operands[i].offset]};

      if (parsed->operands[i].type == SPV_OPERAND_TYPE_ID)
         util_dynarray_append(&s->demands, struct demand, demand);
   }
}

static spv_result_t
add_instruction(void *data, const spv_parsed_instruction_t *parsed)
{
   struct screen *s = data;

   if (parsed->type_id)
      _mesa_hash_table_u64_insert(s->values, parsed->result_id, s);

   if ((parsed->opcode >= SpvOpTypeInt && parsed->opcode <= SpvOpTypeVector) ||
       _mesa_hash_table_u64_search(s->numbers, parsed->type_id))
      _mesa_hash_table_u64_insert(s->numbers, parsed->result_id, s);

   if (parsed->opcode == SpvOpExtInst &&
       (parsed->ext_inst_type == SPV_EXT_INST_TYPE_OPENCL_STD ||
        parsed->ext_inst_type == SPV_EXT_INST_TYPE_GLSL_STD_450))
      add_demands(s, parsed);
   return SPV_SUCCESS;
}

uint32_t
spirv_screen(struct spirv_reader *r, spv_context context)
{
   void *mem_ctx = ralloc_context(r);
   struct screen s = {_mesa_hash_table_u64_create(mem_ctx),
                      _mesa_hash_table_u64_create(mem_ctx)};
   spv_diagnostic diagnostic = NULL;
   uint32_t unfit = 0;

   util_dynarray_init(&s.demands, mem_ctx);

   /* Whatever stops this stops the validator too. */
   if (spvBinaryParse(context, &s, r->words, r->num_words, NULL,
                      add_instruction, &diagnostic) == SPV_SUCCESS) {
      util_dynarray_foreach(&s.demands, struct demand, demand) {
         if (!_mesa_hash_table_u64_search(demand->set, demand->id) ||
             !_mesa_hash_table_u64_search(s.values, demand->id))
            unfit = demand->id;
      }
   }

   spvDiagnosticDestroy(diagnostic);
   ralloc_free(mem_ctx);
   return unfit;
}
