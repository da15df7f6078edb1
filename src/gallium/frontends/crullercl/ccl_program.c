/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Programs: making them from source or binaries, and what they tell. */

#include "ccl_program.h"

#include <stdlib.h>
#include <string.h>

#include "util/ralloc.h"

static void
destroy_program(struct ccl_object *object)
{
   cl_program program = (cl_program)object;

   ccl_drop(program->build);
   ralloc_free(program->given_binary);
   ralloc_free(program->il);
   free(program->source);
   simple_mtx_destroy(&program->lock);
   ccl_drop(program->context);
   free(program);
}

cl_program
ccl_program_create(cl_context context)
{
   cl_program program = calloc(1, sizeof(*program));
   if (program) {
      ccl_object_init(&program->object, CCL_PROGRAM, destroy_program);
      program->context = ccl_hold(context);
      simple_mtx_init(&program->lock, mtx_plain);
   }
   return program;
}

const struct cruller_binary *
ccl_program_binary(cl_program program)
{
   return program->build && program->build->binary ? program->build->binary
                                                   : program->given_binary;
}

const struct cruller_program *
ccl_program_executable(cl_program program)
{
   const struct ccl_build *build = program->build;
   return build && build->state ? build->binary->program : NULL;
}

/* Programs often count the terminator in a length. */
static size_t
string_length(const char **strings, const size_t *lengths, unsigned index)
{
   return lengths && lengths[index] ? strnlen(strings[index], lengths[index])
                                    : strlen(strings[index]);
}

cl_program
clCreateProgramWithSource(cl_context context, cl_uint count,
                          const char **strings, const size_t *lengths,
                          cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);
   if (!count || !strings)
      return ccl_fail(CL_INVALID_VALUE, error_out);

   size_t size = 0;
   for (unsigned i = 0; i < count; i++) {
      if (!strings[i])
         return ccl_fail(CL_INVALID_VALUE, error_out);
      size += string_length(strings, lengths, i);
   }

   cl_program program = ccl_program_create(context);
   if (program)
      program->source = calloc(size + 1, 1);
   if (!program || !program->source) {
      ccl_drop(program);
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);
   }

   for (unsigned i = 0; i < count; i++) {
      size_t length = string_length(strings, lengths, i);
      memcpy(program->source + program->source_size, strings[i], length);
      program->source_size += length;
   }
   return ccl_return(program, CL_SUCCESS, error_out);
}

static cl_int
check_devices(cl_context context, cl_uint num_devices,
              const cl_device_id *devices)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return CL_INVALID_CONTEXT;
   if (!num_devices || !devices)
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < num_devices; i++) {
      if (devices[i] != context->device)
         return CL_INVALID_DEVICE;
   }
   return CL_SUCCESS;
}

static cl_int
take_binary(cl_program program, const unsigned char *binary, size_t size)
{
   ralloc_free(program->given_binary);
   ralloc_free(program->il);
   program->given_binary = NULL;
   program->il = NULL;

   if (ccl_is_spir(binary, size)) {
      program->il = ralloc_memdup(NULL, binary, size);
      program->il_size = size;
      return program->il ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
   }

   program->given_binary = cruller_binary_load(
      NULL, program->context->device->info->target, binary, size);
   return program->given_binary ? CL_SUCCESS : CL_INVALID_BINARY;
}

cl_program
clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                          const cl_device_id *devices, const size_t *lengths,
                          const unsigned char **binaries, cl_int *statuses,
                          cl_int *error_out)
{
   cl_int error = check_devices(context, num_devices, devices);
   if (error)
      return ccl_fail(error, error_out);
   if (!lengths || !binaries)
      return ccl_fail(CL_INVALID_VALUE, error_out);

   cl_program program = ccl_program_create(context);
   if (!program)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   /* The list can only repeat the one device, so any of them will do. */
   for (unsigned i = 0; i < num_devices; i++) {
      cl_int status = lengths[i] && binaries[i]
                         ? take_binary(program, binaries[i], lengths[i])
                         : CL_INVALID_VALUE;
      if (statuses)
         statuses[i] = status;
      error = error ? error : status;
   }

   if (!error && program->given_binary)
      error = ccl_load_given_binary(program);
   if (error) {
      ccl_drop(program);
      return ccl_fail(error, error_out);
   }
   return ccl_return(program, CL_SUCCESS, error_out);
}

cl_program
clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                  const cl_device_id *devices,
                                  const char *names, cl_int *error_out)
{
   /* There are none, so every name is unknown. */
   cl_int error = check_devices(context, num_devices, devices);
   return ccl_fail(error ? error : CL_INVALID_VALUE, error_out);
}

cl_int
clRetainProgram(cl_program program)
{
   return ccl_retain(program, CCL_PROGRAM) ? CL_SUCCESS : CL_INVALID_PROGRAM;
}

cl_int
clReleaseProgram(cl_program program)
{
   return ccl_release(program, CCL_PROGRAM) ? CL_SUCCESS : CL_INVALID_PROGRAM;
}

static bool
has_spir(cl_program program)
{
   return program->il && !program->spirv;
}

static cl_int
answer_binary(cl_program program, cl_program_info name, struct ccl_query query)
{
   const struct cruller_binary *binary = ccl_program_binary(program);
   size_t size = 0;
   void *data = binary ? cruller_binary_store(NULL, binary, &size) : NULL;
   if (!binary && has_spir(program)) {
      size = program->il_size;
      data = ralloc_memdup(NULL, program->il, size);
   }
   if ((binary || has_spir(program)) && !data)
      return CL_OUT_OF_HOST_MEMORY;

   cl_int error;
   if (name == CL_PROGRAM_BINARY_SIZES) {
      error = CCL_ANSWER(query, size_t, size);
   } else {
      /* Here the application's array says where the answer goes. */
      unsigned char *destination = NULL;
      if (query.value && query.size >= sizeof(destination))
         memcpy(&destination, query.value, sizeof(destination));
      if (destination && data)
         memcpy(destination, data, size);
      error = CCL_ANSWER(query, unsigned char *, destination);
   }

   ralloc_free(data);
   return error;
}

static cl_int
answer_kernel_names(const struct cruller_program *executable,
                    struct ccl_query query)
{
   char *names = ralloc_strdup(NULL, "");
   size_t length = 0;
   bool complete = names != NULL;

   for (unsigned i = 0; complete && i < ccl_num_kernels(executable); i++) {
      complete = ralloc_asprintf_rewrite_tail(
         &names, &length, "%s%s", i ? ";" : "", executable->kernels[i].name);
   }

   cl_int error =
      complete ? ccl_answer_string(query, names) : CL_OUT_OF_HOST_MEMORY;
   ralloc_free(names);
   return error;
}

static cl_int
get_info(cl_program program, cl_program_info name, struct ccl_query query)
{
   const struct cruller_program *executable = ccl_program_executable(program);

   switch (name) {
   case CL_PROGRAM_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(program));
   case CL_PROGRAM_CONTEXT:
      return CCL_ANSWER(query, cl_context, program->context);
   case CL_PROGRAM_NUM_DEVICES:
      return CCL_ANSWER(query, cl_uint, 1);
   case CL_PROGRAM_DEVICES:
      return CCL_ANSWER(query, cl_device_id, program->context->device);
   case CL_PROGRAM_SOURCE:
      return ccl_answer_string(query, program->source);
   case CL_PROGRAM_IL:
      return ccl_answer(query, program->il,
                        program->spirv ? program->il_size : 0);
   case CL_PROGRAM_BINARY_SIZES:
   case CL_PROGRAM_BINARIES:
      return answer_binary(program, name, query);
   case CL_PROGRAM_NUM_KERNELS:
      return executable ? CCL_ANSWER(query, size_t, ccl_num_kernels(executable))
                        : CL_INVALID_PROGRAM_EXECUTABLE;
   case CL_PROGRAM_KERNEL_NAMES:
      return executable ? answer_kernel_names(executable, query)
                        : CL_INVALID_PROGRAM_EXECUTABLE;
   case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
   case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      return executable ? CCL_ANSWER(query, cl_bool, CL_FALSE)
                        : CL_INVALID_PROGRAM_EXECUTABLE;
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clGetProgramInfo(cl_program program, cl_program_info name, size_t size,
                 void *value, size_t *size_out)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return CL_INVALID_PROGRAM;

   simple_mtx_lock(&program->lock);
   cl_int error =
      get_info(program, name, (struct ccl_query){size, value, size_out});
   simple_mtx_unlock(&program->lock);
   return error;
}

static cl_int
get_build_info(cl_program program, cl_program_build_info name,
               struct ccl_query query)
{
   static const struct ccl_build none = {.status = CL_BUILD_NONE};
   const struct ccl_build *build = program->build ? program->build : &none;
   const struct cruller_binary *binary = ccl_program_binary(program);

   switch (name) {
   case CL_PROGRAM_BUILD_STATUS:
      return CCL_ANSWER(query, cl_build_status,
                        program->building ? CL_BUILD_IN_PROGRESS
                                          : build->status);
   case CL_PROGRAM_BUILD_OPTIONS:
      return ccl_answer_string(query, build->options);
   case CL_PROGRAM_BUILD_LOG:
      return ccl_answer_string(query, build->log);
   case CL_PROGRAM_BINARY_TYPE:
      return CCL_ANSWER(query, cl_program_binary_type,
                        binary ? binary->type
                        : has_spir(program)
                           ? CL_PROGRAM_BINARY_TYPE_INTERMEDIATE
                           : CL_PROGRAM_BINARY_TYPE_NONE);
   case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return CCL_ANSWER(
         query, size_t,
         binary && binary->program ? binary->program->variables_size : 0);
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clGetProgramBuildInfo(cl_program program, cl_device_id device,
                      cl_program_build_info name, size_t size, void *value,
                      size_t *size_out)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return CL_INVALID_PROGRAM;
   if (device != program->context->device)
      return CL_INVALID_DEVICE;

   simple_mtx_lock(&program->lock);
   cl_int error =
      get_build_info(program, name, (struct ccl_query){size, value, size_out});
   simple_mtx_unlock(&program->lock);
   return error;
}
