/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The sub-group functions, as NIR's subgroup intrinsics. */

#include "groups.h"

static nir_def *
group_size(struct translator *t, enum work_item_query which)
{
   nir_def *size = nir_imm_int(t->b, 1);

   for (unsigned i = 0; i < 3; i++)
      size = nir_imul(t->b, size, work_item_query(t, which, i));
   return size;
}

/* Only a group's last sub-group can be short of NIR's size. */
static nir_def *
actual_size(struct translator *t)
{
   nir_builder *b = t->b;
   nir_def *most = nir_load_subgroup_size(b);
   nir_def *before = nir_imul(b, nir_load_subgroup_id(b), most);
   nir_def *total = group_size(t, QUERY_LOCAL_SIZE);

   return nir_umin(b, most, nir_isub(b, total, before));
}

static nir_def *
enqueued_count(struct translator *t)
{
   nir_builder *b = t->b;
   nir_def *most = nir_load_subgroup_size(b);
   nir_def *last =
      nir_iadd_imm(b, group_size(t, QUERY_ENQUEUED_LOCAL_SIZE), -1);

   return nir_iadd_imm(b, nir_udiv(b, last, most), 1);
}

/* An intrinsic whose sources end at the first NULL. */
static nir_intrinsic_instr *
emit(nir_builder *b, nir_intrinsic_op op, unsigned num_components,
     unsigned bit_size, nir_def *first, nir_def *second)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   nir_intrinsic_instr *intrinsic = nir_intrinsic_instr_create(b->shader, op);

   if (!info->dest_components)
      intrinsic->num_components = num_components;
   if (first)
      intrinsic->src[0] = nir_src_for_ssa(first);
   if (second)
      intrinsic->src[1] = nir_src_for_ssa(second);

   nir_def_init(&intrinsic->instr, &intrinsic->def, num_components, bit_size);
   nir_builder_instr_insert(b, &intrinsic->instr);
   return intrinsic;
}

/* The number that follows the first argument, if the intrinsic takes one. */
static nir_def *
second_source(struct translator *t, LLVMValueRef call, nir_intrinsic_op op)
{
   return nir_intrinsic_infos[op].num_srcs > 1 ? group_number(t, call, 1)
                                               : NULL;
}

nir_def **
translate_sub_group_query(struct translator *t, LLVMValueRef call,
                          unsigned which)
{
   if (which == SUB_GROUP_ACTUAL_SIZE)
      return group_result(t, call, actual_size(t));
   if (which == SUB_GROUP_ENQUEUED_COUNT)
      return group_result(t, call, enqueued_count(t));

   nir_intrinsic_instr *query =
      emit(t->b, which, nir_intrinsic_infos[which].dest_components ?: 4,
           which == nir_intrinsic_elect ? 1 : 32, NULL, NULL);

   return group_result(t, call, &query->def);
}

nir_def **
translate_sub_group_vote(struct translator *t, LLVMValueRef call,
                         unsigned which)
{
   nir_builder *b = t->b;

   if (which == nir_intrinsic_vote_ieq) {
      nir_def *value = group_vector(t, call, 0);
      const bool is_integer =
         LLVMGetTypeKind(type_element(operand_type(call, 0))) ==
         LLVMIntegerTypeKind;

      return group_result(t, call,
                          is_integer ? nir_vote_ieq(b, 1, value)
                                     : nir_vote_feq(b, 1, value));
   }

   nir_def *holds = nir_i2b(b, group_number(t, call, 0));

   return group_result(t, call,
                       which == nir_intrinsic_ballot
                          ? nir_ballot(b, 4, 32, holds)
                          : &emit(b, which, 1, 1, holds, NULL)->def);
}

nir_def **
translate_sub_group_ballot_query(struct translator *t, LLVMValueRef call,
                                 unsigned which)
{
   nir_builder *b = t->b;
   nir_def *bits = group_vector(t, call, 0);

   if (bits->num_components != 4 || bits->bit_size != 32)
      translate_unsupported(t, call);

   if (which == nir_intrinsic_inverse_ballot)
      return group_result(t, call, nir_inverse_ballot(b, 1, bits));

   nir_intrinsic_instr *query =
      emit(b, which, 1, which == nir_intrinsic_ballot_bitfield_extract ? 1 : 32,
           bits, second_source(t, call, which));

   return group_result(t, call, &query->def);
}

/* Zero stands for the whole sub-group. */
static unsigned
cluster_size(struct translator *t, LLVMValueRef call, unsigned which,
             unsigned index)
{
   if (!(which & GROUP_CLUSTERED))
      return 0;

   LLVMValueRef size = group_argument(t, call, index);

   if (!LLVMIsAConstantInt(size) ||
       !util_is_power_of_two_nonzero(translate_constant_word(size, 0)))
      translate_fail(t, "a cluster's size must be a constant power of two");
   return translate_constant_word(size, 0);
}

nir_def **
translate_sub_group_shuffle(struct translator *t, LLVMValueRef call,
                            unsigned which)
{
   const nir_intrinsic_op op = group_intrinsic(which);
   nir_def *value = group_vector(t, call, 0);
   nir_intrinsic_instr *shuffle =
      emit(t->b, op, value->num_components, value->bit_size, value,
           second_source(t, call, op));

   if (op == nir_intrinsic_rotate)
      nir_intrinsic_set_cluster_size(shuffle, cluster_size(t, call, which, 2));
   return group_result(t, call, &shuffle->def);
}

/* Intel's shuffles up and down read two values that are laid end to end. */
nir_def **
translate_sub_group_shuffle_pair(struct translator *t, LLVMValueRef call,
                                 unsigned which)
{
   nir_builder *b = t->b;
   nir_def *low = group_vector(t, call, 0), *high = group_vector(t, call, 1);
   nir_def *delta = group_number(t, call, 2);
   nir_def *size = nir_load_subgroup_size(b);
   nir_def *lane = nir_load_subgroup_invocation(b);

   if (operand_type(call, 0) != operand_type(call, 1))
      translate_unsupported(t, call);
   if (which == nir_intrinsic_shuffle_up)
      delta = nir_isub(b, size, delta);

   nir_def *index = nir_iadd(b, lane, delta);
   nir_def *source = nir_iand(b, index, nir_iadd_imm(b, size, -1));

   /* If all lanes move as far, each knows which of its values is wanted. */
   if (LLVMIsConstant(LLVMGetOperand(call, 2))) {
      nir_def *wanted = nir_bcsel(b, nir_ige(b, lane, delta), low, high);

      return group_result(t, call, nir_shuffle(b, wanted, source));
   }

   low = nir_shuffle(b, low, source);
   high = nir_shuffle(b, high, source);
   return group_result(t, call,
                       nir_bcsel(b, nir_ilt(b, index, size), low, high));
}

nir_def **
translate_sub_group_reduce(struct translator *t, LLVMValueRef call,
                           unsigned which)
{
   nir_def *value = group_is_logical(which)
                       ? nir_i2b(t->b, group_number(t, call, 0))
                       : group_vector(t, call, 0);

   return group_result(t, call,
                       group_reduce(t->b, group_intrinsic(which),
                                    group_operation(call, which), value,
                                    cluster_size(t, call, which, 1)));
}
