/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The backend's pipeline. */

#include "gen_compile.h"

#include "cruller/util/cruller_debug.h"
#include "gen_nir.h"
#include "gen_passes.h"
#include "gen_select.h"
#include "util/memstream.h"

static bool
should_validate(void)
{
#ifdef NDEBUG
   return CRULLER_DEBUG(VALIDATE);
#else
   return true;
#endif
}

static unsigned
forced_width(void)
{
   return CRULLER_DEBUG(SIMD8)    ? 8
          : CRULLER_DEBUG(SIMD16) ? 16
          : CRULLER_DEBUG(SIMD32) ? 32
                                  : 0;
}

static void
dump_ir(const struct gen_shader *shader, char **dump)
{
   struct u_memstream stream;
   char *text;
   size_t size;

   if (!u_memstream_open(&stream, &text, &size))
      return;

   gen_print_shader(shader, u_memstream_get(&stream));
   u_memstream_close(&stream);
   ralloc_strcat(dump, text);
   free(text);
}

#define GEN_PASS(shader, pass, ...)                                            \
   do {                                                                        \
      if (!(shader)->error)                                                    \
         pass(shader, ##__VA_ARGS__);                                          \
      if (!(shader)->error && should_validate())                               \
         gen_validate(shader, #pass);                                          \
   } while (0)

static struct gen_shader *
select_ir(nir_shader *nir, const struct gen_nir_context *context,
          unsigned width)
{
   struct gen_shader *shader =
      gen_select(nir, context->isa, context->kernel, width);

   if (!CRULLER_DEBUG(NOOPT))
      GEN_PASS(shader, gen_opt_propagate);

   GEN_PASS(shader, gen_opt_dead_code);

   if (!CRULLER_DEBUG(NOOPT))
      GEN_PASS(shader, gen_opt_pieces);

   GEN_PASS(shader, gen_legalize);

   if (!CRULLER_DEBUG(NOOPT))
      GEN_PASS(shader, gen_banks_separate);

   GEN_PASS(shader, gen_coalesce);
   return shader;
}

/* Selects a kernel anew if it would spill and some values can be made later. */
static struct gen_shader *
relieve(struct gen_shader *shader, nir_shader *nir,
        const struct gen_nir_context *context)
{
   const unsigned width = shader->simd_width;

   if (shader->error || CRULLER_DEBUG(NOOPT))
      return shader;

   gen_compute_intervals(shader);
   if (shader->max_pressure <= gen_allocatable_bytes(context->isa))
      return shader;

   const bool sank = gen_nir_sink(nir);
   if (!gen_nir_recompute(nir) && !sank)
      return shader;

   ralloc_free(shader);
   gen_nir_order(nir, context->isa);
   return select_ir(nir, context, width);
}

static unsigned
fixed_width(const struct cruller_kernel *kernel)
{
   return kernel->required_simd_width ?: forced_width();
}

static unsigned
widest_thread(const nir_shader *nir, const struct cruller_kernel *kernel,
              unsigned widest)
{
   const uint32_t *size = kernel->required_group_size;

   if (fixed_width(kernel))
      return MIN2(fixed_width(kernel), widest);

   while (widest > 8 &&
          ((size[0] && size[0] * size[1] * size[2] <= widest / 2) ||
           nir->scratch_size * widest > GEN_MAX_PRIVATE_BYTES_A_THREAD))
      widest /= 2;

   return widest;
}

static void
dump_nir(const struct gen_compile_options *options, nir_shader *nir,
         char **dump)
{
   if (options->dump & GEN_DUMP_NIR)
      ralloc_strcat(dump, nir_shader_as_str(nir, nir));
   if (CRULLER_DEBUG(NIR))
      nir_print_shader(nir, stderr);
}

/* Selection is cheap, and the only true measure of pressure. */
static struct gen_shader *
select_at_best_width(const struct gen_compile_options *options, nir_shader *nir,
                     const struct gen_nir_context *context, char **dump)
{
   gen_nir_prepare(nir, context, !CRULLER_DEBUG(NOOPT));

   const unsigned widest = widest_thread(
      nir, context->kernel, cruller_target_max_simd_width(options->target));
   const bool is_fixed = fixed_width(context->kernel) || widest == 8;
   struct gen_shader *shader = select_ir(nir, context, is_fixed ? widest : 16);
   const unsigned width = is_fixed || shader->error
                             ? shader->simd_width
                             : gen_choose_width(shader, widest);

   if (width != shader->simd_width) {
      ralloc_free(shader);
      shader = select_ir(nir, context, width);
   }

   shader = relieve(shader, nir, context);
   dump_nir(options, nir, dump);
   return shader;
}

/* A kernel that can tell its width must be lowered anew for another. One that
 * requires none gets 16 lanes at most, as from Intel's compiler, and sub-groups
 * that do not straddle its group's rows: many take a row for a sub-group.
 */
static struct gen_shader *
select_with_subgroups(const struct gen_compile_options *options,
                      nir_shader *nir, const struct gen_nir_context *context,
                      char **dump)
{
   struct cruller_kernel *kernel = context->kernel;

   if (options->sub_group_size)
      kernel->required_simd_width = options->sub_group_size;

   const struct cruller_kernel untouched = *kernel;
   const unsigned widest = kernel->required_group_size[0] % 16 == 8 ? 8 : 16;
   const unsigned width =
      widest_thread(nir, kernel, kernel->required_simd_width ?: widest);
   nir_shader *spare =
      width > 8 && !fixed_width(kernel) ? nir_shader_clone(NULL, nir) : NULL;

   gen_nir_lower_subgroups(nir, context->isa, width);
   gen_nir_prepare(nir, context, !CRULLER_DEBUG(NOOPT));

   struct gen_shader *shader = select_ir(nir, context, width);

   if (spare && !shader->error && gen_choose_width(shader, width) == 8) {
      ralloc_free(shader);
      *kernel = untouched;
      gen_nir_lower_subgroups(spare, context->isa, 8);
      gen_nir_prepare(spare, context, !CRULLER_DEBUG(NOOPT));
      shader = select_ir(spare, context, 8);
      nir = spare;
   }

   shader = relieve(shader, nir, context);
   dump_nir(options, nir, dump);
   ralloc_free(spare);
   return shader;
}

static void
compile_ir(struct gen_shader *shader, void *mem_ctx, char **dump)
{
   GEN_PASS(shader, gen_split);

   if (!CRULLER_DEBUG(NOSCHED))
      GEN_PASS(shader, gen_schedule);

   GEN_PASS(shader, gen_allocate, CRULLER_DEBUG(SPILL));

   if (dump)
      dump_ir(shader, dump);
   if (CRULLER_DEBUG(IR))
      gen_print_shader(shader, stderr);
   if (!shader->error && should_validate())
      gen_validate_allocation(shader);

   gen_resolve_shuffles(shader);
   gen_fit_scratch(shader, mem_ctx);
   if (shader->kernel->num_bindings > CRULLER_MAX_BINDINGS)
      gen_fail(shader, "it uses %u buffers and images; the limit is %u",
               shader->kernel->num_bindings, CRULLER_MAX_BINDINGS);
   if (shader->error)
      return;

   gen_simplify_branches(shader);
   gen_outline(shader);
   gen_emit(shader, mem_ctx, !CRULLER_DEBUG(NOCOMPACT), should_validate());

   if (!shader->error && CRULLER_DEBUG(ASM)) {
      const struct cruller_code *code = &shader->kernel->code;

      fprintf(stderr, "// kernel %s, SIMD%u\n", shader->kernel->name,
              shader->simd_width);
      isa_disassemble(shader->isa, code->data, code->size, stderr);
   }
}

bool
gen_compile(const struct gen_compile_options *options, nir_shader *nir,
            void *mem_ctx, struct cruller_kernel *kernel, char **log,
            char **dump)
{
   const struct gen_nir_context context = {
      .isa = isa_info_for_target(options->target),
      .kernel = kernel,
      .mem_ctx = mem_ctx,
   };

   const unsigned required = kernel->required_simd_width;
   const unsigned widest = cruller_target_max_simd_width(options->target);

   if (required && (required < 8 || required > widest ||
                    !util_is_power_of_two_nonzero(required))) {
      ralloc_asprintf_append(log,
                             "error: kernel '%s': it requires sub-groups of "
                             "%u; this GPU has powers of two from 8 to %u\n",
                             kernel->name, required, widest);
      return false;
   }

   kernel->code = (struct cruller_code){0};

   struct gen_shader *shader =
      gen_nir_uses_subgroups(nir)
         ? select_with_subgroups(options, nir, &context, dump)
         : select_at_best_width(options, nir, &context, dump);

   if (nir->scratch_size > CRULLER_MAX_PRIVATE_BYTES)
      gen_fail(shader, "it needs %u bytes of private memory; the limit is %u",
               nir->scratch_size, CRULLER_MAX_PRIVATE_BYTES);
   if (kernel->static_local_size > CRULLER_MAX_LOCAL_BYTES)
      gen_fail(shader, "it needs %u bytes of local memory; the limit is %u",
               kernel->static_local_size, CRULLER_MAX_LOCAL_BYTES);

   compile_ir(shader, mem_ctx, options->dump & GEN_DUMP_IR ? dump : NULL);

   const bool compiled = !shader->error;
   if (!compiled)
      ralloc_asprintf_append(log, "error: kernel '%s': %s\n", kernel->name,
                             shader->error);

   ralloc_free(shader);
   return compiled;
}
