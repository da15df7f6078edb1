// A division by zero, or one that overflows, gives an unspecified value and has no other effect.
/*!
[config]
name: division-spoils-only-its-own-value
clc_version_min: 11
[test]
name: other lanes and other uses
kernel_name: divide
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[9] 25 -100 2 14 1 1 0 0 -7
arg_in: 1 buffer int[3] 100 1 7
!*/
kernel void divide(global int *out, global const int *in)
{
    int4 divisors = (int4)(4, 0, -1, 7);
    int4 quotients = (int4)(in[0]) / divisors;
    out[0] = quotients.x;
    out[1] = quotients.z;
    out[2] = ((int4)(in[0]) % divisors).w;
    out[3] = quotients.w;

    int2 least = (int2)(INT_MIN), minus = (int2)(-1, -6);
    int2 either = (int2)(in[1]) == 1 || least / minus > 5;
    out[4] = either.x ? 1 : 2;
    out[5] = either.y ? 1 : 2;

    int divisor = in[1] ? 0 : in[2];
    out[6] = (in[0] / divisor) & (in[1] - 1);
    out[7] = divisor;

    int one = -1;
    out[8] = in[2] / one;
}
