/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns a function that spirv_to_nir() made into LLVM IR: all but arithmetic.
 *
 * NIR's values have no types. Each keeps the LLVM type that made it, and is
 * cast where a use needs another; so a pointer stays one, and can be traced.
 */

#include "reader.h"

#include "cruller/clc/emit.h"

struct body {
   struct spirv_reader *r;

   /* By the index of a nir_def, and of a nir_variable. */
   LLVMValueRef *values, *variables;

   /* Of a deref. Zero for one into a call's result: that is in no memory, and
    * the deref's value is what a load would give.
    */
   unsigned *alignments;

   /* NIR's parameters: the result's place, then each scalar and vector. */
   LLVMValueRef *parameters;
   unsigned num_parameters;
};

static LLVMValueRef
value_of(const struct body *body, nir_src source)
{
   return body->values[source.ssa->index];
}

static LLVMTypeRef
bits_type(struct spirv_reader *r, const nir_def *def)
{
   return clc_vector_type(spirv_int_type(r, def->bit_size),
                          def->num_components);
}

static LLVMTypeRef
memory_type(struct spirv_reader *r, const glsl_type *type)
{
   if (glsl_type_is_vector_or_scalar(type)) {
      const unsigned bits = glsl_get_bit_size(type);

      return clc_vector_type(glsl_type_is_float_16_32_64(type)
                                ? spirv_float_type(r, bits)
                                : spirv_int_type(r, bits),
                             glsl_get_vector_elements(type));
   }

   const unsigned length = glsl_get_length(type);
   if (glsl_type_is_array(type))
      return LLVMArrayType(memory_type(r, glsl_get_array_element(type)),
                           length);

   /* What a void pointer points to. */
   if (!glsl_type_is_struct(type))
      return spirv_int_type(r, 8);

   struct hash_entry *known = _mesa_hash_table_search(r->structs, type);
   if (known)
      return known->data;

   LLVMTypeRef *fields = spirv_array(r, LLVMTypeRef, length);
   for (unsigned i = 0; i < length; i++)
      fields[i] = memory_type(r, glsl_get_struct_field(type, i));

   LLVMTypeRef made = LLVMStructTypeInContext(r->context, fields, length,
                                              glsl_struct_type_is_packed(type));
   _mesa_hash_table_insert(r->structs, type, made);
   return made;
}

static LLVMTypeRef
pointer_type(struct spirv_reader *r, const nir_deref_instr *cast)
{
   const enum spirv_address_space space =
      cast->modes == nir_var_mem_global     ? SPIRV_GLOBAL
      : cast->modes == nir_var_mem_constant ? SPIRV_CONSTANT
      : cast->modes == nir_var_mem_shared   ? SPIRV_LOCAL
      : cast->modes == nir_var_mem_generic  ? SPIRV_GENERIC
                                            : SPIRV_PRIVATE;

   return LLVMPointerTypeInContext(r->context, space);
}

static unsigned
offset_alignment(unsigned alignment, uint64_t offset)
{
   return offset ? MIN2(alignment, offset & -offset) : alignment;
}

static void
build_variable(struct body *body, const nir_deref_instr *deref)
{
   struct spirv_reader *r = body->r;
   LLVMValueRef *variable = &body->variables[deref->var->index];

   /* Only the places for results have names. */
   if (deref->var->name)
      return;

   if (!*variable) {
      *variable =
         LLVMBuildAlloca(r->entry_builder, memory_type(r, deref->type), "");
      if (deref->var->data.alignment > LLVMGetAlignment(*variable))
         LLVMSetAlignment(*variable, deref->var->data.alignment);
   }

   body->values[deref->def.index] = *variable;
   body->alignments[deref->def.index] = LLVMGetAlignment(*variable);
}

static void
build_cast(struct body *body, const nir_deref_instr *cast)
{
   struct spirv_reader *r = body->r;
   const nir_deref_instr *parent = nir_deref_instr_parent(cast);

   body->values[cast->def.index] =
      spirv_retype(r, value_of(body, cast->parent), pointer_type(r, cast));
   body->alignments[cast->def.index] =
      cast->cast.align_mul ? cast->cast.align_mul
      : parent && parent->type == cast->type
         ? body->alignments[parent->def.index]
         : LLVMABIAlignmentOfType(r->layout, memory_type(r, cast->type));
}

static void
build_member(struct body *body, const nir_deref_instr *deref)
{
   struct spirv_reader *r = body->r;
   const bool in_struct = deref->deref_type == nir_deref_type_struct;
   const unsigned alignment = body->alignments[deref->parent.ssa->index];
   LLVMValueRef parent = value_of(body, deref->parent), value;
   uint64_t offset = 0;

   if (!alignment) {
      value = LLVMBuildExtractValue(
         r->builder, parent,
         in_struct ? deref->strct.index : nir_src_as_uint(deref->arr.index),
         "");
   } else if (in_struct) {
      LLVMTypeRef type = memory_type(r, nir_deref_instr_parent(deref)->type);

      value =
         LLVMBuildStructGEP2(r->builder, type, parent, deref->strct.index, "");
      offset = LLVMOffsetOfElement(r->layout, type, deref->strct.index);
   } else {
      LLVMTypeRef type = memory_type(r, deref->type);
      LLVMValueRef index = spirv_retype(r, value_of(body, deref->arr.index),
                                        bits_type(r, deref->arr.index.ssa));

      value = (deref->arr.in_bounds ? LLVMBuildInBoundsGEP2 : LLVMBuildGEP2)(
         r->builder, type, parent, &index, 1, "");
      offset = LLVMABISizeOfType(r->layout, type);
   }

   body->values[deref->def.index] = value;
   body->alignments[deref->def.index] = offset_alignment(alignment, offset);
}

static unsigned
alignment_of(const struct body *body, nir_src deref)
{
   return body->alignments[deref.ssa->index];
}

/* To NIR a pointer in memory is an integer, which is cast once it is loaded. */
static LLVMTypeRef
loaded_type(struct spirv_reader *r, nir_intrinsic_instr *load)
{
   nir_foreach_use(use, &load->def) {
      nir_instr *user = nir_src_parent_instr(use);

      if (user->type == nir_instr_type_deref &&
          nir_instr_as_deref(user)->deref_type == nir_deref_type_cast)
         return pointer_type(r, nir_instr_as_deref(user));
   }
   return memory_type(r, nir_src_as_deref(load->src[0])->type);
}

static LLVMValueRef
describe_access(const struct body *body, const nir_intrinsic_instr *intrinsic,
                LLVMValueRef access)
{
   LLVMSetAlignment(access, alignment_of(body, intrinsic->src[0]));
   LLVMSetVolatile(access, nir_intrinsic_access(intrinsic) & ACCESS_VOLATILE);
   return access;
}

static LLVMValueRef
build_load(const struct body *body, nir_intrinsic_instr *load)
{
   struct spirv_reader *r = body->r;
   LLVMValueRef source = value_of(body, load->src[0]);

   if (!alignment_of(body, load->src[0]))
      return source;

   return describe_access(
      body, load, LLVMBuildLoad2(r->builder, loaded_type(r, load), source, ""));
}

static void
build_store(const struct body *body, const nir_intrinsic_instr *store)
{
   struct spirv_reader *r = body->r;
   LLVMValueRef value = value_of(body, store->src[1]);

   if (spirv_kind(value) != LLVMPointerTypeKind) {
      value = spirv_retype(
         r, value, memory_type(r, nir_src_as_deref(store->src[0])->type));
   }
   describe_access(
      body, store,
      LLVMBuildStore(r->builder, value, value_of(body, store->src[0])));
}

static LLVMValueRef
build_intrinsic(const struct body *body, nir_intrinsic_instr *intrinsic)
{
   struct spirv_reader *r = body->r;
   const nir_src *sources = intrinsic->src;

   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_param:
      return body->parameters[nir_intrinsic_param_idx(intrinsic)];
   case nir_intrinsic_load_deref:
      return build_load(body, intrinsic);
   case nir_intrinsic_store_deref:
      build_store(body, intrinsic);
      return NULL;
   case nir_intrinsic_memcpy_deref:
      return LLVMBuildMemCpy(
         r->builder, value_of(body, sources[0]), alignment_of(body, sources[0]),
         value_of(body, sources[1]), alignment_of(body, sources[1]),
         spirv_retype(r, value_of(body, sources[2]),
                      bits_type(r, sources[2].ssa)));
   case nir_intrinsic_convert_alu_types:
      return spirv_build_conversion(r, intrinsic, value_of(body, sources[0]));
   case nir_intrinsic_nop:
      return NULL;
   default:
      spirv_fail(r, "NIR's %s is not supported",
                 nir_intrinsic_infos[intrinsic->intrinsic].name);
   }
}

/* Puts an argument together again from a call's next parameters. */
static LLVMValueRef
gather(const struct body *body, LLVMTypeRef type, const nir_src **next)
{
   if (!spirv_is_aggregate(type))
      return spirv_retype(body->r, value_of(body, *(*next)++), type);

   LLVMValueRef whole = LLVMGetUndef(type);
   for (unsigned i = 0; i < spirv_num_members(type); i++) {
      whole =
         LLVMBuildInsertValue(body->r->builder, whole,
                              gather(body, spirv_member(type, i), next), i, "");
   }
   return whole;
}

static LLVMValueRef
build_operation(const struct body *body, unsigned index, const nir_src *next)
{
   struct spirv_reader *r = body->r;
   struct spirv_operation *op =
      util_dynarray_element(&r->operations, struct spirv_operation, index);
   LLVMTypeRef type = spirv_type(r, op->instruction->type);

   op->args = spirv_array(r, LLVMValueRef, op->num_args);
   for (unsigned i = 0; i < op->num_args; i++)
      op->args[i] = gather(body, spirv_type(r, op->arg_types[i]), &next);

   const uint32_t *mode =
      spirv_decoration(r, op->instruction->result, SpvDecorationFPFastMathMode);

   spirv_set_fast_math(r->builder, r->fast_math | (mode ? *mode : 0));
   LLVMValueRef result = op->handler(r, op);
   spirv_set_fast_math(r->builder, r->fast_math);

   spirv_expect(r, op->instruction,
                LLVMGetTypeKind(type) == LLVMVoidTypeKind ||
                   (result && LLVMTypeOf(result) == type));
   return result;
}

static LLVMValueRef
call_function(const struct body *body, uint32_t id, const nir_src *next)
{
   struct spirv_reader *r = body->r;
   LLVMValueRef callee = spirv_function(r, id);
   const unsigned count = LLVMCountParams(callee);
   LLVMValueRef *args = spirv_array(r, LLVMValueRef, count);

   for (unsigned i = 0; i < count; i++)
      args[i] = gather(body, LLVMTypeOf(LLVMGetParam(callee, i)), &next);

   LLVMValueRef call = LLVMBuildCall2(
      r->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
   LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
   return call;
}

static bool
has_result(const nir_function *function)
{
   return function->num_params && function->params[0].is_return;
}

static void
build_call(struct body *body, const nir_call_instr *call)
{
   const char *name = call->callee->name;
   const nir_src *args = call->params + has_result(call->callee);
   LLVMValueRef result = name[0] == SPIRV_OPERATION_PREFIX
                            ? build_operation(body, atoi(name + 1), args)
                            : call_function(body, atoi(name), args);

   if (has_result(call->callee))
      body->values[call->params[0].ssa->index] = result;
}

static void
build_deref(struct body *body, const nir_deref_instr *deref)
{
   if (deref->deref_type == nir_deref_type_var)
      build_variable(body, deref);
   else if (deref->deref_type == nir_deref_type_cast)
      build_cast(body, deref);
   else
      build_member(body, deref);
}

static void
build_instruction(struct body *body, nir_instr *instr)
{
   struct spirv_reader *r = body->r;
   const nir_def *def = nir_instr_def(instr);
   LLVMValueRef value;

   switch (instr->type) {
   case nir_instr_type_alu:
      value = spirv_build_alu(r, nir_instr_as_alu(instr), body->values);
      break;
   case nir_instr_type_intrinsic:
      value = build_intrinsic(body, nir_instr_as_intrinsic(instr));
      break;
   case nir_instr_type_load_const:
      value = spirv_constant_from_nir(r, nir_instr_as_load_const(instr)->value,
                                      bits_type(r, def));
      break;
   case nir_instr_type_undef:
      value = LLVMGetUndef(bits_type(r, def));
      break;
   case nir_instr_type_deref:
      build_deref(body, nir_instr_as_deref(instr));
      return;
   case nir_instr_type_call:
      build_call(body, nir_instr_as_call(instr));
      return;
   default:
      /* The one jump, at the end. */
      return;
   }

   if (def)
      body->values[def->index] = value;
}

static void
scatter(struct body *body, LLVMValueRef value)
{
   LLVMTypeRef type = LLVMTypeOf(value);

   if (!spirv_is_aggregate(type)) {
      body->parameters[body->num_parameters++] = value;
      return;
   }

   for (unsigned i = 0; i < spirv_num_members(type); i++)
      scatter(body, LLVMBuildExtractValue(body->r->builder, value, i, ""));
}

void
spirv_build_body(struct spirv_reader *r, nir_function *source,
                 LLVMValueRef function)
{
   nir_function_impl *impl = source->impl;

   nir_index_ssa_defs(impl);
   struct body body = {
      .r = r,
      .values = spirv_array(r, LLVMValueRef, impl->ssa_alloc),
      .variables =
         spirv_array(r, LLVMValueRef, nir_function_impl_index_vars(impl) + 1),
      .alignments = spirv_array(r, unsigned, impl->ssa_alloc),
      .parameters = spirv_array(r, LLVMValueRef, source->num_params),
      .num_parameters = has_result(source),
   };

   /* This block gets the variables, and ends once all are known. */
   LLVMBasicBlockRef entry =
      LLVMAppendBasicBlockInContext(r->context, function, "");

   r->function = function;
   LLVMPositionBuilderAtEnd(r->builder, entry);
   LLVMPositionBuilderAtEnd(r->entry_builder, entry);
   for (unsigned i = 0; i < LLVMCountParams(function); i++)
      scatter(&body, LLVMGetParam(function, i));

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block)
         build_instruction(&body, instr);
   }

   LLVMBuildBr(r->entry_builder, LLVMGetNextBasicBlock(entry));
}
