/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the translator's files share.
 *
 * An LLVM value is an array of scalar NIR values, its "parts": the elements of
 * vectors and the members of aggregates in order, and the words of wide
 * integers. A pointer is one part, whose meaning its base gives.
 */

#pragma once

#include <setjmp.h>

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "cruller/builtins/address_tags.h"
#include "nir_builder.h"
#include "translate.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

enum address_space {
   ADDRESS_SPACE_PRIVATE,
   ADDRESS_SPACE_GLOBAL,
   ADDRESS_SPACE_CONSTANT,
   ADDRESS_SPACE_LOCAL,
   ADDRESS_SPACE_GENERIC,
};

enum base_kind {
   /* Made from undef alone, so that any base will do. */
   BASE_ANY,

   /* The generic NULL, which fits any space but no one buffer. */
   BASE_NULL,

   /* The pointer is a 64-bit address. */
   BASE_GLOBAL,

   /* The pointer is a 32-bit offset. */
   BASE_BUFFER,
   BASE_CONSTANTS,
   BASE_VARIABLES,
   BASE_INPUT,
   BASE_LOCAL,
   BASE_PRIVATE,

   /* An image or sampler: its argument's index, or HANDLE_LITERAL and flags. */
   BASE_HANDLE,

   /* A generic pointer that was not traced: an address with a tag. */
   BASE_GENERIC,
};

#define HANDLE_LITERAL 0x10000

struct base {
   enum base_kind kind;

   /* Of BASE_BUFFER; of BASE_INPUT, the first that the pointer may reach. */
   unsigned arg;

   /* A local or private pointer that came from memory or from an integer keeps
    * its 64 bits until it is used. It may be the copy of a union's other
    * member.
    */
   bool is_whole;
};

static inline bool
base_has_surface(struct base base)
{
   return base.kind == BASE_BUFFER || base.kind == BASE_CONSTANTS ||
          base.kind == BASE_VARIABLES;
}

struct pointer {
   struct base base;
   nir_def *def;

   /* Its type is generic, so its address has a tag whatever the base. */
   bool is_generic;

   /* Those 64 bits, or NULL. The base and the offset are as any other's. */
   nir_def *whole;
};

struct value {
   nir_def **parts;
   struct base base;

   /* Of a phi: one for each part. */
   struct variable *variables;
};

struct translate_module {
   LLVMModuleRef llvm;
   LLVMTargetDataRef layout;
   struct cruller_program *program;

   /* Of each kernel. */
   LLVMValueRef *functions;

   /* Global variable -> offset in the constants. */
   struct hash_table *constants;
};

struct translator {
   struct translate_module *module;
   LLVMTargetDataRef layout;
   struct cruller_target target;

   struct cruller_kernel *kernel;
   LLVMValueRef function, instruction;
   nir_builder *b;

   /* Both are freed when the translation ends. */
   void *mem_ctx;
   linear_ctx *arena;

   /* Instruction or argument -> struct value. */
   struct hash_table *values;

   /* Global variable -> offset in SLM. */
   struct hash_table *locals;

   /* For each argument that is a BASE_INPUT, the last that it stands for. */
   unsigned *last_input;

   /* A bit for each tag that an address can have; zero until it is needed. */
   unsigned generic_tags;

   /* For each argument, whether its address is made for any use. */
   bool *escapes;

   /* Constant expression -> parts, while one that holds it is translated. */
   struct hash_table *subexpressions;

   bool writes_untraced;
   unsigned line;

   char **log;
   jmp_buf failure;
};

#define translate_array(t, type, count)                                        \
   linear_zalloc_array((t)->arena, type, MAX2(count, 1))

#define translate_foreach_instruction(instruction, block)                      \
   for (LLVMValueRef instruction = LLVMGetFirstInstruction(block);             \
        instruction; instruction = LLVMGetNextInstruction(instruction))

#define translate_foreach_block(block, function)                               \
   for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;     \
        block = LLVMGetNextBasicBlock(block))

#define translate_foreach_use(use, value)                                      \
   for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

static inline bool
type_is_pointer(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static inline enum address_space
type_space(LLVMTypeRef pointer)
{
   return LLVMGetPointerAddressSpace(pointer);
}

static inline bool
type_is_vector(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

/* These two take a scalar as a vector of one. */
static inline unsigned
type_length(LLVMTypeRef type)
{
   return type_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

static inline LLVMTypeRef
type_element(LLVMTypeRef type)
{
   return type_is_vector(type) ? LLVMGetElementType(type) : type;
}

static inline LLVMTypeRef
operand_type(LLVMValueRef user, unsigned index)
{
   return LLVMTypeOf(LLVMGetOperand(user, index));
}

static inline const char *
value_name(LLVMValueRef value)
{
   size_t length;
   const char *name = LLVMGetValueName2(value, &length);
   return length ? name : "";
}

/* Of an instruction or constant expression; zero for any other value. */
static inline LLVMOpcode
value_opcode(LLVMValueRef value)
{
   return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                     : LLVMGetInstructionOpcode(value);
}

/* Of the function that a call names; empty for any other value. */
static inline const char *
callee_name(LLVMValueRef value)
{
   return LLVMIsACallInst(value) ? value_name(LLVMGetCalledValue(value)) : "";
}

static inline bool
starts_with(const char *string, const char *prefix)
{
   return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Not always the block in which the cursor was when the loop was added. */
static inline nir_block *
block_before(nir_loop *loop)
{
   return nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node));
}

/* translate.c */
NORETURN void translate_fail(struct translator *t, const char *format, ...)
   PRINTFLIKE(2, 3);
NORETURN void translate_unsupported(struct translator *t, LLVMValueRef value);
unsigned translate_binding(struct translator *t, enum cruller_binding_kind kind,
                           unsigned arg);

/* arguments.c */
void translate_describe_kernel(struct translator *t);
void translate_arguments(struct translator *t);
LLVMAttributeRef translate_arg_attribute(LLVMValueRef function, unsigned arg,
                                         const char *name);
nir_def *translate_load_input(nir_builder *b, unsigned offset,
                              unsigned bit_size);

#define translate_load_sysval(b, field)                                        \
   translate_load_input(b, offsetof(struct cruller_sysvals, field),            \
                        8 * sizeof(((struct cruller_sysvals *)0)->field))

/* struct_arguments.c */
void translate_trace_struct_arguments(struct translator *t);
nir_def *translate_struct_argument(struct translator *t, unsigned index);

/* constant_data.c */
void translate_constant_data(struct translator *t);
bool translate_locate_constant(struct translator *t, LLVMValueRef pointer,
                               uint32_t *offset);
uint32_t translate_constant_word(LLVMValueRef scalar, unsigned index);

/* allocations.c */
unsigned translate_place_local(struct translator *t, LLVMValueRef variable);
unsigned translate_place_private(struct translator *t, uint64_t size,
                                 unsigned alignment);
unsigned translate_place_alloca(struct translator *t, LLVMValueRef alloca);

/* values.c */
unsigned type_width(struct translator *t, LLVMTypeRef type);
unsigned type_num_members(LLVMTypeRef type);
LLVMTypeRef type_member(LLVMTypeRef type, unsigned index);
uint64_t type_member_offset(struct translator *t, LLVMTypeRef type,
                            unsigned index);
unsigned type_num_parts(struct translator *t, LLVMTypeRef type);
nir_def **translate_parts(struct translator *t, unsigned count);
nir_def **translate_single(struct translator *t, nir_def *def);
nir_def **translate_zero(struct translator *t, LLVMTypeRef type);
struct value *translate_value(struct translator *t, LLVMValueRef value);
nir_def **translate_get(struct translator *t, LLVMValueRef value);
nir_def **translate_operand(struct translator *t, LLVMValueRef user,
                            unsigned index);

/* choices.c */
struct util_dynarray translate_choices(struct translator *t,
                                       LLVMValueRef value);

/* Emits the code for one of the numbers. Its result may be NULL. */
typedef nir_def *translate_case(struct translator *t, uint32_t number,
                                void *data);

nir_def *translate_each_case(struct translator *t, nir_def *subject,
                             const struct util_dynarray *numbers,
                             translate_case *emit, void *data);

/* pointers.c */
void pointer_trace(struct translator *t);
bool pointer_is_derived(LLVMValueRef value);
bool pointer_is_sampler_literal(LLVMValueRef value);
struct pointer pointer_get(struct translator *t, LLVMValueRef value);
nir_def *pointer_get_as(struct translator *t, LLVMValueRef value,
                        LLVMValueRef user);
unsigned pointer_bit_size(struct translator *t, LLVMValueRef value);
nir_def *pointer_derive(struct translator *t, LLVMValueRef value);
nir_def *pointer_address(struct translator *t, struct pointer pointer);
nir_def *pointer_escape(struct translator *t, struct pointer pointer);
nir_def *pointer_in_base(struct translator *t, struct base base,
                         nir_def *address);
nir_def *pointer_compare(struct translator *t, LLVMIntPredicate predicate,
                         LLVMValueRef left, LLVMValueRef right);

/* memory.c */
struct access {
   struct pointer pointer;

   /* Of the pointer, before the offset is added. */
   unsigned alignment;
   unsigned offset;
   bool is_volatile;

   /* A sub-group's, in a buffer or at a global address. */
   bool is_block;
};

nir_def *memory_load(struct translator *t, struct access access,
                     unsigned num_components, unsigned bit_size);
void memory_store(struct translator *t, struct access access, nir_def *data);
nir_def **memory_load_type(struct translator *t, struct access access,
                           LLVMTypeRef type);
nir_def *memory_atomic(struct translator *t, struct pointer pointer,
                       nir_atomic_op op, nir_def *data, nir_def *data2);
nir_def **translate_memory_instruction(struct translator *t,
                                       LLVMValueRef instruction);
void memory_mark_reorderable(struct translator *t);

/* generic_memory.c: those of memory.c, for BASE_GENERIC. */
nir_def *generic_load(struct translator *t, struct access access,
                      unsigned num_components, unsigned bit_size);
void generic_store(struct translator *t, struct access access, nir_def *data);
nir_def *generic_atomic(struct translator *t, struct pointer pointer,
                        nir_atomic_op op, nir_def *data, nir_def *data2);

/* copy_memory.c */
void memory_copy(struct translator *t, struct access to, struct access from,
                 nir_def *size);
void translate_memory_intrinsic(struct translator *t, LLVMValueRef call);

/* instructions.c */
nir_def **translate_expression(struct translator *t, LLVMValueRef value);
void translate_instruction(struct translator *t, LLVMValueRef instruction);

/* floats.c */
void translate_float_mode(struct translator *t, LLVMValueRef instruction);
nir_def *float_resize(struct translator *t, nir_def *value, unsigned bit_size);
nir_def **translate_float_expression(struct translator *t, LLVMValueRef value);
nir_def **translate_float_intrinsic(struct translator *t, LLVMValueRef call);

/* integer_intrinsics.c */
nir_def **translate_integer_intrinsic(struct translator *t, LLVMValueRef call);

/* calls.c */
bool intrinsic_is(const char *name, const char *stem);
bool translate_is_hint(LLVMValueRef instruction);
bool translate_is_barrier(LLVMValueRef instruction);
nir_def **translate_call(struct translator *t, LLVMValueRef call);

/* Fails unless the argument is an integer; gives it 32 bits. */
nir_def *translate_number(struct translator *t, LLVMValueRef call,
                          unsigned index);

/* The builtins take their call and a number that tells them apart. */
typedef nir_def **translate_builtin(struct translator *t, LLVMValueRef call,
                                    unsigned which);

/* synchronization.c: an atomic's number is its nir_atomic_op and these. */
#define ATOMIC_NEGATED 0x100
#define ATOMIC_BY_ONE  0x200

translate_builtin translate_atomic;
translate_builtin translate_barrier;
translate_builtin translate_fence;

/* work_items.c */
enum work_item_query {
   QUERY_WORK_DIM,
   QUERY_GLOBAL_LINEAR_ID,
   QUERY_LOCAL_LINEAR_ID,
   QUERY_GLOBAL_ID,
   QUERY_LOCAL_ID,
   QUERY_GROUP_ID,
   QUERY_GLOBAL_OFFSET,
   QUERY_GLOBAL_SIZE,
   QUERY_LOCAL_SIZE,
   QUERY_ENQUEUED_LOCAL_SIZE,
   QUERY_NUM_GROUPS,
};

nir_def *work_item_query(struct translator *t, enum work_item_query which,
                         unsigned dimension);

translate_builtin translate_work_item_query;

/* Its number is the offset of a field of struct cruller_sysvals. */
translate_builtin translate_enqueue_value;

/* generic_memory.c */
translate_builtin translate_address_tag;

/* images.c */
enum image_query {
   IMAGE_WIDTH,
   IMAGE_HEIGHT,
   IMAGE_DEPTH,
   IMAGE_ARRAY_SIZE,
   IMAGE_CHANNEL_ORDER,
   IMAGE_CHANNEL_DATA_TYPE,
   IMAGE_DIMENSIONS,
};

translate_builtin translate_read_image;
translate_builtin translate_write_image;
translate_builtin translate_image_query;

/* printf.c */
translate_builtin translate_printf;

/* structurize.c */
void translate_body(struct translator *t);

/* Passes on the NIR: narrow_integers.c and sampler_errata.c. */
bool translate_narrow_integers(nir_shader *nir);
bool translate_sampler_errata(nir_shader *nir,
                              const struct cruller_kernel *kernel);
