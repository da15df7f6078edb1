/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Seeded commands on several queues give what doing them one by one gives. Each
 * waits only for the last command on each of its buffers.
 */

#include <sys/resource.h>

#include "util/rand_xor.h"
#include "util/u_atomic.h"

#include "fixture.h"

#define NUM_SEEDS   40
#define NUM_QUEUES  3
#define NUM_BUFFERS 4
#define MAX_GATES   16
#define BYTES       256

enum operation {
   FILL,
   COPY,
   LAUNCH,
   PRINT,
   BARRIER,
   READ,
   MAP,
   NUM_OPERATIONS
};

struct buffer {
   cl_mem memory;
   cl_event last;
   uint8_t expected[BYTES];
};

struct read {
   uint8_t seen[BYTES], expected[BYTES];
};

static uint64_t random_state[2];
static struct buffer buffers[NUM_BUFFERS];
static cl_kernel kernels[NUM_OPERATIONS];

static cl_event gates[MAX_GATES];
static unsigned num_gates;

/* Callbacks and destructors that are still to come, and reads that differed. */
static int num_pending, num_wrong;

static unsigned
draw(unsigned count)
{
   return rand_xorshift128plus(random_state) % count;
}

static void CL_CALLBACK
check_read(cl_event event, cl_int status, void *data)
{
   struct read *read = data;

   if (status || memcmp(read->seen, read->expected, BYTES) != 0)
      p_atomic_inc(&num_wrong);
   free(read);
   p_atomic_dec(&num_pending);
}

static void CL_CALLBACK
free_host_memory(cl_mem memory, void *data)
{
   free(data);
   p_atomic_dec(&num_pending);
}

static void
set_last(struct buffer *buffer, cl_event event)
{
   if (event)
      clRetainEvent(event);
   if (buffer->last)
      clReleaseEvent(buffer->last);
   buffer->last = event;
}

static void
release_buffer(struct buffer *buffer)
{
   CHECK_CL(clReleaseMemObject(buffer->memory));
   set_last(buffer, NULL);
}

/* The GPU cannot use host memory at an odd address, so maps of that copy. */
static void
create_buffer(struct buffer *buffer)
{
   uint8_t *host = malloc(BYTES + 1), *start = host + draw(2);

   for (unsigned i = 0; i < BYTES; i++)
      buffer->expected[i] = start[i] = draw(256);

   buffer->memory = MAKE(clCreateBuffer(
      context, draw(2) ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, BYTES,
      start, &error));
   p_atomic_inc(&num_pending);
   CHECK_CL(
      clSetMemObjectDestructorCallback(buffer->memory, free_host_memory, host));
}

static void
open_gates(void)
{
   while (num_gates) {
      cl_event *gate = &gates[draw(num_gates)];

      CHECK_CL(clSetUserEventStatus(*gate, CL_COMPLETE));
      CHECK_CL(clReleaseEvent(*gate));
      *gate = gates[--num_gates];
   }
}

static cl_event
copy_through_map(cl_command_queue on, cl_mem to, cl_mem from, size_t offset,
                 size_t size, cl_event after)
{
   cl_event mapped, written, unmapped;
   void *pointer =
      MAKE(clEnqueueMapBuffer(on, from, CL_FALSE, CL_MAP_READ, offset, size, 1,
                              &after, &mapped, &error));

   CHECK_CL(clEnqueueWriteBuffer(on, to, CL_FALSE, offset, size, pointer, 1,
                                 &mapped, &written));
   CHECK_CL(clEnqueueUnmapMemObject(on, from, pointer, 1, &written, &unmapped));
   clReleaseEvent(mapped);
   clReleaseEvent(written);
   return unmapped;
}

static void
enqueue(cl_command_queue on, enum operation operation, struct buffer *to,
        bool gated)
{
   struct buffer *from =
      &buffers[(to - buffers + 1 + draw(NUM_BUFFERS - 1)) % NUM_BUFFERS];
   const size_t offset = draw(BYTES), size = 1 + draw(BYTES - offset);
   const uint8_t byte = draw(256);
   cl_event list[3], event, joined;
   unsigned count = 0;

   if (to->last)
      list[count++] = to->last;
   if (from->last)
      list[count++] = from->last;
   if (gated && num_gates < MAX_GATES)
      list[count++] = gates[num_gates++] =
         MAKE(clCreateUserEvent(context, &error));

   const cl_event *after = count ? list : NULL;
   switch (operation) {
   case FILL:
      CHECK_CL(clEnqueueFillBuffer(on, to->memory, &byte, 1, offset, size,
                                   count, after, &event));
      memset(&to->expected[offset], byte, size);
      break;
   case COPY:
      CHECK_CL(clEnqueueCopyBuffer(on, from->memory, to->memory, 0, offset,
                                   size, count, after, &event));
      memcpy(&to->expected[offset], from->expected, size);
      break;
   case LAUNCH:
   case PRINT:
      SET_ARG(kernels[operation], 0, cl_mem, to->memory);
      SET_ARG(kernels[operation], 1, cl_mem, from->memory);
      CHECK_CL(clEnqueueNDRangeKernel(on, kernels[operation], 1, &offset, &size,
                                      NULL, count, after, &event));
      for (size_t i = offset; i < offset + size; i++)
         to->expected[i] = to->expected[i] * 3 + from->expected[i];
      break;
   case BARRIER:
      CHECK_CL(clEnqueueBarrierWithWaitList(on, count, after, &event));
      break;
   case READ: {
      struct read *read = malloc(sizeof(*read));

      memcpy(read->expected, to->expected, BYTES);
      p_atomic_inc(&num_pending);
      CHECK_CL(clEnqueueReadBuffer(on, to->memory, !num_gates && draw(2), 0,
                                   BYTES, read->seen, count, after, &event));
      CHECK_CL(clSetEventCallback(event, CL_COMPLETE, check_read, read));
      break;
   }
   default:
      CHECK_CL(clEnqueueMarkerWithWaitList(on, count, after, &joined));
      event =
         copy_through_map(on, to->memory, from->memory, offset, size, joined);
      clReleaseEvent(joined);
      memcpy(&to->expected[offset], &from->expected[offset], size);
   }

   set_last(to, event);
   set_last(from, event);
   clReleaseEvent(event);
}

static void
take_turn(cl_command_queue on)
{
   static const unsigned bursts[] = {255, 256, 257, 520};
   struct buffer *buffer = &buffers[draw(NUM_BUFFERS)];
   const enum operation operation = draw(NUM_OPERATIONS);

   enqueue(on, operation, buffer, !draw(10));

   switch (draw(30)) {
   case 0:
      for (unsigned i = bursts[draw(ARRAY_SIZE(bursts))]; i > 0; i--)
         enqueue(on, draw(PRINT), buffer, false);
      break;
   case 1:
      release_buffer(buffer);
      create_buffer(buffer);
      break;
   case 2:
      CHECK_CL(clFlush(on));
      break;
   case 3:
      open_gates();
      break;
   case 4:
      open_gates();
      CHECK_CL(clFinish(on));
      break;
   default:
      break;
   }
}

static void
run_seed(unsigned seed)
{
   cl_command_queue queues[NUM_QUEUES];

   random_state[0] = seed;
   random_state[1] = 0x9e3779b97f4a7c15;
   for (unsigned i = 0; i < NUM_QUEUES; i++)
      queues[i] = make_queue(draw(2) * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
   for (unsigned i = 0; i < NUM_BUFFERS; i++)
      create_buffer(&buffers[i]);

   for (unsigned i = 0; i < 100; i++)
      take_turn(queues[draw(NUM_QUEUES)]);

   for (unsigned i = 0; i < NUM_BUFFERS; i++)
      enqueue(queues[0], READ, &buffers[i], false);
   for (unsigned i = 0; i < NUM_BUFFERS; i++)
      release_buffer(&buffers[i]);
   for (unsigned i = 0; i < NUM_QUEUES; i++)
      CHECK_CL(clReleaseCommandQueue(queues[i]));
   open_gates();

   for (int pending = p_atomic_read(&num_pending); pending;)
      pending = await_change(&num_pending, pending);
   CHECK_MSG(!p_atomic_xchg(&num_wrong, 0), "wrong data for seed %u", seed);
}

static const char source[] =
   "kernel void k(global uchar *to, global uchar *from) {"
   "   size_t i = get_global_id(0);"
   "   to[i] = to[i] * 3 + from[i];"
   "   if (PRINTS && i > 999) printf(\"never\");"
   "}";

static void
test_model(void)
{
   kernels[LAUNCH] = make_kernel(source, "-DPRINTS=0");
   kernels[PRINT] = make_kernel(source, "-DPRINTS=1");
   for (unsigned seed = 1; seed <= NUM_SEEDS; seed++)
      run_seed(seed);
}

/* ThreadSanitizer keeps four bytes beside each of the program's. */
#ifdef __SANITIZE_THREAD__
#define BYTES_PER_BYTE 5
#else
#define BYTES_PER_BYTE 1
#endif

static long
peak_kilobytes(void)
{
   struct rusage usage;

   getrusage(RUSAGE_SELF, &usage);
   return usage.ru_maxrss / BYTES_PER_BYTE;
}

/* Each of these launches has a buffer of 1 MiB. */
static void
test_blocked_printf(void)
{
   cl_kernel kernel = make_kernel(source, "-DPRINTS=1");
   cl_mem value = make_buffer(1, &(uint8_t){1});
   cl_event gate = MAKE(clCreateUserEvent(context, &error));
   const long before = peak_kilobytes();

   SET_ARG(kernel, 0, cl_mem, value);
   SET_ARG(kernel, 1, cl_mem, value);
   for (unsigned i = 0; i < 500; i++)
      CHECK_CL(clEnqueueTask(queue, kernel, 1, &gate, NULL));
   CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
   CHECK_CL(clFinish(queue));
   CHECK_MSG(peak_kilobytes() - before < 200 << 10, "%ld KiB more",
             peak_kilobytes() - before);
}

const struct test_case stress_model_cases[] = {
   {"model", test_model},
   {"blocked-printf", test_blocked_printf},
   {0},
};
