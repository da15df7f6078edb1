# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# A sanitizer's runtime must be in a process from its start, not loaded with ours.
run_sanitizer = ''
foreach sanitizer, library : {'address' : 'libasan.so', 'thread' : 'libtsan.so'}
  if get_option('b_sanitize').contains(sanitizer)
    run_sanitizer = run_command(
      cc.cmd_array(), '-print-file-name=' + library, check : true
    ).stdout().strip()
  endif
endforeach

cruller_run = executable(
  'cruller-run',
  'cruller_run.c',
  c_args : [
    '-DCRULLER_VERSION="@0@"'.format(cruller_version),
    '-DINSTALLED_LIBRARY_DIR="@0@"'.format(cruller_module_dir_from_bin),
    '-DSANITIZER_LIBRARY="@0@"'.format(run_sanitizer),
  ],
  include_directories : [inc_include, inc_src, inc_intel],
  link_args : ld_args_gc_sections,
  dependencies : [dep_libdrm, idep_intel_dev, idep_mesautil],
  install : true,
)

cruller_example = executable(
  'cruller-example',
  'example.c',
  dependencies : dep_opencl,
  install : true,
)

cruller_product += [cruller_run, cruller_example]
