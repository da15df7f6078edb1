# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libcruller_translate = static_library(
  'cruller_translate',
  files(
    'allocations.c',
    'arguments.c',
    'bitcasts.c',
    'blocks.c',
    'calls.c',
    'carry_values.c',
    'choices.c',
    'constant_data.c',
    'copy_memory.c',
    'fast_math.cpp',
    'find_loops.c',
    'floats.c',
    'gallium_nir.c',
    'generic_memory.c',
    'graph.c',
    'groups.c',
    'images.c',
    'instructions.c',
    'integer_intrinsics.c',
    'integers.c',
    'memory.c',
    'narrow_integers.c',
    'pointers.c',
    'printf.c',
    'read_write_images.c',
    'remove_empty_blocks.c',
    'sampler_errata.c',
    'struct_arguments.c',
    'structurize.c',
    'sub_groups.c',
    'synchronization.c',
    'translate.c',
    'values.c',
    'variables.c',
    'wide_integers.c',
    'work_groups.c',
    'work_items.c',
  ),
  include_directories : [inc_include, inc_src],
  dependencies : [dep_llvm_headers, dep_m, idep_mesautil, idep_nir_headers],
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_translate = declare_dependency(
  link_with : libcruller_translate,
  include_directories : [inc_include, inc_src],
  dependencies : [dep_llvm, dep_m, idep_mesautil, idep_nir],
)

if with_tests
  subdir('tests')
endif
