/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a front end needs beyond Gallium's own headers.
 *
 * Every call is thread-safe, and work runs in the order of the calls, across
 * contexts too. Nothing waits but a synchronised map, *_subdata() on a busy
 * resource, fence_finish() and get_query_result(). Of Gallium's calls:
 *
 *    resource_from_user_memory   buffers at any dword-aligned address; NULL
 *                          where the memory cannot be shared
 *    resource_from_handle  a dma-buf, as a buffer or a 1D or 2D texture. With
 *                          no modifier its tiling is i915's, and with no stride
 *                          the least that will do. If it fails for want of
 *                          memory, it sets errno to ENOMEM
 *    PIPE_FORMAT_NV12      a 2D texture to sample. Copies reach its luma; the
 *                          chroma is pipe_resource::next, in the rows below
 *    *_map                 never copies: a resource is linear and coherent, and
 *                          keeps one CPU address for life. But one made for
 *                          sharing, or imported, is copied by the GPU, and has
 *                          no direct or persistent map
 *    resource_copy_region, clear_buffer, clear_texture   queued; buffers and
 *                          textures mix only in cruller_copy_rect()
 *    PIPE_QUERY_TIMESTAMP  nanoseconds on get_timestamp()'s clock, taken once
 *                          all earlier work has ended
 *    flush                 always gives a fence; after an error, a failed one
 *    get_device_reset_status   once work has failed, the context stays lost
 *                          and drops what it is given; a new one works
 */

#pragma once

#include "cruller/program.h"
#include "pipe/p_state.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CRULLER_MAX_SAMPLED_IMAGES 128
#define CRULLER_MAX_STORAGE_IMAGES 64

#define CRULLER_MAX_PATTERN_BYTES 128
#define CRULLER_CACHE_LINE_BYTES  64

/* A local argument starts on a multiple of this, or of its own alignment. */
#define CRULLER_LOCAL_ALIGNMENT 4

/* A linear image's address, and its row pitch, are multiples of this. */
#define CRULLER_IMAGE_ALIGNMENT 64

/* What a surface's state has room for. */
#define CRULLER_MAX_ROW_PITCH (256 * 1024)

/* The last row of tiles at which an NV12 texture's chroma can start. */
#define CRULLER_MAX_PLANAR_HEIGHT 16352

struct pipe_fence_handle;
struct pipe_screen_config;

/* NULL unless the descriptor, which stays the caller's, is a supported GPU. */
struct pipe_screen *
cruller_drm_screen_create(int fd, const struct pipe_screen_config *config);

/* Makes a screen for each supported GPU that may be opened, in silence. */
unsigned cruller_drm_probe(struct pipe_screen **screens, unsigned max_screens);

struct cruller_device_info {
   struct cruller_target target;
   uint16_t pci_device_id, pci_domain;
   uint8_t pci_bus, pci_device, pci_function;
   uint32_t eu_count, threads_per_eu, subslice_count;

   /* A group has at most this many threads of cruller_code::simd_width. */
   uint32_t max_group_threads;

   uint32_t cache_bytes;
   bool has_llc;
};

const struct cruller_device_info *
cruller_screen_device_info(struct pipe_screen *screen);

/* pipe_compute_state::prog, with PIPE_SHADER_IR_NATIVE. The program must
 * outlive the state, which serves any context of the screen and may be deleted
 * through any. pipe_grid_info::pc picks the kernel.
 */
struct cruller_compute_program {
   /* Zero, which tells this from a pipe_binary_program_header. */
   uint32_t num_bytes;

   const struct cruller_program *program;

   /* A state of the same bitcode whose variables it shares, or NULL. */
   const void *sibling;
};

/* The largest group that a kernel can be launched with. */
unsigned cruller_max_group_size(struct pipe_screen *screen,
                                const struct cruller_kernel *kernel);

/* Names what keeps this GPU from running a kernel at all; or gives NULL. */
const char *cruller_exceeded_limit(struct pipe_screen *screen,
                                   const struct cruller_kernel *kernel);

struct cruller_image_view {
   /* A texture, whole; or a buffer, seen as a 1D buffer image or a 2D image. */
   struct pipe_resource *resource;
   enum pipe_format format;

   /* In bytes, and only for a buffer. */
   uint32_t offset, row_pitch;

   struct cruller_image_info info;
};

/* By cruller_arg::kind. */
union cruller_launch_arg {
   const void *value;

   /* Bytes from offset on. The resource may be NULL. The offset is a multiple
    * of four, unless the program has untraced_buffers.
    */
   struct {
      struct pipe_resource *resource;
      uint32_t offset, size;
   } buffer;

   uint32_t local_size;
   struct cruller_image_view image;

   /* CLK_* flags. */
   uint32_t sampler;

   uint32_t queue;
};

/* pipe_grid_info::input for a cruller_compute_program, in place of all bound
 * state and of variable_shared_mem. A non-uniform last group counts in grid[]
 * and has its size in last_block[]. Nothing here is read after launch_grid().
 */
struct cruller_launch {
   const union cruller_launch_arg *args;
   uint32_t global_offset[3];

   /* Whole, and initialised by the caller. */
   struct pipe_resource *printf_buffer;

   /* The rest is only from Gen8. These are further buffers that the kernel may
    * have pointers to.
    */
   const union cruller_launch_arg *indirect;
   unsigned num_indirect;

   /* For a kernel that enqueues: see cruller_sysvals. */
   struct pipe_resource *queue_memory;
   uint32_t launch_id;
};

/* Only from Gen8: a buffer whose CPU address is its GPU address too. The CPU
 * may write some bytes of a fine-grained one while a kernel writes others.
 * Its width0 is rounded up to whole cache lines.
 */
struct pipe_resource *cruller_svm_create(struct pipe_screen *screen,
                                         const struct pipe_resource *templat,
                                         bool fine_grained);

/* Where the CPU sees the bytes at a GPU address, if they are within the state's
 * variables or the launch's indirect buffers. Otherwise NULL.
 */
void *cruller_follow_pointer(const void *state,
                             const struct cruller_launch *launch,
                             uint64_t address, uint32_t size);

/* Kernels can both read and write only an image that is. */
bool cruller_is_linear(struct pipe_resource *resource);

/* Rows of bytes within a buffer or a texture, counted as if it were linear. A
 * tiled texture's must have its own pitch.
 */
struct cruller_rect {
   struct pipe_resource *resource;
   uint64_t offset, row_pitch, slice_pitch;
};

/* Where a texture's texel is. Layers count in Z, a 1D array's too. */
struct cruller_rect cruller_texture_rect(struct pipe_resource *texture,
                                         unsigned x, unsigned y, unsigned z);

/* The size is in bytes, rows and slices. Source and destination are apart. */
void cruller_copy_rect(struct pipe_context *context,
                       const struct cruller_rect *destination,
                       const struct cruller_rect *source,
                       const uint32_t size[3]);

/* The pattern's size is a power of two, and divides size[0]. */
void cruller_fill_rect(struct pipe_context *context,
                       const struct cruller_rect *destination,
                       const uint32_t size[3], const void *pattern,
                       unsigned pattern_size);

/* Makes the context's next fence wait for all that other users of a dma-buf
 * have submitted to write it. Work that uses the resource waits anyway.
 */
void cruller_wait_for_writers(struct pipe_context *context,
                              struct pipe_resource *resource);

/* Once fence_finish() has returned true: zero if all of the context's work up
 * to the fence was done. Else ENOMEM, EIO for a hang or a reset, or EINVAL for
 * a launch that the hardware cannot run.
 */
int cruller_fence_error(struct pipe_fence_handle *fence);

#ifdef __cplusplus
}
#endif
