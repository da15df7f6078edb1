# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

clc_base_header = run_command(
  prog_clang, '-print-file-name=include/opencl-c-base.h', check : true
).stdout().strip()

libcruller_clc = static_library(
  'cruller_clc',
  files(
    'compile.c',
    'define_builtins.c',
    'embedded.c',
    'emit.c',
    'emit_conversion.c',
    'emit_memory.c',
    'emit_per_lane.c',
    'emit_simple.c',
    'frontend.cpp',
    'guard.cpp',
    'inline.cpp',
    'library.cpp',
    'link.c',
    'lower_arithmetic.c',
    'optimise.cpp',
    'options.c',
    'signature.c',
  ),
  cruller_builtins[1],
  c_args : '-DCLC_BASE_HEADER_PATH="@0@"'.format(clc_base_header),
  dependencies : [dep_clang, dep_llvm, idep_cruller_program, idep_nir_headers],
  gnu_symbol_visibility : 'hidden',
)

clc_dependencies = [
  dep_clang, dep_llvm, idep_cruller_compiler, idep_cruller_program,
  idep_cruller_translate, idep_nir,
]

libcruller_compiler = shared_library(
  'cruller_compiler',
  link_whole : libcruller_clc,
  link_args : [ld_args_gc_sections, '-Wl,-z,nodelete'],
  dependencies : clc_dependencies,
  install : true,
  install_dir : cruller_module_dir,
)
cruller_product += [libcruller_compiler]

if with_tests
  subdir('tests')
endif
