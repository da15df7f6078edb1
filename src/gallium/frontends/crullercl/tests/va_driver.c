/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A driver for libva that has surfaces and nothing else, since the simulator
 * decodes no video. It shares no code with Cruller.
 *
 * Its surfaces are laid out as those of Intel's drivers: Y-tiled, with the
 * chroma on a new row of tiles. isl tiles them. As with a decoder, what is put
 * in a surface may be held back until vaSyncSurface().
 */

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <va/va_backend.h>
#include <va/va_drmcommon.h>
#include <xf86drm.h>

#include "drm-uapi/drm_fourcc.h"
#include "drm-uapi/i915_drm.h"
#include "util/simple_mtx.h"
#include "util/u_math.h"
#include "isl/isl.h"

#define MAX_OBJECTS 256
#define TILE_BYTES  128
#define TILE_ROWS   32

static const struct format {
   VAImageFormat image;
   unsigned rt_format, sample_bytes;
   uint32_t drm_formats[2];
} formats[] = {
   {{VA_FOURCC_NV12, VA_LSB_FIRST, 12},
    VA_RT_FORMAT_YUV420,
    1,
    {DRM_FORMAT_R8, DRM_FORMAT_GR88}},
   {{VA_FOURCC_P010, VA_LSB_FIRST, 24},
    VA_RT_FORMAT_YUV420_10,
    2,
    {DRM_FORMAT_R16, DRM_FORMAT_GR1616}},
};

/* A surface, or an image, whose ID is also that of its buffer. */
struct picture {
   const struct format *format;
   unsigned width, height, pitch, chroma_row, size;
   char *bytes;

   /* Of a surface. */
   uint32_t handle;
   bool swizzled;
   struct picture *held_back;
};

static simple_mtx_t lock = SIMPLE_MTX_INITIALIZER;
static struct picture *pictures[MAX_OBJECTS];

static int
device_of(VADriverContextP driver)
{
   return ((struct drm_state *)driver->drm_state)->fd;
}

static struct picture *
find(VAGenericID id)
{
   return id < MAX_OBJECTS ? pictures[id] : NULL;
}

static VAGenericID
add(struct picture *picture)
{
   VAGenericID id = 1;

   simple_mtx_lock(&lock);
   while (id < MAX_OBJECTS && pictures[id])
      id++;
   if (id == MAX_OBJECTS)
      abort();
   pictures[id] = picture;
   simple_mtx_unlock(&lock);
   return id;
}

static struct picture *
new_picture(const struct format *format, unsigned width, unsigned height)
{
   struct picture *picture = malloc(sizeof(*picture));

   *picture = (struct picture){
      .format = format,
      .width = width,
      .height = height,
      .pitch = align(align(width, 2) * format->sample_bytes, TILE_BYTES),
      .chroma_row = align(height, TILE_ROWS),
   };
   picture->size = picture->pitch * (picture->chroma_row +
                                     align(picture->chroma_row / 2, TILE_ROWS));
   return picture;
}

static struct picture *
new_image(const struct format *format, unsigned width, unsigned height)
{
   struct picture *image = new_picture(format, width, height);

   image->bytes = calloc(1, image->size);
   return image;
}

static void
free_image(struct picture *image)
{
   if (image)
      free(image->bytes);
   free(image);
}

static VAStatus
create_surfaces(VADriverContextP driver, unsigned rt_format, unsigned width,
                unsigned height, VASurfaceID *ids, unsigned count,
                VASurfaceAttrib *attributes, unsigned num_attributes)
{
   const struct format *format = &formats[rt_format != formats[0].rt_format];

   if (format->rt_format != rt_format)
      return VA_STATUS_ERROR_UNSUPPORTED_RT_FORMAT;

   for (unsigned i = 0; i < count; i++) {
      struct picture *surface = new_picture(format, width, height);
      struct drm_i915_gem_create create = {.size = surface->size};
      int failed =
         drmIoctl(device_of(driver), DRM_IOCTL_I915_GEM_CREATE, &create);

      struct drm_i915_gem_set_tiling tiling = {create.handle, I915_TILING_Y,
                                               surface->pitch};
      struct drm_i915_gem_mmap map = {create.handle, .size = surface->size};
      if (failed ||
          drmIoctl(device_of(driver), DRM_IOCTL_I915_GEM_SET_TILING, &tiling) ||
          drmIoctl(device_of(driver), DRM_IOCTL_I915_GEM_MMAP, &map))
         abort();

      surface->handle = create.handle;
      surface->swizzled = tiling.swizzle_mode != I915_BIT_6_SWIZZLE_NONE;
      surface->bytes = (char *)(uintptr_t)map.addr_ptr;
      ids[i] = add(surface);
   }
   return VA_STATUS_SUCCESS;
}

static VAStatus
destroy_surfaces(VADriverContextP driver, VASurfaceID *ids, int count)
{
   for (int i = 0; i < count; i++) {
      struct picture *surface = find(ids[i]);

      pictures[ids[i]] = NULL;
      munmap(surface->bytes, surface->size);
      drmCloseBufferHandle(device_of(driver), surface->handle);
      free_image(surface->held_back);
      free(surface);
   }
   return VA_STATUS_SUCCESS;
}

/* This waits for the work that i915 knows of, whoever submitted it. */
static void
take_for_cpu(VADriverContextP driver, const struct picture *surface)
{
   struct drm_i915_gem_set_domain domain = {
      surface->handle, I915_GEM_DOMAIN_CPU, I915_GEM_DOMAIN_CPU};

   drmIoctl(device_of(driver), DRM_IOCTL_I915_GEM_SET_DOMAIN, &domain);
}

static VAStatus
sync_surface(VADriverContextP driver, VASurfaceID id)
{
   struct picture *surface = find(id);
   if (!surface)
      return VA_STATUS_ERROR_INVALID_SURFACE;

   take_for_cpu(driver, surface);
   if (surface->held_back) {
      isl_memcpy_linear_to_tiled(
         0, surface->pitch, 0, surface->size / surface->pitch, surface->bytes,
         surface->held_back->bytes, surface->pitch, (int32_t)surface->pitch,
         surface->swizzled, ISL_TILING_Y0, ISL_MEMCPY);
      free_image(surface->held_back);
      surface->held_back = NULL;
   }
   return VA_STATUS_SUCCESS;
}

static VAStatus
export_surface(VADriverContextP driver, VASurfaceID id, uint32_t type,
               uint32_t flags, void *result)
{
   const struct picture *surface = find(id);
   VADRMPRIMESurfaceDescriptor *descriptor = result;

   if (!surface)
      return VA_STATUS_ERROR_INVALID_SURFACE;
   if (type != VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2 ||
       !(flags & VA_EXPORT_SURFACE_SEPARATE_LAYERS))
      return VA_STATUS_ERROR_UNSUPPORTED_MEMORY_TYPE;

   *descriptor = (VADRMPRIMESurfaceDescriptor){
      .fourcc = surface->format->image.fourcc,
      .width = surface->width,
      .height = surface->height,
      .num_objects = 1,
      .objects[0].size = surface->size,
      .objects[0].drm_format_modifier = I915_FORMAT_MOD_Y_TILED,
      .num_layers = 2,
   };
   for (unsigned i = 0; i < 2; i++) {
      descriptor->layers[i].drm_format = surface->format->drm_formats[i];
      descriptor->layers[i].num_planes = 1;
      descriptor->layers[i].offset[0] =
         i * surface->chroma_row * surface->pitch;
      descriptor->layers[i].pitch[0] = surface->pitch;
   }

   take_for_cpu(driver, surface);
   return drmPrimeHandleToFD(device_of(driver), surface->handle, DRM_CLOEXEC,
                             &descriptor->objects[0].fd)
             ? VA_STATUS_ERROR_OPERATION_FAILED
             : VA_STATUS_SUCCESS;
}

static VAStatus
query_image_formats(VADriverContextP driver, VAImageFormat *list, int *count)
{
   *count = ARRAY_SIZE(formats);
   for (int i = 0; i < *count; i++)
      list[i] = formats[i].image;
   return VA_STATUS_SUCCESS;
}

static VAStatus
create_image(VADriverContextP driver, VAImageFormat *wanted, int width,
             int height, VAImage *result)
{
   const struct format *format =
      &formats[wanted->fourcc != formats[0].image.fourcc];

   if (format->image.fourcc != wanted->fourcc)
      return VA_STATUS_ERROR_INVALID_IMAGE_FORMAT;

   struct picture *image = new_image(format, width, height);
   const VAGenericID id = add(image);
   *result = (VAImage){
      .image_id = id,
      .buf = id,
      .format = format->image,
      .width = width,
      .height = height,
      .data_size = image->size,
      .num_planes = 2,
      .pitches = {image->pitch, image->pitch},
      .offsets = {0, image->chroma_row * image->pitch},
   };
   return VA_STATUS_SUCCESS;
}

static VAStatus
destroy_image(VADriverContextP driver, VAImageID id)
{
   free_image(find(id));
   pictures[id] = NULL;
   return VA_STATUS_SUCCESS;
}

static VAStatus
map_buffer(VADriverContextP driver, VABufferID id, void **bytes)
{
   *bytes = find(id)->bytes;
   return VA_STATUS_SUCCESS;
}

/* Only whole pictures are copied. */
static bool
are_alike(const struct picture *a, const struct picture *b)
{
   return a && b && a->format == b->format && a->width == b->width &&
          a->height == b->height;
}

static VAStatus
get_image(VADriverContextP driver, VASurfaceID from, int x, int y,
          unsigned width, unsigned height, VAImageID to)
{
   const struct picture *surface = find(from), *image = find(to);

   if (!are_alike(surface, image))
      return VA_STATUS_ERROR_INVALID_PARAMETER;

   sync_surface(driver, from);
   isl_memcpy_tiled_to_linear(
      0, surface->pitch, 0, surface->size / surface->pitch, image->bytes,
      surface->bytes, (int32_t)image->pitch, surface->pitch, surface->swizzled,
      ISL_TILING_Y0, ISL_MEMCPY);
   return VA_STATUS_SUCCESS;
}

static VAStatus
put_image(VADriverContextP driver, VASurfaceID to, VAImageID from, int from_x,
          int from_y, unsigned from_width, unsigned from_height, int to_x,
          int to_y, unsigned to_width, unsigned to_height)
{
   struct picture *surface = find(to);
   const struct picture *image = find(from);

   if (!are_alike(surface, image))
      return VA_STATUS_ERROR_INVALID_PARAMETER;

   free_image(surface->held_back);
   surface->held_back = new_image(image->format, image->width, image->height);
   memcpy(surface->held_back->bytes, image->bytes, image->size);
   return VA_STATUS_SUCCESS;
}

static VAStatus
succeed(void)
{
   return VA_STATUS_SUCCESS;
}

static VAStatus
refuse(void)
{
   return VA_STATUS_ERROR_UNIMPLEMENTED;
}

/* libva tries this name after those of its own minor versions. */
PUBLIC VAStatus
initialize(VADriverContextP driver) __asm__("__vaDriverInit_1_0");

VAStatus
initialize(VADriverContextP driver)
{
   struct VADriverVTable *table = driver->vtable;
   VAStatus (*const stub)(void) = refuse;

   /* libva wants every call of its first version, which come first. */
   for (size_t at = 0; at < offsetof(struct VADriverVTable, vaBufferInfo);
        at += sizeof(stub))
      memcpy((char *)table + at, &stub, sizeof(stub));

   table->vaTerminate = (void *)succeed;
   table->vaUnmapBuffer = (void *)succeed;
   table->vaCreateSurfaces2 = create_surfaces;
   table->vaDestroySurfaces = destroy_surfaces;
   table->vaSyncSurface = sync_surface;
   table->vaExportSurfaceHandle = export_surface;
   table->vaQueryImageFormats = query_image_formats;
   table->vaCreateImage = create_image;
   table->vaDestroyImage = destroy_image;
   table->vaMapBuffer = map_buffer;
   table->vaGetImage = get_image;
   table->vaPutImage = put_image;

   driver->max_profiles = driver->max_entrypoints = driver->max_attributes = 1;
   driver->max_subpic_formats = driver->max_display_attributes = 1;
   driver->max_image_formats = ARRAY_SIZE(formats);
   driver->str_vendor = "Surfaces for Cruller's tests";
   return VA_STATUS_SUCCESS;
}
