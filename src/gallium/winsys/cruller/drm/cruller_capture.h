/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A capture is a folder with a file for each job, which holds all that is
 * needed to run the job again, and what it left in memory. In order:
 *
 *    struct cruller_capture_header
 *    struct cruller_capture_buffer, for each; the first holds the commands
 *    the contents before the job of each buffer that it writes
 *    the contents after the job of each buffer
 *
 * Volatile buffers have no contents. The file "gpu" describes the part, as
 * CRULLER_SIM_GPU would.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CRULLER_CAPTURE_MAGIC  "Cruller job 1"
#define CRULLER_CAPTURE_SUFFIX ".job"

struct cruller_capture_header {
   char magic[16];
   uint32_t pci_device_id;
   uint32_t num_buffers;
   uint32_t command_bytes;

   /* Whether the job ran to its end. */
   uint32_t completed;
};

struct cruller_capture_buffer {
   uint64_t address, size;
   uint32_t is_written, is_volatile;
};

struct cruller_queue;

/* Called around the execution of the queue's open job. A job whose file cannot
 * be written is left out.
 */
FILE *cruller_capture_begin(struct cruller_queue *queue);
void cruller_capture_end(struct cruller_queue *queue, FILE *file,
                         uint32_t command_bytes, bool completed);
