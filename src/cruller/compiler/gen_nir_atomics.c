/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Does 64-bit atomics on local memory, which no generation has, under a lock
 * that takes one more dword of SLM.
 *
 * A lane must release the lock before it leaves the loop in which the others
 * wait for it, so no pass that moves code out of loops may follow this one.
 */

#include "gen_nir.h"

#include "nir_builder.h"

static void
synchronize(nir_builder *b, mesa_scope execution)
{
   nir_barrier(b, execution, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
}

static nir_def *
exchange(nir_builder *b, nir_def *offset, nir_def *value)
{
   return nir_shared_atomic(b, 32, offset, value,
                            .atomic_op = nir_atomic_op_xchg);
}

static nir_def *
read_dword(nir_builder *b, nir_def *offset)
{
   return nir_shared_atomic(b, 32, offset, nir_imm_int(b, 0),
                            .atomic_op = nir_atomic_op_ior);
}

static nir_def *
new_value(nir_builder *b, const nir_intrinsic_instr *atomic, nir_def *old)
{
   const nir_atomic_op op = nir_intrinsic_atomic_op(atomic);
   nir_def *data = atomic->src[1].ssa;

   if (op == nir_atomic_op_xchg)
      return data;
   if (op == nir_atomic_op_cmpxchg)
      return nir_bcsel(b, nir_ieq(b, old, data), atomic->src[2].ssa, old);

   return nir_build_alu2(b, nir_atomic_op_to_alu(op), old, data);
}

static bool
is_qword_atomic(const nir_instr *instr, const void *data)
{
   if (instr->type != nir_instr_type_intrinsic)
      return false;

   const nir_intrinsic_instr *atomic = nir_instr_as_intrinsic(instr);
   return (atomic->intrinsic == nir_intrinsic_shared_atomic ||
           atomic->intrinsic == nir_intrinsic_shared_atomic_swap) &&
          atomic->def.bit_size == 64;
}

static nir_def *
lower_atomic(nir_builder *b, nir_instr *instr, void *lock_offset)
{
   const nir_intrinsic_instr *atomic = nir_instr_as_intrinsic(instr);
   nir_def *lock = nir_imm_int(b, *(const int *)lock_offset);
   nir_def *low = atomic->src[0].ssa, *high = nir_iadd_imm(b, low, 4);

   nir_push_loop(b);
   nir_push_if(b, nir_ieq_imm(b, exchange(b, lock, nir_imm_int(b, 1)), 0));

   nir_def *old_low = read_dword(b, low);
   nir_def *old = nir_pack_64_2x32_split(b, old_low, read_dword(b, high));
   nir_def *new = new_value(b, atomic, old);

   exchange(b, low, nir_unpack_64_2x32_split_x(b, new));
   exchange(b, high, nir_unpack_64_2x32_split_y(b, new));
   synchronize(b, SCOPE_NONE);
   exchange(b, lock, nir_imm_int(b, 0));
   nir_jump(b, nir_jump_break);

   nir_pop_if(b, NULL);
   nir_pop_loop(b, NULL);
   return old;
}

bool
gen_nir_lower_local_atomics(nir_shader *nir, struct cruller_kernel *kernel)
{
   int lock = (int)align(kernel->static_local_size, 4);

   if (!nir_shader_lower_instructions(nir, is_qword_atomic, lower_atomic,
                                      &lock))
      return false;

   nir_builder b =
      nir_builder_at(nir_before_impl(nir_shader_get_entrypoint(nir)));

   nir_store_shared(&b, nir_imm_int(&b, 0), nir_imm_int(&b, lock));
   synchronize(&b, SCOPE_WORKGROUP);
   kernel->static_local_size = lock + 4;
   return true;
}
