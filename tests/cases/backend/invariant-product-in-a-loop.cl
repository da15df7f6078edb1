// Lanes that have left a loop keep a high product that the others make again.
/*!
[config]
name: invariant-product-in-a-loop
clc_version_min: 10
build_options: -cl-opt-disable

[test]
name: one to sixteen turns
kernel_name: turns
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer uint[16] 0x0 0x9d8375c5 0x3c2a30f1 0xd9ada6b6 0x785461e2 0x16fb1d0f \
        0xb47e92d3 0x53254dff 0xf0a8c3c4 0x8f4f7ef0 0x2df63a1d 0xcb79afe1 \
        0x6a206b0d 0x8c7263a 0xa64a9bfe 0x44f1572b
arg_out: 1 buffer uint[16] 0xf0f96500 0x96e4b3f7 0xc1add102 0xa78234fc 0xcfdd36b4 0x1151b414 \
        0x13d257eb 0x5fe82739 0xf084cfb2 0x4f6fcca0 0x401df81e 0x19025e08 \
        0xf99ccf40 0x222babe6 0x274f6d77 0x4a03369e
arg_in: 2 uint 0xfedcba98
!*/

#define ONE(j)     sum = sum << 1 ^ (k * k + (j)) ^ (sum & 0xffff) >> 3;
#define FOUR(j)    ONE(j) ONE(j + 1) ONE(j + 2) ONE(j + 3)
#define SIXTEEN(j) FOUR(j) FOUR(j + 4) FOUR(j + 8) FOUR(j + 12)

kernel void turns(global uint *products, global uint *sums, uint factor)
{
    uint id = get_global_id(0), sum = id, k = 0, product;

    do {
        product = mul_hi(id * 0x9e3779b9 + 1, factor);
        SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
    } while (k++ < id);

    products[id] = product;
    sums[id] = sum;
}
