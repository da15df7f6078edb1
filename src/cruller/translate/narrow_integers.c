/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Does in 32 bits what size_t makes OpenCL C do in 64, which costs every
 * generation time and some of them emulation.
 *
 * The first sweep goes forwards. It recognises the forms that LLVM gives to
 * extensions, and narrows comparisons, divisions and shifts of extended values.
 * The second finds the values whose high half nothing needs, such as indices,
 * and narrows them where they stand, so that nothing is computed twice.
 */

#include "translator.h"

#define MAX_DEPTH 8

static nir_alu_instr *
as_alu(nir_def *def)
{
   return def->parent_instr->type == nir_instr_type_alu
             ? nir_instr_as_alu(def->parent_instr)
             : NULL;
}

static bool
get_constant(nir_def *def, uint64_t *value)
{
   nir_src src = nir_src_for_ssa(def);

   *value = nir_src_is_const(src) ? nir_src_comp_as_uint(src, 0) : 0;
   return def->num_components == 1 && nir_src_is_const(src);
}

/* An operand may be one channel of a load. */
static nir_def *
operand(nir_builder *b, nir_alu_instr *alu, unsigned index)
{
   return nir_channel(b, alu->src[index].src.ssa, alu->src[index].swizzle[0]);
}

enum extension {
   ZERO_EXTENDED = 1 << 0,
   SIGN_EXTENDED = 1 << 1,
};

/* The ways in which a 64-bit value is known to extend its low half. */
static unsigned
extensions(nir_def *def)
{
   nir_alu_instr *alu = as_alu(def);
   uint64_t constant;

   if (get_constant(def, &constant))
      return (constant == (uint32_t)constant ? ZERO_EXTENDED : 0) |
             ((int64_t)constant == (int32_t)constant ? SIGN_EXTENDED : 0);

   if (!alu || def->num_components > 1)
      return 0;

   unsigned from = alu->src[0].src.ssa->bit_size;
   if (alu->op == nir_op_i2i64)
      return SIGN_EXTENDED;
   if (alu->op == nir_op_u2u64 || alu->op == nir_op_b2i64)
      return ZERO_EXTENDED | (from < 32 ? SIGN_EXTENDED : 0);
   return 0;
}

static nir_def *
low_half(nir_builder *b, nir_def *def)
{
   nir_alu_instr *alu = as_alu(def);
   uint64_t constant;

   if (def->bit_size == 32)
      return def;
   if (get_constant(def, &constant))
      return nir_imm_int(b, (int)constant);
   if (!extensions(def))
      return nir_u2u32(b, def);

   nir_def *source = operand(b, alu, 0);
   if (alu->op == nir_op_b2i64)
      return nir_b2i32(b, source);
   return alu->op == nir_op_i2i64 ? nir_i2i32(b, source) : nir_u2u32(b, source);
}

/* The high half of a value whose low half is known to be zero, or NULL. LLVM
 * turns 32-bit arithmetic and its extension into such values and a shift.
 */
static nir_def *
high_half_alone(nir_builder *b, nir_def *def, unsigned depth)
{
   nir_alu_instr *alu = as_alu(def);
   uint64_t constant;

   if (get_constant(def, &constant))
      return (uint32_t)constant ? NULL : nir_imm_int(b, (int)(constant >> 32));
   if (!alu || depth == MAX_DEPTH || def->num_components > 1)
      return NULL;

   switch (alu->op) {
   case nir_op_ishl:
      if (!get_constant(alu->src[1].src.ssa, &constant) || constant % 64 < 32)
         return NULL;
      return nir_ishl_imm(b, low_half(b, operand(b, alu, 0)), constant % 32);
   case nir_op_imul:
      for (unsigned i = 0; i < 2; i++) {
         nir_def *high = high_half_alone(b, operand(b, alu, i), depth + 1);
         if (high)
            return nir_imul(b, high, low_half(b, operand(b, alu, !i)));
      }
      return NULL;
   case nir_op_iadd:
   case nir_op_isub:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor: {
      nir_def *x = high_half_alone(b, operand(b, alu, 0), depth + 1);
      nir_def *y = x ? high_half_alone(b, operand(b, alu, 1), depth + 1) : NULL;
      return y ? nir_build_alu2(b, alu->op, x, y) : NULL;
   }
   default:
      return NULL;
   }
}

static nir_def *
extend(nir_builder *b, nir_def *def, bool is_signed)
{
   return is_signed ? nir_i2i64(b, def) : nir_u2u64(b, def);
}

static nir_def *
narrow_right_shift(nir_builder *b, nir_alu_instr *alu)
{
   bool is_signed = alu->op == nir_op_ishr;
   nir_def *x = operand(b, alu, 0);
   uint64_t count;

   if (!get_constant(alu->src[1].src.ssa, &count))
      return NULL;

   count %= 64;
   if (count < 32 && (extensions(x) & ZERO_EXTENDED))
      return nir_u2u64(b, nir_ushr_imm(b, low_half(b, x), count));
   if (count < 32 && is_signed && extensions(x))
      return nir_i2i64(b, nir_ishr_imm(b, low_half(b, x), count));

   nir_def *high = high_half_alone(b, x, 0);
   if (!high)
      return NULL;
   if (count < 32)
      return nir_ishl_imm(b, extend(b, high, is_signed), 32 - count);

   return extend(b,
                 is_signed ? nir_ishr_imm(b, high, count - 32)
                           : nir_ushr_imm(b, high, count - 32),
                 is_signed);
}

/* One operand is zero-extended and the other sign-extended, as when a size_t
 * meets an int. Unless the int is negative, both are unsigned.
 */
static nir_def *
narrow_mixed(nir_builder *b, nir_op op, nir_def *x, nir_def *y, bool x_is_int)
{
   nir_def *negative = nir_ilt_imm(b, x_is_int ? x : y, 0), *less;

   switch (op) {
   case nir_op_ieq:
      return nir_iand(b, nir_inot(b, negative), nir_ieq(b, x, y));
   case nir_op_ine:
      return nir_ior(b, negative, nir_ine(b, x, y));
   case nir_op_udiv:
      return x_is_int ? NULL
                      : nir_u2u64(b, nir_bcsel(b, negative, nir_imm_int(b, 0),
                                               nir_udiv(b, x, y)));
   case nir_op_umod:
      return x_is_int
                ? NULL
                : nir_u2u64(b, nir_bcsel(b, negative, x, nir_umod(b, x, y)));
   case nir_op_ult:
   case nir_op_uge:
   case nir_op_ilt:
   case nir_op_ige:
      /* Negative is huge without a sign. */
      less = nir_ult(b, x, y);
      if (x_is_int == (op == nir_op_ilt || op == nir_op_ige))
         less = nir_ior(b, negative, less);
      else
         less = nir_iand(b, nir_inot(b, negative), less);
      return op == nir_op_ult || op == nir_op_ilt ? less : nir_inot(b, less);
   default:
      return NULL;
   }
}

/* What each operation is on two zero-extended values, and whether it stays
 * itself on two sign-extended ones.
 */
static const struct {
   nir_op op, on_unsigned;
   bool on_signed;
} narrowable[] = {
   {nir_op_ieq, nir_op_ieq, true},    {nir_op_ine, nir_op_ine, true},
   {nir_op_ult, nir_op_ult, true},    {nir_op_uge, nir_op_uge, true},
   {nir_op_ilt, nir_op_ult, true},    {nir_op_ige, nir_op_uge, true},
   {nir_op_umin, nir_op_umin, true},  {nir_op_umax, nir_op_umax, true},
   {nir_op_imin, nir_op_umin, true},  {nir_op_imax, nir_op_umax, true},
   {nir_op_iand, nir_op_iand, true},  {nir_op_ior, nir_op_ior, true},
   {nir_op_ixor, nir_op_ixor, true},  {nir_op_udiv, nir_op_udiv, false},
   {nir_op_umod, nir_op_umod, false}, {nir_op_idiv, nir_op_udiv, false},
   {nir_op_irem, nir_op_umod, false},
};

static nir_def *
narrow_binary(nir_builder *b, nir_alu_instr *alu)
{
   unsigned row = 0;
   while (row < ARRAY_SIZE(narrowable) && narrowable[row].op != alu->op)
      row++;
   if (row == ARRAY_SIZE(narrowable))
      return NULL;

   unsigned first = extensions(alu->src[0].src.ssa);
   unsigned second = extensions(alu->src[1].src.ssa);
   unsigned both = first & second;

   if (alu->op == nir_op_iand)
      both |= (first | second) & ZERO_EXTENDED;
   if (!both && (!first || !second))
      return NULL;

   nir_def *x = low_half(b, operand(b, alu, 0));
   nir_def *y = low_half(b, operand(b, alu, 1));
   bool is_signed = !(both & ZERO_EXTENDED);

   if (!both)
      return narrow_mixed(b, alu->op, x, y, first == SIGN_EXTENDED);
   if (is_signed && !narrowable[row].on_signed)
      return NULL;

   nir_def *result = nir_build_alu2(
      b, is_signed ? alu->op : narrowable[row].on_unsigned, x, y);
   return result->bit_size == 1 ? result : extend(b, result, is_signed);
}

static nir_def *
narrow_conversion(nir_builder *b, nir_alu_instr *alu, bool is_signed)
{
   nir_def *x = alu->src[0].src.ssa;

   if (extensions(x) & ZERO_EXTENDED)
      return nir_u2fN(b, low_half(b, x), alu->def.bit_size);
   if (extensions(x) && is_signed)
      return nir_i2fN(b, low_half(b, x), alu->def.bit_size);
   return NULL;
}

static bool
narrow_extended(nir_builder *b, nir_alu_instr *alu, void *data)
{
   nir_def *narrowed;

   if (alu->src[0].src.ssa->bit_size != 64 || alu->def.num_components > 1)
      return false;

   b->cursor = nir_before_instr(&alu->instr);
   b->exact = alu->exact;

   switch (alu->op) {
   case nir_op_ishr:
   case nir_op_ushr:
      narrowed = narrow_right_shift(b, alu);
      break;
   case nir_op_u2f32:
   case nir_op_u2f64:
      narrowed = narrow_conversion(b, alu, false);
      break;
   case nir_op_i2f32:
   case nir_op_i2f64:
      narrowed = narrow_conversion(b, alu, true);
      break;
   default:
      narrowed = narrow_binary(b, alu);
   }

   if (narrowed)
      nir_def_replace(&alu->def, narrowed);

   /* An attempt that failed may have left dead code. */
   return true;
}

/* Whether the low half of its result comes from its operands' low halves. */
static bool
keeps_halves_apart(nir_instr *instr)
{
   nir_def *def = nir_instr_def(instr);
   uint64_t count;

   if (!def || def->bit_size != 64 || def->num_components > 1)
      return false;
   if (instr->type != nir_instr_type_alu)
      return instr->type == nir_instr_type_phi;

   nir_alu_instr *alu = nir_instr_as_alu(instr);
   switch (alu->op) {
   case nir_op_ishl:
      return get_constant(alu->src[1].src.ssa, &count) && count % 64 < 32;
   case nir_op_iadd:
   case nir_op_isub:
   case nir_op_ineg:
   case nir_op_imul:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
   case nir_op_bcsel:
      return true;
   default:
      return false;
   }
}

static bool
truncates(nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu)
      return false;

   nir_alu_instr *alu = nir_instr_as_alu(instr);
   return alu->src[0].src.ssa->bit_size == 64 && alu->def.num_components == 1 &&
          (alu->op == nir_op_u2u32 || alu->op == nir_op_u2u16 ||
           alu->op == nir_op_u2u8);
}

/* An instruction's pass_flags say whether it may still be narrowed. */
static bool
keep_wide(nir_src *src, void *worklist)
{
   nir_instr *instr = src->ssa->parent_instr;

   if (instr->pass_flags) {
      instr->pass_flags = false;
      util_dynarray_append((struct util_dynarray *)worklist, nir_instr *,
                           instr);
   }
   return true;
}

static void
find_narrow_values(nir_function_impl *impl)
{
   struct util_dynarray worklist;
   util_dynarray_init(&worklist, NULL);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         instr->pass_flags = keeps_halves_apart(instr);
         if (!instr->pass_flags && !truncates(instr))
            util_dynarray_append(&worklist, nir_instr *, instr);
      }
   }

   while (worklist.size) {
      nir_instr *instr = util_dynarray_pop(&worklist, nir_instr *);
      nir_foreach_src(instr, keep_wide, &worklist);
   }
   util_dynarray_fini(&worklist);
}

static void
narrow_operands(nir_builder *b, nir_alu_instr *alu)
{
   b->cursor = nir_before_instr(&alu->instr);

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (alu->src[i].src.ssa->bit_size == 64) {
         nir_src_rewrite(&alu->src[i].src, low_half(b, operand(b, alu, i)));
         alu->src[i].swizzle[0] = 0;
      }
   }
}

static void
narrow_phi(nir_builder *b, nir_phi_instr *phi)
{
   nir_foreach_phi_src(src, phi) {
      b->cursor = nir_after_block_before_jump(src->pred);
      nir_src_rewrite(&src->src, low_half(b, src->src.ssa));
   }
}

static void
narrow_values(nir_function_impl *impl)
{
   nir_builder b = nir_builder_create(impl);
   struct util_dynarray changed;

   find_narrow_values(impl);
   util_dynarray_init(&changed, NULL);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (instr->pass_flags || truncates(instr))
            util_dynarray_append(&changed, nir_instr *, instr);
      }
   }

   util_dynarray_foreach(&changed, nir_instr *, instr) {
      if ((*instr)->pass_flags)
         nir_instr_def(*instr)->bit_size = 32;
   }

   util_dynarray_foreach(&changed, nir_instr *, instr) {
      if ((*instr)->type == nir_instr_type_phi) {
         narrow_phi(&b, nir_instr_as_phi(*instr));
         continue;
      }

      nir_alu_instr *alu = nir_instr_as_alu(*instr);
      nir_def *source = alu->src[0].src.ssa;

      if (alu->instr.pass_flags ||
          (source->bit_size == 64 && extensions(source)))
         narrow_operands(&b, alu);
      if (alu->op == nir_op_u2u32 && alu->src[0].src.ssa->bit_size == 32)
         alu->op = nir_op_mov;
   }

   util_dynarray_fini(&changed);
   nir_metadata_preserve(impl, nir_metadata_control_flow);
}

bool
translate_narrow_integers(nir_shader *nir)
{
   nir_shader_alu_pass(nir, narrow_extended, nir_metadata_control_flow, NULL);

   /* A dead use would keep its operands wide. */
   nir_opt_dce(nir);
   narrow_values(nir_shader_get_entrypoint(nir));
   nir_copy_prop(nir);
   nir_opt_dce(nir);
   return true;
}
