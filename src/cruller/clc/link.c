/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads or compiles each input of a request, and links them into the one module
 * that a binary stores.
 */

#include <stdlib.h>
#include <string.h>

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>

#include "util/crc32.h"
#include "util/ralloc.h"

#include "cruller/spirv/spirv_read.h"

#include "clc.h"
#include "spir.h"

#define TRIPLE "spir64-unknown-unknown"

/* SPIR's, and native integers, which keep LLVM from widening to 64 bits. */
#define DATA_LAYOUT                                                            \
   "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-"  \
   "v1024:1024-n16:32"

/* Linking gathers every input's flags in this list. */
#define FLAGS_METADATA "cruller.flags"

/* Our bitcode ends with its checksum, in bytes that LLVM's reader ignores. */
void
clc_write_bitcode(struct clc_job *job, struct cruller_binary *binary)
{
   LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(job->module);
   const size_t size = LLVMGetBufferSize(buffer);
   const uint32_t checksum = util_hash_crc32(LLVMGetBufferStart(buffer), size);

   binary->bitcode_size = size + sizeof(checksum);
   binary->bitcode = ralloc_size(binary, binary->bitcode_size);
   memcpy(binary->bitcode, LLVMGetBufferStart(buffer), size);
   memcpy((char *)binary->bitcode + size, &checksum, sizeof(checksum));
   LLVMDisposeMemoryBuffer(buffer);
}

static bool
is_as_we_wrote_it(const struct cruller_input *bitcode)
{
   uint32_t checksum;

   if (bitcode->size <= sizeof(checksum))
      return false;

   const size_t size = bitcode->size - sizeof(checksum);
   memcpy(&checksum, (const char *)bitcode->data + size, sizeof(checksum));
   return checksum == util_hash_crc32(bitcode->data, size);
}

static LLVMModuleRef
parse_module(struct clc_job *job, const struct cruller_input *input)
{
   if (input->kind == CRULLER_INPUT_BITCODE && !clc_check_producer(job, input))
      return NULL;

   LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      input->data, input->size, input->name ? input->name : "<input>");
   LLVMModuleRef module = NULL;
   char *message = NULL;
   bool failed;

   if (input->kind == CRULLER_INPUT_BITCODE) {
      failed = LLVMParseBitcodeInContext2(job->context, buffer, &module);
      LLVMDisposeMemoryBuffer(buffer);
   } else {
      failed = LLVMParseIRInContext(job->context, buffer, &module, &message);
   }

   if (!failed)
      failed = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);

   if (failed) {
      clc_error(job, "the input is not valid LLVM IR%s%s", message ? ":\n" : "",
                message ? message : "");
   } else {
      const char *triple = LLVMGetTarget(module);

      if (*triple && strncmp(triple, "spir64", strlen("spir64")) != 0)
         failed = !clc_error(job, "the input is for %s, not spir64", triple);
   }

   LLVMDisposeMessage(message);
   if (failed && module)
      LLVMDisposeModule(module);
   if (failed)
      return NULL;

   clc_upgrade_spir(module);
   return module;
}

struct rehearsal {
   struct clc_job *job;
   const struct cruller_input *input;
};

/* Writing, printing and freeing a module visit parts that the verifier does
 * not. */
static void
rehearse(void *data)
{
   const struct rehearsal *rehearsal = data;
   LLVMModuleRef module = parse_module(rehearsal->job, rehearsal->input);

   if (module) {
      LLVMDisposeMemoryBuffer(LLVMWriteBitcodeToMemoryBuffer(module));
      if (rehearsal->job->request->dump)
         LLVMDisposeMessage(LLVMPrintModuleToString(module));
      LLVMContextDispose(rehearsal->job->context);
   }
}

static LLVMModuleRef
read_module(struct clc_job *job, const struct cruller_input *input)
{
   struct rehearsal rehearsal = {job, input};

   if (input->kind == CRULLER_INPUT_BITCODE && !is_as_we_wrote_it(input) &&
       !clc_survives_reading(job, rehearse, &rehearsal, input->size))
      return NULL;

   return parse_module(job, input);
}

static LLVMModuleRef
read_spirv(struct clc_job *job, const struct cruller_input *input)
{
   LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", job->context);

   LLVMSetDataLayout(module, DATA_LAYOUT);
   return spirv_read(job, input, module) ? module : NULL;
}

static unsigned
recorded_flags(struct clc_job *job)
{
   const unsigned count =
      LLVMGetNamedMetadataNumOperands(job->module, FLAGS_METADATA);
   LLVMValueRef *nodes = calloc(count + 1, sizeof(*nodes));
   unsigned flags = 0;

   LLVMGetNamedMetadataOperands(job->module, FLAGS_METADATA, nodes);
   for (unsigned i = 0; i < count; i++) {
      LLVMValueRef value = NULL;

      if (LLVMGetMDNodeNumOperands(nodes[i]) == 1)
         LLVMGetMDNodeOperands(nodes[i], &value);
      if (value && LLVMIsAConstantInt(value))
         flags |= LLVMConstIntGetZExtValue(value);
   }

   free(nodes);
   return flags;
}

static void
merge_flags(struct clc_job *job)
{
   const unsigned recorded = recorded_flags(job);

   job->options.flags |= recorded;
   if (job->options.flags == recorded)
      return;

   LLVMValueRef flags = LLVMConstInt(LLVMInt32TypeInContext(job->context),
                                     job->options.flags, false);
   LLVMAddNamedMetadataOperand(job->module, FLAGS_METADATA,
                               LLVMMDNodeInContext(job->context, &flags, 1));
}

enum cruller_status
clc_link_inputs(struct clc_job *job)
{
   for (unsigned i = 0; i < job->request->num_inputs; i++) {
      const struct cruller_input *input = &job->request->inputs[i];
      const bool is_source = input->kind == CRULLER_INPUT_SOURCE;
      const bool is_spirv = input->kind == CRULLER_INPUT_SPIRV;

      if (input->kind == CRULLER_INPUT_HEADER)
         continue;

      LLVMModuleRef module = is_source  ? clc_compile_source(job, input)
                             : is_spirv ? read_spirv(job, input)
                                        : read_module(job, input);
      if (!module) {
         return is_source || is_spirv ? CRULLER_BUILD_FAILED
                                      : CRULLER_INVALID_BINARY;
      }

      clc_lower_target_types(module);
      clc_mend_initialisers(module);
      LLVMSetTarget(module, TRIPLE);
      LLVMSetDataLayout(module, DATA_LAYOUT);

      if (!job->module)
         job->module = module;
      else if (LLVMLinkModules2(job->module, module))
         return CRULLER_BUILD_FAILED;
   }

   if (!job->module) {
      clc_error(job, "there is nothing to build");
      return CRULLER_BUILD_FAILED;
   }

   merge_flags(job);
   return CRULLER_SUCCESS;
}
