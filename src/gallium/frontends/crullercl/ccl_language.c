/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What a device says of the features that came with OpenCL C 2.0. */

#include "cruller/builtins/device_queue.h"

#include "ccl_device_queue.h"
#include "ccl_svm.h"

/* The compiler takes more, but a binary holds every byte of them. */
#define MAX_VARIABLE_SIZE (1024 * 1024)

/* Neither is a limit of ours, but programs use as many as these say. */
#define MAX_PIPE_RESERVATIONS 1024
#define MAX_DEVICE_QUEUES     8

#define MAX_PIPE_ARGS 64

#define ALL_ORDERS                                                             \
   (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |          \
    CL_DEVICE_ATOMIC_ORDER_SEQ_CST)

/* Without SVM atomics, all devices are the one device. */
#define ALL_SCOPES                                                             \
   (CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE |        \
    CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)

static cl_int
answer_versions(cl_device_id device, struct ccl_query query)
{
   cl_name_version versions[] = {
      {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
      {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
      {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
      {CL_MAKE_VERSION(2, 0, 0), "OpenCL C"},
      {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
   };
   unsigned count = ARRAY_SIZE(versions);

   if (!cruller_target_has_opencl_c_2(device->info->target)) {
      count--;
      versions[count - 1] = versions[count];
   }
   return ccl_answer(query, versions, count * sizeof(versions[0]));
}

static cl_int
get_enqueue_info(bool offered, cl_device_info name, struct ccl_query query)
{
   const cl_device_device_enqueue_capabilities capabilities =
      CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT;

   switch (name) {
   case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return CCL_ANSWER(query, cl_bitfield, offered ? capabilities : 0);
   case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
      return CCL_ANSWER(query, cl_bitfield, offered ? CCL_QUEUE_PROPERTIES : 0);
   case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
      return CCL_ANSWER(query, cl_uint,
                        offered ? CCL_PREFERRED_DEVICE_QUEUE_SIZE : 0);
   case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
      return CCL_ANSWER(query, cl_uint,
                        offered ? CCL_MAX_DEVICE_QUEUE_SIZE : 0);
   case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
      return CCL_ANSWER(query, cl_uint, offered ? MAX_DEVICE_QUEUES : 0);
   case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
      return CCL_ANSWER(query, cl_uint,
                        offered ? CRULLER_MAX_DEVICE_EVENTS : 0);
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
ccl_get_language_info(cl_device_id device, cl_device_info name,
                      struct ccl_query query)
{
   switch (name) {
   case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return answer_versions(device, query);
   case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
   case CL_DEVICE_PIPE_SUPPORT:
      return CCL_ANSWER(query, cl_bool, CL_TRUE);
   case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return CCL_ANSWER(query, cl_bitfield, ALL_ORDERS | ALL_SCOPES);
   case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return CCL_ANSWER(query, cl_bitfield,
                        ALL_ORDERS | ALL_SCOPES |
                           CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
   case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
   case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return CCL_ANSWER(query, size_t, MAX_VARIABLE_SIZE);
   case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
      return CCL_ANSWER(query, cl_uint, CRULLER_MAX_STORAGE_IMAGES);
   case CL_DEVICE_SVM_CAPABILITIES:
      return CCL_ANSWER(query, cl_bitfield, ccl_svm_capabilities(device));
   case CL_DEVICE_MAX_PIPE_ARGS:
      return CCL_ANSWER(query, cl_uint, MAX_PIPE_ARGS);
   case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
      return CCL_ANSWER(query, cl_uint, MAX_PIPE_RESERVATIONS);
   case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
      return CCL_ANSWER(query, cl_uint, CCL_MAX_PACKET_SIZE);
   default:
      return get_enqueue_info(ccl_has_device_queues(device), name, query);
   }
}
