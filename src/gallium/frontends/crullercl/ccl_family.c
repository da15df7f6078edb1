/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs what kernels have enqueued, in rounds: take the commands out of the
 * family's memory, launch those that wait for nothing, and wait for the GPU.
 * Between rounds none of the family runs, so the host can change its events.
 *
 * A kernel's stray write can reach that memory, so nothing in it is trusted.
 */

#include <stdlib.h>
#include <string.h>

#include "cruller/builtins/device_queue.h"

#include "ccl_device_queue.h"
#include "ccl_memory.h"

/* These share one queue's room for what they enqueue. */
#define MAX_ROUND 64

/* A command. It is complete when it has ended and all its children are. */
struct task {
   struct list_head link;
   struct task *parent;

   /* Itself, and each child. */
   unsigned num_unfinished;
   cl_int status;

   struct pipe_query *start_query, *end_query;
   uint64_t start, end;

   /* It follows the task. */
   struct cruller_command *command;
};

struct run {
   const struct ccl_family *family;
   const struct cruller_launch *launch;
   struct pipe_context *pipe;

   /* The host's launch, which has no command. */
   struct task root;

   /* In the order of enqueueing. Captures are apart, to be done first. */
   struct list_head waiting, captures;

   /* The kernels on the GPU, by launch_id. */
   struct task *round[MAX_ROUND];
   unsigned round_size;

   /* Once it is set, every task fails. */
   cl_int error;
};

void
ccl_family_add_queue(struct ccl_family *family, struct ccl_queue_name queue)
{
   family->capacity = MAX2(family->capacity, (uint32_t)queue.size);
   family->profiles |= queue.profiles;
}

static void
clear_commands(const struct ccl_family *family)
{
   family->memory->used = 0;
   family->memory->capacity = family->memory->end = family->capacity;
}

static const struct cruller_kernel *
first_block(const struct cruller_program *program)
{
   return &program->kernels[program->num_kernels - program->num_blocks];
}

bool
ccl_family_allocate(struct ccl_family *family)
{
   struct pipe_screen *screen = family->context->device->screen;
   const struct ccl_queue_name queue = ccl_default_queue_name(family->context);

   ccl_family_add_queue(family, queue);

   const struct pipe_resource template =
      ccl_buffer_template(sizeof(*family->memory) + family->capacity);
   family->resource = screen->resource_create(screen, &template);
   family->memory = family->resource
                       ? ccl_resource_address(family->context, family->resource)
                       : NULL;
   if (!family->memory)
      return false;

   memset(family->memory, 0, sizeof(*family->memory));
   family->memory->default_queue = queue.number;
   clear_commands(family);

   for (unsigned i = 0;
        i < MIN2(family->program->num_blocks, CRULLER_MAX_BLOCKS); i++) {
      family->memory->simd_widths[i] =
         first_block(family->program)[i].code.simd_width;
   }
   return true;
}

static void
fail_run(struct run *run, const char *message)
{
   if (!run->error)
      ccl_context_report(run->family->context, "%s", message);
   run->error = CL_OUT_OF_RESOURCES;
}

static struct cruller_device_event *
find_event(const struct run *run, unsigned index)
{
   return &run->family->memory->events[index % CRULLER_MAX_DEVICE_EVENTS];
}

static bool
is_sound(const struct run *run, const struct cruller_command *command)
{
   const struct cruller_program *program = run->family->program;
   uint64_t size = sizeof(*command) + 4ull * command->num_waits;

   if (command->kind == CRULLER_COMMAND_KERNEL) {
      if (command->launch.block >= program->num_blocks)
         return false;

      const struct cruller_kernel *kernel =
         &first_block(program)[command->launch.block];
      const unsigned *local_size = command->launch.local_size;

      if (kernel->num_args != command->launch.num_local_sizes + 1ull ||
          !local_size[0] || !local_size[1] || !local_size[2])
         return false;
      size += 4ull * command->launch.num_local_sizes + kernel->args[0].size;
   }

   return size <= command->size && command->parent < run->round_size &&
          (command->kind != CRULLER_COMMAND_CAPTURE || command->num_waits == 1);
}

static void
take_commands(struct run *run)
{
   const struct cruller_queue_memory *memory = run->family->memory;
   const uint32_t end = MIN3(memory->used, memory->end, run->family->capacity);

   for (uint32_t offset = 0; !run->error && offset < end;) {
      const struct cruller_command *command =
         (const void *)&memory->commands[offset / 4];

      if (end - offset < sizeof(*command) || command->size > end - offset ||
          !is_sound(run, command)) {
         fail_run(run, "A kernel has overwritten its device queue");
         break;
      }

      struct task *task = calloc(1, sizeof(*task) + command->size);
      if (!task) {
         fail_run(run, "There is no memory for a device queue's commands");
         break;
      }

      task->command = memcpy(task + 1, command, command->size);
      task->num_unfinished = 1;
      task->parent = run->round[command->parent];
      task->parent->num_unfinished++;
      list_addtail(&task->link, command->kind == CRULLER_COMMAND_CAPTURE
                                   ? &run->captures
                                   : &run->waiting);
      offset += command->size;
   }

   clear_commands(run->family);
}

/* Counts the task itself as ended, and completes what that completes. */
static void
end_task(struct run *run, struct task *task)
{
   struct pipe_screen *screen = run->family->context->device->screen;

   while (--task->num_unfinished == 0 && task->parent) {
      struct task *parent = task->parent;

      if (task->command->event != CRULLER_NO_EVENT) {
         struct cruller_device_event *event =
            find_event(run, task->command->event);
         const uint64_t now = task->start ? screen->get_timestamp(screen) : 0;

         event->status = task->status;
         event->times[0] = task->end - task->start;
         event->times[1] = MAX2(now, task->end) - task->start;
         event->references--;
      }

      if (task->status < 0)
         parent->status = task->status;
      free(task);
      task = parent;
   }
}

/* Takes the task off its list, unless it has to wait. */
static bool
take_if_ready(struct run *run, struct task *task)
{
   const struct cruller_command *command = task->command;
   cl_int status = run->error;

   for (unsigned i = 0; !run->error && i < command->num_waits; i++) {
      const int waited = find_event(run, command->data[i])->status;

      if (waited > CL_COMPLETE)
         return false;
      if (waited < 0)
         status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
   }

   for (unsigned i = 0; i < command->num_waits; i++)
      find_event(run, command->data[i])->references--;

   task->status = status;
   list_del(&task->link);
   return true;
}

static void
capture_times(struct run *run, const struct cruller_command *command)
{
   const struct cruller_device_event *event = find_event(run, command->data[0]);
   void *destination = cruller_follow_pointer(
      run->family->state, run->launch,
      (uint64_t)command->address[1] << 32 | command->address[0],
      sizeof(event->times));

   if (destination)
      memcpy(destination, event->times, sizeof(event->times));
}

static struct pipe_query *
query_time(const struct run *run, const struct task *task)
{
   if (!run->family->profiles || task->command->event == CRULLER_NO_EVENT)
      return NULL;

   struct pipe_query *query =
      run->pipe->create_query(run->pipe, PIPE_QUERY_TIMESTAMP, 0);
   if (query)
      run->pipe->end_query(run->pipe, query);
   return query;
}

static uint64_t
read_time(const struct run *run, struct pipe_query *query)
{
   union pipe_query_result result = {.u64 = 0};

   if (query) {
      run->pipe->get_query_result(run->pipe, query, true, &result);
      run->pipe->destroy_query(run->pipe, query);
   }
   return result.u64;
}

static bool
launch_block(struct run *run, struct task *task)
{
   const struct cruller_program *program = run->family->program;
   const struct cruller_command *command = task->command;
   const unsigned *sizes = &command->data[command->num_waits];
   const unsigned num_sizes = command->launch.num_local_sizes;
   union cruller_launch_arg *args = calloc(1 + num_sizes, sizeof(*args));
   struct cruller_launch input = *run->launch;
   struct pipe_grid_info grid = {
      .pc = program->num_kernels - program->num_blocks + command->launch.block,
      .input = &input,
      .work_dim = command->launch.work_dim,
   };

   if (!args)
      return false;

   args[0].value = &sizes[num_sizes];
   for (unsigned i = 0; i < num_sizes; i++)
      args[1 + i].local_size = sizes[i];

   input.args = args;
   input.launch_id = run->round_size;
   for (unsigned i = 0; i < 3; i++) {
      const uint64_t whole = command->launch.global_size[i];

      input.global_offset[i] = command->launch.global_offset[i];
      grid.block[i] = command->launch.local_size[i];
      grid.last_block[i] = whole % grid.block[i];
      grid.grid[i] = DIV_ROUND_UP(whole, grid.block[i]);
   }

   task->start_query = query_time(run, task);
   run->pipe->launch_grid(run->pipe, &grid);
   task->end_query = query_time(run, task);
   run->round[run->round_size++] = task;
   free(args);
   return true;
}

/* The host's queue may be recording its next commands meanwhile. */
static bool
open_pipe(struct run *run)
{
   struct pipe_screen *screen = run->family->context->device->screen;

   if (!run->pipe) {
      run->pipe =
         screen->context_create(screen, NULL, PIPE_CONTEXT_COMPUTE_ONLY);
      if (run->pipe)
         run->pipe->bind_compute_state(run->pipe, run->family->state);
   }
   return run->pipe != NULL;
}

/* Says whether it did anything. Kernels are launched last, so that the host
 * changes no event while they may be running.
 */
static bool
start_tasks(struct run *run)
{
   struct list_head kernels;
   unsigned num_kernels = 0;
   bool progress = false;

   list_for_each_entry_safe(struct task, task, &run->captures, link) {
      if (take_if_ready(run, task)) {
         if (!task->status)
            capture_times(run, task->command);
         end_task(run, task);
         progress = true;
      }
   }

   if (progress)
      return true;

   list_inithead(&kernels);
   list_for_each_entry_safe(struct task, task, &run->waiting, link) {
      if (!take_if_ready(run, task))
         continue;

      progress = true;
      if (task->status || task->command->kind != CRULLER_COMMAND_KERNEL) {
         /* A capture may have been waiting for it. */
         end_task(run, task);
         if (list_is_empty(&run->captures))
            continue;
         break;
      }

      list_addtail(&task->link, &kernels);
      if (++num_kernels == MAX_ROUND)
         break;
   }

   list_for_each_entry_safe(struct task, task, &kernels, link) {
      if (!open_pipe(run) || !launch_block(run, task)) {
         fail_run(run, "There is no memory to launch an enqueued kernel");
         task->status = run->error;
         end_task(run, task);
      }
   }
   return progress;
}

static void
wait_for_round(struct run *run)
{
   struct pipe_screen *screen = run->pipe->screen;
   struct pipe_fence_handle *fence = NULL;

   run->pipe->flush(run->pipe, &fence, 0);
   screen->fence_finish(screen, NULL, fence, OS_TIMEOUT_INFINITE);
   if (cruller_fence_error(fence))
      fail_run(run, "The GPU could not run an enqueued kernel, or hung");
   screen->fence_reference(screen, &fence, NULL);
}

static void
end_round(struct run *run)
{
   take_commands(run);

   for (unsigned i = 0; i < run->round_size; i++) {
      struct task *task = run->round[i];

      task->start = read_time(run, task->start_query);
      task->end = read_time(run, task->end_query);
      task->status = run->error;
      end_task(run, task);
   }
   run->round_size = 0;
}

cl_int
ccl_family_run(const struct ccl_family *family,
               const struct cruller_launch *launch)
{
   struct run run = {family, launch, .root.num_unfinished = 1, .round_size = 1};

   list_inithead(&run.waiting);
   list_inithead(&run.captures);
   run.round[0] = &run.root;
   end_round(&run);

   while (run.root.num_unfinished) {
      if (!start_tasks(&run))
         fail_run(&run,
                  "An enqueued kernel waits for an event that is never set");

      if (run.round_size) {
         wait_for_round(&run);
         end_round(&run);
      }
   }

   if (run.pipe)
      run.pipe->destroy(run.pipe);
   return run.root.status;
}
