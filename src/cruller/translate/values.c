/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Flattens types, and finds the parts of any value. Constants are made anew
 * at each use; undef and poison are zero, so that no stale register shows.
 */

#include "integers.h"

#define MAX_PARTS 65536

static NORETURN void
unsupported_type(struct translator *t, LLVMTypeRef type)
{
   char *text = LLVMPrintTypeToString(type);
   char *copy = ralloc_strdup(t->mem_ctx, text);

   LLVMDisposeMessage(text);
   translate_fail(t, "values of type %s are not supported", copy);
}

/* In bits, of a scalar or of a vector's element. */
unsigned
type_width(struct translator *t, LLVMTypeRef type)
{
   LLVMTypeRef element = type_element(type);

   switch (LLVMGetTypeKind(element)) {
   case LLVMHalfTypeKind:
      return 16;
   case LLVMFloatTypeKind:
      return 32;
   case LLVMDoubleTypeKind:
   case LLVMPointerTypeKind:
      return 64;
   case LLVMIntegerTypeKind:
      if (LLVMGetIntTypeWidth(element) <= INTEGER_MAX_WIDTH)
         return LLVMGetIntTypeWidth(element);
      FALLTHROUGH;
   default:
      unsupported_type(t, type);
   }
}

/* Of a struct, array or vector. */
unsigned
type_num_members(LLVMTypeRef type)
{
   switch (LLVMGetTypeKind(type)) {
   case LLVMStructTypeKind:
      return LLVMCountStructElementTypes(type);
   case LLVMArrayTypeKind:
      return LLVMGetArrayLength(type);
   default:
      return LLVMGetVectorSize(type);
   }
}

LLVMTypeRef
type_member(LLVMTypeRef type, unsigned index)
{
   return LLVMGetTypeKind(type) == LLVMStructTypeKind
             ? LLVMStructGetTypeAtIndex(type, index)
             : LLVMGetElementType(type);
}

uint64_t
type_member_offset(struct translator *t, LLVMTypeRef type, unsigned index)
{
   return LLVMGetTypeKind(type) == LLVMStructTypeKind
             ? LLVMOffsetOfElement(t->layout, type, index)
             : index * LLVMABISizeOfType(t->layout, LLVMGetElementType(type));
}

unsigned
type_num_parts(struct translator *t, LLVMTypeRef type)
{
   uint64_t count = 0;

   switch (LLVMGetTypeKind(type)) {
   case LLVMVoidTypeKind:
      break;
   case LLVMStructTypeKind:
      for (unsigned i = 0; i < type_num_members(type); i++)
         count += type_num_parts(t, type_member(type, i));
      break;
   case LLVMArrayTypeKind:
   case LLVMVectorTypeKind:
      count = (uint64_t)type_num_members(type) *
              type_num_parts(t, LLVMGetElementType(type));
      break;
   default:
      return integer_num_parts(type_width(t, type));
   }

   if (count > MAX_PARTS)
      unsupported_type(t, type);
   return count;
}

nir_def **
translate_parts(struct translator *t, unsigned count)
{
   return translate_array(t, nir_def *, count);
}

nir_def **
translate_single(struct translator *t, nir_def *def)
{
   nir_def **parts = translate_parts(t, 1);

   parts[0] = def;
   return parts;
}

/* An expression may name a part of itself twice, at every level. */
static nir_def **
constant_expression(struct translator *t, LLVMValueRef constant)
{
   const bool is_outermost = !t->subexpressions;

   if (is_outermost)
      t->subexpressions = _mesa_pointer_hash_table_create(t->mem_ctx);

   struct hash_entry *known =
      _mesa_hash_table_search(t->subexpressions, constant);
   if (known)
      return known->data;

   nir_def **parts = translate_expression(t, constant);
   if (is_outermost) {
      _mesa_hash_table_destroy(t->subexpressions, NULL);
      t->subexpressions = NULL;
   } else {
      _mesa_hash_table_insert(t->subexpressions, constant, parts);
   }
   return parts;
}

/* Appends the parts of a constant, which is zero if it is NULL. */
static nir_def **
append_constant(struct translator *t, nir_def **parts, LLVMTypeRef type,
                LLVMValueRef constant)
{
   if (constant && (LLVMIsUndef(constant) || LLVMIsNull(constant)))
      constant = NULL;

   if (constant && (type_is_pointer(type) || LLVMIsAConstantExpr(constant))) {
      nir_def **computed =
         type_is_pointer(type)
            ? translate_single(t, pointer_escape(t, pointer_get(t, constant)))
            : constant_expression(t, constant);

      for (unsigned i = 0; i < type_num_parts(t, type); i++)
         *parts++ = computed[i];
      return parts;
   }

   switch (LLVMGetTypeKind(type)) {
   case LLVMVoidTypeKind:
      return parts;
   case LLVMStructTypeKind:
   case LLVMArrayTypeKind:
   case LLVMVectorTypeKind:
      for (unsigned i = 0; i < type_num_members(type); i++)
         parts = append_constant(t, parts, type_member(type, i),
                                 constant ? LLVMGetAggregateElement(constant, i)
                                          : NULL);
      return parts;
   default:
      break;
   }

   unsigned width = type_width(t, type);
   for (unsigned i = 0; i < integer_num_parts(width); i++) {
      uint64_t bits = constant ? translate_constant_word(constant, i) : 0;

      if (constant && integer_part_size(width) == 64)
         bits |= (uint64_t)translate_constant_word(constant, 1) << 32;
      *parts++ = nir_imm_intN_t(t->b, bits, integer_part_size(width));
   }
   return parts;
}

nir_def **
translate_zero(struct translator *t, LLVMTypeRef type)
{
   nir_def **parts = translate_parts(t, type_num_parts(t, type));

   append_constant(t, parts, type, NULL);
   return parts;
}

/* The record of an instruction or argument, made at the first call. */
struct value *
translate_value(struct translator *t, LLVMValueRef value)
{
   uint32_t hash = _mesa_hash_pointer(value);
   struct hash_entry *entry =
      _mesa_hash_table_search_pre_hashed(t->values, hash, value);

   if (!entry)
      entry = _mesa_hash_table_insert_pre_hashed(
         t->values, hash, value, translate_array(t, struct value, 1));
   return entry->data;
}

/* Here a pointer is its 64-bit address, as it is in memory and in aggregates.
 * pointer_get() keeps its base.
 */
nir_def **
translate_get(struct translator *t, LLVMValueRef value)
{
   LLVMTypeRef type = LLVMTypeOf(value);

   if (LLVMIsConstant(value)) {
      nir_def **parts = translate_parts(t, type_num_parts(t, type));
      append_constant(t, parts, type, value);
      return parts;
   }

   if (type_is_pointer(type))
      return translate_single(t, pointer_escape(t, pointer_get(t, value)));

   nir_def **parts = translate_value(t, value)->parts;
   if (!parts)
      translate_unsupported(t, value);
   return parts;
}

nir_def **
translate_operand(struct translator *t, LLVMValueRef user, unsigned index)
{
   return translate_get(t, LLVMGetOperand(user, index));
}
