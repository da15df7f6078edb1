# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_command_libs = []
foreach verx10 : ['70', '75', '80', '90', '110']
  cruller_command_libs += static_library(
    'cruller_commands_' + verx10,
    'cruller_commands.c',
    c_args : [no_override_init_args, '-DGFX_VERx10=' + verx10],
    dependencies : [idep_cruller_winsys, idep_genxml],
    gnu_symbol_visibility : 'hidden',
  )
endforeach

libcruller = static_library(
  'cruller',
  files(
    'cruller_batch.c',
    'cruller_bindings.c',
    'cruller_blit.c',
    'cruller_context.c',
    'cruller_input.c',
    'cruller_launch.c',
    'cruller_nir.c',
    'cruller_resource.c',
    'cruller_screen.c',
    'cruller_shader.c',
    'cruller_sharing.c',
    'cruller_surface.c',
    'cruller_svm.c',
  ),
  c_args : [no_override_init_args, '-DCL_TARGET_OPENCL_VERSION=300'],
  link_with : [cruller_command_libs, libisl, libgallium],
  dependencies : [
    idep_cruller_isa, idep_cruller_program, idep_cruller_winsys, idep_nir,
  ],
  gnu_symbol_visibility : 'hidden',
)

idep_cruller_driver = declare_dependency(
  link_with : libcruller,
  include_directories : include_directories('.'),
  dependencies : [idep_cruller_program, idep_cruller_winsys],
)

subdir('tools')

if with_tests
  subdir('tests')
endif
