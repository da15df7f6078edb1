# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libcruller_spirv = static_library(
  'cruller_spirv',
  files(
    'check.c',
    'control_flow.c',
    'extended.c',
    'fast_math.cpp',
    'from_nir.c',
    'from_nir_alu.c',
    'functions.c',
    'globals.c',
    'groups.c',
    'images.c',
    'kernels.c',
    'mangle.c',
    'module.c',
    'operations.c',
    'pipes.c',
    'read.c',
    'repair.c',
    'rewrite.c',
    'screen.c',
    'synchronization.c',
    'tidy.c',
    'types.c',
    'work_items.c',
  ),
  spirv_info_h,
  dependencies : [
    dep_llvm_headers, dependency('SPIRV-Tools'), idep_cruller_program,
    idep_vtn,
  ],
  gnu_symbol_visibility : 'hidden',
)

if with_tests
  subdir('tests')
endif
