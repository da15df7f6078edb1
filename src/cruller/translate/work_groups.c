/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The work-group functions. Each sub-group does its own part, and leaves its
 * total in a slot of local memory for the others. All of them then combine the
 * slots in the same order, so that they agree on a sum of floats.
 */

#include "groups.h"

/* Slots are read four at a time, so the last is followed by identities. */
#define SLOTS_A_LOAD 4
#define NUM_SLOTS    (CRULLER_MAX_GROUP_SIZE / 8 + SLOTS_A_LOAD - 1)

/* One array serves all of a kernel's calls. */
static unsigned
place_slots(struct translator *t)
{
   struct hash_entry *entry = _mesa_hash_table_search(t->locals, t->function);
   if (entry)
      return (uintptr_t)entry->data;

   const unsigned offset = align(t->kernel->static_local_size, 8);

   t->kernel->static_local_size = offset + NUM_SLOTS * sizeof(uint64_t);
   _mesa_hash_table_insert(t->locals, t->function, (void *)(uintptr_t)offset);
   return offset;
}

static nir_def *
slot_address(struct translator *t, nir_def *slot, unsigned bit_size)
{
   return nir_iadd_imm(t->b, nir_imul_imm(t->b, slot, bit_size / 8),
                       place_slots(t));
}

static void
store_slots(struct translator *t, nir_def *first, nir_def *value)
{
   nir_store_shared(t->b, value, slot_address(t, first, value->bit_size));
}

static nir_def *
load_slots(struct translator *t, nir_def *first, unsigned count,
           unsigned bit_size)
{
   return nir_load_shared(t->b, count, bit_size,
                          slot_address(t, first, bit_size));
}

static void
wait_for_group(nir_builder *b)
{
   nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
}

static nir_def *
scalar_argument(struct translator *t, LLVMValueRef call)
{
   nir_def *value = group_vector(t, call, 0);

   if (value->num_components != 1)
      translate_unsupported(t, call);
   return value;
}

nir_def **
translate_work_group_broadcast(struct translator *t, LLVMValueRef call,
                               unsigned which)
{
   nir_builder *b = t->b;
   nir_def *value = scalar_argument(t, call), *slot = nir_imm_int(b, 0);
   nir_def *is_source = nir_imm_true(b);

   for (unsigned i = 0; i < 3; i++) {
      nir_def *id = i + 1 < LLVMGetNumArgOperands(call)
                       ? group_number(t, call, i + 1)
                       : nir_imm_int(b, 0);

      is_source = nir_iand(
         b, is_source, nir_ieq(b, work_item_query(t, QUERY_LOCAL_ID, i), id));
   }

   wait_for_group(b);
   nir_push_if(b, is_source);
   store_slots(t, slot, value);
   nir_pop_if(b, NULL);
   wait_for_group(b);

   return group_result(t, call, load_slots(t, slot, 1, value->bit_size));
}

static nir_def *
identity_of(nir_builder *b, nir_op op, unsigned bit_size)
{
   const nir_const_value identity = nir_alu_binop_identity(op, bit_size);

   return nir_build_imm(b, 1, bit_size, &identity);
}

static void
share_total(struct translator *t, nir_op op, nir_def *total)
{
   nir_builder *b = t->b;
   nir_def *own = nir_load_subgroup_id(b), *next = nir_iadd_imm(b, own, 1);

   wait_for_group(b);
   store_slots(t, own, total);

   nir_push_if(b, nir_ieq(b, next, nir_load_num_subgroups(b)));
   store_slots(
      t, next,
      nir_replicate(b, identity_of(b, op, total->bit_size), SLOTS_A_LOAD - 1));
   nir_pop_if(b, NULL);

   wait_for_group(b);
}

/* A phi at the head of the loop that was just opened. */
static nir_phi_instr *
loop_variable(nir_builder *b, nir_loop *loop, nir_def *initial)
{
   nir_phi_instr *phi = nir_phi_instr_create(b->shader);

   nir_def_init(&phi->instr, &phi->def, 1, initial->bit_size);
   nir_phi_instr_add_src(phi, block_before(loop), initial);
   nir_instr_insert(nir_before_block(nir_loop_first_block(loop)), &phi->instr);
   return phi;
}

static void
repeat_with(nir_loop *loop, nir_phi_instr *phi, nir_def *next)
{
   nir_phi_src *src =
      nir_phi_instr_add_src(phi, nir_loop_last_block(loop), next);

   list_addtail(&src->src.use_link, &next->uses);
}

static nir_def *
combine_slots(struct translator *t, nir_op op, nir_def *count,
              unsigned bit_size)
{
   nir_builder *b = t->b;
   nir_def *identity = identity_of(b, op, bit_size), *zero = nir_imm_int(b, 0);
   nir_loop *loop = nir_push_loop(b);
   nir_phi_instr *first = loop_variable(b, loop, zero);
   nir_phi_instr *so_far = loop_variable(b, loop, identity);

   b->cursor = nir_after_block(nir_loop_first_block(loop));

   nir_def *slots = load_slots(t, &first->def, SLOTS_A_LOAD, bit_size);
   nir_def *total = &so_far->def;

   for (unsigned i = 0; i < SLOTS_A_LOAD; i++) {
      nir_def *counts = nir_ult(b, nir_iadd_imm(b, &first->def, i), count);

      total = nir_build_alu2(
         b, op, total,
         nir_bcsel(b, counts, nir_channel(b, slots, i), identity));
   }

   nir_def *next = nir_iadd_imm(b, &first->def, SLOTS_A_LOAD);

   nir_break_if(b, nir_uge(b, next, count));
   repeat_with(loop, first, next);
   repeat_with(loop, so_far, total);
   nir_pop_loop(b, loop);
   return total;
}

static nir_def *
reduce(struct translator *t, nir_intrinsic_op intrinsic, nir_op op,
       nir_def *value)
{
   nir_builder *b = t->b;

   share_total(t, op, nir_reduce(b, value, .reduction_op = op));

   if (intrinsic == nir_intrinsic_reduce)
      return combine_slots(t, op, nir_load_num_subgroups(b), value->bit_size);

   nir_def *before =
      combine_slots(t, op, nir_load_subgroup_id(b), value->bit_size);

   return nir_build_alu2(b, op, before,
                         group_reduce(b, intrinsic, op, value, 0));
}

nir_def **
translate_work_group_reduce(struct translator *t, LLVMValueRef call,
                            unsigned which)
{
   nir_builder *b = t->b;
   nir_def *value = scalar_argument(t, call);

   if (which == nir_intrinsic_vote_all || which == nir_intrinsic_vote_any) {
      value = reduce(t, nir_intrinsic_reduce,
                     which == nir_intrinsic_vote_all ? nir_op_umin : nir_op_ior,
                     value);
      return group_result(t, call, nir_i2b(b, value));
   }

   if (group_is_logical(which))
      value = nir_b2i32(b, nir_i2b(b, value));

   value =
      reduce(t, group_intrinsic(which), group_operation(call, which), value);
   return group_result(t, call,
                       group_is_logical(which) ? nir_i2b(b, value) : value);
}
