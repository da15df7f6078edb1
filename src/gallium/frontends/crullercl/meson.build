# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

crullercl_args = [
  '-DCRULLER_VERSION="@0@"'.format(cruller_version),
  '-DCL_TARGET_OPENCL_VERSION=300',
]
foreach version : ['1_0', '1_1', '1_2', '2_0', '2_1', '2_2']
  crullercl_args += '-DCL_USE_DEPRECATED_OPENCL_@0@_APIS'.format(version)
endforeach

# Only its headers: the library is loaded when an application has a display.
crullercl_libva = dependency('libva')

libcrullercl = shared_library(
  'CrullerOpenCL',
  files(
    'ccl_absent.c',
    'ccl_build.c',
    'ccl_context.c',
    'ccl_device.c',
    'ccl_device_queue.c',
    'ccl_dispatch.c',
    'ccl_event.c',
    'ccl_external.c',
    'ccl_family.c',
    'ccl_format.c',
    'ccl_group_size.c',
    'ccl_il.c',
    'ccl_image.c',
    'ccl_kernel.c',
    'ccl_language.c',
    'ccl_launch.c',
    'ccl_map.c',
    'ccl_memory.c',
    'ccl_object.c',
    'ccl_pipe.c',
    'ccl_planar.c',
    'ccl_platform.c',
    'ccl_program.c',
    'ccl_queue.c',
    'ccl_registry.c',
    'ccl_sampler.c',
    'ccl_schedule.c',
    'ccl_sub_group.c',
    'ccl_svm.c',
    'ccl_transfer.c',
    'ccl_transfer_image.c',
    'ccl_va_api.c',
  ),
  c_args : crullercl_args,
  include_directories : [inc_include, inc_src, inc_gallium, inc_gallium_aux],
  dependencies : [
    crullercl_libva.partial_dependency(compile_args : true), dep_dl,
    idep_cruller_driver, idep_cruller_program, idep_mesautil,
  ],
  # A queue's thread may outlive the application's handle to the library.
  link_args : [
    ld_args_bsymbolic,
    ld_args_gc_sections,
    '-Wl,-z,nodelete',
    '-Wl,--version-script', meson.current_source_dir() / 'crullercl.sym',
  ],
  link_depends : 'crullercl.sym',
  gnu_symbol_visibility : 'hidden',
  soversion : '1',
  install : true,
  install_dir : cruller_module_dir,
)
cruller_product += [libcrullercl]

configure_file(
  input : 'cruller.icd.in',
  output : 'cruller.icd',
  configuration : {
    'LIBRARY' :
      get_option('prefix') / cruller_module_dir / 'libCrullerOpenCL.so.1',
  },
  install_dir : get_option('sysconfdir') / 'OpenCL' / 'vendors',
)

if with_tests
  subdir('tests')
endif
