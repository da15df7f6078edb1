/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A captured job, as cruller-replay holds it.
 */

#pragma once

#include <stddef.h>

#include "cruller_capture.h"

struct replay_buffer {
   struct cruller_capture_buffer facts;

   /* NULL if it is volatile. They are the same if the job only reads it. */
   const uint8_t *before, *after;
};

struct replay_job {
   struct cruller_capture_header header;
   struct replay_buffer *buffers;
};

struct replay_decoder;

/* NULL unless Mesa knows the GPU and it is of our generations. */
struct replay_decoder *replay_decoder_create(uint32_t pci_device_id);
void replay_decoder_destroy(struct replay_decoder *decoder);

/* Prints the commands, the state and the machine code. Returns how many bits
 * and commands genxml has no name for.
 */
unsigned replay_decode(struct replay_decoder *decoder,
                       const struct replay_job *job, FILE *file);

/* Prints the names of the job's kernels on one line. */
void replay_name_kernels(struct replay_decoder *decoder,
                         const struct replay_job *job, FILE *file);
