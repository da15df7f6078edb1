# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_builtins = custom_target(
  'cruller_builtins',
  input : ['build_library.py', 'library.cl', 'library_generic.cl'],
  output : ['builtins.bc', 'builtins_bitcode.h'],
  command : [
    prog_python, '@INPUT0@', prog_clang.full_path(),
    dep_clc.get_variable(pkgconfig : 'libexecdir') / 'nvptx64--.bc',
    '@INPUT1@', '@INPUT2@', '@OUTPUT@',
  ],
  depend_files : files(
    'address_tags.h',
    'common.inc',
    'conversions.inc',
    'device_queue.h',
    'divide.inc',
    'enqueue.inc',
    'error_function.inc',
    'exponential.inc',
    'gamma.inc',
    'geometric.inc',
    'group.inc',
    'half.inc',
    'integer.inc',
    'libclc_edges.inc',
    'library.h',
    'parts.inc',
    'pipe.h',
    'pipes.inc',
    'real.h',
    'remainder.inc',
    'rounding.h',
    'trigonometric.inc',
  ),
)

if with_tests
  subdir('tests')
endif
