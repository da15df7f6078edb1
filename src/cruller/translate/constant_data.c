/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Lays out the module's constant and global variables in one block of bytes,
 * which all its kernels share.
 */

#include "integers.h"

#define MAX_CONSTANT_BYTES (128 * 1024 * 1024)

/* 32 bits of an integer or float. Bits, since a double would lose the payload
 * of a float's NaN.
 */
uint32_t
translate_constant_word(LLVMValueRef scalar, unsigned index)
{
   LLVMTypeRef type = LLVMTypeOf(scalar);
   LLVMContextRef context = LLVMGetTypeContext(type);
   LLVMTypeKind kind = LLVMGetTypeKind(type);

   if (kind != LLVMIntegerTypeKind) {
      unsigned width = kind == LLVMFloatTypeKind ? 32 : 64;
      type =
         LLVMIntTypeInContext(context, kind == LLVMHalfTypeKind ? 16 : width);
      scalar = LLVMConstBitCast(scalar, type);
   }

   if (LLVMGetIntTypeWidth(type) <= 64)
      return LLVMConstIntGetZExtValue(scalar) >> (32 * index);

   /* The builder folds the shift, so it needs no place to put it. */
   LLVMBuilderRef folder = LLVMCreateBuilderInContext(context);
   scalar = LLVMBuildLShr(folder, scalar,
                          LLVMConstInt(type, 32ull * index, false), "");
   LLVMDisposeBuilder(folder);

   return LLVMConstIntGetZExtValue(
      LLVMConstTrunc(scalar, LLVMInt32TypeInContext(context)));
}

/* Whether a constant is an address in the block, and at what offset. */
bool
translate_locate_constant(struct translator *t, LLVMValueRef pointer,
                          uint32_t *offset)
{
   struct hash_entry *entry =
      _mesa_hash_table_search(t->module->constants, pointer);
   if (entry) {
      *offset = (uintptr_t)entry->data;
      return true;
   }

   switch (value_opcode(pointer)) {
   case LLVMBitCast:
   case LLVMAddrSpaceCast:
   case LLVMPtrToInt:
      return translate_locate_constant(t, LLVMGetOperand(pointer, 0), offset);
   case LLVMGetElementPtr:
      break;
   default:
      return false;
   }

   if (!translate_locate_constant(t, LLVMGetOperand(pointer, 0), offset))
      return false;

   LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
   for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
      if (!LLVMIsAConstantInt(LLVMGetOperand(pointer, i)))
         return false;

      unsigned index = LLVMConstIntGetSExtValue(LLVMGetOperand(pointer, i));
      if (i == 1) {
         *offset += index * LLVMABISizeOfType(t->layout, type);
      } else {
         *offset += type_member_offset(t, type, index);
         type = type_member(type, index);
      }
   }
   return true;
}

static void
write_pointer(struct translator *t, uint32_t offset, LLVMValueRef pointer,
              struct util_dynarray *pointers)
{
   uint32_t target;

   if (type_width(t, LLVMTypeOf(pointer)) != 64 ||
       !translate_locate_constant(t, pointer, &target))
      translate_unsupported(t, pointer);

   int64_t bytes = (int32_t)target;
   memcpy((char *)t->module->program->constants + offset, &bytes, 8);
   util_dynarray_append(pointers, uint32_t, offset);
}

static void
write_constant(struct translator *t, uint32_t offset, LLVMValueRef constant,
               struct util_dynarray *pointers)
{
   char *bytes = (char *)t->module->program->constants + offset;
   LLVMTypeRef type = LLVMTypeOf(constant);
   unsigned size = LLVMStoreSizeOfType(t->layout, type);

   if (LLVMIsUndef(constant) || LLVMIsNull(constant))
      return;

   if (value_opcode(constant) == LLVMIntToPtr ||
       value_opcode(constant) == LLVMAddrSpaceCast) {
      write_constant(t, offset, LLVMGetOperand(constant, 0), pointers);
   } else if (LLVMIsAConstantExpr(constant) || type_is_pointer(type)) {
      write_pointer(t, offset, constant, pointers);
   } else if (LLVMIsAConstantDataSequential(constant)) {
      /* The raw data, whatever the type of the elements. */
      size_t length;
      const char *data = LLVMGetAsString(constant, &length);
      memcpy(bytes, data, length);
   } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) {
      for (unsigned i = 0; i < integer_num_words(type_width(t, type)); i++) {
         uint32_t word = translate_constant_word(constant, i);
         memcpy(bytes + (size_t)4 * i, &word, MIN2(size - 4 * i, 4));
      }
   } else if (type_is_vector(type) && !integer_is_native(type_width(t, type))) {
      translate_unsupported(t, constant);
   } else {
      for (unsigned i = 0; i < type_num_members(type); i++)
         write_constant(t, offset + type_member_offset(t, type, i),
                        LLVMGetAggregateElement(constant, i), pointers);
   }
}

/* LLVM puts the tables that it makes of switches in the private space. */
static bool
belongs_in_block(LLVMValueRef variable)
{
   unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(variable));

   return LLVMGetFirstUse(variable) && !LLVMIsDeclaration(variable) &&
          space != ADDRESS_SPACE_LOCAL &&
          (space != ADDRESS_SPACE_PRIVATE || LLVMIsGlobalConstant(variable));
}

void
translate_constant_data(struct translator *t)
{
   struct cruller_program *program = t->module->program;
   struct util_dynarray variables, pointers;
   uint64_t size = 0;

   util_dynarray_init(&variables, t->mem_ctx);
   util_dynarray_init(&pointers, program);

   for (LLVMValueRef variable = LLVMGetFirstGlobal(t->module->llvm); variable;
        variable = LLVMGetNextGlobal(variable)) {
      if (!belongs_in_block(variable))
         continue;

      LLVMTypeRef type = LLVMGlobalGetValueType(variable);
      size = align64(size, MAX3(LLVMGetAlignment(variable),
                                LLVMABIAlignmentOfType(t->layout, type), 4));
      _mesa_hash_table_insert(t->module->constants, variable,
                              (void *)(uintptr_t)size);
      util_dynarray_append(&variables, LLVMValueRef, variable);

      size += LLVMABISizeOfType(t->layout, type);
      if (type_space(LLVMTypeOf(variable)) == ADDRESS_SPACE_GLOBAL)
         program->variables_size += LLVMABISizeOfType(t->layout, type);
      if (size > MAX_CONSTANT_BYTES)
         translate_fail(t, "with '%s' the constants pass the limit of %u bytes",
                        value_name(variable), MAX_CONSTANT_BYTES);
   }

   if (!variables.size)
      return;

   program->constants_size = align(MAX2(size, 1), 4);
   program->constants = rzalloc_size(program, program->constants_size);

   util_dynarray_foreach(&variables, LLVMValueRef, variable) {
      uint32_t offset = 0;
      translate_locate_constant(t, *variable, &offset);
      write_constant(t, offset, LLVMGetInitializer(*variable), &pointers);
   }

   program->constant_pointers = pointers.data;
   program->num_constant_pointers =
      util_dynarray_num_elements(&pointers, uint32_t);
}
