/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Contexts: their properties, their callbacks and their lifetime. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "pipe/p_context.h"

#include "ccl_sharing.h"

static cl_int
check_properties(const cl_context_properties *properties,
                 cl_platform_id *platform, unsigned *count)
{
   bool has_sync = false, has_display = false;
   unsigned i = 0;

   *platform = NULL;
   for (; properties && properties[i]; i += 2) {
      cl_context_properties value = properties[i + 1];

      if (properties[i] == CL_CONTEXT_PLATFORM && !*platform) {
         *platform = value ? ccl_platform((cl_platform_id)value) : NULL;
         if (!*platform)
            return CL_INVALID_PLATFORM;
      } else if (properties[i] == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                 (value == CL_FALSE || value == CL_TRUE)) {
         has_sync = true;
      } else if (properties[i] == CL_CONTEXT_VA_API_DISPLAY_INTEL &&
                 !has_display) {
         has_display = true;
      } else {
         return CL_INVALID_PROPERTY;
      }
   }

   *count = properties ? i + 1 : 0;
   return CL_SUCCESS;
}

static cl_context_properties
find_property(const cl_context_properties *properties,
              cl_context_properties name)
{
   for (; properties && properties[0]; properties += 2) {
      if (properties[0] == name)
         return properties[1];
   }
   return 0;
}

cl_context_properties
ccl_context_property(cl_context context, cl_context_properties name)
{
   return find_property(context->properties, name);
}

static void
destroy_context(struct ccl_object *object)
{
   cl_context context = (cl_context)object;

   while (context->destructors) {
      struct ccl_destructor *top = context->destructors;
      context->destructors = top->next;
      top->context(context, top->data);
      free(top);
   }

   context->pipe->destroy(context->pipe);
   u_cnd_monotonic_destroy(&context->changed);
   mtx_destroy(&context->lock);
   ccl_registry_finish(&context->arguments);
   free(context);
}

cl_context
clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                const cl_device_id *devices,
                void(CL_CALLBACK *notify)(const char *, const void *, size_t,
                                          void *),
                void *notify_data, cl_int *error_out)
{
   cl_platform_id platform;
   unsigned num_properties;
   cl_int error = check_properties(properties, &platform, &num_properties);
   if (error)
      return ccl_fail(error, error_out);
   if (!devices || !num_devices || (!notify && notify_data))
      return ccl_fail(CL_INVALID_VALUE, error_out);

   for (unsigned i = 0; i < num_devices; i++) {
      if (!ccl_is(devices[i], CCL_DEVICE) || devices[i] != devices[0] ||
          (platform && devices[i]->platform != platform))
         return ccl_fail(CL_INVALID_DEVICE, error_out);
   }

   VADisplay display =
      (VADisplay)find_property(properties, CL_CONTEXT_VA_API_DISPLAY_INTEL);
   if (display && !ccl_va_display_is_on(display, devices[0]))
      return ccl_fail(CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL, error_out);

   cl_context context = calloc(1, sizeof(*context));
   if (!context)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   struct pipe_screen *screen = devices[0]->screen;
   context->pipe =
      screen->context_create(screen, NULL, PIPE_CONTEXT_COMPUTE_ONLY);
   if (!context->pipe) {
      free(context);
      return ccl_fail(CL_OUT_OF_RESOURCES, error_out);
   }

   ccl_object_init(&context->object, CCL_CONTEXT, destroy_context);
   context->device = devices[0];
   context->num_properties = num_properties;
   for (unsigned i = 0; i < num_properties; i++)
      context->properties[i] = properties[i];
   context->notify = notify;
   context->notify_data = notify_data;
   ccl_registry_init(&context->arguments);
   rb_tree_init(&context->svm_allocations);
   mtx_init(&context->lock, mtx_plain);
   u_cnd_monotonic_init(&context->changed);
   return ccl_return(context, CL_SUCCESS, error_out);
}

cl_context
clCreateContextFromType(const cl_context_properties *properties,
                        cl_device_type type,
                        void(CL_CALLBACK *notify)(const char *, const void *,
                                                  size_t, void *),
                        void *notify_data, cl_int *error_out)
{
   cl_platform_id platform;
   cl_device_id device;
   unsigned num_properties;

   cl_int error = check_properties(properties, &platform, &num_properties);
   if (!error && !notify && notify_data)
      error = CL_INVALID_VALUE;
   if (!error)
      error = clGetDeviceIDs(platform, type, 1, &device, NULL);
   if (error)
      return ccl_fail(error, error_out);

   return clCreateContext(properties, 1, &device, notify, notify_data,
                          error_out);
}

cl_int
clRetainContext(cl_context context)
{
   return ccl_retain(context, CCL_CONTEXT) ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int
clReleaseContext(cl_context context)
{
   return ccl_release(context, CCL_CONTEXT) ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int
clGetContextInfo(cl_context context, cl_context_info name, size_t size,
                 void *value, size_t *size_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return CL_INVALID_CONTEXT;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_CONTEXT_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(context));
   case CL_CONTEXT_NUM_DEVICES:
      return CCL_ANSWER(query, cl_uint, 1);
   case CL_CONTEXT_DEVICES:
      return CCL_ANSWER(query, cl_device_id, context->device);
   case CL_CONTEXT_PROPERTIES:
      return ccl_answer(query, context->properties,
                        context->num_properties *
                           sizeof(cl_context_properties));
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clSetContextDestructorCallback(cl_context context,
                               void(CL_CALLBACK *notify)(cl_context, void *),
                               void *data)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return CL_INVALID_CONTEXT;
   if (!notify)
      return CL_INVALID_VALUE;

   return ccl_push_destructor(
      &context->destructors,
      (struct ccl_destructor){.context = notify, .data = data});
}

void
ccl_context_report(cl_context context, const char *format, ...)
{
   char message[512];
   va_list args;

   if (!context->notify)
      return;

   va_start(args, format);
   vsnprintf(message, sizeof(message), format, args);
   va_end(args);
   context->notify(message, NULL, 0, context->notify_data);
}
