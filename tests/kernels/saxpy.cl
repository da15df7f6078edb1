// A streaming multiply-add.
// launch: {"size": [2097152], "args": ["out float 2097152", "float 2097152", "float 2097152", 1.5]}

kernel void
saxpy(global float *out, global const float *x, global const float *y, float a)
{
   size_t i = get_global_id(0);
   out[i] = a * x[i] + y[i];
}
