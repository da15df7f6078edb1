/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Maps through the GTT, which show a tiled buffer as linear.
 *
 * The aperture detiles each access. We keep a detiled copy instead, and
 * reconcile the two wherever i915 would order the CPU against the GPU. A third
 * copy tells which side has changed, so that writes through both kinds of map
 * survive.
 */

#include <sys/mman.h>

#include "internal.h"
#include "surface/tiling.h"

/* No tiling splits an aligned run of this many bytes. */
#define RUN 16

int
sim_view_create(struct sim_buffer *buffer)
{
   if (buffer->view)
      return 0;

   uint8_t *copies = mmap(NULL, 2 * buffer->size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
   if (copies == MAP_FAILED)
      return -ENOMEM;

   buffer->view = copies;
   buffer->view_base = copies + buffer->size;
   sim_view_reconcile(buffer);
   return 0;
}

void
sim_view_destroy(struct sim_buffer *buffer)
{
   if (buffer->view)
      munmap(buffer->view, 2 * buffer->size);
}

static void
merge_run(uint8_t *real, uint8_t *view, uint8_t *base)
{
   if (memcmp(view, base, RUN) == 0 && memcmp(real, base, RUN) == 0)
      return;

   for (unsigned i = 0; i < RUN; i++) {
      if (view[i] != base[i])
         real[i] = base[i] = view[i];
      else if (real[i] != base[i])
         view[i] = base[i] = real[i];
   }
}

void
sim_view_reconcile(struct sim_buffer *buffer)
{
   if (!buffer->view)
      return;

   const enum sim_tiling tiling =
      sim_tiling_for(buffer->device->gpu, buffer->tiling == I915_TILING_X,
                     buffer->tiling == I915_TILING_Y);
   const uint32_t stride = buffer->stride ? buffer->stride : SIM_PAGE_SIZE;

   for (uint64_t y = 0, row = 0; row < buffer->size; y++, row += stride) {
      for (uint64_t x = 0; x < stride && row + x < buffer->size; x += RUN) {
         uint64_t tiled = sim_tiled_offset(tiling, stride, x, y);

         if (tiled < buffer->size) {
            merge_run(buffer->host + tiled, buffer->view + row + x,
                      buffer->view_base + row + x);
         }
      }
   }
}
