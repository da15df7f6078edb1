// Four shorts packed into a long compile: the packing is not lowered and rebuilt for ever.
/*!
[config]
name: four-shorts-as-long
clc_version_min: 11
[test]
name: rotated
kernel_name: pack
dimensions: 1
global_size: 2 0 0
arg_out: 0 buffer ulong[2] 0x00020005fffa0002 0xfffe00ffff01ffff
arg_in: 1 buffer char[8] 1 -3 2 1 -1 -128 127 -1
!*/
kernel void pack(global ulong *out, global const char4 *in)
{
    size_t i = get_global_id(0);
    out[i] = rotate(as_ulong(convert_short4(in[i])), 1UL);
}
