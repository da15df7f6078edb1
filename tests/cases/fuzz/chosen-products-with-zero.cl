// Two products that become one, of a choice, still keep -0.0 and NaN.
/*!
[config]
name: chosen-products-with-zero
clc_version_min: 11
build_options: -cl-opt-disable
[test]
name: -1, infinity and 2
kernel_name: multiply
dimensions: 1
global_size: 3 0 0
arg_out: 0 buffer uint[3] 0x80000000 7 0
arg_in: 1 buffer uint[4] 0xbf800000 0x3f800000 0x7f800000 0x40000000
!*/
kernel void multiply(global uint *out, global const float *in)
{
    size_t i = get_global_id(0);
    float x = in[i], y = in[i + 1];
    float product = x + x <= 0.0f ? x * 0.0f : 0.0f * y;

    out[i] = isnan(product) ? 7 : as_uint(product);
}
