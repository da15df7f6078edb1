// The instructions and messages that any driver needs, in one small program, so that even a short
// run of the peers proves them on the simulator. Expected values come from Python.

/*!
[config]
name: common-operations
clc_version_min: 12
dimensions: 1

[test]
name: math box
kernel_name: math_box
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer int[64] 1189 -2000 4000 500 2000 247 969 125 1542 -678 1600 791 1265 585 \
        811 494 1682 -415 1333 866 1155 682 732 650 2378 322 800 1118 894 949 315 1398 2828 585 667 \
        1225 816 997 71 1837 4757 1170 444 1500 667 778 -628 3375 5657 1322 400 1581 632 598 -801 \
        3953 6727 1459 364 1658 603 382 -924 4560 tolerance 3
arg_in: 1 buffer float[8] 0.25 0.625 0.75 1.25 1.5 2.25 2.5 2.75

[test]
name: rounding and halves
kernel_name: rounding
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer float[56] 0 1 0 0 0.25 0.3125 0.25 0 1 1 0 0.625 1.015625 0.625 0 1 1 0 \
        0.75 1.3125 0.75 1 2 1 -1 0.25 2.8125 1.25 1 2 2 -1 0.5 3.75 1.5 2 3 2 -2 0.25 7.3125 2.25 2 \
        3 2 -2 0.5 8.75 2.5 2 3 3 -2 0.75 10.3125 2.75
arg_in: 1 buffer float[8] 0.25 0.625 0.75 1.25 1.5 2.25 2.5 2.75
arg_in: 2 buffer ushort[8] 0 0 0 0 0 0 0 0

[test]
name: integers
kernel_name: integers
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer uint[72] 0 1 0 3 31 1 8 0 4294967293 1 0 0 49 29 3 896 0 4294967295 11 1 0 \
        900 25 3 51200 0 4294967186 132 5 0 127007 19 2 2147485696 0 4294963169 5461 3 0 786420 16 \
        16 268431360 15 4294901772 65540 3496 331 1622540384 3 13 1736516421 291 3989552051 \
        429496729 4 2 2147483653 0 2 48 4227858432 2147483643 2 0 2147483646 2 0 31 2147483647 \
        4294967295 2147483646
arg_in: 1 buffer uint[8] 1 7 100 4097 65535 305419896 2147483649 4294967294
arg_in: 2 buffer uint[8] 3 7 9 31 12 4660 5 2147483647

[test]
name: a divergent loop
kernel_name: loop
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer uint[8] 4 1939 16 4 15 21 4 14
arg_in: 1 buffer uint[8] 1 7 100 4097 65535 305419896 2147483649 4294967294
arg_in: 2 uint 12

[test]
name: memory
kernel_name: memory
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer uchar[8] 252 5 5 5 101 252 19 101
arg_in: 1 buffer uchar[8] 3 250 17 99 128 0 64 201
arg_in: 2 buffer uint[1] 0
arg_out: 2 buffer uint[1] 762
arg_in: 3 buffer uint[8] 1 7 100 4097 65535 305419896 2147483649 4294967294

[test]
name: a search in local memory
kernel_name: search
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer uint[8] 25165823 26358869 26359124 26359140 26359140 26359140 26359140 26359140
arg_in: 1 buffer uint[8] 1 7 100 4097 65535 305419896 2147483649 4294967294
arg_in: 2 int 8

[test]
name: a loop with stores and an early exit
kernel_name: mark
global_size: 8 0 0
local_size: 8 0 0
arg_in: 0 buffer int[64] repeat 0
arg_out: 0 buffer int[64] 1 2 3 4 5 0 0 0 1 2 3 4 0 0 0 0 1 2 3 0 0 0 0 0 1 2 0 0 0 0 0 0 1 \
        0 0 0 0 0 0 0 1 2 0 0 0 0 0 0 1 0 0 0 0 0 0 0 1 2 0 0 0 0 0 0
arg_in: 1 buffer int[16] 5 1 4 2 8 3 9 0 7 6 2 1 3 4 5 0
arg_in: 2 int 8

[test]
name: a block read off an OWord boundary
kernel_name: block
global_size: 32 0 0
local_size: 32 0 0
arg_out: 0 buffer uint[32] 48 85 21 58 95 31 68 4 41 78 14 51 88 24 61 98 34 71 7 44 81 17 \
        54 91 27 64 0 37 74 10 47 84
arg_in: 1 buffer uint[33] 11 48 85 21 58 95 31 68 4 41 78 14 51 88 24 61 98 34 71 7 44 81 17 \
        54 91 27 64 0 37 74 10 47 84
!*/

// In thousandths, since native functions are not exact.
kernel void math_box(global int8 *out, global const float *in)
{
    float x = in[get_global_id(0)];
    float8 y = (float8)(native_exp2(x), native_log2(x), native_recip(x), native_sqrt(x),
                        native_rsqrt(x), native_sin(x), native_cos(x), native_powr(x, in[4]));

    out[get_global_id(0)] = convert_int8_rte(y * 1000.0f);
}

kernel void rounding(global float *out, global const float *in, global half *halves)
{
    size_t id = get_global_id(0);
    float x = in[id], whole;

    vstore_half(x, 7 - id, halves);
    barrier(CLK_GLOBAL_MEM_FENCE);

    out += 7 * id;
    out[0] = floor(x);
    out[1] = ceil(x);
    out[2] = rint(x);
    out[3] = 0.0f - trunc(x);
    out[4] = fract(x, &whole);
    out[5] = mad(x, x, x);
    out[6] = vload_half(7 - id, halves);
}

kernel void integers(global uint *out, global const uint *a, global const uint *b)
{
    size_t id = get_global_id(0);
    uint x = a[id], y = b[id];

    out += 9 * id;
    out[0] = x / y;
    out[1] = x % y;
    out[2] = mul_hi(x, y);
    out[3] = x * y;
    out[4] = clz(x);
    out[5] = popcount(x);
    out[6] = rotate(x, y);
    out[7] = (int)x >> y;
    out[8] = ~(x ^ y);
}

kernel void loop(global uint *out, global const uint *in, uint count)
{
    uint x = in[get_global_id(0)], sum = 0;

    for (uint i = 0; i < count; i++) {
        if (x >> i & 1) {
            if (sum > 12)
                break;
            sum += i + 1;
        } else if (i & 1) {
            sum = sum * 3 + 1;
        } else {
            sum ^= 5;
        }
    }
    out[get_global_id(0)] = sum;
}

kernel void memory(global uchar *out, global const uchar *in, global uint *total,
                   global const uint8 *uniform)
{
    local uchar bytes[8];
    local uint sum;
    size_t id = get_local_id(0);
    uint8 block = *uniform;

    bytes[id] = in[id];
    if (id == 0)
        sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    atomic_add(&sum, in[id]);
    atomic_add(total, in[id]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    out[id] = bytes[bytes[7 - id] & 7] + sum + block.s1 + block.s6;
}

kernel void search(global uint *out, global const uint *in, int count)
{
    local uint values[8];
    size_t id = get_local_id(0);
    uint sum = 0;

    values[id] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = 0; i < count; i++) {
        sum += values[7 - i] >> 8;
        if (values[i] > in[id])
            break;
    }
    out[id] = sum;
}

kernel void mark(global int *out, global const int *in, int count)
{
    size_t id = get_global_id(0);

    for (int i = 0; i < count; i++) {
        out[8 * id + i] = i + 1;
        if (in[id + i] > 6)
            break;
    }
}

// The peers use block messages only when they are asked to.
kernel void block(global uint *out, global const uint *in)
{
#ifdef cl_intel_subgroups
    uint first = get_local_id(0) - get_sub_group_local_id();

    out[get_local_id(0)] = intel_sub_group_block_read(in + 1 + first);
#else
    out[get_local_id(0)] = in[1 + get_local_id(0)];
#endif
}
