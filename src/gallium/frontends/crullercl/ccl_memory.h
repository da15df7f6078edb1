/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers, images and samplers. Every memory object is rows of bytes, so one
 * kind of region serves all transfers. The host can reach all but imports.
 */

#pragma once

#include "util/format/u_formats.h"
#include "util/simple_mtx.h"
#include "util/u_dynarray.h"

#include "ccl_device.h"

#define CCL_MEM_KERNEL_FLAGS                                                   \
   (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |                 \
    CL_MEM_NO_ACCESS_INTEL)
#define CCL_MEM_POINTER_FLAGS                                                  \
   (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)
#define CCL_MEM_HOST_FLAGS                                                     \
   (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

#define CCL_MAX_PACKET_SIZE (16 * 1024)

/* Rows of bytes in the host's address space. An import's count from NULL. */
struct ccl_rows {
   uint8_t *data;
   size_t row_pitch, slice_pitch;
};

/* In bytes, rows and slices. The layers of any array count as slices. */
struct ccl_box {
   size_t origin[3], size[3];
};

struct ccl_image {
   cl_image_format format;
   enum pipe_format pipe_format;
   unsigned pixel_size;

   /* In pixels, rows and slices; 1 where the type lacks the dimension. */
   size_t extent[3];

   /* As the application described it. */
   size_t row_pitch;
};

struct ccl_pipe {
   cl_uint packet_size, max_packets;
   bool has_properties;
};

struct _cl_mem {
   struct ccl_object object;
   cl_context context;
   cl_mem_object_type type;
   cl_mem_flags flags;
   size_t size;

   /* Tells it from an earlier object at its address. */
   uint64_t serial;

   /* It was made with a list of properties. Only an import's is not empty. */
   bool has_properties;
   struct ccl_import *import;

   /* The object whose memory it shares. */
   cl_mem parent;

   /* Where its first byte is in the resource, and for the host. */
   struct pipe_resource *resource;
   size_t offset;
   struct ccl_rows storage;

   /* With CL_MEM_USE_HOST_PTR. If the GPU cannot use this memory, it differs
    * from the storage, and maps and unmaps copy between the two.
    */
   struct ccl_rows host;

   /* Its host pointer is into SVM; or it is an allocation of SVM itself. */
   bool uses_svm, is_svm;
   struct rb_node svm_node;

   struct ccl_image image;
   struct ccl_pipe pipe;
   struct ccl_destructor *destructors;

   /* Of ccl_map.c's mappings. */
   simple_mtx_t lock;
   struct util_dynarray mappings;
   unsigned num_mappings;
};

struct _cl_sampler {
   struct ccl_object object;
   cl_context context;

   cl_bool normalized;
   cl_addressing_mode addressing;
   cl_filter_mode filter;

   /* With their terminator. Each of the three names may appear once. */
   cl_sampler_properties properties[7];
   unsigned num_properties;
};

static inline bool
ccl_is_buffer(cl_mem memory)
{
   return ccl_is(memory, CCL_MEMORY) && memory->type == CL_MEM_OBJECT_BUFFER;
}

static inline bool
ccl_is_image(cl_mem memory)
{
   return ccl_is(memory, CCL_MEMORY) && memory->image.pixel_size != 0;
}

static inline bool
ccl_is_pipe(cl_mem memory)
{
   return ccl_is(memory, CCL_MEMORY) && memory->type == CL_MEM_OBJECT_PIPE;
}

static inline bool
ccl_has_slices(cl_mem_object_type type)
{
   return type == CL_MEM_OBJECT_IMAGE3D ||
          type == CL_MEM_OBJECT_IMAGE1D_ARRAY ||
          type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static inline struct ccl_rows
ccl_rows_at(struct ccl_rows rows, const size_t origin[3])
{
   rows.data =
      (uint8_t *)((uintptr_t)rows.data + origin[0] +
                  origin[1] * rows.row_pitch + origin[2] * rows.slice_pitch);
   return rows;
}

void ccl_rows_copy(struct ccl_rows to, struct ccl_rows from,
                   const size_t size[3]);

/* Writes only the rows that differ, so constant data may be read-only. */
void ccl_rows_update(struct ccl_rows to, struct ccl_rows from,
                     const size_t size[3]);

bool ccl_memory_flags_valid(cl_mem_flags flags);
cl_int ccl_check_host_pointer(cl_mem_flags flags, const void *pointer);

/* Adds what the parent hands down. False if the flags contradict its own. */
bool ccl_inherit_flags(cl_mem parent, cl_mem_flags *flags);

/* The access is of enum cruller_access. */
bool ccl_host_may(cl_mem memory, unsigned access);

/* Whether one object may be so large. If not, the context's callback is told.
 */
bool ccl_size_is_allowed(cl_context context, uint64_t size);

/* With no storage yet: one of the next three gives it. */
cl_mem ccl_memory_create(cl_context context, cl_mem_object_type type,
                         cl_mem_flags flags, size_t size);

bool ccl_memory_allocate(cl_mem memory, const struct pipe_resource *template);
bool ccl_memory_use_host(cl_mem memory);
void ccl_memory_share(cl_mem memory, cl_mem parent, size_t offset);

/* Checks what clCreateImage() does. An import may have a pitch of its own. */
cl_mem ccl_image_create(cl_context context, cl_mem_flags flags,
                        const cl_image_format *format,
                        const cl_image_desc *description, void *pointer,
                        bool is_import, cl_int *error_out);

struct pipe_resource ccl_buffer_template(size_t size);
struct pipe_resource ccl_image_template(cl_mem image);

/* Lets go of what the application has left mapped. */
void ccl_drop_mappings(cl_mem memory);

/* Where the host sees a resource, for as long as it lives. */
void *ccl_resource_address(cl_context context, struct pipe_resource *resource);

/* Checks an origin and a region against the image. */
cl_int ccl_image_box(cl_mem image, const size_t *origin, const size_t *region,
                     struct ccl_box *box);

struct cruller_image_view ccl_image_view(cl_mem image);

/* Zero if OpenCL defines no such format. */
unsigned ccl_format_pixel_size(const cl_image_format *format);

/* PIPE_FORMAT_NONE unless the device supports it for this use. */
enum pipe_format ccl_format_lookup(cl_device_id device,
                                   const cl_image_format *format,
                                   cl_mem_object_type type, cl_mem_flags flags);

/* The sampler as OpenCL C's CLK_* flags. */
uint32_t ccl_sampler_flags(cl_sampler sampler);
