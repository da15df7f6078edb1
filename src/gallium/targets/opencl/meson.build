# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# Only for the overlay: Clover, where a Mesa tree would have built it, and
# installed in our own folder, for cruller-run --front clover.

cruller_product += custom_target(
  input : libopencl,
  output : 'libMesaOpenCL.so.1',
  command : ['cp', '@INPUT@', '@OUTPUT@'],
  install : true,
  install_dir : get_option('libdir') / 'cruller',
)
