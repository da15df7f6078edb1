# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

files_sim_model = files(
  'coverage.c',
  'machine.c',
  'model.c',
  'timing.c',
  'traffic.c',
)

if with_tests
  shared_library(
    'clpeak_shrink',
    'tests/clpeak_shrink.c',
    dependencies : [dep_dl, dep_opencl],
  )

  test(
    'cycle-model',
    executable(
      'test_model',
      ['tests/test_model.c', files_sim_model],
      dependencies : idep_cruller_isa,
    ),
    suite : 'sim',
  )

  test(
    'coverage-report',
    prog_python,
    args : files('tests/test_coverage.py'),
    suite : 'sim',
  )
endif
