/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The image instructions, as OpenCL C's functions. */

#include "reader.h"

#include "cruller/clc/emit.h"

/* SPIR-V counts these from zero. */
#define CLK_R          0x10b0
#define CLK_SNORM_INT8 0x10d0

static const struct spirv_instruction *
image_type(struct spirv_reader *r, const struct spirv_operation *op)
{
   const struct spirv_instruction *type = spirv_definition(r, op->arg_types[0]);

   if (type->opcode != SpvOpTypeImage)
      spirv_unsupported(r, op->instruction);
   return type;
}

static bool
is_depth(struct spirv_reader *r, const struct spirv_operation *op)
{
   return image_type(r, op)->words[4] == 1;
}

/* The mask of image operands is at this word, if there is one. Without it the
 * sign of an integer is unknown, and the image's format alone decides.
 */
static const char *
texel_suffix(struct spirv_reader *r,
             const struct spirv_instruction *instruction, unsigned word,
             LLVMTypeRef texel)
{
   const uint32_t mask =
      word < instruction->num_words ? instruction->words[word] : 0;

   /* There are no mipmaps, so any level is the first. */
   if (mask &
       ~(SpvImageOperandsLodMask | SpvImageOperandsSignExtendMask |
         SpvImageOperandsZeroExtendMask | SpvImageOperandsNontemporalMask))
      spirv_unsupported(r, instruction);

   if (spirv_is_kind(texel, LLVMFloatTypeKind))
      return spirv_scalar_bits(r, texel) == 16 ? "h" : "f";
   return mask & SpvImageOperandsZeroExtendMask ? "ui" : "i";
}

LLVMValueRef
spirv_read_image(struct spirv_reader *r, const struct spirv_operation *op)
{
   const unsigned count = op->instruction->opcode == SpvOpImageRead ? 2 : 3;
   LLVMTypeRef type = spirv_type(r, op->instruction->type);
   LLVMTypeRef texel = is_depth(r, op) ? clc_element_type(type) : type;
   const char *name = linear_asprintf(
      r->arena, "read_image%s", texel_suffix(r, op->instruction, 5, type));
   struct spirv_argument args[3];

   spirv_expect(r, op->instruction, op->num_args >= count);
   for (unsigned i = 0; i < count; i++)
      args[i] = (struct spirv_argument){op->args[i], false, op->arg_types[i]};

   LLVMValueRef value = spirv_call_builtin(r, name, texel, args, count);
   return texel == type
             ? value
             : LLVMBuildInsertElement(r->builder, LLVMConstNull(type), value,
                                      spirv_int(r, 0), "");
}

LLVMValueRef
spirv_write_image(struct spirv_reader *r, const struct spirv_operation *op)
{
   const char *suffix =
      texel_suffix(r, op->instruction, 4, LLVMTypeOf(op->args[2]));

   return spirv_forward(r, op,
                        linear_asprintf(r->arena, "write_image%s", suffix),
                        *suffix == 'u' ? "ssu-" : "sss-");
}

static LLVMValueRef
query(struct spirv_reader *r, const struct spirv_operation *op,
      const char *name, uint32_t first_value)
{
   const struct spirv_argument image = {op->args[0], false, op->arg_types[0]};
   LLVMTypeRef type = clc_element_type(spirv_type(r, op->instruction->type));
   LLVMValueRef answer = spirv_call_builtin(
      r, name, spirv_int_type(r, strstr(name, "array") ? 64 : 32), &image, 1);

   return LLVMBuildSub(r->builder,
                       LLVMBuildIntCast2(r->builder, answer, type, false, ""),
                       LLVMConstInt(type, first_value, false), "");
}

LLVMValueRef
spirv_query_image(struct spirv_reader *r, const struct spirv_operation *op)
{
   static const char *const sizes[] = {"get_image_width", "get_image_height",
                                       "get_image_depth"};
   const bool is_array = image_type(r, op)->words[5];

   if (op->instruction->opcode == SpvOpImageQueryFormat)
      return query(r, op, "get_image_channel_data_type", CLK_SNORM_INT8);
   if (op->instruction->opcode == SpvOpImageQueryOrder)
      return query(r, op, "get_image_channel_order", CLK_R);

   struct clc_emitter e = {r->job, r->builder};
   LLVMTypeRef type = spirv_type(r, op->instruction->type);
   LLVMValueRef result = LLVMGetUndef(type);
   const unsigned width = clc_width(type);

   spirv_expect(r, op->instruction, width <= ARRAY_SIZE(sizes));
   for (unsigned i = 0; i < width; i++) {
      const char *name =
         is_array && i == width - 1 ? "get_image_array_size" : sizes[i];

      result = clc_set_lane(&e, result, i, query(r, op, name, 0));
   }
   return result;
}
