/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A layer for the ICD loader that saves what a client builds and launches.
 *
 * It writes into the folder RECORDER_FOLDER:
 *
 *    N.cl, N.options   each program
 *    launches.txt      each launch, as KERNEL.COUNT with its program and size
 *    KERNEL.COUNT/     for the launches that RECORDER_LAUNCHES lists:
 *                      launch.json, and each buffer and image as it was
 *                      before the launch, under its argument's index
 *
 * The client is ended once they are all saved. With RECORDER_DRY set, no kernel
 * runs.
 */

#include "recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/hash_table.h"
#include "util/ralloc.h"
#include "util/simple_mtx.h"

#define MOST_ARGS 64

struct argument {
   size_t size;
   void *value;
};

const cl_icd_dispatch *recorder_next;

static simple_mtx_t lock = SIMPLE_MTX_INITIALIZER;
static void *mem_ctx;

/* A program's number, a kernel's arguments, and the launches of each name. */
static struct hash_table *programs, *arguments, *counts;
static uintptr_t num_programs;

/* What is left of RECORDER_LAUNCHES. */
static char *wanted;

#define text(...) ralloc_asprintf(mem_ctx, __VA_ARGS__)

#define CALL(function, ...)                                                    \
   require(recorder_next->function(__VA_ARGS__) == CL_SUCCESS, #function)

#define INFO(function, type, ...)                                              \
   ({                                                                          \
      type result;                                                             \
      CALL(function, __VA_ARGS__, sizeof(result), &result, NULL);              \
      result;                                                                  \
   })

#define INFO_TEXT(function, ...)                                               \
   ({                                                                          \
      size_t size;                                                             \
      CALL(function, __VA_ARGS__, 0, NULL, &size);                             \
      char *result = ralloc_size(mem_ctx, size);                               \
      CALL(function, __VA_ARGS__, size, result, NULL);                         \
      result;                                                                  \
   })

static void
require(bool holds, const char *what)
{
   if (!holds) {
      fprintf(stderr, "recorder: %s failed\n", what);
      _Exit(EXIT_FAILURE);
   }
}

static void *
look_up(struct hash_table *table, const void *key)
{
   const struct hash_entry *entry = _mesa_hash_table_search(table, key);
   return entry ? entry->data : NULL;
}

static const char *
path_of(const char *name)
{
   return text("%s/%s", getenv("RECORDER_FOLDER"), name);
}

static FILE *
open_file(const char *name, const char *mode)
{
   FILE *file = fopen(path_of(name), mode);
   require(file, name);
   return file;
}

static void
save(const char *name, const void *data, size_t size)
{
   FILE *file = open_file(name, "w");
   require(fwrite(data, 1, size, file) == size && !fclose(file), name);
}

/* Returns the options to build with: arguments are told apart by their info. */
static const char *
save_program(cl_program program, const char *options)
{
   options = options ? options : "";
   simple_mtx_lock(&lock);

   const char *source = INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE);

   _mesa_hash_table_insert(programs, program, (void *)++num_programs);
   save(text("%zu.cl", num_programs), source, strlen(source));
   save(text("%zu.options", num_programs), options, strlen(options));
   options = text("%s -cl-kernel-arg-info", options);

   simple_mtx_unlock(&lock);
   return options;
}

static cl_int
build_program(cl_program program, cl_uint num_devices,
              const cl_device_id *devices, const char *options,
              void (*notify)(cl_program, void *), void *data)
{
   return recorder_next->clBuildProgram(program, num_devices, devices,
                                        save_program(program, options), notify,
                                        data);
}

static cl_int
compile_program(cl_program program, cl_uint num_devices,
                const cl_device_id *devices, const char *options,
                cl_uint num_headers, const cl_program *headers,
                const char **names, void (*notify)(cl_program, void *),
                void *data)
{
   require(num_headers == 0, "recording a program with embedded headers");
   return recorder_next->clCompileProgram(program, num_devices, devices,
                                          save_program(program, options), 0,
                                          headers, names, notify, data);
}

static cl_program
link_program(cl_context context, cl_uint num_devices,
             const cl_device_id *devices, const char *options,
             cl_uint num_inputs, const cl_program *inputs,
             void (*notify)(cl_program, void *), void *data, cl_int *status)
{
   cl_program linked =
      recorder_next->clLinkProgram(context, num_devices, devices, options,
                                   num_inputs, inputs, notify, data, status);

   require(linked && num_inputs == 1, "linking one program");
   simple_mtx_lock(&lock);
   _mesa_hash_table_insert(programs, linked, look_up(programs, inputs[0]));
   simple_mtx_unlock(&lock);
   return linked;
}

static cl_int
set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
   require(index < MOST_ARGS, "recording so many arguments");
   simple_mtx_lock(&lock);

   struct argument *args = look_up(arguments, kernel);

   if (!args) {
      args = rzalloc_array(mem_ctx, struct argument, MOST_ARGS);
      _mesa_hash_table_insert(arguments, kernel, args);
   }

   ralloc_free(args[index].value);
   args[index].size = size;
   args[index].value = value ? ralloc_memdup(args, value, size) : NULL;

   simple_mtx_unlock(&lock);
   return recorder_next->clSetKernelArg(kernel, index, size, value);
}

static void
save_buffer(FILE *json, const char *name, cl_command_queue queue, cl_mem buffer)
{
   const size_t size = INFO(clGetMemObjectInfo, size_t, buffer, CL_MEM_SIZE);
   void *data = malloc(size);

   /* The client may have closed its buffer to the host. */
   cl_mem copy = recorder_next->clCreateBuffer(
      INFO(clGetMemObjectInfo, cl_context, buffer, CL_MEM_CONTEXT), 0, size,
      NULL, NULL);

   CALL(clEnqueueCopyBuffer, queue, buffer, copy, 0, 0, size, 0, NULL, NULL);
   CALL(clEnqueueReadBuffer, queue, copy, true, 0, size, data, 0, NULL, NULL);
   CALL(clReleaseMemObject, copy);
   save(name, data, size);
   free(data);
   fputs("{\"kind\": \"buffer\"}", json);
}

static void
save_image(FILE *json, const char *name, cl_command_queue queue, cl_mem image)
{
   const cl_image_format format =
      INFO(clGetImageInfo, cl_image_format, image, CL_IMAGE_FORMAT);
   const size_t origin[3] = {0};
   const size_t region[3] = {
      INFO(clGetImageInfo, size_t, image, CL_IMAGE_WIDTH),
      INFO(clGetImageInfo, size_t, image, CL_IMAGE_HEIGHT),
      1,
   };
   const size_t size =
      region[0] * region[1] *
      INFO(clGetImageInfo, size_t, image, CL_IMAGE_ELEMENT_SIZE);
   void *data = malloc(size);

   CALL(clEnqueueReadImage, queue, image, true, origin, region, 0, 0, data, 0,
        NULL, NULL);
   save(name, data, size);
   free(data);
   fprintf(json,
           "{\"kind\": \"image\", \"format\": [%u, %u], \"size\": [%zu, %zu]}",
           format.image_channel_order, format.image_channel_data_type,
           region[0], region[1]);
}

static cl_mem
memory_of(cl_kernel kernel, unsigned index)
{
   const struct argument *args = look_up(arguments, kernel);
   const cl_uint space = INFO(clGetKernelArgInfo, cl_uint, kernel, index,
                              CL_KERNEL_ARG_ADDRESS_QUALIFIER);

   return space != CL_KERNEL_ARG_ADDRESS_PRIVATE && args[index].value
             ? *(cl_mem *)args[index].value
             : NULL;
}

static void
save_argument(FILE *json, const char *folder, cl_command_queue queue,
              cl_kernel kernel, unsigned index)
{
   const struct argument *arg =
      (struct argument *)look_up(arguments, kernel) + index;
   const char *type =
      INFO_TEXT(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
   cl_mem memory = memory_of(kernel, index);
   unsigned first = 0;

   require(strcmp(type, "sampler_t"), "recording a sampler argument");

   if (!memory) {
      /* Local memory has a size and no bytes. */
      fprintf(json, "{\"kind\": \"value\", \"size\": %zu, \"bytes\": \"",
              arg->size);
      for (size_t i = 0; arg->value && i < arg->size; i++)
         fprintf(json, "%02x", ((uint8_t *)arg->value)[i]);
      fputs("\"}", json);
      return;
   }

   while (memory_of(kernel, first) != memory)
      first++;

   if (first < index)
      fprintf(json, "{\"kind\": \"alias\", \"of\": %u}", first);
   else if (!strcmp(type, "image2d_t"))
      save_image(json, text("%s/%u", folder, index), queue, memory);
   else
      save_buffer(json, text("%s/%u", folder, index), queue, memory);
}

static const char *
list_of(const size_t *values, unsigned count)
{
   const char *list = "";

   for (unsigned i = 0; values && i < count; i++)
      list = text("%s%s%zu", list, i ? ", " : "", values[i]);

   return text("[%s]", list);
}

static void
record_launch(cl_command_queue queue, cl_kernel kernel, const char *grid)
{
   const char *name =
      INFO_TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
   const uintptr_t count = (uintptr_t)look_up(counts, name);
   const uintptr_t program = (uintptr_t)look_up(
      programs, INFO(clGetKernelInfo, cl_program, kernel, CL_KERNEL_PROGRAM));
   const char *folder = text("%s.%zu", name, count);
   FILE *log = open_file("launches.txt", "a");

   _mesa_hash_table_insert(counts, name, (void *)(count + 1));
   fprintf(log, "%s of %zu.cl: %s\n", folder, program, grid);
   fclose(log);

   char *entry = strstr(wanted, text(" %s ", folder));

   if (!entry)
      return;

   memset(entry + 1, ' ', strlen(folder));
   require(mkdir(path_of(folder), 0777) == 0, folder);

   const cl_uint num_args =
      INFO(clGetKernelInfo, cl_uint, kernel, CL_KERNEL_NUM_ARGS);
   FILE *json = open_file(text("%s/launch.json", folder), "w");

   fprintf(json, "{\"kernel\": \"%s\", \"program\": %zu, %s, \"args\": [", name,
           program, grid);
   for (unsigned i = 0; i < num_args; i++) {
      fputs(i ? ",\n" : "\n", json);
      save_argument(json, folder, queue, kernel, i);
   }
   fputs("]}\n", json);
   fclose(json);

   if (!wanted[strspn(wanted, " ")])
      _Exit(EXIT_SUCCESS);
}

static cl_int
enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
               const size_t *offset, const size_t *size, const size_t *group,
               cl_uint num_events, const cl_event *events, cl_event *event)
{
   if (num_events)
      CALL(clWaitForEvents, num_events, events);

   simple_mtx_lock(&lock);
   record_launch(queue, kernel,
                 text("\"offset\": %s, \"size\": %s, \"group\": %s",
                      list_of(offset, dimensions), list_of(size, dimensions),
                      list_of(group, dimensions)));
   simple_mtx_unlock(&lock);

   if (getenv("RECORDER_DRY"))
      return recorder_next->clEnqueueMarkerWithWaitList(queue, 0, NULL, event);

   return recorder_next->clEnqueueNDRangeKernel(
      queue, kernel, dimensions, offset, size, group, 0, NULL, event);
}

cl_int
clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size)
{
   const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

   if (name != CL_LAYER_API_VERSION || (value && room < sizeof(version)))
      return CL_INVALID_VALUE;
   if (value)
      memcpy(value, &version, sizeof(version));
   if (size)
      *size = sizeof(version);
   return CL_SUCCESS;
}

cl_int
clInitLayer(cl_uint num_entries, const cl_icd_dispatch *next,
            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_ret)
{
   static cl_icd_dispatch layer;

   mem_ctx = ralloc_context(NULL);
   wanted = text(" %s ", getenv("RECORDER_LAUNCHES"));
   programs = _mesa_pointer_hash_table_create(mem_ctx);
   arguments = _mesa_pointer_hash_table_create(mem_ctx);
   counts = _mesa_hash_table_create(mem_ctx, _mesa_hash_string,
                                    _mesa_key_string_equal);

   /* The loader fills the entries that stay empty. */
   recorder_next = next;
   recorder_describe_device(&layer);
   layer.clBuildProgram = build_program;
   layer.clCompileProgram = compile_program;
   layer.clLinkProgram = link_program;
   layer.clSetKernelArg = set_argument;
   layer.clEnqueueNDRangeKernel = enqueue_kernel;

   *layer_ret = &layer;
   *num_entries_ret = MIN2(num_entries, sizeof(layer) / sizeof(void *));
   return CL_SUCCESS;
}
