/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The objects of the virtual i915. One lock guards them all, and every function
 * here is called with it held. Those that return int give a negative errno.
 */

#pragma once

#include <errno.h>
#include <pthread.h>

#include "drm-uapi/i915_drm.h"
#include "files.h"
#include "settings.h"
#include "streamer/streamer.h"
#include "util/list.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

#define SIM_PAGE_SIZE 4096

extern pthread_mutex_t sim_i915_lock;

/* Small integers that name objects. Zero names none. */
struct sim_handles {
   struct util_dynarray objects;
   unsigned first_free;
};

uint32_t sim_handles_add(struct sim_handles *handles, void *object);
void *sim_handles_get(const struct sim_handles *handles, uint32_t handle);
void *sim_handles_remove(struct sim_handles *handles, uint32_t handle);
uint32_t sim_handles_find(const struct sim_handles *handles,
                          const void *object);

/* The pointer, or NULL if copy_from_user() would fail on the range. */
void *sim_user_pointer(uint64_t address, uint64_t size);

struct sim_device {
   const struct sim_gpu *gpu;
   struct sim_engine *engine;

   /* Before Gen8, all processes share one. */
   struct sim_address_space *shared_space;
};

struct sim_file {
   struct sim_device *device;
   struct sim_handles buffers, contexts, spaces, syncobjs;
   struct sim_context *default_context;
};

/*
 * Buffers
 */

struct sim_buffer {
   unsigned references;
   uint8_t *host;
   uint64_t size;

   /* Which made it; NULL for the heap. To any other device it is foreign. */
   const struct sim_device *device;

   bool userptr, read_only, pages_checked;
   bool exported, exported_writable;
   uint32_t caching, tiling, stride;

   /* For the rule on coherence without a last-level cache. */
   bool mapped_write_back, domain_managed;

   /* The detiled view that GTT maps show, and its contents when it was last
    * reconciled with the buffer.
    */
   uint8_t *view, *view_base;

   /* Elements are struct sim_placement. */
   struct util_dynarray placements;

   /* The last requests to use it and to write it. */
   uint64_t last_use, last_write;

   /* Its index plus one, in the execbuffer that is being checked. */
   unsigned exec_index;
};

int sim_buffer_create(const struct sim_device *device, uint64_t size,
                      struct sim_buffer **result);
void sim_buffer_unref(struct sim_buffer *buffer);
int sim_buffer_check_pages(struct sim_buffer *buffer);
int sim_buffer_mmap(struct sim_file *file, void **address, size_t size,
                    int protection, int flags, uint64_t offset);

static inline bool
sim_buffer_holds(const struct sim_buffer *buffer, uint64_t offset,
                 uint64_t size)
{
   return offset <= buffer->size && size <= buffer->size - offset;
}

/* Makes a second mapping of shared pages. */
int sim_map_again(uint8_t *pages, void **address, size_t size, int protection,
                  bool fixed);

int sim_dma_heap_ioctl(uint32_t request, void *argument);
int sim_dma_buf_ioctl(struct sim_buffer *buffer, uint32_t request,
                      void *argument);
int sim_dma_buf_mmap(struct sim_buffer *buffer, void **address, size_t size,
                     int protection, int flags, uint64_t offset);

int sim_view_create(struct sim_buffer *buffer);
void sim_view_destroy(struct sim_buffer *buffer);

/* Carries changes from the view to the buffer, and back. */
void sim_view_reconcile(struct sim_buffer *buffer);

/*
 * Address spaces
 */

struct sim_address_space {
   unsigned references;
   uint64_t size;

   /* Sorted by address. Elements are struct sim_placement. */
   struct util_dynarray placements;
};

struct sim_placement {
   struct sim_address_space *space;
   struct sim_buffer *buffer;
   uint64_t address, size;
};

struct sim_address_space *sim_space_create(const struct sim_gpu *gpu);
void sim_space_unref(struct sim_address_space *space);

/* Valid until the buffer is next placed or evicted. */
const struct sim_placement *
sim_space_find(const struct sim_address_space *space,
               const struct sim_buffer *buffer);

/* The first buffer that reaches into the range, or NULL. */
struct sim_buffer *sim_space_occupant(const struct sim_address_space *space,
                                      uint64_t address, uint64_t size);

/* The lowest free stretch that lies within [low, high). */
bool sim_space_find_hole(const struct sim_address_space *space, uint64_t size,
                         uint64_t alignment, uint64_t low, uint64_t high,
                         uint64_t *address);

void sim_space_place(struct sim_address_space *space, struct sim_buffer *buffer,
                     uint64_t address, uint64_t size);
void sim_space_evict(struct sim_address_space *space,
                     struct sim_buffer *buffer);
void sim_space_evict_all(struct sim_address_space *space);

/*
 * Contexts and requests
 */

struct sim_context {
   unsigned references;
   struct sim_device *device;
   struct sim_address_space *space;
   struct sim_state *state;

   bool recoverable, bannable, persistent, no_error_capture, banned;
   int priority;

   /* Of its own map of engines, if it has one. */
   unsigned num_engines;

   /* Resets that it caused, and that it only suffered. */
   unsigned guilty, innocent;
};

struct sim_context *sim_context_create(struct sim_device *device);
struct sim_context *sim_context_get(struct sim_file *file, uint32_t id);
void sim_context_unref(struct sim_context *context);
void sim_context_reset(struct sim_context *context, bool guilty);

/* A batch on its way. Its number is its fence; number zero has signalled. */
struct sim_request {
   struct list_head link;
   uint64_t number;
   struct sim_context *context;
   struct sim_batch batch;
   bool late;

   /* A rule that the submission itself broke. */
   bool doomed;
   struct eu_fault fault;

   /* Referenced, and in the order of batch.memory. */
   struct sim_buffer **buffers;
};

/* Takes the request over, and returns its number. */
uint64_t sim_request_submit(struct sim_request *request);
void sim_request_free(struct sim_request *request);
void sim_request_wait(uint64_t number);

/* False only the first time that a waiting request is asked about. */
bool sim_request_poll(uint64_t number);

/* A sync file for the request, or a negative errno. */
int sim_request_export(uint64_t number);

struct sim_syncobj {
   bool has_fence;
   uint64_t fence;
};

void sim_syncobj_set(struct sim_syncobj *syncobj, uint64_t fence);
int sim_sync_file_ioctl(const struct sim_descriptor *descriptor,
                        uint32_t request, void *argument);

/* Gen7's command parser. On success, *refusal is why the batch will run without
 * privilege, or NULL.
 */
int sim_parse_commands(const struct sim_gpu *gpu, const uint32_t *dwords,
                       uint64_t count, const char **refusal);

/*
 * The ioctls: X(request, handler, argument's structure)
 */

#define SIM_IOCTLS(X)                                                          \
   X(VERSION, version, drm_version)                                            \
   X(GET_CAP, get_cap, drm_get_cap)                                            \
   X(I915_GETPARAM, getparam, drm_i915_getparam)                               \
   X(I915_QUERY, query, drm_i915_query)                                        \
   X(I915_REG_READ, reg_read, drm_i915_reg_read)                               \
   X(I915_GEM_GET_APERTURE, get_aperture, drm_i915_gem_get_aperture)           \
   X(GEM_CLOSE, gem_close, drm_gem_close)                                      \
   X(PRIME_HANDLE_TO_FD, prime_export, drm_prime_handle)                       \
   X(PRIME_FD_TO_HANDLE, prime_import, drm_prime_handle)                       \
   X(I915_GEM_CREATE, gem_create, drm_i915_gem_create)                         \
   X(I915_GEM_CREATE_EXT, gem_create_ext, drm_i915_gem_create_ext)             \
   X(I915_GEM_USERPTR, gem_userptr, drm_i915_gem_userptr)                      \
   X(I915_GEM_MMAP, gem_mmap, drm_i915_gem_mmap)                               \
   X(I915_GEM_MMAP_OFFSET, gem_mmap_offset, drm_i915_gem_mmap_offset)          \
   X(I915_GEM_PREAD, gem_pread, drm_i915_gem_pread)                            \
   X(I915_GEM_PWRITE, gem_pwrite, drm_i915_gem_pwrite)                         \
   X(I915_GEM_SET_DOMAIN, gem_set_domain, drm_i915_gem_set_domain)             \
   X(I915_GEM_SW_FINISH, gem_sw_finish, drm_i915_gem_sw_finish)                \
   X(I915_GEM_SET_CACHING, gem_set_caching, drm_i915_gem_caching)              \
   X(I915_GEM_GET_CACHING, gem_get_caching, drm_i915_gem_caching)              \
   X(I915_GEM_SET_TILING, gem_set_tiling, drm_i915_gem_set_tiling)             \
   X(I915_GEM_GET_TILING, gem_get_tiling, drm_i915_gem_get_tiling)             \
   X(I915_GEM_MADVISE, gem_madvise, drm_i915_gem_madvise)                      \
   X(I915_GEM_BUSY, gem_busy, drm_i915_gem_busy)                               \
   X(I915_GEM_WAIT, gem_wait, drm_i915_gem_wait)                               \
   X(I915_GEM_EXECBUFFER2_WR, execbuffer, drm_i915_gem_execbuffer2)            \
   X(I915_GEM_CONTEXT_CREATE_EXT, context_create,                              \
     drm_i915_gem_context_create_ext)                                          \
   X(I915_GEM_CONTEXT_DESTROY, context_destroy, drm_i915_gem_context_destroy)  \
   X(I915_GEM_CONTEXT_GETPARAM, context_getparam, drm_i915_gem_context_param)  \
   X(I915_GEM_CONTEXT_SETPARAM, context_setparam, drm_i915_gem_context_param)  \
   X(I915_GET_RESET_STATS, reset_stats, drm_i915_reset_stats)                  \
   X(I915_GEM_VM_CREATE, vm_create, drm_i915_gem_vm_control)                   \
   X(I915_GEM_VM_DESTROY, vm_destroy, drm_i915_gem_vm_control)                 \
   X(SYNCOBJ_CREATE, syncobj_create, drm_syncobj_create)                       \
   X(SYNCOBJ_DESTROY, syncobj_destroy, drm_syncobj_destroy)                    \
   X(SYNCOBJ_HANDLE_TO_FD, syncobj_export, drm_syncobj_handle)                 \
   X(SYNCOBJ_FD_TO_HANDLE, syncobj_import, drm_syncobj_handle)                 \
   X(SYNCOBJ_WAIT, syncobj_wait, drm_syncobj_wait)                             \
   X(SYNCOBJ_RESET, syncobj_reset, drm_syncobj_array)                          \
   X(SYNCOBJ_SIGNAL, syncobj_signal, drm_syncobj_array)

#define X(request, handler, type)                                              \
   int sim_ioctl_##handler(struct sim_file *file, struct type *args);
SIM_IOCTLS(X)
#undef X
