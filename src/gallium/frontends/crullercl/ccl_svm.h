/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Shared virtual memory. An allocation is a buffer that the application never
 * sees, whose address is the same on the host and on the GPU.
 */

#pragma once

#include "ccl_memory.h"

cl_device_svm_capabilities ccl_svm_capabilities(cl_device_id device);

/* The allocation in which a pointer lies, with a reference for the caller; or
 * NULL.
 */
cl_mem ccl_svm_find(cl_context context, const void *pointer);

/* Where a pointer into an allocation is, from its start. */
static inline size_t
ccl_svm_offset(cl_mem allocation, const void *pointer)
{
   return (const uint8_t *)pointer - allocation->storage.data;
}

/* Gives a CL_MEM_USE_HOST_PTR buffer the allocation that its pointer is in, if
 * any, as its storage.
 */
cl_int ccl_svm_adopt(cl_mem buffer);
