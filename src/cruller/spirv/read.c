/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The reader's steps, and its way out of a module that it cannot take: a
 * message in the log and a long jump.
 */

#include <stdarg.h>

#include <llvm-c/Analysis.h>

#include "compiler/spirv/nir_spirv.h"
#include "spirv_info.h"

#include "cruller_spirv.h"
#include "reader.h"

void
spirv_fail(struct spirv_reader *r, const char *format, ...)
{
   va_list args;

   va_start(args, format);
   clc_error(r->job, "SPIR-V: %s", ralloc_vasprintf(r, format, args));
   va_end(args);
   longjmp(r->failure, 1);
}

static const char *
opcode_name(const struct spirv_instruction *instruction)
{
   const char *name = spirv_op_to_string(instruction->opcode);

   return strncmp(name, "Spv", 3) == 0 ? name + 3 : name;
}

void
spirv_unsupported(struct spirv_reader *r,
                  const struct spirv_instruction *instruction)
{
   spirv_fail(r, "the %s at word %td is not supported",
              opcode_name(instruction), instruction->words - r->words);
}

void
spirv_expect(struct spirv_reader *r,
             const struct spirv_instruction *instruction, bool condition)
{
   if (!condition) {
      spirv_fail(r, "the %s at word %td has wrong operands",
                 opcode_name(instruction), instruction->words - r->words);
   }
}

/* Only a message's second line is of use: the others place it in words that
 * the application never saw.
 */
static void
log_message(void *data, enum nir_spirv_debug_level level, size_t offset,
            const char *message)
{
   const struct spirv_reader *r = data;

   if (level != NIR_SPIRV_DEBUG_LEVEL_ERROR)
      return;

   message += strcspn(message, "\n");
   message += strspn(message, "\n ");
   clc_error(r->job, "SPIR-V: %.*s", (int)strcspn(message, "\n"), message);
}

static void
translate_to_nir(struct spirv_reader *r)
{
   static const nir_shader_compiler_options nir_options = {0};
   const struct spirv_to_nir_options options = {
      .environment = NIR_SPIRV_OPENCL,
      .create_library = true,
      .constant_addr_format = nir_address_format_64bit_global,
      .global_addr_format = nir_address_format_64bit_global,
      .shared_addr_format = nir_address_format_64bit_global,
      .temp_addr_format = nir_address_format_64bit_global,
      .debug = {log_message, r},
      .skip_os_break_in_debug_build = true,
   };
   const struct util_dynarray words = spirv_rewrite(r);
   nir_shader *nir =
      spirv_to_nir(words.data, words.size / sizeof(uint32_t), NULL, 0,
                   MESA_SHADER_KERNEL, NULL, &options, &nir_options);

   if (!nir)
      longjmp(r->failure, 1);
   ralloc_steal(r, nir);

   nir_foreach_function(function, nir) {
      if (function->name[0] != SPIRV_OPERATION_PREFIX)
         r->ids[atoi(function->name)].function = function;
   }
   nir_foreach_variable_in_shader(variable, nir)
      r->ids[atoi(variable->name)].folded = variable->constant_initializer;
}

/* A function may serve several kernels, so one that forbids fusing does so for
 * all. A module without kernels cannot say that it allows it.
 */
static bool
allows_contraction(struct spirv_reader *r)
{
   bool allowed = false;

   spirv_foreach_instruction(instruction, r)
   {
      allowed |= instruction->opcode == SpvOpEntryPoint;
      if (instruction->opcode == SpvOpExecutionMode &&
          instruction->words[2] == SpvExecutionModeContractionOff)
         return false;
   }
   return allowed;
}

static unsigned
default_fast_math(struct spirv_reader *r)
{
   const unsigned flags = r->job->options.source_flags;
   unsigned mode = 0;

   if ((flags & CLC_MAD_ENABLE) || allows_contraction(r))
      mode |= SpvFPFastMathModeAllowContractMask;
   if (flags & CLC_NO_SIGNED_ZEROS)
      mode |= SpvFPFastMathModeNSZMask;
   if (flags & CLC_FINITE_MATH)
      mode |= SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask;
   if (flags & CLC_UNSAFE_MATH) {
      mode |= SpvFPFastMathModeAllowContractMask | SpvFPFastMathModeNSZMask |
              SpvFPFastMathModeAllowRecipMask |
              SpvFPFastMathModeAllowReassocMask;
   }
   return mode;
}

static void
verify(struct spirv_reader *r)
{
   char *message = NULL;
   const bool broken =
      LLVMVerifyModule(r->module, LLVMReturnStatusAction, &message);
   const char *copy = ralloc_strdup(r, message);

   LLVMDisposeMessage(message);
   if (broken)
      spirv_fail(r, "the module is not valid:\n%s", copy);
}

static bool
attempt(struct spirv_reader *r, const struct cruller_input *input)
{
   if (setjmp(r->failure))
      return false;

   if (!cruller_spirv_is_module(input->data, input->size)) {
      spirv_fail(r, "the input is not a whole module of version 1.0 to 1.%u",
                 CRULLER_SPIRV_LAST_MINOR);
   }

   r->words = cruller_spirv_copy(r, input->data, input->size);
   r->num_words = input->size / sizeof(uint32_t);
   spirv_parse(r);
   spirv_check(r);
   translate_to_nir(r);

   r->fast_math = default_fast_math(r);
   spirv_set_fast_math(r->builder, r->fast_math);
   spirv_build_functions(r);
   verify(r);
   return true;
}

bool
spirv_read(struct clc_job *job, const struct cruller_input *input,
           LLVMModuleRef module)
{
   struct spirv_reader *r = rzalloc(job->mem_ctx, struct spirv_reader);

   r->job = job;
   r->arena = linear_context(r);
   r->context = job->context;
   r->module = module;
   r->layout = LLVMGetModuleDataLayout(module);
   r->builder = LLVMCreateBuilderInContext(job->context);
   r->entry_builder = LLVMCreateBuilderInContext(job->context);
   r->structs = _mesa_pointer_hash_table_create(r);
   util_dynarray_init(&r->operations, r);
   util_dynarray_init(&r->pending, r);

   const bool complete = attempt(r, input);

   LLVMDisposeBuilder(r->builder);
   LLVMDisposeBuilder(r->entry_builder);
   ralloc_free(r);
   return complete;
}
