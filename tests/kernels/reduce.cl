// A sum for each work-group, by a tree in local memory.
// launch: {"size": [1048576], "group": [256], "args": ["out uint 4096", "uint 1048576"]}

kernel void
reduce(global uint *out, global const uint *in)
{
   local uint sums[256];
   uint i = get_local_id(0);

   sums[i] = in[get_global_id(0)];
   for (uint step = get_local_size(0) / 2; step; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < step)
         sums[i] += sums[i + step];
   }
   if (i == 0)
      out[get_group_id(0)] = sums[0];
}
