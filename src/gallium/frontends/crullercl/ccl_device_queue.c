/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Device queues as the application sees them, and each context's default. */

#include "ccl_device_queue.h"

#include <stdlib.h>

#include "util/u_atomic.h"

bool
ccl_has_device_queues(cl_device_id device)
{
   return ccl_names_contain(&device->features, "__opencl_c_device_enqueue");
}

cl_command_queue
ccl_default_device_queue(cl_context context)
{
   return (cl_command_queue)p_atomic_read(&context->default_device_queue);
}

struct ccl_queue_name
ccl_default_queue_name(cl_context context)
{
   struct ccl_queue_name name = {0};

   mtx_lock(&context->lock);
   if (context->default_device_queue)
      name = context->default_device_queue->name;
   mtx_unlock(&context->lock);
   return name;
}

static void
destroy_queue(struct ccl_object *object)
{
   struct ccl_device_queue *queue = (struct ccl_device_queue *)object;

   ccl_registry_remove(&queue->context->arguments, object);
   ccl_drop(queue->context);
   free(queue);
}

/* A context has one default queue, which asking for another gives again. */
static struct ccl_device_queue *
make_default(struct ccl_device_queue *queue)
{
   cl_context context = queue->context;

   mtx_lock(&context->lock);
   struct ccl_device_queue *present = context->default_device_queue;
   if (present)
      ccl_retain(present, CCL_DEVICE_QUEUE);
   else
      p_atomic_set(&context->default_device_queue, queue);
   mtx_unlock(&context->lock);

   if (!present)
      return queue;

   ccl_drop(queue);
   return present;
}

cl_command_queue
ccl_device_queue_create(cl_context context, cl_command_queue_properties flags,
                        const cl_queue_properties *properties,
                        cl_int *error_out)
{
   static uint32_t last_number;
   cl_queue_properties size = CCL_PREFERRED_DEVICE_QUEUE_SIZE;
   unsigned count = 0;

   for (; properties[count]; count += 2) {
      if (properties[count] == CL_QUEUE_SIZE)
         size = properties[count + 1];
   }

   if (!(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
      return ccl_fail(CL_INVALID_VALUE, error_out);
   if (!ccl_has_device_queues(context->device))
      return ccl_fail(CL_INVALID_QUEUE_PROPERTIES, error_out);
   if (!size || size > CCL_MAX_DEVICE_QUEUE_SIZE)
      return ccl_fail(CL_INVALID_VALUE, error_out);

   struct ccl_device_queue *queue = calloc(1, sizeof(*queue));
   if (!queue)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   ccl_object_init(&queue->object, CCL_DEVICE_QUEUE, destroy_queue);
   queue->context = ccl_hold(context);
   queue->flags = flags;
   queue->name = (struct ccl_queue_name){
      .number = p_atomic_inc_return(&last_number) % INT32_MAX + 1,
      .size = size,
      .profiles = flags & CL_QUEUE_PROFILING_ENABLE,
   };
   ccl_registry_add(&context->arguments, &queue->object);
   queue->num_properties = count + 1;
   for (unsigned i = 0; i < count; i++)
      queue->properties[i] = properties[i];

   if (flags & CL_QUEUE_ON_DEVICE_DEFAULT)
      queue = make_default(queue);
   return ccl_return(queue, CL_SUCCESS, error_out);
}

/* The context does not keep its default queue alive. */
void
ccl_device_queue_release(struct ccl_device_queue *queue)
{
   cl_context context = queue->context;

   ccl_hold(queue);
   mtx_lock(&context->lock);
   ccl_release(queue, CCL_DEVICE_QUEUE);
   if (!ccl_reference_count(queue) && context->default_device_queue == queue)
      p_atomic_set(&context->default_device_queue, NULL);
   mtx_unlock(&context->lock);
   ccl_drop(queue);
}

cl_int
clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                               cl_command_queue handle)
{
   struct ccl_device_queue *queue = (struct ccl_device_queue *)handle;

   if (!ccl_is(context, CCL_CONTEXT))
      return CL_INVALID_CONTEXT;
   if (device != context->device)
      return CL_INVALID_DEVICE;
   if (!ccl_has_device_queues(device))
      return CL_INVALID_OPERATION;
   if (!ccl_is(queue, CCL_DEVICE_QUEUE) || queue->context != context)
      return CL_INVALID_COMMAND_QUEUE;

   mtx_lock(&context->lock);
   p_atomic_set(&context->default_device_queue, queue);
   mtx_unlock(&context->lock);
   return CL_SUCCESS;
}

cl_int
ccl_device_queue_info(struct ccl_device_queue *queue,
                      cl_command_queue_info name, struct ccl_query query)
{
   switch (name) {
   case CL_QUEUE_CONTEXT:
      return CCL_ANSWER(query, cl_context, queue->context);
   case CL_QUEUE_DEVICE:
      return CCL_ANSWER(query, cl_device_id, queue->context->device);
   case CL_QUEUE_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(queue));
   case CL_QUEUE_PROPERTIES:
      return CCL_ANSWER(query, cl_command_queue_properties, queue->flags);
   case CL_QUEUE_PROPERTIES_ARRAY:
      return ccl_answer(query, queue->properties,
                        queue->num_properties * sizeof(cl_queue_properties));
   case CL_QUEUE_DEVICE_DEFAULT:
      return CCL_ANSWER(query, cl_command_queue,
                        ccl_default_device_queue(queue->context));
   case CL_QUEUE_SIZE:
      return CCL_ANSWER(query, cl_uint, queue->name.size);
   default:
      return CL_INVALID_VALUE;
   }
}
