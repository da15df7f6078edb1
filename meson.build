# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# The overlay build. It defines, from the Mesa subproject, the variables that
# Mesa's own tree has, so that every meson.build under src/ serves both.

project(
  'cruller',
  ['c', 'cpp'],
  version : '0.1.0',
  license : 'MIT',
  meson_version : '>= 1.3.0',
  default_options : [
    'buildtype=plain',
    'optimization=2',
    'b_colorout=auto',
    'b_ndebug=true',
    'c_std=c11',
    'cpp_std=c++17',
    'sysconfdir=/etc',
    'werror=true',
  ],
)

mesa = subproject(
  'mesa',
  default_options : {
    'werror' : false,
    'gallium-drivers' : ['cruller'],
    'gallium-opencl' : 'icd',
    'llvm' : 'enabled',
    'shared-llvm' : 'enabled',
    'shader-cache' : 'enabled',
    'expat' : 'enabled',
    'zstd' : 'enabled',
    'draw-use-llvm' : false,
    'opengl' : false,
    'platforms' : [],
    'vulkan-drivers' : [],
    'video-codecs' : [],
    'egl' : 'disabled',
    'gallium-va' : 'disabled',
    'gallium-vdpau' : 'disabled',
    'gallium-xa' : 'disabled',
    'gbm' : 'disabled',
    'gles1' : 'disabled',
    'gles2' : 'disabled',
    'glvnd' : 'disabled',
    'glx' : 'disabled',
    'libunwind' : 'disabled',
    'lmsensors' : 'disabled',
    'valgrind' : 'disabled',
    'xmlconfig' : 'disabled',
  },
)

foreach name : [
  'cc', 'cpp', 'fs', 'null_dep', 'prog_python', 'sha1_h',
  'ld_args_bsymbolic', 'ld_args_build_id', 'ld_args_gc_sections',
  'no_override_init_args', 'sse2_args', 'sse41_args',
  'dep_clang', 'dep_clc', 'dep_dl', 'dep_expat', 'dep_libdrm', 'dep_llvm',
  'dep_m', 'dep_thread', 'dep_zlib',
  'inc_gallium', 'inc_gallium_aux', 'inc_intel', 'inc_util',
  'idep_mesautil', 'idep_nir', 'idep_nir_headers', 'idep_vtn',
  'idep_genxml', 'idep_intel_dev', 'idep_libintel_common', 'libisl',
  'idep_intel_decoder', 'idep_intel_decoder_brw', 'idep_intel_decoder_elk',
  'idep_intel_compiler_brw', 'idep_intel_compiler_elk',
  'libgallium', 'nir_algebraic_depends', 'dir_compiler_nir', 'spirv_info_h',
]
  set_variable(name, mesa.get_variable(name))
endforeach

foreach name, dir : {
  'inc_include' : 'include',
  'inc_src' : 'src',
  'inc_gallium_drivers' : 'src/gallium/drivers',
  'inc_gallium_winsys' : 'src/gallium/winsys',
}
  set_variable(name, [include_directories(dir), mesa.get_variable(name)])
endforeach

with_tests = get_option('build-tests')

add_project_arguments(
  mesa.get_variable('pre_args'),
  mesa.get_variable('c_cpp_args'),
  # Only our own code carries debug information: Mesa builds faster without.
  get_option('b_ndebug') == 'true' ? '-g1' : '-g',
  language : ['c', 'cpp'],
)
add_project_arguments(mesa.get_variable('c_args'), language : 'c')
add_project_arguments(mesa.get_variable('cpp_args'), language : 'cpp')

if get_option('count-lines')
  add_project_arguments(
    '--coverage',
    '-fprofile-filter-files=src/cruller/(clc|compiler|translate)/',
    language : ['c', 'cpp'],
  )
  add_project_link_arguments('--coverage', language : ['c', 'cpp'])
endif

if get_option('libfuzzer')
  add_project_arguments(
    '-fsanitize=fuzzer-no-link',
    '-fno-sanitize-recover=all',
    # Mesa's loop over an empty util_dynarray adds zero to a null pointer.
    '-fno-sanitize=pointer-overflow',
    language : 'c',
  )
endif

subdir('src/cruller')
subdir('src/gallium/targets/opencl')

subdir('src/gallium/winsys/cruller/drm')

subdir('src/gallium/drivers/cruller')

subdir('src/gallium/targets/pipe-loader')

subdir('src/gallium/frontends/crullercl')

if with_tests
  subdir('tests')
endif

# What bin/run needs: the product without its tests.
alias_target('cruller', cruller_product)

install_man('docs/man/cruller-cc.1', 'docs/man/cruller-run.1')
