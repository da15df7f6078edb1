/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Pipes. A kernel only reads a pipe or only writes it, and kernels that share
 * memory never overlap. So a reservation is final at once, and there is nothing
 * to commit. A reserve_id_t is the position of its first packet.
 */

#include "pipe.h"

#define NO_RESERVATION (-1)

typedef global struct cruller_pipe *pipe_memory;

PURE size_t get_local_linear_id(void);
PURE uint get_sub_group_local_id(void);
BUILTIN int work_group_broadcast(int value, size_t x, size_t y, size_t z);
BUILTIN int sub_group_broadcast(int value, uint lane);

static bool
change_count(pipe_memory ring, int change)
{
   const uint limit = ring->max_packets;

   /* Lanes need not take turns for single packets: the count can be out of
    * range only while the pipe is in fact full, or empty.
    */
   if (change == 1 || change == -1) {
      if ((uint)(atomic_add(&ring->num_packets, change) + change) <= limit)
         return true;

      atomic_sub(&ring->num_packets, change);
      return false;
   }

   int count = atomic_add(&ring->num_packets, 0);
   while ((uint)(count + change) <= limit) {
      const int seen =
         atomic_cmpxchg(&ring->num_packets, count, count + change);
      if (seen == count)
         return true;
      count = seen;
   }
   return false;
}

static int
reserve(pipe_memory ring, uint count, bool to_write)
{
   const uint size = ring->max_packets;
   global uint *next = to_write ? &ring->write_position : &ring->read_position;

   if (count > size || !change_count(ring, to_write ? count : -count))
      return NO_RESERVATION;

   /* Whoever reaches the ring's end keeps the position from overflowing. */
   const uint first = atomic_add(next, count) % size;
   if (first + count >= size)
      atomic_sub(next, size);
   return first;
}

static global char *
find_packet(pipe_memory ring, uint position, uint packet_size)
{
   if (position >= ring->max_packets)
      position -= ring->max_packets;
   return (global char *)ring + CRULLER_PIPE_HEADER_BYTES +
          position * packet_size;
}

static int
move_packet(pipe_memory ring, int first, uint index, void *data, uint size,
            uint alignment, bool to_write)
{
   if (first == NO_RESERVATION)
      return -1;

   void *packet = find_packet(ring, first + index, size);
   void *to = to_write ? packet : data, *from = to_write ? data : packet;

   if (alignment >= sizeof(uint))
      __builtin_memcpy((uint *)to, (uint *)from, size);
   else
      __builtin_memcpy(to, from, size);
   return 0;
}

#define PIPE_END(verb, suffix, to_write)                                       \
   int __##verb##_pipe_2(pipe_memory ring, void *data, uint size,              \
                         uint alignment)                                       \
   {                                                                           \
      return move_packet(ring, reserve(ring, 1, to_write), 0, data, size,      \
                         alignment, to_write);                                 \
   }                                                                           \
   int __##verb##_pipe_4(pipe_memory ring, handle id, uint index, void *data,  \
                         uint size, uint alignment)                            \
   {                                                                           \
      return move_packet(ring, from_handle(id), index, data, size, alignment,  \
                         to_write);                                            \
   }                                                                           \
   handle __reserve_##verb##_pipe(pipe_memory ring, uint count, uint size,     \
                                  uint alignment)                              \
   {                                                                           \
      return to_handle(reserve(ring, count, to_write));                        \
   }                                                                           \
   handle __work_group_reserve_##verb##_pipe(pipe_memory ring, uint count,     \
                                             uint size, uint alignment)        \
   {                                                                           \
      const int first =                                                        \
         get_local_linear_id() ? 0 : reserve(ring, count, to_write);           \
      return to_handle(work_group_broadcast(first, 0, 0, 0));                  \
   }                                                                           \
   handle __sub_group_reserve_##verb##_pipe(pipe_memory ring, uint count,      \
                                            uint size, uint alignment)         \
   {                                                                           \
      const int first =                                                        \
         get_sub_group_local_id() ? 0 : reserve(ring, count, to_write);        \
      return to_handle(sub_group_broadcast(first, 0));                         \
   }                                                                           \
   COMMIT(__commit_##verb##_pipe)                                              \
   COMMIT(__work_group_commit_##verb##_pipe)                                   \
   COMMIT(__sub_group_commit_##verb##_pipe)                                    \
   uint __get_pipe_max_packets_##suffix(pipe_memory ring, uint size,           \
                                        uint alignment)                        \
   {                                                                           \
      return ring->max_packets;                                                \
   }                                                                           \
   uint __get_pipe_num_packets_##suffix(pipe_memory ring, uint size,           \
                                        uint alignment)                        \
   {                                                                           \
      const int count = atomic_add(&ring->num_packets, 0);                     \
      return count < 0                   ? 0                                   \
             : count > ring->max_packets ? ring->max_packets                   \
                                         : count;                              \
   }

#define COMMIT(name)                                                           \
   void name(pipe_memory ring, handle id, uint size, uint alignment)           \
   {                                                                           \
   }

PIPE_END(read, ro, false)
PIPE_END(write, wo, true)

bool is_valid_reserve_id(handle id)
   NAMED("_Z19is_valid_reserve_id13ocl_reserveid");

bool
is_valid_reserve_id(handle id)
{
   return from_handle(id) != NO_RESERVATION;
}
