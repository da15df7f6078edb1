/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Prices a message by the cache lines or the SLM banks that its lanes touch.
 *
 * A subslice's data port moves one line, or one dword from each bank of SLM,
 * in a clock, and serves one atomic on an address in a clock (Skylake's
 * Configurations volume, p.12).
 */

#include "traffic.h"

#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

#define WAYS 16

/* The most dwords of a message: 16 lanes of 8 qwords, none aligned. */
#define MOST_UNITS (16 * 17)

#define VALID 1
#define DIRTY 2

/* A way holds its line's address, with the flags in the low bits. Each set is
 * in order of last use.
 */
struct model_cache {
   unsigned num_sets;
   uint64_t sets[][WAYS];
};

struct model_cache *
model_cache_create(unsigned kib)
{
   const unsigned num_sets = kib * 1024 / (WAYS * MODEL_LINE_BYTES);
   struct model_cache *cache =
      calloc(1, sizeof(*cache) + num_sets * sizeof(cache->sets[0]));

   if (cache)
      cache->num_sets = num_sets;

   return cache;
}

/* Returns the flags that the line had. */
static unsigned
touch_line(struct model_cache *cache, uint64_t line, bool writes)
{
   /* Hashed, so that strides of a power of two do not all meet in one set. */
   const uint64_t hash = (line * 0x9e3779b97f4a7c15ull) >> 32;
   uint64_t *set = cache->sets[(hash * cache->num_sets) >> 32];
   const uint64_t tag = line * MODEL_LINE_BYTES | VALID;
   unsigned way = 0;

   while (way < WAYS - 1 && (set[way] & ~(uint64_t)DIRTY) != tag)
      way++;

   const bool hit = (set[way] & ~(uint64_t)DIRTY) == tag;
   const unsigned flags = hit ? set[way] & (VALID | DIRTY) : 0;

   memmove(set + 1, set, way * sizeof(*set));
   set[0] = tag | flags | (writes ? DIRTY : 0);
   return flags;
}

/* Lists the distinct lines or dwords that a message touches. */
static ALWAYS_INLINE unsigned
find_units(const struct eu_observed_message *observed, unsigned unit_bytes,
           uint64_t units[MOST_UNITS])
{
   uint64_t lowest = UINT64_MAX, highest = 0;
   unsigned count = 0;

   for (unsigned i = 0; i < observed->num_addresses; i++) {
      const uint64_t start = observed->addresses[i];
      const uint64_t last = (start + observed->bytes_each - 1) / unit_bytes;

      for (uint64_t unit = start / unit_bytes;
           unit <= last && count < MOST_UNITS; unit++) {
         /* Lanes mostly run one way through memory, and need no search. */
         unsigned seen = unit < lowest || unit > highest ? 0 : count;

         while (seen && units[seen - 1] != unit)
            seen--;

         if (!seen)
            units[count++] = unit;
         lowest = MIN2(lowest, unit);
         highest = MAX2(highest, unit);
      }
   }

   return count;
}

static unsigned
deepest_bank(const struct model_timing *timing,
             const struct eu_observed_message *observed)
{
   uint64_t dwords[MOST_UNITS];
   const unsigned count = find_units(observed, 4, dwords);
   uint16_t depths[32] = {0};
   unsigned deepest = 0;

   for (unsigned i = 0; i < count; i++) {
      const unsigned depth = ++depths[dwords[i] % timing->slm_banks];

      deepest = MAX2(deepest, depth);
   }

   return deepest;
}

static unsigned
most_lanes_on_one_address(const struct eu_observed_message *observed)
{
   unsigned most = 0;

   for (unsigned i = 0; i < observed->num_addresses; i++) {
      unsigned lanes = 0;

      for (unsigned j = i; j < observed->num_addresses; j++)
         lanes += observed->addresses[i] == observed->addresses[j];

      most = MAX2(most, lanes);
   }

   return most;
}

static struct model_traffic
port_traffic(const struct model_timing *timing, struct model_cache *cache,
             const struct eu_observed_message *observed)
{
   const struct isa_message *message = observed->message;
   const bool is_atomic = message->op == ISA_MSG_ATOMIC;
   const bool writes = is_atomic || message->rlen == 0;
   struct model_traffic traffic = {
      .route = MODEL_ROUTE_PORT,
      .latency = message->constant_cache ? timing->constant_latency
                                         : timing->l3_latency,
   };
   unsigned clocks, fetched = 0;

   if (observed->slm) {
      clocks = deepest_bank(timing, observed);
   } else {
      uint64_t lines[MOST_UNITS];

      clocks = traffic.lines = find_units(observed, MODEL_LINE_BYTES, lines);

      for (unsigned i = 0; i < traffic.lines; i++) {
         const unsigned flags = touch_line(cache, lines[i], writes);

         /* A write is charged at once for the write-back that it causes. */
         fetched += (is_atomic || !writes) && !(flags & VALID);
         traffic.transfers += writes && !(flags & DIRTY);
      }
   }

   if (fetched)
      traffic.latency = timing->memory_latency;
   if (is_atomic)
      clocks = MAX2(clocks, most_lanes_on_one_address(observed));

   /* However few lines there are, the data must pass through the port. */
   const unsigned registers =
      message->rlen ? message->rlen : (message->mlen + message->ex_mlen) / 2;

   traffic.transfers += fetched;
   traffic.clocks =
      MAX3(clocks, 1, registers * ISA_REG_BYTES / MODEL_LINE_BYTES);
   return traffic;
}

struct model_traffic
model_traffic_of(const struct model_timing *timing, struct model_cache *cache,
                 const struct eu_observed_message *observed)
{
   const struct isa_message *message = observed->message;
   struct model_traffic traffic = {.route = MODEL_ROUTE_NONE};

   switch (message->op) {
   case ISA_MSG_END_THREAD:
      break;
   case ISA_MSG_BARRIER:
      traffic.route = MODEL_ROUTE_BARRIER;
      traffic.latency = timing->gateway_latency;
      break;
   case ISA_MSG_FENCE:
      traffic.route = MODEL_ROUTE_FENCE;
      traffic.latency = timing->l3_latency;
      break;
   case ISA_MSG_SAMPLE:
      traffic.route = MODEL_ROUTE_SAMPLER;
      traffic.clocks = message->simd / timing->texels_per_clock;
      traffic.latency = timing->sampler_latency;
      break;
   default:
      traffic = port_traffic(timing, cache, observed);
      break;
   }

   traffic.reply_length = message->rlen;
   return traffic;
}
