// Calls in a row share private memory, and nested ones do not: unshared, these need 256 KiB.
/*!
[config]
name: calls-share-their-frames
clc_version_min: 11
[test]
name: sums
kernel_name: sums
dimensions: 1
global_size: 2 0 0
arg_out: 0 buffer int[2] 1608 1736
arg_in: 1 buffer int[2] 0 1
!*/
int inner(int at, int value, const int *kept)
{
    int row[2048];
    row[at] = value;
    row[at ^ 1] = 100;
    return row[at & 2] + row[(at & 2) + 1] + kept[at];
}

int outer(int at, int value)
{
    int row[2048];
    row[at] = 7 * at;
    return inner(at, value + at, row);
}

#define FOUR(value) (outer(at, value) + outer(at, 0) + outer(at, 0) + outer(at, 0))

kernel void sums(global int *out, global const int *in)
{
    int at = in[get_global_id(0)];
    out[get_global_id(0)] = FOUR(1) + FOUR(2) + FOUR(2) + FOUR(3);
}
