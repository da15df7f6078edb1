/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What becomes of a broken rule.
 */

#include "rules.h"

#include <stdarg.h>
#include <stdio.h>

#include "settings.h"

enum level {
   HARD,
   STRICT,
};

static const struct {
   const char *name;
   enum level level;
} rules[] = {
#define X(id, name, level) {name, level},
   SIM_RULES(X)
#undef X
};

bool
sim_rule_broken(struct eu_fault *fault, enum sim_rule rule, const char *format,
                ...)
{
   static atomic_bool reported[SIM_RULE_COUNT];
   const enum sim_rule_mode mode = sim_settings()->rules;
   const bool fails = rules[rule].level == HARD || mode == SIM_RULES_STRICT;
   char text[400];
   va_list args;

   if (!fails &&
       (mode != SIM_RULES_REPORT || atomic_exchange(&reported[rule], true)))
      return false;

   va_start(args, format);
   vsnprintf(text, sizeof(text), format, args);
   va_end(args);

   if (fails)
      eu_fail(fault, "%s [%s]", text, rules[rule].name);
   else
      sim_log("warning: %s [%s]", text, rules[rule].name);
   return fails;
}

bool
sim_fault_within(struct eu_fault *fault, const char *format, ...)
{
   const struct eu_fault inner = *fault;
   char place[128];
   va_list args;

   va_start(args, format);
   vsnprintf(place, sizeof(place), format, args);
   va_end(args);
   return eu_fail(fault, "%s: %s", place, inner.text);
}
