/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "harness.h"

#include <math.h>
#include <stdlib.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "cruller/util/cruller_test.h"

const struct type types[] = {
   [CHAR] = {"char", 1, true},
   [UCHAR] = {"uchar", 1},
   [SHORT] = {"short", 2, true},
   [USHORT] = {"ushort", 2},
   [INT] = {"int", 4, true},
   [UINT] = {"uint", 4},
   [LONG] = {"long", 8, true},
   [ULONG] = {"ulong", 8},
   [HALF] = {"half", 2, true, 11, 16, "cl_khr_fp16"},
   [FLOAT] = {"float", 4, true, 24, 128},
   [DOUBLE] = {"double", 8, true, 53, 1024, "cl_khr_fp64"},
};

#define EACH_TYPE(DO)                                                          \
   DO(CHAR, int8_t)                                                            \
   DO(UCHAR, uint8_t)                                                          \
   DO(SHORT, int16_t)                                                          \
   DO(USHORT, uint16_t)                                                        \
   DO(INT, int32_t)                                                            \
   DO(UINT, uint32_t)                                                          \
   DO(LONG, int64_t)                                                           \
   DO(ULONG, uint64_t)                                                         \
   DO(HALF, _Float16)                                                          \
   DO(FLOAT, float)                                                            \
   DO(DOUBLE, double)

struct array
array_create(const struct type *type, size_t length)
{
   return (struct array){type, length, calloc(length, type->bytes)};
}

long double
array_get(struct array array, size_t index)
{
#define GET(name, host_type)                                                   \
   if (array.type == &types[name])                                             \
      return ((const host_type *)array.data)[index];
   EACH_TYPE(GET)
   abort();
}

void
array_set(struct array array, size_t index, long double value)
{
#define SET(name, host_type)                                                   \
   if (array.type == &types[name])                                             \
      ((host_type *)array.data)[index] = (host_type)value;
   EACH_TYPE(SET)
}

long double
round_to(const struct type *type, long double value)
{
   uint64_t room;
   const struct array array = {type, 1, &room};

   array_set(array, 0, value);
   return array_get(array, 0);
}

long double
highest_of(const struct type *type)
{
   if (type->precision)
      return ldexpl(1 - ldexpl(1, -type->precision), type->max_exponent);

   return ldexpl(1, (int)type->bytes * 8 - type->is_signed) - 1;
}

long double
lowest_of(const struct type *type)
{
   return type->is_signed ? -highest_of(type) - !type->precision : 0;
}

long double
smallest_normal(const struct type *type)
{
   return ldexpl(1, 2 - type->max_exponent);
}

enum {
   NUM_INTEGER_EDGES = 9,
   NUM_MAGNITUDES = 17
};

unsigned
num_edge_values(const struct type *type)
{
   return type->precision ? 2 * NUM_MAGNITUDES : NUM_INTEGER_EDGES;
}

long double
edge_value(const struct type *type, unsigned index)
{
   const long double low = lowest_of(type), high = highest_of(type);

   if (!type->precision) {
      const long double values[NUM_INTEGER_EDGES] = {0,
                                                     1,
                                                     2,
                                                     low,
                                                     low + 1,
                                                     high,
                                                     high - 1,
                                                     floorl(high / 2) + 1,
                                                     type->is_signed ? -1 : 3};

      return values[index % NUM_INTEGER_EDGES];
   }

   const long double epsilon = ldexpl(1, 1 - type->precision);
   const long double small = smallest_normal(type);
   const long double magnitudes[NUM_MAGNITUDES] = {0,
                                                   small * epsilon,
                                                   small * (1 - epsilon),
                                                   small,
                                                   0.5 - epsilon / 4,
                                                   0.5,
                                                   1 - epsilon / 2,
                                                   1,
                                                   1 + epsilon,
                                                   1.5,
                                                   2 - epsilon,
                                                   2,
                                                   3,
                                                   1 / epsilon + 1,
                                                   high,
                                                   INFINITY,
                                                   NAN};

   return magnitudes[index / 2 % NUM_MAGNITUDES] * (index % 2 ? -1 : 1);
}

/* Long runs of ones or of zeros are what trips carries and rounding. */
static uint64_t
random_bits(uint64_t *seed)
{
   const uint64_t bits = test_random(seed), choice = test_random(seed);
   const uint64_t run = (~0ull >> (choice >> 8) % 64) << (choice >> 16) % 48;

   return choice % 4 == 0 ? bits | run : choice % 4 == 1 ? bits & ~run : bits;
}

long double
random_value(const struct type *type, uint64_t *seed)
{
   const uint64_t choice = test_random(seed), scale = choice >> 8;
   uint64_t bits = random_bits(seed) >> (64 - 8 * type->bytes);

   if (!type->precision) {
      bits >>= choice % 2 ? scale % (8ull * type->bytes) : 0;
      bits = choice & 2 ? ~bits : bits;
   }

   const long double value = array_get((struct array){type, 1, &bits}, 0);
   if (!type->precision || choice % 4 == 0)
      return value;

   /* Most functions are at their most interesting near one. */
   int exponent;
   const long double mantissa = frexpl(value, &exponent);

   exponent = choice % 4 == 1 ? (int)(scale % 96) - 30 : (int)(scale % 14) - 3;
   return round_to(type, ldexpl(mantissa, exponent));
}

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void
open_device(void)
{
   cl_platform_id platform;

   if (device)
      return;

   if (!CHECK(!clGetPlatformIDs(1, &platform, NULL) &&
              !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)))
      exit(test_result());

   context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
   queue = clCreateCommandQueue(context, device, 0, NULL);
}

bool
device_has(const struct type *type)
{
   char extensions[4096] = "";

   open_device();
   clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof(extensions), extensions,
                   NULL);
   return !type->extension || strstr(extensions, type->extension);
}

bool
run_kernel(const char *source, const char *options, size_t work_items,
           struct array *arrays, unsigned num_arrays)
{
   const char *sources[] = {"#ifdef cl_khr_fp16\n"
                            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                            "#endif\n",
                            source};
   cl_mem buffers[8] = {0};
   char log[4096] = "";

   open_device();
   cl_program program =
      clCreateProgramWithSource(context, 2, sources, NULL, NULL);
   cl_int error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
   clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(log),
                         log, NULL);
   cl_kernel kernel = error ? NULL : clCreateKernel(program, "test", &error);

   for (unsigned i = 0; !error && i < num_arrays; i++) {
      buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR,
                                  arrays[i].length * arrays[i].type->bytes,
                                  arrays[i].data, NULL);
      error = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
   }

   if (!error) {
      error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL,
                                     0, NULL, NULL);
   }

   for (unsigned i = 0; i < num_arrays && buffers[i]; i++) {
      if (!error) {
         error = clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0,
                                     arrays[i].length * arrays[i].type->bytes,
                                     arrays[i].data, 0, NULL, NULL);
      }
      clReleaseMemObject(buffers[i]);
   }

   if (kernel)
      clReleaseKernel(kernel);
   clReleaseProgram(program);
   return CHECK_MSG(!error, "error %d from\n%s\n%s", error, source, log);
}
