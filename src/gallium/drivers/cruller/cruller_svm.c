/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What depends on a buffer having one GPU address for life, as it has from
 * Gen8: shared virtual memory, and following a kernel's pointer on the CPU.
 */

#include "cruller_resource.h"
#include "cruller_shader.h"

struct pipe_resource *
cruller_svm_create(struct pipe_screen *screen,
                   const struct pipe_resource *templat, bool fine_grained)
{
   struct pipe_resource whole_lines = *templat;
   whole_lines.width0 = align(templat->width0, CRULLER_CACHE_LINE_BYTES);

   struct cruller_resource *resource =
      cruller_resource_lay_out(screen, &whole_lines, ISL_TILING_LINEAR, 0);
   if (!resource)
      return NULL;

   resource->is_host_memory = true;
   resource->shares_lines = fine_grained;
   return cruller_resource_place(
      resource,
      cruller_bo_create_svm(cruller_screen(screen)->ws, resource->size), 0);
}

static void *
find_bytes(const struct cruller_bo *bo, uint64_t start, uint64_t length,
           uint64_t address, uint32_t size)
{
   const uint64_t offset = address - (bo->address + start);

   return bo->map && offset <= length && size <= length - offset
             ? bo->map + start + offset
             : NULL;
}

void *
cruller_follow_pointer(const void *state, const struct cruller_launch *launch,
                       uint64_t address, uint32_t size)
{
   const struct cruller_shader *shader = state;
   void *found = shader->constants
                    ? find_bytes(shader->constants, 0,
                                 shader->program->constants_size, address, size)
                    : NULL;

   for (unsigned i = 0; !found && i < launch->num_indirect; i++) {
      const struct cruller_resource *resource =
         cruller_resource(launch->indirect[i].buffer.resource);

      found = find_bytes(resource->bo, resource->offset, resource->size,
                         address, size);
   }
   return found;
}
