/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Device-side enqueue. A device queue is only a name and a size: what kernels
 * enqueue is kept with the host's launch that they descend from, its "family".
 */

#pragma once

#include "ccl_queue.h"

#define CCL_PREFERRED_DEVICE_QUEUE_SIZE (256 * 1024)
#define CCL_MAX_DEVICE_QUEUE_SIZE       (16 * 1024 * 1024)

/* What a launch needs of a queue. All is zero for no queue. */
struct ccl_queue_name {
   /* The queue_t. */
   uint32_t number;

   uint32_t size : 31;
   bool profiles : 1;
};

struct ccl_device_queue {
   struct ccl_object object;
   cl_context context;
   struct ccl_queue_name name;
   cl_command_queue_properties flags;

   /* With their terminator. Each of the two names may appear once. */
   cl_queue_properties properties[5];
   unsigned num_properties;
};

bool ccl_has_device_queues(cl_device_id device);

/* The flags are those of the properties, whose names are known to be good. */
cl_command_queue ccl_device_queue_create(cl_context context,
                                         cl_command_queue_properties flags,
                                         const cl_queue_properties *properties,
                                         cl_int *error_out);

void ccl_device_queue_release(struct ccl_device_queue *queue);

cl_int ccl_device_queue_info(struct ccl_device_queue *queue,
                             cl_command_queue_info name,
                             struct ccl_query query);

/* Neither gives a reference. */
cl_command_queue ccl_default_device_queue(cl_context context);
struct ccl_queue_name ccl_default_queue_name(cl_context context);

struct ccl_family {
   cl_context context;

   /* The program, and the driver's state for it. */
   const struct cruller_program *program;
   void *state;

   struct pipe_resource *resource;
   struct cruller_queue_memory *memory;
   uint32_t capacity;
   bool profiles;
};

/* Makes room for what a queue holds. Any number of calls precede the next. */
void ccl_family_add_queue(struct ccl_family *family,
                          struct ccl_queue_name queue);

/* Makes the memory, whose resource the caller releases. */
bool ccl_family_allocate(struct ccl_family *family);

/* Once the host's launch has ended, runs all that descends from it. They reach
 * its indirect buffers and print where it does. Returns its event's status.
 */
cl_int ccl_family_run(const struct ccl_family *family,
                      const struct cruller_launch *launch);
