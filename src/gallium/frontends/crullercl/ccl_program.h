/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Programs and kernels. */

#pragma once

#include "util/simple_mtx.h"

#include "ccl_device_queue.h"

/* What one build, compile or link leaves: a ralloc tree. Launches hold it, and
 * its program, so that the program can be built again while they run.
 */
struct ccl_build {
   struct ccl_object object;
   cl_context context;

   cl_build_status status;
   char *options, *log;
   struct cruller_binary *binary;

   /* The driver's, for an executable that is built. */
   void *state;

   /* NULL until ccl_untraced_build() is first asked for it. */
   struct ccl_build *untraced;

   /* In that form: the original's, which the application has been told. */
   uint8_t *simd_widths;
   unsigned num_simd_widths;
};

struct _cl_program {
   struct ccl_object object;
   cl_context context;

   /* What the application gave: one of the three, or none after a link. */
   char *source;
   size_t source_size;
   struct cruller_binary *given_binary;
   void *il;
   size_t il_size;

   /* Guards the rest. It is not held while the compiler runs. */
   simple_mtx_t lock;
   bool building;

   /* The IL's words, as specialised so far. NULL if the IL is SPIR. */
   uint32_t *spirv;

   /* NULL before the first. It stays while there are kernels. */
   struct ccl_build *build;
   unsigned num_kernels;
};

/* What clSetKernelArg() was last given. A value's bytes are kept apart. */
struct ccl_argument {
   bool is_set, is_svm;
   union {
      /* Not held: the API leaves that to the application. */
      struct {
         cl_mem memory;
         uint64_t serial;
      };

      size_t local_size;
      uint32_t sampler;
      struct ccl_queue_name queue;
      const void *svm_pointer;
   };
};

struct _cl_kernel {
   struct ccl_object object;
   cl_program program;

   const struct cruller_kernel *info;
   unsigned index;
   unsigned max_group_size;

   /* Guards the arguments. Values lie where the input block has them. */
   simple_mtx_t lock;
   uint8_t *values;

   /* It was given CL_KERNEL_EXEC_INFO_SVM_PTRS. Programs often name too few,
    * so it may then reach every allocation.
    */
   bool reaches_svm;

   struct ccl_argument arguments[];
};

cl_program ccl_program_create(cl_context context);

/* Programs take kernels from a binary without building it, as other drivers
 * let them. That works if its machine code is ours.
 */
cl_int ccl_load_given_binary(cl_program program);

/* An executable built again for arguments that point into the middle of a
 * buffer, which a surface cannot describe. It shares the build's variables and
 * lives as long. NULL on failure.
 */
const struct ccl_build *ccl_untraced_build(cl_program program);

/* Those that the application sees. */
static inline unsigned
ccl_num_kernels(const struct cruller_program *executable)
{
   return executable->num_kernels - executable->num_blocks;
}

/* The device's queries that list its ILs. */
cl_int ccl_answer_ils(struct ccl_query query, cl_device_info name);

/* Whether what clCreateProgramWithBinary() is given is LLVM's bitcode. */
bool ccl_is_spir(const unsigned char *binary, size_t size);

/* What the compiler gets of a program's IL. False if memory ran out. */
bool ccl_il_input(void *mem_ctx, cl_program program,
                  struct cruller_input *input);

/* With the program's lock. Each may return NULL. */
const struct cruller_binary *ccl_program_binary(cl_program program);
const struct cruller_program *ccl_program_executable(cl_program program);

/* With the kernel's lock. Saturates past the device's limit. */
uint64_t ccl_kernel_local_size(cl_kernel kernel);
