/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A case writes a batch that breaks one rule, and a twin that differs only in
 * keeping it.
 */

#pragma once

#include "rig.h"
#include "rules.h"

struct rule_case {
   struct rule_case *next;
   const char *name, *gpus;
   enum sim_rule rule;
   void (*write)(struct rig *rig, bool broken);
};

extern struct rule_case *rule_cases;

#define CASE(name, rule, gpus)                                                 \
   static void name(struct rig *rig, bool broken);                             \
   __attribute__((constructor)) static void add_##name(void)                   \
   {                                                                           \
      static struct rule_case entry = {NULL, #name, gpus, SIM_RULE_##rule,     \
                                       name};                                  \
      entry.next = rule_cases;                                                 \
      rule_cases = &entry;                                                     \
   }                                                                           \
   static void name(struct rig *rig, bool broken)

static inline void
dispatch(struct rig *rig)
{
   rig_setup(rig);
   rig_walker(rig);
}
