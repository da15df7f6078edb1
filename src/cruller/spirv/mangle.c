/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Calls OpenCL C's builtins, by the names that Clang would give them. */

#include "reader.h"

#include "cruller/clc/emit.h"

#define MAX_ARGS 6

struct mangler {
   struct spirv_reader *r;

   /* The types so far that can be named again by their place, spelt out. */
   const char *seen[3 * MAX_ARGS];
   unsigned num_seen;
};

struct spelling {
   const char *whole, *shortened;
};

static struct spelling
compound(struct mangler *m, const char *prefix, struct spelling inner)
{
   linear_ctx *arena = m->r->arena;
   const char *whole = linear_asprintf(arena, "%s%s", prefix, inner.whole);

   for (unsigned i = 0; i < m->num_seen; i++) {
      if (strcmp(m->seen[i], whole) == 0) {
         return (struct spelling){
            whole, i ? linear_asprintf(arena, "S%X_", i - 1) : "S_"};
      }
   }

   m->seen[m->num_seen++] = whole;
   return (struct spelling){
      whole, linear_asprintf(arena, "%s%s", prefix, inner.shortened)};
}

static struct spelling
named(struct mangler *m, const char *name)
{
   return compound(m, linear_asprintf(m->r->arena, "%zu%s", strlen(name), name),
                   (struct spelling){"", ""});
}

/* Anything that is no number is spelt as void. */
static struct spelling
number(struct mangler *m, LLVMTypeRef type, bool is_unsigned)
{
   static const char *const letters[][4] = {
      {"c", "s", "i", "l"}, {"h", "t", "j", "m"}, {"", "Dh", "f", "d"}};
   const bool is_float = spirv_is_kind(type, LLVMFloatTypeKind);

   if (!is_float && !spirv_is_kind(type, LLVMIntegerTypeKind))
      return (struct spelling){"v", "v"};

   const unsigned size = util_logbase2(spirv_scalar_bits(m->r, type) / 8);
   const char *letter = letters[is_float ? 2 : is_unsigned][size];
   const struct spelling scalar = {letter, letter};

   if (clc_width(type) == 1)
      return scalar;
   return compound(m, linear_asprintf(m->r->arena, "Dv%u_", clc_width(type)),
                   scalar);
}

static struct spelling
plain_type(struct mangler *m, uint32_t id, bool is_unsigned)
{
   static const char *const accesses[] = {"ro", "wo", "rw"};
   const struct spirv_instruction *type = spirv_definition(m->r, id);

   switch (type->opcode) {
   case SpvOpTypeImage:
      return named(m, linear_asprintf(m->r->arena, "ocl_%s_%s",
                                      spirv_image_name(m->r, type),
                                      accesses[spirv_access(type)]));
   case SpvOpTypeSampler:
      return named(m, "ocl_sampler");
   case SpvOpTypeEvent:
      return named(m, "ocl_event");
   default:
      return number(m, spirv_type(m->r, id), is_unsigned);
   }
}

static struct spelling
argument(struct mangler *m, const struct spirv_argument *arg)
{
   LLVMTypeRef llvm = LLVMTypeOf(arg->value);

   if (arg->enumeration)
      return named(m, arg->enumeration);
   if (LLVMGetTypeKind(llvm) != LLVMPointerTypeKind)
      return number(m, llvm, arg->is_unsigned);

   const struct spirv_instruction *type = spirv_definition(m->r, arg->type);
   if (type->opcode != SpvOpTypePointer)
      return plain_type(m, arg->type, arg->is_unsigned);

   const unsigned space = LLVMGetPointerAddressSpace(llvm);
   struct spelling target = plain_type(m, type->words[3], arg->is_unsigned);

   if (space != SPIRV_PRIVATE)
      target =
         compound(m, linear_asprintf(m->r->arena, "U3AS%u", space), target);
   return compound(m, "P", target);
}

LLVMValueRef
spirv_call(struct spirv_reader *r, const char *symbol, LLVMTypeRef result,
           LLVMValueRef *args, unsigned num_args)
{
   LLVMTypeRef *types = spirv_array(r, LLVMTypeRef, num_args);

   for (unsigned i = 0; i < num_args; i++)
      types[i] = LLVMTypeOf(args[i]);

   LLVMTypeRef type = LLVMFunctionType(result, types, num_args, false);
   LLVMValueRef call = LLVMBuildCall2(
      r->builder, type, spirv_declare(r, symbol, type), args, num_args, "");

   LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
   return call;
}

/* Where SPIR-V has a boolean, OpenCL C has an int. */
LLVMValueRef
spirv_call_builtin(struct spirv_reader *r, const char *name, LLVMTypeRef result,
                   const struct spirv_argument *args, unsigned num_args)
{
   LLVMTypeRef boolean = spirv_int_type(r, 1), integer = spirv_int_type(r, 32);
   struct mangler mangler = {r};
   LLVMValueRef values[MAX_ARGS];
   char *symbol = linear_asprintf(r->arena, "_Z%zu%s%s", strlen(name), name,
                                  num_args ? "" : "v");

   for (unsigned i = 0; i < num_args; i++) {
      struct spirv_argument arg = args[i];

      if (LLVMTypeOf(arg.value) == boolean)
         arg.value = LLVMBuildZExt(r->builder, arg.value, integer, "");

      values[i] = arg.value;
      linear_strcat(r->arena, &symbol, argument(&mangler, &arg).shortened);
   }

   if (result != boolean)
      return spirv_call(r, symbol, result, values, num_args);
   return LLVMBuildIsNotNull(
      r->builder, spirv_call(r, symbol, integer, values, num_args), "");
}

LLVMValueRef
spirv_forward(struct spirv_reader *r, const struct spirv_operation *op,
              const char *name, const char *signs)
{
   struct spirv_argument args[MAX_ARGS];
   unsigned count = 0;

   spirv_expect(r, op->instruction, op->num_args <= MAX_ARGS);

   for (unsigned i = 0; i < op->num_args; i++, signs += signs[1] != '\0') {
      if (*signs != '-') {
         args[count++] = (struct spirv_argument){op->args[i], *signs == 'u',
                                                 op->arg_types[i]};
      }
   }
   return spirv_call_builtin(r, name, spirv_type(r, op->instruction->type),
                             args, count);
}
