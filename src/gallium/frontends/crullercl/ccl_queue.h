/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Queues, the commands that they run and the events that stand for those.
 * ccl_schedule.c tells how a command makes its way.
 */

#pragma once

#include "pipe/p_context.h"
#include "util/list.h"

#include "ccl_device.h"

/* The head of what a clEnqueue*() call leaves to be done. Each hook may be
 * NULL. A command is freed when it ends, whoever still holds its event.
 */
struct ccl_command {
   /* Hands work to the driver. */
   void (*submit)(struct ccl_command *command, struct pipe_context *pipe);

   /* Runs on the host, after this and all earlier work of the queue. Without
    * submit() it is the work itself, which later commands have to wait for.
    */
   void (*finish)(struct ccl_command *command);

   void (*destroy)(struct ccl_command *command);

   /* After submit(), finish() does more of its work, which later commands have
    * to wait for. That may fail this command alone.
    */
   bool goes_on_in_finish;
   cl_int failure;

   /* Where queues limit their commands, it counts as this many more. */
   unsigned extra_weight;

   /* The objects that it keeps alive. */
   void **held;
   unsigned num_held;
};

/* Zeroed. The size is that of a structure which starts with the command. */
void *ccl_command_create(size_t size, unsigned max_held);
void ccl_command_destroy(struct ccl_command *command);

/* Has no hooks yet. Any of the objects may be NULL. */
struct ccl_command *ccl_holding_command(unsigned count, const cl_mem *objects);

/* Takes over the caller's hold. */
static inline void *
ccl_command_adopt(struct ccl_command *command, void *handle)
{
   return command->held[command->num_held++] = handle;
}

static inline void *
ccl_command_hold(struct ccl_command *command, void *handle)
{
   return ccl_command_adopt(command, ccl_hold(handle));
}

enum ccl_time {
   CCL_TIME_QUEUED,
   CCL_TIME_SUBMIT,
   CCL_TIME_START,
   CCL_TIME_END,
   CCL_TIME_COMPLETE,
   CCL_NUM_TIMES,
};

struct ccl_callback {
   struct list_head link;
   cl_int status;
   void(CL_CALLBACK *notify)(cl_event, cl_int, void *);
   void *data;
};

/* Links an event to one that it waits for, and belongs to the waiter. */
struct ccl_edge {
   struct list_head link;
   cl_event waiter;

   /* From a wait list, not just from the order of the queue. */
   bool passes_errors;
};

struct _cl_event {
   struct ccl_object object;
   cl_context context;

   /* NULL for a user event. */
   cl_command_queue queue;
   cl_command_type type;

   /* The rest is under the context's lock. */
   cl_int status;
   struct list_head callbacks;

   /* The edges of its waiters. */
   struct list_head waiters;

   struct ccl_edge *edges;
   unsigned num_blockers;

   /* An event of its wait list has failed, so it will not run. */
   bool cancelled;

   /* Whatever its queue submits from now on runs after it. */
   bool ordered;

   /* It waits for all that was enqueued before it. */
   bool waits_for_all;

   struct ccl_command *command;
   unsigned weight;
   struct pipe_fence_handle *fence;

   /* In the queue's unfinished list, and in the list of its stage. */
   struct list_head unfinished_link, stage_link;

   struct pipe_query *start_query, *end_query;
   cl_ulong times[CCL_NUM_TIMES];
};

struct _cl_command_queue {
   struct ccl_object object;
   cl_context context;
   struct pipe_context *pipe;

   cl_command_queue_properties flags;
   cl_queue_properties properties[3];
   unsigned num_properties;

   thrd_t thread;

   /* The rest is under the context's lock. */
   struct u_cnd_monotonic has_work;
   bool stopped, frees_itself;

   /* In the order of enqueueing. The queue holds a reference to each. */
   struct list_head unfinished;
   size_t unfinished_weight;

   /* What the next command waits for: the last one, or the last barrier. */
   cl_event barrier;

   /* The stages after waiting. */
   struct list_head ready, batched, flushed;
   unsigned batched_weight, flushed_weight;

   bool wants_flush, submitting, retiring;

   /* Threads of the application that wait on it, and so do its work. */
   unsigned num_helpers;

   /* Once the GPU has failed, this is the status of every command. */
   cl_int error;
};

/* What all clEnqueue*() calls take. */
struct ccl_enqueue {
   cl_command_queue queue;
   cl_command_type type;
   cl_uint num_events;
   const cl_event *events;
   cl_event *event_out;
   bool blocking;
};

cl_int ccl_check_enqueue(const struct ccl_enqueue *enqueue);

/* Takes the command, on failure too. With NULL, only an event is enqueued. */
cl_int ccl_enqueue(const struct ccl_enqueue *enqueue,
                   struct ccl_command *command);

/* Enqueues no work, but keeps the objects until the event's turn has come: the
 * application may release them at once.
 */
cl_int ccl_enqueue_holding(const struct ccl_enqueue *enqueue, unsigned count,
                           const cl_mem *objects);

/* Starts the queue's work without waiting for it. */
void ccl_queue_flush(cl_command_queue queue);

/* The queue's thread calls this, and it returns once the queue is stopped. */
void ccl_queue_serve(cl_command_queue queue);

cl_event ccl_event_create(cl_context context, cl_command_queue queue,
                          cl_command_type type);

/* Returns its final status. The caller holds the event. */
cl_int ccl_event_wait(cl_event event);

/* With the context's lock, which is let go while callbacks run. */
void ccl_event_set_status(cl_event event, cl_int status);
