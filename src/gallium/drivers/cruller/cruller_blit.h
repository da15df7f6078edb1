/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

struct cruller_screen;

/* The kernels behind cruller_copy_rect() and cruller_fill_rect(). */
struct cruller_shader *cruller_blitter_create(struct cruller_screen *screen);
