# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

dir_intel_compiler = dir_compiler_nir / '..' / '..' / 'intel' / 'compiler'

isa_tests = {}
foreach name, args : {
  'encode' : [],
  'mesa_vectors' : [dir_intel_compiler],
  'message' : [],
  'validate' : files_isa_rules,
}
  isa_tests += {
    name : executable(
      f'test_@name@',
      f'test_@name@.c',
      dependencies : idep_cruller_isa,
    ),
  }
  test(f'isa-@name@', isa_tests[name], args : args, suite : 'isa')
endforeach

isa_inspect = executable(
  'isa_inspect',
  files('isa_inspect.c', 'mesa_validate_brw.c', 'mesa_validate_elk.c'),
  c_args : no_override_init_args,
  include_directories : inc_intel,
  link_args : ld_args_gc_sections,
  dependencies : [idep_cruller_isa, idep_intel_dev, idep_nir_headers],
  gnu_symbol_visibility : 'hidden',
)

test(
  'isa-iga',
  prog_python,
  args : [
    '-B',
    files('test_iga.py'),
    isa_inspect,
    isa_tests['encode'],
    dir_intel_compiler,
  ],
  suite : 'isa',
  timeout : 120,
)
