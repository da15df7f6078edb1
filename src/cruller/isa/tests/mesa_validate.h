/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Mesa's two EU validators, compiled from its own files.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>

struct intel_device_info;

/* Both return whether the code is valid. They decompact it by Mesa's tables,
 * and call mesa_validate_report() for each instruction that is not valid.
 */
bool mesa_validate_brw(const struct intel_device_info *devinfo,
                       const void *code, size_t size);
bool mesa_validate_elk(const struct intel_device_info *devinfo,
                       const void *code, size_t size);

void mesa_validate_report(unsigned offset, const char *errors);
