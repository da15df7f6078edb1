/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Built-in variables. A function that uses one gets a private copy, which it
 * fills on entry from OpenCL C's work-item functions.
 */

#include "spirv_info.h"

#include "reader.h"

#include "cruller/clc/emit.h"

static const struct query {
   SpvBuiltIn builtin;
   const char *name;
   unsigned bits, width;
} queries[] = {
   {SpvBuiltInGlobalInvocationId, "get_global_id", 64, 3},
   {SpvBuiltInLocalInvocationId, "get_local_id", 64, 3},
   {SpvBuiltInWorkgroupId, "get_group_id", 64, 3},
   {SpvBuiltInGlobalOffset, "get_global_offset", 64, 3},
   {SpvBuiltInGlobalSize, "get_global_size", 64, 3},
   {SpvBuiltInWorkgroupSize, "get_local_size", 64, 3},
   {SpvBuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", 64, 3},
   {SpvBuiltInNumWorkgroups, "get_num_groups", 64, 3},
   {SpvBuiltInGlobalLinearId, "get_global_linear_id", 64, 1},
   {SpvBuiltInLocalInvocationIndex, "get_local_linear_id", 64, 1},
   {SpvBuiltInWorkDim, "get_work_dim", 32, 1},

   {SpvBuiltInSubgroupSize, "get_sub_group_size", 32, 1},
   {SpvBuiltInSubgroupMaxSize, "get_max_sub_group_size", 32, 1},
   {SpvBuiltInNumSubgroups, "get_num_sub_groups", 32, 1},
   {SpvBuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", 32, 1},
   {SpvBuiltInSubgroupId, "get_sub_group_id", 32, 1},
   {SpvBuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", 32, 1},
   {SpvBuiltInSubgroupEqMask, "get_sub_group_eq_mask", 32, 4},
   {SpvBuiltInSubgroupGeMask, "get_sub_group_ge_mask", 32, 4},
   {SpvBuiltInSubgroupGtMask, "get_sub_group_gt_mask", 32, 4},
   {SpvBuiltInSubgroupLeMask, "get_sub_group_le_mask", 32, 4},
   {SpvBuiltInSubgroupLtMask, "get_sub_group_lt_mask", 32, 4},
};

static const struct query *
find_query(struct spirv_reader *r, uint32_t id)
{
   const uint32_t *builtin = spirv_decoration(r, id, SpvDecorationBuiltIn);

   if (!builtin)
      spirv_fail(r, "the input variable %%%u is not built in", id);

   for (unsigned i = 0; i < ARRAY_SIZE(queries); i++) {
      if (queries[i].builtin == *builtin)
         return &queries[i];
   }
   spirv_fail(r, "%s is not supported", spirv_builtin_to_string(*builtin));
}

static LLVMValueRef
ask(struct spirv_reader *r, const struct query *query)
{
   LLVMTypeRef element = spirv_int_type(r, query->bits);
   LLVMTypeRef type = clc_vector_type(element, query->width);

   if (query->width != 3)
      return spirv_call_builtin(r, query->name, type, NULL, 0);

   LLVMValueRef vector = LLVMGetUndef(type);
   for (unsigned i = 0; i < query->width; i++) {
      const struct spirv_argument dimension = {spirv_int(r, i), true};

      vector = LLVMBuildInsertElement(
         r->builder, vector,
         spirv_call_builtin(r, query->name, element, &dimension, 1),
         dimension.value, "");
   }
   return vector;
}

LLVMValueRef
spirv_builtin_variable(struct spirv_reader *r, uint32_t id)
{
   struct spirv_id *variable = &r->ids[id];

   if (variable->owner == r->function)
      return variable->value;

   const struct query *query = find_query(r, id);
   LLVMTypeRef type = spirv_type(r, spirv_type_of(r, id)->words[3]);
   LLVMBasicBlockRef current = LLVMGetInsertBlock(r->builder);

   spirv_expect(r, variable->definition,
                spirv_is_kind(type, LLVMIntegerTypeKind) &&
                   clc_width(type) == query->width);

   variable->owner = r->function;
   variable->value = LLVMBuildAlloca(r->entry_builder, type, "");

   LLVMPositionBuilderAtEnd(r->builder, LLVMGetInsertBlock(r->entry_builder));
   LLVMBuildStore(r->builder,
                  LLVMBuildIntCast2(r->builder, ask(r, query), type, false, ""),
                  variable->value);
   LLVMPositionBuilderAtEnd(r->builder, current);
   return variable->value;
}
