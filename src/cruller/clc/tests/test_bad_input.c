/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What must not build gets a status and a log that names the cause. */

#include "cruller/clc/clc.h"

#include "building.h"

static void *ctx;

#define CHECK_REFUSED(source, message)                                         \
   CHECK_FAILS(build_source(ctx, source, ""), CRULLER_BUILD_FAILED, message)

#define CHECK_BAD_OPTIONS(options, message)                                    \
   CHECK_FAILS(build_source(ctx, KERNEL(""), options),                         \
               CRULLER_INVALID_OPTIONS, message)

static char *
repeated(const char *before, const char *part, size_t count, const char *after)
{
   char *text = ralloc_size(ctx, strlen(before) + count * strlen(part) +
                                    strlen(after) + 1);
   char *end = stpcpy(text, before);

   while (count--)
      end = stpcpy(end, part);
   stpcpy(end, after);
   return text;
}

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
   CHECK_BAD_OPTIONS(repeated("", "-w ", CLC_MAX_OPTION_BYTES / 3 + 1, ""),
                     "limit");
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

   CHECK(mkfifo("pipe.h", 0600) == 0);
   CHECK_REFUSED("#include \"pipe.h\"\n", "pipe.h");
   write_file("self.h", "#include \"self.h\"\n");
   CHECK_REFUSED("#include \"self.h\"\n", "nested too deeply");

   IR_OF(
      build_source(ctx, "#pragma clang __debug parser_crash\n" KERNEL(""), ""));
}

static void
test_limits(void)
{
   const char *open = "kernel void k(global int *out) { *out = ";

   CHECK_REFUSED(repeated("", "        ", CLC_MAX_SOURCE_BYTES / 8 + 1, ""),
                 "limit of 64 MiB");
   CHECK_REFUSED(repeated(open, "(", 1000, "1;}"), "nesting level");
   CHECK_REFUSED(repeated(open, "!", 100000, "1;}"), "nested too deeply");
   CHECK_REFUSED(repeated(open, "1,", CLC_MAX_EXPRESSION_TOKENS, "1;}"),
                 "expression is longer");

   /* A table is not one expression. */
   IR_OF(build_source(ctx,
                      repeated("constant char t[] = {", "-1,",
                               CLC_MAX_EXPRESSION_TOKENS,
                               "};" KERNEL("*out = t[*out];")),
                      ""));

   char *doubling = ralloc_strdup(ctx, "int f0(int x) { return x * x + 1; }");
   for (unsigned i = 1; i <= 80; i++) {
      ralloc_asprintf_append(
         &doubling, "int f%u(int x) { return f%u(f%u(x)); }", i, i - 1, i - 1);
   }
   ralloc_strcat(&doubling, KERNEL("*out = f80(*out);"));
   CHECK_REFUSED(doubling, "limit of 4194304 instructions");

   CHECK_REFUSED(
      repeated("#define E(x)\n#define D(x) x x\n#define S(x) E(x)\nS(", "D(",
               40, repeated("a", ")", 41, "")),
      "limit of 2^24 tokens");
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

int
main(void)
{
   ctx = ralloc_context(NULL);
   enter_scratch_folder();

   test_options();
   test_sources();
   test_limits();
   test_ir();

   ralloc_free(ctx);
   return test_result();
}
