/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Moves each command through its stages:
 *
 *    waiting   for the events that block it
 *    ready     to be submitted, as a rule by the thread that enqueued it
 *    batched   with the driver
 *    flushed   on its way to the GPU, with a fence
 *
 * and retires flushed commands in order. The driver runs work in the order of
 * submission, so GPU work stops blocking its own queue once it is submitted: a
 * chain of kernels makes one batch, with no round trip.
 *
 * An event points to its waiters and never to what it waited for, so a chain
 * of any length keeps alive only what is unfinished. Ending an event makes its
 * waiters ready and no more, so nothing recurses along a chain either.
 *
 * Each queue has a thread for this work. While the application waits on the
 * queue, its own thread does the work instead, which saves two thread switches.
 */

#include <errno.h>
#include <stdlib.h>

#include "util/timespec.h"

#include "ccl_queue.h"

/* The GPU starts on this many commands without being asked. */
#define MAX_BATCHED 256

/* Past this many commands, enqueueing waits for the GPU to catch up, but not
 * for long: a callback may be waiting for the very thread that enqueues.
 * Nor does the GPU get another batch while it has this many.
 */
#define MAX_UNFINISHED  2048
#define MAX_THROTTLE_NS (10 * 1000 * 1000)

void *
ccl_command_create(size_t size, unsigned max_held)
{
   size = ALIGN_POT(size, sizeof(void *));
   struct ccl_command *command = calloc(1, size + max_held * sizeof(void *));
   if (command)
      command->held = (void **)((char *)command + size);
   return command;
}

struct ccl_command *
ccl_holding_command(unsigned count, const cl_mem *objects)
{
   struct ccl_command *command = ccl_command_create(sizeof(*command), count);

   for (unsigned i = 0; command && i < count; i++)
      ccl_command_hold(command, objects[i]);
   return command;
}

void
ccl_command_destroy(struct ccl_command *command)
{
   if (!command)
      return;

   if (command->destroy)
      command->destroy(command);
   for (unsigned i = 0; i < command->num_held; i++)
      ccl_drop(command->held[i]);
   free(command);
}

static bool
runs_on_gpu(cl_event event)
{
   return event->command && event->command->submit && !event->cancelled;
}

static bool
runs_on_host(cl_event event)
{
   const struct ccl_command *command = event->command;

   return command && command->finish &&
          (!command->submit || command->goes_on_in_finish) && !event->cancelled;
}

static void
stamp(cl_event event, enum ccl_time time)
{
   struct pipe_screen *screen = event->context->device->screen;
   if (event->queue->flags & CL_QUEUE_PROFILING_ENABLE)
      event->times[time] = screen->get_timestamp(screen);
}

static bool
can_submit(cl_command_queue queue)
{
   return !queue->submitting && queue->flushed_weight < MAX_UNFINISHED &&
          (!list_is_empty(&queue->ready) || queue->wants_flush);
}

static bool
can_retire(cl_command_queue queue)
{
   return !queue->retiring && !list_is_empty(&queue->flushed);
}

/* Wakes whoever does the queue's work, if it has any. */
static void
wake(cl_command_queue queue)
{
   if (!can_submit(queue) && !can_retire(queue))
      return;

   if (queue->num_helpers)
      u_cnd_monotonic_broadcast(&queue->context->changed);
   else
      u_cnd_monotonic_signal(&queue->has_work);
}

static void
request_flush(cl_command_queue queue)
{
   queue->wants_flush = true;
   wake(queue);
}

static void
release_edge(struct ccl_edge *edge, bool failed)
{
   cl_event waiter = edge->waiter;

   list_del(&edge->link);
   waiter->cancelled |= failed && edge->passes_errors;
   if (--waiter->num_blockers == 0) {
      /* The application may have flushed while the waiter was blocked. */
      list_addtail(&waiter->stage_link, &waiter->queue->ready);
      request_flush(waiter->queue);
   }
}

void
ccl_event_set_status(cl_event event, cl_int status)
{
   cl_context context = event->context;

   event->status = status;
   if (status <= CL_COMPLETE) {
      list_for_each_entry_safe(struct ccl_edge, edge, &event->waiters, link)
         release_edge(edge, status < 0);
      u_cnd_monotonic_broadcast(&context->changed);
   }

   struct list_head due;
   list_inithead(&due);
   list_for_each_entry_safe(struct ccl_callback, callback, &event->callbacks,
                            link) {
      if (status <= callback->status) {
         list_del(&callback->link);
         list_addtail(&callback->link, &due);
      }
   }
   if (list_is_empty(&due))
      return;

   mtx_unlock(&context->lock);
   list_for_each_entry_safe(struct ccl_callback, callback, &due, link) {
      callback->notify(event, status < 0 ? status : callback->status,
                       callback->data);
      free(callback);
   }
   mtx_lock(&context->lock);
}

static struct pipe_query *
query_time(cl_command_queue queue)
{
   if (!(queue->flags & CL_QUEUE_PROFILING_ENABLE))
      return NULL;

   struct pipe_context *pipe = queue->pipe;
   struct pipe_query *query = pipe->create_query(pipe, PIPE_QUERY_TIMESTAMP, 0);
   if (query)
      pipe->end_query(pipe, query);
   return query;
}

static void
submit_first_ready(cl_command_queue queue)
{
   cl_event event =
      list_first_entry(&queue->ready, struct _cl_event, stage_link);
   list_del(&event->stage_link);

   mtx_unlock(&queue->context->lock);
   free(event->edges);
   stamp(event, CCL_TIME_SUBMIT);
   if (runs_on_gpu(event)) {
      event->start_query = query_time(queue);
      event->command->submit(event->command, queue->pipe);
      event->end_query = query_time(queue);
   }
   mtx_lock(&queue->context->lock);

   list_addtail(&event->stage_link, &queue->batched);
   queue->batched_weight += event->weight;
   if (queue->batched_weight >= MAX_BATCHED || runs_on_host(event))
      queue->wants_flush = true;
   if (runs_on_host(event))
      return;

   event->ordered = true;
   list_for_each_entry_safe(struct ccl_edge, edge, &event->waiters, link) {
      if (edge->waiter->queue == queue)
         release_edge(edge, event->cancelled);
   }
}

static void
flush_batch(cl_command_queue queue)
{
   struct pipe_screen *screen = queue->pipe->screen;
   struct pipe_fence_handle *fence = NULL;

   /* The wish covers what is ready but did not fit in this batch. */
   queue->wants_flush = !list_is_empty(&queue->ready);
   mtx_unlock(&queue->context->lock);
   list_for_each_entry(struct _cl_event, event, &queue->batched, stage_link) {
      if (!runs_on_gpu(event))
         continue;
      if (!fence)
         queue->pipe->flush(queue->pipe, &fence, 0);
      screen->fence_reference(screen, &event->fence, fence);
   }
   screen->fence_reference(screen, &fence, NULL);
   mtx_lock(&queue->context->lock);

   /* Callbacks for this status run when the event's turn to retire comes. */
   list_for_each_entry(struct _cl_event, event, &queue->batched, stage_link)
      event->status = CL_SUBMITTED;
   list_splicetail(&queue->batched, &queue->flushed);
   list_inithead(&queue->batched);
   queue->flushed_weight += queue->batched_weight;
   queue->batched_weight = 0;
}

/* One thread at a time submits, and it owns the batched list meanwhile. */
static void
submit(cl_command_queue queue)
{
   while (can_submit(queue)) {
      queue->submitting = true;
      if (!list_is_empty(&queue->ready) && queue->batched_weight < MAX_BATCHED)
         submit_first_ready(queue);
      else
         flush_batch(queue);
      queue->submitting = false;
   }
   wake(queue);
}

static void
read_time(cl_event event, struct pipe_query *query, enum ccl_time time)
{
   struct pipe_context *pipe = event->queue->pipe;
   union pipe_query_result result;

   if (!query)
      return;
   if (pipe->get_query_result(pipe, query, true, &result))
      event->times[time] = result.u64;
   pipe->destroy_query(pipe, query);
}

static cl_int
wait_for_gpu(cl_event event)
{
   struct pipe_screen *screen = event->context->device->screen;

   screen->fence_finish(screen, NULL, event->fence, OS_TIMEOUT_INFINITE);
   int error = cruller_fence_error(event->fence);
   screen->fence_reference(screen, &event->fence, NULL);

   read_time(event, event->start_query, CCL_TIME_START);
   read_time(event, event->end_query, CCL_TIME_END);

   if (error && !event->queue->error) {
      ccl_context_report(event->context, "The GPU %s; the queue is lost",
                         error == ENOMEM   ? "ran out of memory"
                         : error == EINVAL ? "cannot run a launch"
                                           : "hung or was reset");
   }
   return error == ENOMEM ? CL_MEM_OBJECT_ALLOCATION_FAILURE
          : error         ? CL_OUT_OF_RESOURCES
                          : CL_SUCCESS;
}

/* Returns the event's final status. */
static cl_int
run_to_end(cl_event event)
{
   struct ccl_command *command = event->command;
   bool on_gpu = runs_on_gpu(event);

   cl_int status = on_gpu ? wait_for_gpu(event) : event->queue->error;
   if (!on_gpu)
      stamp(event, CCL_TIME_START);
   if (!status && !event->cancelled && command && command->finish)
      command->finish(command);
   if (!on_gpu)
      stamp(event, CCL_TIME_END);
   else if (command->goes_on_in_finish)
      stamp(event, CCL_TIME_COMPLETE);

   for (unsigned i = 1; i < CCL_NUM_TIMES; i++)
      event->times[i] = MAX2(event->times[i], event->times[i - 1]);
   return status;
}

static void
retire_first(cl_command_queue queue)
{
   mtx_t *lock = &queue->context->lock;
   cl_event event =
      list_first_entry(&queue->flushed, struct _cl_event, stage_link);

   list_del(&event->stage_link);
   queue->retiring = true;
   if (!event->cancelled)
      ccl_event_set_status(event, CL_RUNNING);

   mtx_unlock(lock);
   cl_int status = run_to_end(event);
   cl_int failure = event->command ? event->command->failure : CL_SUCCESS;
   ccl_command_destroy(event->command);
   mtx_lock(lock);

   /* Others may go on while this event's callbacks run. */
   queue->retiring = false;
   queue->error = status;
   queue->unfinished_weight -= event->weight;
   queue->flushed_weight -= event->weight;
   list_del(&event->unfinished_link);
   if (queue->barrier == event)
      queue->barrier = NULL;
   if (event->cancelled)
      status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
   ccl_event_set_status(event, status ? status : failure);

   mtx_unlock(lock);
   ccl_drop(event);
   mtx_lock(lock);
}

/* False if the queue has no work that another thread is not doing. */
static bool
work(cl_command_queue queue)
{
   if (can_submit(queue))
      submit(queue);
   else if (can_retire(queue))
      retire_first(queue);
   else
      return false;
   return true;
}

void
ccl_queue_serve(cl_command_queue queue)
{
   mtx_t *lock = &queue->context->lock;

   mtx_lock(lock);
   while (!queue->stopped) {
      if (queue->num_helpers || !work(queue))
         u_cnd_monotonic_wait(&queue->has_work, lock);
   }
   mtx_unlock(lock);
}

void
ccl_queue_flush(cl_command_queue queue)
{
   mtx_lock(&queue->context->lock);
   if (queue->unfinished_weight) {
      queue->wants_flush = true;
      submit(queue);
   }
   mtx_unlock(&queue->context->lock);
}

/* With the lock. The caller is counted among the queue's helpers. */
static cl_int
help_until_ended(cl_event event)
{
   cl_command_queue queue = event->queue;

   queue->wants_flush |= event->status == CL_QUEUED;
   while (event->status > CL_COMPLETE) {
      if (!work(queue))
         u_cnd_monotonic_wait(&event->context->changed, &event->context->lock);
   }

   queue->num_helpers--;
   wake(queue);
   return event->status;
}

cl_int
ccl_event_wait(cl_event event)
{
   cl_context context = event->context;

   mtx_lock(&context->lock);
   if (event->queue) {
      event->queue->num_helpers++;
      help_until_ended(event);
   }
   while (event->status > CL_COMPLETE)
      u_cnd_monotonic_wait(&context->changed, &context->lock);

   cl_int status = event->status;
   mtx_unlock(&context->lock);
   return status;
}

static void
add_blocker(cl_event event, cl_event blocker, bool passes_errors)
{
   if (blocker->status <= CL_COMPLETE ||
       (blocker->ordered && blocker->queue == event->queue)) {
      event->cancelled |=
         passes_errors && (blocker->status < 0 || blocker->cancelled);
      return;
   }

   struct ccl_edge *edge = &event->edges[event->num_blockers++];
   *edge = (struct ccl_edge){.waiter = event, .passes_errors = passes_errors};
   list_addtail(&edge->link, &blocker->waiters);

   if (blocker->queue && blocker->queue != event->queue)
      request_flush(blocker->queue);
}

/* Links the event behind its wait list and what its queue orders it after. */
static bool
add_blockers(cl_event event, const struct ccl_enqueue *enqueue)
{
   cl_command_queue queue = event->queue;
   bool in_order = !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
   bool is_barrier = event->type == CL_COMMAND_BARRIER;

   event->waits_for_all = !in_order && enqueue->num_events == 0 &&
                          (is_barrier || event->type == CL_COMMAND_MARKER);

   size_t max_edges = 1 + (event->waits_for_all ? queue->unfinished_weight
                                                : enqueue->num_events);
   event->edges = malloc(max_edges * sizeof(*event->edges));
   if (!event->edges)
      return false;

   for (unsigned i = 0; i < enqueue->num_events; i++)
      add_blocker(event, enqueue->events[i], true);
   if (queue->barrier)
      add_blocker(event, queue->barrier, false);

   if (event->waits_for_all) {
      list_for_each_entry_rev(struct _cl_event, earlier, &queue->unfinished,
                              unfinished_link) {
         add_blocker(event, earlier, false);
         if (earlier->waits_for_all)
            break;
      }
   }

   if (in_order || is_barrier)
      queue->barrier = event;
   return true;
}

static void
throttle(cl_command_queue queue)
{
   if (queue->unfinished_weight <= MAX_UNFINISHED)
      return;

   struct timespec deadline;
   timespec_from_nsec(&deadline, os_time_get_nano() + MAX_THROTTLE_NS);

   /* With nothing flushed, commands wait for another queue, which will catch
    * up, or for a user event, which only the application can end.
    */
   while (queue->unfinished_weight > MAX_UNFINISHED &&
          (queue->retiring || !list_is_empty(&queue->flushed) ||
           !queue->context->num_open_user_events) &&
          !thrd_equal(thrd_current(), queue->thread)) {
      if (u_cnd_monotonic_timedwait(&queue->context->changed,
                                    &queue->context->lock,
                                    &deadline) != thrd_success)
         break;
   }
}

cl_int
ccl_check_enqueue(const struct ccl_enqueue *enqueue)
{
   if (!ccl_is(enqueue->queue, CCL_QUEUE))
      return CL_INVALID_COMMAND_QUEUE;
   if (!enqueue->events != !enqueue->num_events)
      return CL_INVALID_EVENT_WAIT_LIST;

   for (unsigned i = 0; i < enqueue->num_events; i++) {
      if (!ccl_is(enqueue->events[i], CCL_EVENT))
         return CL_INVALID_EVENT_WAIT_LIST;
      if (enqueue->events[i]->context != enqueue->queue->context)
         return CL_INVALID_CONTEXT;
   }
   return CL_SUCCESS;
}

cl_int
ccl_enqueue(const struct ccl_enqueue *enqueue, struct ccl_command *command)
{
   cl_command_queue queue = enqueue->queue;
   mtx_t *lock = &queue->context->lock;

   cl_event event = ccl_event_create(queue->context, queue, enqueue->type);
   if (!event) {
      ccl_command_destroy(command);
      return CL_OUT_OF_HOST_MEMORY;
   }
   event->command = command;
   event->weight = 1 + (command ? command->extra_weight : 0);
   stamp(event, CCL_TIME_QUEUED);

   mtx_lock(lock);
   cl_int error = CL_SUCCESS;
   if (add_blockers(event, enqueue)) {
      ccl_hold(event);
      list_addtail(&event->unfinished_link, &queue->unfinished);
      queue->unfinished_weight += event->weight;
      if (event->num_blockers == 0)
         list_addtail(&event->stage_link, &queue->ready);

      /* A callback that runs meanwhile may look for the event. */
      if (enqueue->event_out)
         *enqueue->event_out = event;

      if (enqueue->blocking) {
         queue->num_helpers++;
         error = help_until_ended(event);
      } else {
         submit(queue);
         throttle(queue);
      }
      mtx_unlock(lock);
   } else {
      mtx_unlock(lock);
      ccl_command_destroy(command);
      error = CL_OUT_OF_HOST_MEMORY;
   }

   if (error && enqueue->event_out)
      *enqueue->event_out = NULL;
   if (error || !enqueue->event_out)
      ccl_release(event, CCL_EVENT);
   return error;
}

cl_int
ccl_enqueue_holding(const struct ccl_enqueue *enqueue, unsigned count,
                    const cl_mem *objects)
{
   struct ccl_command *command = ccl_holding_command(count, objects);
   return command ? ccl_enqueue(enqueue, command) : CL_OUT_OF_HOST_MEMORY;
}
