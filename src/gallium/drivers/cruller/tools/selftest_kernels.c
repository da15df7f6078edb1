/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The checks that compile a kernel. Each kernel writes a dword for each
 * work-item, and the function beside it says what that should be.
 */

#include "selftest.h"

#define ITEMS 1024
#define GROUP 256

/* The image checks have these sizes. */
#define WIDTH  16
#define HEIGHT 16
#define DEPTH  4

/* A kernel that stores an expression of i, its index, and x, its input. */
#define KERNEL(declarations, arguments, statements, result)                    \
   declarations "kernel void check(global uint *out, "                         \
                "const global uint *in" arguments ")\n{\n"                     \
                "   uint i = get_global_linear_id(), x = in[i];\n"             \
                "   int4 at = (int4)(get_global_id(0), get_global_id(1), "     \
                "get_global_id(2), 0);\n" statements "   out[i] = " result     \
                ";\n}\n"

#define IN selftest_input

static uint32_t
expect_input(uint32_t i)
{
   return IN(i);
}

static uint32_t
expect_ids(uint32_t i)
{
   const uint32_t x = i % 21, y = i / 21 % 10, z = i / 210;

   return (x + 3) | (y + 5) << 5 | (z + 7) << 10 | x % 8 << 15 | y % 4 << 18 |
          z % 2 << 21 | x / 8 << 24 | (x < 16 ? 8u : 5u) << 28;
}

static uint32_t
expect_argument(uint32_t i)
{
   return IN(IN(i) % 200) + IN(199);
}

static uint32_t
expect_constant(uint32_t i)
{
   static const uint32_t odd[] = {1, 3, 5}, even[] = {20, 40, 60};

   return (IN(i) >> 31 ? even : odd)[IN(i) % 3];
}

static uint32_t
expect_pointer(uint32_t i)
{
   return IN(i) >> 31 ? IN(ITEMS - 1 - i) : 77;
}

static uint32_t
expect_loop(uint32_t i)
{
   uint32_t steps = 0;

   for (uint32_t n = IN(i) % 100 + 1; n != 1; steps++)
      n = n & 1 ? 3 * n + 1 : n / 2;
   return steps;
}

static uint32_t
expect_long(uint32_t i)
{
   const uint64_t square = (uint64_t)IN(i) * IN(i);

   return (square >> 20) + square / (i + 3);
}

static uint32_t
expect_float(uint32_t i)
{
   return (IN(i) >> 22) * 3 + 1;
}

static uint32_t
expect_double(uint32_t i)
{
   return (uint32_t)(IN(i) * 0.75);
}

static uint32_t
expect_half(uint32_t i)
{
   return (IN(i) >> 24) * 4 + 1;
}

static uint32_t
expect_mirrored_group(uint32_t i)
{
   return IN(i ^ (GROUP - 1));
}

static uint32_t
expect_whole_slm(uint32_t i)
{
   return IN(i ^ (GROUP - 1)) * 64 + 63 * 64 / 2;
}

static uint32_t
expect_group_sum(uint32_t i)
{
   uint32_t sum = 0;

   for (uint32_t j = 0; j < GROUP; j++)
      sum += IN(i / GROUP * GROUP + j);
   return sum;
}

static uint32_t
expect_histogram(uint32_t i)
{
   uint32_t count = 0;

   for (uint32_t j = 0; j < ITEMS; j++)
      count += IN(j) >> 28 == i;
   return count;
}

static uint32_t
expect_private(uint32_t i)
{
   return IN(i) * (IN(i) >> 24);
}

#define LIVE_VALUES 160

static uint32_t
expect_spill(uint32_t i)
{
   uint32_t values[LIVE_VALUES], sum = 0;

   for (uint32_t j = 0; j < LIVE_VALUES; j++)
      values[j] = IN(i) + j;
   for (uint32_t round = 0; round < (IN(0) & 3) + 2; round++) {
      for (uint32_t j = 0; j < LIVE_VALUES; j++)
         values[j] ^= values[(j + 1) % LIVE_VALUES] + j;
   }
   for (uint32_t j = 0; j < LIVE_VALUES; j++)
      sum += values[j];
   return sum;
}

static uint32_t
expect_border(uint32_t i)
{
   return i % WIDTH < 2 ? 0 : IN(i - 2);
}

static uint32_t
expect_repeat(uint32_t i)
{
   return IN(i - i % WIDTH + (i + WIDTH / 2) % WIDTH);
}

static uint32_t
expect_true(uint32_t i)
{
   return 1;
}

#define SAMPLER(flags)  "constant sampler_t s = " flags ";\n"
#define AS_DWORD(texel) "as_uint(convert_uchar4_sat_rte(" texel " * 255))"

#define LINEAR_RANGE .global_size = {ITEMS}, .local_size = {GROUP}
#define PLANE_RANGE  .global_size = {WIDTH, HEIGHT}, .local_size = {8, 8}
#define VOLUME_RANGE                                                           \
   .global_size = {WIDTH, HEIGHT, DEPTH}, .local_size = {8, 4, 2}

#define CHECK(name, subject, expect_, ...)                                     \
   {                                                                           \
      name, subject, selftest_run_kernel, .expect = (expect_), __VA_ARGS__     \
   }

/* clang-format off */
const struct selftest_check selftest_kernel_checks[] = {
   CHECK("compiled", "a compiled load and store", expect_input, LINEAR_RANGE,
         .source = KERNEL("", "", "", "x")),

   CHECK("ids", "local IDs, offsets and short groups", expect_ids,
         .global_size = {21, 10, 3}, .local_size = {8, 4, 2},
         .global_offset = {3, 5, 7},
         .source = KERNEL("", "", "",
                "at.x | at.y << 5 | at.z << 10 | get_local_id(0) << 15 |\n"
                "      get_local_id(1) << 18 | get_local_id(2) << 21 |\n"
                "      get_group_id(0) << 24 | get_local_size(0) << 28")),

   CHECK("arguments", "arguments too large to push", expect_argument,
         LINEAR_RANGE,
         .source = KERNEL("struct table { uint v[200]; };\n", ", struct table t", "",
                "t.v[x % 200] + t.v[199]")),

   CHECK("pointers", "stateless messages", expect_pointer,
         LINEAR_RANGE,
         .source = KERNEL("", "",
                "   out[i] = 77;\n"
                "   const global uint *volatile p =\n"
                "      x >> 31 ? in + 1023 - i : out + i;\n", "*p")),

   CHECK("host-pointers", "uncached stateless messages", expect_input,
         LINEAR_RANGE, .output_shares_lines = true,
         .source = KERNEL("", "",
                "   global uint *volatile p = out + i;\n"
                "   *p = x;\n", "*p")),

   CHECK("constants", "pointers within constant data", expect_constant,
         LINEAR_RANGE,
         .source = KERNEL("constant uint odd[] = {1, 3, 5}, even[] = {20, 40, 60};\n"
                "constant uint *constant both[] = {odd, even};\n", "", "",
                "both[x >> 31][x % 3]")),

   CHECK("branches", "divergent loops", expect_loop, LINEAR_RANGE,
         .source = KERNEL("", "",
                "   uint steps = 0;\n"
                "   for (uint n = x % 100 + 1; n != 1; steps++)\n"
                "      n = n & 1 ? 3 * n + 1 : n / 2;\n", "steps")),

   CHECK("long", "64-bit integers", expect_long, LINEAR_RANGE,
         .source = KERNEL("", "", "   ulong square = (ulong)x * x;\n",
                "(square >> 20) + square / (i + 3)")),

   CHECK("float", "the floating-point mode and the math box", expect_float,
         LINEAR_RANGE,
         .source = KERNEL("", "", "   float f = x >> 22;\n",
                "rint(sqrt(f * f) * 3 + exp2(f / 1e9f))")),

   CHECK("double", "doubles", expect_double, LINEAR_RANGE,
         .source = KERNEL("", "", "", "x * 0.75"), .applies = cruller_target_has_fp64),

   CHECK("half", "halves", expect_half, LINEAR_RANGE,
         .source = KERNEL("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", "", "",
                "(half)(x >> 24) * 4.0h + 1.0h"),
         .applies = cruller_target_has_fp16),

   CHECK("slm", "the L3's SLM partition", expect_input, LINEAR_RANGE,
         .source = KERNEL("", "",
                "   local volatile uint own[256];\n"
                "   own[get_local_id(0)] = x;\n", "own[get_local_id(0)]")),

   CHECK("barrier", "the gateway; a local argument", expect_mirrored_group,
         LINEAR_RANGE,
         .source = KERNEL("", ", local uint *shared",
                "   shared[get_local_id(0)] = x;\n"
                "   barrier(CLK_LOCAL_MEM_FENCE);\n",
                "shared[255 - get_local_id(0)]")),

   CHECK("all-slm", "64 KiB of SLM in many groups", expect_whole_slm,
         .global_size = {16 * ITEMS}, .local_size = {GROUP},
         .source = KERNEL("", "",
                "   local uint shared[64][256];\n"
                "   uint sum = 0;\n"
                "   for (int j = 0; j < 64; j++)\n"
                "      shared[j][get_local_id(0)] = x + j;\n"
                "   barrier(CLK_LOCAL_MEM_FENCE);\n"
                "   for (int j = 0; j < 64; j++)\n"
                "      sum += shared[j][255 - get_local_id(0)];\n", "sum")),

   CHECK("global-fence", "fences on the data cache", expect_mirrored_group,
         LINEAR_RANGE,
         .source = KERNEL("", "",
                "   out[i] = x;\n"
                "   barrier(CLK_GLOBAL_MEM_FENCE);\n"
                "   x = out[i ^ 255];\n"
                "   barrier(CLK_GLOBAL_MEM_FENCE);\n", "x")),

   CHECK("local-atomics", "atomics in SLM", expect_group_sum, LINEAR_RANGE,
         .source = KERNEL("", "",
                "   local uint sum;\n"
                "   if (!get_local_id(0))\n"
                "      sum = 0;\n"
                "   barrier(CLK_LOCAL_MEM_FENCE);\n"
                "   atomic_add(&sum, x);\n"
                "   barrier(CLK_LOCAL_MEM_FENCE);\n", "sum")),

   CHECK("global-atomics", "atomics in the L3", expect_histogram, LINEAR_RANGE,
         .source = "kernel void check(global uint *out, const global uint *in)\n{\n"
         "   atomic_inc(&out[in[get_global_id(0)] >> 28]);\n}\n"),

   CHECK("private", "memory indexed by FFTID, on every thread", expect_private,
         .global_size = {32 * ITEMS}, .local_size = {GROUP},
         .source = KERNEL("", "",
                "   volatile uint table[256];\n"
                "   for (uint j = 0; j < 256; j++)\n"
                "      table[j] = x * j;\n", "table[x >> 24]")),

   CHECK("scratch", "the VFE's scratch space, on every thread", expect_spill,
         .global_size = {16 * ITEMS}, .local_size = {GROUP},
         .source = KERNEL(
                "#define EACH _Pragma(\"unroll\") "
                "for (uint j = 0; j < 160; j++)\n", "",
                "   uint v[160], sum = 0;\n"
                "   EACH v[j] = x + j;\n"
                "   for (uint round = 0; round < (in[0] & 3) + 2; round++)\n"
                "      EACH v[j] ^= v[(j + 1) % 160] + j;\n"
                "   EACH sum += v[j];\n", "sum")),

   CHECK("image-load", "a sampled surface", expect_input, PLANE_RANGE,
         .source = KERNEL("", ", read_only image2d_t image", "",
                AS_DWORD("read_imagef(image, at.xy)"))),

   CHECK("image-sample", "sampler state and the border colour", expect_border,
         PLANE_RANGE,
         .source = KERNEL(SAMPLER("CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST"),
                ", read_only image2d_t image", "",
                AS_DWORD("read_imagef(image, s, "
                       "(float2)(at.x - 1.5f, at.y + 0.5f))"))),

   CHECK("image-repeat", "normalised coordinates", expect_repeat, PLANE_RANGE,
         .source = KERNEL(SAMPLER("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT |\n"
                        "   CLK_FILTER_NEAREST"),
                ", read_only image2d_t image", "",
                AS_DWORD("read_imagef(image, s, "
                       "(float2)(at.x + 8.5f, at.y + 0.5f) / 16)"))),

   CHECK("image-filter", "linear filtering", expect_true, PLANE_RANGE,
         .source = KERNEL(SAMPLER("CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR"),
                ", read_only image2d_t image",
                "   float4 a = convert_float4(as_uchar4(x));\n"
                "   float4 b = convert_float4(as_uchar4(in[i - (at.x > 0)]));\n"
                "   float4 c = read_imagef(image, s, "
                "(float2)(at.x, at.y + 0.5f));\n",
                "all(fabs(c * 255 - (a + b) / 2) < 1)")),

   CHECK("image-array", "the pitch of layers", expect_input, VOLUME_RANGE,
         .source = KERNEL("", ", read_only image2d_array_t image", "",
                AS_DWORD("read_imagef(image, at)"))),

   CHECK("image-volume", "the layout of 3D surfaces", expect_input,
         VOLUME_RANGE,
         .source = KERNEL("", ", read_only image3d_t image", "",
                AS_DWORD("read_imagef(image, at)"))),

   CHECK("image-buffer", "typed buffers", expect_input, LINEAR_RANGE,
         .source = KERNEL("", ", read_only image1d_buffer_t image", "",
                AS_DWORD("read_imagef(image, at.x)"))),

   CHECK("image-store", "typed writes, and their flush", expect_input,
         VOLUME_RANGE,
         .source = "kernel void check(write_only image2d_array_t out, "
         "const global uint *in)\n{\n"
         "   uchar4 texel = as_uchar4(in[get_global_linear_id()]);\n"
         "   write_imagef(out, (int4)(get_global_id(0), get_global_id(1),\n"
         "                            get_global_id(2), 0),\n"
         "                convert_float4(texel) / 255);\n}\n"),
   {0},
};
/* clang-format on */
