/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Structs passed by value are read where they are, in the input block.
 *
 * A pointer into one is an offset in that block, whichever argument it came
 * from, so a phi or select of two needs no care. Constant offsets fold into
 * the load, which the backend serves from pushed registers.
 *
 * That needs every pointer that it may meet to be of the same kind, and all to
 * be used only for reading. Otherwise each struct in that web of pointers gets
 * a copy in private memory.
 */

#include "translator.h"
#include "util/set.h"

struct web {
   struct set *members;
   struct util_dynarray worklist;
};

static void
add(struct web *web, LLVMValueRef value)
{
   bool found;

   if (!type_is_pointer(LLVMTypeOf(value)) || LLVMIsUndef(value))
      return;

   _mesa_set_search_or_add(web->members, value, &found);
   if (!found)
      util_dynarray_append(&web->worklist, LLVMValueRef, value);
}

static void
add_operands(struct web *web, LLVMValueRef user)
{
   for (int i = 0; i < LLVMGetNumOperands(user); i++)
      add(web, LLVMGetOperand(user, i));
}

static bool
is_struct_argument(struct translator *t, LLVMValueRef value)
{
   return LLVMIsAArgument(value) &&
          translate_value(t, value)->base.kind == BASE_INPUT;
}

static bool
only_reads(LLVMValueRef user, LLVMValueRef pointer)
{
   const char *name = callee_name(user);

   if (intrinsic_is(name, "memcpy") || intrinsic_is(name, "memmove"))
      return LLVMGetOperand(user, 0) != pointer;
   return LLVMIsALoadInst(user) || translate_is_hint(user);
}

static bool
needs_copy(struct translator *t, struct web *web)
{
   bool copy = false;

   while (web->worklist.size) {
      LLVMValueRef pointer = util_dynarray_pop(&web->worklist, LLVMValueRef);

      if (LLVMIsAInstruction(pointer) && pointer_is_derived(pointer)) {
         add_operands(web, pointer);
      } else if (!is_struct_argument(t, pointer)) {
         copy = true;
         continue;
      }

      translate_foreach_use(use, pointer) {
         LLVMValueRef user = LLVMGetUser(use);

         if (pointer_is_derived(user))
            add(web, user);
         else if (LLVMIsAICmpInst(user))
            add_operands(web, user);
         else
            copy |= !only_reads(user, pointer);
      }
   }
   return copy;
}

/* Changes the base of those that need a copy from the input to private. */
void
translate_trace_struct_arguments(struct translator *t)
{
   for (unsigned i = 0; i < t->kernel->num_args; i++) {
      LLVMValueRef argument = LLVMGetParam(t->function, i);
      if (!is_struct_argument(t, argument))
         continue;

      struct web web = {.members = _mesa_pointer_set_create(t->mem_ctx)};
      util_dynarray_init(&web.worklist, web.members);
      add(&web, argument);

      /* The others in its web will find that this one is private. */
      if (needs_copy(t, &web))
         translate_value(t, argument)->base.kind = BASE_PRIVATE;

      _mesa_set_destroy(web.members, NULL);
   }
}

nir_def *
translate_struct_argument(struct translator *t, unsigned index)
{
   const struct cruller_arg *arg = &t->kernel->args[index];
   struct access slot = {
      .pointer = {{BASE_INPUT}, nir_imm_int(t->b, arg->offset)},
      .alignment = MAX2(arg->alignment, 4),
   };

   if (is_struct_argument(t, LLVMGetParam(t->function, index)))
      return slot.pointer.def;

   unsigned offset = translate_place_private(t, arg->size, slot.alignment);
   struct access copy = {
      .pointer = {{BASE_PRIVATE}, nir_imm_int(t->b, offset)},
      .alignment = slot.alignment,
   };

   memory_copy(t, copy, slot, nir_imm_int(t->b, arg->size));
   return copy.pointer.def;
}
