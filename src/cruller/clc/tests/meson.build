# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

foreach name : ['bad_input', 'cache', 'limits', 'sources', 'stored_form']
  test(
    'clc-' + name.replace('_', '-'),
    executable(
      'test_' + name,
      ['test_@0@.c'.format(name), 'building.c'],
      dependencies : [dep_llvm_headers, dep_thread, idep_cruller_program],
    ),
    env : {'CRULLER_COMPILER' : libcruller_compiler.full_path()},
    depends : libcruller_compiler,
    suite : 'clc',
    timeout : 120,
  )
endforeach

test(
  'clc-guard',
  executable(
    'test_guard',
    'test_guard.c',
    link_with : libcruller_clc,
    dependencies : [clc_dependencies, dep_clang, idep_cruller_translate],
  ),
  suite : 'clc',
)

test(
  'clc-overloads',
  executable(
    'test_overloads',
    'test_overloads.c',
    link_with : libcruller_clc,
    dependencies : [clc_dependencies, dep_clang, idep_cruller_translate],
  ),
  args : custom_target(
    input : 'list_overloads.py',
    output : 'overloads.cl',
    command : [prog_python, '@INPUT@', prog_clang, '@OUTPUT@'],
  ),
  suite : 'clc',
  timeout : 120,
)
