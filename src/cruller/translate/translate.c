/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The translator's entry points, and its way out of input that it cannot take:
 * a message in the log and a long jump, after which one ralloc_free() cleans
 * up whatever was half built.
 */

#include <stdarg.h>

#include "translator.h"

void
translate_fail(struct translator *t, const char *format, ...)
{
   unsigned line = t->instruction ? LLVMGetDebugLocLine(t->instruction) : 0;
   va_list args;

   ralloc_strcat(t->log, "error: ");
   if (t->function)
      ralloc_asprintf_append(t->log, "kernel '%s': ", value_name(t->function));
   if (line)
      ralloc_asprintf_append(t->log, "line %u: ", line);

   va_start(args, format);
   ralloc_vasprintf_append(t->log, format, args);
   va_end(args);

   ralloc_strcat(t->log, "\n");
   longjmp(t->failure, 1);
}

void
translate_unsupported(struct translator *t, LLVMValueRef value)
{
   char *text = LLVMPrintValueToString(value);
   char *copy = ralloc_strdup(t->mem_ctx, text + strspn(text, " "));

   LLVMDisposeMessage(text);
   translate_fail(t, "not supported: %.300s", copy);
}

/* The index of a binding, which is added at its first use. */
unsigned
translate_binding(struct translator *t, enum cruller_binding_kind kind,
                  unsigned arg)
{
   struct cruller_kernel *kernel = t->kernel;
   unsigned count = kernel->num_bindings;

   for (unsigned i = 0; i < count; i++) {
      if (kernel->bindings[i].kind == kind && kernel->bindings[i].arg == arg)
         return i;
   }

   if (count == CRULLER_MAX_BINDINGS)
      translate_fail(t, "more than %u buffers and images",
                     CRULLER_MAX_BINDINGS);

   kernel->bindings = reralloc(t->module->program, kernel->bindings,
                               struct cruller_binding, count + 1);
   kernel->bindings[count] = (struct cruller_binding){kind, arg};
   return kernel->num_bindings++;
}

static struct translator *
create_translator(struct translate_module *module, char **log)
{
   struct translator *t = rzalloc(NULL, struct translator);

   t->module = module;
   t->layout = module->layout;
   t->target = module->program->target;
   t->mem_ctx = t;
   t->arena = linear_context(t);
   t->log = log;
   return t;
}

/* Returns false if the step fails. */
static bool
attempt(struct translator *t, void (*step)(struct translator *t))
{
   if (setjmp(t->failure))
      return false;

   step(t);
   return true;
}

static void
describe_module(struct translator *t)
{
   struct translate_module *module = t->module;
   struct cruller_program *program = module->program;
   struct util_dynarray functions;

   if (LLVMPointerSize(t->layout) != 8 ||
       LLVMByteOrder(t->layout) != LLVMLittleEndian)
      translate_fail(t, "the module is not for spir64");

   util_dynarray_init(&functions, module);
   for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
        function = LLVMGetNextFunction(function)) {
      if (LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv &&
          !LLVMIsDeclaration(function))
         util_dynarray_append(&functions, LLVMValueRef, function);
   }

   module->functions = functions.data;
   program->num_kernels = util_dynarray_num_elements(&functions, LLVMValueRef);
   program->kernels =
      rzalloc_array(program, struct cruller_kernel, program->num_kernels);

   translate_constant_data(t);

   for (unsigned i = 0; i < program->num_kernels; i++) {
      t->function = module->functions[i];
      t->kernel = &program->kernels[i];
      translate_describe_kernel(t);

      if (LLVMGetStringAttributeAtIndex(t->function, LLVMAttributeFunctionIndex,
                                        TRANSLATE_BLOCK_ATTRIBUTE,
                                        strlen(TRANSLATE_BLOCK_ATTRIBUTE)))
         program->num_blocks++;
   }
}

struct translate_module *
translate_module(void *mem_ctx, LLVMModuleRef llvm,
                 struct cruller_program *program, char **log)
{
   struct translate_module *module = rzalloc(mem_ctx, struct translate_module);

   module->llvm = llvm;
   module->layout = LLVMGetModuleDataLayout(llvm);
   module->program = program;
   module->constants = _mesa_pointer_hash_table_create(module);

   struct translator *t = create_translator(module, log);
   bool described = attempt(t, describe_module);

   ralloc_free(t);
   if (described)
      return module;

   ralloc_free(module);
   return NULL;
}

static void
describe_groups(const struct cruller_kernel *kernel, shader_info *info)
{
   const uint32_t *size = kernel->required_group_size;

   /* A kernel that requires too large a group builds, but never runs. */
   info->workgroup_size_variable = !size[0] || !kernel->uniform_groups_only ||
                                   MAX3(size[0], size[1], size[2]) > UINT16_MAX;

   for (unsigned i = 0; i < 3; i++)
      info->workgroup_size[i] = info->workgroup_size_variable ? 0 : size[i];
   info->shared_size = kernel->static_local_size;
}

static void
translate_function(struct translator *t)
{
   t->values = _mesa_pointer_hash_table_create(t);
   t->locals = _mesa_pointer_hash_table_create(t);

   /* Until something shows otherwise. */
   t->kernel->ignores_groups = !t->kernel->required_group_size[0];

   translate_arguments(t);
   pointer_trace(t);
   translate_body(t);
   memory_mark_reorderable(t);
}

nir_shader *
translate_kernel(struct translate_module *module, unsigned index,
                 const nir_shader_compiler_options *options, char **log)
{
   struct cruller_kernel *kernel = &module->program->kernels[index];
   struct translator *t = create_translator(module, log);
   nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_KERNEL, options,
                                                  "%s", kernel->name);
   nir_shader *nir = b.shader;

   t->function = module->functions[index];
   t->kernel = kernel;
   t->b = &b;

   bool translated = attempt(t, translate_function);
   ralloc_free(t);
   if (!translated) {
      ralloc_free(nir);
      return NULL;
   }

   describe_groups(kernel, &nir->info);
   nir->info.internal = false;
   nir_validate_shader(nir, "after translation");

   NIR_PASS(_, nir, translate_read_write_images, module->program, kernel);
   NIR_PASS(_, nir, translate_sampler_errata, kernel);
   NIR_PASS(_, nir, nir_copy_prop);
   NIR_PASS(_, nir, nir_opt_dce);
   NIR_PASS(_, nir, translate_narrow_integers);
   return nir;
}
