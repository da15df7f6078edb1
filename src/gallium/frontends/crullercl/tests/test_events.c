/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The order of commands, their events, and threads that share them. */

#include <malloc.h>

#include "c11/threads.h"
#include "util/os_time.h"
#include "util/u_atomic.h"

#include "fixture.h"

#define NUM_THREADS 12

/* Steps do not commute, so the result tells their order. */
static const char step_source[] =
   "kernel void k(global int *value, int step) { *value = *value * 3 + step; }";

static cl_event
step(cl_command_queue on, cl_kernel kernel, cl_mem value, cl_int amount,
     cl_event after)
{
   cl_event event = NULL;
   SET_ARG(kernel, 0, cl_mem, value);
   SET_ARG(kernel, 1, cl_int, amount);
   CHECK_CL(
      clEnqueueTask(on, kernel, after != NULL, after ? &after : NULL, &event));
   return event;
}

static void
test_out_of_order(void)
{
   cl_command_queue loose = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
   cl_kernel kernel = make_kernel(step_source, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_event gate = MAKE(clCreateUserEvent(context, &error));

   cl_event held = step(loose, kernel, value, 1, gate);
   cl_event passing = step(loose, kernel, value, 2, NULL);
   CHECK_CL(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
   cl_event behind = step(loose, kernel, value, 4, NULL);

   CHECK_CL(clWaitForEvents(1, &passing));
   CHECK_EQ(event_status(held), CL_QUEUED);
   CHECK_EQ(event_status(behind), CL_QUEUED);
   CHECK_EQ(read_int(value), 2);

   step(queue, kernel, value, 8, behind);
   CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
   CHECK_EQ(read_int(value), ((2 * 3 + 1) * 3 + 4) * 3 + 8);
}

static void CL_CALLBACK
record_status(cl_event event, cl_int status, void *slot)
{
   p_atomic_set((cl_int *)slot, status);
}

/* Callbacks come when they come; the runner's time limit is the only one. */
static cl_int
await_change(cl_int *slot, cl_int from)
{
   while (p_atomic_read(slot) == from)
      os_time_sleep(1000);
   return *slot;
}

static void
test_cancellation(void)
{
   cl_kernel kernel = make_kernel(step_source, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_event gate = MAKE(clCreateUserEvent(context, &error));
   cl_event first = step(queue, kernel, value, 1, gate);
   cl_event second = step(queue, kernel, value, 2, first);
   cl_event unrelated = step(queue, kernel, value, 4, NULL);

   cl_int seen = CL_QUEUED, word;
   CHECK_CL(clSetEventCallback(second, CL_COMPLETE, record_status, &seen));
   CHECK_CL(clSetUserEventStatus(gate, -1234));
   CHECK(await_change(&seen, CL_QUEUED) < 0);
   CHECK_EQ(clWaitForEvents(1, &first),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
   CHECK_EQ(
      clEnqueueReadBuffer(queue, value, CL_TRUE, 0, 4, &word, 1, &second, NULL),
      CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
   CHECK_EQ(event_status(unrelated), CL_COMPLETE);
   CHECK_EQ(read_int(value), 4);
}

static void CL_CALLBACK
open_gate(cl_event event, cl_int status, void *gate)
{
   clSetUserEventStatus(gate, CL_COMPLETE);
   clReleaseEvent(gate);
   clReleaseEvent(event);
}

static void CL_CALLBACK
record_end(cl_context ended, void *slot)
{
   p_atomic_set((cl_int *)slot, 1);
}

/* With everything released and nobody waiting, the work still gets done. */
static void
test_callbacks(void)
{
   cl_int seen[] = {CL_QUEUED, CL_QUEUED, CL_QUEUED}, ended = 0, word = 0;
   cl_mem value = make_buffer(4, &(cl_int){7});
   cl_event start = MAKE(clCreateUserEvent(context, &error));
   cl_event gate = MAKE(clCreateUserEvent(context, &error));
   cl_event marker, read;

   CHECK_CL(clEnqueueMarkerWithWaitList(queue, 1, &start, &marker));
   CHECK_CL(clEnqueueReadBuffer(queue, value, CL_FALSE, 0, 4, &word, 1, &gate,
                                &read));
   CHECK_CL(clSetEventCallback(marker, CL_COMPLETE, open_gate, gate));
   for (int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
      CHECK_CL(clSetEventCallback(read, status, record_status, &seen[status]));
   CHECK_CL(clSetContextDestructorCallback(context, record_end, &ended));

   CHECK_CL(clReleaseEvent(read));
   CHECK_CL(clReleaseMemObject(value));
   CHECK_CL(clReleaseCommandQueue(queue));
   CHECK_CL(clReleaseContext(context));
   CHECK_EQ(p_atomic_read(&ended), 0);
   CHECK_CL(clSetUserEventStatus(start, CL_COMPLETE));
   CHECK_CL(clReleaseEvent(start));

   await_change(&ended, 0);
   CHECK_EQ(word, 7);
   for (int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
      CHECK_EQ(seen[status], status);
}

static void
test_profiling(void)
{
   cl_command_queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
   cl_kernel kernel = make_kernel(step_source, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_ulong time, host_time, end = 0;

   CHECK_CL(clGetDeviceAndHostTimer(device, &time, &host_time));
   cl_event events[] = {step(timed, kernel, value, 1, NULL),
                        step(timed, kernel, value, 1, NULL)};
   CHECK_CL(clFinish(timed));

   for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
      cl_ulong times[4];
      for (unsigned j = 0; j < ARRAY_SIZE(times); j++) {
         times[j] = INFO(cl_ulong, clGetEventProfilingInfo, events[i],
                         CL_PROFILING_COMMAND_QUEUED + j);
      }
      CHECK(time <= times[0] && times[0] <= times[1] && times[1] <= times[2]);
      CHECK(end <= times[2] && times[2] < times[3]);
      end = times[3];
   }

   CHECK_CL(clGetDeviceAndHostTimer(device, &time, &host_time));
   CHECK(end <= time);
   CHECK_EQ(clGetEventProfilingInfo(step(queue, kernel, value, 1, NULL),
                                    CL_PROFILING_COMMAND_END, sizeof(time),
                                    &time, NULL),
            CL_PROFILING_INFO_NOT_AVAILABLE);
   CHECK_CL(clFinish(queue));
}

static void
test_batching(void)
{
   cl_kernel kernel = make_kernel(step_source, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_event last = NULL;
   cl_uint expected = 0;

   unsigned before = count_batches();
   for (int i = 0; i < 100; i++) {
      last = step(queue, kernel, value, i, last);
      expected = expected * 3 + i;
   }
   CHECK_EQ((cl_uint)read_int(value), expected);

   /* The driver starts another when a batch is full. */
   unsigned batches = count_batches() - before;
   CHECK_MSG(batches >= 1 && batches <= 3, "%u batches", batches);
}

static size_t
heap_size(void)
{
   struct mallinfo2 info = mallinfo2();
   return info.uordblks + info.hblkhd;
}

/* Each link waits for the one before. The application never waits. */
static void
test_chain(void)
{
   const int length = 100000;
   cl_command_queue queues[] = {
      queue, make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
   cl_kernel kernel = make_kernel(step_source, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_event last = step(queue, kernel, value, 0, NULL);
   cl_uint expected = 0;
   size_t start = heap_size(), peak = 0;

   for (int i = 0; i < length; i++) {
      cl_command_queue on = queues[i / 1000 % 2];
      cl_event next;
      if (i % 20 == 0) {
         next = step(on, kernel, value, i, last);
         expected = expected * 3 + i;
         size_t size = heap_size();
         peak = MAX2(peak, size);
      } else {
         CHECK_CL(clEnqueueMarkerWithWaitList(on, 1, &last, &next));
      }
      CHECK_CL(clReleaseEvent(last));
      last = next;
   }

   CHECK_CL(clWaitForEvents(1, &last));
   CHECK_EQ((cl_uint)read_int(value), expected);

   /* The events alone, if they were kept, would take three times this. */
   CHECK_MSG(peak < start + (8 << 20), "grew by %zu bytes", peak - start);
}

/* Ending the first link must not recurse along the rest. */
static void
test_blocked_chain(void)
{
   cl_event gate = MAKE(clCreateUserEvent(context, &error)), last = gate;

   CHECK_CL(clRetainEvent(gate));
   for (int i = 0; i < 200000; i++) {
      cl_event before = last;
      CHECK_CL(clEnqueueMarkerWithWaitList(queue, 1, &before, &last));
      CHECK_CL(clReleaseEvent(before));
   }
   CHECK_CL(clSetUserEventStatus(gate, -1));
   CHECK_EQ(clWaitForEvents(1, &last),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

/* Half of the threads share a queue. Each builds one program of its own and
 * one that all the others build too.
 */
static int
build_and_run(void *data)
{
   int index = (intptr_t)data;
   cl_command_queue on = index % 2 ? queue : make_queue(0);
   char options[32];
   snprintf(options, sizeof(options), "-DSTEP=%d", index);

   cl_kernel own = make_kernel(
      "kernel void k(global int *value, int step) { *value += STEP; }",
      options);
   cl_kernel common = make_kernel(step_source, NULL);
   cl_uint expected = 0, result = 0;

   for (int i = 0; i < 20; i++) {
      cl_mem value = make_buffer(4, &result);
      cl_event first = step(on, own, value, 0, NULL);
      cl_event second = step(queue, common, value, i, first);
      CHECK_CL(clEnqueueReadBuffer(on, value, CL_TRUE, 0, 4, &result, 1,
                                   &second, NULL));
      expected = (expected + index) * 3 + i;
      CHECK_CL(clReleaseEvent(first));
      CHECK_CL(clReleaseEvent(second));
      CHECK_CL(clReleaseMemObject(value));
   }

   CHECK_CL(clReleaseKernel(own));
   CHECK_CL(clReleaseKernel(common));
   if (on != queue)
      CHECK_CL(clReleaseCommandQueue(on));
   return result == expected;
}

static void
test_threads(void)
{
   thrd_t threads[NUM_THREADS];

   for (intptr_t i = 0; i < NUM_THREADS; i++)
      CHECK_EQ(thrd_create(&threads[i], build_and_run, (void *)i),
               thrd_success);
   for (int i = 0; i < NUM_THREADS; i++) {
      int is_right = false;
      thrd_join(threads[i], &is_right);
      CHECK_MSG(is_right, "thread %d computed a wrong result", i);
   }
}

static void
fail_and_recover(void)
{
   cl_kernel kernel = make_kernel(step_source, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_int word;

   setenv("CRULLER_SIM_FAULT", getenv("CRULLER_TEST_FAULT"), true);
   cl_event event = step(queue, kernel, value, 1, NULL);
   CHECK_EQ(clWaitForEvents(1, &event),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
   CHECK(event_status(event) < 0);
   CHECK(clEnqueueReadBuffer(queue, value, CL_TRUE, 0, 4, &word, 0, NULL,
                             NULL) < 0);

   queue = make_queue(0);
   value = make_buffer(4, NULL);
   step(queue, kernel, value, 5, NULL);
   CHECK_EQ(read_int(value), 5);
}

static void
test_gpu_failure(void)
{
   /* The simulator only watches a variable that was set at its start. */
   setenv("CRULLER_SIM_FAULT", "", true);
   run_case("fail-and-recover", "CRULLER_TEST_FAULT", "hang@1");
   run_case("fail-and-recover", "CRULLER_TEST_FAULT", "reset@1");
   run_case("fail-and-recover", "CRULLER_TEST_FAULT", "enomem-exec@1");
}

const struct test_case event_cases[] = {
   {"out-of-order", test_out_of_order},
   {"cancellation", test_cancellation},
   {"callbacks", test_callbacks},
   {"profiling", test_profiling},
   {"batching", test_batching},
   {"event-chain", test_chain},
   {"blocked-chain", test_blocked_chain},
   {"threads", test_threads},
   {"gpu-failure", test_gpu_failure, true},
   {"fail-and-recover", fail_and_recover},
   {0},
};
