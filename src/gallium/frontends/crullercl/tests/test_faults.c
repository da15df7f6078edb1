/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Faults that OpenCL drivers keep having, from their bug trackers. The rest of
 * that list is with its subject: host-pointers, stale-binary and the stress
 * tests.
 */

#include <math.h>
#include <sys/stat.h>

#include "util/os_file.h"
#include "util/ralloc.h"

#include "fixture.h"

static const char increment[] = "kernel void k(global int *p) { ++*p; }";

static void
use_pocl_alone(void)
{
   cl_uint count = 0;
   CHECK_CL(clGetPlatformIDs(0, NULL, &count));
   CHECK_EQ(count, 1);
   open_device(POCL_NAME);
   check_int(increment, NULL, 1, 2);
}

static void
test_no_gpu(void)
{
   offer_driver("pocl.icd", true);
   CHECK_STR(run_case("use-pocl-alone", "CRULLER_SIM_GPU", "other"), "");
   CHECK_STR(run_case("use-pocl-alone", "CRULLER_SIM_FAULT", "eacces"), "");
   offer_driver("pocl.icd", false);
}

static void
fail_builds(void)
{
   static const struct {
      const char *source, *cause;
   } programs[] = {
      {"kernel void k()\n{\n   missing = 1;\n}", ":3:"},
      {"int lost(int); kernel void k(global int *p) { *p = lost(*p); }",
       "lost"},
      {"int again(int n) { return n < 2 ? n : again(n - 1) + again(n - 2); }"
       "kernel void k(global int *p) { *p = again(*p); }",
       "again"},
      {"kernel void k(global int *p) { local int big[1 << 20]; big[p[0]] = 1;"
       "barrier(CLK_LOCAL_MEM_FENCE); *p = big[p[1]]; }",
       "local"},
      {"kernel void k(global int *p) { __asm__ volatile(\"nop\"); }",
       "inline assembly"},
      {"#include __FILE__\n", "file not found"},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(programs); i++) {
      cl_program program = make_program(programs[i].source);
      CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, NULL),
               CL_BUILD_PROGRAM_FAILURE);
      CHECK_EQ(INFO(cl_build_status, clGetProgramBuildInfo, program, device,
                    CL_PROGRAM_BUILD_STATUS),
               CL_BUILD_ERROR);
      CHECK_CONTAINS(build_log(program), programs[i].cause);
   }
   check_int(increment, NULL, 1, 2);
}

static void
test_build_failures(void)
{
   CHECK_STR(run_case("fail-builds", NULL, NULL), "");
}

static void
test_options(void)
{
   CHECK_EQ(mkdir(scratch_path("a b"), 0700), 0);
   write_file(scratch_path("a b/y.h"),
              "\xef\xbb\xbf#define Y 20 /* \xc3\xa9 */\r\n");

   char options[4096];
   snprintf(options, sizeof(options), "-g -cl-no-subgroup-ifp -I \"%s\" -D X=1",
            scratch_path("a b"));
   check_int(
      "#include \"y.h\"\r\nkernel void k(global int *p) { *p += X + Y; }",
      options, 300, 321);

   CHECK_EQ(clBuildProgram(make_program(increment), 0, NULL, "-no-such-option",
                           NULL, NULL),
            CL_INVALID_BUILD_OPTIONS);
}

static void
test_helpers(void)
{
   static const char source[] = SOURCE(
      inline int a(int x) { return x + 1; } static int b(int x) {
         return x * 2;
      } static inline int c(int x) {
         return x - 3;
      } kernel void k(global int *p) { *p = c(b(a(*p))); });

   check_int(source, NULL, 10, 19);
   check_int(source, "-cl-opt-disable", 10, 19);
}

static void
halve(void)
{
   CHECK_EQ(
      INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_DOUBLE_FP_CONFIG),
      0);
   check_int(
      "kernel void k(global int *p) { float x = *p; *p = x * 0.5 + sizeof(x * 0.5); }",
      NULL, 20, 14);
}

static void
test_no_doubles(void)
{
   run_case("halve", "CRULLER_SIM_GPU", "icl");
}

static void
test_long_branch(void)
{
   enum {
      STEPS = 18000
   };
   char *source =
      ralloc_strdup(NULL, "kernel void k(global uint *p) {"
                          "uint i = get_global_id(0), x = p[i]; if (i & 1) {");
   size_t length = strlen(source);
   cl_uint values[] = {1, 2, 3, 4}, expected[] = {1, 2, 3, 4};

   for (cl_uint step = 0; step < STEPS; step++) {
      ralloc_asprintf_rewrite_tail(&source, &length,
                                   "x = (x ^ x >> 7) + %uu;\n", step);
      for (unsigned i = 1; i < ARRAY_SIZE(expected); i += 2)
         expected[i] = (expected[i] ^ expected[i] >> 7) + step;
   }
   ralloc_strcat(&source, "} p[i] = x; }");

   run_on(make_kernel(source, NULL), ARRAY_SIZE(values), sizeof(values),
          values);
   for (unsigned i = 0; i < ARRAY_SIZE(values); i++)
      CHECK_EQ(values[i], expected[i]);
   ralloc_free(source);
}

/* More values live around a loop than the registers hold at any width. */
static void
test_spilling(void)
{
   enum {
      LIVE = 300,
      ITEMS = 24,
      ROUNDS = 3
   };
   static cl_uint values[ITEMS][LIVE], expected[ITEMS][LIVE];
   uint64_t seed = 3;

   char *source = ralloc_asprintf(
      NULL, "kernel void k(global uint *p) { p += get_global_id(0) * %d;",
      LIVE);
   for (int i = 0; i < LIVE; i++)
      ralloc_asprintf_append(&source, "uint v%d = p[%d];\n", i, i);
   ralloc_asprintf_append(
      &source, "for (int n = get_global_id(0) %% %d; n >= 0; n--) {", ROUNDS);
   for (int i = 0; i < LIVE; i++)
      ralloc_asprintf_append(&source, "v%d ^= v%d + n;\n", i,
                             (i * 7 + 1) % LIVE);
   ralloc_strcat(&source, "}");
   for (int i = 0; i < LIVE; i++)
      ralloc_asprintf_append(&source, "p[%d] = v%d;\n", i, i);
   ralloc_strcat(&source, "}");

   for (int item = 0; item < ITEMS; item++) {
      cl_uint *v = expected[item];
      for (int i = 0; i < LIVE; i++)
         values[item][i] = v[i] = test_random(&seed);
      for (int n = item % ROUNDS; n >= 0; n--) {
         for (int i = 0; i < LIVE; i++)
            v[i] ^= v[(i * 7 + 1) % LIVE] + n;
      }
   }

   cl_kernel kernel = make_kernel(source, NULL);
   CHECK(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, device,
              CL_KERNEL_PRIVATE_MEM_SIZE) > 0);
   run_on(kernel, ITEMS, sizeof(values), values);
   CHECK(memcmp(values, expected, sizeof(values)) == 0);
   ralloc_free(source);
}

#define PRIME 10007

static void
run_prime(void)
{
   static cl_uint counts[PRIME + 1];
   run_on(
      make_kernel(
         "kernel void k(global uint *p) { p[get_global_id(0)] += get_global_size(0); }",
         NULL),
      PRIME, sizeof(counts), counts);
   for (unsigned i = 0; i <= PRIME; i++)
      CHECK_EQ(counts[i], i < PRIME ? PRIME : 0);
}

static void
test_prime_size(void)
{
   const char *path = scratch_path("stats");
   run_case("run-prime", "CRULLER_SIM_STATS", path);

   char *stats = os_read_file(path, NULL);
   long threads = 0;
   for (char *at = stats; at && (at = strstr(at, "\"threads\":"));)
      threads += strtol(at + strlen("\"threads\":"), &at, 10);
   CHECK_MSG(threads && threads <= DIV_ROUND_UP(PRIME, 8), "%ld threads",
             threads);
   free(stats);

   /* In OpenCL C 1.2, a kernel that can see its groups sees even ones. */
   open_device("Cruller");
   cl_uint covered = 0;
   run_on(
      make_kernel(
         "kernel void k(global uint *p) { atomic_max(p, get_num_groups(0) * get_local_size(0)); }",
         NULL),
      PRIME, sizeof(covered), &covered);
   CHECK_EQ(covered, PRIME);
}

static void
test_odd_code(void)
{
   /* LLVM sums the series in 33 bits, and copies these structs as integers. */
   check_int(SOURCE(kernel void k(global int *p) {
                int sum = 0;
                for (int i = 0; i < *p; i++)
                   sum += i;
                *p = sum;
             }),
             NULL, 100, 4950);
   check_int(SOURCE(kernel void k(global int *p) {
                union {
                   uchar3 vector;
                   struct {
                      uchar a, b, c;
                   } bytes;
                } narrow;
                union {
                   uint3 vector;
                   struct {
                      uint a, b, c;
                   } words;
                } wide;
                narrow.vector = convert_uchar3((int3)(*p) >> (int3)(0, 8, 16));
                wide.vector = convert_uint3(narrow.vector) * 2;
                *p = all(narrow.vector != (uchar3)0)
                        ? narrow.bytes.c + wide.words.b
                        : 0;
             }),
             NULL, 0x030201, 7);
   check_int(SOURCE(kernel void k(volatile global int *p) {
                if (*p == 1)
                   for (;;)
                      *p = 1;
                *p = 9;
             }),
             NULL, 0, 9);
}

static void
check_ulps(const char *name, float actual, double expected, double ulps)
{
   double ulp = ldexp(1, ilogb(expected) - 23);
   CHECK_MSG(fabs(actual - expected) <= ulps * ulp, "%s gave %a, not %a", name,
             actual, expected);
}

static void
test_math(void)
{
   enum {
      COUNT = 64
   };
   float values[COUNT][4];
   for (int i = 0; i < COUNT; i++) {
      values[i][0] = -2 - i / 16.0f;
      values[i][1] = 3 + i % 4;
      values[i][2] = (i - 31.5f) / 8;
      values[i][3] = (i - 15.25f) / 2;
   }

   float results[COUNT][4];
   memcpy(results, values, sizeof(values));
   run_on(make_kernel(SOURCE(kernel void k(global float4 * p) {
                         float4 v = p[get_global_id(0)];
                         p[get_global_id(0)] =
                            (float4)(pow(v.x, v.y), 0, erf(v.z), tgamma(v.w));
                      }),
                      NULL),
          COUNT, sizeof(results), results);

   for (int i = 0; i < COUNT; i++) {
      const double x = values[i][0], y = values[i][1], z = values[i][2],
                   w = values[i][3];
      check_ulps("pow", results[i][0], pow(x, y), 16);
      check_ulps("erf", results[i][2], erf(z), 16);
      check_ulps("tgamma", results[i][3], tgamma(w), 16);
   }
}

const struct test_case fault_cases[] = {
   {"no-gpu", test_no_gpu, true},
   {"use-pocl-alone", use_pocl_alone, true},
   {"build-failures", test_build_failures, true},
   {"fail-builds", fail_builds},
   {"options", test_options},
   {"helpers", test_helpers},
   {"no-doubles", test_no_doubles, true},
   {"halve", halve},
   {"long-branch", test_long_branch},
   {"spilling", test_spilling},
   {"prime-size", test_prime_size, true},
   {"run-prime", run_prime},
   {"odd-code", test_odd_code},
   {"math", test_math},
   {0},
};
