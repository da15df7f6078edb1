/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The virtual i915, as the preloaded functions see it. It follows Linux 6.1.
 */

#pragma once

#include <stddef.h>
#include <stdint.h>

struct sim_descriptor;

/* The kernel driver of a node that is not Intel's. */
#define SIM_OTHER_DRIVER "bochs-drm"

/* A file descriptor, or -1 with errno set. */
int sim_i915_open(unsigned node, int flags);

/* These two return zero or a negative errno. */
int sim_i915_ioctl(const struct sim_descriptor *descriptor, uint32_t request,
                   void *argument);
int sim_i915_mmap(const struct sim_descriptor *descriptor, void **address,
                  size_t size, int protection, int flags, uint64_t offset);

/* The new offset, or a negative errno. */
int64_t sim_i915_seek(const struct sim_descriptor *descriptor, int64_t offset,
                      int whence);
