/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* One process under load: many threads, long chains, other drivers, an exit. */

#include <malloc.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "c11/threads.h"
#include "util/u_atomic.h"
#include "util/u_thread.h"

#include "fixture.h"

#define NUM_THREADS 12
#define NUM_ROUNDS  24

/* The counts of checks are not atomic, so a thread counts only its failure. */
#define NEED(condition)                                                        \
   do {                                                                        \
      if (!(condition))                                                        \
         exit(!CHECK_MSG(false, "%s", #condition));                            \
   } while (0)

#define NEED_CL(call) NEED((call) == CL_SUCCESS)

/* What all threads use, beside the fixture's queue. */
static struct {
   util_barrier start;
   cl_program program;
   cl_kernel counter;
   cl_mem count, results;
   bool has_svm;
   cl_int callbacks_left, has_all_callbacks;
} shared;

static cl_kernel
build_alone(const char *source, const char *options)
{
   cl_program program =
      clCreateProgramWithSource(context, 1, &source, NULL, NULL);
   NEED_CL(clBuildProgram(program, 0, NULL, options, NULL, NULL));

   cl_kernel kernel = clCreateKernel(program, "k", NULL);
   NEED_CL(clReleaseProgram(program));
   return kernel;
}

/* Takes the caller's references to the kernel and to the event. */
static cl_event
step_and_release(cl_command_queue on, cl_kernel kernel, cl_mem value,
                 cl_int amount, cl_event after)
{
   cl_event event;

   NEED_CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &value));
   NEED_CL(clSetKernelArg(kernel, 1, sizeof(amount), &amount));
   NEED_CL(clEnqueueTask(on, kernel, 1, &after, &event));
   NEED_CL(clReleaseKernel(kernel));
   NEED_CL(clReleaseEvent(after));
   return event;
}

static void CL_CALLBACK
count_callback(cl_event event, cl_int status, void *data)
{
   if (status == CL_COMPLETE && p_atomic_dec_zero(&shared.callbacks_left))
      p_atomic_set(&shared.has_all_callbacks, true);
}

static void
pass_through_svm(cl_command_queue on, cl_uint value)
{
   cl_uint *memory = clSVMAlloc(context, 0, sizeof(value), 0), copy;
   cl_event filled;

   NEED(memory);
   NEED_CL(clEnqueueSVMMemFill(on, memory, &value, 4, 4, 0, NULL, &filled));
   NEED_CL(clEnqueueSVMMemcpy(on, CL_TRUE, &copy, memory, 4, 1, &filled, NULL));
   NEED_CL(clReleaseEvent(filled));
   NEED(copy == value);
   clSVMFree(context, memory);
}

/* A value goes through a kernel of the thread's own on its own queue, and then
 * through one of the shared program on the shared queue. All is released while
 * the work is in flight.
 */
static cl_uint
run_round(int index, int round, cl_kernel own, cl_uint input)
{
   cl_command_queue on =
      clCreateCommandQueue(context, device, (index + round) % 4, NULL);
   cl_mem value =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, &input, NULL);
   cl_event gate = clCreateUserEvent(context, NULL), event, copied;
   cl_uint result;

   NEED_CL(clRetainEvent(gate));
   event = step_and_release(on, clCloneKernel(own, NULL), value, 0, gate);
   NEED_CL(clSetEventCallback(event, CL_COMPLETE, count_callback, NULL));
   NEED_CL(clSetUserEventStatus(gate, CL_COMPLETE));
   NEED_CL(clReleaseEvent(gate));
   if (shared.has_svm)
      pass_through_svm(on, input);
   NEED_CL(clReleaseCommandQueue(on));

   event = step_and_release(queue, clCreateKernel(shared.program, "k", NULL),
                            value, round, event);
   NEED_CL(clEnqueueCopyBuffer(queue, value, shared.results, 0, index * 4ul, 4,
                               1, &event, &copied));
   NEED_CL(clReleaseEvent(event));
   NEED_CL(clReleaseMemObject(value));

   NEED_CL(clSetKernelArg(shared.counter, 0, sizeof(cl_mem), &shared.count));
   NEED_CL(clEnqueueTask(queue, shared.counter, NO_EVENTS));

   NEED_CL(clEnqueueReadBuffer(queue, shared.results, CL_TRUE, index * 4ul, 4,
                               &result, 1, &copied, NULL));
   NEED_CL(clReleaseEvent(copied));
   return result;
}

/* Half of the rounds use a program that no other thread builds, and half one
 * that all build at about the same time.
 */
static int
build_and_run(void *data)
{
   const int index = (intptr_t)data;
   const int addends[] = {index, NUM_THREADS};
   cl_uint value = 0;

   util_barrier_wait(&shared.start);
   for (int half = 0; half < 2; half++) {
      char options[32];
      snprintf(options, sizeof(options), "-DADDEND=%d", addends[half]);
      cl_kernel own = build_alone(
         "kernel void k(global uint *value, int step) { *value += ADDEND; }",
         options);

      for (int round = 0; round < NUM_ROUNDS / 2; round++) {
         const cl_uint expected = (value + addends[half]) * 3 + round;

         value = run_round(index, round, own, value);
         NEED(value == expected);
      }
      NEED_CL(clReleaseKernel(own));
   }
   return 0;
}

static void
test_threads(void)
{
   thrd_t threads[NUM_THREADS];
   cl_int ended = 0;

   shared.program = make_program(STEP_SOURCE);
   CHECK_CL(clBuildProgram(shared.program, 0, NULL, NULL, NULL, NULL));
   shared.counter = make_kernel("kernel void k(global int *p) { ++*p; }", NULL);
   shared.count = make_buffer(4, NULL);
   shared.results = make_buffer(NUM_THREADS * sizeof(cl_uint), NULL);
   shared.has_svm =
      INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES);
   shared.callbacks_left = NUM_THREADS * NUM_ROUNDS;
   util_barrier_init(&shared.start, NUM_THREADS);

   for (intptr_t i = 0; i < NUM_THREADS; i++)
      NEED(thrd_create(&threads[i], build_and_run, (void *)i) == thrd_success);
   for (int i = 0; i < NUM_THREADS; i++)
      thrd_join(threads[i], NULL);

   CHECK_EQ(read_int(shared.count), NUM_THREADS * NUM_ROUNDS);
   await_change(&shared.has_all_callbacks, false);

   /* One reference that was lost would keep the context for good. */
   CHECK_CL(clSetContextDestructorCallback(context, record_end, &ended));
   CHECK_CL(clReleaseProgram(shared.program));
   CHECK_CL(clReleaseKernel(shared.counter));
   CHECK_CL(clReleaseMemObject(shared.count));
   CHECK_CL(clReleaseMemObject(shared.results));
   CHECK_CL(clReleaseCommandQueue(queue));
   CHECK_CL(clReleaseContext(context));
   await_change(&ended, 0);
}

/* A sanitizer's count, which leaves out what it holds in quarantine. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
PUBLIC __attribute__((weak)) size_t
__sanitizer_get_current_allocated_bytes(void);

static size_t
heap_size(void)
{
   if (__sanitizer_get_current_allocated_bytes)
      return __sanitizer_get_current_allocated_bytes();

   struct mallinfo2 info = mallinfo2();
   return info.uordblks + info.hblkhd;
}

/* Each link waits for the one before. The application never waits. */
static void
test_chain(void)
{
   const int length = 1000000;
   cl_command_queue queues[] = {
      queue, make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
   cl_mem value = make_buffer(4, NULL);
   cl_event last = step(queue, kernel, value, 0, NULL);
   cl_uint expected = 0;

   CHECK_CL(clFinish(queue));
   size_t start = heap_size(), peak = 0;

   for (int i = 0; i < length; i++) {
      cl_command_queue on = queues[i / 1000 % 2];
      cl_event next;
      if (i % 20 == 0) {
         next = step(on, kernel, value, i, last);
         expected = expected * 3 + i;
      } else {
         CHECK_CL(clEnqueueMarkerWithWaitList(on, 1, &last, &next));
      }
      CHECK_CL(clReleaseEvent(last));
      last = next;

      const size_t size = i % 1000 ? 0 : heap_size();
      peak = MAX2(peak, size);
   }

   CHECK_CL(clWaitForEvents(1, &last));
   CHECK_EQ((cl_uint)read_int(value), expected);

   /* Nine bytes that each link kept would pass this. */
   CHECK_MSG(peak && peak < start + (8 << 20), "grew from %zu bytes to %zu",
             start, peak);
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

/* It returns from main() with one queue blocked, one not flushed, and the
 * thread of a third running kernels.
 */
static void
leave_work(void)
{
   static cl_int word;
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
   cl_mem value = make_buffer(4, &(cl_int){2});
   cl_event never = MAKE(clCreateUserEvent(context, &error));
   cl_event gate = MAKE(clCreateUserEvent(context, &error)), read;

   step(make_queue(0), kernel, value, 0, never);
   step(queue, kernel, value, 1, gate);
   CHECK_CL(
      clEnqueueReadBuffer(queue, value, CL_FALSE, 0, 4, &word, 0, NULL, &read));
   for (int i = 0; i < 5000; i++)
      step(queue, kernel, value, i, NULL);

   CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
   CHECK_CL(clWaitForEvents(1, &read));
   printf("%d\n", word);
   step(make_queue(0), kernel, make_buffer(4, NULL), 0, NULL);
}

static int
build_for_ever(void *num_built)
{
   const char *source = STEP_SOURCE;

#ifdef __SANITIZE_ADDRESS__
   /* It sees only the compiler's stack of a thread that is in a build. */
   __lsan_disable();
#endif

   for (;; p_atomic_inc((int *)num_built)) {
      cl_program program =
         clCreateProgramWithSource(context, 1, &source, NULL, NULL);

      if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
         puts("a build failed");
      clReleaseProgram(program);
   }
   return 0;
}

static int num_built;

static void
await_builds(void)
{
   const int wanted = p_atomic_read(&num_built) + 4;

   while (p_atomic_read(&num_built) < wanted)
      usleep(1000);
}

/* Builds go on after the handlers that libraries have registered for exit(). */
static void
leave_builds(void)
{
   thrd_t thread;

   atexit(await_builds);

   /* ThreadSanitizer cannot see LLVM's statics being made once. */
   clReleaseKernel(make_kernel(STEP_SOURCE, NULL));

   for (int i = 0; i < 2; i++) {
      CHECK_EQ(thrd_create(&thread, build_for_ever, &num_built), thrd_success);
      thrd_detach(thread);
   }
   await_builds();
}

static void
test_exit(void)
{
   CHECK_STR(run_case("leave-builds", "CRULLER_DEBUG", "nocache"), "");

   for (int i = 0; i < 6; i++) {
      CHECK_STR(
         run_case("leave-work", "CRULLER_SIM_FAULT", i % 2 ? "late" : ""),
         "7\n");
   }
}

/* Each of the three brings a Clang, and Debian's PoCL the same one as ours. */
static void
take_turns(void)
{
   const char *const names[] = {"Cruller", POCL_NAME,
                                "Intel(R) OpenCL HD Graphics"};
   const int first = atoi(getenv("CRULLER_TEST_FIRST"));

   for (int turn = 0; turn <= ARRAY_SIZE(names); turn++) {
      char options[32];
      snprintf(options, sizeof(options), "-DTURN=%d", first * 10 + turn);
      open_device(names[(first + turn) % ARRAY_SIZE(names)]);
      check_int("kernel void k(global int *p) { *p += TURN; }", options, 100,
                100 + first * 10 + turn);
   }
}

static void
test_shared_llvm(void)
{
   offer_driver("pocl.icd", true);
   offer_driver("intel.icd", true);
   CHECK_STR(run_case("take-turns", "CRULLER_TEST_FIRST", "0"), "");
   CHECK_STR(run_case("take-turns", "CRULLER_TEST_FIRST", "1"), "");
   offer_driver("pocl.icd", false);
   offer_driver("intel.icd", false);
}

const struct test_case stress_cases[] = {
   {"threads", test_threads},
   {"event-chain", test_chain},
   {"blocked-chain", test_blocked_chain},
   {"exit-in-flight", test_exit, true},
   {"leave-builds", leave_builds},
   {"leave-work", leave_work},
   {"shared-llvm", test_shared_llvm, true},
   {"take-turns", take_turns, true},
   {0},
};
