/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The program object: plain data that says all there is to know about running
 * a program's kernels. It is one ralloc tree, rooted at the cruller_program.
 *
 * For each dispatch the driver fills an "input block": struct cruller_sysvals,
 * then a slot for each argument. A thread starts with these registers:
 *
 *    r0            the hardware's header
 *    push          cruller_code::push, padded to whole registers
 *    local IDs     for each dimension in local_id_mask, 16 bits a lane, padded
 *                  to whole registers; lanes count through X, then Y, then Z
 */

#pragma once

#include <stddef.h>

#include "cruller/target.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The binding table's indices from here up have other meanings. */
#define CRULLER_MAX_BINDINGS 240

/* A message without a header has four bits for the sampler. */
#define CRULLER_MAX_SAMPLERS 16

/* Offset plus size stays below 2^32 in each dimension, so IDs have 32 bits. */
struct cruller_sysvals {
   uint64_t constants_address;
   uint64_t printf_address;

   /* Of the struct cruller_queue_memory in which it enqueues. */
   uint64_t queue_address;

   uint32_t printf_size;

   /* Of the whole NDRange. */
   uint32_t work_dim;
   uint32_t global_offset[3];
   uint32_t global_size[3];
   uint32_t enqueued_local_size[3];
   uint32_t num_groups[3];

   /* Of this dispatch, which may be a part of it. The hardware's group IDs
    * start from zero each time.
    */
   uint32_t local_size[3];
   uint32_t first_group_id[3];
   uint32_t first_global_id[3];

   /* Names this launch as the parent of what it enqueues. */
   uint32_t launch_id;
};

struct cruller_image_info {
   uint32_t width, height, depth, array_size;

   /* cl_channel_order and cl_channel_type. */
   uint32_t channel_order, channel_data_type;

   /* In bytes. The driver fills these in. */
   uint32_t row_pitch, slice_pitch;
};

/* Each comment gives what the argument's slot holds. */
enum cruller_arg_kind {
   /* Its own bytes. */
   CRULLER_ARG_VALUE,

   /* A 64-bit GPU address, dword-aligned, or zero for NULL. */
   CRULLER_ARG_GLOBAL,
   CRULLER_ARG_CONSTANT,

   /* A 32-bit offset into SLM, at or past static_local_size. */
   CRULLER_ARG_LOCAL,

   /* A struct cruller_image_info. */
   CRULLER_ARG_IMAGE,

   /* 32 bits: the CLK_* flags of OpenCL C. */
   CRULLER_ARG_SAMPLER,

   /* 32 bits: a queue_t. */
   CRULLER_ARG_QUEUE,
};

enum cruller_image_type {
   CRULLER_IMAGE_1D,
   CRULLER_IMAGE_1D_ARRAY,
   CRULLER_IMAGE_1D_BUFFER,
   CRULLER_IMAGE_2D,
   CRULLER_IMAGE_2D_ARRAY,
   CRULLER_IMAGE_2D_DEPTH,
   CRULLER_IMAGE_2D_ARRAY_DEPTH,
   CRULLER_IMAGE_3D,
};

enum cruller_access {
   CRULLER_ACCESS_READ = 1 << 0,
   CRULLER_ACCESS_WRITE = 1 << 1,
};

struct cruller_arg {
   enum cruller_arg_kind kind;
   enum cruller_image_type image_type;

   /* An image's qualifier; what the kernel may do to a buffer. */
   uint32_t access;

   /* The qualifier of a global argument that is a pipe, or else zero. */
   uint32_t pipe_access;

   /* The slot in the input block. */
   uint32_t offset, size;

   /* Of a value; of what a local pointer points to. */
   uint32_t alignment;

   /* As Clang's kernel_arg_* metadata has them. The name may be NULL. */
   char *name, *type_name, *type_qualifiers;
};

enum cruller_binding_kind {
   /* A raw surface from the argument's address to the end of its buffer. */
   CRULLER_BINDING_BUFFER,

   /* An image argument, for the sampler or for typed messages. */
   CRULLER_BINDING_SAMPLED_IMAGE,
   CRULLER_BINDING_STORAGE_IMAGE,

   /* A raw surface over an image argument's texels. */
   CRULLER_BINDING_IMAGE_BYTES,

   /* The surface of the constants, for the variables among them. */
   CRULLER_BINDING_VARIABLES,

   /* Raw surfaces over cruller_program::constants, the printf buffer and the
    * input block.
    */
   CRULLER_BINDING_CONSTANTS,
   CRULLER_BINDING_PRINTF,
   CRULLER_BINDING_INPUT,

   /* A raw surface with cruller_code::private_size bytes for each value that
    * the FFTID in r0.5 can take.
    */
   CRULLER_BINDING_PRIVATE,
};

/* An entry of the binding table. */
struct cruller_binding {
   enum cruller_binding_kind kind;
   uint32_t arg;
};

/* An entry of the sampler table. */
struct cruller_sampler {
   /* The argument that gives it, or -1 and the constant's CLK_* flags. */
   int32_t arg;
   uint32_t flags;
};

/* Instructions from this byte offset on come from this line. */
struct cruller_line {
   uint32_t offset, line;
};

struct cruller_code_stats {
   uint32_t instructions, sends, spills, fills, registers;
};

/* What the backend makes of a kernel. */
struct cruller_code {
   /* Without the padding that instruction prefetch needs. */
   void *data;
   uint32_t size;

   uint32_t simd_width;

   /* For each pushed dword, the index of a dword of the input block. */
   uint16_t *push;
   uint32_t num_push;

   uint32_t local_id_mask;

   /* Bytes a thread. */
   uint32_t scratch_size, private_size;

   bool uses_barrier;

   /* This one takes no instruction, so only the kernel's note tells of it. */
   bool uses_sub_group_barrier;

   /* Only when built with -g. */
   struct cruller_line *lines;
   uint32_t num_lines;

   struct cruller_code_stats stats;
};

struct cruller_kernel {
   char *name;

   /* CL_KERNEL_ATTRIBUTES. */
   char *attributes;

   struct cruller_arg *args;
   uint32_t num_args;

   /* A multiple of four. */
   uint32_t input_size;

   struct cruller_binding *bindings;
   uint32_t num_bindings;

   struct cruller_sampler *samplers;
   uint32_t num_samplers;

   /* Zero where the source requires none. */
   uint32_t required_group_size[3];
   uint32_t required_simd_width;

   uint32_t static_local_size;
   bool uniform_groups_only;

   /* It has no barrier or local memory and asks for no local or group ID, size
    * or count, so it cannot tell how its NDRange is cut into groups.
    */
   bool ignores_groups;

   bool uses_printf;

   /* It uses a device queue or its events. */
   bool enqueues;

   struct cruller_code code;
};

/* The fields of Mesa's u_printf_info. The printf buffer is laid out as
 * u_printf() reads it, after a dword that counts the bytes used.
 */
struct cruller_printf_format {
   uint32_t num_args;
   uint32_t *arg_sizes;
   uint32_t string_size;
   char *strings;
};

struct cruller_program {
   struct cruller_target target;

   /* In the module's order. */
   struct cruller_kernel *kernels;
   uint32_t num_kernels;

   /* The last so many kernels are blocks, which only kernels enqueue. The first
    * argument of each is its literal, and the others are local.
    */
   uint32_t num_blocks;

   /* Buffer arguments are reached by their addresses alone, so they may point
    * to any byte of a buffer. It is set before the kernels are compiled.
    */
   bool untraced_buffers;

   void *constants;
   uint32_t constants_size;

   /* So many of those bytes are program-scope variables, which kernels write.
    */
   uint32_t variables_size;

   /* Offsets of the 64-bit pointers within the constants, to each of which
    * the driver adds the constants' own address.
    */
   uint32_t *constant_pointers;
   uint32_t num_constant_pointers;

   struct cruller_printf_format *printf_formats;
   uint32_t num_printf_formats;
};

#ifdef __cplusplus
}
#endif
