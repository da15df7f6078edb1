/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Takes out of a module the habits of LLVM IR that llvm-spirv 15 passes on:
 *
 * - A phi names a parent once for each edge from it.
 * - A function's variables come after other instructions.
 * - A constant comes before the address that it converts.
 * - A reversal of bits asks for the capabilities of a shader, whose control
 *   flow would have to be structured.
 *
 * The module has not been validated, so only its grammar is trusted.
 */

#define kDefaultMaxIdBound spirv_tidy_id_bound

#include "util/hash_table.h"

#include "cruller_spirv.h"
#include "reader.h"
#include "tools.h"

struct tidier {
   /* What is postponed follows the declarations, or a function's variables. */
   struct util_dynarray placed, postponed;

   /* The IDs of placed declarations; phis' values by result and parent. */
   struct hash_table_u64 *declared, *incoming;

   bool reverses_bits, owes_extension;
   bool past_declarations, past_label;
};

static uint32_t *
append(struct util_dynarray *section, const void *words, size_t count)
{
   uint32_t *end = util_dynarray_grow(section, uint32_t, count);
   return memcpy(end, words, count * sizeof(*end));
}

static void
place_postponed(struct tidier *t)
{
   util_dynarray_append_dynarray(&t->placed, &t->postponed);
   util_dynarray_clear(&t->postponed);
}

static void
add_capability(struct tidier *t, SpvCapability capability)
{
   if (t->reverses_bits && capability == SpvCapabilityMatrix)
      return;

   if (t->reverses_bits && capability == SpvCapabilityShader) {
      capability = SpvCapabilityBitInstructions;
      t->owes_extension = true;
   }

   const uint32_t words[] = {2 << SpvWordCountShift | SpvOpCapability,
                             capability};
   append(&t->placed, words, ARRAY_SIZE(words));
}

static void
add_declaration(struct tidier *t, const spv_parsed_instruction_t *parsed)
{
   static const struct {
      uint32_t opcode;
      char name[28];
   } extension = {8 << SpvWordCountShift | SpvOpExtension,
                  "SPV_KHR_bit_instructions"};

   if (t->owes_extension)
      append(&t->placed, &extension, sizeof(extension) / sizeof(uint32_t));
   t->owes_extension = false;

   for (unsigned i = 0; parsed->type_id && i < parsed->num_operands; i++) {
      const uint32_t id = parsed->words[parsed->operands[i].offset];

      if (parsed->operands[i].type == SPV_OPERAND_TYPE_ID &&
          !_mesa_hash_table_u64_search(t->declared, id)) {
         append(&t->postponed, parsed->words, parsed->num_words);
         return;
      }
   }

   _mesa_hash_table_u64_insert(t->declared, parsed->result_id, t);
   append(&t->placed, parsed->words, parsed->num_words);
}

static void
add_phi(struct tidier *t, const spv_parsed_instruction_t *parsed)
{
   uint32_t *phi = append(&t->postponed, parsed->words, parsed->num_words);
   unsigned length = 3;

   for (unsigned i = length; i + 1 < parsed->num_words; i += 2) {
      const uint32_t *pair = &parsed->words[i];
      const uint64_t key = (uint64_t)parsed->result_id << 32 | pair[1];
      const uint32_t *earlier = _mesa_hash_table_u64_search(t->incoming, key);

      if (earlier && *earlier == pair[0]) {
         t->postponed.size -= 2 * sizeof(*pair);
      } else {
         _mesa_hash_table_u64_insert(t->incoming, key, (void *)pair);
         phi[length++] = pair[0];
         phi[length++] = pair[1];
      }
   }
   phi[0] = length << SpvWordCountShift | SpvOpPhi;
}

static spv_result_t
add_instruction(void *data, const spv_parsed_instruction_t *parsed)
{
   struct tidier *t = data;
   const SpvOp opcode = parsed->opcode;

   if (opcode == SpvOpFunction) {
      place_postponed(t);
      t->past_declarations = true;
   }

   if (opcode == SpvOpCapability && !t->past_declarations)
      add_capability(t, parsed->words[1]);
   else if (!t->past_declarations)
      add_declaration(t, parsed);
   else if (opcode == SpvOpPhi && t->past_label)
      add_phi(t, parsed);
   else if (opcode != SpvOpVariable && t->past_label)
      append(&t->postponed, parsed->words, parsed->num_words);
   else
      append(&t->placed, parsed->words, parsed->num_words);

   if (opcode == SpvOpFunctionEnd)
      place_postponed(t);
   t->past_label =
      opcode == SpvOpLabel || (t->past_label && opcode != SpvOpFunctionEnd);
   return SPV_SUCCESS;
}

static bool
reverses_bits(const struct spirv_reader *r)
{
   for (size_t i = CRULLER_SPIRV_HEADER_WORDS; i < r->num_words;
        i += r->words[i] >> SpvWordCountShift) {
      if ((r->words[i] & SpvOpCodeMask) == SpvOpBitReverse)
         return true;
   }
   return false;
}

void
spirv_tidy(struct spirv_reader *r, spv_context context)
{
   void *mem_ctx = ralloc_context(r);
   struct tidier t = {
      .declared = _mesa_hash_table_u64_create(mem_ctx),
      .incoming = _mesa_hash_table_u64_create(mem_ctx),
      .reverses_bits = reverses_bits(r),
   };
   spv_diagnostic diagnostic = NULL;

   util_dynarray_init(&t.placed, r);
   util_dynarray_init(&t.postponed, mem_ctx);
   append(&t.placed, r->words, CRULLER_SPIRV_HEADER_WORDS);

   /* Whatever stops this stops the validator too. */
   if (spvBinaryParse(context, &t, r->words, r->num_words, NULL,
                      add_instruction, &diagnostic) == SPV_SUCCESS) {
      place_postponed(&t);
      r->words = t.placed.data;
      r->num_words = util_dynarray_num_elements(&t.placed, uint32_t);
   }

   spvDiagnosticDestroy(diagnostic);
   ralloc_free(mem_ctx);
}
