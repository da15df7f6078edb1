/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * GEM objects, and the CPU's access to them.
 *
 * A buffer is shared anonymous memory, and a map of it is a second mapping of
 * the same pages. So a map outlives its handle, as it does in the kernel, and
 * no buffer costs a file descriptor.
 */

#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

/* An offset for mmap() holds a handle, a kind of map, and a place within. */
#define OFFSET_KIND_SHIFT   36
#define OFFSET_HANDLE_SHIFT 39
#define MAX_BUFFER_SIZE     (1ull << OFFSET_KIND_SHIFT)

#define MAX_TILED_STRIDE (256 * 1024)

#define LOOKUP(buffer, file, handle)                                           \
   struct sim_buffer *buffer = sim_handles_get(&(file)->buffers, handle);      \
   if (!(buffer))                                                              \
   return -ENOENT

static struct sim_buffer *
new_buffer(const struct sim_buffer *initial)
{
   struct sim_buffer *buffer = malloc(sizeof(*buffer));

   if (buffer) {
      *buffer = *initial;
      buffer->references = 1;
   }
   return buffer;
}

int
sim_buffer_create(const struct sim_device *device, uint64_t size,
                  struct sim_buffer **result)
{
   if (size == 0)
      return -EINVAL;
   if (size > MAX_BUFFER_SIZE)
      return -E2BIG;
   if (size / SIM_PAGE_SIZE > (uint64_t)sysconf(_SC_PHYS_PAGES) ||
       sim_fault_strikes(SIM_FAULT_ENOMEM_CREATE))
      return -ENOMEM;

   size = align64(size, SIM_PAGE_SIZE);
   const struct sim_buffer buffer = {
      .host = mmap(NULL, size, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      .size = size,
      .device = device,
      .caching = device && device->gpu->has_llc ? I915_CACHING_CACHED
                                                : I915_CACHING_NONE,
   };
   if (buffer.host == MAP_FAILED)
      return -ENOMEM;

   *result = new_buffer(&buffer);
   if (*result)
      return 0;

   munmap(buffer.host, size);
   return -ENOMEM;
}

static int
create_buffer(struct sim_file *file, __u64 *size, uint32_t *handle)
{
   struct sim_buffer *buffer;

   int result = sim_buffer_create(file->device, *size, &buffer);
   if (result)
      return result;

   *size = buffer->size;
   *handle = sim_handles_add(&file->buffers, buffer);
   return 0;
}

/* Whether i915 holds its pages, and so can map them for the CPU. */
static bool
has_own_pages(const struct sim_file *file, const struct sim_buffer *buffer)
{
   return !buffer->userptr && buffer->device == file->device;
}

int
sim_ioctl_gem_create(struct sim_file *file, struct drm_i915_gem_create *args)
{
   return create_buffer(file, &args->size, &args->handle);
}

int
sim_ioctl_gem_create_ext(struct sim_file *file,
                         struct drm_i915_gem_create_ext *args)
{
   if (args->flags)
      return -EINVAL;

   /* System memory is the one choice that an extension could make. */
   if (args->extensions) {
      const struct drm_i915_gem_create_ext_memory_regions *regions =
         sim_user_pointer(args->extensions, sizeof(*regions));
      if (!regions)
         return -EFAULT;
      if (regions->base.name != I915_GEM_CREATE_EXT_MEMORY_REGIONS ||
          regions->base.next_extension || regions->num_regions != 1)
         return -EINVAL;

      const struct drm_i915_gem_memory_class_instance *region =
         sim_user_pointer(regions->regions, sizeof(*region));
      if (!region)
         return -EFAULT;
      if (region->memory_class != I915_MEMORY_CLASS_SYSTEM)
         return -EINVAL;
   }
   return create_buffer(file, &args->size, &args->handle);
}

int
sim_ioctl_gem_userptr(struct sim_file *file, struct drm_i915_gem_userptr *args)
{
   const uint32_t known =
      I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_PROBE;

   if (args->flags & ~known)
      return -EINVAL;
   if (args->user_size > MAX_BUFFER_SIZE)
      return -E2BIG;
   if (!args->user_size || (args->user_ptr | args->user_size) % SIM_PAGE_SIZE)
      return -EINVAL;
   if (args->user_ptr > (1ull << 47) - args->user_size)
      return -EFAULT;
   if (args->flags & I915_USERPTR_UNSYNCHRONIZED)
      return -ENODEV;
   if ((args->flags & I915_USERPTR_READ_ONLY) &&
       !file->device->gpu->has_read_only_pages)
      return -ENODEV;
   if ((args->flags & I915_USERPTR_PROBE) &&
       !sim_user_pointer(args->user_ptr, args->user_size))
      return -EFAULT;

   struct sim_buffer *buffer = new_buffer(&(struct sim_buffer){
      .host = (uint8_t *)(uintptr_t)args->user_ptr,
      .size = args->user_size,
      .device = file->device,
      .userptr = true,
      .read_only = args->flags & I915_USERPTR_READ_ONLY,
      .caching = I915_CACHING_CACHED,
   });
   if (!buffer)
      return -ENOMEM;

   args->handle = sim_handles_add(&file->buffers, buffer);
   return 0;
}

/* Fails where get_user_pages() would, so that the GPU never takes a signal. */
int
sim_buffer_check_pages(struct sim_buffer *buffer)
{
   if (!buffer->userptr)
      return 0;

   if (buffer->pages_checked) {
      buffer->pages_checked =
         sim_user_pointer((uintptr_t)buffer->host, buffer->size) != NULL;
   } else {
      buffer->pages_checked =
         madvise(buffer->host, buffer->size,
                 buffer->read_only ? MADV_POPULATE_READ
                                   : MADV_POPULATE_WRITE) == 0;
   }
   return buffer->pages_checked ? 0 : -EFAULT;
}

void
sim_buffer_unref(struct sim_buffer *buffer)
{
   if (--buffer->references)
      return;

   while (buffer->placements.size) {
      const struct sim_placement *first = buffer->placements.data;
      sim_space_evict(first->space, buffer);
   }
   util_dynarray_fini(&buffer->placements);
   sim_view_destroy(buffer);
   if (!buffer->userptr)
      munmap(buffer->host, buffer->size);
   free(buffer);
}

int
sim_ioctl_gem_close(struct sim_file *file, struct drm_gem_close *args)
{
   struct sim_buffer *buffer = sim_handles_remove(&file->buffers, args->handle);
   if (!buffer)
      return -EINVAL;

   /* We cannot pin the user's pages, which may be about to go. */
   if (buffer->userptr)
      sim_request_wait(buffer->last_use);
   sim_buffer_unref(buffer);
   return 0;
}

int
sim_map_again(uint8_t *pages, void **address, size_t size, int protection,
              bool fixed)
{
   void *map = mremap(pages, 0, size,
                      MREMAP_MAYMOVE | (fixed ? MREMAP_FIXED : 0), *address);
   if (map == MAP_FAILED)
      return -errno;

   mprotect(map, size, protection);
   *address = map;
   return 0;
}

int
sim_ioctl_gem_mmap(struct sim_file *file, struct drm_i915_gem_mmap *args)
{
   if (args->flags & ~(uint64_t)I915_MMAP_WC)
      return -EINVAL;

   LOOKUP(buffer, file, args->handle);
   if (!has_own_pages(file, buffer))
      return -ENXIO;
   if (!sim_buffer_holds(buffer, args->offset, args->size))
      return -EINVAL;

   void *address = NULL;
   int result = sim_map_again(buffer->host + args->offset, &address, args->size,
                              PROT_READ | PROT_WRITE, false);
   buffer->mapped_write_back |= !(args->flags & I915_MMAP_WC);
   args->addr_ptr = (uintptr_t)address;
   return result;
}

int
sim_ioctl_gem_mmap_offset(struct sim_file *file,
                          struct drm_i915_gem_mmap_offset *args)
{
   if (args->extensions || args->flags > I915_MMAP_OFFSET_FIXED)
      return -EINVAL;

   LOOKUP(buffer, file, args->handle);
   if (!has_own_pages(file, buffer) || args->flags == I915_MMAP_OFFSET_FIXED)
      return -ENODEV;

   args->offset = (uint64_t)args->handle << OFFSET_HANDLE_SHIFT |
                  args->flags << OFFSET_KIND_SHIFT;
   return 0;
}

int
sim_buffer_mmap(struct sim_file *file, void **address, size_t size,
                int protection, int flags, uint64_t offset)
{
   struct sim_buffer *buffer =
      sim_handles_get(&file->buffers, offset >> OFFSET_HANDLE_SHIFT);
   unsigned kind = (offset >> OFFSET_KIND_SHIFT) & 7;

   /* DRM finds an object by its exact start. */
   if (!buffer || !has_own_pages(file, buffer) || offset % MAX_BUFFER_SIZE ||
       size > buffer->size || !(flags & MAP_SHARED))
      return -EINVAL;

   if (kind == I915_MMAP_OFFSET_GTT) {
      int result = sim_view_create(buffer);
      if (result)
         return result;
   }
   buffer->mapped_write_back |= kind == I915_MMAP_OFFSET_WB;
   return sim_map_again(kind == I915_MMAP_OFFSET_GTT ? buffer->view
                                                     : buffer->host,
                        address, size, protection, flags & MAP_FIXED);
}

static int
transfer(struct sim_file *file, uint32_t handle, uint64_t offset, uint64_t size,
         uint64_t pointer, bool write)
{
   if (!size)
      return 0;

   void *data = sim_user_pointer(pointer, size);
   if (!data)
      return -EFAULT;

   LOOKUP(buffer, file, handle);
   if (!sim_buffer_holds(buffer, offset, size) || buffer->userptr)
      return -EINVAL;

   sim_request_wait(write ? buffer->last_use : buffer->last_write);
   sim_view_reconcile(buffer);
   if (write) {
      memmove(buffer->host + offset, data, size);
      sim_view_reconcile(buffer);
   } else {
      memmove(data, buffer->host + offset, size);
   }
   return 0;
}

int
sim_ioctl_gem_pread(struct sim_file *file, struct drm_i915_gem_pread *args)
{
   return transfer(file, args->handle, args->offset, args->size, args->data_ptr,
                   false);
}

int
sim_ioctl_gem_pwrite(struct sim_file *file, struct drm_i915_gem_pwrite *args)
{
   return transfer(file, args->handle, args->offset, args->size, args->data_ptr,
                   true);
}

int
sim_ioctl_gem_set_domain(struct sim_file *file,
                         struct drm_i915_gem_set_domain *args)
{
   const uint32_t cpu_domains =
      I915_GEM_DOMAIN_CPU | I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC;

   if (((args->read_domains | args->write_domain) & ~cpu_domains) ||
       (args->write_domain && args->read_domains != args->write_domain))
      return -EINVAL;
   if (!args->read_domains)
      return 0;

   LOOKUP(buffer, file, args->handle);
   sim_request_wait(args->write_domain ? buffer->last_use : buffer->last_write);
   sim_view_reconcile(buffer);
   buffer->domain_managed |= args->read_domains == I915_GEM_DOMAIN_CPU;
   return sim_buffer_check_pages(buffer);
}

int
sim_ioctl_gem_sw_finish(struct sim_file *file,
                        struct drm_i915_gem_sw_finish *args)
{
   return sim_handles_get(&file->buffers, args->handle) ? 0 : -ENOENT;
}

int
sim_ioctl_gem_set_caching(struct sim_file *file,
                          struct drm_i915_gem_caching *args)
{
   if (args->caching > I915_CACHING_DISPLAY)
      return -EINVAL;

   LOOKUP(buffer, file, args->handle);
   if (buffer->userptr)
      return args->caching == I915_CACHING_CACHED ? 0 : -ENXIO;

   sim_request_wait(buffer->last_use);
   buffer->caching = args->caching == I915_CACHING_CACHED ? I915_CACHING_CACHED
                                                          : I915_CACHING_NONE;
   return 0;
}

int
sim_ioctl_gem_get_caching(struct sim_file *file,
                          struct drm_i915_gem_caching *args)
{
   LOOKUP(buffer, file, args->handle);
   args->caching = buffer->caching;
   return 0;
}

static uint32_t
swizzle_mode(const struct sim_gpu *gpu, uint32_t tiling)
{
   if (tiling == I915_TILING_NONE || !sim_gpu_swizzles(gpu))
      return I915_BIT_6_SWIZZLE_NONE;
   return tiling == I915_TILING_X ? I915_BIT_6_SWIZZLE_9_10
                                  : I915_BIT_6_SWIZZLE_9;
}

int
sim_ioctl_gem_set_tiling(struct sim_file *file,
                         struct drm_i915_gem_set_tiling *args)
{
   LOOKUP(buffer, file, args->handle);
   if (!has_own_pages(file, buffer))
      return -ENXIO;

   if (args->tiling_mode == I915_TILING_NONE) {
      args->stride = 0;
   } else if (args->tiling_mode > I915_TILING_Y || !args->stride ||
              args->stride > MAX_TILED_STRIDE ||
              args->stride % (args->tiling_mode == I915_TILING_X ? 512 : 128)) {
      return -EINVAL;
   }

   sim_view_reconcile(buffer);
   buffer->tiling = args->tiling_mode;
   buffer->stride = args->stride;
   sim_view_reconcile(buffer);
   args->swizzle_mode = swizzle_mode(file->device->gpu, buffer->tiling);
   return 0;
}

int
sim_ioctl_gem_get_tiling(struct sim_file *file,
                         struct drm_i915_gem_get_tiling *args)
{
   LOOKUP(buffer, file, args->handle);
   args->tiling_mode =
      buffer->device == file->device ? buffer->tiling : I915_TILING_NONE;
   args->swizzle_mode = swizzle_mode(file->device->gpu, args->tiling_mode);
   args->phys_swizzle_mode = args->swizzle_mode;
   return 0;
}

int
sim_ioctl_gem_madvise(struct sim_file *file, struct drm_i915_gem_madvise *args)
{
   if (args->madv != I915_MADV_WILLNEED && args->madv != I915_MADV_DONTNEED)
      return -EINVAL;

   args->retained = true;
   return sim_handles_get(&file->buffers, args->handle) ? 0 : -ENOENT;
}

int
sim_ioctl_gem_busy(struct sim_file *file, struct drm_i915_gem_busy *args)
{
   LOOKUP(buffer, file, args->handle);

   /* The upper half has a bit for each class of engine that reads it. */
   args->busy = sim_request_poll(buffer->last_use)
                   ? 0
                   : 1 << 16 | (buffer->last_write == buffer->last_use);
   return 0;
}

int
sim_ioctl_gem_wait(struct sim_file *file, struct drm_i915_gem_wait *args)
{
   if (args->flags)
      return -EINVAL;

   LOOKUP(buffer, file, args->bo_handle);
   if (args->timeout_ns == 0)
      return sim_request_poll(buffer->last_use) ? 0 : -ETIME;

   sim_request_wait(buffer->last_use);
   return 0;
}
