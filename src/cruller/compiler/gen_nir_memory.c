/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Fits memory accesses to the data port. Private memory becomes a surface, and
 * on Gen7 global addresses become 32-bit stateless ones; then neighbouring
 * accesses are joined and the result is cut to the sizes of messages.
 *
 * Private memory is interleaved by dwords, so that lanes at the same offset
 * share a cache line.
 */

#include "gen_nir.h"

#include "gen_ir.h"
#include "nir_builder.h"

/* Joining takes time in the square of the accesses that it sees at once. */
#define JOIN_WINDOW 256

struct surfaces {
   const struct gen_nir_context *context;
   nir_def *private_base;
};

static nir_intrinsic_op
surface_op(nir_intrinsic_op op)
{
   switch (op) {
   case nir_intrinsic_load_scratch:
   case nir_intrinsic_load_global:
      return nir_intrinsic_load_ssbo;
   case nir_intrinsic_store_scratch:
   case nir_intrinsic_store_global:
      return nir_intrinsic_store_ssbo;
   case nir_intrinsic_global_atomic:
      return nir_intrinsic_ssbo_atomic;
   case nir_intrinsic_global_atomic_swap:
      return nir_intrinsic_ssbo_atomic_swap;
   default:
      return nir_num_intrinsics;
   }
}

static nir_def *
private_address(nir_builder *b, nir_def *base,
                const nir_intrinsic_instr *access, nir_def *offset)
{
   nir_def *byte = nir_intrinsic_align_mul(access) >= 4
                      ? nir_imm_int(b, nir_intrinsic_align_offset(access) % 4)
                      : nir_iand_imm(b, offset, 3);
   nir_def *row = nir_imul_imm(b, nir_isub(b, offset, byte),
                               gen_private_lanes(b->shader->scratch_size));

   return nir_iadd(b, base, nir_iadd(b, row, byte));
}

static bool
move_to_surface(nir_builder *b, nir_intrinsic_instr *old, void *data)
{
   struct surfaces *surfaces = data;
   const struct isa_info *isa = surfaces->context->isa;
   const nir_intrinsic_op op = surface_op(old->intrinsic);
   const bool is_private = old->intrinsic == nir_intrinsic_load_scratch ||
                           old->intrinsic == nir_intrinsic_store_scratch;

   if (op == nir_num_intrinsics || (!is_private && isa->verx10 >= 80))
      return false;

   if (is_private && !surfaces->private_base) {
      b->cursor = nir_before_impl(b->impl);
      surfaces->private_base = nir_load_scratch_base_ptr(b, 1, 32);
   }

   b->cursor = nir_before_instr(&old->instr);

   nir_intrinsic_instr *new = nir_intrinsic_instr_create(b->shader, op);
   const nir_src *address = nir_get_io_offset_src(old);
   const unsigned binding = is_private ? gen_binding(surfaces->context->kernel,
                                                     CRULLER_BINDING_PRIVATE,
                                                     surfaces->context->mem_ctx)
                                       : ISA_BTI_STATELESS;
   nir_src *src = new->src;

   for (unsigned i = 0; i < nir_intrinsic_infos[old->intrinsic].num_srcs; i++) {
      nir_def *value = old->src[i].ssa;

      if (&old->src[i] == address) {
         *src++ = nir_src_for_ssa(nir_imm_int(b, (int)binding));
         value = is_private
                    ? private_address(b, surfaces->private_base, old, value)
                    : nir_u2u32(b, value);
      }

      *src++ = nir_src_for_ssa(value);
   }

   new->num_components = old->num_components;
   nir_intrinsic_copy_const_indices(new, old);

   if (is_private) {
      const unsigned align = MIN2(nir_intrinsic_align_mul(old), 4);

      nir_intrinsic_set_align(new, align,
                              nir_intrinsic_align_offset(old) % align);
      nir_intrinsic_set_access(new, ACCESS_RESTRICT);
   }

   if (op != nir_intrinsic_store_ssbo)
      nir_def_init(&new->instr, &new->def, old->def.num_components,
                   old->def.bit_size);

   nir_builder_instr_insert(b, &new->instr);

   if (op != nir_intrinsic_store_ssbo)
      nir_def_rewrite_uses(&old->def, &new->def);

   nir_instr_remove(&old->instr);
   return true;
}

static bool
should_join(unsigned align_mul, unsigned align_offset, unsigned bit_size,
            unsigned num_components, int64_t hole_size,
            nir_intrinsic_instr *low, nir_intrinsic_instr *high, void *data)
{
   const unsigned bytes = num_components * bit_size / 8;

   if (hole_size > 0 || !nir_num_components_valid(num_components))
      return false;

   /* A 64-bit element would have to be taken apart again. */
   return bit_size <= 32 &&
          bytes <= (nir_combined_align(align_mul, align_offset) >= 4 ? 16 : 4);
}

/* The vectoriser looks no further than a barrier. */
static bool
join_accesses(nir_shader *nir, nir_variable_mode modes)
{
   const nir_load_store_vectorize_options options = {should_join, modes};
   struct util_dynarray barriers;

   util_dynarray_init(&barriers, NULL);

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      unsigned count = 0;

      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic ||
             !nir_intrinsic_has_align_mul(nir_instr_as_intrinsic(instr)) ||
             ++count % JOIN_WINDOW)
            continue;

         nir_builder b = nir_builder_at(nir_before_instr(instr));

         util_dynarray_append(
            &barriers, nir_intrinsic_instr *,
            nir_barrier(&b, .memory_scope = SCOPE_DEVICE,
                        .memory_semantics = NIR_MEMORY_ACQ_REL,
                        .memory_modes = modes));
      }
   }

   const bool progress = nir_opt_load_store_vectorize(nir, &options);

   util_dynarray_foreach(&barriers, nir_intrinsic_instr *, barrier)
      nir_instr_remove(&(*barrier)->instr);

   util_dynarray_fini(&barriers);
   return progress;
}

static nir_mem_access_size_align
message_size(nir_intrinsic_op op, uint8_t bytes, uint8_t bit_size,
             uint32_t align_mul, uint32_t align_offset, bool offset_is_const,
             enum gl_access_qualifier access, const void *data)
{
   if (bytes >= 4 && nir_combined_align(align_mul, align_offset) >= 4) {
      return (nir_mem_access_size_align){
         .num_components = MIN2(bytes / 4, 4),
         .bit_size = 32,
         .align = 4,
      };
   }

   return (nir_mem_access_size_align){
      .num_components = 1,
      .bit_size = 8 << util_logbase2(MIN2(bytes, 4)),
      .align = 1,
   };
}

static nir_mem_access_size_align
within_a_dword(nir_intrinsic_op op, uint8_t bytes, uint8_t bit_size,
               uint32_t align_mul, uint32_t align_offset, bool offset_is_const,
               enum gl_access_qualifier access, const void *data)
{
   const unsigned size = MIN3(1u << util_logbase2(bytes),
                              nir_combined_align(align_mul, align_offset), 4);

   return (nir_mem_access_size_align){
      .num_components = 1,
      .bit_size = size * 8,
      .align = size,
   };
}

bool
gen_nir_lower_memory(nir_shader *nir, const struct gen_nir_context *context,
                     bool optimize)
{
   const nir_variable_mode modes =
      nir_var_mem_ssbo | nir_var_mem_shared | nir_var_mem_global;

   const nir_lower_mem_access_bit_sizes_options cut = {message_size, modes};
   const nir_lower_mem_access_bit_sizes_options cut_private = {
      within_a_dword, nir_var_function_temp};
   struct surfaces surfaces = {context};

   /* An access through NULL that never runs still needs a place. */
   nir->scratch_size = MAX2(align(nir->scratch_size, 4), 4);

   bool progress = nir_lower_mem_access_bit_sizes(nir, &cut_private);

   progress |= nir_shader_intrinsics_pass(nir, move_to_surface,
                                          nir_metadata_control_flow, &surfaces);

   if (!surfaces.private_base)
      nir->scratch_size = 0;

   if (optimize) {
      progress |= nir_opt_shrink_vectors(nir, true);
      progress |= join_accesses(nir, modes);
   }

   return nir_lower_mem_access_bit_sizes(nir, &cut) | progress;
}

bool
gen_nir_is_block_load(const nir_intrinsic_instr *load)
{
   return load->intrinsic == nir_intrinsic_load_ssbo && !load->def.divergent &&
          load->def.num_components % 4 == 0;
}
