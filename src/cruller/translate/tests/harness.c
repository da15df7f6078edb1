/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Parses, translates and inspects the tests' modules, and runs their oracle. */

#include "harness.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "util/os_file.h"

static const nir_shader_compiler_options options = {0};

static void
destroy(void *data)
{
   LLVMContextDispose(((struct translation *)data)->context);
}

static void
require(bool holds, const char *message, const char *text)
{
   if (!holds) {
      fprintf(stderr, "%s\n%s\n", text, message);
      exit(1);
   }
}

static void
parse(struct translation *translation, const char *text, const char *passes)
{
   char *whole = ralloc_asprintf(
      translation,
      "target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-"
      "v192:256-v256:256-v512:512-v1024:1024\" "
      "target triple = \"spir64-unknown-unknown\" %s",
      text);
   LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(whole, strlen(whole), "test");
   char *message = NULL;

   translation->context = LLVMContextCreate();
   ralloc_set_destructor(translation, destroy);

   bool valid =
      !LLVMParseIRInContext(translation->context, buffer, &translation->module,
                            &message) &&
      !LLVMVerifyModule(translation->module, LLVMReturnStatusAction, &message);
   require(valid, message, text);
   LLVMDisposeMessage(message);

   if (passes) {
      LLVMPassBuilderOptionsRef settings = LLVMCreatePassBuilderOptions();
      require(!LLVMRunPasses(translation->module, passes, NULL, settings),
              "no such passes", passes);
      LLVMDisposePassBuilderOptions(settings);
   }
}

struct translation *
translate_text(const char *text, const char *passes, unsigned verx10)
{
   static bool initialised;
   if (!initialised) {
      glsl_type_singleton_init_or_ref();
      LLVMInitializeNativeTarget();
      LLVMInitializeNativeAsmPrinter();
      initialised = true;
   }

   struct translation *translation = rzalloc(NULL, struct translation);
   struct cruller_program *program =
      rzalloc(translation, struct cruller_program);

   parse(translation, text, passes);
   program->target.verx10 = verx10;
   translation->program = program;
   translation->log = ralloc_strdup(translation, "");

   struct translate_module *module = translate_module(
      translation, translation->module, program, &translation->log);
   require(program->num_kernels <= MAX_KERNELS, "too many kernels", text);

   for (unsigned i = 0; module && i < program->num_kernels; i++) {
      translation->kernels[i] =
         translate_kernel(module, i, &options, &translation->log);
      ralloc_steal(translation, translation->kernels[i]);
   }
   return translation;
}

struct translation *
translate_file(const char *folder, const char *name, const char *passes)
{
   char *path = ralloc_asprintf(NULL, "%s/%s", folder, name);
   char *text = os_read_file(path, NULL);

   require(text, "cannot be read", path);
   struct translation *translation = translate_text(text, passes, 90);
   require(!translation->log[0], translation->log, path);

   free(text);
   ralloc_free(path);
   return translation;
}

unsigned
find_kernel(const struct translation *translation, const char *name)
{
   const struct cruller_program *program = translation->program;
   unsigned index = 0;

   while (index < program->num_kernels &&
          strcmp(program->kernels[index].name, name) != 0)
      index++;

   require(index < program->num_kernels, "no such kernel", name);
   return index;
}

unsigned
count_intrinsics(nir_shader *nir, nir_intrinsic_op op)
{
   unsigned count = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         count += instr->type == nir_instr_type_intrinsic &&
                  nir_instr_as_intrinsic(instr)->intrinsic == op;
      }
   }
   return count;
}

/* A bit size of zero stands for all. */
unsigned
count_instructions(nir_shader *nir, nir_instr_type type, unsigned bit_size)
{
   unsigned count = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         count += instr->type == type &&
                  (!bit_size || nir_instr_def(instr)->bit_size == bit_size);
      }
   }
   return count;
}

unsigned
count_nodes(nir_shader *nir, nir_cf_node_type type)
{
   unsigned count = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_cf_node *next = nir_cf_node_next(&block->cf_node);
      count += next && next->type == type;
   }
   return count;
}

bool
run_on_data(const struct translation *translation, unsigned index, void *data)
{
   struct memory memory = {0};
   const struct cruller_kernel *kernel = &translation->program->kernels[index];

   memcpy(memory.input + kernel->args[0].offset, &data, sizeof(data));
   return interpret(translation->program, index, translation->kernels[index],
                    &memory);
}

/* Most words are small, or at the edges of the integers. */
static void
fill(uint32_t *words, uint64_t *seed)
{
   static const uint32_t edges[] = {0, 0, ~0u, ~0u, 1, 0x80000000, 0x7fffffff};

   for (unsigned i = 0; i < DATA_BYTES / 4; i++) {
      uint64_t random = test_random(seed);
      unsigned kind = random % 16;

      words[i] = random >> (kind > 13 ? 58 : 32);
      if (kind < ARRAY_SIZE(edges))
         words[i] = edges[kind];
   }
}

static LLVMExecutionEngineRef
compile_for_host(LLVMModuleRef module)
{
   struct LLVMMCJITCompilerOptions settings;
   LLVMExecutionEngineRef engine;
   char *message = NULL;

   for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
        function = LLVMGetNextFunction(function))
      LLVMSetFunctionCallConv(function, LLVMCCallConv);

   LLVMSetTarget(module, LLVM_HOST_TRIPLE);
   LLVMSetDataLayout(module, "");
   LLVMInitializeMCJITCompilerOptions(&settings, sizeof(settings));

   bool failed = LLVMCreateMCJITCompilerForModule(&engine, module, &settings,
                                                  sizeof(settings), &message);
   require(!failed, message, "no compiler for the host");
   return engine;
}

static bool
check_run(const struct translation *translation, unsigned index,
          void (*host)(void *), uint64_t *seed)
{
   const char *name = translation->program->kernels[index].name;
   alignas(128) uint32_t expected[DATA_BYTES / 4], actual[DATA_BYTES / 4];
   unsigned i = 0;

   fill(expected, seed);
   memcpy(actual, expected, DATA_BYTES);
   host(expected);

   if (!CHECK_MSG(run_on_data(translation, index, actual), "%s hangs", name))
      return false;

   while (i < DATA_BYTES / 4 - 1 && actual[i] == expected[i])
      i++;
   return CHECK_MSG(actual[i] == expected[i], "%s: word %u is %#x, not %#x",
                    name, i, actual[i], expected[i]);
}

bool
check_against_host(struct translation *translation, uint64_t seed,
                   unsigned num_runs)
{
   if (!CHECK_STR(translation->log, ""))
      return false;

   LLVMExecutionEngineRef engine = compile_for_host(translation->module);
   bool agrees = true;

   for (unsigned i = 0; i < translation->program->num_kernels; i++) {
      void (*host)(void *) = (void (*)(void *))LLVMGetFunctionAddress(
         engine, translation->program->kernels[i].name);
      unsigned run = 0;

      while (run < num_runs && check_run(translation, i, host, &seed))
         run++;
      agrees &= run == num_runs;
   }

   LLVMDisposeExecutionEngine(engine);
   translation->module = NULL;
   return agrees;
}
