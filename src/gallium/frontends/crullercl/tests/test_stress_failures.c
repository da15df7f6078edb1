/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* When i915 or the GPU fails, the application is told, and can try again. */

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <CL/cl_ext.h>

#include "util/u_atomic.h"

#include "fixture.h"

#define ITEMS 16

/* It needs each kind of memory that the driver makes for a launch. */
static const char source[] =
   "constant int table[] = {3, 1, 4, 1};\n"
   "kernel void k(global int *out, global int *in, read_only image2d_t image)\n"
   "{\n"
   "   int i = get_global_id(0);\n"
   "   volatile int own[300];\n"
   "   own[in[i]] = table[i % 4] + read_imagei(image, (int2)(i, 0)).x;\n"
   "   int sum = own[in[i]] + in[i];\n"
   "   if (sum < 0) printf(\"%d\", sum);\n"
   "#ifdef __opencl_c_device_enqueue\n"
   "   enqueue_kernel(get_default_queue(), 0, ndrange_1D(1),\n"
   "                  ^{ out[i] = sum; });\n"
   "#else\n"
   "   out[i] = sum;\n"
   "#endif\n"
   "}\n";

struct objects {
   cl_context context;
   cl_command_queue queue, device_queue;
   cl_program program;
   cl_kernel kernel;
   cl_mem in, out, image;
   void *svm;
   cl_event ran;
};

/* Gives up at an error, which must be one for want of resources or the other
 * one that the specification has for this call.
 */
#define TRY(statement, other)                                                  \
   do {                                                                        \
      cl_int error = CL_SUCCESS;                                               \
      statement;                                                               \
      if (error) {                                                             \
         CHECK_MSG(error == CL_OUT_OF_RESOURCES ||                             \
                      error == CL_OUT_OF_HOST_MEMORY || error == (other),      \
                   "%s gave %d", #statement, error);                           \
         return false;                                                         \
      }                                                                        \
   } while (0)

#define NO_MEMORY CL_MEM_OBJECT_ALLOCATION_FAILURE

static cl_int has_hung;

static void CL_CALLBACK
note_hang(const char *message, const void *more, size_t size, void *data)
{
   if (strstr(message, "hung or was reset"))
      p_atomic_set(&has_hung, true);
}

static bool
import_buffer(struct objects *made)
{
   struct dma_heap_allocation_data request = {.len = 4096, .fd_flags = O_RDWR};
   const int heap = open("/dev/dma_heap/system", O_RDWR);
   cl_int status;

   CHECK(!ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request) && !close(heap));

   const cl_mem_properties properties[] = {
      CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, request.fd, 0};
   made->out = clCreateBufferWithProperties(made->context, properties, 0,
                                            request.len, NULL, &status);

   /* Only an import that succeeds takes the descriptor. */
   CHECK(made->out || !close((int)request.fd));
   TRY(error = status, NO_MEMORY);
   return true;
}

static bool
make_objects(struct objects *made, cl_int *input)
{
   const cl_image_format format = {CL_R, CL_SIGNED_INT32};
   const cl_queue_properties on_device[] = {
      CL_QUEUE_PROPERTIES,
      CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT |
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
      0};

   TRY(made->context =
          clCreateContext(NULL, 1, &device, note_hang, NULL, &error),
       0);
   TRY(made->queue = clCreateCommandQueue(made->context, device,
                                          CL_QUEUE_PROFILING_ENABLE, &error),
       0);
   TRY(made->program = clCreateProgramWithSource(
          made->context, 1, (const char *[]){source}, NULL, &error),
       0);
   TRY(error =
          clBuildProgram(made->program, 0, NULL, "-cl-std=CL3.0", NULL, NULL),
       0);
   TRY(made->kernel = clCreateKernel(made->program, "k", &error), 0);
   TRY(made->in = clCreateBuffer(made->context, CL_MEM_USE_HOST_PTR,
                                 ITEMS * sizeof(*input), input, &error),
       NO_MEMORY);
   TRY(made->image = clCreateImage2D(made->context, CL_MEM_COPY_HOST_PTR,
                                     &format, ITEMS, 1, 0, input, &error),
       NO_MEMORY);

   /* The GPUs that have one of these have the other. */
   if (INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES)) {
      TRY(made->device_queue = clCreateCommandQueueWithProperties(
             made->context, device, on_device, &error),
          0);
      made->svm = clSVMAlloc(made->context, 0, 4, 0);
      if (!made->svm)
         return false;
   }
   return import_buffer(made);
}

static bool
run_kernel(struct objects *made)
{
   cl_int out[ITEMS];

   SET_ARG(made->kernel, 0, cl_mem, made->out);
   SET_ARG(made->kernel, 1, cl_mem, made->in);
   SET_ARG(made->kernel, 2, cl_mem, made->image);
   TRY(error =
          clEnqueueNDRangeKernel(made->queue, made->kernel, 1, NULL,
                                 &(size_t){ITEMS}, NULL, 0, NULL, &made->ran),
       NO_MEMORY);
   TRY(error = clWaitForEvents(1, &made->ran),
       CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
   TRY(error = clEnqueueReadBuffer(made->queue, made->out, CL_TRUE, 0,
                                   sizeof(out), out, NO_EVENTS),
       NO_MEMORY);

   for (int i = 0; i < ITEMS; i++)
      CHECK_EQ(out[i], "3141"[i % 4] - '0' + 2 * 7 * i);
   return true;
}

/* Returns whether the work was done. Either way, all of it must be freed. */
static bool
attempt(void)
{
   static _Alignas(64) cl_int input[ITEMS];
   struct objects made = {0};
   cl_int ended = 0;

   for (int i = 0; i < ITEMS; i++)
      input[i] = 7 * i;

   const bool done = make_objects(&made, input) && run_kernel(&made);
   if (!made.context)
      return false;

   CHECK_CL(clSetContextDestructorCallback(made.context, record_end, &ended));
   clSVMFree(made.context, made.svm);
   CHECK(!made.ran || !clReleaseEvent(made.ran));
   CHECK(!made.in || !clReleaseMemObject(made.in));
   CHECK(!made.out || !clReleaseMemObject(made.out));
   CHECK(!made.image || !clReleaseMemObject(made.image));
   CHECK(!made.kernel || !clReleaseKernel(made.kernel));
   CHECK(!made.program || !clReleaseProgram(made.program));
   CHECK(!made.device_queue || !clReleaseCommandQueue(made.device_queue));
   CHECK(!made.queue || !clReleaseCommandQueue(made.queue));
   CHECK_CL(clReleaseContext(made.context));
   await_change(&ended, 0);
   return done;
}

/* The ICD loader asks for platforms once, so there the next try is the next
 * process.
 */
static void
fail_one_ioctl(void)
{
   fail_ioctl(atoi(getenv("CRULLER_TEST_IOCTL")));

   const cl_int status = clGetPlatformIDs(1, &platform, NULL);
   if (status) {
      CHECK_EQ(status, CL_PLATFORM_NOT_FOUND_KHR);
      CHECK(fail_ioctl(0));
      puts("no platform");
      return;
   }

   CHECK_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
   const bool done = attempt(), struck = fail_ioctl(0);
   CHECK(done || struck);
   CHECK(!p_atomic_read(&has_hung));
   CHECK(attempt());
   puts(!struck ? "untouched" : done ? "survived" : "refused");
}

/* A wait that gave up would go unseen if batches ran as they are submitted. */
static void
test_each_ioctl(void)
{
   unsigned num_refused = 0;

   setenv("CRULLER_SIM_FAULT", "late", true);
   for (unsigned n = 1; !test_failures; n++) {
      char number[16];
      snprintf(number, sizeof(number), "%u", n);

      const char *output =
         run_case("fail-one-ioctl", "CRULLER_TEST_IOCTL", number);
      if (strstr(output, "untouched"))
         break;

      /* Mesa's own probe may say why it gave up. */
      if (strstr(output, "no platform"))
         continue;

      num_refused += strstr(output, "refused") != NULL;
      CHECK_MSG(!strcmp(output, "refused\n") || !strcmp(output, "survived\n"),
                "at ioctl %u it printed\n%s", n, output);
   }
   CHECK_MSG(num_refused >= 10, "only %u were refused", num_refused);
}

static void
check_queue_is_lost(cl_event event, cl_mem value, const char *cause)
{
   cl_int word;

   CHECK_EQ(clWaitForEvents(1, &event),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
   CHECK(event_status(event) < 0);
   CHECK_CONTAINS(take_reports(), cause);
   CHECK(clEnqueueReadBuffer(queue, value, CL_TRUE, 0, 4, &word, NO_EVENTS) <
         0);
   CHECK_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
   CHECK_CL(clReleaseCommandQueue(queue));
}

static void
fail_and_recover(void)
{
   const char *fault = getenv("CRULLER_TEST_FAULT");
   cl_kernel kernel = make_kernel(STEP_SOURCE, NULL);
   cl_mem value = make_buffer(4, NULL);

   setenv("CRULLER_SIM_FAULT", fault, true);
   check_queue_is_lost(step(queue, kernel, value, 1, NULL), value,
                       strstr(fault, "enomem") ? "out of memory" : "hung");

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

/* The same kernel and buffer then work, with an argument that lets it end. */
static void
spin_and_recover(void)
{
   cl_kernel kernel =
      make_kernel("kernel void k(volatile global int *p, int awaited)"
                  "{ while (*p != awaited); *p += 1; }",
                  NULL);
   cl_mem value = make_buffer(4, &(cl_int){4});

   check_queue_is_lost(step(queue, kernel, value, 9, NULL), value, "hung");

   queue = make_queue(0);
   step(queue, kernel, value, 4, NULL);
   CHECK_EQ(read_int(value), 5);
}

static void
test_endless_kernel(void)
{
   CHECK_CONTAINS(run_case("spin-and-recover", "CRULLER_SIM_HANG", "100000"),
                  "GPU hang");
}

const struct test_case stress_failure_cases[] = {
   {"each-ioctl", test_each_ioctl, true},
   {"fail-one-ioctl", fail_one_ioctl, true},
   {"gpu-failure", test_gpu_failure, true},
   {"fail-and-recover", fail_and_recover},
   {"endless-kernel", test_endless_kernel, true},
   {"spin-and-recover", spin_and_recover},
   {0},
};
