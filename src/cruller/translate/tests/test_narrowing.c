/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random expressions on extended integers keep their values when they are
 * narrowed, and ordinary indexing is left with nothing of 64 bits.
 */

#include "harness.h"

#define NUM_INPUTS 8
#define NUM_VALUES 28

#define emit(...)   ralloc_asprintf_append(text, __VA_ARGS__)
#define pick(array) (array)[test_random(seed) % ARRAY_SIZE(array)]

static const char *
operand(void *mem_ctx, uint64_t *seed, unsigned count)
{
   static const char *const constants[] = {
      "1",          "-7",         "255",         "2147483648",
      "4294967295", "4294967296", "-8589934592", "-2147483648",
   };

   if (test_random(seed) % 4 == 0)
      return pick(constants);
   return ralloc_asprintf(mem_ctx, "%%v%u",
                          (unsigned)(test_random(seed) % count));
}

static void
emit_value(char **text, uint64_t *seed, unsigned n)
{
   static const char *const plain[] = {"add", "sub", "mul", "and", "or", "xor"};
   static const char *const shifts[] = {"shl", "shl", "ashr", "ashr", "lshr"};
   static const char *const divisions[] = {"udiv", "urem", "sdiv", "srem"};
   static const char *const tests[] = {"eq", "ne", "ult", "uge", "slt", "sge"};
   static const char *const casts[] = {"uitofp", "sitofp"};
   static const char *const extremes[] = {"umin", "umax", "smin", "smax"};
   static const unsigned counts[] = {2, 30, 31, 32, 32, 32, 33, 40};
   const char *x = operand(*text, seed, n), *y = operand(*text, seed, n);
   const char *shift = pick(shifts);

   switch (test_random(seed) % 10) {
   case 0:
   case 1:
      emit("%%v%u = %s i64 %s, %s\n", n, pick(plain), x, y);
      break;
   case 2:
      emit("%%t%1$u = shl i64 %2$s, 32\n%%v%1$u = %3$s i64 %%t%1$u, %4$u\n", n,
           x, shift, pick(counts));
      break;
   case 3:
   case 4:
      emit("%%v%u = %s i64 %s, %u\n", n, shift, x, pick(counts));
      break;
   case 5:
      emit("%%v%u = %s i64 %s, ", n, pick(divisions), x);
      emit("%s\n", test_random(seed) % 2 ? "%unsigned" : "%signed");
      break;
   case 6:
   case 7:
      emit("%%c%u = icmp %s i64 %s, %s\n", n, pick(tests), x, y);
      emit("%%v%1$u = select i1 %%c%1$u, i64 %2$s, i64 77\n", n, x);
      break;
   case 8:
      emit("%%v%u = call i64 @llvm.%s.i64(i64 %s, i64 %s)\n", n, pick(extremes),
           x, y);
      break;
   default:
      emit("%%f%1$u = %2$s i64 %3$s to double\n"
           "%%v%1$u = bitcast double %%f%1$u to i64\n",
           n, pick(casts), x);
   }
}

static void
emit_kernel(char **text, uint64_t *seed, unsigned index)
{
   emit("define spir_kernel void @k%u(ptr addrspace(1) %%data) {\n", index);

   for (unsigned i = 0; i < NUM_VALUES; i++)
      emit("%%p%1$u = getelementptr i64, ptr addrspace(1) %%data, i64 %1$u\n",
           i);
   for (unsigned i = 0; i < NUM_INPUTS; i++)
      emit("%%in%1$u = load i%2$u, ptr addrspace(1) %%p%1$u\n"
           "%%v%1$u = %3$s i%2$u %%in%1$u to i64\n",
           i, i < 6 ? 32 : 8, i % 2 ? "sext" : "zext");

   /* Divisors that are neither zero nor minus one. */
   emit("%%even = and i32 %%in0, -2\n%%divisor = or i32 %%even, 2\n"
        "%%unsigned = zext i32 %%divisor to i64\n"
        "%%signed = sext i32 %%divisor to i64\n");

   for (unsigned i = NUM_INPUTS; i < NUM_VALUES; i++) {
      emit_value(text, seed, i);
      if (test_random(seed) % 2)
         emit("store i64 %%v%1$u, ptr addrspace(1) %%p%1$u\n", i);
      else
         emit("%%low%1$u = trunc i64 %%v%1$u to i%2$u\n"
              "store i%2$u %%low%1$u, ptr addrspace(1) %%p%1$u\n",
              i, i % 4 ? 32 : 16);
   }
   emit("ret void }\n");
}

static void
check_random_expressions(uint64_t seed)
{
   char *text = ralloc_strdup(NULL, "declare i64 @llvm.umin.i64(i64, i64)\n"
                                    "declare i64 @llvm.umax.i64(i64, i64)\n"
                                    "declare i64 @llvm.smin.i64(i64, i64)\n"
                                    "declare i64 @llvm.smax.i64(i64, i64)\n");
   uint64_t state = seed;

   for (unsigned i = 0; i < MAX_KERNELS; i++)
      emit_kernel(&text, &state, i);

   struct translation *translation = translate_text(text, NULL, 90);
   CHECK_MSG(check_against_host(translation, seed, 30), "seed %" PRIu64, seed);
   ralloc_free(translation);
   ralloc_free(text);
}

static const char indexing[] =
   "declare i64 @_Z13get_global_idj(i32)\n"
   "define spir_kernel void @k(ptr addrspace(1) %p, i32 %n) {\n"
   "entry:\n"
   "  %id = call i64 @_Z13get_global_idj(i32 0)\n"
   "  %limit = sext i32 %n to i64\n"
   "  %inside = icmp ult i64 %id, %limit\n"
   "  br i1 %inside, label %body, label %done\n"
   "body:\n"
   "  %row = udiv i64 %id, %limit\n"
   "  %high = shl i64 %id, 32\n"
   "  %next = add i64 %high, 4294967296\n"
   "  %column = ashr exact i64 %next, 32\n"
   "  %scaled = mul i64 %row, %limit\n"
   "  %first = add i64 %scaled, %column\n"
   "  br label %loop\n"
   "loop:\n"
   "  %index = phi i64 [%first, %body], [%later, %loop]\n"
   "  %at = getelementptr i32, ptr addrspace(1) %p, i64 %index\n"
   "  %old = atomicrmw add ptr addrspace(1) %at, i32 1 monotonic\n"
   "  %later = add i64 %index, %limit\n"
   "  %again = icmp ne i32 %old, 0\n"
   "  br i1 %again, label %loop, label %done\n"
   "done:\n"
   "  ret void\n"
   "}\n";

static void
check_indexing(void)
{
   struct translation *translation = translate_text(indexing, NULL, 90);

   if (CHECK_STR(translation->log, "")) {
      nir_shader *nir = translation->kernels[0];
      CHECK_EQ(count_instructions(nir, nir_instr_type_alu, 64), 0);
      CHECK_EQ(count_instructions(nir, nir_instr_type_phi, 64), 0);
      CHECK_EQ(count_intrinsics(nir, nir_intrinsic_ssbo_atomic), 1);
   }
   ralloc_free(translation);
}

int
main(void)
{
   check_indexing();
   for (uint64_t seed = 0; seed < 20; seed++)
      check_random_expressions(seed);
   return test_result();
}
