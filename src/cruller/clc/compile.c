/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The compiler module's entry point: the whole way from inputs to a binary. */

#include <stdarg.h>
#include <stdio.h>

#include <llvm-c/Analysis.h>

#include "compiler/glsl_types.h"
#include "nir_serialize.h"
#include "util/ralloc.h"

#include "cruller/compiler/gen_compile.h"
#include "cruller/translate/gallium_nir.h"
#include "cruller/translate/translate.h"
#include "cruller/util/cruller_debug.h"

#include "clc.h"
#include "spir.h"

bool
clc_error(struct clc_job *job, const char *format, ...)
{
   va_list args;

   ralloc_strcat(&job->result->log, "error: ");
   va_start(args, format);
   ralloc_vasprintf_append(&job->result->log, format, args);
   va_end(args);
   ralloc_strcat(&job->result->log, "\n");
   return false;
}

/* Without a handler, LLVM prints its diagnostics and exits on an error. */
static void
log_diagnostic(LLVMDiagnosticInfoRef info, void *job)
{
   if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
      return;

   char *description = LLVMGetDiagInfoDescription(info);
   clc_error(job, "%s", description);
   LLVMDisposeMessage(description);
}

static void
create_context(struct clc_job *job)
{
   bool keep_names = job->request->dump || CRULLER_DEBUG(LLVM);

   for (unsigned i = 0; i < job->request->num_inputs; i++)
      keep_names |= job->request->inputs[i].kind == CRULLER_INPUT_LLVM_TEXT;

   job->context = clc_create_context();
   LLVMContextSetDiscardValueNames(job->context, !keep_names);
   LLVMContextSetDiagnosticHandler(job->context, log_diagnostic, job);
}

static void
dump_module(struct clc_job *job)
{
   const bool requested = job->request->dump & CRULLER_DUMP_LLVM;

   if (!requested && !CRULLER_DEBUG(LLVM))
      return;

   char *text = LLVMPrintModuleToString(job->module);
   if (requested)
      ralloc_strcat(&job->result->dump, text);
   else
      fputs(text, stderr);
   LLVMDisposeMessage(text);
}

static bool
validate_module(struct clc_job *job)
{
   char *message = NULL;
   const bool broken =
      CRULLER_DEBUG(VALIDATE) &&
      LLVMVerifyModule(job->module, LLVMReturnStatusAction, &message);

   if (broken)
      clc_error(job, "internal: the LLVM module is broken:\n%s", message);
   LLVMDisposeMessage(message);
   return !broken;
}

/* Leaves only kernels, which call only what the translator knows. */
static bool
flatten_module(struct clc_job *job)
{
   clc_library_reserve_names(job);
   if (!clc_lower_blocks(job))
      return false;

   clc_hide_divisors(job->module);
   clc_define_builtins(job, false);
   if (!clc_inline_all(job, true))
      return false;

   clc_optimise(job);
   clc_lower_integer_samplers(job->module);

   /* The library's functions divide too, and divisions become its functions. */
   bool lowered;
   do {
      clc_define_builtins(job, true);
      if (!clc_inline_all(job, false))
         return false;

      lowered = false;
      for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
           function = LLVMGetNextFunction(function))
         lowered |= clc_lower_arithmetic(job, function, true);
   } while (lowered);

   return validate_module(job);
}

static bool
compile_kernel(struct clc_job *job, struct nir_shader *nir,
               struct cruller_program *program, unsigned index)
{
   const struct cruller_request *request = job->request;
   const unsigned dump = request->dump;
   const struct gen_compile_options options = {
      .target = program->target,
      .sub_group_size =
         index < request->num_simd_widths ? request->simd_widths[index] : 0,
      .dump = (dump & CRULLER_DUMP_NIR ? GEN_DUMP_NIR : 0) |
              (dump & CRULLER_DUMP_IR ? GEN_DUMP_IR : 0),
   };

   return gen_compile(&options, nir, program, &program->kernels[index],
                      &job->result->log, &job->result->dump);
}

static bool
generate_code(struct clc_job *job, struct cruller_program *program)
{
   struct cruller_result *result = job->result;
   struct translate_module *module =
      translate_module(job->mem_ctx, job->module, program, &result->log);
   bool compiled = module != NULL;

   for (unsigned i = 0; compiled && i < program->num_kernels; i++) {
      struct nir_shader *nir = translate_kernel(
         module, i, gen_nir_options(program->target), &result->log);

      compiled = nir && compile_kernel(job, nir, program, i);
      ralloc_free(nir);
   }

   return compiled;
}

static enum cruller_status
build_binary(struct clc_job *job)
{
   const enum cruller_status status = clc_link_inputs(job);
   if (status != CRULLER_SUCCESS)
      return status;

   struct cruller_binary *binary = rzalloc(job->mem_ctx, struct cruller_binary);
   binary->type =
      job->options.create_library ? CRULLER_BINARY_LIBRARY : job->request->type;
   clc_write_bitcode(job, binary);

   if (CRULLER_DEBUG(NOOPT))
      job->options.flags |= CLC_NO_OPTIMISATION;

   const bool executable = binary->type == CRULLER_BINARY_EXECUTABLE;
   if (executable && !flatten_module(job))
      return CRULLER_BUILD_FAILED;

   dump_module(job);

   if (executable) {
      binary->program = rzalloc(binary, struct cruller_program);
      binary->program->target = job->request->target;
      binary->program->untraced_buffers =
         job->options.flags & CLC_UNTRACED_BUFFERS;
      if (!generate_code(job, binary->program))
         return CRULLER_BUILD_FAILED;
   }

   ralloc_steal(job->result_ctx, binary);
   job->result->binary = binary;
   return CRULLER_SUCCESS;
}

static enum cruller_status
build_from_nir(struct clc_job *job, const struct cruller_input *input)
{
   struct cruller_binary *binary = rzalloc(job->mem_ctx, struct cruller_binary);
   struct cruller_program *program = rzalloc(binary, struct cruller_program);
   struct blob_reader reader;

   binary->type = CRULLER_BINARY_EXECUTABLE;
   binary->program = program;
   program->target = job->request->target;

   blob_reader_init(&reader, input->data, input->size);
   nir_shader *nir =
      nir_deserialize(job->mem_ctx, gen_nir_options(program->target), &reader);

   if (!translate_gallium_nir(nir, program, &job->result->log) ||
       !compile_kernel(job, nir, program, 0))
      return CRULLER_BUILD_FAILED;

   ralloc_steal(job->result_ctx, binary);
   job->result->binary = binary;
   return CRULLER_SUCCESS;
}

struct run {
   struct clc_job job;
   enum cruller_status status;
};

static void
run_job(void *data)
{
   struct run *run = data;
   const struct cruller_request *request = run->job.request;

   if (request->num_inputs == 1 && request->inputs->kind == CRULLER_INPUT_NIR) {
      run->status = build_from_nir(&run->job, request->inputs);
      return;
   }

   create_context(&run->job);
   run->status = build_binary(&run->job);

   /* The modules go with it. */
   LLVMContextDispose(run->job.context);
}

static enum cruller_status
check_request(struct clc_job *job)
{
   const struct cruller_request *request = job->request;

   if (!clc_parse_options(job))
      return CRULLER_INVALID_OPTIONS;

   for (unsigned i = 0; i < request->num_inputs; i++) {
      const struct cruller_input *input = &request->inputs[i];

      if (input->kind != CRULLER_INPUT_BITCODE &&
          input->size > CLC_MAX_SOURCE_BYTES) {
         clc_error(job, "the source is larger than the limit of %u MiB",
                   CLC_MAX_SOURCE_BYTES >> 20);
         return CRULLER_BUILD_FAILED;
      }

      if (input->kind == CRULLER_INPUT_SOURCE && job->options.create_library) {
         clc_error(job, "-create-library is an option for linking");
         return CRULLER_INVALID_OPTIONS;
      }
   }

   return CRULLER_SUCCESS;
}

PUBLIC enum cruller_status
cruller_compile(const struct cruller_request *request, void *mem_ctx,
                struct cruller_result *result)
{
   struct run run = {
      .job.request = request,
      .job.result = result,
      .job.result_ctx = mem_ctx,
      .job.mem_ctx = ralloc_context(NULL),
   };

   *result = (struct cruller_result){
      .log = ralloc_strdup(mem_ctx, ""),
      .dump = ralloc_strdup(mem_ctx, ""),
   };

   run.status = check_request(&run.job);
   if (run.status == CRULLER_SUCCESS) {
      glsl_type_singleton_init_or_ref();
      if (!clc_run_guarded(&run.job, run_job, &run))
         run.status = CRULLER_BUILD_FAILED;
      glsl_type_singleton_decref();
   }

   ralloc_free(run.job.mem_ctx);
   return run.status;
}
