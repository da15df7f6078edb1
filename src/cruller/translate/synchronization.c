/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Barriers, fences and OpenCL C 1.2's atomic functions. */

#include "groups.h"
#include "integers.h"

#define CLK_LOCAL_MEM_FENCE  1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE  4

/* A fence instruction, and flags that are not constant, order everything. */
static void
synchronize(struct translator *t, LLVMValueRef instruction,
            mesa_scope execution_scope, mesa_scope memory_scope)
{
   unsigned flags = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE;
   nir_variable_mode modes = 0;

   if (LLVMIsACallInst(instruction)) {
      LLVMValueRef given = LLVMGetOperand(instruction, 0);
      flags =
         LLVMIsAConstantInt(given) ? translate_constant_word(given, 0) : ~0u;
   }

   if (flags & CLK_LOCAL_MEM_FENCE)
      modes |= nir_var_mem_shared;
   if (flags & CLK_GLOBAL_MEM_FENCE)
      modes |= nir_var_mem_ssbo | nir_var_mem_global;
   if (flags & CLK_IMAGE_MEM_FENCE)
      modes |= nir_var_image;

   if (modes || execution_scope != SCOPE_NONE)
      nir_barrier(t->b, .execution_scope = execution_scope,
                  .memory_scope = modes ? memory_scope : SCOPE_NONE,
                  .memory_semantics = modes ? NIR_MEMORY_ACQ_REL : 0,
                  .memory_modes = modes);
}

nir_def **
translate_barrier(struct translator *t, LLVMValueRef call, unsigned which)
{
   t->kernel->ignores_groups = false;
   synchronize(t, call, SCOPE_WORKGROUP,
               LLVMGetNumArgOperands(call) > 1 ? SCOPE_DEVICE
                                               : SCOPE_WORKGROUP);
   return NULL;
}

nir_def **
translate_sub_group_barrier(struct translator *t, LLVMValueRef call,
                            unsigned which)
{
   group_argument(t, call, 0);
   synchronize(t, call, SCOPE_SUBGROUP,
               LLVMGetNumArgOperands(call) > 1 ? SCOPE_DEVICE : SCOPE_SUBGROUP);
   return NULL;
}

nir_def **
translate_fence(struct translator *t, LLVMValueRef call, unsigned which)
{
   synchronize(t, call, SCOPE_NONE, SCOPE_DEVICE);
   return NULL;
}

static nir_def *
datum(struct translator *t, LLVMValueRef call, unsigned index)
{
   if (operand_type(call, index) != LLVMTypeOf(call))
      translate_unsupported(t, call);
   return translate_operand(t, call, index)[0];
}

nir_def **
translate_atomic(struct translator *t, LLVMValueRef call, unsigned which)
{
   nir_atomic_op op = which & ~(ATOMIC_NEGATED | ATOMIC_BY_ONE);
   unsigned width = type_width(t, LLVMTypeOf(call));
   int sign = which & ATOMIC_NEGATED ? -1 : 1;

   /* Only an exchange takes floats. */
   if ((width != 32 && width != 64) || type_is_vector(LLVMTypeOf(call)) ||
       (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMIntegerTypeKind &&
        op != nir_atomic_op_xchg))
      translate_unsupported(t, call);

   /* A mangled name ends in its last type: j is uint and m is ulong. */
   const char *symbol = callee_name(call);
   if (strchr("jm", symbol[strlen(symbol) - 1])) {
      if (op == nir_atomic_op_imin)
         op = nir_atomic_op_umin;
      else if (op == nir_atomic_op_imax)
         op = nir_atomic_op_umax;
   }

   nir_def *data = which & ATOMIC_BY_ONE ? nir_imm_intN_t(t->b, sign, width)
                                         : datum(t, call, 1);
   if (sign < 0 && !(which & ATOMIC_BY_ONE))
      data = nir_ineg(t->b, data);

   nir_def *data2 = op == nir_atomic_op_cmpxchg ? datum(t, call, 2) : NULL;
   struct pointer object = pointer_get(t, LLVMGetOperand(call, 0));
   return translate_single(t, memory_atomic(t, object, op, data, data2));
}
