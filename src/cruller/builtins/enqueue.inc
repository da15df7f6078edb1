/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Device-side enqueue: writes the commands and keeps the events that
 * device_queue.h describes. Commands start only after their parent has ended,
 * which every one of the CLK_ENQUEUE_FLAGS allows.
 */

#include "device_queue.h"

/* CRULLER_MAX_GROUP_SIZE and CRULLER_MAX_LOCAL_BYTES. */
#define MAX_GROUP_SIZE  256
#define MAX_LOCAL_BYTES (64 * 1024)

/* The translator's, and that of blocks.cpp. */
__attribute__((const)) ulong __translate_queue_memory(void);
__attribute__((const)) uint __translate_launch_id(void);
int __clc_is_debug_build(void);

#define QUEUE ((global struct cruller_queue_memory *)__translate_queue_memory())

handle get_default_queue(void) NAMED("_Z17get_default_queuev");
handle create_user_event(void) NAMED("_Z17create_user_eventv");
bool is_valid_event(handle event) NAMED("_Z14is_valid_event12ocl_clkevent");
void retain_event(handle event) NAMED("_Z12retain_event12ocl_clkevent");
void release_event(handle event) NAMED("_Z13release_event12ocl_clkevent");
void set_user_event_status(handle event, int status)
   NAMED("_Z21set_user_event_status12ocl_clkeventi");
void capture_event_profiling_info(handle event, int name, global ulong *times)
   NAMED("_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v");
int enqueue_marker(handle queue, uint num_waits, const handle *waits,
                   handle *event)
   NAMED("_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_");

handle
get_default_queue(void)
{
   return to_handle(QUEUE->default_queue);
}

static global struct cruller_device_event *
find_event(handle event)
{
   return &QUEUE->events[(uint)from_handle(event) % CRULLER_MAX_DEVICE_EVENTS];
}

static int
create_event(uint references)
{
   for (uint tries = 0; tries < 2 * CRULLER_MAX_DEVICE_EVENTS; tries++) {
      const uint index =
         (tries < CRULLER_MAX_DEVICE_EVENTS ? atomic_add(&QUEUE->next_event, 1)
                                            : tries) %
         CRULLER_MAX_DEVICE_EVENTS;
      global struct cruller_device_event *event = &QUEUE->events[index];

      if (atomic_cmpxchg(&event->references, 0, references) == 0) {
         atomic_xchg(&event->status, CL_SUBMITTED);
         return index;
      }
   }
   return CRULLER_NO_EVENT;
}

handle
create_user_event(void)
{
   return to_handle(create_event(1));
}

bool
is_valid_event(handle event)
{
   return (uint)from_handle(event) < CRULLER_MAX_DEVICE_EVENTS &&
          atomic_add(&find_event(event)->references, 0) != 0;
}

void
retain_event(handle event)
{
   if (from_handle(event) != CRULLER_NO_EVENT)
      atomic_add(&find_event(event)->references, 1);
}

void
release_event(handle event)
{
   if (from_handle(event) != CRULLER_NO_EVENT)
      atomic_sub(&find_event(event)->references, 1);
}

void
set_user_event_status(handle event, int status)
{
   if (from_handle(event) != CRULLER_NO_EVENT)
      atomic_xchg(&find_event(event)->status, status);
}

/* Writes all that the kinds of command share. */
static int
add_command(enum cruller_command_kind kind, uint num_waits, const handle *waits,
            handle *event_out, uint extra_bytes,
            global struct cruller_command *private *command_out)
{
   if (!waits != !num_waits)
      return CLK_INVALID_EVENT_WAIT_LIST;

   for (uint i = 0; i < num_waits; i++) {
      if (!is_valid_event(waits[i]))
         return CLK_INVALID_EVENT_WAIT_LIST;
   }

   const uint size = sizeof(struct cruller_command) + num_waits * sizeof(uint) +
                     ((extra_bytes + 3) & ~3u);

   /* Looking first keeps the count from overflowing. */
   if (atomic_add(&QUEUE->used, 0) + size > QUEUE->capacity)
      return CLK_DEVICE_QUEUE_FULL;

   const int event = event_out ? create_event(2) : CRULLER_NO_EVENT;
   if (event_out && event == CRULLER_NO_EVENT)
      return CLK_EVENT_ALLOCATION_FAILURE;

   const uint start = atomic_add(&QUEUE->used, size);
   if (start + size > QUEUE->capacity) {
      atomic_min(&QUEUE->end, start);
      if (event_out)
         atomic_xchg(&QUEUE->events[event].references, 0);
      return CLK_DEVICE_QUEUE_FULL;
   }

   global struct cruller_command *command =
      (global struct cruller_command *)&QUEUE->commands[start / sizeof(uint)];

   command->size = size;
   command->kind = kind;
   command->parent = __translate_launch_id();
   command->event = event;
   command->num_waits = num_waits;

   for (uint i = 0; i < num_waits; i++) {
      retain_event(waits[i]);
      command->data[i] = from_handle(waits[i]);
   }

   /* Only now, since it may be one of the wait list's elements. */
   if (event_out)
      *event_out = to_handle(event);
   *command_out = command;
   return CLK_SUCCESS;
}

static int
result(int error)
{
   return error && !__clc_is_debug_build() ? CLK_ENQUEUE_FAILURE : error;
}

int
enqueue_marker(handle queue, uint num_waits, const handle *waits, handle *event)
{
   global struct cruller_command *command;

   if (!from_handle(queue))
      return result(CLK_INVALID_QUEUE);
   if (!num_waits)
      return result(CLK_INVALID_EVENT_WAIT_LIST);

   return result(add_command(CRULLER_COMMAND_MARKER, num_waits, waits, event, 0,
                             &command));
}

void
capture_event_profiling_info(handle event, int name, global ulong *times)
{
   global struct cruller_device_event *state = find_event(event);
   global struct cruller_command *command;

   if (atomic_add(&state->status, 0) == CL_COMPLETE) {
      times[0] = state->times[0];
      times[1] = state->times[1];
   } else if (!add_command(CRULLER_COMMAND_CAPTURE, 1, &event, 0, 0,
                           &command)) {
      command->address[0] = (ulong)times;
      command->address[1] = (ulong)times >> 32;
   }
}

/* The one that was given, or else as much of the range as fits in a group. */
static ulong3
local_size(const private ndrange_t *range)
{
   const private size_t *given = range->localWorkSize;
   ulong3 size;
   uint room = MAX_GROUP_SIZE;

   if (given[0])
      return (ulong3)(given[0], given[1], given[2]);

#pragma unroll
   for (int i = 0; i < 3; i++) {
      const size_t whole = range->globalWorkSize[i];
      const uint part = !whole ? 1 : whole < room ? whole : room;

      size[i] = part;
      room /= part;
   }
   return size;
}

static bool
is_valid_range(const private ndrange_t *range, ulong3 group)
{
   bool valid = range->workDimension - 1 < 3 &&
                (uint)group.x * (uint)group.y * (uint)group.z <= MAX_GROUP_SIZE;

   /* IDs have 32 bits. */
#pragma unroll
   for (int i = 0; i < 3; i++) {
      valid &=
         group[i] - 1 < MAX_GROUP_SIZE &&
         range->globalWorkSize[i] <= UINT_MAX &&
         range->globalWorkOffset[i] <= UINT_MAX - range->globalWorkSize[i];
   }
   return valid;
}

/* The block is its number, and its literal starts with its own size. */
int
__enqueue_kernel_events_varargs(handle queue, int flags,
                                const private ndrange_t *range, uint num_waits,
                                const handle *waits, handle *event, void *block,
                                const uint *literal, uint num_sizes,
                                const private size_t *sizes)
{
   const ulong3 group = local_size(range);
   const uint literal_size = literal[0];
   global struct cruller_command *command;
   uint local_bytes = 0;

   if (!from_handle(queue))
      return result(CLK_INVALID_QUEUE);
   if (!is_valid_range(range, group))
      return result(CLK_INVALID_NDRANGE);

   for (uint i = 0; i < num_sizes; i++) {
      if (!sizes[i])
         return result(CLK_INVALID_ARG_SIZE);

      local_bytes = (local_bytes + sizeof(long16) - 1) & -sizeof(long16);
      if (sizes[i] > MAX_LOCAL_BYTES - local_bytes)
         return result(CLK_OUT_OF_RESOURCES);
      local_bytes += sizes[i];
   }

   const int error =
      add_command(CRULLER_COMMAND_KERNEL, num_waits, waits, event,
                  num_sizes * sizeof(uint) + literal_size, &command);
   if (error)
      return result(error);

   command->launch.block = (ulong)block;
   command->launch.num_local_sizes = num_sizes;
   command->launch.work_dim = range->workDimension;

#pragma unroll
   for (int i = 0; i < 3; i++) {
      command->launch.global_offset[i] = range->globalWorkOffset[i];
      command->launch.global_size[i] = range->globalWorkSize[i];
      command->launch.local_size[i] = group[i];
   }

   for (uint i = 0; i < num_sizes; i++)
      command->data[num_waits + i] = sizes[i];
   __builtin_memcpy(&command->data[num_waits + num_sizes], literal,
                    literal_size);
   return CLK_SUCCESS;
}

int
__enqueue_kernel_varargs(handle queue, int flags,
                         const private ndrange_t *range, void *block,
                         const uint *literal, uint num_sizes,
                         const private size_t *sizes)
{
   return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, block,
                                          literal, num_sizes, sizes);
}

int
__enqueue_kernel_basic_events(handle queue, int flags,
                              const private ndrange_t *range, uint num_waits,
                              const handle *waits, handle *event, void *block,
                              const uint *literal)
{
   return __enqueue_kernel_events_varargs(queue, flags, range, num_waits, waits,
                                          event, block, literal, 0, 0);
}

int
__enqueue_kernel_basic(handle queue, int flags, const private ndrange_t *range,
                       void *block, const uint *literal)
{
   return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, block,
                                          literal, 0, 0);
}

uint
__get_kernel_work_group_size_impl(void *block, void *literal)
{
   return MAX_GROUP_SIZE;
}

uint
__get_kernel_preferred_work_group_size_multiple_impl(void *block, void *literal)
{
   return QUEUE->simd_widths[(ulong)block];
}

static uint
group_size(const private ndrange_t *range)
{
   const ulong3 size = local_size(range);

   return size.x * size.y * size.z;
}

uint
__get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *range,
                                                 void *block, void *literal)
{
   return QUEUE->simd_widths[(ulong)block];
}

uint
__get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range,
                                              void *block, void *literal)
{
   const uint width = QUEUE->simd_widths[(ulong)block];

   return (group_size(range) + width - 1) / width;
}

static ndrange_t
make_range(uint dimensions, const private size_t *offset,
           const private size_t *whole, const private size_t *group)
{
   ndrange_t range = {dimensions};

#pragma unroll
   for (uint i = 0; i < 3; i++) {
      range.globalWorkOffset[i] = i < dimensions ? offset[i] : 0;
      range.globalWorkSize[i] = i < dimensions ? whole[i] : 1;
      range.localWorkSize[i] = i < dimensions ? group[i] : 1;
   }
   return range;
}

#define RANGES(dimensions, T, address)                                         \
   BUILTIN ndrange_t ndrange_##dimensions##D(T whole)                          \
   {                                                                           \
      size_t none[3] = {0};                                                    \
      return make_range(dimensions, none, address whole, none);                \
   }                                                                           \
   BUILTIN ndrange_t ndrange_##dimensions##D(T whole, T group)                 \
   {                                                                           \
      size_t none[3] = {0};                                                    \
      return make_range(dimensions, none, address whole, address group);       \
   }                                                                           \
   BUILTIN ndrange_t ndrange_##dimensions##D(T offset, T whole, T group)       \
   {                                                                           \
      return make_range(dimensions, address offset, address whole,             \
                        address group);                                        \
   }

RANGES(1, size_t, &)
RANGES(2, const private size_t *, )
RANGES(3, const private size_t *, )
