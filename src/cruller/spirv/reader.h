/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the SPIR-V reader's files share.
 *
 * spirv_to_nir() folds specialisation constants and translates arithmetic,
 * composites, memory accesses and calls. The rest is an "operation": an
 * instruction that it would expand inexactly, restructure or refuse. Each is
 * shown to it as a call of a function that has no body, and gets its meaning
 * from a handler when the NIR is turned into LLVM IR.
 */

#pragma once

#include <setjmp.h>

#include <llvm-c/Target.h>

#include "compiler/spirv/spirv.h"
#include "nir.h"
#include "util/u_dynarray.h"

#include "fast_math.h"
#include "spirv_read.h"

/* NIR has no aggregates, so a value is taken apart into this many at most. */
#define SPIRV_MAX_MEMBERS 4096

enum spirv_address_space {
   SPIRV_PRIVATE,
   SPIRV_GLOBAL,
   SPIRV_CONSTANT,
   SPIRV_LOCAL,
   SPIRV_GENERIC,
};

struct spirv_instruction {
   SpvOp opcode;
   const uint32_t *words;
   unsigned num_words;

   /* Zero where it has none. */
   uint32_t type, result;

   /* Which of its other words are IDs. */
   uint16_t *id_words;
   unsigned num_ids;
};

struct spirv_decoration {
   const struct spirv_decoration *next;
   SpvDecoration kind;
   const uint32_t *operands;
};

/* A value that a block hands to a phi. */
struct spirv_incoming {
   const struct spirv_incoming *next;
   uint32_t phi, phi_block, value;
};

struct spirv_id {
   const struct spirv_instruction *definition;
   const char *name;
   const struct spirv_decoration *decorations;

   /* Of a type: the scalars and vectors in it, and its levels. */
   uint64_t num_members;
   unsigned depth;

   /* A module's variable or constant that spirv_to_nir() is not shown. */
   bool is_withheld;

   /* Of a label. */
   const struct spirv_incoming *incoming;
   const struct spirv_instruction *loop;

   /* What spirv_to_nir() made of a function, and of an OpSpecConstantOp. */
   nir_function *function;
   const nir_constant *folded;

   LLVMTypeRef type;
   LLVMValueRef value;

   /* The function that has the value, if it is not the module's. */
   LLVMValueRef owner;
};

struct spirv_reader {
   struct clc_job *job;
   linear_ctx *arena;
   jmp_buf failure;

   uint32_t *words;
   size_t num_words;

   /* In one array, so that a function's instructions follow its definition. */
   struct spirv_instruction *instructions;
   unsigned num_instructions;

   struct spirv_id *ids;
   uint32_t num_ids;

   /* Of struct spirv_operation. */
   struct util_dynarray operations;

   /* The IDs of functions that are declared in LLVM and await their body. */
   struct util_dynarray pending;

   /* glsl_type -> LLVMTypeRef. */
   struct hash_table *structs;

   /* Of SpvFPFastMathModeMask: what holds for every instruction. */
   unsigned fast_math;

   LLVMContextRef context;
   LLVMModuleRef module;
   LLVMTargetDataRef layout;
   LLVMBuilderRef builder, entry_builder;
   LLVMValueRef function;
};

struct spirv_operation;

/* Gives the result, if the instruction has one. */
typedef LLVMValueRef spirv_handler(struct spirv_reader *r,
                                   const struct spirv_operation *op);

struct spirv_operation {
   const struct spirv_instruction *instruction;
   spirv_handler *handler;
   uint32_t block;

   /* The operands that are values. A sampled image is two, and a branch ends
    * with its block's incoming list.
    */
   unsigned num_args;
   uint32_t *arg_types;
   LLVMValueRef *args;
};

#define spirv_array(r, type, count)                                            \
   linear_zalloc_array((r)->arena, type, MAX2(count, 1))

#define spirv_foreach_instruction(instruction, r)                              \
   for (const struct spirv_instruction *instruction = (r)->instructions;       \
        instruction < (r)->instructions + (r)->num_instructions;               \
        instruction++)

static inline const char *
spirv_string(const struct spirv_instruction *instruction, unsigned word)
{
   return (const char *)&instruction->words[word];
}

static inline LLVMTypeKind
spirv_kind(LLVMValueRef value)
{
   return LLVMGetTypeKind(LLVMTypeOf(value));
}

static inline LLVMTypeRef
spirv_int_type(struct spirv_reader *r, unsigned bits)
{
   return LLVMIntTypeInContext(r->context, bits);
}

static inline LLVMValueRef
spirv_int(struct spirv_reader *r, uint32_t value)
{
   return LLVMConstInt(spirv_int_type(r, 32), value, false);
}

/* read.c */
NORETURN void spirv_fail(struct spirv_reader *r, const char *format, ...)
   PRINTFLIKE(2, 3);
NORETURN void spirv_unsupported(struct spirv_reader *r,
                                const struct spirv_instruction *instruction);

/* For what the validator lets through. */
void spirv_expect(struct spirv_reader *r,
                  const struct spirv_instruction *instruction, bool condition);

/* module.c */
void spirv_parse(struct spirv_reader *r);
const struct spirv_instruction *spirv_definition(struct spirv_reader *r,
                                                 uint32_t id);
const struct spirv_instruction *spirv_type_of(struct spirv_reader *r,
                                              uint32_t value);

/* The decoration's operands, or NULL. */
const uint32_t *spirv_decoration(struct spirv_reader *r, uint32_t id,
                                 SpvDecoration kind);
bool spirv_has_attribute(struct spirv_reader *r, uint32_t parameter,
                         SpvFunctionParameterAttribute attribute);

/* SpvLinkageTypeMax if it has none; else the name is set. */
SpvLinkageType spirv_linkage(struct spirv_reader *r, uint32_t id,
                             const char **name);

/* Of a pointer or an opaque type; SpvStorageClassMax for any other. */
SpvStorageClass spirv_storage_class(const struct spirv_instruction *type);

/* The type of a composite's member, or zero if it has no such member. */
uint32_t spirv_member_type(struct spirv_reader *r, uint32_t type,
                           uint64_t index);

/* check.c */
void spirv_check(struct spirv_reader *r);

/* rewrite.c: the words that spirv_to_nir() gets. Functions and variables are
 * named by their ID, and operations by their index after this letter.
 */
#define SPIRV_OPERATION_PREFIX 'o'

struct util_dynarray spirv_rewrite(struct spirv_reader *r);

/* types.c */
LLVMTypeRef spirv_type(struct spirv_reader *r, uint32_t id);
LLVMTypeRef spirv_float_type(struct spirv_reader *r, unsigned bits);
unsigned spirv_scalar_bits(struct spirv_reader *r, LLVMTypeRef type);
bool spirv_is_kind(LLVMTypeRef type, LLVMTypeKind element_kind);
bool spirv_is_aggregate(LLVMTypeRef type);
unsigned spirv_num_members(LLVMTypeRef aggregate);
LLVMTypeRef spirv_member(LLVMTypeRef aggregate, unsigned index);
const char *spirv_number_name(bool is_float, bool is_unsigned, unsigned bits);

/* "image2d" and the like. */
const char *spirv_image_name(struct spirv_reader *r,
                             const struct spirv_instruction *type);
SpvAccessQualifier spirv_access(const struct spirv_instruction *type);

/* The same bits as another type. */
LLVMValueRef spirv_retype(struct spirv_reader *r, LLVMValueRef value,
                          LLVMTypeRef type);

/* globals.c */
LLVMValueRef spirv_global(struct spirv_reader *r, uint32_t id);
uint64_t spirv_integer(struct spirv_reader *r, uint32_t id);
LLVMValueRef spirv_constant_from_nir(struct spirv_reader *r,
                                     const nir_const_value *values,
                                     LLVMTypeRef type);
spirv_handler spirv_use_global;

/* work_items.c */
LLVMValueRef spirv_builtin_variable(struct spirv_reader *r, uint32_t id);

/* functions.c */
LLVMValueRef spirv_declare(struct spirv_reader *r, const char *name,
                           LLVMTypeRef type);
LLVMValueRef spirv_function(struct spirv_reader *r, uint32_t id);
void spirv_build_functions(struct spirv_reader *r);

/* kernels.c */
void spirv_describe_kernel(struct spirv_reader *r,
                           const struct spirv_instruction *entry_point,
                           const struct spirv_instruction *definition,
                           LLVMValueRef kernel);

/* from_nir.c and from_nir_alu.c */
void spirv_build_body(struct spirv_reader *r, nir_function *source,
                      LLVMValueRef function);
LLVMValueRef spirv_build_alu(struct spirv_reader *r, const nir_alu_instr *alu,
                             const LLVMValueRef *values);
LLVMValueRef spirv_build_conversion(struct spirv_reader *r,
                                    const nir_intrinsic_instr *conversion,
                                    LLVMValueRef value);

/* Calls one of LLVM's that is overloaded on x. The other operand may be NULL.
 */
LLVMValueRef spirv_intrinsic(struct spirv_reader *r, const char *name,
                             LLVMValueRef x, LLVMValueRef y);

/* mangle.c */
struct spirv_argument {
   LLVMValueRef value;
   bool is_unsigned;

   /* Needed only for a pointer or an opaque type. */
   uint32_t type;

   /* The name of an enumeration, if the integer is one. */
   const char *enumeration;
};

LLVMValueRef spirv_call(struct spirv_reader *r, const char *symbol,
                        LLVMTypeRef result, LLVMValueRef *args,
                        unsigned num_args);
LLVMValueRef spirv_call_builtin(struct spirv_reader *r, const char *name,
                                LLVMTypeRef result,
                                const struct spirv_argument *args,
                                unsigned num_args);

/* Calls a builtin on an operation's arguments. For each, a letter says whether
 * it is (s)igned, (u)nsigned or (-) left out; the last stands for the rest.
 */
LLVMValueRef spirv_forward(struct spirv_reader *r,
                           const struct spirv_operation *op, const char *name,
                           const char *signs);

/* operations.c: NULL for what spirv_to_nir() does. */
spirv_handler *spirv_find_handler(struct spirv_reader *r,
                                  const struct spirv_instruction *instruction);

/* The handlers, by file: control_flow.c, extended.c, images.c,
 * synchronization.c, groups.c and pipes.c.
 */
spirv_handler spirv_label, spirv_phi, spirv_terminator;
spirv_handler spirv_extended;
spirv_handler spirv_read_image, spirv_write_image, spirv_query_image;
spirv_handler spirv_atomic, spirv_barrier, spirv_fence;
spirv_handler spirv_group, spirv_intel_group;
spirv_handler spirv_pipe;

const char *spirv_group_prefix(struct spirv_reader *r,
                               const struct spirv_operation *op);
