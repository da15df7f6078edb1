/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * For tests that use the front as an application does, through the ICD loader.
 * A program holds named cases, and runs the one that its argument names.
 */

#pragma once

#include <stdlib.h>
#include <sys/types.h>

#include <CL/cl.h>

#include "cruller/util/cruller_test.h"

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

struct test_case {
   const char *name;
   void (*run)(void);

   /* It calls open_device() itself, if at all. */
   bool is_bare;
};

/* Each test file has its list, which ends with an empty case. */
extern const struct test_case dma_buf_cases[], video_cases[];
extern const struct test_case error_cases[], event_cases[], fault_cases[],
   memory_cases[], program_cases[];
extern const struct test_case enqueue_cases[], language_cases[], svm_cases[];
extern const struct test_case stress_cases[], stress_cache_cases[],
   stress_failure_cases[], stress_limit_cases[], stress_model_cases[];

#define NO_EVENTS 0, NULL, NULL
#define POCL_NAME "Portable Computing Language"

#define CHECK_CL(call) CHECK_EQ(call, CL_SUCCESS)

/* For a call that makes an object, and whose last argument is &error. */
#define MAKE(call)                                                             \
   ({                                                                          \
      cl_int error = 1;                                                        \
      __auto_type made_ = (call);                                              \
      if (!CHECK_MSG(made_ && !error, "%s gave %d", #call, error))             \
         exit(1);                                                              \
      made_;                                                                   \
   })

#define CHECK_REFUSED(call, expected)                                          \
   ({                                                                          \
      cl_int error = 1;                                                        \
      CHECK_MSG(!(call), "%s made something", #call);                          \
      CHECK_EQ(error, expected);                                               \
   })

/* The answer of a clGet*Info(), whose last three arguments are left out. */
#define INFO(type, function, ...)                                              \
   ({                                                                          \
      type value_ = {0};                                                       \
      size_t size_ = 0;                                                        \
      CHECK_CL(function(__VA_ARGS__, sizeof(type), &value_, &size_));          \
      CHECK_EQ(size_, sizeof(type));                                           \
      value_;                                                                  \
   })

#define SET_ARG(kernel, index, type, value)                                    \
   CHECK_CL(clSetKernelArg(kernel, index, sizeof(type), &(type){value}))

#define EXTENSION(function)                                                    \
   ((function##_fn)clGetExtensionFunctionAddressForPlatform(platform,          \
                                                            #function))

#define SOURCE(...) #__VA_ARGS__

/* Opens the platform of this name. */
void open_device(const char *name);

/* Shows one of the system's ICD files to the processes that start later. */
void offer_driver(const char *file, bool offered);

/* What the context's callback was told since the last call, a line for each. */
const char *take_reports(void);

cl_command_queue make_queue(cl_command_queue_properties flags);

/* NULL data gives zeros. */
cl_mem make_buffer(size_t size, const void *data);
void read_buffer(cl_mem buffer, size_t size, void *data);
cl_int read_int(cl_mem buffer);

cl_program make_program(const char *source);
const char *build_log(cl_program program);

/* The program's kernel "k", which holds the only reference to it. */
cl_kernel kernel_of(cl_program program, const char *options);
cl_kernel make_kernel(const char *source, const char *options);

/* Runs a kernel whose one argument is a buffer with this data. */
void run_on(cl_kernel kernel, size_t items, size_t size, void *data);

/* Builds a kernel, and runs it once on one integer. */
void check_int(const char *source, const char *options, cl_int input,
               cl_int expected);

/* Steps do not commute, so the result tells their order. */
#define STEP_SOURCE                                                            \
   "kernel void k(global uint *value, int step) { *value = *value * 3 + step; }"

/* Enqueues such a kernel, after an event unless that is NULL. */
cl_event step(cl_command_queue on, cl_kernel kernel, cl_mem value,
              cl_int amount, cl_event after);

cl_int event_status(cl_event event);

/* Waits for a callback to change the slot, and returns the new value. */
cl_int await_change(cl_int *slot, cl_int from);

/* A context's destructor, which sets such a slot to 1. */
void CL_CALLBACK record_end(cl_context ended, void *slot);

/* A folder that is removed when the test ends. It holds the disk cache. */
const char *scratch_path(const char *name);
void write_file(const char *path, const char *text);

/* Runs another case in a new process, with this variable set unless it is
 * NULL. Returns all that the process printed, before its count of checks.
 */
const char *run_case(const char *name, const char *variable, const char *value);

/* The two halves of that. The status is waitpid()'s, and has to be this one. */
pid_t start_case(const char *name, const char *variable, const char *value);
const char *end_case(pid_t child, int expected_status);

bool is_loaded(const char *library);

/* How often the process has handed a batch to i915. */
unsigned count_batches(void);

/* Has the Nth DRM ioctl from now fail with ENOMEM. Zero stands for none.
 * Returns whether the one that was chosen before has failed.
 */
bool fail_ioctl(unsigned n);
