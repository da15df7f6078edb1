/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* What the asynchronous copies need to know of the work-group. */

PURE size_t get_local_id(uint dimension);
PURE size_t get_local_size(uint dimension);
BUILTIN void barrier(cl_mem_fence_flags flags);

uint
__clc_index_in_group(void)
{
   return (get_local_id(2) * get_local_size(1) + get_local_id(1)) *
             get_local_size(0) +
          get_local_id(0);
}

uint
__clc_group_size(void)
{
   return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

void
__clc_wait_for_group(void)
{
   barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
