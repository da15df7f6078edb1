/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Fits memory accesses to the data port. Private memory becomes a surface, and
 * on Gen7 global addresses become 32-bit stateless ones; then neighbouring
 * accesses are joined and the result is cut to the sizes of messages.
 */

#include "gen_nir.h"

#include "gen_ir.h"
#include "nir_builder.h"

#define PRIVATE_ALIGNMENT 16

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
         value = is_private ? nir_iadd(b, surfaces->private_base, value)
                            : nir_u2u32(b, value);
      }

      *src++ = nir_src_for_ssa(value);
   }

   new->num_components = old->num_components;
   nir_intrinsic_copy_const_indices(new, old);

   if (is_private) {
      const unsigned align =
         MIN2(nir_intrinsic_align_mul(old), PRIVATE_ALIGNMENT);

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

bool
gen_nir_lower_memory(nir_shader *nir, const struct gen_nir_context *context,
                     bool optimize)
{
   const nir_variable_mode modes =
      nir_var_mem_ssbo | nir_var_mem_shared | nir_var_mem_global;
   const nir_load_store_vectorize_options join = {should_join, modes};
   const nir_lower_mem_access_bit_sizes_options cut = {message_size, modes};
   struct surfaces surfaces = {context};

   nir->scratch_size = align(nir->scratch_size, PRIVATE_ALIGNMENT);

   bool progress = nir_shader_intrinsics_pass(
      nir, move_to_surface, nir_metadata_control_flow, &surfaces);

   if (!surfaces.private_base)
      nir->scratch_size = 0;

   if (optimize) {
      progress |= nir_opt_shrink_vectors(nir, true);
      progress |= nir_opt_load_store_vectorize(nir, &join);
   }

   return nir_lower_mem_access_bit_sizes(nir, &cut) | progress;
}

bool
gen_nir_is_block_load(const nir_intrinsic_instr *load)
{
   return load->intrinsic == nir_intrinsic_load_ssbo && !load->def.divergent &&
          load->def.num_components % 4 == 0;
}
