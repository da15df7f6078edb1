# No job needs a GPU: the simulator stands in for each one.

.cruller:
  image: debian:12
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/build/cache
  cache:
    paths: [build/cache/cruller/downloads]
  artifacts:
    when: on_failure
    paths: [build/release*/results, build/release*/meson-logs]

test:
  extends: .cruller
  script: [.ci/run]

test-llvm-19:
  extends: .cruller
  variables:
    CRULLER_LLVM: "19"
  script: [bin/test]

sanitizers:
  extends: .cruller
  timeout: 2h
  parallel:
    matrix:
      - CRULLER_BUILD: [sanitize, threads]
  script: [bin/test]

full:
  extends: .cruller
  timeout: 6h
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - when: manual
      allow_failure: true
  parallel:
    matrix:
      - STAGE: [unit commands translator spirv fuzz features package graft, fronts modes sub-groups peers machine-code coverage, clients]
  script: [bin/test --full $STAGE]
