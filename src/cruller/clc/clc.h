/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The steps from OpenCL C to the LLVM module that the translator takes. */

#pragma once

#include <llvm-c/Core.h>

#include "cruller/compiler.h"
#include "util/macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The limits of docs/compiler-front.md. */
#define CLC_MAX_SOURCE_BYTES      (64u << 20)
#define CLC_MAX_OPTION_BYTES      (1u << 20)
#define CLC_MAX_TOKENS            (16u << 20)
#define CLC_MAX_EXPRESSION_TOKENS (128u << 10)
#define CLC_MAX_INSTRUCTIONS      (4u << 20)

/* Clang and LLVM recurse as deeply as the source nests, so a job runs on a
 * stack of its own. Parsing may use a part of it, and the walks over what was
 * parsed, whose frames can be larger, the rest. The part is what Clang has as a
 * program. It bounds time too, since finding a name walks every open scope.
 */
#define CLC_STACK_BYTES        (512u << 20)
#define CLC_PARSER_STACK_BYTES (8u << 20)

/* SPIR's address spaces. */
enum {
   CLC_PRIVATE_SPACE,
   CLC_GLOBAL_SPACE,
   CLC_CONSTANT_SPACE,
   CLC_LOCAL_SPACE,
   CLC_GENERIC_SPACE,
};

/* That of long16, for local pointers to no known type. */
#define CLC_MAX_ALIGNMENT 128

/* The options that still matter after Clang. Bitcode records them. */
enum clc_flag {
   CLC_NO_OPTIMISATION = 1 << 0,
   CLC_CORRECT_ROUNDING = 1 << 1,
   CLC_UNTRACED_BUFFERS = 1 << 2,
};

/* What Clang applies to source, and the reader of SPIR-V to a module. */
enum clc_source_flag {
   CLC_MAD_ENABLE = 1 << 0,
   CLC_NO_SIGNED_ZEROS = 1 << 1,
   CLC_FINITE_MATH = 1 << 2,
   CLC_UNSAFE_MATH = 1 << 3,
   CLC_UNIFORM_GROUPS = 1 << 4,
};

struct clc_options {
   const char **clang_args;
   unsigned num_clang_args;

   unsigned flags, source_flags;
   bool create_library;
};

struct clc_job {
   const struct cruller_request *request;
   struct cruller_result *result;

   /* The caller's ralloc context, and one that ends with the job. */
   void *result_ctx, *mem_ctx;

   struct clc_options options;

   LLVMContextRef context;
   LLVMModuleRef module;

   /* The builtin library, once it is needed. Its bodies are read on demand. */
   LLVMModuleRef library;
};

/* Logs the message, and returns false. */
bool clc_error(struct clc_job *job, const char *format, ...) PRINTFLIKE(2, 3);

/* Runs the work on its own stack. False, with the cause in the log, if it was
 * abandoned: LLVM's objects are then in no state to be used or freed.
 */
bool clc_run_guarded(struct clc_job *job, void (*work)(void *), void *data);

/* Rehearses the reading of so many bytes of bitcode in a child process. False,
 * with the cause in the log, if the work logs an error there, crashes, or takes
 * more time or memory than the size explains. True if there can be no child.
 */
bool clc_survives_reading(struct clc_job *job, void (*work)(void *), void *data,
                          size_t size);

/* Fills job->options. */
bool clc_parse_options(struct clc_job *job);

/* NULL on failure. */
LLVMModuleRef clc_compile_source(struct clc_job *job,
                                 const struct cruller_input *source);

LLVMContextRef clc_create_context(void);

/* Refuses the bitcode of a later LLVM, which this one might misread. */
bool clc_check_producer(struct clc_job *job,
                        const struct cruller_input *bitcode);

/* Makes pointers of images, samplers and OpenCL's other opaque types. */
void clc_lower_target_types(LLVMModuleRef module);

/* Clang leaves the constant arrays of a struct's initialiser in the private
 * space, and writable. This makes constants of them.
 */
void clc_mend_initialisers(LLVMModuleRef module);

/* Makes job->module of all the inputs. */
enum cruller_status clc_link_inputs(struct clc_job *job);

/* Gives the binary job->module as its bitcode. */
void clc_write_bitcode(struct clc_job *job, struct cruller_binary *binary);

/* Renames the program's own functions that have a name of the library's, so
 * that they do not stand in for it within other builtins.
 */
void clc_library_reserve_names(struct clc_job *job);

/* Declares a function of the library in job->module. NULL if it has none of
 * that name.
 */
LLVMValueRef clc_library_declare(struct clc_job *job, const char *name);

/* The instructions in the function that was so declared, or else zero. */
unsigned clc_library_size(LLVMValueRef declaration);

/* Gives such a declaration its body. */
void clc_library_define(struct clc_job *job, LLVMValueRef declaration);

/* Makes a function a declaration again. */
void clc_delete_body(LLVMValueRef function);

/* A pure function neither reads nor writes memory. */
bool clc_is_pure(LLVMValueRef function);
void clc_set_pure(LLVMValueRef function);

/* Defines the builtins that the module calls. Large pure functions of the
 * library are optimised already, so they can wait until the optimiser is done,
 * which meanwhile merges and moves their calls whole.
 */
void clc_define_builtins(struct clc_job *job, bool large_ones_too);

/* Makes kernels of the blocks that are enqueued, and numbers them. */
bool clc_lower_blocks(struct clc_job *job);

/* Says whether the address space of any generic pointer became known. */
bool clc_resolve_address_tags(LLVMValueRef function);

/* Keeps the optimiser from assuming that no integer is divided by zero. */
void clc_hide_divisors(LLVMModuleRef module);
bool clc_hides_divisor(LLVMValueRef function);

/* Those that are harmless, or all. Says whether there were any. */
bool clc_reveal_divisors(LLVMValueRef function, bool all);

/* Around InstCombine, which would lose the signs of zeros. */
void clc_hide_comparisons(LLVMValueRef function);
void clc_reveal_comparisons(LLVMValueRef function);

/* Leaves no function defined but the kernels. */
bool clc_inline_all(struct clc_job *job, bool tidy_first);

/* Rewrites the divisions, remainders and square roots that Gen lacks, and says
 * whether there were any. Until the last time, it keeps what it can in a form
 * that LLVM folds.
 */
bool clc_lower_arithmetic(struct clc_job *job, LLVMValueRef function,
                          bool last_time);

/* Whether fast-math options let this call or division be inexact. */
bool clc_may_approximate(LLVMValueRef instruction);

/* The bits that an integer needs, as far as it is known. */
unsigned clc_significant_bits(LLVMModuleRef module, LLVMValueRef value);

void clc_promote_variables(LLVMValueRef function);

/* Says whether it did any. Their cases stay behind, unreachable. */
bool clc_flatten_switches(LLVMValueRef function);

/* The cheap clean-up that is worth doing before functions are copied. */
void clc_tidy(struct clc_job *job, LLVMValueRef function);

void clc_optimise(struct clc_job *job);

/* Turns an index's "or" back into a sum where no bits can carry. */
void clc_restore_sums(LLVMValueRef kernel);

#ifdef __cplusplus
}
#endif
