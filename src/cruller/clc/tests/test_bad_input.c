/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What must not build gets a status and a log that names the cause. */

#include <signal.h>

#include "building.h"

static void *ctx;

#define CHECK_REFUSED(source, message)                                         \
   CHECK_FAILS(build_source(ctx, source, ""), CRULLER_BUILD_FAILED, message)

#define CHECK_BAD_OPTIONS(options, message)                                    \
   CHECK_FAILS(build_source(ctx, KERNEL(""), options),                         \
               CRULLER_INVALID_OPTIONS, message)

static void
test_options(void)
{
   CHECK_BAD_OPTIONS("-no-such-option", "'-no-such-option'");
   CHECK_BAD_OPTIONS("%s%n", "'%s%n'");
   CHECK_BAD_OPTIONS("-mllvm -debug", "'-mllvm'");
   CHECK_BAD_OPTIONS("-o out.bc", "'-o'");
   CHECK_BAD_OPTIONS("-cl-std=CL9.9", "CL9.9");
   CHECK_BAD_OPTIONS("-I", "needs a value");
   CHECK_BAD_OPTIONS("-D \"A", "not closed");
   CHECK_BAD_OPTIONS("-create-library", "linking");
}

static void
test_sources(void)
{
   CHECK_REFUSED("\n\n" KERNEL("*out = nothing;"), ":3:");
   CHECK_REFUSED("#include \"absent.h\"\n", "'absent.h' file not found");
   CHECK_REFUSED("\xff\xfek", "not valid UTF-8");
   CHECK_REFUSED("int f(int);" KERNEL("*out = f(1);"),
                 "undefined function 'f', called by 'k'");
   CHECK_REFUSED("extern constant int c;" KERNEL("*out = c;"),
                 "undefined variable 'c'");
   CHECK_REFUSED("int g(int); int f(int x) { return x ? g(x) : 0; }"
                 "int g(int x) { return f(x - 1); }" KERNEL("*out = f(*out);"),
                 "recursion: f -> g -> f");
   CHECK_REFUSED(KERNEL("__asm__ volatile(\"nop\");"), "inline assembly");
   CHECK_FAILS(build_source(ctx, "#warning look\n", "-Werror"),
               CRULLER_BUILD_FAILED, "look");

   /* Overloads that the program made up. */
   CHECK_REFUSED("__attribute__((overloadable)) int fabs(int, int);" KERNEL(
                    "*out = fabs(1, 2);"),
                 "undefined function 'fabs(int, int)'");
   CHECK_REFUSED(
      "__attribute__((overloadable)) char8 tan(float2, int4);" KERNEL(
         "*out = tan((float2)1, (int4)2).x;"),
      "undefined function 'tan(");
   CHECK_REFUSED(
      "__attribute__((overloadable)) int upsample(long, long);" KERNEL(
         "*out = upsample(1l, 2l);"),
      "undefined function 'upsample(long, long)'");
   CHECK_REFUSED(
      "__attribute__((overloadable)) long atomic_load(global int *);" KERNEL(
         "*out = atomic_load(out);"),
      "undefined function 'atomic_load(");

   CHECK(mkfifo("pipe.h", 0600) == 0);
   CHECK_REFUSED("#include \"pipe.h\"\n", "pipe.h");
   write_file("self.h", "#include \"self.h\"\n");
   CHECK_REFUSED("#include \"self.h\"\n", "nested too deeply");

   IR_OF(
      build_source(ctx, "#pragma clang __debug parser_crash\n" KERNEL(""), ""));
}

static struct built
build_ir(enum cruller_input_kind kind, const void *data, size_t size)
{
   const struct cruller_input input = {kind, NULL, data, size};

   return build_inputs(ctx, SKYLAKE, CRULLER_BINARY_EXECUTABLE, &input, 1, "");
}

#define CHECK_BAD_TEXT(text, message)                                          \
   CHECK_FAILS(build_ir(CRULLER_INPUT_LLVM_TEXT, text, strlen(text)),          \
               CRULLER_INVALID_BINARY, message)

static void
test_ir(void)
{
   CHECK_BAD_TEXT("define", "not valid LLVM IR");
   CHECK_BAD_TEXT("define i32 @f() { %a = add i32 %a, 1\n ret i32 %a }",
                  "own value");
   CHECK_BAD_TEXT("target triple = \"x86_64-linux-gnu\"", "not spir64");

   const struct cruller_binary *binary =
      build_source(ctx, KERNEL("*out = 1;"), "").result.binary;
   if (!CHECK(binary))
      return;

   for (size_t size = 0; size < binary->bitcode_size / 2; size += 60) {
      CHECK_FAILS(build_ir(CRULLER_INPUT_BITCODE, binary->bitcode, size),
                  CRULLER_INVALID_BINARY, "not valid LLVM IR");
   }
}

/* A changed bit may well leave another valid program. */
static void
test_damaged_bitcode(unsigned trials)
{
   const struct cruller_binary *binary =
      build_source(ctx,
                   "constant float t[] = {1, 2}; struct s { int a[3]; };"
                   "int f(struct s s, int i) { return s.a[i]; }" KERNEL(
                      "for (int i = 0; i < out[1]; i++)"
                      "   *out += f((struct s){{i}}, i) * sqrt(t[i]);"),
                   "")
         .result.binary;
   if (!CHECK(binary))
      return;

   /* As in an application that never waits for its children. */
   signal(SIGCHLD, SIG_IGN);

   uint64_t seed = 1;
   unsigned accidents = 0;

   while (trials--) {
      uint8_t *copy = ralloc_memdup(ctx, binary->bitcode, binary->bitcode_size);
      const uint64_t bit = test_random(&seed) % (8 * binary->bitcode_size);

      copy[bit / 8] ^= 1 << bit % 8;
      const struct built built =
         build_ir(CRULLER_INPUT_BITCODE, copy, binary->bitcode_size);

      CHECK(built.status == CRULLER_SUCCESS ||
            strstr(built.result.log, "error"));
      accidents += strstr(built.result.log, "bitcode is damaged") != NULL;
   }

   CHECK(accidents > 0);

   /* Without our checksum, sound bitcode is as good as before. */
   IR_OF(build_ir(CRULLER_INPUT_BITCODE, binary->bitcode,
                  binary->bitcode_size - sizeof(uint32_t)));
}

int
main(int argc, char **argv)
{
   ctx = ralloc_context(NULL);
   enter_scratch_folder();

   test_options();
   test_sources();
   test_ir();
   test_damaged_bitcode(argc > 1 ? atoi(argv[1]) : 200);

   ralloc_free(ctx);
   return test_result();
}
