/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* An error that LLVM takes to be fatal ends the job, and not the process. */

#include <llvm-c/Target.h>

#include "util/ralloc.h"

#include "cruller/clc/clc.h"
#include "cruller/util/cruller_test.h"

static void
parse_layout(void *layout)
{
   LLVMDisposeTargetData(LLVMCreateTargetData(layout));
}

int
main(void)
{
   struct cruller_result result = {.log = ralloc_strdup(NULL, "")};
   struct clc_job job = {.result = &result};

   CHECK(!clc_run_guarded(&job, parse_layout, "?"));
   CHECK_CONTAINS(result.log, "datalayout");
   CHECK(clc_run_guarded(&job, parse_layout, "e"));

   ralloc_free(result.log);
   return test_result();
}
