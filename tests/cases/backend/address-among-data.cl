// A value that is both where a message goes and what it carries.
/*!
[config]
name: address-among-data
clc_version_min: 11
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
[test]
name: the whole of the data
kernel_name: whole
arg_out: 0 buffer uint[4] 0 4 8 12
[test]
name: a part of the data
kernel_name: part
arg_out: 0 buffer uint[8] 7 0 7 8 7 16 7 24
[test]
name: in a branch
kernel_name: branch
arg_in: 0 buffer uint[4] 1 0 1 1
arg_out: 0 buffer uint[4] 0 0 8 12
[test]
name: an atomic's operand
kernel_name: operand
arg_in: 0 buffer uint[4] 1 1 1 1
arg_out: 0 buffer uint[4] 1 5 9 13
[test]
name: the same in every lane
kernel_name: uniform
arg_in: 0 buffer uint[4] 1 1 1 1
arg_in: 1 uint 2
arg_out: 0 buffer uint[4] 1 1 8 1
[test]
name: a pointer to itself
kernel_name: pointer
arg_out: 0 buffer uint[4] 1 1 1 1
arg_in: 1 buffer ulong[8] 0 0 0 0 0 0 0 0
arg_in: 2 buffer ulong[8] 0 0 0 0 0 0 0 0
!*/
kernel void whole(global uint *p)
{
    uint i = get_global_id(0);
    p[i] = i * 4;
}

kernel void part(global uint2 *p)
{
    uint i = get_global_id(0);
    p[i] = (uint2)(7, i * 8);
}

kernel void branch(global uint *p)
{
    uint i = get_global_id(0);
    if (p[i])
        p[i] = i * 4;
}

kernel void operand(global uint *p)
{
    uint i = get_global_id(0);
    atomic_add(&p[i], i * 4);
}

kernel void uniform(global uint *p, uint i)
{
    p[i] = i * 4;
}

kernel void pointer(global uint *out, global ulong *a, global ulong *b)
{
    uint i = get_global_id(0);
    volatile global ulong *p = (i & 1 ? a : b) + i;
    *p = (ulong)p;
    out[i] = *p == (ulong)p;
}
