/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Images. One with memory of its own is a texture. One that lies in a buffer,
 * or in host memory that the GPU can use as it is, is a view of a buffer.
 */

#include "ccl_sharing.h"

static bool
has_height(cl_mem_object_type type)
{
   return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE3D ||
          type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool
is_array(cl_mem_object_type type)
{
   return ccl_has_slices(type) && type != CL_MEM_OBJECT_IMAGE3D;
}

static cl_int
check_extent(cl_device_id device, const cl_image_desc *description,
             size_t extent[3])
{
   cl_mem_object_type type = description->image_type;
   if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
       description->num_mip_levels || description->num_samples)
      return CL_INVALID_IMAGE_DESCRIPTOR;

   extent[0] = description->image_width;
   extent[1] = has_height(type) ? description->image_height : 1;
   extent[2] = is_array(type)         ? description->image_array_size
               : ccl_has_slices(type) ? description->image_depth
                                      : 1;
   if (!extent[0] || !extent[1] || !extent[2])
      return CL_INVALID_IMAGE_DESCRIPTOR;

   size_t limit = type == CL_MEM_OBJECT_IMAGE3D ? device->max_image_3d
                  : type == CL_MEM_OBJECT_IMAGE1D_BUFFER
                     ? device->max_image_buffer
                     : device->max_image_2d;
   if (extent[0] > limit || extent[1] > limit ||
       extent[2] > (is_array(type) ? device->max_image_layers : limit))
      return CL_INVALID_IMAGE_SIZE;
   return CL_SUCCESS;
}

/* Gives the layout of the application's pixels, and their size in all. */
static cl_int
check_pitches(const cl_image_desc *description, const struct ccl_image *image,
              bool is_import, struct ccl_rows *rows, size_t *size)
{
   bool has_slices = ccl_has_slices(description->image_type);
   size_t row_size = image->extent[0] * image->pixel_size;
   size_t row_pitch = description->image_row_pitch;
   size_t slice_pitch = has_slices ? description->image_slice_pitch : 0;
   size_t slice_size;

   if (!rows->data && !description->mem_object && !is_import &&
       (row_pitch || slice_pitch))
      return CL_INVALID_IMAGE_DESCRIPTOR;

   rows->row_pitch = row_pitch ? row_pitch : row_size;
   if (rows->row_pitch < row_size || rows->row_pitch % image->pixel_size ||
       __builtin_mul_overflow(rows->row_pitch, image->extent[1], &slice_size))
      return CL_INVALID_IMAGE_DESCRIPTOR;

   rows->slice_pitch = slice_pitch ? slice_pitch : slice_size;
   if (rows->slice_pitch < slice_size || rows->slice_pitch % rows->row_pitch ||
       __builtin_mul_overflow(rows->slice_pitch, image->extent[2], size))
      return CL_INVALID_IMAGE_DESCRIPTOR;
   return CL_SUCCESS;
}

static bool
suits_surface(struct ccl_rows rows)
{
   return (uintptr_t)rows.data % CRULLER_IMAGE_ALIGNMENT == 0 &&
          rows.row_pitch % CRULLER_IMAGE_ALIGNMENT == 0 &&
          rows.row_pitch <= CRULLER_MAX_ROW_PITCH;
}

static cl_int
place_in_buffer(cl_mem image, cl_mem buffer, struct ccl_rows rows)
{
   bool is_2d = image->type == CL_MEM_OBJECT_IMAGE2D;

   if (!is_2d && image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
      return CL_INVALID_IMAGE_DESCRIPTOR;
   if (image->size > buffer->size)
      return is_2d ? CL_INVALID_IMAGE_FORMAT_DESCRIPTOR : CL_INVALID_IMAGE_SIZE;

   rows.data = buffer->host.data;
   if (is_2d && !suits_surface(rows))
      return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;

   ccl_memory_share(image, buffer, 0);
   image->host = rows;
   rows.data = image->storage.data;
   image->storage = rows;
   return CL_SUCCESS;
}

/* A 2D image may be seen in another channel order: CL_R as CL_DEPTH. */
static cl_int
place_in_image(cl_mem image, cl_mem parent)
{
   if (image->type != CL_MEM_OBJECT_IMAGE2D || parent->type != image->type)
      return CL_INVALID_IMAGE_DESCRIPTOR;
   if (image->image.pipe_format != parent->image.pipe_format ||
       image->image.extent[0] != parent->image.extent[0] ||
       image->image.extent[1] != parent->image.extent[1])
      return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;

   ccl_memory_share(image, parent, 0);
   return CL_SUCCESS;
}

static enum pipe_texture_target
texture_target(cl_mem_object_type type)
{
   switch (type) {
   case CL_MEM_OBJECT_IMAGE1D:
      return PIPE_TEXTURE_1D;
   case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      return PIPE_TEXTURE_1D_ARRAY;
   case CL_MEM_OBJECT_IMAGE2D:
      return PIPE_TEXTURE_2D;
   case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return PIPE_TEXTURE_2D_ARRAY;
   default:
      return PIPE_TEXTURE_3D;
   }
}

struct pipe_resource
ccl_image_template(cl_mem image)
{
   const size_t *extent = image->image.extent;

   return (struct pipe_resource){
      .target = texture_target(image->type),
      .format = image->image.pipe_format,
      .bind = PIPE_BIND_SAMPLER_VIEW |
              (image->flags & CL_MEM_READ_ONLY ? 0 : PIPE_BIND_SHADER_IMAGE),
      .width0 = extent[0],
      .height0 = extent[1],
      .depth0 = is_array(image->type) ? 1 : extent[2],
      .array_size = is_array(image->type) ? extent[2] : 1,
   };
}

static cl_int
place_alone(cl_mem image, struct ccl_rows rows)
{
   const size_t *extent = image->image.extent;
   const bool is_planar = ccl_is_planar(image);
   const size_t size[] = {extent[0] * image->image.pixel_size,
                          extent[1] + (is_planar ? extent[1] / 2 : 0),
                          extent[2]};
   size_t max_allocation = image->context->device->max_allocation;

   if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
      return CL_INVALID_IMAGE_DESCRIPTOR;
   if (!ccl_size_is_allowed(image->context, size[0] * size[1] * size[2]))
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;

   if (image->flags & CL_MEM_USE_HOST_PTR)
      image->host = rows;
   if (image->type == CL_MEM_OBJECT_IMAGE2D && !is_planar &&
       suits_surface(rows) && image->size <= max_allocation &&
       ccl_memory_use_host(image))
      return CL_SUCCESS;

   const struct pipe_resource template = ccl_image_template(image);
   if (!ccl_memory_allocate(image, &template))
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;

   if (rows.data)
      ccl_rows_copy(image->storage, rows, size);
   return CL_SUCCESS;
}

static cl_int
check_image(cl_context context, cl_mem_flags *flags,
            const cl_image_format *format, const cl_image_desc *description,
            const void *pointer, struct ccl_image *image)
{
   if (!ccl_memory_flags_valid(*flags))
      return CL_INVALID_VALUE;
   if (!format || !ccl_format_pixel_size(format))
      return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
   if (!description)
      return CL_INVALID_IMAGE_DESCRIPTOR;

   cl_int error = check_extent(context->device, description, image->extent);
   if (!error)
      error = ccl_check_host_pointer(*flags, pointer);

   const bool is_planar = format->image_channel_order == CL_NV12_INTEL;
   if (!error && is_planar)
      error = ccl_check_planar(*flags, description);
   if (error)
      return error;

   cl_mem parent = description->mem_object;
   if (parent && (!ccl_is(parent, CCL_MEMORY) || parent->context != context))
      return CL_INVALID_IMAGE_DESCRIPTOR;
   if (parent && !ccl_inherit_flags(parent, flags))
      return CL_INVALID_VALUE;

   image->format = *format;
   image->pixel_size = ccl_format_pixel_size(format);

   /* A planar image's flags also say what kernels may do to its planes. */
   image->pipe_format =
      ccl_format_lookup(context->device, format, description->image_type,
                        is_planar ? CL_MEM_READ_ONLY : *flags);
   return image->pipe_format == PIPE_FORMAT_NONE ? CL_IMAGE_FORMAT_NOT_SUPPORTED
                                                 : CL_SUCCESS;
}

cl_mem
ccl_image_create(cl_context context, cl_mem_flags flags,
                 const cl_image_format *format,
                 const cl_image_desc *description, void *pointer,
                 bool is_import, cl_int *error_out)
{
   struct ccl_image layout;
   struct ccl_rows rows = {.data = pointer};
   size_t size;
   cl_int error =
      check_image(context, &flags, format, description, pointer, &layout);
   if (!error)
      error = check_pitches(description, &layout, is_import, &rows, &size);
   if (error)
      return ccl_fail(error, error_out);

   cl_mem image =
      ccl_memory_create(context, description->image_type, flags, size);
   if (!image)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   image->image = layout;
   image->image.row_pitch = rows.row_pitch;
   return ccl_return(image, CL_SUCCESS, error_out);
}

static cl_int
place_image(cl_mem image, const cl_mem_properties *properties,
            const cl_image_desc *description, void *pointer)
{
   const struct ccl_rows rows = {pointer, image->image.row_pitch,
                                 image->size / image->image.extent[2]};
   cl_mem parent = description->mem_object;

   if (properties && properties[0]) {
      return parent ? CL_INVALID_IMAGE_DESCRIPTOR
                    : ccl_import_dma_buf(image, properties,
                                         description->image_row_pitch);
   }
   if (ccl_is_planar(parent)) {
      ccl_place_in_plane(image, parent, description->image_depth);
      return CL_SUCCESS;
   }
   return !parent                 ? place_alone(image, rows)
          : ccl_is_buffer(parent) ? place_in_buffer(image, parent, rows)
                                  : place_in_image(image, parent);
}

cl_mem
clCreateImageWithProperties(cl_context context,
                            const cl_mem_properties *properties,
                            cl_mem_flags flags, const cl_image_format *format,
                            const cl_image_desc *description, void *pointer,
                            cl_int *error_out)
{
   cl_image_desc plane;

   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);

   cl_int error = ccl_check_properties(context, properties, flags);
   if (!error && description && ccl_is_planar(description->mem_object)) {
      plane = *description;
      description = &plane;
      error = ccl_describe_plane(format, &plane);
   }
   if (error)
      return ccl_fail(error, error_out);

   cl_mem image = ccl_image_create(context, flags, format, description, pointer,
                                   properties && properties[0], error_out);
   if (!image)
      return NULL;

   image->has_properties = properties != NULL;
   error = place_image(image, properties, description, pointer);
   if (error) {
      ccl_drop(image);
      return ccl_fail(error, error_out);
   }

   if (ccl_is_planar(image))
      image->size += image->size / 2;
   return image;
}

cl_mem
clCreateImage(cl_context context, cl_mem_flags flags,
              const cl_image_format *format, const cl_image_desc *description,
              void *pointer, cl_int *error_out)
{
   return clCreateImageWithProperties(context, NULL, flags, format, description,
                                      pointer, error_out);
}

/* OpenCL 1.1 has no descriptors to blame. */
static cl_mem
create_from_sizes(cl_context context, cl_mem_flags flags,
                  const cl_image_format *format, cl_image_desc description,
                  void *pointer, cl_int *error_out)
{
   cl_int error;
   cl_mem image =
      clCreateImage(context, flags, format, &description, pointer, &error);
   if (error == CL_INVALID_IMAGE_DESCRIPTOR)
      error = CL_INVALID_IMAGE_SIZE;
   return ccl_return(image, error, error_out);
}

cl_mem
clCreateImage2D(cl_context context, cl_mem_flags flags,
                const cl_image_format *format, size_t width, size_t height,
                size_t row_pitch, void *pointer, cl_int *error_out)
{
   const cl_image_desc description = {
      .image_type = CL_MEM_OBJECT_IMAGE2D,
      .image_width = width,
      .image_height = height,
      .image_row_pitch = row_pitch,
   };
   return create_from_sizes(context, flags, format, description, pointer,
                            error_out);
}

cl_mem
clCreateImage3D(cl_context context, cl_mem_flags flags,
                const cl_image_format *format, size_t width, size_t height,
                size_t depth, size_t row_pitch, size_t slice_pitch,
                void *pointer, cl_int *error_out)
{
   /* Here, unlike in a descriptor, a depth of one is no depth. */
   const cl_image_desc description = {
      .image_type = CL_MEM_OBJECT_IMAGE3D,
      .image_width = width,
      .image_height = height,
      .image_depth = depth > 1 ? depth : 0,
      .image_row_pitch = row_pitch,
      .image_slice_pitch = slice_pitch,
   };
   return create_from_sizes(context, flags, format, description, pointer,
                            error_out);
}

cl_int
ccl_image_box(cl_mem image, const size_t *origin, const size_t *region,
              struct ccl_box *box)
{
   if (!origin || !region)
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < 3; i++) {
      /* The API counts a 1D array's layers in Y. */
      unsigned from =
         image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && i ? 3 - i : i;
      size_t extent = image->image.extent[i];
      if (!region[from] || origin[from] > extent ||
          region[from] > extent - origin[from])
         return CL_INVALID_VALUE;

      size_t unit = i == 0 ? image->image.pixel_size : 1;
      box->origin[i] = origin[from] * unit;
      box->size[i] = region[from] * unit;
   }
   return CL_SUCCESS;
}

struct cruller_image_view
ccl_image_view(cl_mem image)
{
   const size_t *extent = image->image.extent;
   bool in_buffer = image->resource->target == PIPE_BUFFER;

   return (struct cruller_image_view){
      .resource = image->resource,
      .format = image->image.pipe_format,
      .offset = in_buffer ? image->offset : 0,
      .row_pitch = in_buffer ? image->storage.row_pitch : 0,
      .info.width = extent[0],
      .info.height = extent[1],
      .info.depth = is_array(image->type) ? 1 : extent[2],
      .info.array_size = is_array(image->type) ? extent[2] : 1,
      .info.channel_order = image->image.format.image_channel_order,
      .info.channel_data_type = image->image.format.image_channel_data_type,
   };
}

cl_int
clGetImageInfo(cl_mem image, cl_image_info name, size_t size, void *value,
               size_t *size_out)
{
   if (!ccl_is_image(image))
      return CL_INVALID_MEM_OBJECT;

   const size_t *extent = image->image.extent;
   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_IMAGE_FORMAT:
      return ccl_answer(query, &image->image.format, sizeof(cl_image_format));
   case CL_IMAGE_ELEMENT_SIZE:
      return CCL_ANSWER(query, size_t, image->image.pixel_size);
   case CL_IMAGE_ROW_PITCH:
      return CCL_ANSWER(query, size_t, image->image.row_pitch);
   case CL_IMAGE_SLICE_PITCH:
      return CCL_ANSWER(query, size_t,
                        ccl_has_slices(image->type) ? image->size / extent[2]
                                                    : 0);
   case CL_IMAGE_WIDTH:
      return CCL_ANSWER(query, size_t, extent[0]);
   case CL_IMAGE_HEIGHT:
      return CCL_ANSWER(query, size_t, has_height(image->type) ? extent[1] : 0);
   case CL_IMAGE_DEPTH:
      return CCL_ANSWER(query, size_t,
                        image->type == CL_MEM_OBJECT_IMAGE3D ? extent[2] : 0);
   case CL_IMAGE_ARRAY_SIZE:
      return CCL_ANSWER(query, size_t, is_array(image->type) ? extent[2] : 0);
   case CL_IMAGE_BUFFER:
      return CCL_ANSWER(query, cl_mem,
                        ccl_is_buffer(image->parent) ? image->parent : NULL);
   case CL_IMAGE_VA_API_PLANE_INTEL:
      return ccl_get_surface_info(image, name, query);
   case CL_IMAGE_NUM_MIP_LEVELS:
   case CL_IMAGE_NUM_SAMPLES:
      return CCL_ANSWER(query, cl_uint, 0);
   default:
      return CL_INVALID_VALUE;
   }
}
