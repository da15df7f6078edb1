/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#include "cruller_context.h"

/* Records the launch of the kernel grid->pc. A failure loses the context. */
void cruller_launch(struct cruller_context *context,
                    const struct cruller_shader *shader,
                    const struct pipe_grid_info *grid,
                    const struct cruller_launch *launch);
