/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What must build, in the forms in which applications bring it. */

#include <pthread.h>

#include "util/crc32.h"

#include "building.h"

static void *ctx;

#define CHECK_STORES(source, options, value)                                   \
   CHECK_CONTAINS(IR_OF(build_source(ctx, source, options)),                   \
                  "store i32 " #value ",")

#define CHECK_LACKS(text, part)                                                \
   CHECK_MSG(!strstr(text, part), "it has %s", part)

static void
test_text_variants(void)
{
   CHECK_STORES("#define A 1 \\\r\n + 2\r\n" KERNEL("\r\n*out = A;\r\n"), "",
                3);
   CHECK_STORES("\xef\xbb\xbf" KERNEL("*out = 4;"), "", 4);
   CHECK_STORES(
      "// caf\xc3\xa9 \xe6\x97\xa5\n/* \xe9\xff */" KERNEL("*out = 5;"),
      "-Werror", 5);

   const struct cruller_input terminated = {CRULLER_INPUT_SOURCE, NULL,
                                            KERNEL(""), sizeof(KERNEL(""))};
   IR_OF(build_inputs(ctx, SKYLAKE, CRULLER_BINARY_EXECUTABLE, &terminated, 1,
                      "-Werror"));

   const struct built empty = build_source(ctx, "", NULL);
   CHECK(empty.result.binary && empty.result.binary->program->num_kernels == 0);
}

static void
test_options(void)
{
   CHECK_STORES(KERNEL("*out = A + B + C;"), "-D A=1\t-DB=2\n-D C", 4);
   CHECK_STORES(KERNEL("*out = A;"), "-DA=\"1 + 2\"", 3);
   CHECK_STORES(KERNEL("*out = A;"), "-D \"A=2 * 3\"", 6);
   CHECK_STORES(KERNEL("*out = sizeof(A);"), "-DA=\\\"%n$(x)\\\"", 7);
   CHECK_STORES(KERNEL("*out = A;"), "-DA='a'", 97);
   CHECK_STORES(KERNEL("*out = __OPENCL_C_VERSION__;"), "", 120);
   CHECK_STORES(KERNEL("*out = __OPENCL_C_VERSION__;"), "-cl-std=CL1.1", 110);
   CHECK_STORES(KERNEL("*out = __OPENCL_C_VERSION__ + __opencl_c_images;"),
                "-cl-std=CL3.0", 301);
   CHECK_STORES(KERNEL("*out = __FAST_RELAXED_MATH__;"),
                "-cl-fast-relaxed-math", 1);
   CHECK_STORES(KERNEL("*out = 1;"),
                "-g -w -O3 -Wall -cl-no-subgroup-ifp -cl-nv-verbose "
                "-cl-intel-greater-than-4GB-buffer-required -fno-bin-llvmir "
                "-cl-mad-enable -cl-denorms-are-zero -cl-no-signed-zeros "
                "-cl-strict-aliasing -cl-uniform-work-group-size",
                1);

   const struct built named =
      build_source(ctx, KERNEL(""), "-cl-kernel-arg-info");
   if (CHECK(named.result.binary))
      CHECK_STR(named.result.binary->program->kernels[0].args[0].name, "out");
}

static void
test_includes(void)
{
   CHECK(mkdir("a b", 0700) == 0);
   write_file("a b/c d.h", "\xef\xbb\xbf#define A 8\r\n");
   write_file("here.h", "#define A 9\n");

   CHECK_STORES("#include \"c d.h\"\n" KERNEL("*out = A;"), "-I \"a b\"", 8);
   CHECK_STORES("#include <c d.h>\n" KERNEL("*out = A;"), "-I\"a b\"", 8);
   CHECK_STORES("#include <c d.h>\n" KERNEL("*out = A;"), "-Ia\\ b", 8);
   CHECK_STORES("#include \"here.h\"\n" KERNEL("*out = A;"), "", 9);

   /* A header in memory hides a file, and a later header of its name. */
   const struct cruller_input inputs[] = {
      source_input(
         "#include \"x/y.h\"\n#include <c d.h>\n" KERNEL("*out = A+B;")),
      {CRULLER_INPUT_HEADER, "x/y.h", "#define A 10", 12},
      {CRULLER_INPUT_HEADER, "c d.h", "#define B 20", 12},
      {CRULLER_INPUT_HEADER, "c d.h", "#define B 40", 12},
   };
   CHECK_CONTAINS(IR_OF(build_inputs(ctx, SKYLAKE, CRULLER_BINARY_EXECUTABLE,
                                     inputs, 4, "-I \"a b\"")),
                  "store i32 30,");
}

/* An argument is expanded once, and not at all beside # or ##. */
static void
test_macro_arguments(void)
{
   CHECK_STORES(
      "#define F(a, b, c, d, ...) sizeof(#c) * 0 + x##d + b * 10 + a + b * 100 __VA_ARGS__\n" KERNEL(
         "int x__COUNTER__ = 5000;"
         "*out = F(__COUNTER__, __COUNTER__, __COUNTER__, __COUNTER__) + __COUNTER__ * 10;"),
      "", 5021);
}

static void
test_nan_is_constant(void)
{
   CHECK_STORES("constant float c = NAN;" KERNEL("*out = c != c;"), "-Werror",
                1);
}

static void
test_helpers(void)
{
   CHECK_STORES("inline int f(int x) { return x + 1; }"
                "static int g(int x) { return 2 * f(x); }"
                "__attribute__((noinline)) int h(int x) { return g(x); }"
                "kernel void inner(global int *out) { *out = h(2); }" KERNEL(
                   "inner(out);"),
                "", 6);
   IR_OF(build_source(ctx, "inline int f() { return 1; }" KERNEL("*out = f();"),
                      "-cl-opt-disable"));

   /* What no kernel reaches need not make sense. */
   IR_OF(build_source(ctx, "int f(); int g() { return f() + g(); }" KERNEL(""),
                      ""));

   /* Both call one function of the library. */
   IR_OF(build_source(ctx,
                      KERNEL("float x = *out;"
                             "*out = step(x, 1.f) + step((float2)x, 2.f).x;"),
                      ""));
}

static void
test_without_doubles(void)
{
   const struct cruller_input input = source_input(
      "#ifdef cl_khr_fp64\n#error\n#endif\n"
      "kernel void k(global float *p) { *p = tgamma(pow(*p * 0.3, p[1])); }");
   const char *ir =
      IR_OF(build_inputs(ctx, (struct cruller_target){110},
                         CRULLER_BINARY_EXECUTABLE, &input, 1, ""));

   CHECK_LACKS(ir, "double");
}

static struct cruller_input
bitcode_of(struct built built)
{
   const struct cruller_binary *binary = built.result.binary;

   if (!CHECK_MSG(binary, "%s", built.result.log))
      exit(test_result());

   return (struct cruller_input){CRULLER_INPUT_BITCODE, NULL, binary->bitcode,
                                 binary->bitcode_size};
}

static struct cruller_input
object_of(const char *source, const char *options)
{
   const struct cruller_input input = source_input(source);

   return bitcode_of(
      build_inputs(ctx, SKYLAKE, CRULLER_BINARY_OBJECT, &input, 1, options));
}

static void
test_linking(void)
{
   const enum cruller_binary_type type = CRULLER_BINARY_EXECUTABLE;
   const struct cruller_input parts[] = {
      object_of("static int s() { return 1; } int f() { return s(); }", ""),
      object_of("static int s() { return 2; } constant int c = 4;"
                "int g() { return s(); }",
                ""),
   };
   const struct built library =
      build_inputs(ctx, SKYLAKE, type, parts, 2, "-create-library");
   const struct cruller_input whole[] = {
      bitcode_of(library),
      object_of(
         "int f(), g(); extern constant int c;" KERNEL("*out = f() + g() + c;"),
         ""),
   };

   CHECK_EQ(library.result.binary->type, CRULLER_BINARY_LIBRARY);
   CHECK_CONTAINS(IR_OF(build_inputs(ctx, SKYLAKE, type, whole, 2, "")),
                  "store i32 7,");

   CHECK_FAILS(build_inputs(ctx, SKYLAKE, type,
                            (struct cruller_input[]){parts[0], parts[0]}, 2,
                            ""),
               CRULLER_BUILD_FAILED, "multiply defined");

   const struct cruller_input clashing[] = {
      parts[0], object_of("float f(float);" KERNEL("*out = f(1);"), "")};
   CHECK_FAILS(build_inputs(ctx, SKYLAKE, type, clashing, 2, ""),
               CRULLER_BUILD_FAILED, "'f' has other types");

   /* The option outlives the step that it was given to. */
   const struct cruller_input unoptimised =
      object_of(KERNEL("*out = *out * 1;"), "-cl-opt-disable");
   CHECK_CONTAINS(IR_OF(build_inputs(ctx, SKYLAKE, type, &unoptimised, 1, "")),
                  "mul ");
}

static void
test_optimisation(void)
{
   const char *ir = IR_OF(build_source(
      ctx,
      KERNEL("int a[48]; for (int i = 0; i < 48; i++) a[i] = out[i] / out[99];"
             "for (int i = 0; i < 48; i++) out[i] = a[47 - i];"),
      ""));
   CHECK_LACKS(ir, "alloca");

   /* Another work-item may write between the two loads. */
   ir =
      IR_OF(build_source(ctx,
                         "kernel void k(local int *restrict p, global int *out)"
                         "{ *p = 5; barrier(CLK_LOCAL_MEM_FENCE); *out = *p; }",
                         ""));
   CHECK_CONTAINS(ir, "load i32, ptr addrspace(3)");

   ir = IR_OF(build_source(ctx, KERNEL("printf(\"text\\n\");"), ""));
   CHECK_CONTAINS(ir, "@printf(");
}

/* The program's own overload does not become the vector builtin's lanes. */
static void
test_own_overload(void)
{
   const char *ir = IR_OF(build_source(
      ctx,
      "__attribute__((overloadable)) float tan(float x) { return 7; }" KERNEL(
         "out[0] = tan(1.f); out[1] = tan((float2)out[2]).y;"),
      ""));
   const char *own = strstr(ir, "store i32 7,");

   if (CHECK_MSG(own, "%s", ir))
      CHECK_LACKS(own + 1, "store i32 7,");

   CHECK_STORES("typedef struct { int a; } box;"
                "int __attribute__((overloadable)) min(box x, box y)"
                "{ return min(x.a, y.a); }" KERNEL(
                   "box b = {3}, c = {4}; *out = min(b, c) + min(5, 6);"),
                "", 8);
}

static void
test_many_warnings(void)
{
   char *source = ralloc_strdup(ctx, "");

   for (unsigned i = 0; i < 200; i++)
      ralloc_asprintf_append(&source, "#warning w%u.\n", i);
   ralloc_strcat(&source, "#error last\n");

   const char *log = build_source(ctx, source, "").result.log;
   CHECK_CONTAINS(log, "w99.");
   CHECK_LACKS(log, "w100.");
   CHECK_CONTAINS(log, "further warnings are not shown");
   CHECK_CONTAINS(log, "error: last");
}

static void
test_variables(void)
{
   /* Copies with padding, a fill, and a pointer that is itself a variable. */
   CHECK_STORES(
      "struct s { long a; int b[3]; };" KERNEL(
         "struct s x = {0}, y, *p = &y; x.b[1] = 3; *p = x; x.b[1] = 4;"
         "if (out[1]) y.a = 9; *out = 100 * y.b[1] + 10 * x.b[1] + y.b[2];"),
      "", 340);

   /* Parts that overlap, or that change their type. */
   CHECK_STORES(KERNEL("int a[2] = {0x01020304, 5}; ((char *)a)[1] = 0;"
                       "*out = a[0] + a[1];"),
                "", 16908297);
   CHECK_STORES(KERNEL("union { float f; int i; } u; u.f = 1; *out = u.i;"), "",
                1065353216);

   /* A loop that is entered in its middle, and code that nothing reaches. */
   CHECK_STORES(KERNEL("int a = 2, b = 2; if (out[1]) goto in;"
                       "while (out[a + b]) { b = a; in: a = b; }"
                       "*out = a + b; return; never: a = a + 1; goto never;"),
                "", 4);
}

static void
test_small_switch(void)
{
   static const char pick[] =
      "int pick(int x, int n) { switch (n) { case 0: return x + 1;"
      "case 1: case 5: return x * 3; case 2: return 8; default: return x; } }";
   static const int results[] = {11, 30, 8, 10, 10, 30};

   for (unsigned n = 0; n < ARRAY_SIZE(results); n++) {
      const char *source =
         ralloc_asprintf(ctx, "%s" KERNEL("*out = pick(10, %u);"), pick, n);

      CHECK_CONTAINS(IR_OF(build_source(ctx, source, "")),
                     ralloc_asprintf(ctx, "store i32 %d,", results[n]));
   }

   const char *source =
      ralloc_asprintf(ctx, "%s" KERNEL("*out = pick(out[1], out[2]);"), pick);
   CHECK_LACKS(IR_OF(build_source(ctx, source, "")), "label");
}

static void
test_long_function(void)
{
   char *source = ralloc_strdup(
      ctx, "kernel void k(global int *out) { uint a = 1, b = 2, t;");
   uint32_t a = 1, b = 2;

   for (unsigned i = 0; i < 100; i++) {
      ralloc_strcat(&source, "if (a & 4) { t = a; a = b; b = t; } else b += 3;"
                             "a = a * 5 + b;");

      const uint32_t old = a;
      a = old & 4 ? b : a;
      b = old & 4 ? old : b + 3;
      a = a * 5 + b;
   }

   ralloc_strcat(&source, "*out = a; }");
   CHECK_CONTAINS(IR_OF(build_source(ctx, source, "")),
                  ralloc_asprintf(ctx, "store i32 %d,", (int)a));
}

static void *
build_in_thread(void *result)
{
   void *mem_ctx = ralloc_context(NULL);
   const struct built built = build_source(
      mem_ctx, KERNEL("for (int i = 0; i < out[1]; i++) *out += sin(1.0 / i);"),
      "");

   if (built.result.binary) {
      const struct cruller_code *code =
         &built.result.binary->program->kernels[0].code;

      *(uint32_t *)result = util_hash_crc32(code->data, code->size);
   }

   ralloc_free(mem_ctx);
   return NULL;
}

/* These are the first builds of the process, on stacks too small for Clang. */
static void
test_threads(void)
{
   pthread_t threads[12];
   uint32_t checksums[12] = {0};
   pthread_attr_t attributes;

   pthread_attr_init(&attributes);
   pthread_attr_setstacksize(&attributes, 128ul * 1024);
   for (unsigned i = 0; i < ARRAY_SIZE(threads); i++)
      pthread_create(&threads[i], &attributes, build_in_thread, &checksums[i]);

   for (unsigned i = 0; i < ARRAY_SIZE(threads); i++) {
      pthread_join(threads[i], NULL);
      CHECK(checksums[i] && checksums[i] == checksums[0]);
   }
}

int
main(void)
{
   ctx = ralloc_context(NULL);
   enter_scratch_folder();

   test_threads();
   test_text_variants();
   test_options();
   test_includes();
   test_macro_arguments();
   test_nan_is_constant();
   test_helpers();
   test_without_doubles();
   test_linking();
   test_optimisation();
   test_own_overload();
   test_many_warnings();
   test_variables();
   test_small_switch();
   test_long_function();

   ralloc_free(ctx);
   return test_result();
}
