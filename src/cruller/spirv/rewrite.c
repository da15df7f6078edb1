/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Makes the module that spirv_to_nir() gets, in which each operation is a call.
 *
 * Labels, phis and branches are operations too, so a function is one block to
 * it. Otherwise it would end with nir_lower_goto_ifs(), whose routing booleans
 * hide loops from the unroller and take more than linear time.
 */

#include "reader.h"

struct rewriter {
   struct spirv_reader *r;

   /* The sections of the new module. */
   struct util_dynarray annotations, declarations, imports, functions;

   uint32_t next_id, void_type, byte_type, zero;

   /* The current label; zero before a function's first. */
   uint32_t block;
};

static void
emit_words(struct util_dynarray *section, const uint32_t *words, size_t count)
{
   if (count) {
      memcpy(util_dynarray_grow(section, uint32_t, count), words,
             count * sizeof(*words));
   }
}

static void
emit(struct rewriter *w, struct util_dynarray *section, SpvOp opcode,
     const uint32_t *operands, size_t count)
{
   if (count >= UINT16_MAX)
      spirv_fail(w->r, "an instruction has too many operands");

   util_dynarray_append(section, uint32_t,
                        (count + 1) << SpvWordCountShift | opcode);
   emit_words(section, operands, count);
}

#define EMIT(w, section, opcode, ...)                                          \
   do {                                                                        \
      const uint32_t operands_[] = {__VA_ARGS__};                              \
      emit(w, &(w)->section, opcode, operands_, ARRAY_SIZE(operands_));        \
   } while (0)

static void
copy(struct util_dynarray *section, const struct spirv_instruction *instruction)
{
   emit_words(section, instruction->words, instruction->num_words);
}

static void
name(struct rewriter *w, uint32_t id, char prefix, uint32_t number)
{
   uint32_t operands[4] = {id};
   const int length = snprintf((char *)&operands[1], 3 * sizeof(uint32_t),
                               "%c%u", prefix, number);

   emit(w, &w->annotations, SpvOpName, operands, 2 + length / 4);
}

static void
mark_imported(struct rewriter *w, uint32_t function)
{
   EMIT(w, annotations, SpvOpDecorate, function, SpvDecorationLinkageAttributes,
        0, SpvLinkageTypeImport);
}

/* Only those that NIR records. */
static void
copy_decorations(struct rewriter *w, const struct spirv_instruction *target)
{
   const uint32_t id = target->result;

   for (const struct spirv_decoration *decoration = w->r->ids[id].decorations;
        decoration; decoration = decoration->next) {
      const SpvDecoration kind = decoration->kind;
      const bool is_variable = target->opcode == SpvOpVariable;

      if (kind == SpvDecorationFPRoundingMode ||
          (is_variable && (kind == SpvDecorationAlignment ||
                           kind == SpvDecorationAlignmentId)))
         EMIT(w, annotations, SpvOpDecorate, id, kind, decoration->operands[0]);
      else if (kind == SpvDecorationCPacked ||
               kind == SpvDecorationSaturatedConversion ||
               kind == SpvDecorationNoSignedWrap ||
               kind == SpvDecorationNoUnsignedWrap)
         EMIT(w, annotations, SpvOpDecorate, id, kind);
   }
}

/* A result of zero asks for a new ID. Returns the result. */
static uint32_t
emit_operation(struct rewriter *w, const struct spirv_instruction *instruction,
               spirv_handler *handler, uint32_t result,
               const struct util_dynarray *values)
{
   struct spirv_reader *r = w->r;
   const unsigned count = util_dynarray_num_elements(values, uint32_t) / 2;
   const uint32_t *pairs = values->data;
   const uint32_t type = instruction->type ? instruction->type : w->void_type;
   const uint32_t signature = w->next_id++, function = w->next_id++;
   uint32_t *types = spirv_array(r, uint32_t, count + 2);
   uint32_t *call = spirv_array(r, uint32_t, count + 3);

   types[0] = signature;
   types[1] = call[0] = type;
   call[1] = result ? result : w->next_id++;
   call[2] = function;
   for (size_t i = 0; i < count; i++) {
      types[2 + i] = pairs[2 * i];
      call[3 + i] = pairs[2 * i + 1];
   }

   name(w, function, SPIRV_OPERATION_PREFIX,
        util_dynarray_num_elements(&r->operations, struct spirv_operation));
   mark_imported(w, function);
   emit(w, &w->declarations, SpvOpTypeFunction, types, count + 2);
   EMIT(w, imports, SpvOpFunction, type, function, 0, signature);
   emit(w, &w->imports, SpvOpFunctionEnd, NULL, 0);
   emit(w, &w->functions, SpvOpFunctionCall, call, count + 3);

   const struct spirv_operation operation = {instruction, handler, w->block,
                                             count, types + 2};
   util_dynarray_append(&r->operations, struct spirv_operation, operation);
   return call[1];
}

/* The ID by which the new module knows an operand. */
static uint32_t
use(struct rewriter *w, uint32_t id)
{
   const struct util_dynarray none = {0};
   const struct spirv_instruction *definition = spirv_definition(w->r, id);

   return w->r->ids[id].is_withheld
             ? emit_operation(w, definition, spirv_use_global, 0, &none)
             : id;
}

/* Appends a value's type and its ID. */
static void
add_value(struct rewriter *w, struct util_dynarray *values, uint32_t id)
{
   const struct spirv_instruction *definition = spirv_definition(w->r, id);

   if (definition->opcode == SpvOpSampledImage) {
      add_value(w, values, definition->words[3]);
      add_value(w, values, definition->words[4]);
      return;
   }

   if (spirv_type_of(w->r, id)->opcode == SpvOpTypeVoid ||
       definition->opcode == SpvOpFunction)
      spirv_fail(w->r, "%%%u is used as a value, but is none", id);

   const uint32_t pair[] = {definition->type, use(w, id)};
   emit_words(values, pair, ARRAY_SIZE(pair));
}

/* Which of an operation's IDs are values, not labels or instruction sets. */
static bool
is_argument(SpvOp opcode, unsigned index)
{
   switch (opcode) {
   case SpvOpPhi:
   case SpvOpBranch:
      return false;
   case SpvOpBranchConditional:
   case SpvOpSwitch:
      return index == 0;
   case SpvOpExtInst:
      return index > 0;
   default:
      return true;
   }
}

static void
rewrite_operation(struct rewriter *w,
                  const struct spirv_instruction *instruction,
                  spirv_handler *handler)
{
   struct util_dynarray values;
   util_dynarray_init(&values, w->r);

   for (unsigned i = 0; i < instruction->num_ids; i++) {
      if (is_argument(instruction->opcode, i))
         add_value(w, &values, instruction->words[instruction->id_words[i]]);
   }

   if (handler == spirv_terminator) {
      for (const struct spirv_incoming *incoming = w->r->ids[w->block].incoming;
           incoming; incoming = incoming->next)
         add_value(w, &values, incoming->value);
   }

   emit_operation(w, instruction, handler,
                  instruction->type ? instruction->result : 0, &values);
   util_dynarray_fini(&values);
}

static bool
may_reach_component(struct spirv_reader *r,
                    const struct spirv_instruction *chain)
{
   const SpvOp opcode = chain->opcode;

   if ((opcode < SpvOpAccessChain || opcode > SpvOpPtrAccessChain) &&
       opcode != SpvOpInBoundsPtrAccessChain)
      return false;

   const SpvOp target =
      spirv_definition(r, spirv_type_of(r, chain->result)->words[3])->opcode;
   return target >= SpvOpTypeBool && target <= SpvOpTypeFloat;
}

static void
pass_on(struct rewriter *w, const struct spirv_instruction *instruction)
{
   uint32_t *words = spirv_array(w->r, uint32_t, instruction->num_words);

   memcpy(words, instruction->words, instruction->num_words * sizeof(*words));
   for (unsigned i = 0; i < instruction->num_ids; i++)
      words[instruction->id_words[i]] = use(w, words[instruction->id_words[i]]);

   copy_decorations(w, instruction);
   if (!may_reach_component(w->r, instruction)) {
      emit_words(&w->functions, words, instruction->num_words);
      return;
   }

   /* Without a last step of zero, spirv_to_nir() would load and store the whole
    * vector, whose other components may be other work-items'.
    */
   words[2] = w->next_id++;
   emit_words(&w->functions, words, instruction->num_words);
   EMIT(w, functions, SpvOpInBoundsPtrAccessChain, instruction->type,
        instruction->result, words[2], w->zero);
}

static void
rewrite_variable(struct rewriter *w, const struct spirv_instruction *variable)
{
   copy_decorations(w, variable);
   EMIT(w, functions, SpvOpVariable, variable->type, variable->result,
        SpvStorageClassFunction);
   if (variable->num_words > 4)
      EMIT(w, functions, SpvOpStore, variable->result,
           use(w, variable->words[4]));
}

static bool
is_debug_information(struct spirv_reader *r,
                     const struct spirv_instruction *instruction)
{
   if (instruction->opcode != SpvOpExtInst)
      return instruction->opcode == SpvOpLine ||
             instruction->opcode == SpvOpNoLine;

   const char *set =
      spirv_string(spirv_definition(r, instruction->words[3]), 2);
   return strstr(set, "DebugInfo") || strstr(set, "NonSemantic.") == set;
}

static void
rewrite_code(struct rewriter *w, const struct spirv_instruction *instruction,
             uint32_t function)
{
   switch (instruction->opcode) {
   case SpvOpFunction:
      name(w, function, '0', function);
      w->block = 0;
      FALLTHROUGH;
   case SpvOpFunctionParameter:
      copy(&w->functions, instruction);
      return;
   case SpvOpFunctionEnd:
      if (w->block)
         emit(w, &w->functions, SpvOpReturn, NULL, 0);
      else
         mark_imported(w, function);
      copy(&w->functions, instruction);
      return;
   case SpvOpLabel:
      if (!w->block)
         EMIT(w, functions, SpvOpLabel, w->next_id++);
      w->block = instruction->result;
      break;
   case SpvOpVariable:
      rewrite_variable(w, instruction);
      return;
   case SpvOpNop:
   case SpvOpLifetimeStart:
   case SpvOpLifetimeStop:
   case SpvOpLoopMerge:
   case SpvOpSelectionMerge:
   case SpvOpSampledImage:
      return;
   default:
      break;
   }

   spirv_handler *handler = spirv_find_handler(w->r, instruction);
   if (handler)
      rewrite_operation(w, instruction, handler);
   else
      pass_on(w, instruction);
}

static void
rewrite_pointer_type(struct rewriter *w, const struct spirv_instruction *type)
{
   const SpvStorageClass storage = spirv_storage_class(type);

   if (storage != SpvStorageClassFunction &&
       storage != SpvStorageClassCrossWorkgroup &&
       storage != SpvStorageClassUniformConstant &&
       storage != SpvStorageClassWorkgroup && storage != SpvStorageClassGeneric)
      spirv_unsupported(w->r, type);

   if (type->opcode == SpvOpTypeForwardPointer) {
      EMIT(w, declarations, type->opcode, type->words[1], storage);
      return;
   }

   const uint32_t target =
      type->opcode == SpvOpTypePointer ? type->words[3] : w->byte_type;
   EMIT(w, declarations, SpvOpTypePointer, type->result, storage, target);
}

/* A variable's initialiser is how NIR hands back a folded constant. */
static void
ask_for_value(struct rewriter *w, const struct spirv_instruction *constant)
{
   const uint32_t pointer = w->next_id++, variable = w->next_id++;

   name(w, variable, '0', constant->result);
   EMIT(w, declarations, SpvOpTypePointer, pointer,
        SpvStorageClassUniformConstant, constant->type);
   EMIT(w, declarations, SpvOpVariable, pointer, variable,
        SpvStorageClassUniformConstant, constant->result);
}

static void
rewrite_declaration(struct rewriter *w,
                    const struct spirv_instruction *instruction)
{
   if (w->r->ids[instruction->result].is_withheld)
      return;

   if (spirv_storage_class(instruction) != SpvStorageClassMax) {
      rewrite_pointer_type(w, instruction);
      return;
   }

   switch (instruction->opcode) {
   case SpvOpTypeStruct:
      copy_decorations(w, instruction);
      FALLTHROUGH;
   case SpvOpTypeVoid ... SpvOpTypeVector:
   case SpvOpTypeArray:
   case SpvOpTypeOpaque:
   case SpvOpTypeFunction:
   case SpvOpUndef:
   case SpvOpConstantTrue ... SpvOpSpecConstantComposite:
      copy(&w->declarations, instruction);
      break;
   case SpvOpSpecConstantOp:
      copy(&w->declarations, instruction);
      ask_for_value(w, instruction);
      break;
   case SpvOpString:
   case SpvOpExtInstImport:
   case SpvOpDecorationGroup:
      break;
   default:
      if (instruction->result)
         spirv_unsupported(w->r, instruction);
   }
}

struct util_dynarray
spirv_rewrite(struct spirv_reader *r)
{
   struct rewriter rewriter = {r, .next_id = r->num_ids}, *w = &rewriter;
   const uint32_t header[] = {SpvMagicNumber, r->words[1], 0, 0, 0};
   uint32_t function = 0;

   util_dynarray_init(&w->annotations, r);
   util_dynarray_init(&w->declarations, r);
   util_dynarray_init(&w->imports, r);
   util_dynarray_init(&w->functions, r);
   w->void_type = w->next_id++;
   w->byte_type = w->next_id++;
   w->zero = w->next_id++;

   emit_words(&w->annotations, header, ARRAY_SIZE(header));
   EMIT(w, annotations, SpvOpCapability, SpvCapabilityKernel);
   EMIT(w, annotations, SpvOpMemoryModel, SpvAddressingModelPhysical64,
        SpvMemoryModelOpenCL);
   EMIT(w, declarations, SpvOpTypeVoid, w->void_type);
   EMIT(w, declarations, SpvOpTypeInt, w->byte_type, 8, 0);
   EMIT(w, declarations, SpvOpConstant, w->byte_type, w->zero, 0);

   spirv_foreach_instruction(instruction, r)
   {
      if (instruction->opcode == SpvOpFunction)
         function = instruction->result;

      if (is_debug_information(r, instruction))
         continue;
      if (function)
         rewrite_code(w, instruction, function);
      else
         rewrite_declaration(w, instruction);
   }

   *util_dynarray_element(&w->annotations, uint32_t, 3) = w->next_id;
   util_dynarray_append_dynarray(&w->annotations, &w->declarations);
   util_dynarray_append_dynarray(&w->annotations, &w->imports);
   util_dynarray_append_dynarray(&w->annotations, &w->functions);
   return w->annotations;
}
