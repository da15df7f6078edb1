# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_cc = executable(
  'cruller-cc',
  'cruller_cc.c',
  link_with : libcruller_compiler,
  dependencies : [idep_cruller_isa, idep_cruller_program],
  install : true,
  install_rpath : '$ORIGIN' / cruller_module_dir_from_bin,
)
cruller_product += [cruller_cc]

if with_tests
  test(
    'cruller-cc',
    prog_python,
    args : [files('tests/test_cruller_cc.py'), cruller_cc],
    suite : 'clc',
    timeout : 120,
  )
endif
