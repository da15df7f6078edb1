# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_driver_tests = {}
foreach name : ['faults', 'transfers']
  cruller_driver_tests += {
    name : executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      dependencies : idep_cruller_client,
    ),
  }
endforeach
