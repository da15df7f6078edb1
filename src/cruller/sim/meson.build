# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

subdir('eu')
subdir('model')

# What stands in for the kernel.
files_sim_system = files(
  'descriptors.c',
  'i915/address_space.c',
  'i915/buffer.c',
  'i915/command_parser.c',
  'i915/context.c',
  'i915/dma_buf.c',
  'i915/execbuffer.c',
  'i915/file.c',
  'i915/query.c',
  'i915/request.c',
  'i915/syncobj.c',
  'i915/view.c',
  'paths.c',
  'preload.c',
)

files_sim_gpu = files(
  'fields.c',
  'gpu_memory.c',
  'gpus.c',
  'rules.c',
  'settings.c',
  'streamer/caches.c',
  'streamer/dispatch.c',
  'streamer/dump.c',
  'streamer/media.c',
  'streamer/mi.c',
  'streamer/pipeline.c',
  'streamer/registers.c',
  'streamer/streamer.c',
  'streamer/walker.c',
  'surface/bindings.c',
  'surface/filter.c',
  'surface/format.c',
  'surface/media_block.c',
  'surface/sampler.c',
  'surface/surface.c',
  'surface/typed.c',
)

libcruller_sim_quick = static_library(
  'cruller_sim_quick',
  files('surface/quick.c'),
  c_args : eu_quick_args,
  dependencies : idep_cruller_isa,
  gnu_symbol_visibility : 'hidden',
)

libcruller_sim = shared_library(
  'cruller_sim',
  [files_sim_system, files_sim_gpu, files_sim_model],
  link_with : libcruller_sim_quick,
  link_args : [ld_args_gc_sections, '-Wl,--exclude-libs,ALL'],
  dependencies : [
    idep_cruller_eu, idep_cruller_util, dep_dl,
  ],
  gnu_symbol_visibility : 'hidden',
  install : true,
  install_dir : get_option('libdir') / 'cruller',
)
cruller_product += [libcruller_sim]

if with_tests
  foreach name, sources : {
    'dma_buf' : [],
    'i915' : [],
    'images' : files('surface/format.c', 'tests/images.c'),
    'rules' : files(
      'tests/command_cases.c', 'tests/images.c', 'tests/memory_cases.c',
    ),
  }
    test(
      'sim_' + name,
      executable(
        'test_' + name,
        [files('tests/rig.c', 'tests/test_@0@.c'.format(name)), sources],
        include_directories : inc_intel,
        link_with : libisl,
        dependencies : [
          idep_cruller_isa, idep_cruller_util, idep_intel_dev, dep_libdrm,
          dep_m,
        ],
      ),
      env : {'LD_PRELOAD' : libcruller_sim.full_path()},
      depends : libcruller_sim,
      suite : 'sim',
      timeout : 120,
    )
  endforeach

  test(
    'sim_quick_texels',
    executable(
      'test_quick_texels',
      files('tests/test_quick_texels.c'),
      objects : libcruller_sim.extract_all_objects(recursive : false),
      link_with : libcruller_sim_quick,
      dependencies : [idep_cruller_eu, idep_cruller_util, dep_dl],
    ),
    suite : 'sim',
  )
endif
