/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Dispatches instructions, and translates those on integers, vectors and
 * aggregates. A constant expression goes the same way as its instruction.
 */

#include "integers.h"

static nir_def **
binary(struct translator *t, LLVMValueRef value, LLVMOpcode opcode)
{
   LLVMTypeRef type = operand_type(value, 0);
   unsigned width = type_width(t, type);
   nir_def **left = translate_operand(t, value, 0);
   nir_def **right = translate_operand(t, value, 1);
   nir_def **parts = translate_parts(t, type_num_parts(t, type));

   for (unsigned i = 0; i < type_length(type); i++) {
      struct integer x = integer_at(left, width, i);
      struct integer y = integer_at(right, width, i);

      if (opcode == LLVMICmp)
         parts[i] = integer_compare(t, LLVMGetICmpPredicate(value), x, y);
      else
         integer_put(parts, i, integer_binary(t, opcode, x, y));
   }
   return parts;
}

static nir_def **
resize(struct translator *t, LLVMValueRef value, bool is_signed)
{
   LLVMTypeRef type = LLVMTypeOf(value);
   unsigned from = type_width(t, operand_type(value, 0));
   nir_def **source = translate_operand(t, value, 0);
   nir_def **parts = translate_parts(t, type_num_parts(t, type));

   for (unsigned i = 0; i < type_length(type); i++)
      integer_put(parts, i,
                  integer_resize(t, integer_at(source, from, i),
                                 type_width(t, type), is_signed));
   return parts;
}

static nir_def **
bitcast(struct translator *t, LLVMValueRef value)
{
   LLVMTypeRef from = operand_type(value, 0), to = LLVMTypeOf(value);
   nir_def **source = translate_operand(t, value, 0);

   if (type_width(t, from) == type_width(t, to))
      return source;
   return integer_unpack(t, to, integer_pack(t, from, source));
}

static nir_def **
select_parts(struct translator *t, LLVMValueRef value)
{
   unsigned count = type_num_parts(t, LLVMTypeOf(value));
   unsigned group = count / type_length(operand_type(value, 0));
   nir_def **conditions = translate_operand(t, value, 0);
   nir_def **yes = translate_operand(t, value, 1);
   nir_def **no = translate_operand(t, value, 2);
   nir_def **parts = translate_parts(t, count);

   for (unsigned i = 0; i < count; i++)
      parts[i] = nir_bcsel(t->b, conditions[i / group], yes[i], no[i]);
   return parts;
}

static void
copy_parts(nir_def **to, nir_def **from, unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      to[i] = from[i];
}

/* Of a vector's element; NULL if it is the constant returned in *constant. */
static nir_def *
element_index(struct translator *t, LLVMValueRef index, unsigned *constant)
{
   if (LLVMIsAConstantInt(index)) {
      *constant = translate_constant_word(index, 0);
      return NULL;
   }
   return integer_resize(t, integer_get(t, index), 32, false).parts[0];
}

static nir_def **
extract_element(struct translator *t, LLVMValueRef value)
{
   unsigned length = type_length(operand_type(value, 0));
   unsigned width = type_width(t, LLVMTypeOf(value)), constant = 0;
   nir_def **vector = translate_operand(t, value, 0);
   nir_def *index = element_index(t, LLVMGetOperand(value, 1), &constant);

   if (constant >= length)
      return translate_zero(t, LLVMTypeOf(value));

   struct integer element = integer_at(vector, width, constant);
   for (unsigned i = 1; index && i < length; i++)
      element = integer_select(t, nir_ieq_imm(t->b, index, i),
                               integer_at(vector, width, i), element);
   return element.parts;
}

static nir_def **
insert_element(struct translator *t, LLVMValueRef value)
{
   LLVMTypeRef type = LLVMTypeOf(value);
   unsigned constant = 0;
   nir_def **vector = translate_operand(t, value, 0);
   struct integer element = integer_get(t, LLVMGetOperand(value, 1));
   nir_def *index = element_index(t, LLVMGetOperand(value, 2), &constant);
   nir_def **parts = translate_parts(t, type_num_parts(t, type));

   for (unsigned i = 0; i < type_length(type); i++) {
      struct integer kept = integer_at(vector, element.width, i);

      if (index)
         kept = integer_select(t, nir_ieq_imm(t->b, index, i), element, kept);
      else if (i == constant)
         kept = element;
      integer_put(parts, i, kept);
   }
   return parts;
}

static nir_def **
shuffle(struct translator *t, LLVMValueRef value)
{
   if (!LLVMIsAShuffleVectorInst(value))
      translate_unsupported(t, value);

   LLVMTypeRef type = LLVMTypeOf(value);
   unsigned width = type_width(t, type);
   unsigned length = type_length(operand_type(value, 0));
   nir_def **parts = translate_parts(t, type_num_parts(t, type));
   nir_def **sources[2] = {NULL, NULL};

   for (unsigned i = 0; i < type_length(type); i++) {
      int index = LLVMGetMaskValue(value, i);
      if (index < 0) {
         integer_put(parts, i, integer_constant(t, width, 0));
         continue;
      }

      unsigned side = index / length;
      if (!sources[side])
         sources[side] = translate_operand(t, value, side);
      integer_put(parts, i, integer_at(sources[side], width, index % length));
   }
   return parts;
}

/* Where the member that an extractvalue or insertvalue names starts. */
static unsigned
first_part(struct translator *t, LLVMValueRef value)
{
   LLVMTypeRef type = operand_type(value, 0);
   const unsigned *indices = LLVMGetIndices(value);
   unsigned first = 0;

   for (unsigned i = 0; i < LLVMGetNumIndices(value); i++) {
      for (unsigned j = 0; j < indices[i]; j++)
         first += type_num_parts(t, type_member(type, j));
      type = type_member(type, indices[i]);
   }
   return first;
}

static nir_def **
insert_value(struct translator *t, LLVMValueRef value)
{
   unsigned count = type_num_parts(t, LLVMTypeOf(value));
   nir_def **parts = translate_parts(t, count);

   copy_parts(parts, translate_operand(t, value, 0), count);
   copy_parts(parts + first_part(t, value), translate_operand(t, value, 1),
              type_num_parts(t, operand_type(value, 1)));
   return parts;
}

/* An instruction without effects, or a constant expression. */
nir_def **
translate_expression(struct translator *t, LLVMValueRef value)
{
   LLVMOpcode opcode = value_opcode(value);

   switch (opcode) {
   case LLVMICmp:
      if (type_is_pointer(operand_type(value, 0)))
         return translate_single(t,
                                 pointer_compare(t, LLVMGetICmpPredicate(value),
                                                 LLVMGetOperand(value, 0),
                                                 LLVMGetOperand(value, 1)));
      FALLTHROUGH;
   case LLVMAdd:
   case LLVMSub:
   case LLVMMul:
   case LLVMUDiv:
   case LLVMSDiv:
   case LLVMURem:
   case LLVMSRem:
   case LLVMShl:
   case LLVMLShr:
   case LLVMAShr:
   case LLVMAnd:
   case LLVMOr:
   case LLVMXor:
      return binary(t, value, opcode);
   case LLVMTrunc:
   case LLVMZExt:
   case LLVMSExt:
   case LLVMPtrToInt:
   case LLVMIntToPtr:
      return resize(t, value, opcode == LLVMSExt);
   case LLVMBitCast:
      return bitcast(t, value);
   case LLVMFreeze:
      return translate_operand(t, value, 0);
   case LLVMSelect:
      return select_parts(t, value);
   case LLVMExtractElement:
      return extract_element(t, value);
   case LLVMInsertElement:
      return insert_element(t, value);
   case LLVMShuffleVector:
      return shuffle(t, value);
   case LLVMExtractValue:
      return translate_operand(t, value, 0) + first_part(t, value);
   case LLVMInsertValue:
      return insert_value(t, value);
   case LLVMFNeg:
   case LLVMFAdd:
   case LLVMFSub:
   case LLVMFMul:
   case LLVMFDiv:
   case LLVMFCmp:
   case LLVMFPToUI:
   case LLVMFPToSI:
   case LLVMUIToFP:
   case LLVMSIToFP:
   case LLVMFPTrunc:
   case LLVMFPExt:
      return translate_float_expression(t, value);
   default:
      translate_unsupported(t, value);
   }
}

static void
mark_line(struct translator *t, LLVMValueRef instruction)
{
   unsigned line = LLVMGetDebugLocLine(instruction);
   if (!line || line == t->line)
      return;

   nir_debug_info_instr *info =
      nir_debug_info_instr_create(t->b->shader, nir_debug_info_src_loc, 0);

   info->src_loc.filename = nir_src_for_ssa(nir_build_string(t->b, ""));
   info->src_loc.line = t->line = line;
   nir_builder_instr_insert(t->b, &info->instr);
}

static bool
has_effect(LLVMValueRef instruction)
{
   switch (LLVMGetInstructionOpcode(instruction)) {
   case LLVMCall:
      return !translate_is_hint(instruction);
   case LLVMLoad:
      return LLVMGetVolatile(instruction);
   case LLVMStore:
   case LLVMAtomicRMW:
   case LLVMAtomicCmpXchg:
   case LLVMFence:
      return true;
   default:
      return false;
   }
}

/* Follows a few steps of a pointer, so that a dead one takes no memory. */
static bool
is_dead(LLVMValueRef instruction, unsigned depth)
{
   if (LLVMGetFirstUse(instruction) &&
       (!depth || !type_is_pointer(LLVMTypeOf(instruction))))
      return false;

   translate_foreach_use(use, instruction) {
      LLVMValueRef user = LLVMGetUser(use);
      if (LLVMIsAPHINode(user) || !is_dead(user, depth - 1))
         return false;
   }
   return !has_effect(instruction);
}

/* Phis and terminators are the structurizer's. */
void
translate_instruction(struct translator *t, LLVMValueRef instruction)
{
   LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
   nir_def **parts = NULL;

   if (opcode == LLVMPHI || is_dead(instruction, 4))
      return;

   t->instruction = instruction;
   mark_line(t, instruction);
   translate_float_mode(t, instruction);

   if (opcode == LLVMAlloca || pointer_is_derived(instruction) ||
       pointer_is_sampler_literal(instruction)) {
      nir_def *def =
         opcode == LLVMAlloca
            ? nir_imm_int(t->b, translate_place_alloca(t, instruction))
            : pointer_derive(t, instruction);
      translate_value(t, instruction)->parts = translate_single(t, def);
      return;
   }

   switch (opcode) {
   case LLVMLoad:
   case LLVMStore:
   case LLVMAtomicRMW:
   case LLVMAtomicCmpXchg:
      parts = translate_memory_instruction(t, instruction);
      break;
   case LLVMFence:
      translate_fence(t, instruction, 0);
      break;
   case LLVMCall:
      parts = translate_call(t, instruction);
      break;
   default:
      parts = translate_expression(t, instruction);
   }

   if (parts)
      translate_value(t, instruction)->parts = parts;
}
