/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * An open render node: its handles, and the way of an ioctl to its handler.
 */

#include <fcntl.h>
#include <sys/mman.h>

#include "i915.h"
#include "internal.h"

pthread_mutex_t sim_i915_lock = PTHREAD_MUTEX_INITIALIZER;

static struct sim_device devices[SIM_MAX_NODES];

uint32_t
sim_handles_add(struct sim_handles *handles, void *object)
{
   unsigned count = util_dynarray_num_elements(&handles->objects, void *);
   void **objects = handles->objects.data;
   unsigned index = handles->first_free;

   while (index < count && objects[index])
      index++;
   if (index < count)
      objects[index] = object;
   else
      util_dynarray_append(&handles->objects, void *, object);
   handles->first_free = index + 1;
   return index + 1;
}

void *
sim_handles_get(const struct sim_handles *handles, uint32_t handle)
{
   if (handle - 1 >= util_dynarray_num_elements(&handles->objects, void *))
      return NULL;
   return *util_dynarray_element(&handles->objects, void *, handle - 1);
}

void *
sim_handles_remove(struct sim_handles *handles, uint32_t handle)
{
   void *object = sim_handles_get(handles, handle);

   if (object) {
      *util_dynarray_element(&handles->objects, void *, handle - 1) = NULL;
      handles->first_free = MIN2(handles->first_free, handle - 1);
   }
   return object;
}

uint32_t
sim_handles_find(const struct sim_handles *handles, const void *object)
{
   util_dynarray_foreach(&handles->objects, void *, slot) {
      if (*slot == object)
         return slot - (void **)handles->objects.data + 1;
   }
   return 0;
}

void *
sim_user_pointer(uint64_t address, uint64_t size)
{
   uint64_t skew = address % SIM_PAGE_SIZE;

   /* This msync() does nothing but fail on a hole. */
   if (address + size < address ||
       msync((void *)(uintptr_t)(address - skew), size + skew, MS_ASYNC) != 0)
      return NULL;
   return (void *)(uintptr_t)address;
}

#define RELEASE_ALL(handles, release)                                          \
   do {                                                                        \
      util_dynarray_foreach(&(handles).objects, void *, object) {              \
         if (*object)                                                          \
            release(*object);                                                  \
      }                                                                        \
      util_dynarray_fini(&(handles).objects);                                  \
   } while (0)

static void
release_file(void *object)
{
   struct sim_file *file = object;

   pthread_mutex_lock(&sim_i915_lock);
   RELEASE_ALL(file->contexts, sim_context_unref);
   RELEASE_ALL(file->spaces, sim_space_unref);
   if (file->default_context)
      sim_context_unref(file->default_context);
   RELEASE_ALL(file->buffers, sim_buffer_unref);
   RELEASE_ALL(file->syncobjs, free);
   pthread_mutex_unlock(&sim_i915_lock);
   free(file);
}

static bool
start_device(struct sim_device *device, const struct sim_gpu *gpu)
{
   device->gpu = gpu;
   if (!device->engine)
      device->engine = sim_engine_create(gpu);
   if (gpu->target.verx10 >= 80)
      return device->engine != NULL;

   if (!device->shared_space)
      device->shared_space = sim_space_create(gpu);
   return device->engine && device->shared_space;
}

int
sim_i915_open(unsigned node, int flags)
{
   const struct sim_node *wanted = &sim_settings()->nodes[node];
   struct sim_file *file = calloc(1, sizeof(*file));

   if (!file)
      return -1;
   sim_descriptor_collect();

   pthread_mutex_lock(&sim_i915_lock);
   if (wanted->intel && start_device(&devices[node], &wanted->gpu)) {
      file->device = &devices[node];
      file->default_context = sim_context_create(file->device);
   }
   pthread_mutex_unlock(&sim_i915_lock);

   const struct sim_descriptor descriptor = {
      .kind = SIM_DESCRIPTOR_RENDER_NODE,
      .node = node,
      .object = file,
      .release = release_file,
   };
   int fd = -1;
   if (file->default_context || !wanted->intel)
      fd = sim_descriptor_open(&descriptor, flags);
   if (fd < 0)
      release_file(file);
   return fd;
}

union arguments {
#define X(request, handler, type) struct type handler;
   SIM_IOCTLS(X)
#undef X
};

static int
call_handler(struct sim_file *file, unsigned number, union arguments *args)
{
   if (!file->device && number != _IOC_NR(DRM_IOCTL_VERSION))
      return -EINVAL;

   switch (number) {
#define X(request, handler, type)                                              \
   case _IOC_NR(DRM_IOCTL_##request):                                          \
      return sim_ioctl_##handler(file, &args->handler);
      SIM_IOCTLS(X)
#undef X

   /* Only a primary node may. libdrm tells the kinds of node apart by this. */
   case _IOC_NR(DRM_IOCTL_GET_MAGIC):
   case _IOC_NR(DRM_IOCTL_AUTH_MAGIC):
   case _IOC_NR(DRM_IOCTL_GET_CLIENT):
   case _IOC_NR(DRM_IOCTL_GEM_FLINK):
   case _IOC_NR(DRM_IOCTL_GEM_OPEN):
      return -EACCES;
   default:
      return -EINVAL;
   }
}

/* Fails every other call of each thread, so that a retry succeeds. */
static int
injected_interruption(void)
{
   static _Thread_local unsigned calls;
   bool eintr = sim_fault_value(SIM_FAULT_EINTR);
   bool eagain = sim_fault_value(SIM_FAULT_EAGAIN);

   if ((!eintr && !eagain) || calls++ % 2)
      return 0;
   return eintr && (!eagain || calls % 4 == 1) ? -EINTR : -EAGAIN;
}

static int
sharing_ioctl(const struct sim_descriptor *descriptor, uint32_t request,
              void *argument)
{
   sim_descriptor_collect();

   pthread_mutex_lock(&sim_i915_lock);
   int result = descriptor->kind == SIM_DESCRIPTOR_DMA_HEAP
                   ? sim_dma_heap_ioctl(request, argument)
                   : sim_dma_buf_ioctl(descriptor->object, request, argument);
   pthread_mutex_unlock(&sim_i915_lock);
   return result;
}

int
sim_i915_ioctl(const struct sim_descriptor *descriptor, uint32_t request,
               void *argument)
{
   if (_IOC_SIZE(request) &&
       !sim_user_pointer((uintptr_t)argument, _IOC_SIZE(request)))
      return -EFAULT;
   if (descriptor->kind == SIM_DESCRIPTOR_SYNC_FILE)
      return sim_sync_file_ioctl(descriptor, request, argument);
   if (descriptor->kind != SIM_DESCRIPTOR_RENDER_NODE)
      return sharing_ioctl(descriptor, request, argument);
   if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
      return -ENOTTY;

   int result = injected_interruption();
   if (result)
      return result;
   sim_descriptor_collect();

   /* As in DRM, a caller with an older, shorter structure gets zeros. */
   union arguments args;
   size_t size = MIN2(_IOC_SIZE(request), sizeof(args));
   memset(&args, 0, sizeof(args));
   if (request & IOC_IN)
      memcpy(&args, argument, size);

   pthread_mutex_lock(&sim_i915_lock);
   result = call_handler(descriptor->object, _IOC_NR(request), &args);
   pthread_mutex_unlock(&sim_i915_lock);

   if (request & IOC_OUT)
      memcpy(argument, &args, size);
   return result;
}

int
sim_i915_mmap(const struct sim_descriptor *descriptor, void **address,
              size_t size, int protection, int flags, uint64_t offset)
{
   int result = -ENODEV;

   pthread_mutex_lock(&sim_i915_lock);
   if (descriptor->kind == SIM_DESCRIPTOR_RENDER_NODE) {
      result = sim_buffer_mmap(descriptor->object, address, size, protection,
                               flags, offset);
   } else if (descriptor->kind == SIM_DESCRIPTOR_DMA_BUF) {
      result = sim_dma_buf_mmap(descriptor->object, address, size, protection,
                                flags, offset);
   }
   pthread_mutex_unlock(&sim_i915_lock);
   return result;
}
