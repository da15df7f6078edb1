/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Commands that move bytes. Between memory objects the GPU does it, in the
 * batch; to or from the application's memory, the host does.
 */

#pragma once

#include "ccl_memory.h"
#include "ccl_queue.h"

/* Rows within a memory object, or with none in the application's memory. */
struct ccl_place {
   cl_mem memory;
   struct ccl_rows rows;
};

/* These check the enqueue's own arguments too. */
cl_int ccl_check_buffer(const struct ccl_enqueue *enqueue, cl_mem buffer);
cl_int ccl_check_image(const struct ccl_enqueue *enqueue, cl_mem image);

/* Finds a box of bytes in a buffer, or with NULL at a pointer. Pitches of zero
 * stand for tight ones.
 */
cl_int ccl_place_rect(cl_mem buffer, const void *pointer, const size_t *origin,
                      const size_t *size, size_t row_pitch, size_t slice_pitch,
                      struct ccl_place *place);

/* NULL if memory ran out. */
struct ccl_command *ccl_copy_command(struct ccl_place to, struct ccl_place from,
                                     const size_t size[3]);

/* Checks for overlap and for the host's right to the memory. */
cl_int ccl_enqueue_copy(const struct ccl_enqueue *enqueue, struct ccl_place to,
                        struct ccl_place from, const size_t size[3]);

cl_int ccl_enqueue_fill(const struct ccl_enqueue *enqueue, struct ccl_place to,
                        const size_t size[3], const void *pattern,
                        unsigned pattern_size);
