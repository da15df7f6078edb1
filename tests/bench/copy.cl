// A streaming copy, many times the size of L3.
// launch: {"size": [524288], "args": ["out uint 2097152", "uint 2097152"]}

kernel void
copy(global uint4 *out, global const uint4 *in)
{
   out[get_global_id(0)] = in[get_global_id(0)];
}
