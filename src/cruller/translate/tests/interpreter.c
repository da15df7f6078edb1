/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs the translator's NIR for the first work-item. Whatever is undefined
 * starts as garbage, and each access is checked for the alignment it claims.
 */

#include "harness.h"
#include "nir_constant_expressions.h"

#define MAX_STEPS 2000000
#define GARBAGE   0xa5

typedef nir_const_value vector[NIR_MAX_VEC_COMPONENTS];

struct machine {
   const struct cruller_kernel *kernel;
   struct memory *memory;
   uint8_t *constants, *scratch, *shared;
   vector *values;

   /* What each phi is about to become. */
   nir_const_value *arriving;
};

static uint64_t
number(const struct machine *m, nir_src src)
{
   return nir_const_value_as_uint(m->values[src.ssa->index][0],
                                  src.ssa->bit_size);
}

static void
run_alu(struct machine *m, nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];
   vector sources[NIR_ALU_MAX_INPUTS];
   nir_const_value *pointers[NIR_ALU_MAX_INPUTS];
   unsigned bit_size =
      nir_alu_type_get_type_size(info->output_type) ? 32 : alu->def.bit_size;

   for (unsigned i = 0; i < info->num_inputs; i++) {
      nir_def *def = alu->src[i].src.ssa;

      if (!nir_alu_type_get_type_size(info->input_types[i]))
         bit_size = def->bit_size;
      for (unsigned j = 0; j < nir_ssa_alu_instr_src_components(alu, i); j++)
         sources[i][j] = m->values[def->index][alu->src[i].swizzle[j]];
      pointers[i] = sources[i];
   }

   nir_eval_const_opcode(alu->op, m->values[alu->def.index],
                         alu->def.num_components, bit_size, pointers, 0);
}

static uint8_t *
surface(const struct machine *m, unsigned index)
{
   struct cruller_binding binding = m->kernel->bindings[index];
   uint8_t *start;

   if (binding.kind == CRULLER_BINDING_CONSTANTS)
      return m->constants;
   if (binding.kind == CRULLER_BINDING_PRINTF)
      return m->memory->printf_buffer;

   memcpy(&start, m->memory->input + m->kernel->args[binding.arg].offset, 8);
   return start;
}

static uint8_t *
locate(const struct machine *m, nir_intrinsic_instr *intr, const nir_src *src)
{
   const char *name = nir_intrinsic_infos[intr->intrinsic].name;

   if (strstr(name, "ssbo"))
      return surface(m, number(m, src[0])) + number(m, src[1]);
   if (strstr(name, "global"))
      return (uint8_t *)(uintptr_t)number(m, src[0]);
   if (strstr(name, "shared"))
      return m->shared + number(m, src[0]);
   if (strstr(name, "scratch"))
      return m->scratch + number(m, src[0]);

   if (number(m, src[0]) >= nir_intrinsic_range(intr))
      CHECK_MSG(false, "%s: an input is out of its range", m->kernel->name);
   return m->memory->input + nir_intrinsic_base(intr) + number(m, src[0]);
}

static void
run_atomic(struct machine *m, nir_intrinsic_instr *intr)
{
   static const nir_op ops[] = {
      [nir_atomic_op_iadd] = nir_op_iadd, [nir_atomic_op_imin] = nir_op_imin,
      [nir_atomic_op_umin] = nir_op_umin, [nir_atomic_op_imax] = nir_op_imax,
      [nir_atomic_op_umax] = nir_op_umax, [nir_atomic_op_iand] = nir_op_iand,
      [nir_atomic_op_ior] = nir_op_ior,   [nir_atomic_op_ixor] = nir_op_ixor,
   };
   nir_atomic_op op = nir_intrinsic_atomic_op(intr);
   unsigned last = nir_intrinsic_infos[intr->intrinsic].num_srcs - 1;
   uint8_t *bytes = locate(m, intr, intr->src);
   nir_const_value *old = m->values[intr->def.index];
   nir_const_value *data = m->values[intr->src[last].ssa->index];
   nir_const_value result = *data;

   old->u64 = 0;
   memcpy(old, bytes, intr->def.bit_size / 8);

   if (op == nir_atomic_op_cmpxchg) {
      if (old->u64 != number(m, intr->src[last - 1]))
         return;
   } else if (op != nir_atomic_op_xchg) {
      nir_eval_const_opcode(ops[op], &result, 1, intr->def.bit_size,
                            (nir_const_value *[]){old, data}, 0);
   }
   memcpy(bytes, &result, intr->def.bit_size / 8);
}

static void
run_intrinsic(struct machine *m, nir_intrinsic_instr *intr)
{
   bool is_load = nir_intrinsic_infos[intr->intrinsic].has_dest;

   if (nir_intrinsic_has_atomic_op(intr)) {
      run_atomic(m, intr);
      return;
   }

   /* The rest are barriers and the hardware's IDs. */
   if (!nir_intrinsic_has_align_mul(intr)) {
      if (is_load)
         memset(m->values[intr->def.index], 0, sizeof(vector));
      return;
   }

   nir_def *data = is_load ? &intr->def : intr->src[0].ssa;
   uint8_t *bytes = locate(m, intr, &intr->src[!is_load]);
   uint64_t offset = number(m, *nir_get_io_offset_src(intr));
   size_t size = data->bit_size / 8;

   if (nir_intrinsic_has_base(intr))
      offset += nir_intrinsic_base(intr);
   if (offset % nir_intrinsic_align_mul(intr) !=
       nir_intrinsic_align_offset(intr))
      CHECK_MSG(false, "%s: an access is misaligned", m->kernel->name);

   for (unsigned i = 0; i < data->num_components; i++) {
      nir_const_value *value = &m->values[data->index][i];

      if (is_load)
         memcpy(value, bytes + i * size, size);
      else
         memcpy(bytes + i * size, value, size);
   }
}

static void
run_block(struct machine *m, nir_block *block, nir_block *previous)
{
   nir_foreach_phi(phi, block) {
      nir_def *source = nir_phi_get_src_from_block(phi, previous)->src.ssa;
      m->arriving[phi->def.index] = m->values[source->index][0];
   }

   nir_foreach_instr(instr, block) {
      nir_def *def = nir_instr_def(instr);

      switch (instr->type) {
      case nir_instr_type_phi:
         m->values[def->index][0] = m->arriving[def->index];
         break;
      case nir_instr_type_load_const:
         memcpy(m->values[def->index], nir_instr_as_load_const(instr)->value,
                def->num_components * sizeof(nir_const_value));
         break;
      case nir_instr_type_undef:
         m->values[def->index][0] = nir_const_value_for_raw_uint(
            0x0101010101010101ull * GARBAGE, def->bit_size);
         break;
      case nir_instr_type_alu:
         run_alu(m, nir_instr_as_alu(instr));
         break;
      case nir_instr_type_intrinsic:
         run_intrinsic(m, nir_instr_as_intrinsic(instr));
         break;
      default:
         break;
      }
   }
}

static uint8_t *
garbage(void *mem_ctx, size_t size)
{
   return memset(ralloc_size(mem_ctx, size), GARBAGE, size);
}

static uint8_t *
load_constants(void *mem_ctx, const struct cruller_program *program)
{
   uint8_t *constants = garbage(mem_ctx, program->constants_size + 128);

   constants += -(uintptr_t)constants % 128;
   if (program->constants_size)
      memcpy(constants, program->constants, program->constants_size);

   for (unsigned i = 0; i < program->num_constant_pointers; i++) {
      uintptr_t address;
      memcpy(&address, constants + program->constant_pointers[i], 8);
      address += (uintptr_t)constants;
      memcpy(constants + program->constant_pointers[i], &address, 8);
   }
   return constants;
}

bool
interpret(const struct cruller_program *program, unsigned index,
          nir_shader *nir, struct memory *memory)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   void *mem_ctx = ralloc_context(NULL);

   nir_index_ssa_defs(impl);

   struct machine m = {
      .kernel = &program->kernels[index],
      .memory = memory,
      .constants = load_constants(mem_ctx, program),
      .scratch = garbage(mem_ctx, nir->scratch_size),
      .shared = garbage(mem_ctx, nir->info.shared_size),
      .values = rzalloc_array(mem_ctx, vector, impl->ssa_alloc),
      .arriving = rzalloc_array(mem_ctx, nir_const_value, impl->ssa_alloc),
   };
   struct cruller_sysvals sysvals = {
      .constants_address = (uintptr_t)m.constants,
      .printf_size = sizeof(memory->printf_buffer),
   };
   memcpy(memory->input, &sysvals, offsetof(struct cruller_sysvals, work_dim));

   nir_block *block = nir_start_block(impl), *previous = NULL;
   for (unsigned step = 0; block != impl->end_block && step < MAX_STEPS;
        step++) {
      nir_if *nif = nir_block_get_following_if(block);

      run_block(&m, block, previous);
      previous = block;
      block = block->successors[nif && !number(&m, nif->condition)];
   }

   ralloc_free(mem_ctx);
   return block == impl->end_block;
}
