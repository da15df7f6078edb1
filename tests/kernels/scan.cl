// Prefix sums within each work-group.
// launch: {"size": [524288], "group": [256], "args": ["out uint 524288", "uint 524288"]}

kernel void
scan(global uint *out, global const uint *in)
{
   local uint sums[256];
   uint i = get_local_id(0), sum = in[get_global_id(0)];

   for (uint step = 1; step < get_local_size(0); step *= 2) {
      sums[i] = sum;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i >= step)
         sum += sums[i - step];
      barrier(CLK_LOCAL_MEM_FENCE);
   }
   out[get_global_id(0)] = sum;
}
