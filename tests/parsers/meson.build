# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

parsers = {
  'binary' : {
    'sources' : 'sample_binary.c',
    'dependencies' : idep_cruller_program,
  },
  'cache_entry' : {
    'sources' : 'sample_binary.c',
    'dependencies' : idep_cruller_program,
  },
  'options' : {
    'sources' : '../../src/cruller/clc/options.c',
    'dependencies' : [dep_llvm_headers, idep_cruller_program],
  },
  'decoder' : {'dependencies' : idep_cruller_isa},
  'streamer' : {
    'sources' : '../../src/cruller/sim/tests/rig.c',
    'objects' : libcruller_sim.extract_objects(files_sim_gpu, files_sim_model),
    'link_with' : libcruller_sim_quick,
    'include_directories' : [inc_intel, include_directories('../../src/cruller/sim')],
    'dependencies' : [idep_cruller_eu, idep_intel_dev, dep_libdrm],
  },
}

parser_programs = []
foreach name, arguments : parsers
  parser_programs += executable(
    name,
    ['driver.c', name + '.c'],
    c_args : get_option('libfuzzer') ? '-DWITH_LIBFUZZER' : [],
    link_args : get_option('libfuzzer') ? '-fsanitize=fuzzer' : [],
    kwargs : arguments,
  )
  test('parser-' + name, parser_programs[-1], suite : 'parsers')
endforeach

alias_target('parsers', parser_programs)
