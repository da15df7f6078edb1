/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Every rule has a case. Its twin must run under the strictest setting, and the
 * broken batch must hang with the rule's name in the message. Unless it is
 * asked for, a strict rule must stay silent.
 */

#include <stdlib.h>

#include "rule_cases.h"

struct rule_case *rule_cases;

static const struct {
   const char *tag;
   bool hard;
} rules[] = {
#define HARD               true
#define STRICT             false
#define X(id, name, level) {"[" name "]", level},
   SIM_RULES(X)
#undef X
};

static void
run_twin(void *data)
{
   const struct rule_case *test = data;
   struct rig rig;

   setenv("CRULLER_SIM_RULES", "strict", true);
   rig_open(&rig);
   test->write(&rig, false);
   CHECK(rig_submit(&rig));

   rig_open(&rig);
   test->write(&rig, true);
   CHECK(!rig_submit(&rig));
   CHECK_CONTAINS(rig_messages(), rules[test->rule].tag);
}

static void
run_by_default(void *data)
{
   const struct rule_case *test = data;
   struct rig rig;

   unsetenv("CRULLER_SIM_RULES");
   rig_open(&rig);
   test->write(&rig, true);
   CHECK_EQ(rig_submit(&rig), !rules[test->rule].hard);
   CHECK_EQ(*rig_messages() != '\0', rules[test->rule].hard);
}

int
main(void)
{
   bool tested[SIM_RULE_COUNT] = {false};

   for (struct rule_case *test = rule_cases; test; test = test->next) {
      char *list = strdup(test->gpus);

      for (char *rest = list, *gpu; (gpu = strsep(&rest, " "));) {
         rig_run(test->name, gpu, run_twin, test);
         if (!rest)
            rig_run(test->name, gpu, run_by_default, test);
      }
      free(list);
      tested[test->rule] = true;
   }

   for (unsigned i = 0; i < SIM_RULE_COUNT; i++)
      CHECK_MSG(tested[i], "no case breaks %s", rules[i].tag);
   return test_result();
}
