/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Recognises a GPU and lays out its address space.
 */

#include "cruller_winsys.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "common/intel_gem.h"
#include "drm-uapi/i915_drm.h"
#include "util/hash_table.h"
#include "util/os_file.h"
#include "util/os_misc.h"

#define LOW_HEAP_END (1ull << 32)

/* Mesa prints a warning for a device that it does not know, so ask first. */
static bool
is_known_to_mesa(int fd)
{
   drmVersionPtr version = drmGetVersion(fd);
   const bool is_i915 = version && !strcmp(version->name, "i915");
   int pci_id;

   drmFreeVersion(version);
   if (!is_i915 || !intel_gem_get_param(fd, I915_PARAM_CHIPSET_ID, &pci_id))
      return false;

   switch (pci_id) {
#define CHIPSET(id, ...) case id:
#include "pci_ids/crocus_pci_ids.h"
#include "pci_ids/iris_pci_ids.h"
#undef CHIPSET
      return true;
   default:
      return false;
   }
}

/* Soft-pinning needs an address space that is the process's own. */
static bool
can_soft_pin(int fd)
{
   int soft_pin, ppgtt;

   return intel_gem_get_param(fd, I915_PARAM_HAS_EXEC_SOFTPIN, &soft_pin) &&
          intel_gem_get_param(fd, I915_PARAM_HAS_ALIASING_PPGTT, &ppgtt) &&
          soft_pin && ppgtt >= I915_GEM_PPGTT_FULL;
}

static void
init_heaps(struct cruller_winsys *ws)
{
   /* Below bit 47, an address is its own canonical form. */
   const uint64_t end = MIN2(ws->devinfo.gtt_size, 1ull << 47);

   /* NULL and small offsets from it reach no buffer. A state base's size is
    * at most a page short of 4 GiB.
    */
   const uint64_t start = 1 << 20;
   const uint64_t low_end = MIN2(end, LOW_HEAP_END) - CRULLER_PAGE_SIZE;

   util_vma_heap_init(&ws->low_heap, start, low_end - start);
   util_vma_heap_init(&ws->high_heap, LOW_HEAP_END,
                      end > LOW_HEAP_END ? end - LOW_HEAP_END : 0);
   ws->low_heap.alloc_high = false;
   ws->high_heap.alloc_high = false;
}

struct cruller_winsys *
cruller_winsys_create(int fd)
{
   struct intel_device_info devinfo;

   if (!is_known_to_mesa(fd) ||
       !intel_get_device_info_from_fd(fd, &devinfo, 7, 11))
      return NULL;

   const bool relocates = devinfo.ver == 7;
   if (!devinfo.gtt_size || (!relocates && !can_soft_pin(fd)))
      return NULL;

   struct cruller_winsys *ws = calloc(1, sizeof(*ws));
   if (!ws)
      return NULL;

   ws->shared_bos = _mesa_hash_table_create_u32_keys(NULL);
   ws->fd = ws->shared_bos ? os_dupfd_cloexec(fd) : -1;
   if (ws->fd < 0) {
      _mesa_hash_table_destroy(ws->shared_bos, NULL);
      free(ws);
      return NULL;
   }

   ws->devinfo = devinfo;
   ws->relocates = relocates;
   ws->capture_directory = os_get_option_cached("CRULLER_CAPTURE");
   simple_mtx_init(&ws->lock, mtx_plain);
   simple_mtx_init(&ws->shared_lock, mtx_plain);
   simple_mtx_init(&ws->memory_lock, mtx_plain);
   list_inithead(&ws->idle_bos);
   init_heaps(ws);
   return ws;
}

void
cruller_winsys_destroy(struct cruller_winsys *ws)
{
   cruller_bo_free_idle(ws);
   util_vma_heap_finish(&ws->low_heap);
   util_vma_heap_finish(&ws->high_heap);
   _mesa_hash_table_destroy(ws->shared_bos, NULL);
   simple_mtx_destroy(&ws->lock);
   simple_mtx_destroy(&ws->shared_lock);
   simple_mtx_destroy(&ws->memory_lock);
   close(ws->fd);
   free(ws);
}

uint64_t
cruller_winsys_ticks(struct cruller_winsys *ws)
{
   uint64_t ticks = 0;

   intel_gem_read_render_timestamp(ws->fd, INTEL_KMD_TYPE_I915, &ticks);
   return ticks;
}
