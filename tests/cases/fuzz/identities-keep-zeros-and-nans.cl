// Identities that suit graphics are not applied: they change a zero's sign, a NaN or a rounding.
/*!
[config]
name: identities-keep-zeros-and-nans
clc_version_min: 11
dimensions: 1
global_size: 2 0 0
[test]
name: a choice between one and a zero
kernel_name: choose
arg_out: 0 buffer uint[8] 0x00000000 0xbf800000 0x80000000 0x3f800000 \
                          0xbf800000 0x00000000 0x3f800000 0x80000000
arg_in: 1 buffer int[2] 1 0
[test]
name: the magnitude of a root
kernel_name: magnitude
arg_out: 0 buffer uint[2] 0 0
arg_in: 1 buffer uint[2] 0x80000000 0
[test]
name: a guarded root
kernel_name: guarded
arg_out: 0 buffer uint[2] 1 0
arg_in: 1 buffer uint[2] 0x7fc00000 0xbf800000
[test]
name: a guarded reciprocal root
kernel_name: reciprocal
arg_out: 0 buffer uint[2] 0x7f7fffff 0x7f7fffff
arg_in: 1 buffer uint[2] 0x80000000 0
[test]
name: the lesser of two sums
kernel_name: lesser
arg_out: 0 buffer uint[2] 0x7f800000 0x7f800000
arg_in: 1 buffer uint[4] 0x3f000000 0xff800000 0xff800000 0x3f000000
[test]
name: zero times an infinity
kernel_name: product
arg_out: 0 buffer uint[2] 1 0
arg_in: 1 buffer int[2] 1 0
!*/
kernel void choose(global uint *out, global const int *in)
{
    size_t i = get_global_id(0);
    out[4 * i + 0] = as_uint(in[i] ? 0.0f : -1.0f);
    out[4 * i + 1] = as_uint(in[i] ? -1.0f : 0.0f);
    out[4 * i + 2] = as_uint(in[i] ? -0.0f : 1.0f);
    out[4 * i + 3] = in[i] ? 0x3f800000 : 0x80000000;
}

kernel void magnitude(global float *out, global const float *in)
{
    size_t i = get_global_id(0);
    out[i] = fabs(sqrt(in[i]));
}

kernel void guarded(global uint *out, global const float *in)
{
    size_t i = get_global_id(0);
    float x = in[i], root = sqrt(x);
    out[i] = isnan(x < 0 ? 0 : root);
}

kernel void reciprocal(global float *out, global const float *in)
{
    size_t i = get_global_id(0);
    float x = sqrt(in[i]), inverse = rsqrt(x);
    out[i] = sqrt(x) == 0 ? FLT_MAX : inverse;
}

kernel void lesser(global float *out, global const float *in)
{
    size_t i = get_global_id(0);
    out[i] = fmin(INFINITY + in[2 * i], INFINITY + in[2 * i + 1]);
}

kernel void product(global uint *out, global const int *in)
{
    size_t i = get_global_id(0);
    out[i] = isnan((in[i] ? INFINITY : 0) * (float)(in[i] >> 1));
}
