/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads a kernel's signature and Clang's metadata into its description, lays
 * out the input block, and loads the arguments from it.
 */

#include "translator.h"

/* Push lists count the input block's dwords in 16 bits. */
#define MAX_INPUT_BYTES (64 * 1024)

LLVMAttributeRef
translate_arg_attribute(LLVMValueRef function, unsigned arg, const char *name)
{
   return LLVMGetEnumAttributeAtIndex(
      function, arg + 1, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* An operand of the kernel's metadata of that name, or NULL. */
static LLVMValueRef
metadata(struct translator *t, const char *name, unsigned index)
{
   LLVMContextRef context = LLVMGetModuleContext(t->module->llvm);
   unsigned kind = LLVMGetMDKindIDInContext(context, name, strlen(name));
   LLVMValueRef operand = NULL;
   size_t count;
   LLVMValueMetadataEntry *entries =
      LLVMGlobalCopyAllMetadata(t->function, &count);

   for (size_t i = 0; i < count; i++) {
      if (LLVMValueMetadataEntriesGetKind(entries, i) != kind)
         continue;

      LLVMValueRef node = LLVMMetadataAsValue(
         context, LLVMValueMetadataEntriesGetMetadata(entries, i));
      if (index < LLVMGetMDNodeNumOperands(node))
         operand = LLVMGetOperand(node, index);
   }

   LLVMDisposeValueMetadataEntries(entries);
   return operand;
}

static char *
metadata_string(struct translator *t, const char *name, unsigned index,
                const char *otherwise)
{
   LLVMValueRef operand = metadata(t, name, index);
   unsigned length;
   const char *string = operand ? LLVMGetMDString(operand, &length) : NULL;

   return string ? ralloc_strndup(t->module->program, string, length)
                 : ralloc_strdup(t->module->program, otherwise);
}

static unsigned
metadata_number(struct translator *t, const char *name, unsigned index)
{
   LLVMValueRef operand = metadata(t, name, index);
   return LLVMIsAConstantInt(operand) ? translate_constant_word(operand, 0) : 0;
}

static unsigned
access_qualifier(struct translator *t, unsigned index)
{
   char *name = metadata_string(t, "kernel_arg_access_qual", index, "");

   ralloc_steal(t->mem_ctx, name);
   return (strcmp(name, "write_only") != 0 ? CRULLER_ACCESS_READ : 0) |
          (strstr(name, "write") ? CRULLER_ACCESS_WRITE : 0);
}

static bool
describe_image(struct translator *t, unsigned index, const char *type_name)
{
   static const char *const names[] = {
      [CRULLER_IMAGE_1D] = "image1d_t",
      [CRULLER_IMAGE_1D_ARRAY] = "image1d_array_t",
      [CRULLER_IMAGE_1D_BUFFER] = "image1d_buffer_t",
      [CRULLER_IMAGE_2D] = "image2d_t",
      [CRULLER_IMAGE_2D_ARRAY] = "image2d_array_t",
      [CRULLER_IMAGE_2D_DEPTH] = "image2d_depth_t",
      [CRULLER_IMAGE_2D_ARRAY_DEPTH] = "image2d_array_depth_t",
      [CRULLER_IMAGE_3D] = "image3d_t",
   };
   struct cruller_arg *arg = &t->kernel->args[index];

   for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
      if (strcmp(type_name, names[i]) != 0)
         continue;

      arg->kind = CRULLER_ARG_IMAGE;
      arg->image_type = i;
      arg->size = sizeof(struct cruller_image_info);
      arg->access = access_qualifier(t, index);
      return true;
   }
   return false;
}

static void
describe_pointer(struct translator *t, unsigned index, LLVMTypeRef type)
{
   struct cruller_arg *arg = &t->kernel->args[index];
   char *type_name = metadata_string(t, "kernel_arg_base_type", index, "");

   ralloc_steal(t->mem_ctx, type_name);
   if (describe_image(t, index, type_name))
      return;

   arg->size = 4;
   if (!strcmp(type_name, "sampler_t")) {
      arg->kind = CRULLER_ARG_SAMPLER;
      return;
   }

   if (!strcmp(type_name, "queue_t")) {
      arg->kind = CRULLER_ARG_QUEUE;
      return;
   }

   if (strstr(arg->type_qualifiers, "pipe"))
      arg->pipe_access = access_qualifier(t, index);

   switch (LLVMGetPointerAddressSpace(type)) {
   case ADDRESS_SPACE_GLOBAL:
      arg->kind = CRULLER_ARG_GLOBAL;
      arg->size = 8;
      break;
   case ADDRESS_SPACE_CONSTANT:
      arg->kind = CRULLER_ARG_CONSTANT;
      arg->size = 8;
      break;
   case ADDRESS_SPACE_LOCAL:
      arg->kind = CRULLER_ARG_LOCAL;
      arg->alignment = MAX2(arg->alignment, 4);
      break;
   default:
      translate_fail(t,
                     "argument %u points to an address space that the host "
                     "cannot name",
                     index);
   }
}

static void
describe_argument(struct translator *t, unsigned index)
{
   struct cruller_arg *arg = &t->kernel->args[index];
   LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(t->function, index));
   LLVMAttributeRef byval =
      translate_arg_attribute(t->function, index, "byval");
   LLVMAttributeRef aligned =
      translate_arg_attribute(t->function, index, "align");
   uint64_t size, slot_alignment;

   arg->name = metadata_string(t, "kernel_arg_name", index, NULL);
   arg->type_name = metadata_string(t, "kernel_arg_type", index, "");
   arg->type_qualifiers = metadata_string(t, "kernel_arg_type_qual", index, "");
   arg->alignment = aligned ? LLVMGetEnumAttributeValue(aligned) : 1;

   if (byval || !type_is_pointer(type)) {
      if (byval)
         type = LLVMGetTypeAttributeValue(byval);
      if (!LLVMTypeIsSized(type))
         translate_fail(t, "argument %u has no size", index);
      if (!aligned)
         arg->alignment = LLVMABIAlignmentOfType(t->layout, type);

      arg->kind = CRULLER_ARG_VALUE;
      size = LLVMABISizeOfType(t->layout, type);
      slot_alignment = MAX2(arg->alignment, 4);
   } else {
      describe_pointer(t, index, type);
      size = arg->size;
      slot_alignment = size == 8 ? 8 : 4;
   }

   uint64_t offset = align64(t->kernel->input_size, slot_alignment);
   if (offset + size > MAX_INPUT_BYTES)
      translate_fail(t, "the arguments pass the limit of %u bytes",
                     MAX_INPUT_BYTES);

   arg->offset = offset;
   arg->size = size;
   t->kernel->input_size = align(offset + size, 4);
}

static char **
next_attribute(struct cruller_kernel *kernel)
{
   if (kernel->attributes[0])
      ralloc_strcat(&kernel->attributes, " ");
   return &kernel->attributes;
}

static void
describe_size(struct translator *t, const char *name, uint32_t size[3])
{
   for (unsigned i = 0; i < 3; i++)
      size[i] = metadata_number(t, name, i);

   if (size[0])
      ralloc_asprintf_append(next_attribute(t->kernel), "%s(%u,%u,%u)", name,
                             size[0], size[1], size[2]);
}

static void
describe_vector_hint(struct translator *t)
{
   static const char *const integers[] = {"char", "short", "int", "long"};
   static const char *const floats[] = {"", "half", "float", "double"};
   LLVMValueRef example = metadata(t, "vec_type_hint", 0);

   if (!example || !LLVMIsConstant(example))
      return;

   LLVMTypeRef type = LLVMTypeOf(example);
   bool is_integer = LLVMGetTypeKind(type_element(type)) == LLVMIntegerTypeKind;
   bool is_unsigned = is_integer && !metadata_number(t, "vec_type_hint", 1);
   unsigned index = MIN2(util_logbase2(type_width(t, type) / 8), 3);
   char **text = next_attribute(t->kernel);

   ralloc_asprintf_append(text, "vec_type_hint(%s%s", is_unsigned ? "u" : "",
                          is_integer ? integers[index] : floats[index]);
   if (type_is_vector(type))
      ralloc_asprintf_append(text, "%u", type_length(type));
   ralloc_strcat(text, ")");
}

static void
describe_attributes(struct translator *t)
{
   static const char uniform[] = "uniform-work-group-size";
   struct cruller_kernel *kernel = t->kernel;
   uint32_t hint[3];

   kernel->attributes = ralloc_strdup(t->module->program, "");
   describe_size(t, "reqd_work_group_size", kernel->required_group_size);
   describe_size(t, "work_group_size_hint", hint);
   describe_vector_hint(t);

   kernel->required_simd_width =
      metadata_number(t, "intel_reqd_sub_group_size", 0);
   if (kernel->required_simd_width)
      ralloc_asprintf_append(next_attribute(kernel),
                             "intel_reqd_sub_group_size(%u)",
                             kernel->required_simd_width);

   LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
      t->function, LLVMAttributeFunctionIndex, uniform, strlen(uniform));
   unsigned length;
   kernel->uniform_groups_only =
      !attribute || *LLVMGetStringAttributeValue(attribute, &length) == 't';
}

void
translate_describe_kernel(struct translator *t)
{
   struct cruller_program *program = t->module->program;
   struct cruller_kernel *kernel = t->kernel;

   kernel->name = ralloc_strdup(program, value_name(t->function));
   kernel->num_args = LLVMCountParams(t->function);
   kernel->args = rzalloc_array(program, struct cruller_arg, kernel->num_args);
   kernel->input_size = sizeof(struct cruller_sysvals);

   for (unsigned i = 0; i < kernel->num_args; i++)
      describe_argument(t, i);
   describe_attributes(t);
}

nir_def *
translate_load_input(nir_builder *b, unsigned offset, unsigned bit_size)
{
   return nir_load_kernel_input(b, 1, bit_size, nir_imm_int(b, offset),
                                .range = ~0u, .align_mul = bit_size / 8);
}

static struct base
argument_base(struct translator *t, unsigned index)
{
   switch (t->kernel->args[index].kind) {
   case CRULLER_ARG_VALUE:
      return (struct base){BASE_INPUT, index};
   case CRULLER_ARG_GLOBAL:
   case CRULLER_ARG_CONSTANT:
      return t->module->program->untraced_buffers
                ? (struct base){BASE_GLOBAL}
                : (struct base){BASE_BUFFER, index};
   case CRULLER_ARG_QUEUE:
      return (struct base){BASE_PRIVATE};
   case CRULLER_ARG_LOCAL:
      return (struct base){BASE_LOCAL};
   default:
      return (struct base){BASE_HANDLE};
   }
}

static nir_def *
pointer_argument(struct translator *t, unsigned index)
{
   const struct cruller_arg *arg = &t->kernel->args[index];

   switch (arg->kind) {
   case CRULLER_ARG_VALUE:
      return translate_struct_argument(t, index);
   case CRULLER_ARG_GLOBAL:
   case CRULLER_ARG_CONSTANT: {
      struct pointer start = {{BASE_BUFFER, index}, nir_imm_int(t->b, 0)};
      return t->module->program->untraced_buffers ? pointer_escape(t, start)
                                                  : start.def;
   }
   case CRULLER_ARG_QUEUE:
      return pointer_in_base(t, argument_base(t, index),
                             translate_load_input(t->b, arg->offset, 32));
   case CRULLER_ARG_LOCAL:
      t->kernel->ignores_groups = false;
      return translate_load_input(t->b, arg->offset, 32);
   default:
      return nir_imm_int(t->b, index);
   }
}

void
translate_arguments(struct translator *t)
{
   const struct cruller_kernel *kernel = t->kernel;

   t->last_input = translate_array(t, unsigned, kernel->num_args);
   t->escapes = translate_array(t, bool, kernel->num_args);
   for (unsigned i = 0; i < kernel->num_args; i++) {
      LLVMValueRef argument = LLVMGetParam(t->function, i);

      t->last_input[i] = i;
      if (type_is_pointer(LLVMTypeOf(argument)))
         translate_value(t, argument)->base = argument_base(t, i);
   }

   translate_trace_struct_arguments(t);

   for (unsigned i = 0; i < kernel->num_args; i++) {
      LLVMValueRef argument = LLVMGetParam(t->function, i);
      LLVMTypeRef type = LLVMTypeOf(argument);
      struct access slot = {
         .pointer = {{BASE_INPUT, i}, nir_imm_int(t->b, 0)},
         .alignment = MAX2(kernel->args[i].alignment, 4),
      };

      translate_value(t, argument)->parts =
         type_is_pointer(type) ? translate_single(t, pointer_argument(t, i))
                               : memory_load_type(t, slot, type);
   }
}
