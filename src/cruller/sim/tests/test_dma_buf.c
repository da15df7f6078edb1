/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * PRIME and dma-bufs. What is expected is what drm_prime.c, dma-buf.c and
 * i915_gem_dmabuf.c do.
 */

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "drm-uapi/dma-buf.h"
#include "rig.h"

#define SIZE 8192

#define IOCTL(fd, name, type, ...)                                             \
   (ioctl(fd, name, &(struct type){__VA_ARGS__}) ? errno : 0)

static int export(const struct rig *rig, uint32_t handle, uint32_t flags)
{
   int fd = -1;

   CHECK_EQ(drmPrimeHandleToFD(rig->fd, handle, flags, &fd), 0);
   return fd;
}

static uint32_t
import(int device, int fd)
{
   uint32_t handle = 0;

   CHECK_EQ(drmPrimeFDToHandle(device, fd, &handle), 0);
   return handle;
}

static uint32_t *
map(int fd, int protection)
{
   return mmap(NULL, SIZE, protection, MAP_SHARED, fd, 0);
}

static void
test_handles(struct rig *rig)
{
   const struct rig_buffer buffer = rig_buffer(rig, SIZE);
   const int other = open("/dev/dri/renderD128", O_RDWR);
   const int fd = export(rig, buffer.handle, DRM_CLOEXEC);
   const uint32_t handle = import(other, fd);

   CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
   CHECK_EQ(lseek(fd, 0, SEEK_END), SIZE);
   CHECK_EQ(lseek(fd, 0, SEEK_SET), 0);
   CHECK(lseek(fd, 1, SEEK_SET) < 0 && errno == EINVAL);
   CHECK_EQ(import(rig->fd, fd), buffer.handle);
   CHECK_EQ(import(other, export(rig, buffer.handle, 0)), handle);

   /* The tiling is the buffer's, not the handle's. */
   struct drm_i915_gem_get_tiling tiling = {.handle = handle};
   CHECK_EQ(IOCTL(rig->fd, DRM_IOCTL_I915_GEM_SET_TILING,
                  drm_i915_gem_set_tiling, buffer.handle, I915_TILING_Y, 128),
            0);
   CHECK_EQ(ioctl(other, DRM_IOCTL_I915_GEM_GET_TILING, &tiling), 0);
   CHECK_EQ(tiling.tiling_mode, I915_TILING_Y);
   CHECK_EQ(tiling.swizzle_mode,
            rig->verx10 < 80 ? I915_BIT_6_SWIZZLE_9 : I915_BIT_6_SWIZZLE_NONE);

   /* Imports are not counted, and the file outlives every handle. */
   buffer.map[5] = 55;
   munmap(buffer.map, SIZE);
   CHECK_EQ(IOCTL(other, DRM_IOCTL_GEM_CLOSE, drm_gem_close, handle), 0);
   CHECK_EQ(IOCTL(other, DRM_IOCTL_GEM_CLOSE, drm_gem_close, handle), EINVAL);
   CHECK_EQ(IOCTL(rig->fd, DRM_IOCTL_GEM_CLOSE, drm_gem_close, buffer.handle),
            0);
   CHECK(map(fd, PROT_WRITE) == MAP_FAILED && errno == EACCES);
   CHECK_EQ(map(fd, PROT_READ)[5], 55);
}

static void
test_refusals(struct rig *rig)
{
   const struct rig_buffer user =
      rig_userptr(rig, aligned_alloc(4096, 4096), 4096);

#define EXPORT(...)                                                            \
   IOCTL(rig->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, drm_prime_handle, __VA_ARGS__)
#define IMPORT(...)                                                            \
   IOCTL(rig->fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle, __VA_ARGS__)

   CHECK_EQ(EXPORT(.handle = 99), ENOENT);
   CHECK_EQ(EXPORT(.handle = user.handle), EINVAL);
   CHECK_EQ(EXPORT(.handle = rig->data.handle, .flags = O_APPEND), EINVAL);
   CHECK_EQ(IMPORT(.fd = -1), EBADF);
   CHECK_EQ(IMPORT(.fd = rig->fd), EINVAL);
   CHECK_EQ(IMPORT(.fd = STDERR_FILENO), EINVAL);

   const int fd = export(rig, rig->data.handle, DRM_RDWR);
   CHECK_EQ(IOCTL(fd, DMA_BUF_IOCTL_SYNC, dma_buf_sync, 0), EINVAL);
   CHECK(mmap(NULL, rig->data.size + 1, PROT_READ, MAP_SHARED, fd, 0) ==
         MAP_FAILED);
}

/* The GPU reaches another exporter's buffer, but i915 will not map it. */
static void
test_heap(struct rig *rig)
{
   struct dma_heap_allocation_data request = {.len = SIZE, .fd_flags = O_RDWR};

   CHECK_EQ(ioctl(open("/dev/dma_heap/system", O_RDWR), DMA_HEAP_IOCTL_ALLOC,
                  &request),
            0);

   const int fd = (int)request.fd;
   const uint32_t handle = import(rig->fd, fd);
   const struct rig_buffer place = rig_buffer(rig, SIZE);
   const uint32_t *words = map(fd, PROT_READ | PROT_WRITE);

   CHECK_EQ(IOCTL(rig->fd, DRM_IOCTL_I915_GEM_MMAP, drm_i915_gem_mmap,
                  .handle = handle, .size = SIZE),
            ENXIO);

   setenv("CRULLER_SIM_FAULT", "late", true);
   rig->objects[rig->num_objects - 1].handle = handle;
   rig_store(rig, place.address + 4, 7);
   struct drm_i915_gem_execbuffer2 args = rig_end(rig);
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_EXECBUFFER2, &args), 0);

   CHECK_EQ(words[1], 0);
   CHECK_EQ(IOCTL(fd, DMA_BUF_IOCTL_SYNC, dma_buf_sync, DMA_BUF_SYNC_READ), 0);
   CHECK_EQ(words[1], 7);
}

static void
test_sync_files(struct rig *rig)
{
   const int fd = export(rig, rig->data.handle, 0);
   struct dma_buf_export_sync_file fence = {.flags = DMA_BUF_SYNC_READ};

   setenv("CRULLER_SIM_FAULT", "late", true);
   rig_store(rig, rig->data.address, 9);
   struct drm_i915_gem_execbuffer2 args = rig_end(rig);
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_EXECBUFFER2, &args), 0);

   CHECK(rig->data.map[0] != 9);
   CHECK_EQ(ioctl(fd, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &fence), 0);
   CHECK_EQ(rig->data.map[0], 9);
   CHECK_EQ(IOCTL(fd, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, dma_buf_import_sync_file,
                  DMA_BUF_SYNC_WRITE, fence.fd),
            0);
   CHECK_EQ(IOCTL(fd, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, dma_buf_import_sync_file,
                  DMA_BUF_SYNC_WRITE, fd),
            EINVAL);
}

int
main(void)
{
   setenv("CRULLER_SIM_RULES", "strict", true);
   rig_run_each("handles", "hsw skl", test_handles);
   rig_run_each("refusals", "skl", test_refusals);
   rig_run_each("heap", "hsw skl", test_heap);
   rig_run_each("sync files", "skl", test_sync_files);
   return test_result();
}
