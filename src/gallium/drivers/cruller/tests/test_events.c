/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Each injected fault as an application sees it, through either front end: an
 * error on the event concerned, and then a new context that works.
 */

#include <stdlib.h>

#include "opencl_client.h"

#define ITEMS 64

static const char source[] = "kernel void number(global uint *out)\n"
                             "{\n"
                             "   out[get_global_id(0)] = get_global_id(0);\n"
                             "}\n";

static cl_int
final_status(cl_event event)
{
   const cl_int waited = clWaitForEvents(1, &event);
   cl_int status = CL_QUEUED;

   clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
                  &status, NULL);
   CHECK_EQ(waited, status < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                               : CL_SUCCESS);
   return status;
}

static void
test_fault(const char *fault, bool fails)
{
   struct opencl_client client;
   cl_uint values[ITEMS] = {0};

   if (!opencl_client_init(&client, source))
      return;

   cl_mem buffer = clCreateBuffer(client.context, CL_MEM_COPY_HOST_PTR,
                                  sizeof(values), values, NULL);
   cl_event before = opencl_client_launch(&client, "number", &buffer, 1, 2, 2);
   CHECK_EQ(final_status(before), CL_COMPLETE);

   setenv("CRULLER_SIM_FAULT", fault, true);
   cl_event during =
      opencl_client_launch(&client, "number", &buffer, 1, ITEMS, ITEMS);
   const cl_int status = final_status(during);
   const cl_int read = clEnqueueReadBuffer(
      client.queue, buffer, CL_TRUE, 0, sizeof(values), values, 0, NULL, NULL);
   setenv("CRULLER_SIM_FAULT", "", true);

   CHECK_MSG(fails ? status < 0 : status == CL_COMPLETE,
             "after \"%s\" the status is %d", fault, status);
   CHECK_EQ(final_status(before), CL_COMPLETE);
   if (!fails) {
      CHECK_EQ(read, CL_SUCCESS);
      CHECK_EQ(values[ITEMS - 1], ITEMS - 1);
   }

   clReleaseEvent(before);
   clReleaseEvent(during);
   clReleaseMemObject(buffer);
   opencl_client_finish(&client);
}

int
main(void)
{
   test_fault("eintr", false);
   test_fault("hang@1", true);
   test_fault("eagain", false);
   test_fault("reset@1", true);
   test_fault("late", false);
   test_fault("enomem-exec@1", true);
   test_fault("", false);
   return test_result();
}
