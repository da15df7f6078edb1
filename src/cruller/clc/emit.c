/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Types, constants and calls, alike for scalars and vectors. */

#include "emit.h"

#include <stdio.h>
#include <string.h>

unsigned
clc_width(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type)
                                                      : 1;
}

LLVMTypeRef
clc_element_type(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type)
                                                      : type;
}

LLVMTypeRef
clc_vector_type(LLVMTypeRef element, unsigned width)
{
   return width == 1 ? element : LLVMVectorType(element, width);
}

LLVMTypeRef
clc_llvm_type(struct clc_emitter *e, enum clc_scalar scalar, unsigned width)
{
   LLVMContextRef context = e->job->context;

   return clc_vector_type(
      scalar == CLC_HALF     ? LLVMHalfTypeInContext(context)
      : scalar == CLC_FLOAT  ? LLVMFloatTypeInContext(context)
      : scalar == CLC_DOUBLE ? LLVMDoubleTypeInContext(context)
                             : LLVMIntTypeInContext(context, clc_bits(scalar)),
      width);
}

LLVMTypeRef
clc_bits_type(struct clc_emitter *e, LLVMTypeRef type)
{
   switch (LLVMGetTypeKind(clc_element_type(type))) {
   case LLVMHalfTypeKind:
      return clc_llvm_type(e, CLC_USHORT, clc_width(type));
   case LLVMFloatTypeKind:
      return clc_llvm_type(e, CLC_UINT, clc_width(type));
   case LLVMDoubleTypeKind:
      return clc_llvm_type(e, CLC_ULONG, clc_width(type));
   default:
      return type;
   }
}

static LLVMValueRef
splat_constant(LLVMTypeRef type, LLVMValueRef element)
{
   if (type == LLVMTypeOf(element))
      return element;

   LLVMTypeRef index = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
   LLVMValueRef first = LLVMConstInsertElement(LLVMGetPoison(type), element,
                                               LLVMConstNull(index));

   return LLVMConstShuffleVector(
      first, first, LLVMConstNull(LLVMVectorType(index, clc_width(type))));
}

LLVMValueRef
clc_int_constant(LLVMTypeRef type, uint64_t value)
{
   return splat_constant(type,
                         LLVMConstInt(clc_element_type(type), value, true));
}

LLVMValueRef
clc_float_constant(LLVMTypeRef type, double value)
{
   return splat_constant(type, LLVMConstReal(clc_element_type(type), value));
}

static LLVMValueRef
lane_index(struct clc_emitter *e, unsigned lane)
{
   return LLVMConstInt(clc_llvm_type(e, CLC_UINT, 1), lane, false);
}

static bool
is_vector(LLVMValueRef value)
{
   return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

LLVMValueRef
clc_splat(struct clc_emitter *e, LLVMValueRef value, unsigned width)
{
   if (width == 1 || is_vector(value))
      return value;

   LLVMValueRef poison =
      LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), width));
   return LLVMBuildShuffleVector(
      e->builder, clc_set_lane(e, poison, 0, value), poison,
      LLVMConstNull(clc_llvm_type(e, CLC_UINT, width)), "");
}

LLVMValueRef
clc_get_lane(struct clc_emitter *e, LLVMValueRef value, unsigned lane)
{
   if (!is_vector(value))
      return value;

   return LLVMBuildExtractElement(e->builder, value, lane_index(e, lane), "");
}

LLVMValueRef
clc_set_lane(struct clc_emitter *e, LLVMValueRef vector, unsigned lane,
             LLVMValueRef value)
{
   if (!is_vector(vector))
      return value;

   return LLVMBuildInsertElement(e->builder, vector, value, lane_index(e, lane),
                                 "");
}

LLVMValueRef
clc_emit_call(struct clc_emitter *e, LLVMValueRef function, LLVMValueRef *args,
              unsigned num_args)
{
   LLVMValueRef call =
      LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function,
                     args, num_args, "");

   LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
   return call;
}

static LLVMValueRef
declare_primitive(struct clc_emitter *e, const char *name, LLVMTypeRef type,
                  unsigned num_args)
{
   LLVMTypeRef parameters[] = {type, type, type};
   LLVMTypeRef bits = clc_element_type(clc_bits_type(e, type));
   char mangled[2 * CLC_MAX_NAME];

   /* The translator reads the name alone. The rest only has to be unique. */
   snprintf(mangled, sizeof(mangled), "_Z%zu__cruller_%s.%ux%u",
            strlen("__cruller_") + strlen(name), name, clc_width(type),
            LLVMGetIntTypeWidth(bits));

   LLVMValueRef function = LLVMGetNamedFunction(e->job->module, mangled);
   if (function)
      return function;

   return LLVMAddFunction(e->job->module, mangled,
                          LLVMFunctionType(type, parameters, num_args, false));
}

LLVMValueRef
clc_emit_operation(struct clc_emitter *e, const char *name, LLVMValueRef *args,
                   unsigned num_args)
{
   LLVMTypeRef type = LLVMTypeOf(args[0]);
   const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
   LLVMValueRef function =
      id ? LLVMGetIntrinsicDeclaration(e->job->module, id, &type, 1)
         : declare_primitive(e, name, type, num_args);

   return clc_emit_call(e, function, args, num_args);
}
