/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The instructions of work-groups and sub-groups, as OpenCL C's functions. */

#include "reader.h"

#include "cruller/clc/emit.h"

/* The signs are those of spirv_forward(). Khronos's start with a scope. */
struct function {
   SpvOp opcode;
   const char *name, *signs;
};

static const struct function copies[] = {
   {SpvOpGroupAsyncCopy, "async_work_group_strided_copy", "-u"},
   {SpvOpGroupWaitEvents, "wait_group_events", "-s"},
   {0},
};

/* These follow "work_group_" or "sub_group_". */
static const struct function exchanges[] = {
   {SpvOpGroupAll, "all", "-s"},
   {SpvOpGroupAny, "any", "-s"},
   {SpvOpGroupNonUniformElect, "elect", "-"},
   {SpvOpGroupNonUniformAll, "non_uniform_all", "-s"},
   {SpvOpGroupNonUniformAny, "non_uniform_any", "-s"},
   {SpvOpGroupNonUniformAllEqual, "non_uniform_all_equal", "-s"},
   {SpvOpGroupNonUniformBroadcast, "non_uniform_broadcast", "-su"},
   {SpvOpGroupNonUniformBroadcastFirst, "broadcast_first", "-s"},
   {SpvOpGroupNonUniformBallot, "ballot", "-s"},
   {SpvOpGroupNonUniformInverseBallot, "inverse_ballot", "-u"},
   {SpvOpGroupNonUniformBallotBitExtract, "ballot_bit_extract", "-u"},
   {SpvOpGroupNonUniformBallotFindLSB, "ballot_find_lsb", "-u"},
   {SpvOpGroupNonUniformBallotFindMSB, "ballot_find_msb", "-u"},
   {SpvOpGroupNonUniformShuffle, "shuffle", "-su"},
   {SpvOpGroupNonUniformShuffleXor, "shuffle_xor", "-su"},
   {SpvOpGroupNonUniformShuffleUp, "shuffle_up", "-su"},
   {SpvOpGroupNonUniformShuffleDown, "shuffle_down", "-su"},
   {0},
};

/* These follow "reduce_" or "scan_inclusive_" or the like. */
static const struct function reductions[] = {
   {SpvOpGroupIAdd, "add", "-s"},
   {SpvOpGroupFAdd, "add", "-s"},
   {SpvOpGroupFMin, "min", "-s"},
   {SpvOpGroupUMin, "min", "-u"},
   {SpvOpGroupSMin, "min", "-s"},
   {SpvOpGroupFMax, "max", "-s"},
   {SpvOpGroupUMax, "max", "-u"},
   {SpvOpGroupSMax, "max", "-s"},
   {SpvOpGroupNonUniformIAdd, "add", "-su"},
   {SpvOpGroupNonUniformFAdd, "add", "-su"},
   {SpvOpGroupNonUniformIMul, "mul", "-su"},
   {SpvOpGroupNonUniformFMul, "mul", "-su"},
   {SpvOpGroupNonUniformSMin, "min", "-su"},
   {SpvOpGroupNonUniformUMin, "min", "-u"},
   {SpvOpGroupNonUniformFMin, "min", "-su"},
   {SpvOpGroupNonUniformSMax, "max", "-su"},
   {SpvOpGroupNonUniformUMax, "max", "-u"},
   {SpvOpGroupNonUniformFMax, "max", "-su"},
   {SpvOpGroupNonUniformBitwiseAnd, "and", "-su"},
   {SpvOpGroupNonUniformBitwiseOr, "or", "-su"},
   {SpvOpGroupNonUniformBitwiseXor, "xor", "-su"},
   {SpvOpGroupNonUniformLogicalAnd, "logical_and", "-su"},
   {SpvOpGroupNonUniformLogicalOr, "logical_or", "-su"},
   {SpvOpGroupNonUniformLogicalXor, "logical_xor", "-su"},
   {0},
};

/* These follow "intel_sub_group_". */
static const struct function intel_functions[] = {
   {SpvOpSubgroupShuffleINTEL, "shuffle", "u"},
   {SpvOpSubgroupShuffleDownINTEL, "shuffle_down", "u"},
   {SpvOpSubgroupShuffleUpINTEL, "shuffle_up", "u"},
   {SpvOpSubgroupShuffleXorINTEL, "shuffle_xor", "u"},
   {SpvOpSubgroupBlockReadINTEL, "block_read", "u"},
   {SpvOpSubgroupBlockWriteINTEL, "block_write", "u"},
   {SpvOpSubgroupImageBlockReadINTEL, "block_read", "s"},
   {SpvOpSubgroupImageBlockWriteINTEL, "block_write", "ssu"},
   {SpvOpSubgroupImageMediaBlockReadINTEL, "media_block_read"},
   {SpvOpSubgroupImageMediaBlockWriteINTEL, "media_block_write"},
   {0},
};

static const struct function *
find(const struct function *list, SpvOp opcode)
{
   while (list->name && list->opcode != opcode)
      list++;
   return list->name ? list : NULL;
}

/* "work_group_" or "sub_group_", by an operation's first operand. */
const char *
spirv_group_prefix(struct spirv_reader *r, const struct spirv_operation *op)
{
   const uint64_t scope = LLVMIsAConstantInt(op->args[0])
                             ? LLVMConstIntGetZExtValue(op->args[0])
                             : SpvScopeMax;

   if (scope != SpvScopeWorkgroup && scope != SpvScopeSubgroup)
      spirv_unsupported(r, op->instruction);
   return scope == SpvScopeWorkgroup ? "work_group_" : "sub_group_";
}

/* A work-group's local ID is one size_t for each dimension. */
static LLVMValueRef
broadcast(struct spirv_reader *r, const struct spirv_operation *op,
          const char *prefix)
{
   struct clc_emitter e = {r->job, r->builder};
   LLVMValueRef id = op->args[2];
   LLVMTypeRef type = spirv_int_type(r, *prefix == 'w' ? 64 : 32);
   const unsigned width = clc_width(LLVMTypeOf(id));
   struct spirv_argument args[4] = {{op->args[1], false, op->arg_types[1]}};

   spirv_expect(r, op->instruction,
                width < ARRAY_SIZE(args) &&
                   spirv_is_kind(LLVMTypeOf(id), LLVMIntegerTypeKind));

   for (unsigned i = 0; i < width; i++) {
      args[1 + i] = (struct spirv_argument){
         LLVMBuildIntCast2(r->builder, clc_get_lane(&e, id, i), type, false,
                           ""),
         true};
   }
   return spirv_call_builtin(r,
                             linear_asprintf(r->arena, "%sbroadcast", prefix),
                             LLVMTypeOf(op->args[1]), args, 1 + width);
}

static LLVMValueRef
reduce(struct spirv_reader *r, const struct spirv_operation *op,
       const char *prefix)
{
   static const char *const kinds[] = {"reduce", "scan_inclusive",
                                       "scan_exclusive", "clustered_reduce"};
   static const char *const counts[] = {"bit_count", "inclusive_scan",
                                        "exclusive_scan", "clustered"};
   const SpvOp opcode = op->instruction->opcode;
   const SpvGroupOperation kind = op->instruction->words[4];
   const struct function *function = find(reductions, opcode);

   if (kind >= ARRAY_SIZE(kinds))
      spirv_unsupported(r, op->instruction);

   if (opcode == SpvOpGroupNonUniformBallotBitCount) {
      return spirv_forward(
         r, op, linear_asprintf(r->arena, "%sballot_%s", prefix, counts[kind]),
         "-u");
   }

   const bool non_uniform = opcode >= SpvOpGroupNonUniformElect &&
                            kind != SpvGroupOperationClusteredReduce;
   return spirv_forward(r, op,
                        linear_asprintf(r->arena, "%s%s%s_%s", prefix,
                                        non_uniform ? "non_uniform_" : "",
                                        kinds[kind], function->name),
                        function->signs);
}

LLVMValueRef
spirv_group(struct spirv_reader *r, const struct spirv_operation *op)
{
   const SpvOp opcode = op->instruction->opcode;
   const char *prefix = spirv_group_prefix(r, op);
   const struct function *function = find(copies, opcode);

   if (function) {
      spirv_expect(r, op->instruction, *prefix == 'w');
      return spirv_forward(r, op, function->name, function->signs);
   }

   function = find(exchanges, opcode);
   if (function) {
      return spirv_forward(
         r, op, linear_asprintf(r->arena, "%s%s", prefix, function->name),
         function->signs);
   }

   return opcode == SpvOpGroupBroadcast ? broadcast(r, op, prefix)
                                        : reduce(r, op, prefix);
}

/* SPIR-V has the image first, and OpenCL C has it last. */
static LLVMValueRef
media_block(struct spirv_reader *r, const struct spirv_operation *op,
            const char *name)
{
   struct spirv_argument args[5];

   spirv_expect(r, op->instruction, op->num_args <= ARRAY_SIZE(args));
   for (unsigned i = 0; i < op->num_args; i++) {
      const unsigned from = (i + 1) % op->num_args;

      args[i] = (struct spirv_argument){op->args[from], from == 4,
                                        op->arg_types[from]};
   }
   return spirv_call_builtin(r, name, spirv_type(r, op->instruction->type),
                             args, op->num_args);
}

LLVMValueRef
spirv_intel_group(struct spirv_reader *r, const struct spirv_operation *op)
{
   const struct function *function =
      find(intel_functions, op->instruction->opcode);
   char *name = linear_asprintf(r->arena, "intel_sub_group_%s", function->name);

   /* A block's name goes on with the type of its data. */
   if (strstr(name, "block")) {
      LLVMTypeRef data =
         spirv_type(r, op->instruction->type ? op->instruction->type
                                             : op->arg_types[op->num_args - 1]);

      spirv_expect(r, op->instruction,
                   spirv_is_kind(data, LLVMIntegerTypeKind));

      const unsigned bits = spirv_scalar_bits(r, data), width = clc_width(data);
      if (bits != 32 || !function->signs)
         linear_asprintf_append(r->arena, &name, "_%.2s",
                                spirv_number_name(false, true, bits));
      if (width > 1)
         linear_asprintf_append(r->arena, &name, "%u", width);
   }

   return function->signs ? spirv_forward(r, op, name, function->signs)
                          : media_block(r, op, name);
}
