/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The backend: one kernel's NIR in, machine code out.
 *
 * The NIR is one structured function with no variables or derefs. Any ALU
 * operation may appear, at any bit size that the target's OpenCL C has, except
 * frem and the division and square root of doubles, which the builtin library
 * does. Float division, square root and the transcendentals are the math
 * box's, as exact as it is. Only ALU operations that are not "exact" are fused.
 *
 * Loads and stores have any size and carry their true alignment:
 *
 *    load_kernel_input     the input block, at a constant or dynamic offset
 *    *_ssbo, ssbo_atomic*  a constant binding index and a 32-bit offset;
 *                          ACCESS_CAN_REORDER if nothing writes that memory
 *    *_global, global_atomic*   a 64-bit address; every 64-bit global atomic
 *    *_shared, shared_atomic*   a 32-bit offset into SLM
 *    *_scratch             a 32-bit offset, below nir_shader::scratch_size
 *
 * The other intrinsics are load_local_invocation_id and load_workgroup_id (the
 * hardware's own, 32 bits), barrier, and image_store with a constant binding
 * index. Images are sampled by txl and txf at level zero, with a binding in
 * texture_index and a sampler in sampler_index.
 *
 * NIR's subgroup intrinsics work at any bit size and under any mask, but for
 * those on quads. load_subgroup_size is the thread's width, even where it has
 * fewer work-items. Intel's blocks need a whole sub-group:
 *
 *    *_ssbo_block_intel, *_global_block_intel     as their plain kin
 *    image_load, image_store on GLSL_SAMPLER_DIM_MS
 *                          a media block of a 2D image. The coordinates are x
 *                          in bytes, y, and a constant width in elements and
 *                          height; the sample is load_subgroup_invocation
 */

#pragma once

#include "cruller/program.h"

struct nir_shader;
struct nir_shader_compiler_options;

enum gen_dump {
   GEN_DUMP_NIR = 1 << 0,
   GEN_DUMP_IR = 1 << 1,
};

struct gen_compile_options {
   struct cruller_target target;

   /* Unless zero, the width of a kernel that uses sub-groups. */
   unsigned sub_group_size;

   /* What to append to gen_compile()'s dump. */
   unsigned dump;
};

const struct nir_shader_compiler_options *
gen_nir_options(struct cruller_target target);

/* Fills kernel->code and appends to kernel->bindings, allocating on mem_ctx.
 * The NIR is changed but stays the caller's. On failure the cause is appended
 * to the log. The log and the dump are ralloc strings.
 */
bool gen_compile(const struct gen_compile_options *options,
                 struct nir_shader *nir, void *mem_ctx,
                 struct cruller_kernel *kernel, char **log, char **dump);
