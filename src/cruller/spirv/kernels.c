/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Gives a kernel the metadata in which Clang describes one. */

#include "reader.h"

struct kernel {
   struct spirv_reader *r;
   const struct spirv_instruction *entry_point, *parameters;
   LLVMValueRef function;
   unsigned num_args;
};

static void
set_metadata(const struct kernel *k, const char *name, LLVMValueRef *values,
             unsigned count)
{
   LLVMContextRef context = k->r->context;
   LLVMMetadataRef *items = spirv_array(k->r, LLVMMetadataRef, count);

   for (unsigned i = 0; i < count; i++)
      items[i] = LLVMValueAsMetadata(values[i]);

   LLVMGlobalSetMetadata(k->function,
                         LLVMGetMDKindIDInContext(context, name, strlen(name)),
                         LLVMMDNodeInContext2(context, items, count));
}

/* SPIR-V's integers have no sign, so these are taken to have one. */
static const char *
type_name(struct spirv_reader *r, uint32_t id)
{
   const struct spirv_instruction *type = spirv_definition(r, id);
   const uint32_t *words = type->words;
   const char *name = r->ids[id].name ? r->ids[id].name : "struct";

   switch (type->opcode) {
   case SpvOpTypeVoid:
      return "void";
   case SpvOpTypeBool:
      return "bool";
   case SpvOpTypeInt:
   case SpvOpTypeFloat:
      return spirv_number_name(type->opcode == SpvOpTypeFloat, false, words[2]);
   case SpvOpTypeVector:
      return linear_asprintf(r->arena, "%s%u", type_name(r, words[2]),
                             words[3]);
   case SpvOpTypeArray:
      return linear_asprintf(r->arena, "%s[]", type_name(r, words[2]));
   case SpvOpTypePointer:
      return linear_asprintf(r->arena, "%s*", type_name(r, words[3]));
   case SpvOpTypeImage:
      return linear_asprintf(r->arena, "%s_t", spirv_image_name(r, type));
   case SpvOpTypeSampler:
      return "sampler_t";
   case SpvOpTypeOpaque:
      name = spirv_string(type, 2);
      FALLTHROUGH;
   case SpvOpTypeStruct: {
      /* LLVM calls it "struct.NAME" or "union.NAME". */
      char *copy = linear_strdup(r->arena, name), *dot = strchr(copy, '.');
      if (dot)
         *dot = ' ';
      return copy;
   }
   default:
      return "";
   }
}

static const char *
argument_type(struct spirv_reader *r, const struct spirv_instruction *parameter)
{
   const struct spirv_instruction *type = spirv_definition(r, parameter->type);
   const bool by_value =
      type->opcode == SpvOpTypePointer &&
      spirv_has_attribute(r, parameter->result,
                          SpvFunctionParameterAttributeByVal);

   return type_name(r, by_value ? type->words[3] : parameter->type);
}

static const char *
argument_access(struct spirv_reader *r,
                const struct spirv_instruction *parameter)
{
   static const char *const names[] = {
      [SpvAccessQualifierReadOnly] = "read_only",
      [SpvAccessQualifierWriteOnly] = "write_only",
      [SpvAccessQualifierReadWrite] = "read_write",
   };
   const struct spirv_instruction *type = spirv_definition(r, parameter->type);

   return type->opcode == SpvOpTypeImage || type->opcode == SpvOpTypePipe
             ? names[spirv_access(type)]
             : "none";
}

static const char *
argument_qualifiers(struct spirv_reader *r,
                    const struct spirv_instruction *parameter)
{
   const struct spirv_instruction *type = spirv_definition(r, parameter->type);
   const uint32_t id = parameter->result;

   if (type->opcode == SpvOpTypePipe)
      return "pipe";
   if (type->opcode != SpvOpTypePointer ||
       type->words[2] == SpvStorageClassFunction)
      return "";

   const bool is_const =
      type->words[2] == SpvStorageClassUniformConstant ||
      spirv_has_attribute(r, id, SpvFunctionParameterAttributeNoWrite);
   const bool is_restrict =
      spirv_has_attribute(r, id, SpvFunctionParameterAttributeNoAlias);
   const bool is_volatile = spirv_decoration(r, id, SpvDecorationVolatile);
   const char *words =
      linear_asprintf(r->arena, "%s%s%s", is_restrict ? " restrict" : "",
                      is_const ? " const" : "", is_volatile ? " volatile" : "");

   return words + (*words != '\0');
}

static const char *
argument_name(struct spirv_reader *r, const struct spirv_instruction *parameter)
{
   return r->ids[parameter->result].name;
}

/* Execution modes and strings come before names, decorations and values. */
static bool
is_heading(const struct spirv_instruction *instruction)
{
   return instruction->opcode != SpvOpName &&
          instruction->opcode != SpvOpDecorate && !instruction->type;
}

/* llvm-spirv can keep a list in an OpString, as "LIST.KERNEL.ITEM,ITEM,". */
static const char *
preserved_list(const struct kernel *k, const char *list)
{
   const char *prefix = linear_asprintf(k->r->arena, "%s.%s.", list,
                                        spirv_string(k->entry_point, 3));

   for (const struct spirv_instruction *instruction = k->entry_point;
        is_heading(instruction); instruction++) {
      if (instruction->opcode == SpvOpString &&
          strncmp(spirv_string(instruction, 2), prefix, strlen(prefix)) == 0)
         return spirv_string(instruction, 2) + strlen(prefix);
   }
   return "";
}

/* The list is left out if an argument has no item. */
static void
describe_arguments(const struct kernel *k, const char *list,
                   const char *(*describe)(struct spirv_reader *,
                                           const struct spirv_instruction *))
{
   LLVMValueRef *items = spirv_array(k->r, LLVMValueRef, k->num_args);
   const char *preserved = preserved_list(k, list);

   for (unsigned i = 0; i < k->num_args; i++) {
      const char *end = strchr(preserved, ',');
      const char *item = end ? preserved : describe(k->r, &k->parameters[i]);

      if (!item)
         return;

      items[i] = LLVMMDStringInContext(k->r->context, item,
                                       end ? end - item : strlen(item));
      preserved = end ? end + 1 : "";
   }
   set_metadata(k, list, items, k->num_args);
}

static void
describe_numbers(const struct kernel *k, const char *name,
                 const struct spirv_instruction *mode)
{
   LLVMValueRef numbers[3];
   const unsigned count = MIN2(mode->num_words - 3, ARRAY_SIZE(numbers));

   for (unsigned i = 0; i < count; i++) {
      const uint32_t word = mode->words[3 + i];

      numbers[i] = spirv_int(k->r, mode->opcode == SpvOpExecutionModeId
                                      ? spirv_integer(k->r, word)
                                      : word);
   }
   set_metadata(k, name, numbers, count);
}

static void
describe_vector_hint(const struct kernel *k, uint32_t hint)
{
   const unsigned kind = hint & 0xffff, width = hint >> 16;

   if (kind > 6 || width > 16)
      return;

   LLVMTypeRef type = kind < 4 ? spirv_int_type(k->r, 8 << kind)
                               : spirv_float_type(k->r, 16 << (kind - 4));
   LLVMValueRef values[] = {
      LLVMGetUndef(width > 1 ? LLVMVectorType(type, width) : type),
      spirv_int(k->r, true)};
   set_metadata(k, "vec_type_hint", values, ARRAY_SIZE(values));
}

static void
describe_mode(const struct kernel *k, const struct spirv_instruction *mode)
{
   switch (mode->words[2]) {
   case SpvExecutionModeLocalSize:
   case SpvExecutionModeLocalSizeId:
      describe_numbers(k, "reqd_work_group_size", mode);
      break;
   case SpvExecutionModeLocalSizeHint:
   case SpvExecutionModeLocalSizeHintId:
      describe_numbers(k, "work_group_size_hint", mode);
      break;
   case SpvExecutionModeSubgroupSize:
      describe_numbers(k, "intel_reqd_sub_group_size", mode);
      break;
   case SpvExecutionModeVecTypeHint:
      describe_vector_hint(k, mode->words[3]);
      break;
   case SpvExecutionModeContractionOff:
      break;
   default:
      spirv_unsupported(k->r, mode);
   }
}

void
spirv_describe_kernel(struct spirv_reader *r,
                      const struct spirv_instruction *entry_point,
                      const struct spirv_instruction *definition,
                      LLVMValueRef function)
{
   const struct kernel k = {r, entry_point, definition + 1, function,
                            LLVMCountParams(function)};
   bool uniform = r->job->options.source_flags & CLC_UNIFORM_GROUPS;

   describe_arguments(&k, "kernel_arg_access_qual", argument_access);
   describe_arguments(&k, "kernel_arg_type", argument_type);
   describe_arguments(&k, "kernel_arg_base_type", argument_type);
   describe_arguments(&k, "kernel_arg_type_qual", argument_qualifiers);
   describe_arguments(&k, "kernel_arg_name", argument_name);

   for (const struct spirv_instruction *instruction = entry_point;
        is_heading(instruction); instruction++) {
      const uint32_t *words = instruction->words;

      if (instruction->opcode == SpvOpSource)
         uniform |= words[1] == SpvSourceLanguageOpenCL_C && words[2] < 200000;
      else if ((instruction->opcode == SpvOpExecutionMode ||
                instruction->opcode == SpvOpExecutionModeId) &&
               words[1] == entry_point->words[2])
         describe_mode(&k, instruction);
   }

   LLVMAddTargetDependentFunctionAttr(function, "uniform-work-group-size",
                                      uniform ? "true" : "false");
}
