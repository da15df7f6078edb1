/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Events as the application sees them: user events, waits and callbacks. */

#include <stdlib.h>

#include "ccl_queue.h"

static void
destroy_event(struct ccl_object *object)
{
   cl_event event = (cl_event)object;

   /* Only a user event that was never set has callbacks or waiters left. */
   mtx_lock(&event->context->lock);
   if (event->status > CL_COMPLETE && !event->queue) {
      event->context->num_open_user_events--;
      ccl_event_set_status(event, CL_INVALID_EVENT);
   }
   mtx_unlock(&event->context->lock);

   ccl_drop(event->queue);
   ccl_drop(event->context);
   free(event);
}

cl_event
ccl_event_create(cl_context context, cl_command_queue queue,
                 cl_command_type type)
{
   cl_event event = calloc(1, sizeof(*event));
   if (!event)
      return NULL;

   ccl_object_init(&event->object, CCL_EVENT, destroy_event);
   event->context = ccl_hold(context);
   event->queue = ccl_hold(queue);
   event->type = type;
   event->status = queue ? CL_QUEUED : CL_SUBMITTED;
   list_inithead(&event->callbacks);
   list_inithead(&event->waiters);
   return event;
}

static cl_int
get_status(cl_event event)
{
   mtx_lock(&event->context->lock);
   cl_int status = event->status;
   mtx_unlock(&event->context->lock);
   return status;
}

cl_event
clCreateUserEvent(cl_context context, cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);

   cl_event event = ccl_event_create(context, NULL, CL_COMMAND_USER);
   if (event) {
      mtx_lock(&context->lock);
      context->num_open_user_events++;
      mtx_unlock(&context->lock);
   }
   return ccl_return(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY,
                     error_out);
}

cl_int
clSetUserEventStatus(cl_event event, cl_int status)
{
   if (!ccl_is(event, CCL_EVENT) || event->queue)
      return CL_INVALID_EVENT;
   if (status > CL_COMPLETE)
      return CL_INVALID_VALUE;

   /* A callback, or a thread that this wakes, may release the event. */
   ccl_hold(event);
   mtx_lock(&event->context->lock);
   bool was_set = event->status <= CL_COMPLETE;
   if (!was_set) {
      event->context->num_open_user_events--;
      ccl_event_set_status(event, status);
   }
   mtx_unlock(&event->context->lock);
   ccl_drop(event);

   return was_set ? CL_INVALID_OPERATION : CL_SUCCESS;
}

cl_int
clRetainEvent(cl_event event)
{
   return ccl_retain(event, CCL_EVENT) ? CL_SUCCESS : CL_INVALID_EVENT;
}

cl_int
clReleaseEvent(cl_event event)
{
   return ccl_release(event, CCL_EVENT) ? CL_SUCCESS : CL_INVALID_EVENT;
}

cl_int
clWaitForEvents(cl_uint num_events, const cl_event *events)
{
   if (!num_events || !events)
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < num_events; i++) {
      if (!ccl_is(events[i], CCL_EVENT))
         return CL_INVALID_EVENT;
      if (events[i]->context != events[0]->context)
         return CL_INVALID_CONTEXT;
   }

   /* A callback may release one while we wait for another. */
   for (unsigned i = 0; i < num_events; i++)
      ccl_hold(events[i]);

   /* Start the other queues before waiting on the first. */
   for (unsigned i = 1; i < num_events; i++) {
      if (get_status(events[i]) == CL_QUEUED)
         ccl_queue_flush(events[i]->queue);
   }

   bool failed = false;
   for (unsigned i = 0; i < num_events; i++)
      failed |= ccl_event_wait(events[i]) < 0;
   for (unsigned i = 0; i < num_events; i++)
      ccl_drop(events[i]);
   return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int
clSetEventCallback(cl_event event, cl_int status,
                   void(CL_CALLBACK *notify)(cl_event, cl_int, void *),
                   void *data)
{
   if (!ccl_is(event, CCL_EVENT))
      return CL_INVALID_EVENT;
   if (!notify || status < CL_COMPLETE || status > CL_SUBMITTED)
      return CL_INVALID_VALUE;

   struct ccl_callback *callback = malloc(sizeof(*callback));
   if (!callback)
      return CL_OUT_OF_HOST_MEMORY;
   *callback =
      (struct ccl_callback){.status = status, .notify = notify, .data = data};

   mtx_lock(&event->context->lock);
   cl_int current = event->status;
   if (current > status)
      list_addtail(&callback->link, &event->callbacks);
   mtx_unlock(&event->context->lock);

   if (current <= status) {
      free(callback);
      notify(event, current < 0 ? current : status, data);
   }
   return CL_SUCCESS;
}

cl_int
clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
               size_t *size_out)
{
   if (!ccl_is(event, CCL_EVENT))
      return CL_INVALID_EVENT;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_EVENT_COMMAND_QUEUE:
      return CCL_ANSWER(query, cl_command_queue, event->queue);
   case CL_EVENT_CONTEXT:
      return CCL_ANSWER(query, cl_context, event->context);
   case CL_EVENT_COMMAND_TYPE:
      return CCL_ANSWER(query, cl_command_type, event->type);
   case CL_EVENT_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(event));
   case CL_EVENT_COMMAND_EXECUTION_STATUS: {
      /* Programs that poll without a flush would never see the end. */
      cl_int status = get_status(event);
      if (status == CL_QUEUED)
         ccl_queue_flush(event->queue);
      return CCL_ANSWER(query, cl_int, status);
   }
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size,
                        void *value, size_t *size_out)
{
   if (!ccl_is(event, CCL_EVENT))
      return CL_INVALID_EVENT;
   if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE) ||
       get_status(event) != CL_COMPLETE)
      return CL_PROFILING_INFO_NOT_AVAILABLE;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_PROFILING_COMMAND_QUEUED:
      return CCL_ANSWER(query, cl_ulong, event->times[CCL_TIME_QUEUED]);
   case CL_PROFILING_COMMAND_SUBMIT:
      return CCL_ANSWER(query, cl_ulong, event->times[CCL_TIME_SUBMIT]);
   case CL_PROFILING_COMMAND_START:
      return CCL_ANSWER(query, cl_ulong, event->times[CCL_TIME_START]);
   case CL_PROFILING_COMMAND_END:
      return CCL_ANSWER(query, cl_ulong, event->times[CCL_TIME_END]);
   case CL_PROFILING_COMMAND_COMPLETE:
      return CCL_ANSWER(query, cl_ulong, event->times[CCL_TIME_COMPLETE]);
   default:
      return CL_INVALID_VALUE;
   }
}
