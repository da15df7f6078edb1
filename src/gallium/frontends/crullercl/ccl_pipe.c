/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Pipes: buffers that only kernels reach, through the builtins of pipes.inc. */

#include "cruller/builtins/pipe.h"

#include "ccl_memory.h"

#define PIPE_FLAGS (CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS)

cl_mem
clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
             cl_uint max_packets, const cl_pipe_properties *properties,
             cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);
   if ((flags & ~PIPE_FLAGS) || (properties && properties[0]))
      return ccl_fail(CL_INVALID_VALUE, error_out);
   if (!packet_size || packet_size > CCL_MAX_PACKET_SIZE || !max_packets)
      return ccl_fail(CL_INVALID_PIPE_SIZE, error_out);

   const uint64_t size =
      CRULLER_PIPE_HEADER_BYTES + (uint64_t)packet_size * max_packets;
   if (!ccl_size_is_allowed(context, size) ||
       max_packets > CRULLER_MAX_PIPE_PACKETS)
      return ccl_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, error_out);

   cl_mem pipe = ccl_memory_create(context, CL_MEM_OBJECT_PIPE,
                                   flags ? flags : PIPE_FLAGS, size);
   if (!pipe)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   const struct pipe_resource template = ccl_buffer_template(size);
   if (!ccl_memory_allocate(pipe, &template)) {
      ccl_drop(pipe);
      return ccl_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, error_out);
   }

   pipe->pipe = (struct ccl_pipe){packet_size, max_packets, properties != NULL};
   *(struct cruller_pipe *)pipe->storage.data =
      (struct cruller_pipe){.max_packets = (int)max_packets};
   return ccl_return(pipe, CL_SUCCESS, error_out);
}

cl_int
clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t size, void *value,
              size_t *size_out)
{
   if (!ccl_is_pipe(pipe))
      return CL_INVALID_MEM_OBJECT;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_PIPE_PACKET_SIZE:
      return CCL_ANSWER(query, cl_uint, pipe->pipe.packet_size);
   case CL_PIPE_MAX_PACKETS:
      return CCL_ANSWER(query, cl_uint, pipe->pipe.max_packets);
   case CL_PIPE_PROPERTIES:
      return ccl_answer(query, &(cl_pipe_properties){0},
                        pipe->pipe.has_properties ? sizeof(cl_pipe_properties)
                                                  : 0);
   default:
      return CL_INVALID_VALUE;
   }
}
