# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libeu_machine = static_library(
  'eu_machine',
  'machine.c',
  dependencies : idep_cruller_eu,
)

foreach name : ['alu', 'check', 'engines', 'flow', 'math_box', 'messages']
  test(
    'eu-' + name.replace('_', '-'),
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with : libeu_machine,
      dependencies : idep_cruller_eu,
    ),
    suite : 'sim',
  )
endforeach
