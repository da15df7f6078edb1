/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs walkers on the EUs.
 *
 * On silicon, walkers overlap until something waits for them. Here they are
 * held back until then, and run last first: one that depends on an earlier
 * walker without a stall between them sees none of its results.
 */

#include "internal.h"

/* i915's defaults: a request must yield when asked. Gen7 cannot
 * yield, and so meets only the heartbeat.
 */
#define YIELD_US     640000
#define HEARTBEAT_US 2500000

void
sim_dispatch_free(struct sim_dispatch *dispatch)
{
   sim_bindings_finish(&dispatch->bindings);
   free(dispatch->payload);
   free(dispatch->dump);
   free(dispatch);
}

bool
sim_dispatch_start(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   sim_dump_begin(stream, dispatch);
   stream->running[stream->num_running++] = dispatch;
   stream->busy = stream->dirty = true;
   stream->filled = SIM_PC_STATE_INVALIDATE | SIM_PC_CONSTANT_INVALIDATE |
                    SIM_PC_TEXTURE_INVALIDATE | SIM_PC_INSTRUCTION_INVALIDATE;
   return stream->num_running < SIM_MAX_OVERLAP || sim_dispatch_drain(stream);
}

/* A time that no silicon could beat: one instruction a clock on every EU. */
static double
least_us(const struct sim_gpu *gpu, double instructions)
{
   return instructions / sim_gpu_num_eus(gpu) / gpu->max_mhz;
}

static bool
check_time(struct sim_stream *stream, double us)
{
   const unsigned injected = sim_fault_value(SIM_FAULT_YIELD_US);
   const unsigned yield = injected              ? injected
                          : stream->verx10 < 80 ? HEARTBEAT_US
                                                : YIELD_US;
   const bool yields_within =
      stream->verx10 >= 90 && (sim_register_read(stream, SIM_CS_CHICKEN1) &
                               SIM_YIELD_LEVEL) != SIM_YIELD_BETWEEN_COMMANDS;

   const double elapsed = stream->elapsed_us + us;
   const double held = stream->verx10 < 80 ? elapsed : us;
   SIM_REQUIRE(yields_within || held <= yield, stream->fault, TIME_LIMIT,
               "the GPU is held for over %.0f us, and must yield within %u",
               held, yield);
   SIM_REQUIRE(elapsed <= stream->engine->max_us, stream->fault, TIME_LIMIT,
               "the batch runs for over %g s", stream->engine->max_us / 1e6);
   return true;
}

static void
cover_surfaces(const struct sim_stream *stream,
               const struct sim_bindings *bindings)
{
   static const char *const tilings[] = {
      [SIM_TILING_X] = "x_tiled",
      [SIM_TILING_Y] = "y_tiled",
      [SIM_TILING_X_SWIZZLED] = "x_swizzled",
      [SIM_TILING_Y_SWIZZLED] = "y_swizzled",
   };
   const struct model_options *model = &stream->engine->model;

   for (unsigned i = 0; model->coverage && i < SIM_MAX_SURFACES; i++) {
      const struct sim_surface *surface = bindings->surfaces[i];

      if (surface && tilings[surface->tiling])
         model_cover_surface(model, stream->gpu->target,
                             tilings[surface->tiling]);
      if (surface && surface->chroma_row)
         model_cover_surface(model, stream->gpu->target, "planar");
   }
}

static bool
run(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   const struct eu_dispatch *eu = &dispatch->eu;
   struct sim_engine *engine = stream->engine;
   struct eu_counts counts = {0};
   double threads = eu->threads_per_group;

   /* Each thread runs an instruction at least, so some need not be tried. */
   for (unsigned i = 0; i < 3; i++)
      threads *= eu->group_end[i] - eu->group_start[i];
   if (!check_time(stream, least_us(stream->gpu, threads)) ||
       !model_run(&engine->model, stream->gpu->name, engine->eus, eu, &counts,
                  stream->fault))
      return false;
   cover_surfaces(stream, &dispatch->bindings);

   const double us = least_us(stream->gpu, (double)counts.instructions);
   if (!check_time(stream, us))
      return false;
   stream->elapsed_us += us;
   return true;
}

static bool
blame(struct sim_stream *stream, const struct sim_dispatch *dispatch)
{
   stream->blamed = true;
   return sim_fault_within(stream->fault, "GPGPU_WALKER at 0x%" PRIx64,
                           dispatch->address);
}

bool
sim_dispatch_drain(struct sim_stream *stream)
{
   bool finished = true;

   for (unsigned i = stream->num_running; finished && i-- > 0;) {
      if (!run(stream, stream->running[i]))
         finished = blame(stream, stream->running[i]);
   }

   for (unsigned i = 0; i < stream->num_running; i++) {
      struct sim_dispatch *dispatch = stream->running[i];

      if (finished && !sim_caches_check(stream, dispatch))
         finished = blame(stream, dispatch);
      sim_dump_end(dispatch);
      sim_dispatch_free(dispatch);
   }
   stream->num_running = 0;
   return finished;
}
