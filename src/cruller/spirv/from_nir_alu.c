/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The arithmetic that spirv_to_nir() makes of a kernel's, as LLVM IR. */

#include "reader.h"

#include "cruller/clc/emit.h"

static const LLVMOpcode binary_ops[nir_num_opcodes] = {
   [nir_op_iadd] = LLVMAdd,  [nir_op_isub] = LLVMSub,  [nir_op_imul] = LLVMMul,
   [nir_op_udiv] = LLVMUDiv, [nir_op_idiv] = LLVMSDiv, [nir_op_umod] = LLVMURem,
   [nir_op_irem] = LLVMSRem, [nir_op_iand] = LLVMAnd,  [nir_op_ior] = LLVMOr,
   [nir_op_ixor] = LLVMXor,  [nir_op_ishl] = LLVMShl,  [nir_op_ushr] = LLVMLShr,
   [nir_op_ishr] = LLVMAShr, [nir_op_fadd] = LLVMFAdd, [nir_op_fsub] = LLVMFSub,
   [nir_op_fmul] = LLVMFMul, [nir_op_fdiv] = LLVMFDiv, [nir_op_frem] = LLVMFRem,
};

static const LLVMIntPredicate integer_tests[nir_num_opcodes] = {
   [nir_op_ieq] = LLVMIntEQ,  [nir_op_ine] = LLVMIntNE,
   [nir_op_ilt] = LLVMIntSLT, [nir_op_ige] = LLVMIntSGE,
   [nir_op_ult] = LLVMIntULT, [nir_op_uge] = LLVMIntUGE,
};

static const LLVMRealPredicate float_tests[nir_num_opcodes] = {
   [nir_op_feq] = LLVMRealOEQ,
   [nir_op_fneu] = LLVMRealUNE,
   [nir_op_flt] = LLVMRealOLT,
   [nir_op_fge] = LLVMRealOGE,
};

static bool
is_float(nir_alu_type type)
{
   return nir_alu_type_get_base_type(type) == nir_type_float;
}

static bool
is_signed(nir_alu_type type)
{
   return nir_alu_type_get_base_type(type) == nir_type_int;
}

static LLVMTypeRef
number_type(struct spirv_reader *r, bool floats, unsigned bits, unsigned width)
{
   return clc_vector_type(
      floats ? spirv_float_type(r, bits) : spirv_int_type(r, bits), width);
}

/* The second argument may be NULL. */
LLVMValueRef
spirv_intrinsic(struct spirv_reader *r, const char *name, LLVMValueRef x,
                LLVMValueRef y)
{
   LLVMTypeRef type = LLVMTypeOf(x);
   LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      r->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);

   return LLVMBuildCall2(r->builder, LLVMGlobalGetValueType(function), function,
                         (LLVMValueRef[]){x, y}, y ? 2 : 1, "");
}

static LLVMValueRef
swizzled(struct clc_emitter *e, const nir_alu_instr *alu, unsigned index,
         const LLVMValueRef *values)
{
   const nir_alu_src *source = &alu->src[index];
   const unsigned width = nir_ssa_alu_instr_src_components(alu, index);
   LLVMValueRef value = values[source->src.ssa->index];
   LLVMValueRef mask[NIR_MAX_VEC_COMPONENTS];

   if (nir_alu_src_is_trivial_ssa(alu, index))
      return value;
   if (width == 1)
      return clc_get_lane(e, value, source->swizzle[0]);
   if (source->src.ssa->num_components == 1)
      return clc_splat(e, value, width);

   for (unsigned i = 0; i < width; i++) {
      mask[i] = LLVMConstInt(LLVMInt32TypeInContext(e->job->context),
                             source->swizzle[i], false);
   }
   return LLVMBuildShuffleVector(e->builder, value,
                                 LLVMGetUndef(LLVMTypeOf(value)),
                                 LLVMConstVector(mask, width), "");
}

/* For operations that only move bits: an integer may be anything's. */
static void
unify(struct spirv_reader *r, LLVMValueRef *values, unsigned count)
{
   LLVMTypeRef type = LLVMTypeOf(values[0]);

   for (unsigned i = 1; i < count; i++) {
      if (spirv_is_kind(type, LLVMIntegerTypeKind))
         type = LLVMTypeOf(values[i]);
   }
   for (unsigned i = 0; i < count; i++)
      values[i] = spirv_retype(r, values[i], type);
}

static LLVMValueRef
build_vector(struct clc_emitter *e, const LLVMValueRef *lanes, unsigned width)
{
   LLVMValueRef vector =
      LLVMGetUndef(LLVMVectorType(LLVMTypeOf(lanes[0]), width));

   for (unsigned i = 0; i < width; i++)
      vector = clc_set_lane(e, vector, i, lanes[i]);
   return vector;
}

static LLVMValueRef
convert(LLVMBuilderRef b, const nir_op_info *info, LLVMValueRef x,
        LLVMTypeRef type)
{
   const nir_alu_type from = info->input_types[0], to = info->output_type;

   if (is_float(from) && is_float(to))
      return LLVMBuildFPCast(b, x, type, "");
   if (is_float(from))
      return LLVMBuildCast(b, is_signed(to) ? LLVMFPToSI : LLVMFPToUI, x, type,
                           "");
   if (is_float(to))
      return LLVMBuildCast(b, is_signed(from) ? LLVMSIToFP : LLVMUIToFP, x,
                           type, "");
   return LLVMBuildIntCast2(b, x, type, is_signed(from), "");
}

/* The whole product, or its high half. */
static LLVMValueRef
multiply_wide(struct spirv_reader *r, const nir_alu_instr *alu, LLVMValueRef x,
              LLVMValueRef y, LLVMTypeRef type)
{
   LLVMBuilderRef b = r->builder;
   const bool extends_sign = is_signed(nir_op_infos[alu->op].input_types[0]);
   const unsigned bits = spirv_scalar_bits(r, LLVMTypeOf(x));
   LLVMTypeRef wide = number_type(r, false, 2 * bits, clc_width(type));
   LLVMValueRef product =
      LLVMBuildMul(b, LLVMBuildIntCast2(b, x, wide, extends_sign, ""),
                   LLVMBuildIntCast2(b, y, wide, extends_sign, ""), "");

   if (wide == type)
      return product;
   return LLVMBuildTrunc(
      b, LLVMBuildLShr(b, product, clc_int_constant(wide, bits), ""), type, "");
}

/* A remainder that takes the divisor's sign. */
static LLVMValueRef
modulo(struct spirv_reader *r, bool floats, LLVMValueRef x, LLVMValueRef y)
{
   LLVMBuilderRef b = r->builder;
   LLVMTypeRef bits = number_type(r, false, spirv_scalar_bits(r, LLVMTypeOf(x)),
                                  clc_width(LLVMTypeOf(x)));
   LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(x));
   LLVMValueRef rest =
      LLVMBuildBinOp(b, floats ? LLVMFRem : LLVMSRem, x, y, "");
   LLVMValueRef signs = LLVMBuildXor(b, LLVMBuildBitCast(b, rest, bits, ""),
                                     LLVMBuildBitCast(b, y, bits, ""), "");
   LLVMValueRef is_wrong = LLVMBuildAnd(
      b, LLVMBuildICmp(b, LLVMIntSLT, signs, LLVMConstNull(bits), ""),
      floats ? LLVMBuildFCmp(b, LLVMRealONE, rest, zero, "")
             : LLVMBuildICmp(b, LLVMIntNE, rest, zero, ""),
      "");
   LLVMValueRef result = LLVMBuildSelect(
      b, is_wrong, LLVMBuildBinOp(b, floats ? LLVMFAdd : LLVMAdd, rest, y, ""),
      rest, "");

   return floats ? spirv_intrinsic(r, "llvm.copysign", result, y) : result;
}

static LLVMValueRef
classify(struct spirv_reader *r, const nir_alu_instr *alu, LLVMValueRef x)
{
   LLVMBuilderRef b = r->builder;
   LLVMTypeRef type = LLVMTypeOf(x);
   const unsigned bits = nir_src_bit_size(alu->src[0].src);
   const double smallest = bits == 16   ? 0x1p-14
                           : bits == 32 ? 0x1p-126
                                        : 0x1p-1022;
   LLVMValueRef size = spirv_intrinsic(r, "llvm.fabs", x, NULL);
   LLVMValueRef finite = LLVMBuildFCmp(b, LLVMRealOLT, size,
                                       clc_float_constant(type, INFINITY), "");

   if (alu->op == nir_op_fisfinite)
      return finite;
   return LLVMBuildAnd(b, finite,
                       LLVMBuildFCmp(b, LLVMRealOGE, size,
                                     clc_float_constant(type, smallest), ""),
                       "");
}

static LLVMValueRef
any_differs(struct clc_emitter *e, LLVMValueRef x, LLVMValueRef y)
{
   LLVMValueRef differs = LLVMBuildICmp(e->builder, LLVMIntNE, x, y, "");
   LLVMValueRef any = clc_get_lane(e, differs, 0);

   for (unsigned i = 1; i < clc_width(LLVMTypeOf(x)); i++)
      any = LLVMBuildOr(e->builder, any, clc_get_lane(e, differs, i), "");
   return any;
}

static LLVMValueRef
binary(LLVMBuilderRef b, const nir_alu_instr *alu, LLVMValueRef x,
       LLVMValueRef y)
{
   const bool nsw = alu->no_signed_wrap, nuw = alu->no_unsigned_wrap;

   if (alu->op == nir_op_iadd && (nsw || nuw))
      return (nsw ? LLVMBuildNSWAdd : LLVMBuildNUWAdd)(b, x, y, "");
   if (alu->op == nir_op_isub && (nsw || nuw))
      return (nsw ? LLVMBuildNSWSub : LLVMBuildNUWSub)(b, x, y, "");
   if (alu->op == nir_op_imul && (nsw || nuw))
      return (nsw ? LLVMBuildNSWMul : LLVMBuildNUWMul)(b, x, y, "");

   /* NIR counts a shift in 32 bits. */
   if (LLVMTypeOf(y) != LLVMTypeOf(x))
      y = LLVMBuildIntCast2(b, y, LLVMTypeOf(x), false, "");
   return LLVMBuildBinOp(b, binary_ops[alu->op], x, y, "");
}

static LLVMValueRef
compute(struct spirv_reader *r, const nir_alu_instr *alu, LLVMValueRef x,
        LLVMValueRef y)
{
   struct clc_emitter e = {r->job, r->builder};
   LLVMBuilderRef b = r->builder;
   const nir_op_info *info = &nir_op_infos[alu->op];
   LLVMTypeRef type = number_type(r, is_float(info->output_type),
                                  alu->def.bit_size, alu->def.num_components);

   if (binary_ops[alu->op])
      return binary(b, alu, x, y);
   if (integer_tests[alu->op])
      return LLVMBuildICmp(b, integer_tests[alu->op], x, y, "");
   if (float_tests[alu->op])
      return LLVMBuildFCmp(b, float_tests[alu->op], x, y, "");
   if (info->is_conversion)
      return convert(b, info, x, type);

   /* These two have an opcode for each width. */
   if (strstr(info->name, "bany_inequal"))
      return any_differs(&e, x, y);
   if (strstr(info->name, "ball_iequal"))
      return LLVMBuildNot(b, any_differs(&e, x, y), "");

   switch (alu->op) {
   case nir_op_ineg:
      return LLVMBuildNeg(b, x, "");
   case nir_op_inot:
      return LLVMBuildNot(b, x, "");
   case nir_op_fneg:
      return LLVMBuildFNeg(b, x, "");
   case nir_op_fabs:
      return spirv_intrinsic(r, "llvm.fabs", x, NULL);
   case nir_op_bit_count:
      return LLVMBuildIntCast2(b, spirv_intrinsic(r, "llvm.ctpop", x, NULL),
                               type, false, "");
   case nir_op_imod:
   case nir_op_fmod:
      return modulo(r, alu->op == nir_op_fmod, x, y);
   case nir_op_fisfinite:
   case nir_op_fisnormal:
      return classify(r, alu, x);
   case nir_op_uadd_carry:
      return LLVMBuildZExt(
         b, LLVMBuildICmp(b, LLVMIntULT, LLVMBuildAdd(b, x, y, ""), x, ""),
         type, "");
   case nir_op_usub_borrow:
      return LLVMBuildZExt(b, LLVMBuildICmp(b, LLVMIntULT, x, y, ""), type, "");
   case nir_op_imul_high:
   case nir_op_umul_high:
   case nir_op_imul_2x32_64:
   case nir_op_umul_2x32_64:
      return multiply_wide(r, alu, x, y, type);
   case nir_op_unpack_64_2x32_split_y:
      x = LLVMBuildLShr(b, x, clc_int_constant(LLVMTypeOf(x), 32), "");
      FALLTHROUGH;
   case nir_op_unpack_64_2x32_split_x:
      return LLVMBuildTrunc(b, x, type, "");
   default:
      spirv_fail(r, "NIR's %s is not supported", info->name);
   }
}

LLVMValueRef
spirv_build_alu(struct spirv_reader *r, const nir_alu_instr *alu,
                const LLVMValueRef *values)
{
   struct clc_emitter e = {r->job, r->builder};
   const nir_op_info *info = &nir_op_infos[alu->op];
   LLVMValueRef x[NIR_ALU_MAX_INPUTS] = {NULL};

   for (unsigned i = 0; i < info->num_inputs; i++)
      x[i] = swizzled(&e, alu, i, values);

   if (alu->op == nir_op_mov)
      return x[0];

   if (nir_op_is_vec(alu->op)) {
      unify(r, x, info->num_inputs);
      return build_vector(&e, x, info->num_inputs);
   }

   if (alu->op == nir_op_bcsel) {
      unify(r, &x[1], 2);
      return LLVMBuildSelect(r->builder, x[0], x[1], x[2], "");
   }

   for (unsigned i = 0; i < info->num_inputs; i++) {
      x[i] = spirv_retype(r, x[i],
                          number_type(r, is_float(info->input_types[i]),
                                      nir_src_bit_size(alu->src[i].src),
                                      clc_width(LLVMTypeOf(x[i]))));
   }
   return compute(r, alu, x[0], x[1]);
}

/* One that saturates or names its rounding. */
LLVMValueRef
spirv_build_conversion(struct spirv_reader *r,
                       const nir_intrinsic_instr *conversion,
                       LLVMValueRef value)
{
   static const char *const roundings[] = {
      [nir_rounding_mode_undef] = "",   [nir_rounding_mode_rtne] = "_rte",
      [nir_rounding_mode_ru] = "_rtp",  [nir_rounding_mode_rd] = "_rtn",
      [nir_rounding_mode_rtz] = "_rtz",
   };
   const nir_alu_type from = nir_intrinsic_src_type(conversion);
   const nir_alu_type to = nir_intrinsic_dest_type(conversion);
   const unsigned width = conversion->def.num_components;
   const unsigned bits = conversion->def.bit_size;
   const struct spirv_argument argument = {
      spirv_retype(r, value,
                   number_type(r, is_float(from),
                               nir_src_bit_size(conversion->src[0]), width)),
      !is_signed(from)};
   const char *name = linear_asprintf(
      r->arena, "convert_%s%.0u%s%s",
      spirv_number_name(is_float(to), !is_signed(to), bits),
      width > 1 ? width : 0,
      nir_intrinsic_saturate(conversion) && !is_float(to) ? "_sat" : "",
      roundings[nir_intrinsic_rounding_mode(conversion)]);

   return spirv_call_builtin(r, name, number_type(r, is_float(to), bits, width),
                             &argument, 1);
}
