/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Platforms, devices and contexts. Each GPU is a platform of its own, so a
 * context has one device, and every object lives on one pipe_screen.
 */

#pragma once

#include "c11/threads.h"
#include "pipe/p_screen.h"
#include "util/cnd_monotonic.h"
#include "util/rb_tree.h"

#include "ccl_registry.h"
#include "cruller_program.h"
#include "cruller_public.h"

#define CCL_BUFFER_ALIGNMENT   128
#define CCL_PRINTF_BUFFER_SIZE (1024 * 1024)

#define CCL_QUEUE_PROPERTIES                                                   \
   (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

/* Extensions or features, in the two forms that queries give. */
struct ccl_names {
   cl_name_version *entries;
   unsigned count;
   char *joined;
};

struct _cl_device_id {
   struct ccl_object object;
   cl_platform_id platform;

   struct pipe_screen *screen;
   const struct cruller_device_info *info;

   struct ccl_names extensions, features;
   cl_ulong memory_size, max_allocation;
   size_t max_image_2d, max_image_3d, max_image_layers, max_image_buffer;
};

struct _cl_platform_id {
   struct ccl_object object;
   struct _cl_device_id device;
};

struct _cl_context {
   struct ccl_object object;
   cl_device_id device;

   /* With their terminator. Each of the three names may appear once. */
   cl_context_properties properties[7];
   unsigned num_properties;

   void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *);
   void *notify_data;
   struct ccl_destructor *destructors;

   /* For mapping resources. */
   struct pipe_context *pipe;

   /* Guards the state of all of the context's queues and events. It is never
    * held in a call to the driver or to the application.
    */
   mtx_t lock;

   /* An event has ended, or a queue has work for those who wait on it. */
   struct u_cnd_monotonic changed;

   /* Those whose status the application has yet to set. */
   unsigned num_open_user_events;

   /* These are under the lock too. The tree is of _cl_mem::svm_node. */
   struct ccl_device_queue *default_device_queue;
   struct rb_tree svm_allocations;

   /* Its memory objects, samplers and device queues. */
   struct ccl_registry arguments;
};

/* NULL stands for the first platform. Returns NULL for a bad handle. */
cl_platform_id ccl_platform(cl_platform_id platform);

bool ccl_device_init(cl_device_id device, cl_platform_id platform,
                     struct pipe_screen *screen);

bool ccl_names_contain(const struct ccl_names *names, const char *name);

/* CL_INVALID_VALUE for a query that is not of OpenCL C 2.0's features. */
cl_int ccl_get_language_info(cl_device_id device, cl_device_info name,
                             struct ccl_query query);

/* Zero if the context was made without it. */
cl_context_properties ccl_context_property(cl_context context,
                                           cl_context_properties name);

/* Tells the context's callback what an error code cannot. */
void ccl_context_report(cl_context context, const char *format, ...)
   PRINTFLIKE(2, 3);
