// A 5x5 convolution with clamped edges.
// launch: {"size": [512, 512], "group": [16, 16], "args": ["out float 262144", "float 262144", "float 25", 512]}

kernel void
convolve(global float *out, global const float *in, constant float *weights,
         int n)
{
   int x = get_global_id(0), y = get_global_id(1);
   float sum = 0;

   for (int dy = -2; dy <= 2; dy++) {
      for (int dx = -2; dx <= 2; dx++) {
         sum += weights[dy * 5 + dx + 12] *
                in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
      }
   }
   out[y * n + x] = sum;
}
