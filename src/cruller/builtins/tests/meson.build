# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

builtins_tests = {}

foreach name : ['conversions', 'integers', 'math']
  builtins_tests += {
    name : executable(
      'test_' + name,
      ['test_@0@.c'.format(name), 'harness.c'],
      c_args : '-frounding-math',
      dependencies : [dep_m, dep_opencl, idep_cruller_util],
    ),
  }
endforeach

# Name, program, arguments, and the GPUs on which it is a quick test.
foreach run : [
  ['conversions', 'conversions', [], ['hsw', 'skl']],
  ['integers', 'integers', [], ['ivb', 'skl', 'icl']],
  ['math', 'math', ['2000', '1'], ['skl']],
  ['math-vectors', 'math', ['0', '8', 'fmod', 'pown', 'sincos_cosine'], ['skl']],
  ['math-long', 'math', ['100000', '2'], []],
]
  foreach gpu : ['ivb', 'hsw', 'chv', 'skl', 'icl']
    test(
      'builtins-@0@-@1@'.format(run[0], gpu),
      cruller_run,
      args : ['--gpu', gpu, builtins_tests[run[1]], run[2]],
      suite : gpu in run[3] ? 'builtins' : ['builtins', 'full'],
      env : {'CRULLER_SIM_RULES' : 'strict'},
      timeout : 900,
    )
  endforeach
endforeach
