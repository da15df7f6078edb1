// Lanes leave an inner loop after different numbers of trips, and still reach the outer loop's barriers together.

/*!
[config]
name: barrier-after-divergent-inner-loop
clc_version_min: 11
dimensions: 1
global_size: 8 0 0
local_size: 8 0 0

[test]
name: barriers that are all under conditions
kernel_name: exchange
arg_in: 0 buffer int[8] repeat 0
arg_out: 0 buffer int[8] 9 12 15 18 21 24 27 6
arg_in: 1 buffer int[8] 0 1 2 3 4 5 6 7
arg_in: 2 buffer int[8] repeat 0
arg_in: 3 int 1
!*/

/* All state is in memory, so that the outer loop's header is empty. */
kernel void exchange(global int *sums, volatile global int *seeds,
                     volatile global int *trips, int mode)
{
    local int slots[8];
    int i = get_local_id(0);

    do {
        do {
            if (mode == 2)
                barrier(CLK_LOCAL_MEM_FENCE);
        } while (++seeds[i] & 3);
        if (mode == 1) {
            slots[i] = i + trips[i] + 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            sums[i] += slots[(i + 1) % 8];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    } while (++trips[i] < 3);
}
