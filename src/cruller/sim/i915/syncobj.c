/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Binary sync objects, and sync files.
 */

#include <time.h>

#include "drm-uapi/sync_file.h"
#include "internal.h"

/* Wakes those who wait for a fence to be submitted. */
static pthread_cond_t fence_added = PTHREAD_COND_INITIALIZER;

void
sim_syncobj_set(struct sim_syncobj *syncobj, uint64_t fence)
{
   *syncobj = (struct sim_syncobj){.has_fence = true, .fence = fence};
   pthread_cond_broadcast(&fence_added);
}

int
sim_ioctl_syncobj_create(struct sim_file *file, struct drm_syncobj_create *args)
{
   if (args->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
      return -EINVAL;

   struct sim_syncobj *syncobj = calloc(1, sizeof(*syncobj));
   if (!syncobj)
      return -ENOMEM;

   syncobj->has_fence = args->flags & DRM_SYNCOBJ_CREATE_SIGNALED;
   args->handle = sim_handles_add(&file->syncobjs, syncobj);
   return 0;
}

int
sim_ioctl_syncobj_destroy(struct sim_file *file,
                          struct drm_syncobj_destroy *args)
{
   struct sim_syncobj *syncobj =
      args->pad ? NULL : sim_handles_remove(&file->syncobjs, args->handle);
   if (!syncobj)
      return -EINVAL;

   free(syncobj);
   return 0;
}

int
sim_ioctl_syncobj_export(struct sim_file *file, struct drm_syncobj_handle *args)
{
   if (args->pad ||
       args->flags != DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE)
      return -EINVAL;

   const struct sim_syncobj *syncobj =
      sim_handles_get(&file->syncobjs, args->handle);
   if (!syncobj)
      return -ENOENT;
   if (!syncobj->has_fence)
      return -EINVAL;

   args->fd = sim_request_export(syncobj->fence);
   return MIN2(args->fd, 0);
}

int
sim_ioctl_syncobj_import(struct sim_file *file, struct drm_syncobj_handle *args)
{
   const struct sim_descriptor *source = sim_descriptor_find(args->fd);

   if (args->pad ||
       args->flags != DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE ||
       !source || source->kind != SIM_DESCRIPTOR_SYNC_FILE)
      return -EINVAL;

   struct sim_syncobj *syncobj = sim_handles_get(&file->syncobjs, args->handle);
   if (!syncobj)
      return -ENOENT;
   sim_syncobj_set(syncobj, 0);
   return 0;
}

static int
check_handles(struct sim_file *file, uint64_t pointer, uint32_t count,
              const uint32_t **handles)
{
   *handles = sim_user_pointer(pointer, count * sizeof(**handles));
   if (!count)
      return -EINVAL;
   if (!*handles)
      return -EFAULT;

   for (unsigned i = 0; i < count; i++) {
      if (!sim_handles_get(&file->syncobjs, (*handles)[i]))
         return -ENOENT;
   }
   return 0;
}

/* -ETIME if the wait is not over. */
static int
try_wait(struct sim_file *file, struct drm_syncobj_wait *args)
{
   const uint32_t *handles;
   unsigned signalled = 0;

   int result =
      check_handles(file, args->handles, args->count_handles, &handles);
   if (result)
      return result;

   for (unsigned i = args->count_handles; i-- > 0;) {
      const struct sim_syncobj *syncobj =
         sim_handles_get(&file->syncobjs, handles[i]);

      if (!syncobj->has_fence) {
         if (!(args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
            return -EINVAL;
         continue;
      }
      if (args->timeout_nsec)
         sim_request_wait(syncobj->fence);
      if (sim_request_poll(syncobj->fence)) {
         args->first_signaled = i;
         signalled++;
      }
   }

   const bool all = args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
   return signalled >= (all ? args->count_handles : 1) ? 0 : -ETIME;
}

int
sim_ioctl_syncobj_wait(struct sim_file *file, struct drm_syncobj_wait *args)
{
   const struct timespec deadline = {
      .tv_sec = args->timeout_nsec / 1000000000,
      .tv_nsec = args->timeout_nsec % 1000000000,
   };
   int result;

   if (args->flags & ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL |
                       DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
      return -EINVAL;

   do {
      result = try_wait(file, args);
   } while (result == -ETIME &&
            pthread_cond_clockwait(&fence_added, &sim_i915_lock,
                                   CLOCK_MONOTONIC, &deadline) == 0);
   return result;
}

static int
set_all(struct sim_file *file, const struct drm_syncobj_array *args,
        bool signal)
{
   const uint32_t *handles;

   if (args->pad)
      return -EINVAL;

   int result =
      check_handles(file, args->handles, args->count_handles, &handles);
   for (unsigned i = 0; !result && i < args->count_handles; i++) {
      struct sim_syncobj *syncobj =
         sim_handles_get(&file->syncobjs, handles[i]);

      if (signal)
         sim_syncobj_set(syncobj, 0);
      else
         syncobj->has_fence = false;
   }
   return result;
}

int
sim_ioctl_syncobj_reset(struct sim_file *file, struct drm_syncobj_array *args)
{
   return set_all(file, args, false);
}

int
sim_ioctl_syncobj_signal(struct sim_file *file, struct drm_syncobj_array *args)
{
   return set_all(file, args, true);
}

int
sim_sync_file_ioctl(const struct sim_descriptor *descriptor, uint32_t request,
                    void *argument)
{
   struct sync_file_info *info = argument;

   if (request != SYNC_IOC_FILE_INFO)
      return -ENOTTY;
   if (info->flags || info->pad)
      return -EINVAL;

   if (info->num_fences) {
      struct sync_fence_info *fence =
         sim_user_pointer(info->sync_fence_info, sizeof(*fence));
      if (!fence)
         return -EFAULT;
      *fence = (struct sync_fence_info){
         .driver_name = "i915",
         .status = descriptor->status,
      };
   }
   info->status = descriptor->status;
   info->num_fences = 1;
   return 0;
}
