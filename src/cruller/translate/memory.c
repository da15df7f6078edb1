/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Loads, stores and atomics, each by the intrinsic that its base calls for. */

#include "integers.h"

enum access_kind {
   KIND_LOAD,
   KIND_STORE,
   KIND_ATOMIC,
   KIND_SWAP,
};

static nir_intrinsic_op
choose_intrinsic(struct translator *t, enum base_kind base,
                 enum access_kind kind)
{
#define FAMILY(name)                                                           \
   {                                                                           \
      nir_intrinsic_load_##name, nir_intrinsic_store_##name,                   \
         nir_intrinsic_##name##_atomic, nir_intrinsic_##name##_atomic_swap     \
   }
   static const nir_intrinsic_op global[] = FAMILY(global);
   static const nir_intrinsic_op surface[] = FAMILY(ssbo);
   static const nir_intrinsic_op shared[] = FAMILY(shared);
#undef FAMILY

   switch (base) {
   case BASE_GLOBAL:
      return global[kind];
   case BASE_BUFFER:
   case BASE_VARIABLES:
      return surface[kind];
   case BASE_LOCAL:
      return shared[kind];
   case BASE_INPUT:
      return nir_intrinsic_load_kernel_input;
   case BASE_CONSTANTS:
      if (kind != KIND_LOAD)
         translate_fail(t, "constant memory is written");
      return nir_intrinsic_load_ssbo;
   case BASE_PRIVATE:
      if (kind >= KIND_ATOMIC)
         translate_fail(t, "atomics on private memory are not supported");
      return kind == KIND_LOAD ? nir_intrinsic_load_scratch
                               : nir_intrinsic_store_scratch;
   default:
      translate_fail(t, "an image or sampler is used as a pointer");
   }
}

static nir_intrinsic_op
choose_block_intrinsic(enum base_kind base, enum access_kind kind)
{
   if (base == BASE_GLOBAL)
      return kind == KIND_LOAD ? nir_intrinsic_load_global_block_intel
                               : nir_intrinsic_store_global_block_intel;

   return kind == KIND_LOAD ? nir_intrinsic_load_ssbo_block_intel
                            : nir_intrinsic_store_ssbo_block_intel;
}

static void
record_access(struct translator *t, struct base base, enum access_kind kind)
{
   if (base.kind == BASE_BUFFER)
      t->kernel->args[base.arg].access |=
         (kind != KIND_STORE ? CRULLER_ACCESS_READ : 0) |
         (kind != KIND_LOAD ? CRULLER_ACCESS_WRITE : 0);

   t->kernel->ignores_groups &= base.kind != BASE_LOCAL;
   t->writes_untraced |= base.kind == BASE_GLOBAL && kind != KIND_LOAD;
}

/* Fills all but the result, and the operands that follow the address. */
static nir_intrinsic_instr *
create_access(struct translator *t, struct access access, enum access_kind kind)
{
   nir_builder *b = t->b;
   struct base base = access.pointer.base;
   nir_intrinsic_instr *intr = nir_intrinsic_instr_create(
      b->shader, access.is_block ? choose_block_intrinsic(base.kind, kind)
                                 : choose_intrinsic(t, base.kind, kind));
   nir_src *src = &intr->src[kind == KIND_STORE];

   record_access(t, base, kind);

   if (base_has_surface(base)) {
      static const enum cruller_binding_kind kinds[] = {
         [BASE_BUFFER] = CRULLER_BINDING_BUFFER,
         [BASE_CONSTANTS] = CRULLER_BINDING_CONSTANTS,
         [BASE_VARIABLES] = CRULLER_BINDING_VARIABLES,
      };
      unsigned binding = translate_binding(t, kinds[base.kind], base.arg);

      *src++ = nir_src_for_ssa(nir_imm_int(b, binding));
   }

   *src = nir_src_for_ssa(access.pointer.def);
   if (nir_src_is_const(*src)) {
      uint64_t offset = nir_src_as_uint(*src) + access.offset;
      src->ssa = nir_imm_intN_t(b, offset, src->ssa->bit_size);

      /* Every base is at least dword-aligned. */
      if (access.alignment < 4) {
         access.alignment = 4;
         access.offset = offset;
      }
   } else {
      src->ssa = nir_iadd_imm(b, src->ssa, access.offset);
   }

   if (nir_intrinsic_has_align_mul(intr))
      nir_intrinsic_set_align(intr, access.alignment,
                              access.offset % access.alignment);
   if (nir_intrinsic_has_access(intr) && access.is_volatile)
      nir_intrinsic_set_access(intr, ACCESS_VOLATILE | ACCESS_COHERENT);
   if (base.kind == BASE_INPUT) {
      const struct cruller_arg *first = &t->kernel->args[base.arg];
      const struct cruller_arg *last =
         &t->kernel->args[t->last_input[base.arg]];

      nir_intrinsic_set_base(intr, (int)first->offset);
      nir_intrinsic_set_range(intr, last->offset + last->size - first->offset);
   }
   return intr;
}

nir_def *
memory_load(struct translator *t, struct access access, unsigned num_components,
            unsigned bit_size)
{
   if (access.pointer.base.kind == BASE_GENERIC)
      return generic_load(t, access, num_components, bit_size);

   nir_intrinsic_instr *load = create_access(t, access, KIND_LOAD);

   load->num_components = num_components;
   nir_def_init(&load->instr, &load->def, num_components, bit_size);
   nir_builder_instr_insert(t->b, &load->instr);
   return &load->def;
}

/* Code that does this through a generic pointer must compile, since it may
 * never run.
 */
static bool
is_forbidden(struct pointer pointer, enum access_kind kind)
{
   return pointer.is_generic &&
          (pointer.base.kind == BASE_CONSTANTS ||
           (pointer.base.kind == BASE_PRIVATE && kind != KIND_STORE));
}

void
memory_store(struct translator *t, struct access access, nir_def *data)
{
   if (access.pointer.base.kind == BASE_GENERIC) {
      generic_store(t, access, data);
      return;
   }
   if (is_forbidden(access.pointer, KIND_STORE))
      return;

   nir_intrinsic_instr *store = create_access(t, access, KIND_STORE);

   store->num_components = data->num_components;
   store->src[0] = nir_src_for_ssa(data);
   nir_intrinsic_set_write_mask(store, BITFIELD_MASK(data->num_components));
   nir_builder_instr_insert(t->b, &store->instr);
}

/* Moves parts of one size, in the longest vectors that NIR has. */
static void
transfer_parts(struct translator *t, enum access_kind kind,
               struct access access, nir_def **parts, unsigned count,
               unsigned bit_size)
{
   while (count) {
      unsigned length =
         count <= 4 ? count : 1u << util_logbase2(MIN2(count, 16));

      if (kind == KIND_STORE) {
         memory_store(t, access,
                      length > 1 ? nir_vec(t->b, parts, length) : parts[0]);
      } else {
         nir_def *data = memory_load(t, access, length, bit_size);
         for (unsigned i = 0; i < length; i++)
            parts[i] = nir_channel(t->b, data, i);
      }

      access.offset += length * bit_size / 8;
      parts += length;
      count -= length;
   }
}

/* Integers of odd widths go as words, or as bytes if they do not fill them. */
static void
transfer_bits(struct translator *t, enum access_kind kind, struct access access,
              LLVMTypeRef type, nir_def **parts)
{
   unsigned size = LLVMStoreSizeOfType(t->layout, type);
   unsigned unit = size % 4 ? 8 : 32, count = size * 8 / unit;
   LLVMTypeRef carrier = LLVMVectorType(
      LLVMIntTypeInContext(LLVMGetTypeContext(type), unit), count);
   nir_def **units = translate_parts(t, count);

   if (kind == KIND_STORE) {
      struct integer bits = integer_pack(t, type, parts);
      units =
         integer_unpack(t, carrier, integer_resize(t, bits, size * 8, false));
   }

   transfer_parts(t, kind, access, units, count, unit);

   if (kind == KIND_LOAD) {
      struct integer bits =
         integer_resize(t, integer_pack(t, carrier, units),
                        type_width(t, type) * type_length(type), false);
      nir_def **loaded = integer_unpack(t, type, bits);

      for (unsigned i = 0; i < type_num_parts(t, type); i++)
         parts[i] = loaded[i];
   }
}

static void
transfer(struct translator *t, enum access_kind kind, struct access access,
         LLVMTypeRef type, nir_def **parts)
{
   LLVMTypeKind type_kind = LLVMGetTypeKind(type);

   if (type_kind == LLVMStructTypeKind || type_kind == LLVMArrayTypeKind) {
      for (unsigned i = 0; i < type_num_members(type); i++) {
         struct access member = access;
         member.offset += type_member_offset(t, type, i);
         transfer(t, kind, member, type_member(type, i), parts);
         parts += type_num_parts(t, type_member(type, i));
      }
   } else if (integer_is_native(type_width(t, type))) {
      transfer_parts(t, kind, access, parts, type_length(type),
                     type_width(t, type));
   } else {
      transfer_bits(t, kind, access, type, parts);
   }
}

nir_def **
memory_load_type(struct translator *t, struct access access, LLVMTypeRef type)
{
   nir_def **parts = translate_parts(t, type_num_parts(t, type));

   transfer(t, KIND_LOAD, access, type, parts);
   return parts;
}

static void
memory_store_type(struct translator *t, struct access access, LLVMTypeRef type,
                  nir_def **parts)
{
   transfer(t, KIND_STORE, access, type, parts);
}

/* The second datum is for a compare-and-swap, whose first is compared. */
nir_def *
memory_atomic(struct translator *t, struct pointer pointer, nir_atomic_op op,
              nir_def *data, nir_def *data2)
{
   struct access access = {pointer, .alignment = 4};

   if (pointer.base.kind == BASE_GENERIC)
      return generic_atomic(t, pointer, op, data, data2);
   if (is_forbidden(pointer, KIND_ATOMIC))
      return nir_imm_zero(t->b, 1, data->bit_size);

   if (data->bit_size == 64 && !cruller_target_has_a64(t->target))
      translate_fail(t, "this GPU has no 64-bit atomics");

   if (data->bit_size == 64 && base_has_surface(pointer.base))
      access.pointer =
         (struct pointer){{BASE_GLOBAL}, pointer_escape(t, access.pointer)};

   nir_intrinsic_instr *atomic =
      create_access(t, access, data2 ? KIND_SWAP : KIND_ATOMIC);
   unsigned next = nir_intrinsic_infos[atomic->intrinsic].num_srcs;

   if (data2)
      atomic->src[--next] = nir_src_for_ssa(data2);
   atomic->src[--next] = nir_src_for_ssa(data);

   nir_intrinsic_set_atomic_op(atomic, op);
   nir_def_init(&atomic->instr, &atomic->def, 1, data->bit_size);
   nir_builder_instr_insert(t->b, &atomic->instr);
   return &atomic->def;
}

static nir_def *
atomic_operand(struct translator *t, LLVMValueRef instruction, unsigned index)
{
   unsigned width = type_width(t, operand_type(instruction, index));

   if (width != 32 && width != 64)
      translate_unsupported(t, instruction);
   return translate_operand(t, instruction, index)[0];
}

static nir_def *
read_modify_write(struct translator *t, LLVMValueRef instruction)
{
   static const nir_atomic_op ops[] = {
      [LLVMAtomicRMWBinOpXchg] = nir_atomic_op_xchg,
      [LLVMAtomicRMWBinOpAdd] = nir_atomic_op_iadd,
      [LLVMAtomicRMWBinOpSub] = nir_atomic_op_iadd,
      [LLVMAtomicRMWBinOpAnd] = nir_atomic_op_iand,
      [LLVMAtomicRMWBinOpOr] = nir_atomic_op_ior,
      [LLVMAtomicRMWBinOpXor] = nir_atomic_op_ixor,
      [LLVMAtomicRMWBinOpMax] = nir_atomic_op_imax,
      [LLVMAtomicRMWBinOpMin] = nir_atomic_op_imin,
      [LLVMAtomicRMWBinOpUMax] = nir_atomic_op_umax,
      [LLVMAtomicRMWBinOpUMin] = nir_atomic_op_umin,
   };
   LLVMAtomicRMWBinOp op = LLVMGetAtomicRMWBinOp(instruction);
   nir_def *data = atomic_operand(t, instruction, 1);

   if (op >= ARRAY_SIZE(ops) || op == LLVMAtomicRMWBinOpNand)
      translate_unsupported(t, instruction);
   if (op == LLVMAtomicRMWBinOpSub)
      data = nir_ineg(t->b, data);

   return memory_atomic(t, pointer_get(t, LLVMGetOperand(instruction, 0)),
                        ops[op], data, NULL);
}

static nir_def **
compare_and_swap(struct translator *t, LLVMValueRef instruction)
{
   nir_def *expected = atomic_operand(t, instruction, 1);
   nir_def **parts = translate_parts(t, 2);

   nir_def *desired = atomic_operand(t, instruction, 2);

   parts[0] = memory_atomic(t, pointer_get(t, LLVMGetOperand(instruction, 0)),
                            nir_atomic_op_cmpxchg, expected, desired);
   parts[1] = nir_ieq(t->b, parts[0], expected);
   return parts;
}

static struct access
access_of(struct translator *t, LLVMValueRef instruction, unsigned operand)
{
   return (struct access){
      .pointer = pointer_get(t, LLVMGetOperand(instruction, operand)),
      .alignment = CLAMP(LLVMGetAlignment(instruction), 1, 4096),
      .is_volatile =
         LLVMGetVolatile(instruction) ||
         LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic,
   };
}

nir_def **
translate_memory_instruction(struct translator *t, LLVMValueRef instruction)
{
   switch (LLVMGetInstructionOpcode(instruction)) {
   case LLVMLoad:
      return memory_load_type(t, access_of(t, instruction, 0),
                              LLVMTypeOf(instruction));
   case LLVMStore: {
      nir_def **parts = translate_operand(t, instruction, 0);
      memory_store_type(t, access_of(t, instruction, 1),
                        operand_type(instruction, 0), parts);
      return NULL;
   }
   case LLVMAtomicRMW:
      return translate_single(t, read_modify_write(t, instruction));
   default:
      return compare_and_swap(t, instruction);
   }
}

static bool
is_restrict(struct translator *t, unsigned arg)
{
   return translate_arg_attribute(t->function, arg, "noalias");
}

static enum gl_access_qualifier
binding_access(struct translator *t, struct cruller_binding binding,
               bool aliases_written)
{
   if (binding.kind == CRULLER_BINDING_CONSTANTS)
      return ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE | ACCESS_RESTRICT;
   if (binding.kind != CRULLER_BINDING_BUFFER)
      return 0;

   const struct cruller_arg *arg = &t->kernel->args[binding.arg];
   bool alone = is_restrict(t, binding.arg);
   bool unchanged =
      !(arg->access & CRULLER_ACCESS_WRITE) &&
      (alone || !aliases_written || arg->kind == CRULLER_ARG_CONSTANT);

   /* NIR's restrict would hold even against addresses made from this one. */
   return (alone && !t->escapes[binding.arg] ? ACCESS_RESTRICT : 0) |
          (unchanged ? ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE : 0);
}

/* Runs once every write is known. Two arguments may be one buffer, so an
 * argument that is only read may still change, unless one of them is restrict.
 */
void
memory_mark_reorderable(struct translator *t)
{
   const struct cruller_kernel *kernel = t->kernel;
   bool aliases_written = t->writes_untraced;

   for (unsigned i = 0; i < kernel->num_args; i++)
      aliases_written |=
         (kernel->args[i].access & CRULLER_ACCESS_WRITE) && !is_restrict(t, i);

   enum gl_access_qualifier *accesses =
      translate_array(t, enum gl_access_qualifier, kernel->num_bindings);
   for (unsigned i = 0; i < kernel->num_bindings; i++)
      accesses[i] = binding_access(t, kernel->bindings[i], aliases_written);

   nir_foreach_block(block, t->b->impl) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic)
            continue;

         nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
         bool is_store = intr->intrinsic == nir_intrinsic_store_ssbo;

         if ((is_store || intr->intrinsic == nir_intrinsic_load_ssbo ||
              intr->intrinsic == nir_intrinsic_load_ssbo_block_intel) &&
             !nir_intrinsic_access(intr))
            nir_intrinsic_set_access(
               intr, accesses[nir_src_as_uint(intr->src[is_store])]);
      }
   }
}
