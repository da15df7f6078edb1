/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Every builtin overload gets a valid body, or is the translator's. The list
 * comes from Clang's opencl-c.h, which the compiler itself never reads.
 */

#include <stdlib.h>

#include <llvm-c/Analysis.h>

#include "util/os_file.h"
#include "util/ralloc.h"

#include "cruller/clc/clc.h"
#include "cruller/translate/translate.h"
#include "cruller/util/cruller_test.h"

/* OpenCL C 1.2 has more than this with the extensions. */
#define MIN_OVERLOADS 11000

static unsigned
count_undefined(LLVMModuleRef module, bool complain)
{
   unsigned count = 0;

   for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
        function = LLVMGetNextFunction(function)) {
      const char *name = LLVMGetValueName2(function, &(size_t){0});

      if (LLVMIsDeclaration(function) && !translate_knows_function(name)) {
         count++;
         CHECK_MSG(!complain, "%s is undefined", name);
      }
   }

   return count;
}

static void
check_overloads(void *data)
{
   struct clc_job *job = data;
   char *message;

   if (!CHECK_MSG(clc_parse_options(job) &&
                     clc_link_inputs(job) == CRULLER_SUCCESS,
                  "%s", job->result->log))
      return;

   CHECK(count_undefined(job->module, false) > MIN_OVERLOADS);
   clc_define_builtins(job, true);
   CHECK_EQ(count_undefined(job->module, true), 0);

   const bool broken =
      LLVMVerifyModule(job->module, LLVMReturnStatusAction, &message);
   CHECK_MSG(!broken, "%s", message);
   LLVMDisposeMessage(message);
}

int
main(int argc, char **argv)
{
   struct cruller_input input = {CRULLER_INPUT_SOURCE};
   void *mem_ctx = ralloc_context(NULL);
   struct cruller_result result = {.log = ralloc_strdup(mem_ctx, "")};
   const struct cruller_request request = {
      .target = {90},
      .inputs = &input,
      .num_inputs = 1,
   };
   struct clc_job job = {&request, &result, mem_ctx, mem_ctx,
                         .context = clc_create_context()};

   input.data = os_read_file(argv[1], &input.size);
   CHECK(input.data && clc_run_guarded(&job, check_overloads, &job));

   LLVMContextDispose(job.context);
   free((void *)input.data);
   ralloc_free(mem_ctx);
   return test_result();
}
