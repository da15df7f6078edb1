/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* A module's variables and constants, each made when it is first needed. */

#include "reader.h"

#include "cruller/clc/emit.h"

/* A sampler's flags in OpenCL C. Its addressing mode is SPIR-V's, doubled. */
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR  0x20

static LLVMValueRef
scalar(struct spirv_reader *r, uint64_t bits, LLVMTypeRef type)
{
   LLVMTypeRef integer = spirv_int_type(r, spirv_scalar_bits(r, type));

   return spirv_retype(r, LLVMConstInt(integer, bits, false), type);
}

/* Of a scalar or a vector. */
LLVMValueRef
spirv_constant_from_nir(struct spirv_reader *r, const nir_const_value *values,
                        LLVMTypeRef type)
{
   const unsigned width = clc_width(type), bits = spirv_scalar_bits(r, type);
   LLVMValueRef components[NIR_MAX_VEC_COMPONENTS] = {NULL};

   for (unsigned i = 0; i < width; i++) {
      components[i] = scalar(r, nir_const_value_as_uint(values[i], bits),
                             clc_element_type(type));
   }
   return width == 1 ? components[0] : LLVMConstVector(components, width);
}

static LLVMValueRef
join(LLVMTypeRef type, LLVMValueRef *members, unsigned count)
{
   switch (LLVMGetTypeKind(type)) {
   case LLVMStructTypeKind:
      return LLVMConstNamedStruct(type, members, count);
   case LLVMArrayTypeKind:
      return LLVMConstArray(LLVMGetElementType(type), members, count);
   default:
      return LLVMConstVector(members, count);
   }
}

static LLVMValueRef
folded(struct spirv_reader *r, const nir_constant *constant, LLVMTypeRef type)
{
   if (!spirv_is_aggregate(type))
      return spirv_constant_from_nir(r, constant->values, type);

   const unsigned count = spirv_num_members(type);
   LLVMValueRef *members = spirv_array(r, LLVMValueRef, count);

   for (unsigned i = 0; i < count; i++)
      members[i] = folded(r, constant->elements[i], spirv_member(type, i));
   return join(type, members, count);
}

static LLVMValueRef
composite(struct spirv_reader *r, const struct spirv_instruction *constant)
{
   LLVMTypeRef type = spirv_type(r, constant->type);
   const unsigned count = constant->num_words - 3;
   LLVMValueRef *members = spirv_array(r, LLVMValueRef, count);

   spirv_expect(r, constant,
                count == (spirv_is_aggregate(type) ? spirv_num_members(type)
                                                   : clc_width(type)));

   for (unsigned i = 0; i < count; i++) {
      members[i] = spirv_global(r, constant->words[3 + i]);
      spirv_expect(r, constant,
                   LLVMTypeOf(members[i]) ==
                      spirv_type(r, spirv_member_type(r, constant->type, i)));
   }
   return join(type, members, count);
}

static LLVMValueRef
access_chain(struct spirv_reader *r, const struct spirv_instruction *chain,
             bool has_element)
{
   const struct spirv_instruction *pointer = spirv_type_of(r, chain->words[4]);
   LLVMValueRef *indices = spirv_array(r, LLVMValueRef, chain->num_words);
   unsigned count = 0;

   spirv_expect(r, chain, pointer->opcode == SpvOpTypePointer);
   uint32_t type = pointer->words[3];
   LLVMTypeRef outermost = spirv_type(r, type);
   spirv_expect(r, chain, LLVMTypeIsSized(outermost));

   if (!has_element)
      indices[count++] = spirv_int(r, 0);

   for (unsigned i = 5; i < chain->num_words; i++) {
      const uint64_t index = spirv_integer(r, chain->words[i]);

      /* LLVM wants 32 bits for a member of a struct. */
      const bool in_struct =
         count && spirv_definition(r, type)->opcode == SpvOpTypeStruct;
      if (count)
         type = spirv_member_type(r, type, index);

      spirv_expect(r, chain, type);
      indices[count++] =
         in_struct ? spirv_int(r, index) : spirv_global(r, chain->words[i]);
   }

   return spirv_retype(r,
                       LLVMConstGEP2(outermost,
                                     spirv_global(r, chain->words[4]), indices,
                                     count),
                       spirv_type(r, chain->type));
}

static LLVMValueRef
address_expression(struct spirv_reader *r, const struct spirv_instruction *op)
{
   switch (op->words[3]) {
   case SpvOpAccessChain:
   case SpvOpInBoundsAccessChain:
      return access_chain(r, op, false);
   case SpvOpPtrAccessChain:
   case SpvOpInBoundsPtrAccessChain:
      return access_chain(r, op, true);
   case SpvOpBitcast:
   case SpvOpConvertPtrToU:
   case SpvOpConvertUToPtr:
   case SpvOpGenericCastToPtr:
   case SpvOpPtrCastToGeneric:
      return spirv_retype(r, spirv_global(r, op->words[4]),
                          spirv_type(r, op->type));
   default:
      spirv_unsupported(r, op);
   }
}

static LLVMValueRef
variable(struct spirv_reader *r, const struct spirv_instruction *definition)
{
   const uint32_t id = definition->result;
   const char *name = r->ids[id].name ? r->ids[id].name : "";
   const SpvLinkageType linkage = spirv_linkage(r, id, &name);
   const uint32_t *alignment = spirv_decoration(r, id, SpvDecorationAlignment);
   const unsigned space =
      LLVMGetPointerAddressSpace(spirv_type(r, definition->type));
   LLVMTypeRef type = spirv_type(r, spirv_type_of(r, id)->words[3]);

   spirv_expect(r, definition,
                space != SPIRV_PRIVATE && LLVMTypeIsSized(type) &&
                   (!alignment || util_is_power_of_two_nonzero(*alignment)));

   /* The sign keeps a name that does not link from taking one that does. */
   if (linkage == SpvLinkageTypeMax)
      name = linear_asprintf(r->arena, "%%%s", name);

   LLVMValueRef global =
      LLVMAddGlobalInAddressSpace(r->module, type, name, space);
   LLVMSetGlobalConstant(global, space == SPIRV_CONSTANT);
   LLVMSetAlignment(global, alignment ? *alignment : 0);
   if (linkage == SpvLinkageTypeImport)
      return global;

   LLVMValueRef initial = space == SPIRV_LOCAL ? LLVMGetUndef(type)
                          : definition->num_words > 4
                             ? spirv_global(r, definition->words[4])
                             : LLVMConstNull(type);
   spirv_expect(r, definition, LLVMTypeOf(initial) == type);
   LLVMSetInitializer(global, initial);

   if (linkage != SpvLinkageTypeExport) {
      LLVMSetLinkage(global, linkage == SpvLinkageTypeMax
                                ? LLVMInternalLinkage
                                : LLVMLinkOnceODRLinkage);
   }
   return global;
}

static LLVMValueRef
make_global(struct spirv_reader *r, const struct spirv_instruction *definition)
{
   LLVMTypeRef type = spirv_type(r, definition->type);
   const uint32_t *words = definition->words;
   const struct spirv_id *id = &r->ids[definition->result];

   spirv_expect(r, definition, LLVMTypeIsSized(type));

   switch (definition->opcode) {
   case SpvOpVariable:
      return variable(r, definition);
   case SpvOpUndef:
      return LLVMGetUndef(type);
   case SpvOpConstantNull:
   case SpvOpConstantFalse:
   case SpvOpSpecConstantFalse:
      return LLVMConstNull(type);
   case SpvOpConstantTrue:
   case SpvOpSpecConstantTrue:
      return scalar(r, 1, type);
   case SpvOpConstant:
   case SpvOpSpecConstant:
      return scalar(
         r,
         words[3] | (definition->num_words > 4 ? (uint64_t)words[4] << 32 : 0),
         type);
   case SpvOpConstantComposite:
   case SpvOpSpecConstantComposite:
      return composite(r, definition);
   case SpvOpSpecConstantOp:
      return id->folded ? folded(r, id->folded, type)
                        : address_expression(r, definition);
   default:
      spirv_unsupported(r, definition);
   }
}

LLVMValueRef
spirv_global(struct spirv_reader *r, uint32_t id)
{
   const struct spirv_instruction *definition = spirv_definition(r, id);

   if (!r->ids[id].value || r->ids[id].owner ||
       definition->opcode == SpvOpFunction)
      r->ids[id].value = make_global(r, definition);
   return r->ids[id].value;
}

uint64_t
spirv_integer(struct spirv_reader *r, uint32_t id)
{
   LLVMValueRef value = spirv_global(r, id);

   if (!LLVMIsAConstantInt(value))
      spirv_fail(r, "%%%u must be a constant integer", id);
   return LLVMConstIntGetZExtValue(value);
}

LLVMValueRef
spirv_use_global(struct spirv_reader *r, const struct spirv_operation *op)
{
   const struct spirv_instruction *definition = op->instruction;
   const uint32_t *words = definition->words;

   if (definition->opcode == SpvOpVariable && words[3] == SpvStorageClassInput)
      return spirv_builtin_variable(r, definition->result);

   if (definition->opcode != SpvOpConstantSampler)
      return spirv_global(r, definition->result);

   LLVMValueRef flags = spirv_int(r, words[3] * 2 | (words[4] != 0) |
                                        (words[5] == SpvSamplerFilterModeLinear
                                            ? CLK_FILTER_LINEAR
                                            : CLK_FILTER_NEAREST));
   return spirv_call(r, "__translate_sampler_initializer",
                     spirv_type(r, definition->type), &flags, 1);
}
