/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Saves jobs for cruller-replay.
 *
 * What a job only reads is saved afterwards, when i915 has applied its
 * relocations, so that a replay can pin each buffer where it was.
 */

#include "cruller_capture.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/intel_gem.h"
#include "cruller_winsys.h"
#include "drm-uapi/i915_drm.h"
#include "util/bitscan.h"

static const char *const gpu_names[] = {
   [INTEL_PLATFORM_IVB] = "ivb", [INTEL_PLATFORM_BYT] = "byt",
   [INTEL_PLATFORM_HSW] = "hsw", [INTEL_PLATFORM_BDW] = "bdw",
   [INTEL_PLATFORM_CHV] = "chv", [INTEL_PLATFORM_SKL] = "skl",
   [INTEL_PLATFORM_BXT] = "bxt", [INTEL_PLATFORM_KBL] = "kbl",
   [INTEL_PLATFORM_GLK] = "glk", [INTEL_PLATFORM_CFL] = "cfl",
   [INTEL_PLATFORM_ICL] = "icl", [INTEL_PLATFORM_EHL] = "ehl",
};

static FILE *
create_file(const struct cruller_winsys *ws, const char *name)
{
   char path[PATH_MAX];
   const int length =
      snprintf(path, sizeof(path), "%s/%s", ws->capture_directory, name);

   return length < (int)sizeof(path) ? fopen(path, "wbe") : NULL;
}

/* A mask of EUs for each subslice of each slice. */
static void
write_fuses(const struct intel_device_info *devinfo, FILE *file)
{
   for (int slice = 0; slice < util_last_bit(devinfo->slice_masks); slice++) {
      for (int i = 0; i < (int)devinfo->max_subslices_per_slice; i++) {
         unsigned mask = 0;

         for (int eu = 0; eu < (int)devinfo->max_eus_per_subslice; eu++)
            mask |= intel_device_info_eu_available(devinfo, slice, i, eu) << eu;
         fprintf(file, "%c%x", i ? ',' : slice ? '/' : ':', mask);
      }
   }
}

static void
start_directory(const struct cruller_winsys *ws)
{
   mkdir(ws->capture_directory, 0777);

   FILE *file = create_file(ws, "gpu");
   if (file) {
      fprintf(file, "%s@%04x", gpu_names[ws->devinfo.platform],
              ws->devinfo.pci_device_id);

      /* i915 has no topology for Ivy Bridge, where Mesa's is short. */
      if (ws->devinfo.platform != INTEL_PLATFORM_IVB || ws->devinfo.gt == 1)
         write_fuses(&ws->devinfo, file);
      fputc('\n', file);
      fclose(file);
   }
}

static struct cruller_capture_buffer
describe(const struct cruller_queue *queue, const struct cruller_bo *bo)
{
   const struct drm_i915_gem_exec_object2 *objects = queue->objects.data;

   return (struct cruller_capture_buffer){
      .address = bo->address,
      .size = bo->size,
      .is_written = !!(objects[bo->index].flags & EXEC_OBJECT_WRITE),
      .is_volatile = !!(bo->flags & CRULLER_BO_VOLATILE),
   };
}

/* A page that i915 cannot read is saved as zeroes. */
static void
write_unmapped(const struct cruller_bo *bo, FILE *file)
{
   for (uint64_t offset = 0; offset < bo->size; offset += CRULLER_PAGE_SIZE) {
      uint8_t page[CRULLER_PAGE_SIZE] = {0};
      struct drm_i915_gem_pread read = {
         .handle = bo->handle,
         .offset = offset,
         .size = sizeof(page),
         .data_ptr = (uintptr_t)page,
      };

      intel_ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_PREAD, &read);
      fwrite(page, 1, sizeof(page), file);
   }
}

/* The neighbours of user memory are private, and change as the program runs. */
static void
write_buffer(const struct cruller_bo *bo, FILE *file)
{
   static const uint8_t zeroes[CRULLER_PAGE_SIZE];

   if (!bo->map) {
      write_unmapped(bo, file);
      return;
   }

   fwrite(zeroes, 1, bo->head_bytes, file);
   fwrite(bo->map + bo->head_bytes, 1,
          bo->size - bo->head_bytes - bo->tail_bytes, file);
   fwrite(zeroes, 1, bo->tail_bytes, file);
}

static void
write_contents(const struct cruller_queue *queue, FILE *file, bool written_only)
{
   util_dynarray_foreach(&queue->open->bos, struct cruller_bo *, bo) {
      const struct cruller_capture_buffer buffer = describe(queue, *bo);

      if (!buffer.is_volatile && (buffer.is_written || !written_only))
         write_buffer(*bo, file);
   }
}

static uint32_t
num_buffers(const struct cruller_queue *queue)
{
   return util_dynarray_num_elements(&queue->open->bos, struct cruller_bo *);
}

FILE *
cruller_capture_begin(struct cruller_queue *queue)
{
   struct cruller_winsys *ws = queue->ws;
   char name[64];

   if (!ws->num_captures)
      start_directory(ws);
   snprintf(name, sizeof(name), "%07d-%06u" CRULLER_CAPTURE_SUFFIX,
            (int)getpid(), ws->num_captures++);

   FILE *file = create_file(ws, name);
   if (file) {
      fseeko(
         file,
         (off_t)(sizeof(struct cruller_capture_header) +
                 num_buffers(queue) * sizeof(struct cruller_capture_buffer)),
         SEEK_SET);
      write_contents(queue, file, true);
   }
   return file;
}

void
cruller_capture_end(struct cruller_queue *queue, FILE *file,
                    uint32_t command_bytes, bool completed)
{
   const struct cruller_capture_header header = {
      .magic = CRULLER_CAPTURE_MAGIC,
      .pci_device_id = queue->ws->devinfo.pci_device_id,
      .num_buffers = num_buffers(queue),
      .command_bytes = command_bytes,
      .completed = completed,
   };

   if (!file)
      return;

   write_contents(queue, file, false);

   fseeko(file, 0, SEEK_SET);
   fwrite(&header, sizeof(header), 1, file);
   util_dynarray_foreach(&queue->open->bos, struct cruller_bo *, bo) {
      const struct cruller_capture_buffer buffer = describe(queue, *bo);

      fwrite(&buffer, sizeof(buffer), 1, file);
   }
   fclose(file);
}
