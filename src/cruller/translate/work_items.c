/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The work-item functions. Each is 32 bits extended to size_t, which is what
 * lets narrow_integers.c keep index arithmetic out of 64 bits.
 */

#include "integers.h"

#define load_element(b, field, dimension)                                      \
   translate_load_input(b,                                                     \
                        offsetof(struct cruller_sysvals, field) +              \
                           sizeof(uint32_t) * (dimension),                     \
                        32)

static nir_def *
local_size(struct translator *t, unsigned dimension)
{
   unsigned required = t->kernel->required_group_size[dimension];

   if (required == 1 || (required && t->kernel->uniform_groups_only))
      return nir_imm_int(t->b, required);
   return load_element(t->b, local_size, dimension);
}

static nir_def *
local_id(struct translator *t, unsigned dimension)
{
   if (t->kernel->required_group_size[dimension] == 1)
      return nir_imm_int(t->b, 0);
   return nir_channel(t->b, nir_load_local_invocation_id(t->b), dimension);
}

static nir_def *
hardware_group_id(nir_builder *b, unsigned dimension)
{
   return nir_channel(b, nir_load_workgroup_id(b), dimension);
}

/* The uniform terms come first, to be added once for the thread. */
static nir_def *
global_id(struct translator *t, unsigned dimension)
{
   nir_builder *b = t->b;
   nir_def *group = hardware_group_id(b, dimension);
   nir_def *first = nir_imul(b, group, local_size(t, dimension));

   first = nir_iadd(b, first, load_element(b, first_global_id, dimension));
   return nir_iadd(b, first, local_id(t, dimension));
}

nir_def *
work_item_query(struct translator *t, enum work_item_query which,
                unsigned dimension)
{
   nir_builder *b = t->b;

   if (dimension >= 3)
      return nir_imm_int(b, which >= QUERY_GLOBAL_SIZE);

   switch (which) {
   case QUERY_GLOBAL_ID:
      return global_id(t, dimension);
   case QUERY_LOCAL_ID:
      return local_id(t, dimension);
   case QUERY_GROUP_ID: {
      nir_def *group = hardware_group_id(b, dimension);
      return nir_iadd(b, group, load_element(b, first_group_id, dimension));
   }
   case QUERY_GLOBAL_OFFSET:
      return load_element(b, global_offset, dimension);
   case QUERY_GLOBAL_SIZE:
      return load_element(b, global_size, dimension);
   case QUERY_LOCAL_SIZE:
      return local_size(t, dimension);
   case QUERY_ENQUEUED_LOCAL_SIZE:
      if (t->kernel->required_group_size[dimension])
         return nir_imm_int(b, t->kernel->required_group_size[dimension]);
      return load_element(b, enqueued_local_size, dimension);
   default:
      return load_element(b, num_groups, dimension);
   }
}

static nir_def *
query_by_operand(struct translator *t, enum work_item_query which,
                 nir_def *dimension)
{
   nir_src source = nir_src_for_ssa(dimension);
   if (nir_src_is_const(source))
      return work_item_query(t, which, nir_src_as_uint(source));

   nir_def *result = work_item_query(t, which, 3);
   for (unsigned i = 0; i < 3; i++) {
      nir_def *element = work_item_query(t, which, i);
      result =
         nir_bcsel(t->b, nir_ieq_imm(t->b, dimension, i), element, result);
   }
   return result;
}

/* The whole range may have more than 2^32 work-items. */
static nir_def *
linear_id(struct translator *t, bool is_global)
{
   nir_builder *b = t->b;
   unsigned bit_size = is_global ? 64 : 32;
   nir_def *result = nir_imm_zero(b, 1, bit_size);

   for (unsigned i = 3; i-- > 0;) {
      nir_def *size = work_item_query(
         t, is_global ? QUERY_GLOBAL_SIZE : QUERY_LOCAL_SIZE, i);
      nir_def *id =
         work_item_query(t, is_global ? QUERY_GLOBAL_ID : QUERY_LOCAL_ID, i);

      if (is_global)
         id = nir_isub(b, id, work_item_query(t, QUERY_GLOBAL_OFFSET, i));

      result = nir_imul(b, result, nir_u2uN(b, size, bit_size));
      result = nir_iadd(b, result, nir_u2uN(b, id, bit_size));
   }
   return result;
}

nir_def **
translate_enqueue_value(struct translator *t, LLVMValueRef call,
                        unsigned offset)
{
   unsigned width =
      offset == offsetof(struct cruller_sysvals, queue_address) ? 64 : 32;

   if (LLVMTypeOf(call) !=
       LLVMIntTypeInContext(LLVMGetModuleContext(t->module->llvm), width))
      translate_unsupported(t, call);
   if (!cruller_target_has_a64(t->target))
      translate_fail(t, "this GPU has no device-side enqueue");

   t->kernel->enqueues = true;
   return translate_single(t, translate_load_input(t->b, offset, width));
}

nir_def **
translate_work_item_query(struct translator *t, LLVMValueRef call,
                          unsigned which)
{
   nir_def *result;

   if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMIntegerTypeKind)
      translate_unsupported(t, call);

   t->kernel->ignores_groups &=
      which == QUERY_WORK_DIM || which == QUERY_GLOBAL_LINEAR_ID ||
      which == QUERY_GLOBAL_ID || which == QUERY_GLOBAL_OFFSET ||
      which == QUERY_GLOBAL_SIZE;

   if (which == QUERY_WORK_DIM)
      result = translate_load_sysval(t->b, work_dim);
   else if (which == QUERY_GLOBAL_LINEAR_ID || which == QUERY_LOCAL_LINEAR_ID)
      result = linear_id(t, which == QUERY_GLOBAL_LINEAR_ID);
   else
      result = query_by_operand(t, which, translate_number(t, call, 0));

   return integer_resize(t, integer_from_def(t, result),
                         type_width(t, LLVMTypeOf(call)), false)
      .parts;
}
