/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The ioctls that describe the device.
 */

#include <unistd.h>

#include "i915.h"
#include "internal.h"
#include "util/bitscan.h"

static bool
copy_string(char *buffer, __kernel_size_t *length, const char *value)
{
   size_t size = buffer ? MIN2(*length, strlen(value)) : 0;

   *length = strlen(value);
   if (!size)
      return true;
   if (!sim_user_pointer((uintptr_t)buffer, size))
      return false;
   memcpy(buffer, value, size);
   return true;
}

int
sim_ioctl_version(struct sim_file *file, struct drm_version *args)
{
   args->version_major = 1;
   args->version_minor = file->device ? 6 : 0;
   args->version_patchlevel = 0;

   return copy_string(args->name, &args->name_len,
                      file->device ? "i915" : SIM_OTHER_DRIVER) &&
                copy_string(args->date, &args->date_len, "20201103") &&
                copy_string(args->desc, &args->desc_len,
                            file->device ? "Intel Graphics" : "Display")
             ? 0
             : -EFAULT;
}

int
sim_ioctl_get_cap(struct sim_file *file, struct drm_get_cap *args)
{
   switch (args->capability) {
   case DRM_CAP_SYNCOBJ:
   case DRM_CAP_TIMESTAMP_MONOTONIC:
      args->value = 1;
      return 0;
   case DRM_CAP_PRIME:
      args->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
      return 0;
   case DRM_CAP_SYNCOBJ_TIMELINE:
      args->value = 0;
      return 0;
   default:
      return -EINVAL;
   }
}

/* i915 does not read Ivy Bridge's and Bay Trail's fuses. */
static bool
knows_topology(const struct sim_gpu *gpu)
{
   return gpu->target.verx10 >= 75;
}

static int
parameter(const struct sim_gpu *gpu, int name)
{
   const unsigned verx10 = gpu->target.verx10;

   switch (name) {
   case I915_PARAM_CHIPSET_ID:
      return gpu->pci_id;
   case I915_PARAM_REVISION:
      return gpu->revision;
   case I915_PARAM_HAS_LLC:
      return gpu->has_llc;
   case I915_PARAM_NUM_FENCES_AVAIL:
      return gpu->platform == SIM_BYT || gpu->platform == SIM_CHV ? 16 : 32;
   case I915_PARAM_HAS_ALIASING_PPGTT:
      return verx10 >= 80 ? I915_GEM_PPGTT_FULL : I915_GEM_PPGTT_ALIASING;
   case I915_PARAM_CMD_PARSER_VERSION:
      return verx10 < 80 || verx10 == 90 ? 10 : 0;
   case I915_PARAM_HAS_GPU_RESET:
      return verx10 >= 80 ? 2 : 1;
   case I915_PARAM_MMAP_GTT_VERSION:
      return 4;
   case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
      return (int)gpu->timestamp_hz;
   case I915_PARAM_HAS_SCHEDULER:
      return verx10 < 80
                ? 0
                : I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY |
                     (verx10 > 80 ? I915_SCHEDULER_CAP_PREEMPTION : 0);

   case I915_PARAM_EU_TOTAL:
      return knows_topology(gpu) ? (int)sim_gpu_num_eus(gpu) : -ENODEV;
   case I915_PARAM_SUBSLICE_TOTAL:
      return knows_topology(gpu) ? (int)sim_gpu_num_subslices(gpu) : -ENODEV;
   case I915_PARAM_SLICE_MASK:
      return knows_topology(gpu) ? (int)sim_gpu_slice_mask(gpu) : -ENODEV;
   case I915_PARAM_SUBSLICE_MASK:
      return knows_topology(gpu) ? (int)sim_gpu_subslice_mask(gpu, 0) : -ENODEV;

   case I915_PARAM_HAS_GEM:
   case I915_PARAM_HAS_EXECBUF2:
   case I915_PARAM_HAS_RELAXED_FENCING:
   case I915_PARAM_HAS_COHERENT_RINGS:
   case I915_PARAM_HAS_RELAXED_DELTA:
   case I915_PARAM_HAS_GEN7_SOL_RESET:
   case I915_PARAM_HAS_WAIT_TIMEOUT:
   case I915_PARAM_HAS_PINNED_BATCHES:
   case I915_PARAM_HAS_EXEC_NO_RELOC:
   case I915_PARAM_HAS_EXEC_HANDLE_LUT:
   case I915_PARAM_HAS_COHERENT_PHYS_GTT:
   case I915_PARAM_HAS_EXEC_SOFTPIN:
   case I915_PARAM_HAS_EXEC_ASYNC:
   case I915_PARAM_HAS_EXEC_FENCE:
   case I915_PARAM_HAS_EXEC_CAPTURE:
   case I915_PARAM_HAS_EXEC_BATCH_FIRST:
   case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
   case I915_PARAM_HAS_EXEC_SUBMIT_FENCE:
   case I915_PARAM_HAS_USERPTR_PROBE:
   case I915_PARAM_HAS_CONTEXT_ISOLATION:
   case I915_PARAM_MMAP_VERSION:
   case I915_PARAM_MMAP_GTT_COHERENT:
      return 1;

   case I915_PARAM_HAS_OVERLAY:
   case I915_PARAM_HAS_BSD:
   case I915_PARAM_HAS_BSD2:
   case I915_PARAM_HAS_BLT:
   case I915_PARAM_HAS_VEBOX:
   case I915_PARAM_HAS_WT:
   case I915_PARAM_HAS_SEMAPHORES:
   case I915_PARAM_HAS_SECURE_BATCHES:
   case I915_PARAM_HAS_RESOURCE_STREAMER:
   case I915_PARAM_HAS_POOLED_EU:
   case I915_PARAM_MIN_EU_IN_POOL:
   case I915_PARAM_HAS_EXEC_TIMELINE_FENCES:
      return 0;

   default:
      return -EINVAL;
   }
}

int
sim_ioctl_getparam(struct sim_file *file, struct drm_i915_getparam *args)
{
   int value = parameter(file->device->gpu, args->param);

   if (value < 0)
      return value;
   if (!sim_user_pointer((uintptr_t)args->value, sizeof(int)))
      return -EFAULT;
   *args->value = value;
   return 0;
}

/* The answer to one query. */
union answer {
   struct drm_i915_query_topology_info topology;
   struct drm_i915_query_engine_info engines;
   struct drm_i915_query_memory_regions memory;
   uint8_t room[256];
};

static int
query_topology(const struct sim_gpu *gpu, union answer *answer)
{
   struct drm_i915_query_topology_info *info = &answer->topology;

   if (!knows_topology(gpu))
      return -ENODEV;

   info->max_slices = util_last_bit(sim_gpu_slice_mask(gpu));
   info->max_subslices = gpu->max_subslices;
   info->max_eus_per_subslice = MAX2(gpu->max_eus, 8);
   info->subslice_offset = 1;
   info->subslice_stride = 1;
   info->eu_offset = 1 + info->max_slices;
   info->eu_stride = DIV_ROUND_UP(gpu->max_eus, 8);

   uint8_t *eus = &info->data[info->eu_offset];
   info->data[0] = sim_gpu_slice_mask(gpu);
   for (unsigned slice = 0; slice < info->max_slices; slice++) {
      info->data[1 + slice] = sim_gpu_subslice_mask(gpu, slice);
      for (unsigned i = 0; i < gpu->max_subslices; i++) {
         memcpy(eus, &gpu->eu_masks[slice][i], info->eu_stride);
         eus += info->eu_stride;
      }
   }
   return (int)(eus - answer->room);
}

static int
answer_query(const struct sim_gpu *gpu, const struct drm_i915_query_item *item)
{
   union answer answer = {.room = {0}};
   int size;

   if (item->flags)
      return -EINVAL;

   switch (item->query_id) {
   case DRM_I915_QUERY_TOPOLOGY_INFO:
      size = query_topology(gpu, &answer);
      break;
   case DRM_I915_QUERY_ENGINE_INFO:
      answer.engines.num_engines = 1;
      answer.engines.engines[0].engine.engine_class = I915_ENGINE_CLASS_RENDER;
      size = sizeof(answer.engines) + sizeof(answer.engines.engines[0]);
      break;
   case DRM_I915_QUERY_MEMORY_REGIONS: {
      struct drm_i915_memory_region_info *region = &answer.memory.regions[0];

      answer.memory.num_regions = 1;
      region->region.memory_class = I915_MEMORY_CLASS_SYSTEM;
      region->probed_size = (uint64_t)sysconf(_SC_PHYS_PAGES) * SIM_PAGE_SIZE;
      region->unallocated_size = region->probed_size;
      size = sizeof(answer.memory) + sizeof(*region);
      break;
   }
   case DRM_I915_QUERY_HWCONFIG_BLOB:
      return -ENODEV;
   default:
      return -EINVAL;
   }

   if (size < 0 || item->length == 0)
      return size;
   if (item->length < size)
      return -EINVAL;

   void *data = sim_user_pointer(item->data_ptr, size);
   if (!data)
      return -EFAULT;
   memcpy(data, &answer, size);
   return size;
}

int
sim_ioctl_query(struct sim_file *file, struct drm_i915_query *args)
{
   struct drm_i915_query_item *items =
      sim_user_pointer(args->items_ptr, args->num_items * sizeof(*items));

   if (args->flags)
      return -EINVAL;
   for (unsigned i = 0; i < args->num_items; i++) {
      if (!items)
         return -EFAULT;
      if (items[i].query_id == 0)
         return -EINVAL;
      items[i].length = answer_query(file->device->gpu, &items[i]);
   }
   return 0;
}

int
sim_ioctl_reg_read(struct sim_file *file, struct drm_i915_reg_read *args)
{
   if ((args->offset & ~(uint64_t)I915_REG_READ_8B_WA) != SIM_TIMESTAMP)
      return -EINVAL;

   args->val = sim_engine_timestamp(file->device->engine);

   /* In one 64-bit read, the big cores give the low dword in the upper half. */
   if (!(args->offset & I915_REG_READ_8B_WA) && !file->device->gpu->target.atom)
      args->val <<= 32;
   return 0;
}

int
sim_ioctl_get_aperture(struct sim_file *file,
                       struct drm_i915_gem_get_aperture *args)
{
   const struct sim_gpu *gpu = file->device->gpu;

   args->aper_size = 1ull << (gpu->address_bits > 32 ? 32 : 31);
   args->aper_available_size = args->aper_size - 16 * 1024 * 1024;
   return 0;
}
