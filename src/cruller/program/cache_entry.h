/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What the disk cache keeps of a build: its dependencies, log and binary. */

#pragma once

#include "cruller/compiler.h"
#include "util/blob.h"

/* False if memory ran out. */
bool cruller_cache_entry_write(struct blob *blob,
                               const struct cruller_result *result);

/* False if the entry is damaged, or its machine code is not for us. Either way,
 * all that it allocates is on mem_ctx.
 */
bool cruller_cache_entry_read(void *mem_ctx, struct cruller_target target,
                              const void *entry, size_t size,
                              struct cruller_result *result);
