/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Far past each of the compiler's limits, a build fails with a message
 * that names it, in bounded time and memory.
 */

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cruller/clc/clc.h"

#include "building.h"

/* Of address space, so the compiler's stack counts in full. */
#define MAX_BYTES   (CLC_STACK_BYTES + (3ull << 29))
#define MAX_SECONDS 20

/* AddressSanitizer maps terabytes, and aborts when "new" fails. */
#ifdef __SANITIZE_ADDRESS__
#define HAS_CAPS false
#else
#define HAS_CAPS true
#endif

/* What a failed build may leave allocated. */
#define MAX_LEAK (4u << 20)

static void *ctx;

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

static size_t
allocated(void)
{
   const struct mallinfo2 heap = mallinfo2();

   return heap.uordblks + heap.hblkhd;
}

/* Each build has a process of its own, and so the whole allowance. */
static void
check_refused(const char *source, const char *options, const char *message)
{
   const pid_t child = fork();
   int status = -1;

   if (child == 0) {
      const size_t before = allocated();

      test_failures = 0;
      if (HAS_CAPS) {
         CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){MAX_BYTES, MAX_BYTES}));
         CHECK(
            !setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_SECONDS, MAX_SECONDS}));
      }
      CHECK_FAILS(build_source(ctx, source, options),
                  *options ? CRULLER_INVALID_OPTIONS : CRULLER_BUILD_FAILED,
                  message);
      CHECK_MSG(allocated() < before + MAX_LEAK, "%zu bytes leaked",
                allocated() - before);
      _exit(test_failures != 0);
   }

   CHECK(child > 0 && waitpid(child, &status, 0) == child);
   CHECK_MSG(status == 0, "status %#x for \"%s\", of %.60s", status, message,
             source);
}

static void
test_sizes(void)
{
   char *blank = repeated("", "        ", CLC_MAX_SOURCE_BYTES / 8 + 1, "");

   check_refused(blank, "", "limit of 64 MiB");
   ralloc_free(blank);

   write_file("huge.h", "");
   CHECK(truncate("huge.h", CLC_MAX_SOURCE_BYTES + 1) == 0);
   check_refused("#include \"huge.h\"\n", "",
                 "huge.h' is larger than the limit of 64 MiB");

   check_refused(KERNEL(""),
                 repeated("", "-w ", CLC_MAX_OPTION_BYTES / 3 + 1, ""),
                 "limit of 1048576 bytes");
}

/* Applies D to its own result so many times, and discards that. */
static char *
nested_macro(const char *definitions, unsigned depth)
{
   return ralloc_asprintf(
      ctx, "%s\n#define E(x)\n#define S(x) E(x)\nS(%s)", definitions,
      repeated("", "D(", depth, repeated("a", ")", depth, "")));
}

static void
test_tokens(void)
{
   const char *message = "limit of 2^24 tokens";

   check_refused(nested_macro("#define D(x) x x", 40), "", message);
   check_refused(nested_macro(repeated("#define D(x)", " x", 50000, ""), 2), "",
                 message);
   check_refused(nested_macro("#define P(x) x##x\n#define D(x) P(x)", 40), "",
                 message);
   check_refused(nested_macro("#define Q(x) #x\n#define D(x) Q(x)", 40), "",
                 message);

   char *vanishing = ralloc_strdup(ctx, "#define M0\n");
   for (unsigned i = 1; i <= 10; i++) {
      ralloc_asprintf_append(
         &vanishing, "#define M%u%s\n", i,
         repeated("", ralloc_asprintf(ctx, " M%u", i - 1), 100, ""));
   }
   ralloc_strcat(&vanishing, "M10");
   check_refused(vanishing, "", message);
}

static void
test_expressions(void)
{
   const char *open = "kernel void k(global int *out) { *out = ";

   check_refused(repeated(open, "1,", CLC_MAX_EXPRESSION_TOKENS, "1;}"), "",
                 "limit of 2^17 tokens");
   check_refused(
      repeated("constant int t[] = {", "1+", CLC_MAX_EXPRESSION_TOKENS, "1};"),
      "", "limit of 2^17 tokens");

   /* A table is not one expression. */
   IR_OF(build_source(ctx,
                      repeated("constant char t[] = {", "-1,",
                               CLC_MAX_EXPRESSION_TOKENS,
                               "};" KERNEL("*out = t[*out];")),
                      ""));

   check_refused(repeated(open, "(", 1000, "1;}"), "",
                 "nesting level exceeded maximum of 256");
   check_refused(repeated(open, "!", 100000, "1;}"), "",
                 "limit of 8 MiB of stack");
   check_refused(repeated("void f(int x) {", "if (x); else ", 200000, ";}"), "",
                 "limit of 8 MiB of stack");
   IR_OF(build_source(
      ctx, repeated("void f(int x) {", "if (x); else ", 4000, ";}"), ""));
}

static void
test_instructions(void)
{
   char *doubling = ralloc_strdup(ctx, "int f0(int x) { return x * x + 1; }");

   for (unsigned i = 1; i <= 80; i++) {
      ralloc_asprintf_append(
         &doubling, "int f%u(int x) { return f%u(f%u(x)); }", i, i - 1, i - 1);
   }
   ralloc_strcat(&doubling, KERNEL("*out = f80(*out);"));
   check_refused(doubling, "", "limit of 4194304 instructions");
}

/* A kernel that has so many arguments of the type, and uses each as `a`. */
static char *
with_arguments(const char *type, unsigned count, const char *use)
{
   char *source = ralloc_strdup(ctx, "kernel void k(image2d_t image");

   for (unsigned i = 0; i < count; i++)
      ralloc_asprintf_append(&source, ", %s a%u", type, i);
   ralloc_strcat(&source, ", global int *out) {");
   for (unsigned i = 0; i < count; i++)
      ralloc_asprintf_append(&source, "{ %s a = a%u; %s; }", type, i, use);
   ralloc_strcat(&source, "}");
   return source;
}

static void
test_resources(void)
{
   check_refused(with_arguments("global int *", 241, "++*a"), "",
                 "more than 240 buffers and images");
   check_refused(with_arguments("sampler_t", 17,
                                "*out += read_imagei(image, a, (float2)1).x"),
                 "", "more than 16 samplers");
   check_refused("constant char t[(128 << 20) + 1] = {0};" KERNEL(
                    "*out = *(constant volatile char *)(t + *out);"),
                 "", "the constants pass the limit of 134217728 bytes");

   /* A thread of eight lanes takes 32 bytes for each value. */
   char *live = ralloc_strdup(ctx, "kernel void k(global volatile int *p) {"
                                   "p += get_global_id(0);");
   for (unsigned i = 0; i < 4400; i++)
      ralloc_asprintf_append(&live, "int v%u = *p;", i);
   for (unsigned i = 0; i < 4400; i++)
      ralloc_asprintf_append(&live, "*p = v%u;", i);
   ralloc_strcat(&live, "}");
   check_refused(live, "", "scratch a thread, and the limit is 131072");
}

/* Clang lists every element up to the one that is named. */
static void
test_exhaustion(void)
{
   check_refused("constant char t[] = {[1000000000] = 1};", "",
                 "out of memory");
}

int
main(void)
{
   ctx = ralloc_context(NULL);
   enter_scratch_folder();

   test_sizes();
   test_tokens();
   test_expressions();
   test_instructions();
   test_resources();
   if (HAS_CAPS)
      test_exhaustion();

   ralloc_free(ctx);
   return test_result();
}
