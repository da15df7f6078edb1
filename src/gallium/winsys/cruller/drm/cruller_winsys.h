/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Buffers, submission and fences on i915. Nothing here knows what a batch
 * holds.
 *
 * A buffer either has no map, or stays mapped and is coherent with the CPU,
 * through the shared cache or by snooping. From Gen8 each has one GPU address
 * for life; Gen7 shares its address space between processes, so there i915
 * relocates.
 */

#pragma once

#include "dev/intel_device_info.h"
#include "pipe/p_state.h"
#include "util/list.h"
#include "util/simple_mtx.h"
#include "util/u_dynarray.h"
#include "util/vma.h"

#define CRULLER_PAGE_SIZE 4096

struct cruller_winsys {
   int fd;
   struct intel_device_info devinfo;
   bool relocates;

   /* Guards every queue and job, and each buffer's place in them. One lock
    * lets any queue submit another's work; nobody waits for the GPU under it.
    */
   simple_mtx_t lock;

   /* The buffers that are dma-bufs too, by handle: i915 gives a second import
    * the handle of the first.
    */
   simple_mtx_t shared_lock;
   struct hash_table *shared_bos;

   /* Guards the heaps and the idle buffers; taken after the other locks. */
   simple_mtx_t memory_lock;
   struct util_vma_heap low_heap, high_heap;
   struct list_head idle_bos;
   unsigned num_idle_bos;
   uint64_t idle_bytes;

   /* Where each job is saved, or NULL. */
   const char *capture_directory;
   unsigned num_captures;
};

/* NULL, in silence, unless the descriptor is a supported GPU's. */
struct cruller_winsys *cruller_winsys_create(int fd);
void cruller_winsys_destroy(struct cruller_winsys *ws);

/* The GPU's clock, of which 36 bits count. */
uint64_t cruller_winsys_ticks(struct cruller_winsys *ws);

enum cruller_bo_flags {
   /* Below 4 GiB, for what is addressed from a base of zero. */
   CRULLER_BO_LOW = 1 << 0,

   /* Its contents differ from run to run, so captures leave them out. */
   CRULLER_BO_VOLATILE = 1 << 1,

   CRULLER_BO_USER_MEMORY = 1 << 2,

   /* Only the GPU reaches it, so its caching stays as its other users want. */
   CRULLER_BO_UNMAPPED = 1 << 3,

   /* User memory that was mapped for it, at the address that the GPU uses. */
   CRULLER_BO_SVM = 1 << 4,

   /* Kernels keep pointers to it, so even Gen7 pins it where it first lands. */
   CRULLER_BO_STAYS = 1 << 5,
};

struct cruller_bo {
   struct pipe_reference reference;
   struct cruller_winsys *ws;
   uint32_t handle, flags;
   uint64_t size;
   uint8_t *map;

   /* It was imported or exported, so others may be using it. */
   bool is_shared;

   /* The bytes at each end of user memory's pages that belong to others. */
   uint32_t head_bytes, tail_bytes;

   /* With relocations, where i915 last put it. */
   uint64_t address;
   bool has_landed;

   /* Relocations of the pointers that it holds into itself. */
   struct util_dynarray relocations;

   /* The one queue whose open job uses it, and its index there. */
   struct cruller_queue *recording;
   uint32_t index;

   /* Submitted jobs that use it and are not known to have ended. */
   uint32_t num_jobs;

   struct list_head idle_link;
};

/* The contents are undefined. */
struct cruller_bo *cruller_bo_create(struct cruller_winsys *ws, uint64_t size,
                                     uint32_t flags);

/* Covers the pages that hold the memory, which must be writable. */
struct cruller_bo *cruller_bo_from_user_memory(struct cruller_winsys *ws,
                                               void *memory, uint64_t size);

/* Not with relocations. Its map is its GPU address too. */
struct cruller_bo *cruller_bo_create_svm(struct cruller_winsys *ws,
                                         uint64_t size);

/* Of a dma-buf, whose descriptor stays the caller's. NULL comes with errno. */
struct cruller_bo *cruller_bo_import(struct cruller_winsys *ws, int fd);

/* A new descriptor, or -1. A tiling is also told to i915, for the importers
 * that know no modifiers.
 */
int cruller_bo_export(struct cruller_bo *bo, uint32_t i915_tiling,
                      uint32_t row_pitch);

/* The tiling that i915 has been told of. */
uint32_t cruller_bo_i915_tiling(const struct cruller_bo *bo);

struct cruller_bo *cruller_bo_ref(struct cruller_bo *bo);
void cruller_bo_unref(struct cruller_bo *bo);
void cruller_bo_free_idle(struct cruller_winsys *ws);

/* Adds a new buffer's own address to the dword or qword at an offset. */
bool cruller_bo_add_own_address(struct cruller_bo *bo, uint32_t offset);

/* Waits until the CPU may read it, or write it. Takes the lock. */
void cruller_bo_wait(struct cruller_bo *bo, bool to_write);

/* One submission, and the fence for it and all before it on its queue. */
struct cruller_job {
   struct pipe_reference reference;
   struct cruller_winsys *ws;
   bool ended;

   /* Zero or an errno. It is final once the job has ended. */
   int error;

   /* The rest lasts only until then. */
   struct cruller_queue *queue;
   struct list_head link;
   uint32_t number;

   /* Commands from offset zero, then whatever state they point to. */
   struct cruller_bo *stream;
   struct util_dynarray bos;
   bool submitted;
};

/* A hardware context. Its first error is final. */
struct cruller_queue {
   struct cruller_winsys *ws;
   uint32_t context_id;
   int error;
   bool innocent;

   /* Ends the open job with cruller_queue_submit(). */
   void (*flush)(struct cruller_queue *queue);

   /* The job being recorded, if any, and what execbuffer needs for it. */
   struct cruller_job *open;
   struct util_dynarray objects, relocations;
   uint64_t open_bytes;

   /* Closed jobs that are not known to have ended, the oldest first. */
   struct list_head jobs;
   unsigned num_jobs;
   uint32_t next_number;

   /* The fence for all closed jobs; and one kept to report a failure with. */
   struct cruller_job *last, *spare;

   /* Each job ends by writing its number here. */
   struct cruller_bo *tags;
};

bool cruller_queue_init(struct cruller_queue *queue, struct cruller_winsys *ws,
                        void (*flush)(struct cruller_queue *queue));

/* Waits for all of its work. Takes the lock. */
void cruller_queue_finish(struct cruller_queue *queue);

/* Takes the lock. False if the time, in nanoseconds, ran out. */
bool cruller_job_wait(struct cruller_job *job, uint64_t timeout);

void cruller_job_reference(struct cruller_job **pointer,
                           struct cruller_job *job);

/* The caller of all that follows holds the lock. */

/* Makes sure that a job is open; false once the queue has failed. If too many
 * jobs are in flight, it drops the lock to wait for one.
 */
bool cruller_queue_open(struct cruller_queue *queue, uint32_t stream_size);

void cruller_queue_use(struct cruller_queue *queue, struct cruller_bo *bo,
                       bool writes);

/* Uses the buffer, and gives the address to store at a place in the stream. */
uint64_t cruller_queue_address(struct cruller_queue *queue, const void *place,
                               struct cruller_bo *bo, uint32_t offset,
                               bool writes);

/* Where in the tags the open job must write its number, as 64 bits. */
uint32_t cruller_queue_tag_offset(const struct cruller_job *job);

void cruller_queue_submit(struct cruller_queue *queue, uint32_t command_bytes);
void cruller_queue_fail(struct cruller_queue *queue, int error);

/* Takes note of the jobs that have ended. */
void cruller_queue_poll(struct cruller_queue *queue);
