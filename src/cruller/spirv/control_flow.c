/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Labels, phis and branches, which are the same in LLVM as in SPIR-V. */

#include <llvm-c/DebugInfo.h>

#include "reader.h"

static LLVMBasicBlockRef
block_of(struct spirv_reader *r, uint32_t id)
{
   struct spirv_id *label = &r->ids[id];

   if (label->owner != r->function) {
      label->owner = r->function;
      label->value = LLVMBasicBlockAsValue(
         LLVMAppendBasicBlockInContext(r->context, r->function, ""));
   }
   return LLVMValueAsBasicBlock(label->value);
}

/* A phi is made at its first mention, when its block has no other code yet. */
static LLVMValueRef
phi_of(struct spirv_reader *r, uint32_t id, uint32_t block)
{
   struct spirv_id *phi = &r->ids[id];

   if (phi->owner != r->function) {
      LLVMBasicBlockRef current = LLVMGetInsertBlock(r->builder);
      LLVMBasicBlockRef own = block_of(r, block);

      LLVMPositionBuilder(r->builder, own, LLVMGetFirstInstruction(own));
      phi->owner = r->function;
      phi->value =
         LLVMBuildPhi(r->builder, spirv_type(r, phi->definition->type), "");
      LLVMPositionBuilderAtEnd(r->builder, current);
   }
   return phi->value;
}

LLVMValueRef
spirv_label(struct spirv_reader *r, const struct spirv_operation *op)
{
   LLVMPositionBuilderAtEnd(r->builder, block_of(r, op->block));
   return NULL;
}

LLVMValueRef
spirv_phi(struct spirv_reader *r, const struct spirv_operation *op)
{
   return phi_of(r, op->instruction->result, op->block);
}

static LLVMValueRef
build_switch(struct spirv_reader *r, const struct spirv_operation *op)
{
   const uint32_t *words = op->instruction->words;
   LLVMTypeRef type = LLVMTypeOf(op->args[0]);
   const unsigned size = spirv_scalar_bits(r, type) > 32 ? 2 : 1;
   LLVMValueRef branch =
      LLVMBuildSwitch(r->builder, op->args[0], block_of(r, words[2]), 0);

   for (unsigned i = 3; i < op->instruction->num_words; i += size + 1) {
      uint64_t literal = 0;

      memcpy(&literal, &words[i], size * sizeof(*words));
      LLVMAddCase(branch, LLVMConstInt(type, literal, false),
                  block_of(r, words[i + size]));
   }
   return branch;
}

static LLVMValueRef
build_terminator(struct spirv_reader *r, const struct spirv_operation *op)
{
   const uint32_t *words = op->instruction->words;

   switch (op->instruction->opcode) {
   case SpvOpBranch:
      return LLVMBuildBr(r->builder, block_of(r, words[1]));
   case SpvOpBranchConditional:
      return LLVMBuildCondBr(r->builder, op->args[0], block_of(r, words[2]),
                             block_of(r, words[3]));
   case SpvOpSwitch:
      return build_switch(r, op);
   case SpvOpReturn:
      return LLVMBuildRetVoid(r->builder);
   case SpvOpReturnValue:
      return LLVMBuildRet(r->builder, op->args[0]);
   default:
      return LLVMBuildUnreachable(r->builder);
   }
}

/* NULL if the loop's control says nothing of unrolling. */
static LLVMMetadataRef
unrolling_hint(struct spirv_reader *r, const struct spirv_instruction *merge)
{
   const uint32_t control = merge->words[3];
   const bool has_count = control & SpvLoopControlPartialCountMask;
   const char *name =
      control & SpvLoopControlDontUnrollMask ? "llvm.loop.unroll.disable"
      : has_count                            ? "llvm.loop.unroll.count"
      : control & SpvLoopControlUnrollMask   ? "llvm.loop.unroll.enable"
                                             : NULL;
   if (!name)
      return NULL;

   /* The count is the last operand of those that the core has. */
   LLVMValueRef hint[] = {LLVMMDStringInContext(r->context, name, strlen(name)),
                          spirv_int(r, merge->words[merge->num_words - 1])};
   return LLVMValueAsMetadata(
      LLVMMDNodeInContext(r->context, hint, 1 + has_count));
}

/* LLVM keeps a loop's hints on its back edge, in a node that names itself. */
static void
describe_loop(struct spirv_reader *r, LLVMValueRef branch,
              const struct spirv_instruction *merge)
{
   LLVMMetadataRef hint = unrolling_hint(r, merge);
   if (!hint)
      return;

   LLVMMetadataRef self = LLVMTemporaryMDNode(r->context, NULL, 0);
   LLVMMetadataRef loop =
      LLVMMDNodeInContext2(r->context, (LLVMMetadataRef[]){self, hint}, 2);

   LLVMSetMetadata(
      branch,
      LLVMGetMDKindIDInContext(r->context, "llvm.loop", strlen("llvm.loop")),
      LLVMMetadataAsValue(r->context, loop));
   LLVMMetadataReplaceAllUsesWith(self, loop);
}

LLVMValueRef
spirv_terminator(struct spirv_reader *r, const struct spirv_operation *op)
{
   const struct spirv_instruction *instruction = op->instruction;
   LLVMBasicBlockRef block = LLVMGetInsertBlock(r->builder);
   LLVMValueRef branch = build_terminator(r, op);
   LLVMValueRef *value = op->args + op->num_args;

   for (unsigned i = 0; i < instruction->num_ids; i++) {
      const struct spirv_id *target =
         &r->ids[instruction->words[instruction->id_words[i]]];

      if (target->loop && target->definition < instruction)
         describe_loop(r, branch, target->loop);
   }

   for (const struct spirv_incoming *incoming = r->ids[op->block].incoming;
        incoming; incoming = incoming->next)
      value--;

   /* LLVM lists a value once for each edge. */
   for (const struct spirv_incoming *incoming = r->ids[op->block].incoming;
        incoming; incoming = incoming->next, value++) {
      LLVMValueRef phi = phi_of(r, incoming->phi, incoming->phi_block);

      for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
         if (LLVMGetSuccessor(branch, i) == LLVMGetInstructionParent(phi))
            LLVMAddIncoming(phi, value, &block, 1);
      }
   }
   return NULL;
}
