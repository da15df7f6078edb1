/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Places the phis of the variables that variables.h describes. */

#include "variables.h"

void
variable_set(struct variables *all, struct variable *variable, nir_def *value)
{
   if (!variable->value) {
      variable->index =
         util_dynarray_num_elements(&all->live, struct variable *);
      util_dynarray_append(&all->live, struct variable *, variable);
   }
   variable->value = value;
}

static nir_def *
initial_value(struct variables *all, const struct variable *variable)
{
   if (variable->initial)
      return variable->initial;

   nir_def **undefined = &all->undefined[util_logbase2(variable->bit_size)];
   if (!*undefined)
      *undefined = nir_undef(all->t->b, 1, variable->bit_size);
   return *undefined;
}

nir_def *
variable_take(struct variables *all, struct variable *variable)
{
   nir_def *value = variable->value;
   if (!value)
      return initial_value(all, variable);

   struct variable **live = all->live.data;
   struct variable *last = util_dynarray_pop(&all->live, struct variable *);

   live[variable->index] = last;
   last->index = variable->index;
   variable->value = NULL;
   return value;
}

struct snapshot
variables_save(struct variables *all)
{
   struct variable **live = all->live.data;
   struct snapshot snapshot = {
      .block = nir_cursor_current_block(all->t->b->cursor),
      .num_defs = all->t->b->impl->ssa_alloc,
      .count = util_dynarray_num_elements(&all->live, struct variable *),
   };

   snapshot.settings = translate_array(all->t, struct setting, snapshot.count);
   for (unsigned i = 0; i < snapshot.count; i++)
      snapshot.settings[i] = (struct setting){live[i], live[i]->value};

   return snapshot;
}

static void
unset_all(struct variables *all)
{
   util_dynarray_foreach(&all->live, struct variable *, variable)
      (*variable)->value = NULL;

   util_dynarray_clear(&all->live);
}

void
variables_restore(struct variables *all, struct snapshot snapshot)
{
   unset_all(all);
   for (unsigned i = 0; i < snapshot.count; i++)
      variable_set(all, snapshot.settings[i].variable,
                   snapshot.settings[i].value);
}

static void
place_phi(struct variables *all, struct variable *variable,
          const struct snapshot *snapshots, unsigned count)
{
   nir_builder *b = all->t->b;
   nir_phi_instr *phi = nir_phi_instr_create(b->shader);

   nir_def_init(&phi->instr, &phi->def, 1, variable->bit_size);
   for (unsigned i = 0; i < count; i++) {
      nir_def *source = variable->sources[i];
      nir_phi_instr_add_src(phi, snapshots[i].block,
                            source ? source : initial_value(all, variable));
   }
   nir_builder_instr_insert(b, &phi->instr);
   variable->value = &phi->def;
}

/* A loop's phis have no index until the loop is closed. */
static bool
is_older(const nir_def *def, const struct snapshot *before)
{
   return def->index < before->num_defs || def->index == UINT_MAX;
}

/* Where it is undefined it may as well hold a value that is at hand there. */
static bool
needs_phi(const struct variable *variable, const struct snapshot *before,
          unsigned count)
{
   bool may_be_unset = !variable->initial && is_older(variable->value, before);

   for (unsigned i = 0; i < count; i++) {
      nir_def *source = variable->sources[i];
      if (source ? source != variable->value : !may_be_unset)
         return true;
   }
   return false;
}

void
variables_merge(struct variables *all, const struct snapshot *before,
                const struct snapshot *snapshots, unsigned count)
{
   unset_all(all);

   for (unsigned i = 0; i < count; i++) {
      for (unsigned j = 0; j < snapshots[i].count; j++) {
         struct setting setting = snapshots[i].settings[j];
         struct variable *variable = setting.variable;

         if (!variable->value) {
            variable->sources = translate_parts(all->t, count);
            variable_set(all, variable, setting.value);
         }
         variable->sources[i] = setting.value;
      }
   }

   util_dynarray_foreach(&all->live, struct variable *, variable) {
      if (needs_phi(*variable, before, count))
         place_phi(all, *variable, snapshots, count);
   }
}
