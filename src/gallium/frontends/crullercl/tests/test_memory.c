/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Transfers, maps and images, against plain loops over host memory. */

#include "util/u_atomic.h"

#include "fixture.h"

#define SIZE 4096

static void
randomise(uint64_t *seed, uint8_t *data, size_t size)
{
   for (size_t i = 0; i < size; i++)
      data[i] = test_random(seed);
}

struct rect {
   size_t origin[3], row, slice;
};

static struct rect
random_rect(uint64_t *seed, const size_t region[3])
{
   struct rect rect;
   for (unsigned i = 0; i < 3; i++)
      rect.origin[i] = test_random(seed) % 3;
   rect.row = region[0] + test_random(seed) % 5;
   rect.slice = rect.row * (region[1] + test_random(seed) % 2);
   return rect;
}

static size_t
byte_at(struct rect rect, const size_t region[3], size_t index)
{
   return rect.origin[0] + index % region[0] +
          (rect.origin[1] + index / region[0] % region[1]) * rect.row +
          (rect.origin[2] + index / region[0] / region[1]) * rect.slice;
}

static void
copy_rect(uint8_t *to, struct rect a, const uint8_t *from, struct rect b,
          const size_t region[3])
{
   for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
      to[byte_at(a, region, i)] = from[byte_at(b, region, i)];
}

static bool
rects_meet(struct rect a, struct rect b, const size_t region[3])
{
   bool taken[SIZE] = {0}, meet = false;
   size_t count = region[0] * region[1] * region[2];

   for (size_t i = 0; i < count; i++)
      taken[byte_at(a, region, i)] = true;
   for (size_t i = 0; i < count; i++)
      meet |= taken[byte_at(b, region, i)];
   return meet;
}

static void
test_rectangles(void)
{
   static uint8_t host[SIZE], model[2][SIZE], actual[SIZE], expected[SIZE];
   cl_mem buffers[] = {make_buffer(SIZE, NULL), make_buffer(SIZE, NULL)};
   uint64_t seed = 1;

   for (int round = 0; round < 200; round++) {
      const size_t region[] = {1 + test_random(&seed) % (round % 2 ? 40 : 2),
                               1 + test_random(&seed) % 5,
                               1 + test_random(&seed) % 3};
      struct rect a = random_rect(&seed, region),
                  b = random_rect(&seed, region);
      randomise(&seed, host, SIZE);

      CHECK_CL(clEnqueueWriteBufferRect(queue, buffers[0], CL_FALSE, a.origin,
                                        b.origin, region, a.row, a.slice, b.row,
                                        b.slice, host, NO_EVENTS));
      copy_rect(model[0], a, host, b, region);

      size_t unit = 1 << round % 8, offset = unit * (round % 3),
             size = unit * 5;
      CHECK_CL(clEnqueueFillBuffer(queue, buffers[1], host, unit, offset, size,
                                   NO_EVENTS));
      for (size_t i = 0; i < size; i++)
         model[1][offset + i] = host[i % unit];

      CHECK_CL(clEnqueueCopyBufferRect(queue, buffers[0], buffers[1], a.origin,
                                       b.origin, region, a.row, a.slice, b.row,
                                       b.slice, NO_EVENTS));
      copy_rect(model[1], b, model[0], a, region);

      b.row = a.row;
      b.slice = a.slice;
      bool meet = rects_meet(a, b, region);
      CHECK_EQ(clEnqueueCopyBufferRect(queue, buffers[1], buffers[1], a.origin,
                                       b.origin, region, a.row, a.slice, b.row,
                                       b.slice, NO_EVENTS),
               meet ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
      if (!meet)
         copy_rect(model[1], b, model[1], a, region);

      memcpy(expected, actual, SIZE);
      CHECK_CL(clEnqueueReadBufferRect(queue, buffers[1], CL_TRUE, a.origin,
                                       b.origin, region, a.row, a.slice, b.row,
                                       b.slice, actual, NO_EVENTS));
      copy_rect(expected, b, model[1], a, region);
      CHECK_MSG(memcmp(actual, expected, SIZE) == 0, "round %d", round);

      read_buffer(buffers[1], SIZE, actual);
      CHECK_MSG(memcmp(actual, model[1], SIZE) == 0, "round %d", round);
   }
}

/* At a page's start, within a cache line, and where the GPU cannot share it. */
static void
test_host_pointers(void)
{
   static _Alignas(4096) uint8_t pages[3 * 4096];
   const size_t offsets[] = {0, 4092, 1}, size = 1024;
   const cl_buffer_region region = {384, 200};
   cl_kernel kernel = make_kernel(
      "kernel void k(global uchar *p) { p[get_global_id(0)] += 100; }", NULL);

   for (unsigned i = 0; i < ARRAY_SIZE(offsets); i++) {
      uint8_t *host = pages + offsets[i];
      memset(pages, 1, sizeof(pages));

      cl_mem whole =
         MAKE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, host, &error));
      cl_mem part = MAKE(clCreateSubBuffer(
         whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
      CHECK(INFO(void *, clGetMemObjectInfo, part, CL_MEM_HOST_PTR) ==
            host + region.origin);

      uint8_t *mapped = MAKE(clEnqueueMapBuffer(
         queue, part, CL_TRUE, CL_MAP_WRITE, 8, 1, NO_EVENTS, &error));
      CHECK(mapped == host + region.origin + 8);
      CHECK_EQ(INFO(cl_uint, clGetMemObjectInfo, part, CL_MEM_MAP_COUNT), 1);
      *mapped = 5;
      CHECK_CL(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));

      SET_ARG(kernel, 0, cl_mem, part);
      CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &region.size,
                                      NULL, NO_EVENTS));
      CHECK_CL(clFinish(queue));

      /* Shared memory shows the result even before it is mapped. */
      CHECK_EQ(*mapped, offsets[i] % 4 ? 5 : 105);

      CHECK(MAKE(clEnqueueMapBuffer(queue, whole, CL_TRUE, CL_MAP_READ, 0, size,
                                    NO_EVENTS, &error)) == host);
      for (size_t j = 0; j < sizeof(pages); j++) {
         size_t within = j - offsets[i] - region.origin;
         CHECK_EQ(pages[j], within == 8 ? 105 : within < region.size ? 101 : 1);
      }
      CHECK_CL(clEnqueueUnmapMemObject(queue, whole, host, NO_EVENTS));
      CHECK_CL(clFinish(queue));
      CHECK_CL(clReleaseMemObject(part));
      CHECK_CL(clReleaseMemObject(whole));
   }
}

static const cl_image_format rgba8 = {CL_RGBA, CL_UNSIGNED_INT8};

/* Pixels go from the host through two images and a buffer, and come back. */
static void
round_trip(cl_image_desc shape, const size_t region[3], cl_mem_flags flags)
{
   static _Alignas(64) uint8_t pixels[SIZE], host[SIZE], actual[SIZE];
   const size_t zero[3] = {0}, one[] = {1, 1, 1};
   const size_t last[] = {region[0] - 1, region[1] - 1, region[2] - 1};
   size_t size = region[0] * region[1] * region[2] * 4, row_pitch, slice_pitch;
   uint64_t seed = shape.image_type;

   randomise(&seed, pixels, size);
   cl_mem a = MAKE(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &rgba8, &shape,
                                 pixels, &error));
   cl_mem b = MAKE(clCreateImage(context, flags, &rgba8, &shape,
                                 flags ? host : NULL, &error));
   cl_mem buffer = make_buffer(size + 4, NULL);

   CHECK_CL(clEnqueueFillImage(queue, a, (cl_uint[]){1, 2, 3, 4}, last, one,
                               NO_EVENTS));
   memcpy(pixels + size - 4, (uint8_t[]){1, 2, 3, 4}, 4);
   CHECK_CL(clEnqueueCopyImage(queue, a, b, zero, zero, region, NO_EVENTS));
   CHECK_CL(
      clEnqueueCopyImageToBuffer(queue, b, buffer, zero, region, 4, NO_EVENTS));
   CHECK_CL(
      clEnqueueFillImage(queue, b, (cl_uint[4]){0}, zero, region, NO_EVENTS));
   CHECK_CL(
      clEnqueueCopyBufferToImage(queue, buffer, b, 4, zero, region, NO_EVENTS));

   uint8_t *mapped = MAKE(
      clEnqueueMapImage(queue, b, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, last,
                        one, &row_pitch, &slice_pitch, NO_EVENTS, &error));
   CHECK(!flags || mapped == host + size - 4);
   CHECK_EQ(mapped[2], 3);
   mapped[2] = pixels[size - 2] = 9;
   CHECK_CL(clEnqueueUnmapMemObject(queue, b, mapped, NO_EVENTS));

   CHECK_CL(clEnqueueReadImage(queue, b, CL_TRUE, zero, region, 0, 0, actual,
                               NO_EVENTS));
   CHECK_MSG(memcmp(actual, pixels, size) == 0, "image type %#x",
             shape.image_type);
   CHECK_CL(clReleaseMemObject(b));
}

static void
test_image_transfers(void)
{
   for (cl_mem_flags flags = 0; flags <= CL_MEM_USE_HOST_PTR;
        flags += CL_MEM_USE_HOST_PTR) {
      round_trip((cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 7}, (size_t[]){7, 1, 1},
                 flags);
      round_trip((cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 7, 0, 0, 5},
                 (size_t[]){7, 5, 1}, flags);
      round_trip((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 7, 5},
                 (size_t[]){7, 5, 1}, flags);
      round_trip((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 5},
                 (size_t[]){16, 5, 1}, flags);
      round_trip((cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 7, 5, 0, 3},
                 (size_t[]){7, 5, 3}, flags);
      round_trip((cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 7, 5, 3},
                 (size_t[]){7, 5, 3}, flags);
   }
}

/* A video filter's way: planes that are images within one buffer. */
static void
test_image_from_buffer(void)
{
   enum {
      PITCH = 128,
      WIDTH = 70,
      HEIGHT = 3,
      PLANE = PITCH * HEIGHT
   };
   const cl_image_format red = {CL_R, CL_UNORM_INT8};
   uint8_t before[2 * PLANE], after[2 * PLANE];
   uint64_t seed = 2;

   cl_kernel kernel = make_kernel(
      SOURCE(kernel void k(read_only image2d_t from, write_only image2d_t to,
                           sampler_t sampler) {
         int2 at = (int2)(get_global_id(0), get_global_id(1));
         write_imagef(to, at, read_imagef(from, sampler, at + (int2)(1, 0)));
      }),
      NULL);

   randomise(&seed, before, sizeof(before));
   cl_mem frame = make_buffer(sizeof(before), before);
   for (size_t i = 0; i < 2; i++) {
      const cl_buffer_region region = {i * PLANE, PLANE};
      cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT,
                             .image_row_pitch = PITCH};
      shape.buffer = MAKE(clCreateSubBuffer(
         frame, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
      SET_ARG(kernel, i, cl_mem,
              MAKE(clCreateImage(context, 0, &red, &shape, NULL, &error)));
   }
   SET_ARG(kernel, 2, cl_sampler,
           MAKE(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
                                CL_FILTER_NEAREST, &error)));
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL,
                                   (size_t[]){WIDTH, HEIGHT}, NULL, NO_EVENTS));

   read_buffer(frame, sizeof(after), after);
   for (unsigned i = 0; i < PLANE; i++) {
      unsigned x = i % PITCH;
      CHECK_EQ(after[PLANE + i],
               x < WIDTH ? before[i + (x < WIDTH - 1)] : before[PLANE + i]);
   }
}

static void CL_CALLBACK
record_release(cl_mem memory, void *slot)
{
   p_atomic_set((cl_int *)slot, 1);
}

/* An unmap keeps its buffer for the commands that use the mapped pointer. */
static void
test_staging(void)
{
   cl_mem staging = make_buffer(4, &(cl_int){7}), value = make_buffer(4, NULL);
   cl_event gate = MAKE(clCreateUserEvent(context, &error));
   cl_int released = 0;
   void *pointer = MAKE(clEnqueueMapBuffer(queue, staging, CL_TRUE, CL_MAP_READ,
                                           0, 4, NO_EVENTS, &error));

   CHECK_CL(
      clSetMemObjectDestructorCallback(staging, record_release, &released));
   CHECK_CL(clEnqueueWriteBuffer(queue, value, CL_FALSE, 0, 4, pointer, 1,
                                 &gate, NULL));
   CHECK_CL(clEnqueueUnmapMemObject(queue, staging, pointer, NO_EVENTS));
   CHECK_CL(clReleaseMemObject(staging));
   CHECK_EQ(p_atomic_read(&released), 0);

   CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
   CHECK_EQ(read_int(value), 7);
   await_change(&released, 0);
}

static void
test_constant_host_memory(void)
{
   static const cl_int table[64] = {1, 2, 3};
   const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
   const cl_image_format format = {CL_R, CL_SIGNED_INT32};
   cl_mem buffer = MAKE(
      clCreateBuffer(context, flags, sizeof(table), (void *)table, &error));
   cl_mem image = MAKE(
      clCreateImage2D(context, flags, &format, 8, 8, 0, (void *)table, &error));
   size_t pitch;

   CHECK(MAKE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 4, 8,
                                 NO_EVENTS, &error)) == &table[1]);
   CHECK(MAKE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ,
                                (size_t[]){0, 1, 0}, (size_t[]){8, 7, 1},
                                &pitch, NULL, NO_EVENTS, &error)) == &table[8]);
}

const struct test_case memory_cases[] = {
   {"staging", test_staging},
   {"constant-host-memory", test_constant_host_memory},
   {"rectangles", test_rectangles},
   {"host-pointers", test_host_pointers},
   {"image-transfers", test_image_transfers},
   {"image-from-buffer", test_image_from_buffer},
   {0},
};
