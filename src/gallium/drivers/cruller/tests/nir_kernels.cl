/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The kernels of test_nir.c. */

typedef struct {
   char tag;
   ulong values[2];
} record;

kernel void
identify(global uint *out, record given)
{
   size_t index =
      get_global_id(0) + get_global_size(0) * (get_global_id(1) - 2) - 1;

   out[index] = get_local_id(0) + 10 * get_local_id(1) + 100 * get_group_id(0) +
                1000 * get_group_id(1) + 10000 * get_local_size(0) +
                (given.values[index % 2] >> 32) * 100000;
}

kernel void
gather(global int *total, constant int *in, local int *room)
{
   local int reversed[64];
   int squares[40];
   uint id = get_local_id(0);

   for (int i = 0; i < in[0]; i++)
      squares[i] = i * i;

   room[id] = squares[in[1 + id]];
   barrier(CLK_LOCAL_MEM_FENCE);
   reversed[id] = room[63 - id];
   barrier(CLK_LOCAL_MEM_FENCE);
   atomic_add(total, reversed[id ^ 1] * id);
}

kernel void
blend(read_only image2d_t plane, read_only image1d_t row, sampler_t sampler,
      write_only image2d_t out)
{
   int2 at = (int2)(get_global_id(0), get_global_id(1));
   float4 left = read_imagef(plane, sampler, at - (int2)(1, 0));

   write_imagef(out, at,
                left + read_imagef(row, at.x) + get_image_width(row) * 100 +
                   get_image_height(out) * 1000);
}
