// An exclusive scan of small numbers gives its first lane a large one.
/*!
[config]
name: scan-identity-as-a-factor
clc_version_min: 12
require_device_extensions: cl_intel_subgroups

[test]
name: least and greatest
kernel_name: scans
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer uint[12] 0xfffefffd 0x9001b 0x70015 0x70015 0x7ffefffd 0x9001b \
        0x70015 0x70015 0x80000000 0x9001b 0x9001b 0x9001b
arg_in: 1 buffer uint[4] 9 7 8 3
arg_in: 2 uint 0x10003
!*/

kernel void scans(global uint *out, global const uint *in, uint factor)
{
    uint id = get_global_id(0), x = in[id] & 255;

    out[id] = sub_group_scan_exclusive_min(x) * factor;
    out[id + 4] = sub_group_scan_exclusive_min((int)x) * factor;
    out[id + 8] = sub_group_scan_exclusive_max((int)x) * factor;
}
