# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# Results must not depend on the host, nor on what the compiler assumes of the
# rounding mode.
eu_float_args = ['-ffp-contract=off', '-frounding-math']

# For code that is only called on hosts that have these. Debug builds would run
# kernels at a crawl without the optimiser.
eu_quick_args = [eu_float_args, '-O2', '-mavx2', '-mfma', '-mf16c']

libcruller_eu_quick = static_library(
  'cruller_eu_quick',
  files('quick_alu.c', 'quick_convert.c', 'quick_send.c'),
  c_args : eu_quick_args,
  dependencies : idep_cruller_isa,
  gnu_symbol_visibility : 'hidden',
)

libcruller_eu_math = static_library(
  'cruller_eu_math',
  files('math_box.c'),
  c_args : ['-ffp-contract=off', '-O3', '-fno-math-errno', '-fno-trapping-math'],
  dependencies : idep_cruller_isa,
  gnu_symbol_visibility : 'hidden',
)

libcruller_eu = static_library(
  'cruller_eu',
  files(
    'array.c',
    'atomic.c',
    'check.c',
    'data_port.c',
    'fault.c',
    'flow.c',
    'general_alu.c',
    'general_float.c',
    'general_integer.c',
    'general_operands.c',
    'group.c',
    'kernel.c',
    'native.c',
    'native_alu.c',
    'native_block.c',
    'native_convert.c',
    'native_flow.c',
    'native_operands.c',
    'native_scattered.c',
    'native_state.c',
    'payload.c',
    'quick_lower.c',
    'quick_lower_float.c',
    'quick_lower_integer.c',
    'quick_lower_operands.c',
    'registers.c',
    'send.c',
    'x86.c',
  ),
  c_args : eu_float_args,
  dependencies : [idep_cruller_isa, dep_m, dep_thread],
  link_whole : [libcruller_eu_quick, libcruller_eu_math],
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_eu = declare_dependency(
  link_with : libcruller_eu,
  dependencies : [idep_cruller_isa, dep_m, dep_thread],
)

if with_tests
  subdir('tests')
endif
