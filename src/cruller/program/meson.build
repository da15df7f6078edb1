# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libcruller_program = static_library(
  'cruller_program',
  files(
    'cache.c',
    'cache_entry.c',
    'extensions.c',
    'loader.c',
    'printf.c',
    'spirv.c',
    'stored_form.c',
  ),
  c_args : [
    '-DCRULLER_VERSION="@0@"'.format(cruller_version),
    '-DCRULLER_COMPILER_PATH="@0@"'.format(
      get_option('prefix') / cruller_module_dir / 'libcruller_compiler.so'
    ),
  ],
  include_directories : [inc_include, inc_src],
  dependencies : [idep_cruller_util, dep_dl],
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_program = declare_dependency(
  link_with : libcruller_program,
  include_directories : [inc_include, inc_src, include_directories('.')],
  dependencies : [idep_cruller_util, dep_dl],
)
