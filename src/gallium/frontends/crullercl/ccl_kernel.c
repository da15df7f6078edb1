/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Kernels: their lifetime, their arguments and what they tell. */

#include <stdlib.h>
#include <string.h>

#include "util/u_math.h"

#include "ccl_memory.h"
#include "ccl_program.h"
#include "ccl_sharing.h"
#include "ccl_svm.h"

static void
destroy_kernel(struct ccl_object *object)
{
   cl_kernel kernel = (cl_kernel)object;
   cl_program program = kernel->program;

   simple_mtx_lock(&program->lock);
   program->num_kernels--;
   simple_mtx_unlock(&program->lock);

   simple_mtx_destroy(&kernel->lock);
   ccl_drop(program);
   free(kernel);
}

static size_t
arguments_size(const struct cruller_kernel *info)
{
   return info->num_args * sizeof(struct ccl_argument) + info->input_size;
}

/* With the program's lock. */
static cl_kernel
create_kernel(cl_program program, unsigned index)
{
   const struct cruller_kernel *info =
      &ccl_program_executable(program)->kernels[index];
   cl_kernel kernel = calloc(1, sizeof(*kernel) + arguments_size(info));
   if (!kernel)
      return NULL;

   ccl_object_init(&kernel->object, CCL_KERNEL, destroy_kernel);
   kernel->program = ccl_hold(program);
   kernel->info = info;
   kernel->index = index;
   kernel->max_group_size =
      MIN2(cruller_max_group_size(program->context->device->screen, info),
           CRULLER_MAX_GROUP_SIZE);
   kernel->values = (uint8_t *)&kernel->arguments[info->num_args];
   simple_mtx_init(&kernel->lock, mtx_plain);
   program->num_kernels++;
   return kernel;
}

cl_kernel
clCreateKernel(cl_program program, const char *name, cl_int *error_out)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return ccl_fail(CL_INVALID_PROGRAM, error_out);

   simple_mtx_lock(&program->lock);
   const struct cruller_program *executable = ccl_program_executable(program);
   cl_kernel kernel = NULL;
   cl_int error = !executable ? CL_INVALID_PROGRAM_EXECUTABLE
                  : !name     ? CL_INVALID_VALUE
                              : CL_INVALID_KERNEL_NAME;

   for (unsigned i = 0; executable && name && i < ccl_num_kernels(executable);
        i++) {
      if (strcmp(executable->kernels[i].name, name) == 0) {
         kernel = create_kernel(program, i);
         error = kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
         break;
      }
   }
   simple_mtx_unlock(&program->lock);
   return ccl_return(kernel, error, error_out);
}

cl_int
clCreateKernelsInProgram(cl_program program, cl_uint num_entries,
                         cl_kernel *entries, cl_uint *count_out)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return CL_INVALID_PROGRAM;

   simple_mtx_lock(&program->lock);
   const struct cruller_program *executable = ccl_program_executable(program);
   unsigned count = executable ? ccl_num_kernels(executable) : 0, made = 0;
   cl_int error = !executable ? CL_INVALID_PROGRAM_EXECUTABLE
                  : entries && num_entries < count ? CL_INVALID_VALUE
                                                   : CL_SUCCESS;

   for (; !error && entries && made < count; made++) {
      entries[made] = create_kernel(program, made);
      if (!entries[made])
         error = CL_OUT_OF_HOST_MEMORY;
   }
   simple_mtx_unlock(&program->lock);

   for (unsigned i = 0; error && i < made; i++)
      ccl_drop(entries[i]);
   if (!error && count_out)
      *count_out = count;
   return error;
}

cl_kernel
clCloneKernel(cl_kernel kernel, cl_int *error_out)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return ccl_fail(CL_INVALID_KERNEL, error_out);

   simple_mtx_lock(&kernel->program->lock);
   cl_kernel clone = create_kernel(kernel->program, kernel->index);
   simple_mtx_unlock(&kernel->program->lock);
   if (!clone)
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);

   simple_mtx_lock(&kernel->lock);
   memcpy(clone->arguments, kernel->arguments, arguments_size(kernel->info));
   clone->reaches_svm = kernel->reaches_svm;
   simple_mtx_unlock(&kernel->lock);
   return ccl_return(clone, CL_SUCCESS, error_out);
}

cl_int
clRetainKernel(cl_kernel kernel)
{
   return ccl_retain(kernel, CCL_KERNEL) ? CL_SUCCESS : CL_INVALID_KERNEL;
}

cl_int
clReleaseKernel(cl_kernel kernel)
{
   return ccl_release(kernel, CCL_KERNEL) ? CL_SUCCESS : CL_INVALID_KERNEL;
}

static cl_int
check_image(const struct cruller_arg *arg, cl_mem image)
{
   static const cl_mem_object_type types[] = {
      [CRULLER_IMAGE_1D] = CL_MEM_OBJECT_IMAGE1D,
      [CRULLER_IMAGE_1D_ARRAY] = CL_MEM_OBJECT_IMAGE1D_ARRAY,
      [CRULLER_IMAGE_1D_BUFFER] = CL_MEM_OBJECT_IMAGE1D_BUFFER,
      [CRULLER_IMAGE_2D] = CL_MEM_OBJECT_IMAGE2D,
      [CRULLER_IMAGE_2D_ARRAY] = CL_MEM_OBJECT_IMAGE2D_ARRAY,
      [CRULLER_IMAGE_2D_DEPTH] = CL_MEM_OBJECT_IMAGE2D,
      [CRULLER_IMAGE_2D_ARRAY_DEPTH] = CL_MEM_OBJECT_IMAGE2D_ARRAY,
      [CRULLER_IMAGE_3D] = CL_MEM_OBJECT_IMAGE3D,
   };

   if (!ccl_is_image(image))
      return CL_INVALID_MEM_OBJECT;
   if (image->type != types[arg->image_type] ||
       (image->flags & CL_MEM_NO_ACCESS_INTEL) ||
       ((arg->access & CRULLER_ACCESS_READ) &&
        (image->flags & CL_MEM_WRITE_ONLY)) ||
       ((arg->access & CRULLER_ACCESS_WRITE) &&
        ((image->flags & CL_MEM_READ_ONLY) || ccl_is_planar(image))))
      return CL_INVALID_ARG_VALUE;

   return arg->access == (CRULLER_ACCESS_READ | CRULLER_ACCESS_WRITE) &&
                !cruller_is_linear(image->resource)
             ? CL_INVALID_ARG_VALUE
             : CL_SUCCESS;
}

static bool
takes_buffer(const struct cruller_arg *arg)
{
   return (arg->kind == CRULLER_ARG_GLOBAL && !arg->pipe_access) ||
          arg->kind == CRULLER_ARG_CONSTANT;
}

static cl_int
check_memory(const struct cruller_arg *arg, cl_mem memory)
{
   if (arg->kind == CRULLER_ARG_IMAGE)
      return check_image(arg, memory);

   return (arg->pipe_access ? ccl_is_pipe(memory) : ccl_is_buffer(memory))
             ? CL_SUCCESS
             : CL_INVALID_MEM_OBJECT;
}

static cl_int
convert_argument(cl_context context, const struct cruller_arg *arg, size_t size,
                 const void *value, struct ccl_argument *argument)
{
   if (arg->kind == CRULLER_ARG_LOCAL) {
      argument->local_size = size;
      return value   ? CL_INVALID_ARG_VALUE
             : !size ? CL_INVALID_ARG_SIZE
                     : CL_SUCCESS;
   }

   bool is_buffer = takes_buffer(arg);
   if (!value && !is_buffer && arg->kind != CRULLER_ARG_SAMPLER)
      return CL_INVALID_ARG_VALUE;
   if (size != (arg->kind == CRULLER_ARG_VALUE ? arg->size : sizeof(void *)))
      return CL_INVALID_ARG_SIZE;
   if (arg->kind == CRULLER_ARG_VALUE)
      return CL_SUCCESS;

   struct ccl_registry *registry = &context->arguments;
   void *handle = NULL;
   if (value)
      memcpy(&handle, value, sizeof(handle));

   if (arg->kind == CRULLER_ARG_SAMPLER) {
      cl_sampler sampler = ccl_registry_find(registry, handle, CCL_SAMPLER);
      if (!sampler)
         return CL_INVALID_SAMPLER;
      argument->sampler = ccl_sampler_flags(sampler);
      ccl_drop(sampler);
      return CL_SUCCESS;
   }

   if (arg->kind == CRULLER_ARG_QUEUE) {
      struct ccl_device_queue *queue =
         ccl_registry_find(registry, handle, CCL_DEVICE_QUEUE);
      if (!queue)
         return CL_INVALID_DEVICE_QUEUE;
      argument->queue = queue->name;
      ccl_drop(queue);
      return CL_SUCCESS;
   }

   if (is_buffer && !handle)
      return CL_SUCCESS;

   cl_mem memory = ccl_registry_find(registry, handle, CCL_MEMORY);
   if (!memory)
      return CL_INVALID_MEM_OBJECT;

   const cl_int error = check_memory(arg, memory);
   argument->memory = memory;
   argument->serial = memory->serial;
   ccl_drop(memory);
   return error;
}

cl_int
clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   if (index >= kernel->info->num_args)
      return CL_INVALID_ARG_INDEX;

   const struct cruller_arg *arg = &kernel->info->args[index];
   struct ccl_argument argument = {.is_set = true};
   cl_int error =
      convert_argument(kernel->program->context, arg, size, value, &argument);
   if (error)
      return error;

   simple_mtx_lock(&kernel->lock);
   kernel->arguments[index] = argument;
   if (arg->kind == CRULLER_ARG_VALUE)
      memcpy(kernel->values + arg->offset, value, size);
   simple_mtx_unlock(&kernel->lock);
   return CL_SUCCESS;
}

static cl_int
check_svm_kernel(cl_kernel kernel)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   return ccl_svm_capabilities(kernel->program->context->device)
             ? CL_SUCCESS
             : CL_INVALID_OPERATION;
}

cl_int
clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
   cl_int error = check_svm_kernel(kernel);
   if (error)
      return error;
   if (index >= kernel->info->num_args)
      return CL_INVALID_ARG_INDEX;

   cl_mem allocation = ccl_svm_find(kernel->program->context, pointer);
   ccl_drop(allocation);
   if (!takes_buffer(&kernel->info->args[index]) || (pointer && !allocation))
      return CL_INVALID_ARG_VALUE;

   simple_mtx_lock(&kernel->lock);
   kernel->arguments[index] = (struct ccl_argument){
      .is_set = true, .is_svm = pointer != NULL, .svm_pointer = pointer};
   simple_mtx_unlock(&kernel->lock);
   return CL_SUCCESS;
}

cl_int
clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                    const void *value)
{
   cl_int error = check_svm_kernel(kernel);
   if (error)
      return error;

   if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && value &&
       size == sizeof(cl_bool))
      return *(const cl_bool *)value ? CL_INVALID_OPERATION : CL_SUCCESS;
   if (name != CL_KERNEL_EXEC_INFO_SVM_PTRS || (size && !value) ||
       size % sizeof(void *))
      return CL_INVALID_VALUE;

   simple_mtx_lock(&kernel->lock);
   kernel->reaches_svm = size != 0;
   simple_mtx_unlock(&kernel->lock);
   return CL_SUCCESS;
}

uint64_t
ccl_kernel_local_size(cl_kernel kernel)
{
   uint64_t size = kernel->info->static_local_size;

   for (unsigned i = 0; i < kernel->info->num_args; i++) {
      const struct cruller_arg *arg = &kernel->info->args[i];
      if (arg->kind == CRULLER_ARG_LOCAL && kernel->arguments[i].is_set) {
         size = align64(size, MAX2(arg->alignment, CRULLER_LOCAL_ALIGNMENT)) +
                MIN2(kernel->arguments[i].local_size, UINT32_MAX);
      }
   }
   return size;
}

cl_int
clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value,
                size_t *size_out)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_KERNEL_FUNCTION_NAME:
      return ccl_answer_string(query, kernel->info->name);
   case CL_KERNEL_NUM_ARGS:
      return CCL_ANSWER(query, cl_uint, kernel->info->num_args);
   case CL_KERNEL_REFERENCE_COUNT:
      return CCL_ANSWER(query, cl_uint, ccl_reference_count(kernel));
   case CL_KERNEL_CONTEXT:
      return CCL_ANSWER(query, cl_context, kernel->program->context);
   case CL_KERNEL_PROGRAM:
      return CCL_ANSWER(query, cl_program, kernel->program);
   case CL_KERNEL_ATTRIBUTES:
      return ccl_answer_string(query, kernel->info->attributes);
   default:
      return CL_INVALID_VALUE;
   }
}

cl_int
clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                         cl_kernel_work_group_info name, size_t size,
                         void *value, size_t *size_out)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   if (device && device != kernel->program->context->device)
      return CL_INVALID_DEVICE;

   const struct cruller_code *code = &kernel->info->code;
   const uint32_t *required = kernel->info->required_group_size;
   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_KERNEL_WORK_GROUP_SIZE:
      return CCL_ANSWER(query, size_t, kernel->max_group_size);
   case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: {
      const size_t sizes[] = {required[0], required[1], required[2]};
      return ccl_answer(query, sizes, sizeof(sizes));
   }
   case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return CCL_ANSWER(query, size_t, code->simd_width);
   case CL_KERNEL_LOCAL_MEM_SIZE: {
      simple_mtx_lock(&kernel->lock);
      uint64_t local_size = ccl_kernel_local_size(kernel);
      simple_mtx_unlock(&kernel->lock);
      return CCL_ANSWER(query, cl_ulong, local_size);
   }
   case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
      return CCL_ANSWER(query, cl_ulong, code->scratch_size);
   case CL_KERNEL_PRIVATE_MEM_SIZE:
      return CCL_ANSWER(query, cl_ulong,
                        (code->scratch_size + code->private_size) /
                           code->simd_width);
   default:
      return CL_INVALID_VALUE;
   }
}

static cl_kernel_arg_address_qualifier
address_qualifier(const struct cruller_arg *arg)
{
   switch (arg->kind) {
   case CRULLER_ARG_GLOBAL:
   case CRULLER_ARG_IMAGE:
      return CL_KERNEL_ARG_ADDRESS_GLOBAL;
   case CRULLER_ARG_CONSTANT:
      return CL_KERNEL_ARG_ADDRESS_CONSTANT;
   case CRULLER_ARG_LOCAL:
      return CL_KERNEL_ARG_ADDRESS_LOCAL;
   default:
      return CL_KERNEL_ARG_ADDRESS_PRIVATE;
   }
}

static cl_kernel_arg_access_qualifier
access_qualifier(const struct cruller_arg *arg)
{
   static const cl_kernel_arg_access_qualifier qualifiers[] = {
      CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_READ_ONLY,
      CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE};
   unsigned access = arg->access & (CRULLER_ACCESS_READ | CRULLER_ACCESS_WRITE);
   return qualifiers[arg->kind == CRULLER_ARG_IMAGE
                        ? access
                        : arg->pipe_access % ARRAY_SIZE(qualifiers)];
}

static cl_kernel_arg_type_qualifier
type_qualifier(const struct cruller_arg *arg)
{
   const char *words = arg->type_qualifiers ? arg->type_qualifiers : "";
   return (strstr(words, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
          (strstr(words, "pipe") ? CL_KERNEL_ARG_TYPE_PIPE : 0) |
          (strstr(words, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
          (strstr(words, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

cl_int
clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                   size_t size, void *value, size_t *size_out)
{
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   if (index >= kernel->info->num_args)
      return CL_INVALID_ARG_INDEX;

   const struct cruller_arg *arg = &kernel->info->args[index];
   if (!arg->name)
      return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;

   struct ccl_query query = {size, value, size_out};
   switch (name) {
   case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return CCL_ANSWER(query, cl_uint, address_qualifier(arg));
   case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return CCL_ANSWER(query, cl_uint, access_qualifier(arg));
   case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return CCL_ANSWER(query, cl_bitfield, type_qualifier(arg));
   case CL_KERNEL_ARG_TYPE_NAME:
      return ccl_answer_string(query, arg->type_name);
   case CL_KERNEL_ARG_NAME:
      return ccl_answer_string(query, arg->name);
   default:
      return CL_INVALID_VALUE;
   }
}
