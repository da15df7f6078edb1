/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

/* The driver below the layer. */
extern const cl_icd_dispatch *recorder_next;

void recorder_describe_device(cl_icd_dispatch *layer);
