/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Tells the calls that are left in a kernel apart by name. */

#include <ctype.h>

#include "groups.h"
#include "integers.h"

#define MAX_NAME 64

static const struct builtin {
   const char *name;
   translate_builtin *translate;
   unsigned which;

   /* The fewest that it takes. */
   unsigned num_args;
} builtins[] = {
#define QUERY(name, which, args)                                               \
   {                                                                           \
      "get_" name, translate_work_item_query, which, args                      \
   }
   QUERY("global_id", QUERY_GLOBAL_ID, 1),
   QUERY("local_id", QUERY_LOCAL_ID, 1),
   QUERY("group_id", QUERY_GROUP_ID, 1),
   QUERY("global_offset", QUERY_GLOBAL_OFFSET, 1),
   QUERY("global_size", QUERY_GLOBAL_SIZE, 1),
   QUERY("local_size", QUERY_LOCAL_SIZE, 1),
   QUERY("enqueued_local_size", QUERY_ENQUEUED_LOCAL_SIZE, 1),
   QUERY("num_groups", QUERY_NUM_GROUPS, 1),
   QUERY("work_dim", QUERY_WORK_DIM, 0),
   QUERY("global_linear_id", QUERY_GLOBAL_LINEAR_ID, 0),
   QUERY("local_linear_id", QUERY_LOCAL_LINEAR_ID, 0),
#undef QUERY

   {"barrier", translate_barrier, 0, 1},
   {"work_group_barrier", translate_barrier, 0, 1},
   {"mem_fence", translate_fence, 0, 1},
   {"read_mem_fence", translate_fence, 0, 1},
   {"write_mem_fence", translate_fence, 0, 1},

#define ATOMIC(name, op, args)                                                 \
   {"atomic_" name, translate_atomic, nir_atomic_op_##op, args},               \
   {                                                                           \
      "atom_" name, translate_atomic, nir_atomic_op_##op, args                 \
   }
   ATOMIC("add", iadd, 2),
   ATOMIC("sub", iadd | ATOMIC_NEGATED, 2),
   ATOMIC("inc", iadd | ATOMIC_BY_ONE, 1),
   ATOMIC("dec", iadd | ATOMIC_BY_ONE | ATOMIC_NEGATED, 1),
   ATOMIC("xchg", xchg, 2),
   ATOMIC("cmpxchg", cmpxchg, 3),
   ATOMIC("min", imin, 2),
   ATOMIC("max", imax, 2),
   ATOMIC("and", iand, 2),
   ATOMIC("or", ior, 2),
   ATOMIC("xor", ixor, 2),
#undef ATOMIC

   {"read_imagef", translate_read_image, nir_type_float32, 2},
   {"read_imageh", translate_read_image, nir_type_float32, 2},
   {"read_imagei", translate_read_image, nir_type_int32, 2},
   {"read_imageui", translate_read_image, nir_type_uint32, 2},
   {"write_imagef", translate_write_image, nir_type_float32, 3},
   {"write_imageh", translate_write_image, nir_type_float32, 3},
   {"write_imagei", translate_write_image, nir_type_int32, 3},
   {"write_imageui", translate_write_image, nir_type_uint32, 3},

#define IMAGE(name, which)                                                     \
   {                                                                           \
      "get_image_" name, translate_image_query, which, 1                       \
   }
   IMAGE("width", IMAGE_WIDTH),
   IMAGE("height", IMAGE_HEIGHT),
   IMAGE("depth", IMAGE_DEPTH),
   IMAGE("array_size", IMAGE_ARRAY_SIZE),
   IMAGE("channel_order", IMAGE_CHANNEL_ORDER),
   IMAGE("channel_data_type", IMAGE_CHANNEL_DATA_TYPE),
   IMAGE("dim", IMAGE_DIMENSIONS),
#undef IMAGE

   {"printf", translate_printf, 0, 1},

   {"__translate_address_tag", translate_address_tag, 0, 1},
   {"__translate_queue_memory", translate_enqueue_value,
    offsetof(struct cruller_sysvals, queue_address)},
   {"__translate_launch_id", translate_enqueue_value,
    offsetof(struct cruller_sysvals, launch_id)},
};

/* The name in the source; empty if it is too long to be one of ours. */
static void
demangle(const char *symbol, char name[MAX_NAME])
{
   size_t length = strlen(symbol);

   if (starts_with(symbol, "_Z") && isdigit((unsigned char)symbol[2])) {
      char *rest;
      length = strtoul(symbol + 2, &rest, 10);
      symbol = rest;
   }
   snprintf(name, MAX_NAME, "%.*s", length < MAX_NAME ? (int)length : 0,
            symbol);
}

static const struct builtin *
find_builtin(const char *symbol)
{
   char name[MAX_NAME];

   demangle(symbol, name);
   for (unsigned i = 0; i < ARRAY_SIZE(builtins); i++) {
      if (!strcmp(name, builtins[i].name))
         return &builtins[i];
   }
   return NULL;
}

static translate_builtin *
find_group_function(const char *symbol, unsigned *which)
{
   char name[MAX_NAME];

   demangle(symbol, name);
   return group_find_function(name, which);
}

/* Returns nir_num_opcodes if the symbol is no primitive. */
static nir_op
find_primitive(const char *symbol)
{
   static const char prefix[] = "__cruller_";
   char name[MAX_NAME];

   demangle(symbol, name);
   for (nir_op op = 0; starts_with(name, prefix) && op < nir_num_opcodes;
        op++) {
      if (!strcmp(name + strlen(prefix), nir_op_infos[op].name))
         return op;
   }
   return nir_num_opcodes;
}

bool
translate_knows_function(const char *name)
{
   return starts_with(name, "llvm.") ||
          !strcmp(name, "__translate_sampler_initializer") ||
          find_builtin(name) || find_primitive(name) != nir_num_opcodes ||
          find_group_function(name, &(unsigned){0});
}

/* Whether the name is "llvm.", the stem, and perhaps a suffix. */
bool
intrinsic_is(const char *name, const char *stem)
{
   if (!starts_with(name, "llvm.") || !starts_with(name + 5, stem))
      return false;

   char next = name[5 + strlen(stem)];
   return next == '.' || next == '\0';
}

/* Whether it is a call that does nothing and gives nothing that is used. */
bool
translate_is_hint(LLVMValueRef instruction)
{
   static const char *const hints[] = {
      "dbg",       "lifetime",  "assume",         "experimental.noalias",
      "invariant", "donothing", "sideeffect",     "prefetch",
      "trap",      "debugtrap", "var.annotation",
   };
   const char *name = callee_name(instruction);

   if (!starts_with(name, "llvm.") || LLVMGetFirstUse(instruction))
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(hints); i++) {
      if (intrinsic_is(name, hints[i]))
         return true;
   }
   return false;
}

/* Whether it is a call that work-items must make together. */
bool
translate_is_barrier(LLVMValueRef instruction)
{
   const char *name = callee_name(instruction);

   if (strstr(name, "_group_") && !strstr(name, "get_") &&
       find_group_function(name, &(unsigned){0}))
      return true;

   const struct builtin *builtin =
      strstr(name, "barrier") ? find_builtin(name) : NULL;

   return builtin && builtin->translate == translate_barrier;
}

nir_def *
translate_number(struct translator *t, LLVMValueRef call, unsigned index)
{
   if (LLVMGetTypeKind(operand_type(call, index)) != LLVMIntegerTypeKind)
      translate_unsupported(t, call);

   struct integer number = integer_get(t, LLVMGetOperand(call, index));
   return integer_resize(t, number, 32, false).parts[0];
}

static nir_def *
primitive_element(struct translator *t, LLVMValueRef call, nir_op op,
                  nir_def ***operands, unsigned element)
{
   const nir_op_info *info = &nir_op_infos[op];
   unsigned width = type_width(t, LLVMTypeOf(call)), unsized = 0;
   nir_def *x[NIR_ALU_MAX_INPUTS];

   for (unsigned j = 0; j < info->num_inputs; j++) {
      unsigned size = nir_alu_type_get_type_size(info->input_types[j]);
      bool is_signed =
         nir_alu_type_get_base_type(info->input_types[j]) == nir_type_int;

      x[j] = operands[j][element];
      if (size)
         x[j] = integer_resize(t, integer_from_def(t, x[j]), size, is_signed)
                   .parts[0];
      else if (!unsized)
         unsized = x[j]->bit_size;
      else if (unsized != x[j]->bit_size)
         translate_unsupported(t, call);
   }

   nir_def *result = nir_build_alu_src_arr(t->b, op, x);
   bool is_signed =
      nir_alu_type_get_base_type(info->output_type) == nir_type_int;
   return integer_resize(t, integer_from_def(t, result), width, is_signed)
      .parts[0];
}

static nir_def **
primitive(struct translator *t, LLVMValueRef call, nir_op op)
{
   const nir_op_info *info = &nir_op_infos[op];
   unsigned length = type_length(LLVMTypeOf(call));
   nir_def **operands[NIR_ALU_MAX_INPUTS];
   nir_def **parts = translate_parts(t, length);

   if (LLVMGetNumArgOperands(call) != info->num_inputs ||
       info->output_size > 1 ||
       !integer_is_native(type_width(t, LLVMTypeOf(call))))
      translate_unsupported(t, call);

   for (unsigned j = 0; j < info->num_inputs; j++) {
      LLVMTypeRef type = operand_type(call, j);

      if (type_length(type) != length || info->input_sizes[j] > 1 ||
          !integer_is_native(type_width(t, type)))
         translate_unsupported(t, call);
      operands[j] = translate_operand(t, call, j);
   }

   for (unsigned i = 0; i < length; i++)
      parts[i] = primitive_element(t, call, op, operands, i);
   return parts;
}

static nir_def **
intrinsic(struct translator *t, LLVMValueRef call, const char *name)
{
   if (intrinsic_is(name, "memcpy") || intrinsic_is(name, "memmove") ||
       intrinsic_is(name, "memset")) {
      translate_memory_intrinsic(t, call);
      return NULL;
   }

   if (intrinsic_is(name, "expect") || intrinsic_is(name, "annotation"))
      return translate_operand(t, call, 0);
   if (intrinsic_is(name, "is.constant") || intrinsic_is(name, "invariant"))
      return translate_zero(t, LLVMTypeOf(call));

   nir_def **parts = translate_float_intrinsic(t, call);
   if (!parts)
      parts = translate_integer_intrinsic(t, call);
   if (!parts)
      translate_fail(t, "the intrinsic %s is not supported", name);
   return parts;
}

/* Returns NULL if the call gives no value. */
nir_def **
translate_call(struct translator *t, LLVMValueRef call)
{
   LLVMValueRef callee = LLVMGetCalledValue(call);
   const char *symbol = value_name(callee);
   char name[MAX_NAME];

   if (!LLVMIsAFunction(callee))
      translate_fail(t, "indirect calls and inline assembly are not supported");
   if (LLVMGetIntrinsicID(callee))
      return intrinsic(t, call, symbol);

   const struct builtin *builtin = find_builtin(symbol);
   if (builtin && LLVMGetNumArgOperands(call) >= builtin->num_args)
      return builtin->translate(t, call, builtin->which);

   unsigned which;
   translate_builtin *group_function = find_group_function(symbol, &which);
   if (group_function) {
      t->kernel->ignores_groups = false;
      return group_function(t, call, which);
   }

   nir_op op = find_primitive(symbol);
   if (op != nir_num_opcodes)
      return primitive(t, call, op);

   demangle(symbol, name);
   translate_fail(t,
                  LLVMIsDeclaration(callee)
                     ? "undefined function '%s'"
                     : "cannot inline '%s': recursion is not supported",
                  name[0] ? name : symbol);
}
