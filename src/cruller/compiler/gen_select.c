/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selection's walk over the shader: its values, blocks, phis and constructs. */

#include "gen_select.h"

enum isa_type
gen_type_for(nir_alu_type base_type, unsigned bit_size)
{
   static const enum isa_type types[3][4] = {
      {ISA_TYPE_UB, ISA_TYPE_UW, ISA_TYPE_UD, ISA_TYPE_UQ},
      {ISA_TYPE_B, ISA_TYPE_W, ISA_TYPE_D, ISA_TYPE_Q},
      {ISA_TYPE_UB, ISA_TYPE_HF, ISA_TYPE_F, ISA_TYPE_DF},
   };

   if (bit_size == 1)
      return ISA_TYPE_D;

   base_type = nir_alu_type_get_base_type(base_type);
   return types[base_type == nir_type_float ? 2 : base_type == nir_type_int]
               [util_logbase2(bit_size / 8)];
}

struct gen_ref
gen_get(const struct gen_select *s, nir_scalar scalar, nir_alu_type base_type)
{
   const nir_def *def = scalar.def;
   const enum isa_type type = gen_type_for(base_type, def->bit_size);

   if (nir_scalar_is_const(scalar)) {
      const uint64_t bits = nir_scalar_as_uint(scalar);

      return gen_imm(type, def->bit_size == 1 ? (uint32_t)-bits : bits);
   }

   if (def->parent_instr->type == nir_instr_type_undef)
      return gen_imm(type, 0);

   const unsigned half = def->divergent ? s->half : 0;
   return gen_retype(
      s->defs[def->index][half * def->num_components + scalar.comp], type);
}

struct gen_ref
gen_get_alu_src(const struct gen_select *s, const nir_alu_instr *alu,
                unsigned index)
{
   const nir_alu_src *src = &alu->src[index];

   return gen_get(s, nir_get_scalar(src->src.ssa, src->swizzle[0]),
                  nir_op_infos[alu->op].input_types[index]);
}

void
gen_set(struct gen_select *s, const nir_def *def, unsigned component,
        struct gen_ref ref)
{
   if (!s->defs[def->index])
      s->defs[def->index] = linear_zalloc_array(
         s->shader->arena, struct gen_ref, def->num_components * s->num_halves);

   s->defs[def->index][s->half * def->num_components + component] = ref;
}

void
gen_select_lanes(struct gen_select *s, bool divergent, unsigned half)
{
   const unsigned lanes = s->shader->simd_width / s->num_halves;

   s->half = half;
   s->b.exec_size = divergent ? lanes : 1;
   s->b.group = half * lanes;
   s->b.no_mask = !divergent;
}

/* Messages take dwords. */
static bool
is_sent(nir_def *def)
{
   nir_foreach_use(use, def) {
      if (nir_src_parent_instr(use)->type == nir_instr_type_intrinsic)
         return true;
   }

   return false;
}

struct gen_ref
gen_select_result(const struct gen_select *s, nir_def *def,
                  nir_alu_type base_type)
{
   if (def->bit_size != 8 && def->bit_size != 16)
      return gen_temp(s->b, gen_type_for(base_type, def->bit_size));

   if (def->divergent && gen_packs_words(s->isa) && !is_sent(def))
      return gen_temp_strided(s->b, gen_type_for(base_type, 16), 2);

   const bool is_half = nir_alu_type_get_base_type(base_type) == nir_type_float;
   return gen_temp(s->b, gen_type_for(base_type, is_half ? 16 : 32));
}

static struct gen_ref
web_of(struct gen_select *s, nir_phi_instr *phi)
{
   struct gen_ref *web = &s->webs[phi->def.index][s->half];

   if (web->file == GEN_FILE_NULL) {
      *web = gen_select_result(s, &phi->def, nir_type_uint);
      gen_value(s->shader, web->value)->is_web = true;
   }

   return *web;
}

static void
select_phi(struct gen_select *s, nir_phi_instr *phi)
{
   const struct gen_ref web = web_of(s, phi);
   const struct gen_ref value = gen_select_result(s, &phi->def, nir_type_uint);

   gen_copy(s->b, value, web);
   gen_set(s, &phi->def, 0, value);
}

static void
select_phi_sources(struct gen_select *s, nir_block *block)
{
   if (!block->successors[0] || block->successors[1])
      return;

   nir_foreach_phi(phi, block->successors[0]) {
      const nir_src src = nir_phi_get_src_from_block(phi, block)->src;
      const bool divergent = phi->def.divergent;

      for (unsigned half = 0; half < (divergent ? s->num_halves : 1); half++) {
         gen_select_lanes(s, divergent, half);
         gen_copy(s->b, web_of(s, phi), gen_get_src(s, src, 0));
      }
   }
}

static void
select_instr(struct gen_select *s, nir_instr *instr)
{
   switch (instr->type) {
   case nir_instr_type_alu:
      gen_select_alu(s, nir_instr_as_alu(instr));
      break;

   case nir_instr_type_phi:
      select_phi(s, nir_instr_as_phi(instr));
      break;

   case nir_instr_type_tex:
      gen_select_texture(s, nir_instr_as_tex(instr));
      break;

   case nir_instr_type_intrinsic: {
      nir_intrinsic_instr *intrinsic = nir_instr_as_intrinsic(instr);

      if (!gen_select_thread(s, intrinsic) &&
          !gen_select_subgroup(s, intrinsic) &&
          !gen_select_memory(s, intrinsic) && !gen_select_image(s, intrinsic))
         gen_fail(s->shader, "the operation %s is not supported",
                  nir_intrinsic_infos[intrinsic->intrinsic].name);
      break;
   }

   case nir_instr_type_debug_info: {
      const nir_debug_info_instr *info = nir_instr_as_debug_info(instr);

      if (info->type == nir_debug_info_src_loc)
         s->b.line = info->src_loc.line;
      break;
   }

   default:
      break;
   }
}

static bool
is_uniform_src(nir_src *src, void *data)
{
   return !src->ssa->divergent;
}

/* A store of one value to one place is done once, whatever lanes are active. */
static bool
is_divergent(nir_instr *instr)
{
   const nir_def *def =
      instr->type == nir_instr_type_debug_info ? NULL : nir_instr_def(instr);

   return def ? def->divergent : !nir_foreach_src(instr, is_uniform_src, NULL);
}

static struct gen_instr *
add_marker(struct gen_select *s, enum gen_marker op,
           struct gen_construct *construct)
{
   struct gen_instr *marker =
      gen_instr2(s->b, op, GEN_NONE, GEN_NONE, GEN_NONE);

   marker->construct = construct;
   marker->no_mask = !construct->divergent;
   marker->exec_size = construct->divergent ? s->shader->simd_width : 1;
   marker->group = 0;

   if (construct->divergent && op != GEN_OP_IF && op != GEN_OP_LOOP)
      s->block->falls_through = true;

   return marker;
}

static void
select_jump(struct gen_select *s, const nir_jump_instr *jump)
{
   struct gen_construct *loop = gen_innermost_loop(s->construct);
   const bool is_break = jump->type == nir_jump_break;

   loop->has_continue |= !is_break;
   add_marker(s, is_break ? GEN_OP_BREAK : GEN_OP_CONTINUE, loop);
}

static void
link_block(struct gen_shader *shader, const nir_block *from)
{
   struct gen_block *block = &shader->blocks[from->index];

   block->predecessors = linear_alloc_array(shader->arena, struct gen_block *,
                                            from->predecessors->entries);

   set_foreach(from->predecessors, entry) {
      block->predecessors[block->num_predecessors++] =
         &shader->blocks[((const nir_block *)entry->key)->index];
   }

   for (unsigned i = 0; i < 2; i++) {
      if (from->successors[i] &&
          from->successors[i]->index < shader->num_blocks)
         block->successors[i] = &shader->blocks[from->successors[i]->index];
   }
}

static void
select_block(struct gen_select *s, nir_block *block)
{
   s->block = &s->shader->blocks[block->index];
   s->block->construct = s->construct;
   s->b.cursor = &s->block->instrs;
   memset(s->flags, 0, sizeof(s->flags));
   link_block(s->shader, block);

   nir_foreach_instr(instr, block) {
      const bool divergent = is_divergent(instr);

      for (unsigned half = 0; half < (divergent ? s->num_halves : 1); half++) {
         gen_select_lanes(s, divergent, half);
         select_instr(s, instr);
      }

      if (s->shader->error)
         return;
   }

   select_phi_sources(s, block);

   if (nir_block_ends_in_jump(block))
      select_jump(s, nir_instr_as_jump(nir_block_last_instr(block)));
}

static void select_list(struct gen_select *s, struct exec_list *list);

static struct gen_construct *
open_construct(struct gen_select *s, bool is_loop, bool divergent)
{
   struct gen_construct *construct =
      linear_zalloc(s->shader->arena, struct gen_construct);

   construct->parent = s->construct;
   construct->is_loop = is_loop;
   construct->divergent = divergent;
   s->construct = construct;
   return construct;
}

static void
select_if(struct gen_select *s, nir_if *nif)
{
   /* Under a jump, a thread can be left with no lanes, and only the hardware's
    * own if knows where it must go then.
    */
   const bool has_jump = s->jumps[nir_if_first_then_block(nif)->index];
   const bool divergent =
      nif->condition.ssa->divergent ||
      (has_jump && gen_innermost_loop(s->construct)->divergent);
   const struct gen_predicate predicate =
      gen_select_predicate(s, nir_get_scalar(nif->condition.ssa, 0), divergent);
   struct gen_construct *construct = open_construct(s, false, divergent);
   struct gen_instr *marker = add_marker(s, GEN_OP_IF, construct);

   construct->has_jump = has_jump;
   marker->predicated = true;
   marker->flag = predicate.flag;
   marker->inverse = predicate.inverse;

   select_list(s, &nif->then_list);
   add_marker(s, GEN_OP_ELSE, construct);
   select_list(s, &nif->else_list);
   add_marker(s, GEN_OP_END_IF, construct);
   s->construct = construct->parent;
}

static void
select_loop(struct gen_select *s, nir_loop *loop)
{
   struct gen_construct *construct =
      open_construct(s, true, nir_loop_is_divergent(loop));

   add_marker(s, GEN_OP_LOOP, construct);
   select_list(s, &loop->body);
   add_marker(s, GEN_OP_END_LOOP, construct);
   s->construct = construct->parent;
}

static void
select_list(struct gen_select *s, struct exec_list *list)
{
   foreach_list_typed(nir_cf_node, node, node, list) {
      if (s->shader->error)
         return;

      if (node->type == nir_cf_node_block)
         select_block(s, nir_cf_node_as_block(node));
      else if (node->type == nir_cf_node_if)
         select_if(s, nir_cf_node_as_if(node));
      else
         select_loop(s, nir_cf_node_as_loop(node));
   }
}

static void
find_jumps(struct gen_select *s, nir_function_impl *impl)
{
   nir_foreach_block(block, impl) {
      if (!nir_block_ends_in_jump(block))
         continue;

      for (nir_cf_node *node = block->cf_node.parent;
           node->type == nir_cf_node_if; node = node->parent) {
         const nir_block *first =
            nir_if_first_then_block(nir_cf_node_as_if(node));

         if (s->jumps[first->index])
            break;

         s->jumps[first->index] = true;
      }
   }
}

struct gen_shader *
gen_select(nir_shader *nir, const struct isa_info *isa,
           struct cruller_kernel *kernel, unsigned simd_width)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   struct gen_shader *shader =
      gen_shader_create(isa, kernel, simd_width, impl->num_blocks);
   struct gen_select *s = rzalloc(NULL, struct gen_select);

   s->shader = shader;
   s->isa = isa;
   s->b = (struct gen_builder){shader, &shader->blocks->instrs};
   s->num_halves = DIV_ROUND_UP(simd_width, 16);
   s->defs = rzalloc_array(s, struct gen_ref *, impl->ssa_alloc);
   s->webs = rzalloc_array_size(s, sizeof(*s->webs), impl->ssa_alloc);
   s->jumps = rzalloc_array(s, bool, impl->num_blocks);

   find_jumps(s, impl);
   gen_select_prologue(s, nir);
   select_list(s, &impl->body);

   ralloc_free(s);
   return shader;
}
