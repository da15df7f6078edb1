/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Validates and indexes a module, with SPIRV-Tools. spirv_to_nir() trusts its
 * input, and only a grammar can tell an instruction's IDs from its literals.
 */

#define kDefaultMaxIdBound spirv_module_id_bound

#include "reader.h"
#include "tools.h"

static bool
is_id(spv_operand_type_t type)
{
   return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
          type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

static spv_result_t
add_instruction(void *data, const spv_parsed_instruction_t *parsed)
{
   struct spirv_reader *r = data;
   struct spirv_instruction *instruction =
      &r->instructions[r->num_instructions++];

   *instruction = (struct spirv_instruction){
      .opcode = parsed->opcode,
      .words = parsed->words,
      .num_words = parsed->num_words,
      .type = parsed->type_id,
      .result = parsed->result_id,
      .id_words = spirv_array(r, uint16_t, parsed->num_operands),
   };

   for (unsigned i = 0; i < parsed->num_operands; i++) {
      if (is_id(parsed->operands[i].type))
         instruction->id_words[instruction->num_ids++] =
            parsed->operands[i].offset;
   }

   if (parsed->result_id)
      r->ids[parsed->result_id].definition = instruction;
   return SPV_SUCCESS;
}

static void
allocate_index(struct spirv_reader *r)
{
   unsigned count = 0;

   for (size_t i = 5; i < r->num_words; i += r->words[i] >> SpvWordCountShift)
      count++;

   r->instructions = ralloc_array(r, struct spirv_instruction, count);
   r->num_ids = r->words[3];
   r->ids = rzalloc_array(r, struct spirv_id, r->num_ids);
}

static void
decorate(struct spirv_reader *r, uint32_t id, SpvDecoration kind,
         const uint32_t *operands)
{
   struct spirv_decoration *decoration =
      spirv_array(r, struct spirv_decoration, 1);

   *decoration =
      (struct spirv_decoration){r->ids[id].decorations, kind, operands};
   r->ids[id].decorations = decoration;
}

static void
add_incoming(struct spirv_reader *r, const struct spirv_instruction *phi,
             uint32_t block)
{
   for (unsigned i = 3; i + 1 < phi->num_words; i += 2) {
      struct spirv_id *parent = &r->ids[phi->words[i + 1]];
      struct spirv_incoming *incoming =
         spirv_array(r, struct spirv_incoming, 1);

      *incoming = (struct spirv_incoming){parent->incoming, phi->result, block,
                                          phi->words[i]};
      parent->incoming = incoming;
   }
}

/* Files with each ID what other instructions say about it. */
static void
annotate(struct spirv_reader *r)
{
   uint32_t block = 0;

   spirv_foreach_instruction(instruction, r)
   {
      const uint32_t *words = instruction->words;

      switch (instruction->opcode) {
      case SpvOpName:
         r->ids[words[1]].name = spirv_string(instruction, 2);
         break;
      case SpvOpDecorate:
      case SpvOpDecorateId:
         decorate(r, words[1], words[2], &words[3]);
         break;
      case SpvOpGroupDecorate:
         for (unsigned i = 2; i < instruction->num_words; i++) {
            for (const struct spirv_decoration *shared =
                    r->ids[words[1]].decorations;
                 shared; shared = shared->next)
               decorate(r, words[i], shared->kind, shared->operands);
         }
         break;
      case SpvOpLabel:
         block = instruction->result;
         break;
      case SpvOpLoopMerge:
         r->ids[block].loop = instruction;
         break;
      case SpvOpPhi:
         add_incoming(r, instruction, block);
         break;
      default:
         break;
      }
   }
}

static const char *
run_validator(struct spirv_reader *r, spv_context context,
              spv_const_binary_t module)
{
   spv_diagnostic diagnostic = NULL;
   const spv_result_t result = spvValidate(context, &module, &diagnostic);
   const char *fault = ralloc_strdup(r, diagnostic ? diagnostic->error : "");

   spvDiagnosticDestroy(diagnostic);

   /* llvm-spirv 15 does not list all the variables that an entry point reaches.
    * We never read that list, and it is checked after all that we rely on.
    */
   if (result == SPV_SUCCESS || strstr(fault, "Interface variable id") == fault)
      return NULL;
   return fault;
}

/* Says what is wrong, or gives NULL. */
static const char *
validate(struct spirv_reader *r, spv_context context)
{
   const uint32_t unfit = spirv_screen(r, context);
   if (unfit)
      return ralloc_asprintf(r, "%%%u is a wrong operand for a builtin", unfit);

   const char *fault =
      run_validator(r, context, (spv_const_binary_t){r->words, r->num_words});
   if (fault && strstr(fault, "Using image/sampler with OpSelect") == fault)
      return run_validator(r, context, spirv_allow_image_choices(r));
   return fault;
}

void
spirv_parse(struct spirv_reader *r)
{
   /* The validator's OpenCL environments end at SPIR-V 1.2. */
   spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);

   spirv_tidy(r, context);

   const char *fault = validate(r, context);
   if (fault) {
      spirv_repair(r, context);
      fault = validate(r, context);
   }

   if (!fault) {
      allocate_index(r);
      spvBinaryParse(context, r, r->words, r->num_words, NULL, add_instruction,
                     NULL);
   }

   spvContextDestroy(context);
   if (fault)
      spirv_fail(r, "the module is not valid: %s", fault);
   annotate(r);
}

const struct spirv_instruction *
spirv_definition(struct spirv_reader *r, uint32_t id)
{
   if (id >= r->num_ids || !r->ids[id].definition)
      spirv_fail(r, "a value or a type is missing where %%%u is used", id);
   return r->ids[id].definition;
}

const struct spirv_instruction *
spirv_type_of(struct spirv_reader *r, uint32_t value)
{
   const uint32_t type = spirv_definition(r, value)->type;

   if (!type)
      spirv_fail(r, "%%%u is used as a value, but is none", value);
   return spirv_definition(r, type);
}

const uint32_t *
spirv_decoration(struct spirv_reader *r, uint32_t id, SpvDecoration kind)
{
   for (const struct spirv_decoration *decoration = r->ids[id].decorations;
        decoration; decoration = decoration->next) {
      if (decoration->kind == kind)
         return decoration->operands;
   }
   return NULL;
}

bool
spirv_has_attribute(struct spirv_reader *r, uint32_t parameter,
                    SpvFunctionParameterAttribute attribute)
{
   for (const struct spirv_decoration *decoration =
           r->ids[parameter].decorations;
        decoration; decoration = decoration->next) {
      if (decoration->kind == SpvDecorationFuncParamAttr &&
          decoration->operands[0] == attribute)
         return true;
   }
   return false;
}

SpvLinkageType
spirv_linkage(struct spirv_reader *r, uint32_t id, const char **name)
{
   const uint32_t *operands =
      spirv_decoration(r, id, SpvDecorationLinkageAttributes);

   if (!operands)
      return SpvLinkageTypeMax;

   *name = (const char *)operands;
   return operands[strlen(*name) / sizeof(uint32_t) + 1];
}

/* Opaque types are pointers, as they are to Clang. A built-in variable becomes
 * a private one.
 */
SpvStorageClass
spirv_storage_class(const struct spirv_instruction *type)
{
   switch (type->opcode) {
   case SpvOpTypePointer:
   case SpvOpTypeForwardPointer:
      return type->words[2] == SpvStorageClassInput ? SpvStorageClassFunction
                                                    : type->words[2];
   case SpvOpTypeImage:
   case SpvOpTypeSampledImage:
   case SpvOpTypePipe:
      return SpvStorageClassCrossWorkgroup;
   case SpvOpTypeSampler:
      return SpvStorageClassUniformConstant;
   case SpvOpTypeEvent:
   case SpvOpTypeReserveId:
      return SpvStorageClassFunction;
   default:
      return SpvStorageClassMax;
   }
}

uint32_t
spirv_member_type(struct spirv_reader *r, uint32_t id, uint64_t index)
{
   const struct spirv_instruction *type = spirv_definition(r, id);

   switch (type->opcode) {
   case SpvOpTypeStruct:
      return index < type->num_words - 2 ? type->words[2 + index] : 0;
   case SpvOpTypeVector:
      return index < type->words[3] ? type->words[2] : 0;
   case SpvOpTypeArray:
      return type->words[2];
   default:
      return 0;
   }
}
