/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* A pipe's memory, as the front makes it and pipes.inc uses it. */

#pragma once

/* The packets form a ring, which starts this far after the header does. */
#define CRULLER_PIPE_HEADER_BYTES 128

/* So that no count or position overflows. */
#define CRULLER_MAX_PIPE_PACKETS (1 << 29)

struct cruller_pipe {
   int max_packets, num_packets;

   /* Of the next packet, modulo max_packets. */
   unsigned read_position, write_position;
};
