# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

foreach name, sources : {'group_size' : '../ccl_group_size.c', 'printf' : []}
  test(
    name.replace('_', '-') + '-unit',
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      sources,
      dependencies : idep_cruller_program,
    ),
    suite : 'crullercl',
  )
endforeach

crullercl_test = executable(
  'test_api',
  files(
    'fixture.c',
    'test_errors.c',
    'test_events.c',
    'test_faults.c',
    'test_memory.c',
    'test_programs.c',
  ),
  c_args : crullercl_args,
  dependencies : [dep_dl, dep_m, dep_opencl, idep_cruller_util],
  # It counts batches by standing before the simulator's ioctl().
  export_dynamic : true,
  gnu_symbol_visibility : 'hidden',
)

# Cases that run kernels or reach GPU memory run on three generations.
foreach gpus, names : {
  'skl' : [
    'argument-info', 'bad-buffers', 'bad-handles', 'bad-images', 'batching',
    'blocked-chain', 'build-failures', 'callbacks', 'cancellation',
    'event-chain', 'helpers', 'light-start', 'link', 'no-doubles', 'no-gpu',
    'options', 'out-of-order', 'prime-size', 'shared-llvm', 'stale-binary',
    'rebuild', 'threads',
  ],
  'hsw skl icl' : [
    'bad-launches', 'gpu-failure', 'host-pointers', 'image-from-buffer',
    'image-transfers', 'long-branch', 'math', 'non-uniform', 'odd-code',
    'printf', 'profiling', 'rectangles', 'spilling',
  ],
}
  foreach name : names
    foreach gpu : gpus.split()
      test(
        '@0@-@1@'.format(name, gpu),
        cruller_run,
        args : ['--gpu', gpu, '--front', 'cruller', crullercl_test, name],
        env : {'CRULLER_SIM_RULES' : 'strict'},
        depends : cruller_product,
        suite : 'crullercl',
        timeout : 300,
      )
    endforeach
  endforeach
endforeach
