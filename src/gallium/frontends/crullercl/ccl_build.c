/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Builds, compiles and links, each as one request to the compiler by way of
 * the disk cache. They run on the caller's thread, any number at once.
 */

#include "pipe/p_context.h"
#include "util/ralloc.h"
#include "util/u_atomic.h"

#include "ccl_program.h"

typedef void(CL_CALLBACK *notify_function)(cl_program, void *);

/* The error codes, and the kind of binary, of one of the three calls. */
struct step {
   enum cruller_binary_type type;
   cl_int invalid_options, failure, no_compiler;
};

static const struct step build_step = {
   CRULLER_BINARY_EXECUTABLE, CL_INVALID_BUILD_OPTIONS,
   CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE};
static const struct step compile_step = {
   CRULLER_BINARY_OBJECT, CL_INVALID_COMPILER_OPTIONS,
   CL_COMPILE_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE};
static const struct step link_step = {
   CRULLER_BINARY_EXECUTABLE, CL_INVALID_LINKER_OPTIONS,
   CL_LINK_PROGRAM_FAILURE, CL_LINKER_NOT_AVAILABLE};

static struct disk_cache *cache;

static void
open_cache(void)
{
   cache = cruller_cache_create();
}

static cl_int
check_call(cl_context context, cl_uint num_devices, const cl_device_id *devices,
           notify_function notify, const void *data)
{
   if (!devices != !num_devices || (!notify && data))
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < num_devices; i++) {
      if (devices[i] != context->device)
         return CL_INVALID_DEVICE;
   }
   return CL_SUCCESS;
}

static void
destroy_build(struct ccl_object *object)
{
   struct ccl_build *build = (struct ccl_build *)object;
   struct pipe_context *pipe = build->context->pipe;

   ccl_drop(build->untraced);
   if (build->state)
      pipe->delete_compute_state(pipe, build->state);
   ralloc_free(build);
}

static struct ccl_build *
create_build(cl_context context)
{
   struct ccl_build *build = rzalloc(NULL, struct ccl_build);
   if (build) {
      ccl_object_init(&build->object, CCL_BUILD, destroy_build);
      build->context = context;
      build->status = CL_BUILD_NONE;
   }
   return build;
}

/* Claims the program, and gives the tree for the results. */
static cl_int
begin(cl_program program, const char *options, struct ccl_build **build_out)
{
   struct ccl_build *build = create_build(program->context);
   if (build)
      build->options = ralloc_strdup(build, options ? options : "");
   if (!build || !build->options) {
      ccl_drop(build);
      return CL_OUT_OF_HOST_MEMORY;
   }

   simple_mtx_lock(&program->lock);
   bool busy = program->building || program->num_kernels;
   struct ccl_build *previous = busy ? NULL : program->build;
   if (!busy) {
      program->building = true;
      program->build = NULL;
   }
   simple_mtx_unlock(&program->lock);

   ccl_drop(busy ? build : previous);
   *build_out = build;
   return busy ? CL_INVALID_OPERATION : CL_SUCCESS;
}

static cl_int
run_compiler(cl_program program, struct ccl_build *build,
             const struct step *step, const struct cruller_input *inputs,
             unsigned num_inputs)
{
   static once_flag once = ONCE_FLAG_INIT;
   call_once(&once, open_cache);

   const struct cruller_request request = {
      .target = program->context->device->info->target,
      .type = step->type,
      .inputs = inputs,
      .num_inputs = num_inputs,
      .options = build->options,
      .simd_widths = build->simd_widths,
      .num_simd_widths = build->num_simd_widths,
   };
   struct cruller_result result = {0};
   enum cruller_status status = cruller_build(cache, &request, build, &result);
   build->log = result.log;
   build->binary = result.binary;

   switch (status) {
   case CRULLER_SUCCESS:
      return CL_SUCCESS;
   case CRULLER_INVALID_OPTIONS:
      return step->invalid_options;
   case CRULLER_INVALID_BINARY:
      return step == &build_step ? CL_INVALID_BINARY : step->failure;
   case CRULLER_NO_COMPILER:
      return step->no_compiler;
   default:
      return step->failure;
   }
}

/* Hands an executable to the driver. */
static cl_int
load(struct ccl_build *build, const struct ccl_build *sibling)
{
   struct pipe_context *pipe = build->context->pipe;
   const struct cruller_compute_program executable = {
      .program = build->binary->program,
      .sibling = sibling ? sibling->state : NULL,
   };
   const struct pipe_compute_state state = {.ir_type = PIPE_SHADER_IR_NATIVE,
                                            .prog = &executable};

   build->state = pipe->create_compute_state(pipe, &state);
   return build->state ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

cl_int
ccl_load_given_binary(cl_program program)
{
   if (!program->given_binary->program)
      return CL_SUCCESS;

   program->build = create_build(program->context);
   if (!program->build)
      return CL_OUT_OF_HOST_MEMORY;

   program->build->binary = program->given_binary;
   return load(program->build, NULL);
}

static bool
ask_for_untraced(struct ccl_build *build,
                 const struct cruller_program *original)
{
   build->options = ralloc_strdup(build, "-untraced-buffers");
   build->simd_widths = ralloc_array(build, uint8_t, original->num_kernels);
   if (!build->options || !build->simd_widths)
      return false;

   build->num_simd_widths = original->num_kernels;
   for (unsigned i = 0; i < original->num_kernels; i++)
      build->simd_widths[i] = original->kernels[i].code.simd_width;
   return true;
}

const struct ccl_build *
ccl_untraced_build(cl_program program)
{
   struct ccl_build *original = program->build;
   struct ccl_build *build = p_atomic_read(&original->untraced);
   if (build)
      return build;

   const struct cruller_input input = {CRULLER_INPUT_BITCODE, NULL,
                                       original->binary->bitcode,
                                       original->binary->bitcode_size};
   build = create_build(program->context);

   /* Another thread may be quicker. */
   if (!build || !ask_for_untraced(build, original->binary->program) ||
       run_compiler(program, build, &build_step, &input, 1) ||
       load(build, original) ||
       p_atomic_cmpxchg_ptr(&original->untraced, NULL, build))
      ccl_drop(build);
   return p_atomic_read(&original->untraced);
}

static cl_int
end(cl_program program, struct ccl_build *build, cl_int error,
    notify_function notify, void *data)
{
   if (!error && build->binary->type == CRULLER_BINARY_EXECUTABLE)
      error = load(build, NULL);
   build->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;

   simple_mtx_lock(&program->lock);
   program->build = build;
   program->building = false;
   simple_mtx_unlock(&program->lock);

   if (notify)
      notify(program, data);
   return error;
}

static struct cruller_input
source_input(cl_program program, enum cruller_input_kind kind, const char *name)
{
   return (struct cruller_input){kind, name, program->source,
                                 program->source_size};
}

static cl_int
compile_il(cl_program program, struct ccl_build *build, const struct step *step)
{
   struct cruller_input input;

   return ccl_il_input(build, program, &input)
             ? run_compiler(program, build, step, &input, 1)
             : CL_OUT_OF_HOST_MEMORY;
}

cl_int
clBuildProgram(cl_program program, cl_uint num_devices,
               const cl_device_id *devices, const char *options,
               notify_function notify, void *data)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return CL_INVALID_PROGRAM;

   struct cruller_binary *given = program->given_binary;
   struct ccl_build *build;
   cl_int error =
      check_call(program->context, num_devices, devices, notify, data);
   if (!error && !program->source && !program->il && !given)
      error = CL_INVALID_OPERATION;
   if (!error)
      error = begin(program, options, &build);
   if (error)
      return error;

   if (given && given->program) {
      build->binary = given;
   } else if (program->il) {
      error = compile_il(program, build, &build_step);
   } else {
      struct cruller_input input =
         given ? (struct cruller_input){CRULLER_INPUT_BITCODE, NULL,
                                        given->bitcode, given->bitcode_size}
               : source_input(program, CRULLER_INPUT_SOURCE, NULL);
      error = run_compiler(program, build, &build_step, &input, 1);
   }
   return end(program, build, error, notify, data);
}

static cl_int
check_headers(cl_uint count, const cl_program *headers, const char **names)
{
   if (!headers != !count || !names != !count)
      return CL_INVALID_VALUE;

   for (unsigned i = 0; i < count; i++) {
      if (!names[i])
         return CL_INVALID_VALUE;
      if (!ccl_is(headers[i], CCL_PROGRAM))
         return CL_INVALID_PROGRAM;
      if (!headers[i]->source)
         return CL_INVALID_OPERATION;
   }
   return CL_SUCCESS;
}

cl_int
clCompileProgram(cl_program program, cl_uint num_devices,
                 const cl_device_id *devices, const char *options,
                 cl_uint num_headers, const cl_program *headers,
                 const char **names, notify_function notify, void *data)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return CL_INVALID_PROGRAM;

   struct ccl_build *build;
   cl_int error =
      check_call(program->context, num_devices, devices, notify, data);
   if (!error && !program->il)
      error = check_headers(num_headers, headers, names);
   if (!error && !program->source && !program->il)
      error = CL_INVALID_OPERATION;
   if (!error)
      error = begin(program, options, &build);
   if (error)
      return error;

   if (program->il) {
      error = compile_il(program, build, &compile_step);
      return end(program, build, error, notify, data);
   }

   struct cruller_input *inputs =
      ralloc_array(build, struct cruller_input, num_headers + 1);
   if (!inputs)
      return end(program, build, CL_OUT_OF_HOST_MEMORY, notify, data);

   inputs[0] = source_input(program, CRULLER_INPUT_SOURCE, NULL);
   for (unsigned i = 0; i < num_headers; i++)
      inputs[1 + i] = source_input(headers[i], CRULLER_INPUT_HEADER, names[i]);

   error = run_compiler(program, build, &compile_step, inputs, num_headers + 1);
   return end(program, build, error, notify, data);
}

/* Takes a copy, since another thread may compile the program again. */
static cl_int
copy_bitcode(void *mem_ctx, cl_program program, struct cruller_input *input)
{
   if (!ccl_is(program, CCL_PROGRAM))
      return CL_INVALID_PROGRAM;

   cl_int error = CL_INVALID_OPERATION;
   simple_mtx_lock(&program->lock);
   const struct cruller_binary *binary = ccl_program_binary(program);
   if (binary && binary->type != CRULLER_BINARY_EXECUTABLE) {
      *input = (struct cruller_input){
         .kind = CRULLER_INPUT_BITCODE,
         .data = ralloc_memdup(mem_ctx, binary->bitcode, binary->bitcode_size),
         .size = binary->bitcode_size,
      };
      error = input->data ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
   }
   simple_mtx_unlock(&program->lock);
   return error;
}

cl_program
clLinkProgram(cl_context context, cl_uint num_devices,
              const cl_device_id *devices, const char *options,
              cl_uint num_inputs, const cl_program *programs,
              notify_function notify, void *data, cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);

   cl_int error = check_call(context, num_devices, devices, notify, data);
   if (!error && (!num_inputs || !programs))
      error = CL_INVALID_VALUE;
   if (error)
      return ccl_fail(error, error_out);

   struct cruller_input *inputs =
      ralloc_array(NULL, struct cruller_input, num_inputs);
   cl_program program = ccl_program_create(context);
   struct ccl_build *build;

   error = inputs && program ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
   for (unsigned i = 0; !error && i < num_inputs; i++)
      error = copy_bitcode(inputs, programs[i], &inputs[i]);
   if (!error)
      error = begin(program, options, &build);
   if (!error) {
      /* A link that fails leaves a program, for the sake of its log. */
      error = run_compiler(program, build, &link_step, inputs, num_inputs);
      bool kept = !error || error == CL_LINK_PROGRAM_FAILURE;
      error = end(program, build, error, kept ? notify : NULL, data);
   }
   ralloc_free(inputs);

   if (error && error != CL_LINK_PROGRAM_FAILURE) {
      ccl_drop(program);
      program = NULL;
   }
   return ccl_return(program, error, error_out);
}
