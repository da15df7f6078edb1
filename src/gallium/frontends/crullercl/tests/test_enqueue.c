/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Kernels that enqueue kernels. */

#include "fixture.h"

static cl_command_queue
make_default_queue(cl_uint size)
{
   const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES,
      CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT |
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE,
      CL_QUEUE_SIZE,
      size,
      0,
   };

   return MAKE(
      clCreateCommandQueueWithProperties(context, device, properties, &error));
}

/* Returns the final status of one work-item's launch. */
static cl_int
run_parent(const char *source, const char *options, cl_int out[8])
{
   cl_kernel kernel = make_kernel(source, options);
   cl_program program =
      INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
   cl_mem buffer = make_buffer(8 * sizeof(cl_int), NULL);
   cl_event event;

   CHECK_EQ(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 1);
   SET_ARG(kernel, 0, cl_mem, buffer);
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL,
                                   0, NULL, &event));
   read_buffer(buffer, 8 * sizeof(cl_int), out);
   return event_status(event);
}

/* The checker waits for a block, and so for all that descends from it. */
static void
test_descendants(void)
{
   static const char source[] = SOURCE(
      void spread(global int *out, char depth) {
         atomic_inc(out);
         if (depth) {
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT,
                           ndrange_1D(3), ^{
                             spread(out, depth - 1);
                           });
         }
      }

      kernel void k(global int *out) {
         const size_t offset[] = {10, 20}, whole[] = {5, 2}, group[] = {4, 2};
         const queue_t queue = get_default_queue();
         const float4 captured = (float4)(1, 2, 3, out[7] + 4);
         clk_event_t start = create_user_event(), spreading, marker;

         enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1,
                        &start, &spreading, ^{
                          spread(out, 5);
                        });
         capture_event_profiling_info(spreading,
                                      CLK_PROFILING_COMMAND_EXEC_TIME, out + 4);
         enqueue_marker(queue, 1, &spreading, &marker);
         enqueue_kernel(
            queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL,
            ndrange_2D(offset, whole, group), 1, &marker, NULL,
            ^(local void *first, local void *second) {
              local int *ids = second;
              *(local int *)first = -1;
              ids[get_local_linear_id()] = get_global_id(0) * get_global_id(1);
              barrier(CLK_LOCAL_MEM_FENCE);
              atomic_add(&out[2], ids[0]);
              out[1] = out[0];
              out[3] = captured.w;
            },
            4u, 32u);

         set_user_event_status(start, CL_COMPLETE);
         release_event(start);
         release_event(spreading);
         release_event(marker);
      });
   cl_int out[8];
   cl_ulong times[2];

   CHECK_EQ(run_parent(source, "-cl-std=CL2.0", out), CL_COMPLETE);
   CHECK_EQ(out[0], 1 + 3 + 9 + 27 + 81 + 243);
   CHECK_EQ(out[1], out[0]);
   CHECK_EQ(out[2], 8 * 10 * 20 + 2 * 14 * 20);
   CHECK_EQ(out[3], 4);

   memcpy(times, &out[4], sizeof(times));
   CHECK(times[0] > 0 && times[1] >= times[0]);
}

static void
test_refusals(void)
{
   static const char source[] = SOURCE(kernel void k(global int *out) {
      const queue_t queue = get_default_queue();
      void (^count)(void) = ^{
        atomic_inc(&out[0]);
      };
      clk_event_t none = CLK_NULL_EVENT;

      out[2] = enqueue_kernel(queue, 0, ndrange_1D(1024, 1024), count);
      out[3] = enqueue_kernel(queue, 0, ndrange_1D(1), 1, &none, NULL, count);
      while (!(out[4] = enqueue_kernel(queue, 0, ndrange_1D(1), count)))
         out[1]++;
   });
   cl_int out[8];

   CHECK_EQ(run_parent(source, "-cl-std=CL3.0 -g", out), CL_COMPLETE);
   CHECK(out[0] > 0 && out[0] == out[1]);
   CHECK_EQ(out[2], -160);
   CHECK_EQ(out[3], CL_INVALID_EVENT_WAIT_LIST);
   CHECK_EQ(out[4], -161);

   /* Without -g each is CLK_ENQUEUE_FAILURE. */
   CHECK_EQ(run_parent(source, "-cl-std=CL3.0", out), CL_COMPLETE);
   CHECK(out[2] == -101 && out[3] == -101 && out[4] == -101);
}

/* An event that fails, or is never set, fails the launch but not its queue. */
static void
test_failed_events(void)
{
   static const char source[] = SOURCE(kernel void k(global int *out) {
      clk_event_t event = create_user_event();

      enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 1, &event, NULL, ^{
        out[0] = 1;
      });
      if (STATUS)
         set_user_event_status(event, STATUS);
      release_event(event);
      out[1] = 1;
   });
   cl_int out[8];

   CHECK(run_parent(source, "-cl-std=CL3.0 -DSTATUS=-1", out) < 0);
   CHECK(!out[0] && out[1]);
   CHECK(run_parent(source, "-cl-std=CL3.0 -DSTATUS=0", out) < 0);
   CHECK(!out[0] && out[1]);
}

static void
test_enqueue(void)
{
   cl_command_queue device_queue = make_default_queue(64 * 1024);

   CHECK(make_default_queue(1024) == device_queue);
   CHECK_EQ(clFinish(device_queue), CL_INVALID_COMMAND_QUEUE);
   test_descendants();
   CHECK_CL(clReleaseCommandQueue(device_queue));
   CHECK_CL(clReleaseCommandQueue(device_queue));
   CHECK(!INFO(cl_command_queue, clGetCommandQueueInfo, queue,
               CL_QUEUE_DEVICE_DEFAULT));

   make_default_queue(1024);
   test_refusals();
   test_failed_events();
}

static void
print_from_block(void)
{
   cl_int out[8];

   make_default_queue(1024);
   run_parent(SOURCE(kernel void k(global int *out) {
                 int number = out[0] + 5;
                 enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{
                   printf("%d\n", number);
                 });
              }),
              "-cl-std=CL3.0", out);
}

static void
test_printf(void)
{
   CHECK_STR(run_case("print-from-block", NULL, NULL), "5\n");
}

const struct test_case enqueue_cases[] = {
   {"enqueue", test_enqueue},
   {"enqueue-printf", test_printf, true},
   {"print-from-block", print_from_block},
   {NULL},
};
