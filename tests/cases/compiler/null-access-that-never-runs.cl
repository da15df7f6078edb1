// A kernel with no private or local memory may still hold accesses to them.
/*!
[config]
name: null-access-that-never-runs
clc_version_min: 11
[test]
name: not wanted
kernel_name: quotient
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer uint[1] 0x5
arg_in: 1 buffer uint[2] 0x16 0x0
!*/
int divide(int x, int *own, local int *shared, int wanted)
{
    if (wanted == 1)
        *own = x & 3;
    if (wanted == 2)
        *shared = x & 3;
    return x >> 2;
}

kernel void quotient(global int *out, global const int *in)
{
    out[0] = divide(in[0], (int *)(size_t)in[1], (local int *)(size_t)in[1], in[1]);
}
