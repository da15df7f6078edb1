// A histogram for each work-group, by local atomics.
// launch: {"size": [65536], "group": [256], "args": ["out uint 65536", "uint 1048576", 1048576]}

kernel void
histogram(global uint *out, global const uint *in, int n)
{
   local uint bins[256];

   bins[get_local_id(0)] = 0;
   barrier(CLK_LOCAL_MEM_FENCE);
   for (int i = get_global_id(0); i < n; i += get_global_size(0))
      atomic_inc(&bins[in[i] >> 24]);
   barrier(CLK_LOCAL_MEM_FENCE);
   out[get_global_id(0)] = bins[get_local_id(0)];
}
