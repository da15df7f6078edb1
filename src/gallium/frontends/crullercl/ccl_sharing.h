/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Memory that comes from other APIs, and the planar images of video.
 *
 * The host cannot reach an import, which may be tiled, uncached or another
 * device's. The GPU copies between it and a staging buffer instead.
 */

#pragma once

#include <CL/cl_va_api_media_sharing_intel.h>

#include "ccl_transfer.h"

struct winsys_handle;

struct ccl_import {
   /* Of a VA-API surface. Only the pointer's value outlives the call. */
   VASurfaceID *surface_pointer;
   VASurfaceID surface;
   cl_uint plane;
   bool acquired;

   /* Of a dma-buf, with their terminator. */
   size_t num_properties;
   cl_mem_properties properties[];
};

/* Its own, or that of the object whose memory it shares; or NULL. */
static inline struct ccl_import *
ccl_import_of(cl_mem memory)
{
   while (memory && !memory->import)
      memory = memory->parent;
   return memory ? memory->import : NULL;
}

/* Only VA-API's surfaces may be refused for want of an acquire. */
static inline cl_int
ccl_check_acquired(cl_mem memory)
{
   const struct ccl_import *import = ccl_import_of(memory);

   return import && import->surface_pointer && !p_atomic_read(&import->acquired)
             ? CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL
             : CL_SUCCESS;
}

/*
 * ccl_external.c
 */

/* A list that is valid and not empty names a dma-buf. */
cl_int ccl_check_properties(cl_context context,
                            const cl_mem_properties *properties,
                            cl_mem_flags flags);

/* These give a new object its storage. With no row pitch, an image has the
 * least that its tiling allows.
 */
cl_int ccl_import_dma_buf(cl_mem memory, const cl_mem_properties *properties,
                          size_t row_pitch);

/* CL_INVALID_VALUE if the handle or its layout will not do. */
cl_int ccl_import_handle(cl_mem memory, struct winsys_handle *handle);

/* Makes a buffer, which the caller drops, with room for rows of this size. */
cl_int ccl_place_staging(cl_context context, const size_t size[3],
                         struct ccl_place *place);

/* A copy between an import and the application's memory. */
cl_int ccl_enqueue_staged(const struct ccl_enqueue *enqueue,
                          struct ccl_place to, struct ccl_place from,
                          const size_t size[3]);

cl_int ccl_answer_handle_types(struct ccl_query query);
cl_int ccl_get_sharing_info(cl_device_id device, cl_device_info name,
                            struct ccl_query query);

/*
 * ccl_planar.c
 */

static inline bool
ccl_is_planar(cl_mem memory)
{
   return ccl_is_image(memory) &&
          memory->image.format.image_channel_order == CL_NV12_INTEL;
}

cl_int ccl_check_planar(cl_mem_flags flags, const cl_image_desc *description);

/* Puts the size of the plane that a description names into it. */
cl_int ccl_describe_plane(const cl_image_format *format,
                          cl_image_desc *description);
void ccl_place_in_plane(cl_mem image, cl_mem parent, unsigned plane);

/*
 * ccl_va_api.c
 */

bool ccl_va_display_is_on(VADisplay display, cl_device_id device);

/* For CL_MEM_VA_API_MEDIA_SURFACE_INTEL and CL_IMAGE_VA_API_PLANE_INTEL. */
cl_int ccl_get_surface_info(cl_mem memory, cl_uint name,
                            struct ccl_query query);
