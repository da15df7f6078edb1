/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "cruller/compiler.h"

#define SAMPLE_TARGET ((struct cruller_target){90})

/* An executable with something in every array. */
extern const struct cruller_binary sample_binary;

/* Gives a stored binary the checksum of what it now holds. */
void mend_checksum(uint8_t *stored, size_t size);
