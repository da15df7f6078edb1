// A transposition with scattered stores.
// launch: {"size": [1024, 1024], "group": [16, 16], "args": ["out float 1048576", "float 1048576", 1024]}

kernel void
transpose(global float *out, global const float *in, int n)
{
   int x = get_global_id(0), y = get_global_id(1);
   out[x * n + y] = in[y * n + x];
}
