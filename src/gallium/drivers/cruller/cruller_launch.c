/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns an NDRange into walkers.
 *
 * A walker has groups of one size, so a non-uniform range is up to eight
 * regions. i915 resets a GPU that cannot be preempted for some hundreds of
 * milliseconds, and up to Gen9 that can happen only between commands, so each
 * region is cut into pieces. The pieces of one launch overlap on the GPU.
 */

#include "cruller_launch.h"

#include <errno.h>

#include "cruller_input.h"
#include "cruller_shader.h"

/* In units of the threads that the GPU runs at once. With 640 ms to yield, a
 * thread may take 5 ms; Gen7 and 8 never yield, and a batch has some seconds.
 */
#define WAVES_PER_WALKER 128
#define WAVES_PER_BATCH  1024

#define MAX_PER_THREAD_REGISTERS   63
#define MAX_CROSS_THREAD_REGISTERS 127

static struct cruller_payload
payload_for(const struct cruller_screen *screen,
            const struct cruller_code *code)
{
   struct cruller_payload payload = {
      .push = DIV_ROUND_UP(code->num_push * 4, CRULLER_REGISTER_BYTES),
      .local_ids = util_bitcount(code->local_id_mask) *
                   DIV_ROUND_UP(code->simd_width * 2, CRULLER_REGISTER_BYTES),
   };

   payload.cross_thread = screen->devinfo->verx10 == 70 ? 0 : payload.push;
   payload.per_thread = payload.push + payload.local_ids - payload.cross_thread;
   return payload;
}

unsigned
cruller_max_group_size(struct pipe_screen *base,
                       const struct cruller_kernel *kernel)
{
   const struct cruller_screen *screen = cruller_screen(base);
   const struct cruller_payload payload = payload_for(screen, &kernel->code);
   uint32_t num_threads = screen->info.max_group_threads;

   if (payload.per_thread > MAX_PER_THREAD_REGISTERS ||
       payload.cross_thread > MAX_CROSS_THREAD_REGISTERS)
      return 0;

   if (payload.per_thread) {
      num_threads = MIN2(num_threads,
                         (screen->max_curbe_registers - payload.cross_thread) /
                            payload.per_thread);
   }

   return MIN2(num_threads * kernel->code.simd_width, CRULLER_MAX_GROUP_SIZE);
}

const char *
cruller_exceeded_limit(struct pipe_screen *base,
                       const struct cruller_kernel *kernel)
{
   const struct cruller_screen *screen = cruller_screen(base);
   const struct cruller_code *code = &kernel->code;

   if (kernel->input_size > CRULLER_MAX_INPUT_BYTES)
      return "its arguments pass the limit of 16 KiB";
   if (kernel->num_bindings > CRULLER_MAX_BINDINGS)
      return "it uses more buffers and images than a binding table holds";
   if ((uint64_t)code->private_size * screen->num_thread_ids >
       screen->max_resource_bytes)
      return "its private memory, for all threads, passes the largest buffer";
   if (code->scratch_size &&
       !screen->commands->round_scratch_size(code->scratch_size))
      return "it spills more than a thread's scratch space holds";
   return NULL;
}

static bool
grow_thread_memory(struct cruller_launcher *launcher, struct cruller_bo **bo,
                   uint32_t bytes_per_thread)
{
   const struct cruller_screen *screen = launcher->batch->screen;
   const uint64_t size = (uint64_t)bytes_per_thread * screen->num_thread_ids;

   if (!size || (*bo && (*bo)->size >= size))
      return true;

   struct cruller_bo *larger =
      size <= screen->max_resource_bytes
         ? cruller_bo_create(screen->ws, size,
                             CRULLER_BO_LOW | CRULLER_BO_VOLATILE)
         : NULL;
   if (!larger) {
      cruller_queue_fail(&launcher->batch->queue, ENOMEM);
      return false;
   }

   cruller_bo_unref(*bo);
   *bo = larger;
   return true;
}

static bool
prepare_batch(struct cruller_launcher *launcher)
{
   struct cruller_context *context = launcher->context;
   struct cruller_batch *batch = launcher->batch;
   const struct cruller_kernel *kernel = launcher->kernel;
   const uint32_t padding = CRULLER_STATE_ALIGNMENT;

   /* All of a batch's buffers must be resident at once. */
   if (batch->num_threads >=
          (uint64_t)batch->screen->num_threads * WAVES_PER_BATCH ||
       batch->queue.open_bytes + launcher->memory_bytes >
          batch->screen->memory_bytes / 2)
      cruller_batch_flush(batch);

   /* Later pieces of the launch add no buffers. */
   launcher->memory_bytes = 0;

   if (!cruller_batch_reserve(
          batch, kernel->num_bindings * (padding + 4) + padding,
          launcher->state.curbe_registers * CRULLER_REGISTER_BYTES +
             kernel->num_samplers * CRULLER_SAMPLER_BYTES + kernel->input_size +
             CRULLER_DESCRIPTOR_BYTES + 2 * padding) ||
       !grow_thread_memory(launcher, &context->scratch,
                           launcher->state.scratch_size) ||
       !grow_thread_memory(launcher, &context->private_memory,
                           kernel->code.private_size))
      return false;

   if (launcher->state.scratch_size)
      launcher->state.scratch = context->scratch;

   if (launcher->job_number != batch->queue.open->number) {
      launcher->job_number = batch->queue.open->number;
      cruller_batch_barrier(batch);
      cruller_batch_set_state(batch, &launcher->state);
      cruller_input_use_buffers(launcher);
   }
   return true;
}

static bool
launch_piece(struct cruller_launcher *launcher, const uint32_t first_group[3],
             const uint32_t num_groups[3])
{
   struct cruller_batch *batch = launcher->batch;
   const struct cruller_kernel *kernel = launcher->kernel;
   struct cruller_sysvals *sysvals = &launcher->input.sysvals;

   if (!prepare_batch(launcher))
      return false;

   struct cruller_walker walker = {
      .code = {launcher->shader->code,
               launcher->shader->kernel_offsets[launcher->grid->pc]},
      .simd_width = kernel->code.simd_width,
      .uses_barrier = kernel->code.uses_barrier,
      .local_bytes = launcher->local_bytes,
      .num_bindings = kernel->num_bindings,
      .num_samplers = kernel->num_samplers,
      .group_size = 1,
   };

   for (unsigned i = 0; i < 3; i++) {
      sysvals->first_group_id[i] = first_group[i];
      sysvals->first_global_id[i] =
         sysvals->global_offset[i] + first_group[i] * launcher->grid->block[i];
      walker.num_groups[i] = num_groups[i];
      walker.group_size *= sysvals->local_size[i];
   }

   cruller_input_write(launcher, &walker);
   batch->screen->commands->walk(batch, &walker);

   batch->needs_barrier = true;
   batch->num_threads += (uint64_t)num_groups[0] * num_groups[1] *
                         num_groups[2] *
                         DIV_ROUND_UP(walker.group_size, walker.simd_width);
   return true;
}

/* Launches the groups from start up to end, which have the current size. */
static bool
launch_region(struct cruller_launcher *launcher, const uint32_t start[3],
              const uint32_t end[3])
{
   const uint32_t *size = launcher->input.sysvals.local_size;
   uint32_t budget = launcher->batch->screen->num_threads * WAVES_PER_WALKER /
                     DIV_ROUND_UP(size[0] * size[1] * size[2],
                                  launcher->kernel->code.simd_width);
   uint32_t step[3], first[3], count[3];

   for (unsigned i = 0; i < 3; i++) {
      step[i] = MIN2(end[i] - start[i], budget);
      budget /= step[i];
      first[i] = start[i];
   }

   for (;;) {
      for (unsigned i = 0; i < 3; i++)
         count[i] = MIN2(step[i], end[i] - first[i]);

      if (!launch_piece(launcher, first, count))
         return false;

      unsigned axis = 0;
      while ((first[axis] += count[axis]) == end[axis]) {
         first[axis] = start[axis];
         if (++axis == 3)
            return true;
      }
   }
}

static void
launch_regions(struct cruller_launcher *launcher)
{
   const struct pipe_grid_info *grid = launcher->grid;

   /* A set bit takes that axis's short last group in place of the others. */
   for (unsigned edges = 0; edges < 8; edges++) {
      uint32_t start[3], end[3];
      bool is_empty = false;

      for (unsigned i = 0; i < 3; i++) {
         const uint32_t remainder = grid->last_block[i] % grid->block[i];
         const uint32_t num_full = grid->grid[i] - (remainder != 0);
         const bool is_edge = edges & BITFIELD_BIT(i);

         start[i] = is_edge ? num_full : 0;
         end[i] = is_edge ? grid->grid[i] : num_full;
         is_empty |= start[i] == end[i];
         launcher->input.sysvals.local_size[i] =
            is_edge ? remainder : grid->block[i];
      }

      if (!is_empty && !launch_region(launcher, start, end))
         return;
   }
}

/* False if the hardware cannot run this launch. */
static bool
plan_launch(struct cruller_launcher *launcher)
{
   struct cruller_screen *screen = launcher->batch->screen;
   const struct cruller_kernel *kernel = launcher->kernel;
   const struct cruller_code *code = &kernel->code;
   const uint32_t *block = launcher->grid->block;
   const uint64_t group_size = (uint64_t)block[0] * block[1] * block[2];

   if (!group_size ||
       MAX3(block[0], block[1], block[2]) > CRULLER_MAX_GROUP_SIZE ||
       group_size > cruller_max_group_size(&screen->base, kernel) ||
       cruller_exceeded_limit(&screen->base, kernel))
      return false;

   launcher->state = (struct cruller_pipeline_state){0};
   launcher->memory_bytes = 0;
   launcher->job_number = 0;
   if (!cruller_input_init(launcher))
      return false;

   launcher->payload = payload_for(screen, code);
   launcher->state.l3 = screen->l3_configs[launcher->local_bytes > 0];
   launcher->state.curbe_registers = cruller_curbe_registers(
      launcher->payload, DIV_ROUND_UP(group_size, code->simd_width));

   if (code->scratch_size) {
      launcher->state.scratch_size =
         screen->commands->round_scratch_size(code->scratch_size);
   }
   return true;
}

void
cruller_launch(struct cruller_context *context,
               const struct cruller_shader *shader,
               const struct pipe_grid_info *grid,
               const struct cruller_launch *launch)
{
   if (!grid->grid[0] || !grid->grid[1] || !grid->grid[2])
      return;

   /* An initialiser would clear the whole input block. */
   struct cruller_launcher launcher;
   launcher.context = context;
   launcher.batch = &context->batch;
   launcher.shader = shader;
   launcher.kernel = &shader->program->kernels[grid->pc];
   launcher.grid = grid;
   launcher.launch = launch;

   if (!plan_launch(&launcher)) {
      cruller_context_fail(context, EINVAL);
      return;
   }

   simple_mtx_lock(&context->batch.screen->ws->lock);
   launch_regions(&launcher);
   simple_mtx_unlock(&context->batch.screen->ws->lock);
}
