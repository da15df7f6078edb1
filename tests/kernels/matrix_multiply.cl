// A matrix product in tiles of local memory.
// launch: {"size": [256, 256], "group": [16, 16], "args": ["out float 65536", "float 65536", "float 65536", 256]}

kernel void
matrix_multiply(global float *out, global const float *a, global const float *b,
                int n)
{
   local float a_tile[16][16], b_tile[16][16];
   int x = get_local_id(0), column = get_global_id(0);
   int y = get_local_id(1), row = get_global_id(1);
   float sum = 0;

   for (int start = 0; start < n; start += 16) {
      a_tile[y][x] = a[row * n + start + x];
      b_tile[y][x] = b[(start + y) * n + column];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = 0; i < 16; i++)
         sum += a_tile[y][i] * b_tile[i][x];
      barrier(CLK_LOCAL_MEM_FENCE);
   }
   out[row * n + column] = sum;
}
