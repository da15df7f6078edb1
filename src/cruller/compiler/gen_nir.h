/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The backend's work on NIR, before instructions are selected. */

#pragma once

#include "cruller/isa/isa.h"
#include "cruller/program.h"
#include "nir.h"

#define GEN_MAX_PRIVATE_BYTES_A_THREAD (64 * 1024)

struct gen_nir_context {
   const struct isa_info *isa;
   struct cruller_kernel *kernel;

   /* Owns what is added to the kernel. */
   void *mem_ctx;
};

struct gen_nir_usage {
   bool doubles, halves;
   bool local_memory, storage_images;

   /* A bit for each dimension. */
   unsigned local_ids;
};

/* Leaves the shader as selection takes it: scalar, in LCSSA form, indexed, and
 * with its divergence known.
 */
void gen_nir_prepare(nir_shader *nir, const struct gen_nir_context *context,
                     bool optimize);

struct gen_nir_usage gen_nir_gather_usage(nir_shader *nir);

/* NULL outside loops. */
static inline nir_loop *
gen_nir_innermost_loop(nir_block *block)
{
   nir_cf_node *node = &block->cf_node;

   while (node && node->type != nir_cf_node_loop)
      node = node->parent;

   return node ? nir_cf_node_as_loop(node) : NULL;
}

/* Every block is within no loop. Needs the blocks' indices. */
static inline bool
gen_nir_is_within(const nir_block *block, nir_loop *loop)
{
   return !loop || (block->index >= nir_loop_first_block(loop)->index &&
                    block->index <= nir_loop_last_block(loop)->index);
}

bool gen_nir_uses_subgroups(nir_shader *nir);

/* Comes before gen_nir_prepare(), and binds the shader to this width. */
void gen_nir_lower_subgroups(nir_shader *nir, const struct isa_info *isa,
                             unsigned width);

/* Splits reads of the input block into dwords. Those at constant offsets become
 * load_uniform, which NIR knows to be free.
 */
bool gen_nir_split_input(nir_shader *nir);

/* Turns them into loads from the input block's surface, or from the thread's
 * payload: load_push_constant, and load_uniform where there is an index. Their
 * base is then a byte of the registers.
 */
bool gen_nir_push_input(nir_shader *nir, const struct gen_nir_context *context);

/* The lanes that are interleaved in a work-item's private memory. It is set
 * aside for each thread of the GPU, so much of it calls for narrow threads.
 */
static inline unsigned
gen_private_lanes(unsigned bytes)
{
   return bytes <= GEN_MAX_PRIVATE_BYTES_A_THREAD / 16 ? 16 : 8;
}

/* Leaves only accesses that one message can do. */
bool gen_nir_lower_memory(nir_shader *nir,
                          const struct gen_nir_context *context, bool optimize);

/* Whether a load is one OWord block. Needs divergence. */
bool gen_nir_is_block_load(const nir_intrinsic_instr *load);

bool gen_nir_lower_local_atomics(nir_shader *nir,
                                 struct cruller_kernel *kernel);
bool gen_nir_merge_ifs(nir_shader *nir);
bool gen_nir_hoist_conditions(nir_shader *nir);
bool gen_nir_regroup_addresses(nir_shader *nir);
bool gen_nir_narrow_int64(nir_shader *nir);
bool gen_nir_narrow_multiplies(nir_shader *nir);

/* These need divergence, and keep it. */
bool gen_nir_recompute(nir_shader *nir);
bool gen_nir_sink(nir_shader *nir);
void gen_nir_order(nir_shader *nir, const struct isa_info *isa);
