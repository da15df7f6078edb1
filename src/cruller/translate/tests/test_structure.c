/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Ordinary control flow reaches NIR as itself, with few routing booleans. */

#include "harness.h"

/* A graph is written as its blocks, each as its name and its successors. Block
 * a is the entry, and one in capitals starts with a barrier.
 */
static const struct shape {
   const char *name, *graph;
   unsigned ifs, loops, booleans;
} shapes[] = {
   {"if and else", "abc bd cd d", 1, 0, 0},
   {"a && b", "abd bcd cd d", 2, 0, 0},
   {"a && b with else", "abd bcd ce de e", 3, 0, 2},
   {"a || b", "acb bcd cd d", 3, 0, 2},
   {"early returns", "abz bcz cdz dz z", 3, 0, 0},
   {"while", "ab bcd cb d", 1, 1, 0},
   {"break and continue", "ab bcf cbd def eb f", 3, 1, 0},
   {"exit with its own code", "ab bce cbd de e", 3, 1, 1},
   {"return from two loops", "ab bcf cdz dce eb fz z", 5, 2, 2},
   {"switch", "abcde bf cf df ef f", 3, 0, 0},
   {"switch that falls through", "abcd bc cd d", 3, 0, 2},
   {"irreducible", "abc bc cbd d", 3, 1, 0},
   {"two loops with one header", "ab bbC Cbd d", 2, 2, 0},
   {"the same with the barrier in an if", "ab bbd dCe Ce ebf f", 3, 2, 0},
};

static void
emit_block(char **text, const char *block, unsigned length)
{
   ralloc_asprintf_append(
      text, "%1$c:\n%%x%1$c = load volatile i32, ptr addrspace(1) %%data\n",
      block[0]);
   if (block[0] < 'a')
      ralloc_strcat(text, "call void @_Z7barrierj(i32 1)\n");

   if (length == 1) {
      ralloc_strcat(text, "ret void\n");
      return;
   }

   ralloc_asprintf_append(text, "switch i32 %%x%c, label %%%c [", block[0],
                          block[length - 1]);
   for (unsigned i = 1; i < length - 1; i++)
      ralloc_asprintf_append(text, "i32 %u, label %%%c ", i, block[i]);
   ralloc_strcat(text, "]\n");
}

static const char opening[] =
   "declare void @_Z7barrierj(i32)\n"
   "define spir_kernel void @k(ptr addrspace(1) %data) {\n";

static unsigned
barrier_loop_depth(nir_shader *nir)
{
   unsigned depth = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic ||
             nir_instr_as_intrinsic(instr)->intrinsic != nir_intrinsic_barrier)
            continue;

         for (nir_cf_node *node = &block->cf_node; node; node = node->parent)
            depth += node->type == nir_cf_node_loop;
      }
   }
   return depth;
}

static void
check_shape(const struct shape *shape)
{
   char *text = ralloc_strdup(NULL, opening);

   for (const char *block = shape->graph; *block;) {
      unsigned length = strcspn(block, " ");
      emit_block(&text, block, length);
      block += length + strspn(block + length, " ");
   }
   ralloc_strcat(&text, "}");

   struct translation *translation = translate_text(text, NULL, 90);
   nir_shader *nir = translation->kernels[0];

   if (CHECK_STR(translation->log, "")) {
      unsigned ifs = count_nodes(nir, nir_cf_node_if);
      unsigned loops = count_nodes(nir, nir_cf_node_loop);
      unsigned booleans = count_instructions(nir, nir_instr_type_phi, 1);

      CHECK_MSG(ifs <= shape->ifs && loops == shape->loops &&
                   booleans <= shape->booleans,
                "%s: %u ifs, %u loops, %u boolean phis", shape->name, ifs,
                loops, booleans);
      CHECK_EQ(barrier_loop_depth(nir), strchr(shape->graph, 'C') != NULL);
   }
   ralloc_free(translation);
   ralloc_free(text);
}

/* A row of ifs, or each inside the last. */
static struct translation *
translate_long_kernel(unsigned count, bool nested)
{
   char *text = ralloc_asprintf(NULL, "%sbr label %%b0\n", opening);
   size_t length = strlen(text);

   for (unsigned i = 0; i < count; i++)
      ralloc_asprintf_rewrite_tail(
         &text, &length,
         "b%1$u: %%c%1$u = load volatile i1, ptr addrspace(1) %%data\n"
         "br i1 %%c%1$u, label %%then%1$u, label %%b%3$u\n"
         "then%1$u: store i32 1, ptr addrspace(1) %%data\nbr label %%b%2$u\n",
         i, i + 1, nested ? count : i + 1);
   ralloc_asprintf_append(&text, "b%u: ret void }", count);

   struct translation *translation = translate_text(text, NULL, 90);
   ralloc_free(text);
   return translation;
}

static void
check_long_kernels(void)
{
   struct translation *translation = translate_long_kernel(5000, false);

   if (CHECK_STR(translation->log, ""))
      CHECK_EQ(count_nodes(translation->kernels[0], nir_cf_node_if), 5000);
   ralloc_free(translation);

   translation = translate_long_kernel(5000, true);
   CHECK_CONTAINS(translation->log, "nested more than");
   ralloc_free(translation);
}

int
main(void)
{
   for (unsigned i = 0; i < ARRAY_SIZE(shapes); i++)
      check_shape(&shapes[i]);
   check_long_kernels();
   return test_result();
}
