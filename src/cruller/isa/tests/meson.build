# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

dir_intel_compiler = dir_compiler_nir / '..' / '..' / 'intel' / 'compiler'

test(
  'isa-mesa-vectors',
  executable(
    'test_mesa_vectors',
    'test_mesa_vectors.c',
    dependencies : idep_cruller_isa,
  ),
  args : dir_intel_compiler,
  suite : 'isa',
)

isa_inspect = executable(
  'isa_inspect',
  files('isa_inspect.c', 'mesa_validate_brw.c', 'mesa_validate_elk.c'),
  c_args : no_override_init_args,
  include_directories : inc_intel,
  link_args : ld_args_gc_sections,
  dependencies : [idep_cruller_isa, idep_intel_dev, idep_nir_headers],
  gnu_symbol_visibility : 'hidden',
)
