/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Shared virtual memory, and the GPUs that lack it. */

#include "fixture.h"

struct node {
   struct node *next;
   cl_long value;
};

static void *
allocate(cl_svm_mem_flags flags, size_t size)
{
   void *pointer = clSVMAlloc(context, flags, size, 0);

   if (!CHECK(pointer))
      exit(1);
   CHECK_CL(
      clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, pointer, size, NO_EVENTS));
   return pointer;
}

static void
run_once(cl_kernel kernel)
{
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL,
                                   NO_EVENTS));
}

/* The host links one node of each allocation, and the kernel turns them round.
 */
static void
test_list(cl_svm_mem_flags flags)
{
   cl_kernel kernel =
      make_kernel(SOURCE(
                     struct node {
                        global struct node *next;
                        long value;
                     };

                     kernel void k(global struct node * node) {
                        global struct node *before = 0;
                        while (node) {
                           global struct node *next = node->next;
                           node->value += before ? before->value : 0;
                           node->next = before;
                           before = node;
                           node = next;
                        }
                     }),
                  "");
   struct node *nodes[4];

   for (int i = 3; i >= 0; i--) {
      nodes[i] = allocate(flags, sizeof(struct node));
      *nodes[i] = (struct node){i < 3 ? nodes[i + 1] : NULL, i + 1};
      CHECK_CL(clEnqueueSVMUnmap(queue, nodes[i], NO_EVENTS));
   }

   CHECK_CL(clSetKernelArgSVMPointer(kernel, 0, nodes[0]));
   CHECK_CL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                3 * sizeof(void *), &nodes[1]));
   run_once(MAKE(clCloneKernel(kernel, &error)));

   for (int i = 0; i < 4; i++) {
      CHECK_CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, nodes[i],
                               sizeof(struct node), NO_EVENTS));
      CHECK(nodes[i]->next == (i ? nodes[i - 1] : NULL));
      CHECK_EQ(nodes[i]->value, (i + 1) * (i + 2) / 2);
   }

   CHECK_CL(clEnqueueSVMFree(queue, 4, (void **)nodes, NULL, NULL, NO_EVENTS));
   CHECK_CL(clFinish(queue));
   CHECK_EQ(clSetKernelArgSVMPointer(kernel, 0, nodes[0]),
            CL_INVALID_ARG_VALUE);
}

/* An argument may be at any byte, and the kernel may look behind it. Both forms
 * of the kernel count in one variable.
 */
static void
test_inner_pointer(void)
{
   cl_kernel kernel = make_kernel(
      SOURCE(global char calls; kernel void k(global char *p, int from) {
         p[0] = p[from] + ++calls;
      }),
      "-cl-std=CL3.0");
   char *bytes = allocate(0, 16), copy[8];

   CHECK_CL(clEnqueueSVMUnmap(queue, bytes, NO_EVENTS));
   CHECK_CL(clEnqueueSVMMemFill(queue, bytes, "\x10\x20", 2, 16, NO_EVENTS));

   for (int i = 0; i < 3; i++) {
      CHECK_CL(clSetKernelArgSVMPointer(kernel, 0, bytes + 3 * i));
      SET_ARG(kernel, 1, cl_int, -3 * i);
      run_once(kernel);
   }

   CHECK_CL(
      clEnqueueSVMMemcpy(queue, CL_FALSE, bytes + 8, bytes, 8, NO_EVENTS));
   CHECK_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes + 4, bytes, 8, NO_EVENTS),
            CL_MEM_COPY_OVERLAP);
   CHECK_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, copy, bytes + 9, 8, NO_EVENTS),
            CL_INVALID_VALUE);

   cl_mem buffer =
      MAKE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 8, bytes + 8, &error));
   CHECK(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
   read_buffer(buffer, sizeof(copy), copy);
   CHECK(!memcmp(copy, "\x11\x20\x10\x13\x10\x20\x14\x20", sizeof(copy)));
}

/* An inner pointer makes each of the kernel's pointers twice as large. At some
 * count of them, that alone would halve its width.
 */
static void
test_sub_group_size(void)
{
   static const char source[] =
      "#define EACH _Pragma(\"unroll\") for (int i = 0; i < COUNT; i++)\n"
      "kernel void k(global int *p) {"
      "   global int *at[COUNT];"
      "   int sum = 0;"
      "   EACH at[i] = p + p[get_global_id(0) + i];"
      "   for (int j = 0; j <= *p; j++)"
      "      EACH at[i] += sum += *at[i];"
      "   p[256] = get_max_sub_group_size() + sum;"
      "}";
   const size_t local = 32;
   cl_int *data = allocate(0, 4096);

   for (unsigned count = 16; count <= 64; count += 16) {
      char options[32];
      snprintf(options, sizeof(options), "-cl-std=CL3.0 -DCOUNT=%u", count);
      cl_kernel kernel = make_kernel(source, options);

      memset(data, 0, 4096);
      CHECK_CL(clEnqueueSVMUnmap(queue, data, NO_EVENTS));
      CHECK_CL(clSetKernelArgSVMPointer(kernel, 0, data + 1));
      CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &local, &local,
                                      NO_EVENTS));
      CHECK_CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, data,
                               4096, NO_EVENTS));
      CHECK_EQ(data[257], INFO(size_t, clGetKernelSubGroupInfo, kernel, device,
                               CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                               sizeof(local), &local));
   }
}

static void
test_svm(void)
{
   const cl_device_svm_capabilities capabilities =
      INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES);

   CHECK(!clSVMAlloc(context, 0, 0, 0));
   CHECK(!clSVMAlloc(context, 0, 4, 3));
   CHECK(!clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
                     4, 0));

   test_list(0);
   test_inner_pointer();
   if (capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
      test_list(CL_MEM_SVM_FINE_GRAIN_BUFFER);
   else
      CHECK(!clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
}

/* Gen7 has no lasting addresses, and so lacks a part of OpenCL C 2.0 too. */
static void
test_absence(void)
{
   cl_program program = make_program("kernel void k() {}");
   const cl_queue_properties on_device[] = {
      CL_QUEUE_PROPERTIES,
      CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};

   CHECK_EQ(
      INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES),
      0);
   CHECK(!clSVMAlloc(context, 0, 4, 0));
   CHECK_EQ(clEnqueueSVMUnmap(queue, &program, NO_EVENTS),
            CL_INVALID_OPERATION);
   CHECK_REFUSED(
      clCreateCommandQueueWithProperties(context, device, on_device, &error),
      CL_INVALID_QUEUE_PROPERTIES);
   CHECK_EQ(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL),
            CL_INVALID_BUILD_OPTIONS);
   CHECK_CONTAINS(build_log(program), "CL2.0");
}

const struct test_case svm_cases[] = {
   {"no-svm", test_absence},
   {"svm", test_svm},
   {"svm-sub-groups", test_sub_group_size},
   {NULL},
};
