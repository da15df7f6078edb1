/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Selects comparisons, and puts booleans in flags.
 *
 * No flag is allocated. A branch or selection compares again, straight into a
 * flag, and the copy in a register dies unless something else needs it. The few
 * flags are handed out in turn and remember what they hold.
 */

#include "gen_select.h"

/* Each link of a chain of ands and ors is one more predicated comparison. */
#define MAX_CHAIN 8

static enum isa_condition
condition_for(nir_op op)
{
   switch (op) {
   case nir_op_feq:
   case nir_op_ieq:
      return ISA_COND_EQ;
   case nir_op_fneu:
   case nir_op_ine:
      return ISA_COND_NE;
   case nir_op_flt:
   case nir_op_ilt:
   case nir_op_ult:
      return ISA_COND_LT;
   case nir_op_fge:
   case nir_op_ige:
   case nir_op_uge:
      return ISA_COND_GE;
   default:
      return ISA_COND_NONE;
   }
}

/* A SIMD32 thread's lanes take both halves of a flag register. */
static unsigned
take_flag(struct gen_select *s, struct gen_flag contents)
{
   const unsigned flag = s->next_flag;

   s->next_flag = (flag + s->num_halves) % ARRAY_SIZE(s->flags);
   s->flags[flag] = contents;
   return flag;
}

unsigned
gen_select_spare_flag(struct gen_select *s)
{
   return take_flag(s, (struct gen_flag){0});
}

static int
find_flag(const struct gen_select *s, struct gen_flag contents)
{
   for (unsigned i = 0; i < ARRAY_SIZE(s->flags); i++) {
      if (nir_scalar_equal(s->flags[i].condition, contents.condition) &&
          s->flags[i].per_lane == contents.per_lane)
         return (int)i;
   }

   return -1;
}

static struct gen_instr *
compare(struct gen_select *s, const nir_alu_instr *alu, bool to_register)
{
   const struct gen_ref x = gen_get_alu_src(s, alu, 0);
   const enum isa_type type =
      gen_type_bytes(x) < 4 && !gen_is_float(x) ? ISA_TYPE_D : x.type;
   const struct gen_ref dst =
      to_register ? gen_temp(s->b, type) : gen_null(type);
   struct gen_instr *cmp =
      gen_instr2(s->b, ISA_OP_CMP, dst, x, gen_get_alu_src(s, alu, 1));

   cmp->condition = condition_for(alu->op);
   return cmp;
}

struct gen_ref
gen_select_comparison(struct gen_select *s, nir_alu_instr *alu)
{
   if (!condition_for(alu->op))
      return GEN_NONE;

   const struct gen_flag contents = {
      nir_get_scalar(&alu->def, 0),
      alu->def.divergent,
   };
   struct gen_instr *cmp = compare(s, alu, true);

   cmp->flag =
      s->half ? (unsigned)find_flag(s, contents) : take_flag(s, contents);
   if (cmp->dst.type == ISA_TYPE_HF)
      return gen_alu1(s->b, ISA_OP_MOV, ISA_TYPE_D,
                      gen_retype(cmp->dst, ISA_TYPE_W));

   return gen_retype(cmp->dst, ISA_TYPE_D);
}

/* The instruction that defines a boolean, if doing it again here keeps nothing
 * alive across blocks.
 */
static nir_alu_instr *
local_alu(const struct gen_select *s, nir_scalar scalar)
{
   nir_instr *instr = scalar.def->parent_instr;

   return instr->type == nir_instr_type_alu &&
                scalar.def->num_components == 1 &&
                instr->block->index == s->block->index
             ? nir_instr_as_alu(instr)
             : NULL;
}

static bool
is_inot(const nir_alu_instr *alu)
{
   return alu && alu->op == nir_op_inot;
}

/* Comparing x & y with zero needs no comparison. */
static struct gen_instr *
test_bits(struct gen_select *s, nir_scalar comparison)
{
   const nir_op op = nir_scalar_alu_op(comparison);
   const nir_scalar zero = nir_scalar_chase_alu_src(comparison, 1);
   const nir_alu_instr *mask =
      local_alu(s, nir_scalar_chase_alu_src(comparison, 0));

   if ((op != nir_op_ieq && op != nir_op_ine) || !nir_scalar_is_const(zero) ||
       nir_scalar_as_uint(zero) || !mask || mask->op != nir_op_iand ||
       mask->def.bit_size != 32 || !list_is_singular(&mask->def.uses))
      return NULL;

   struct gen_instr *test =
      gen_instr2(s->b, ISA_OP_AND, GEN_NONE, gen_get_alu_src(s, mask, 0),
                 gen_get_alu_src(s, mask, 1));
   test->condition = condition_for(op);
   return test;
}

static struct gen_instr *
test(struct gen_select *s, nir_scalar condition, unsigned flag)
{
   const nir_alu_instr *alu = local_alu(s, condition);
   struct gen_instr *cmp;

   if (alu && condition_for(alu->op)) {
      cmp = test_bits(s, condition);
      if (!cmp)
         cmp = compare(s, alu, false);
   } else {
      cmp = gen_instr2(s->b, ISA_OP_CMP, gen_null(ISA_TYPE_D),
                       is_inot(alu) ? gen_get_alu_src(s, alu, 0)
                                    : gen_get(s, condition, nir_type_int),
                       gen_imm(ISA_TYPE_D, 0));
      cmp->condition = is_inot(alu) ? ISA_COND_EQ : ISA_COND_NE;
   }

   cmp->flag = flag;
   return cmp;
}

/* Whether a boolean is in a register whatever is done here. */
static bool
is_held(const struct gen_select *s, nir_scalar condition)
{
   return !local_alu(s, condition) || !list_is_singular(&condition.def->uses);
}

/* A predicated comparison leaves the other lanes' bits as they were. */
static void
test_chain(struct gen_select *s, nir_scalar condition, unsigned flag,
           unsigned depth)
{
   const nir_alu_instr *alu = local_alu(s, condition);

   if (!alu || (alu->op != nir_op_iand && alu->op != nir_op_ior) ||
       depth == MAX_CHAIN || (depth && !list_is_singular(&alu->def.uses))) {
      test(s, condition, flag);
      return;
   }

   if (is_held(s, nir_scalar_chase_alu_src(condition, 0)) &&
       is_held(s, nir_scalar_chase_alu_src(condition, 1))) {
      struct gen_instr *both = gen_instr2(
         s->b, alu->op == nir_op_iand ? ISA_OP_AND : ISA_OP_OR, GEN_NONE,
         gen_get_alu_src(s, alu, 0), gen_get_alu_src(s, alu, 1));

      both->condition = ISA_COND_NE;
      both->flag = flag;
      return;
   }

   const nir_alu_instr *right =
      local_alu(s, nir_scalar_chase_alu_src(condition, 1));
   const bool swap =
      right && (right->op == nir_op_iand || right->op == nir_op_ior);

   test_chain(s, nir_scalar_chase_alu_src(condition, swap), flag, depth + 1);

   struct gen_instr *cmp =
      test(s, nir_scalar_chase_alu_src(condition, !swap), flag);
   cmp->predicated = true;
   cmp->inverse = alu->op == nir_op_ior;
}

struct gen_predicate
gen_select_predicate(struct gen_select *s, nir_scalar condition, bool per_lane)
{
   bool inverse = false;

   while (is_inot(local_alu(s, condition))) {
      condition = nir_scalar_chase_alu_src(condition, 0);
      inverse = !inverse;
   }

   const struct gen_flag contents = {condition, per_lane};
   const int found = find_flag(s, contents);

   if (found >= 0)
      return (struct gen_predicate){found, inverse};

   const unsigned flag = take_flag(s, contents), half = s->half;

   for (unsigned i = 0; i < (per_lane ? s->num_halves : 1); i++) {
      gen_select_lanes(s, per_lane, i);
      test_chain(s, condition, flag, 0);
   }

   gen_select_lanes(s, per_lane, per_lane ? half : 0);
   return (struct gen_predicate){flag, inverse};
}
