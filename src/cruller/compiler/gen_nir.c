/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The NIR pipeline. LLVM has optimised the kernel already, so this is mostly
 * lowering, and cleaning up after it.
 */

#include "gen_nir.h"

#include "gen_compile.h"
#include "gen_ir.h"
#include "nir_builder.h"

/* More rounds than this find next to nothing. */
#define MAX_ROUNDS 4

/* The most ALU operations that are run in vain to save a branch. */
#define FLATTEN_LIMIT 8

#define COMMON_OPTIONS                                                         \
   .lower_fdiv = true, .fuse_ffma16 = true, .fuse_ffma32 = true,               \
   .fuse_ffma64 = true, .lower_flrp16 = true, .lower_flrp32 = true,            \
   .lower_flrp64 = true, .lower_fmod = true, .lower_bitfield_extract = true,   \
   .lower_bitfield_insert = true, .lower_ifind_msb = true,                     \
   .lower_ufind_msb = true, .lower_uadd_carry = true,                          \
   .lower_usub_borrow = true, .lower_fisnormal = true, .lower_scmp = true,     \
   .lower_isign = true, .lower_fsign = true, .lower_ldexp = true,              \
   .lower_pack_half_2x16 = true, .lower_unpack_half_2x16 = true,               \
   .lower_insert_byte = true, .lower_insert_word = true, .lower_hadd = true,   \
   .lower_usub_sat = true, .has_pack_32_4x8 = true, .has_uclz = true,          \
   .lower_to_scalar = true, .lower_pack_64_4x16 = true,                        \
   .lower_doubles_options = nir_lower_dtrunc | nir_lower_dfloor |              \
                            nir_lower_dceil | nir_lower_dfract |               \
                            nir_lower_dround_even

static const nir_shader_compiler_options native_int64_options = {
   COMMON_OPTIONS,
   .lower_int64_options = nir_lower_imul64 | nir_lower_isign64 |
                          nir_lower_divmod64 | nir_lower_imul_high64 |
                          nir_lower_ufind_msb64 | nir_lower_bit_count64 |
                          nir_lower_find_lsb64 | nir_lower_usub_sat64 |
                          nir_lower_iadd_sat64 | nir_lower_uadd_sat64,
};

static const nir_shader_compiler_options split_int64_options = {
   COMMON_OPTIONS,
   .lower_int64_options = ~0u,
};

static const nir_shader_compiler_options rotate_options = {
   COMMON_OPTIONS,
   .lower_int64_options = ~0u,
   .has_rotate32 = true,
};

const nir_shader_compiler_options *
gen_nir_options(struct cruller_target target)
{
   const struct isa_info *isa = isa_info_for_target(target);

   if (gen_uses_int64(isa))
      return &native_int64_options;

   return isa_has_opcode(isa, ISA_OP_ROL) ? &rotate_options
                                          : &split_int64_options;
}

static void
note_type(struct gen_nir_usage *usage, nir_alu_type type, unsigned bit_size)
{
   if (nir_alu_type_get_base_type(type) == nir_type_float) {
      usage->doubles |= bit_size == 64;
      usage->halves |= bit_size == 16;
   }
}

static void
note_alu(struct gen_nir_usage *usage, const nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];

   note_type(usage, info->output_type, alu->def.bit_size);
   note_type(usage, info->input_types[0], nir_src_bit_size(alu->src[0].src));
   usage->halves |= alu->op == nir_op_pack_half_2x16_split ||
                    alu->op == nir_op_unpack_half_2x16_split_x ||
                    alu->op == nir_op_unpack_half_2x16_split_y;
}

static void
note_intrinsic(struct gen_nir_usage *usage,
               const nir_intrinsic_instr *intrinsic)
{
   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_local_invocation_id:
      usage->local_ids |= nir_def_components_read(&intrinsic->def);
      break;
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      usage->local_memory = true;
      break;
   case nir_intrinsic_image_store:
      usage->storage_images = true;
      break;
   default:
      break;
   }
}

struct gen_nir_usage
gen_nir_gather_usage(nir_shader *nir)
{
   struct gen_nir_usage usage = {0};

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_alu)
            note_alu(&usage, nir_instr_as_alu(instr));
         else if (instr->type == nir_instr_type_intrinsic)
            note_intrinsic(&usage, nir_instr_as_intrinsic(instr));
      }
   }

   return usage;
}

/* NIR's own lowering scales by fexp2, which the math box need not get exact. */
static nir_def *
qword_to_float(nir_builder *b, nir_def *x, bool is_signed)
{
   nir_def *size = is_signed ? nir_iabs(b, x) : x;
   nir_def *shift =
      nir_isub_imm(b, 32, nir_uclz(b, nir_unpack_64_2x32_split_y(b, size)));
   nir_def *top = nir_ushr(b, size, shift);

   /* The lowest bit stands for all that were shifted out. */
   nir_def *inexact = nir_b2i32(b, nir_ine(b, nir_ishl(b, top, shift), size));
   nir_def *rounded = nir_u2f32(b, nir_ior(b, nir_u2u32(b, top), inexact));
   nir_def *result = nir_iadd(b, rounded, nir_ishl_imm(b, shift, 23));

   return is_signed
             ? nir_bcsel(b, nir_ilt_imm(b, x, 0), nir_fneg(b, result), result)
             : result;
}

/* Operations for which NIR's own sequence is too long, or wrong on Gen. */
static nir_def *
replacement(nir_builder *b, nir_alu_instr *alu)
{
   switch (alu->op) {
   case nir_op_imul24:
   case nir_op_umul24:
      /* OpenCL defines these only for factors that fit. */
      return nir_imul(b, nir_ssa_for_alu_src(b, alu, 0),
                      nir_ssa_for_alu_src(b, alu, 1));

   case nir_op_usub_sat: {
      nir_def *y = nir_ssa_for_alu_src(b, alu, 1);

      return nir_isub(b, nir_umax(b, nir_ssa_for_alu_src(b, alu, 0), y), y);
   }

   case nir_op_i2f16:
   case nir_op_i2f32:
   case nir_op_u2f16:
   case nir_op_u2f32:
      if (nir_src_bit_size(alu->src[0].src) != 64 ||
          !(b->shader->options->lower_int64_options & nir_lower_conv64))
         return NULL;

      return nir_f2fN(
         b,
         qword_to_float(b, nir_ssa_for_alu_src(b, alu, 0),
                        nir_op_infos[alu->op].input_types[0] == nir_type_int),
         alu->def.bit_size);

   default:
      return NULL;
   }
}

static bool
lower_alu(nir_builder *b, nir_alu_instr *alu, void *data)
{
   b->cursor = nir_before_instr(&alu->instr);

   nir_def *value = replacement(b, alu);
   if (value)
      nir_def_replace(&alu->def, value);

   return value;
}

/* The EU does the listed operations on short types as they are. `halves` asks
 * for the rest of those on halves to be done as floats.
 */
static unsigned
widened_size(const nir_instr *instr, void *halves)
{
   if (instr->type != nir_instr_type_alu)
      return 0;

   const nir_alu_instr *alu = nir_instr_as_alu(instr);
   const nir_op_info *info = &nir_op_infos[alu->op];
   const unsigned bit_size = nir_src_bit_size(alu->src[0].src);

   if ((bit_size != 8 && bit_size != 16) || info->is_conversion ||
       nir_op_is_vec_or_mov(alu->op) ||
       nir_alu_type_get_type_size(info->input_types[0]))
      return 0;

   switch (alu->op) {
   case nir_op_fadd:
   case nir_op_fmul:
   case nir_op_ffma:
   case nir_op_fneg:
   case nir_op_fabs:
   case nir_op_fsat:
   case nir_op_fmin:
   case nir_op_fmax:
   case nir_op_feq:
   case nir_op_fneu:
   case nir_op_flt:
   case nir_op_fge:
   case nir_op_iadd:
   case nir_op_imul:
   case nir_op_ineg:
   case nir_op_iabs:
   case nir_op_inot:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
   case nir_op_imin:
   case nir_op_imax:
   case nir_op_umin:
   case nir_op_umax:
   case nir_op_ieq:
   case nir_op_ine:
   case nir_op_ilt:
   case nir_op_ige:
   case nir_op_ult:
   case nir_op_uge:
   case nir_op_extract_u8:
   case nir_op_extract_i8:
      return 0;
   default:
      return info->input_types[0] != nir_type_float || halves ? 32 : 0;
   }
}

static void
clean_up(nir_shader *nir)
{
   NIR_PASS(_, nir, nir_copy_prop);
   NIR_PASS(_, nir, nir_opt_constant_folding);
   NIR_PASS(_, nir, nir_opt_cse);
   NIR_PASS(_, nir, nir_opt_dce);
}

/* Algebraic rules also do lowering, some of it in several steps. */
static void
simplify(nir_shader *nir)
{
   bool progress = true;

   for (unsigned round = 0; progress && round < MAX_ROUNDS; round++) {
      progress = false;
      clean_up(nir);
      NIR_PASS(progress, nir, nir_opt_algebraic);
   }

   if (!progress)
      return;

   /* Out of rounds, but what the last one made may need lowering. With no more
    * constants folded, that ends soon.
    */
   for (unsigned round = 0; progress && round < MAX_ROUNDS; round++) {
      progress = false;
      NIR_PASS(progress, nir, nir_opt_algebraic);
   }
   clean_up(nir);
}

static void
simplify_control_flow(nir_shader *nir)
{
   bool progress = true;

   NIR_PASS(_, nir, nir_opt_if, nir_opt_if_optimize_phi_true_false);

   for (unsigned round = 0; progress && round < MAX_ROUNDS; round++) {
      progress = false;
      NIR_PASS(progress, nir, nir_opt_remove_phis);
      NIR_PASS(progress, nir, nir_opt_dead_cf);
      NIR_PASS(progress, nir, nir_opt_peephole_select, FLATTEN_LIMIT, false,
               true);
      NIR_PASS(progress, nir, gen_nir_merge_ifs);

      if (progress)
         clean_up(nir);
   }
}

/* Each of these can make work for the others. */
static bool
lower_sizes(nir_shader *nir, bool halves)
{
   bool progress = false;

   NIR_PASS(progress, nir, nir_lower_bit_size, widened_size,
            halves ? nir : NULL);
   NIR_PASS(progress, nir, nir_lower_doubles, NULL,
            nir->options->lower_doubles_options);
   NIR_PASS(progress, nir, nir_lower_int64);
   NIR_PASS(progress, nir, nir_lower_pack);
   return progress;
}

static void
scalarize(nir_shader *nir)
{
   NIR_PASS(_, nir, nir_lower_undef_to_zero);
   NIR_PASS(_, nir, nir_lower_pack);
   NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);
   NIR_PASS(_, nir, nir_lower_phis_to_scalar, true);
}

static void
analyze(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);

   NIR_PASS(_, nir, nir_convert_to_lcssa, true, true);
   NIR_PASS(_, nir, nir_lower_phis_to_scalar, true);
   nir_divergence_analysis(nir);
   nir_index_blocks(impl);
   nir_index_ssa_defs(impl);
}

void
gen_nir_prepare(nir_shader *nir, const struct gen_nir_context *context,
                bool optimize)
{
   const nir_move_options cheap = nir_move_copies | nir_move_comparisons;

   NIR_PASS(_, nir, nir_opt_constant_folding);
   NIR_PASS(_, nir, gen_nir_split_input);
   NIR_PASS(_, nir, nir_shader_alu_pass, lower_alu, nir_metadata_control_flow,
            NULL);
   scalarize(nir);
   simplify(nir);

   if (optimize) {
      simplify_control_flow(nir);
      NIR_PASS(_, nir, gen_nir_narrow_int64);
   }

   NIR_PASS(_, nir, gen_nir_lower_local_atomics, context->kernel);
   NIR_PASS(_, nir, gen_nir_lower_memory, context, optimize);
   NIR_PASS(_, nir, nir_opt_idiv_const, 8);
   NIR_PASS(_, nir, nir_lower_fp16_casts, nir_lower_fp16_split_fp64);
   scalarize(nir);

   if (!gen_uses_int64(context->isa) && !gen_nir_gather_usage(nir).doubles)
      NIR_PASS(_, nir, nir_lower_64bit_phis);

   lower_sizes(nir, false);
   do {
      simplify(nir);
   } while (lower_sizes(nir, false));

   /* Any sooner, and the algebraic rules would undo it. */
   if (optimize) {
      NIR_PASS(_, nir, gen_nir_regroup_addresses);
      NIR_PASS(_, nir, gen_nir_hoist_conditions);
   }

   NIR_PASS(_, nir, nir_opt_algebraic_late);
   lower_sizes(nir, true);
   NIR_PASS(_, nir, gen_nir_narrow_multiplies);
   clean_up(nir);

   NIR_PASS(_, nir, gen_nir_push_input, context);
   NIR_PASS(_, nir, nir_opt_sink, cheap);
   NIR_PASS(_, nir, nir_opt_move, cheap);
   analyze(nir);

   if (optimize)
      gen_nir_order(nir, context->isa);
}
