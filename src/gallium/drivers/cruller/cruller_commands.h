/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The commands that the driver emits, packed for each generation.
 */

#pragma once

#include "cruller_batch.h"

#define CRULLER_REGISTER_BYTES   32
#define CRULLER_SAMPLER_BYTES    16
#define CRULLER_DESCRIPTOR_BYTES 64

/* Gen9's genxml lacks these bits of L3CNTLREG. NEO and Beignet both set
 * the first; the second keeps an error that the L3 detects from hanging the
 * GPU.
 */
#define CRULLER_L3_GPGPU_CREDIT_MODE (1u << 8)
#define CRULLER_L3_ERROR_DETECTION   (1u << 9)

/* The CLK_* flags of a sampler in OpenCL C. */
enum cruller_sampler_flags {
   CRULLER_SAMPLER_NORMALIZED = 0x1,
   CRULLER_SAMPLER_CLAMP_TO_EDGE = 0x2,
   CRULLER_SAMPLER_CLAMP = 0x4,
   CRULLER_SAMPLER_REPEAT = 0x6,
   CRULLER_SAMPLER_MIRRORED_REPEAT = 0x8,
   CRULLER_SAMPLER_ADDRESS_MASK = 0xe,
   CRULLER_SAMPLER_NEAREST = 0x10,
   CRULLER_SAMPLER_LINEAR = 0x20,
};

/* One GPGPU_WALKER. */
struct cruller_walker {
   struct cruller_address code;
   uint32_t simd_width;
   bool uses_barrier;
   uint32_t local_bytes;

   /* Offsets from their state bases. */
   uint32_t binding_table, samplers, curbe;

   uint32_t num_bindings, num_samplers;
   uint32_t curbe_bytes, cross_thread_registers, per_thread_registers;

   uint32_t group_size, num_groups[3];
};

struct cruller_commands {
   void (*select_pipeline)(struct cruller_batch *batch);
   void (*partition_l3)(struct cruller_batch *batch,
                        const struct intel_l3_config *config);
   void (*set_base_addresses)(struct cruller_batch *batch,
                              bool stateless_bypasses_l3);
   void (*set_front_end)(struct cruller_batch *batch,
                         const struct cruller_pipeline_state *state);
   void (*walk)(struct cruller_batch *batch,
                const struct cruller_walker *walker);
   void (*barrier)(struct cruller_batch *batch);

   /* These write 64 bits once all earlier work has ended. */
   void (*write_timestamp)(struct cruller_batch *batch,
                           struct cruller_address address);
   void (*end_batch)(struct cruller_batch *batch,
                     struct cruller_address address, uint32_t tag);

   /* Changes the caching of a surface state that isl has filled. */
   void (*bypass_l3)(const struct isl_device *isl, void *surface_state);

   void (*pack_sampler)(void *state, uint32_t flags);

   /* The scratch size that covers this many bytes, or zero if none does. */
   uint32_t (*round_scratch_size)(uint32_t bytes);
};

extern const struct cruller_commands gfx7_cruller_commands;
extern const struct cruller_commands gfx75_cruller_commands;
extern const struct cruller_commands gfx8_cruller_commands;
extern const struct cruller_commands gfx9_cruller_commands;
extern const struct cruller_commands gfx11_cruller_commands;
