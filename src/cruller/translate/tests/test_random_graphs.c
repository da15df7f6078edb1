/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random graphs, reducible or not, with switches and empty blocks, laid out in
 * random order. mem2reg gives them phis and values that cross every edge.
 */

#include "harness.h"

#define NUM_VARIABLES 4
#define MAX_BLOCKS    24

struct generator {
   uint64_t seed;
   char *text;
   unsigned num_blocks;

   /* Out of 16 edges. */
   unsigned backward_odds;
};

#define emit(g, ...) ralloc_asprintf_append(&(g)->text, __VA_ARGS__)

static unsigned
below(struct generator *g, unsigned limit)
{
   return test_random(&g->seed) % limit;
}

/* The block after the last is the exit. */
static unsigned
forward(struct generator *g, unsigned block)
{
   unsigned left = g->num_blocks - block;
   return block + 1 + below(g, below(g, 4) ? MIN2(left, 3) : left);
}

static unsigned
anywhere(struct generator *g, unsigned block)
{
   return below(g, 16) < g->backward_odds ? block - below(g, MIN2(block + 1, 7))
                                          : forward(g, block);
}

/* The step count stirs each result, and once it is spent every branch takes
 * its forward edge.
 */
static void
emit_work(struct generator *g, unsigned n)
{
   unsigned first = below(g, NUM_VARIABLES), second = below(g, NUM_VARIABLES);

   emit(g,
        "%%steps%1$u = load i32, ptr %%steps\n"
        "%%more%1$u = add i32 %%steps%1$u, 1\n"
        "store i32 %%more%1$u, ptr %%steps\n"
        "%%x%1$u = load i32, ptr %%v%2$u\n"
        "%%y%1$u = load i32, ptr %%v%3$u\n"
        "%%m%1$u = mul i32 %%x%1$u, 2654435761\n"
        "%%a%1$u = add i32 %%m%1$u, %%more%1$u\n"
        "%%z%1$u = xor i32 %%a%1$u, %%y%1$u\n"
        "store i32 %%z%1$u, ptr %%v%4$u\n"
        "%%p%1$u = getelementptr i32, ptr addrspace(1) %%data, i64 %5$u\n"
        "store i32 %%z%1$u, ptr addrspace(1) %%p%1$u\n"
        "%%fresh%1$u = icmp ult i32 %%more%1$u, 60\n"
        "%%top%1$u = lshr i32 %%z%1$u, 28\n"
        "%%key%1$u = select i1 %%fresh%1$u, i32 %%top%1$u, i32 99\n",
        n, first, second, below(g, NUM_VARIABLES), 8 + n);

   if (!below(g, 3))
      emit(g, "store i32 %%x%u, ptr %%v%u\n", n, second);
   if (!below(g, 6))
      emit(g, "call void @_Z7barrierj(i32 1)\n");
}

static void
emit_block(struct generator *g, unsigned n)
{
   unsigned kind = below(g, 16);

   emit(g, "b%u:\n", n);
   if (kind >= 3)
      emit_work(g, n);

   if (kind < 5) {
      emit(g, "br label %%b%u\n", forward(g, n));
   } else if (kind < 14) {
      bool swap = below(g, 2);
      unsigned targets[2];

      targets[0] = anywhere(g, n);
      targets[1] = forward(g, n);
      emit(g, "%%c%u = icmp %s i32 %%key%u, 9\n", n, swap ? "uge" : "ult", n);
      emit(g, "br i1 %%c%u, label %%b%u, label %%b%u\n", n, targets[swap],
           targets[!swap]);
   } else if (kind < 15 || below(g, 2)) {
      emit(g, "switch i32 %%key%u, label %%b%u [\n", n, forward(g, n));
      for (unsigned key = below(g, 4); key < 16; key += 1 + below(g, 3))
         emit(g, "i32 %u, label %%b%u\n", key * 7 % 16, anywhere(g, n));
      emit(g, "]\n");
   } else {
      emit(g, "ret void\n");
   }
}

static void
emit_kernel(struct generator *g, unsigned index)
{
   unsigned order[MAX_BLOCKS];

   g->num_blocks = 2 + below(g, MAX_BLOCKS - 1);
   g->backward_odds = below(g, 12);

   emit(g, "define spir_kernel void @k%u(ptr addrspace(1) %%data) {\n", index);
   emit(g, "%%steps = alloca i32\nstore i32 0, ptr %%steps\n");
   for (unsigned i = 0; i < NUM_VARIABLES; i++)
      emit(g,
           "%%v%1$u = alloca i32\n"
           "%%at%1$u = getelementptr i32, ptr addrspace(1) %%data, i64 %1$u\n"
           "%%in%1$u = load i32, ptr addrspace(1) %%at%1$u\n"
           "store i32 %%in%1$u, ptr %%v%1$u\n",
           i);
   emit(g, "br label %%b0\nb%u:\n", g->num_blocks);

   for (unsigned i = below(g, NUM_VARIABLES + 1); i < NUM_VARIABLES; i++)
      emit(g,
           "%%out%1$u = load i32, ptr %%v%1$u\n"
           "store i32 %%out%1$u, ptr addrspace(1) %%at%1$u\n",
           i);
   emit(g, "ret void\n");

   for (unsigned i = 0; i < g->num_blocks; i++) {
      unsigned other = below(g, i + 1);
      order[i] = i;
      order[i] = order[other];
      order[other] = i;
   }
   for (unsigned i = 0; i < g->num_blocks; i++)
      emit_block(g, order[i]);
   emit(g, "}\n");
}

int
main(int argc, char **argv)
{
   unsigned num_seeds = argc > 1 ? strtoul(argv[1], NULL, 10) : 30;

   for (unsigned seed = 0; seed < num_seeds; seed++) {
      struct generator g = {
         .seed = seed,
         .text = ralloc_strdup(NULL, "define void @_Z7barrierj(i32 %flags) "
                                     "{ ret void }\n"),
      };

      for (unsigned i = 0; i < 8; i++)
         emit_kernel(&g, i);

      struct translation *translation = translate_text(g.text, "mem2reg", 90);
      CHECK_MSG(check_against_host(translation, seed, 12), "seed %u", seed);
      ralloc_free(translation);
      ralloc_free(g.text);
   }
   return test_result();
}
