// A struct's initialiser may have a constant array beside a member that varies.
/*!
[config]
name: array-in-a-varying-initialiser
clc_version_min: 11
[test]
name: indexed
kernel_name: pick
dimensions: 1
global_size: 4 0 0
arg_out: 0 buffer int[4] 11 121 32 43
!*/
typedef struct { int first; int rest[6]; } row;

kernel void pick(global int *out)
{
    int i = get_global_id(0);
    row r = {i, {11, 20, 30, 40, 50, 60}};
    r.rest[1] += 100;
    out[i] = r.first + r.rest[i];
}
