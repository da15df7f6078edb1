/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Command queues: their lifetime, their thread, markers and barriers. */

#include "ccl_queue.h"

#include <stdlib.h>

#include "util/u_thread.h"

#include "ccl_device_queue.h"

#define DEVICE_QUEUE_PROPERTIES                                                \
   (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

static void
free_queue(cl_command_queue queue)
{
   if (queue->pipe)
      queue->pipe->destroy(queue->pipe);
   u_cnd_monotonic_destroy(&queue->has_work);
   ccl_drop(queue->context);
   free(queue);
}

static int
queue_thread(void *data)
{
   cl_command_queue queue = data;

   u_thread_setname("crullercl");
   ccl_queue_serve(queue);
   if (queue->frees_itself)
      free_queue(queue);
   return 0;
}

/* Every event holds its queue, so by now there is no work left. */
static void
destroy_queue(struct ccl_object *object)
{
   cl_command_queue queue = (cl_command_queue)object;
   bool on_own_thread = thrd_equal(thrd_current(), queue->thread);

   mtx_lock(&queue->context->lock);
   queue->stopped = true;
   queue->frees_itself = on_own_thread;
   u_cnd_monotonic_signal(&queue->has_work);
   mtx_unlock(&queue->context->lock);

   if (on_own_thread) {
      thrd_detach(queue->thread);
   } else {
      thrd_join(queue->thread, NULL);
      free_queue(queue);
   }
}

static cl_int
check_device(cl_context context, cl_device_id device)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return CL_INVALID_CONTEXT;
   return device == context->device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_command_queue
clCreateCommandQueue(cl_context context, cl_device_id device,
                     cl_command_queue_properties flags, cl_int *error_out)
{
   cl_int error = check_device(context, device);
   if (error)
      return ccl_fail(error, error_out);
   if (flags & ~CCL_QUEUE_PROPERTIES)
      return ccl_fail(CL_INVALID_VALUE, error_out);

   cl_command_queue queue = calloc(1, sizeof(*queue));
   if (!queue)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   ccl_object_init(&queue->object, CCL_QUEUE, destroy_queue);
   queue->context = ccl_hold(context);
   queue->flags = flags;
   u_cnd_monotonic_init(&queue->has_work);
   list_inithead(&queue->unfinished);
   list_inithead(&queue->ready);
   list_inithead(&queue->batched);
   list_inithead(&queue->flushed);

   queue->pipe = device->screen->context_create(device->screen, NULL,
                                                PIPE_CONTEXT_COMPUTE_ONLY);
   if (!queue->pipe ||
       u_thread_create(&queue->thread, queue_thread, queue) != thrd_success) {
      free_queue(queue);
      return ccl_fail(CL_OUT_OF_RESOURCES, error_out);
   }
   return ccl_return(queue, CL_SUCCESS, error_out);
}

static cl_int
check_properties(const cl_queue_properties *properties,
                 cl_command_queue_properties *flags_out)
{
   cl_command_queue_properties flags = 0;
   bool has_flags = false, has_size = false;

   for (; properties && properties[0]; properties += 2) {
      if (properties[0] == CL_QUEUE_PROPERTIES && !has_flags) {
         flags = properties[1];
         has_flags = true;
      } else if (properties[0] == CL_QUEUE_SIZE && !has_size) {
         has_size = true;
      } else {
         return CL_INVALID_VALUE;
      }
   }

   *flags_out = flags;
   if (flags & ~(CCL_QUEUE_PROPERTIES | DEVICE_QUEUE_PROPERTIES))
      return CL_INVALID_VALUE;
   return has_size && !(flags & CL_QUEUE_ON_DEVICE) ? CL_INVALID_VALUE
                                                    : CL_SUCCESS;
}

cl_command_queue
clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                   const cl_queue_properties *properties,
                                   cl_int *error_out)
{
   cl_command_queue_properties flags;
   cl_int error = check_device(context, device);
   if (!error)
      error = check_properties(properties, &flags);
   if (error)
      return ccl_fail(error, error_out);
   if (flags & CL_QUEUE_ON_DEVICE)
      return ccl_device_queue_create(context, flags, properties, error_out);

   cl_command_queue queue =
      clCreateCommandQueue(context, device, flags, error_out);
   if (queue && properties) {
      queue->properties[0] = properties[0];
      queue->properties[1] = flags;
      queue->num_properties = properties[0] ? 3 : 1;
   }
   return queue;
}

cl_int
clRetainCommandQueue(cl_command_queue queue)
{
   return ccl_retain(queue, CCL_QUEUE) || ccl_retain(queue, CCL_DEVICE_QUEUE)
             ? CL_SUCCESS
             : CL_INVALID_COMMAND_QUEUE;
}

cl_int
clReleaseCommandQueue(cl_command_queue queue)
{
   if (ccl_is(queue, CCL_DEVICE_QUEUE)) {
      ccl_device_queue_release((struct ccl_device_queue *)queue);
      return CL_SUCCESS;
   }

   clFlush(queue);
   return ccl_release(queue, CCL_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

cl_int
clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name,
                      size_t size, void *value, size_t *size_out)
{
   struct ccl_query query = {size, value, size_out};

   if (ccl_is(queue, CCL_DEVICE_QUEUE))
      return ccl_device_queue_info((struct ccl_device_queue *)queue, name,
                                   query);
   if (!ccl_is(queue, CCL_QUEUE))
      return CL_INVALID_COMMAND_QUEUE;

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
      return CL_INVALID_COMMAND_QUEUE;
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clFlush(cl_command_queue queue)
{
   if (!ccl_is(queue, CCL_QUEUE))
      return CL_INVALID_COMMAND_QUEUE;

   ccl_queue_flush(queue);
   return CL_SUCCESS;
}

static cl_int
enqueue_event(struct ccl_enqueue enqueue)
{
   cl_int error = ccl_check_enqueue(&enqueue);
   return error ? error : ccl_enqueue(&enqueue, NULL);
}

cl_int
clFinish(cl_command_queue queue)
{
   cl_int error = enqueue_event((struct ccl_enqueue){
      .queue = queue, .type = CL_COMMAND_MARKER, .blocking = true});
   return error == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_OUT_OF_RESOURCES
                                                    : error;
}

cl_int
clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint num_events,
                            const cl_event *events, cl_event *event_out)
{
   return enqueue_event((struct ccl_enqueue){queue, CL_COMMAND_MARKER,
                                             num_events, events, event_out});
}

cl_int
clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint num_events,
                             const cl_event *events, cl_event *event_out)
{
   return enqueue_event((struct ccl_enqueue){queue, CL_COMMAND_BARRIER,
                                             num_events, events, event_out});
}

cl_int
clEnqueueMarker(cl_command_queue queue, cl_event *event_out)
{
   if (ccl_is(queue, CCL_QUEUE) && !event_out)
      return CL_INVALID_VALUE;
   return clEnqueueMarkerWithWaitList(queue, 0, NULL, event_out);
}

cl_int
clEnqueueBarrier(cl_command_queue queue)
{
   return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int
clEnqueueWaitForEvents(cl_command_queue queue, cl_uint num_events,
                       const cl_event *events)
{
   if (ccl_is(queue, CCL_QUEUE) && (!num_events || !events))
      return CL_INVALID_VALUE;

   cl_int error = clEnqueueBarrierWithWaitList(queue, num_events, events, NULL);
   return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
