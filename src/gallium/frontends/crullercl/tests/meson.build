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
    'test_dma_buf.c',
    'test_enqueue.c',
    'test_errors.c',
    'test_events.c',
    'test_faults.c',
    'test_language.c',
    'test_memory.c',
    'test_programs.c',
    'test_stress.c',
    'test_stress_cache.c',
    'test_stress_failures.c',
    'test_stress_limits.c',
    'test_stress_model.c',
    'test_svm.c',
    'test_video.c',
  ),
  c_args : crullercl_args,
  include_directories : inc_intel,
  link_with : libisl,
  dependencies : [
    crullercl_libva.partial_dependency(compile_args : true), dep_dl, dep_libdrm,
    dep_m, dep_opencl, idep_cruller_util, idep_intel_dev,
  ],
  # It stands before the simulator's ioctl(), and before fwrite().
  export_dynamic : true,
  gnu_symbol_visibility : 'hidden',
)

# Cases that run kernels or reach GPU memory run on three generations.
foreach gpus, names : {
  'skl' : [
    'argument-info', 'backlog', 'bad-buffers', 'bad-handles', 'bad-images',
    'batching', 'build-failures', 'callbacks', 'cancellation',
    'constant-host-memory', 'device-uuid', 'helpers', 'light-start', 'link',
    'no-doubles', 'no-gpu', 'options', 'out-of-order', 'prime-size', 'rebuild',
    'staging', 'stale-arguments', 'stale-binary', 'svm-sub-groups', 'wait-list',
  ],
  'ivb byt hsw bdw chv skl bxt icl ehl' : [
    'atomics', 'border-alpha', 'generic', 'pipes', 'read-write-images',
    'variables',
  ],
  'bdw chv skl bxt icl ehl' : ['enqueue', 'svm'],
  'hsw' : ['no-svm'],
  'icl' : ['enqueue-printf', 'generic-dead-code', 'generic-traced'],
  'hsw skl icl' : [
    'bad-launches', 'host-pointers', 'image-from-buffer', 'image-transfers',
    'long-branch', 'math', 'non-uniform', 'odd-code', 'printf', 'profiling',
    'rectangles', 'spilling',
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

foreach gpus, names : {
  'skl' : [
    'blocked-chain', 'blocked-printf', 'event-chain', 'exit-in-flight',
    'full-cache', 'read-only-cache', 'shared-cache', 'shared-llvm',
  ],
  'hsw chv skl' : ['threads'],
  'hsw skl' : [
    'each-ioctl', 'endless-kernel', 'limit-arguments', 'limit-buffers',
    'limit-printf', 'limit-private', 'model',
  ],
  'hsw skl icl' : ['gpu-failure'],
}
  foreach name : names
    foreach gpu : gpus.split()
      test(
        '@0@-@1@'.format(name, gpu),
        cruller_run,
        args : ['--gpu', gpu, '--front', 'cruller', crullercl_test, name],
        # NEO breaks strict rules.
        env : {'CRULLER_SIM_RULES' : name == 'shared-llvm' ? '' : 'strict'},
        depends : cruller_product,
        suite : ['crullercl', 'stress'] + (name == 'shared-llvm' ? ['peers'] : []),
        timeout : 600,
      )
    endforeach
  endforeach
endforeach

crullercl_va_driver = shared_module(
  'surfaces_drv_video',
  'va_driver.c',
  name_prefix : '',
  include_directories : inc_intel,
  link_with : libisl,
  link_args : ld_args_gc_sections,
  dependencies : [
    crullercl_libva.partial_dependency(compile_args : true), dep_libdrm,
    idep_cruller_util, idep_intel_dev,
  ],
  gnu_symbol_visibility : 'hidden',
)

crullercl_video_env = {
  'LIBVA_DRIVERS_PATH' : meson.current_build_dir(),
  'LIBVA_DRIVER_NAME' : 'surfaces',
  'LIBVA_MESSAGING_LEVEL' : '1',
}

# Each generation, with and without a shared cache.
foreach gpus, names : {
  'skl' : ['bad-dma-bufs', 'planar-api', 'va-api'],
  'hsw skl' : ['dma-buf-buffers', 'dma-buf-fences'],
  'ivb byt hsw bdw chv skl bxt icl' : [
    'dma-buf-images', 'dma-buf-planar', 'planar-kernels', 'va-kernels',
  ],
}
  foreach name : names
    foreach gpu : gpus.split()
      test(
        '@0@-@1@'.format(name, gpu),
        cruller_run,
        args : ['--gpu', gpu, '--front', 'cruller', crullercl_test, name],
        env : crullercl_video_env + {
          'CRULLER_SIM_FAULT' : 'late',
          'CRULLER_SIM_RULES' : 'strict',
        },
        depends : [cruller_product, crullercl_va_driver],
        suite : ['crullercl', 'video'],
        timeout : 120,
      )
    endforeach
  endforeach
endforeach

foreach gpu : ['bdw', 'skl', 'icl']
  foreach name : ['planar-kernels', 'va-kernels']
    test(
      '@0@-neo-@1@'.format(name, gpu),
      cruller_run,
      args : [
        '--gpu', gpu, '--icd', '/etc/OpenCL/vendors/intel.icd', crullercl_test,
        name,
      ],
      env : crullercl_video_env,
      depends : [cruller_product, crullercl_va_driver],
      suite : ['crullercl', 'video'],
      timeout : 120,
    )
  endforeach
endforeach
