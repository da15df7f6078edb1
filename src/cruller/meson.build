# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_version = '0.1.0'

# The tools find the libraries from their own place, so a package can be moved.
cruller_module_dir = get_option('libdir') / 'cruller'
cruller_module_dir_from_bin = fs.relative_to(
  get_option('prefix') / cruller_module_dir,
  get_option('prefix') / get_option('bindir'),
)

prog_clang = find_program(
  dep_llvm.get_variable(cmake : 'LLVM_TOOLS_BINARY_DIR', configtool : 'bindir')
  / 'clang'
)

dep_llvm_headers = dep_llvm.partial_dependency(compile_args : true, includes : true)
dep_opencl = dependency('OpenCL')

# Each folder adds the programs and libraries that a user needs.
cruller_product = []

subdir('util')
subdir('tools/run')

subdir('isa')

subdir('compiler')

subdir('translate')

subdir('program')

subdir('builtins')

subdir('spirv')

subdir('clc')

subdir('sim')

subdir('tools')
