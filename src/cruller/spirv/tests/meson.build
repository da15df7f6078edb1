# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# For the spirv stage of tests/stages.py, which has the reader's tests.
shared_module(
  'substitute_il',
  'substitute_il.c',
  c_args : '-DCL_TARGET_OPENCL_VERSION=300',
  dependencies : [dep_opencl, idep_mesautil],
)
