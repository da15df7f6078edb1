# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

shared_module(
  'regex_cache',
  'regex_cache.c',
  dependencies : dep_dl,
  override_options : {'b_sanitize' : 'none'},
)

subdir('bench')
subdir('parsers')
