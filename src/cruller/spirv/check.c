/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Refuses a valid module that is not for this device or passes a limit, and
 * checks operands that the validator does not.
 */

#include "spirv_info.h"

#include "cruller_program.h"
#include "reader.h"

/* Of any type. More would overflow sizes, and fit no memory. */
#define MAX_TYPE_MEMBERS (1ull << 31)

/* Types are walked by recursion, and a name grows with each level. */
#define MAX_TYPE_DEPTH 1024

static const struct {
   SpvCapability capability;

   /* The extension or feature of OpenCL C that a target needs for it. */
   const char *needs;
} capabilities[] = {
   {SpvCapabilityAddresses},
   {SpvCapabilityFloat16Buffer},
   {SpvCapabilityImage1D},
   {SpvCapabilityImageBasic},
   {SpvCapabilityImageBuffer},
   {SpvCapabilityInt16},
   {SpvCapabilityInt64},
   {SpvCapabilityInt8},
   {SpvCapabilityKernel},
   {SpvCapabilityLinkage},
   {SpvCapabilityLiteralSampler},
   {SpvCapabilitySampled1D},
   {SpvCapabilitySampledBuffer},
   {SpvCapabilityUniformDecoration},
   {SpvCapabilityVector16},

   /* Compilers ask for these where OpenCL C 1.2 waits for a copy. */
   {SpvCapabilityGenericPointer},
   {SpvCapabilityGroups},

   /* Only for OpBitReverse, which LLVM makes of shifts and masks. */
   {SpvCapabilityBitInstructions},

   {SpvCapabilityFloat16, "cl_khr_fp16"},
   {SpvCapabilityFloat64, "cl_khr_fp64"},
   {SpvCapabilityInt64Atomics, "cl_khr_int64_base_atomics"},
   {SpvCapabilityImageReadWrite, "__opencl_c_read_write_images"},
   {SpvCapabilityPipes, "__opencl_c_pipes"},

   {SpvCapabilitySubgroupDispatch, "__opencl_c_subgroups"},
   {SpvCapabilityGroupNonUniform, "__opencl_c_subgroups"},
   {SpvCapabilityGroupNonUniformArithmetic,
    "cl_khr_subgroup_non_uniform_arithmetic"},
   {SpvCapabilityGroupNonUniformBallot, "cl_khr_subgroup_ballot"},
   {SpvCapabilityGroupNonUniformClustered, "cl_khr_subgroup_clustered_reduce"},
   {SpvCapabilityGroupNonUniformShuffle, "cl_khr_subgroup_shuffle"},
   {SpvCapabilityGroupNonUniformShuffleRelative,
    "cl_khr_subgroup_shuffle_relative"},
   {SpvCapabilityGroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"},
   {SpvCapabilitySubgroupBufferBlockIOINTEL, "cl_intel_subgroups"},
   {SpvCapabilitySubgroupImageBlockIOINTEL, "cl_intel_subgroups"},
   {SpvCapabilitySubgroupShuffleINTEL, "cl_intel_subgroups"},
   {SpvCapabilitySubgroupImageMediaBlockIOINTEL, "cl_intel_media_block_io"},
};

static bool
target_has(struct cruller_target target, const char *wanted)
{
   const struct cruller_names lists[] = {cruller_target_extensions(target),
                                         cruller_target_features(target)};

   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++) {
      for (const char *const *name = lists[i].names; *name; name++) {
         if (strcmp(*name, wanted) == 0)
            return true;
      }
   }
   return false;
}

static void
check_capability(struct spirv_reader *r, SpvCapability capability)
{
   const char *name = spirv_capability_to_string(capability);

   if (strstr(name, "SpvCapability") == name)
      name += strlen("SpvCapability");

   for (unsigned i = 0; i < ARRAY_SIZE(capabilities); i++) {
      const char *needs = capabilities[i].needs;

      if (capabilities[i].capability != capability)
         continue;
      if (!needs || target_has(r->job->request->target, needs))
         return;
      spirv_fail(r, "the capability %s needs %s, which this GPU lacks", name,
                 needs);
   }
   spirv_fail(r, "the capability %s is not supported", name);
}

/* Zero for an OpSpecConstantOp, which is not folded yet. */
static uint64_t
array_length(struct spirv_reader *r, const struct spirv_instruction *array)
{
   const struct spirv_instruction *length =
      spirv_definition(r, array->words[3]);

   if (length->opcode != SpvOpConstant && length->opcode != SpvOpSpecConstant)
      return 0;
   return length->num_words > 4 && length->words[4] ? UINT32_MAX
                                                    : length->words[3];
}

static void
count_members(struct spirv_reader *r, const struct spirv_instruction *type)
{
   uint64_t count = 0;

   if (type->opcode == SpvOpTypeArray) {
      const uint64_t length = array_length(r, type);

      count = MAX2(r->ids[type->words[2]].num_members, 1) *
              (length ? length : SPIRV_MAX_MEMBERS + 1);
   } else {
      for (unsigned i = 2; i < type->num_words; i++)
         count += MAX2(r->ids[type->words[i]].num_members, 1);
   }

   if (count > MAX_TYPE_MEMBERS)
      spirv_fail(r, "the type %%%u has more than 2^31 members", type->result);
   r->ids[type->result].num_members = count;
}

static void
check_depth(struct spirv_reader *r, const struct spirv_instruction *type)
{
   unsigned depth = 0;

   for (unsigned i = 0; i < type->num_ids; i++)
      depth = MAX2(depth, r->ids[type->words[type->id_words[i]]].depth);

   if (depth == MAX_TYPE_DEPTH) {
      spirv_fail(r, "the type %%%u is nested more than %u deep", type->result,
                 MAX_TYPE_DEPTH);
   }
   r->ids[type->result].depth = depth + 1;
}

static bool
is_large(struct spirv_reader *r, uint32_t type)
{
   return r->ids[type].num_members > SPIRV_MAX_MEMBERS;
}

static void
check_size(struct spirv_reader *r, uint32_t type)
{
   if (is_large(r, type)) {
      spirv_fail(r, "a value of type %%%u passes the limit of %u members", type,
                 SPIRV_MAX_MEMBERS);
   }
}

/* spirv_to_nir() has no constant addresses, and spends much on large tables. */
static bool
must_withhold(struct spirv_reader *r, const struct spirv_instruction *value)
{
   if (is_large(r, value->type) || spirv_storage_class(spirv_definition(
                                      r, value->type)) != SpvStorageClassMax)
      return true;

   for (unsigned i = 0; i < value->num_ids; i++) {
      if (r->ids[value->words[value->id_words[i]]].is_withheld)
         return true;
   }
   return false;
}

static const struct spirv_instruction *
component_type(struct spirv_reader *r, const struct spirv_instruction *type,
               unsigned *length)
{
   const bool is_vector = type->opcode == SpvOpTypeVector;

   *length = is_vector ? type->words[3] : 1;
   return is_vector ? spirv_definition(r, type->words[2]) : type;
}

/* The opcode of the type that an operation takes, or else gives. */
static SpvOp
scalar_kind(SpvOp opcode, bool of_result)
{
   switch (opcode) {
   case SpvOpConvertFToS:
   case SpvOpConvertFToU:
      return of_result ? SpvOpTypeInt : SpvOpTypeFloat;
   case SpvOpConvertSToF:
   case SpvOpConvertUToF:
      return of_result ? SpvOpTypeFloat : SpvOpTypeInt;
   case SpvOpFConvert:
   case SpvOpFNegate:
   case SpvOpFAdd:
   case SpvOpFSub:
   case SpvOpFMul:
   case SpvOpFDiv:
   case SpvOpFRem:
   case SpvOpFMod:
      return SpvOpTypeFloat;
   case SpvOpLogicalEqual ... SpvOpLogicalNot:
      return SpvOpTypeBool;
   case SpvOpIEqual ... SpvOpSLessThanEqual:
      return of_result ? SpvOpTypeBool : SpvOpTypeInt;
   default:
      return SpvOpTypeInt;
   }
}

static bool
is_sound_arithmetic(struct spirv_reader *r, const struct spirv_instruction *op)
{
   unsigned length, operand_length;
   const struct spirv_instruction *result =
      component_type(r, spirv_definition(r, op->type), &length);
   const bool selects = op->words[3] == SpvOpSelect;

   for (unsigned i = 4; i < op->num_words; i++) {
      const struct spirv_instruction *operand =
         component_type(r, spirv_type_of(r, op->words[i]), &operand_length);
      const SpvOp kind = !selects ? scalar_kind(op->words[3], false)
                         : i == 4 ? SpvOpTypeBool
                                  : result->opcode;

      if (operand->opcode != kind || operand_length != length)
         return false;
   }

   return selects ? result->opcode <= SpvOpTypeFloat
                  : result->opcode == scalar_kind(op->words[3], true);
}

/* The type that the literals from this word on select, or zero. */
static uint32_t
selected_type(struct spirv_reader *r, const struct spirv_instruction *op,
              unsigned word)
{
   uint32_t type = spirv_type_of(r, op->words[word - 1])->result;

   for (; type && word < op->num_words; word++) {
      const struct spirv_instruction *outer = spirv_definition(r, type);

      if (outer->opcode == SpvOpTypeArray &&
          op->words[word] >= array_length(r, outer))
         return 0;
      type = spirv_member_type(r, type, op->words[word]);
   }
   return type;
}

static bool
is_sound_shuffle(struct spirv_reader *r, const struct spirv_instruction *op)
{
   unsigned length, unused;
   const struct spirv_instruction *component =
      component_type(r, spirv_definition(r, op->type), &length);

   return length > 1 && length == op->num_words - 6 &&
          component_type(r, spirv_type_of(r, op->words[4]), &unused) ==
             component &&
          component_type(r, spirv_type_of(r, op->words[5]), &unused) ==
             component;
}

static bool
is_sound_operation(struct spirv_reader *r, const struct spirv_instruction *op)
{
   switch (op->words[3]) {
   case SpvOpVectorShuffle:
      return is_sound_shuffle(r, op);
   case SpvOpCompositeExtract:
      return selected_type(r, op, 5) == op->type;
   case SpvOpCompositeInsert:
      return op->num_words > 6 &&
             spirv_type_of(r, op->words[5])->result == op->type &&
             selected_type(r, op, 6) == spirv_type_of(r, op->words[4])->result;
   default:
      return is_sound_arithmetic(r, op);
   }
}

static void
check_declaration(struct spirv_reader *r,
                  const struct spirv_instruction *instruction)
{
   const uint32_t *words = instruction->words;

   switch (instruction->opcode) {
   case SpvOpCapability:
      check_capability(r, words[1]);
      break;
   case SpvOpMemoryModel:
      if (words[1] != SpvAddressingModelPhysical64 ||
          words[2] != SpvMemoryModelOpenCL)
         spirv_fail(r, "the memory model is not Physical64 OpenCL");
      break;
   case SpvOpTypeArray:
   case SpvOpTypeStruct:
      count_members(r, instruction);
      FALLTHROUGH;
   case SpvOpTypePointer:
      check_depth(r, instruction);
      break;
   default:
      break;
   }

   if (instruction->type && must_withhold(r, instruction))
      r->ids[instruction->result].is_withheld = true;
   else if (instruction->opcode == SpvOpSpecConstantOp)
      spirv_expect(r, instruction, is_sound_operation(r, instruction));
}

static void
check_code(struct spirv_reader *r, const struct spirv_instruction *instruction)
{
   check_size(r, instruction->type);

   for (unsigned i = 0; i < instruction->num_ids; i++) {
      const uint32_t id = instruction->words[instruction->id_words[i]];

      check_size(r, spirv_definition(r, id)->type);
   }

   if (instruction->opcode == SpvOpCopyMemory)
      check_size(r, spirv_type_of(r, instruction->words[1])->words[3]);

   if (instruction->opcode == SpvOpPtrAccessChain ||
       instruction->opcode == SpvOpInBoundsPtrAccessChain) {
      spirv_expect(r, instruction,
                   spirv_type_of(r, instruction->words[4])->opcode ==
                      SpvOpTypeInt);
   }
}

void
spirv_check(struct spirv_reader *r)
{
   bool in_functions = false;

   spirv_foreach_instruction(instruction, r)
   {
      in_functions |= instruction->opcode == SpvOpFunction;

      if (in_functions)
         check_code(r, instruction);
      else
         check_declaration(r, instruction);
   }
}
