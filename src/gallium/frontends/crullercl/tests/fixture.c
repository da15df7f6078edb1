/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The main() of the front's tests, and the helpers that fixture.h lists. */

#include "fixture.h"

#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <link.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drm-uapi/i915_drm.h"
#include "util/os_file.h"
#include "util/os_time.h"
#include "util/ralloc.h"
#include "util/simple_mtx.h"
#include "util/u_atomic.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;

static void *mem_ctx;
static unsigned num_batches, num_ioctls, failing_ioctl;

static simple_mtx_t reports_lock = SIMPLE_MTX_INITIALIZER;
static char reports[4096];

/* Relaxed, since an order between threads would hide races from a checker. */
static unsigned
count_one(unsigned *counter)
{
   return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

PUBLIC int
ioctl(int fd, unsigned long request, ...)
{
   va_list args;
   va_start(args, request);
   void *data = va_arg(args, void *);
   va_end(args);

   if (_IOC_TYPE(request) == DRM_IOCTL_BASE) {
      if (count_one(&num_ioctls) == p_atomic_read_relaxed(&failing_ioctl)) {
         errno = ENOMEM;
         return -1;
      }
      if (_IOC_NR(request) == DRM_COMMAND_BASE + DRM_I915_GEM_EXECBUFFER2)
         count_one(&num_batches);
   }

   int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
   return next(fd, request, data);
}

unsigned
count_batches(void)
{
   return p_atomic_read(&num_batches);
}

bool
fail_ioctl(unsigned n)
{
   const unsigned done = p_atomic_read(&num_ioctls);
   const unsigned chosen = p_atomic_xchg(&failing_ioctl, n ? done + n : 0);

   return chosen && chosen <= done;
}

static void CL_CALLBACK
keep_report(const char *message, const void *more, size_t size, void *data)
{
   simple_mtx_lock(&reports_lock);
   const size_t length = strlen(reports);
   snprintf(reports + length, sizeof(reports) - length, "%s\n", message);
   simple_mtx_unlock(&reports_lock);
}

const char *
take_reports(void)
{
   simple_mtx_lock(&reports_lock);
   const char *taken = ralloc_strdup(mem_ctx, reports);
   reports[0] = '\0';
   simple_mtx_unlock(&reports_lock);
   return taken;
}

void
offer_driver(const char *file, bool offered)
{
   const char *link =
      ralloc_asprintf(mem_ctx, "%s/%s", getenv("OCL_ICD_VENDORS"), file);
   const char *target =
      ralloc_asprintf(mem_ctx, "/etc/OpenCL/vendors/%s", file);

   CHECK_EQ(offered ? symlink(target, link) : unlink(link), 0);
}

void
open_device(const char *name)
{
   cl_platform_id platforms[8];
   cl_uint count = 0;

   platform = NULL;
   CHECK_CL(clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, &count));
   for (unsigned i = 0; i < count; i++) {
      char found[128] = "";
      clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof(found), found,
                        NULL);
      if (strcmp(found, name) == 0)
         platform = platforms[i];
   }
   if (!CHECK_MSG(platform, "no platform is named %s", name))
      exit(1);

   CHECK_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
   context = MAKE(clCreateContext(NULL, 1, &device, keep_report, NULL, &error));
   queue = make_queue(0);
}

cl_command_queue
make_queue(cl_command_queue_properties flags)
{
   return MAKE(clCreateCommandQueue(context, device, flags, &error));
}

cl_mem
make_buffer(size_t size, const void *data)
{
   void *zeros = calloc(size, 1);
   cl_mem buffer = MAKE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size,
                                       data ? (void *)data : zeros, &error));
   free(zeros);
   return buffer;
}

void
read_buffer(cl_mem buffer, size_t size, void *data)
{
   CHECK_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL,
                                NULL));
}

cl_int
read_int(cl_mem buffer)
{
   cl_int value = 0;
   read_buffer(buffer, sizeof(value), &value);
   return value;
}

cl_program
make_program(const char *source)
{
   return MAKE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
}

const char *
build_log(cl_program program)
{
   static _Thread_local char log[1 << 16];
   CHECK_CL(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG,
                                  sizeof(log), log, NULL));
   return log;
}

cl_kernel
kernel_of(cl_program program, const char *options)
{
   cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
   CHECK_MSG(!status, "the build gave %d:\n%s", status, build_log(program));

   cl_kernel kernel = MAKE(clCreateKernel(program, "k", &error));
   CHECK_CL(clReleaseProgram(program));
   return kernel;
}

cl_kernel
make_kernel(const char *source, const char *options)
{
   return kernel_of(make_program(source), options);
}

void
run_on(cl_kernel kernel, size_t items, size_t size, void *data)
{
   cl_mem buffer = make_buffer(size, data);
   SET_ARG(kernel, 0, cl_mem, buffer);
   CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0,
                                   NULL, NULL));
   read_buffer(buffer, size, data);
   CHECK_CL(clReleaseMemObject(buffer));
}

void
check_int(const char *source, const char *options, cl_int input,
          cl_int expected)
{
   run_on(make_kernel(source, options), 1, sizeof(input), &input);
   CHECK_MSG(input == expected, "%d, not %d, from\n%s", input, expected,
             source);
}

cl_event
step(cl_command_queue on, cl_kernel kernel, cl_mem value, cl_int amount,
     cl_event after)
{
   cl_event event = NULL;
   SET_ARG(kernel, 0, cl_mem, value);
   SET_ARG(kernel, 1, cl_int, amount);
   CHECK_CL(
      clEnqueueTask(on, kernel, after != NULL, after ? &after : NULL, &event));
   return event;
}

/* Callbacks come when they come; the runner's time limit is the only one. */
cl_int
await_change(cl_int *slot, cl_int from)
{
   while (p_atomic_read(slot) == from)
      os_time_sleep(1000);
   return p_atomic_read(slot);
}

void CL_CALLBACK
record_end(cl_context ended, void *slot)
{
   p_atomic_set((cl_int *)slot, 1);
}

cl_int
event_status(cl_event event)
{
   return INFO(cl_int, clGetEventInfo, event,
               CL_EVENT_COMMAND_EXECUTION_STATUS);
}

const char *
scratch_path(const char *name)
{
   return ralloc_asprintf(mem_ctx, "%s/%s", getenv("CRULLER_TEST_DIR"), name);
}

void
write_file(const char *path, const char *text)
{
   FILE *file = fopen(path, "w");
   CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *
output_path(pid_t child)
{
   return scratch_path(ralloc_asprintf(mem_ctx, "output-%d", (int)child));
}

pid_t
start_case(const char *name, const char *variable, const char *value)
{
   pid_t child = fork();
   if (child == 0) {
      if (variable)
         setenv(variable, value, true);
      if (freopen(output_path(getpid()), "w", stdout) &&
          dup2(STDOUT_FILENO, STDERR_FILENO) >= 0)
         execl("/proc/self/exe", "test", name, NULL);
      _exit(127);
   }
   return child;
}

const char *
end_case(pid_t child, int expected_status)
{
   int status = -1;
   waitpid(child, &status, 0);

   char *read = os_read_file(output_path(child), NULL);
   char *output = ralloc_strdup(mem_ctx, read ? read : "");
   free(read);
   CHECK_MSG(status == expected_status, "a child ended with %#x:\n%s", status,
             output);

   char *last = memrchr(output, '\n', MAX2(strlen(output), 1) - 1);
   *(last ? last + 1 : output) = '\0';
   return output;
}

const char *
run_case(const char *name, const char *variable, const char *value)
{
   return end_case(start_case(name, variable, value), 0);
}

static int
match_library(struct dl_phdr_info *info, size_t size, void *name)
{
   return strstr(info->dlpi_name, name) != NULL;
}

bool
is_loaded(const char *library)
{
   return dl_iterate_phdr(match_library, (void *)library);
}

static int
remove_entry(const char *path, const struct stat *status, int type,
             struct FTW *walk)
{
   return remove(path);
}

static void
remove_scratch(void)
{
   nftw(getenv("CRULLER_TEST_DIR"), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* A case that another one runs shares its folder. */
static void
make_scratch(void)
{
   char path[] = P_tmpdir "/cruller test XXXXXX";
   if (getenv("CRULLER_TEST_DIR") || !CHECK(mkdtemp(path)))
      return;

   setenv("CRULLER_TEST_DIR", path, true);
   setenv("MESA_SHADER_CACHE_DIR", scratch_path("cache"), true);
   setenv("POCL_CACHE_DIR", scratch_path("pocl"), true);
   unsetenv("MESA_SHADER_CACHE_DISABLE");
   atexit(remove_scratch);
}

int
main(int argc, char **argv)
{
   const struct test_case *const lists[] = {
      enqueue_cases,        language_cases,     svm_cases,
      dma_buf_cases,        video_cases,        error_cases,
      event_cases,          fault_cases,        memory_cases,
      program_cases,        stress_cases,       stress_cache_cases,
      stress_failure_cases, stress_limit_cases, stress_model_cases,
   };

   mem_ctx = ralloc_context(NULL);
   make_scratch();

   for (unsigned i = 0; argc == 2 && i < ARRAY_SIZE(lists); i++) {
      for (const struct test_case *test = lists[i]; test->name; test++) {
         if (strcmp(test->name, argv[1]) != 0)
            continue;
         if (!test->is_bare)
            open_device("Cruller");
         test->run();
         return test_result();
      }
   }

   fprintf(stderr, "usage: %s CASE\n", argv[0]);
   return 2;
}
