# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

cruller_driver_tests = {}
foreach name : ['test_faults', 'test_probe', 'test_sharing', 'test_transfers']
  cruller_driver_tests += {
    name : executable(name, name + '.c', dependencies : idep_cruller_client),
  }
endforeach

# The spirv stage of tests/stages.py makes its input, and runs it.
executable(
  'test_nir',
  'test_nir.c',
  dependencies : [idep_cruller_client, idep_vtn],
)

foreach name : ['dispatches', 'test_events']
  cruller_driver_tests += {
    name : executable(
      name,
      name + '.c',
      c_args : '-DCL_TARGET_OPENCL_VERSION=120',
      dependencies : [dep_opencl, idep_cruller_util],
    ),
  }
endforeach

# With an empty list of faults, a test can inject them as it goes.
cruller_test_env = {
  'LD_PRELOAD' : libcruller_sim.full_path(),
  'CRULLER_SIM_FAULT' : '',
  'CRULLER_SIM_RULES' : 'strict',
}

# One GPU of each generation runs the slower tests by default.
cruller_quick_gpus = ['ivb', 'hsw', 'bdw', 'skl', 'icl']

foreach gpu : [
  'ivb', 'byt', 'hsw', 'bdw', 'chv', 'skl', 'bxt', 'kbl', 'glk', 'cfl', 'icl',
  'ehl',
]
  foreach name, fault : {'transfers' : 'late', 'sharing' : 'late', 'faults' : ''}
    test(
      '@0@-@1@'.format(name, gpu),
      cruller_driver_tests['test_' + name],
      env : cruller_test_env + {
        'CRULLER_SIM_GPU' : gpu,
        'CRULLER_SIM_FAULT' : fault,
      },
      depends : libcruller_sim,
      suite : 'driver',
    )
  endforeach

  test(
    'selftest-' + gpu,
    prog_python,
    args : [files('test_tools.py'), cruller_run, cruller_replay, gpu, 'EveryGpu'],
    suite : gpu in cruller_quick_gpus ? 'driver' : ['driver', 'full'],
    timeout : 300,
  )
endforeach

test(
  'tools',
  prog_python,
  args : [files('test_tools.py'), cruller_run, cruller_replay, 'skl', 'OneGpu'],
  suite : 'driver',
  timeout : 300,
)

# Render nodes, with an EU mask for each subslice of a fused part; and the EUs
# and subslices of each GPU that should be found.
foreach name, machine : {
  'none' : ['other', []],
  'second-node' : ['other+skl', ['24/3']],
  'two-gpus' : ['ivb+icl', ['16/2', '64/8']],
  'fused-chv' : ['chv:3f,3f', ['12/2']],
  'fused-skl' : ['skl:ff,7f,ff', ['23/3']],
}
  test(
    'probe-' + name,
    cruller_driver_tests['test_probe'],
    args : machine[1],
    env : cruller_test_env + {'CRULLER_SIM_GPU' : machine[0]},
    depends : libcruller_sim,
    suite : 'driver',
  )
endforeach

# The smallest and the largest parts, whose threads and scratch differ most.
foreach name, part : {
  'ivb-gt1' : 'ivb@0152:3f',
  'hsw-gt3' : 'hsw@0d22:3ff,3ff/3ff,3ff',
  'chv-12' : 'chv:3f,3f',
  'skl-gt3' : 'skl@1926:ff,ff,ff/ff,ff,ff',
  'bxt-12' : 'bxt@5a85:0,3f,3f',
  'icl-gt1' : 'icl@8a56:ff,ff,ff,ff',
}
  test(
    'selftest-' + name,
    prog_python,
    args : [
      files('test_tools.py'), cruller_run, cruller_replay, part, 'EveryGpu',
    ],
    suite : ['driver', 'full'],
    timeout : 300,
  )
endforeach

foreach front : ['clover', 'cruller']
  test(
    'events-' + front,
    cruller_run,
    args : [
      '--gpu', 'skl', '--front', front, cruller_driver_tests['test_events'],
    ],
    env : {'CRULLER_SIM_FAULT' : ''},
    suite : 'driver',
  )
endforeach

foreach peer, gpus : {
  'beignet' : ['ivb', 'byt', 'hsw', 'bdw', 'chv', 'skl'],
  'neo' : ['bdw', 'skl', 'bxt', 'icl'],
}
  foreach gpu : gpus
    test(
      'state-@0@-@1@'.format(peer, gpu),
      prog_python,
      args : [
        files('test_state.py'), cruller_run, cruller_driver_tests['dispatches'],
        peer, gpu,
      ],
      suite : ['driver', 'peers'] + (gpu in cruller_quick_gpus ? [] : ['full']),
      timeout : 120,
    )
  endforeach
endforeach
