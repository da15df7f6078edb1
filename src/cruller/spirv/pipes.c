/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The pipe instructions, as the functions that Clang calls for them. */

#include "reader.h"

/* From OpReadPipe on. Both have the same operands, in the same order. */
static const char *const names[] = {
   "read_pipe_2",
   "write_pipe_2",
   "read_pipe_4",
   "write_pipe_4",
   "reserve_read_pipe",
   "reserve_write_pipe",
   "commit_read_pipe",
   "commit_write_pipe",
   "_Z19is_valid_reserve_id13ocl_reserveid",
   "get_pipe_num_packets",
   "get_pipe_max_packets",
   "reserve_read_pipe",
   "reserve_write_pipe",
   "commit_read_pipe",
   "commit_write_pipe",
};

LLVMValueRef
spirv_pipe(struct spirv_reader *r, const struct spirv_operation *op)
{
   const SpvOp opcode = op->instruction->opcode;
   const char *name = names[opcode - SpvOpReadPipe];
   const bool has_scope = opcode >= SpvOpGroupReserveReadPipePackets;
   const char *suffix = "";

   if (opcode == SpvOpIsValidReserveId)
      return spirv_call(r, name, spirv_int_type(r, 1), op->args, 1);

   if (opcode == SpvOpGetNumPipePackets || opcode == SpvOpGetMaxPipePackets) {
      const struct spirv_instruction *pipe =
         spirv_definition(r, op->arg_types[0]);

      suffix = spirv_access(pipe) == SpvAccessQualifierReadOnly ? "_ro" : "_wo";
   }

   const char *symbol =
      linear_asprintf(r->arena, "__%s%s%s",
                      has_scope ? spirv_group_prefix(r, op) : "", name, suffix);
   return spirv_call(r, symbol, spirv_type(r, op->instruction->type),
                     op->args + has_scope, op->num_args - has_scope);
}
