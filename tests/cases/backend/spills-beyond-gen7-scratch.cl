// 640 values are live around a divergent loop, beside a private array: more than Ivy Bridge's 12 KiB of scratch hold.

/*!
[config]
name: spills-beyond-gen7-scratch
clc_version_min: 10

[test]
name: 640 live values
kernel_name: crowd
dimensions: 1
global_size: 20 0 0
local_size: 10 0 0
arg_out: 0 buffer uint[20] 0x2b3b1b6e 0xa948ad0c 0x42b9b785 0xd47dd774 0x24bf06dd 0x35a343aa \
        0x34fa376a 0x230cdb32 0xea73dc97 0xb0108bc8 0x239d3a67 0xc46763ac \
        0x3bae2ec6 0x4e9200a0 0xbe8a8891 0x9b6c58d4 0x1288bbd1 0xb0e42d9e \
        0x96a9f962 0xd14d67f6
!*/

#define COUNT 640

#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define EIGHTY(f, a, b, c, d, e, g, h, i) TEN(f, a) TEN(f, b) TEN(f, c) TEN(f, d) TEN(f, e) TEN(f, g) TEN(f, h) TEN(f, i)
#define EACH(f) \
    EIGHTY(f, , 1, 2, 3, 4, 5, 6, 7) \
    EIGHTY(f, 8, 9, 10, 11, 12, 13, 14, 15) \
    EIGHTY(f, 16, 17, 18, 19, 20, 21, 22, 23) \
    EIGHTY(f, 24, 25, 26, 27, 28, 29, 30, 31) \
    EIGHTY(f, 32, 33, 34, 35, 36, 37, 38, 39) \
    EIGHTY(f, 40, 41, 42, 43, 44, 45, 46, 47) \
    EIGHTY(f, 48, 49, 50, 51, 52, 53, 54, 55) \
    EIGHTY(f, 56, 57, 58, 59, 60, 61, 62, 63)

#define START(i) v[i] = id * (i + 1) + i;
#define STEP(i)  v[i] = v[i] * 3 + v[(i + 1) % COUNT];
#define FOLD(i)  result = result * 31 ^ v[i];

kernel void crowd(global uint *out)
{
    uint id = get_global_id(0), v[COUNT], tally[8] = {0}, result = 0;

    EACH(START)
    for (uint k = 0; k < 2 + id % 3; k++) {
        EACH(STEP)
        tally[(id + k) % 8] += k ? v[5] : v[0];
    }
    EACH(FOLD)
    out[id] = result + tally[id % 8] + tally[(id + 1) % 8];
}
