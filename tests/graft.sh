#!/usr/bin/env bash
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# Grafts the driver into a fresh Mesa tree, builds that, and runs a sample of
# the suites with the tree's own Clover, pipe_cruller.so and cruller-run.

set -euo pipefail
# shellcheck source=build-aux/setup.sh
. "$(dirname "$(readlink -f "$0")")/../build-aux/setup.sh"

tree=$root/build/graft
rm -rf "$tree"
unpack_mesa "$tree"
"$root/bin/graft" "$tree"

# Unoptimised, which builds soonest, and with assertions.
quietly meson setup --native-file "$build/native.ini" "$tree/build" "$tree" \
   -Dgallium-drivers=cruller -Dgallium-opencl=icd -Dbuildtype=plain \
   -Dopengl=false -Dplatforms= -Dvulkan-drivers= \
   -Dglx=disabled -Degl=disabled -Dgbm=disabled -Dgles1=disabled \
   -Dgles2=disabled -Ddraw-use-llvm=false
quietly ninja -C "$tree/build"

build=$tree/build use_built_tools
python3 "$root/tests/suite.py" --results "$build/results-graft" \
   --driver clover,cruller --sample 40
