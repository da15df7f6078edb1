/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An image, a sampler or a format must be known when its call is compiled, but
 * LLVM merges calls that differ in nothing else. This takes them apart again.
 */

#include "translator.h"
#include "util/set.h"

/* The values among which phis and selects choose to give this one. */
struct util_dynarray
translate_choices(struct translator *t, LLVMValueRef value)
{
   struct set *seen = _mesa_pointer_set_create(t->mem_ctx);
   struct util_dynarray worklist, choices;

   util_dynarray_init(&worklist, seen);
   util_dynarray_init(&choices, t->mem_ctx);
   util_dynarray_append(&worklist, LLVMValueRef, value);

   while (worklist.size) {
      LLVMValueRef next = util_dynarray_pop(&worklist, LLVMValueRef);
      LLVMOpcode opcode = value_opcode(next);
      bool found;

      _mesa_set_search_or_add(seen, next, &found);
      if (found || LLVMIsUndef(next))
         continue;

      if (opcode == LLVMPHI || opcode == LLVMSelect || opcode == LLVMFreeze) {
         for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(next); i++)
            util_dynarray_append(&worklist, LLVMValueRef,
                                 LLVMGetOperand(next, i));
      } else {
         util_dynarray_append(&choices, LLVMValueRef, next);
      }
   }

   _mesa_set_destroy(seen, NULL);
   return choices;
}

/* The subject is one of the numbers, of which there is at least one. */
nir_def *
translate_each_case(struct translator *t, nir_def *subject,
                    const struct util_dynarray *numbers, translate_case *emit,
                    void *data)
{
   const uint32_t *number = numbers->data;
   unsigned count = util_dynarray_num_elements(numbers, uint32_t);
   nir_def *result = NULL;

   if (count == 1)
      return emit(t, number[0], data);

   for (unsigned i = 0; i < count; i++) {
      bool repeated = false;
      for (unsigned j = 0; j < i; j++)
         repeated |= number[j] == number[i];
      if (repeated)
         continue;

      nir_push_if(t->b, nir_ieq_imm(t->b, subject, number[i]));
      nir_def *own = emit(t, number[i], data);
      nir_pop_if(t->b, NULL);

      if (own && !result)
         result = nir_undef(t->b, own->num_components, own->bit_size);
      if (own)
         result = nir_if_phi(t->b, own, result);
   }
   return result;
}
