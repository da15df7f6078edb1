// A factor is taken for 16 bits only if it can never be larger.
/*!
[config]
name: bounds-of-factors
clc_version_min: 11
[test]
name: from floats
kernel_name: floats
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer uint[2] 0x80000000 0x24b4e900
arg_in: 1 buffer uint[3] 0x80 0x1234600 0x10003
[test]
name: from a shifted sign
kernel_name: shifted
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer uint[1] 0x10202fd
arg_in: 1 buffer uint[2] 0x1 0x10003
[test]
name: from either ID
kernel_name: ids
dimensions: 2
global_size: 2 8 0
local_size: 2 8 0
arg_out: 0 buffer uint[16] 0xa0a1e 0x4a0a1e 0x404aca1e 0x408aca1e 0x808b8a1e 0x80cb8a1e 0xc0cc4a1e 0xc10c4a1e 0x10d0a1e 0x14d0a1e 0x414dca1e 0x418dca1e 0x818e8a1e 0x81ce8a1e 0xc1cf4a1e 0xc20f4a1e
arg_in: 1 buffer uint[4] 0x10003 0x100 0x10103 0x3
!*/
kernel void floats(global uint *out, global const uint *in)
{
    float share = clamp(in[0] * 0x1p-8f, 0.0f, 1.0f);
    out[0] = (uint)(share * 0x1p32f) * in[2];
    out[1] = (uint)(as_float(0x3f800000 | in[1] >> 9) * 0x1p31f) * in[2];
}

kernel void shifted(global uint *out, global const uint *in)
{
    int top = min(in[0] << 31, 0x80000000u);
    out[0] = (((uint)(top >> (in[0] + 20)) >> 16) + 0x100) * in[1];
}

kernel __attribute__((reqd_work_group_size(2, 8, 1)))
void ids(global uint *out, global const uint *in)
{
    uint x = get_local_id(0), y = get_local_id(1), id = 0, sum = 0;
    for (int i = 0; i < in[3]; i++) {
        sum += (id << 14 ^ 5) * in[i];
        id = in[i] & 256 ? y : x;
    }
    out[y * 2 + x] = sum;
}
