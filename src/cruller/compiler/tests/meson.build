# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

foreach name : ['allocate', 'passes']
  test(
    'compiler-' + name,
    executable(
      'test_' + name,
      files('ir_text.c', 'test_' + name + '.c'),
      dependencies : idep_cruller_compiler,
    ),
    suite : 'compiler',
    timeout : 120,
  )
endforeach
