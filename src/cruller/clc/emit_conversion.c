/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* convert_TYPE[_sat][_rte|_rtz|_rtp|_rtn], between any two types. */

#include <stdio.h>
#include <string.h>

#include "cruller/builtins/rounding.h"

#include "emit.h"

static uint64_t
largest(enum clc_scalar type)
{
   return BITFIELD64_MASK(clc_bits(type) - clc_is_signed(type));
}

static LLVMValueRef
integer_to_integer(struct clc_emitter *e, LLVMValueRef value,
                   enum clc_scalar from, enum clc_scalar to, bool saturate)
{
   LLVMTypeRef type = LLVMTypeOf(value);
   const bool is_signed = clc_is_signed(from);

   if (saturate && is_signed &&
       (!clc_is_signed(to) || clc_bits(to) < clc_bits(from))) {
      value = CLC_OPERATION(
         e, "llvm.smax", value,
         clc_int_constant(type, clc_is_signed(to) ? ~largest(to) : 0));
   }

   if (saturate && largest(to) < largest(from)) {
      value = CLC_OPERATION(e, is_signed ? "llvm.smin" : "llvm.umin", value,
                            clc_int_constant(type, largest(to)));
   }

   return LLVMBuildIntCast2(
      e->builder, value, clc_llvm_type(e, to, clc_width(type)), is_signed, "");
}

static LLVMValueRef
float_to_integer(struct clc_emitter *e, LLVMValueRef value, enum clc_scalar to,
                 bool saturate, enum builtins_rounding rounding)
{
   static const char *const roundings[] = {
      [ROUND_TO_EVEN] = "llvm.rint",
      [ROUND_TO_ZERO] = NULL,
      [ROUND_UP] = "llvm.ceil",
      [ROUND_DOWN] = "llvm.floor",
   };
   LLVMTypeRef types[] = {clc_llvm_type(e, to, clc_width(LLVMTypeOf(value))),
                          LLVMTypeOf(value)};

   if (roundings[rounding])
      value = CLC_OPERATION(e, roundings[rounding], value);

   if (!saturate) {
      return LLVMBuildCast(e->builder,
                           clc_is_signed(to) ? LLVMFPToSI : LLVMFPToUI, value,
                           types[0], "");
   }

   const char *name = clc_is_signed(to) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
   LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      e->job->module, LLVMLookupIntrinsicID(name, strlen(name)), types, 2);

   return clc_emit_call(e, function, &value, 1);
}

static bool
is_exact(enum clc_scalar from, enum clc_scalar to)
{
   return clc_bits(from) < clc_bits(to) || from == to;
}

/* Gen7 truncates a double, and no Gen makes a half of one in a single step. */
bool
clc_rounds_to_even(struct clc_emitter *e, enum clc_scalar from,
                   enum clc_scalar to)
{
   return from != CLC_DOUBLE ||
          (to == CLC_FLOAT && e->job->request->target.verx10 >= 80);
}

static LLVMValueRef
to_float(struct clc_emitter *e, LLVMValueRef value, enum clc_scalar from,
         enum clc_scalar to, enum builtins_rounding rounding)
{
   const unsigned width = clc_width(LLVMTypeOf(value));
   LLVMTypeRef type = clc_llvm_type(e, to, width);

   if (is_exact(from, to) ||
       (rounding == ROUND_TO_EVEN && clc_rounds_to_even(e, from, to))) {
      if (clc_is_float(from))
         return LLVMBuildFPCast(e->builder, value, type, "");

      return LLVMBuildCast(e->builder,
                           clc_is_signed(from) ? LLVMSIToFP : LLVMUIToFP, value,
                           type, "");
   }

   struct clc_signature helper = {
      .parameters = {{from, width}, {CLC_INT, 1}},
      .num_parameters = 2,
   };
   snprintf(helper.name, sizeof(helper.name), "__clc_round_to_f%u",
            clc_bits(to));

   const LLVMValueRef args[] = {
      value, clc_int_constant(clc_llvm_type(e, CLC_INT, 1), rounding)};

   /* A half comes as its bits, since not every target has the type. */
   return LLVMBuildBitCast(
      e->builder, clc_emit_per_lane(e, &helper, args, false), type, "");
}

static bool
skip(const char **text, const char *prefix)
{
   if (strncmp(*text, prefix, strlen(prefix)) != 0)
      return false;

   *text += strlen(prefix);
   return true;
}

LLVMValueRef
clc_emit_rounded(struct clc_emitter *e, LLVMValueRef value,
                 enum clc_scalar from, enum clc_scalar to, const char *suffix)
{
   const bool saturate = skip(&suffix, "_sat");
   const enum builtins_rounding rounding =
      skip(&suffix, "_rte")                        ? ROUND_TO_EVEN
      : skip(&suffix, "_rtp")                      ? ROUND_UP
      : skip(&suffix, "_rtn")                      ? ROUND_DOWN
      : skip(&suffix, "_rtz") || !clc_is_float(to) ? ROUND_TO_ZERO
                                                   : ROUND_TO_EVEN;
   LLVMTypeRef floats =
      clc_llvm_type(e, CLC_FLOAT, clc_width(LLVMTypeOf(value)));

   if (*suffix)
      return NULL;

   /* Floats hold every half, and every integer that a half can. */
   if (from == CLC_HALF && to != CLC_HALF) {
      value = LLVMBuildFPExt(e->builder, value, floats, "");
      from = CLC_FLOAT;
   } else if (to == CLC_HALF && !clc_is_float(from)) {
      value = to_float(e, value, from, CLC_FLOAT, ROUND_TO_EVEN);
      from = CLC_FLOAT;
   }

   if (clc_is_float(to))
      return to_float(e, value, from, to, rounding);

   return clc_is_float(from)
             ? float_to_integer(e, value, to, saturate, rounding)
             : integer_to_integer(e, value, from, to, saturate);
}

LLVMValueRef
clc_emit_conversion(struct clc_emitter *e, struct clc_call *call)
{
   static const struct {
      const char *name;
      enum clc_scalar scalar;
   } types[] = {
      {"char", CLC_CHAR},   {"uchar", CLC_UCHAR},   {"short", CLC_SHORT},
      {"int", CLC_INT},     {"ushort", CLC_USHORT}, {"uint", CLC_UINT},
      {"long", CLC_LONG},   {"ulong", CLC_ULONG},   {"half", CLC_HALF},
      {"float", CLC_FLOAT}, {"double", CLC_DOUBLE},
   };
   const struct clc_type *from = &call->signature.parameters[0];
   const char *name = call->signature.name;

   if (!skip(&name, "convert_") || call->signature.num_parameters != 1 ||
       from->is_pointer || !from->scalar)
      return NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(types); i++) {
      if (skip(&name, types[i].name)) {
         return clc_emit_rounded(e, call->args[0], from->scalar,
                                 types[i].scalar,
                                 name + strspn(name, "0123456789"));
      }
   }

   return NULL;
}
