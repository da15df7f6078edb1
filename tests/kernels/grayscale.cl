// Colour conversion on bytes.
// launch: {"size": [1048576], "args": ["out uint 262144", "uint 1048576"]}

kernel void
grayscale(global uchar *out, global const uchar4 *in)
{
   size_t i = get_global_id(0);
   int4 pixel = convert_int4(in[i]);
   out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z + 128) >> 8;
}
