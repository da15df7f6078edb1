# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# Only for the overlay: Mesa's own file of this name builds the same module.

pipe_cruller = shared_module(
  'pipe_cruller',
  'pipe_cruller.c',
  name_prefix : '',
  include_directories : inc_gallium_drivers,
  link_args : [
    ld_args_build_id, ld_args_gc_sections,
    '-Wl,--exclude-libs,ALL', '-Wl,--no-undefined',
  ],
  dependencies : idep_cruller_driver,
  gnu_symbol_visibility : 'hidden',
  install : true,
  install_dir : get_option('libdir') / 'cruller',
)

cruller_product += pipe_cruller
