/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Checked copies to and from GPU addresses, for everything but the EUs.
 */

#pragma once

#include "eu/eu.h"

bool sim_memory_read(const struct eu_memory *memory, uint64_t address,
                     void *data, uint64_t size, struct eu_fault *fault);
bool sim_memory_write(const struct eu_memory *memory, uint64_t address,
                      const void *data, uint64_t size, struct eu_fault *fault);

/* Reads at an offset from a base address, within its bound. */
bool sim_heap_read(const struct eu_memory *memory, struct eu_heap heap,
                   uint64_t offset, void *data, uint64_t size,
                   struct eu_fault *fault);

bool sim_memory_is_mapped(const struct eu_memory *memory, uint64_t address,
                          uint64_t size);
