/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The compiler module: source or an IR in, a binary and a log out.
 *
 * The module holds Clang and LLVM, so it is loaded only when something must be
 * compiled. Drivers call cruller_build() of cruller_program.h, which tries the
 * disk cache first.
 */

#pragma once

#include <stddef.h>

#include "cruller/program.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The values of cl_program_binary_type. */
enum cruller_binary_type {
   CRULLER_BINARY_OBJECT = 1,
   CRULLER_BINARY_LIBRARY = 2,
   CRULLER_BINARY_EXECUTABLE = 4,
};

/* One ralloc tree. */
struct cruller_binary {
   enum cruller_binary_type type;

   /* Not optimised, and without the builtins. It records its build options. */
   void *bitcode;
   size_t bitcode_size;

   /* An executable's machine code. NULL in one that was stored by another
    * release or for another target: build it again from the bitcode.
    */
   struct cruller_program *program;
};

enum cruller_input_kind {
   /* OpenCL C. */
   CRULLER_INPUT_SOURCE,

   /* A file that the sources may include by its name. */
   CRULLER_INPUT_HEADER,

   /* LLVM IR for spir64, with the builtins not yet linked. */
   CRULLER_INPUT_BITCODE,
   CRULLER_INPUT_LLVM_TEXT,

   /* A module, whose specialisation constants keep their defaults. */
   CRULLER_INPUT_SPIRV,

   /* A kernel that is lowered as by Rusticl, from nir_serialize(). It is the
    * only input of an executable, which has no bitcode. The arguments are
    * constant buffer 0 as one value, then the textures, images and samplers in
    * the order of their slots.
    */
   CRULLER_INPUT_NIR,
};

struct cruller_input {
   enum cruller_input_kind kind;

   /* Only a header needs one. Others appear in messages. */
   const char *name;

   /* Text needs no terminator. */
   const void *data;
   size_t size;
};

enum cruller_dump {
   CRULLER_DUMP_LLVM = 1 << 0,
   CRULLER_DUMP_NIR = 1 << 1,
   CRULLER_DUMP_IR = 1 << 2,
};

/* Every source is compiled, and linked with every other input:
 *
 *    clBuildProgram     a source, or a binary's bitcode, to an executable
 *    clCompileProgram   a source and its headers to an object
 *    clLinkProgram      bitcode to an executable, or to a library if the
 *                       options hold -create-library
 */
struct cruller_request {
   struct cruller_target target;
   enum cruller_binary_type type;

   const struct cruller_input *inputs;
   unsigned num_inputs;

   /* As the application gave them; may be NULL. */
   const char *options;

   /* Of enum cruller_dump. */
   unsigned dump;

   /* For another form of a program: the SIMD width of each of its kernels.
    * Those that can tell theirs keep it.
    */
   const uint8_t *simd_widths;
   unsigned num_simd_widths;
};

enum cruller_status {
   CRULLER_SUCCESS,

   /* The log names the cause of each. */
   CRULLER_INVALID_OPTIONS,
   CRULLER_INVALID_BINARY,
   CRULLER_BUILD_FAILED,
   CRULLER_NO_COMPILER,
};

#define CRULLER_HASH_SIZE 20

/* A path at which the preprocessor looked for a file. */
struct cruller_dependency {
   char *path;
   bool exists;

   /* The SHA-1 of the file. */
   uint8_t hash[CRULLER_HASH_SIZE];
};

/* Each pointer is a child of the caller's ralloc context. */
struct cruller_result {
   /* NULL on failure. */
   struct cruller_binary *binary;

   /* Never NULL. */
   char *log, *dump;

   struct cruller_dependency *dependencies;
   unsigned num_dependencies;

   /* The source used __DATE__ or the like. */
   bool depends_on_time;
};

/* The module's one symbol. Any number of threads may call it at once. */
enum cruller_status cruller_compile(const struct cruller_request *request,
                                    void *mem_ctx,
                                    struct cruller_result *result);

#ifdef __cplusplus
}
#endif
