/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gets the input block to the kernel. The dwords that it reads are pushed in
 * registers, as many as there is room for; the rest are loaded from memory.
 */

#include "gen_nir.h"

#include "gen_ir.h"
#include "nir_builder.h"

/* Ivy Bridge repeats the pushed registers for each thread of a group, in a
 * buffer that may hold only 480.
 */
#define MAX_PUSHED_REGS      40
#define MAX_PUSHED_REGS_GEN7 12

#define NOT_PUSHED UINT16_MAX

static nir_def *
load_dword(nir_builder *b, unsigned offset)
{
   return nir_load_uniform(b, 1, 32, nir_imm_int(b, 0), .base = (int)offset,
                           .range = 4, .dest_type = nir_type_uint32);
}

/* Finding a byte within its dword takes an offset from a dword's start. */
static void
align_base(nir_builder *b, nir_intrinsic_instr *load)
{
   const unsigned skew = nir_intrinsic_base(load) % 4;

   nir_src_rewrite(&load->src[0], nir_iadd_imm(b, load->src[0].ssa, skew));
   nir_intrinsic_set_base(load, nir_intrinsic_base(load) - (int)skew);
   nir_intrinsic_set_range(load,
                           MIN2(nir_intrinsic_range(load), INT32_MAX) + skew);
}

static bool
split_constant_load(nir_builder *b, nir_intrinsic_instr *load, void *data)
{
   if (load->intrinsic != nir_intrinsic_load_kernel_input)
      return false;

   b->cursor = nir_before_instr(&load->instr);

   if (!nir_src_is_const(load->src[0])) {
      align_base(b, load);
      return true;
   }

   const unsigned start =
      nir_intrinsic_base(load) + nir_src_as_uint(load->src[0]);
   const unsigned bytes = load->def.bit_size / 8;
   nir_def *components[NIR_MAX_VEC_COMPONENTS];

   for (unsigned i = 0; i < load->def.num_components; i++) {
      const unsigned offset = start + i * bytes;
      const unsigned count = DIV_ROUND_UP(offset % 4 + bytes, 4);
      nir_def *dwords[3];

      for (unsigned j = 0; j < count; j++)
         dwords[j] = load_dword(b, offset - offset % 4 + j * 4);

      components[i] =
         nir_extract_bits(b, dwords, count, offset % 4 * 8, 1, bytes * 8);
   }

   nir_def_replace(&load->def,
                   nir_vec(b, components, load->def.num_components));
   return true;
}

static nir_mem_access_size_align
one_dword(nir_intrinsic_op op, uint8_t bytes, uint8_t bit_size,
          uint32_t align_mul, uint32_t align_offset, bool offset_is_const,
          enum gl_access_qualifier access, const void *data)
{
   return (nir_mem_access_size_align){
      .num_components = 1,
      .bit_size = 32,
      .align = 4,
   };
}

bool
gen_nir_split_input(nir_shader *nir)
{
   const nir_lower_mem_access_bit_sizes_options options = {
      .callback = one_dword,
      .modes = nir_var_uniform,
   };
   const bool progress = nir_shader_intrinsics_pass(
      nir, split_constant_load, nir_metadata_control_flow, NULL);

   return nir_lower_mem_access_bit_sizes(nir, &options) | progress;
}

struct push {
   const struct gen_nir_context *context;
   unsigned num_dwords;

   /* For each dword of the input block, its place among those pushed. */
   uint16_t *slots;
};

/* Finds the dwords that a load can read. False if it is no load of input. */
static bool
dwords_read(const struct push *push, const nir_intrinsic_instr *load,
            unsigned *first, unsigned *end)
{
   if (load->intrinsic != nir_intrinsic_load_uniform &&
       load->intrinsic != nir_intrinsic_load_kernel_input)
      return false;

   const uint64_t base = (unsigned)nir_intrinsic_base(load);

   *end =
      MIN2(DIV_ROUND_UP(base + nir_intrinsic_range(load), 4), push->num_dwords);
   *first = MIN2(base / 4, *end - 1);
   return true;
}

static void
lay_out(struct push *push, nir_function_impl *impl)
{
   const struct gen_nir_context *context = push->context;
   struct cruller_code *code = &context->kernel->code;
   const unsigned limit =
      (context->isa->verx10 == 70 ? MAX_PUSHED_REGS_GEN7 : MAX_PUSHED_REGS) *
      ISA_REG_BYTES / 4;
   bool *read = rzalloc_array(push->slots, bool, push->num_dwords + 1);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         unsigned first, end;

         if (instr->type == nir_instr_type_intrinsic &&
             dwords_read(push, nir_instr_as_intrinsic(instr), &first, &end) &&
             end - first <= limit)
            memset(read + first, true, end - first);
      }
   }

   code->push = ralloc_array(context->mem_ctx, uint16_t, limit + 1);
   code->num_push = 0;

   for (unsigned i = 0; i < push->num_dwords; i++) {
      push->slots[i] = NOT_PUSHED;
      if (!read[i] || code->num_push + 1 >= limit)
         continue;

      /* A pair that may be a qword stays aligned. */
      if (i % 2 == 0 && read[i + 1] && code->num_push % 2)
         code->push[code->num_push++] = i;

      push->slots[i] = code->num_push;
      code->push[code->num_push++] = i;
   }
}

static bool
lower_load(nir_builder *b, nir_intrinsic_instr *load, void *data)
{
   const struct push *push = data;
   unsigned first, end;

   if (!dwords_read(push, load, &first, &end))
      return false;

   const unsigned bytes = (end - first) * 4;
   const int base = ISA_REG_BYTES + push->slots[first] * 4;
   nir_def *value;

   b->cursor = nir_before_instr(&load->instr);

   if (push->slots[first] != NOT_PUSHED && bytes == 4) {
      value = nir_load_push_constant(b, 1, 32, nir_imm_int(b, 0), .base = base,
                                     .range = bytes);
   } else if (push->slots[first] != NOT_PUSHED &&
              push->slots[end - 1] == push->slots[first] + end - 1 - first) {
      /* A stray index must not take the address out of the registers. */
      value = nir_load_uniform(b, 1, 32,
                               nir_umin_imm(b, load->src[0].ssa, bytes - 4),
                               .base = base, .range = bytes);
   } else {
      value = nir_load_ssbo(
         b, 1, 32,
         nir_imm_int(b,
                     gen_binding(push->context->kernel, CRULLER_BINDING_INPUT,
                                 push->context->mem_ctx)),
         nir_iadd_imm(b, load->src[0].ssa, nir_intrinsic_base(load)),
         .access = ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE, .align_mul = 4);
   }

   nir_def_replace(&load->def, value);
   return true;
}

bool
gen_nir_push_input(nir_shader *nir, const struct gen_nir_context *context)
{
   struct push push = {context, context->kernel->input_size / 4};

   push.slots = ralloc_array(NULL, uint16_t, push.num_dwords);
   lay_out(&push, nir_shader_get_entrypoint(nir));

   const bool progress = nir_shader_intrinsics_pass(
      nir, lower_load, nir_metadata_control_flow, &push);

   ralloc_free(push.slots);
   return progress;
}
