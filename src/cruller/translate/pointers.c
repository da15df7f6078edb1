/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Traces each pointer to its base, so that it can be a 32-bit offset. Only
 * where it escapes, or meets a pointer with another base, is its 64-bit
 * address made.
 *
 * Offsets are signed, so that a pointer may stray below its buffer and return.
 * SLM and private memory start at offset zero, so their addresses are biased
 * to leave zero to NULL.
 *
 * A generic pointer is traced like any other. Only its address differs: that of
 * local or private memory has a tag.
 */

#include "integers.h"

#define NULL_OFFSET 0x80000000u

static bool
same_base(struct base a, struct base b)
{
   return a.kind == b.kind && a.arg == b.arg;
}

static struct base
untraced_base(LLVMTypeRef type)
{
   switch (LLVMGetPointerAddressSpace(type)) {
   case ADDRESS_SPACE_PRIVATE:
      return (struct base){BASE_PRIVATE};
   case ADDRESS_SPACE_GLOBAL:
   case ADDRESS_SPACE_CONSTANT:
      return (struct base){BASE_GLOBAL};
   case ADDRESS_SPACE_LOCAL:
      return (struct base){BASE_LOCAL};
   default:
      return (struct base){BASE_GENERIC};
   }
}

/* Of a pointer that is made from its address. */
static struct base
whole_base(LLVMTypeRef type)
{
   struct base base = untraced_base(type);

   base.is_whole = base.kind == BASE_PRIVATE || base.kind == BASE_LOCAL;
   return base;
}

bool
pointer_is_sampler_literal(LLVMValueRef value)
{
   return !strcmp(callee_name(value), "__translate_sampler_initializer") &&
          type_is_pointer(LLVMTypeOf(value)) &&
          LLVMGetNumArgOperands(value) == 1;
}

/* Whether it is a pointer that has the base of its pointer operands. */
bool
pointer_is_derived(LLVMValueRef value)
{
   if (!type_is_pointer(LLVMTypeOf(value)))
      return false;

   switch (value_opcode(value)) {
   case LLVMGetElementPtr:
   case LLVMBitCast:
   case LLVMAddrSpaceCast:
   case LLVMFreeze:
   case LLVMSelect:
   case LLVMPHI:
      return true;
   default:
      return false;
   }
}

static struct base base_of(struct translator *t, LLVMValueRef value);

/* The base that all of its address space has. */
static struct base
widened(struct base base)
{
   return base_has_surface(base) || base.kind == BASE_NULL
             ? (struct base){BASE_GLOBAL}
             : base;
}

static struct base
meet(struct base a, struct base b, LLVMValueRef user)
{
   struct base untraced = untraced_base(LLVMTypeOf(user));

   if (a.kind == BASE_ANY)
      return b;
   if (b.kind == BASE_ANY || same_base(a, b))
      return (struct base){a.kind, a.arg, a.is_whole || b.is_whole};
   if (untraced.kind != BASE_GENERIC)
      return untraced;
   if (a.kind == BASE_NULL || b.kind == BASE_NULL)
      return widened(a.kind == BASE_NULL ? b : a);
   return same_base(widened(a), widened(b)) ? widened(a) : untraced;
}

/* What a user can take of its operand's base. Code that casts a generic pointer
 * to the wrong space must compile, since it may never run.
 */
static struct base
inherited_base(struct base base, LLVMValueRef user)
{
   const LLVMOpcode opcode = value_opcode(user);

   base.is_whole &= opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast;
   if (opcode != LLVMAddrSpaceCast ||
       type_space(operand_type(user, 0)) != ADDRESS_SPACE_GENERIC)
      return base;

   struct base untraced = untraced_base(LLVMTypeOf(user));
   bool fits = base.kind == BASE_ANY || base.kind == BASE_CONSTANTS ||
               base.kind == BASE_INPUT ||
               (base.kind != BASE_NULL && same_base(widened(base), untraced));

   return fits ? base : untraced;
}

static struct base
base_of_operands(struct translator *t, LLVMValueRef value)
{
   struct base base = {BASE_ANY};

   for (int i = 0; i < LLVMGetNumOperands(value); i++) {
      if (type_is_pointer(operand_type(value, i)))
         base = meet(base, base_of(t, LLVMGetOperand(value, i)), value);
   }
   return inherited_base(base, value);
}

static struct base
base_of(struct translator *t, LLVMValueRef value)
{
   if (!LLVMIsConstant(value))
      return translate_value(t, value)->base;
   if (LLVMIsUndef(value))
      return (struct base){BASE_ANY};
   if (pointer_is_derived(value))
      return base_of_operands(t, value);
   if (_mesa_hash_table_search(t->module->constants, value)) {
      bool is_constant =
         LLVMIsGlobalConstant(value) ||
         type_space(LLVMTypeOf(value)) == ADDRESS_SPACE_CONSTANT;
      return (struct base){is_constant ? BASE_CONSTANTS : BASE_VARIABLES};
   }
   if (LLVMIsNull(value) && type_is_pointer(LLVMTypeOf(value)) &&
       type_space(LLVMTypeOf(value)) == ADDRESS_SPACE_GENERIC)
      return (struct base){BASE_NULL};
   return LLVMIsAConstantExpr(value) ? whole_base(LLVMTypeOf(value))
                                     : untraced_base(LLVMTypeOf(value));
}

static struct base
settled_base(struct translator *t, LLVMValueRef value)
{
   struct base base = base_of(t, value);

   if (base.kind == BASE_NULL)
      return widened(base);
   return base.kind == BASE_ANY ? untraced_base(LLVMTypeOf(value)) : base;
}

/* Bases start as "any" and change only a few times, so this is linear. Those of
 * the arguments are set already.
 */
void
pointer_trace(struct translator *t)
{
   struct util_dynarray worklist;
   util_dynarray_init(&worklist, t->mem_ctx);

   translate_foreach_block(block, t->function) {
      translate_foreach_instruction(instruction, block) {
         if (!type_is_pointer(LLVMTypeOf(instruction)))
            continue;

         struct base base = whole_base(LLVMTypeOf(instruction));
         if (pointer_is_derived(instruction))
            base = base_of_operands(t, instruction);
         else if (pointer_is_sampler_literal(instruction))
            base = (struct base){BASE_HANDLE};
         else if (LLVMIsAAllocaInst(instruction))
            base.is_whole = false;

         translate_value(t, instruction)->base = base;
         util_dynarray_append(&worklist, LLVMValueRef, instruction);
      }
   }

   while (worklist.size) {
      LLVMValueRef changed = util_dynarray_pop(&worklist, LLVMValueRef);
      struct base base = base_of(t, changed);

      translate_foreach_use(use, changed) {
         LLVMValueRef user = LLVMGetUser(use);
         if (!pointer_is_derived(user))
            continue;

         struct value *value = translate_value(t, user);
         struct base met = meet(value->base, inherited_base(base, user), user);
         if (!same_base(met, value->base) ||
             met.is_whole != value->base.is_whole) {
            value->base = met;
            util_dynarray_append(&worklist, LLVMValueRef, user);
         }
      }
   }
}

static unsigned
base_bit_size(struct base base)
{
   return base.kind == BASE_GLOBAL || base.kind == BASE_GENERIC || base.is_whole
             ? 64
             : 32;
}

unsigned
pointer_bit_size(struct translator *t, LLVMValueRef value)
{
   return base_bit_size(settled_base(t, value));
}

static nir_def *
place_variable(struct translator *t, LLVMValueRef variable)
{
   struct hash_entry *entry =
      _mesa_hash_table_search(t->module->constants, variable);
   unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(variable));

   if (entry)
      return nir_imm_int(t->b, (uintptr_t)entry->data);
   if (space == ADDRESS_SPACE_LOCAL)
      return nir_imm_int(t->b, translate_place_local(t, variable));

   translate_fail(t,
                  LLVMIsDeclaration(variable)
                     ? "undefined variable '%s'"
                     : "variable '%s' is in no address space that lasts",
                  value_name(variable));
}

struct pointer
pointer_get(struct translator *t, LLVMValueRef value)
{
   struct pointer pointer = {settled_base(t, value)};
   LLVMTypeRef type = LLVMTypeOf(value);

   if (!type_is_pointer(type) ||
       (!LLVMIsConstant(value) && !translate_value(t, value)->parts))
      translate_unsupported(t, value);

   pointer.is_generic = type_space(type) == ADDRESS_SPACE_GENERIC;
   if (!LLVMIsConstant(value))
      pointer.def = translate_value(t, value)->parts[0];
   else if (LLVMIsAGlobalVariable(value))
      pointer.def = place_variable(t, value);
   else if (pointer_is_derived(value))
      pointer.def = pointer_derive(t, value);
   else if (LLVMIsAConstantExpr(value))
      pointer.def = translate_expression(t, value)[0];
   else if (LLVMIsNull(value) || LLVMIsUndef(value))
      pointer.def = pointer_in_base(t, pointer.base, nir_imm_int64(t->b, 0));
   else
      translate_fail(t, "cannot take the address of '%s'", value_name(value));

   if (pointer.base.is_whole) {
      pointer.base.is_whole = false;
      pointer.whole = pointer.def;
      pointer.def = pointer_in_base(t, pointer.base, pointer.whole);
   }
   return pointer;
}

/* An operand, with the base of the pointer that is derived from it. */
nir_def *
pointer_get_as(struct translator *t, LLVMValueRef value, LLVMValueRef user)
{
   struct base base = settled_base(t, user);

   if (base_of(t, value).kind == BASE_ANY &&
       !same_base(base, settled_base(t, value)))
      return nir_imm_zero(t->b, 1, base_bit_size(base));

   struct pointer pointer = pointer_get(t, value);
   if (same_base(pointer.base, base))
      return base.is_whole ? pointer_address(t, pointer) : pointer.def;

   if (!pointer.is_generic &&
       (base.kind != BASE_GLOBAL || !base_has_surface(pointer.base)))
      translate_fail(t, "a pointer may point to different address spaces");

   return pointer_in_base(t, base, pointer_escape(t, pointer));
}

static nir_def *
tagged_address(nir_builder *b, struct pointer pointer)
{
   nir_def *low = nir_iadd_imm(b, pointer.def, NULL_OFFSET);
   unsigned tag =
      pointer.base.kind == BASE_LOCAL ? CRULLER_TAG_LOCAL : CRULLER_TAG_PRIVATE;

   if (!pointer.is_generic)
      return nir_u2u64(b, low);

   nir_def *high = nir_imm_int(b, (int)(tag << (CRULLER_TAG_SHIFT - 32)));
   return nir_pack_64_2x32_split(b, low,
                                 nir_bcsel(b, nir_i2b(b, low), high, low));
}

nir_def *
pointer_address(struct translator *t, struct pointer pointer)
{
   nir_builder *b = t->b;
   nir_def *start;

   switch (pointer.base.kind) {
   case BASE_GLOBAL:
   case BASE_GENERIC:
      return pointer.def;
   case BASE_LOCAL:
   case BASE_PRIVATE:
      return pointer.whole ?: tagged_address(b, pointer);
   case BASE_BUFFER:
      start =
         translate_load_input(b, t->kernel->args[pointer.base.arg].offset, 64);
      break;
   case BASE_CONSTANTS:
   case BASE_VARIABLES:
      start = translate_load_sysval(b, constants_address);
      break;
   default:
      translate_fail(t, "an image or sampler is used as a pointer or stored");
   }
   return nir_iadd(b, start, nir_i2i64(b, pointer.def));
}

/* The address, with which anything may then be done. */
nir_def *
pointer_escape(struct translator *t, struct pointer pointer)
{
   if (pointer.base.kind == BASE_BUFFER) {
      struct cruller_arg *arg = &t->kernel->args[pointer.base.arg];

      t->escapes[pointer.base.arg] = true;
      arg->access |= CRULLER_ACCESS_READ;
      if (arg->kind == CRULLER_ARG_GLOBAL)
         arg->access |= CRULLER_ACCESS_WRITE;
   }
   return pointer_address(t, pointer);
}

/* The base is that of a whole address space. */
nir_def *
pointer_in_base(struct translator *t, struct base base, nir_def *address)
{
   if (base_bit_size(base) == 64)
      return address;
   return nir_iadd_imm(t->b, nir_u2u32(t->b, address), NULL_OFFSET);
}

/* The constant part comes last, where the vectoriser and backend find it. */
static nir_def *
add_indices(struct translator *t, LLVMValueRef gep, nir_def *def)
{
   nir_builder *b = t->b;
   LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
   uint64_t constant = 0;

   for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
      LLVMValueRef index = LLVMGetOperand(gep, i);

      if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
         unsigned member = LLVMConstIntGetZExtValue(index);
         constant += type_member_offset(t, type, member);
         type = type_member(type, member);
         continue;
      }

      if (i > 1)
         type = LLVMGetElementType(type);

      uint64_t stride = LLVMABISizeOfType(t->layout, type);
      if (LLVMIsAConstantInt(index) && type_width(t, LLVMTypeOf(index)) <= 64) {
         constant += LLVMConstIntGetSExtValue(index) * stride;
      } else {
         struct integer scaled =
            integer_resize(t, integer_get(t, index), def->bit_size, true);
         def = nir_iadd(b, def, nir_imul_imm(b, scaled.parts[0], stride));
      }
   }

   nir_src source = nir_src_for_ssa(def);
   if (nir_src_is_const(source))
      return nir_imm_intN_t(b, nir_src_as_uint(source) + constant,
                            def->bit_size);
   return nir_iadd_imm(b, def, constant);
}

/* For a sampler literal, or any derived pointer but a phi. */
nir_def *
pointer_derive(struct translator *t, LLVMValueRef value)
{
   LLVMOpcode opcode = value_opcode(value);

   if (opcode == LLVMCall) {
      struct integer flags = integer_get(t, LLVMGetOperand(value, 0));
      return nir_ior_imm(t->b, integer_resize(t, flags, 32, false).parts[0],
                         HANDLE_LITERAL);
   }

   if (opcode == LLVMSelect) {
      nir_def *yes = pointer_get_as(t, LLVMGetOperand(value, 1), value);
      nir_def *no = pointer_get_as(t, LLVMGetOperand(value, 2), value);
      return nir_bcsel(t->b, translate_operand(t, value, 0)[0], yes, no);
   }

   nir_def *def = pointer_get_as(t, LLVMGetOperand(value, 0), value);
   return opcode == LLVMGetElementPtr ? add_indices(t, value, def) : def;
}

nir_def *
pointer_compare(struct translator *t, LLVMIntPredicate predicate,
                LLVMValueRef left, LLVMValueRef right)
{
   struct pointer x = pointer_get(t, left), y = pointer_get(t, right);

   if (!same_base(x.base, y.base) || x.whole || y.whole) {
      x.def = pointer_address(t, x);
      y.def = pointer_address(t, y);
   } else if (base_bit_size(x.base) == 32 && predicate >= LLVMIntUGT &&
              predicate <= LLVMIntULE) {
      predicate += LLVMIntSGT - LLVMIntUGT;
   }

   return integer_compare(t, predicate, integer_from_def(t, x.def),
                          integer_from_def(t, y.def));
}
