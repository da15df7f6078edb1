/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Bad arguments get the error that the OpenCL 3.0 specification names. */

#include "fixture.h"

static void
test_handles(void)
{
   /* The loader dispatches on any of our objects, so the types are our care. */
   cl_mem buffer = make_buffer(64, NULL);
   CHECK_EQ(clRetainContext((cl_context)queue), CL_INVALID_CONTEXT);
   CHECK_EQ(clFinish((cl_command_queue)context), CL_INVALID_COMMAND_QUEUE);
   CHECK_EQ(clReleaseMemObject((cl_mem)queue), CL_INVALID_MEM_OBJECT);
   CHECK_EQ(clRetainEvent((cl_event)buffer), CL_INVALID_EVENT);
   CHECK_EQ(clRetainKernel((cl_kernel)buffer), CL_INVALID_KERNEL);
   CHECK_EQ(clRetainProgram((cl_program)buffer), CL_INVALID_PROGRAM);
   CHECK_EQ(clRetainSampler((cl_sampler)buffer), CL_INVALID_SAMPLER);
   CHECK_EQ(clRetainDevice((cl_device_id)platform), CL_INVALID_DEVICE);

   char byte;
   CHECK_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, &byte, NULL),
            CL_INVALID_VALUE);
   CHECK_EQ(clGetDeviceInfo(device, 0, 0, NULL, NULL), CL_INVALID_VALUE);

   cl_context other =
      MAKE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
   cl_event foreign = MAKE(clCreateUserEvent(other, &error));
   cl_mem elsewhere = MAKE(clCreateBuffer(other, 0, 64, NULL, &error));
   CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 1, &foreign, NULL),
            CL_INVALID_CONTEXT);
   CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 0, &foreign, NULL),
            CL_INVALID_EVENT_WAIT_LIST);
   CHECK_EQ(clEnqueueCopyBuffer(queue, buffer, elsewhere, 0, 0, 4, NO_EVENTS),
            CL_INVALID_CONTEXT);
   CHECK_EQ(clSetUserEventStatus(foreign, CL_RUNNING), CL_INVALID_VALUE);
   CHECK_CL(clSetUserEventStatus(foreign, CL_COMPLETE));
   CHECK_EQ(clSetUserEventStatus(foreign, CL_COMPLETE), CL_INVALID_OPERATION);

   CHECK_REFUSED(clCreateCommandQueue(context, device, 1 << 20, &error),
                 CL_INVALID_VALUE);
   CHECK_REFUSED(clCreateSampler(context, CL_TRUE, 0, CL_FILTER_LINEAR, &error),
                 CL_INVALID_VALUE);
}

static void
test_buffers(void)
{
   const size_t zero[3] = {0}, huge[] = {2, SIZE_MAX / 2 + 2, 1};
   cl_ulong limit =
      INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
   char data[512];

   CHECK_REFUSED(clCreateBuffer(context, 0, 0, NULL, &error),
                 CL_INVALID_BUFFER_SIZE);
   CHECK_REFUSED(clCreateBuffer(context, 0, limit + 1, NULL, &error),
                 CL_INVALID_BUFFER_SIZE);
   CHECK_REFUSED(clCreateBuffer(context, 0, 4, data, &error),
                 CL_INVALID_HOST_PTR);
   CHECK_REFUSED(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                                4, NULL, &error),
                 CL_INVALID_VALUE);

   cl_mem buffer = MAKE(clCreateBuffer(
      context, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, 512, NULL, &error));
   const cl_buffer_create_type by_region = CL_BUFFER_CREATE_TYPE_REGION;
   const cl_buffer_region odd = {4, 4}, wrapping = {128, SIZE_MAX},
                          good = {128, 256};
   CHECK_REFUSED(clCreateSubBuffer(buffer, 0, by_region, &odd, &error),
                 CL_MISALIGNED_SUB_BUFFER_OFFSET);
   CHECK_REFUSED(clCreateSubBuffer(buffer, 0, by_region, &wrapping, &error),
                 CL_INVALID_VALUE);
   CHECK_REFUSED(
      clCreateSubBuffer(buffer, CL_MEM_READ_WRITE, by_region, &good, &error),
      CL_INVALID_VALUE);

   cl_mem part = MAKE(clCreateSubBuffer(buffer, 0, by_region, &good, &error));
   CHECK_EQ(clEnqueueCopyBuffer(queue, buffer, part, 120, 0, 9, NO_EVENTS),
            CL_MEM_COPY_OVERLAP);
   CHECK_CL(clEnqueueCopyBuffer(queue, buffer, part, 120, 0, 8, NO_EVENTS));
   CHECK_EQ(clEnqueueWriteBuffer(queue, part, CL_TRUE, 0, 4, data, NO_EVENTS),
            CL_INVALID_OPERATION);
   CHECK_EQ(clEnqueueReadBuffer(queue, part, CL_TRUE, 253, 4, data, NO_EVENTS),
            CL_INVALID_VALUE);
   CHECK_EQ(
      clEnqueueReadBuffer(queue, part, CL_TRUE, SIZE_MAX, 4, data, NO_EVENTS),
      CL_INVALID_VALUE);
   CHECK_EQ(clEnqueueReadBufferRect(queue, part, CL_TRUE, zero, zero, huge, 0,
                                    0, 0, 0, data, NO_EVENTS),
            CL_INVALID_VALUE);
   CHECK_EQ(clEnqueueFillBuffer(queue, part, data, 3, 0, 6, NO_EVENTS),
            CL_INVALID_VALUE);
   CHECK_CL(clEnqueueReadBuffer(queue, part, CL_TRUE, 256, 0, data, NO_EVENTS));
   CHECK_CL(clEnqueueCopyBuffer(queue, part, part, 4, 4, 0, NO_EVENTS));
   CHECK_EQ(clEnqueueUnmapMemObject(queue, part, data, NO_EVENTS),
            CL_INVALID_VALUE);
   CHECK_REFUSED(clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_WRITE, 0, 4,
                                    NO_EVENTS, &error),
                 CL_INVALID_OPERATION);
   CHECK_CL(clFinish(queue));
}

static void
test_images(void)
{
   const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8},
                         red = {CL_R, CL_FLOAT};
   const cl_image_format undefined = {CL_BGRA, CL_FLOAT},
                         absent = {CL_RGB, CL_UNORM_SHORT_555};
   const size_t zero[3] = {0}, region[] = {4, 4, 1}, too_deep[] = {4, 4, 2};
   cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8};
   char data[512];

   CHECK_REFUSED(clCreateImage(context, 0, &undefined, &shape, NULL, &error),
                 CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
   CHECK_REFUSED(clCreateImage(context, 0, &absent, &shape, NULL, &error),
                 CL_IMAGE_FORMAT_NOT_SUPPORTED);

   cl_mem a = MAKE(clCreateImage(context, 0, &rgba, &shape, NULL, &error));
   cl_mem b = MAKE(clCreateImage(context, 0, &red, &shape, NULL, &error));
   CHECK_EQ(clEnqueueCopyImage(queue, a, b, zero, zero, region, NO_EVENTS),
            CL_IMAGE_FORMAT_MISMATCH);
   CHECK_EQ(clEnqueueCopyImage(queue, a, a, zero, (size_t[]){3, 3, 0}, region,
                               NO_EVENTS),
            CL_MEM_COPY_OVERLAP);
   CHECK_CL(clEnqueueCopyImage(queue, a, a, zero, (size_t[]){4, 3, 0}, region,
                               NO_EVENTS));
   CHECK_EQ(clEnqueueReadImage(queue, a, CL_TRUE, zero, too_deep, 0, 0, data,
                               NO_EVENTS),
            CL_INVALID_VALUE);
   CHECK_EQ(clEnqueueReadImage(queue, a, CL_TRUE, zero, region, 15, 0, data,
                               NO_EVENTS),
            CL_INVALID_VALUE);
   CHECK_EQ(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 4, data, NO_EVENTS),
            CL_INVALID_MEM_OBJECT);

   shape.image_width =
      INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH) + 1;
   CHECK_REFUSED(clCreateImage(context, 0, &rgba, &shape, NULL, &error),
                 CL_INVALID_IMAGE_SIZE);
   CHECK_CL(clFinish(queue));
}

static cl_int
launch(cl_kernel kernel, size_t offset, size_t global, size_t local)
{
   return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global,
                                 local ? &local : NULL, NO_EVENTS);
}

static void
test_launches(void)
{
   cl_kernel kernel = make_kernel(
      "kernel void k(global ulong *out, local int *shared, short value)"
      "{ *out = get_global_id(0); }",
      NULL);
   cl_mem out = make_buffer(sizeof(cl_ulong), NULL);
   cl_int number = 0;

   CHECK_EQ(launch(kernel, 0, 1, 0), CL_INVALID_KERNEL_ARGS);
   CHECK_EQ(clSetKernelArg(kernel, 3, 4, &number), CL_INVALID_ARG_INDEX);
   CHECK_EQ(clSetKernelArg(kernel, 2, 4, &number), CL_INVALID_ARG_SIZE);
   CHECK_EQ(clSetKernelArg(kernel, 2, 2, NULL), CL_INVALID_ARG_VALUE);
   CHECK_EQ(clSetKernelArg(kernel, 1, 4, &number), CL_INVALID_ARG_VALUE);
   CHECK_EQ(clSetKernelArg(kernel, 1, 0, NULL), CL_INVALID_ARG_SIZE);
   CHECK_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), &queue),
            CL_INVALID_MEM_OBJECT);

   SET_ARG(kernel, 0, cl_mem, out);
   SET_ARG(kernel, 2, cl_short, 1);
   CHECK_CL(clSetKernelArg(kernel, 1, SIZE_MAX, NULL));
   CHECK_EQ(launch(kernel, 0, 1, 0), CL_OUT_OF_RESOURCES);
   CHECK_CL(clSetKernelArg(kernel, 1, 4, NULL));

   const size_t ids = (size_t)1 << 32;
   CHECK_EQ(launch(kernel, 0, 10, 4), CL_INVALID_WORK_GROUP_SIZE);
   CHECK_EQ(launch(kernel, 0, 4096, 4096), CL_INVALID_WORK_ITEM_SIZE);
   CHECK_EQ(launch(kernel, 0, ids + 1, 0), CL_INVALID_GLOBAL_WORK_SIZE);
   CHECK_EQ(launch(kernel, ids - 1, 2, 0), CL_INVALID_GLOBAL_OFFSET);
   CHECK_EQ(launch(kernel, SIZE_MAX, 2, 0), CL_INVALID_GLOBAL_OFFSET);
   CHECK_CL(launch(kernel, ids - 2, 1, 0));
   CHECK_CL(launch(kernel, 0, 0, 0));

   cl_ulong id = 0;
   read_buffer(out, sizeof(id), &id);
   CHECK_EQ(id, ids - 2);

   cl_program program =
      INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
   CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, NULL),
            CL_INVALID_OPERATION);
   CHECK_REFUSED(clCreateKernel(program, "absent", &error),
                 CL_INVALID_KERNEL_NAME);
}

static void
test_stale_arguments(void)
{
   const cl_image_format format = {CL_RGBA, CL_FLOAT};
   cl_kernel kernel = make_kernel(
      "kernel void k(global int *p, write_only image2d_t image) {}", NULL);

   for (unsigned i = 0; i < 2; i++) {
      cl_mem objects[] = {
         make_buffer(4, NULL),
         MAKE(clCreateImage2D(context, 0, &format, 4, 4, 0, NULL, &error))};

      CHECK_EQ(clSetKernelArg(kernel, i, sizeof(size_t), &(size_t){1024}),
               CL_INVALID_MEM_OBJECT);
      SET_ARG(kernel, 0, cl_mem, objects[0]);
      SET_ARG(kernel, 1, cl_mem, objects[1]);
      CHECK_CL(clReleaseMemObject(objects[i]));
      CHECK_EQ(clSetKernelArg(kernel, i, sizeof(cl_mem), &objects[i]),
               CL_INVALID_MEM_OBJECT);
      CHECK_EQ(clEnqueueTask(queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);

      /* As a rule, this one gets the same address. */
      make_buffer(4, NULL);
      CHECK_EQ(clEnqueueTask(queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
   }

   kernel =
      make_kernel("kernel void k(sampler_t s, queue_t q) {}", "-cl-std=CL2.0");
   const size_t wrong[] = {1024, (size_t)make_buffer(4, NULL)};
   for (unsigned i = 0; i < ARRAY_SIZE(wrong); i++) {
      CHECK_EQ(clSetKernelArg(kernel, 0, sizeof(size_t), &wrong[i]),
               CL_INVALID_SAMPLER);
      CHECK_EQ(clSetKernelArg(kernel, 1, sizeof(size_t), &wrong[i]),
               CL_INVALID_DEVICE_QUEUE);
   }
}

const struct test_case error_cases[] = {
   {"stale-arguments", test_stale_arguments},
   {"bad-handles", test_handles},
   {"bad-buffers", test_buffers},
   {"bad-images", test_images},
   {"bad-launches", test_launches},
   {0},
};
