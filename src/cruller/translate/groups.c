/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Tells the sub-group and work-group functions apart by name, and checks their
 * arguments. Most names are a family's prefix and then an operation.
 */

#include "groups.h"

#include <ctype.h>

#include "integers.h"

static const struct operation {
   const char *name;
   nir_op on_signed, on_unsigned, on_floats;
} operations[] = {
   {"add", nir_op_iadd, nir_op_iadd, nir_op_fadd},
   {"mul", nir_op_imul, nir_op_imul, nir_op_fmul},
   {"min", nir_op_imin, nir_op_umin, nir_op_fmin},
   {"max", nir_op_imax, nir_op_umax, nir_op_fmax},
   {"and", nir_op_iand, nir_op_iand, nir_op_iand},
   {"or", nir_op_ior, nir_op_ior, nir_op_ior},
   {"xor", nir_op_ixor, nir_op_ixor, nir_op_ixor},
   {"logical_and", nir_op_iand, nir_op_iand, nir_op_iand},
   {"logical_or", nir_op_ior, nir_op_ior, nir_op_ior},
   {"logical_xor", nir_op_ixor, nir_op_ixor, nir_op_ixor},
};

struct function {
   const char *name;
   translate_builtin *translate;
   unsigned which;
};

/* clang-format off */
#define NIR(kind, intrinsic) translate_sub_group_##kind, nir_intrinsic_##intrinsic

static const struct function queries[] = {
   {"sub_group_size", translate_sub_group_query, SUB_GROUP_ACTUAL_SIZE},
   {"enqueued_num_sub_groups", translate_sub_group_query,
    SUB_GROUP_ENQUEUED_COUNT},
   {"max_sub_group_size", NIR(query, load_subgroup_size)},
   {"num_sub_groups", NIR(query, load_num_subgroups)},
   {"sub_group_id", NIR(query, load_subgroup_id)},
   {"sub_group_local_id", NIR(query, load_subgroup_invocation)},
   {"sub_group_eq_mask", NIR(query, load_subgroup_eq_mask)},
   {"sub_group_ge_mask", NIR(query, load_subgroup_ge_mask)},
   {"sub_group_gt_mask", NIR(query, load_subgroup_gt_mask)},
   {"sub_group_le_mask", NIR(query, load_subgroup_le_mask)},
   {"sub_group_lt_mask", NIR(query, load_subgroup_lt_mask)},
   {NULL},
};

/* A name that ends in '_' takes an operation, and one in '*' any ending. */
static const struct function of_sub_groups[] = {
   {"barrier", translate_sub_group_barrier},
   {"elect", NIR(query, elect)},
   {"all", NIR(vote, vote_all)},
   {"any", NIR(vote, vote_any)},
   {"all_equal", NIR(vote, vote_ieq)},
   {"ballot", NIR(vote, ballot)},
   {"inverse_ballot", NIR(ballot_query, inverse_ballot)},
   {"ballot_bit_extract", NIR(ballot_query, ballot_bitfield_extract)},
   {"ballot_bit_count", NIR(ballot_query, ballot_bit_count_reduce)},
   {"ballot_inclusive_scan", NIR(ballot_query, ballot_bit_count_inclusive)},
   {"ballot_exclusive_scan", NIR(ballot_query, ballot_bit_count_exclusive)},
   {"ballot_find_lsb", NIR(ballot_query, ballot_find_lsb)},
   {"ballot_find_msb", NIR(ballot_query, ballot_find_msb)},
   {"broadcast", NIR(shuffle, read_invocation)},
   {"broadcast_first", NIR(shuffle, read_first_invocation)},
   {"shuffle", NIR(shuffle, shuffle)},
   {"shuffle_xor", NIR(shuffle, shuffle_xor)},
   {"shuffle_up", NIR(shuffle, shuffle_up)},
   {"shuffle_down", NIR(shuffle, shuffle_down)},
   {"rotate", NIR(shuffle, rotate)},
   {"clustered_rotate", NIR(shuffle, rotate) | GROUP_CLUSTERED},
   {"reduce_", NIR(reduce, reduce)},
   {"clustered_reduce_", NIR(reduce, reduce) | GROUP_CLUSTERED},
   {"scan_inclusive_", NIR(reduce, inclusive_scan)},
   {"scan_exclusive_", NIR(reduce, exclusive_scan)},
   {NULL},
};

static const struct function of_intel[] = {
   {"shuffle_up", NIR(shuffle_pair, shuffle_up)},
   {"shuffle_down", NIR(shuffle_pair, shuffle_down)},
   {"block_read*", translate_block_access},
   {"block_write*", translate_block_access, BLOCK_WRITES},
   {"media_block_read*", translate_block_access, BLOCK_HAS_REGION},
   {"media_block_write*", translate_block_access,
    BLOCK_HAS_REGION | BLOCK_WRITES},
   {NULL},
};

#undef NIR

static const struct function of_work_groups[] = {
   {"all", translate_work_group_reduce, nir_intrinsic_vote_all},
   {"any", translate_work_group_reduce, nir_intrinsic_vote_any},
   {"broadcast", translate_work_group_broadcast},
   {"reduce_", translate_work_group_reduce, nir_intrinsic_reduce},
   {"scan_inclusive_", translate_work_group_reduce,
    nir_intrinsic_inclusive_scan},
   {"scan_exclusive_", translate_work_group_reduce,
    nir_intrinsic_exclusive_scan},
   {NULL},
};
/* clang-format on */

/* Every operation heeds the mask, so the non-uniform ones are no different. */
static const struct {
   const char *prefix;
   const struct function *functions;
} families[] = {
   {"get_", queries},
   {"sub_group_", of_sub_groups},
   {"sub_group_non_uniform_", of_sub_groups},
   {"intel_sub_group_", of_intel},
   {"intel_sub_group_", of_sub_groups},
   {"work_group_", of_work_groups},
};

static bool
matches(const struct function *function, const char *name, unsigned *which)
{
   const size_t length = strlen(function->name);

   *which = function->which;
   if (function->name[length - 1] == '*')
      return !strncmp(name, function->name, length - 1);
   if (function->name[length - 1] != '_' || !starts_with(name, function->name))
      return !strcmp(name, function->name);

   for (unsigned i = 0; i < ARRAY_SIZE(operations); i++) {
      if (!strcmp(name + length, operations[i].name)) {
         *which |= i << GROUP_OPERATION_SHIFT;
         return true;
      }
   }
   return false;
}

translate_builtin *
group_find_function(const char *name, unsigned *which)
{
   if (!strstr(name, "_group"))
      return NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(families); i++) {
      if (!starts_with(name, families[i].prefix))
         continue;

      for (const struct function *function = families[i].functions;
           function->name; function++) {
         if (matches(function, name + strlen(families[i].prefix), which))
            return function->translate;
      }
   }
   return NULL;
}

static const struct operation *
operation_of(unsigned which)
{
   return &operations[(which & ~GROUP_CLUSTERED) >> GROUP_OPERATION_SHIFT];
}

/* Only the mangled name tells: its first type follows the name itself. */
static bool
takes_unsigned(LLVMValueRef call)
{
   const char *symbol = callee_name(call);
   char *name;

   if (!starts_with(symbol, "_Z") || !isdigit((unsigned char)symbol[2]))
      return false;

   const size_t length = strtoul(symbol + 2, &name, 10);
   const char *type = name + MIN2(length, strlen(name));

   /* A vector is its length and then its element, as in Dv4_j. */
   if (starts_with(type, "Dv"))
      type += 2 + strspn(type + 2, "0123456789_");
   return *type && strchr("htjm", *type);
}

nir_op
group_operation(LLVMValueRef call, unsigned which)
{
   const struct operation *operation = operation_of(which);

   if (LLVMGetTypeKind(type_element(operand_type(call, 0))) !=
       LLVMIntegerTypeKind)
      return operation->on_floats;

   return takes_unsigned(call) ? operation->on_unsigned : operation->on_signed;
}

bool
group_is_logical(unsigned which)
{
   return starts_with(operation_of(which)->name, "logical");
}

LLVMValueRef
group_argument(struct translator *t, LLVMValueRef call, unsigned index)
{
   if (index >= LLVMGetNumArgOperands(call))
      translate_unsupported(t, call);
   return LLVMGetOperand(call, index);
}

nir_def *
group_number(struct translator *t, LLVMValueRef call, unsigned index)
{
   group_argument(t, call, index);
   return translate_number(t, call, index);
}

void
group_check_type(struct translator *t, LLVMValueRef call, LLVMTypeRef type)
{
   switch (LLVMGetTypeKind(type_element(type))) {
   case LLVMIntegerTypeKind:
   case LLVMHalfTypeKind:
   case LLVMFloatTypeKind:
   case LLVMDoubleTypeKind:
      if (integer_is_native(type_width(t, type)) &&
          nir_num_components_valid(type_length(type)))
         return;
      FALLTHROUGH;
   default:
      translate_unsupported(t, call);
   }
}

nir_def *
group_vector(struct translator *t, LLVMValueRef call, unsigned index)
{
   LLVMTypeRef type = LLVMTypeOf(group_argument(t, call, index));

   group_check_type(t, call, type);
   return nir_vec(t->b, translate_operand(t, call, index), type_length(type));
}

nir_def **
group_result(struct translator *t, LLVMValueRef call, nir_def *value)
{
   LLVMTypeRef type = LLVMTypeOf(call);

   if (value->bit_size == 1)
      value = nir_b2i32(t->b, value);

   group_check_type(t, call, type);
   if (type_length(type) != value->num_components ||
       type_width(t, type) != value->bit_size)
      translate_unsupported(t, call);

   nir_def **parts = translate_parts(t, value->num_components);

   for (unsigned i = 0; i < value->num_components; i++)
      parts[i] = nir_channel(t->b, value, i);
   return parts;
}

nir_def *
group_reduce(nir_builder *b, nir_intrinsic_op intrinsic, nir_op op,
             nir_def *value, unsigned cluster_size)
{
   if (intrinsic == nir_intrinsic_inclusive_scan)
      return nir_inclusive_scan(b, value, .reduction_op = op);
   if (intrinsic == nir_intrinsic_exclusive_scan)
      return nir_exclusive_scan(b, value, .reduction_op = op);

   return nir_reduce(b, value, .reduction_op = op,
                     .cluster_size = cluster_size);
}
