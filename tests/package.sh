#!/usr/bin/env bash
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

# Unpacks the .deb outside the checkout, and uses what is in it.

set -euo pipefail
# shellcheck source=build-aux/setup.sh
. "$(dirname "$(readlink -f "$0")")/../build-aux/setup.sh"

deb=$("$root/bin/package")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage="$work/with space"
dpkg-deb -x "$deb" "$stage"
cd "$work"

# No file can be one of Mesa's, or of any other package's.
if find "$stage" -not -type d -printf '%P\n' | grep -v cruller; then
   die "these files are outside our own names"
fi

PATH=$stage/usr/bin:/usr/bin:/bin
for front in cruller clover; do
   cruller-run --gpu skl --front $front clinfo | grep "Device Name.*SKL"
   cruller-run --gpu skl --front $front cruller-example
done
cruller-cc --gpu hsw --stats -o saxpy.bin "$root/tests/kernels/saxpy.cl"

[[ -f $stage$(<"$stage/etc/OpenCL/vendors/cruller.icd") ]] ||
   die "cruller.icd names no library of the package"
for tool in cruller-run cruller-cc; do
   [[ -s $stage/usr/share/man/man1/$tool.1 ]] || die "$tool has no manual page"
done
