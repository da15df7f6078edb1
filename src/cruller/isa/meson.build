# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

files_isa_rules = files(
  'isa_rules_disputed.c',
  'isa_rules_messages.c',
  'isa_rules_regions.c',
  'isa_rules_types.c',
  'isa_validate.c',
)

libcruller_isa = static_library(
  'cruller_isa',
  files(
    'isa_assemble.c',
    'isa_compact.c',
    'isa_decode.c',
    'isa_dump.c',
    'isa_encode.c',
    'isa_layout.c',
    'isa_message.c',
    'isa_print.c',
    'isa_tables.c',
  ) + files_isa_rules,
  dependencies : idep_cruller_util,
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_isa = declare_dependency(
  link_with : libcruller_isa,
  include_directories : include_directories('.'),
  dependencies : idep_cruller_util,
)

if with_tests
  subdir('tests')
endif
