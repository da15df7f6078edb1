/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Places a kernel's variables in SLM and in private memory.
 *
 * A __local variable is a global of the module, and nothing says whose it is.
 * It is placed when the translation of a kernel first needs its address. So
 * the kernel gets exactly those that its reachable code uses, at any depth of
 * constant expressions and through inlined helpers.
 */

#include "translator.h"

unsigned
translate_place_local(struct translator *t, LLVMValueRef variable)
{
   struct hash_entry *entry = _mesa_hash_table_search(t->locals, variable);
   if (entry)
      return (uintptr_t)entry->data;

   LLVMTypeRef type = LLVMGlobalGetValueType(variable);
   if (LLVMIsDeclaration(variable))
      translate_fail(t, "undefined variable '%s'", value_name(variable));

   /* Whole dwords can be moved by the wider messages. */
   unsigned alignment = MAX3(LLVMGetAlignment(variable),
                             LLVMABIAlignmentOfType(t->layout, type), 4);
   uint64_t offset = align64(t->kernel->static_local_size, alignment);
   uint64_t end = offset + LLVMABISizeOfType(t->layout, type);

   if (end > CRULLER_MAX_LOCAL_BYTES)
      translate_fail(t,
                     "too much local memory: with '%s' it needs %" PRIu64
                     " bytes, and the limit is %u",
                     value_name(variable), end, CRULLER_MAX_LOCAL_BYTES);

   t->kernel->static_local_size = end;
   _mesa_hash_table_insert(t->locals, variable, (void *)(uintptr_t)offset);
   return offset;
}

unsigned
translate_place_private(struct translator *t, uint64_t size, unsigned alignment)
{
   nir_shader *nir = t->b->shader;
   uint64_t offset = align64(nir->scratch_size, alignment);

   if (size > CRULLER_MAX_PRIVATE_BYTES ||
       offset + size > CRULLER_MAX_PRIVATE_BYTES)
      translate_fail(t,
                     "too much private memory: it needs at least %" PRIu64
                     " bytes a work-item, and the limit is %u",
                     offset + size, CRULLER_MAX_PRIVATE_BYTES);

   nir->scratch_size = align64(offset + size, 4);
   return offset;
}

unsigned
translate_place_alloca(struct translator *t, LLVMValueRef alloca)
{
   LLVMValueRef count = LLVMGetOperand(alloca, 0);
   uint64_t size = LLVMABISizeOfType(t->layout, LLVMGetAllocatedType(alloca));

   if (!LLVMIsAConstantInt(count) || type_width(t, LLVMTypeOf(count)) > 64)
      translate_fail(t, "private arrays must have a constant size");

   size = MIN2(size, UINT32_MAX) *
          MIN2(LLVMConstIntGetZExtValue(count), UINT32_MAX);
   return translate_place_private(t, size, LLVMGetAlignment(alloca));
}
