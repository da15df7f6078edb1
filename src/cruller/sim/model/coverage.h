/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The record of what has run, for coverage.py.
 */

#pragma once

#include "cruller/isa/isa_message.h"

void model_cover_instruction(const char *path, struct cruller_target target,
                             const struct isa_inst *inst);
void model_cover_message(const char *path, struct cruller_target target,
                         const struct isa_message *message);
