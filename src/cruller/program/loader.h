/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "cruller/compiler.h"

/* Loads the module if need be, and calls its cruller_compile(). */
enum cruller_status
cruller_load_and_compile(const struct cruller_request *request, void *mem_ctx,
                         struct cruller_result *result);
