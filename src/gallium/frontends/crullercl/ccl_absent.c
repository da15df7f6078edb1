/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The calls of optional features that are not offered. OpenCL 3.0 says how each
 * is refused, and the ICD loader passes on the rest without looking.
 */

#include "ccl_object.h"

static cl_int
refuse(const void *handle, enum ccl_object_type type)
{
   if (ccl_is(handle, type))
      return CL_INVALID_OPERATION;

   switch (type) {
   case CCL_CONTEXT:
      return CL_INVALID_CONTEXT;
   case CCL_QUEUE:
      return CL_INVALID_COMMAND_QUEUE;
   case CCL_PROGRAM:
      return CL_INVALID_PROGRAM;
   default:
      return CL_INVALID_KERNEL;
   }
}

cl_int
clCreateSubDevices(cl_device_id device,
                   const cl_device_partition_property *properties,
                   cl_uint num_entries, cl_device_id *entries,
                   cl_uint *count_out)
{
   return ccl_is(device, CCL_DEVICE) ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}

cl_int
clSetCommandQueueProperty(cl_command_queue queue,
                          cl_command_queue_properties flags, cl_bool enable,
                          cl_command_queue_properties *old_flags)
{
   return refuse(queue, CCL_QUEUE);
}

cl_int
clEnqueueNativeKernel(cl_command_queue queue,
                      void(CL_CALLBACK *function)(void *), void *args,
                      size_t args_size, cl_uint num_objects,
                      const cl_mem *objects, const void **locations,
                      cl_uint num_events, const cl_event *events,
                      cl_event *event_out)
{
   return refuse(queue, CCL_QUEUE);
}

cl_int
clSetProgramReleaseCallback(cl_program program,
                            void(CL_CALLBACK *notify)(cl_program, void *),
                            void *data)
{
   return refuse(program, CCL_PROGRAM);
}

/* No context comes from OpenGL, so no object does. */

cl_mem
clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                     cl_int *error_out)
{
   return ccl_fail(CL_INVALID_CONTEXT, error_out);
}

cl_mem
clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                      cl_GLint level, cl_GLuint name, cl_int *error_out)
{
   return ccl_fail(CL_INVALID_CONTEXT, error_out);
}

cl_int
clGetGLObjectInfo(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name)
{
   return CL_INVALID_GL_OBJECT;
}

cl_int
clGetGLTextureInfo(cl_mem memory, cl_gl_texture_info name, size_t size,
                   void *value, size_t *size_out)
{
   return CL_INVALID_GL_OBJECT;
}

cl_int
clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint num_objects,
                          const cl_mem *objects, cl_uint num_events,
                          const cl_event *events, cl_event *event_out)
{
   return CL_INVALID_CONTEXT;
}

cl_int
clGetGLContextInfoKHR(const cl_context_properties *properties,
                      cl_gl_context_info name, size_t size, void *value,
                      size_t *size_out)
{
   return CL_INVALID_OPERATION;
}

cl_event
clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync,
                           cl_int *error_out)
{
   return ccl_fail(CL_INVALID_CONTEXT, error_out);
}
