/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Mends three faults of llvm-spirv 15. It keeps blocks in whatever order LLVM
 * had, where SPIR-V wants each after its dominators; it may leave an
 * OpLoopMerge, which is only a hint to us, away from the end of its block; and
 * it chooses between images or samplers with OpSelect.
 *
 * The module has failed validation, so only its grammar is trusted.
 */

#define kDefaultMaxIdBound spirv_repair_id_bound

#include "util/hash_table.h"

#include "cruller_spirv.h"
#include "reader.h"
#include "tools.h"

struct block {
   const uint32_t *start, *end;

   /* The IDs in its last instruction, among which are its successors. */
   struct util_dynarray ids;
   bool is_placed;
};

struct sorter {
   void *mem_ctx;
   uint32_t *original, *sorted;

   /* The last instruction, if it was an OpLoopMerge. */
   uint32_t *merge;

   /* The current function's, in order and by label. */
   struct util_dynarray blocks;
   struct hash_table_u64 *labels;
};

static void
visit(struct sorter *s, struct block *block, struct util_dynarray *post_order)
{
   if (!block || block->is_placed)
      return;

   block->is_placed = true;
   util_dynarray_foreach_reverse(&block->ids, uint32_t, id)
      visit(s, _mesa_hash_table_u64_search(s->labels, *id), post_order);
   util_dynarray_append(post_order, struct block *, block);
}

static void *
place(void *next, const void *start, const void *end)
{
   return mempcpy(next, start, (const char *)end - (const char *)start);
}

static void
sort_function(struct sorter *s)
{
   struct block *entry = *util_dynarray_element(&s->blocks, struct block *, 0);
   uint32_t *next = s->sorted + (entry->start - s->original);
   struct util_dynarray post_order;

   util_dynarray_init(&post_order, s->mem_ctx);
   visit(s, entry, &post_order);

   util_dynarray_foreach_reverse(&post_order, struct block *, block)
      next = place(next, (*block)->start, (*block)->end);
   util_dynarray_foreach(&s->blocks, struct block *, block) {
      if (!(*block)->is_placed)
         next = place(next, (*block)->start, (*block)->end);
      (*block)->is_placed = true;
   }
   util_dynarray_clear(&s->blocks);
}

static void
drop_stray_merge(struct sorter *s, const spv_parsed_instruction_t *parsed)
{
   if (parsed->opcode != SpvOpBranch &&
       parsed->opcode != SpvOpBranchConditional) {
      for (uint32_t *word = s->merge; word && word < parsed->words; word++)
         *word = 1 << SpvWordCountShift | SpvOpNop;
   }

   s->merge = parsed->opcode == SpvOpLoopMerge
                 ? s->original + (parsed->words - s->original)
                 : NULL;
}

static spv_result_t
add_instruction(void *data, const spv_parsed_instruction_t *parsed)
{
   struct sorter *s = data;

   drop_stray_merge(s, parsed);

   if (parsed->opcode == SpvOpLabel) {
      struct block *block = rzalloc(s->mem_ctx, struct block);

      block->start = parsed->words;
      util_dynarray_init(&block->ids, block);
      util_dynarray_append(&s->blocks, struct block *, block);
      _mesa_hash_table_u64_insert(s->labels, parsed->result_id, block);
   }

   if (!s->blocks.size)
      return SPV_SUCCESS;

   if (parsed->opcode == SpvOpFunctionEnd) {
      sort_function(s);
      return SPV_SUCCESS;
   }

   struct block *block = util_dynarray_top(&s->blocks, struct block *);

   block->end = parsed->words + parsed->num_words;
   util_dynarray_clear(&block->ids);
   for (unsigned i = 0; i < parsed->num_operands; i++) {
      if (parsed->operands[i].type == SPV_OPERAND_TYPE_ID) {
         util_dynarray_append(&block->ids, uint32_t,
                              parsed->words[parsed->operands[i].offset]);
      }
   }
   return SPV_SUCCESS;
}

void
spirv_repair(struct spirv_reader *r, spv_context context)
{
   struct sorter s = {
      .mem_ctx = ralloc_context(r),
      .original = r->words,
      .sorted = ralloc_memdup(r, r->words, r->num_words * sizeof(*r->words)),
   };
   spv_diagnostic diagnostic = NULL;

   util_dynarray_init(&s.blocks, s.mem_ctx);
   s.labels = _mesa_hash_table_u64_create(s.mem_ctx);

   /* Whatever stops this stops the validator too. */
   spvBinaryParse(context, &s, r->words, r->num_words, NULL, add_instruction,
                  &diagnostic);
   spvDiagnosticDestroy(diagnostic);
   r->words = s.sorted;
   ralloc_free(s.mem_ctx);
}

/* The validator takes such a choice only from a module with NVIDIA's bindless
 * textures.
 */
spv_const_binary_t
spirv_allow_image_choices(struct spirv_reader *r)
{
   static const struct {
      uint32_t capability[2], extension;
      char name[24];
   } first = {
      {2 << SpvWordCountShift | SpvOpCapability,
       SpvCapabilityBindlessTextureNV},
      7 << SpvWordCountShift | SpvOpExtension,
      "SPV_NV_bindless_texture",
   };
   static const uint32_t second[] = {
      2 << SpvWordCountShift | SpvOpSamplerImageAddressingModeNV, 64};

   const uint32_t *capabilities_end = r->words + CRULLER_SPIRV_HEADER_WORDS;
   while ((*capabilities_end & SpvOpCodeMask) == SpvOpCapability)
      capabilities_end += *capabilities_end >> SpvWordCountShift;

   const uint32_t *model = capabilities_end;
   while ((*model & SpvOpCodeMask) != SpvOpMemoryModel)
      model += *model >> SpvWordCountShift;

   const uint32_t *rest = model + (*model >> SpvWordCountShift);
   const size_t num_words =
      r->num_words + (sizeof(first) + sizeof(second)) / sizeof(uint32_t);
   uint32_t *words = ralloc_array(r, uint32_t, num_words);
   uint32_t *next = place(words, r->words, capabilities_end);

   next = place(next, &first, &first + 1);
   next = place(next, capabilities_end, rest);
   next = place(next, &second, &second + 1);
   place(next, rest, r->words + r->num_words);
   return (spv_const_binary_t){words, num_words};
}
