/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Imported dma-bufs. The test is their other user, through i915 and the heap,
 * and isl says where a tiled image's bytes belong.
 */

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include <CL/cl_ext.h>

#include "drm-uapi/dma-buf.h"
#include "drm-uapi/i915_drm.h"
#include "isl/isl.h"

#include "fixture.h"

#define PITCH 1024
#define ROWS  96
#define SIZE  ((size_t)PITCH * ROWS)

#define DMA_BUF(fd)                                                            \
   (const cl_mem_properties[])                                                 \
   {                                                                           \
      CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, fd, 0                             \
   }

struct shared {
   int device, fd;
   uint32_t handle, tiling;
   bool swizzled;
   char *bytes;
};

static uint64_t seed = 1;
static uint8_t model[ROWS][PITCH];

static void
randomize(void *bytes, size_t size)
{
   for (size_t i = 0; i < size; i++)
      ((uint8_t *)bytes)[i] = test_random(&seed);
}

static void
synchronize(const struct shared *shared)
{
   CHECK(!ioctl(shared->fd, DMA_BUF_IOCTL_SYNC,
                &(struct dma_buf_sync){DMA_BUF_SYNC_RW}));
}

/* Maps it, and gives it and the model the same random bytes. */
static struct shared
filled(struct shared shared)
{
   shared.bytes =
      mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, shared.fd, 0);
   synchronize(&shared);
   randomize(model, SIZE);
   if (shared.tiling == I915_TILING_NONE) {
      memcpy(shared.bytes, model, SIZE);
   } else {
      isl_memcpy_linear_to_tiled(0, PITCH, 0, ROWS, shared.bytes, (char *)model,
                                 PITCH, PITCH, shared.swizzled,
                                 isl_tiling_from_i915_tiling(shared.tiling),
                                 ISL_MEMCPY);
   }
   return shared;
}

static struct shared
from_heap(void)
{
   struct dma_heap_allocation_data request = {.len = SIZE, .fd_flags = O_RDWR};

   CHECK(!ioctl(open("/dev/dma_heap/system", O_RDWR), DMA_HEAP_IOCTL_ALLOC,
                &request));
   return filled((struct shared){.fd = (int)request.fd});
}

static struct shared
from_i915(uint32_t tiling)
{
   struct shared shared = {open("/dev/dri/renderD128", O_RDWR),
                           .tiling = tiling};
   struct drm_i915_gem_create create = {.size = SIZE};

   CHECK(!drmIoctl(shared.device, DRM_IOCTL_I915_GEM_CREATE, &create));
   shared.handle = create.handle;

   struct drm_i915_gem_set_tiling set = {shared.handle, tiling, PITCH};
   CHECK(!drmIoctl(shared.device, DRM_IOCTL_I915_GEM_SET_TILING, &set));
   shared.swizzled = set.swizzle_mode != I915_BIT_6_SWIZZLE_NONE;
   CHECK(
      !drmPrimeHandleToFD(shared.device, shared.handle, DRM_RDWR, &shared.fd));
   return filled(shared);
}

static bool
holds_model(const struct shared *shared)
{
   static char seen[SIZE];

   CHECK_CL(clFinish(queue));
   synchronize(shared);
   if (shared->tiling == I915_TILING_NONE)
      return !memcmp(shared->bytes, model, SIZE);

   isl_memcpy_tiled_to_linear(
      0, PITCH, 0, ROWS, seen, shared->bytes, PITCH, PITCH, shared->swizzled,
      isl_tiling_from_i915_tiling(shared->tiling), ISL_MEMCPY);
   return !memcmp(seen, model, SIZE);
}

static cl_int
acquire(cl_mem memory, cl_event *event)
{
   return EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, &memory, 0,
                                                           NULL, event);
}

static cl_int
release(cl_mem memory)
{
   return EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, &memory,
                                                           NO_EVENTS);
}

static cl_mem
import_buffer(const struct shared *shared)
{
   return MAKE(clCreateBufferWithProperties(context, DMA_BUF(dup(shared->fd)),
                                            0, SIZE, NULL, &error));
}

static cl_mem
import_image(const struct shared *shared, cl_mem_flags flags,
             cl_image_format format, size_t width, size_t height)
{
   const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height,
                                .image_row_pitch = PITCH};
   cl_mem image = MAKE(clCreateImageWithProperties(
      context, DMA_BUF(dup(shared->fd)), flags, &format, &shape, NULL, &error));

   CHECK_CL(acquire(image, NULL));
   return image;
}

static void
test_buffers(void)
{
   const struct shared shared = from_heap();
   const cl_mem_properties properties[] = {
      CL_MEM_DEVICE_HANDLE_LIST_KHR,         (uintptr_t)device, 0,
      CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, dup(shared.fd),    0,
   };
   cl_mem buffer = MAKE(
      clCreateBufferWithProperties(context, properties, 0, SIZE, NULL, &error));
   cl_mem_properties echoed[ARRAY_SIZE(properties)];
   uint8_t bytes[301];

   CHECK(fcntl((int)properties[4], F_GETFD) < 0);
   CHECK_CL(clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES, sizeof(echoed),
                               echoed, NULL));
   CHECK(!memcmp(echoed, properties, sizeof(echoed)));
   CHECK_CL(acquire(buffer, NULL));

   /* The write must see what the read before it has yet to bring. */
   CHECK_CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 3, sizeof(bytes),
                                bytes, NO_EVENTS));
   CHECK_CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, PITCH + 6,
                                 sizeof(bytes), bytes, NO_EVENTS));
   memcpy(&model[1][6], &model[0][3], sizeof(bytes));
   CHECK(holds_model(&shared));

   cl_mem row =
      MAKE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){PITCH, PITCH}, &error));
   uint8_t *mapped =
      MAKE(clEnqueueMapBuffer(queue, row, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                              5, 50, NO_EVENTS, &error));
   CHECK(!memcmp(mapped, &model[1][5], 50));
   mapped[49] = ++model[1][54];
   CHECK_CL(clEnqueueUnmapMemObject(queue, row, mapped, NO_EVENTS));

   /* An image in it is no more within the host's reach. */
   const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 64, 16,
                                .mem_object = row};
   cl_mem image =
      MAKE(clCreateImage(context, 0, &(cl_image_format){CL_R, CL_UNORM_INT8},
                         &shape, NULL, &error));
   CHECK_CL(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[]){0, 2, 0},
                               (size_t[]){64, 3, 1}, 0, 0, bytes, NO_EVENTS));
   CHECK(!memcmp(bytes, &model[1][128], 192));

   cl_kernel kernel = make_kernel(
      "kernel void k(global uchar *p) { p[get_global_id(0)] += 3; }", NULL);
   SET_ARG(kernel, 0, cl_mem, row);
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){PITCH},
                                   NULL, NO_EVENTS));
   for (unsigned i = 0; i < PITCH; i++)
      model[1][i] += 3;
   CHECK_CL(release(buffer));
   CHECK(holds_model(&shared));
   CHECK(!is_loaded("libva"));
}

/* A box that crosses tiles of either kind, and starts on no dword. */
#define WIDTH  301
#define HEIGHT 45
#define TEXEL  2
static const size_t origin[] = {7, 5, 0}, region[] = {290, 33, 1};

static bool
box_holds(const uint8_t *rows, size_t pitch)
{
   bool same = true;

   for (size_t y = 0; y < region[1]; y++) {
      same &=
         !memcmp(rows + y * pitch, &model[origin[1] + y][origin[0] * TEXEL],
                 region[0] * TEXEL);
   }
   return same;
}

static void
set_box(const uint8_t *rows, size_t pitch)
{
   for (size_t y = 0; y < region[1]; y++) {
      memcpy(&model[origin[1] + y][origin[0] * TEXEL], rows + y * pitch,
             region[0] * TEXEL);
   }
}

static void
check_host_access(const struct shared *shared, cl_mem image)
{
   static uint8_t rows[ROWS * PITCH];
   size_t pitch = 700;

   CHECK_CL(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, pitch, 0,
                               rows, NO_EVENTS));
   CHECK(box_holds(rows, pitch));

   randomize(rows, sizeof(rows));
   CHECK_CL(clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, pitch,
                                0, rows, NO_EVENTS));
   set_box(rows, pitch);
   CHECK(holds_model(shared));

   uint8_t *mapped =
      MAKE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                             origin, region, &pitch, NULL, NO_EVENTS, &error));
   CHECK(box_holds(mapped, pitch));
   randomize(mapped + pitch, pitch);
   set_box(mapped, pitch);
   CHECK_CL(clEnqueueUnmapMemObject(queue, image, mapped, NO_EVENTS));
   CHECK(holds_model(shared));
}

static void
check_gpu_access(const struct shared *shared, cl_mem image, cl_kernel kernel)
{
   static uint8_t rows[ROWS * PITCH];
   const size_t pitch = region[0] * TEXEL;
   cl_mem buffer = make_buffer(sizeof(rows), NULL);
   cl_mem plain = MAKE(
      clCreateImage2D(context, 0, &(cl_image_format){CL_RG, CL_UNSIGNED_INT8},
                      WIDTH, HEIGHT, 0, NULL, &error));

   CHECK_CL(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, 1,
                                       NO_EVENTS));
   read_buffer(buffer, sizeof(rows), rows);
   CHECK(box_holds(rows + 1, pitch));

   CHECK_CL(clEnqueueCopyBufferToImage(queue, buffer, image, 8, origin, region,
                                       NO_EVENTS));
   set_box(rows + 8, pitch);
   CHECK_CL(clEnqueueFillImage(queue, image, (cl_uint[4]){17, 200},
                               (size_t[]){248, 30, 0}, (size_t[]){19, 3, 1},
                               NO_EVENTS));
   for (unsigned i = 0; i < 3 * 19 * TEXEL; i++)
      model[30 + i / (19 * TEXEL)][248 * TEXEL + i % (19 * TEXEL)] =
         i % 2 ? 200 : 17;
   CHECK(holds_model(shared));

   /* There through the sampler, back by a copy, and there and back by kernels.
    */
   for (unsigned i = 0; i < 3; i++) {
      SET_ARG(kernel, 0, cl_mem, i < 2 ? image : plain);
      SET_ARG(kernel, 1, cl_mem, i < 2 ? plain : image);
      CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 2, origin, region, NULL,
                                      NO_EVENTS));
      if (i == 0) {
         CHECK_CL(clEnqueueCopyImage(queue, plain, image, origin, origin,
                                     region, NO_EVENTS));
      }
   }
   for (size_t i = 0; i < region[1] * pitch; i++)
      model[origin[1] + i / pitch][origin[0] * TEXEL + i % pitch] ^= 0x5a;
   CHECK(holds_model(shared));
}

static void
test_images(void)
{
   cl_kernel kernel = make_kernel(
      SOURCE(kernel void k(read_only image2d_t from, write_only image2d_t to) {
         int2 at = (int2)(get_global_id(0), get_global_id(1));
         write_imageui(to, at, read_imageui(from, at) ^ 0x5a);
      }),
      NULL);

   for (uint32_t tiling = 0; tiling <= I915_TILING_Y; tiling++) {
      const struct shared shared = tiling ? from_i915(tiling) : from_heap();
      cl_mem image = import_image(
         &shared, 0, (cl_image_format){CL_RG, CL_UNSIGNED_INT8}, WIDTH, HEIGHT);

      CHECK_EQ(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ROW_PITCH), PITCH);
      check_host_access(&shared, image);
      check_gpu_access(&shared, image, kernel);
      CHECK_CL(release(image));
      CHECK_CL(clReleaseMemObject(image));
   }
}

/* Its chroma starts on the next row of tiles. */
static void
test_planar(void)
{
   enum {
      LUMA_WIDTH = 132,
      LUMA_HEIGHT = 36
   };
   static const unsigned chroma_rows[] = {36, 40, 64};
   static uint8_t seen[LUMA_HEIGHT][LUMA_WIDTH][4];
   cl_kernel kernel = make_kernel(
      SOURCE(kernel void k(read_only image2d_t frame, global uchar4 * out) {
         int2 at = (int2)(get_global_id(0), get_global_id(1));
         out[at.y * get_image_width(frame) + at.x] =
            convert_uchar4_rte(read_imagef(frame, at) * 255);
      }),
      NULL);
   cl_mem out = make_buffer(sizeof(seen), NULL);

   for (uint32_t tiling = 0; tiling <= I915_TILING_Y; tiling++) {
      const struct shared shared = from_i915(tiling);
      cl_mem frame =
         import_image(&shared,
                      CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS |
                         CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL,
                      (cl_image_format){CL_NV12_INTEL, CL_UNORM_INT8},
                      LUMA_WIDTH, LUMA_HEIGHT);
      unsigned wrong = 0;

      SET_ARG(kernel, 0, cl_mem, frame);
      SET_ARG(kernel, 1, cl_mem, out);
      CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL,
                                      (size_t[]){LUMA_WIDTH, LUMA_HEIGHT}, NULL,
                                      NO_EVENTS));
      read_buffer(out, sizeof(seen), seen);
      for (unsigned i = 0; i < LUMA_WIDTH * LUMA_HEIGHT; i++) {
         const unsigned x = i % LUMA_WIDTH, y = i / LUMA_WIDTH;
         const uint8_t *uv = &model[chroma_rows[tiling] + y / 2][x & ~1];

         wrong += memcmp(seen[y][x],
                         (uint8_t[]){uv[1], model[y][x], uv[0], 255}, 4) != 0;
      }
      CHECK_EQ(wrong, 0);

      const cl_image_desc second = {CL_MEM_OBJECT_IMAGE2D, .image_depth = 1,
                                    .mem_object = frame};
      cl_mem chroma = MAKE(
         clCreateImage(context, 0, &(cl_image_format){CL_RG, CL_UNORM_INT8},
                       &second, NULL, &error));
      CHECK_CL(clEnqueueReadImage(queue, chroma, CL_TRUE, (size_t[]){1, 17, 0},
                                  (size_t[]){65, 1, 1}, 0, 0, seen, NO_EVENTS));
      CHECK(!memcmp(seen, &model[chroma_rows[tiling] + 17][2], 130));
   }
}

/* Submits a batch of the other user's that stores a dword at the start. */
static void
submit_store(const struct shared *shared, uint32_t value)
{
   int address_spaces;
   struct drm_i915_gem_create batch = {.size = 4096};

   CHECK(!drmIoctl(shared->device, DRM_IOCTL_I915_GEM_CREATE, &batch));
   CHECK(!drmIoctl(shared->device, DRM_IOCTL_I915_GETPARAM,
                   &(struct drm_i915_getparam){I915_PARAM_HAS_ALIASING_PPGTT,
                                               &address_spaces}));

   /* MI_STORE_DATA_IMM and MI_BATCH_BUFFER_END. Gen8's address is longer. */
   const uint32_t commands[6] = {0x20 << 23 | 2, 0, 0, value, 0x0a << 23};
   struct drm_i915_gem_relocation_entry address = {
      .target_handle = shared->handle,
      .offset = address_spaces == I915_GEM_PPGTT_FULL ? 4 : 8,
      .presumed_offset = -1,
      .write_domain = I915_GEM_DOMAIN_RENDER,
   };
   struct drm_i915_gem_exec_object2 objects[] = {
      {shared->handle},
      {batch.handle, 1, (uintptr_t)&address},
   };

   CHECK(!drmIoctl(shared->device, DRM_IOCTL_I915_GEM_PWRITE,
                   &(struct drm_i915_gem_pwrite){batch.handle,
                                                 .size = sizeof(commands),
                                                 (uintptr_t)commands}));
   CHECK(!drmIoctl(shared->device, DRM_IOCTL_I915_GEM_EXECBUFFER2,
                   &(struct drm_i915_gem_execbuffer2){
                      (uintptr_t)objects, 2, .batch_len = sizeof(commands)}));
}

/* The simulator runs each batch only once somebody waits for it. */
static void
test_fences(void)
{
   const struct shared shared = from_i915(I915_TILING_NONE);
   const volatile uint32_t *first = (uint32_t *)shared.bytes;
   cl_mem buffer = import_buffer(&shared);
   cl_event acquired;

   submit_store(&shared, 11);
   CHECK(*first != 11);
   CHECK_CL(acquire(buffer, &acquired));
   CHECK_CL(clWaitForEvents(1, &acquired));
   CHECK_EQ(*first, 11);
   CHECK_EQ(
      INFO(cl_command_type, clGetEventInfo, acquired, CL_EVENT_COMMAND_TYPE),
      CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR);

   CHECK_CL(
      clEnqueueFillBuffer(queue, buffer, &(cl_int){22}, 4, 0, 4, NO_EVENTS));
   CHECK_CL(release(buffer));
   synchronize(&shared);
   CHECK_EQ(*first, 22);

   submit_store(&shared, 33);
   CHECK_CL(acquire(buffer, NULL));
   CHECK_EQ(read_int(buffer), 33);
}

static void
test_errors(void)
{
   const struct shared shared = from_i915(I915_TILING_Y);
   const int fd = shared.fd;
   const cl_mem_properties name = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                           list = CL_MEM_DEVICE_HANDLE_LIST_KHR;
   const struct {
      cl_mem_properties properties[6];
      cl_mem_flags flags;
      size_t size;
      cl_int error;
   } buffers[] = {
      {{name, -1}, 0, 4, CL_INVALID_PROPERTY},
      {{name, shared.device}, 0, 4, CL_INVALID_PROPERTY},
      {{name, fd, name, fd}, 0, 4, CL_INVALID_PROPERTY},
      {{list, (uintptr_t)device, 0}, 0, 4, CL_INVALID_PROPERTY},
      {{name, fd, list, (uintptr_t)queue, 0}, 0, 4, CL_INVALID_DEVICE},
      {{name, fd}, CL_MEM_ALLOC_HOST_PTR, 4, CL_INVALID_VALUE},
      {{name, fd}, 0, SIZE + 1, CL_INVALID_BUFFER_SIZE},
   };
   const struct {
      cl_image_desc shape;
      cl_int error;
   } images[] = {
      {{CL_MEM_OBJECT_IMAGE2D, PITCH, ROWS + 1}, CL_INVALID_IMAGE_SIZE},
      {{CL_MEM_OBJECT_IMAGE2D, 8, 8, .image_row_pitch = 64},
       CL_INVALID_IMAGE_SIZE},
      {{CL_MEM_OBJECT_IMAGE3D, 8, 8, 2}, CL_INVALID_IMAGE_DESCRIPTOR},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(buffers); i++) {
      CHECK_REFUSED(clCreateBufferWithProperties(context, buffers[i].properties,
                                                 buffers[i].flags,
                                                 buffers[i].size, NULL, &error),
                    buffers[i].error);
   }
   for (unsigned i = 0; i < ARRAY_SIZE(images); i++) {
      CHECK_REFUSED(
         clCreateImageWithProperties(context, DMA_BUF(fd), 0,
                                     &(cl_image_format){CL_R, CL_UNORM_INT8},
                                     &images[i].shape, NULL, &error),
         images[i].error);
   }
   CHECK_REFUSED(
      clCreateBufferWithProperties(context, DMA_BUF(fd), 0, 4, model, &error),
      CL_INVALID_HOST_PTR);

   /* A refused descriptor stays the application's. */
   CHECK(fcntl(fd, F_GETFD) >= 0);
   CHECK_EQ(acquire(make_buffer(4, NULL), NULL), CL_INVALID_MEM_OBJECT);
   CHECK_EQ(INFO(cl_uint, clGetDeviceInfo, device,
                 CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR),
            name);
   CHECK_EQ(INFO(cl_uint, clGetPlatformInfo, platform,
                 CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR),
            name);
}

/* Programs find the same GPU in Vulkan or OpenGL by this. Its layout is that of
 * Mesa's other drivers, here for a Skylake of revision 6 at 0000:00:02.0.
 */
static void
test_device_uuid(void)
{
   const cl_uchar expected[CL_UUID_SIZE_KHR] = {0x86, 0x80, 0x12, 0x19, 6,
                                                0,    0,    0,    0,    2};
   cl_uchar uuid[CL_UUID_SIZE_KHR];

   CHECK_CL(
      clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof(uuid), uuid, NULL));
   CHECK(!memcmp(uuid, expected, sizeof(uuid)));
}

const struct test_case dma_buf_cases[] = {
   {"device-uuid", test_device_uuid},
   {"dma-buf-buffers", test_buffers},
   {"dma-buf-images", test_images},
   {"dma-buf-planar", test_planar},
   {"dma-buf-fences", test_fences},
   {"bad-dma-bufs", test_errors},
   {NULL},
};
