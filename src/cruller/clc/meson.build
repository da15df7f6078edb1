# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

clc_base_header = run_command(
  prog_clang, '-print-file-name=include/opencl-c-base.h', check : true
).stdout().strip()

libcruller_clc = static_library(
  'cruller_clc',
  files(
    'blocks.cpp',
    'comparisons.cpp',
    'compile.c',
    'declare_intel.cpp',
    'define_builtins.c',
    'divisors.cpp',
    'embedded.c',
    'emit.c',
    'emit_atomic.c',
    'emit_conversion.c',
    'emit_memory.c',
    'emit_per_lane.c',
    'emit_simple.c',
    'find_variables.cpp',
    'flatten_switches.cpp',
    'frontend.cpp',
    'generic_pointers.cpp',
    'guard.cpp',
    'inline.cpp',
    'library.cpp',
    'link.c',
    'lower_arithmetic.c',
    'normalise.cpp',
    'offsets.cpp',
    'optimise.cpp',
    'options.c',
    'promote_variables.cpp',
    'signature.c',
    'spir.cpp',
  ),
  cruller_builtins[1],
  c_args : '-DCLC_BASE_HEADER_PATH="@0@"'.format(clc_base_header),
  link_with : libcruller_spirv,
  dependencies : [dep_llvm_headers, idep_cruller_program, idep_nir_headers],
  gnu_symbol_visibility : 'hidden',
)

# The module has a Clang and an LLVM of its own. Binding the shared ones takes
# twice as long as a small build, and other drivers would share their globals.
clc_private_llvm = [
  dependency(
    'llvm',
    method : 'config-tool',
    version : '== ' + dep_llvm.version(),
    static : true,
    modules : [
      'bitwriter', 'coverage', 'frontendopenmp', 'instcombine', 'irreader',
      'linker', 'option', 'scalaropts', 'target',
    ],
    optional_modules : ['frontenddriver', 'frontendhlsl'],
  ),
]

foreach name : [
  'CodeGen', 'Frontend', 'Driver', 'Parse', 'Serialization', 'Sema', 'Analysis',
  'APINotes', 'ASTMatchers', 'Edit', 'AST', 'Lex', 'Basic', 'Support',
]
  clc_private_llvm += cpp.find_library(
    'clang' + name,
    dirs : dep_llvm.get_variable(cmake : 'LLVM_LIBRARY_DIR', configtool : 'libdir'),
    static : true,
  )
endforeach

clc_dependencies = [idep_cruller_compiler, idep_cruller_program, idep_nir]

libcruller_compiler = shared_library(
  'cruller_compiler',
  link_whole : libcruller_clc,
  link_with : libcruller_translate,
  link_args : [
    cpp.get_supported_link_arguments('-fuse-ld=lld'),
    ld_args_gc_sections,
    '-Wl,-z,nodelete',
    '-Wl,--wrap=__cxa_atexit',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.sym',
  ],
  link_depends : 'exports.sym',
  dependencies : [clc_dependencies, clc_private_llvm],
  install : true,
  install_dir : cruller_module_dir,
)
cruller_product += [libcruller_compiler]

if with_tests
  subdir('tests')
endif
