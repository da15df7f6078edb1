# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

idep_cruller_client = declare_dependency(
  link_with : static_library(
    'cruller_client',
    'client.c',
    dependencies : idep_cruller_driver,
    gnu_symbol_visibility : 'hidden',
  ),
  include_directories : include_directories('.'),
  dependencies : idep_cruller_driver,
)

cruller_selftest = executable(
  'cruller-selftest',
  files(
    'selftest.c',
    'selftest_kernels.c',
    'selftest_launch.c',
    'selftest_transfers.c',
  ),
  link_args : ld_args_gc_sections,
  dependencies : [idep_cruller_client, idep_cruller_isa],
  install : true,
)

cruller_replay = executable(
  'cruller-replay',
  files('replay.c', 'replay_decode.c'),
  link_args : ld_args_gc_sections,
  dependencies : [idep_cruller_driver, idep_cruller_isa, idep_intel_decoder],
  install : true,
)

cruller_product += [cruller_selftest, cruller_replay]
