/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * GEM buffers. A job holds its buffers until it has ended, so one that loses
 * its last reference is idle, and both it and its address can be used again at
 * once. A few are kept for that, since making one takes several system calls;
 * but not one that others know as a dma-buf.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "common/intel_gem.h"
#include "cruller_winsys.h"
#include "drm-uapi/i915_drm.h"
#include "util/hash_table.h"
#include "util/u_inlines.h"

#define MAX_IDLE_BOS   128
#define MAX_IDLE_BYTES (64 << 20)

/* The address is followed by a free page, so that an overrun is seen as one. */
static uint64_t
address_range(const struct cruller_bo *bo)
{
   return bo->size + CRULLER_PAGE_SIZE;
}

static struct util_vma_heap *
heap_of(struct cruller_winsys *ws, uint64_t address)
{
   return address >> 32 ? &ws->high_heap : &ws->low_heap;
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

   /* New SVM needs an address that is free for the CPU and the GPU at once. */
   simple_mtx_lock(&ws->memory_lock);
   if (!ws->relocates && bo->address) {
      util_vma_heap_free(heap_of(ws, bo->address), bo->address,
                         address_range(bo));
   }
   if (bo->map && bo->flags & CRULLER_BO_SVM)
      munmap(bo->map, address_range(bo));
   simple_mtx_unlock(&ws->memory_lock);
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
         found->has_landed = false;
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
   if (bo->flags & CRULLER_BO_UNMAPPED)
      return true;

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

/* The caller holds the memory lock. Where the GPU has fewer addresses than the
 * process, this is the highest free one, far from the program and its heap.
 */
static void *
suggest_svm_address(const struct cruller_bo *bo)
{
   struct cruller_winsys *ws = bo->ws;

   if (ws->devinfo.gtt_size >> 47)
      return NULL;

   struct util_vma_heap *heap = heap_of(ws, ws->devinfo.gtt_size - 1);
   heap->alloc_high = true;
   const uint64_t address =
      util_vma_heap_alloc(heap, address_range(bo), CRULLER_PAGE_SIZE);
   heap->alloc_high = false;

   if (address)
      util_vma_heap_free(heap, address, address_range(bo));
   return (void *)(uintptr_t)address;
}

struct cruller_bo *
cruller_bo_create_svm(struct cruller_winsys *ws, uint64_t size)
{
   struct cruller_bo *bo = new_bo(ws, align64(size, CRULLER_PAGE_SIZE),
                                  CRULLER_BO_USER_MEMORY | CRULLER_BO_SVM);
   if (!bo)
      return NULL;

   simple_mtx_lock(&ws->memory_lock);
   void *map = mmap(suggest_svm_address(bo), address_range(bo),
                    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

   /* Something of the process's is there already. */
   if (map != MAP_FAILED && (uintptr_t)map >= ws->devinfo.gtt_size) {
      munmap(map, address_range(bo));
      map = mmap(NULL, address_range(bo), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
   }

   const uint64_t address = (uintptr_t)map;

   if (map != MAP_FAILED) {
      bo->map = map;
      if (util_vma_heap_alloc_addr(heap_of(ws, address), address,
                                   address_range(bo)))
         bo->address = address;
   }
   simple_mtx_unlock(&ws->memory_lock);

   if (bo->address && create_userptr_object(bo))
      return bo;

   destroy_bo(bo);
   return NULL;
}

static void *
shared_key(uint32_t handle)
{
   return (void *)(uintptr_t)handle;
}

/* The caller of these two holds the shared lock. */
static bool
make_shared(struct cruller_bo *bo)
{
   if (!_mesa_hash_table_insert(bo->ws->shared_bos, shared_key(bo->handle), bo))
      return false;

   p_atomic_set(&bo->is_shared, true);
   return true;
}

static struct cruller_bo *
import_bo(struct cruller_winsys *ws, int fd)
{
   uint32_t handle;

   if (drmPrimeFDToHandle(ws->fd, fd, &handle))
      return NULL;

   const struct hash_entry *known =
      _mesa_hash_table_search(ws->shared_bos, shared_key(handle));
   if (known)
      return cruller_bo_ref(known->data);

   const off_t size = lseek(fd, 0, SEEK_END);
   struct cruller_bo *bo =
      size > 0 ? new_bo(ws, size, CRULLER_BO_UNMAPPED) : NULL;
   if (!bo) {
      drmCloseBufferHandle(ws->fd, handle);
      return NULL;
   }

   bo->handle = handle;
   if (assign_address(bo) && make_shared(bo))
      return bo;

   destroy_bo(bo);
   return NULL;
}

struct cruller_bo *
cruller_bo_import(struct cruller_winsys *ws, int fd)
{
   simple_mtx_lock(&ws->shared_lock);
   struct cruller_bo *bo = import_bo(ws, fd);
   simple_mtx_unlock(&ws->shared_lock);
   return bo;
}

/* An interrupted call overwrites its arguments, so intel_ioctl() will not do.
 */
static bool
set_tiling(const struct cruller_bo *bo, uint32_t i915_tiling,
           uint32_t row_pitch)
{
   for (;;) {
      struct drm_i915_gem_set_tiling tiling = {bo->handle, i915_tiling,
                                               row_pitch};

      if (!ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_SET_TILING, &tiling))
         return true;
      if (errno != EINTR && errno != EAGAIN)
         return false;
   }
}

int
cruller_bo_export(struct cruller_bo *bo, uint32_t i915_tiling,
                  uint32_t row_pitch)
{
   struct cruller_winsys *ws = bo->ws;
   int fd;

   if (bo->flags & CRULLER_BO_USER_MEMORY)
      return -1;

   simple_mtx_lock(&ws->shared_lock);
   const bool ready =
      bo->is_shared ||
      (set_tiling(bo, i915_tiling, row_pitch) && make_shared(bo));
   simple_mtx_unlock(&ws->shared_lock);

   return ready && !drmPrimeHandleToFD(ws->fd, bo->handle,
                                       DRM_CLOEXEC | DRM_RDWR, &fd)
             ? fd
             : -1;
}

uint32_t
cruller_bo_i915_tiling(const struct cruller_bo *bo)
{
   struct drm_i915_gem_get_tiling tiling = {.handle = bo->handle};

   intel_ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_GET_TILING, &tiling);
   return tiling.tiling_mode;
}

struct cruller_bo *
cruller_bo_ref(struct cruller_bo *bo)
{
   pipe_reference(NULL, &bo->reference);
   return bo;
}

static bool
unref_unless_last(struct cruller_bo *bo)
{
   for (int count = p_atomic_read(&bo->reference.count); count > 1;) {
      const int seen = p_atomic_cmpxchg(&bo->reference.count, count, count - 1);

      if (seen == count)
         return true;
      count = seen;
   }
   return false;
}

/* An import may find the buffer again until its handle is closed. */
static void
unref_shared(struct cruller_bo *bo)
{
   struct cruller_winsys *ws = bo->ws;

   simple_mtx_lock(&ws->shared_lock);
   if (pipe_reference(&bo->reference, NULL)) {
      _mesa_hash_table_remove_key(ws->shared_bos, shared_key(bo->handle));
      destroy_bo(bo);
   }
   simple_mtx_unlock(&ws->shared_lock);
}

void
cruller_bo_unref(struct cruller_bo *bo)
{
   if (!bo || unref_unless_last(bo))
      return;
   if (p_atomic_read(&bo->is_shared)) {
      unref_shared(bo);
      return;
   }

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
