/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Mesa's two EU validators, compiled from its own files.
 */

#pragma once

#include <stddef.h>

struct intel_device_info;

/* Both decompact the code by Mesa's tables, and call
 * mesa_validate_report() for each instruction that is not valid.
 */
void mesa_validate_brw(const struct intel_device_info *devinfo,
                       const void *code, size_t size);
void mesa_validate_elk(const struct intel_device_info *devinfo,
                       const void *code, size_t size);

void mesa_validate_report(unsigned offset, const char *errors);
