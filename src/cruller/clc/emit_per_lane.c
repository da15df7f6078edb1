/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Makes a vector or half builtin out of the library's scalar function. */

#include "emit.h"

/* A loop over the lanes moves each of them in every trip. It is worth that
 * when the function has so many instructions for each lane that is moved.
 */
#define LOOP_SIZE_PER_MOVE 3
#define LOOP_MIN_WIDTH     8

struct mapping {
   struct clc_emitter *e;
   const struct clc_signature *signature;

   /* What is called, with floats in place of halves if need be. */
   struct clc_signature scalar;
   LLVMValueRef function;
   bool promoted;

   unsigned width;

   /* A builtin has at most one pointer, last, for a second result. */
   unsigned num_inputs;
   LLVMValueRef temporary;
};

static bool
find_function(struct mapping *m)
{
   char mangled[2 * CLC_MAX_NAME];

   clc_mangle_scalar(&m->scalar, mangled, sizeof(mangled));
   m->function = clc_library_declare(m->e->job, mangled);
   return m->function && clc_library_size(m->function);
}

static bool
promote_halves(struct mapping *m)
{
   for (unsigned i = 0; i < m->scalar.num_parameters; i++) {
      if (m->scalar.parameters[i].scalar == CLC_HALF) {
         m->scalar.parameters[i].scalar = CLC_FLOAT;
         m->promoted = true;
      }
   }

   return m->promoted;
}

static LLVMValueRef
demote(struct mapping *m, LLVMValueRef value)
{
   if (!m->promoted || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMFloatTypeKind)
      return value;

   return LLVMBuildFPTrunc(m->e->builder, value,
                           clc_llvm_type(m->e, CLC_HALF, 1), "");
}

static LLVMValueRef
call_lane(struct mapping *m, const LLVMValueRef *inputs, unsigned lane)
{
   struct clc_emitter *e = m->e;
   LLVMValueRef args[CLC_MAX_PARAMETERS];

   for (unsigned i = 0; i < m->num_inputs; i++) {
      args[i] = clc_get_lane(e, inputs[i], lane);

      if (m->promoted && m->signature->parameters[i].scalar == CLC_HALF) {
         args[i] = LLVMBuildFPExt(e->builder, args[i],
                                  clc_llvm_type(e, CLC_FLOAT, 1), "");
      }
   }

   if (m->temporary)
      args[m->num_inputs] = m->temporary;

   return demote(
      m, clc_emit_call(e, m->function, args, m->signature->num_parameters));
}

/* The results so far, of which there are none at first. */
struct results {
   LLVMValueRef first, second;
};

static LLVMValueRef
add_lane(struct mapping *m, LLVMValueRef vector, unsigned lane,
         LLVMValueRef value)
{
   if (!vector)
      vector = LLVMGetPoison(clc_vector_type(LLVMTypeOf(value), m->width));

   return clc_set_lane(m->e, vector, lane, value);
}

static LLVMValueRef
load_second_result(struct mapping *m)
{
   return demote(m, LLVMBuildLoad2(m->e->builder,
                                   LLVMGetAllocatedType(m->temporary),
                                   m->temporary, ""));
}

static struct results
emit_unrolled(struct mapping *m, const LLVMValueRef *inputs)
{
   struct results results = {0};

   for (unsigned lane = 0; lane < m->width; lane++) {
      results.first =
         add_lane(m, results.first, lane, call_lane(m, inputs, lane));

      if (m->temporary) {
         results.second =
            add_lane(m, results.second, lane, load_second_result(m));
      }
   }

   return results;
}

/* A vector that lives through the loop, whose lanes move down in each trip. */
static LLVMValueRef
start_queue(struct mapping *m, LLVMValueRef initial, LLVMBasicBlockRef before)
{
   LLVMBuilderRef builder = m->e->builder;
   LLVMBasicBlockRef loop = LLVMGetInsertBlock(builder);

   LLVMPositionBuilder(builder, loop, LLVMGetFirstInstruction(loop));
   LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(initial), "");
   LLVMAddIncoming(phi, &initial, &before, 1);
   LLVMPositionBuilderAtEnd(builder, loop);
   return phi;
}

static LLVMValueRef
advance_queue(struct mapping *m, LLVMValueRef phi, LLVMValueRef last)
{
   struct clc_emitter *e = m->e;
   LLVMBasicBlockRef loop = LLVMGetInsertBlock(e->builder);
   LLVMValueRef lanes[16];

   for (unsigned lane = 0; lane < m->width; lane++) {
      lanes[lane] = clc_int_constant(clc_llvm_type(e, CLC_UINT, 1),
                                     MIN2(lane + 1, m->width - 1));
   }

   LLVMValueRef next = LLVMBuildShuffleVector(
      e->builder, phi, phi, LLVMConstVector(lanes, m->width), "");
   if (last)
      next = clc_set_lane(e, next, m->width - 1, last);

   LLVMAddIncoming(phi, &next, &loop, 1);
   return next;
}

static LLVMValueRef
queue_result(struct mapping *m, LLVMValueRef value, LLVMBasicBlockRef before)
{
   LLVMValueRef empty =
      LLVMConstNull(LLVMVectorType(LLVMTypeOf(value), m->width));

   return advance_queue(m, start_queue(m, empty, before), value);
}

/* Works on lane zero each time, which needs no indexing of registers. */
static struct results
emit_loop(struct mapping *m, const LLVMValueRef *inputs)
{
   struct clc_emitter *e = m->e;
   LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
   LLVMValueRef function = LLVMGetBasicBlockParent(before);
   LLVMBasicBlockRef loop =
      LLVMAppendBasicBlockInContext(e->job->context, function, "lanes");
   LLVMBasicBlockRef after =
      LLVMAppendBasicBlockInContext(e->job->context, function, "");
   LLVMValueRef queues[CLC_MAX_PARAMETERS];

   LLVMBuildBr(e->builder, loop);
   LLVMPositionBuilderAtEnd(e->builder, loop);

   for (unsigned i = 0; i < m->num_inputs; i++) {
      queues[i] = inputs[i];
      if (m->signature->parameters[i].width > 1) {
         queues[i] = start_queue(m, inputs[i], before);
         advance_queue(m, queues[i], NULL);
      }
   }

   struct results results = {queue_result(m, call_lane(m, queues, 0), before)};
   if (m->temporary)
      results.second = queue_result(m, load_second_result(m), before);

   LLVMTypeRef counter = clc_llvm_type(e, CLC_UINT, 1);
   LLVMValueRef left =
      start_queue(m, clc_int_constant(counter, m->width), before);
   LLVMValueRef next =
      LLVMBuildSub(e->builder, left, clc_int_constant(counter, 1), "");

   LLVMAddIncoming(left, &next, &loop, 1);
   LLVMBuildCondBr(e->builder, LLVMBuildIsNull(e->builder, next, ""), after,
                   loop);
   LLVMPositionBuilderAtEnd(e->builder, after);
   return results;
}

LLVMValueRef
clc_emit_per_lane(struct clc_emitter *e, const struct clc_signature *signature,
                  const LLVMValueRef *args, bool allow_loop)
{
   struct mapping m = {e, signature, *signature, .width = 1};

   for (unsigned i = 0; i < signature->num_parameters; i++) {
      const struct clc_type *type = &signature->parameters[i];

      if (!type->scalar ||
          (type->width > 1 && m.width > 1 && type->width != m.width))
         return NULL;

      m.width = MAX2(m.width, type->width);
      m.num_inputs += !type->is_pointer;
   }

   if (!find_function(&m) && !(promote_halves(&m) && find_function(&m)))
      return NULL;

   if (m.num_inputs < signature->num_parameters) {
      m.temporary = LLVMBuildAlloca(
         e->builder,
         clc_llvm_type(e, m.scalar.parameters[m.num_inputs].scalar, 1), "");
   }

   const unsigned moves = m.width * (signature->num_parameters + 1);
   const bool loop = allow_loop && m.width >= LOOP_MIN_WIDTH &&
                     clc_library_size(m.function) >= LOOP_SIZE_PER_MOVE * moves;
   const struct results results =
      loop ? emit_loop(&m, args) : emit_unrolled(&m, args);

   if (m.temporary)
      LLVMBuildStore(e->builder, results.second, args[m.num_inputs]);
   return results.first;
}
