/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Fetches a batch's commands and hands each to its handler.
 */

#include "internal.h"
#include "util/os_time.h"

#define MAX_COMMANDS (1u << 24)

/* i915's default for a request. */
#define MAX_US 20e6

#define TIMESTAMP_BITS 36

static const struct command {
   enum sim_opcode opcode;
   const char *name;
   unsigned first_verx10;

   /* The least and most dwords on Gen7, and from Gen8. */
   uint16_t lengths[2][2];

   /* NULL if it changes nothing that is simulated. */
   sim_command *run;
} commands[] = {
#define COMMAND(name, first, min7, max7, min8, max8, run)                      \
   {                                                                           \
      SIM_##name, #name, first, {{min7, max7}, {min8, max8}}, run              \
   }
   COMMAND(MI_NOOP, 70, 1, 1, 1, 1, NULL),
   COMMAND(PIPE_CONTROL, 70, 4, 5, 5, 6, sim_pipe_control),
   COMMAND(GPGPU_WALKER, 70, 11, 11, 15, 15, sim_gpgpu_walker),
   COMMAND(MEDIA_STATE_FLUSH, 70, 2, 2, 2, 2, NULL),
   COMMAND(MEDIA_CURBE_LOAD, 70, 4, 4, 4, 4, sim_media_curbe_load),
   COMMAND(MEDIA_INTERFACE_DESCRIPTOR_LOAD, 70, 4, 4, 4, 4,
           sim_media_descriptor_load),
   COMMAND(MEDIA_VFE_STATE, 70, 8, 8, 9, 9, sim_media_vfe_state),
   COMMAND(STATE_BASE_ADDRESS, 70, 10, 10, 16, 22, sim_state_base_address),
   COMMAND(PIPELINE_SELECT, 70, 1, 1, 1, 1, sim_pipeline_select),
   COMMAND(3DSTATE_CC_STATE_POINTERS, 70, 2, 2, 2, 2, sim_cc_state_pointers),
   COMMAND(STATE_SIP, 70, 2, 2, 3, 3, NULL),
   COMMAND(GPGPU_CSR_BASE_ADDRESS, 75, 2, 2, 3, 3, NULL),
   COMMAND(MI_BATCH_BUFFER_END, 70, 1, 1, 1, 1, sim_mi_batch_buffer_end),
   COMMAND(MI_BATCH_BUFFER_START, 70, 2, 2, 3, 3, sim_mi_batch_buffer_start),
   COMMAND(MI_ARB_CHECK, 70, 1, 1, 1, 1, NULL),
   COMMAND(MI_STORE_DATA_IMM, 70, 4, 5, 4, 5, sim_mi_store_data_imm),
   COMMAND(MI_LOAD_REGISTER_IMM, 70, 3, 257, 3, 257, sim_mi_load_register_imm),
   COMMAND(MI_LOAD_REGISTER_MEM, 70, 3, 3, 4, 4, sim_mi_load_register_mem),
   COMMAND(MI_LOAD_REGISTER_REG, 75, 3, 3, 3, 3, sim_mi_load_register_reg),
   COMMAND(MI_STORE_REGISTER_MEM, 70, 3, 3, 4, 4, sim_mi_store_register_mem),
   COMMAND(MI_MATH, 75, 2, 65, 2, 257, sim_mi_math),
   COMMAND(MI_SEMAPHORE_WAIT, 80, 0, 0, 4, 4, sim_mi_semaphore_wait),
#undef COMMAND
};

struct sim_engine *
sim_engine_create(const struct sim_gpu *gpu)
{
   const struct sim_settings *settings = sim_settings();
   const struct eu_options options = {
      .host_threads = settings->host_threads,
      .hang_instructions = settings->hang_instructions,
      .check = settings->check,
      .engine = settings->engine,
      .strict = settings->rules == SIM_RULES_STRICT,
   };
   struct sim_engine *engine = calloc(1, sizeof(*engine));

   if (!engine || !(engine->eus = eu_array_create(&options))) {
      free(engine);
      return NULL;
   }
   engine->gpu = gpu;
   engine->max_commands = MAX_COMMANDS;
   engine->max_us = MAX_US;
   engine->model = (struct model_options){
      .stats = settings->stats,
      .coverage = settings->coverage,
      .profile = settings->profile,
   };
   return engine;
}

uint64_t
sim_engine_timestamp(const struct sim_engine *engine)
{
   const uint64_t ns = os_time_get_nano();
   const uint64_t hz = engine->gpu->timestamp_hz;

   return (ns / 1000000000 * hz + ns % 1000000000 * hz / 1000000000) &
          BITFIELD64_MASK(TIMESTAMP_BITS);
}

static const struct command *
find_command(uint32_t header)
{
   for (unsigned i = 0; i < ARRAY_SIZE(commands); i++) {
      if (commands[i].opcode == sim_opcode(header))
         return &commands[i];
   }
   return NULL;
}

const char *
sim_command_name(uint32_t header)
{
   const struct command *command = find_command(header);
   return command ? command->name : NULL;
}

uint64_t
sim_command_address(const struct sim_stream *stream, const uint32_t *dw)
{
   return stream->verx10 >= 80 ? dw[0] | (uint64_t)(dw[1] & 0xffff) << 32
                               : dw[0];
}

static bool
run_command(struct sim_stream *stream, const struct command *command,
            uint32_t *dw)
{
   const uint16_t *lengths = command->lengths[stream->verx10 >= 80];
   const unsigned length = sim_command_length(dw[0]);

   SIM_REQUIRE(length >= lengths[0] && length <= lengths[1], stream->fault,
               COMMAND_LENGTH, "it cannot be %u dwords long", length);
   if (!sim_memory_read(&stream->batch->memory, stream->address, dw, 4 * length,
                        stream->fault))
      return false;

   SIM_REQUIRE(stream->previous_opcode != SIM_GPGPU_WALKER ||
                  command->opcode == SIM_MEDIA_STATE_FLUSH,
               stream->fault, MEDIA_STATE_FLUSH,
               "no MEDIA_STATE_FLUSH follows the walker");

   stream->next = stream->address + 4ull * length;
   sim_dump_command(stream, dw);
   model_cover_command(&stream->engine->model, stream->gpu->target,
                       command->name);
   return !command->run || command->run(stream, dw);
}

static bool
step(struct sim_stream *stream)
{
   uint32_t dw[SIM_MAX_COMMAND_LENGTH];

   stream->address = stream->next;
   if (!sim_memory_read(&stream->batch->memory, stream->address, dw, 4,
                        stream->fault))
      return sim_fault_within(stream->fault, "fetching a command");

   const struct command *command = find_command(dw[0]);
   if (!command || stream->verx10 < command->first_verx10) {
      return SIM_FAIL(stream->fault, UNKNOWN_COMMAND,
                      "command 0x%08x at 0x%" PRIx64
                      " is unknown or not simulated",
                      dw[0], stream->address);
   }

   if (!run_command(stream, command, dw)) {
      return stream->blamed
                ? false
                : sim_fault_within(stream->fault, "%s at 0x%" PRIx64,
                                   command->name, stream->address);
   }
   if (command->opcode != SIM_MI_NOOP)
      stream->previous_opcode = command->opcode;
   return true;
}

static bool
run_stream(struct sim_stream *stream)
{
   for (unsigned count = 0; !stream->ended; count++) {
      SIM_REQUIRE(count < stream->engine->max_commands, stream->fault,
                  ENDLESS_BATCH, "the batch has not ended after %u commands",
                  count);
      if (!step(stream))
         return false;
   }
   return sim_dispatch_drain(stream);
}

bool
sim_engine_run(struct sim_engine *engine, struct sim_state *state,
               const struct sim_batch *batch, struct eu_fault *fault)
{
   struct sim_stream stream = {
      .engine = engine,
      .gpu = engine->gpu,
      .verx10 = engine->gpu->target.verx10,
      .state = state,
      .batch = batch,
      .fault = fault,
      .next = batch->address,
   };
   bool finished = run_stream(&stream);

   for (unsigned i = 0; i < stream.num_running; i++)
      sim_dispatch_free(stream.running[i]);
   util_dynarray_fini(&stream.fetched);
   util_dynarray_fini(&stream.textures);
   util_dynarray_fini(&stream.history);
   return finished;
}
