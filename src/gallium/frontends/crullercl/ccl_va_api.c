/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * cl_intel_va_api_media_sharing. A surface's plane is an import of the dma-buf
 * that VA-API's driver exports for it, so any such driver will do.
 *
 * An application with a display has libva loaded. No other should have to.
 */

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
#include <va/va_backend.h>
#include <va/va_drmcommon.h>
#include <xf86drm.h>

#include "frontend/winsys_handle.h"

#include "ccl_sharing.h"

#define NUM_PLANES 2

static struct {
   __typeof__(vaDisplayIsValid) *is_valid;
   __typeof__(vaExportSurfaceHandle) *export_surface;
   __typeof__(vaSyncSurface) *sync_surface;
} libva;

static void
load_libva(void)
{
   void *library = dlopen("libva.so.2", RTLD_LAZY);

   if (library) {
      libva.is_valid = dlsym(library, "vaDisplayIsValid");
      libva.export_surface = dlsym(library, "vaExportSurfaceHandle");
      libva.sync_surface = dlsym(library, "vaSyncSurface");
   }
}

bool
ccl_va_display_is_on(VADisplay display, cl_device_id device)
{
   static once_flag once = ONCE_FLAG_INIT;
   const struct cruller_device_info *info = device->info;
   drmDevicePtr gpu;

   call_once(&once, load_libva);
   if (!libva.export_surface || !libva.is_valid(display))
      return false;

   /* Only the interface for its drivers tells a display's device. */
   const struct drm_state *drm =
      ((VADisplayContextP)display)->pDriverContext->drm_state;
   if (!drm || drmGetDevice2(drm->fd, 0, &gpu))
      return false;

   const drmPciBusInfo *pci = gpu->businfo.pci;
   const bool is_ours =
      gpu->bustype == DRM_BUS_PCI && pci->domain == info->pci_domain &&
      pci->bus == info->pci_bus && pci->dev == info->pci_device &&
      pci->func == info->pci_function;

   drmFreeDevice(&gpu);
   return is_ours;
}

cl_int
clGetDeviceIDsFromVA_APIMediaAdapterINTEL(
   cl_platform_id platform, cl_va_api_device_source_intel source, void *display,
   cl_va_api_device_set_intel set, cl_uint num_entries, cl_device_id *entries,
   cl_uint *count_out)
{
   if (!ccl_is(platform, CCL_PLATFORM))
      return CL_INVALID_PLATFORM;
   if (source != CL_VA_API_DISPLAY_INTEL ||
       (set != CL_PREFERRED_DEVICES_FOR_VA_API_INTEL &&
        set != CL_ALL_DEVICES_FOR_VA_API_INTEL) ||
       (entries ? num_entries == 0 : !count_out))
      return CL_INVALID_VALUE;

   if (ccl_va_display_is_on(display, &platform->device)) {
      return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, num_entries, entries,
                            count_out);
   }
   if (count_out)
      *count_out = 0;
   return CL_DEVICE_NOT_FOUND;
}

static VADisplay
display_of(cl_context context)
{
   return (VADisplay)ccl_context_property(context,
                                          CL_CONTEXT_VA_API_DISPLAY_INTEL);
}

/* Zero unless it is 4:2:0 in two planes. Deep samples fill the high bits. */
static cl_channel_type
channel_type(uint32_t fourcc)
{
   switch (fourcc) {
   case VA_FOURCC_NV12:
      return CL_UNORM_INT8;
   case VA_FOURCC_P010:
   case VA_FOURCC_P012:
   case VA_FOURCC_P016:
      return CL_UNORM_INT16;
   default:
      return 0;
   }
}

static cl_mem
import_plane(cl_context context, cl_mem_flags flags,
             const VADRMPRIMESurfaceDescriptor *surface, unsigned plane,
             cl_int *error_out)
{
   const cl_image_format format = {plane ? CL_RG : CL_R,
                                   channel_type(surface->fourcc)};
   const cl_image_desc description = {
      .image_type = CL_MEM_OBJECT_IMAGE2D,
      .image_width = (surface->width + plane) >> plane,
      .image_height = (surface->height + plane) >> plane,
   };

   if (!format.image_channel_data_type || surface->num_layers != NUM_PLANES)
      return ccl_fail(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, error_out);

   cl_mem image = ccl_image_create(context, flags, &format, &description, NULL,
                                   true, error_out);
   if (!image)
      return NULL;

   const unsigned object = surface->layers[plane].object_index[0];
   struct winsys_handle handle = {
      .type = WINSYS_HANDLE_TYPE_FD,
      .handle = surface->objects[object].fd,
      .stride = surface->layers[plane].pitch[0],
      .offset = surface->layers[plane].offset[0],
      .modifier = surface->objects[object].drm_format_modifier,
   };
   image->import = calloc(1, sizeof(*image->import));

   cl_int error =
      image->import ? ccl_import_handle(image, &handle) : CL_OUT_OF_HOST_MEMORY;
   if (error == CL_INVALID_VALUE) {
      ccl_context_report(context, "The GPU cannot use the layout in which "
                                  "VA-API exported the surface");
      error = CL_INVALID_VA_API_MEDIA_SURFACE_INTEL;
   }
   if (error) {
      ccl_drop(image);
      return ccl_fail(error, error_out);
   }
   return image;
}

cl_mem
clCreateFromVA_APIMediaSurfaceINTEL(cl_context context, cl_mem_flags flags,
                                    VASurfaceID *surface, cl_uint plane,
                                    cl_int *error_out)
{
   VADRMPRIMESurfaceDescriptor exported = {0};

   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);
   if ((flags & ~(CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) ||
       plane >= NUM_PLANES)
      return ccl_fail(CL_INVALID_VALUE, error_out);

   /* The flags bind only kernels: a copy may write any image. */
   if (!surface || !display_of(context) ||
       libva.export_surface(
          display_of(context), *surface, VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2,
          VA_EXPORT_SURFACE_READ_WRITE | VA_EXPORT_SURFACE_SEPARATE_LAYERS,
          &exported) != VA_STATUS_SUCCESS)
      return ccl_fail(CL_INVALID_VA_API_MEDIA_SURFACE_INTEL, error_out);

   cl_mem image = import_plane(context, flags, &exported, plane, error_out);
   for (unsigned i = 0; i < exported.num_objects; i++)
      close(exported.objects[i].fd);

   if (image) {
      image->import->surface_pointer = surface;
      image->import->surface = *surface;
      image->import->plane = plane;
   }
   return image;
}

static bool
is_surface(cl_mem memory)
{
   return ccl_is(memory, CCL_MEMORY) && memory->import &&
          memory->import->surface_pointer;
}

cl_int
ccl_get_surface_info(cl_mem memory, cl_uint name, struct ccl_query query)
{
   if (!is_surface(memory))
      return CL_INVALID_VA_API_MEDIA_SURFACE_INTEL;

   return name == CL_IMAGE_VA_API_PLANE_INTEL
             ? CCL_ANSWER(query, cl_uint, memory->import->plane)
             : CCL_ANSWER(query, VASurfaceID *,
                          memory->import->surface_pointer);
}

static cl_int
check_surfaces(const struct ccl_enqueue *enqueue, cl_uint count,
               const cl_mem *objects, bool acquires)
{
   cl_int error = ccl_check_enqueue(enqueue);
   if (error)
      return error;
   if (!count != !objects)
      return CL_INVALID_VALUE;
   if (!display_of(enqueue->queue->context))
      return CL_INVALID_CONTEXT;

   for (unsigned i = 0; i < count; i++) {
      if (!is_surface(objects[i]))
         return CL_INVALID_MEM_OBJECT;
      if (objects[i]->context != enqueue->queue->context)
         return CL_INVALID_CONTEXT;
      if (p_atomic_read(&objects[i]->import->acquired) == acquires) {
         return acquires ? CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL
                         : CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL;
      }
   }
   return CL_SUCCESS;
}

/* A call that fails leaves the surfaces with whoever had them. */
static cl_int
hand_over(const struct ccl_enqueue *enqueue, cl_uint count,
          const cl_mem *objects, bool acquires)
{
   for (unsigned i = 0; i < count; i++)
      p_atomic_set(&objects[i]->import->acquired, acquires);

   cl_int error = ccl_enqueue_holding(enqueue, count, objects);
   for (unsigned i = 0; error && i < count; i++)
      p_atomic_set(&objects[i]->import->acquired, !acquires);
   return error;
}

static bool
must_synchronize(cl_command_queue queue, cl_uint count)
{
   return count &&
          !ccl_context_property(queue->context, CL_CONTEXT_INTEROP_USER_SYNC);
}

cl_int
clEnqueueAcquireVA_APIMediaSurfacesINTEL(cl_command_queue queue, cl_uint count,
                                         const cl_mem *objects,
                                         cl_uint num_events,
                                         const cl_event *events,
                                         cl_event *event_out)
{
   const struct ccl_enqueue enqueue = {
      queue, CL_COMMAND_ACQUIRE_VA_API_MEDIA_SURFACES_INTEL, num_events, events,
      event_out};

   cl_int error = check_surfaces(&enqueue, count, objects, true);
   if (error)
      return error;

   /* VA-API may hold work back that i915 has not seen. A frame that was decoded
    * with errors is a frame all the same.
    */
   for (unsigned i = 0; i < count && must_synchronize(queue, count); i++)
      libva.sync_surface(display_of(queue->context),
                         objects[i]->import->surface);

   return hand_over(&enqueue, count, objects, true);
}

cl_int
clEnqueueReleaseVA_APIMediaSurfacesINTEL(cl_command_queue queue, cl_uint count,
                                         const cl_mem *objects,
                                         cl_uint num_events,
                                         const cl_event *events,
                                         cl_event *event_out)
{
   struct ccl_enqueue enqueue = {queue,
                                 CL_COMMAND_RELEASE_VA_API_MEDIA_SURFACES_INTEL,
                                 num_events, events, event_out};

   cl_int error = check_surfaces(&enqueue, count, objects, false);
   if (error)
      return error;

   /* Only waiting keeps VA-API's next call behind work that is not submitted
    * yet, and behind all of an out-of-order queue's.
    */
   enqueue.blocking = must_synchronize(queue, count);
   if (enqueue.blocking)
      error = clFinish(queue);
   return error ? error : hand_over(&enqueue, count, objects, false);
}
