/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Translates hand-made LLVM IR and runs the NIR for one work-item. The expected
 * results come from LLVM's own compiler for the host.
 */

#pragma once

#include <llvm-c/Core.h>

#include "cruller/translate/translate.h"
#include "cruller/util/cruller_test.h"
#include "nir.h"

#define MAX_KERNELS 16

/* A ralloc context. */
struct translation {
   LLVMContextRef context;
   LLVMModuleRef module;
   struct cruller_program *program;
   nir_shader *kernels[MAX_KERNELS];

   /* Empty unless it failed. */
   char *log;
};

/* The passes, if any, run first. Text that is not valid IR ends the test. */
struct translation *translate_text(const char *text, const char *passes,
                                   unsigned verx10);
struct translation *translate_file(const char *folder, const char *name,
                                   const char *passes);

/* The index of a kernel, which must be there. */
unsigned find_kernel(const struct translation *translation, const char *name);

unsigned count_intrinsics(nir_shader *nir, nir_intrinsic_op op);
unsigned count_instructions(nir_shader *nir, nir_instr_type type,
                            unsigned bit_size);
unsigned count_nodes(nir_shader *nir, nir_cf_node_type type);

struct memory {
   /* The input block. A buffer's slot holds its address on the host. */
   uint8_t input[1024];
   uint8_t printf_buffer[1024];
};

/* Returns false if the kernel runs for too long. */
bool interpret(const struct cruller_program *program, unsigned index,
               nir_shader *nir, struct memory *memory);

#define DATA_BYTES 1024

/* Runs a kernel whose only argument is a buffer. */
bool run_on_data(const struct translation *translation, unsigned index,
                 void *data);

/* Checks that each such kernel does what the host's code does, on some random
 * buffers. The module cannot be used afterwards.
 */
bool check_against_host(struct translation *translation, uint64_t seed,
                        unsigned num_runs);
