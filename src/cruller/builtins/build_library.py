# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Builds the builtin library's bitcode, and a header that names it.

libclc has no bitcode for SPIR. Its generic functions are the same in every
build, so the ones that we use are cut out of the NVPTX build and retargeted.
"""

import argparse
import hashlib
import itertools
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

# Each name has its mangled parameters, in which T is the type, unless it has one T.
FROM_LIBCLC = {
    "fd": """
        acos acosh acospi asin asinh asinpi atan atan2:TT atan2pi:TT atanh atanpi
        cbrt cosh cospi expm1 lgamma lgamma_r:TPi log1p sinh sinpi tanh tanpi
    """,
    "d": """
        cos erf erfc exp exp10 exp2 log log10 log2 pow:TT pown:Ti powr:TT rootn:Ti
        sin sincos:TPT tan
    """,
}

# SPIR's. The optimiser turns the fields of structs into offsets by it.
DATA_LAYOUT = (
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
)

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


def opaque_pointers(tools: Path) -> list[str]:
    """The option for them, which only LLVM 15 needs and knows."""
    version = run(tools / "llvm-config", "--version")
    return ["-opaque-pointers"] if version.startswith("15.") else []


def mangle(name: str, parameters: str) -> str:
    return f"_Z{len(name)}{name}{parameters}"


def libclc_functions() -> Iterator[tuple[str, str]]:
    for letters, entries in FROM_LIBCLC.items():
        for letter, entry in itertools.product(letters, entries.split()):
            name, _, parameters = entry.partition(":")
            yield name, (parameters or "T").replace("T", letter)


def simplify(module: str) -> str:
    """Drops the target, and the attributes and metadata that we never read."""
    module = re.sub(r"^(target|source_filename|!).*\n", "", module, flags=re.M)
    module = re.sub(r", ![\w.]+ !\d+", "", module)
    module = re.sub(r' "[\w-]+"(="[^"]*")?| noundef', "", module)
    return module.replace(" convergent", " nounwind")


def extract_libclc(tools: Path, libclc: Path, ours: str) -> str:
    """A function that we wrap is renamed, to the name that the wrapper calls."""
    module = run(
        tools / "llvm-extract",
        *(f"--func={mangle(*function)}" for function in libclc_functions()),
        "--rglob=_TBL|^TWO_TO",
        "-S",
        "-o=-",
        libclc,
    )
    module = simplify(module).replace("addrspace(4)", "addrspace(2)")
    module = re.sub(r"(?m)^define (\w+ )*?dso_local", "define spir_func", module)
    module = re.sub(r"(?m)^(@\w+ =) (\w+ )*?dso_local", r"\1 internal", module)

    for name, parameters in libclc_functions():
        wrapped = f"@{mangle(f'__libclc_{name}', parameters)}("
        if wrapped in ours:
            module = module.replace(f"@{mangle(name, parameters)}(", wrapped)
    return module


def compile_ours(tools: Path, source: Path, version: str) -> str:
    return run(
        tools / "clang",
        *[
            "-target",
            "spir64",
            f"-cl-std={version}",
            "-cl-no-stdinc",
            "-include",
            "opencl-c-base.h",
        ],
        *["-Wall", "-Werror", "-O2", "-Xclang", "-disable-llvm-passes"],
        *["-fno-strict-aliasing", "-Xclang", "-disable-lifetime-markers"],
        *(word for option in opaque_pointers(tools) for word in ("-Xclang", option)),
        *["-S", "-emit-llvm", "-o", "-"],
        source,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "clang", "libclc", "source", "generic_source", "bitcode", "header":
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    tools = args.clang.parent
    opaque = opaque_pointers(tools)

    ours = simplify(compile_ours(tools, args.source, "CL1.2"))
    with tempfile.TemporaryDirectory() as folder:
        libclc, generic = Path(folder, "libclc.ll"), Path(folder, "generic.ll")
        libclc.write_text(extract_libclc(tools, args.libclc, ours))
        generic.write_text(simplify(compile_ours(tools, args.generic_source, "CL2.0")))
        module = run(
            tools / "llvm-link", *opaque, "-S", "-", libclc, generic, text=ours
        )

    # Work on a float's bits must stay integer work, which keeps denormals.
    module = re.sub(r"(?m)^attributes #\d+ = \{", r"\g<0> noimplicitfloat", module)
    module = run(
        tools / "opt",
        f"-passes={PASSES}",
        f"-data-layout={DATA_LAYOUT}",
        *opaque,
        "-inline-threshold=100000",
        "-unroll-threshold=1000",
        "-disable-simplify-libcalls",
        "-enable-noalias-to-md-conversion=false",
        "-S",
        text=re.sub(r"(?m)^define( .*@_Z\d+__libclc_)", r"define internal\1", module),
    )
    run(tools / "llvm-as", *opaque, "-o", args.bitcode, text=simplify(module))

    digest = hashlib.sha1(args.bitcode.read_bytes()).hexdigest()
    args.header.write_text(
        f'#define BUILTINS_BITCODE_PATH "{args.bitcode}"\n'
        f'#define BUILTINS_BITCODE_HASH "{digest}"\n'
    )


if __name__ == "__main__":
    main()
