/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A context's life, its fences and its timestamps.
 */

#include "cruller_context.h"

#include <errno.h>

#include "cruller_commands.h"
#include "cruller_launch.h"
#include "cruller_nir.h"
#include "cruller_resource.h"
#include "cruller_shader.h"
#include "util/os_time.h"

struct pipe_query {
   /* NULL before end_query(), or if the context was lost. */
   struct cruller_job *job;
   struct cruller_bo *bo;
   uint32_t offset;

   /* On the CPU's clock. */
   int64_t recorded;
};

static simple_mtx_t *
lock_of(struct pipe_context *context)
{
   return &cruller_screen(context->screen)->ws->lock;
}

void
cruller_context_fail(struct cruller_context *context, int error)
{
   simple_mtx_lock(lock_of(&context->base));
   cruller_queue_fail(&context->batch.queue, error);
   simple_mtx_unlock(lock_of(&context->base));
}

static void
flush(struct pipe_context *context, struct pipe_fence_handle **fence,
      unsigned flags)
{
   struct cruller_batch *batch = &cruller_context(context)->batch;

   simple_mtx_lock(lock_of(context));
   cruller_batch_flush(batch);
   if (fence) {
      context->screen->fence_reference(
         context->screen, fence, (struct pipe_fence_handle *)batch->queue.last);
   }
   simple_mtx_unlock(lock_of(context));
}

static enum pipe_reset_status
get_device_reset_status(struct pipe_context *context)
{
   struct cruller_queue *queue = &cruller_context(context)->batch.queue;

   simple_mtx_lock(lock_of(context));
   cruller_queue_poll(queue);
   const enum pipe_reset_status status =
      !queue->error         ? PIPE_NO_RESET
      : queue->error != EIO ? PIPE_UNKNOWN_CONTEXT_RESET
      : queue->innocent     ? PIPE_INNOCENT_CONTEXT_RESET
                            : PIPE_GUILTY_CONTEXT_RESET;
   simple_mtx_unlock(lock_of(context));
   return status;
}

static void
launch_grid(struct pipe_context *base, const struct pipe_grid_info *grid)
{
   struct cruller_context *context = cruller_context(base);
   const struct cruller_shader *shader = context->shader;

   if (!shader || grid->pc >= shader->program->num_kernels || grid->indirect)
      cruller_context_fail(context, EINVAL);
   else if (shader->origin == CRULLER_FROM_BITCODE)
      cruller_launch_with_bindings(context, shader, grid);
   else if (shader->origin == CRULLER_FROM_NIR)
      cruller_nir_launch(context, shader, grid);
   else
      cruller_launch(context, shader, grid, grid->input);
}

/* Every launch already waits for the one before. */
static void
memory_barrier(struct pipe_context *context, unsigned flags)
{
}

static void
set_debug_callback(struct pipe_context *context,
                   const struct util_debug_callback *callback)
{
   context->debug = callback ? *callback : (struct util_debug_callback){0};
}

static struct pipe_query *
create_query(struct pipe_context *context, unsigned type, unsigned index)
{
   return type == PIPE_QUERY_TIMESTAMP ? calloc(1, sizeof(struct pipe_query))
                                       : NULL;
}

static void
clear_query(struct pipe_query *query)
{
   cruller_job_reference(&query->job, NULL);
   cruller_bo_unref(query->bo);
   query->bo = NULL;
}

static void
destroy_query(struct pipe_context *context, struct pipe_query *query)
{
   clear_query(query);
   free(query);
}

static bool
begin_query(struct pipe_context *context, struct pipe_query *query)
{
   return true;
}

static bool
record_timestamp(struct cruller_context *context, struct pipe_query *query)
{
   struct cruller_batch *batch = &context->batch;

   if (!cruller_batch_reserve(batch, 0, 0))
      return false;

   if (!context->timestamps || context->next_timestamp == CRULLER_PAGE_SIZE) {
      cruller_bo_unref(context->timestamps);
      context->next_timestamp = 0;
      context->timestamps = cruller_bo_create(
         batch->screen->ws, CRULLER_PAGE_SIZE, CRULLER_BO_VOLATILE);
   }
   if (!context->timestamps) {
      cruller_queue_fail(&batch->queue, ENOMEM);
      return false;
   }

   cruller_job_reference(&query->job, batch->queue.open);
   query->bo = cruller_bo_ref(context->timestamps);
   query->offset = context->next_timestamp;
   query->recorded = os_time_get_nano();
   context->next_timestamp += sizeof(uint64_t);

   batch->screen->commands->write_timestamp(
      batch, (struct cruller_address){query->bo, query->offset, true});
   return true;
}

static bool
end_query(struct pipe_context *context, struct pipe_query *query)
{
   clear_query(query);

   simple_mtx_lock(lock_of(context));
   const bool recorded = record_timestamp(cruller_context(context), query);
   simple_mtx_unlock(lock_of(context));
   return recorded;
}

static bool
get_query_result(struct pipe_context *context, struct pipe_query *query,
                 bool wait, union pipe_query_result *result)
{
   uint64_t ticks;

   if (!query->job ||
       !cruller_job_wait(query->job, wait ? OS_TIMEOUT_INFINITE : 0) ||
       query->job->error)
      return false;

   memcpy(&ticks, query->bo->map + query->offset, sizeof(ticks));
   result->u64 = cruller_screen_time(cruller_screen(context->screen), ticks,
                                     query->recorded);
   return true;
}

static void
destroy_context(struct pipe_context *base)
{
   struct cruller_context *context = cruller_context(base);

   cruller_queue_finish(&context->batch.queue);
   cruller_bindings_finish(&context->bindings);
   cruller_bo_unref(context->scratch);
   cruller_bo_unref(context->private_memory);
   cruller_bo_unref(context->timestamps);
   free(context);
}

struct pipe_context *
cruller_context_create(struct pipe_screen *screen, void *private_data,
                       unsigned flags)
{
   struct cruller_context *context = calloc(1, sizeof(*context));

   if (!context ||
       !cruller_batch_init(&context->batch, cruller_screen(screen))) {
      free(context);
      return NULL;
   }

   struct pipe_context *base = &context->base;
   base->screen = screen;
   base->priv = private_data;
   base->destroy = destroy_context;
   base->flush = flush;
   base->get_device_reset_status = get_device_reset_status;
   base->launch_grid = launch_grid;
   base->memory_barrier = memory_barrier;
   base->set_debug_callback = set_debug_callback;
   base->create_query = create_query;
   base->destroy_query = destroy_query;
   base->begin_query = begin_query;
   base->end_query = end_query;
   base->get_query_result = get_query_result;
   cruller_bindings_init_context(base);
   cruller_nir_init_context(base);
   cruller_resource_init_context(base);
   cruller_shader_init_context(base);
   return base;
}
