/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gen IR from the text that gen_print_instr() writes, so that a pass's test is
 * a program before and a program after. Statements end in semicolons. Blocks
 * follow from the markers, a value is as large as its operands reach, and
 * values from 100 to 199 are webs. "copy" is a mov that may be coalesced.
 */

#pragma once

#include "cruller/util/cruller_test.h"
#include "gen_passes.h"

struct gen_shader *ir_parse(unsigned verx10, bool atom, const char *text);

/* In the same form, on the shader's context. */
char *ir_text(struct gen_shader *shader);

#define CHECK_PASS(pass, verx10, before, after)                                \
   do {                                                                        \
      struct gen_shader *shader_ = ir_parse(verx10, false, before);            \
      pass(shader_);                                                           \
      CHECK_STR(ir_text(shader_), after);                                      \
      ralloc_free(shader_);                                                    \
   } while (0)

#define CHECK_UNCHANGED(pass, verx10, text) CHECK_PASS(pass, verx10, text, text)
