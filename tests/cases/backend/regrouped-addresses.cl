// Addresses that share terms across branches, loops unrolled by some turns with
// every remainder, and packed shorts carried around a divergent loop.

/*!
[config]
name: regrouped-addresses
clc_version_min: 10

[test]
name: neighbours in two branches
kernel_name: stencil
dimensions: 2
global_size: 5 5 0
arg_out: 0 buffer uint[25] 644 2159 697 1247 1020 1195 1854 436 2229 951 1414 970 847 2381 801 799 \
        1766 1428 2456 821 354 2736 924 1701 1262
arg_in: 1 buffer uint[49] 0 48 170 115 134 227 143 133 197 84 45 80 189 121 127 207 110 87 138 12 \
        211 233 78 248 241 57 198 162 200 61 247 5 88 245 225 28 156 107 132 231 \
        153 149 219 112 79 120 235 173 185
arg_in: 2 int 7

[test]
name: none to ten turns
kernel_name: turns
dimensions: 1
global_size: 11 0 0
arg_out: 0 buffer uint[11] 1 51 880 2699 7563 31676 72152 190575 714635 1657299 4642247
arg_in: 1 buffer uint[49] 0 48 170 115 134 227 143 133 197 84 45 80 189 121 127 207 110 87 138 12 \
        211 233 78 248 241 57 198 162 200 61 247 5 88 245 225 28 156 107 132 231 \
        153 149 219 112 79 120 235 173 185

[test]
name: shorts in a loop
kernel_name: shorts
dimensions: 1
global_size: 20 0 0
arg_out: 0 buffer uint[20] 808452173 2863333423 2863159353 3275613059 3823323423 2408450259 \
        2957476490 3318087267 1414849777 3541047114 2371865274 3183334179 \
        2038017698 2138968825 3486318111 2759667187 1465354159 2324425675 \
        2126924593 3996202839
arg_in: 1 buffer uint[49] 0 48 170 115 134 227 143 133 197 84 45 80 189 121 127 207 110 87 138 12 \
        211 233 78 248 241 57 198 162 200 61 247 5 88 245 225 28 156 107 132 231 \
        153 149 219 112 79 120 235 173 185
!*/

kernel void stencil(global uint *out, global const uint *in, int width)
{
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1;
    uint sum = in[(y - 1) * width + x] + 2 * in[y * width + x - 1];

    if (x & 1)
        sum += 3 * in[(y + 1) * width + x + 1];
    else
        sum += 5 * in[(y + 1) * width + x - 1] + 7 * in[y * width - x + 6];
    out[(y - 1) * 5 + x - 1] = sum;
}

kernel void turns(global uint *out, global const uint *in)
{
    uint id = get_global_id(0), sum = 1;

    for (uint k = 0; k < id; k++)
        sum = sum * 3 + in[2 * k + id] + in[2 * k + 1 + id] * k;
    out[id] = sum;
}

kernel void shorts(global uint *out, global const uint *in)
{
    uint id = get_global_id(0);
    ushort p = in[id], q = in[id + 1] * 257;

    for (ushort k = 0; k <= id % 4; k++) {
        ushort next = (uint)p * q + 77;

        q = max(p, q) ^ k;
        p = next;
    }
    out[id] = p | (uint)q << 16;
}
