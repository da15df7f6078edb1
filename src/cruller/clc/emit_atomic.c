/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The atomic functions of OpenCL C 2.0. Each is one relaxed operation between
 * two of the library's helpers, which fence if the order asks for it.
 *
 * Loads and stores are read-modify-writes too: only those are atomic at 64
 * bits. All are volatile, or LLVM would make them loads and stores again.
 */

#include <string.h>

#include "emit.h"

#define MEMORY_ORDER_SEQ_CST 5

enum form {
   FORM_MODIFY,
   FORM_LOAD,
   FORM_COMPARE,
   FORM_SET_FLAG,
   FORM_CLEAR_FLAG,
   FORM_INIT,
};

static const struct operation {
   const char *name;
   enum form form;

   /* The parameters that come between the object and the order. */
   unsigned num_operands;
   LLVMAtomicRMWBinOp op;
} operations[] = {
   {"atomic_init", FORM_INIT, 1},
   {"atomic_load", FORM_LOAD, 0, LLVMAtomicRMWBinOpOr},
   {"atomic_store", FORM_MODIFY, 1, LLVMAtomicRMWBinOpXchg},
   {"atomic_exchange", FORM_MODIFY, 1, LLVMAtomicRMWBinOpXchg},
   {"atomic_compare_exchange_strong", FORM_COMPARE, 2},
   {"atomic_compare_exchange_weak", FORM_COMPARE, 2},
   {"atomic_fetch_add", FORM_MODIFY, 1, LLVMAtomicRMWBinOpAdd},
   {"atomic_fetch_sub", FORM_MODIFY, 1, LLVMAtomicRMWBinOpSub},
   {"atomic_fetch_and", FORM_MODIFY, 1, LLVMAtomicRMWBinOpAnd},
   {"atomic_fetch_or", FORM_MODIFY, 1, LLVMAtomicRMWBinOpOr},
   {"atomic_fetch_xor", FORM_MODIFY, 1, LLVMAtomicRMWBinOpXor},
   {"atomic_fetch_min", FORM_MODIFY, 1, LLVMAtomicRMWBinOpMin},
   {"atomic_fetch_max", FORM_MODIFY, 1, LLVMAtomicRMWBinOpMax},
   {"atomic_flag_test_and_set", FORM_SET_FLAG, 0, LLVMAtomicRMWBinOpXchg},
   {"atomic_flag_clear", FORM_CLEAR_FLAG, 0, LLVMAtomicRMWBinOpXchg},
};

static const struct operation *
find_operation(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(operations); i++) {
      const size_t length = strlen(operations[i].name);

      if (strncmp(name, operations[i].name, length) == 0 &&
          (!name[length] || strcmp(name + length, "_explicit") == 0))
         return &operations[i];
   }
   return NULL;
}

/* The scope does not matter: all of the GPU shares one data cache. */
static void
fence(struct clc_emitter *e, const char *helper, const struct clc_call *call,
      unsigned order_index)
{
   LLVMValueRef function = clc_library_declare(e->job, helper);
   LLVMTypeRef generic =
      LLVMPointerTypeInContext(e->job->context, CLC_GENERIC_SPACE);
   LLVMValueRef args[] = {
      LLVMBuildPointerCast(e->builder, call->args[0], generic, ""),
      order_index < call->signature.num_parameters
         ? call->args[order_index]
         : clc_int_constant(clc_llvm_type(e, CLC_INT, 1), MEMORY_ORDER_SEQ_CST),
   };

   if (function)
      clc_emit_call(e, function, args, ARRAY_SIZE(args));
}

static LLVMValueRef
modify(struct clc_emitter *e, const struct operation *operation,
       const struct clc_call *call, LLVMTypeRef bits)
{
   LLVMValueRef operand =
      operation->num_operands
         ? LLVMBuildBitCast(e->builder, call->args[1], bits, "")
         : clc_int_constant(bits, operation->form == FORM_SET_FLAG);
   LLVMAtomicRMWBinOp op = operation->op;

   if (!clc_is_signed(call->signature.parameters[0].scalar)) {
      if (op == LLVMAtomicRMWBinOpMin)
         op = LLVMAtomicRMWBinOpUMin;
      else if (op == LLVMAtomicRMWBinOpMax)
         op = LLVMAtomicRMWBinOpUMax;
   }

   LLVMValueRef old = LLVMBuildAtomicRMW(e->builder, op, call->args[0], operand,
                                         LLVMAtomicOrderingMonotonic, false);
   LLVMSetVolatile(old, true);

   if (operation->form == FORM_SET_FLAG)
      return LLVMBuildIsNotNull(e->builder, old, "");
   return LLVMBuildBitCast(
      e->builder, old,
      clc_llvm_type(e, call->signature.parameters[0].scalar, 1), "");
}

static LLVMValueRef
compare_and_exchange(struct clc_emitter *e, const struct clc_call *call,
                     LLVMTypeRef bits)
{
   LLVMBuilderRef b = e->builder;
   LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(b));
   LLVMValueRef expected = LLVMBuildLoad2(b, bits, call->args[1], "");
   LLVMValueRef result = LLVMBuildAtomicCmpXchg(
      b, call->args[0], expected, LLVMBuildBitCast(b, call->args[2], bits, ""),
      LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
   LLVMValueRef exchanged = LLVMBuildExtractValue(b, result, 1, "");
   LLVMBasicBlockRef failure =
      LLVMAppendBasicBlockInContext(e->job->context, function, "");
   LLVMBasicBlockRef end =
      LLVMAppendBasicBlockInContext(e->job->context, function, "");

   LLVMSetVolatile(result, true);
   LLVMBuildCondBr(b, exchanged, end, failure);

   /* The order for a failure follows the one for a success. */
   LLVMPositionBuilderAtEnd(b, failure);
   fence(e, "__clc_acquire", call, 4);
   LLVMBuildStore(b, LLVMBuildExtractValue(b, result, 0, ""), call->args[1]);
   LLVMBuildBr(b, end);

   LLVMPositionBuilderAtEnd(b, end);
   return exchanged;
}

/* A program may declare any overload of these names. */
static bool
has_fitting_types(const struct operation *operation,
                  const struct clc_call *call)
{
   const struct clc_signature *signature = &call->signature;
   const struct clc_type *object = &signature->parameters[0];
   const unsigned last = operation->num_operands;

   if (signature->num_parameters <= last || !object->is_pointer ||
       !object->scalar || object->width != 1 || clc_bits(object->scalar) < 32 ||
       (clc_is_float(object->scalar) && strstr(operation->name, "fetch")))
      return false;

   for (unsigned i = 1; i < signature->num_parameters; i++) {
      const struct clc_type *type = &signature->parameters[i];

      if (type->is_pointer != (i < last) || !type->scalar || type->width != 1 ||
          clc_bits(type->scalar) != (i > last ? 32 : clc_bits(object->scalar)))
         return false;
   }
   return true;
}

LLVMValueRef
clc_emit_atomic(struct clc_emitter *e, struct clc_call *call)
{
   const struct operation *operation = find_operation(call->signature.name);

   if (!operation || !has_fitting_types(operation, call))
      return NULL;
   if (operation->form == FORM_INIT)
      return LLVMBuildStore(e->builder, call->args[1], call->args[0]);

   LLVMTypeRef bits = clc_bits_type(
      e, clc_llvm_type(e, call->signature.parameters[0].scalar, 1));

   fence(e, "__clc_release", call, 1 + operation->num_operands);
   LLVMValueRef result = operation->form == FORM_COMPARE
                            ? compare_and_exchange(e, call, bits)
                            : modify(e, operation, call, bits);
   fence(e, "__clc_acquire", call, 1 + operation->num_operands);
   return result;
}
