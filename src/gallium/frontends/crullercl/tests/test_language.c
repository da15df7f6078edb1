/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Generic pointers, atomics, program-scope variables, images and pipes.
 * The expected values follow from the OpenCL C specification.
 */

#include "fixture.h"

#define CL3 "-cl-std=CL3.0"

static void
launch(cl_kernel kernel, size_t items, size_t group)
{
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0,
                                   NULL, NULL));
}

/* The pointer passes through memory, so that it cannot be traced. */
static void
test_generic(void)
{
   static const char source[] = SOURCE(
      int space(int *p) {
         return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) +
                4 * (to_private(p) != NULL);
      }

      kernel void k(global int4 * out) {
         local int shared[8];
         global int *mine = (global int *)&out[get_global_id(0)];
         int own = 0, id = get_local_id(0);
         int *choices[] = {mine, &shared[id], &own, NULL};
         int *volatile p = choices[id % 4];

         *mine = shared[id] = 0;
         if (p) {
            frexp(100.0f, p);
            ((char *)p)[1] = 1;
         }
         out[id] = (int4)(space(p), space(mine) + 8 * space(&own),
                          *mine + 2 * shared[id] + 4 * own,
                          (p == &shared[id]) + 2 * ((local int *)p == NULL));
      });
   static const char *const options[] = {CL3, CL3 " -cl-opt-disable"};

   for (unsigned i = 0; i < ARRAY_SIZE(options); i++) {
      cl_kernel kernel = make_kernel(source, options[i]);
      cl_mem buffer = make_buffer(8 * sizeof(cl_int4), NULL);
      cl_int out[8][4];

      SET_ARG(kernel, 0, cl_mem, buffer);
      launch(kernel, 8, 8);
      read_buffer(buffer, sizeof(out), out);

      for (unsigned id = 0; id < 8; id++) {
         const int bit = (1 << id % 4) & 7;

         CHECK_EQ(out[id][0], bit);
         CHECK_EQ(out[id][1], 1 + 8 * 4);
         CHECK_EQ(out[id][2], bit * (256 + 7));
         CHECK_EQ(out[id][3] & 1, bit == 2);
         CHECK(bit || out[id][3] == 2);
      }
   }
}

/* A helper may hold what one of its callers' pointers does not allow. */
static void
test_generic_dead_code(void)
{
   static const char source[] = SOURCE(
      global const int table[] = {3, 4};

      int get(int *p, int how) {
         if (how == 1)
            *p = 9;
         if (how == 2)
            atomic_fetch_add_explicit((atomic_int *)p, 1, memory_order_relaxed,
                                      memory_scope_work_group);
         return *p;
      }

      kernel void k(global int *p) {
         int own = 20;
         *p = get(&own, *p) + get((int *)&table[1], *p);
      });

   check_int(source, CL3, 0, 24);
   check_int(source, CL3 " -cl-opt-disable", 0, 24);
}

/* A pointer that is traced costs nothing: the array still fits in registers. */
static void
test_generic_traced(void)
{
   cl_kernel kernel = make_kernel(SOURCE(
                                     void add(int *to, const int *from) {
                                        *to +=
                                           to_private(from) ? *from : 2 * *from;
                                     }

                                     kernel void k(global int *out) {
                                        int sums[2] = {out[0], 0};
                                        add(&sums[1], &out[1]);
                                        add(&sums[1], &sums[0]);
                                        add(&out[0], &sums[1]);
                                     }),
                                  CL3);
   cl_int data[] = {1, 10};

   run_on(kernel, 1, sizeof(data), data);
   CHECK_EQ(data[0], 22);
   CHECK_EQ(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, device,
                 CL_KERNEL_PRIVATE_MEM_SIZE),
            0);
}

static void
test_atomics(void)
{
   static const char source[] = SOURCE(kernel void k(global int *out) {
      local atomic_int count;
      global atomic_int *ints = (global atomic_int *)out;
      int id = get_global_id(0);

      if (get_local_id(0) == 0)
         atomic_init(&count, 0);
      work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);

      atomic_fetch_add_explicit(id % 4 ? (atomic_int *)&count : &ints[0], 1,
                                memory_order_acq_rel, memory_scope_device);
      atomic_fetch_min(&ints[1], -id);
      atomic_fetch_max((global atomic_uint *)&out[2], (uint)-id);
      if (!atomic_flag_test_and_set((global atomic_flag *)&out[3]))
         atomic_fetch_sub(&ints[4], 1);

      global atomic_float *sum = (global atomic_float *)&out[5];
      float seen = atomic_load_explicit(sum, memory_order_relaxed);
      while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5f))
         continue;

      atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst,
                             memory_scope_work_group);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_store(&ints[6], atomic_load(&count));
   });
   static const cl_int expected[] = {16, -63, -1, 1, -1, 0x42000000, 24};
   cl_kernel kernel = make_kernel(source, CL3);
   cl_mem buffer = make_buffer(sizeof(expected), NULL);
   cl_int out[ARRAY_SIZE(expected)];

   SET_ARG(kernel, 0, cl_mem, buffer);
   launch(kernel, 64, 32);
   read_buffer(buffer, sizeof(out), out);
   for (unsigned i = 0; i < ARRAY_SIZE(expected); i++)
      CHECK_EQ(out[i], expected[i]);
}

/* Each program has its own, which last from launch to launch. */
static void
test_variables(void)
{
   static const char source[] =
      SOURCE(global int numbers[] = {10, 20, 30}; int *global next = numbers;

             kernel void k(global int *out) {
                static global int calls;
                *out = (*next++)++ + numbers[0] + 1000 * ++calls;
             });
   cl_kernel first = make_kernel(source, CL3),
             second = make_kernel(source, CL3);
   cl_program program =
      INFO(cl_program, clGetKernelInfo, first, CL_KERNEL_PROGRAM);
   cl_int out;

   for (int i = 1; i <= 3; i++) {
      run_on(first, 1, sizeof(out), &out);
      CHECK_EQ(out, 10 * i + 11 + 1000 * i);
   }

   run_on(second, 1, sizeof(out), &out);
   CHECK_EQ(out, 1021);
   CHECK_EQ(INFO(size_t, clGetProgramBuildInfo, program, device,
                 CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
            24);
}

/* What a fill makes of a colour is what the kernel must read, and what it must
 * make of that colour.
 */
static void
check_read_write(cl_kernel kernel, cl_image_format format, const void *colour)
{
   const size_t origin[3] = {0}, whole[] = {5, 3, 2}, last[] = {4, 2, 1};
   const size_t one[] = {1, 1, 1};
   const cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D, 5, 3, 2};
   cl_mem images[2], buffer = make_buffer(3 * sizeof(cl_uint4), NULL);
   uint8_t texels[2][16] = {0};
   cl_uint4 colours[3];

   for (unsigned i = 0; i < 2; i++) {
      images[i] =
         MAKE(clCreateImage(context, 0, &format, &description, NULL, &error));
      CHECK_CL(clEnqueueFillImage(queue, images[i], texels[0], origin, whole, 0,
                                  NULL, NULL));
      CHECK_CL(clEnqueueFillImage(queue, images[i], colour, last, one, 0, NULL,
                                  NULL));
      SET_ARG(kernel, i, cl_mem, images[i]);
   }

   SET_ARG(kernel, 2, cl_mem, buffer);
   CHECK_CL(clSetKernelArg(kernel, 3, sizeof(cl_uint4), colour));
   launch(kernel, 1, 1);

   read_buffer(buffer, sizeof(colours), colours);
   CHECK_CL(clEnqueueReadImage(queue, images[0], CL_TRUE, (size_t[]){3, 1, 1},
                               one, 0, 0, texels[0], 0, NULL, NULL));
   CHECK_CL(clEnqueueReadImage(queue, images[1], CL_TRUE, last, one, 0, 0,
                               texels[1], 0, NULL, NULL));
   CHECK_MSG(!memcmp(&colours[0], &colours[1], sizeof(cl_uint4)) &&
                !memcmp(&colours[0], &colours[2], sizeof(cl_uint4)) &&
                !memcmp(texels[0], texels[1], sizeof(texels[0])),
             "order %#x, type %#x", format.image_channel_order,
             format.image_channel_data_type);
}

static void
test_read_write_images(void)
{
   static const char source[] =
      SOURCE(kernel void k(read_write image3d_t image, read_only image3d_t same,
                           global T * out, T colour) {
         const int4 last = (int4)(4, 2, 1, 0), inner = (int4)(3, 1, 1, 0);

         out[0] = READ(same, last);
         out[1] = READ(image, last);
         WRITE(image, inner, colour);
         atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel,
                                memory_scope_work_item);
         out[2] = READ(image, inner);
      });
   cl_kernel floats = make_kernel(
      source, CL3 " -DT=float4 -DREAD=read_imagef -DWRITE=write_imagef");
   cl_kernel ints = make_kernel(
      source, CL3 " -DT=int4 -DREAD=read_imagei -DWRITE=write_imagei");
   cl_kernel uints = make_kernel(
      source, CL3 " -DT=uint4 -DREAD=read_imageui -DWRITE=write_imageui");
   cl_image_format formats[64];
   cl_uint count = 0;

   CHECK_CL(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE,
                                       CL_MEM_OBJECT_IMAGE3D,
                                       ARRAY_SIZE(formats), formats, &count));
   CHECK_EQ(count, 37);

   for (unsigned i = 0; i < count; i++) {
      const cl_channel_type type = formats[i].image_channel_data_type;

      if (type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32)
         check_read_write(ints, formats[i], (cl_int[]){-5, 70000, -300, 9});
      else if (type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32)
         check_read_write(uints, formats[i], (cl_uint[]){200, 70000, 300, 9});
      else
         check_read_write(floats, formats[i],
                          (float[]){0.375f, -0.25f, 2, 0.125f});
   }
}

static void
test_border_alpha(void)
{
   static const cl_image_format formats[] = {
      {CL_R, CL_FLOAT},
      {CL_RG, CL_FLOAT},
      {CL_RG, CL_UNORM_INT8},
      {CL_RGBA, CL_FLOAT},
   };
   const cl_image_desc size = {CL_MEM_OBJECT_IMAGE2D, 1, 1};
   cl_kernel kernel =
      make_kernel("constant sampler_t border = CLK_ADDRESS_CLAMP;"
                  "kernel void k(global float *alpha, image2d_t image) {"
                  "   *alpha = read_imagef(image, border, (int2)(-1, 0)).w;"
                  "}",
                  NULL);

   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      float alpha = -1;

      SET_ARG(
         kernel, 1, cl_mem,
         MAKE(clCreateImage(context, 0, &formats[i], &size, NULL, &error)));
      run_on(kernel, 1, sizeof(alpha), &alpha);
      CHECK_EQ(alpha, formats[i].image_channel_order != CL_RGBA);
   }
}

static cl_int
run_pipe_kernel(cl_program program, const char *name, cl_mem pipe, size_t items,
                cl_int out[3])
{
   cl_kernel kernel = MAKE(clCreateKernel(program, name, &error));
   cl_mem buffer = make_buffer(3 * sizeof(cl_int), NULL);

   CHECK_EQ(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer),
            CL_INVALID_MEM_OBJECT);
   CHECK_EQ(clSetKernelArg(kernel, 1, sizeof(pipe), &pipe),
            CL_INVALID_MEM_OBJECT);
   SET_ARG(kernel, 0, cl_mem, pipe);
   SET_ARG(kernel, 1, cl_mem, buffer);
   launch(kernel, items, items / 2);
   read_buffer(buffer, 3 * sizeof(cl_int), out);
   return out[0];
}

/* Each kernel counts the packets that it moved. */
static void
test_pipes(void)
{
   static const char source[] = SOURCE(
      kernel void put(write_only pipe short p, global int *out) {
         short packet = 7;
         if (write_pipe(p, &packet) == 0)
            atomic_inc(out);
      }

      kernel void put_group(write_only pipe short p, global int *out) {
         reserve_id_t id = work_group_reserve_write_pipe(p, get_local_size(0));
         short packet = get_local_id(0);
         if (is_valid_reserve_id(id)) {
            write_pipe(p, id, get_local_id(0), &packet);
            work_group_commit_write_pipe(p, id);
            atomic_inc(out);
         }
      }

      kernel void take_three(read_only pipe short p, global int *out) {
         reserve_id_t id = reserve_read_pipe(p, 3);
         for (int i = 0; i < 3 && is_valid_reserve_id(id); i++) {
            short packet;
            read_pipe(p, id, i, &packet);
            atomic_add(&out[1], packet);
            atomic_inc(out);
         }
         if (is_valid_reserve_id(id))
            commit_read_pipe(p, id);
      }

      kernel void count(read_only pipe short p, global int *out) {
         out[0] = get_pipe_num_packets(p);
         out[1] = get_pipe_max_packets(p);
      });
   cl_program program = make_program(source);
   cl_mem pipe = MAKE(clCreatePipe(context, 0, 2, 50, NULL, &error));
   cl_int out[3];

   CHECK_MSG(!clBuildProgram(program, 0, NULL, CL3, NULL, NULL), "%s",
             build_log(program));
   CHECK_EQ(run_pipe_kernel(program, "put", pipe, 64, out), 50);
   CHECK_EQ(run_pipe_kernel(program, "take_three", pipe, 20, out), 48);
   CHECK_EQ(out[1], 48 * 7);

   /* Only one of the two groups finds room. Later ones wrap around. */
   CHECK_EQ(run_pipe_kernel(program, "put_group", pipe, 62, out), 31);
   CHECK_EQ(run_pipe_kernel(program, "count", pipe, 2, out), 33);
   CHECK_EQ(out[1], 50);
   CHECK_EQ(run_pipe_kernel(program, "take_three", pipe, 20, out), 33);
   CHECK_EQ(out[1], 2 * 7 + 30 * 31 / 2);
   CHECK_EQ(run_pipe_kernel(program, "put_group", pipe, 50, out), 50);
   CHECK_EQ(run_pipe_kernel(program, "take_three", pipe, 32, out), 48);
   CHECK_EQ(out[1], 24 * 25 - 23 - 24);

   CHECK_REFUSED(clCreatePipe(context, 0, 0, 1, NULL, &error),
                 CL_INVALID_PIPE_SIZE);
   CHECK_REFUSED(clCreatePipe(context, CL_MEM_READ_ONLY, 1, 1, NULL, &error),
                 CL_INVALID_VALUE);
   CHECK_EQ(clEnqueueReadBuffer(queue, pipe, CL_TRUE, 0, 1, out, 0, NULL, NULL),
            CL_INVALID_MEM_OBJECT);
}

const struct test_case language_cases[] = {
   {"atomics", test_atomics},
   {"border-alpha", test_border_alpha},
   {"generic", test_generic},
   {"generic-dead-code", test_generic_dead_code},
   {"generic-traced", test_generic_traced},
   {"pipes", test_pipes},
   {"read-write-images", test_read_write_images},
   {"variables", test_variables},
   {NULL},
};
