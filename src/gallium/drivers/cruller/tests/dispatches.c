/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The dispatches whose state test_state.py compares between drivers. It tells
 * them apart, and from a driver's own, by their numbers of groups.
 */

#include "opencl_client.h"

#define GROUP 64
#define ITEMS 4096

static const char source[] =
   "kernel void plain(global uint *out)\n"
   "{\n"
   "   out[get_global_id(0)] = get_global_id(0);\n"
   "}\n"
   "kernel void local_memory(global uint *out)\n"
   "{\n"
   "   local uint shared[2048];\n"
   "   shared[get_local_id(0) * 32] = out[get_global_id(0)];\n"
   "   barrier(CLK_LOCAL_MEM_FENCE);\n"
   "   out[get_global_id(0)] = shared[(63 - get_local_id(0)) * 32];\n"
   "}\n"
   "constant sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE |\n"
   "   CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;\n"
   "kernel void images(write_only image2d_t out, read_only image2d_t in)\n"
   "{\n"
   "   int2 at = (int2)(get_local_id(0), get_group_id(0));\n"
   "   write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) / 64));\n"
   "}\n";

static void
run(struct opencl_client *client, const char *name, const cl_mem *args,
    unsigned num_args, size_t num_groups)
{
   cl_event event = opencl_client_launch(client, name, args, num_args,
                                         num_groups * GROUP, GROUP);

   CHECK_EQ(clWaitForEvents(1, &event), CL_SUCCESS);
   clReleaseEvent(event);
}

int
main(void)
{
   const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
   const cl_image_desc square = {CL_MEM_OBJECT_IMAGE2D, GROUP, GROUP};
   struct opencl_client client;
   cl_uint first = 0;

   if (!opencl_client_init(&client, source))
      return test_result();

   cl_mem buffer =
      clCreateBuffer(client.context, 0, ITEMS * sizeof(cl_uint), NULL, NULL);
   const cl_mem images[] = {
      clCreateImage(client.context, 0, &format, &square, NULL, NULL),
      clCreateImage(client.context, 0, &format, &square, NULL, NULL),
   };

   run(&client, "plain", &buffer, 1, 13);
   run(&client, "local_memory", &buffer, 1, 11);
   run(&client, "images", images, 2, 7);

   clEnqueueReadBuffer(client.queue, buffer, CL_TRUE, 0, sizeof(first), &first,
                       0, NULL, NULL);
   CHECK_EQ(first, GROUP - 1);

   clReleaseMemObject(buffer);
   clReleaseMemObject(images[0]);
   clReleaseMemObject(images[1]);
   opencl_client_finish(&client);
   return test_result();
}
