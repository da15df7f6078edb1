/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Submits jobs to a hardware context, and finds out how they ended.
 *
 * A wait succeeds after a reset too. So each job ends by writing its number,
 * and one that did not is known to have failed, whatever came after it.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/intel_gem.h"
#include "cruller_capture.h"
#include "cruller_winsys.h"
#include "drm-uapi/i915_drm.h"
#include "util/os_time.h"
#include "util/u_inlines.h"

/* Bounds the memory of a client that never waits. */
#define MAX_JOBS_IN_FLIGHT 64

#define RETRY_MICROSECONDS 1000

#define NUM_TAGS (CRULLER_PAGE_SIZE / sizeof(uint64_t))

/* Linux may allocate a list of fences to wait, and without memory for
 * it says nothing of the work. Any other error means that the GPU is wedged and
 * has dropped its work.
 */
static bool
wait_for_gem_object(const struct cruller_bo *bo, uint64_t timeout)
{
   struct drm_i915_gem_wait wait = {
      .bo_handle = bo->handle,
      .timeout_ns = timeout > INT64_MAX ? -1 : (int64_t)timeout,
   };

   while (intel_ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_WAIT, &wait)) {
      if (errno != ENOMEM)
         return errno != ETIME;
      if (wait.timeout_ns >= 0)
         return false;
      os_time_sleep(RETRY_MICROSECONDS);
   }
   return true;
}

static struct cruller_job *
create_job(struct cruller_queue *queue)
{
   struct cruller_job *job = calloc(1, sizeof(*job));

   if (job) {
      pipe_reference_init(&job->reference, 1);
      job->ws = queue->ws;
      job->queue = queue;
   }
   return job;
}

void
cruller_job_reference(struct cruller_job **pointer, struct cruller_job *job)
{
   if (pipe_reference(*pointer ? &(*pointer)->reference : NULL,
                      job ? &job->reference : NULL))
      free(*pointer);
   *pointer = job;
}

uint32_t
cruller_queue_tag_offset(const struct cruller_job *job)
{
   return job->number % NUM_TAGS * sizeof(uint64_t);
}

/* Takes the caller's reference. */
static void
close_job(struct cruller_queue *queue, struct cruller_job *job)
{
   job->error = queue->error;
   list_addtail(&job->link, &queue->jobs);
   queue->num_jobs++;
   cruller_job_reference(&queue->last, job);
}

void
cruller_queue_fail(struct cruller_queue *queue, int error)
{
   if (queue->error)
      return;

   queue->error = error;
   if (!queue->open) {
      close_job(queue, queue->spare);
      queue->spare = NULL;
   }
}

/* i915 runs a job again from its start if another engine's reset cut it off,
 * which gives wrong results unless its kernels can be repeated.
 */
static bool
was_interrupted_by_reset(const struct cruller_queue *queue)
{
   struct drm_i915_reset_stats stats = {.ctx_id = queue->context_id};

   return !intel_ioctl(queue->ws->fd, DRM_IOCTL_I915_GET_RESET_STATS, &stats) &&
          stats.batch_pending && !stats.batch_active;
}

static bool
wrote_its_tag(const struct cruller_job *job)
{
   const uint8_t *tag = job->queue->tags->map + cruller_queue_tag_offset(job);

   return p_atomic_read((const uint32_t *)tag) == job->number;
}

/* The job is over, and so is every one before it. */
static void
retire_through(struct cruller_job *last)
{
   struct cruller_queue *queue = last->queue;
   const bool interrupted = was_interrupted_by_reset(queue);

   list_for_each_entry_safe(struct cruller_job, job, &queue->jobs, link) {
      const bool is_last = job == last;

      if (job->submitted && !job->error &&
          (interrupted || !wrote_its_tag(job))) {
         list_for_each_entry(struct cruller_job, later, &queue->jobs, link)
            later->error = EIO;
         queue->error = EIO;
         queue->innocent = interrupted;
      }

      util_dynarray_foreach(&job->bos, struct cruller_bo *, bo) {
         (*bo)->num_jobs--;
         cruller_bo_unref(*bo);
      }
      util_dynarray_fini(&job->bos);

      list_del(&job->link);
      queue->num_jobs--;
      p_atomic_set(&job->ended, true);

      struct cruller_job *reference = job;
      cruller_job_reference(&reference, NULL);
      if (is_last)
         break;
   }
}

void
cruller_queue_poll(struct cruller_queue *queue)
{
   struct cruller_job *last_ended = NULL;

   list_for_each_entry(struct cruller_job, job, &queue->jobs, link) {
      if (job->submitted && !wait_for_gem_object(job->stream, 0))
         break;
      last_ended = job;
   }

   if (last_ended)
      retire_through(last_ended);
}

/* The caller holds the lock and a reference to the job. */
static bool
wait_for_job(struct cruller_job *job, uint64_t timeout)
{
   if (job->ended)
      return true;
   if (job == job->queue->open)
      job->queue->flush(job->queue);

   /* A job that was dropped ends with the last one before it that was not. */
   struct cruller_bo *stream = NULL;
   list_for_each_entry(struct cruller_job, other, &job->queue->jobs, link) {
      if (other->submitted)
         stream = other->stream;
      if (other == job)
         break;
   }

   bool ended = true;
   if (stream) {
      cruller_bo_ref(stream);
      simple_mtx_unlock(&job->ws->lock);
      ended = wait_for_gem_object(stream, timeout);
      simple_mtx_lock(&job->ws->lock);
      cruller_bo_unref(stream);
   }

   if (ended && !job->ended)
      retire_through(job);
   return ended;
}

bool
cruller_job_wait(struct cruller_job *job, uint64_t timeout)
{
   if (p_atomic_read(&job->ended))
      return true;

   simple_mtx_lock(&job->ws->lock);
   const bool ended = wait_for_job(job, timeout);
   simple_mtx_unlock(&job->ws->lock);
   return ended;
}

static struct drm_i915_gem_exec_object2 *
object_of(const struct cruller_bo *bo)
{
   return util_dynarray_element(&bo->recording->objects,
                                struct drm_i915_gem_exec_object2, bo->index);
}

void
cruller_bo_wait(struct cruller_bo *bo, bool to_write)
{
   simple_mtx_lock(&bo->ws->lock);
   if (bo->recording && (to_write || object_of(bo)->flags & EXEC_OBJECT_WRITE))
      bo->recording->flush(bo->recording);
   const bool may_be_busy = bo->num_jobs || p_atomic_read(&bo->is_shared);
   simple_mtx_unlock(&bo->ws->lock);

   if (!may_be_busy)
      return;

   /* The low half names the engine that writes it. */
   struct drm_i915_gem_busy busy = {.handle = bo->handle};
   if (to_write || intel_ioctl(bo->ws->fd, DRM_IOCTL_I915_GEM_BUSY, &busy) ||
       busy.busy & 0xffff)
      wait_for_gem_object(bo, OS_TIMEOUT_INFINITE);
}

void
cruller_queue_use(struct cruller_queue *queue, struct cruller_bo *bo,
                  bool writes)
{
   if (bo->recording != queue) {
      /* i915 orders the two queues' jobs by the buffers that they share. */
      if (bo->recording)
         bo->recording->flush(bo->recording);

      struct util_dynarray *bos = &queue->open->bos;
      if (!util_dynarray_ensure_cap(bos, bos->size + sizeof(void *)) ||
          !util_dynarray_grow(&queue->objects, struct drm_i915_gem_exec_object2,
                              1)) {
         cruller_queue_fail(queue, ENOMEM);
         return;
      }

      bo->recording = queue;
      bo->index = util_dynarray_num_elements(bos, struct cruller_bo *);
      util_dynarray_append(bos, struct cruller_bo *, cruller_bo_ref(bo));
      queue->open_bytes += bo->size;

      *object_of(bo) = (struct drm_i915_gem_exec_object2){
         .handle = bo->handle,
         .offset = bo->address,
         .flags = !queue->ws->relocates
                     ? EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS
                  : bo->has_landed ? EXEC_OBJECT_PINNED
                                   : 0,
      };
   }

   if (writes)
      object_of(bo)->flags |= EXEC_OBJECT_WRITE;
}

uint64_t
cruller_queue_address(struct cruller_queue *queue, const void *place,
                      struct cruller_bo *bo, uint32_t offset, bool writes)
{
   cruller_queue_use(queue, bo, writes);

   if (queue->ws->relocates) {
      struct drm_i915_gem_relocation_entry *relocation = util_dynarray_grow(
         &queue->relocations, struct drm_i915_gem_relocation_entry, 1);

      if (relocation) {
         *relocation = (struct drm_i915_gem_relocation_entry){
            .target_handle = bo->index,
            .delta = offset,
            .offset = (const uint8_t *)place - queue->open->stream->map,
            .presumed_offset = bo->address,
         };
      } else {
         cruller_queue_fail(queue, ENOMEM);
      }
   }

   return bo->address + offset;
}

static void
make_room_for_job(struct cruller_queue *queue)
{
   cruller_queue_poll(queue);

   while (queue->num_jobs >= MAX_JOBS_IN_FLIGHT) {
      struct cruller_job *oldest = NULL;

      cruller_job_reference(
         &oldest, list_first_entry(&queue->jobs, struct cruller_job, link));
      wait_for_job(oldest, OS_TIMEOUT_INFINITE);
      cruller_job_reference(&oldest, NULL);
   }
}

bool
cruller_queue_open(struct cruller_queue *queue, uint32_t stream_size)
{
   if (!queue->open)
      make_room_for_job(queue);

   /* Another thread may have opened one while the lock was dropped. */
   if (queue->open || queue->error)
      return !queue->error;

   struct cruller_bo *stream = cruller_bo_create(queue->ws, stream_size, 0);
   queue->open = stream ? create_job(queue) : NULL;

   if (queue->open) {
      queue->open->number = ++queue->next_number;
      queue->open->stream = stream;
      cruller_queue_use(queue, stream, false);
   } else {
      cruller_queue_fail(queue, ENOMEM);
   }

   cruller_bo_unref(stream);
   return !queue->error;
}

static void
attach_relocations(struct drm_i915_gem_exec_object2 *object,
                   const struct util_dynarray *relocations)
{
   object->relocs_ptr = (uintptr_t)relocations->data;
   object->relocation_count = util_dynarray_num_elements(
      relocations, struct drm_i915_gem_relocation_entry);
}

/* Returns zero or an errno. */
static int
execute(struct cruller_queue *queue, uint32_t command_bytes)
{
   struct cruller_job *job = queue->open;

   util_dynarray_foreach(&job->bos, struct cruller_bo *, bo) {
      util_dynarray_foreach(&(*bo)->relocations,
                            struct drm_i915_gem_relocation_entry, relocation)
         relocation->target_handle = (*bo)->index;
      attach_relocations(object_of(*bo), &(*bo)->relocations);
   }
   attach_relocations(object_of(job->stream), &queue->relocations);

   /* Without a length, Gen7's command parser would not run, and the batch's
    * register writes would be dropped.
    */
   struct drm_i915_gem_execbuffer2 execbuffer = {
      .buffers_ptr = (uintptr_t)queue->objects.data,
      .buffer_count = util_dynarray_num_elements(&job->bos, void *),
      .batch_len = command_bytes,
      .flags = I915_EXEC_RENDER | I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT |
               I915_EXEC_BATCH_FIRST,
      .rsvd1 = queue->context_id,
   };

   if (intel_ioctl(queue->ws->fd, DRM_IOCTL_I915_GEM_EXECBUFFER2, &execbuffer))
      return errno == ENOMEM || errno == ENOSPC ? ENOMEM : EIO;

   if (queue->ws->relocates) {
      util_dynarray_foreach(&job->bos, struct cruller_bo *, bo) {
         (*bo)->address = object_of(*bo)->offset;

         /* Relocating again would undo what kernels have written. */
         if ((*bo)->flags & CRULLER_BO_STAYS) {
            (*bo)->has_landed = true;
            util_dynarray_clear(&(*bo)->relocations);
         }
      }
   }
   return 0;
}

/* A capture holds the lock throughout, so nothing else touches the buffers. */
static int
execute_and_capture(struct cruller_queue *queue, uint32_t command_bytes)
{
   util_dynarray_foreach(&queue->open->bos, struct cruller_bo *, bo)
      wait_for_gem_object(*bo, OS_TIMEOUT_INFINITE);

   FILE *file = cruller_capture_begin(queue);
   const int error = execute(queue, command_bytes);

   wait_for_gem_object(queue->open->stream, OS_TIMEOUT_INFINITE);
   cruller_capture_end(queue, file, command_bytes,
                       !error && wrote_its_tag(queue->open));
   return error;
}

void
cruller_queue_submit(struct cruller_queue *queue, uint32_t command_bytes)
{
   struct cruller_job *job = queue->open;

   if (!queue->error) {
      queue->error = queue->ws->capture_directory
                        ? execute_and_capture(queue, command_bytes)
                        : execute(queue, command_bytes);
      job->submitted = !queue->error;
   }

   util_dynarray_foreach(&job->bos, struct cruller_bo *, bo) {
      (*bo)->recording = NULL;
      (*bo)->num_jobs++;
   }

   util_dynarray_clear(&queue->objects);
   util_dynarray_clear(&queue->relocations);
   queue->open = NULL;
   queue->open_bytes = 0;
   close_job(queue, job);
}

bool
cruller_queue_init(struct cruller_queue *queue, struct cruller_winsys *ws,
                   void (*flush)(struct cruller_queue *queue))
{
   *queue = (struct cruller_queue){.ws = ws, .flush = flush};
   list_inithead(&queue->jobs);

   queue->last = create_job(queue);
   queue->spare = create_job(queue);
   queue->tags = cruller_bo_create(ws, CRULLER_PAGE_SIZE, 0);
   if (!queue->last || !queue->spare || !queue->tags ||
       !intel_gem_create_context(ws->fd, &queue->context_id)) {
      free(queue->last);
      free(queue->spare);
      cruller_bo_unref(queue->tags);
      return false;
   }

   queue->last->ended = true;
   memset(queue->tags->map, 0, CRULLER_PAGE_SIZE);

   /* What follows a hang would run on wrong data. A kernel that lacks the
    * parameter runs it, and its jobs are reported as failed all the same.
    */
   intel_gem_set_context_param(ws->fd, queue->context_id,
                               I915_CONTEXT_PARAM_RECOVERABLE, false);
   return true;
}

void
cruller_queue_finish(struct cruller_queue *queue)
{
   simple_mtx_lock(&queue->ws->lock);
   if (queue->open)
      queue->flush(queue);
   wait_for_job(queue->last, OS_TIMEOUT_INFINITE);
   simple_mtx_unlock(&queue->ws->lock);

   intel_gem_destroy_context(queue->ws->fd, queue->context_id);
   cruller_job_reference(&queue->last, NULL);
   cruller_job_reference(&queue->spare, NULL);
   cruller_bo_unref(queue->tags);
   util_dynarray_fini(&queue->objects);
   util_dynarray_fini(&queue->relocations);
}
