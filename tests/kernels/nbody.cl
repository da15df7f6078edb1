// Gravity between every pair of bodies.
// launch: {"size": [2048], "group": [64], "args": ["out float 8192", "float 8192", 2048]}

kernel void
nbody(global float4 *out, global const float4 *bodies, int n)
{
   float3 here = bodies[get_global_id(0)].xyz, pull = 0;

   for (int i = 0; i < n; i++) {
      float3 way = bodies[i].xyz - here;
      float inverse = rsqrt(dot(way, way) + 0.01f);
      pull += way * (bodies[i].w * inverse * inverse * inverse);
   }
   out[get_global_id(0)] = (float4)(pull / n, 0);
}
