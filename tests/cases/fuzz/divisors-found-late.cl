// A divisor that turns out constant in the optimiser's last round is still lowered whole.
/*!
[config]
name: divisors-found-late
clc_version_min: 11
[test]
name: chains of each length
kernel_name: chain
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[1] -8
arg_in: 1 buffer int[2] -1000000000 5
!*/
/* Each is 2, which the compiler learns only from the one before. */
#define STEP(d) quotient /= d; d = mul_hi((ushort)(d & ~2), (ushort)in[1]) + 2;
#define THREE(d) STEP(d) STEP(d) STEP(d)
#define NINE(d) THREE(d) THREE(d) THREE(d)

kernel void chain(global int *out, global const int *in)
{
    int quotient = in[0], d = 2;
    NINE(d) NINE(d) NINE(d)
    out[0] = quotient - 1;
}
