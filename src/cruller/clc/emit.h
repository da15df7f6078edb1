/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Builds the bodies of builtins.
 *
 * OpenCL C has over ten thousand overloads. The library holds only those that
 * compute something, and only for scalars; the rest are made here when a
 * program calls them. That keeps the library small enough to open quickly.
 */

#pragma once

#include "clc.h"
#include "signature.h"

struct clc_emitter {
   struct clc_job *job;
   LLVMBuilderRef builder;
};

/* A call to be given meaning. The builder stands in an empty function. */
struct clc_call {
   struct clc_signature signature;
   LLVMValueRef args[CLC_MAX_PARAMETERS];
   LLVMTypeRef result_type;
};

unsigned clc_width(LLVMTypeRef type);
LLVMTypeRef clc_element_type(LLVMTypeRef type);

/* The element itself if the width is one. */
LLVMTypeRef clc_vector_type(LLVMTypeRef element, unsigned width);

LLVMTypeRef clc_llvm_type(struct clc_emitter *e, enum clc_scalar scalar,
                          unsigned width);

/* Integers of the type's size and width. */
LLVMTypeRef clc_bits_type(struct clc_emitter *e, LLVMTypeRef type);

LLVMValueRef clc_int_constant(LLVMTypeRef type, uint64_t value);
LLVMValueRef clc_float_constant(LLVMTypeRef type, double value);

/* These take a scalar for a vector of one, and a vector as it is. */
LLVMValueRef clc_splat(struct clc_emitter *e, LLVMValueRef value,
                       unsigned width);
LLVMValueRef clc_get_lane(struct clc_emitter *e, LLVMValueRef value,
                          unsigned lane);
LLVMValueRef clc_set_lane(struct clc_emitter *e, LLVMValueRef vector,
                          unsigned lane, LLVMValueRef value);

LLVMValueRef clc_emit_call(struct clc_emitter *e, LLVMValueRef function,
                           LLVMValueRef *args, unsigned num_args);

/* An intrinsic of LLVM's ("llvm.NAME") or a primitive of the translator's,
 * whose result has the type of its first argument.
 */
LLVMValueRef clc_emit_operation(struct clc_emitter *e, const char *name,
                                LLVMValueRef *args, unsigned num_args);

#define CLC_OPERATION(e, name, ...)                                            \
   clc_emit_operation(e, name, (LLVMValueRef[]){__VA_ARGS__},                  \
                      ARRAY_SIZE(((LLVMValueRef[]){__VA_ARGS__})))

/* Calls the library's scalar function for each lane of the arguments, by way
 * of float if it has none for half. NULL if it has no such function. The
 * builder may move to another block only if a loop is allowed.
 */
LLVMValueRef clc_emit_per_lane(struct clc_emitter *e,
                               const struct clc_signature *signature,
                               const LLVMValueRef *args, bool allow_loop);

/* Each emits the body of a call that it knows, and gives the result or, if
 * there is none, any value. Otherwise it gives NULL.
 */
LLVMValueRef clc_emit_simple(struct clc_emitter *e, struct clc_call *call);
LLVMValueRef clc_emit_conversion(struct clc_emitter *e, struct clc_call *call);
LLVMValueRef clc_emit_atomic(struct clc_emitter *e, struct clc_call *call);
LLVMValueRef clc_emit_memory(struct clc_emitter *e, struct clc_call *call);

/* Converts as a suffix such as "_sat_rte" says. NULL if it is no such suffix.
 */
LLVMValueRef clc_emit_rounded(struct clc_emitter *e, LLVMValueRef value,
                              enum clc_scalar from, enum clc_scalar to,
                              const char *suffix);

/* Whether the hardware's own conversion to a floating-point type does. */
bool clc_rounds_to_even(struct clc_emitter *e, enum clc_scalar from,
                        enum clc_scalar to);
