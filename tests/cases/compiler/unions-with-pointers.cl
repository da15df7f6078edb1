// LLVM may copy a union as its pointer member. The other member's bits survive.
/*!
[config]
name: unions-with-pointers
clc_version_min: 11
[test]
name: copied
kernel_name: copy
dimensions: 1
global_size: 2 0 0
arg_out: 0 buffer uint[8] 0x2 0x11111111 0x2 0x22222222 0x2 0x33333333 0x4 0x44444444
arg_in: 1 buffer uint[8] 0x1 0x11111111 0x2 0x22222222 0x1 0x33333333 0x4 0x44444444
[test]
name: chosen in a loop
kernel_name: choose
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer uint[6] 0x1 0x33333333 0x89abcdef 0x1234567 0x0 0x0
arg_in: 1 buffer uint[8] 0x1 0x11111111 0x2 0x22222222 0x1 0x33333333 0x4 0x44444444
!*/
typedef union { int *own; local int *shared; long number; } value;
typedef struct { int tag, spare; value value; } tagged;

kernel void copy(global tagged *out, global const tagged *in)
{
    tagged item = in[get_global_id(0)];
    item.tag++;
    out[get_global_id(0)] = item;
}

kernel void choose(global value *out, global const value *in)
{
    value last = in[0], other = in[2], fixed = {.number = 0x0123456789abcdef};
    for (int i = 1; i <= (int)in[1].number; i++)
        last = in[i];
    if (last.number == 7)
        fixed = other;
    out[0] = last;
    out[1] = fixed;

    value first = in[0];
    out[2].number = first.number == other.number ? *first.own : 0;
}
