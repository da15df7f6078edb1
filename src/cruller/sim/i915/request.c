/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Submitted batches, from execbuffer to their fence.
 *
 * A batch runs on the thread that submits it, before the ioctl returns: runs
 * are then repeatable, and a driver that polls burns no core. The "late" fault
 * takes the other extreme that silicon allows, and runs it only when it is
 * waited for.
 */

#include <fcntl.h>

#include "internal.h"

static struct list_head waiting = {&waiting, &waiting};
static uint64_t last_submitted, last_finished, last_polled;

/* The numbers of those that a reset cut short. */
static struct util_dynarray failed;

void
sim_request_free(struct sim_request *request)
{
   for (unsigned i = 0; i < request->batch.memory.num_mappings; i++)
      sim_buffer_unref(request->buffers[i]);
   if (request->context)
      sim_context_unref(request->context);
   free((void *)request->batch.memory.mappings);
   free((void *)request->batch.uses);
   free(request->buffers);
   free(request);
}

static void
reconcile_views(const struct sim_request *request)
{
   for (unsigned i = 0; i < request->batch.memory.num_mappings; i++)
      sim_view_reconcile(request->buffers[i]);
}

static bool
execute(struct sim_request *request)
{
   struct sim_context *context = request->context;

   for (unsigned i = 0; request->late && i < request->batch.memory.num_mappings;
        i++) {
      if (sim_buffer_check_pages(request->buffers[i])) {
         return eu_fail(&request->fault, "host memory was unmapped before the "
                                         "batch that uses it had run");
      }
   }
   if (sim_fault_strikes(SIM_FAULT_HANG))
      return eu_fail(&request->fault, "CRULLER_SIM_FAULT asks for one");

   reconcile_views(request);
   bool finished = sim_engine_run(context->device->engine, context->state,
                                  &request->batch, &request->fault);
   reconcile_views(request);
   return finished;
}

static bool
run(struct sim_request *request)
{
   struct sim_context *context = request->context;

   if (context->banned)
      return false;
   if (sim_fault_strikes(SIM_FAULT_RESET)) {
      sim_context_reset(context, false);
      return false;
   }
   if (!request->doomed && execute(request))
      return true;

   sim_log("GPU hang on %s: %s", context->device->gpu->name,
           request->fault.text);
   if (request->batch.refusal) {
      sim_log("that batch could write no register, because %s",
              request->batch.refusal);
   }
   sim_context_reset(context, true);
   return false;
}

void
sim_request_wait(uint64_t number)
{
   list_for_each_entry_safe(struct sim_request, request, &waiting, link) {
      if (request->number > number)
         break;

      if (!run(request))
         util_dynarray_append(&failed, uint64_t, request->number);
      last_finished = request->number;
      list_del(&request->link);
      sim_request_free(request);
   }
}

uint64_t
sim_request_submit(struct sim_request *request)
{
   const uint64_t number = request->number = ++last_submitted;

   for (unsigned i = 0; i < request->batch.memory.num_mappings; i++) {
      struct sim_buffer *buffer = request->buffers[i];

      buffer->last_use = number;
      if (request->batch.uses[i].declared_written)
         buffer->last_write = number;
   }

   list_addtail(&request->link, &waiting);
   request->late = sim_fault_value(SIM_FAULT_LATE);
   if (!request->late)
      sim_request_wait(number);
   return number;
}

bool
sim_request_poll(uint64_t number)
{
   if (number > last_finished && number > last_polled) {
      last_polled = number;
      return false;
   }
   sim_request_wait(number);
   return true;
}

int
sim_request_export(uint64_t number)
{
   struct sim_descriptor file = {.kind = SIM_DESCRIPTOR_SYNC_FILE, .status = 1};

   sim_request_wait(number);
   util_dynarray_foreach(&failed, uint64_t, other) {
      if (*other == number)
         file.status = -EIO;
   }

   int fd = sim_descriptor_open(&file, O_CLOEXEC);
   return fd < 0 ? -errno : fd;
}
