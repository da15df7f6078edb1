/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the meaning of each function that a module only declares: it is the
 * translator's, the library's, or made on the spot. What stays undefined is
 * reported when it is inlined.
 */

#include <stdio.h>
#include <string.h>

#include "cruller/translate/translate.h"

#include "emit.h"

/* Smaller functions are inlined early, for what constants fold in them. */
#define LARGE_FUNCTION_SIZE 24

struct alias {
   const char *name, *meaning;
};

/* Near their zeros, the math box's log, sin and cos miss 8192 ULP. */
static const struct alias half_precision[] = {
   {"half_cos", "cos"},
   {"half_exp", "native_exp"},
   {"half_exp10", "native_exp10"},
   {"half_exp2", "native_exp2"},
   {"half_log", "log"},
   {"half_log10", "log10"},
   {"half_log2", "log2"},
   {"half_powr", "powr"},
   {"half_recip", "native_recip"},
   {"half_rsqrt", "native_rsqrt"},
   {"half_sin", "sin"},
   {"half_sqrt", "native_sqrt"},
   {"half_tan", "tan"},
   {NULL},
};

/* What fast-math options allow, for floats. The math box's log is still out. */
static const struct alias relaxed[] = {
   {"cos", "__clc_relaxed_cos"},  {"exp", "native_exp"},
   {"exp10", "native_exp10"},     {"pow", "__clc_relaxed_pow"},
   {"powr", "__clc_relaxed_pow"}, {"rsqrt", "native_rsqrt"},
   {"sin", "__clc_relaxed_sin"},  {"sincos", "__clc_relaxed_sincos"},
   {"tan", "__clc_relaxed_tan"},  {NULL},
};

static bool
apply_alias(const struct alias *alias, struct clc_signature *signature)
{
   for (; alias->name; alias++) {
      if (strcmp(alias->name, signature->name) == 0) {
         snprintf(signature->name, sizeof(signature->name), "%s",
                  alias->meaning);
         return true;
      }
   }

   return false;
}

static bool
all_calls_approximate(LLVMValueRef function)
{
   for (LLVMUseRef use = LLVMGetFirstUse(function); use;
        use = LLVMGetNextUse(use)) {
      if (!clc_may_approximate(LLVMGetUser(use)))
         return false;
   }

   return true;
}

static unsigned
attribute_kind(const char *name)
{
   return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static void
add_attribute(struct clc_job *job, LLVMValueRef function, const char *name)
{
   LLVMAddAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(job->context, attribute_kind(name), 0));
}

/* From the function and from its calls. */
static void
remove_attribute(LLVMValueRef function, const char *name)
{
   const unsigned kind = attribute_kind(name);

   LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
   for (LLVMUseRef use = LLVMGetFirstUse(function); use;
        use = LLVMGetNextUse(use)) {
      if (LLVMIsACallInst(LLVMGetUser(use))) {
         LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use),
                                         LLVMAttributeFunctionIndex, kind);
      }
   }
}

/* Clang takes every call for a barrier, which may never return. */
static void
mark_pure(struct clc_job *job, LLVMValueRef function, bool cheap)
{
   remove_attribute(function, "convergent");
   remove_attribute(function, "readonly");
   clc_set_pure(function);
   add_attribute(job, function, "nounwind");
   add_attribute(job, function, "willreturn");
   if (cheap)
      add_attribute(job, function, "speculatable");
}

static void
mark_32_bits(struct clc_job *job, LLVMValueRef function)
{
   LLVMTypeRef type = LLVMInt64TypeInContext(job->context);
   LLVMValueRef bounds[] = {LLVMConstNull(type),
                            LLVMConstInt(type, 1ull << 32, false)};
   const unsigned kind =
      LLVMGetMDKindIDInContext(job->context, "range", strlen("range"));

   for (LLVMUseRef use = LLVMGetFirstUse(function); use;
        use = LLVMGetNextUse(use)) {
      LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));

      if (call && LLVMTypeOf(call) == type)
         LLVMSetMetadata(call, kind,
                         LLVMMDNodeInContext(job->context, bounds, 2));
   }
}

static void
describe_translated(struct clc_job *job, LLVMValueRef function,
                    const char *name)
{
   if (strstr(name, "get_")) {
      mark_pure(job, function, true);
      if (!strstr(name, "global_linear_id"))
         mark_32_bits(job, function);
   } else if (strstr(name, "__cruller_") || strstr(name, "__translate_")) {
      mark_pure(job, function, true);
   } else if (strstr(name, "read_image") && strstr(name, "_ro")) {
      mark_pure(job, function, false);
   } else if (strstr(name, "barrier") || strstr(name, "_group_")) {
      add_attribute(job, function, "convergent");
   }
}

/* Whether the function's parameters are the ones that its name promises. */
static bool
bind_args(struct clc_emitter *e, LLVMValueRef function, struct clc_call *call)
{
   if (LLVMCountParams(function) != call->signature.num_parameters)
      return false;

   LLVMGetParams(function, call->args);
   call->result_type = LLVMGetReturnType(LLVMGlobalGetValueType(function));

   for (unsigned i = 0; i < call->signature.num_parameters; i++) {
      const struct clc_type *type = &call->signature.parameters[i];
      LLVMTypeRef actual = LLVMTypeOf(call->args[i]);

      if (type->is_pointer || !type->scalar
             ? LLVMGetTypeKind(actual) != LLVMPointerTypeKind
             : actual != clc_llvm_type(e, type->scalar, type->width))
         return false;
   }

   return true;
}

/* Emits the function's body, or leaves it a declaration. */
static bool
try_body(struct clc_emitter *e, LLVMValueRef function, struct clc_call call,
         LLVMValueRef (*emit)(struct clc_emitter *, struct clc_call *))
{
   LLVMBasicBlockRef block =
      LLVMAppendBasicBlockInContext(e->job->context, function, "");

   LLVMPositionBuilderAtEnd(e->builder, block);
   LLVMValueRef result = emit(e, &call);

   if (result && LLVMGetTypeKind(call.result_type) == LLVMVoidTypeKind)
      return LLVMBuildRetVoid(e->builder) != NULL;
   if (result && LLVMTypeOf(result) == call.result_type)
      return LLVMBuildRet(e->builder, result) != NULL;

   clc_delete_body(function);
   return false;
}

static LLVMValueRef
emit_without_library(struct clc_emitter *e, struct clc_call *call)
{
   LLVMValueRef result = clc_emit_simple(e, call);

   if (!result)
      result = clc_emit_conversion(e, call);
   return result ? result : clc_emit_memory(e, call);
}

static LLVMValueRef
emit_per_lane(struct clc_emitter *e, struct clc_call *call)
{
   return clc_emit_per_lane(e, &call->signature, call->args, true);
}

static void
define_from_library(struct clc_job *job, LLVMValueRef function,
                    bool large_ones_too)
{
   if (large_ones_too || !clc_is_pure(function) ||
       clc_library_size(function) < LARGE_FUNCTION_SIZE)
      clc_library_define(job, function);
   else
      mark_pure(job, function, false);
}

static void
define_function(struct clc_emitter *e, LLVMValueRef function,
                bool large_ones_too)
{
   struct clc_job *job = e->job;
   struct clc_call call = {0};
   size_t length;
   const char *name = LLVMGetValueName2(function, &length);

   if (translate_knows_function(name)) {
      describe_translated(job, function, name);
      return;
   }

   if (clc_library_size(function)) {
      define_from_library(job, function, large_ones_too);
      return;
   }

   if (!clc_demangle(name, &call.signature) || !bind_args(e, function, &call)) {
      /* Those of pipes and blocks have plain names, or return a struct. */
      if (clc_library_declare(job, name))
         define_from_library(job, function, large_ones_too);
      return;
   }

   const bool renamed = apply_alias(half_precision, &call.signature) |
                        (call.signature.parameters[0].scalar == CLC_FLOAT &&
                         all_calls_approximate(function) &&
                         apply_alias(relaxed, &call.signature));

   if (try_body(e, function, call, emit_without_library))
      return;

   if (!renamed && clc_library_declare(job, name))
      define_from_library(job, function, large_ones_too);
   else
      try_body(e, function, call, emit_per_lane);
}

void
clc_define_builtins(struct clc_job *job, bool large_ones_too)
{
   struct clc_emitter e = {job, LLVMCreateBuilderInContext(job->context)};

   /* What a new body calls is added to the end, so it gets its turn. */
   for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
        function = LLVMGetNextFunction(function)) {
      if (LLVMGetIntrinsicID(function))
         continue;

      if (LLVMIsDeclaration(function))
         define_function(&e, function, large_ones_too);

      /* Gen's float operations flush denormals, so LLVM must not make them of
       * integer operations on a float's bits.
       */
      add_attribute(job, function, "noimplicitfloat");
   }

   LLVMDisposeBuilder(e.builder);
}
