# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libtranslate_harness = static_library(
  'translate_harness',
  files('harness.c', 'interpreter.c'),
  dependencies : idep_cruller_translate,
)

foreach name : [
  'behaviours', 'float_classes', 'integers', 'interface', 'narrowing',
  'random_graphs', 'structure',
]
  test(
    'translate-' + name.replace('_', '-'),
    executable(
      'test_' + name,
      'test_' + name + '.c',
      link_with : libtranslate_harness,
      dependencies : idep_cruller_translate,
    ),
    args : name == 'random_graphs' ? [] : meson.current_source_dir(),
    suite : 'translate',
    timeout : 120,
  )
endforeach
