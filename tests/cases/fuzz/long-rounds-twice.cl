// A long that becomes a double and then a float is rounded twice.
/*!
[config]
name: long-rounds-twice
clc_version_min: 11
require_device_extensions: cl_khr_fp64
[test]
name: just past a tie
kernel_name: twice
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer uint[2] 0x5d800000 0x5d800000
arg_in: 1 buffer long[1] 0x1000001000000001
!*/
kernel void twice(global float *out, global const long *in)
{
    size_t i = get_global_id(0);
    out[0] = (float)(double)in[i];
    out[1] = (float)(double)(ulong)in[i];
}
