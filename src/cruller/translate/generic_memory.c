/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Accesses through a generic pointer that was not traced. Each tests the
 * address's tag, for just those spaces in which the kernel has any memory.
 */

#include "translator.h"

struct request {
   struct access access;

   /* What is stored, or an atomic's operands. */
   nir_def *data, *data2;
   nir_atomic_op op;

   /* Of what is loaded. */
   unsigned num_components, bit_size;
};

static unsigned
find_tags(struct translator *t)
{
   unsigned tags = BITFIELD_BIT(CRULLER_TAG_GLOBAL);

   for (LLVMValueRef variable = LLVMGetFirstGlobal(t->module->llvm); variable;
        variable = LLVMGetNextGlobal(variable)) {
      if (type_space(LLVMTypeOf(variable)) == ADDRESS_SPACE_LOCAL)
         tags |= BITFIELD_BIT(CRULLER_TAG_LOCAL);
   }

   for (unsigned i = 0; i < t->kernel->num_args; i++) {
      if (t->kernel->args[i].kind == CRULLER_ARG_LOCAL)
         tags |= BITFIELD_BIT(CRULLER_TAG_LOCAL);
   }

   /* Copies of struct arguments have their places already. */
   bool has_private = t->b->shader->scratch_size;
   translate_foreach_block(block, t->function) {
      translate_foreach_instruction(instruction, block)
         has_private |= LLVMIsAAllocaInst(instruction) != NULL;
   }

   return tags | (has_private ? BITFIELD_BIT(CRULLER_TAG_PRIVATE) : 0);
}

static nir_def *
dispatch(struct translator *t, struct request *request, unsigned excluded_tags,
         translate_case *emit)
{
   nir_def *high =
      nir_unpack_64_2x32_split_y(t->b, request->access.pointer.def);
   struct util_dynarray tags;

   if (!t->generic_tags)
      t->generic_tags = find_tags(t);

   util_dynarray_init(&tags, t->mem_ctx);
   u_foreach_bit(tag, t->generic_tags & ~excluded_tags)
      util_dynarray_append(&tags, uint32_t, tag);

   return translate_each_case(t,
                              nir_ushr_imm(t->b, high, CRULLER_TAG_SHIFT - 32),
                              &tags, emit, request);
}

static struct access
access_with_tag(struct translator *t, const struct request *request,
                uint32_t tag)
{
   static const enum base_kind kinds[] = {
      [CRULLER_TAG_GLOBAL] = BASE_GLOBAL,
      [CRULLER_TAG_PRIVATE] = BASE_PRIVATE,
      [CRULLER_TAG_LOCAL] = BASE_LOCAL,
   };
   struct access access = request->access;

   access.pointer.base.kind = kinds[tag];
   access.pointer.def =
      pointer_in_base(t, access.pointer.base, access.pointer.def);
   return access;
}

static nir_def *
load(struct translator *t, uint32_t tag, void *data)
{
   const struct request *request = data;

   return memory_load(t, access_with_tag(t, request, tag),
                      request->num_components, request->bit_size);
}

nir_def *
generic_load(struct translator *t, struct access access,
             unsigned num_components, unsigned bit_size)
{
   struct request request = {access, .num_components = num_components,
                             .bit_size = bit_size};

   return dispatch(t, &request, 0, load);
}

static nir_def *
store(struct translator *t, uint32_t tag, void *data)
{
   const struct request *request = data;

   memory_store(t, access_with_tag(t, request, tag), request->data);
   return NULL;
}

void
generic_store(struct translator *t, struct access access, nir_def *data)
{
   dispatch(t, &(struct request){access, data}, 0, store);
}

static nir_def *
atomic(struct translator *t, uint32_t tag, void *data)
{
   const struct request *request = data;

   return memory_atomic(t, access_with_tag(t, request, tag).pointer,
                        request->op, request->data, request->data2);
}

nir_def *
generic_atomic(struct translator *t, struct pointer pointer, nir_atomic_op op,
               nir_def *data, nir_def *data2)
{
   return dispatch(t, &(struct request){{pointer}, data, data2, op},
                   BITFIELD_BIT(CRULLER_TAG_PRIVATE), atomic);
}

nir_def **
translate_address_tag(struct translator *t, LLVMValueRef call, unsigned which)
{
   struct pointer pointer = pointer_get(t, LLVMGetOperand(call, 0));

   if (!pointer.is_generic || type_is_vector(LLVMTypeOf(call)) ||
       type_width(t, LLVMTypeOf(call)) != 64)
      translate_unsupported(t, call);

   return translate_single(
      t, nir_ushr_imm(t->b, pointer_address(t, pointer), CRULLER_TAG_SHIFT));
}
