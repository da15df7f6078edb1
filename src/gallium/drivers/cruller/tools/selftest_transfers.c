/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The first checks, which need no compiler: commands alone, then the driver's
 * own kernels for fills and copies.
 */

#include <inttypes.h>

#include "selftest.h"

#define PAGE_BYTES 4096

static uint32_t *
make_input(struct selftest_run *run, size_t size)
{
   uint32_t *data = selftest_allocate(run, size);

   for (uint32_t i = 0; i < size / 4; i++)
      data[i] = selftest_input(i);
   return data;
}

static struct pipe_resource *
make_buffer(struct selftest_run *run, uint32_t size, const void *data)
{
   return selftest_keep(run, client_buffer(run->context, size, data));
}

static bool
finish_and_compare(struct selftest_run *run, struct pipe_resource *buffer,
                   const void *expected)
{
   return selftest_finish(run) &&
          selftest_compare(run, client_map(run->context, buffer), expected,
                           buffer->width0);
}

static bool
check_timestamp(struct selftest_run *run, const struct selftest_check *check)
{
   struct pipe_context *context = run->context;
   struct pipe_query *query =
      context->create_query(context, PIPE_QUERY_TIMESTAMP, 0);
   union pipe_query_result during = {0};

   const uint64_t before = context->screen->get_timestamp(context->screen);
   context->end_query(context, query);
   const bool ended = selftest_finish(run);
   context->get_query_result(context, query, true, &during);
   context->destroy_query(context, query);
   const uint64_t after = context->screen->get_timestamp(context->screen);

   return ended && ((before <= during.u64 && during.u64 <= after) ||
                    selftest_fail(run,
                                  "the batch's time, %" PRIu64 " ns, is not "
                                  "between %" PRIu64 " and %" PRIu64,
                                  during.u64, before, after));
}

/* Fills a box of global_size bytes, rows and slices, with a margin around. */
static bool
check_fill(struct selftest_run *run, const struct selftest_check *check)
{
   static const uint32_t pattern[4] = {0x11, 0x2200, 0x330000, 0x44000000};
   const uint32_t *box = check->global_size;
   const size_t row_pitch = box[0] + 64, slice_pitch = row_pitch * (box[1] + 1);
   const size_t size = slice_pitch * box[2];
   uint8_t *expected = (uint8_t *)make_input(run, size);
   struct pipe_resource *buffer = make_buffer(run, size, expected);

   if (!buffer)
      return false;

   cruller_fill_rect(run->context,
                     &(struct cruller_rect){buffer, 0, row_pitch, slice_pitch},
                     box, pattern, sizeof(pattern));

   for (size_t z = 0; z < box[2]; z++) {
      for (size_t y = 0; y < box[1]; y++) {
         for (size_t x = 0; x < box[0]; x += sizeof(pattern)) {
            memcpy(expected + z * slice_pitch + y * row_pitch + x, pattern,
                   sizeof(pattern));
         }
      }
   }
   return finish_and_compare(run, buffer, expected);
}

static void
copy_bytes(struct selftest_run *run, struct pipe_resource *to,
           uint32_t to_offset, struct pipe_resource *from, uint32_t from_offset,
           uint32_t size)
{
   cruller_copy_rect(run->context, &(struct cruller_rect){to, to_offset},
                     &(struct cruller_rect){from, from_offset},
                     (uint32_t[]){size, 1, 1});
}

static bool
check_bytes(struct selftest_run *run, const struct selftest_check *check)
{
   const uint8_t *input = (uint8_t *)make_input(run, PAGE_BYTES);
   uint8_t *expected = selftest_allocate(run, PAGE_BYTES);
   struct pipe_resource *from = make_buffer(run, PAGE_BYTES, input);
   struct pipe_resource *to = make_buffer(run, PAGE_BYTES, expected);

   if (!from || !to)
      return false;

   copy_bytes(run, to, 3, from, 6, 1003);
   memcpy(expected + 3, input + 6, 1003);
   return finish_and_compare(run, to, expected);
}

/* Each copy reads what the one before wrote. A flush after each, if local_size
 * asks for one, makes them jobs of their own.
 */
static bool
check_chain(struct selftest_run *run, const struct selftest_check *check)
{
   const uint32_t size = 16 * PAGE_BYTES;
   const uint32_t *input = make_input(run, size);
   struct pipe_resource *last = make_buffer(run, size, input);

   for (unsigned i = 0; last && i < check->global_size[0]; i++) {
      struct pipe_resource *next =
         make_buffer(run, size, selftest_allocate(run, size));

      if (next)
         copy_bytes(run, next, 0, last, 0, size);
      if (check->local_size[0])
         run->context->flush(run->context, NULL, 0);
      last = next;
   }
   return last && finish_and_compare(run, last, input);
}

/* The CPU writes the rest of the first cache line while the GPU is at work. */
static bool
check_host_memory(struct selftest_run *run, const struct selftest_check *check)
{
   const uint32_t offset = check->global_offset[0], size = 4 * PAGE_BYTES;
   const uint32_t total = size + PAGE_BYTES;
   uint8_t *memory = selftest_allocate(run, total + PAGE_BYTES);
   uint8_t *expected = selftest_allocate(run, total);
   const uint32_t *input = make_input(run, size);
   struct pipe_screen *screen = run->context->screen;

   memory += -(uintptr_t)memory % PAGE_BYTES;

   struct pipe_resource *from = make_buffer(run, size, input);
   struct pipe_resource *shared =
      from ? screen->resource_from_user_memory(screen, from, memory + offset)
           : NULL;
   if (!shared)
      return selftest_fail(run, "i915 would not share the process's memory");

   copy_bytes(run, shared, 0, from, 0, size);
   client_release(shared);
   run->context->flush(run->context, NULL, 0);
   memset(memory, 0x5a, offset);

   memset(expected, 0x5a, offset);
   memcpy(expected + offset, input, size);
   return selftest_finish(run) &&
          selftest_compare(run, memory, expected, total);
}

const struct selftest_check selftest_transfer_checks[] = {
   {"batch", "a context, PIPELINE_SELECT, PIPE_CONTROL's writes",
    check_timestamp},
   {"store", "L3, bases, VFE, CURBE, one thread, one surface", check_fill,
    .global_size = {256, 1, 1}},
   {"lane-mask", "the walker's right mask", check_fill,
    .global_size = {80, 1, 1}},
   {"threads", "each thread's part of the CURBE", check_fill,
    .global_size = {4096, 1, 1}},
   {"groups", "group IDs in r0; several walkers", check_fill,
    .global_size = {9008, 5, 3}},
   {"bytes", "byte-scattered messages", check_bytes},
   {"ordering", "flushes between dependent walkers", check_chain,
    .global_size = {16}},
   {"jobs", "ordering and relocation across batches", check_chain,
    .global_size = {100}, .local_size = {1}},
   {"host-memory", "user pointers", check_host_memory},
   {"shared-lines", "uncached surfaces", check_host_memory,
    .global_offset = {20}},
   {"long-range", "a range cut into walkers", check_fill,
    .global_size = {16384, 1024, 2}},
   {0},
};
