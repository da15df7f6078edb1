/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Prints what a kernel's printf() calls left in their buffer. */

#pragma once

#include <stdio.h>

#include "cruller/program.h"

/* The buffer's size counts the dword at its head. */
void cruller_printf(FILE *file, const struct cruller_program *program,
                    const void *buffer, size_t size);
