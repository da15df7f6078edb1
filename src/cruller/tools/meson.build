# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_cc = executable(
  'cruller-cc',
  'cruller_cc.c',
  link_with : libcruller_compiler,
  dependencies : [idep_cruller_isa, idep_cruller_program],
  install : true,
  install_rpath : '$ORIGIN' / cruller_module_dir_from_bin,
)
cruller_product += [cruller_cc]
