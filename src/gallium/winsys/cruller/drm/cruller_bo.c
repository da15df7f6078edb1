/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * GEM buffers. A job holds its buffers until it has ended, so one that loses
 * its last reference is idle, and both it and its address can be used again at
 * once. A few are kept for that, since making one takes several system calls.
 */

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/intel_gem.h"
#include "cruller_winsys.h"
#include "drm-uapi/i915_drm.h"
#include "util/u_inlines.h"

#define MAX_IDLE_BOS   128
#define MAX_IDLE_BYTES (64 << 20)

/* The address is followed by a free page, so that an overrun is seen as one. */
static uint64_t
address_range(const struct cruller_bo *bo)
{
   return bo->size + CRULLER_PAGE_SIZE;
}

static bool
assign_address(struct cruller_bo *bo)
{
   struct cruller_winsys *ws = bo->ws;

   if (ws->relocates)
      return true;

   simple_mtx_lock(&ws->memory_lock);
   if (!(bo->flags & CRULLER_BO_LOW)) {
      bo->address = util_vma_heap_alloc(&ws->high_heap, address_range(bo),
                                        CRULLER_PAGE_SIZE);
   }
   if (!bo->address) {
      bo->address = util_vma_heap_alloc(&ws->low_heap, address_range(bo),
                                        CRULLER_PAGE_SIZE);
   }
   simple_mtx_unlock(&ws->memory_lock);
   return bo->address != 0;
}

static void
destroy_bo(struct cruller_bo *bo)
{
   struct cruller_winsys *ws = bo->ws;
   struct drm_gem_close gem_close = {.handle = bo->handle};

   if (bo->map && !(bo->flags & CRULLER_BO_USER_MEMORY))
      munmap(bo->map, bo->size);
   if (bo->handle)
      intel_ioctl(ws->fd, DRM_IOCTL_GEM_CLOSE, &gem_close);

   if (!ws->relocates && bo->address) {
      simple_mtx_lock(&ws->memory_lock);
      util_vma_heap_free(bo->address >> 32 ? &ws->high_heap : &ws->low_heap,
                         bo->address, address_range(bo));
      simple_mtx_unlock(&ws->memory_lock);
   }
   free(bo);
}

static void
remove_idle(struct cruller_bo *bo)
{
   list_del(&bo->idle_link);
   bo->ws->num_idle_bos--;
   bo->ws->idle_bytes -= bo->size;
}

static void
trim_idle(struct cruller_winsys *ws, unsigned max_bos)
{
   struct list_head victims;

   list_inithead(&victims);
   simple_mtx_lock(&ws->memory_lock);
   while (ws->num_idle_bos > max_bos || ws->idle_bytes > MAX_IDLE_BYTES) {
      struct cruller_bo *oldest =
         list_last_entry(&ws->idle_bos, struct cruller_bo, idle_link);

      remove_idle(oldest);
      list_add(&oldest->idle_link, &victims);
   }
   simple_mtx_unlock(&ws->memory_lock);

   list_for_each_entry_safe(struct cruller_bo, bo, &victims, idle_link)
      destroy_bo(bo);
}

void
cruller_bo_free_idle(struct cruller_winsys *ws)
{
   trim_idle(ws, 0);
}

static struct cruller_bo *
take_idle(struct cruller_winsys *ws, uint64_t size, uint32_t flags)
{
   struct cruller_bo *found = NULL;

   simple_mtx_lock(&ws->memory_lock);
   list_for_each_entry(struct cruller_bo, bo, &ws->idle_bos, idle_link) {
      if (bo->size == size && bo->flags == flags) {
         found = bo;
         remove_idle(found);
         pipe_reference_init(&found->reference, 1);
         break;
      }
   }
   simple_mtx_unlock(&ws->memory_lock);
   return found;
}

static struct cruller_bo *
new_bo(struct cruller_winsys *ws, uint64_t size, uint32_t flags)
{
   struct cruller_bo *bo = calloc(1, sizeof(*bo));

   if (bo) {
      pipe_reference_init(&bo->reference, 1);
      bo->ws = ws;
      bo->size = size;
      bo->flags = flags;
   }
   return bo;
}

static bool
create_gem_object(struct cruller_bo *bo)
{
   const int fd = bo->ws->fd;
   struct drm_i915_gem_create create = {.size = bo->size};

   if (intel_ioctl(fd, DRM_IOCTL_I915_GEM_CREATE, &create))
      return false;
   bo->handle = create.handle;

   struct drm_i915_gem_caching snoop = {
      .handle = bo->handle,
      .caching = I915_CACHING_CACHED,
   };
   if (!bo->ws->devinfo.has_llc &&
       intel_ioctl(fd, DRM_IOCTL_I915_GEM_SET_CACHING, &snoop))
      return false;

   /* Every kernel keeps this call for these generations. */
   struct drm_i915_gem_mmap map = {.handle = bo->handle, .size = bo->size};
   if (intel_ioctl(fd, DRM_IOCTL_I915_GEM_MMAP, &map))
      return false;

   bo->map = (uint8_t *)(uintptr_t)map.addr_ptr;
   return true;
}

struct cruller_bo *
cruller_bo_create(struct cruller_winsys *ws, uint64_t size, uint32_t flags)
{
   size = align64(MAX2(size, 1), CRULLER_PAGE_SIZE);

   struct cruller_bo *bo = take_idle(ws, size, flags);
   if (bo)
      return bo;

   bo = new_bo(ws, size, flags);
   if (bo && !(create_gem_object(bo) && assign_address(bo))) {
      /* Leave room for the caller's next try. */
      destroy_bo(bo);
      cruller_bo_free_idle(ws);
      return NULL;
   }
   return bo;
}

static bool
create_userptr_object(struct cruller_bo *bo)
{
   struct drm_i915_gem_userptr userptr = {
      .user_ptr = (uintptr_t)bo->map,
      .user_size = bo->size,
   };

   if (intel_ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_USERPTR, &userptr))
      return false;
   bo->handle = userptr.handle;

   /* This pins the pages once, so that read-only or unmapped ones fail now
    * and not in a submission. I915_USERPTR_PROBE lets read-only ones pass.
    */
   struct drm_i915_gem_set_domain domain = {
      .handle = bo->handle,
      .read_domains = I915_GEM_DOMAIN_CPU,
   };
   return !intel_ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_SET_DOMAIN, &domain);
}

struct cruller_bo *
cruller_bo_from_user_memory(struct cruller_winsys *ws, void *memory,
                            uint64_t size)
{
   const uint32_t head_bytes = (uintptr_t)memory % CRULLER_PAGE_SIZE;
   struct cruller_bo *bo =
      new_bo(ws, align64(head_bytes + size, CRULLER_PAGE_SIZE),
             CRULLER_BO_USER_MEMORY);
   if (!bo)
      return NULL;

   bo->map = (uint8_t *)memory - head_bytes;
   bo->head_bytes = head_bytes;
   bo->tail_bytes = bo->size - head_bytes - size;
   if (!create_userptr_object(bo) || !assign_address(bo)) {
      destroy_bo(bo);
      return NULL;
   }
   return bo;
}

struct cruller_bo *
cruller_bo_ref(struct cruller_bo *bo)
{
   pipe_reference(NULL, &bo->reference);
   return bo;
}

void
cruller_bo_unref(struct cruller_bo *bo)
{
   if (!bo || !pipe_reference(&bo->reference, NULL))
      return;

   struct cruller_winsys *ws = bo->ws;

   util_dynarray_fini(&bo->relocations);
   if (bo->flags & CRULLER_BO_USER_MEMORY || bo->size > MAX_IDLE_BYTES / 2) {
      destroy_bo(bo);
      return;
   }

   simple_mtx_lock(&ws->memory_lock);
   list_add(&bo->idle_link, &ws->idle_bos);
   ws->num_idle_bos++;
   ws->idle_bytes += bo->size;
   simple_mtx_unlock(&ws->memory_lock);
   trim_idle(ws, MAX_IDLE_BOS);
}

bool
cruller_bo_add_own_address(struct cruller_bo *bo, uint32_t offset)
{
   uint64_t pointer;

   memcpy(&pointer, bo->map + offset, sizeof(pointer));
   if (bo->ws->relocates) {
      struct drm_i915_gem_relocation_entry *relocation = util_dynarray_grow(
         &bo->relocations, struct drm_i915_gem_relocation_entry, 1);
      if (!relocation)
         return false;

      *relocation = (struct drm_i915_gem_relocation_entry){
         .offset = offset,
         .delta = (uint32_t)pointer,
         .presumed_offset = bo->address,
      };
   }

   pointer += bo->address;
   memcpy(bo->map + offset, &pointer, sizeof(pointer));
   return true;
}
