/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The self-test's checks. Each needs little more of the hardware than those
 * before it, so the first to fail points at the state that is wrong.
 */

#pragma once

#include <stdio.h>

#include "client.h"

/* One run of a check, on a context of its own. */
struct selftest_run {
   struct pipe_context *context;
   void *mem_ctx;

   /* What went wrong: a ralloc string. */
   char *findings;

   /* The machine code, once there is some. */
   const struct cruller_program *program;
};

struct selftest_check {
   const char *name;

   /* What it is the first to rely on. */
   const char *subject;

   bool (*run)(struct selftest_run *run, const struct selftest_check *check);

   /* The rest is for selftest_run_kernel(). The kernel's arguments are made to
    * suit their kinds. The first is the output, zeroed, with a dword for each
    * work-item; the others hold selftest_input().
    */
   const char *source;
   uint32_t global_size[3], local_size[3], global_offset[3];
   bool output_shares_lines;
   uint32_t (*expect)(uint32_t index);
   bool (*applies)(struct cruller_target target);
};

/* Each list ends with a check that has no name. */
extern const struct selftest_check selftest_transfer_checks[];
extern const struct selftest_check selftest_kernel_checks[];

static inline uint32_t
selftest_input(uint32_t index)
{
   return (index + 1) * 0x9e3779b1;
}

/* These return false, having added to the findings, on a failure. */
bool selftest_fail(struct selftest_run *run, const char *format, ...)
   PRINTFLIKE(2, 3);
bool selftest_finish(struct selftest_run *run);
bool selftest_compare(struct selftest_run *run, const void *actual,
                      const void *expected, size_t size);

/* What these give lasts as long as the run. The first is zeroed, and exits if
 * memory runs out; the second passes NULL through, with a finding.
 */
void *selftest_allocate(struct selftest_run *run, size_t size);
struct pipe_resource *selftest_keep(struct selftest_run *run,
                                    struct pipe_resource *resource);

bool selftest_run_kernel(struct selftest_run *run,
                         const struct selftest_check *check);
