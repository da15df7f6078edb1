/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Regroups addresses, so that one addition for all lanes is all that each
 * takes.
 *
 * An address is a sum of terms. Those that differ by lane come first, then the
 * uniform ones, then the constant. ((y + 1) * width + x) * 4 thus shares its
 * costly part with its neighbours above and below, and in (row + k) * 4 the
 * row's part leaves the loop over k.
 */

#include "gen_nir.h"

#include "nir_builder.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

#define MAX_TERMS      8
#define MAX_OPERATIONS 12
#define MAX_OPENED     48

/* Where a term is added. */
enum group {
   GROUP_HOISTED,
   GROUP_LANES,
   GROUP_UNIFORM,
};

struct term {
   /* A value that is missing is 1. The scale is uniform. */
   nir_scalar value, scale;
   uint32_t factor;
};

struct sum {
   nir_src *offset;
   nir_loop *loop;

   struct term terms[MAX_TERMS];
   unsigned count;
   uint32_t constant;

   /* Operations on all lanes that the address takes as it is. */
   unsigned cost;

   /* Those, and the uniform ones. */
   unsigned num_opened;

   /* Its terms but for the uniform ones, and all of them. */
   struct part *lanes, *whole;
};

struct part_key {
   uint32_t loop;
   uint32_t terms[MAX_TERMS][3];
};

DERIVE_HASH_TABLE(part_key)

/* Terms that addresses may have in common. */
struct part {
   struct part_key key;
   unsigned num_users;

   /* The last point that all its users pass. */
   nir_cursor cursor;
   nir_def *total;
};

static bool
is_invariant(const struct sum *sum, nir_scalar value)
{
   return sum->loop &&
          (!value.def || value.def->parent_instr->block->index <
                            nir_loop_first_block(sum->loop)->index);
}

static enum group
group_of(const struct sum *sum, const struct term *term)
{
   if (is_invariant(sum, term->value) && is_invariant(sum, term->scale))
      return GROUP_HOISTED;

   return term->value.def && term->value.def->divergent ? GROUP_LANES
                                                        : GROUP_UNIFORM;
}

static uint32_t
key_of(nir_scalar value)
{
   return value.def ? value.def->index * NIR_MAX_VEC_COMPONENTS + value.comp + 1
                    : 0;
}

/* Keeps the terms in one order, so that equal sums are built alike. */
static bool
add_term(struct sum *sum, struct term term)
{
   if (sum->count == MAX_TERMS)
      return false;

   unsigned i = sum->count++;

   for (; i && key_of(sum->terms[i - 1].value) > key_of(term.value); i--)
      sum->terms[i] = sum->terms[i - 1];

   sum->terms[i] = term;
   return true;
}

static bool add_terms(struct sum *sum, struct term term);

static bool
add_product(struct sum *sum, struct term term, nir_scalar x, nir_scalar y)
{
   term.value = x;

   if (nir_scalar_is_const(y))
      term.factor *= nir_scalar_as_uint(y);
   else
      term.scale = y;

   return add_terms(sum, term);
}

/* A uniform or hoisted value costs no less in parts, but for a constant. */
static bool
is_worth_opening(const struct sum *sum, const struct term *term)
{
   const nir_scalar value = term->value;
   const nir_op op =
      nir_scalar_is_alu(value) ? nir_scalar_alu_op(value) : nir_num_opcodes;

   if (op != nir_op_iadd && op != nir_op_imul && op != nir_op_ishl)
      return op == nir_op_ineg && value.def->divergent &&
             !is_invariant(sum, value);

   const nir_scalar x = nir_scalar_chase_alu_src(value, 0);
   const nir_scalar y = nir_scalar_chase_alu_src(value, 1);
   const bool has_constant = nir_scalar_is_const(x) || nir_scalar_is_const(y);

   if (is_invariant(sum, value))
      return false;
   if (op == nir_op_ishl)
      return nir_scalar_is_const(y);
   if (!value.def->divergent || has_constant)
      return has_constant;

   if (op == nir_op_imul)
      return !term->scale.def && x.def->divergent != y.def->divergent;

   /* A sum such as a global ID is computed anyway. */
   return sum->loop || list_is_singular(&value.def->uses) ||
          (x.def->divergent && y.def->divergent);
}

static bool
add_terms(struct sum *sum, struct term term)
{
   const nir_scalar value = term.value;

   if (nir_scalar_is_const(value)) {
      term.factor *= nir_scalar_as_uint(value);
      term.value = (nir_scalar){0};
      sum->constant += term.scale.def ? 0 : term.factor;
      return !term.scale.def || add_term(sum, term);
   }

   if (!is_worth_opening(sum, &term))
      return add_term(sum, term);

   sum->cost += value.def->divergent;
   if (sum->cost > MAX_OPERATIONS || ++sum->num_opened > MAX_OPENED)
      return false;

   const nir_op op = nir_scalar_alu_op(value);
   const nir_scalar x = nir_scalar_chase_alu_src(value, 0);

   if (op == nir_op_ineg)
      return add_terms(sum, (struct term){x, term.scale, -term.factor});

   const nir_scalar y = nir_scalar_chase_alu_src(value, 1);

   if (op == nir_op_ishl) {
      return add_terms(
         sum, (struct term){x, term.scale,
                            term.factor << (nir_scalar_as_uint(y) & 31)});
   }

   if (op == nir_op_imul) {
      return nir_scalar_is_const(x) || y.def->divergent
                ? add_product(sum, term, y, x)
                : add_product(sum, term, x, y);
   }

   return add_terms(sum, (struct term){x, term.scale, term.factor}) &&
          add_terms(sum, (struct term){y, term.scale, term.factor});
}

static struct part *
find_part(struct hash_table *parts, const struct sum *sum, enum group last)
{
   nir_instr *access = nir_src_parent_instr(sum->offset);
   struct part_key key = {
      sum->loop ? nir_loop_first_block(sum->loop)->index : 0,
   };
   uint32_t(*next)[3] = key.terms;

   for (const struct term *t = sum->terms; t < sum->terms + sum->count; t++) {
      const uint32_t words[] = {key_of(t->value), key_of(t->scale), t->factor};

      if (group_of(sum, t) <= last)
         memcpy(next++, words, sizeof(words));
   }

   const struct hash_entry *entry = _mesa_hash_table_search(parts, &key);
   struct part *part = entry ? entry->data : ralloc(parts, struct part);

   if (!entry) {
      *part = (struct part){key, .cursor = nir_before_instr(access)};
      _mesa_hash_table_insert(parts, &part->key, part);
   }

   nir_block *block = nir_cursor_current_block(part->cursor);
   nir_block *common = nir_dominance_lca(block, access->block);

   if (common != block)
      part->cursor = nir_after_block_before_jump(common);

   part->num_users++;
   return part;
}

static nir_def *
add_group(nir_builder *b, const struct sum *sum, enum group group,
          nir_def *total)
{
   for (const struct term *t = sum->terms; t < sum->terms + sum->count; t++) {
      if (group_of(sum, t) != group)
         continue;

      nir_def *value =
         t->value.def ? nir_channel(b, t->value.def, t->value.comp) : NULL;

      if (t->scale.def) {
         nir_def *scale = nir_imul_imm(
            b, nir_channel(b, t->scale.def, t->scale.comp), t->factor);

         value = value ? nir_imul(b, value, scale) : scale;
      } else {
         value = nir_imul_imm(b, value, t->factor);
      }

      total = total ? nir_iadd(b, total, value) : value;
   }

   return total;
}

static unsigned
count_terms(const struct sum *sum, enum group group)
{
   unsigned count = 0;

   for (const struct term *t = sum->terms; t < sum->terms + sum->count; t++)
      count += group_of(sum, t) == group;

   return count;
}

static nir_def *
build_lanes(nir_builder *b, const struct sum *sum)
{
   nir_def *hoisted = NULL;

   if (sum->loop) {
      b->cursor = nir_before_cf_node(&sum->loop->cf_node);
      hoisted = add_group(b, sum, GROUP_HOISTED, NULL);
   }

   b->cursor = sum->lanes->cursor;
   return add_group(b, sum, GROUP_LANES, hoisted);
}

static bool
regroup(nir_builder *b, const struct sum *sum)
{
   /* A term of its own takes a product and a sum. */
   const unsigned own_terms =
      sum->lanes->num_users > 1 ? 0 : count_terms(sum, GROUP_LANES);

   if (sum->cost <= 1 + 2 * own_terms)
      return false;

   if (!sum->lanes->total)
      sum->lanes->total = build_lanes(b, sum);

   b->cursor = nir_before_instr(nir_src_parent_instr(sum->offset));

   nir_def *total = sum->lanes->total;
   nir_def *uniform = add_group(b, sum, GROUP_UNIFORM, NULL);

   if (!uniform)
      total = nir_iadd_imm(b, total, sum->constant);
   else if (sum->whole->num_users > 1)
      total = nir_iadd_imm(b, nir_iadd(b, total, uniform), sum->constant);
   else
      total = nir_iadd(b, total, nir_iadd_imm(b, uniform, sum->constant));

   nir_src_rewrite(sum->offset, total);
   return true;
}

static void
gather_sums(nir_block *block, struct util_dynarray *sums,
            struct hash_table *parts)
{
   nir_loop *loop = gen_nir_innermost_loop(block);

   nir_foreach_instr(instr, block) {
      nir_src *offset =
         instr->type == nir_instr_type_intrinsic
            ? nir_get_io_offset_src(nir_instr_as_intrinsic(instr))
            : NULL;
      struct sum sum = {offset, loop};

      if (!offset || offset->ssa->bit_size != 32 || !offset->ssa->divergent ||
          !add_terms(
             &sum, (struct term){nir_get_scalar(offset->ssa, 0), .factor = 1}))
         continue;

      /* A uniform value that has left a divergent loop. */
      const unsigned num_uniform = count_terms(&sum, GROUP_UNIFORM);
      if (num_uniform == sum.count)
         continue;

      sum.lanes = find_part(parts, &sum, GROUP_LANES);
      if (num_uniform)
         sum.whole = find_part(parts, &sum, GROUP_UNIFORM);

      util_dynarray_append(sums, struct sum, sum);
   }
}

bool
gen_nir_regroup_addresses(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder b = nir_builder_create(impl);
   struct hash_table *parts = part_key_table_create(NULL);
   struct util_dynarray sums;
   bool progress = false;

   util_dynarray_init(&sums, parts);
   nir_divergence_analysis(nir);
   nir_metadata_require(impl, nir_metadata_control_flow);

   nir_foreach_block(block, impl)
      gather_sums(block, &sums, parts);

   util_dynarray_foreach(&sums, struct sum, sum)
      progress |= regroup(&b, sum);

   ralloc_free(parts);
   nir_metadata_preserve(impl, nir_metadata_control_flow);
   return progress;
}
