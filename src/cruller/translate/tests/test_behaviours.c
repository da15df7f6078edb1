/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The form and the results of the hand-made modules beside this file. */

#include "harness.h"

static const char *folder;

static nir_shader *
shader(const struct translation *translation, const char *name)
{
   return translation->kernels[find_kernel(translation, name)];
}

/* data[1] after a run on data[0], with structs of 10, 11... and 20, 21... */
static uint32_t
result(const struct translation *translation, const char *name, uint32_t input)
{
   unsigned index = find_kernel(translation, name);
   const struct cruller_kernel *kernel = &translation->program->kernels[index];
   uint32_t words[2] = {input}, *data = words;
   struct memory memory = {0};

   memcpy(memory.input + kernel->args[0].offset, &data, sizeof(data));
   for (unsigned i = 1; i < kernel->num_args; i++) {
      for (uint32_t j = 0; j < 8; j++)
         memcpy(memory.input + kernel->args[i].offset + sizeof(j) * j,
                &(uint32_t){10 * i + j}, sizeof(j));
   }

   CHECK(interpret(translation->program, index, translation->kernels[index],
                   &memory));
   return words[1];
}

static void
test_local_variables(void)
{
   static const struct {
      const char *name;
      unsigned size, result;
   } kernels[] = {
      {"direct", 16, 30},
      {"nested", 60, 30},
      {"through_helpers", 128 + 16, 37},
      {"dead_uses", 16, 1},
   };
   struct translation *t =
      translate_file(folder, "local_variables.ll", "always-inline");

   for (unsigned i = 0; i < ARRAY_SIZE(kernels); i++) {
      unsigned index = find_kernel(t, kernels[i].name);

      CHECK_EQ(t->program->kernels[index].static_local_size, kernels[i].size);
      CHECK_EQ(result(t, kernels[i].name, 30), kernels[i].result);
   }
   ralloc_free(t);
}

static void
test_empty_blocks(void)
{
   struct translation *t = translate_file(folder, "empty_blocks.ll", NULL);
   nir_shader *in_loop = shader(t, "in_loop");

   CHECK_EQ(count_nodes(shader(t, "nothing"), nir_cf_node_if), 0);
   CHECK_EQ(count_nodes(shader(t, "chains"), nir_cf_node_if), 1);
   CHECK_EQ(count_nodes(shader(t, "endless"), nir_cf_node_loop), 2);

   /* The two exits are one, so nothing has to tell them apart. */
   CHECK_EQ(count_nodes(in_loop, nir_cf_node_if), 2);
   CHECK_EQ(count_instructions(in_loop, nir_instr_type_phi, 1), 0);

   check_against_host(t, 1, 40);
   ralloc_free(t);
}

static void
test_undefined_values(void)
{
   static const uint64_t doubles[] = {
      0x400921FB54442D18,
      0x3FF0000000000001,
      0xFFF0000000000001,
      0x400921FB54442D18,
      0,
      0x3FF0000000000001,
      0xFFF0000000000001,
   };
   struct translation *t = translate_file(folder, "undefined_values.ll", NULL);
   uint64_t data[12];

   memset(data, 0x33, sizeof(data));
   CHECK(run_on_data(t, find_kernel(t, "zeros"), data));
   CHECK_EQ(count_instructions(shader(t, "zeros"), nir_instr_type_undef, 0), 0);
   for (unsigned i = 0; i < ARRAY_SIZE(data); i++)
      CHECK_EQ(data[i], 0);

   CHECK(run_on_data(t, find_kernel(t, "doubles"), data));
   for (unsigned i = 0; i < ARRAY_SIZE(doubles); i++)
      CHECK_EQ(data[i], doubles[i]);
   ralloc_free(t);
}

static unsigned
count_dynamic_inputs(nir_shader *nir)
{
   unsigned count = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic)
            continue;

         nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
         count += intr->intrinsic == nir_intrinsic_load_kernel_input &&
                  !nir_src_is_const(intr->src[0]);
      }
   }
   return count;
}

static void
test_struct_arguments(void)
{
   static const struct {
      const char *name;
      unsigned dynamic_inputs, private_size, results[4];
   } kernels[] = {
      {"constant_offsets", 0, 0, {16, 16, 16, 16}},
      {"dynamic_index", 1, 0, {10, 11, 12, 13}},
      {"either", 2, 0, {22 + 24, 12 + 24, 22 + 14, 12 + 14}},
      {"written", 0, 32, {13 + 23, 13 + 23, 13 + 23, 1000 + 23}},
      {"or_private", 0, 40, {55, 10, 55, 10}},
   };
   struct translation *t = translate_file(folder, "struct_arguments.ll", NULL);

   for (unsigned i = 0; i < ARRAY_SIZE(kernels); i++) {
      nir_shader *nir = shader(t, kernels[i].name);

      CHECK_EQ(count_dynamic_inputs(nir), kernels[i].dynamic_inputs);
      CHECK_EQ(nir->scratch_size, kernels[i].private_size);
      for (unsigned j = 0; j < 4; j++)
         CHECK_EQ(result(t, kernels[i].name, j), kernels[i].results[j]);
   }
   ralloc_free(t);
}

static void
test_against_host(const char *name)
{
   struct translation *t = translate_file(folder, name, NULL);

   check_against_host(t, 1, 200);
   ralloc_free(t);
}

int
main(int argc, char **argv)
{
   folder = argv[argc - 1];

   test_local_variables();
   test_empty_blocks();
   test_undefined_values();
   test_struct_arguments();
   test_against_host("layout_order.ll");
   test_against_host("memory.ll");
   return test_result();
}
