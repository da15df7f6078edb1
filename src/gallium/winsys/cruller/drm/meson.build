# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

libcruller_winsys = static_library(
  'cruller_winsys',
  files(
    'cruller_bo.c',
    'cruller_capture.c',
    'cruller_queue.c',
    'cruller_winsys.c',
  ),
  include_directories : [inc_gallium, inc_gallium_aux, inc_intel],
  dependencies : [
    dep_libdrm, idep_cruller_util, idep_intel_dev, idep_libintel_common,
  ],
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_winsys = declare_dependency(
  link_with : libcruller_winsys,
  include_directories : [
    include_directories('.'), inc_gallium, inc_gallium_aux, inc_intel,
  ],
  dependencies : [
    dep_libdrm, idep_cruller_util, idep_intel_dev, idep_libintel_common,
  ],
)
