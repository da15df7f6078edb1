/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Narrows integer arithmetic. OpenCL's size_t has 64 bits, but its IDs have 32
 * and so have offsets into surfaces: most 64-bit arithmetic can do without its
 * upper half, which costs at least as much as the lower on every generation.
 */

#include "gen_nir.h"

#include "nir_builder.h"
#include "util/u_dynarray.h"

static bool
is_qword(const nir_def *def)
{
   return def->bit_size == 64 && def->num_components == 1;
}

/* Whether the low half of the result comes from the sources' low halves. */
static bool
keeps_halves_apart(const nir_instr *instr)
{
   if (instr->type == nir_instr_type_phi)
      return is_qword(&nir_instr_as_phi(instr)->def);
   if (instr->type != nir_instr_type_alu)
      return false;

   const nir_alu_instr *alu = nir_instr_as_alu(instr);

   switch (alu->op) {
   case nir_op_iadd:
   case nir_op_imul:
   case nir_op_ineg:
   case nir_op_inot:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
   case nir_op_bcsel:
      return is_qword(&alu->def);
   case nir_op_ishl:
      return is_qword(&alu->def) && nir_src_is_const(alu->src[1].src) &&
             nir_alu_src_as_uint(alu->src[1]) < 32;
   default:
      return false;
   }
}

static bool
is_truncation(const nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu)
      return false;

   const nir_op op = nir_instr_as_alu(instr)->op;
   return op == nir_op_u2u32 || op == nir_op_u2u16 || op == nir_op_u2u8 ||
          op == nir_op_i2i32 || op == nir_op_i2i16 || op == nir_op_i2i8;
}

/* An instruction's pass_flags say that its upper half is needed. */
static bool
need_upper_half(nir_src *src, void *worklist)
{
   nir_instr *instr = src->ssa->parent_instr;

   if (!instr->pass_flags && keeps_halves_apart(instr)) {
      instr->pass_flags = true;
      util_dynarray_append(worklist, nir_instr *, instr);
   }

   return true;
}

static bool
is_narrowed(const nir_instr *instr)
{
   return !instr->pass_flags && keeps_halves_apart(instr);
}

static void
truncate_sources(nir_builder *b, nir_instr *instr)
{
   if (instr->type == nir_instr_type_phi) {
      nir_foreach_phi_src(src, nir_instr_as_phi(instr)) {
         b->cursor = nir_after_block_before_jump(src->pred);
         nir_src_rewrite(&src->src, nir_u2u32(b, src->src.ssa));
      }
      return;
   }

   nir_alu_instr *alu = nir_instr_as_alu(instr);
   b->cursor = nir_before_instr(instr);

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (nir_src_bit_size(alu->src[i].src) == 64) {
         nir_src_rewrite(&alu->src[i].src,
                         nir_u2u32(b, nir_ssa_for_alu_src(b, alu, i)));
         alu->src[i].swizzle[0] = 0;
      }
   }
}

static bool
drop_unused_halves(nir_function_impl *impl)
{
   nir_builder b = nir_builder_create(impl);
   struct util_dynarray list;

   util_dynarray_init(&list, NULL);
   nir_shader_clear_pass_flags(b.shader);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (!keeps_halves_apart(instr) && !is_truncation(instr))
            nir_foreach_src(instr, need_upper_half, &list);
      }
   }

   while (list.size)
      nir_foreach_src(util_dynarray_pop(&list, nir_instr *), need_upper_half,
                      &list);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (is_narrowed(instr)) {
            nir_instr_def(instr)->bit_size = 32;
            util_dynarray_append(&list, nir_instr *, instr);
         }
      }
   }

   util_dynarray_foreach(&list, nir_instr *, instr)
      truncate_sources(&b, *instr);

   const bool progress = list.size;
   util_dynarray_fini(&list);
   nir_metadata_preserve(impl, nir_metadata_control_flow);
   return progress;
}

enum extension {
   ZERO_EXTENDED = 1 << 0,
   SIGN_EXTENDED = 1 << 1,
};

/* The ways in which a qword is known to be a dword, extended. */
static unsigned
extensions(nir_scalar scalar)
{
   if (nir_scalar_is_const(scalar)) {
      const int64_t value = nir_scalar_as_int(scalar);

      return (value == (uint32_t)value ? ZERO_EXTENDED : 0) |
             (value == (int32_t)value ? SIGN_EXTENDED : 0);
   }

   if (!nir_scalar_is_alu(scalar))
      return 0;

   const nir_scalar source = nir_scalar_chase_alu_src(scalar, 0);

   switch (nir_scalar_alu_op(scalar)) {
   case nir_op_u2u64:
      return ZERO_EXTENDED | (source.def->bit_size < 32 ? SIGN_EXTENDED : 0);
   case nir_op_i2i64:
      return SIGN_EXTENDED;
   default:
      return 0;
   }
}

/* What an operation becomes on the dwords, if both sources are extended so. */
static const struct {
   nir_op op, zero_extended, sign_extended;
} narrow_ops[] = {
   {nir_op_ieq, nir_op_ieq, nir_op_ieq},
   {nir_op_ine, nir_op_ine, nir_op_ine},
   {nir_op_ult, nir_op_ult, nir_op_ult},
   {nir_op_uge, nir_op_uge, nir_op_uge},
   {nir_op_ilt, nir_op_ult, nir_op_ilt},
   {nir_op_ige, nir_op_uge, nir_op_ige},
   {nir_op_imul, nir_op_umul_2x32_64, nir_op_imul_2x32_64},
};

static bool
narrow_extended(nir_builder *b, nir_alu_instr *alu, void *data)
{
   if (nir_src_bit_size(alu->src[0].src) != 64)
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(narrow_ops); i++) {
      if (narrow_ops[i].op != alu->op)
         continue;

      const nir_scalar result = nir_get_scalar(&alu->def, 0);
      const unsigned common = extensions(nir_scalar_chase_alu_src(result, 0)) &
                              extensions(nir_scalar_chase_alu_src(result, 1));
      if (!common)
         return false;

      b->cursor = nir_before_instr(&alu->instr);
      nir_def *x = nir_u2u32(b, nir_ssa_for_alu_src(b, alu, 0));
      nir_def *y = nir_u2u32(b, nir_ssa_for_alu_src(b, alu, 1));

      nir_def_replace(&alu->def,
                      nir_build_alu2(b,
                                     common & ZERO_EXTENDED
                                        ? narrow_ops[i].zero_extended
                                        : narrow_ops[i].sign_extended,
                                     x, y));
      return true;
   }

   return false;
}

bool
gen_nir_narrow_int64(nir_shader *nir)
{
   const bool progress = drop_unused_halves(nir_shader_get_entrypoint(nir));

   return nir_shader_alu_pass(nir, narrow_extended, nir_metadata_control_flow,
                              NULL) |
          progress;
}

static bool
narrow_multiply(nir_builder *b, nir_alu_instr *alu, void *bounds)
{
   static const nir_unsigned_upper_bound_config config = {
      .min_subgroup_size = 8,
      .max_subgroup_size = 32,
      .max_workgroup_invocations = CRULLER_MAX_GROUP_SIZE,
      .max_workgroup_count = {UINT32_MAX, UINT32_MAX, UINT32_MAX},
      .max_workgroup_size = {CRULLER_MAX_GROUP_SIZE, CRULLER_MAX_GROUP_SIZE,
                             CRULLER_MAX_GROUP_SIZE},
   };

   if (alu->op != nir_op_imul || alu->def.bit_size != 32)
      return false;

   for (unsigned i = 2; i-- > 0;) {
      const nir_scalar factor =
         nir_scalar_chase_alu_src(nir_get_scalar(&alu->def, 0), i);

      if (nir_unsigned_upper_bound(b->shader, bounds, factor, &config) >
          UINT16_MAX)
         continue;

      b->cursor = nir_before_instr(&alu->instr);
      nir_def_rewrite_uses(&alu->def,
                           nir_umul_32x16(b, nir_ssa_for_alu_src(b, alu, !i),
                                          nir_ssa_for_alu_src(b, alu, i)));
      return true;
   }

   return false;
}

/* The multiplier is 32 by 16 bits, so a short factor halves its work or more.
 */
bool
gen_nir_narrow_multiplies(nir_shader *nir)
{
   struct hash_table *bounds = _mesa_pointer_hash_table_create(NULL);
   const bool progress = nir_shader_alu_pass(nir, narrow_multiply,
                                             nir_metadata_control_flow, bounds);

   _mesa_hash_table_destroy(bounds, NULL);
   return progress;
}
