# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libcruller_util = static_library(
  'cruller_util',
  files('cruller_debug.c'),
  include_directories : [inc_include, inc_src],
  dependencies : idep_mesautil,
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_util = declare_dependency(
  link_with : libcruller_util,
  include_directories : [inc_include, inc_src],
  dependencies : idep_mesautil,
)

if with_tests
  test(
    'debug-flags',
    executable(
      'test_debug',
      'tests/test_debug.c',
      dependencies : idep_cruller_util,
    ),
    suite : 'util',
  )
endif
