// A division of doubles, whose multiply-adds have the largest operands, also fits when spilling is forced.
/*!
[config]
name: double-division
clc_version_min: 11
require_device_extensions: cl_khr_fp64
[test]
name: by a constant
kernel_name: divide
dimensions: 1
global_size: 2 0 0
arg_out: 0 buffer ulong[2] 0x3ffc3c3c3c3c3c3c 0x41e187e10f0f0f0f
arg_in: 1 buffer uint[2] 3 4000000000
!*/
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void divide(global ulong *out, global const uint *in)
{
    size_t i = get_global_id(0);
    out[i] = as_ulong(in[i] / 1.7);
}
