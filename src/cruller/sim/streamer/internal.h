/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The command streamer's state. Functions that return bool give false, with the
 * stream's fault set, when the batch fails.
 */

#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "fields.h"
#include "gpu_memory.h"
#include "model/model.h"
#include "rules.h"
#include "settings.h"
#include "streamer.h"
#include "surface/surface.h"
#include "util/u_dynarray.h"

#define SIM_MAX_REGISTERS     128
#define SIM_MAX_DESCRIPTORS   64
#define SIM_MAX_URB_REGISTERS 2048
#define SIM_MAX_OVERLAP       32

struct sim_engine {
   const struct sim_gpu *gpu;
   struct eu_array *eus;
   struct model_options model;

   /* A batch is stopped after so many commands, or so much time. */
   unsigned max_commands;
   double max_us;
};

enum sim_heap {
   SIM_HEAP_GENERAL,
   SIM_HEAP_SURFACE,
   SIM_HEAP_DYNAMIC,
   SIM_HEAP_INDIRECT,
   SIM_HEAP_INSTRUCTION,
   SIM_HEAP_COUNT,
};

struct sim_register {
   uint32_t offset, value;
};

struct sim_state {
   bool gpgpu, cc_pointer_cleared, barrier_mode_set;

   /* A limit is an upper bound on Gen7, and a size from Gen8. */
   uint64_t heap_bases[SIM_HEAP_COUNT], heap_limits[SIM_HEAP_COUNT];
   uint8_t heap_mocs[SIM_HEAP_COUNT], stateless_mocs;
   bool has_bases;

   uint32_t vfe[9];
   bool has_vfe;

   uint32_t descriptors[SIM_MAX_DESCRIPTORS][8];
   unsigned num_descriptors;

   /* The length is in registers. */
   uint8_t curbe[SIM_MAX_URB_REGISTERS][EU_REGISTER_SIZE];
   unsigned curbe_length;

   struct sim_register registers[SIM_MAX_REGISTERS];
   unsigned num_registers;
};

/* A walker, with all the state that it was issued under. */
struct sim_dispatch {
   struct eu_dispatch eu;
   struct sim_bindings bindings;
   uint64_t address;
   uint32_t walker[15], descriptor[8];
   void *payload;

   /* For the dump: the line up to its bindings, which only the run reveals. */
   char *dump;
};

/* One batch in progress. i915 flushes and invalidates every cache between
 * batches, so all of this starts clear.
 */
struct sim_stream {
   struct sim_engine *engine;
   const struct sim_gpu *gpu;
   unsigned verx10;
   struct sim_state *state;
   const struct sim_batch *batch;
   struct eu_fault *fault;

   /* The fault already names its command: an earlier walker. */
   bool blamed;

   /* Of this command and the next; and where a second level returns, or 0. */
   uint64_t address, next, return_address;
   bool ended;

   unsigned previous_opcode;
   uint32_t previous_pipe_control;
   unsigned pipe_controls_without_stall;

   /* Walkers that nothing has waited for yet. */
   struct sim_dispatch *running[SIM_MAX_OVERLAP];
   unsigned num_running;

   /* Since the last walker: no stall; no stalling flush of the data cache. */
   bool busy, dirty;

   /* As PIPE_CONTROL's bits: the caches that a walker has filled, and those
    * that STATE_BASE_ADDRESS has left stale.
    */
   uint32_t filled, stale;

   /* No stalling flush has followed the last invalidation of a filled cache. */
   bool invalidating;

   /* What the vertex fetch and texture caches may hold. */
   struct util_dynarray fetched, textures;

   /* The least time that silicon would have taken. */
   double elapsed_us;

   /* For the dump: the commands since the last walker. */
   struct util_dynarray history;
};

/* Of a command that has passed its check of length. */
typedef bool sim_command(struct sim_stream *stream, const uint32_t *dw);

sim_command sim_mi_batch_buffer_end, sim_mi_batch_buffer_start;
sim_command sim_mi_store_data_imm, sim_mi_semaphore_wait, sim_mi_math;
sim_command sim_mi_load_register_imm, sim_mi_load_register_reg;
sim_command sim_mi_load_register_mem, sim_mi_store_register_mem;
sim_command sim_pipe_control, sim_pipeline_select, sim_cc_state_pointers;
sim_command sim_state_base_address, sim_media_vfe_state;
sim_command sim_media_curbe_load, sim_media_descriptor_load, sim_gpgpu_walker;

/* NULL for one that is not simulated. */
const char *sim_command_name(uint32_t header);

/* The address that takes one dword on Gen7, and two from Gen8. */
uint64_t sim_command_address(const struct sim_stream *stream,
                             const uint32_t *dw);

uint32_t sim_register_read(const struct sim_stream *stream, uint32_t offset);
bool sim_register_write(struct sim_stream *stream, uint32_t offset,
                        uint32_t value);

/* The rules on L3 and chicken bits that apply at a walker. */
bool sim_registers_check(struct sim_stream *stream,
                         struct eu_dispatch *dispatch);

struct eu_heap sim_heap(const struct sim_stream *stream, enum sim_heap heap);

/* Takes the dispatch over. It runs by the time sim_dispatch_drain() returns. */
bool sim_dispatch_start(struct sim_stream *stream,
                        struct sim_dispatch *dispatch);
bool sim_dispatch_drain(struct sim_stream *stream);
void sim_dispatch_free(struct sim_dispatch *dispatch);

/* The rules on caches that apply to the surfaces which a dispatch has used. */
bool sim_caches_check(struct sim_stream *stream,
                      const struct sim_dispatch *dispatch);

void sim_dump_command(struct sim_stream *stream, const uint32_t *dw);
void sim_dump_begin(struct sim_stream *stream, struct sim_dispatch *dispatch);
void sim_dump_end(const struct sim_dispatch *dispatch);
