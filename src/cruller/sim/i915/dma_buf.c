/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * dma-bufs: PRIME's two ioctls, the system heap, and what can be done with the
 * file that they give.
 *
 * A dma-buf and every handle to it share one sim_buffer, and so its fences.
 * Requests run in the order of submission, which meets those of the GPU; the
 * CPU must ask.
 */

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/mman.h>

#include "drm-uapi/dma-buf.h"
#include "i915.h"
#include "internal.h"

static void
release_dma_buf(void *object)
{
   pthread_mutex_lock(&sim_i915_lock);
   sim_buffer_unref(object);
   pthread_mutex_unlock(&sim_i915_lock);
}

/* A file descriptor, or a negative errno. */
static int
export_buffer(struct sim_buffer *buffer, int flags)
{
   const struct sim_descriptor descriptor = {
      .kind = SIM_DESCRIPTOR_DMA_BUF,
      .object = buffer,
      .release = release_dma_buf,
   };

   int fd = sim_descriptor_open(&descriptor, flags & O_CLOEXEC);
   if (fd < 0)
      return -errno;

   /* Later exports share the first one's file, and so its mode. */
   if (!buffer->exported)
      buffer->exported_writable = (flags & O_ACCMODE) == O_RDWR;
   buffer->exported = true;
   buffer->references++;
   return fd;
}

int
sim_ioctl_prime_export(struct sim_file *file, struct drm_prime_handle *args)
{
   if (args->flags & ~(DRM_CLOEXEC | DRM_RDWR))
      return -EINVAL;

   struct sim_buffer *buffer = sim_handles_get(&file->buffers, args->handle);
   if (!buffer)
      return -ENOENT;
   if (buffer->userptr)
      return -EINVAL;

   args->fd = export_buffer(buffer, (int)args->flags);
   return MIN2(args->fd, 0);
}

int
sim_ioctl_prime_import(struct sim_file *file, struct drm_prime_handle *args)
{
   const struct sim_descriptor *descriptor = sim_descriptor_find(args->fd);

   if (!descriptor || descriptor->kind != SIM_DESCRIPTOR_DMA_BUF)
      return fcntl(args->fd, F_GETFD) < 0 ? -EBADF : -EINVAL;

   /* A file has one handle for a buffer, which the first GEM_CLOSE ends. */
   struct sim_buffer *buffer = descriptor->object;
   args->handle = sim_handles_find(&file->buffers, buffer);
   if (!args->handle) {
      args->handle = sim_handles_add(&file->buffers, buffer);
      buffer->references++;
   }
   return 0;
}

int
sim_dma_heap_ioctl(uint32_t request, void *argument)
{
   struct dma_heap_allocation_data *args = argument;
   struct sim_buffer *buffer;

   if (request != DMA_HEAP_IOCTL_ALLOC || args->fd || args->heap_flags ||
       (args->fd_flags & ~DMA_HEAP_VALID_FD_FLAGS))
      return -EINVAL;

   int result = sim_buffer_create(NULL, args->len, &buffer);
   if (result)
      return result;

   result = export_buffer(buffer, (int)args->fd_flags);
   sim_buffer_unref(buffer);
   args->fd = MAX2(result, 0);
   return MIN2(result, 0);
}

/* A reader waits for the writers, and a writer for everyone. */
static uint64_t
fence_for(const struct sim_buffer *buffer, uint64_t flags)
{
   return flags & DMA_BUF_SYNC_WRITE ? buffer->last_use : buffer->last_write;
}

static int
synchronize(struct sim_buffer *buffer, const struct dma_buf_sync *args)
{
   if ((args->flags & ~DMA_BUF_SYNC_VALID_FLAGS_MASK) ||
       !(args->flags & DMA_BUF_SYNC_RW))
      return -EINVAL;

   if (!(args->flags & DMA_BUF_SYNC_END)) {
      sim_request_wait(fence_for(buffer, args->flags));
      buffer->domain_managed = true;
   }
   sim_view_reconcile(buffer);
   return 0;
}

static int
export_fence(const struct sim_buffer *buffer,
             struct dma_buf_export_sync_file *args)
{
   if (!args->flags || (args->flags & ~DMA_BUF_SYNC_RW))
      return -EINVAL;

   args->fd = sim_request_export(fence_for(buffer, args->flags));
   return MIN2(args->fd, 0);
}

/* A sync file has always signalled, so it adds nothing to wait for. */
static int
import_fence(const struct dma_buf_import_sync_file *args)
{
   const struct sim_descriptor *fence = sim_descriptor_find(args->fd);

   return args->flags && !(args->flags & ~DMA_BUF_SYNC_RW) && fence &&
                fence->kind == SIM_DESCRIPTOR_SYNC_FILE
             ? 0
             : -EINVAL;
}

int
sim_dma_buf_ioctl(struct sim_buffer *buffer, uint32_t request, void *argument)
{
   switch (request) {
   case DMA_BUF_IOCTL_SYNC:
      return synchronize(buffer, argument);
   case DMA_BUF_IOCTL_EXPORT_SYNC_FILE:
      return export_fence(buffer, argument);
   case DMA_BUF_IOCTL_IMPORT_SYNC_FILE:
      return import_fence(argument);
   default:
      return -ENOTTY;
   }
}

int
sim_dma_buf_mmap(struct sim_buffer *buffer, void **address, size_t size,
                 int protection, int flags, uint64_t offset)
{
   if (offset % SIM_PAGE_SIZE || !sim_buffer_holds(buffer, offset, size) ||
       !(flags & MAP_SHARED))
      return -EINVAL;
   if ((protection & PROT_WRITE) && !buffer->exported_writable)
      return -EACCES;

   buffer->mapped_write_back = true;
   return sim_map_again(buffer->host + offset, address, size, protection,
                        flags & MAP_FIXED);
}

int64_t
sim_i915_seek(const struct sim_descriptor *descriptor, int64_t offset,
              int whence)
{
   if (descriptor->kind != SIM_DESCRIPTOR_DMA_BUF)
      return -ESPIPE;
   if (offset || (whence != SEEK_SET && whence != SEEK_END))
      return -EINVAL;

   const struct sim_buffer *buffer = descriptor->object;
   return whence == SEEK_END ? (int64_t)buffer->size : 0;
}
