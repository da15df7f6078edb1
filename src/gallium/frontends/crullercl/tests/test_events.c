/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The order of commands, and their events. */

#include "util/u_atomic.h"

#include "fixture.h"

static void
test_out_of_order(void)
{
   cl_command_queue loose = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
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

static void
test_cancellation(void)
{
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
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
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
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
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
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

/* Commands that become ready together are all started, however many batches
 * they fill.
 */
static void
test_backlog(void)
{
   static const unsigned counts[] = {1, 254, 255, 256, 257, 300, 512, 513};
   cl_command_queue queues[] = {
      queue, make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
   cl_kernel kernel =
      make_kernel("kernel void k(global int *p) { atomic_inc(p); }", NULL);
   cl_mem value = make_buffer(4, NULL);
   const cl_int zero = 0;

   SET_ARG(kernel, 0, cl_mem, value);
   for (unsigned i = 0; i < 4 * ARRAY_SIZE(counts); i++) {
      cl_command_queue on = queues[i % 2];
      cl_event gate = MAKE(clCreateUserEvent(context, &error)), cleared, last;
      cl_int seen = CL_QUEUED;

      CHECK_CL(clEnqueueWriteBuffer(on, value, CL_FALSE, 0, 4, &zero, 1, &gate,
                                    &cleared));
      for (unsigned j = 1; j <= counts[i / 4]; j++) {
         CHECK_CL(clEnqueueTask(on, kernel, 1, &cleared,
                                j == counts[i / 4] ? &last : NULL));
      }
      CHECK_CL(clSetEventCallback(last, CL_COMPLETE, record_status, &seen));
      CHECK_CL(clFlush(on));
      CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));

      /* Once with this thread's help, and once without. */
      if (i & 2)
         CHECK_CL(clFinish(on));
      CHECK_EQ(await_change(&seen, CL_QUEUED), CL_COMPLETE);
      CHECK_CL(clFinish(on));
      CHECK_EQ(read_int(value), counts[i / 4]);
   }
}

static void CL_CALLBACK
release_event(cl_event event, cl_int status, void *unused)
{
   clReleaseEvent(event);
}

/* The second event ends, and is released, during the wait for the first. */
static void
test_wait_list(void)
{
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_event events[2];

   events[1] = step(queue, kernel, value, 1, NULL);
   events[0] = step(queue, kernel, value, 2, NULL);
   CHECK_CL(clSetEventCallback(events[1], CL_COMPLETE, release_event, NULL));
   CHECK_CL(clWaitForEvents(2, events));
   CHECK_EQ(read_int(value), 1 * 3 + 2);
}

const struct test_case event_cases[] = {
   {"backlog", test_backlog},           {"wait-list", test_wait_list},
   {"out-of-order", test_out_of_order}, {"cancellation", test_cancellation},
   {"callbacks", test_callbacks},       {"profiling", test_profiling},
   {"batching", test_batching},         {0},
};
