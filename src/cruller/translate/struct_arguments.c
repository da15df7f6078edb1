/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Structs passed by value are read where they are, in the input block.
 *
 * Pointers that meet in phis, selects and comparisons form a web. All in a web
 * are offsets from its first argument, so one that may point into either of
 * two needs no care. Constant offsets fold into the load, which the backend
 * serves from pushed registers; others index the registers of the whole web.
 *
 * If a web has any other pointer, or is used for more than reading, each of
 * its structs gets a copy in private memory.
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

/* Each argument starts as a BASE_INPUT of its own. */
void
translate_trace_struct_arguments(struct translator *t)
{
   for (unsigned i = 0; i < t->kernel->num_args; i++) {
      LLVMValueRef argument = LLVMGetParam(t->function, i);
      if (!is_struct_argument(t, argument) ||
          translate_value(t, argument)->base.arg != i)
         continue;

      struct web web = {.members = _mesa_pointer_set_create(t->mem_ctx)};
      util_dynarray_init(&web.worklist, web.members);
      add(&web, argument);

      struct base base = needs_copy(t, &web) ? (struct base){BASE_PRIVATE}
                                             : (struct base){BASE_INPUT, i};

      for (unsigned j = i; j < t->kernel->num_args; j++) {
         LLVMValueRef other = LLVMGetParam(t->function, j);

         if (is_struct_argument(t, other) &&
             _mesa_set_search(web.members, other)) {
            translate_value(t, other)->base = base;
            t->last_input[i] = j;
         }
      }
      _mesa_set_destroy(web.members, NULL);
   }
}

nir_def *
translate_struct_argument(struct translator *t, unsigned index)
{
   const struct cruller_arg *args = t->kernel->args, *arg = &args[index];
   struct base base =
      translate_value(t, LLVMGetParam(t->function, index))->base;

   if (base.kind == BASE_INPUT)
      return nir_imm_int(t->b, arg->offset - args[base.arg].offset);

   unsigned alignment = MAX2(arg->alignment, 4);
   unsigned offset = translate_place_private(t, arg->size, alignment);
   struct access slot = {{{BASE_INPUT, index}, nir_imm_int(t->b, 0)},
                         alignment};
   struct access copy = {{base, nir_imm_int(t->b, offset)}, alignment};

   memory_copy(t, copy, slot, nir_imm_int(t->b, arg->size));
   return copy.pointer.def;
}
