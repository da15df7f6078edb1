/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* SPIR-V's types as LLVM's, and by their names in OpenCL C. */

#include "reader.h"

#include "cruller/clc/emit.h"

LLVMTypeRef
spirv_float_type(struct spirv_reader *r, unsigned bits)
{
   return bits == 16   ? LLVMHalfTypeInContext(r->context)
          : bits == 32 ? LLVMFloatTypeInContext(r->context)
                       : LLVMDoubleTypeInContext(r->context);
}

static enum spirv_address_space
address_space(SpvStorageClass storage)
{
   switch (storage) {
   case SpvStorageClassCrossWorkgroup:
      return SPIRV_GLOBAL;
   case SpvStorageClassUniformConstant:
      return SPIRV_CONSTANT;
   case SpvStorageClassWorkgroup:
      return SPIRV_LOCAL;
   case SpvStorageClassGeneric:
      return SPIRV_GENERIC;
   default:
      return SPIRV_PRIVATE;
   }
}

static LLVMTypeRef
value_type(struct spirv_reader *r, uint32_t id)
{
   LLVMTypeRef type = spirv_type(r, id);

   if (!LLVMTypeIsSized(type))
      spirv_fail(r, "the type %%%u has no values, but is used for one", id);
   return type;
}

static LLVMTypeRef *
listed_types(struct spirv_reader *r, const struct spirv_instruction *type,
             unsigned first)
{
   LLVMTypeRef *types = spirv_array(r, LLVMTypeRef, type->num_words);

   for (unsigned i = first; i < type->num_words; i++)
      types[i - first] = value_type(r, type->words[i]);
   return types;
}

static LLVMTypeRef
make_type(struct spirv_reader *r, const struct spirv_instruction *type)
{
   const uint32_t *words = type->words;
   const SpvStorageClass storage = spirv_storage_class(type);

   if (storage != SpvStorageClassMax)
      return LLVMPointerTypeInContext(r->context, address_space(storage));

   switch (type->opcode) {
   case SpvOpTypeVoid:
      return LLVMVoidTypeInContext(r->context);
   case SpvOpTypeBool:
      return spirv_int_type(r, 1);
   case SpvOpTypeInt:
      return spirv_int_type(r, words[2]);
   case SpvOpTypeFloat:
      return spirv_float_type(r, words[2]);
   case SpvOpTypeVector:
      return LLVMVectorType(spirv_type(r, words[2]), words[3]);
   case SpvOpTypeArray:
      return LLVMArrayType(value_type(r, words[2]), spirv_integer(r, words[3]));
   case SpvOpTypeStruct:
      return LLVMStructTypeInContext(
         r->context, listed_types(r, type, 2), type->num_words - 2,
         spirv_decoration(r, type->result, SpvDecorationCPacked) != NULL);
   case SpvOpTypeOpaque:
      return LLVMStructTypeInContext(r->context, NULL, 0, false);
   case SpvOpTypeFunction:
      return LLVMFunctionType(spirv_type(r, words[2]), listed_types(r, type, 3),
                              type->num_words - 3, false);
   default:
      spirv_unsupported(r, type);
   }
}

/* Void for zero. */
LLVMTypeRef
spirv_type(struct spirv_reader *r, uint32_t id)
{
   if (!id)
      return LLVMVoidTypeInContext(r->context);

   if (!r->ids[id].type)
      r->ids[id].type = make_type(r, spirv_definition(r, id));
   return r->ids[id].type;
}

unsigned
spirv_scalar_bits(struct spirv_reader *r, LLVMTypeRef type)
{
   return LLVMSizeOfTypeInBits(r->layout, clc_element_type(type));
}

/* LLVMFloatTypeKind stands for floats of any size. */
bool
spirv_is_kind(LLVMTypeRef type, LLVMTypeKind element_kind)
{
   const LLVMTypeKind kind = LLVMGetTypeKind(clc_element_type(type));

   if (kind == LLVMHalfTypeKind || kind == LLVMDoubleTypeKind)
      return element_kind == LLVMFloatTypeKind;
   return kind == element_kind;
}

bool
spirv_is_aggregate(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMStructTypeKind ||
          LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

unsigned
spirv_num_members(LLVMTypeRef aggregate)
{
   return LLVMGetTypeKind(aggregate) == LLVMStructTypeKind
             ? LLVMCountStructElementTypes(aggregate)
             : LLVMGetArrayLength(aggregate);
}

LLVMTypeRef
spirv_member(LLVMTypeRef aggregate, unsigned index)
{
   return LLVMGetTypeKind(aggregate) == LLVMStructTypeKind
             ? LLVMStructGetTypeAtIndex(aggregate, index)
             : LLVMGetElementType(aggregate);
}

const char *
spirv_number_name(bool is_float, bool is_unsigned, unsigned bits)
{
   static const char *const floats[] = {"", "half", "float", "double"};
   static const char *const integers[] = {"uchar", "ushort", "uint", "ulong"};
   const unsigned index = util_logbase2(bits / 8);

   return is_float ? floats[index] : integers[index] + !is_unsigned;
}

const char *
spirv_image_name(struct spirv_reader *r, const struct spirv_instruction *type)
{
   /* By dimensionality, layers and depth. */
   static const char *const names[][2][2] = {
      [SpvDim1D] = {{"image1d"}, {"image1d_array"}},
      [SpvDim2D] = {{"image2d", "image2d_depth"},
                    {"image2d_array", "image2d_array_depth"}},
      [SpvDim3D] = {{"image3d"}},
      [SpvDimBuffer] = {{"image1d_buffer"}},
   };
   const uint32_t *words = type->words;
   const bool is_multisampled = words[6];
   const char *name = words[3] < ARRAY_SIZE(names)
                         ? names[words[3]][words[5] != 0][words[4] == 1]
                         : NULL;

   if (!name || is_multisampled)
      spirv_unsupported(r, type);
   return name;
}

/* Of an image or a pipe. */
SpvAccessQualifier
spirv_access(const struct spirv_instruction *type)
{
   const unsigned word = type->opcode == SpvOpTypePipe ? 2 : 9;

   return word < type->num_words ? type->words[word]
                                 : SpvAccessQualifierReadOnly;
}

LLVMValueRef
spirv_retype(struct spirv_reader *r, LLVMValueRef value, LLVMTypeRef type)
{
   LLVMTypeRef from = LLVMTypeOf(value);
   const bool from_pointer = LLVMGetTypeKind(from) == LLVMPointerTypeKind;
   const bool to_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;

   if (from == type)
      return value;

   if (!LLVMTypeIsSized(type) || spirv_is_aggregate(type) ||
       spirv_is_aggregate(from) ||
       LLVMSizeOfTypeInBits(r->layout, from) !=
          LLVMSizeOfTypeInBits(r->layout, type))
      spirv_fail(r, "a value does not have the type that its use needs");

   if (from_pointer && to_pointer)
      return LLVMBuildAddrSpaceCast(r->builder, value, type, "");

   LLVMTypeRef address = spirv_int_type(r, 64);
   if (from_pointer)
      value = LLVMBuildPtrToInt(r->builder, value, address, "");

   value = LLVMBuildBitCast(r->builder, value, to_pointer ? address : type, "");
   return to_pointer ? LLVMBuildIntToPtr(r->builder, value, type, "") : value;
}
