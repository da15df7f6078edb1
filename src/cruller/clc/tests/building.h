/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Short ways to call the compiler. All memory is on one ralloc context. */

#pragma once

#include <stdlib.h>
#include <sys/stat.h>

#include "util/ralloc.h"

#include "cruller/util/cruller_test.h"

#include "cruller_program.h"

#define SKYLAKE ((struct cruller_target){90})

/* A kernel with this body. */
#define KERNEL(body) "kernel void k(global int *out) {" body "}"

struct built {
   enum cruller_status status;
   struct cruller_result result;
};

static inline struct cruller_input
source_input(const char *text)
{
   return (struct cruller_input){CRULLER_INPUT_SOURCE, NULL, text,
                                 strlen(text)};
}

static inline struct built
build_inputs(void *mem_ctx, struct cruller_target target,
             enum cruller_binary_type type, const struct cruller_input *inputs,
             unsigned num_inputs, const char *options)
{
   const struct cruller_request request = {
      target, type, inputs, num_inputs, options, CRULLER_DUMP_LLVM};
   struct built built;

   built.status = cruller_build(NULL, &request, mem_ctx, &built.result);
   return built;
}

static inline struct built
build_source(void *mem_ctx, const char *source, const char *options)
{
   const struct cruller_input input = source_input(source);

   return build_inputs(mem_ctx, SKYLAKE, CRULLER_BINARY_EXECUTABLE, &input, 1,
                       options);
}

/* The optimised LLVM IR of what must build. */
#define IR_OF(built_)                                                          \
   ({                                                                          \
      const struct built b_ = (built_);                                        \
      CHECK_MSG(b_.status == CRULLER_SUCCESS, "%s", b_.result.log);            \
      b_.result.dump;                                                          \
   })

#define CHECK_FAILS(built_, status_, message)                                  \
   do {                                                                        \
      const struct built b_ = (built_);                                        \
      CHECK_EQ(b_.status, status_);                                            \
      CHECK(!b_.result.binary);                                                \
      CHECK_CONTAINS(b_.result.log, message);                                  \
   } while (0)

static inline void
write_file(const char *path, const char *text)
{
   FILE *file = fopen(path, "w");

   CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Makes an empty folder the current one, until the program ends. */
void enter_scratch_folder(void);
