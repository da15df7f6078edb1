// A divergent loop, in fixed point so that every device agrees.
// launch: {"size": [512, 512], "group": [16, 16], "args": ["out uint 262144", 128]}

kernel void
mandelbrot(global uint *out, int limit)
{
   int column = get_global_id(0), row = get_global_id(1);
   int cx = column * 24 - 8704, cy = row * 24 - 6144, x = 0, y = 0, n = 0;

   while (n < limit && x * x + y * y < 4 << 24) {
      int next = ((x * x - y * y) >> 12) + cx;
      y = ((x * y) >> 11) + cy;
      x = next;
      n++;
   }
   out[row * get_global_size(0) + column] = n;
}
