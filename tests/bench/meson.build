# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

alias_target(
  'bench',
  cruller_product,
  shared_library(
    'recorder',
    ['recorder.c', 'recorder_device.c'],
    include_directories : [inc_include, inc_src],
    dependencies : idep_mesautil,
  ),
  executable(
    'beignet_cc',
    'beignet_cc.c',
    include_directories : [inc_include, inc_src],
    dependencies : [dep_dl, idep_mesautil],
  ),
  executable(
    'host_time',
    'host_time.c',
    include_directories : [inc_include, inc_src],
    dependencies : [dep_dl, dep_opencl, idep_mesautil],
    export_dynamic : true,
  ),
)
