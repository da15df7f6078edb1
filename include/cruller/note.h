/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The driver labels each kernel in GPU memory, so that whatever sees only that
 * memory (the simulator, a capture, a hang dump) can name it. The hardware
 * never reads the label.
 */

#pragma once

#include <stdint.h>

#define CRULLER_NOTE_MAGIC "Cruller kernel"

/* The note lies this many bytes before the first instruction. */
#define CRULLER_NOTE_DISTANCE 64

struct cruller_note {
   char magic[16];
   uint32_t code_size;

   /* From the first instruction: a string, and an array of cruller_line. */
   uint32_t name_offset, lines_offset, num_lines;

   /* Nonzero if it has barriers between a thread's lanes, which leave no trace
    * in the code.
    */
   uint32_t uses_sub_group_barrier;
};
