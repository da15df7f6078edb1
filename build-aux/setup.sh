# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT
# shellcheck shell=bash

# The set-up that the commands in bin/ share: packages, Meson, Mesa and the
# build folder. Each step does nothing when it is up to date. Progress goes to
# stderr.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cruller
flavour=${CRULLER_BUILD:-release}
llvm=${CRULLER_LLVM:-15}
build=$root/build/$flavour
[[ $llvm == 15 ]] || build+=-llvm$llvm
PATH=$cache/venv/bin:$PATH
as_root=()
((EUID == 0)) || as_root=(sudo)

say() { echo "cruller: $*" >&2; }
die() { say "$@"; exit 1; }

# Shows a command's output only if it fails.
quietly() {
   local output
   output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2; return 1; }
}

wrap_value() { sed -n "s/^$1 = //p" "$root/subprojects/mesa.wrap"; }

# install_packages SET: what build-aux/packages-SET.txt lists.
install_packages() {
   local missing
   mapfile -t missing < <(
      grep -v '^#' "$root/build-aux/packages-$1.txt" | grep -vxFf <(
         dpkg-query -Wf '${db:Status-Status} ${Package}\n' |
            sed -n 's/^installed //p'))
   ((${#missing[@]})) || return 0

   say "installing ${missing[*]}"
   quietly "${as_root[@]}" apt-get update
   quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y --no-install-recommends "${missing[@]}"
}

# install_python_packages SET: what build-aux/requirements-SET.txt lists.
install_python_packages() {
   local list=$root/build-aux/requirements-$1.txt
   cmp -s "$list" "$cache/venv/$1.txt" && return

   say "installing Python packages into $cache/venv"
   [[ -x $cache/venv/bin/pip ]] || quietly python3 -m venv "$cache/venv"
   quietly "$cache/venv/bin/pip" install -r "$list"
   cp "$list" "$cache/venv/$1.txt"
}

# apt_from SOURCE_TYPE SUITE ARGS...: apt-get, in the current folder, on another
# Debian release at the user's mirror. The system's apt state is not touched.
# The release's key may be unknown here, so callers check a pinned hash.
apt_from() {
   local type=$1 suite=$2 mirror
   shift 2
   [[ -n $(apt-get indextargets) ]] || quietly apt-get update
   # shellcheck disable=SC2016
   mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' |
      sed -n 1p)
   mkdir -p lists/partial parts
   echo "$type [trusted=yes] $mirror $suite main" >sources.list
   local options=(-o "Dir::Etc::SourceList=$PWD/sources.list"
      -o "Dir::Etc::SourceParts=$PWD/parts" -o "Dir::State::Lists=$PWD/lists"
      -o "Dir::Cache=$PWD" -o Acquire::Check-Valid-Until=false
      -o Acquire::Languages=none)
   quietly apt-get "${options[@]}" update
   quietly apt-get "${options[@]}" "$@"
}

# download NAME SHA256 COMMAND...: the command, run in an empty folder, leaves
# NAME there, which is then checked and kept in $cache/downloads.
download() (
   local name=$1 hash=$2
   shift 2
   [[ -f $cache/downloads/$name ]] && return

   say "downloading $name"
   mkdir -p "$cache/downloads"
   work=$(mktemp -d)
   trap 'rm -rf "$work"' EXIT
   cd "$work" || exit
   "$@"
   sha256sum --check --status <<<"$hash  $name" ||
      die "$name does not have the SHA-256 $hash"
   mv "$name" "$cache/downloads/"
)

# Debian 13 has the same tarball, and a machine that reaches only its apt mirror
# can get it there.
fetch_mesa_from_debian() {
   apt_from deb-src trixie source --download-only mesa/trixie &&
      mv "$(wrap_value directory | tr - _).orig.tar.xz" \
         "$(wrap_value source_filename)"
}

fetch_mesa() { fetch_mesa_from_debian || curl -fsSLO "$(wrap_value source_url)"; }

# unpack_mesa DIR: an unpatched tree.
unpack_mesa() {
   local name
   name=$(wrap_value source_filename)
   download "$name" "$(wrap_value source_hash)" fetch_mesa
   rm -rf "$1.partial"
   mkdir -p "$1.partial"
   tar -xf "$cache/downloads/$name" --no-same-owner --strip-components=1 \
      -C "$1.partial"
   mv "$1.partial" "$1"
}

# patch_mesa DIR PATCH...: replaces the series applied before, from the first
# patch that differs, so that as little of Mesa as possible is rebuilt.
patch_mesa() {
   local tree=$1 record=$1/.cruller-patches file applied
   local apply=(patch -d "$tree" -p1 -f --no-backup-if-mismatch)
   shift
   mkdir -p "$record"
   mapfile -t applied < <(find "$record" -name '*.patch' | sort)
   while (($# && ${#applied[@]})) && cmp -s "$1" "${applied[0]}"; do
      shift
      applied=("${applied[@]:1}")
   done

   while ((${#applied[@]})); do
      quietly "${apply[@]}" -R -i "${applied[-1]}"
      rm "${applied[-1]}"
      unset 'applied[-1]'
   done
   for file; do
      quietly "${apply[@]}" --dry-run -i "$file" ||
         die "$(basename "$file") does not apply to $tree"
      quietly "${apply[@]}" -i "$file"
      cp "$file" "$record/"
   done
}

configure() {
   local options mesa
   case $flavour in
   release) options=() ;;
   debug) options=(-Doptimization=1 -Db_ndebug=false -Dmesa:b_ndebug=false) ;;
   sanitize) options=(-Doptimization=1 "-Db_sanitize=address,undefined" -Dcount-lines=true) ;;
   threads) options=(-Doptimization=1 -Db_sanitize=thread) ;;
   fuzz) options=(-Doptimization=1 "-Db_sanitize=address,undefined" -Db_lundef=false
      -Db_ndebug=false -Dwerror=false -Dlibfuzzer=true) ;;
   *) die "CRULLER_BUILD is '$flavour', and must be release, debug, sanitize, threads or fuzz" ;;
   esac

   [[ -f $root/build-aux/packages-llvm-$llvm.txt ]] ||
      die "CRULLER_LLVM is '$llvm', and must be 15 or 19"

   install_packages build
   install_packages "llvm-$llvm"
   install_python_packages build

   mesa=$root/subprojects/$(wrap_value directory)
   [[ -d $mesa ]] || unpack_mesa "$mesa"
   patch_mesa "$mesa" "$root"/subprojects/packagefiles/*.patch

   [[ -f $build/build.ninja ]] && return
   say "configuring $build"
   printf "[binaries]\nllvm-config = '%s'\npython3 = '%s'\n" \
      "llvm-config-$llvm" "$cache/venv/bin/python3" >"$build/native.ini"
   [[ $flavour != fuzz ]] || local -x CC=clang-$llvm CXX=clang++-$llvm
   quietly meson setup --native-file "$build/native.ini" --prefix /usr \
      "${options[@]}" "$build" "$root"
}

# build_targets [NINJA ARGS...]: commands started together take turns.
build_targets() {
   mkdir -p "$build"
   (
      flock 9
      (flock 8; configure) 8>"$root/build/lock"
      quietly ninja -C "$build" build.ninja
      ninja -C "$build" "$@" | sed -u '/^ninja: Entering/d; /Generating .*git_sha1.h/d' >&2
   ) 9>"$build/lock" </dev/null
}

use_built_tools() {
   PATH=$build/src/cruller/tools/run:$build/src/cruller/tools:$PATH
   PATH=$build/src/gallium/drivers/cruller/tools:$PATH
   [[ $flavour == sanitize || $flavour == threads ]] || return 0

   # Reports go to files, which the last stage of bin/test reads: the programs
   # that we run in have leaks of their own.
   mkdir -p "$build/results/reports"
   local log="log_path='$build/results/reports/report':log_exe_name=1:symbolize=0"
   # LLVM's headers would poison memory that its libraries then use.
   export ASAN_OPTIONS=$log:allow_user_poisoning=0:verify_asan_link_order=0:allocator_may_return_null=1
   export LSAN_OPTIONS=exitcode=0 TSAN_OPTIONS=$log
   # Beside ASan, GCC's UBSan writes only to stderr, so it fails the test instead.
   export UBSAN_OPTIONS="halt_on_error=1:abort_on_error=1:suppressions='$root/.gitlab-ci/ubsan.supp'"
   # Kernels may race on their buffers.
   [[ $flavour != threads ]] || export CRULLER_SIM_THREADS=1
}

fetch_beignet() { apt_from deb bullseye download beignet-opencl-icd/bullseye; }

# Debian 11's Beignet, a peer for the simulator. Its precompiled header works
# only from this folder. It is not registered as one of the system's ICDs.
install_beignet() {
   local dir=/usr/lib/x86_64-linux-gnu/beignet
   local name=beignet-opencl-icd_1.3.2-8_amd64.deb
   [[ -f $dir/libcl.so ]] && return

   download "$name" \
      c9e02c6e5a999508ca3925e11ae84279e22872a952c39111e8dd55d96fd4001e \
      fetch_beignet
   say "unpacking Beignet into $dir"
   dpkg-deb --fsys-tarfile "$cache/downloads/$name" |
      "${as_root[@]}" tar -x -C / ".$dir"
}

install_test_tools() {
   install_packages test
   install_beignet
}
