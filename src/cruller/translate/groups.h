/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The functions that work-items call together: what their files share. */

#pragma once

#include "translator.h"

/* Returns NULL unless the name, as the source has it, is one of them. */
translate_builtin *group_find_function(const char *name, unsigned *which);

/* A reduction's number is its intrinsic, its entry in a list of operations, and
 * these.
 */
#define GROUP_OPERATION_SHIFT 16
#define GROUP_CLUSTERED       (1u << 30)

static inline nir_intrinsic_op
group_intrinsic(unsigned which)
{
   return which & BITFIELD_MASK(GROUP_OPERATION_SHIFT);
}

/* The operation for the type of the call's first argument. */
nir_op group_operation(LLVMValueRef call, unsigned which);

/* Whether the operation is on truth values, which any nonzero integer is. */
bool group_is_logical(unsigned which);

/* These fail on a call that lacks the argument, or whose types are wrong. */
void group_check_type(struct translator *t, LLVMValueRef call,
                      LLVMTypeRef type);
LLVMValueRef group_argument(struct translator *t, LLVMValueRef call,
                            unsigned index);
nir_def *group_number(struct translator *t, LLVMValueRef call, unsigned index);
nir_def *group_vector(struct translator *t, LLVMValueRef call, unsigned index);
nir_def **group_result(struct translator *t, LLVMValueRef call, nir_def *value);

/* The cluster's size counts only for nir_intrinsic_reduce. */
nir_def *group_reduce(nir_builder *b, nir_intrinsic_op intrinsic, nir_op op,
                      nir_def *value, unsigned cluster_size);

/* sub_groups.c: but for these, a function's number is its intrinsic. */
enum sub_group_query {
   SUB_GROUP_ACTUAL_SIZE = nir_num_intrinsics,
   SUB_GROUP_ENQUEUED_COUNT,
};

translate_builtin translate_sub_group_query;
translate_builtin translate_sub_group_vote;
translate_builtin translate_sub_group_ballot_query;
translate_builtin translate_sub_group_shuffle;
translate_builtin translate_sub_group_shuffle_pair;
translate_builtin translate_sub_group_reduce;

/* synchronization.c */
translate_builtin translate_sub_group_barrier;

/* work_groups.c */
translate_builtin translate_work_group_broadcast;
translate_builtin translate_work_group_reduce;

/* blocks.c: a function's number is these. */
#define BLOCK_WRITES     0x1
#define BLOCK_HAS_REGION 0x2

translate_builtin translate_block_access;
