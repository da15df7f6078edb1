/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The builtins that move data: vloadN, vstoreN, their half forms and copies. */

#include <string.h>

#include "emit.h"

/* A 3-vector takes the room of four. */
static unsigned
padded(unsigned width)
{
   return width == 3 ? 4 : width;
}

static bool
is_size(const struct clc_type *type)
{
   return type->scalar == CLC_ULONG && type->width == 1 && !type->is_pointer;
}

static LLVMValueRef
element_address(struct clc_emitter *e, LLVMTypeRef element, LLVMValueRef base,
                LLVMValueRef index, LLVMValueRef stride)
{
   LLVMValueRef offset = LLVMBuildMul(e->builder, index, stride, "");

   return LLVMBuildInBoundsGEP2(e->builder, element, base, &offset, 1, "");
}

/* The ending is what follows "vload" or "vstore". */
static LLVMValueRef
emit_vector_access(struct clc_emitter *e, struct clc_call *call,
                   const char *ending, bool is_store)
{
   const struct clc_type *parameters = call->signature.parameters;
   const struct clc_type *pointer = &parameters[is_store + 1];

   if (call->signature.num_parameters != is_store + 2u ||
       !is_size(&parameters[is_store]) || !pointer->is_pointer ||
       !pointer->scalar || (is_store && parameters[0].is_pointer))
      return NULL;

   const bool aligned = *ending == 'a';
   const bool converts = strncmp(ending + aligned, "_half", 5) == 0;
   const unsigned width =
      is_store ? parameters[0].width : clc_width(call->result_type);
   const unsigned stride = aligned ? padded(width) : width;
   const unsigned alignment =
      clc_bits(pointer->scalar) / 8 * (aligned ? stride : 1);

   ending += aligned + (converts ? 5 : 0);
   ending += strspn(ending, "0123456789");
   if ((*ending && !(converts && is_store)) || (aligned && !converts))
      return NULL;

   LLVMValueRef index = call->args[is_store];
   LLVMValueRef address = element_address(
      e, clc_llvm_type(e, pointer->scalar, 1), call->args[is_store + 1], index,
      clc_int_constant(LLVMTypeOf(index), stride));

   if (!is_store) {
      LLVMValueRef value = LLVMBuildLoad2(
         e->builder, clc_llvm_type(e, pointer->scalar, width), address, "");

      LLVMSetAlignment(value, alignment);
      return converts
                ? clc_emit_rounded(e, value, pointer->scalar, CLC_FLOAT, "")
                : value;
   }

   LLVMValueRef value = call->args[0];
   if (converts)
      value =
         clc_emit_rounded(e, value, parameters[0].scalar, CLC_HALF, ending);
   if (!value)
      return NULL;

   LLVMValueRef store = LLVMBuildStore(e->builder, value, address);
   LLVMSetAlignment(store, alignment);
   return store;
}

static LLVMValueRef
call_helper(struct clc_emitter *e, const char *name)
{
   LLVMValueRef function = clc_library_declare(e->job, name);

   return function ? clc_emit_call(e, function, NULL, 0) : NULL;
}

/* The group's work-items share the copy, and wait_group_events is a barrier. */
static LLVMValueRef
emit_group_copy(struct clc_emitter *e, struct clc_call *call, bool strided)
{
   const struct clc_type *parameters = call->signature.parameters;
   LLVMBuilderRef b = e->builder;

   if (call->signature.num_parameters != 4u + strided ||
       !parameters[0].is_pointer || !parameters[0].scalar ||
       !parameters[1].is_pointer || !is_size(&parameters[2]) ||
       !is_size(&parameters[2 + strided]))
      return NULL;

   LLVMValueRef first = call_helper(e, "__clc_index_in_group");
   LLVMValueRef step = call_helper(e, "__clc_group_size");
   if (!first || !step)
      return NULL;

   LLVMBasicBlockRef entry = LLVMGetInsertBlock(b), blocks[3];
   for (unsigned i = 0; i < ARRAY_SIZE(blocks); i++) {
      blocks[i] = LLVMAppendBasicBlockInContext(
         e->job->context, LLVMGetBasicBlockParent(entry), "");
   }

   /* What fits in local memory can be counted in 32 bits. */
   LLVMValueRef count = LLVMBuildTrunc(b, call->args[2], LLVMTypeOf(first), "");
   LLVMBuildBr(b, blocks[0]);

   LLVMPositionBuilderAtEnd(b, blocks[0]);
   LLVMValueRef phi = LLVMBuildPhi(b, LLVMTypeOf(first), "");
   LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, phi, count, ""), blocks[1],
                   blocks[2]);

   LLVMPositionBuilderAtEnd(b, blocks[1]);
   LLVMTypeRef element = clc_bits_type(
      e, clc_llvm_type(e, parameters[0].scalar, padded(parameters[0].width)));
   LLVMValueRef index = LLVMBuildZExt(b, phi, LLVMTypeOf(call->args[2]), "");
   LLVMValueRef addresses[2];

   for (unsigned i = 0; i < 2; i++) {
      const bool global = LLVMGetPointerAddressSpace(
                             LLVMTypeOf(call->args[i])) == CLC_GLOBAL_SPACE;

      addresses[i] = element_address(
         e, element, call->args[i], index,
         strided && global ? call->args[3]
                           : clc_int_constant(LLVMTypeOf(index), 1));
   }

   LLVMBuildStore(b, LLVMBuildLoad2(b, element, addresses[1], ""),
                  addresses[0]);
   LLVMAddIncoming(phi, (LLVMValueRef[]){first, LLVMBuildAdd(b, phi, step, "")},
                   (LLVMBasicBlockRef[]){entry, blocks[1]}, 2);
   LLVMBuildBr(b, blocks[0]);

   LLVMPositionBuilderAtEnd(b, blocks[2]);
   return call->args[3 + strided];
}

LLVMValueRef
clc_emit_memory(struct clc_emitter *e, struct clc_call *call)
{
   const char *name = call->signature.name;

   if (strncmp(name, "vload", strlen("vload")) == 0)
      return emit_vector_access(e, call, name + strlen("vload"), false);
   if (strncmp(name, "vstore", strlen("vstore")) == 0)
      return emit_vector_access(e, call, name + strlen("vstore"), true);
   if (strncmp(name, "atomic_", strlen("atomic_")) == 0)
      return clc_emit_atomic(e, call);
   if (strcmp(name, "async_work_group_copy") == 0)
      return emit_group_copy(e, call, false);
   if (strcmp(name, "async_work_group_strided_copy") == 0)
      return emit_group_copy(e, call, true);
   if (strcmp(name, "wait_group_events") == 0)
      return call_helper(e, "__clc_wait_for_group");

   /* Other threads hide the latency. */
   if (strcmp(name, "prefetch") == 0)
      return call->args[0];

   return NULL;
}
