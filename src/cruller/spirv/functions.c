/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Decides which functions the LLVM module gets, and under what names: a kernel
 * for each entry point, each export, and whatever these call.
 */

#include "reader.h"

static void
spirv_add_attribute(struct spirv_reader *r, LLVMValueRef function,
                    unsigned index, const char *name, uint64_t value)
{
   const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));

   LLVMAddAttributeAtIndex(function, index,
                           LLVMCreateEnumAttribute(r->context, kind, value));
}

/* As to Clang, any function may hold a barrier until it is known not to. */
static LLVMValueRef
add_function(struct spirv_reader *r, const char *name, LLVMTypeRef type)
{
   LLVMValueRef function = LLVMAddFunction(r->module, name, type);

   LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
   spirv_add_attribute(r, function, LLVMAttributeFunctionIndex, "convergent",
                       0);
   spirv_add_attribute(r, function, LLVMAttributeFunctionIndex, "nounwind", 0);
   return function;
}

LLVMValueRef
spirv_declare(struct spirv_reader *r, const char *name, LLVMTypeRef type)
{
   LLVMValueRef function = LLVMGetNamedFunction(r->module, name);

   if (function && LLVMGlobalGetValueType(function) != type)
      spirv_fail(r, "'%s' is used with two different types", name);
   return function ? function : add_function(r, name, type);
}

static void
describe_pointer(struct spirv_reader *r, LLVMValueRef function, unsigned index,
                 uint32_t parameter)
{
   LLVMTypeRef target = spirv_type(r, spirv_type_of(r, parameter)->words[3]);
   const uint32_t *given =
      spirv_decoration(r, parameter, SpvDecorationAlignment);

   if (!LLVMTypeIsSized(target))
      return;

   if (spirv_has_attribute(r, parameter, SpvFunctionParameterAttributeByVal)) {
      const unsigned kind =
         LLVMGetEnumAttributeKindForName("byval", strlen("byval"));

      LLVMAddAttributeAtIndex(
         function, index, LLVMCreateTypeAttribute(r->context, kind, target));
   }

   /* The driver places a kernel's local arguments by this. */
   if (given && util_is_power_of_two_nonzero(*given))
      spirv_add_attribute(r, function, index, "align", *given);
   else if (LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv)
      spirv_add_attribute(r, function, index, "align",
                          LLVMABIAlignmentOfType(r->layout, target));

   if (spirv_has_attribute(r, parameter,
                           SpvFunctionParameterAttributeNoAlias) ||
       spirv_decoration(r, parameter, SpvDecorationRestrict))
      spirv_add_attribute(r, function, index, "noalias", 0);
}

static void
describe_parameters(struct spirv_reader *r, LLVMValueRef function,
                    const struct spirv_instruction *definition)
{
   const struct spirv_instruction *parameter = definition;

   for (unsigned i = 1; i <= LLVMCountParams(function); i++) {
      parameter++;
      spirv_expect(r, definition, parameter->opcode == SpvOpFunctionParameter);
      if (spirv_definition(r, parameter->type)->opcode == SpvOpTypePointer)
         describe_pointer(r, function, i, parameter->result);
   }
}

LLVMValueRef
spirv_function(struct spirv_reader *r, uint32_t id)
{
   struct spirv_id *function = &r->ids[id];

   if (function->value)
      return function->value;

   LLVMTypeRef type = spirv_type(r, function->definition->words[4]);
   const char *name = function->name ? function->name : "";
   SpvLinkageType linkage = spirv_linkage(r, id, &name);

   if (!function->function->impl) {
      function->value = spirv_declare(r, name, type);
      return function->value;
   }

   /* A kernel's body is often exported under the kernel's own name. */
   if (LLVMGetNamedFunction(r->module, name))
      linkage = SpvLinkageTypeMax;
   if (linkage == SpvLinkageTypeMax)
      name = linear_asprintf(r->arena, "%%%s", name);

   function->value = add_function(r, name, type);
   describe_parameters(r, function->value, function->definition);
   if (linkage != SpvLinkageTypeExport) {
      LLVMSetLinkage(function->value, linkage == SpvLinkageTypeMax
                                         ? LLVMInternalLinkage
                                         : LLVMWeakODRLinkage);
   }

   util_dynarray_append(&r->pending, uint32_t, id);
   return function->value;
}

static bool
is_by_value(struct spirv_reader *r, const struct spirv_instruction *parameter)
{
   return spirv_has_attribute(r, parameter->result,
                              SpvFunctionParameterAttributeByVal);
}

/* An entry point may not be called, so compilers make it a wrapper around the
 * kernel. Looking through that saves a copy of each struct that is passed by
 * value.
 */
static const struct spirv_instruction *
kernel_body(struct spirv_reader *r, const struct spirv_instruction *entry_point)
{
   const struct spirv_instruction *wrapper =
      spirv_definition(r, entry_point->words[2]);
   const struct spirv_instruction *label = wrapper + 1;

   while (label->opcode == SpvOpFunctionParameter)
      label++;

   if (label->opcode != SpvOpLabel || label[1].opcode != SpvOpFunctionCall ||
       label[2].opcode != SpvOpReturn)
      return wrapper;

   const struct spirv_instruction *call = label + 1;
   const struct spirv_id *callee = &r->ids[call->words[3]];

   if (!callee->function->impl ||
       callee->definition->words[4] != wrapper->words[4])
      return wrapper;

   for (unsigned i = 4; i < call->num_words; i++) {
      const struct spirv_instruction *parameter = &wrapper[i - 3];

      if (call->words[i] != parameter->result ||
          is_by_value(r, parameter) !=
             is_by_value(r, &callee->definition[i - 3]))
         return wrapper;
   }
   return callee->definition;
}

static void
declare_kernel(struct spirv_reader *r,
               const struct spirv_instruction *entry_point)
{
   const struct spirv_instruction *body = kernel_body(r, entry_point);
   const char *name = spirv_string(entry_point, 3);

   if (!*name || LLVMGetNamedFunction(r->module, name))
      spirv_fail(r, "the name of the kernel '%s' is empty or taken", name);
   spirv_expect(r, entry_point, r->ids[body->result].function->impl);

   LLVMValueRef kernel = add_function(r, name, spirv_type(r, body->words[4]));
   LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
   describe_parameters(r, kernel, body);
   spirv_describe_kernel(r, entry_point, body, kernel);
}

static void
declare_export(struct spirv_reader *r,
               const struct spirv_instruction *definition)
{
   const char *name;
   const SpvLinkageType linkage = spirv_linkage(r, definition->result, &name);

   if (linkage == SpvLinkageTypeMax || linkage == SpvLinkageTypeImport)
      return;

   if (definition->opcode == SpvOpVariable)
      spirv_global(r, definition->result);
   else if (!LLVMGetNamedFunction(r->module, name))
      spirv_function(r, definition->result);
}

void
spirv_build_functions(struct spirv_reader *r)
{
   /* Entry points come first in a module, and so get their names. */
   spirv_foreach_instruction(instruction, r)
   {
      if (instruction->opcode == SpvOpEntryPoint)
         declare_kernel(r, instruction);
      else if (instruction->opcode == SpvOpFunction ||
               instruction->opcode == SpvOpVariable)
         declare_export(r, instruction);
   }

   spirv_foreach_instruction(instruction, r)
   {
      if (instruction->opcode == SpvOpEntryPoint) {
         spirv_build_body(
            r, r->ids[kernel_body(r, instruction)->result].function,
            LLVMGetNamedFunction(r->module, spirv_string(instruction, 3)));
      }
   }

   while (r->pending.size) {
      const struct spirv_id *function =
         &r->ids[util_dynarray_pop(&r->pending, uint32_t)];

      spirv_build_body(r, function->function, function->value);
   }
}
