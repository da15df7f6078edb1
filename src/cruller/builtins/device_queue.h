/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The memory in which kernels leave what they enqueue, for the front to launch
 * once they have ended. One launch by the host and all its descendants share
 * it, whichever queues they name. Both C and OpenCL C read this file.
 */

#pragma once

#define CRULLER_MAX_BLOCKS        1024
#define CRULLER_MAX_DEVICE_EVENTS 4096

/* A clk_event_t is an index. */
#define CRULLER_NO_EVENT (-1)

struct cruller_device_event {
   /* Zero while it is free. A command holds one to each event that it names. */
   unsigned references;
   int status;

   /* What capture_event_profiling_info() gives, once it is complete. */
   __UINT64_TYPE__ times[2];
};

enum cruller_command_kind {
   CRULLER_COMMAND_KERNEL,
   CRULLER_COMMAND_MARKER,

   /* Copies the times of the one event that it waits for to an address. */
   CRULLER_COMMAND_CAPTURE,
};

struct cruller_command {
   /* In bytes, with all that follows; a multiple of four. */
   unsigned size;
   enum cruller_command_kind kind;

   /* The launch_id of the kernel that enqueued it. */
   unsigned parent;

   int event;
   unsigned num_waits;

   union {
      struct {
         unsigned block, num_local_sizes, work_dim;
         unsigned global_offset[3], global_size[3], local_size[3];
      } launch;

      unsigned address[2];
   };

   /* The events that it waits for, the sizes of the block's local arguments,
    * and the block's literal.
    */
   unsigned data[];
};

struct cruller_queue_memory {
   /* A queue_t. Any but zero is valid. */
   unsigned default_queue;

   /* Bytes of the commands. A command that does not fit still adds to those
    * used, and lowers the end to where it would have started.
    */
   unsigned capacity, used, end;

   /* Where the search for a free event goes on. */
   unsigned next_event;

   unsigned char simd_widths[CRULLER_MAX_BLOCKS];
   struct cruller_device_event events[CRULLER_MAX_DEVICE_EVENTS];
   unsigned commands[];
};
