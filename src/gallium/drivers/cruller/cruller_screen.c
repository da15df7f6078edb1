/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds GPUs, and answers questions about them.
 */

#include "cruller_screen.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <xf86drm.h>

#include "common/intel_l3_config.h"
#include "common/intel_uuid.h"
#include "cruller_blit.h"
#include "cruller_commands.h"
#include "cruller_context.h"
#include "cruller_nir.h"
#include "cruller_resource.h"
#include "cruller_shader.h"
#include "cruller_surface.h"
#include "util/disk_cache.h"
#include "util/os_file.h"
#include "util/os_misc.h"
#include "util/os_time.h"

#define INTEL_VENDOR_ID 0x8086
#define MAX_DRM_DEVICES 64
#define TIMESTAMP_BITS  36
#define MAX_INPUT_BYTES 2048

static const char *
get_name(struct pipe_screen *screen)
{
   return cruller_screen(screen)->devinfo->name;
}

static const char *
get_vendor(struct pipe_screen *screen)
{
   return "Cruller";
}

static const char *
get_device_vendor(struct pipe_screen *screen)
{
   return "Intel";
}

static void
get_device_uuid(struct pipe_screen *screen, char *uuid)
{
   intel_uuid_compute_device_id(
      (uint8_t *)uuid, cruller_screen(screen)->devinfo, PIPE_UUID_SIZE);
}

static void
get_driver_uuid(struct pipe_screen *screen, char *uuid)
{
   /* It names the layouts of shared memory, which no release changes. */
   static const char name[PIPE_UUID_SIZE] = "Cruller";

   memcpy(uuid, name, sizeof(name));
}

static int
get_shader_param(struct pipe_screen *base, enum pipe_shader_type stage,
                 enum pipe_shader_cap cap)
{
   const struct cruller_screen *screen = cruller_screen(base);

   if (stage != PIPE_SHADER_COMPUTE)
      return 0;

   switch (cap) {
   case PIPE_SHADER_CAP_SUPPORTED_IRS:
      return 1 << PIPE_SHADER_IR_NATIVE | 1 << PIPE_SHADER_IR_NIR;
   case PIPE_SHADER_CAP_MAX_SAMPLER_VIEWS:
      return CRULLER_MAX_SAMPLED_IMAGES;
   case PIPE_SHADER_CAP_MAX_SHADER_IMAGES:
      return CRULLER_MAX_STORAGE_IMAGES;
   case PIPE_SHADER_CAP_MAX_TEXTURE_SAMPLERS:
      return CRULLER_MAX_SAMPLERS;
   case PIPE_SHADER_CAP_MAX_CONST_BUFFERS:
      return 8;
   case PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE:
      return (int)MIN2(screen->max_resource_bytes, 1 << 30);
   case PIPE_SHADER_CAP_FP16:
      return cruller_target_has_fp16(screen->info.target);
   case PIPE_SHADER_CAP_INT64_ATOMICS:
      return cruller_target_has_a64(screen->info.target);
   case PIPE_SHADER_CAP_INTEGERS:
   case PIPE_SHADER_CAP_INT16:
      return true;
   default:
      return 0;
   }
}

/* From the DRM device's folder in sysfs; zero if it does not say. */
static uint32_t
read_max_frequency(const struct intel_device_info *devinfo)
{
   char path[PATH_MAX];
   const int length =
      snprintf(path, sizeof(path), "/sys/bus/pci/devices/%04x:%02x:%02x.%u/drm",
               devinfo->pci_domain, devinfo->pci_bus, devinfo->pci_dev,
               devinfo->pci_func);
   DIR *nodes = opendir(path);
   uint32_t megahertz = 0;

   if (!nodes)
      return 0;

   for (const struct dirent *node; !megahertz && (node = readdir(nodes));) {
      snprintf(path + length, sizeof(path) - length, "/%s/gt_RP0_freq_mhz",
               node->d_name);

      char *text = os_read_file(path, NULL);
      megahertz = text ? strtoul(text, NULL, 10) : 0;
      free(text);
   }

   closedir(nodes);
   return megahertz;
}

static int
answer(void *result, const void *value, size_t size)
{
   if (result)
      memcpy(result, value, size);
   return (int)size;
}

#define ANSWER(type, ...)                                                      \
   answer(result, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static int
get_compute_param(struct pipe_screen *base, enum pipe_shader_ir ir,
                  enum pipe_compute_cap cap, void *result)
{
   const struct cruller_screen *screen = cruller_screen(base);
   const uint64_t group = CRULLER_MAX_GROUP_SIZE;

   switch (cap) {
   case PIPE_COMPUTE_CAP_ADDRESS_BITS:
      return ANSWER(uint32_t, 64);
   case PIPE_COMPUTE_CAP_IR_TARGET:
      return ANSWER(char, "-spir64-unknown-unknown");
   case PIPE_COMPUTE_CAP_GRID_DIMENSION:
      return ANSWER(uint64_t, 3);
   case PIPE_COMPUTE_CAP_MAX_GRID_SIZE:
      return ANSWER(uint64_t, UINT32_MAX, UINT32_MAX, UINT32_MAX);
   case PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE:
      return ANSWER(uint64_t, group, group, group);
   case PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK:
   case PIPE_COMPUTE_CAP_MAX_VARIABLE_THREADS_PER_BLOCK:
      return ANSWER(uint64_t, group);
   case PIPE_COMPUTE_CAP_MAX_GLOBAL_SIZE:
      return ANSWER(uint64_t, screen->memory_bytes);
   case PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE:
      return ANSWER(uint64_t, CRULLER_MAX_LOCAL_BYTES);
   case PIPE_COMPUTE_CAP_MAX_PRIVATE_SIZE:
      return ANSWER(uint64_t,
                    screen->max_resource_bytes / screen->num_thread_ids / 32);
   case PIPE_COMPUTE_CAP_MAX_INPUT_SIZE:
      return ANSWER(uint64_t, MAX_INPUT_BYTES);
   case PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE:
      return ANSWER(uint64_t, screen->max_resource_bytes);
   case PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY:
      return ANSWER(uint32_t, read_max_frequency(screen->devinfo));
   case PIPE_COMPUTE_CAP_MAX_COMPUTE_UNITS:
      return ANSWER(uint32_t, screen->info.eu_count);
   case PIPE_COMPUTE_CAP_MAX_SUBGROUPS:
      return ANSWER(uint32_t, CRULLER_MAX_GROUP_SIZE / 8);
   case PIPE_COMPUTE_CAP_IMAGES_SUPPORTED:
      return ANSWER(uint32_t, true);
   case PIPE_COMPUTE_CAP_SUBGROUP_SIZES:
      return ANSWER(
         uint32_t, 8 | 16 | cruller_target_max_simd_width(screen->info.target));
   }
   return 0;
}

uint64_t
cruller_screen_time(const struct cruller_screen *screen, uint64_t ticks,
                    int64_t near)
{
   const uint64_t frequency = screen->devinfo->timestamp_frequency;
   const uint64_t second = 1000000000;

   /* The counter wraps every hour or so; the CPU's clock says how often. */
   const uint64_t estimate =
      screen->start_ticks +
      (uint64_t)(near - screen->start_nanoseconds) / second * frequency;
   const uint64_t unwrapped =
      estimate + util_mask_sign_extend(ticks - estimate, TIMESTAMP_BITS);

   return unwrapped / frequency * second +
          unwrapped % frequency * second / frequency;
}

static uint64_t
get_timestamp(struct pipe_screen *base)
{
   struct cruller_screen *screen = cruller_screen(base);

   return cruller_screen_time(screen, cruller_winsys_ticks(screen->ws),
                              os_time_get_nano());
}

static void
fence_reference(struct pipe_screen *screen, struct pipe_fence_handle **pointer,
                struct pipe_fence_handle *fence)
{
   struct cruller_job *job = (struct cruller_job *)*pointer;

   cruller_job_reference(&job, (struct cruller_job *)fence);
   *pointer = fence;
}

static bool
fence_finish(struct pipe_screen *screen, struct pipe_context *context,
             struct pipe_fence_handle *fence, uint64_t timeout)
{
   return cruller_job_wait((struct cruller_job *)fence, timeout);
}

int
cruller_fence_error(struct pipe_fence_handle *fence)
{
   return ((const struct cruller_job *)fence)->error;
}

const struct cruller_device_info *
cruller_screen_device_info(struct pipe_screen *screen)
{
   return &cruller_screen(screen)->info;
}

static const struct intel_l3_config *
choose_l3_config(const struct intel_device_info *devinfo, bool needs_slm)
{
   struct intel_l3_weights weights =
      intel_get_default_l3_weights(devinfo, true, needs_slm);
   float *w = weights.w;

   /* The defaults are for graphics, which needs less cache for data. */
   if (devinfo->ver == 7) {
      w[INTEL_L3P_DC] = (w[INTEL_L3P_DC] + w[INTEL_L3P_RO]) / 2;
      w[INTEL_L3P_RO] = w[INTEL_L3P_DC];
   } else {
      w[INTEL_L3P_ALL] += w[INTEL_L3P_URB] / 3;
      w[INTEL_L3P_URB] -= w[INTEL_L3P_URB] / 3;
   }

   return intel_get_l3_config(devinfo, weights);
}

static void
describe_device(struct cruller_screen *screen)
{
   const struct intel_device_info *devinfo = screen->devinfo;
   const struct intel_l3_config *l3 = screen->l3_configs[false];
   struct cruller_device_info *info = &screen->info;

   *info = (struct cruller_device_info){
      .target.verx10 = devinfo->verx10,
      .target.atom = devinfo->platform == INTEL_PLATFORM_BYT ||
                     devinfo->platform == INTEL_PLATFORM_CHV ||
                     devinfo->platform == INTEL_PLATFORM_EHL ||
                     intel_device_info_is_9lp(devinfo),
      .pci_device_id = devinfo->pci_device_id,
      .pci_domain = devinfo->pci_domain,
      .pci_bus = devinfo->pci_bus,
      .pci_device = devinfo->pci_dev,
      .pci_function = devinfo->pci_func,
      .eu_count = intel_device_info_eu_total(devinfo),
      .threads_per_eu = devinfo->num_thread_per_eu,
      .subslice_count = devinfo->subslice_total,
      .max_group_threads = devinfo->max_cs_workgroup_threads,
      .cache_bytes =
         1024 * (intel_get_l3_partition_size(devinfo, l3, INTEL_L3P_ALL) +
                 intel_get_l3_partition_size(devinfo, l3, INTEL_L3P_DC)),
      .has_llc = devinfo->has_llc,
   };
   screen->num_thread_ids = devinfo->max_scratch_ids[MESA_SHADER_COMPUTE];

   /* Mesa's table gives Ivy Bridge GT2 only one of its two half-slices, and
    * i915 has no topology to correct it with.
    */
   if (devinfo->platform == INTEL_PLATFORM_IVB && devinfo->gt == 2) {
      info->eu_count = 16;
      info->subslice_count = 2;
      screen->num_thread_ids = 16 * 8;
   }

   screen->num_threads = info->eu_count * info->threads_per_eu;
   screen->max_curbe_registers =
      devinfo->verx10 == 70 && devinfo->gt == 1 ? 480 : 2016;
}

static void
measure_memory(struct cruller_screen *screen)
{
   uint64_t system_bytes = 0;

   os_get_total_physical_memory(&system_bytes);

   /* Each buffer must fit a raw surface, and its offsets a signed dword. */
   const uint64_t surface_bytes =
      MIN2(screen->isl.max_buffer_size, 2047ull << 20);

   /* OpenCL wants a quarter of the memory to fit one buffer. */
   screen->memory_bytes =
      MIN3(system_bytes / 4 * 3, screen->devinfo->gtt_size / 4 * 3,
           surface_bytes * 4);
   screen->memory_bytes = ROUND_DOWN_TO(screen->memory_bytes, 1 << 20);
   screen->max_resource_bytes = MIN2(screen->memory_bytes / 2, surface_bytes);
}

static void
init_caps(struct cruller_screen *screen)
{
   struct pipe_caps *caps = (struct pipe_caps *)&screen->base.caps;
   const struct intel_device_info *devinfo = screen->devinfo;

   caps->compute = true;
   caps->accelerated = 1;
   caps->uma = true;
   caps->endianness = PIPE_ENDIAN_LITTLE;
   caps->int64 = true;
   caps->doubles = cruller_target_has_fp64(screen->info.target);
   caps->resource_from_user_memory = true;
   caps->dmabuf = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
   caps->device_reset_status_query = true;
   caps->query_timestamp = true;
   caps->timer_resolution =
      DIV_ROUND_UP(1000000000, devinfo->timestamp_frequency);

   caps->max_texture_2d_size = CRULLER_MAX_IMAGE_SIZE;
   caps->max_texture_3d_levels = util_logbase2(CRULLER_MAX_IMAGE_DEPTH) + 1;
   caps->max_texture_array_layers = CRULLER_MAX_IMAGE_DEPTH;
   caps->max_texel_buffer_elements =
      MIN2(1 << 27, screen->max_resource_bytes / 16);
   caps->linear_image_pitch_alignment = CRULLER_IMAGE_ALIGNMENT;
   caps->linear_image_base_address_alignment = CRULLER_IMAGE_ALIGNMENT;

   caps->vendor_id = INTEL_VENDOR_ID;
   caps->device_id = devinfo->pci_device_id;
   caps->video_memory = screen->memory_bytes >> 20;
   caps->pci_group = devinfo->pci_domain;
   caps->pci_bus = devinfo->pci_bus;
   caps->pci_device = devinfo->pci_dev;
   caps->pci_function = devinfo->pci_func;
}

static void
destroy_screen(struct pipe_screen *base)
{
   struct cruller_screen *screen = cruller_screen(base);

   for (unsigned i = 0; i < CRULLER_RECENT_SHADERS; i++)
      cruller_shader_unref(screen->recent_shaders[i]);
   cruller_shader_unref(screen->blitter);
   disk_cache_destroy(screen->disk_cache);
   simple_mtx_destroy(&screen->shader_lock);
   cruller_winsys_destroy(screen->ws);
   free(screen);
}

static const struct cruller_commands *
commands_for(const struct intel_device_info *devinfo)
{
   switch (devinfo->verx10) {
   case 70:
      return &gfx7_cruller_commands;
   case 75:
      return &gfx75_cruller_commands;
   case 80:
      return &gfx8_cruller_commands;
   case 90:
      return &gfx9_cruller_commands;
   default:
      return &gfx11_cruller_commands;
   }
}

struct pipe_screen *
cruller_drm_screen_create(int fd, const struct pipe_screen_config *config)
{
   struct cruller_winsys *ws = cruller_winsys_create(fd);
   if (!ws)
      return NULL;

   struct cruller_screen *screen = calloc(1, sizeof(*screen));
   if (!screen) {
      cruller_winsys_destroy(ws);
      return NULL;
   }

   screen->ws = ws;
   screen->devinfo = &ws->devinfo;
   screen->commands = commands_for(screen->devinfo);
   screen->l3_configs[false] = choose_l3_config(screen->devinfo, false);
   screen->l3_configs[true] = choose_l3_config(screen->devinfo, true);
   screen->start_ticks =
      cruller_winsys_ticks(ws) & BITFIELD64_MASK(TIMESTAMP_BITS);
   screen->start_nanoseconds = os_time_get_nano();
   simple_mtx_init(&screen->shader_lock, mtx_plain);
   isl_device_init(&screen->isl, screen->devinfo);
   describe_device(screen);
   measure_memory(screen);
   init_caps(screen);

   struct pipe_screen *base = &screen->base;
   base->destroy = destroy_screen;
   base->get_name = get_name;
   base->get_vendor = get_vendor;
   base->get_device_vendor = get_device_vendor;
   base->get_device_uuid = get_device_uuid;
   base->get_driver_uuid = get_driver_uuid;
   base->get_shader_param = get_shader_param;
   base->get_compute_param = get_compute_param;
   base->get_timestamp = get_timestamp;
   base->fence_reference = fence_reference;
   base->fence_finish = fence_finish;
   base->context_create = cruller_context_create;
   base->is_format_supported = cruller_is_format_supported;
   cruller_nir_init_screen(base);
   cruller_resource_init_screen(base);
   cruller_shader_init_screen(base);
   cruller_sharing_init_screen(base);

   screen->blitter = cruller_blitter_create(screen);
   if (!screen->blitter) {
      destroy_screen(base);
      return NULL;
   }
   return base;
}

/* Opening another vendor's node could wake a sleeping GPU. */
static bool
is_intel_render_node(const drmDevice *device)
{
   return device->bustype == DRM_BUS_PCI &&
          device->deviceinfo.pci->vendor_id == INTEL_VENDOR_ID &&
          device->available_nodes & 1 << DRM_NODE_RENDER;
}

unsigned
cruller_drm_probe(struct pipe_screen **screens, unsigned max_screens)
{
   drmDevicePtr devices[MAX_DRM_DEVICES];
   const int num_devices = drmGetDevices2(0, devices, ARRAY_SIZE(devices));
   unsigned num_screens = 0;

   for (int i = 0; i < num_devices && num_screens < max_screens; i++) {
      if (!is_intel_render_node(devices[i]))
         continue;

      const int fd =
         open(devices[i]->nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC);
      if (fd < 0)
         continue;

      screens[num_screens] = cruller_drm_screen_create(fd, NULL);
      num_screens += screens[num_screens] != NULL;
      close(fd);
   }

   if (num_devices > 0)
      drmFreeDevices(devices, num_devices);
   return num_screens;
}
