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
check_new_context_works(struct pipe_screen *owner, uint32_t size)
{
   struct pipe_context *context = owner->context_create(owner, NULL, 0);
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
   check_new_context_works(screen, BUFFER_BYTES);
   client_release(buffer);
   bystander->destroy(bystander);
   context->destroy(context);
}

/* Returns whether the work was done in spite of the fault. */
static bool
survives_failed_allocation(unsigned n)
{
   struct pipe_screen *fresh;
   bool done = false;
   char fault[32];

   /* The other screen would reuse its idle buffers. */
   CHECK_EQ(cruller_drm_probe(&fresh, 1), 1);
   snprintf(fault, sizeof(fault), "enomem-create@%u", n);
   inject(fault);

   struct pipe_context *context = fresh->context_create(fresh, NULL, 0);
   struct pipe_resource *buffer =
      context ? client_buffer(context, BUFFER_BYTES, NULL) : NULL;

   if (buffer) {
      const int error = outcome(submit_fill(context, buffer, n));

      done = !error;
      CHECK(done ? *(uint32_t *)client_map(context, buffer) == n
                 : error == ENOMEM);
      client_release(buffer);
   }
   if (context)
      context->destroy(context);

   inject("");
   check_new_context_works(fresh, BUFFER_BYTES);
   fresh->destroy(fresh);
   return done;
}

/* A fill needs the tags, its buffer and a batch. */
static void
test_each_allocation(void)
{
   for (unsigned n = 1; n <= 4; n++)
      CHECK_EQ(survives_failed_allocation(n), n == 4);
}

static void
test_lifetimes(void)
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
   check_new_context_works(screen, BUFFER_BYTES);
   inject("eagain");
   check_new_context_works(screen, 2 * BUFFER_BYTES);

   test_lost_context("hang@2", EIO, PIPE_GUILTY_CONTEXT_RESET);
   test_lost_context("late,hang@2", EIO, PIPE_GUILTY_CONTEXT_RESET);
   test_lost_context("reset@2", EIO, PIPE_INNOCENT_CONTEXT_RESET);
   test_lost_context("enomem-exec@2", ENOMEM, PIPE_UNKNOWN_CONTEXT_RESET);
   test_each_allocation();
   test_lifetimes();

   screen->destroy(screen);
   return test_result();
}
