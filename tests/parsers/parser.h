/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * One of our parsers, as a fuzzer sees it. Its file defines both functions, and
 * driver.c calls them.
 */

#pragma once

#include "cruller/compiler.h"
#include "cruller/util/cruller_test.h"

typedef void parser_take(const void *input, size_t size);

/* Hands over well-formed inputs, from which fuzzing starts. */
void parser_seeds(parser_take *take);

/* Says whether the input was accepted, and CHECKs what must hold of any. */
bool parser_run(const uint8_t *input, size_t size);

#define PARSER_NUM_TARGETS 9

static inline struct cruller_target
parser_target(uint8_t choice)
{
   static const struct cruller_target targets[PARSER_NUM_TARGETS] = {
      {70}, {70, true}, {75},  {80},        {80, true},
      {90}, {90, true}, {110}, {110, true},
   };

   return targets[choice % PARSER_NUM_TARGETS];
}
