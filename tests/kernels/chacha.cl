// Integer mixing: the rounds of the ChaCha20 cipher.
// launch: {"size": [65536], "args": ["out uint 1048576", "uint 1048576"]}

#define MIX(a, b, c, n) a += b, c = rotate(c ^ a, (uint4)n)
#define ROUND MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7)

kernel void
chacha(global uint16 *out, global const uint16 *in)
{
   uint16 block = in[get_global_id(0)];
   uint4 a = block.s0123, b = block.s4567, c = block.s89ab, d = block.scdef;

   for (int i = 0; i < 10; i++) {
      ROUND, b = b.yzwx, c = c.zwxy, d = d.wxyz;
      ROUND, b = b.wxyz, c = c.zwxy, d = d.yzwx;
   }
   out[get_global_id(0)] = block + (uint16)(a, b, c, d);
}
