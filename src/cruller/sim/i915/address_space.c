/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * GPU address spaces: which buffer lies where.
 *
 * A buffer stays where it is put until it is evicted, so that a driver's
 * presumed addresses come true as they do under i915.
 */

#include "internal.h"

struct sim_address_space *
sim_space_create(const struct sim_gpu *gpu)
{
   struct sim_address_space *space = calloc(1, sizeof(*space));

   if (space) {
      space->references = 1;
      space->size = 1ull << gpu->address_bits;
   }
   return space;
}

void
sim_space_unref(struct sim_address_space *space)
{
   if (--space->references)
      return;

   sim_space_evict_all(space);
   util_dynarray_fini(&space->placements);
   free(space);
}

const struct sim_placement *
sim_space_find(const struct sim_address_space *space,
               const struct sim_buffer *buffer)
{
   util_dynarray_foreach(&buffer->placements, struct sim_placement, placement) {
      if (placement->space == space)
         return placement;
   }
   return NULL;
}

static struct sim_placement *
end_of(const struct sim_address_space *space)
{
   return util_dynarray_end(&space->placements);
}

static struct sim_placement *
first_ending_after(const struct sim_address_space *space, uint64_t address)
{
   struct sim_placement *low = space->placements.data, *high = end_of(space);

   while (low < high) {
      struct sim_placement *middle = low + (high - low) / 2;

      if (middle->address + middle->size <= address)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

struct sim_buffer *
sim_space_occupant(const struct sim_address_space *space, uint64_t address,
                   uint64_t size)
{
   const struct sim_placement *next = first_ending_after(space, address);

   return next != end_of(space) && next->address < address + size ? next->buffer
                                                                  : NULL;
}

bool
sim_space_find_hole(const struct sim_address_space *space, uint64_t size,
                    uint64_t alignment, uint64_t low, uint64_t high,
                    uint64_t *address)
{
   const struct sim_placement *next = first_ending_after(space, low);

   for (;; next++) {
      *address = align64(low, alignment);
      if (size > high || *address > high - size)
         return false;
      if (next == end_of(space) || *address + size <= next->address)
         return true;
      low = next->address + next->size;
   }
}

void
sim_space_place(struct sim_address_space *space, struct sim_buffer *buffer,
                uint64_t address, uint64_t size)
{
   const struct sim_placement placement = {space, buffer, address, size};
   const size_t index = first_ending_after(space, address) -
                        (struct sim_placement *)space->placements.data;

   util_dynarray_append(&buffer->placements, struct sim_placement, placement);
   util_dynarray_append(&space->placements, struct sim_placement, placement);

   struct sim_placement *slot =
      util_dynarray_element(&space->placements, struct sim_placement, index);
   memmove(slot + 1, slot, (end_of(space) - slot - 1) * sizeof(*slot));
   *slot = placement;
}

void
sim_space_evict(struct sim_address_space *space, struct sim_buffer *buffer)
{
   struct sim_placement *own =
      (struct sim_placement *)sim_space_find(space, buffer);
   if (!own)
      return;

   struct sim_placement *slot = first_ending_after(space, own->address);
   memmove(slot, slot + 1, (end_of(space) - slot - 1) * sizeof(*slot));
   space->placements.size -= sizeof(*slot);
   *own = util_dynarray_pop(&buffer->placements, struct sim_placement);
}

void
sim_space_evict_all(struct sim_address_space *space)
{
   while (space->placements.size)
      sim_space_evict(space, end_of(space)[-1].buffer);
}
