/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Copies through a batch's mappings. A range may run from one buffer into the
 * next, as it does where a driver pins host pages piece by piece.
 */

#include "gpu_memory.h"

#include <inttypes.h>
#include <string.h>

#include "rules.h"

#define ADDRESS_MASK BITFIELD64_MASK(48)

/* The host's address, with *size cut down to what is contiguous there. */
static uint8_t *
translate(const struct eu_memory *memory, uint64_t address, uint64_t *size,
          bool write)
{
   const struct eu_mapping *mapping =
      eu_find_mapping(memory, address & ADDRESS_MASK);
   if (!mapping || (write && mapping->read_only))
      return NULL;

   uint64_t offset = (address & ADDRESS_MASK) - mapping->address;
   *size = MIN2(*size, mapping->size - offset);
   return mapping->host + offset;
}

bool
sim_memory_read(const struct eu_memory *memory, uint64_t address, void *data,
                uint64_t size, struct eu_fault *fault)
{
   for (uint64_t done = 0, step; done < size; done += step) {
      step = size - done;
      const uint8_t *host = translate(memory, address + done, &step, false);

      if (!host) {
         return SIM_FAIL(fault, STRAY_ACCESS,
                         "a read of 0x%" PRIx64 ", which is not mapped",
                         address + done);
      }
      memcpy((uint8_t *)data + done, host, step);
   }
   return true;
}

bool
sim_memory_write(const struct eu_memory *memory, uint64_t address,
                 const void *data, uint64_t size, struct eu_fault *fault)
{
   for (uint64_t done = 0, step; done < size; done += step) {
      step = size - done;
      uint8_t *host = translate(memory, address + done, &step, true);

      if (!host) {
         return SIM_FAIL(fault, STRAY_ACCESS,
                         "a write to 0x%" PRIx64 ", which is %s",
                         address + done,
                         sim_memory_is_mapped(memory, address + done, 1)
                            ? "read-only, or lacks EXEC_OBJECT_WRITE"
                            : "not mapped");
      }
      memcpy(host, (const uint8_t *)data + done, step);
   }
   return true;
}

bool
sim_heap_read(const struct eu_memory *memory, struct eu_heap heap,
              uint64_t offset, void *data, uint64_t size,
              struct eu_fault *fault)
{
   SIM_REQUIRE(!size || offset + size <= heap.size, fault, HEAP_SIZE,
               "offset 0x%" PRIx64 " passes its heap's bound of 0x%" PRIx64,
               offset + size - 1, heap.size);
   return sim_memory_read(memory, heap.base + offset, data, size, fault);
}

bool
sim_memory_is_mapped(const struct eu_memory *memory, uint64_t address,
                     uint64_t size)
{
   for (uint64_t done = 0, step; done < size; done += step) {
      step = size - done;
      if (!translate(memory, address + done, &step, false))
         return false;
   }
   return true;
}
