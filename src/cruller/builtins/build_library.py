# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Builds the builtin library's bitcode, and a header that names it.

libclc has no bitcode for SPIR. Its generic functions are the same in every
build, so the ones that we use are cut out of the NVPTX build and retargeted.
"""

import argparse
import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

# Each with its parameters, mangled, where T is the type.
FROM_LIBCLC = [
    *(f"{name}:T" for name in "acos acosh acospi asin asinh asinpi".split()),
    *(f"{name}:T" for name in "atan atanh atanpi cbrt cosh cospi erf".split()),
    *(f"{name}:T" for name in "erfc expm1 lgamma log1p sinh sinpi".split()),
    *(f"{name}:T" for name in "tanh tanpi".split()),
    *"atan2:TT atan2pi:TT hypot:TT lgamma_r:TPi".split(),
]
DOUBLES_FROM_LIBCLC = [
    *(f"{name}:T" for name in "cos exp exp10 exp2 log log10 log2 sin tan".split()),
    *"pow:TT pown:Ti powr:TT rootn:Ti sincos:TPT".split(),
]

# The compiler counts on each function calling no other.
CLEAN_UP = "sroa,early-cse,simplifycfg<bonus-inst-threshold=6>,instcombine"
PASSES = (
    f"cgscc(inline,function({CLEAN_UP},"
    f"loop(loop-rotate,loop-unroll-full),{CLEAN_UP},{CLEAN_UP}),function-attrs),"
    "globaldce,strip-dead-prototypes"
)


def run(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, check=True, text=True
    ).stdout


def mangle(entry: str, letter: str) -> str:
    name, parameters = entry.split(":")
    return f"_Z{len(name)}{name}{parameters.replace('T', letter)}"


def simplify(module: str) -> str:
    """Drops the target, and the attributes and metadata that we never read."""
    module = re.sub(r"^(target|source_filename|!).*\n", "", module, flags=re.M)
    module = re.sub(r", ![\w.]+ !\d+", "", module)
    module = re.sub(r' "[\w-]+"(="[^"]*")?| noundef', "", module)
    return module.replace(" convergent", " nounwind")


def extract_libclc(tools: Path, libclc: Path) -> str:
    names = [mangle(entry, "f") for entry in FROM_LIBCLC]
    names += [mangle(entry, "d") for entry in FROM_LIBCLC + DOUBLES_FROM_LIBCLC]
    module = run(
        tools / "llvm-extract",
        *(f"--func={name}" for name in names),
        "--rglob=_TBL|^TWO_TO",
        "-S",
        "-o=-",
        libclc,
    )
    module = simplify(module).replace("addrspace(4)", "addrspace(2)")
    module = re.sub(r"^define (\w+ )*?dso_local", "define spir_func", module, flags=re.M)
    return re.sub(r"^(@\w+ =) (\w+ )*?dso_local", r"\1 internal", module, flags=re.M)


def compile_ours(tools: Path, source: Path) -> str:
    return run(
        tools / "clang",
        *"-target spir64 -cl-std=CL1.2 -cl-no-stdinc -include opencl-c-base.h".split(),
        *"-Wall -Werror -O2 -Xclang -disable-llvm-passes".split(),
        *"-fno-strict-aliasing -Xclang -disable-lifetime-markers".split(),
        *"-Xclang -opaque-pointers -S -emit-llvm -o -".split(),
        source,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "clang", "libclc", "source", "bitcode", "header":
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    tools = args.clang.parent

    with tempfile.NamedTemporaryFile("w", suffix=".ll") as libclc:
        libclc.write(extract_libclc(tools, args.libclc))
        libclc.flush()
        ours = simplify(compile_ours(tools, args.source))
        module = run(
            tools / "llvm-link", "-opaque-pointers", "-S", "-", libclc.name, text=ours
        )

    module = run(
        tools / "opt",
        f"-passes={PASSES}",
        "-opaque-pointers",
        "-inline-threshold=100000",
        "-unroll-threshold=1000",
        "-disable-simplify-libcalls",
        "-S",
        text=module,
    )
    run(tools / "llvm-as", "-opaque-pointers", "-o", args.bitcode, text=simplify(module))

    digest = hashlib.sha1(args.bitcode.read_bytes()).hexdigest()
    args.header.write_text(
        f'#define BUILTINS_BITCODE_PATH "{args.bitcode}"\n'
        f'#define BUILTINS_BITCODE_HASH "{digest}"\n'
    )


if __name__ == "__main__":
    main()
