/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a message asks of the data port, of L3 and of memory.
 */

#pragma once

#include "cruller/sim/eu/eu_observer.h"
#include "timing.h"

enum model_route {
   MODEL_ROUTE_PORT,
   MODEL_ROUTE_SAMPLER,
   MODEL_ROUTE_FENCE,
   MODEL_ROUTE_BARRIER,
   MODEL_ROUTE_NONE,
};

struct model_traffic {
   uint8_t route; /* enum model_route */
   uint8_t reply_length;

   /* Clocks that it holds its subslice's port or sampler, and that its reply
    * then takes if nothing is in its way.
    */
   uint16_t clocks, latency;

   /* Lines that it touches in L3, and those that must go to or from memory. */
   uint16_t lines, transfers;
};

struct model_cache;

/* An empty L3, or NULL for want of memory. free() destroys it. */
struct model_cache *model_cache_create(unsigned kib);

struct model_traffic
model_traffic_of(const struct model_timing *timing, struct model_cache *cache,
                 const struct eu_observed_message *observed);
