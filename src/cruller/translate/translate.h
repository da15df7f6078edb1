/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The translator: a spir64 LLVM module in, a NIR shader for each kernel out.
 *
 * Kernels are the functions defined with the spir_kernel convention. Every
 * call in them must be inlined, except calls of the following.
 *
 * 1. These builtins of OpenCL C, by their mangled names. The builtin library
 *    must leave them undefined.
 *
 *    get_work_dim, get_global_{size,id,offset,linear_id}, get_num_groups,
 *    get_group_id, get_local_{size,id,linear_id}, get_enqueued_local_size
 *    barrier, work_group_barrier, mem_fence, read_mem_fence, write_mem_fence
 *    atomic_OP and atom_OP of 32 and 64 bits, for add, sub, xchg, inc, dec,
 *       cmpxchg, min, max, and, or, xor
 *    read_image{f,i,ui,h}, write_image{f,i,ui,h}, get_image_*,
 *       __translate_sampler_initializer
 *    printf
 *    the sub-group and work-group functions, which groups.c lists
 *
 *    And for the library's own use: __translate_address_tag, of a generic
 *    pointer; __translate_queue_memory and __translate_launch_id, which are the
 *    system values for enqueueing.
 *
 * 2. __cruller_OP, which is the NIR opcode OP. Declare it overloadable and
 *    const, for any scalar or vector types that the opcode takes. An integer
 *    result is extended or cut to the declared type.
 *
 *    Math box     frcp frsq fsqrt fexp2 flog2 fsin fcos fpow fdiv
 *    Floats       ffma fmin fmax fsat fsign ffract ffloor fceil ftrunc
 *                 fround_even
 *    Bits         uclz find_lsb bit_count bitfield_reverse urol uror
 *    Integers     imul_high umul_high imul24 umul24 iadd_sat uadd_sat isub_sat
 *                 usub_sat ihadd uhadd irhadd urhadd uabs_isub uabs_usub iabs
 *                 imin imax umin umax
 *    Halves       unpack_half_2x16_split_x: float from the low bits of a uint
 *                 pack_half_2x16_split: uint from two floats, to nearest even
 *
 * 3. LLVM's intrinsics, on scalars or vectors.
 *
 *    Floats       fabs copysign sqrt fma fmuladd minnum maxnum floor ceil trunc
 *                 rint nearbyint roundeven round canonicalize exp2 log2 exp log
 *                 log10 sin cos pow, fpto[su]i.sat, convert.{to,from}.fp16
 *    Integers     abs [su]min [su]max ctlz cttz ctpop bswap bitreverse fshl
 *                 fshr [su]add.sat [su]sub.sat [su]{add,sub,mul}.with.overflow
 *                 vector.reduce.*
 *    Memory       memcpy memmove memset
 *    Hints        lifetime, invariant, assume, expect, dbg and the like
 *
 * The fdiv instruction, sqrt and the transcendentals are the math box's, as
 * exact as it is. There is no frem, nor fdiv or sqrt of doubles: those must
 * have become calls of the library. atomicrmw, cmpxchg and fence instructions
 * work. Float operations are fused only under the "contract" flag, and as
 * fma or fmuladd. Arithmetic on halves needs a target that has them, but
 * conversions of halves to and from float work on all.
 */

#pragma once

#include <llvm-c/Types.h>

#include "cruller/program.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Marks the kernels that are blocks. They come last in the module. */
#define TRANSLATE_BLOCK_ATTRIBUTE "cruller-block"

struct nir_shader;
struct nir_shader_compiler_options;
struct translate_module;

/* Describes the module in the program, a ralloc context whose target is set:
 * its constants, and each kernel's name, attributes and arguments. The result
 * is allocated on mem_ctx. The module must have passed LLVM's verifier, and
 * must outlive the result.
 *
 * Here and below, failure gives NULL and appends its cause to the log, which
 * is a ralloc string. The caller holds a glsl_type_singleton reference.
 */
struct translate_module *translate_module(void *mem_ctx, LLVMModuleRef module,
                                          struct cruller_program *program,
                                          char **log);

/* Fills the rest of program->kernels[index], all but the code, and adds to the
 * program's printf formats. Returns the kernel in the form that gen_compile()
 * takes, to be freed with ralloc_free(). Call it once for a kernel.
 */
struct nir_shader *
translate_kernel(struct translate_module *module, unsigned index,
                 const struct nir_shader_compiler_options *options, char **log);

/* Makes loads of bytes out of image_load from read-write arguments, adding to
 * the kernel's bindings. translate_kernel() does this itself.
 */
bool translate_read_write_images(struct nir_shader *nir,
                                 struct cruller_program *program,
                                 struct cruller_kernel *kernel);

/* Whether the translator knows a function that the module only declares. */
bool translate_knows_function(const char *name);

#ifdef __cplusplus
}
#endif
