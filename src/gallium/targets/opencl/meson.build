# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# Only for the overlay: Clover, where a Mesa tree would have built it, and
# installed in our own folder, for cruller-run --front clover.

cruller_product += shared_library(
  'MesaOpenCL',
  link_whole : mesa.get_variable('libclover'),
  link_with : [mesa.get_variable('libpipe_loader_dynamic'), libgallium],
  link_args : [ld_args_gc_sections, mesa.get_variable('opencl_link_args')],
  dependencies : [idep_mesautil, dep_clang, dep_dl],
  soversion : '1',
  install : true,
  install_dir : cruller_module_dir,
)
