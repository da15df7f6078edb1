/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a cycle model or a coverage tool can watch of a dispatch. An observed
 * kernel is decoded apart, so that others pay nothing.
 *
 * An observed dispatch runs on the calling host thread, one group after
 * another in the walker's order. A group's threads take turns, each running
 * until it waits at the barrier, ends, or has looped for a long while. Any
 * hook may be NULL.
 */

#pragma once

#include "eu.h"

struct isa_inst;
struct isa_message;

struct eu_kernel_view {
   /* From the kernel's note, or its address in hexadecimal. */
   const char *name;

   /* In address order, with one more offset for the end of the last. */
   const struct isa_inst *insts;
   const uint32_t *offsets;
   unsigned num_insts;
};

struct eu_observed_message {
   /* With an indirect descriptor resolved. */
   const struct isa_message *message;

   /* Each stretch of memory that it touches: one for each enabled lane, or
    * one in all for a block or scratch message. They are GPU addresses, or
    * offsets into SLM. Sampler, typed and media block messages have none.
    */
   const uint64_t *addresses;
   unsigned num_addresses, bytes_each;
   bool slm;
};

struct eu_observer {
   /* The view lasts until end_dispatch returns, which is not called after a
    * fault.
    */
   void (*begin_dispatch)(struct eu_observer *observer,
                          const struct eu_dispatch *dispatch,
                          const struct eu_kernel_view *kernel);
   void (*end_dispatch)(struct eu_observer *observer);

   void (*begin_group)(struct eu_observer *observer);
   void (*end_group)(struct eu_observer *observer);

   /* Before insts[index] runs on this thread of the group. Bit n of the mask
    * is set if the instruction's lane n is enabled, predicate included.
    */
   void (*instruction)(struct eu_observer *observer, unsigned thread,
                       unsigned index, uint32_t mask);

   /* After `instruction`, for every send, barriers and thread ends too. */
   void (*message)(struct eu_observer *observer, unsigned thread,
                   const struct eu_observed_message *message);
};
