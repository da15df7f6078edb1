/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Has the simulator inject each fault of a real machine, and checks that the
 * right fences fail and that a new context works.
 */

#include <errno.h>
#include <stdlib.h>

#include "client.h"
#include "cruller/util/cruller_test.h"
#include "util/os_time.h"

#define BUFFER_BYTES 4096

static struct pipe_screen *screen;

static void
inject(const char *faults)
{
   setenv("CRULLER_SIM_FAULT", faults, true);
}

static struct pipe_fence_handle *
submit_fill(struct pipe_context *context, struct pipe_resource *buffer,
            uint32_t value)
{
   struct pipe_fence_handle *fence = NULL;

   context->clear_buffer(context, buffer, 0, buffer->width0, &value, 4);
   context->flush(context, &fence, 0);
   return fence;
}

static int
outcome(struct pipe_fence_handle *fence)
{
   CHECK(screen->fence_finish(screen, NULL, fence, OS_TIMEOUT_INFINITE));

   const int error = cruller_fence_error(fence);
   screen->fence_reference(screen, &fence, NULL);
   return error;
}

static void
check_fill_works(struct pipe_context *context, struct pipe_resource *buffer)
{
   static uint32_t value;

   CHECK_EQ(outcome(submit_fill(context, buffer, ++value)), 0);
   CHECK_EQ(((uint32_t *)client_map(context, buffer))[buffer->width0 / 4 - 1],
            value);
   CHECK_EQ(context->get_device_reset_status(context), PIPE_NO_RESET);
}

static void
check_new_context_works(uint32_t size)
{
   struct pipe_context *context = screen->context_create(screen, NULL, 0);
   struct pipe_resource *buffer = client_buffer(context, size, NULL);

   check_fill_works(context, buffer);
   client_release(buffer);
   context->destroy(context);
}

/* The fault strikes the second of three jobs. */
static void
test_lost_context(const char *fault, int error, enum pipe_reset_status status)
{
   struct pipe_context *context = screen->context_create(screen, NULL, 0);
   struct pipe_context *bystander = screen->context_create(screen, NULL, 0);
   struct pipe_resource *buffer = client_buffer(context, BUFFER_BYTES, NULL);
   struct pipe_fence_handle *fences[3];

   inject(fault);
   for (unsigned i = 0; i < 3; i++)
      fences[i] = submit_fill(context, buffer, i);

   /* The last is looked at first, which must not spoil the one that ended. */
   CHECK_EQ(outcome(fences[2]), error);
   CHECK_EQ(outcome(fences[1]), error);
   const int first = outcome(fences[0]);
   CHECK(!first || status == PIPE_INNOCENT_CONTEXT_RESET);
   CHECK_EQ(context->get_device_reset_status(context), status);

   inject("");
   CHECK_EQ(outcome(submit_fill(context, buffer, 3)), error);
   CHECK(*(uint32_t *)client_map(context, buffer) < 2);

   check_fill_works(bystander, buffer);
   check_new_context_works(BUFFER_BYTES);
   client_release(buffer);
   bystander->destroy(bystander);
   context->destroy(context);
}

/* Fails each allocation in turn, until one run makes too few to be struck. */
static void
test_each_allocation(void)
{
   bool struck = true;
   unsigned n = 0;

   while (struck && CHECK(++n < 20)) {
      struct pipe_screen *own = NULL;
      char fault[32];

      snprintf(fault, sizeof(fault), "enomem-create@%u", n);
      inject(fault);

      struct pipe_context *context =
         cruller_drm_probe(&own, 1) ? own->context_create(own, NULL, 0) : NULL;
      struct pipe_resource *buffer =
         context ? client_buffer(context, BUFFER_BYTES, NULL) : NULL;

      if (buffer) {
         const int error = outcome(submit_fill(context, buffer, n));

         struck = error != 0;
         CHECK(struck ? error == ENOMEM
                      : *(uint32_t *)client_map(context, buffer) == n);
      }

      inject("");
      if (own) {
         struct pipe_context *next = own->context_create(own, NULL, 0);

         if (!buffer)
            buffer = client_buffer(next, BUFFER_BYTES, NULL);
         check_fill_works(next, buffer);
         client_release(buffer);
         next->destroy(next);
         if (context)
            context->destroy(context);
         own->destroy(own);
      }
   }

   /* The code, the tags, the buffer and the batch. */
   CHECK(n > 4);
}

static void
test_unfinished_fence(void)
{
   struct pipe_context *context = screen->context_create(screen, NULL, 0);
   struct pipe_resource *buffer = client_buffer(context, BUFFER_BYTES, NULL);

   inject("late");
   struct pipe_fence_handle *fence = submit_fill(context, buffer, 1);

   /* A job keeps its buffers, and a fence outlives its context. */
   client_release(buffer);
   context->destroy(context);
   CHECK_EQ(outcome(fence), 0);
   inject("");
}

int
main(void)
{
   inject("eacces");
   CHECK_EQ(cruller_drm_probe(&screen, 1), 0);

   inject("eintr");
   if (!CHECK_EQ(cruller_drm_probe(&screen, 1), 1))
      return test_result();
   check_new_context_works(BUFFER_BYTES);
   inject("eagain");
   check_new_context_works(2 * BUFFER_BYTES);

   test_lost_context("hang@2", EIO, PIPE_GUILTY_CONTEXT_RESET);
   test_lost_context("late,hang@2", EIO, PIPE_GUILTY_CONTEXT_RESET);
   test_lost_context("reset@2", EIO, PIPE_INNOCENT_CONTEXT_RESET);
   test_lost_context("enomem-exec@2", ENOMEM, PIPE_UNKNOWN_CONTEXT_RESET);
   test_each_allocation();
   test_unfinished_fence();

   screen->destroy(screen);
   return test_result();
}
