/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A batch, with the state and the kernel that it points to, through the
 * simulator's command streamer. The first dword chooses the GPU, and the rest
 * fills the windows below in turn.
 */

#include <stdlib.h>

#include "cruller/sim/streamer/internal.h"
#include "cruller/sim/tests/rig.h"
#include "parser.h"

/* Tighter than the simulator's own, so that a long batch ends soon. */
#define MAX_COMMANDS     512
#define MAX_US           0.02
#define MAX_INSTRUCTIONS "200"

static const char *const gpu_names[] = {
   "ivb", "byt", "hsw", "bdw", "chv", "skl", "bxt", "glk", "icl",
};

static _Alignas(64) uint32_t batch[0x400], state[0x4000], data[0x400];

static const struct eu_mapping mappings[] = {
   {0x100000, sizeof(batch), (uint8_t *)batch, true},
   {0x120000, sizeof(state), (uint8_t *)state},
   {0x140000, sizeof(data), (uint8_t *)data},
};

static const struct {
   uint32_t *start;
   size_t size;
} windows[] = {
   {batch, 512},
   {state + RIG_BINDING_TABLE / 4, 8},
   {state + RIG_SURFACES / 4, 128},
   {state + RIG_SAMPLER / 4, 16},
   {state + RIG_DESCRIPTORS / 4 + 2 * 16, 32},
   {state + RIG_KERNELS / 4 + 0x100, 160},
   {state + RIG_CURBE / 4, 256},
};

static struct sim_engine *
get_engine(unsigned index)
{
   static struct sim_gpu gpus[ARRAY_SIZE(gpu_names)];
   static struct sim_engine *engines[ARRAY_SIZE(gpu_names)];

   if (!engines[index]) {
      setenv("CRULLER_SIM_GPU", gpu_names[index], false);
      setenv("CRULLER_SIM_THREADS", "1", true);
      setenv("CRULLER_SIM_HANG", MAX_INSTRUCTIONS, true);

      CHECK(sim_gpu_parse(gpu_names[index], &gpus[index]));
      engines[index] = sim_engine_create(&gpus[index]);
      engines[index]->max_commands = MAX_COMMANDS;
      engines[index]->max_us = MAX_US;
   }

   return engines[index];
}

static void
clear_memory(void)
{
   for (unsigned i = 0; i < ARRAY_SIZE(mappings); i++)
      memset(mappings[i].host, 0, mappings[i].size);
}

static struct rig_buffer
buffer_of(const struct eu_mapping *mapping)
{
   return (struct rig_buffer){0, mapping->address, mapping->size,
                              (uint32_t *)mapping->host};
}

/* Surface 1: 8 by 8 texels of R32_FLOAT. */
static void
add_image(struct rig *rig)
{
   uint32_t *surface = rig_surface(rig, 1);

   surface[0] = 1 << 29 | 0xd8 << 18 | (rig->verx10 >= 80 ? 5 << 14 : 0);
   surface[rig->verx10 >= 80 ? 8 : 1] = rig->data.address + 0x800;
   surface[2] = 7 << 16 | 7;
   surface[3] = 63;
   surface[7] = rig->verx10 >= 75 ? 04567 << 16 : 0;
}

static void
add_other_commands(struct rig *rig)
{
   const bool wide = rig->verx10 >= 80;

   rig_pipe_control(rig, RIG_FLUSH);
   rig_pipe_control(rig, RIG_FLUSH | SIM_PC_WRITE_TIMESTAMP);
   rig_store(rig, rig->data.address, 0);
   rig_emit(rig, RIG_HEADER(SIM_MI_LOAD_REGISTER_MEM, 3 + wide), SIM_GPR,
            rig->data.address, 0);
   rig_emit(rig, RIG_HEADER(SIM_MI_STORE_REGISTER_MEM, 3 + wide), SIM_GPR,
            rig->data.address, 0);

   if (wide) {
      rig_emit(rig, RIG_HEADER(SIM_MI_MATH, 2), 0x100 << 20);
      rig_emit(rig, RIG_HEADER(SIM_MI_SEMAPHORE_WAIT, 4) | 4 << 12, 0,
               rig->data.address, 0);
   }

   const uint32_t next = rig->batch.address + 4ull * (rig->batch_length + 3);
   rig_emit(rig, RIG_HEADER(SIM_MI_BATCH_BUFFER_START, 2 + wide) | 1 << 8, next,
            0);
}

static void
seed(parser_take *take, uint32_t index, const struct isa_message *message)
{
   const struct sim_gpu *gpu = get_engine(index)->gpu;
   struct rig rig = {
      .verx10 = gpu->target.verx10,
      .batch = buffer_of(&mappings[0]),
      .state = buffer_of(&mappings[1]),
      .data = buffer_of(&mappings[2]),
   };

   clear_memory();
   CHECK(intel_get_device_info_from_pci_id(gpu->pci_id, &rig.devinfo));
   rig_default_state(&rig);
   *rig.vfe_threads = 15 << 16 | (*rig.vfe_threads & 0xffff);
   add_image(&rig);
   rig_kernel(&rig, message);
   rig_setup(&rig);
   rig_walker(&rig);
   add_other_commands(&rig);
   rig_end(&rig);

   struct util_dynarray input;
   util_dynarray_init(&input, NULL);
   util_dynarray_append(&input, uint32_t, index);

   for (unsigned i = 0; i < ARRAY_SIZE(windows); i++) {
      memcpy(util_dynarray_grow_bytes(&input, 1, windows[i].size),
             windows[i].start, windows[i].size);
   }

   take(input.data, input.size);
   util_dynarray_fini(&input);
}

void
parser_seeds(parser_take *take)
{
   static const struct isa_message messages[] = {
      {ISA_MSG_UNTYPED_READ, .mlen = 1, .rlen = 4, .simd = 8, .channels = 0xf},
      {ISA_MSG_SAMPLE, .mlen = 3, .rlen = 4, .bti = 1, .simd = 8},
      {ISA_MSG_TYPED_WRITE, .mlen = 8, .header = true, .bti = 1,
       .channels = 0xf},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(gpu_names); i++) {
      for (unsigned j = 0; j < ARRAY_SIZE(messages); j++)
         seed(take, i, &messages[j]);
   }
}

bool
parser_run(const uint8_t *input, size_t size)
{
   if (size < sizeof(uint32_t))
      return false;

   static const struct sim_mapping_use uses[ARRAY_SIZE(mappings)] = {
      [2] = {.declared_written = true, .userptr = true},
   };
   const struct sim_batch request = {
      mappings[0].address, {mappings, ARRAY_SIZE(mappings)}, uses};
   struct sim_engine *engine = get_engine(input[0] % ARRAY_SIZE(gpu_names));
   static struct sim_state context;
   struct eu_fault fault = {0};

   clear_memory();

   for (size_t i = 0, at = sizeof(uint32_t);
        i < ARRAY_SIZE(windows) && at < size; at += windows[i++].size)
      memcpy(windows[i].start, input + at, MIN2(windows[i].size, size - at));

   sim_state_reset(&context, engine->gpu);

   const bool finished = sim_engine_run(engine, &context, &request, &fault);

   CHECK_MSG(finished || fault.text[0], "a batch failed without a reason");
   return finished;
}
