/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The OpenCL.std instructions, each of which is a builtin of OpenCL C. */

#include "compiler/spirv/OpenCL.std.h"

#include "reader.h"

#include "cruller/clc/emit.h"

/* In the order of their numbers, each list from the one that it names. "u_"
 * marks a function of unsigned integers.
 */
static const char *const names[] = {
   /* clang-format off */
   [OpenCLstd_Acos] =
   "acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atan2",
   "atanh", "atanpi", "atan2pi", "cbrt", "ceil", "copysign", "cos", "cosh",
   "cospi", "erfc", "erf", "exp", "exp2", "exp10", "expm1", "fabs", "fdim",
   "floor", "fma", "fmax", "fmin", "fmod", "fract", "frexp", "hypot", "ilogb",
   "ldexp", "lgamma", "lgamma_r", "log", "log2", "log10", "log1p", "logb",
   "mad", "maxmag", "minmag", "modf", "u_nan", "nextafter", "pow", "pown",
   "powr", "remainder", "remquo", "rint", "rootn", "round", "rsqrt", "sin",
   "sincos", "sinh", "sinpi", "sqrt", "tan", "tanh", "tanpi", "tgamma", "trunc",

   [OpenCLstd_Half_cos] =
   "half_cos", "half_divide", "half_exp", "half_exp2", "half_exp10", "half_log",
   "half_log2", "half_log10", "half_powr", "half_recip", "half_rsqrt",
   "half_sin", "half_sqrt", "half_tan",

   [OpenCLstd_Native_cos] =
   "native_cos", "native_divide", "native_exp", "native_exp2", "native_exp10",
   "native_log", "native_log2", "native_log10", "native_powr", "native_recip",
   "native_rsqrt", "native_sin", "native_sqrt", "native_tan",

   [OpenCLstd_FClamp] =
   "clamp", "degrees", "max", "min", "mix", "radians", "step", "smoothstep",
   "sign", "cross", "distance", "length", "normalize", "fast_distance",
   "fast_length", "fast_normalize",

   [OpenCLstd_SAbs] =
   "abs", "abs_diff", "add_sat", "u_add_sat", "hadd", "u_hadd", "rhadd",
   "u_rhadd", "clamp", "u_clamp", "clz", "ctz", "mad_hi", "u_mad_sat",
   "mad_sat", "max", "u_max", "min", "u_min", "mul_hi", "rotate", "sub_sat",
   "u_sub_sat", "u_upsample", "upsample", "popcount", "mad24", "u_mad24",
   "mul24", "u_mul24",

   [OpenCLstd_Vloadn] =
   "u_vload", "u_vstore", "u_vload_half", "u_vload_half", "u_vstore_half",
   "u_vstore_half", "u_vstore_half", "u_vstore_half", "u_vloada_half",
   "u_vstorea_half", "u_vstorea_half",

   [OpenCLstd_Shuffle] = "u_shuffle", "u_shuffle2",
   [OpenCLstd_Prefetch] = "u_prefetch", "bitselect", "select",
   [OpenCLstd_UAbs] = "u_abs", "u_abs_diff", "u_mul_hi", "u_mad_hi",
   /* clang-format on */
};

static LLVMValueRef
print(struct spirv_reader *r, const struct spirv_operation *op)
{
   LLVMTypeRef format = LLVMTypeOf(op->args[0]);
   LLVMTypeRef type = LLVMFunctionType(spirv_int_type(r, 32), &format, 1, true);
   LLVMValueRef call =
      LLVMBuildCall2(r->builder, type, spirv_declare(r, "printf", type),
                     op->args, op->num_args, "");

   LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
   return call;
}

/* A load's or a store's name goes on with its width and its rounding. */
static const char *
access_name(struct spirv_reader *r, const struct spirv_operation *op,
            const char *stem)
{
   static const char *const roundings[] = {
      [SpvFPRoundingModeRTE] = "_rte",
      [SpvFPRoundingModeRTZ] = "_rtz",
      [SpvFPRoundingModeRTP] = "_rtp",
      [SpvFPRoundingModeRTN] = "_rtn",
   };
   const struct spirv_instruction *instruction = op->instruction;
   const bool stores = strstr(stem, "store");
   const bool rounds = stores && instruction->num_words > 5 + op->num_args;
   const unsigned width =
      clc_width(spirv_type(r, stores ? op->arg_types[0] : instruction->type));

   return linear_asprintf(
      r->arena, "%s%.0u%s", stem, width > 1 ? width : 0,
      rounds ? roundings[instruction->words[instruction->num_words - 1]] : "");
}

LLVMValueRef
spirv_extended(struct spirv_reader *r, const struct spirv_operation *op)
{
   const uint32_t *words = op->instruction->words;
   const char *set = spirv_string(spirv_definition(r, words[3]), 2);
   const uint32_t number = words[4];

   if (strcmp(set, "OpenCL.std") != 0)
      spirv_fail(r, "the instruction set '%s' is not supported", set);

   spirv_expect(r, op->instruction, op->num_args);
   if (number == OpenCLstd_Printf)
      return print(r, op);

   const char *name = number < ARRAY_SIZE(names) ? names[number] : NULL;
   if (!name)
      spirv_unsupported(r, op->instruction);

   const bool is_unsigned = strncmp(name, "u_", 2) == 0;
   name += is_unsigned ? 2 : 0;
   if (number >= OpenCLstd_Vloadn && number <= OpenCLstd_Vstorea_halfn_r)
      name = access_name(r, op, name);

   return spirv_forward(r, op, name,
                        is_unsigned                      ? "u"
                        : number == OpenCLstd_S_Upsample ? "su"
                                                         : "s");
}
