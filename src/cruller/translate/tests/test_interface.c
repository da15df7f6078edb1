/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What the translator tells the driver, and the user when it cannot go on. */

#include "harness.h"
#include "util/memstream.h"
#include "util/u_printf.h"

#define KERNEL(body)                                                           \
   "define spir_kernel void @k(ptr addrspace(1) %p) {\n" body "\nret void }\n"

static const struct {
   unsigned verx10;
   const char *message, *text;
} refusals[] = {
   {90, "undefined function 'missing'",
    "declare void @_Z7missingi(i32)" KERNEL("call void @_Z7missingi(i32 1)")},
   {90, "'again': recursion",
    "define void @again() { call void @again() ret void }" KERNEL(
       "call void @again()")},
   {90, "indirect calls", KERNEL("call void asm \"nop\", \"\"()")},
   {90, "too much local memory: with 'big'",
    "@big = addrspace(3) global [65537 x i8] undef " KERNEL(
       "store i8 0, ptr addrspace(3) @big")},
   {90, "too much private memory",
    KERNEL("%a = alloca [4000000000 x i64] store i8 0, ptr %a")},
   {90, "constant size",
    KERNEL("%n = load i32, ptr addrspace(1) %p %a = alloca i8, i32 %n "
           "store i8 0, ptr %a")},
   {90, "undefined variable 'far'",
    "@far = external addrspace(2) constant i8 " KERNEL(
       "load volatile i8, ptr addrspace(2) @far")},
   {90, "'counter' is in no address space",
    "@counter = global i8 0 " KERNEL("store i8 0, ptr @counter")},
   {90, "constant memory is written",
    "@c = addrspace(2) constant i8 0 " KERNEL(
       "store i8 0, ptr addrspace(2) @c")},
   {90, "i16385", KERNEL("load volatile i16385, ptr addrspace(1) %p")},
   {90, "cannot multiply integers of 1025 bits",
    KERNEL("%x = load i1025, ptr addrspace(1) %p %r = mul i1025 %x, %x "
           "store i1025 %r, ptr addrspace(1) %p")},
   {90, "cannot divide integers of 257 bits",
    KERNEL("%x = load i257, ptr addrspace(1) %p %r = udiv i257 7, %x "
           "store i257 %r, ptr addrspace(1) %p")},
   {90, "the arguments pass the limit of 65536 bytes",
    "define spir_kernel void @k(ptr byval([65537 x i8]) %a) { ret void }"},
   {90, "type fp128", KERNEL("load volatile fp128, ptr addrspace(1) %p")},
   {90, "not supported: %r = frem",
    KERNEL("%r = frem float 1.0, 2.0 store float %r, ptr addrspace(1) %p")},
   {90, "llvm.readcyclecounter",
    "declare i64 @llvm.readcyclecounter()" KERNEL(
       "call i64 @llvm.readcyclecounter()")},
   {75, "no device-side enqueue",
    "declare i32 @__translate_launch_id()" KERNEL(
       "call i32 @__translate_launch_id()")},
   {90, "which image",
    "declare i32 @get_image_width(ptr addrspace(1))" KERNEL(
       "call i32 @get_image_width(ptr addrspace(1) %p)")},
   {90, "literal strings",
    "declare i32 @printf(ptr addrspace(1), ...)" KERNEL(
       "call i32 (ptr addrspace(1), ...) @printf(ptr addrspace(1) %p)")},
   {90, "not supported: %r = call float",
    "declare float @atomic_add(ptr addrspace(1), float)" KERNEL(
       "%r = call float @atomic_add(ptr addrspace(1) %p, float 1.0)")},
   {110, "doubles",
    KERNEL("%r = fadd double 1.0, 2.0 store double %r, ptr addrspace(1) %p")},
   {75, "halves",
    KERNEL("%r = fadd half 1.0, 2.0 store half %r, ptr addrspace(1) %p")},
   {70, "64-bit atomics",
    KERNEL("atomicrmw add ptr addrspace(1) %p, i64 1 monotonic")},
};

static void
test_refusals(void)
{
   for (unsigned i = 0; i < ARRAY_SIZE(refusals); i++) {
      struct translation *t =
         translate_text(refusals[i].text, NULL, refusals[i].verx10);

      CHECK(!t->kernels[0]);
      CHECK_CONTAINS(t->log, "error: kernel 'k': ");
      CHECK_CONTAINS(t->log, refusals[i].message);
      ralloc_free(t);
   }
}

static const char signature[] =
   "declare ptr addrspace(2) @__translate_sampler_initializer(i32)\n"
   "declare <4 x i32> @read_imagei(ptr addrspace(1), ptr addrspace(2), "
   "                               <2 x float>)\n"
   "define spir_kernel void @k(i8 %c, <3 x float> %v, ptr addrspace(1) %out,\n"
   "    ptr addrspace(1) %unused, ptr addrspace(3) align 16 %local,\n"
   "    ptr addrspace(1) %image, ptr addrspace(2) %sampler)\n"
   "    !kernel_arg_base_type !0 !reqd_work_group_size !1 !vec_type_hint !2 {\n"
   "  %odd = trunc i8 %c to i1\n"
   "  %own = call ptr addrspace(2) @__translate_sampler_initializer(i32 20)\n"
   "  %s = select i1 %odd, ptr addrspace(2) %own, ptr addrspace(2) %sampler\n"
   "  %texel = call <4 x i32> @read_imagei(ptr addrspace(1) %image,\n"
   "     ptr addrspace(2) %s, <2 x float> <float 1.0, float 0.0>)\n"
   "  store <4 x i32> %texel, ptr addrspace(1) %out\n"
   "  ret void\n"
   "}\n"
   "!0 = !{!\"char\", !\"float3\", !\"int*\", !\"int*\", !\"int4*\",\n"
   "       !\"image1d_array_t\", !\"sampler_t\"}\n"
   "!1 = !{i32 8, i32 4, i32 1}\n"
   "!2 = !{<4 x i16> undef, i32 0}\n";

static void
test_signature(void)
{
   static const struct {
      enum cruller_arg_kind kind;
      unsigned size, alignment, access;
   } args[] = {
      {CRULLER_ARG_VALUE, 1, 4},
      {CRULLER_ARG_VALUE, 16, 16},
      {CRULLER_ARG_GLOBAL, 8, 8, CRULLER_ACCESS_WRITE},
      {CRULLER_ARG_GLOBAL, 8, 8},
      {CRULLER_ARG_LOCAL, 4, 4},
      {CRULLER_ARG_IMAGE, 32, 4, CRULLER_ACCESS_READ},
      {CRULLER_ARG_SAMPLER, 4, 4},
   };
   struct translation *t = translate_text(signature, NULL, 90);
   const struct cruller_kernel *kernel = &t->program->kernels[0];
   unsigned end = sizeof(struct cruller_sysvals);

   CHECK_STR(t->log, "");
   for (unsigned i = 0; i < ARRAY_SIZE(args); i++) {
      CHECK_EQ(kernel->args[i].kind, args[i].kind);
      CHECK_EQ(kernel->args[i].offset, align(end, args[i].alignment));
      CHECK_EQ(kernel->args[i].size, args[i].size);
      CHECK_EQ(kernel->args[i].access, args[i].access);
      end = kernel->args[i].offset + args[i].size;
   }

   CHECK_EQ(kernel->input_size, end);
   CHECK_EQ(kernel->args[4].alignment, 16);
   CHECK_EQ(kernel->args[5].image_type, CRULLER_IMAGE_1D_ARRAY);
   CHECK_EQ(kernel->num_bindings, 2);
   CHECK_EQ(kernel->num_samplers, 2);
   CHECK_STR(kernel->attributes,
             "reqd_work_group_size(8,4,1) vec_type_hint(ushort4)");
   ralloc_free(t);
}

static bool
first_load_can_move(const char *attribute)
{
   char *text = ralloc_asprintf(
      NULL,
      "define spir_kernel void @k(ptr addrspace(1) %s %%in, ptr addrspace(1) "
      "%%out) { %%x = load i32, ptr addrspace(1) %%in "
      "store i32 %%x, ptr addrspace(1) %%out ret void }",
      attribute);
   struct translation *t = translate_text(text, NULL, 90);
   bool can_move = false;

   nir_foreach_instr(
      instr, nir_start_block(nir_shader_get_entrypoint(t->kernels[0]))) {
      can_move |= instr->type == nir_instr_type_intrinsic &&
                  nir_intrinsic_can_reorder(nir_instr_as_intrinsic(instr));
   }
   ralloc_free(t);
   ralloc_free(text);
   return can_move;
}

/* What the kernel prints; the arguments are LLVM's text. */
static void
check_printf(const char *format, const char *arguments, const char *expected)
{
   char *text = ralloc_asprintf(
      NULL,
      "@format = addrspace(2) constant [%zu x i8] c\"%s\\00\"\n"
      "@yes = addrspace(2) constant [4 x i8] c\"yes\\00\"\n"
      "@no = addrspace(2) constant [3 x i8] c\"no\\00\"\n"
      "declare i32 @printf(ptr addrspace(2), ...)\n"
      "define spir_kernel void @k(i1 %%c) {\n"
      "%%s = select i1 %%c, ptr addrspace(2) @yes, ptr addrspace(2) @no\n"
      "call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format%s)\n"
      "ret void }",
      strlen(format) + 1, format, arguments);
   struct translation *t = translate_text(text, NULL, 90);
   const struct cruller_printf_format *own = t->program->printf_formats;
   struct memory memory = {0};
   struct u_memstream stream;
   char *output;
   size_t size;
   uint32_t used;

   if (CHECK_STR(t->log, "") &&
       CHECK(interpret(t->program, 0, t->kernels[0], &memory)) &&
       CHECK(u_memstream_open(&stream, &output, &size))) {
      u_printf_info info = {own->num_args, own->arg_sizes, own->string_size,
                            own->strings};

      memcpy(&used, memory.printf_buffer, sizeof(used));
      u_printf(u_memstream_get(&stream), (char *)memory.printf_buffer + 4, used,
               &info, 1);
      u_memstream_close(&stream);
      CHECK_STR(output, expected);
      free(output);
   }
   ralloc_free(t);
   ralloc_free(text);
}

static void
test_printf(void)
{
   check_printf("100%% plain", "", "100% plain");
   check_printf("%-4d|%hhu|%lx|%c", ", i32 -7, i32 300, i64 -2, i32 65",
                "-7  |44|fffffffffffffffe|A");
   check_printf("%v3hhd %#v2lx",
                ", <3 x i8> <i8 -1, i8 2, i8 -3>, <2 x i64> <i64 1, i64 -1>",
                "-1,2,-3 0x1,0xffffffffffffffff");
   check_printf("%.2f %.1v2hlf %g",
                ", double 2.5, <2 x float> <float 1.0, float 0.5>, half 0.25",
                "2.50 1.0,0.5 0.25");
   check_printf("%s %5s", ", ptr addrspace(2) @yes, ptr addrspace(2) %s",
                "yes    no");
   check_printf("%s %d %n %*d %d %", ", i32 1, i32 2", "%s 2 %n %*d %d %");
}

int
main(void)
{
   test_refusals();
   test_signature();
   test_printf();
   CHECK(first_load_can_move("noalias"));
   CHECK(!first_load_can_move(""));
   return test_result();
}
