// A choice that looks like a minimum or a maximum still tells 0.0 from -0.0.
/*!
[config]
name: ties-between-zeros
clc_version_min: 11
[test]
name: against a constant
kernel_name: choose
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer uint[8] 0x80000000 0 0x80000000 0 0x80000000 0x80000000 0 0
arg_in: 1 buffer uint[4] 0x80000000 0 0x80000000 0
!*/
kernel void choose(global float *out, global const float *in)
{
    out[0] = in[0] > -0.0f ? 0.0f : in[0];
    out[1] = in[1] < 0.0f ? -0.0f : in[1];

    float2 x = vload2(1, in);
    vstore2(x > -0.0f ? 0.0f : x, 1, out);
    vstore2(x <= 0.0f ? -0.0f : x, 2, out);
    vstore2(x >= -0.0f ? 0.0f : x, 3, out);
}
