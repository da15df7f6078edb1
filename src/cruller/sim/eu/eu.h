/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The execution units, as the command streamer sees them: one GPGPU_WALKER
 * goes in, and success or a fault comes out.
 *
 * The EUs serve the gateway, the thread spawner and every data-port message
 * on buffers, SLM, scratch and flat addresses. Sampler, typed and media block
 * messages go back to the caller.
 */

#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cruller/target.h"

#define EU_REGISTER_SIZE 32

/* Why a batch fails, as a sentence without a full stop. */
struct eu_fault {
   char text[768];
};

/* Sets the text and returns false. */
bool eu_fail(struct eu_fault *fault, const char *format, ...)
   __attribute__((format(printf, 2, 3), cold));

/* A stretch of GPU addresses, of at most 48 bits, and its host memory. */
struct eu_mapping {
   uint64_t address, size;
   uint8_t *host;
   bool read_only;
};

/* All that a batch can reach, sorted by address, without overlaps. */
struct eu_memory {
   const struct eu_mapping *mappings;
   unsigned num_mappings;
};

/* The mapping that holds this address, or NULL. */
const struct eu_mapping *eu_find_mapping(const struct eu_memory *memory,
                                         uint64_t address);

/* A surface as untyped, scattered and block messages see it. Only the bytes
 * that a kernel touches need be mapped. A null surface has size zero.
 */
struct eu_buffer {
   uint64_t address, size;

   /* Its format is RAW, which untyped messages need. */
   bool raw;
};

struct isa_message;

struct eu_message {
   const struct isa_message *decoded;

   /* Whether code for AVX2, FMA and F16C may serve it. */
   bool quick;

   /* Bit n of the mask is lane n of the instruction. */
   unsigned exec_size;
   uint32_t mask;

   /* In registers. The two parts of a split send are joined. */
   const uint32_t *payload;
   unsigned payload_length;

   /* Holds the destination's present contents, so leave disabled lanes be.
    * It never overlaps the payload.
    */
   uint32_t *reply;
   unsigned reply_length;
};

/* Both are called from many host threads at once, with the default
 * floating-point environment. The EUs put the kernel and the instruction in
 * front of a fault's text.
 */
struct eu_shared_functions {
   void *context;

   /* Decodes an entry of the binding table, below 240. Each host thread asks
    * at most once in a dispatch for each entry that it uses.
    */
   bool (*get_buffer)(void *context, unsigned index, struct eu_buffer *buffer,
                      struct eu_fault *fault);

   /* Serves a sampler, typed surface or media block message. */
   bool (*send)(void *context, const struct eu_message *message,
                struct eu_fault *fault);
};

struct eu_gpu {
   struct cruller_target target;

   /* Those that are present. */
   unsigned slices, subslices_per_slice, eus_per_subslice, threads_per_eu;

   /* Before Kaby Lake, the math box's sine and cosine can pass 1. */
   bool trig_exceeds_one;
};

/* A base address of STATE_BASE_ADDRESS, and how far it reaches: UINT64_MAX
 * where bounds are not checked.
 */
struct eu_heap {
   uint64_t base, size;
};

struct eu_observer;

struct eu_dispatch {
   struct eu_gpu gpu;
   struct eu_memory memory;
   struct eu_shared_functions shared;

   /* General state holds scratch and 32-bit stateless accesses. */
   struct eu_heap general, instruction;

   /* From the interface descriptor. The offsets reach r0. */
   uint64_t kernel_offset;
   uint32_t binding_table_offset, sampler_state_offset;
   unsigned descriptor_index;
   bool barrier_enable, single_program_flow, alternate_float_mode;
   bool retain_denormals;
   unsigned rounding_mode;

   /* In bytes. Without an L3 partition for it, any access to SLM faults. */
   uint32_t slm_size;
   bool slm_partitioned;

   /* From MEDIA_VFE_STATE: bytes a thread (zero for none), where it starts in
    * general state, and how many threads may run at once.
    */
   uint32_t scratch_size;
   uint64_t scratch_offset;
   unsigned max_threads;

   /* From the walker. IDs run from start up to but without end; X and Y wrap
    * to zero.
    */
   unsigned simd_width, threads_per_group;
   uint32_t group_start[3], group_end[3];
   uint32_t right_mask, bottom_mask;

   /* What follows r0, in registers. per_thread has a block for each thread of
    * a group. The walker's indirect data delivers that block first; the CURBE
    * delivers it last.
    */
   const void *cross_thread, *per_thread;
   unsigned cross_thread_length, per_thread_length;
   bool per_thread_first;

   /* Told of every instruction and message (eu_observer.h). May be NULL. */
   struct eu_observer *observer;
};

/* Counted whether or not there is an observer. */
struct eu_counts {
   uint64_t threads, instructions, sends;
};

/* How instructions run. The results are the same, and a host that lacks what
 * one needs uses the next below.
 */
enum eu_engine {
   /* Quick handlers, and native code once a kernel is hot. */
   EU_ENGINE_ADAPTIVE,

   /* Native code from the start, with AVX-512. */
   EU_ENGINE_NATIVE,

   /* Quick handlers, with AVX2. */
   EU_ENGINE_QUICK,

   /* A lane at a time. */
   EU_ENGINE_REFERENCE,
};

struct eu_options {
   /* Zero means one for each core. */
   unsigned host_threads;

   /* A group that runs this many instructions has hung. Zero means about as
    * many as silicon runs before i915 resets it.
    */
   uint64_t hang_instructions;

   /* Look for the kernel's own mistakes, and report them on stderr. */
   bool check;

   /* Enforce too the rules that drivers are known to break on silicon. */
   bool strict;

   enum eu_engine engine;
};

/* Host threads, and kernels already decoded. One dispatch runs at a time:
 * eu_run() may be called from any thread, and others wait their turn.
 */
struct eu_array;

struct eu_array *eu_array_create(const struct eu_options *options);
void eu_array_destroy(struct eu_array *array);

/* Runs every group, and returns when the last has ended. */
bool eu_run(struct eu_array *array, const struct eu_dispatch *dispatch,
            struct eu_counts *counts, struct eu_fault *fault);
