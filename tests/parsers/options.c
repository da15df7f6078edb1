/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Build options. The first byte chooses the GPU. */

#include "cruller/clc/clc.h"
#include "parser.h"
#include "util/ralloc.h"

/* Stands in for the compiler module's, which would bring LLVM with it. */
bool
clc_error(struct clc_job *job, const char *format, ...)
{
   va_list args;

   va_start(args, format);
   ralloc_vasprintf_append(&job->result->log, format, args);
   va_end(args);
   return false;
}

void
parser_seeds(parser_take *take)
{
   static const char *const seeds[] = {
      "\5 -D X=1 -DY=\"a b\" -U Z -I \"my dir\" -Iother\\ dir -w -Werror -g",
      "\5-cl-std=CL2.0 -cl-fast-relaxed-math -cl-mad-enable -cl-opt-disable",
      "\2-cl-std=CL3.0\t-create-library\r\n-x spir -spir-std=1.2 -O2 -cl-nv-x",
   };

   for (unsigned i = 0; i < ARRAY_SIZE(seeds); i++)
      take(seeds[i], strlen(seeds[i]));
}

/* With any other, Clang could load a plug-in, write a file or read another. */
static bool
is_harmless(const char *arg)
{
   static const char *const starts[] = {
      "-D", "-U", "-I", "-W", "-cl-", "-debug-info-kind=", "-ffp-contract=",
   };

   for (unsigned i = 0; i < ARRAY_SIZE(starts); i++) {
      if (!strncmp(arg, starts[i], strlen(starts[i])))
         return true;
   }

   return !strcmp(arg, "-w");
}

/* NULL if they are refused. */
static const struct clc_options *
parse(void *mem_ctx, struct cruller_target target, const char *text)
{
   const struct cruller_request request = {.target = target, .options = text};
   struct cruller_result result = {.log = ralloc_strdup(mem_ctx, "")};
   struct clc_job job = {&request, &result, mem_ctx, mem_ctx};
   const bool accepted = clc_parse_options(&job);

   CHECK_EQ(accepted, !result.log[0]);
   return accepted ? ralloc_memdup(mem_ctx, &job.options, sizeof(job.options))
                   : NULL;
}

bool
parser_run(const uint8_t *input, size_t size)
{
   if (!size)
      return false;

   const struct cruller_target target = parser_target(input[0]);
   void *mem_ctx = ralloc_context(NULL);
   const struct clc_options *options = parse(
      mem_ctx, target, ralloc_strndup(mem_ctx, (char *)input + 1, size - 1));

   for (unsigned i = options ? parse(mem_ctx, target, "")->num_clang_args : 0;
        options && i < options->num_clang_args; i++) {
      const char *arg = options->clang_args[i];

      /* Clang takes what follows these for their value. */
      if (CHECK_MSG(is_harmless(arg), "Clang gets '%s'", arg) &&
          strchr("DUI", arg[1]) && !arg[2])
         CHECK(++i < options->num_clang_args);
   }

   ralloc_free(mem_ctx);
   return options;
}
