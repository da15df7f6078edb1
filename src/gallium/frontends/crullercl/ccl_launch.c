/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Checks an NDRange, takes a copy of the arguments, and launches the kernel. */

#include <string.h>

#include "util/u_inlines.h"

#include "ccl_group_size.h"
#include "ccl_memory.h"
#include "ccl_program.h"
#include "ccl_sharing.h"
#include "ccl_svm.h"
#include "cruller_printf.h"

/* Bounds the memory that a queue's launches hold for printing and enqueueing.
 */
#define BUFFER_WEIGHT 64

struct range {
   unsigned dimensions;
   uint32_t offset[3], global[3], local[3];
};

struct launch {
   struct ccl_command command;
   const struct ccl_build *build;
   unsigned kernel_index;
   struct range range;

   struct pipe_resource *printf_buffer;
   uint32_t *printed;

   /* Of cruller_launch_arg, with a reference to each resource. */
   struct util_dynarray indirect;
   bool points_into_buffers;

   /* If the kernel enqueues. */
   struct ccl_family family;

   /* The values that these point to follow them. */
   union cruller_launch_arg args[];
};

static bool
is_empty(const struct range *range)
{
   return !range->global[0] || !range->global[1] || !range->global[2];
}

/* IDs have 32 bits on the GPU. */
static cl_int
check_global(cl_uint dimensions, const size_t *offset, const size_t *global,
             struct range *range)
{
   if (dimensions < 1 || dimensions > 3)
      return CL_INVALID_WORK_DIMENSION;

   *range = (struct range){dimensions, .global = {1, 1, 1}, .local = {1, 1, 1}};
   for (unsigned i = 0; i < dimensions; i++) {
      size_t size = global ? global[i] : 0;
      if (size > UINT32_MAX)
         return CL_INVALID_GLOBAL_WORK_SIZE;
      if (offset && offset[i] > UINT32_MAX - size)
         return CL_INVALID_GLOBAL_OFFSET;

      range->global[i] = size;
      range->offset[i] = offset ? offset[i] : 0;
   }
   return CL_SUCCESS;
}

static void
choose_local(cl_kernel kernel, bool uniform, struct range *range)
{
   const struct cruller_kernel *info = kernel->info;
   const struct ccl_group_limits limits = {
      .max_size = kernel->max_group_size,
      .simd_width = info->code.simd_width,
      .min_groups = kernel->program->context->device->info->subslice_count,
      .uniform = uniform,
   };

   if (info->required_group_size[0])
      memcpy(range->local, info->required_group_size, sizeof(range->local));
   else
      ccl_choose_group_size(limits, range->global, range->local);
}

static bool
needs_uniform_choice(cl_kernel kernel)
{
   return kernel->info->uniform_groups_only && !kernel->info->ignores_groups;
}

static cl_int
check_local(cl_kernel kernel, const size_t *local, struct range *range)
{
   const uint32_t *required = kernel->info->required_group_size;

   if (!local) {
      choose_local(kernel, needs_uniform_choice(kernel), range);
      if (!required[0])
         return CL_SUCCESS;
   }

   size_t total = 1;
   for (unsigned i = 0; local && i < range->dimensions; i++) {
      if (local[i] > CRULLER_MAX_GROUP_SIZE)
         return CL_INVALID_WORK_ITEM_SIZE;
      range->local[i] = local[i];
   }

   for (unsigned i = 0; i < 3; i++) {
      uint32_t size = range->local[i];
      if (!size || (required[0] && size != required[i]) ||
          (kernel->info->uniform_groups_only && range->global[i] % size))
         return CL_INVALID_WORK_GROUP_SIZE;
      total *= size;
   }
   return total <= kernel->max_group_size ? CL_SUCCESS
                                          : CL_INVALID_WORK_GROUP_SIZE;
}

/* With the kernel's lock. */
static cl_int
check_arguments(cl_kernel kernel)
{
   for (unsigned i = 0; i < kernel->info->num_args; i++) {
      if (!kernel->arguments[i].is_set)
         return CL_INVALID_KERNEL_ARGS;
   }
   return ccl_kernel_local_size(kernel) > CRULLER_MAX_LOCAL_BYTES
             ? CL_OUT_OF_RESOURCES
             : CL_SUCCESS;
}

/* All of an allocation's last cache line is its own. */
static union cruller_launch_arg
buffer_arg(cl_mem buffer, size_t offset)
{
   const size_t size = buffer->is_svm ? buffer->resource->width0 : buffer->size;

   return (union cruller_launch_arg){
      .buffer = {buffer->resource, buffer->offset + offset, size - offset},
   };
}

static bool
add_indirect(struct launch *launch, cl_mem buffer)
{
   union cruller_launch_arg *arg =
      util_dynarray_grow(&launch->indirect, union cruller_launch_arg, 1);

   if (arg) {
      *arg = buffer_arg(buffer, 0);
      pipe_reference(NULL, &buffer->resource->reference);
   }
   return arg != NULL;
}

static cl_int
add_all_svm(struct launch *launch, cl_context context)
{
   bool added = true;

   mtx_lock(&context->lock);
   rb_tree_foreach(struct _cl_mem, buffer, &context->svm_allocations, svm_node)
      added &= add_indirect(launch, buffer);
   mtx_unlock(&context->lock);
   return added ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* NULL if the application has released it since it set the argument. */
static cl_mem
hold_memory(struct launch *launch, cl_kernel kernel, unsigned index)
{
   const struct ccl_argument *argument = &kernel->arguments[index];
   cl_context context = kernel->program->context;
   cl_mem memory =
      argument->is_svm
         ? ccl_svm_find(context, argument->svm_pointer)
         : ccl_registry_find(&context->arguments, argument->memory, CCL_MEMORY);

   ccl_command_adopt(&launch->command, memory);
   return memory && (argument->is_svm || memory->serial == argument->serial)
             ? memory
             : NULL;
}

static cl_int
copy_buffer(struct launch *launch, cl_kernel kernel, unsigned index)
{
   const struct ccl_argument *argument = &kernel->arguments[index];
   if (!argument->is_svm && !argument->memory)
      return CL_SUCCESS;

   cl_mem buffer = hold_memory(launch, kernel, index);
   if (!buffer)
      return CL_INVALID_KERNEL_ARGS;

   const size_t offset =
      argument->is_svm ? ccl_svm_offset(buffer, argument->svm_pointer) : 0;
   launch->args[index] = buffer_arg(buffer, offset);
   launch->points_into_buffers |= offset != 0;

   /* Blocks capture pointers. */
   return !kernel->info->enqueues || add_indirect(launch, buffer)
             ? CL_SUCCESS
             : CL_OUT_OF_HOST_MEMORY;
}

static cl_int
copy_image(struct launch *launch, cl_kernel kernel, unsigned index)
{
   cl_mem image = hold_memory(launch, kernel, index);
   if (!image)
      return CL_INVALID_KERNEL_ARGS;

   launch->args[index].image = ccl_image_view(image);
   return ccl_check_acquired(image);
}

/* With the kernel's lock. */
static cl_int
copy_arguments(struct launch *launch, cl_kernel kernel)
{
   const struct cruller_kernel *info = kernel->info;
   uint8_t *values = (uint8_t *)&launch->args[info->num_args];
   cl_int error = CL_SUCCESS;

   memcpy(values, kernel->values, info->input_size);
   for (unsigned i = 0; !error && i < info->num_args; i++) {
      const struct ccl_argument *argument = &kernel->arguments[i];
      union cruller_launch_arg *arg = &launch->args[i];

      switch (info->args[i].kind) {
      case CRULLER_ARG_VALUE:
         arg->value = values + info->args[i].offset;
         break;
      case CRULLER_ARG_GLOBAL:
      case CRULLER_ARG_CONSTANT:
         error = copy_buffer(launch, kernel, i);
         break;
      case CRULLER_ARG_LOCAL:
         arg->local_size = argument->local_size;
         break;
      case CRULLER_ARG_IMAGE:
         error = copy_image(launch, kernel, i);
         break;
      case CRULLER_ARG_SAMPLER:
         arg->sampler = argument->sampler;
         break;
      case CRULLER_ARG_QUEUE:
         arg->queue = argument->queue.number;
         ccl_family_add_queue(&launch->family, argument->queue);
         break;
      }
   }

   return !error && kernel->reaches_svm
             ? add_all_svm(launch, kernel->program->context)
             : error;
}

static struct cruller_launch
launch_input(const struct launch *launch)
{
   return (struct cruller_launch){
      .args = launch->args,
      .printf_buffer = launch->printf_buffer,
      .indirect = launch->indirect.data,
      .num_indirect = util_dynarray_num_elements(&launch->indirect,
                                                 union cruller_launch_arg),
      .queue_memory = launch->family.resource,
   };
}

static void
submit_launch(struct ccl_command *command, struct pipe_context *pipe)
{
   const struct launch *launch = (struct launch *)command;
   const struct range *range = &launch->range;
   struct cruller_launch input = launch_input(launch);
   struct pipe_grid_info grid = {
      .pc = launch->kernel_index,
      .input = &input,
      .work_dim = range->dimensions,
   };

   for (unsigned i = 0; i < 3; i++) {
      input.global_offset[i] = range->offset[i];
      grid.block[i] = range->local[i];
      grid.last_block[i] = range->global[i] % range->local[i];
      grid.grid[i] = DIV_ROUND_UP((uint64_t)range->global[i], range->local[i]);
   }

   /* Until now its pages have taken no memory. */
   if (launch->printed)
      memset(launch->printed, 0, launch->printf_buffer->width0);

   pipe->bind_compute_state(pipe, launch->build->state);
   pipe->launch_grid(pipe, &grid);
   pipe->bind_compute_state(pipe, NULL);
}

static void
finish_launch(struct ccl_command *command)
{
   const struct launch *launch = (struct launch *)command;

   if (launch->family.resource) {
      const struct cruller_launch input = launch_input(launch);
      command->failure = ccl_family_run(&launch->family, &input);
   }

   if (launch->printf_buffer) {
      cruller_printf(stdout, launch->build->binary->program, launch->printed,
                     launch->printf_buffer->width0);
      if (launch->printed[0] >= CCL_PRINTF_BUFFER_SIZE) {
         ccl_context_report(launch->build->context,
                            "A kernel's further output is lost: "
                            "CL_DEVICE_PRINTF_BUFFER_SIZE is %d",
                            CCL_PRINTF_BUFFER_SIZE);
      }
   }
}

static void
destroy_launch(struct ccl_command *command)
{
   struct launch *launch = (struct launch *)command;

   util_dynarray_foreach(&launch->indirect, union cruller_launch_arg, arg)
      pipe_resource_reference(&arg->buffer.resource, NULL);
   util_dynarray_fini(&launch->indirect);
   pipe_resource_reference(&launch->family.resource, NULL);
   pipe_resource_reference(&launch->printf_buffer, NULL);
}

/* Each launch has its own, which is printed when that launch has ended. */
static cl_int
add_printf_buffer(struct launch *launch, cl_context context)
{
   struct pipe_screen *screen = context->device->screen;
   struct pipe_resource template =
      ccl_buffer_template(sizeof(uint32_t) + CCL_PRINTF_BUFFER_SIZE);

   launch->command.extra_weight = BUFFER_WEIGHT;
   launch->printf_buffer = screen->resource_create(screen, &template);
   if (!launch->printf_buffer)
      return CL_OUT_OF_RESOURCES;

   launch->printed = ccl_resource_address(context, launch->printf_buffer);
   return launch->printed ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

/* Adds what only some kernels need. */
static cl_int
prepare_launch(struct launch *launch, cl_kernel kernel)
{
   cl_context context = kernel->program->context;
   bool prints = kernel->info->uses_printf;

   if (launch->points_into_buffers)
      launch->build = ccl_untraced_build(kernel->program);
   if (!launch->build)
      return CL_OUT_OF_RESOURCES;

   /* The driver would lose the queue over it. */
   const struct cruller_program *program = launch->build->binary->program;
   const char *limit = cruller_exceeded_limit(context->device->screen,
                                              &program->kernels[kernel->index]);
   if (limit) {
      ccl_context_report(context, "The kernel %.256s cannot run: %s",
                         kernel->info->name, limit);
      return CL_OUT_OF_RESOURCES;
   }

   if (kernel->info->enqueues) {
      launch->command.goes_on_in_finish = true;
      launch->command.extra_weight = BUFFER_WEIGHT;
      launch->family.context = context;
      launch->family.program = program;
      launch->family.state = launch->build->state;
      if (!ccl_family_allocate(&launch->family))
         return CL_OUT_OF_RESOURCES;

      for (unsigned i = ccl_num_kernels(program); i < program->num_kernels; i++)
         prints |= program->kernels[i].uses_printf;
   }

   return prints ? add_printf_buffer(launch, context) : CL_SUCCESS;
}

static cl_int
enqueue_kernel(struct ccl_enqueue enqueue, cl_kernel kernel, cl_uint dimensions,
               const size_t *offset, const size_t *global, const size_t *local)
{
   cl_int error = ccl_check_enqueue(&enqueue);
   if (error)
      return error;
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   if (kernel->program->context != enqueue.queue->context)
      return CL_INVALID_CONTEXT;

   struct range range;
   error = check_global(dimensions, offset, global, &range);
   if (!error && !is_empty(&range))
      error = check_local(kernel, local, &range);
   if (error)
      return error;

   const struct cruller_kernel *info = kernel->info;
   struct launch *launch = ccl_command_create(
      sizeof(*launch) + info->num_args * sizeof(launch->args[0]) +
         info->input_size,
      info->num_args + 2);
   if (!launch)
      return CL_OUT_OF_HOST_MEMORY;
   launch->command.submit = submit_launch;
   launch->command.finish = finish_launch;
   launch->command.destroy = destroy_launch;
   launch->build = ccl_command_hold(&launch->command, kernel->program->build);
   ccl_command_hold(&launch->command, kernel->program);
   launch->kernel_index = kernel->index;
   launch->range = range;

   simple_mtx_lock(&kernel->lock);
   error = check_arguments(kernel);
   const bool lacks_local_memory = error == CL_OUT_OF_RESOURCES;
   if (!error)
      error = copy_arguments(launch, kernel);
   simple_mtx_unlock(&kernel->lock);

   if (lacks_local_memory) {
      ccl_context_report(kernel->program->context,
                         "The kernel %.256s needs too much local memory: "
                         "CL_DEVICE_LOCAL_MEM_SIZE is %u",
                         kernel->info->name, CRULLER_MAX_LOCAL_BYTES);
   }
   if (!error)
      error = prepare_launch(launch, kernel);
   if (!error && !is_empty(&range))
      return ccl_enqueue(&enqueue, &launch->command);

   ccl_command_destroy(&launch->command);
   return error ? error : ccl_enqueue(&enqueue, NULL);
}

cl_int
clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                       cl_uint dimensions, const size_t *offset,
                       const size_t *global, const size_t *local,
                       cl_uint num_events, const cl_event *events,
                       cl_event *event_out)
{
   return enqueue_kernel((struct ccl_enqueue){queue, CL_COMMAND_NDRANGE_KERNEL,
                                              num_events, events, event_out},
                         kernel, dimensions, offset, global, local);
}

cl_int
clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint num_events,
              const cl_event *events, cl_event *event_out)
{
   const size_t one = 1;
   return enqueue_kernel((struct ccl_enqueue){queue, CL_COMMAND_TASK,
                                              num_events, events, event_out},
                         kernel, 1, NULL, &one, &one);
}

cl_int
clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue, cl_kernel kernel,
                                     cl_uint dimensions, const size_t *offset,
                                     const size_t *global, size_t *local)
{
   if (!ccl_is(queue, CCL_QUEUE))
      return CL_INVALID_COMMAND_QUEUE;
   if (!ccl_is(kernel, CCL_KERNEL))
      return CL_INVALID_KERNEL;
   if (kernel->program->context != queue->context)
      return CL_INVALID_CONTEXT;

   struct range range;
   cl_int error = check_global(dimensions, offset, global, &range);
   if (error)
      return error;
   if (is_empty(&range))
      return CL_INVALID_GLOBAL_WORK_SIZE;
   if (!local)
      return CL_INVALID_VALUE;

   simple_mtx_lock(&kernel->lock);
   error = check_arguments(kernel);
   simple_mtx_unlock(&kernel->lock);
   if (error)
      return error;

   /* The answer must be one that the application may pass back. */
   choose_local(kernel, kernel->info->uniform_groups_only, &range);
   for (unsigned i = 0; i < dimensions; i++)
      local[i] = range.local[i];
   return CL_SUCCESS;
}
