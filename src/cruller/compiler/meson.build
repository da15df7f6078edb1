# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libcruller_gen = static_library(
  'cruller_gen',
  files(
    'gen_allocate.c',
    'gen_banks.c',
    'gen_coalesce.c',
    'gen_compile.c',
    'gen_emit.c',
    'gen_emit_flow.c',
    'gen_intervals.c',
    'gen_ir.c',
    'gen_legalize.c',
    'gen_nir.c',
    'gen_nir_addresses.c',
    'gen_nir_atomics.c',
    'gen_nir_conditions.c',
    'gen_nir_input.c',
    'gen_nir_memory.c',
    'gen_nir_merge_ifs.c',
    'gen_nir_narrow.c',
    'gen_nir_subgroups.c',
    'gen_nir_order.c',
    'gen_nir_recompute.c',
    'gen_nir_sink.c',
    'gen_opt_dead_code.c',
    'gen_opt_pieces.c',
    'gen_opt_propagate.c',
    'gen_outline.c',
    'gen_places.c',
    'gen_print.c',
    'gen_schedule.c',
    'gen_scratch.c',
    'gen_select.c',
    'gen_select_alu.c',
    'gen_select_block.c',
    'gen_select_condition.c',
    'gen_select_conversion.c',
    'gen_select_image.c',
    'gen_select_integer.c',
    'gen_select_memory.c',
    'gen_select_message.c',
    'gen_select_subgroup.c',
    'gen_select_thread.c',
    'gen_simplify_branches.c',
    'gen_split.c',
    'gen_validate.c',
    'gen_validate_allocation.c',
    'gen_width.c',
  ),
  dependencies : [idep_cruller_isa, idep_nir],
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_compiler = declare_dependency(
  link_with : libcruller_gen,
  include_directories : include_directories('.'),
  dependencies : [idep_cruller_isa, idep_nir],
)

if with_tests
  subdir('tests')
endif
